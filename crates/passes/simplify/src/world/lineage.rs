//! Stops the optimiser from unrolling a recursion by copying its functions.
//!
//! In `from n = (n, lazy (from (n + 1)))`, `from` never calls itself, so it may be inlined. The
//! lazy of `from 2` gets an instance that knows 2. There `from 3` is inlined, whose lazy asks for
//! an instance that knows 3, and so on without end.
//!
//! So each copy remembers the code that asked for it. A closure *recurs* if one of those ancestors
//! is an instance of a closure from the same source function, and knew every function that it knows.
//! It then keeps only the facts that the ancestor had too, and the next round finds that instance
//! again. A chain of monadic binds does not recur, since each link brings a new function.
//!
//! Calls are alike. `count k n = count (fun x -> k (x + 1)) (n - 1)` would have a copy for each new
//! closure. So within a specialised function, a call back into the same recursion keeps only the
//! facts that the function was specialised on. Distinct functions can wrap their argument for one
//! another in the same way, and the copies would then double with each. So a function that is known
//! is followed down any number of calls, but only through one such wrapping.

use midspan_flambda::{Code, Group, Simple, Static};
use rustc_hash::FxHashSet;

use super::World;
use crate::known::Known;

/// How many ancestors are looked at. Only the budget for copies stops a longer cycle.
const MAX_ANCESTORS: usize = 64;

impl World<'_> {
    /// If a closure of `source` that is made in `within` recurs, forgets the facts about those of
    /// its captures that vary.
    pub(crate) fn generalise(&self, source: Group, known: &mut [Known], within: Code) {
        let mut relatives = self
            .ancestors(within)
            .filter_map(|code| self.instances.get(self.program[code].group?))
            .filter(|instance| self.instances.are_made_together(instance.source, source));
        let repeated = relatives.find(|instance| {
            let functions: FxHashSet<Code> =
                instance.facts().filter_map(|fact| self.source_function(fact)).collect();
            let mut ours = known.iter().filter_map(|&fact| self.source_function(fact));
            ours.all(|function| functions.contains(&function))
        });
        if let Some(instance) = repeated {
            let stable: FxHashSet<Known> = instance.facts().collect();
            let varying = known.iter_mut().filter(|fact| !stable.contains(fact));
            varying.for_each(|fact| *fact = Known::Nothing);
        }
    }

    /// Forgets the facts about the arguments of `callee` that are new, in two cases. Either the
    /// call in `within` is recursive, or `within` is already a copy for a function that an earlier
    /// copy wrapped.
    pub(crate) fn generalise_call(&self, callee: Code, known: &mut [Known], within: Code) {
        let source = |code: Code| self.codes[code].source;
        let group = |code: Code| self.program[source(code)].group;
        let earlier = self.ancestors(within).find_map(|code| {
            let is_same = source(code) == source(callee);
            let is_sibling = group(code).is_some() && group(code) == group(callee);
            match &self.codes[code].specialises {
                Some((_, facts)) => (is_same || is_sibling).then_some(&facts[..]),
                None => (code == callee).then_some(&[][..]),
            }
        });
        let mut given =
            self.ancestors(within).filter_map(|code| self.codes[code].specialises.as_ref());
        let wrapped = given.next().map(|(_, nearest)| &nearest[..]).filter(|nearest| {
            given.any(|(_, facts)| {
                nearest.iter().any(|it| *it != Known::Nothing && !facts.contains(it))
            })
        });
        if let Some(stable) = earlier.or(wrapped) {
            let varying = known.iter_mut().filter(|fact| !stable.contains(fact));
            varying.for_each(|fact| *fact = Known::Nothing);
        }
    }

    /// `code`, the code that asked for it, and so on.
    fn ancestors(&self, code: Code) -> impl Iterator<Item = Code> {
        std::iter::successors(Some(code), |&code| self.codes[code].asked_by).take(MAX_ANCESTORS)
    }

    /// If `fact` says that a word is a closure, the source function that its code is, or is a copy
    /// of.
    fn source_function(&self, fact: Known) -> Option<Code> {
        let code = match fact {
            Known::Closure(code) => code,
            Known::Global(Simple::Symbol(symbol)) => match self.program[symbol] {
                Static::Closure(code) => code,
                _ => return None,
            },
            Known::Global(_) | Known::Nothing => return None,
        };
        Some(self.codes[code].source)
    }
}
