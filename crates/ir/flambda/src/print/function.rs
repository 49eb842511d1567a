//! Prints one function: its reachable continuations, in the order of [`Cfg::order`].

use std::fmt::{self, Write};

use midspan_base::{Effects, Hint, IdMap, Inline, Kind, Timing, text};

use super::{Labels, Output, Printer, parenthesised, separated};
use crate::{
    Apply, Binding, Callee, Cfg, Code, Cont, Function, Op, Origin, Simple, Switch, Terminator,
    Trap, Unwind, Var, VarInfo,
};

/// What a parameter is, unless the text says otherwise.
const VALUE: (Kind, Hint) = (Kind::Value, Hint::Any);

pub(super) struct FunctionPrinter<'p, 'a> {
    printer: &'p mut Printer<'a>,
    function: &'a Function,
    cfg: &'p Cfg,
    vars: Labels<Var>,
    used: IdMap<Var, bool>,
}

impl Output for FunctionPrinter<'_, '_> {
    fn text(&mut self, text: &str) -> fmt::Result {
        self.printer.text(text)
    }
}

impl FunctionPrinter<'_, '_> {
    pub(super) fn print(printer: &mut Printer<'_>, code: Code) -> fmt::Result {
        let function = &printer.program[code];
        let cfg = &Cfg::new(function);
        let (vars, used) = (Labels::new(function.vars.len()), used_variables(function, cfg));
        let mut this = FunctionPrinter { printer, function, cfg, vars, used };
        this.header(code)?;
        for &cont in cfg.order() {
            let start = this.printer.out.text().len();
            this.continuation(cont)?;
            this.printer.conts.push((code, cont, start..this.printer.out.text().len()));
        }
        this.text("}\n")
    }

    fn mark(&mut self, origin: Origin) {
        self.printer.out.mark(self.printer.program[origin].span);
    }

    fn header(&mut self, code: Code) -> fmt::Result {
        self.text("\nfunction ")?;
        self.mark(self.function.origin);
        self.printer.code(code)?;
        write!(self.printer.out, " {}", self.printer.program[self.function.signature])?;
        if self.function.is_exact {
            self.text(" exact")?;
        }
        if let Some(closure) = self.function.closure {
            self.text(" closure ")?;
            self.definition(closure, VALUE)?;
        }
        if let Some(region) = self.function.region {
            self.text(" region ")?;
            self.definition(region, (Kind::Region, Hint::Any))?;
        }
        self.inline(self.function.inline)?;
        self.text(" {\n")
    }

    fn continuation(&mut self, cont: Cont) -> fmt::Result {
        let body = &self.function[cont];
        self.cont("", cont)?;
        if !body.params.is_empty() {
            parenthesised(self, &body.params, |this, &param| this.definition(param, VALUE))?;
        }
        self.text(":\n")?;
        body.bindings.iter().try_for_each(|binding| self.binding(binding))?;
        self.text("  ")?;
        self.terminator(&body.terminator)?;
        self.text("\n")
    }

    fn binding(&mut self, binding: &Binding) -> fmt::Result {
        let VarInfo { kind, hint, name } = self.function[binding.var];
        self.mark(binding.origin);
        let implied = binding.op.result();
        let is_statement = binding.op.effects() == Effects::Writes && !self.used[binding.var];
        self.text("  ")?;
        if !is_statement || name.is_some() || (kind, hint) != implied {
            self.definition(binding.var, implied)?;
            self.text(" = ")?;
        }
        self.op(binding.op)?;
        self.optional_arguments(&binding.args)?;
        self.region(binding.region)?;
        self.text("\n")
    }

    fn op(&mut self, op: Op) -> fmt::Result {
        let printer = &mut *self.printer;
        match op {
            Op::Prim(prim) => write!(printer.out, "{prim}"),
            Op::BeginRegion => printer.text("begin_region"),
            Op::Handler => printer.text("handler"),
            Op::EndRegion => printer.text("end_region"),
            Op::MakeThunk(Timing::OnDemand) => printer.text("thunk"),
            Op::MakeThunk(Timing::Speculative) => printer.text("thunk.speculative"),
            Op::Peek => printer.text("peek"),
            Op::InitThunk => printer.text("init_thunk"),
            Op::Load(cell) => printer.text("load ").and_then(|()| printer.symbol(cell)),
            Op::Store(cell) => printer.text("store ").and_then(|()| printer.symbol(cell)),
            Op::Variable(kind) => write!(printer.out, "variable.{kind}"),
            Op::Read(kind) => write!(printer.out, "read.{kind}"),
            Op::Write => printer.text("write"),
            Op::Environment => printer.text("environment"),
            Op::Closures(group) => printer.text("closures ").and_then(|()| printer.group(group)),
            Op::Sibling(from, to) => {
                printer.text("sibling ")?;
                printer.code(to)?;
                printer.text(" of ")?;
                printer.code(from)
            }
            Op::Slot(code, slot) => {
                write!(printer.out, "slot.{slot} of ")?;
                printer.code(code)
            }
            Op::HasCode(code) => printer.text("has_code ").and_then(|()| printer.code(code)),
            Op::Record(code) => printer.text("record ").and_then(|()| printer.code(code)),
            Op::Word(index, kind) => write!(printer.out, "word.{kind}.{index}"),
            Op::InitWord(index) => write!(printer.out, "init_word.{index}"),
        }
    }

