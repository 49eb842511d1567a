//! Reads bounds as predicates, and finds the trait behind a type like `T::Item`.
//!
//! In `where I: Iterator, I::Item: Clone`, one predicate needs another. So `I::Item` is found from
//! the syntax of the bounds: only the bound whose trait has an `Item` is read, without its bindings.

use std::{mem, ptr};

use midspan::descend;
use rustc_hash::FxHashSet;
use syn::{GenericArgument, GenericParam, PathArguments, TypeParamBound, WherePredicate};

use super::arguments::Omitted;
use super::reader::{Reader, limited};
use crate::ids::TraitId;
use crate::items::{KnownTrait, Owner};
use crate::parse::name;
use crate::types::{Head, Predicate, Region, TraitRef, Ty};
use crate::{Result, error, unsupported};

/// A bound, and the `for<..>` of the `where` clause that it is in.
type Clause<'s> = (&'s syn::TraitBound, Option<&'s syn::BoundLifetimes>);

impl<'s> Reader<'_, 's> {
    /// A trait with the arguments of `segment`, and the `R` of `Fn(A) -> R`.
    pub(super) fn trait_ref(
        &mut self,
        id: TraitId,
        subject: Ty,
        segment: &syn::PathSegment,
        omitted: Omitted,
    ) -> Result<(TraitRef, Option<Ty>)> {
        let span = self.span(&segment.ident);
        let written = match &segment.arguments {
            PathArguments::None => None,
            PathArguments::AngleBracketed(it) => Some(it),
            PathArguments::Parenthesized(it) => {
                let callable = [KnownTrait::Fn, KnownTrait::FnMut, KnownTrait::FnOnce];
                if !callable.iter().any(|&known| self.items.known_trait(known) == id) {
                    return error("only the `Fn` traits take arguments in parentheses", span);
                }
                let (params, result) = self.arrow(it.inputs.iter(), &it.output)?;
                let params = limited(Head::Tuple.of(params), || span)?;
                return Ok((TraitRef { id, args: vec![subject, params] }, Some(result)));
            }
        };
        let args = self.arguments(Owner::Trait(id), vec![subject], written, omitted, span)?;
        Ok((TraitRef { id, args }, None))
    }

    /// Adds the predicates of `subject: bounds` to `out`.
    pub(super) fn bounds<'w>(
        &mut self,
        subject: &Ty,
        bounds: impl IntoIterator<Item = &'w TypeParamBound>,
        out: &mut Vec<Predicate>,
    ) -> Result<()> {
        for bound in bounds {
            let outer = self.binder.clone();
            match bound {
                TypeParamBound::Trait(it) => descend(|| self.trait_bound(subject, it, out))?,
                TypeParamBound::Lifetime(it) => {
                    out.push(Predicate::Outlives(subject.clone(), self.written_lifetime(it)?));
                }
                TypeParamBound::PreciseCapture(it) => {
                    for param in &it.params {
                        if let syn::CapturedParam::Lifetime(lifetime) = param {
                            self.written_lifetime(lifetime)?;
                        }
                    }
                }
                _ => return unsupported("this bound", self.site.spans.of(bound)),
            }
            self.binder = outer;
        }
        Ok(())
    }

    fn trait_bound(
        &mut self,
        subject: &Ty,
        written: &syn::TraitBound,
        out: &mut Vec<Predicate>,
    ) -> Result<()> {
        let segments = &written.path.segments;
        let (id, last) = (self.trait_of(written)?, &segments[segments.len() - 1]);
        if written.maybe.is_some() {
            return Ok(());
        }
        self.binder.declare(written.lifetimes.as_ref());
        let (bound, result) = self.trait_ref(id, subject.clone(), last, Omitted::Defaults)?;
        out.push(Predicate::Implements(bound.clone()));
        if let Some(result) = result {
            let once = &self.items.traits[self.items.known_trait(KnownTrait::FnOnce)];
            let output = Head::Projection(once.types["Output"]).of(bound.args.iter().cloned());
            out.push(Predicate::Equals(output, result));
        }
        let PathArguments::AngleBracketed(arguments) = &last.arguments else { return Ok(()) };
        for argument in &arguments.args {
            match argument {
                GenericArgument::AssocType(it) if it.generics.is_none() => {
                    let alias = self.projection(&bound, &it.ident)?;
                    out.push(Predicate::Equals(alias, self.ty(&it.ty)?));
                }
                GenericArgument::Constraint(it) if it.generics.is_none() => {
                    let alias = self.projection(&bound, &it.ident)?;
                    self.bounds(&alias, &it.bounds, out)?;
                }
                GenericArgument::Lifetime(_)
                | GenericArgument::Type(_)
                | GenericArgument::Const(_) => {}
                _ => return unsupported("this binding", self.site.spans.of(argument)),
            }
        }
        Ok(())
    }

    pub(super) fn trait_of(&self, bound: &syn::TraitBound) -> Result<TraitId> {
        self.trait_named(&bound.path, bound.path.segments.len())
    }

    /// Adds the predicates that an item's own generics and `where` clause state to `out`.
    pub(super) fn written_predicates(
        &mut self,
        owner: Owner,
        out: &mut Vec<Predicate>,
    ) -> Result<()> {
        let Some(generics) = self.items.written_generics(owner) else { return Ok(()) };
        for (param, index) in generics.params.iter().zip(self.items.first_written(owner)?..) {
            match param {
                GenericParam::Lifetime(it) => self.outlives(&it.lifetime, &it.bounds, out)?,
                GenericParam::Type(it) => {
                    self.bounds(&Head::Param(index).into(), &it.bounds, out)?
                }
                GenericParam::Const(_) => {}
            }
        }
        for predicate in generics.where_clause.iter().flat_map(|it| &it.predicates) {
            match predicate {
                WherePredicate::Lifetime(it) => self.outlives(&it.lifetime, &it.bounds, out)?,
                WherePredicate::Type(it) => {
                    self.binder.declare(it.lifetimes.as_ref());
                    let subject = self.ty(&it.bounded_ty)?;
                    self.bounds(&subject, &it.bounds, out)?;
                    mem::take(&mut self.binder);
                }
                _ => return unsupported("this bound", self.site.spans.of(predicate)),
            }
        }
        Ok(())
    }

    fn outlives<'w>(
        &mut self,
        long: &syn::Lifetime,
        shorter: impl IntoIterator<Item = &'w syn::Lifetime>,
        out: &mut Vec<Predicate>,
    ) -> Result<()> {
        let long = self.written_lifetime(long)?;
        for short in shorter {
            out.push(Predicate::Outlives(long.clone(), self.written_lifetime(short)?));
        }
        Ok(())
    }

    /// The trait bounds that the item being read puts on the parameter of this name, or on `Self`.
    pub(super) fn clauses_on(&self, param: &str) -> Vec<Clause<'s>> {
        let mut lists = Vec::new();
        if let (Some(Owner::Trait(id)), "Self") = (self.owner, param) {
            lists.push((&self.items.traits[id].syntax.supertraits, None));
        }
        if let Some(generics) = self.owner.and_then(|it| self.items.written_generics(it)) {
            let inline = generics.type_params().filter(|it| it.ident == param);
            lists.extend(inline.map(|it| (&it.bounds, None)));
            for predicate in generics.where_clause.iter().flat_map(|it| &it.predicates) {
                if let WherePredicate::Type(it) = predicate
                    && let syn::Type::Path(ty) = &it.bounded_ty
                    && ty.qself.is_none()
                    && ty.path.is_ident(param)
                {
                    lists.push((&it.bounds, it.lifetimes.as_ref()));
                }
            }
        }
        let mut clauses = Vec::new();
        for (bounds, lifetimes) in lists {
            clauses.extend(bounds.iter().filter_map(|bound| match bound {
                TypeParamBound::Trait(it) if it.maybe.is_none() => Some((it, lifetimes)),
                _ => None,
            }));
        }
        clauses
    }

    /// Whether a trait, or one above it, has an associated type of this name.
    fn declares(&self, id: TraitId, wanted: &str) -> Result<bool> {
        let (mut pending, mut seen) = (vec![id], FxHashSet::default());
        while let Some(id) = pending.pop() {
            if self.items.traits[id].types.contains_key(wanted) {
                return Ok(true);
            }
            if seen.insert(id) {
                pending.extend(self.items.traits_above(id)?.iter());
            }
        }
        Ok(false)
    }

    /// The bounds that `owner` puts on a parameter, of those that lead to the type `wanted`.
    fn leads(&self, owner: Owner, param: (&str, &Ty), wanted: &str) -> Result<Vec<TraitRef>> {
        let mut found = Vec::new();
        for (bound, lifetimes) in Reader::of(self.items, owner).clauses_on(param.0) {
            let mut reader = Reader::of(self.items, owner);
            let id = reader.trait_of(bound)?;
            if !self.declares(id, wanted)? {
                continue;
            }
            let last = &bound.path.segments[bound.path.segments.len() - 1];
            let (key, span) = ((owner, ptr::from_ref(bound)), reader.span(&last.ident));
            found.push(self.items.declarations.bounds.get(key, ("bound", span), || {
                reader.binder.declare(lifetimes);
                reader.binder.declare(bound.lifetimes.as_ref());
                let (bound, _) = reader.trait_ref(id, param.1.clone(), last, Omitted::Defaults)?;
                // A projection stands outside the binder.
                let free = |it| if let Region::Bound(_) = it { Region::Erased } else { it };
                Ok(bound.map(|arg| arg.map_regions(&mut |it| free(it))))
            })?);
        }
        Ok(found)
    }

    /// The associated type of this name that `bound` or a trait above it has, if there is one.
    fn find_projection(&self, bound: &TraitRef, ident: &syn::Ident) -> Result<Option<Ty>> {
        let (wanted, this) = (name(ident), Head::Param(0).into());
        let (mut pending, mut seen) = (vec![bound.clone()], FxHashSet::default());
        while let Some(TraitRef { id, args }) = pending.pop() {
            let whole = limited(Head::Tuple.of(args), || self.span(ident))?;
            if let Some(&assoc) = self.items.traits[id].types.get(&wanted) {
                return Ok(Some(Head::Projection(assoc).of(whole.args.iter().cloned())));
            }
            if seen.insert(id) {
                let above = self.leads(Owner::Trait(id), ("Self", &this), &wanted)?;
                pending.extend(above.iter().map(|it| it.map(|arg| arg.substitute(&whole.args))));
            }
        }
        Ok(None)
    }

    pub(super) fn projection(&self, bound: &TraitRef, ident: &syn::Ident) -> Result<Ty> {
        self.find_projection(bound, ident)?.map_or_else(|| self.lacks(bound.id, ident), Ok)
    }

    /// `ty::ident`, where `ty` may have been written as `Self`.
    pub(super) fn associated(&self, ty: &Ty, is_self: bool, ident: &syn::Ident) -> Result<Ty> {
        let own = match self.owners().last().filter(|_| is_self) {
            Some(Owner::Impl(id)) => self.items.header(id)?.of.clone(),
            Some(owner @ Owner::Trait(id)) => {
                Some(TraitRef { id, args: self.items.generics(owner)?.identity() })
            }
            _ => None,
        };
        if let Some(own) = own
            && let Some(found) = self.find_projection(&own, ident)?
        {
            return Ok(found);
        }
        let mut found = Vec::new();
        if let Some(param) = self.name_of(ty)? {
            for owner in self.owners() {
                for bound in self.leads(owner, (&param, ty), &name(ident))? {
                    found.extend(self.find_projection(&bound, ident)?);
                }
            }
        }
        found.dedup();
        match &found[..] {
            [only] => Ok(only.clone()),
            [] => error(format!("cannot find the associated type `{ident}`"), self.span(ident)),
            _ => error(format!("more than one bound has a type `{ident}`"), self.span(ident)),
        }
    }

    /// The name of the parameter that `ty` is, if it is one.
    fn name_of(&self, ty: &Ty) -> Result<Option<String>> {
        let Head::Param(wanted) = ty.head else { return Ok(None) };
        for owner in self.owners() {
            let Some(index) = wanted.checked_sub(self.items.first_written(owner)?) else {
                continue;
            };
            let written = self.items.written_generics(owner);
            return Ok(match written.and_then(|it| it.params.iter().nth(index as usize)) {
                Some(GenericParam::Type(it)) => Some(name(&it.ident)),
                _ => None,
            });
        }
        Ok(Some("Self".into()))
    }
}
