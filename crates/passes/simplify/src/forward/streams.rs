//! Keeps all the closures of a stream in one instance.
//!
//! A stream is a closure that, when it is called, makes the closure for the rest of the stream. More
//! is usually known of the first than of the others: `range 1 n` knows its 1. An instance for the
//! first alone would save little, and would give each call that consumes the stream two targets.

use midspan_flambda::{Code, Group, Op, Simple, Static};

use super::{Forward, force};
use crate::body::Body;
use crate::known::Known;

/// The largest function that is simplified early, to see whether its closure is a stream.
const MAX_SIZE: usize = 40;

fn groups_made(body: &Body) -> impl Iterator<Item = Group> {
    let bindings = body.function.conts.iter().flat_map(|(_, cont)| &cont.bindings);
    bindings.filter_map(|it| if let Op::Closures(group) = it.op { Some(group) } else { None })
}

impl Forward<'_, '_> {
    /// The group that the closures of `group` soon give way to, if it assumes nothing that `group`
    /// does not. Otherwise, `group`.
    pub(super) fn steady_state(&mut self, group: Group) -> Group {
        if let Some(&steady) = self.world.instances.steady.get(&group) {
            return steady;
        }
        let Some(instance) = self.world.instances.get(group).cloned() else { return group };
        let [code] = self.world.program[group].members[..] else { return group };
        let source = self.world.source(code);
        let captured = instance.facts().filter_map(|known| self.function_in(known));
        let related: Vec<Code> = source.callees().chain(captured).collect();
        // Were the closure simplified now, it could not inline a function that is under way.
        if source.size > MAX_SIZE || related.iter().any(|&it| self.world.is_running(it)) {
            return group;
        }
        let may_recur = source.makes_closures || !related.is_empty();
        let Some(body) = may_recur.then(|| force(self.world, code)).flatten() else { return group };
        let steady = groups_made(&body).find(|&made| {
            let assumes_less = match self.world.instances.get(made) {
                Some(other) => {
                    let mut facts = other.facts().zip(instance.facts());
                    other.source == instance.source
                        && facts.all(|(theirs, ours)| theirs == Known::Nothing || theirs == ours)
                }
                None => made == instance.source,
            };
            assumes_less && self.is_stream(self.world.program[made].members[0])
        });
        *self.world.instances.steady.entry(group).or_insert(steady.unwrap_or(group))
    }

    /// Whether a closure of `code` makes another one of `code`.
    pub(super) fn is_stream(&mut self, code: Code) -> bool {
        let own = self.world.program[code].group;
        self.world.captures(code)
            && force(self.world, code)
                .is_some_and(|body| groups_made(&body).any(|it| Some(it) == own))
    }

    fn function_in(&self, known: Known) -> Option<Code> {
        match known {
            Known::Closure(code) => Some(code),
            Known::Global(Simple::Symbol(it))
                if let Static::Closure(code) = self.world.program[it] =>
            {
                Some(code)
            }
            Known::Global(_) | Known::Nothing => None,
        }
    }
}
