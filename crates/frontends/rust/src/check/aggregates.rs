//! Tuples, structs, arrays and ranges.

use midspan::Span;
use syn::punctuated::Punctuated;

use super::{Checker, Hint, without_parens};
use crate::items::attributes::is_enabled;
use crate::items::{KnownAdt, KnownFn, KnownTrait, Owner};
use crate::parse::member_name;
use crate::solve::Class;
use crate::tree::{Expr, Kind};
use crate::types::{Head, Predicate, Ty};
use crate::{Result, error};

pub(super) type Exprs = Punctuated<syn::Expr, syn::Token![,]>;

impl Expr {
    /// This value, held to the lifetimes that `written` names.
    pub(super) fn annotated(self, written: Ty) -> Self {
        let (ty, span) = (self.ty.clone(), self.span);
        if written.names_lifetime() {
            Self::new(Kind::Annotated(self, written), ty, span)
        } else {
            self
        }
    }

    pub(super) fn tuple(fields: Vec<Self>, span: Span) -> Self {
        let ty = Head::Tuple.of(fields.iter().map(|field| field.ty.clone()));
        Self::new(Kind::Aggregate(0, (0..).zip(fields).collect(), None), ty, span)
    }
}

impl Checker<'_, '_> {
    pub(super) fn tuple(&mut self, it: &syn::ExprTuple, hint: Hint) -> Result<Expr> {
        let hint =
            hint.filter(|hint| hint.head == Head::Tuple && hint.args.len() == it.elems.len());
        let mut fields = Vec::new();
        for (index, field) in it.elems.iter().enumerate() {
            let ty =
                hint.map_or_else(|| self.solver.fresh(Class::Any), |it| it.args[index].clone());
            fields.push(self.coerced(field, &ty)?);
        }
        Ok(Expr::tuple(fields, self.at(it.paren_token.span.join())))
    }

    fn element_hint(&self, hint: Hint) -> Option<Ty> {
        hint.filter(|hint| matches!(hint.head, Head::Array | Head::Slice))
            .map(|it| it.args[0].clone())
    }

    pub(super) fn array(&mut self, written: &Exprs, hint: Hint, span: Span) -> Result<Expr> {
        let (hint, mut elements) = (self.element_hint(hint), Vec::new());
        let mut common = self.goal(hint.as_ref());
        for element in written {
            let element = self.expr(element, hint.as_ref())?;
            elements.push(self.converge(element, &mut common)?);
        }
        let common = common.unwrap_or_else(|| self.solver.fresh(Class::Any));
        let element = self.merge(&mut elements, Some(common))?;
        let ty = Head::Array.of([element, Head::Const(elements.len() as i128).into()]);
        Ok(Expr::new(Kind::Aggregate(0, (0..).zip(elements).collect(), None), ty, span))
    }

    pub(super) fn repeat(&mut self, it: &syn::ExprRepeat, hint: Hint) -> Result<Expr> {
        let span = self.at(it.bracket_token.span.join());
        let ty = self.element_hint(hint).unwrap_or_else(|| self.solver.fresh(Class::Any));
        let (element, length) = (self.coerced(&it.expr, &ty)?, self.inside.length(&it.len)?);
        let is_constant = matches!(*element.kind, Kind::Constant(..))
            || matches!(without_parens(&it.expr), syn::Expr::Const(_));
        if !is_constant && !matches!(length.head, Head::Const(0 | 1)) {
            let copy = self.solver.bound(KnownTrait::Copy, [ty.clone()]);
            self.solver.require(&Predicate::Implements(copy), element.span);
        }
        Ok(Expr::new(Kind::Repeat(element), Head::Array.of([ty, self.filled(&length, span)]), span))
    }

