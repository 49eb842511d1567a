//! Removes the parameters and results that nothing uses, except to pass them to others like them.

use std::rc::Rc;

use midspan_base::IdMap;
use midspan_flambda::Simples;

use super::network::{Neighbours, Network};
use super::{Layouts, Member};
use crate::log::{Log, Transformation};
use crate::whole::conventions::Conventions;

/// No words for each place that is unused, unless no signature would change.
pub(crate) fn plan(
    network: &Network,
    scope: &[Member],
    conventions: &Conventions,
    log: &mut Log,
) -> Option<Layouts> {
    let mut is_used = IdMap::filled(network.places, false);
    network.fixed.iter().for_each(|&place| is_used[place] = true);
    for (convention, ports) in network.all_ports() {
        // The engines are quickest at an unknown call that has the usual signature.
        let is_unknown = conventions.all[convention].has_unknown_calls;
        ports.all().filter(|_| is_unknown).chain(ports.closure).for_each(|it| is_used[it] = true);
    }
    for member in 0..scope.len() {
        network.for_each_use(scope, member, |var, _, _| {
            network.place(member, var.into()).into_iter().for_each(|place| is_used[place] = true);
        });
    }
    let sources = network.transfers.iter().filter_map(|transfer| {
        Some((transfer.to, network.place(transfer.member as usize, transfer.value)?))
    });
    Neighbours::new(network, sources).spread(&mut is_used);
    let ports = || network.all_ports().map(|(_, ports)| ports);
    let params = ports().flat_map(|it| it.params()).filter(|&place| !is_used[place]).count();
    let results = ports().flat_map(|it| it.results()).filter(|&place| !is_used[place]).count();
    log.add(Transformation::UnusedParameter, params);
    log.add(Transformation::UnusedResult, results);
    let nothing = Rc::from([]);
    let layouts = is_used.iter().map(|(_, &is_used)| (!is_used).then(|| Rc::clone(&nothing)));
    (params + results > 0).then(|| layouts.collect())
}

/// Rewrites function number `member`. True if it has stopped passing a variable.
pub(crate) fn rewrite(
    network: &Network,
    (scope, member): (&mut [Member], usize),
    layouts: &Layouts,
    conventions: &Conventions,
) -> bool {
    let mut has_freed = false;
    if network.touches(scope, member, layouts, conventions) {
        network.replace_params(member, &mut scope[member].1, layouts);
        network.replace_operands(
            (member, &mut scope[member]),
            (layouts, conventions),
            |_, _, it, _| {
                has_freed |= it.as_var().is_some()
                    && network.place(member, it).is_none_or(|it| layouts[it].is_none());
                Simples::new()
            },
        );
    }
    has_freed
}
