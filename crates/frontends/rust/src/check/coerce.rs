//! The conversions that Rust makes by itself: reborrowing, dereferencing, unsizing, making a
//! pointer to a function, and turning `!` into anything.

use std::mem::replace;

use midspan::Span;
use midspan::borrows::Borrow;
use midspan::lambda::Mutability;

use super::{Checker, Hint};
use crate::items::Origin;
use crate::solve::Class;
use crate::tree::{Expr, Kind};
use crate::types::{Head, Ty};
use crate::{Result, unsupported};

impl Checker<'_, '_> {
    pub(super) fn coerce(&mut self, expr: Expr, ty: &Ty) -> Result<Expr> {
        self.coerce_with(expr, ty, Borrow::Mutable)
    }

    /// Coerces `expr` to `ty`. `unique` is how a mutable reference is reborrowed.
    pub(super) fn coerce_with(&mut self, expr: Expr, ty: &Ty, unique: Borrow) -> Result<Expr> {
        let (from, to, span) = (self.known(&expr.ty)?, self.solver.shallow(ty), expr.span);
        match (from.head, to.head) {
            (Head::Never, Head::Never) => return Ok(expr),
            (Head::Never, _) => {
                let any = self.solver.fresh(Class::Diverging);
                self.solver.unify(&to, &any, span)?;
                return Ok(Expr::new(Kind::Absurd(expr), to, span));
            }
            (Head::Ref(_), Head::Ref(Mutability::Immutable)) => {
                return self.reborrow(expr, &to, Borrow::Shared);
            }
            (Head::Ref(Mutability::Mutable), Head::Ref(_)) => {
                return self.reborrow(expr, &to, unique);
            }
            (Head::Box, Head::Box) if self.unsizes(&from.args[0], &to.args[0]) => {
                return Ok(Expr::new(Kind::Unsize(expr), to, span));
            }
            (Head::Function(_) | Head::Constructor(_) | Head::Closure(_), Head::Pointer) => {
                if let Some(pointer) = self.pointer_to(&from, span)? {
                    self.solver.unify(&to, &pointer, span)?;
                    return Ok(Expr::new(Kind::Reify(expr), to, span));
                }
            }
            _ => {}
        }
        self.solver.unify(&to, &from, span)?;
        Ok(expr)
    }

    fn pointer_to(&mut self, callee: &Ty, span: Span) -> Result<Option<Ty>> {
        let signature = self.solver.signature_of(callee, span)?;
        Ok(signature.map(|(params, result)| Head::Pointer.of(params.into_iter().chain([result]))))
    }

    /// Whether `from` is an array and `to` a slice. If so, their elements are unified.
    fn unsizes(&mut self, from: &Ty, to: &Ty) -> bool {
        let (from, to) = (self.solver.shallow(from), self.solver.shallow(to));
        (from.head, to.head) == (Head::Array, Head::Slice)
            && self.solver.try_unify(&from.args[0], &to.args[0])
    }

    /// Turns one reference into another, through as many dereferences as it takes.
    fn reborrow(&mut self, expr: Expr, to: &Ty, kind: Borrow) -> Result<Expr> {
        let (from, span) = (self.solver.shallow(&expr.ty), expr.span);
        let is_as_wanted = from.head == to.head && (kind == Borrow::Shared || is_borrow(&expr));
        if self.unsizes(&from.args[1], &to.args[1]) {
            let array = if is_as_wanted { expr } else { self.borrow_through(kind, expr, 1)? };
            return Ok(Expr::new(Kind::Unsize(array), to.clone(), span));
        }
        let (mut target, mut steps) = (Some(from.args[1].clone()), 1);
        while let Some(ty) = target {
            if self.solver.try_unify(&ty, &to.args[1]) {
                let is_same = steps == 1 && is_as_wanted;
                return if is_same { Ok(expr) } else { self.borrow_through(kind, expr, steps) };
            }
            target = self.target_of(&ty, steps, span)?;
            steps += 1;
        }
        let [own, wanted] = [&from, to].map(|ty| self.solver.shallow(&ty.args[1]));
        let is_users =
            matches!(own.head, Head::Adt(id) if self.items.adts[id].site.origin == Origin::User);
        let mut pairs = own.args.iter().zip(&wanted.args);
        if is_users && own.head == wanted.head && pairs.any(|(a, b)| self.unsizes(a, b)) {
            return unsupported("a struct that ends in a slice", span);
        }
        self.solver.unify(to, &from, span).map(|()| expr)
    }