    fn terminator(&mut self, terminator: &Terminator) -> fmt::Result {
        self.mark(terminator.origin());
        match terminator {
            Terminator::Jump(jump) => {
                self.cont("jump ", jump.to)?;
                self.optional_arguments(&jump.args)?;
                match jump.trap {
                    Some(Trap::Push(handler)) => self.cont(" push ", handler),
                    Some(Trap::Pop(handler)) => self.cont(" pop ", handler),
                    None => Ok(()),
                }
            }
            &Terminator::If(condition, then, otherwise) => {
                self.operand("if ", condition)?;
                self.cont(" then ", then)?;
                self.cont(" else ", otherwise)
            }
            Terminator::Switch(switch) => self.switch(switch),
            Terminator::Apply(apply) => self.apply(apply),
            Terminator::Return(results) => {
                self.text(if results.is_empty() { "return" } else { "return " })?;
                separated(self, results, |this, &result| this.operand("", result))
            }
            Terminator::Raise(exception, unwind, _) => {
                self.operand("raise ", *exception)?;
                self.unwind(unwind.as_deref())
            }
            Terminator::Invalid(None, _) => self.text("invalid"),
            &Terminator::Invalid(Some(message), _) => {
                self.text("invalid ")?;
                text::write_string(&mut self.printer.out, self.printer.program[message].as_bytes())
            }
        }
    }

    fn switch(&mut self, switch: &Switch) -> fmt::Result {
        self.operand("switch ", switch.scrutinee)?;
        self.text(" ")?;
        parenthesised(self, &switch.arms, |this, arm| {
            write!(this.printer.out, "{}", arm.low)?;
            if arm.high != arm.low {
                write!(this.printer.out, " to {}", arm.high)?;
            }
            this.cont(" -> ", arm.to)
        })?;
        switch.default.map_or(Ok(()), |default| self.cont(" else ", default))
    }

    fn apply(&mut self, apply: &Apply) -> fmt::Result {
        self.text(if apply.returns.is_none() { "tail " } else { "" })?;
        match apply.callee {
            Callee::Unknown(callee) => self.operand("apply ", callee)?,
            Callee::Indirect(callee) => self.operand("enter ", callee)?,
            Callee::Direct(code, closure) => {
                self.text("call ")?;
                self.printer.code(code)?;
                if let Some(closure) = closure {
                    self.operand("[", closure)?;
                    self.text("]")?;
                }
            }
            Callee::Host(callee, hint) => {
                self.text(callee.keyword())?;
                if let Some(&name) = callee.name() {
                    self.text(" ")?;
                    self.printer.name(name)?;
                }
                if let Some(&signature) = callee.signature() {
                    write!(self.printer.out, "[{}]", self.printer.program[signature])?;
                }
                if hint != Hint::Any && hint != self.function.result_hint(apply) {
                    write!(self.printer.out, ": {hint}")?;
                }
            }
            Callee::Force => self.text("force")?,
            Callee::Effect(op) => self.text(op.name())?,
        }
        self.arguments(&apply.args)?;
        apply.returns.map_or(Ok(()), |returns| self.cont(" -> ", returns))?;
        self.unwind(apply.unwind.as_ref())?;
        self.region(apply.region)?;
        self.inline(apply.inline)?;
        let signature = &self.printer.program[apply.signature];
        if signature.is_uniform() && signature.arity() == apply.args.len() {
            return Ok(());
        }
        write!(self.printer.out, " as {signature}")
    }

    fn unwind(&mut self, unwind: Option<&Unwind>) -> fmt::Result {
        let Some(unwind) = unwind else { return Ok(()) };
        self.cont(" unwind ", unwind.handler)?;
        self.optional_arguments(&unwind.extra)
    }

    fn region(&mut self, region: Option<Var>) -> fmt::Result {
        region.map_or(Ok(()), |region| self.operand(" in ", region.into()))
    }

    fn inline(&mut self, inline: Inline) -> fmt::Result {
        if inline == Inline::Auto { Ok(()) } else { write!(self.printer.out, " inline {inline}") }
    }

    fn optional_arguments(&mut self, args: &[Simple]) -> fmt::Result {
        if args.is_empty() { Ok(()) } else { self.arguments(args) }
    }

    fn arguments(&mut self, args: &[Simple]) -> fmt::Result {
        parenthesised(self, args, |this, &arg| this.operand("", arg))
    }

    /// Writes a variable, with its kind or hint unless that is the `implied` one.
    fn definition(&mut self, var: Var, implied: (Kind, Hint)) -> fmt::Result {
        self.operand("", var.into())?;
        match self.function[var] {
            VarInfo { kind, hint, .. } if (kind, hint) == implied => Ok(()),
            VarInfo { kind: Kind::Value, hint, .. } => write!(self.printer.out, ": {hint}"),
            VarInfo { kind, .. } if kind == implied.0 => Ok(()),
            VarInfo { kind, .. } => write!(self.printer.out, ": {kind}"),
        }
    }

    fn operand(&mut self, before: &str, operand: Simple) -> fmt::Result {
        self.text(before)?;
        let Simple::Var(var) = operand else { return self.printer.constant(operand) };
        let label = self.vars.get(var, self.function[var].name, || ());
        self.printer.label(if label.name.is_some() { "" } else { "%" }, label)
    }

    fn cont(&mut self, before: &str, cont: Cont) -> fmt::Result {
        match self.cfg.position(cont) {
            Some(position) => write!(self.printer.out, "{before}k{position}"),
            None => write!(self.printer.out, "{before}k?"),
        }
    }
}

fn used_variables(function: &Function, cfg: &Cfg) -> IdMap<Var, bool> {
    let mut used = IdMap::filled(function.vars.len(), false);
    let mut mark = |operand: &Simple| operand.as_var().into_iter().for_each(|var| used[var] = true);
    for body in cfg.order().iter().map(|&cont| &function[cont]) {
        body.bindings.iter().flat_map(|binding| &binding.args).for_each(&mut mark);
        body.terminator.for_each_operand(&mut mark);
    }
    used
}
