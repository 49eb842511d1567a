//! Proves that one int is at most another plus a constant, by a bounded search.
//!
//! The search follows definitions and the tests that dominate the place in question. At a loop's
//! parameter it uses induction: the claim is assumed while it is proved of what each jump passes.
//! The idea is that of Bodík, Gupta and Sarkar, "ABCD: Eliminating Array Bounds Checks on Demand"
//! (2000). Ints wrap here, so a step through an addition must also show that it does not.

use midspan_base::{Comparison, IntOp, IntType, Prim};
use midspan_flambda::{Cont, Op, Simple};

use super::facts::{Base, Facts, Relation, Term, addend};
use super::intervals::{Interval, Number};

/// That `low` is at most `high` plus `slack`.
#[derive(Clone, Copy, PartialEq)]
struct Claim {
    low: Base,
    high: Base,
    slack: Number,
}

impl Claim {
    fn at_most((low, x): Term, (high, y): Term) -> Self {
        Self { low, high, slack: y - x }
    }

    /// The same claim of `term` in place of `low`.
    fn below(self, term: Term) -> Self {
        Self::at_most(term, (self.high, self.slack))
    }

    /// The same claim of `term` in place of `high`.
    fn above(self, term: Term) -> Self {
        Self::at_most((self.low, -self.slack), term)
    }

    fn has_same_sides(self, other: Self) -> bool {
        (self.low, self.high) == (other.low, other.high)
    }
}

pub(super) struct Prover<'a> {
    facts: &'a Facts<'a>,
    at: Cont,
    effort: u32,
    /// The claims that are being proved by induction.
    assumed: Vec<Claim>,
    /// The claims that the search is inside, and where. To meet one again gets nowhere.
    open: Vec<(Claim, Cont)>,
}

const ZERO: Term = (None, 0);

impl<'a> Prover<'a> {
    pub(super) fn new(facts: &'a Facts<'a>, at: Cont, effort: u32) -> Self {
        Self { facts, at, effort, assumed: Vec::new(), open: Vec::new() }
    }

    pub(super) fn is_natural(&mut self, operand: Simple) -> bool {
        self.prove(Claim::at_most(ZERO, self.facts.term(operand)))
    }

    /// Whether `low` is at most `high` in every iteration of the loop that one of them counts.
    pub(super) fn is_invariant(&mut self, low: Term, high: Term) -> bool {
        self.by_induction(Claim::at_most(low, high))
    }

    pub(super) fn holds(&mut self, comparison: Comparison, a: Simple, b: Simple) -> bool {
        use Comparison::*;
        let (x, (base, offset)) = (self.facts.term(a), self.facts.term(b));
        match comparison {
            Le => self.prove(Claim::at_most(x, (base, offset))),
            Lt => self.prove(Claim::at_most(x, (base, offset - 1))),
            Ne => self.holds(Lt, b, a) || self.holds(Lt, a, b),
            Eq => false,
            ULt => self.holds(Lt, a, b) && self.is_natural(a),
            ULe => self.holds(Le, a, b) && self.is_natural(a),
            Gt | Ge | UGt | UGe => self.holds(comparison.swapped(), b, a),
        }
    }

    fn prove(&mut self, claim: Claim) -> bool {
        let [low, high] = [claim.low, claim.high].map(|base| self.facts.interval(base));
        if claim.low == claim.high {
            return claim.slack >= 0;
        }
        if low.high <= high.low + claim.slack
            || self.assumed.iter().any(|it| it.has_same_sides(claim) && it.slack <= claim.slack)
        {
            return true;
        }
        // A weaker form of an open claim may be worth one try, but not a series of them.
        let mut similar =
            self.open.iter().filter(|(open, at)| *at == self.at && open.has_same_sides(claim));
        let repeats = similar.next().is_some_and(|(open, _)| claim.slack <= open.slack)
            || similar.next().is_some();
        if self.effort == 0 || low.low > high.high + claim.slack || repeats {
            return false;
        }
        self.effort -= 1;
        self.open.push((claim, self.at));
        let holds = self.by_definitions(claim) || self.by_tests(claim) || self.by_induction(claim);
        self.open.pop();
        holds
    }

