//! A value that is borrowed until it has to be changed.

use crate::borrow::Borrow;
use crate::fmt::{self, Debug, Display, Formatter};
use crate::cmp::Ordering;
use crate::hash::{Hash, Hasher};
use crate::ops::Deref;

pub enum Cow<'a, B: ToOwned + ?Sized + 'a> {
    Borrowed(&'a B),
    Owned(<B as ToOwned>::Owned),
}

impl<'a, B: ToOwned + ?Sized> Cow<'a, B> {
    pub fn into_owned(self) -> B::Owned {
        match self {
            Cow::Borrowed(value) => B::to_owned(value),
            Cow::Owned(value) => value,
        }
    }

    pub fn to_mut(&mut self) -> &mut B::Owned {
        if let Cow::Borrowed(value) = *self {
            *self = Cow::Owned(B::to_owned(value));
        }
        let Cow::Owned(value) = self else { unreachable!() };
        value
    }
}

impl<'a, B: ToOwned + ?Sized> Deref for Cow<'a, B> {
    type Target = B;
    fn deref(&self) -> &B {
        match self {
            Cow::Borrowed(value) => *value,
            Cow::Owned(value) => <B::Owned as Borrow<B>>::borrow(value),
        }
    }
}

impl<'a, B: ToOwned + ?Sized> AsRef<B> for Cow<'a, B> {
    fn as_ref(&self) -> &B {
        &**self
    }
}

impl<'a, B: ToOwned + ?Sized> Clone for Cow<'a, B> {
    fn clone(&self) -> Self {
        match self {
            Cow::Borrowed(value) => Cow::Borrowed(*value),
            Cow::Owned(_) => Cow::Owned(B::to_owned(&**self)),
        }
    }
}

impl<'a, 'b, B: ToOwned + PartialEq + ?Sized> PartialEq<Cow<'b, B>> for Cow<'a, B> {
    fn eq(&self, other: &Cow<'b, B>) -> bool {
        **self == **other
    }
}

impl<'a, B: ToOwned + Eq + ?Sized> Eq for Cow<'a, B> {}

impl<'a, 'b> PartialEq<&'b str> for Cow<'a, str> {
    fn eq(&self, other: &&'b str) -> bool {
        **self == **other
    }
}

impl<'a> PartialEq<str> for Cow<'a, str> {
    fn eq(&self, other: &str) -> bool {
        **self == *other
    }
}

impl<'a, B: ToOwned + Debug + ?Sized> Debug for Cow<'a, B> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <B as Debug>::fmt(&**self, f)
    }
}

impl<'a, B: ToOwned + Display + ?Sized> Display for Cow<'a, B> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <B as Display>::fmt(&**self, f)
    }
}

impl<'a> From<&'a str> for Cow<'a, str> {
    fn from(value: &'a str) -> Self {
        Cow::Borrowed(value)
    }
}

impl<'a> From<String> for Cow<'a, str> {
    fn from(value: String) -> Self {
        Cow::Owned(value)
    }
}

impl<'a, T: Clone> From<&'a [T]> for Cow<'a, [T]> {
    fn from(value: &'a [T]) -> Self {
        Cow::Borrowed(value)
    }
}

impl<'a, T: Clone> From<&'a Vec<T>> for Cow<'a, [T]> {
    fn from(value: &'a Vec<T>) -> Self {
        Cow::Borrowed(value)
    }
}

impl<'a, T: Clone> From<Vec<T>> for Cow<'a, [T]> {
    fn from(value: Vec<T>) -> Self {
        Cow::Owned(value)
    }
}

impl<'a> From<Cow<'a, str>> for String {
    fn from(text: Cow<'a, str>) -> String {
        text.into_owned()
    }
}

impl<'a, 'b> PartialEq<Cow<'a, str>> for &'b str {
    fn eq(&self, other: &Cow<'a, str>) -> bool {
        **self == **other
    }
}

impl<'a, B: ToOwned + ?Sized> Default for Cow<'a, B> where B::Owned: Default { fn default() -> Self { Cow::Owned(Default::default()) } }

impl<'a, B: ToOwned + PartialOrd + ?Sized> PartialOrd for Cow<'a, B> { fn partial_cmp(&self, other: &Self) -> Option<Ordering> { <B as PartialOrd>::partial_cmp(&**self, &**other) } }

impl<'a, B: ToOwned + Ord + ?Sized> Ord for Cow<'a, B> { fn cmp(&self, other: &Self) -> Ordering { <B as Ord>::cmp(&**self, &**other) } }

impl<'a, B: ToOwned + Hash + ?Sized> Hash for Cow<'a, B> { fn hash<H: Hasher>(&self, state: &mut H) { B::hash(&**self, state) } }
