//! What a signature says about the flow of borrows. A function and its callers both follow this
//! contract.
//!
//! A translated function takes the leaves of its arguments (see `leaves`), and returns the leaves
//! of its result. It also returns something for each lifetime of its mutable arguments. If the
//! result may borrow mutably from those arguments, that is a backward function, which computes
//! their final values. Otherwise it is the final values themselves.

use std::collections::BTreeSet;

use midspan_base::Mutability;

use super::leaves;
use crate::{Lifetime, Signature, Type};

#[derive(Clone)]
pub(super) struct Contract {
    pub(super) params: Vec<Type>,
    pub(super) result: Type,
    /// The targets of the mutable references among the arguments, and in the result.
    pub(super) inputs: Vec<Type>,
    pub(super) outputs: Vec<Type>,
    pub(super) groups: Vec<Group>,
    bounds: Vec<(Lifetime, Lifetime)>,
}

/// The mutable arguments of one lifetime.
#[derive(Clone)]
pub(super) struct Group {
    pub(super) lifetime: Lifetime,
    /// Indices of the contract's inputs, and of the outputs that may borrow from them.
    pub(super) inputs: Vec<usize>,
    pub(super) outputs: Vec<usize>,
    /// Whether a shared reference that the caller gets may borrow from them.
    pub(super) is_shared: bool,
}

/// Each reference in `types`, outer ones first.
fn references(types: &[Type]) -> Vec<(Lifetime, Mutability, &Type)> {
    let within = |ty| match ty {
        &Type::Ref(lifetime, mutability, ref target) => Some((lifetime, mutability, &**target)),
        _ => None,
    };
    types.iter().flat_map(|ty| within(ty).into_iter().chain(references(ty.parts()))).collect()
}

fn mutable(types: &[Type]) -> (Vec<Lifetime>, Vec<Type>) {
    let all = references(types)
        .into_iter()
        .filter(|&(_, mutability, _)| mutability == Mutability::Mutable);
    all.map(|(lifetime, _, target)| (lifetime, target.clone())).unzip()
}

impl Contract {
    pub(super) fn new(signature: &Signature, types: &[Type]) -> Self {
        let params: Vec<_> = signature.params.iter().map(|ty| ty.substitute(types)).collect();
        let result = [signature.result.substitute(types)];
        let mut bounds = signature.bounds.clone();
        for (outer, _, target) in references(&params).into_iter().chain(references(&result)) {
            bounds.extend(
                references(std::slice::from_ref(target))
                    .into_iter()
                    .map(|(inner, ..)| (inner, outer)),
            );
        }
        let ((lent, inputs), (returned, outputs)) = (mutable(&params), mutable(&result));
        let given = references(&result).into_iter().chain(references(&inputs));
        let shared: Vec<_> =
            given.filter(|it| it.1 == Mutability::Immutable).map(|it| it.0).collect();
        let [result] = result;
        let mut this = Self { params, result, inputs, outputs, groups: Vec::new(), bounds };
        let group = |&lifetime: &Lifetime| Group {
            lifetime,
            inputs: (0..lent.len()).filter(|&at| lent[at] == lifetime).collect(),
            outputs: (0..returned.len())
                .filter(|&at| this.outlives(lifetime, returned[at]))
                .collect(),
            is_shared: shared.iter().any(|&other| this.outlives(lifetime, other)),
        };
        this.groups = lent.iter().collect::<BTreeSet<_>>().into_iter().map(group).collect();
        this
    }

    /// The lifetimes of the references that a caller receives, in the result or through its mutable
    /// arguments.
    pub(super) fn given_lifetimes(&self) -> BTreeSet<Lifetime> {
        let given = references(std::slice::from_ref(&self.result))
            .into_iter()
            .chain(references(&self.inputs));
        given.map(|(lifetime, ..)| lifetime).collect()
    }

    pub(super) fn outlives(&self, longer: Lifetime, shorter: Lifetime) -> bool {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![longer]);
        while let Some(next) = pending.pop() {
            if next == shorter || next == Lifetime::Static {
                return true;
            }
            if seen.insert(next) {
                pending.extend(
                    self.bounds.iter().filter(|bound| bound.0 == next).map(|bound| bound.1),
                );
            }
        }
        false
    }

    /// How many of the translation's results are the leaves of the function's own. An empty tuple is
    /// left out if there are others.
    pub(super) fn own_results(&self) -> usize {
        if self.result == Type::unit() && !self.groups.is_empty() {
            0
        } else {
            leaves::count(&self.result)
        }
    }

    /// How many results the translation has for `group`.
    pub(super) fn results_for(&self, group: &Group) -> usize {
        if group.outputs.is_empty() {
            group.inputs.iter().map(|&at| leaves::count(&self.inputs[at])).sum()
        } else {
            1
        }
    }

    pub(super) fn results(&self) -> usize {
        self.own_results() + self.groups.iter().map(|group| self.results_for(group)).sum::<usize>()
    }
}
