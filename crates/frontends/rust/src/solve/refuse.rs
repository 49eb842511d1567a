//! Says why a goal fails: either Rust has no such `impl`, or only the subset's library lacks it.

use std::ops::RangeInclusive;

use midspan::Span;

use super::Solver;
use crate::items::{KnownTrait, Origin};
use crate::types::{Head, Predicate, TraitRef};
use crate::{Result, error, unsupported};

/// The lengths of the tuples that have the common traits in Rust's library, but not in ours.
const LONG_TUPLES: RangeInclusive<usize> = 7..=12;

impl Solver<'_, '_> {
    pub(super) fn refuse<T>(&self, predicate: &Predicate, span: Span) -> Result<T> {
        let bound = match predicate {
            Predicate::Implements(bound) => bound.clone(),
            Predicate::Equals(alias, value) | Predicate::Outlives(alias, value) => {
                match self.trait_of(alias) {
                    Some(bound) if self.is_unbound(value) => bound,
                    _ => {
                        let [alias, value] = [alias, value].map(|ty| self.show(ty));
                        return error(format!("expected `{alias}` to be `{value}`"), span);
                    }
                }
            }
        };
        let subject = self.show(&bound.args[0]);
        let name = self.items.show_trait(&bound.map(|ty| self.shown(ty)), self.owner);
        if bound.id == self.items.known_trait(KnownTrait::Measured) {
            unsupported(format!("the size of `{subject}`"), span)
        } else if self.is_lacking(&bound) {
            unsupported(format!("`{name}` for `{subject}`"), span)
        } else {
            error(format!("`{subject}` does not implement `{name}`"), span)
        }
    }

    /// Whether `bound` is of a kind that Rust's library has and ours leaves out.
    fn is_lacking(&self, bound: &TraitRef) -> bool {
        let (items, subject) = (self.items, self.shallow(&bound.args[0]));
        let is = |known| items.known_trait(known) == bound.id;
        match subject.head {
            Head::Tuple if LONG_TUPLES.contains(&subject.args.len()) => {
                items.traits[bound.id].site.origin == Origin::Library
            }
            Head::Adt(id) => is(KnownTrait::Debug) && items.adts[id].site.origin == Origin::Library,
            // The IR cannot view a slice as an array.
            Head::Ref(_) if is(KnownTrait::From) => {
                let target = |ty| self.shallow(ty).target().map(|it| self.shallow(it).head);
                bound.args.iter().map(target).eq([Some(Head::Array), Some(Head::Slice)])
            }
            Head::Pointer => is(KnownTrait::Debug),
            _ => false,
        }
    }
}
