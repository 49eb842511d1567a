//! Lays out a function's continuations, and puts operands in registers.
//!
//! A frame is the allocated registers and then one word for the callee's return address.
//! Temporaries, which last for one instruction, start at that word.

use midspan_base::{Id, IdMap};
use midspan_exec::SigId;
use midspan_flambda::{
    Binding, Cfg, Code, Cont, Function, Intervals, Origin, Position, Program, RootMaps, Sig,
    Simple, Symbol, Terminator, Unwind, Var,
};
use midspan_heap::Word;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Output;
use super::registers::{Registers, SCRATCH};
use crate::assembler::{Label, Operand, Reg};
use crate::bytecode::{GUARANTEED_WORDS, Opcode};
use crate::module::{FunctionInfo, Site};

pub(super) struct Emitter<'a, 'p> {
    pub(super) program: &'a Program,
    pub(super) function: &'a Function,
    code: Code,
    pub(super) out: &'a mut Output<'p>,
    pub(super) live: Intervals,
    pub(super) registers: Registers,
    roots: RootMaps,
    /// A continuation that does nothing but jump has its target's label.
    pub(super) labels: IdMap<Cont, Label>,
    /// The continuation that follows the current one in the code.
    pub(super) next: Option<Label>,
    /// The code that takes an exception from a call to its handler, written last.
    pub(super) pads: Vec<(Label, &'a Unwind)>,
    /// The variables that may hold an exception from a call.
    pub(super) caught: IdMap<Var, bool>,
    /// The local objects that are proved to die with their regions.
    pub(super) confined: FxHashSet<Var>,
    /// The temporaries that the current instruction has taken.
    temporaries: u32,
    /// A result that is waiting in a temporary for its far register.
    pending: Option<(Reg, Reg)>,
}

impl<'a, 'p> Emitter<'a, 'p> {
    pub(super) fn function(
        program: &'a Program,
        code: Code,
        out: &'a mut Output<'p>,
    ) -> FunctionInfo {
        let function = &program[code];
        let cfg = Cfg::new(function);
        let live = Intervals::new(function, &cfg);
        let registers = Registers::new(function, &cfg, &live);
        let root = |(var, reg): (Var, &Option<Reg>)| {
            reg.filter(|_| function[var].kind.is_scanned()).map(|reg| reg.0)
        };
        let roots = RootMaps::new(function, &cfg, &live, registers.of.iter().map(root).collect());
        let mut this = Self {
            program,
            function,
            code,
            registers,
            roots,
            live,
            labels: IdMap::filled(function.conts.len(), out.entries[code]),
            confined: out.escapes.confined(program, code, &cfg),
            out,
            next: None,
            pads: Vec::new(),
            caught: cfg.caught(function),
            temporaries: 0,
            pending: None,
        };
        let entry = this.prologue();
        let layout = this.layout(&cfg);
        for (index, &cont) in layout.iter().enumerate() {
            this.next = layout.get(index + 1).map(|&next| this.labels[next]);
            this.continuation(cont);
        }
        this.next = None;
        this.landing_pads();
        this.describe(entry)
    }

    fn prologue(&mut self) -> u32 {
        self.out.asm.data(self.signature(self.function.signature));
        let entry = self.out.asm.offset();
        self.out.asm.place(self.out.entries[self.code]);
        self.site(0, self.function.origin);
        // Outgoing arguments, and as many constants among them.
        let reach = self.frame() as usize + 2 * self.live.widest + SCRATCH.len();
        if reach > GUARANTEED_WORDS {
            self.emit(Opcode::Reserve, &[Operand::Imm(reach as i32)]);
        }
        entry
    }

    /// Labels the continuations, and gives those that need code, with the rare and failing ones last.
    fn layout(&mut self, cfg: &Cfg) -> Vec<Cont> {
        let function = self.function;
        let kept = |this: &Self, cont| {
            cont == Cont::ENTRY || cfg.is_loop_header(cont) || this.only_jumps(cont).is_none()
        };
        let mut layout: Vec<Cont> =
            cfg.order().iter().copied().filter(|&c| kept(self, c)).collect();
        layout.iter().for_each(|&cont| self.labels[cont] = self.out.asm.label());
        for &cont in cfg.order().iter().rev() {
            if let Some(target) = self.only_jumps(cont).filter(|_| !kept(self, cont)) {
                self.labels[cont] = self.labels[target];
            }
        }
        let is_rare = cfg.rare(function);
        layout[1..].sort_by_key(|&cont| {
            is_rare[cont]
                || matches!(
                    function[cont].terminator,
                    Terminator::Raise(_, None, _) | Terminator::Invalid(..)
                )
        });
        layout
    }

    /// The target of `cont`, if getting there takes no instruction but the jump.
    fn only_jumps(&self, cont: Cont) -> Option<Cont> {
        let cont = &self.function[cont];
        let Terminator::Jump(jump) = &cont.terminator else { return None };
        (cont.bindings.is_empty() && self.moves_to(jump.to, &jump.args).next().is_none())
            .then_some(jump.to)
    }

    fn continuation(&mut self, id: Cont) {
        self.out.asm.place(self.labels[id]);
        let cont = &self.function[id];
        let start = self.live.starts[id];
        let test = self.test(id);
        let unfused = cont.bindings.len() - test.map_or(0, |test| test.bindings);
        for (at, binding) in (start + 1..).zip(&cont.bindings[..unfused]) {
            self.site(at, binding.origin);
            self.binding(binding);
        }
        let at = start + cont.bindings.len() as Position + 1;
        match &cont.terminator {
            Terminator::Jump(jump) => {
                self.pass(jump.to, &jump.args);
                self.jump_or_test(jump.to);
            }
            Terminator::If(..) | Terminator::Switch(_) => self.branch(id),
            Terminator::Apply(apply) => {
                self.site(at, apply.origin);
                self.apply(apply);
            }
            Terminator::Return(results) => self.give_back(results),
            Terminator::Raise(exception, unwind, origin) => {
                self.site(at, *origin);
                self.raise(*exception, unwind.as_deref());
            }
            Terminator::Invalid(message, origin) => {
                self.site(at, *origin);
                let message =
                    message.map_or(-1, |name| self.out.manifest.text(name).index() as i32);
                self.emit(Opcode::Invalid, &[Operand::Imm(message)]);
            }
        }
    }

