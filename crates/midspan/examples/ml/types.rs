//! Types, found by unification. They are what makes it sound to run a phrase as native code.

use std::collections::HashMap;

use midspan::{Diagnostic, Span};

use crate::tokens::Result;

#[derive(Clone, PartialEq)]
pub(crate) enum Type {
    Unknown(usize),
    /// A name and its arguments. That of a function is `->`, and that of a tuple `*`.
    Named(String, Vec<Type>),
}

pub(crate) fn named(name: &str, args: impl IntoIterator<Item = Type>) -> Type {
    Type::Named(name.into(), args.into_iter().collect())
}

/// What each unknown has been found to be.
#[derive(Default)]
pub(crate) struct Solution(Vec<Option<Type>>);

impl Solution {
    pub(crate) fn unknown(&mut self) -> Type {
        self.0.push(None);
        Type::Unknown(self.0.len() - 1)
    }

    /// `ty`, with what is known filled in, and `other` for each unknown that is left.
    fn fill(&self, ty: &Type, other: &mut impl FnMut(usize) -> Type) -> Type {
        match ty {
            Type::Unknown(id) if let Some(known) = &self.0[*id] => self.fill(known, other),
            Type::Unknown(id) => other(*id),
            Type::Named(name, args) => named(name, args.iter().map(|arg| self.fill(arg, other))),
        }
    }

    /// A copy of `ty` with new unknowns: one use of something polymorphic.
    pub(crate) fn instance(&mut self, ty: &Type) -> Type {
        let (first, mut copies) = (self.0.len(), HashMap::new());
        let copy = self.fill(ty, &mut |id| {
            let next = first + copies.len();
            Type::Unknown(*copies.entry(id).or_insert(next))
        });
        self.0.resize(first + copies.len(), None);
        copy
    }

    pub(crate) fn unify(&mut self, expected: &Type, found: &Type, span: Span) -> Result<()> {
        let mismatch =
            |this: &Self| format!("expected {}, found {}", this.show(expected), this.show(found));
        if self.agree(expected, found) {
            Ok(())
        } else {
            Err(Diagnostic::new(mismatch(self), span))
        }
    }

    fn agree(&mut self, a: &Type, b: &Type) -> bool {
        match [a, b].map(|ty| self.fill(ty, &mut Type::Unknown)) {
            [a, b] if a == b => true,
            [Type::Unknown(id), other] | [other, Type::Unknown(id)] => {
                let mut is_cyclic = false;
                self.fill(&other, &mut |inner| {
                    is_cyclic |= inner == id;
                    Type::Unknown(inner)
                });
                self.0[id] = Some(other).filter(|_| !is_cyclic);
                !is_cyclic
            }
            [Type::Named(a, ours), Type::Named(b, theirs)] => {
                a == b
                    && ours.len() == theirs.len()
                    && ours.iter().zip(&theirs).all(|(a, b)| self.agree(a, b))
            }
        }
    }

    pub(crate) fn show(&self, ty: &Type) -> String {
        let Type::Named(name, args) = self.fill(ty, &mut Type::Unknown) else { return "_".into() };
        let args: Vec<_> = args.iter().map(|arg| self.show(arg)).collect();
        match &*name {
            "->" | "*" => format!("({})", args.join(&format!(" {name} "))),
            _ if args.is_empty() => name,
            _ => format!("{name}({})", args.join(", ")),
        }
    }
}
