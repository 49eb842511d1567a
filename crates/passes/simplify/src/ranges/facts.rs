//! What the definitions and the branches of a function say about its ints.

use midspan_base::{Comparison, IdMap, IntOp, IntType, Literal, NumType, Prim};
use midspan_flambda::{Binding, Cfg, Cont, Function, Op, Simple, Terminator, Var};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::comparison;
use super::intervals::{Interval, Number};
use crate::backward::Senders;

/// The most facts that are kept about one variable.
const MAX_FACTS: usize = 16;
/// The most jumps to a loop that are searched for its start and its step.
const MAX_ARRIVALS: usize = 16;

/// A variable, or else zero.
pub(super) type Base = Option<Var>;

/// A base plus an offset. The sum does not wrap.
pub(super) type Term = (Base, Number);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    AtMost,
    AtLeast,
    Differs,
}

/// How a variable is related to a term, wherever a continuation dominates.
#[derive(Clone, Copy)]
pub(super) struct Fact {
    within: Cont,
    pub(super) relation: Relation,
    pub(super) other: Term,
}

#[derive(Clone, Copy)]
struct Known<'a> {
    home: Cont,
    definition: Option<&'a Binding>,
    /// If it is a parameter, its index.
    index: Option<u32>,
    interval: Interval,
    /// What it is equal to, if that is a simpler term.
    term: Option<Term>,
}

pub(super) struct Facts<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    senders: Senders,
    vars: IdMap<Var, Known<'a>>,
    facts: FxHashMap<Var, SmallVec<[Fact; 2]>>,
}

/// The operand and the constant that `binding` adds, with wrapping.
pub(super) fn addend(binding: &Binding) -> Option<(Simple, Number)> {
    let int = |operand| {
        if let Simple::Literal(Literal::Int(it)) = operand { Some(it.into()) } else { None }
    };
    match (binding.op, &binding.args[..]) {
        (Op::Prim(Prim::Int(IntType::Int, IntOp::Add)), &[a, b]) => {
            int(b).map(|it| (a, it)).or(int(a).map(|it| (b, it)))
        }
        (Op::Prim(Prim::Int(IntType::Int, IntOp::Sub)), &[a, b]) => {
            int(b).map(|it: Number| (a, -it))
        }
        _ => None,
    }
}

impl<'a> Facts<'a> {
    pub(super) fn new(function: &'a Function, cfg: &'a Cfg) -> Self {
        let unknown = Known {
            home: Cont::ENTRY,
            definition: None,
            index: None,
            interval: Interval::ANY,
            term: None,
        };
        let (vars, senders) =
            (IdMap::filled(function.vars.len(), unknown), Senders::new(function, cfg));
        let mut this = Self { function, cfg, senders, vars, facts: FxHashMap::default() };
        for &id in cfg.order() {
            for (index, &param) in (0..).zip(&function[id].params) {
                this.vars[param] = Known { home: id, index: Some(index), ..unknown };
            }
            function[id].bindings.iter().for_each(|binding| this.define(id, binding));
            // Each target of a branch has no other predecessor.
            if let Terminator::If(condition, then, otherwise) = function[id].terminator {
                let test = this
                    .definition(condition)
                    .and_then(|it| Some((comparison(it)?, it.args[0], it.args[1])));
                let (comparison, a, b) = test.unwrap_or((Comparison::Ne, condition, Simple::UNIT));
                this.assume(then, comparison, a, b);
                this.assume(otherwise, comparison.negated(NumType::Int), a, b);
            }
        }
        this
    }

    fn define(&mut self, home: Cont, binding: &'a Binding) {
        let [a, b] = [binding.args.first(), binding.args.last()].map(|operand| {
            let (base, offset) = operand.map_or((None, 0), |&operand| self.term(operand));
            let Interval { low, high } = self.interval(base);
            Interval { low: low + offset, high: high + offset }
        });
        let interval =
            if let Op::Prim(prim) = binding.op { Interval::of(prim, a, b) } else { None };
        let term = addend(binding).filter(|_| interval.is_some()).map(|(operand, addend)| {
            let (base, offset) = self.term(operand);
            (base, offset + addend)
        });
        let interval = interval.unwrap_or(Interval::ANY);
        self.vars[binding.var] =
            Known { home, definition: Some(binding), index: None, interval, term };
    }