    fn by_tests(&mut self, claim: Claim) -> bool {
        let (facts, at) = (self.facts, self.at);
        let from_above = facts.about(claim.low, at).any(|fact| match fact.relation {
            Relation::AtMost => self.prove(claim.below(fact.other)),
            // What is at most a number, and is not that number, is less.
            Relation::Differs => {
                self.prove(claim.below((fact.other.0, fact.other.1 - 1)))
                    && self.prove(Claim::at_most((claim.low, 0), fact.other))
            }
            Relation::AtLeast => false,
        });
        from_above
            || facts.about(claim.high, at).any(|fact| match fact.relation {
                Relation::AtLeast => self.prove(claim.above(fact.other)),
                Relation::Differs => {
                    self.prove(claim.above((fact.other.0, fact.other.1 + 1)))
                        && self.prove(Claim::at_most(fact.other, (claim.high, 0)))
                }
                Relation::AtMost => false,
            })
    }

    /// `base` as the sum that defines it, which may have wrapped.
    fn sum(&self, base: Base) -> Option<(Term, Number)> {
        let (operand, addend) = addend(self.facts.definition(base?.into())?)?;
        let (base, offset) = self.facts.term(operand);
        Some(((base, offset + addend), addend))
    }

    /// The operation and the operands that define `base`.
    fn operation(&self, base: Base) -> Option<(IntOp, Simple, Simple)> {
        let binding = self.facts.definition(base?.into())?;
        let Op::Prim(Prim::Int(IntType::Int, op)) = binding.op else { return None };
        Some((op, binding.args[0], binding.args[1]))
    }

    fn by_definitions(&mut self, claim: Claim) -> bool {
        // Adding can only wrap downwards, and subtracting upwards.
        if let Some((sum, addend)) = self.sum(claim.low) {
            return self.prove(claim.below(sum))
                && (addend >= 0 || self.prove(Claim::at_most((None, Interval::ANY.low), sum)));
        }
        if let Some((sum, addend)) = self.sum(claim.high)
            && self.prove(claim.above(sum))
            && (addend <= 0 || self.prove(Claim::at_most(sum, (None, Interval::ANY.high))))
        {
            return true;
        }
        let term = |operand| self.facts.term(operand);
        let (low, high) = (self.operation(claim.low), self.operation(claim.high));
        let from_above = match low.map(|(op, a, b)| (op, a, b, term(a), term(b))) {
            Some((IntOp::Rem, _, b, _, (base, offset))) => {
                self.prove(claim.below((base, offset - 1))) && self.is_natural(b)
            }
            Some((IntOp::And, _, b, _, mask)) => {
                self.prove(claim.below(mask)) && self.is_natural(b)
            }
            Some((IntOp::Shr, a, _, whole, _)) => {
                self.prove(claim.below(whole)) && self.is_natural(a)
            }
            Some((IntOp::Sub | IntOp::Div, a, b, whole, _)) => {
                self.prove(claim.below(whole)) && self.is_natural(b) && self.is_natural(a)
            }
            _ => false,
        };
        from_above
            || match high {
                Some((IntOp::Rem | IntOp::Shr, a, _)) => {
                    self.prove(claim.above(ZERO)) && self.is_natural(a)
                }
                Some((IntOp::And, _, b)) => self.prove(claim.above(ZERO)) && self.is_natural(b),
                Some((IntOp::Div, a, b)) => {
                    self.prove(claim.above(ZERO)) && self.is_natural(a) && self.is_natural(b)
                }
                Some((IntOp::Sub, a, b)) => {
                    self.prove(claim.above(ZERO))
                        && self.is_natural(b)
                        && self.holds(Comparison::Le, b, a)
                }
                _ => false,
            }
    }

    fn by_induction(&mut self, claim: Claim) -> bool {
        if self.assumed.iter().any(|assumed| assumed.has_same_sides(claim)) {
            return false;
        }
        let (facts, at) = (self.facts, self.at);
        let mut of_each = |arrivals: &mut dyn Iterator<Item = (Cont, Simple)>,
                           claim_of: fn(Claim, Term) -> Claim| {
            // With a new assumption, a claim that is open further out may get somewhere.
            let open = std::mem::take(&mut self.open);
            self.assumed.push(claim);
            let mut holds = true;
            while holds && let Some((from, arg)) = arrivals.next() {
                (self.at, self.effort) = (from, self.effort.saturating_sub(1));
                let is_int = !matches!(arg, Simple::Symbol(_));
                holds = is_int && self.effort > 0 && self.prove(claim_of(claim, facts.term(arg)));
            }
            (self.at, self.open) = (at, open);
            self.assumed.pop();
            holds
        };
        facts.arrivals(claim.low, claim.high).is_some_and(|mut it| of_each(&mut it, Claim::below))
            || facts
                .arrivals(claim.high, claim.low)
                .is_some_and(|mut it| of_each(&mut it, Claim::above))
    }
}
