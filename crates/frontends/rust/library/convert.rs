//! Conversions between types.

use crate::fmt::{self, Display, Formatter};

pub trait From<T>: Sized {
    fn from(value: T) -> Self;
}

pub trait Into<T>: Sized {
    fn into(self) -> T;
}

pub trait TryFrom<T>: Sized {
    type Error;
    fn try_from(value: T) -> Result<Self, Self::Error>;
}

pub trait TryInto<T>: Sized {
    type Error;
    fn try_into(self) -> Result<T, Self::Error>;
}

pub trait AsRef<T: ?Sized> {
    fn as_ref(&self) -> &T;
}

pub trait AsMut<T: ?Sized> {
    fn as_mut(&mut self) -> &mut T;
}

impl<T> From<T> for T {
    fn from(value: T) -> T {
        value
    }
}

impl<T, U: From<T>> Into<U> for T {
    fn into(self) -> U {
        U::from(self)
    }
}

#[fallback]
impl<T, U: From<T>> TryFrom<T> for U {
    type Error = Infallible;
    fn try_from(value: T) -> Result<U, Infallible> {
        Ok(U::from(value))
    }
}

impl<T, U: TryFrom<T>> TryInto<U> for T {
    type Error = <U as TryFrom<T>>::Error;
    fn try_into(self) -> Result<U, <U as TryFrom<T>>::Error> {
        U::try_from(self)
    }
}

impl<'a, T: AsRef<U> + ?Sized, U: ?Sized> AsRef<U> for &'a T {
    fn as_ref(&self) -> &U {
        T::as_ref(&**self)
    }
}

impl<'a, T: AsMut<U> + ?Sized, U: ?Sized> AsMut<U> for &'a mut T {
    fn as_mut(&mut self) -> &mut U {
        T::as_mut(&mut **self)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Infallible {}

impl Display for Infallible {
    fn fmt(&self, _f: &mut Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

impl crate::error::Error for Infallible {}

pub fn identity<T>(value: T) -> T {
    value
}
