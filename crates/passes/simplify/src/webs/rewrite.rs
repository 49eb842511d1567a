//! Replaces places by other words, in parameters, arguments, results and signatures.

use std::rc::Rc;

use midspan_base::{IdMap, Kind, Signature};
use midspan_flambda::{Callee, Code, Cont, Function, Program, Simple, Simples, Terminator, Var};
use rustc_hash::FxHashMap;

use super::Member;
use super::network::{Network, Place, Receivers};
use crate::whole::conventions::Conventions;

/// The kinds of the words that replace each place, if it is replaced.
pub(crate) type Layouts = IdMap<Place, Option<Rc<[Kind]>>>;

/// The parameters that have replaced each parameter.
pub(super) type Replaced = FxHashMap<Var, Simples>;

/// Gives new signatures to the conventions whose places are replaced. Returns the functions that
/// will no longer take a closure.
pub(crate) fn resign(
    program: &mut Program,
    network: &Network,
    layouts: &Layouts,
    conventions: &mut Conventions,
) -> Vec<Code> {
    let mut lifted = Vec::new();
    for (convention, info) in conventions.all.iter_mut() {
        let ports = network.ports_of(Some(convention));
        let Some(ports) = ports.filter(|it| it.all().any(|place| layouts[place].is_some())) else {
            continue;
        };
        let replace = |kinds: &[Kind], places: &mut dyn Iterator<Item = Place>| -> Vec<Kind> {
            let each = kinds.iter().zip(places).map(|(kind, place)| {
                layouts[place].as_deref().unwrap_or(std::slice::from_ref(kind))
            });
            each.flatten().copied().collect()
        };
        let (old, mut params) = (&program[info.signature], ports.params());
        let mut groups: Vec<_> = old.groups().map(|group| replace(group, &mut params)).collect();
        if let Some(captures) = ports.closure.and_then(|place| layouts[place].as_deref()) {
            groups.push(captures.to_vec());
            lifted.push(info.members[0]);
        }
        // Only partial application needs the groups. The function of a closure must keep one.
        if !info.has_unknown_calls && !groups.is_empty() {
            groups = groups.concat().into_iter().map(|kind| vec![kind]).collect();
            groups.resize(groups.len().max(1), Vec::new());
        }
        let results = replace(old.results(), &mut ports.results());
        info.signature = program.signature(Signature::new(groups, results));
    }
    lifted
}

impl Network {
    /// Whether anything that function number `member` receives or passes is replaced.
    pub(super) fn touches(
        &self,
        scope: &[Member],
        member: usize,
        layouts: &Layouts,
        conventions: &Conventions,
    ) -> bool {
        let calls = self.receivers[member].iter().map(|(_, receivers)| receivers.convention);
        let ports = calls.chain([conventions.of_function(scope[member].0)]);
        let ports = ports.filter_map(|it| self.ports_of(it)).flat_map(|ports| ports.all());
        self.receiving(member).map(|(_, place)| place).chain(ports).any(|it| layouts[it].is_some())
    }

    /// Replaces the parameters of function number `member`.
    pub(super) fn replace_params(
        &self,
        member: usize,
        function: &mut Function,
        layouts: &Layouts,
    ) -> Replaced {
        let mut replaced = Replaced::default();
        for (var, place) in self.receiving(member) {
            if let Some(kinds) = &layouts[place] {
                replaced
                    .insert(var, kinds.iter().map(|&it| function.temporary(it).into()).collect());
            }
        }
        if let Some(closure) = function.closure.take_if(|closure| replaced.contains_key(closure)) {
            function[Cont::ENTRY].params.push(closure);
            function.group = None;
        }
        for (_, cont) in function.conts.iter_mut() {
            for param in std::mem::take(&mut cont.params) {
                match replaced.get(&param) {
                    Some(words) => cont.params.extend(words.iter().filter_map(|it| it.as_var())),
                    None => cont.params.push(param),
                }
            }
        }
        replaced
    }

    /// Replaces what function number `member` passes. `split` gives the words for an operand that
    /// goes to a replaced place at the end of a continuation.
    pub(super) fn replace_operands(
        &self,
        (member, (code, function)): (usize, &mut Member),
        (layouts, conventions): (&Layouts, &Conventions),
        mut split: impl FnMut(&mut Function, Cont, Simple, Place) -> Simples,
    ) {
        if let Some(own) = conventions.of_function(*code) {
            function.signature = conventions.all[own].signature;
        }
        for (id, &Receivers { list, closure, convention }) in self.receivers[member].iter() {
            let Some(first) = list else { continue };
            let hole = Terminator::Return(Simples::new());
            let mut terminator = std::mem::replace(&mut function[id].terminator, hole);
            let mut lifted = None;
            let list = match &mut terminator {
                Terminator::Jump(jump) => &mut jump.args,
                Terminator::Return(results) => results,
                Terminator::Apply(apply) => {
                    apply.signature = conventions.all[convention.expect("it has places")].signature;
                    if let Callee::Direct(_, passed) = &mut apply.callee
                        && let Some(place) = closure.filter(|&place| layouts[place].is_some())
                    {
                        lifted = passed.take().zip(Some(place));
                    }
                    &mut apply.args
                }
                _ => unreachable!("it passes nothing"),
            };
            let places = first.and_next(list.len());
            for (operand, place) in std::mem::take(list).into_iter().zip(places).chain(lifted) {
                match layouts[place] {
                    Some(_) => list.extend(split(function, id, operand, place)),
                    None => list.push(operand),
                }
            }
            function[id].terminator = terminator;
        }
    }
}
