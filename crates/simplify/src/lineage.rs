//! Stops the optimiser from unrolling a recursion that goes through a closure or a lazy.
//!
//! In `from n = (n, lazy (from (n + 1)))`, `from` never calls itself, so it may be inlined. The
//! lazy of `from 2` gets an instance that knows 2. There `from 3` is inlined, whose lazy asks for
//! an instance that knows 3, and so on without end.
//!
//! So each copy remembers the code that asked for it. A closure *recurs* if one of those ancestors
//! is an instance of a closure from the same source function, and knew every function that it knows.
//! It then keeps only the facts that the ancestor had too, and the next round finds that instance
//! again. A chain of monadic binds does not recur, since each link brings a new function.

use midspan_flambda::{Code, Group, Simple, Static};
use rustc_hash::FxHashSet;

use crate::instances::Known;
use crate::world::World;

/// How many ancestors are looked at. Only the budget for copies stops a longer cycle.
const MAX_ANCESTORS: usize = 64;

impl World<'_> {
    /// Forgets what varies of the captures of `source`, if its closure recurs where `within` makes it.
    pub(crate) fn generalise(&self, source: Group, known: &mut [Known], within: Code) {
        let ancestors = std::iter::successors(Some(within), |&code| self.codes[code].asked_by);
        let mut relatives = ancestors
            .take(MAX_ANCESTORS)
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

    /// The function of the source that `fact` says a word is a closure of, or of a copy of.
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
