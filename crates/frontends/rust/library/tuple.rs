//! The common traits for `()` and for tuples of up to six fields.

use crate::cmp::Ordering;
use crate::fmt::{self, Debug, Formatter};
use crate::hash::{Hash, Hasher};

impl Clone for () {
    fn clone(&self) {}
}

impl Default for () {
    fn default() {}
}

impl PartialEq for () {
    fn eq(&self, _other: &()) -> bool {
        true
    }
}

impl Eq for () {}

impl PartialOrd for () {
    fn partial_cmp(&self, _other: &()) -> Option<Ordering> {
        Some(Ordering::Equal)
    }
}

impl Ord for () {
    fn cmp(&self, _other: &()) -> Ordering {
        Ordering::Equal
    }
}

impl Hash for () {
    fn hash<H: Hasher>(&self, _state: &mut H) {}
}

impl Debug for () {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad("()")
    }
}

impl<A: Clone> Clone for (A,) {
    fn clone(&self) -> Self {
        (self.0.clone(),)
    }
}

impl<A: Default> Default for (A,) {
    fn default() -> Self {
        (A::default(),)
    }
}

impl<A: PartialEq> PartialEq for (A,) {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<A: Eq> Eq for (A,) {}

impl<A: PartialOrd> PartialOrd for (A,) {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        PartialOrd::partial_cmp(&self.0, &other.0)
    }
}

impl<A: Ord> Ord for (A,) {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&self.0, &other.0)
    }
}

impl<A: Hash> Hash for (A,) {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Hash::hash(&self.0, state);
    }
}

impl<A: Debug> Debug for (A,) {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("").field(&self.0).finish()
    }
}

impl<A: Clone, B: Clone> Clone for (A, B) {
    fn clone(&self) -> Self {
        (self.0.clone(), self.1.clone())
    }
}

impl<A: Default, B: Default> Default for (A, B) {
    fn default() -> Self {
        (A::default(), B::default())
    }
}

impl<A: PartialEq, B: PartialEq> PartialEq for (A, B) {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 && self.1 == other.1
    }
}

impl<A: Eq, B: Eq> Eq for (A, B) {}

impl<A: PartialOrd, B: PartialOrd> PartialOrd for (A, B) {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if self.0 != other.0 {
            return PartialOrd::partial_cmp(&self.0, &other.0);
        }
        PartialOrd::partial_cmp(&self.1, &other.1)
    }
}

impl<A: Ord, B: Ord> Ord for (A, B) {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.0 != other.0 {
            return Ord::cmp(&self.0, &other.0);
        }
        Ord::cmp(&self.1, &other.1)
    }
}

impl<A: Hash, B: Hash> Hash for (A, B) {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Hash::hash(&self.0, state);
        Hash::hash(&self.1, state);
    }
}

impl<A: Debug, B: Debug> Debug for (A, B) {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("").field(&self.0).field(&self.1).finish()
    }
}

impl<A: Clone, B: Clone, C: Clone> Clone for (A, B, C) {
    fn clone(&self) -> Self {
        (self.0.clone(), self.1.clone(), self.2.clone())
    }
}

impl<A: Default, B: Default, C: Default> Default for (A, B, C) {
    fn default() -> Self {
        (A::default(), B::default(), C::default())
    }
}

impl<A: PartialEq, B: PartialEq, C: PartialEq> PartialEq for (A, B, C) {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 && self.1 == other.1 && self.2 == other.2
    }
}

impl<A: Eq, B: Eq, C: Eq> Eq for (A, B, C) {}

impl<A: PartialOrd, B: PartialOrd, C: PartialOrd> PartialOrd for (A, B, C) {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if self.0 != other.0 {
            return PartialOrd::partial_cmp(&self.0, &other.0);
        }
        if self.1 != other.1 {
            return PartialOrd::partial_cmp(&self.1, &other.1);
        }
        PartialOrd::partial_cmp(&self.2, &other.2)
    }
}

impl<A: Ord, B: Ord, C: Ord> Ord for (A, B, C) {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.0 != other.0 {
            return Ord::cmp(&self.0, &other.0);
        }
        if self.1 != other.1 {
            return Ord::cmp(&self.1, &other.1);
        }
        Ord::cmp(&self.2, &other.2)
    }
}

