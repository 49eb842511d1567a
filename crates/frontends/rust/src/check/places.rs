//! Places: dereferences, fields and elements, built in or through traits, and borrows of them.
//!
//! `*x` and `x[i]` are first built as calls of `Deref` and `Index`. They become calls of `DerefMut`
//! and `IndexMut` if the place turns out to be changed.

use midspan::Span;
use midspan::borrows::{Borrow, Integer};
use midspan::lambda::Mutability;

use super::calls::Argument;
use super::{Checker, Hint, mutability, without_parens};
use crate::ids::FnId;
use crate::items::{Items, KnownFn, Origin, Parent};
use crate::parse::member_name;
use crate::solve::Class;
use crate::tree::{Expr, Kind};
use crate::types::{Head, Predicate, TraitRef, Ty};
use crate::{Result, error};

/// The most dereferences that are tried by themselves.
const MAX_DEREFS: usize = 128;

impl Items<'_> {
    /// The function that gives a mutable place, if `id` is one that gives a shared place.
    fn mutable_twin(&self, id: FnId) -> Option<FnId> {
        let twins = [(KnownFn::Deref, KnownFn::DerefMut), (KnownFn::Index, KnownFn::IndexMut)];
        let twin = twins.into_iter().find(|(shared, _)| self.known_function(*shared) == id);
        twin.map(|(_, mutable)| self.known_function(mutable))
    }

    /// Whether a call of `id` gives a place in its first argument.
    pub(super) fn gives_place(&self, id: FnId) -> bool {
        let all = [KnownFn::Deref, KnownFn::DerefMut, KnownFn::Index, KnownFn::IndexMut];
        all.into_iter().any(|known| self.known_function(known) == id)
    }
}

impl Checker<'_, '_> {
    /// That `args` implement the trait which declares `function`.
    pub(super) fn trait_bound(&self, function: FnId, args: impl Into<Vec<Ty>>) -> Predicate {
        let Parent::Trait(id) = self.items.functions[function].parent else {
            unreachable!("the library declares its operators in traits")
        };
        Predicate::Implements(TraitRef { id, args: args.into() })
    }

    /// The type of `*x` for an `x` of type `ty`, which is `steps` dereferences from the start.
    pub(super) fn target_of(&mut self, ty: &Ty, steps: usize, span: Span) -> Result<Option<Ty>> {
        if steps > MAX_DEREFS {
            return error("this can be dereferenced without end", span);
        }
        let ty = self.known(ty)?;
        if !matches!(ty.head, Head::Adt(_) | Head::Param(_) | Head::Projection(_) | Head::Opaque(_))
        {
            return Ok(ty.target().map(|target| self.solver.shallow(target)));
        }
        let deref = self.items.known_function(KnownFn::Deref);
        if !self.solver.may_hold(&[self.trait_bound(deref, [ty.clone()])])? {
            return Ok(None);
        }
        let args = self.with_own_arguments(deref, vec![ty])?;
        let target = self.items.signature(deref)?.result.args[1].substitute(&args);
        let target = self.solver.normalise(&target, span);
        self.known(&target).map(Some)
    }

    pub(super) fn deref(&mut self, mut pointer: Expr) -> Result<Expr> {
        let span = pointer.span;
        let mut ty = self.settled(&pointer.ty, span)?;
        if ty.target().is_none() {
            if self.target_of(&ty, 0, span)?.is_none() {
                return error(format!("`{}` cannot be dereferenced", self.solver.show(&ty)), span);
            }
            let borrowed = self.borrow(Borrow::Shared, pointer)?;
            pointer = self.call_known(KnownFn::Deref, [borrowed], span)?;
            ty = self.known(&pointer.ty)?;
        }
        let target = ty.target().expect("`deref` gives a reference").clone();
        Ok(Expr::new(Kind::Deref(pointer), target, span))
    }

    pub(super) fn deref_times(&mut self, expr: Expr, steps: usize) -> Result<Expr> {
        (0..steps).try_fold(expr, |expr, _| self.deref(expr))
    }

