//! Changes the signatures of the functions whose calls are all known.

use midspan_base::{Id, Kind};
use midspan_flambda::{Cfg, Code, Cont, Function, Op, Program, Sig};
use rustc_hash::FxHashMap;

use super::Round;
use super::conventions::Conventions;
use crate::backward;
use crate::log::Transformation;
use crate::webs::unbox::Unboxing;
use crate::webs::{Member, Network, resign, unused};
use crate::world::heading;

/// Each step unboxes one more level of nested objects.
const MAX_STEPS: usize = 8;

/// A function of this `signature` that must not be called.
fn stub(program: &Program, like: &Function, signature: Sig) -> Function {
    let mut stub = Function { signature, ..heading(like) };
    for &kind in program[signature].words() {
        let param = stub.temporary(kind);
        stub[Cont::ENTRY].params.push(param);
    }
    stub.closure = stub.group.map(|_| stub.temporary(Kind::Value));
    stub
}

/// Drops the body of each function that nothing calls. Its closures may still be made and compared.
pub(super) fn drop_uncalled(round: &mut Round<'_>, conventions: &Conventions) {
    for code in (0..round.program.functions.len()).map(Code::new) {
        let function = &round.program[code];
        if conventions.calls_of(code) == Some(0) && crate::body::size(function) > 0 {
            round.program[code] = stub(round.program, function, function.signature);
            round.note(code, Transformation::DeadFunction);
        }
    }
}

/// Unboxes what is passed and returned, and removes what is not used.
pub(super) fn change(round: &mut Round<'_>, conventions: &mut Conventions) {
    let mut codes: Vec<Code> = (0..round.program.functions.len()).map(Code::new).collect();
    let mut lifted = Vec::new();
    for _ in 0..MAX_STEPS {
        let take = |&code: &Code| {
            let heading = heading(&round.program[code]);
            (code, std::mem::replace(&mut round.program[code], heading))
        };
        let mut scope: Vec<Member> = codes.iter().map(take).collect();
        let mut is_changed = vec![false; scope.len()];
        remove_unused(round, &mut scope, conventions, &mut is_changed);
        lifted.extend(unbox(round, &mut scope, conventions, &mut is_changed));
        let mut is_changed = is_changed.into_iter();
        codes.retain(|_| is_changed.next() == Some(true));
        scope.into_iter().for_each(|(code, function)| round.program[code] = function);
        if codes.is_empty() {
            break;
        }
        round.has_changed = true;
    }
    replace_identities(round, &lifted);
}

fn prune(round: &Round<'_>, function: &mut Function) {
    let is_droppable = |callee| round.surroundings.is_droppable(round.program, callee);
    backward::prune(&is_droppable, function, &mut Cfg::new(function));
}

fn remove_unused(
    round: &mut Round<'_>,
    scope: &mut [Member],
    conventions: &mut Conventions,
    is_changed: &mut [bool],
) {
    let network = Network::new(round.program, scope, conventions);
    let Some(layouts) = unused::plan(&network, scope, conventions, round.log) else { return };
    resign(round.program, &network, &layouts, conventions);
    for (member, is_changed) in is_changed.iter_mut().enumerate() {
        if unused::rewrite(&network, (scope, member), &layouts, conventions) {
            prune(round, &mut scope[member].1);
            *is_changed = true;
        }
    }
}

/// Returns the headings, as they were, of the functions that no longer take a closure.
fn unbox(
    round: &mut Round<'_>,
    scope: &mut [Member],
    conventions: &mut Conventions,
    is_changed: &mut [bool],
) -> Vec<Member> {
    let network = Network::new(round.program, scope, conventions);
    let Some(plan) = Unboxing::plan(round.program, &network, (scope, conventions), None, round.log)
    else {
        return Vec::new();
    };
    let lifted = resign(round.program, &network, &plan.layouts, conventions);
    for (member, is_changed) in is_changed.iter_mut().enumerate() {
        if plan.rewrite(round.program, &network, (scope, member), conventions) {
            prune(round, &mut scope[member].1);
            round.changes[scope[member].0] += 1;
            *is_changed = true;
        }
    }
    lifted.into_iter().map(|code| (code, heading(&round.program[code]))).collect()
}

/// Some closures of a function that no longer takes one may remain, to be read and never called.
/// Gives each such group a stub to belong to.
fn replace_identities(round: &mut Round<'_>, lifted: &[Member]) {
    let (program, mut stubs) = (&mut *round.program, FxHashMap::default());
    for (code, heading) in lifted {
        let stub = program.functions.alloc(stub(program, heading, heading.signature));
        program[heading.group.expect("it had a closure")].members = vec![stub];
        stubs.insert(*code, stub);
    }
    round.changes.grow(program.functions.len(), 0);
    for (_, function) in program.functions.iter_mut().filter(|_| !stubs.is_empty()) {
        for binding in function.conts.iter_mut().flat_map(|(_, cont)| &mut cont.bindings) {
            let rename = |code| stubs.get(&code).copied().unwrap_or(code);
            binding.op = match binding.op {
                Op::Slot(code, slot) => Op::Slot(rename(code), slot),
                Op::Sibling(from, to) => Op::Sibling(rename(from), rename(to)),
                Op::HasCode(code) => Op::HasCode(rename(code)),
                other => other,
            };
        }
    }
}