impl<A: Hash, B: Hash, C: Hash> Hash for (A, B, C) {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Hash::hash(&self.0, state);
        Hash::hash(&self.1, state);
        Hash::hash(&self.2, state);
    }
}

impl<A: Debug, B: Debug, C: Debug> Debug for (A, B, C) {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("").field(&self.0).field(&self.1).field(&self.2).finish()
    }
}

impl<A: Clone, B: Clone, C: Clone, D: Clone> Clone for (A, B, C, D) {
    fn clone(&self) -> Self {
        (self.0.clone(), self.1.clone(), self.2.clone(), self.3.clone())
    }
}

impl<A: Default, B: Default, C: Default, D: Default> Default for (A, B, C, D) {
    fn default() -> Self {
        (A::default(), B::default(), C::default(), D::default())
    }
}

impl<A: PartialEq, B: PartialEq, C: PartialEq, D: PartialEq> PartialEq for (A, B, C, D) {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 && self.1 == other.1 && self.2 == other.2 && self.3 == other.3
    }
}

impl<A: Eq, B: Eq, C: Eq, D: Eq> Eq for (A, B, C, D) {}

impl<A: PartialOrd, B: PartialOrd, C: PartialOrd, D: PartialOrd> PartialOrd for (A, B, C, D) {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if self.0 != other.0 {
            return PartialOrd::partial_cmp(&self.0, &other.0);
        }
        if self.1 != other.1 {
            return PartialOrd::partial_cmp(&self.1, &other.1);
        }
        if self.2 != other.2 {
            return PartialOrd::partial_cmp(&self.2, &other.2);
        }
        PartialOrd::partial_cmp(&self.3, &other.3)
    }
}

impl<A: Ord, B: Ord, C: Ord, D: Ord> Ord for (A, B, C, D) {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.0 != other.0 {
            return Ord::cmp(&self.0, &other.0);
        }
        if self.1 != other.1 {
            return Ord::cmp(&self.1, &other.1);
        }
        if self.2 != other.2 {
            return Ord::cmp(&self.2, &other.2);
        }
        Ord::cmp(&self.3, &other.3)
    }
}

impl<A: Hash, B: Hash, C: Hash, D: Hash> Hash for (A, B, C, D) {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Hash::hash(&self.0, state);
        Hash::hash(&self.1, state);
        Hash::hash(&self.2, state);
        Hash::hash(&self.3, state);
    }
}

impl<A: Debug, B: Debug, C: Debug, D: Debug> Debug for (A, B, C, D) {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("").field(&self.0).field(&self.1).field(&self.2).field(&self.3).finish()
    }
}

impl<A: Clone, B: Clone, C: Clone, D: Clone, E: Clone> Clone for (A, B, C, D, E) {
    fn clone(&self) -> Self {
        (self.0.clone(), self.1.clone(), self.2.clone(), self.3.clone(), self.4.clone())
    }
}

impl<A: Default, B: Default, C: Default, D: Default, E: Default> Default for (A, B, C, D, E) {
    fn default() -> Self {
        (A::default(), B::default(), C::default(), D::default(), E::default())
    }
}

impl<A: PartialEq, B: PartialEq, C: PartialEq, D: PartialEq, E: PartialEq> PartialEq
    for (A, B, C, D, E)
{
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
            && self.1 == other.1
            && self.2 == other.2
            && self.3 == other.3
            && self.4 == other.4
    }
}

impl<A: Eq, B: Eq, C: Eq, D: Eq, E: Eq> Eq for (A, B, C, D, E) {}

impl<A: PartialOrd, B: PartialOrd, C: PartialOrd, D: PartialOrd, E: PartialOrd> PartialOrd
    for (A, B, C, D, E)
{
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if self.0 != other.0 {
            return PartialOrd::partial_cmp(&self.0, &other.0);
        }
        if self.1 != other.1 {
            return PartialOrd::partial_cmp(&self.1, &other.1);
        }
        if self.2 != other.2 {
            return PartialOrd::partial_cmp(&self.2, &other.2);
        }
        if self.3 != other.3 {
            return PartialOrd::partial_cmp(&self.3, &other.3);
        }
        PartialOrd::partial_cmp(&self.4, &other.4)
    }
}