    fn describe(self, entry: u32) -> FunctionInfo {
        FunctionInfo {
            name: self.function.name.map(|name| self.program[name].clone()),
            span: self.program[self.function.origin].span,
            entry,
            end: self.out.asm.offset(),
            roots: self.roots.finish().into(),
        }
    }

    /// Starts the code of the operation at `position`.
    pub(super) fn site(&mut self, position: Position, origin: Origin) {
        let (offset, roots) = (self.out.asm.offset(), self.roots.at(position, &[]));
        let (call, span) = (self.out.manifest.call(self.code, origin), self.program[origin].span);
        self.out.sites.push(Site { offset, function: self.code, roots, call, span });
    }

    pub(super) fn signature(&self, sig: Sig) -> Operand<'static> {
        Operand::Sig(SigId::new(&self.program[sig]))
    }

    pub(super) fn symbol(&self, symbol: Symbol) -> Operand<'static> {
        Operand::Address(self.out.manifest.symbol(symbol))
    }

    /// The last binding of `bindings`, if it defines `operand` for one use alone.
    pub(super) fn feeding(&self, bindings: &'a [Binding], operand: Simple) -> Option<&'a Binding> {
        bindings.last().filter(|last| operand == last.var.into() && self.live.uses[last.var] == 1)
    }

    /// Whether temporaries would be too far for one-unit fields, if they followed the registers.
    fn is_large(&self) -> bool {
        self.registers.count > SCRATCH.start
    }

    /// How far above this frame a callee's starts.
    pub(super) fn frame(&self) -> u32 {
        self.registers.count + 1
    }

    pub(super) fn temporary(&mut self) -> Reg {
        self.temporaries += 1;
        Reg(if self.is_large() { SCRATCH.start } else { self.registers.count } + self.temporaries
            - 1)
    }

    /// Writes an instruction, which ends the life of its temporaries.
    pub(super) fn emit(&mut self, opcode: Opcode, operands: &[Operand<'_>]) {
        self.out.asm.emit(opcode, operands);
        self.temporaries = 0;
        if let Some((to, from)) = self.pending.take() {
            self.copy(to, from);
        }
    }

    pub(super) fn register(&self, var: Var) -> Reg {
        self.registers.of[var].expect("a variable that is used has a register")
    }

    /// The field through which the next instruction reads `operand`.
    pub(super) fn source(&mut self, operand: Simple) -> Operand<'static> {
        if let Some(reg) =
            operand.as_var().map(|var| self.register(var)).filter(|reg| reg.is_near())
        {
            return Operand::Reg(reg);
        }
        let temporary = self.temporary();
        self.load(temporary, operand);
        Operand::Reg(temporary)
    }

    /// The register through which the next instruction writes `var`.
    pub(super) fn destination(&mut self, var: Option<Var>) -> Reg {
        match var.and_then(|var| self.registers.of[var]) {
            Some(reg) if reg.is_near() => reg,
            far => {
                let temporary = self.temporary();
                self.pending = far.map(|far| (far, temporary));
                temporary
            }
        }
    }

    /// Registers that hold `operands`. Constants go beyond where a call would copy them to.
    pub(super) fn list(&mut self, operands: &[Simple]) -> SmallVec<[Reg; 8]> {
        let mut spare = self.frame() + operands.len() as u32;
        let place = |&operand: &Simple| match operand {
            Simple::Var(var) => self.register(var),
            constant => {
                spare = if SCRATCH.contains(&(spare + 1)) { SCRATCH.end } else { spare + 1 };
                self.load(Reg(spare), constant);
                Reg(spare)
            }
        };
        operands.iter().map(place).collect()
    }

    pub(super) fn copy(&mut self, to: Reg, from: Reg) {
        if to.is_near() && from.is_near() {
            self.out.asm.emit(Opcode::Move, &[Operand::Reg(to), Operand::Reg(from)]);
        } else {
            self.out.asm.emit(Opcode::MoveFar, &[Operand::Far(to), Operand::Far(from)]);
        }
    }

    /// Puts `operand` in `to`, and leaves the temporaries as they are.
    pub(super) fn load(&mut self, to: Reg, operand: Simple) {
        let (opcode, field) = match operand {
            Simple::Var(var) => return self.copy(to, self.register(var)),
            Simple::Symbol(symbol) => (Opcode::Constant, self.symbol(symbol)),
            Simple::Literal(literal) => match small_word(operand) {
                Some(word) => (Opcode::Small, Operand::Imm(word)),
                None => (Opcode::Constant, Operand::Wide(Word::literal(literal).0)),
            },
        };
        let via = if to.is_near() { to } else { Reg(SCRATCH.end - 1) };
        self.out.asm.emit(opcode, &[Operand::Reg(via), field]);
        if via != to {
            self.copy(to, via);
        }
    }
}

/// The word of a literal, if an `Imm` holds it.
pub(super) fn small_word(operand: Simple) -> Option<i32> {
    let Simple::Literal(literal) = operand else { return None };
    i32::try_from(Word::literal(literal).0 as i64).ok()
}