    fn assume(&mut self, within: Cont, comparison: Comparison, a: Simple, b: Simple) {
        use Comparison::*;
        // `same` also compares objects, and a static one has no term.
        if [a, b].iter().any(|operand| matches!(operand, Simple::Symbol(_))) {
            return;
        }
        let (x, (base, offset)) = (self.term(a), self.term(b));
        match comparison {
            Lt => self.relate(within, x, Relation::AtMost, (base, offset - 1)),
            Le => self.relate(within, x, Relation::AtMost, (base, offset)),
            Ne => self.relate(within, x, Relation::Differs, (base, offset)),
            Eq => [(a, b), (b, a)].into_iter().for_each(|(a, b)| self.assume(within, Le, a, b)),
            ULt | ULe if self.interval(base).low + offset >= 0 => {
                self.assume(within, Le, Simple::UNIT, a);
                self.assume(within, if comparison == ULt { Lt } else { Le }, a, b);
            }
            ULt | ULe => {}
            Gt | Ge | UGt | UGe => self.assume(within, comparison.swapped(), b, a),
        }
    }

    pub(super) fn relate(&mut self, within: Cont, (a, x): Term, relation: Relation, (b, y): Term) {
        let converse = if relation == Relation::AtMost { Relation::AtLeast } else { relation };
        for (var, relation, other) in [(a, relation, (b, y - x)), (b, converse, (a, x - y))] {
            let facts = var.map(|var| self.facts.entry(var).or_default());
            if let Some(facts) = facts.filter(|facts| facts.len() < MAX_FACTS) {
                facts.push(Fact { within, relation, other });
            }
        }
    }

    /// The term for an operand that is an int.
    pub(super) fn term(&self, operand: Simple) -> Term {
        match operand {
            Simple::Var(var) => self.vars[var].term.unwrap_or((Some(var), 0)),
            Simple::Literal(literal) => (None, literal.bits().into()),
            Simple::Symbol(_) => (None, 0),
        }
    }

    pub(super) fn interval(&self, base: Base) -> Interval {
        base.map_or(Interval::exactly(0), |var| self.vars[var].interval)
    }

    pub(super) fn definition(&self, operand: Simple) -> Option<&'a Binding> {
        self.vars[operand.as_var()?].definition
    }

    /// The facts about `base` that hold in `cont`, the newest first.
    pub(super) fn about(&self, base: Base, cont: Cont) -> impl Iterator<Item = Fact> {
        let facts = base.and_then(|var| self.facts.get(&var)).into_iter().flatten().rev();
        facts.copied().filter(move |fact| self.cfg.dominates(fact.within, cont))
    }

    /// If `param` counts the iterations of its loop, its likely bounds, each as a lesser and a
    /// greater term. They are the value at which the loop stops, and then the one that it starts at.
    pub(super) fn likely_bounds(&self, param: Var) -> Option<SmallVec<[(Term, Term); 2]>> {
        let (own, header) = ((Some(param), 0), self.vars[param].home);
        let arrivals: SmallVec<[_; 4]> = self.arrivals(own.0, None)?.take(MAX_ARRIVALS).collect();
        let goes_back = |&&(from, _): &&(Cont, Simple)| self.cfg.dominates(header, from);
        let &(_, first) = arrivals.iter().find(|it| !goes_back(it))?;
        let (latch, step) = arrivals.iter().filter(goes_back).find_map(|&(latch, next)| {
            let (counter, step) = addend(self.definition(next)?)?;
            (counter == param.into()).then_some((latch, step))
        })?;
        let last = self.about(own.0, latch).find(|fact| fact.relation == Relation::Differs);
        let bounds =
            last.map(|last| (own, last.other)).into_iter().chain([(self.term(first), own)]);
        // A bound must have its value before the loop starts.
        let is_fixed = |(base, _): Term| base == own.0 || self.arrivals(own.0, base).is_some();
        let bounds = bounds.filter(|&(low, high)| is_fixed(low) && is_fixed(high));
        Some(bounds.map(|(low, high)| if step > 0 { (low, high) } else { (high, low) }).collect())
    }

    /// If `param` is a parameter of a join, and `other` is defined before that join, what each jump
    /// to it passes, and from where.
    pub(super) fn arrivals(
        &self,
        param: Base,
        other: Base,
    ) -> Option<impl Iterator<Item = (Cont, Simple)>> {
        let Known { home, index: Some(index), .. } = self.vars[param?] else { return None };
        let is_before =
            |var: Var| self.vars[var].home != home && self.cfg.dominates(self.vars[var].home, home);
        let first = self.senders.of(home).next()?;
        let is_join = matches!(self.function[first].terminator, Terminator::Jump(_));
        let args = self.senders.args(self.function, home, index as usize);
        (is_join && other.is_none_or(is_before)).then(|| self.senders.of(home).zip(args))
    }
}