    pub(super) fn borrow(&mut self, kind: Borrow, mut place: Expr) -> Result<Expr> {
        let mut mutability = Mutability::Immutable;
        if kind != Borrow::Shared {
            mutability = Mutability::Mutable;
            self.make_mutable(&mut place);
        }
        let (ty, span) = (place.ty.clone().reference(mutability), place.span);
        Ok(Expr::new(Kind::Borrow(kind, place), ty, span))
    }

    /// Makes the overloaded steps on the way to `place` give mutable places.
    pub(super) fn make_mutable(&mut self, mut place: &mut Expr) {
        let unique = |ty: &Ty| ty.args[1].clone().reference(Mutability::Mutable);
        loop {
            let Expr { kind, ty, span } = place;
            place = match &mut **kind {
                Kind::Field(base, _) | Kind::Deref(base) => base,
                Kind::Index(base, _) | Kind::Range(base, ..) => base,
                Kind::Call(id, generics, args) => {
                    let Some(twin) = self.items.mutable_twin(*id) else { return };
                    let types = generics.iter().filter(|it| !it.is_region()).cloned();
                    self.solver.require(&self.trait_bound(twin, types.collect::<Vec<_>>()), *span);
                    (*id, *ty) = (twin, unique(&self.solver.shallow(ty)));
                    let mut borrowed = &mut args[0];
                    loop {
                        borrowed.ty = unique(&self.solver.shallow(&borrowed.ty));
                        match &mut *borrowed.kind {
                            Kind::Unsize(inner) => borrowed = inner,
                            Kind::Borrow(kind, base) => {
                                *kind = Borrow::Mutable;
                                break base;
                            }
                            _ => return,
                        }
                    }
                }
                _ => return,
            };
        }
    }

    pub(super) fn reference(&mut self, it: &syn::ExprReference, hint: Hint) -> Result<Expr> {
        // A hint of `&str` or `&[T]` is likely to be met by a coercion, and says little.
        let is_array =
            matches!(without_parens(&it.expr), syn::Expr::Array(_) | syn::Expr::Repeat(_));
        let hint = hint.filter(|hint| matches!(hint.head, Head::Ref(_)));
        let hint = hint.map(|hint| self.solver.shallow(&hint.args[1]));
        let hint = hint.filter(|hint| is_array || !matches!(hint.head, Head::Str | Head::Slice));
        let place = self.expr(&it.expr, hint.as_ref())?;
        let span = self.at(it.and_token.span).to(place.span);
        let is_shared = mutability(&it.mutability) == Mutability::Immutable;
        let kind = if is_shared { Borrow::Shared } else { Borrow::Mutable };
        Ok(Expr { span, ..self.borrow(kind, place)? })
    }

    pub(super) fn field(&mut self, it: &syn::ExprField) -> Result<Expr> {
        let mut base = self.expr(&it.base, None)?;
        let (first, name, at) = (base.ty.clone(), member_name(&it.member), self.of(&it.member));
        let (span, mut is_private) = (base.span.to(at), false);
        for steps in 0.. {
            let ty = self.settled(&base.ty, base.span)?;
            let is_enum = matches!(ty.head, Head::Adt(id) if self.items.adts[id].is_enum);
            match self.field_named(&ty, 0, &name).filter(|_| !is_enum) {
                Some((index, true)) => {
                    let ty = self.field_type(&ty, 0, index, span)?;
                    return Ok(Expr::new(Kind::Field(base, index), ty, span));
                }
                found => is_private |= found.is_some(),
            }
            if self.target_of(&ty, steps, span)?.is_none() {
                break;
            }
            base = self.deref(base)?;
        }
        let owner = self.solver.show(&first);
        match is_private {
            true => error(format!("the field `{name}` of `{owner}` is private"), at),
            false => error(format!("`{owner}` has no field `{name}`"), at),
        }
    }

