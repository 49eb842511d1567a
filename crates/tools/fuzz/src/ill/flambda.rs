//! Mutations of Flambda in either phase, among them what no conversion of Lambda would write.
//!
//! The mutations preserve kinds and scope where that is easy. The validator decides whether each
//! mutant is kept.

use fastrand::Rng;
use midspan_base::{Arena, EffectOp, Id, Kind, Prim, Signature, Tag, Timing};
use midspan_flambda::{
    Apply, Binding, Callee, Cfg, Code, Cont, Continuation, Function, Op, Origin, Phase, Program,
    Simple, Simples, Static, Terminator, Var,
};

use super::choices;

const KINDS: [Kind; 6] = [Kind::Value, Kind::Value, Kind::Value, Kind::I32, Kind::I64, Kind::F64];

/// Makes one change to a valid program. `None` if the one that was drawn has no place.
pub(super) fn mutate(rng: &mut Rng, program: &mut Program) -> Option<()> {
    // Code near the start of the unit is the likeliest to run.
    let first = program.units.last()?.init;
    let code = if rng.u8(..3) == 0 { first } else { any(rng, &program.functions)? };
    let cfg = Cfg::new(&program[code]);
    let cont = *rng.choice(cfg.order())?;
    let at = rng.usize(..=program[code][cont].bindings.len());
    let scope = scope(&program[code], &cfg, cont, at);
    let mut site = Site { rng, program, code, cont, at, scope };
    match site.rng.u8(..16) {
        0..3 => site.exchange_operand(),
        3..6 => site.exchange_operation(),
        6..9 => site.insert(),
        9..12 => site.call(),
        12 => site.redirect(),
        13 => site.hint(),
        14 => site.remove(),
        _ => site.static_data(),
    }
}

fn any<I: Id, T>(rng: &mut Rng, arena: &Arena<I, T>) -> Option<I> {
    rng.choice(0..arena.len()).map(I::new)
}

/// The variables that binding number `at` of `cont` may use, the outermost first.
fn scope(function: &Function, cfg: &Cfg, cont: Cont, at: usize) -> Vec<Var> {
    let mut vars = Vec::from_iter(function.closure);
    for &outer in cfg.order().iter().filter(|&&outer| cfg.dominates(outer, cont)) {
        let Continuation { params, bindings, .. } = &function[outer];
        let bindings = if outer == cont { &bindings[..at] } else { bindings };
        vars.extend(params.iter().copied().chain(bindings.iter().map(|binding| binding.var)));
    }
    vars
}

/// The place of a change: a binding, or the terminator if `at` is past the last.
struct Site<'a> {
    rng: &'a mut Rng,
    program: &'a mut Program,
    code: Code,
    cont: Cont,
    at: usize,
    scope: Vec<Var>,
}

