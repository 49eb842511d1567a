//! The common traits for references, which pass the work to what they point at.

use crate::cmp::Ordering;
use crate::fmt::{self, Binary, Debug, Display, Formatter, LowerHex, Octal, UpperHex};
use crate::hash::{Hash, Hasher};
use crate::ops::{Deref, DerefMut};

impl<'a, T: ?Sized> Clone for &'a T {
    fn clone(&self) -> &'a T {
        *self
    }
}

impl<'a, 'b, A: PartialEq<B> + ?Sized, B: ?Sized> PartialEq<&'b B> for &'a A {
    fn eq(&self, other: &&'b B) -> bool {
        A::eq(&**self, &**other)
    }
}

impl<'a, 'b, A: PartialEq<B> + ?Sized, B: ?Sized> PartialEq<&'b mut B> for &'a A {
    fn eq(&self, other: &&'b mut B) -> bool {
        A::eq(&**self, &**other)
    }
}

impl<'a, 'b, A: PartialEq<B> + ?Sized, B: ?Sized> PartialEq<&'b B> for &'a mut A {
    fn eq(&self, other: &&'b B) -> bool {
        A::eq(&**self, &**other)
    }
}

impl<'a, 'b, A: PartialEq<B> + ?Sized, B: ?Sized> PartialEq<&'b mut B> for &'a mut A {
    fn eq(&self, other: &&'b mut B) -> bool {
        A::eq(&**self, &**other)
    }
}

impl<'a, T: Eq + ?Sized> Eq for &'a T {}

impl<'a, T: PartialOrd + ?Sized> PartialOrd for &'a T {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        T::partial_cmp(&**self, &**other)
    }

    fn lt(&self, other: &Self) -> bool {
        T::lt(&**self, &**other)
    }
}

impl<'a, T: Ord + ?Sized> Ord for &'a T {
    fn cmp(&self, other: &Self) -> Ordering {
        T::cmp(&**self, &**other)
    }
}

impl<'a, T: Hash + ?Sized> Hash for &'a T {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash(&**self, state)
    }
}

impl<'a, T: ?Sized> Deref for &'a T {
    type Target = T;
    fn deref(&self) -> &T {
        &**self
    }
}

impl<'a, T: Debug + ?Sized> Debug for &'a T {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <T as Debug>::fmt(&**self, f)
    }
}

impl<'a, T: Display + ?Sized> Display for &'a T {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <T as Display>::fmt(&**self, f)
    }
}

impl<'a, T: LowerHex + ?Sized> LowerHex for &'a T {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <T as LowerHex>::fmt(&**self, f)
    }
}

impl<'a, T: UpperHex + ?Sized> UpperHex for &'a T {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <T as UpperHex>::fmt(&**self, f)
    }
}

impl<'a, T: Binary + ?Sized> Binary for &'a T {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <T as Binary>::fmt(&**self, f)
    }
}

impl<'a, T: Octal + ?Sized> Octal for &'a T {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <T as Octal>::fmt(&**self, f)
    }
}

impl<'a, T: Eq + ?Sized> Eq for &'a mut T {}

impl<'a, T: PartialOrd + ?Sized> PartialOrd for &'a mut T {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        T::partial_cmp(&**self, &**other)
    }

    fn lt(&self, other: &Self) -> bool {
        T::lt(&**self, &**other)
    }
}

impl<'a, T: Ord + ?Sized> Ord for &'a mut T {
    fn cmp(&self, other: &Self) -> Ordering {
        T::cmp(&**self, &**other)
    }
}

impl<'a, T: Hash + ?Sized> Hash for &'a mut T {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash(&**self, state)
    }
}

impl<'a, T: ?Sized> Deref for &'a mut T {
    type Target = T;
    fn deref(&self) -> &T {
        &**self
    }
}

impl<'a, T: Debug + ?Sized> Debug for &'a mut T {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <T as Debug>::fmt(&**self, f)
    }
}

impl<'a, T: Display + ?Sized> Display for &'a mut T {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <T as Display>::fmt(&**self, f)
    }
}

impl<'a, T: ?Sized> DerefMut for &'a mut T {
    fn deref_mut(&mut self) -> &mut T {
        &mut **self
    }
}
