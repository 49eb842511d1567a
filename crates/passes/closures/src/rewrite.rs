//! Rewrites the closure operations of one function, as the plan says.
//!
//! Lowering can turn a variable into an alias of another operand. Continuations are visited in
//! dominator order, so each alias is known before any of its uses.

use std::borrow::Cow;

use midspan_base::{Arena, IdMap, Kind, Prim};
use midspan_flambda::{
    Binding, Callee, Cfg, Code, Cont, Function, Op, Origin, Simple, Simples, Static, Symbol,
    Terminator, Var,
};

use crate::environment::{Environment, Plan, Record};

/// The one symbol of each static closure, which is made when it is first needed.
pub(crate) struct StaticClosures<'a> {
    statics: &'a mut Arena<Symbol, Static>,
    symbols: IdMap<Code, Option<Symbol>>,
}

impl<'a> StaticClosures<'a> {
    pub(crate) fn new(statics: &'a mut Arena<Symbol, Static>, functions: usize) -> Self {
        let mut symbols = IdMap::filled(functions, None);
        for (symbol, data) in statics.iter() {
            if let Static::Closure(code) = *data {
                symbols[code].get_or_insert(symbol);
            }
        }
        Self { statics, symbols }
    }

    fn of(&mut self, code: Code) -> Simple {
        let make = || self.statics.alloc(Static::Closure(code));
        Simple::Symbol(*self.symbols[code].get_or_insert_with(make))
    }
}

/// Lowers `function`, whose id is `code`, with its graph if that is at hand.
pub(crate) fn function(
    code: Code,
    function: &mut Function,
    cfg: Option<&Cfg>,
    plan: &Plan,
    closures: &mut StaticClosures<'_>,
) {
    function.group = None;
    let dropped = function.closure.take_if(|_| plan.is_static(code));
    if !needs_change(function, plan, dropped) {
        return;
    }
    let cfg = cfg.map_or_else(|| Cow::Owned(Cfg::new(function)), Cow::Borrowed);
    let mut rewriter = Rewriter {
        function,
        plan,
        closures,
        aliases: IdMap::default(),
        bindings: Vec::new(),
        last_record: None,
    };
    if let Some(closure) = dropped {
        rewriter.alias(closure, Alias::Closure(code));
    }
    cfg.order().iter().for_each(|&cont| rewriter.continuation(cont));
}

fn is_typed(op: Op) -> bool {
    matches!(op, Op::Closures(_) | Op::Sibling(..) | Op::Slot(..))
}

/// Whether `function` has a typed operation, passes a static closure, or uses `dropped`.
fn needs_change(function: &Function, plan: &Plan, dropped: Option<Var>) -> bool {
    let dropped = dropped.map(Simple::Var);
    function.conts.iter().any(|(_, cont)| {
        let mut found = matches!(&cont.terminator, Terminator::Apply(apply)
            if matches!(apply.callee, Callee::Direct(code, Some(_)) if plan.is_static(code)));
        cont.terminator.for_each_operand(|&operand| found |= Some(operand) == dropped);
        let uses = |binding: &Binding| dropped.is_some_and(|var| binding.args.contains(&var));
        found || cont.bindings.iter().any(|binding| is_typed(binding.op) || uses(binding))
    })
}

/// What stands for a variable whose definition is gone.
#[derive(Clone, Copy)]
enum Alias {
    Operand(Simple),
    /// The static closure of a function.
    Closure(Code),
}

struct Rewriter<'a, 'statics> {
    function: &'a mut Function,
    plan: &'a Plan,
    closures: &'a mut StaticClosures<'statics>,
    aliases: IdMap<Var, Option<Alias>>,
    /// The current continuation's new bindings.
    bindings: Vec<Binding>,
    /// The closure whose record the current continuation loaded last, and that record.
    last_record: Option<(Simple, Simple)>,
}

impl Rewriter<'_, '_> {
    fn continuation(&mut self, cont: Cont) {
        let mut bindings = std::mem::take(&mut self.function[cont].bindings);
        if bindings.iter().any(|binding| is_typed(binding.op)) {
            self.last_record = None;
            self.bindings.reserve(bindings.len());
            bindings.into_iter().for_each(|binding| self.binding(binding));
            bindings = std::mem::take(&mut self.bindings);
        } else {
            let operands = bindings.iter_mut().flat_map(|binding| &mut binding.args);
            operands.for_each(|operand| self.resolve(operand));
        }
        self.function[cont].bindings = bindings;

        let hole = Terminator::Invalid(None, Origin::NONE);
        let mut terminator = std::mem::replace(&mut self.function[cont].terminator, hole);
        if let Terminator::Apply(apply) = &mut terminator
            && let Callee::Direct(code, closure) = &mut apply.callee
            && self.plan.is_static(*code)
        {
            *closure = None;
        }
        terminator.for_each_operand_mut(|operand| self.resolve(operand));
        self.function[cont].terminator = terminator;
    }