    pub(super) fn range(&mut self, it: &syn::ExprRange) -> Result<Expr> {
        let (ty, mut span) = (self.solver.fresh(Class::Any), self.of(&it.limits));
        let mut ends = Vec::new();
        for end in it.start.iter().chain(&it.end) {
            let end = self.coerced(end, &ty)?;
            span = if ends.is_empty() && it.start.is_some() {
                end.span.to(span)
            } else {
                span.to(end.span)
            };
            ends.push(end);
        }
        let is_closed = matches!(it.limits, syn::RangeLimits::Closed(_));
        let known = match (it.start.is_some(), it.end.is_some(), is_closed) {
            (true, true, true) => return self.call_known(KnownFn::RangeInclusive, ends, span),
            (true, true, false) => KnownAdt::Range,
            (true, false, false) => KnownAdt::RangeFrom,
            (false, true, false) => KnownAdt::RangeTo,
            (false, true, true) => KnownAdt::RangeToInclusive,
            (false, false, false) => KnownAdt::RangeFull,
            (_, false, true) => return error("a range with `..=` needs an end", span),
        };
        let ty = Head::Adt(self.items.known_adt(known)).of((!ends.is_empty()).then_some(ty));
        Ok(Expr::new(Kind::Aggregate(0, (0..).zip(ends).collect(), None), ty, span))
    }

    /// A library type with an unknown for each argument.
    pub(super) fn known_type(&mut self, known: KnownAdt) -> Result<Ty> {
        let id = self.items.known_adt(known);
        Ok(Head::Adt(id).of(self.solver.fresh_arguments(Owner::Adt(id))?))
    }

    pub(super) fn structure(&mut self, it: &syn::ExprStruct, hint: Hint) -> Result<Expr> {
        let span = self.of(&it.path).to(self.at(it.brace_token.span.close()));
        let (ty, variant) = self.inside.braced(it.qself.as_ref(), &it.path)?;
        let ty = self.instance(&ty, span)?;
        if let Some(hint) = hint.filter(|hint| hint.head == ty.head) {
            self.solver.try_unify(&ty, hint);
        }
        let (mut fields, mut given) = (Vec::new(), vec![false; self.field_count(&ty, variant)]);
        for field in it.fields.iter().filter(|field| is_enabled(&field.attrs)) {
            let (index, ty) = self.given_field(&ty, variant, &field.member, &mut given)?;
            fields.push((index, self.coerced(&field.expr, &ty)?));
        }
        let rest = it.rest.as_ref().map(|rest| self.coerced(rest, &ty)).transpose()?;
        match (&rest, ty.head) {
            (None, _) => self.require_all_fields(&ty, variant, &given, span)?,
            (Some(rest), Head::Adt(id)) if self.items.adts[id].is_enum => {
                return error("only a struct can take fields from another", rest.span);
            }
            _ => {}
        }
        Ok(Expr::new(Kind::Aggregate(variant, fields, rest), ty.clone(), span).annotated(ty))
    }

    pub(super) fn field_count(&self, ty: &Ty, variant: u32) -> usize {
        match ty.head {
            Head::Adt(id) => self.items.adts[id].variants[variant as usize].fields.len(),
            _ => ty.args.len(),
        }
    }

    /// The index and the type of a field that is named in braces. It is marked in `given`.
    pub(super) fn given_field(
        &mut self,
        ty: &Ty,
        variant: u32,
        member: &syn::Member,
        given: &mut [bool],
    ) -> Result<(u32, Ty)> {
        let (name, span) = (member_name(member), self.of(member));
        match self.field_named(ty, variant, &name) {
            None => error(format!("`{}` has no field `{name}`", self.solver.show(ty)), span),
            Some((_, false)) => error(format!("the field `{name}` is private"), span),
            Some((index, _)) if std::mem::replace(&mut given[index as usize], true) => {
                error(format!("the field `{name}` is given twice"), span)
            }
            Some((index, _)) => Ok((index, self.field_type(ty, variant, index, span)?)),
        }
    }

    pub(super) fn require_all_fields(
        &self,
        ty: &Ty,
        variant: u32,
        given: &[bool],
        span: Span,
    ) -> Result<()> {
        match (ty.head, given.iter().position(|given| !given)) {
            (Head::Adt(id), Some(index)) => {
                let name = &self.items.adts[id].variants[variant as usize].fields[index].name;
                error(format!("the field `{name}` is missing"), span)
            }
            _ => Ok(()),
        }
    }
}