impl<A: Ord, B: Ord, C: Ord, D: Ord, E: Ord> Ord for (A, B, C, D, E) {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.0 != other.0 {
            return Ord::cmp(&self.0, &other.0);
        }
        if self.1 != other.1 {
            return Ord::cmp(&self.1, &other.1);
        }
        if self.2 != other.2 {
            return Ord::cmp(&self.2, &other.2);
        }
        if self.3 != other.3 {
            return Ord::cmp(&self.3, &other.3);
        }
        Ord::cmp(&self.4, &other.4)
    }
}

impl<A: Hash, B: Hash, C: Hash, D: Hash, E: Hash> Hash for (A, B, C, D, E) {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Hash::hash(&self.0, state);
        Hash::hash(&self.1, state);
        Hash::hash(&self.2, state);
        Hash::hash(&self.3, state);
        Hash::hash(&self.4, state);
    }
}

impl<A: Debug, B: Debug, C: Debug, D: Debug, E: Debug> Debug for (A, B, C, D, E) {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("")
            .field(&self.0)
            .field(&self.1)
            .field(&self.2)
            .field(&self.3)
            .field(&self.4)
            .finish()
    }
}

impl<A: Clone, B: Clone, C: Clone, D: Clone, E: Clone, F: Clone> Clone for (A, B, C, D, E, F) {
    fn clone(&self) -> Self {
        (
            self.0.clone(),
            self.1.clone(),
            self.2.clone(),
            self.3.clone(),
            self.4.clone(),
            self.5.clone(),
        )
    }
}

impl<A: Default, B: Default, C: Default, D: Default, E: Default, F: Default> Default
    for (A, B, C, D, E, F)
{
    fn default() -> Self {
        (A::default(), B::default(), C::default(), D::default(), E::default(), F::default())
    }
}

impl<A: PartialEq, B: PartialEq, C: PartialEq, D: PartialEq, E: PartialEq, F: PartialEq> PartialEq
    for (A, B, C, D, E, F)
{
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
            && self.1 == other.1
            && self.2 == other.2
            && self.3 == other.3
            && self.4 == other.4
            && self.5 == other.5
    }
}

impl<A: Eq, B: Eq, C: Eq, D: Eq, E: Eq, F: Eq> Eq for (A, B, C, D, E, F) {}

impl<A: PartialOrd, B: PartialOrd, C: PartialOrd, D: PartialOrd, E: PartialOrd, F: PartialOrd>
    PartialOrd for (A, B, C, D, E, F)
{
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if self.0 != other.0 {
            return PartialOrd::partial_cmp(&self.0, &other.0);
        }
        if self.1 != other.1 {
            return PartialOrd::partial_cmp(&self.1, &other.1);
        }
        if self.2 != other.2 {
            return PartialOrd::partial_cmp(&self.2, &other.2);
        }
        if self.3 != other.3 {
            return PartialOrd::partial_cmp(&self.3, &other.3);
        }
        if self.4 != other.4 {
            return PartialOrd::partial_cmp(&self.4, &other.4);
        }
        PartialOrd::partial_cmp(&self.5, &other.5)
    }
}

impl<A: Ord, B: Ord, C: Ord, D: Ord, E: Ord, F: Ord> Ord for (A, B, C, D, E, F) {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.0 != other.0 {
            return Ord::cmp(&self.0, &other.0);
        }
        if self.1 != other.1 {
            return Ord::cmp(&self.1, &other.1);
        }
        if self.2 != other.2 {
            return Ord::cmp(&self.2, &other.2);
        }
        if self.3 != other.3 {
            return Ord::cmp(&self.3, &other.3);
        }
        if self.4 != other.4 {
            return Ord::cmp(&self.4, &other.4);
        }
        Ord::cmp(&self.5, &other.5)
    }
}

impl<A: Hash, B: Hash, C: Hash, D: Hash, E: Hash, F: Hash> Hash for (A, B, C, D, E, F) {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Hash::hash(&self.0, state);
        Hash::hash(&self.1, state);
        Hash::hash(&self.2, state);
        Hash::hash(&self.3, state);
        Hash::hash(&self.4, state);
        Hash::hash(&self.5, state);
    }
}

impl<A: Debug, B: Debug, C: Debug, D: Debug, E: Debug, F: Debug> Debug for (A, B, C, D, E, F) {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("")
            .field(&self.0)
            .field(&self.1)
            .field(&self.2)
            .field(&self.3)
            .field(&self.4)
            .field(&self.5)
            .finish()
    }
}
