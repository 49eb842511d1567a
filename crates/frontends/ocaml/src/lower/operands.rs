//! Evaluates operands as `ocamlc` does, from right to left, in a Lambda that goes left to right.

use midspan::host::Effects;
use midspan::lambda::{Builder, Expr, Hint, Literal, Var};

use super::{Lowering, Result, layout, literal};
use crate::dump::{Constant, Form, Repr, TermId};

/// Bindings and effects that come before an expression.
#[derive(Default)]
pub(super) struct Prelude(Vec<(Option<Var>, Expr)>);

impl Prelude {
    pub(super) fn bind(&mut self, var: Var, value: Expr) {
        self.0.push((Some(var), value));
    }

    pub(super) fn run(&mut self, effect: Expr) {
        self.0.push((None, effect));
    }

    /// Binds `value` to a new variable.
    pub(super) fn hold(&mut self, b: &Builder, value: Expr, repr: Repr) -> Var {
        let var = b.temporary(layout(repr, Hint::Any));
        self.bind(var, value);
        var
    }

    pub(super) fn before(self, b: &Builder, last: Expr) -> Expr {
        self.0.into_iter().rfold(last, |rest, (var, expr)| match var {
            Some(var) => b.let_in(var, expr, rest),
            None => b.seq(expr, rest),
        })
    }
}

/// An operand that has been evaluated, and can be used any number of times.
#[derive(Clone, Copy)]
pub(super) enum Atom {
    Var(Var),
    Literal(Literal),
}

impl Atom {
    pub(super) fn get(self, b: &Builder) -> Expr {
        match self {
            Self::Var(var) => b.get(var),
            Self::Literal(literal) => b.literal(literal),
        }
    }
}

impl Lowering<'_, '_> {
    /// Expressions for `terms`, to be used once each and in order. A term is moved into the
    /// prelude only if it must come before one on its left.
    pub(super) fn operands(
        &mut self,
        b: &Builder,
        terms: &[TermId],
        takes: impl Fn(usize) -> Repr,
    ) -> Result<(Prelude, Vec<Expr>)> {
        let mut prelude = Prelude::default();
        let mut exprs = Vec::with_capacity(terms.len());
        let mut on_the_left = Effects::Pure;
        for (index, &term) in terms.iter().enumerate() {
            let expr = self.term(term, takes(index))?;
            let own = self.dump[term].effects;
            let interferes =
                own.max(on_the_left) == Effects::Writes && own.min(on_the_left) >= Effects::Reads;
            exprs.push(if interferes { b.get(prelude.hold(b, expr, takes(index))) } else { expr });
            on_the_left = on_the_left.max(own);
        }
        prelude.0.reverse();
        Ok((prelude, exprs))
    }

    /// Evaluates all of `terms` in the prelude.
    pub(super) fn atoms(
        &mut self,
        b: &Builder,
        terms: &[TermId],
        takes: impl Fn(usize) -> Repr,
    ) -> Result<(Prelude, Vec<Atom>)> {
        let mut prelude = Prelude::default();
        let mut atoms = Vec::with_capacity(terms.len());
        for (index, &term) in terms.iter().enumerate() {
            let want = takes(index);
            atoms.push(match self.as_atom(term, want) {
                Some(atom) => atom,
                None => Atom::Var(prelude.hold(b, self.term(term, want)?, want)),
            });
        }
        prelude.0.reverse();
        Ok((prelude, atoms))
    }

    pub(super) fn as_atom(&mut self, term: TermId, want: Repr) -> Option<Atom> {
        match self.dump[term].form {
            Form::Constant(Constant::Int(int)) if want == Repr::Value => {
                Some(Atom::Literal(Literal::Int(int)))
            }
            Form::Constant(Constant::Number(boxed, bits)) if want == Repr::Unboxed(boxed) => {
                Some(Atom::Literal(literal(boxed, bits)))
            }
            Form::Var(ident) if !self.dump.is_mutable(ident) => {
                let binding = self.resolve(ident, term).ok()?;
                (binding.repr == want).then_some(Atom::Var(binding.var))
            }
            _ => None,
        }
    }
}