    /// Whether one type of reference can be turned into another. Nothing is unified.
    fn reborrows(&mut self, from: &Ty, to: &Ty, span: Span) -> Result<bool> {
        if (from.head, to.head)
            == (Head::Ref(Mutability::Immutable), Head::Ref(Mutability::Mutable))
        {
            return Ok(false);
        }
        let (mut target, wanted) = (Some(self.solver.shallow(&from.args[1])), &to.args[1]);
        let slice = target.iter().find(|it| it.head == Head::Array);
        let slice = slice.map(|array| Head::Slice.of([array.args[0].clone()]));
        let mut steps = 1;
        while let Some(ty) = target {
            let mut options = [&ty].into_iter().chain(&slice);
            if options.any(|ty| self.solver.probe(|solver| solver.try_unify(ty, wanted))) {
                return Ok(true);
            }
            target = self.target_of(&ty, steps, span)?;
            steps += 1;
        }
        Ok(false)
    }

    /// Borrows what is so many dereferences behind `expr`.
    pub(super) fn borrow_through(
        &mut self,
        kind: Borrow,
        expr: Expr,
        steps: usize,
    ) -> Result<Expr> {
        let place = self.deref_times(expr, steps)?;
        self.borrow(kind, place)
    }

    /// The type that the branches of an expression are coerced to, if its hint says.
    pub(super) fn goal(&self, hint: Hint) -> Option<Ty> {
        let ty = self.solver.shallow(hint?);
        let is_vague = matches!(ty.head, Head::Unknown(_) | Head::Str | Head::Slice);
        (!is_vague).then_some(ty)
    }

    /// Checks one of several expressions that must have the same type. `common` is that type, as far
    /// as the hint and the earlier ones say. Call [`merge`](Self::merge) after the last.
    pub(super) fn converge(&mut self, expr: Expr, common: &mut Option<Ty>) -> Result<Expr> {
        let ty = self.known(&expr.ty)?;
        let Some(so_far) = common.as_ref().map(|it| self.solver.shallow(it)) else {
            *common = Some(ty).filter(|ty| ty.head != Head::Never);
            return Ok(expr);
        };
        let is_name =
            |head| matches!(head, Head::Function(_) | Head::Constructor(_) | Head::Closure(_));
        match (so_far.head, ty.head) {
            (Head::Ref(_), Head::Ref(_))
                if !self.reborrows(&ty, &so_far, expr.span)?
                    && self.reborrows(&so_far, &ty, expr.span)? =>
            {
                *common = Some(ty)
            }
            (a, b)
                if is_name(a)
                    && (is_name(b) || b == Head::Pointer)
                    && !self.solver.try_unify(&so_far, &ty) =>
            {
                *common = self.pointer_to(&so_far, expr.span)?;
            }
            _ => return self.coerce(expr, &so_far),
        }
        Ok(expr)
    }

    /// Coerces those of `exprs` that came before their common type was known, and returns that type.
    pub(super) fn merge<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e mut Expr>,
        common: Option<Ty>,
    ) -> Result<Ty> {
        let ty = self.solver.shallow(&common.unwrap_or_else(|| Head::Never.into()));
        for expr in exprs {
            if self.solver.shallow(&expr.ty).head != ty.head
                || !self.solver.try_unify(&ty, &expr.ty)
            {
                let taken = replace(expr, Expr::unit(expr.span));
                *expr = self.coerce(taken, &ty)?;
            }
        }
        Ok(ty)
    }
}

fn is_borrow(expr: &Expr) -> bool {
    matches!(*expr.kind, Kind::Borrow(..))
}
