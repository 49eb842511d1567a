//! Assignments. One that takes its value apart becomes a `let` and an assignment of each part.

use midspan::Span;

use super::aggregates::Exprs;
use super::{Checker, without_parens};
use crate::solve::Class;
use crate::tree::{Expr, Kind, Pattern, Shape, Stmt};
use crate::types::{Head, Ty};
use crate::{Result, error};

/// The targets before a `..`, and those after it if there is one.
fn around_rest(targets: &Exprs) -> (Vec<&syn::Expr>, Option<Vec<&syn::Expr>>) {
    let is_rest = |it: &&syn::Expr| matches!(it, syn::Expr::Range(it) if it.start.is_none() && it.end.is_none());
    let mut targets = targets.iter().peekable();
    let first = std::iter::from_fn(|| targets.next_if(|it| !is_rest(it))).collect();
    (first, targets.next().map(|_| targets.collect()))
}

impl Checker<'_, '_> {
    pub(super) fn assignment(&mut self, it: &syn::ExprAssign) -> Result<Expr> {
        use syn::Expr::{Array, Call, Infer, Struct, Tuple};
        if let Tuple(_) | Array(_) | Infer(_) | Struct(_) | Call(_) = without_parens(&it.left) {
            let (value, mut assignments) = (self.expr(&it.right, None)?, Vec::new());
            let pattern = self.destructure(&it.left, &value.ty, &mut assignments)?;
            let span = pattern.span.to(value.span);
            assignments.insert(0, pattern.is(value));
            return Ok(Expr::block(assignments, None, span));
        }
        let place = self.assigned(&it.left)?;
        let value = self.coerced(&it.right, &place.ty)?;
        let span = place.span.to(value.span);
        Ok(Expr::new(Kind::Assign(place, value), Ty::unit(), span))
    }

    fn assigned(&mut self, place: &syn::Expr) -> Result<Expr> {
        let mut place = self.expr(place, None)?;
        self.make_mutable(&mut place);
        if place.is_place() { Ok(place) } else { error("this cannot be assigned to", place.span) }
    }

    /// The pattern that takes a value of type `ty` apart for `target`. The assignments of the parts
    /// are added to `out`.
    fn destructure(&mut self, target: &syn::Expr, ty: &Ty, out: &mut Vec<Stmt>) -> Result<Pattern> {
        let span = self.of(target);
        let shape = match without_parens(target) {
            syn::Expr::Infer(_) => Shape::Any,
            syn::Expr::Tuple(it) => {
                if self.known(ty)?.head != Head::Tuple {
                    let own =
                        Head::Tuple.of(it.elems.iter().map(|_| self.solver.fresh(Class::Any)));
                    self.solver.unify(&own, ty, span)?;
                }
                self.numbered_targets(&it.elems, (&self.solver.shallow(ty), 0), out, span)?
            }
            syn::Expr::Call(it) => {
                let name = self.expr(&it.func, None)?;
                let (Kind::Name, Head::Constructor(variant)) = (&*name.kind, name.ty.head) else {
                    return error("this cannot be assigned to", span);
                };
                self.solver.unify(&name.ty.args[0], ty, span)?;
                self.numbered_targets(&it.args, (&name.ty.args[0], variant), out, span)?
            }
            syn::Expr::Struct(it) => self.named_targets(it, ty, out, span)?,
            syn::Expr::Array(it) => self.element_targets(&it.elems, ty, out, span)?,
            place => {
                let (place, var) = (self.assigned(place)?, self.temporary(ty.clone(), span));
                let value = self.coerce(self.var(var, span), &place.ty)?;
                out.push(Stmt::Expr(Expr::new(Kind::Assign(place, value), Ty::unit(), span)));
                Shape::Bind(var, None, None)
            }
        };
        Ok(Pattern { shape, ty: ty.clone(), span })
    }

    fn numbered_targets(
        &mut self,
        targets: &Exprs,
        (ty, variant): (&Ty, u32),
        out: &mut Vec<Stmt>,
        span: Span,
    ) -> Result<Shape> {
        let ((first, last), count) = (around_rest(targets), self.field_count(ty, variant));
        let given = targets.len() - usize::from(last.is_some());
        if given > count || last.is_none() && given < count {
            return error(format!("expected {count} fields, found {given}"), span);
        }
        let last = last.unwrap_or_default();
        let mut fields = Vec::new();
        for (index, target) in (0..).zip(first).chain(((count - last.len()) as u32..).zip(last)) {
            let field = self.field_type(ty, variant, index, span)?;
            fields.push((index, self.destructure(target, &field, out)?));
        }
        Ok(Shape::Variant(variant, fields))
    }

    fn named_targets(
        &mut self,
        it: &syn::ExprStruct,
        ty: &Ty,
        out: &mut Vec<Stmt>,
        span: Span,
    ) -> Result<Shape> {
        let (own, variant) = self.inside.braced(it.qself.as_ref(), &it.path)?;
        let own = self.instance(&own, span)?;
        self.solver.unify(&own, ty, span)?;
        let (mut fields, mut given) = (Vec::new(), vec![false; self.field_count(&own, variant)]);
        for field in &it.fields {
            let (index, ty) = self.given_field(&own, variant, &field.member, &mut given)?;
            fields.push((index, self.destructure(&field.expr, &ty, out)?));
        }
        match (&it.dot2_token, &it.rest) {
            (_, Some(rest)) => return error("this cannot be assigned to", self.of(rest)),
            (None, None) => self.require_all_fields(&own, variant, &given, span)?,
            (Some(_), None) => {}
        }
        Ok(Shape::Variant(variant, fields))
    }

    fn element_targets(
        &mut self,
        targets: &Exprs,
        ty: &Ty,
        out: &mut Vec<Stmt>,
        span: Span,
    ) -> Result<Shape> {
        let ((first, last), element) = (around_rest(targets), self.solver.fresh(Class::Any));
        let given = (targets.len() - usize::from(last.is_some())) as i128;
        let length = match self.known(ty)?.args.last().map(|it| self.solver.shallow(it).head) {
            Some(Head::Const(length)) if last.is_some() => length.max(given),
            _ => given,
        };
        let array = |length| Head::Array.of([element.clone(), Head::Const(length).into()]);
        self.solver.unify(&array(length), ty, span)?;
        let rest = last
            .is_some()
            .then(|| Pattern { shape: Shape::Any, ty: array(length - given), span }.into());
        let mut parts = |targets: Vec<_>| -> Result<_> {
            targets.into_iter().map(|it| self.destructure(it, &element, out)).collect()
        };
        Ok(Shape::Elements(parts(first)?, rest, parts(last.unwrap_or_default())?))
    }
}