    /// The index of a field of a variant of `ty`, and whether it is visible here.
    pub(super) fn field_named(&self, ty: &Ty, variant: u32, name: &str) -> Option<(u32, bool)> {
        match ty.head {
            Head::Tuple => {
                name.parse().ok().filter(|&it| it < ty.args.len() as u32).zip(Some(true))
            }
            Head::Adt(id) => {
                let variant = self.items.adts[id].variants.get(variant as usize)?;
                let index = *variant.field_named.get(name)?;
                let visibility = variant.fields[index as usize].visibility;
                Some((index, self.items.is_visible(visibility, self.inside.site)))
            }
            _ => None,
        }
    }

    pub(super) fn field_type(
        &mut self,
        ty: &Ty,
        variant: u32,
        index: u32,
        span: Span,
    ) -> Result<Ty> {
        let Head::Adt(id) = ty.head else { return Ok(ty.args[index as usize].clone()) };
        let field = self.items.field_types(id, variant)?[index as usize].substitute(&ty.args);
        Ok(self.solver.normalise(&field, span))
    }

    pub(super) fn index(&mut self, it: &syn::ExprIndex) -> Result<Expr> {
        let mut base = self.expr(&it.expr, None)?;
        let span = base.span.to(self.at(it.bracket_token.span.close()));
        if let syn::Expr::Range(range) = &*it.index
            && let syn::RangeLimits::HalfOpen(_) = range.limits
            && self.inside.site.origin == Origin::Library
        {
            while self.settled(&base.ty, span)?.target().is_some() {
                base = self.deref(base)?;
            }
            if let Head::Array | Head::Slice = self.known(&base.ty)?.head {
                return self.subslice(base, range, span);
            }
        }
        let (first, index) = (base.ty.clone(), self.expr(&it.index, None)?);
        let (function, usize) = (self.items.known_function(KnownFn::Index), Integer::Usize.into());
        for steps in 0.. {
            let ty = self.settled(&base.ty, base.span)?;
            let is_sequence = matches!(ty.head, Head::Array | Head::Slice);
            let is_position =
                self.solver.is_integer(&index.ty) || self.solver.is_unbound(&index.ty);
            if is_sequence && is_position {
                let index = self.coerce(index, &usize)?;
                return Ok(Expr::new(Kind::Index(base, index), ty.args[0].clone(), span));
            }
            let any = self.solver.fresh(Class::Any);
            if is_sequence
                || self.solver.may_hold(&[self.trait_bound(function, [ty.clone(), any])])?
            {
                let borrowed = self.borrow(Borrow::Shared, base)?;
                let borrowed = self.unsized_if_array(borrowed);
                let target = self.solver.shallow(&borrowed.ty).args[1].erased();
                let generics = vec![target, self.solver.fresh(Class::Any)];
                let generics = self.with_own_arguments(function, generics)?;
                let args = vec![Argument::Ready(borrowed), Argument::Checked(index)];
                let call = self.call_function(function, generics, args, None, span)?;
                return self.deref(call);
            }
            if self.target_of(&ty, steps, span)?.is_none() {
                break;
            }
            base = self.deref(base)?;
        }
        error(format!("`{}` cannot be indexed", self.solver.show(&first)), span)
    }

    /// A reference to a slice, if `reference` is one to an array.
    pub(super) fn unsized_if_array(&self, reference: Expr) -> Expr {
        let (ty, span) = (self.solver.shallow(&reference.ty), reference.span);
        let target = self.solver.shallow(&ty.args[1]);
        if target.head != Head::Array {
            return reference;
        }
        let slice = ty.head.of([ty.args[0].clone(), Head::Slice.of([target.args[0].clone()])]);
        Expr::new(Kind::Unsize(reference), slice, span)
    }

    /// `base[a..b]` as a place. The library's `Index` for ranges is written with it.
    fn subslice(&mut self, base: Expr, range: &syn::ExprRange, span: Span) -> Result<Expr> {
        let ty = Head::Slice.of([self.known(&base.ty)?.args[0].clone()]);
        let mut end = |end: &Option<Box<syn::Expr>>| {
            end.as_ref().map(|end| self.coerced(end, &Integer::Usize.into())).transpose()
        };
        Ok(Expr::new(Kind::Range(base, end(&range.start)?, end(&range.end)?), ty, span))
    }
}
