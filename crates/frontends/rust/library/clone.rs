//! Explicit duplication of a value.

pub trait Clone: Sized {
    fn clone(&self) -> Self;
    fn clone_from(&mut self, source: &Self) {
        *self = Self::clone(source);
    }
}
