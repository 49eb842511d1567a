//! What a body may assume: its item's predicates, and the bounds of the types that it cannot see
//! behind, with all that follows from their supertraits.

use std::cell::RefCell;
use std::rc::Rc;

use midspan::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Mode, Solver};
use crate::ids::TraitId;
use crate::items::{Items, Owner};
use crate::types::{Head, Holds, Predicate, Ty};
use crate::{Result, unsupported};

/// The most predicates that an item's bounds may imply.
const MAX_IMPLIED: usize = 4_096;

/// The assumptions of each item that has been asked for.
#[derive(Default)]
pub(crate) struct Assumptions(RefCell<FxHashMap<Owner, Rc<[Predicate]>>>);

pub(super) fn of(items: &Items, owner: Owner) -> Result<Rc<[Predicate]>> {
    let cache = &items.bodies.assumptions.0;
    if let Some(known) = cache.borrow().get(&owner) {
        return Ok(known.clone());
    }
    let written: Rc<[_]> = implied(items, items.predicates(owner)?.to_vec())?.into();
    // One assumption may say what a projection in another is.
    let normal = |ty: &Ty| {
        if !ty.holds(Holds::Alias) {
            return ty.clone();
        }
        let mut solver = Solver::assuming(items, Some(owner), Mode::Erased, written.clone());
        solver.normal(ty, Span::NONE).unwrap_or_else(|_| ty.clone())
    };
    let all: Rc<[_]> = written.iter().map(|predicate| predicate.map(normal)).collect();
    cache.borrow_mut().insert(owner, all.clone());
    Ok(all)
}

fn implied(items: &Items, mut pending: Vec<Predicate>) -> Result<Vec<Predicate>> {
    let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
    pending.reverse();
    while let Some(predicate) = pending.pop() {
        if !seen.insert(predicate.clone()) {
            continue;
        }
        if all.len() == MAX_IMPLIED {
            return unsupported(
                format!("bounds that imply more than {MAX_IMPLIED} others"),
                Span::NONE,
            );
        }
        if let Predicate::Implements(bound) = &predicate {
            pending
                .extend(items.supertraits(bound.id)?.iter().map(|it| it.substitute(&bound.args)));
        }
        all.push(predicate);
    }
    Ok(all)
}

impl Solver<'_, '_> {
    /// What is declared of `ty`, if it is a projection or an opaque type. It is not normalised.
    fn declared_of(&self, ty: &Ty) -> Result<Vec<Predicate>> {
        let substituted =
            |all: &[Predicate]| all.iter().map(|it| it.substitute(&ty.args)).collect();
        let mut bounds: Vec<_> = match ty.head {
            Head::Projection(id) => substituted(&self.items.assoc_bounds(id)?),
            Head::Opaque(id) => substituted(&self.items.opaque(id).bounds),
            _ => return Ok(Vec::new()),
        };
        // `type A: Trait<B: Bound>` says something of a projection from a projection.
        if let Head::Projection(_) = ty.head {
            bounds.extend(self.declared_of(&self.shallow(&ty.args[0]))?);
        }
        implied(self.items, bounds)
    }

    /// Each assumption that `wanted` picks among those that may be about `subject`.
    pub(super) fn assumed(
        &self,
        subject: &Ty,
        wanted: impl Fn(&Predicate) -> bool,
    ) -> Result<Vec<Predicate>> {
        let mut all: Vec<_> = self.assumptions.iter().filter(|it| wanted(it)).cloned().collect();
        all.extend(self.declared_of(subject)?.into_iter().filter(wanted));
        Ok(all)
    }

    /// Whether some assumption says that `subject` implements the trait.
    pub(crate) fn is_assumed(&self, subject: &Ty, id: TraitId) -> Result<bool> {
        let wanted = |it: &Predicate| matches!(it, Predicate::Implements(it) if it.id == id && it.args[0].head == subject.head);
        Ok(!self.assumed(subject, wanted)?.is_empty())
    }
}