    fn binding(&mut self, mut binding: Binding) {
        binding.args.iter_mut().for_each(|operand| self.resolve(operand));
        match binding.op {
            Op::Closures(group) => match self.plan.group(group) {
                Environment::Static(first) => self.alias(binding.var, Alias::Closure(*first)),
                Environment::Boxed(record) => self.allocate(record, &binding),
            },
            Op::Sibling(from, to) => self.sibling(from, to, &binding),
            Op::Slot(code, slot) => self.slot(code, slot, &binding),
            _ => self.bindings.push(binding),
        }
    }

    fn allocate(&mut self, record: &Record, old: &Binding) {
        let mut words = Simples::from_elem(Simple::UNIT, record.len());
        for (place, &capture) in record.slots.iter().zip(&old.args) {
            words[place.word as usize] = match place.spilled {
                Some(boxed) => self.step(old, Op::Prim(Prim::Box(boxed)), &[capture]),
                None => capture,
            };
        }
        self.emit(old.var, old, Op::Record(record.members[0]), words);
        for (rank, &member) in (0..).zip(&record.members).skip(1) {
            let closure = self.step(old, Op::Record(member), &[old.var.into()]);
            self.step(old, Op::InitWord(record.member_word(rank)), &[old.var.into(), closure]);
        }
    }

    fn sibling(&mut self, from: Code, to: Code, old: &Binding) {
        let (Some((record, from)), Some((_, to))) = (self.plan.record(from), self.plan.record(to))
        else {
            return self.alias(old.var, Alias::Closure(to));
        };
        if from == to {
            return self.alias(old.var, Alias::Operand(old.args[0]));
        }
        let shared = self.shared_record(from, old);
        if to == 0 {
            return self.alias(old.var, Alias::Operand(shared));
        }
        let load = Op::Word(record.member_word(to), Kind::Value);
        self.emit(old.var, old, load, Simples::from_slice(&[shared]));
    }

    fn slot(&mut self, code: Code, slot: u32, old: &Binding) {
        let (record, rank) = self.plan.record(code).expect("a group with slots has a record");
        let place = record.slots[slot as usize];
        let mut source = self.shared_record(rank, old);
        let mut op = Op::Word(place.word, place.kind);
        if let Some(boxed) = place.spilled {
            source = self.step(old, op, &[source]);
            op = Op::Prim(Prim::Unbox(boxed));
        }
        self.emit(old.var, old, op, Simples::from_slice(&[source]));
    }

    /// The group's record, from the operand of `old`, which is a closure of the member at `rank`.
    fn shared_record(&mut self, rank: u32, old: &Binding) -> Simple {
        let closure = old.args[0];
        match self.last_record {
            _ if rank == 0 => closure,
            Some((last, record)) if last == closure => record,
            _ => {
                let record = self.step(old, Op::Word(0, Kind::Value), &[closure]);
                self.last_record = Some((closure, record));
                record
            }
        }
    }

    /// Emits one operation of those that replace `old`, and gives its value.
    fn step(&mut self, old: &Binding, op: Op, args: &[Simple]) -> Simple {
        let var = self.function.temporary(Kind::Value);
        self.emit(var, old, op, Simples::from_slice(args));
        var.into()
    }

    fn emit(&mut self, var: Var, old: &Binding, op: Op, args: Simples) {
        let region = old.region.filter(|_| op.can_be_local());
        self.bindings.push(Binding { var, op, args, region, origin: old.origin });
    }

    fn alias(&mut self, var: Var, alias: Alias) {
        self.aliases.grow(self.function.vars.len(), None);
        self.aliases[var] = Some(alias);
    }

    fn resolve(&mut self, operand: &mut Simple) {
        match operand.as_var().and_then(|var| *self.aliases.get(var)?) {
            Some(Alias::Operand(other)) => *operand = other,
            Some(Alias::Closure(code)) => *operand = self.closures.of(code),
            None => {}
        }
    }
}
