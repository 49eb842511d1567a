//! The value of a type when none is given.

pub trait Default: Sized {
    fn default() -> Self;
}