impl Site<'_> {
    fn cont(&mut self) -> &mut Continuation {
        &mut self.program[self.code][self.cont]
    }

    fn binding(&mut self) -> Option<&mut Binding> {
        let at = self.at;
        self.cont().bindings.get_mut(at)
    }

    fn operand(&mut self, kind: Kind) -> Option<Simple> {
        let function = &self.program[self.code];
        let vars = self.scope.iter().filter(|&&var| function[var].kind == kind);
        let vars: Vec<_> = vars.map(|&var| Simple::Var(var)).collect();
        let recent = &vars[vars.len().saturating_sub(3)..];
        let chosen = match self.rng.u8(..6) {
            0 => None,
            1 if kind == Kind::Value => self.symbol(),
            2 | 3 => self.rng.choice(recent).copied(),
            _ => self.rng.choice(&vars).copied(),
        };
        chosen.or_else(|| Some(Simple::Literal(choices::number(self.rng, choices::zero(kind)?))))
    }

    fn operands(&mut self, kinds: &[Kind]) -> Option<Simples> {
        kinds.iter().map(|&kind| self.operand(kind)).collect()
    }

    fn symbol(&mut self) -> Option<Simple> {
        let symbol = any(self.rng, &self.program.statics)?;
        (!self.program[symbol].is_cell()).then_some(Simple::Symbol(symbol))
    }

    fn kinds(&mut self, most: usize) -> Vec<Kind> {
        (0..self.rng.usize(..=most)).filter_map(|_| self.rng.choice(KINDS)).collect()
    }

    fn exchange_operand(&mut self) -> Option<()> {
        let mut operands = Vec::new();
        self.for_each_operand(|operand| operands.push(*operand));
        let index = self.rng.choice(0..operands.len())?;
        operands[index] = self.operand(self.program[self.code].kind(operands[index]))?;
        let mut operands = operands.into_iter();
        self.for_each_operand(|operand| *operand = operands.next().unwrap_or(*operand));
        Some(())
    }

    fn for_each_operand(&mut self, visit: impl FnMut(&mut Simple)) {
        match self.binding() {
            Some(binding) => binding.args.iter_mut().for_each(visit),
            None => self.cont().terminator.for_each_operand_mut(visit),
        }
    }

    /// Gives a binding a primitive of the same kinds, or any operation with the same result.
    fn exchange_operation(&mut self) -> Option<()> {
        let mut binding = self.binding()?.clone();
        if let (Op::Prim(prim), true) = (binding.op, self.rng.bool()) {
            binding.op = Op::Prim(choices::neighbour(self.rng, prim)?);
        } else {
            let (op, kinds) = self.operation(self.program[self.code][binding.var].kind)?;
            let function = &self.program[self.code];
            if !binding.args.iter().map(|&arg| function.kind(arg)).eq(kinds.iter().copied()) {
                binding.args = self.operands(&kinds)?;
            }
            binding.op = op;
        }
        binding.region = binding.region.filter(|_| binding.op.can_be_local());
        *self.binding()? = binding;
        Some(())
    }

    /// Any operation that gives a `result`, and the kinds of its operands.
    fn operation(&mut self, result: Kind) -> Option<(Op, Vec<Kind>)> {
        let values = |count| vec![Kind::Value; count];
        let (code, index) = (any(self.rng, &self.program.functions)?, choices::index(self.rng));
        let choice = self.rng.u8(..if result == Kind::Value { 11 } else { 3 });
        Some(match (choice, self.program.phase) {
            (0 | 3, Phase::Typed) => {
                let group = &self.program.groups[any(self.rng, &self.program.groups)?];
                let slots = (0..).zip(&group.slots).filter(|&(_, &kind)| kind == result);
                let (slot, _) = self.rng.choice(Vec::from_iter(slots))?;
                (Op::Slot(*self.rng.choice(&group.members)?, slot), values(1))
            }
            (4, Phase::Typed) => {
                let members = &self.program[self.program[code].group?].members;
                (Op::Sibling(code, *self.rng.choice(members)?), values(1))
            }
            (5, Phase::Typed) => {
                let group = self.program[code].group?;
                (Op::Closures(group), self.program[group].slots.clone())
            }
            (0 | 3, Phase::Lowered) => (Op::Word(index, result), values(1)),
            (4, Phase::Lowered) => (Op::InitWord(index), values(2)),
            (5, Phase::Lowered) => {
                let mut kinds = self.kinds(4);
                kinds.sort_by_key(|&kind| kind == Kind::Value);
                (Op::Record(code), kinds)
            }
            (6, _) => {
                let [plain, early] = [Timing::OnDemand, Timing::Speculative].map(Op::MakeThunk);
                (self.rng.choice([plain, early, Op::Peek])?, values(1))
            }
            (7, _) => (Op::InitThunk, values(2)),
            (9, _) => {
                self.rng.choice([(Op::HasCode(code), values(1)), (Op::Handler, values(0))])?
            }
            (8, _) => {
                let cells = self.program.statics.iter().filter(|(_, data)| **data == Static::Cell);
                let cell = cells.map(|(cell, _)| cell).next();
                let cell = cell.unwrap_or_else(|| self.program.statics.alloc(Static::Cell));
                self.rng.choice([(Op::Load(cell), values(0)), (Op::Store(cell), values(1))])?
            }
            _ => {
                let prim = choices::primitive(self.rng, |prim: Prim| prim.result().0 == result)?;
                let count = prim.operands().count().unwrap_or(self.rng.usize(..4));
                (Op::Prim(prim), (0..count).filter_map(|at| prim.operands().kind(at)).collect())
            }
        })
    }

    /// Adds a few bindings, which may use each other, and may let the old code use them.
    fn insert(&mut self) -> Option<()> {
        for _ in 0..self.rng.u8(1..4) {
            let kind = self.rng.choice(KINDS)?;
            let Some((op, kinds)) = self.operation(kind) else { continue };
            let (args, at) = (self.operands(&kinds)?, self.at);
            let var = self.program[self.code].temporary(kind);
            let binding = Binding { var, op, args, region: None, origin: Origin::NONE };
            self.cont().bindings.insert(at, binding);
            self.scope.push(var);
            self.at += 1;
        }
        self.exchange_operand().or(Some(()))
    }

    fn remove(&mut self) -> Option<()> {
        let binding = self.binding()?;
        (binding.op, binding.region) = (Op::Prim(Prim::Opaque(Kind::Value)), None);
        binding.args = Simples::from_slice(&[Simple::UNIT]);
        Some(())
    }

    /// Changes the callee of a call, or what it is given.
    fn call(&mut self) -> Option<()> {
        let Terminator::Apply(old) = &self.cont().terminator else { return None };
        let mut apply = Apply::clone(old);
        let old = self.program[apply.signature].clone();
        let mut groups: Vec<_> = old.groups().map(<[Kind]>::to_vec).collect();
        let closure = apply.callee.closure().or_else(|| self.operand(Kind::Value))?;
        let unknown = if self.rng.u8(..4) == 0 { Callee::Indirect } else { Callee::Unknown };
        apply.callee = unknown(closure);
        match self.rng.u8(..6) {
            0 | 1 => {
                let code = any(self.rng, &self.program.functions)?;
                let Function { signature, closure: takes, .. } = self.program[code];
                apply.callee = Callee::Direct(code, takes.map(|_| closure));
                groups = self.program[signature].groups().map(<[Kind]>::to_vec).collect();
            }
            2 if self.rng.bool() => {
                let op = self.rng.choice(EffectOp::ALL).copied()?;
                (apply.callee, groups) = (Callee::Effect(op), vec![vec![Kind::Value]; op.arity()]);
            }
            2 => (apply.callee, groups) = (Callee::Force, vec![vec![Kind::Value]]),
            3 => drop(groups.pop()),
            4 => groups.insert(self.rng.usize(..=groups.len()), self.kinds(2)),
            _ => groups = vec![groups.concat()],
        }
        let signature = Signature::new(groups, old.results().iter().copied());
        let pairs = old.words().iter().zip(signature.words());
        apply.args.truncate(pairs.take_while(|(old, new)| old == new).count());
        apply.args.extend(self.operands(&signature.words()[apply.args.len()..])?);
        apply.signature = self.program.signature(signature);
        self.cont().terminator = Terminator::Apply(Box::new(apply));
        Some(())
    }

    /// Sends a jump or a branch elsewhere, which often makes a loop.
    fn redirect(&mut self) -> Option<()> {
        let function = &self.program[self.code];
        let to = any(self.rng, &function.conts)?;
        let kinds: Vec<_> = function[to].params.iter().map(|&var| function[var].kind).collect();
        let (args, coin) = (self.operands(&kinds)?, self.rng.bool());
        match &mut self.cont().terminator {
            Terminator::Jump(jump) => (jump.to, jump.args) = (to, args),
            Terminator::If(_, then, otherwise) if coin => std::mem::swap(then, otherwise),
            Terminator::If(_, then, _) => *then = to,
            Terminator::Switch(switch) if coin => switch.default = None,
            Terminator::Switch(switch) => drop(switch.arms.pop()?),
            _ => return None,
        }
        Some(())
    }

    fn hint(&mut self) -> Option<()> {
        let var = &mut self.program[self.code].vars[*self.rng.choice(&self.scope)?];
        (var.kind == Kind::Value).then(|| var.hint = choices::hint(self.rng))
    }

    /// Makes a piece of static data another sort of thing: a block, cyclic perhaps, or a closure.
    fn static_data(&mut self) -> Option<()> {
        let Simple::Symbol(symbol) = self.symbol()? else { return None };
        self.program[symbol] = match self.rng.u8(..4) {
            0 => Static::Closure(any(self.rng, &self.program.functions)?),
            1 => Static::Floats(vec![8; self.rng.usize(..3)].into()),
            _ => {
                let fields = (0..self.rng.u8(..4)).map(|_| self.symbol().unwrap_or(Simple::UNIT));
                Static::Block(Tag(0), fields.collect())
            }
        };
        Some(())
    }
}
