//! Finds what `x.name(..)` and `Type::name` mean.
//!
//! A method is looked for at the receiver's type, and then at each type that it dereferences to. At
//! each, the receiver is tried as it is, borrowed, and borrowed mutably. For each of those, inherent
//! methods come before those of traits.

use midspan::Span;
use midspan::borrows::{Borrow, Integer};
use midspan::lambda::Mutability;

use super::calls::Argument;
use super::{Checker, Hint};
use crate::ids::{FnId, TraitId};
use crate::items::{Origin, Owner, Parent};
use crate::parse::name;
use crate::tree::Expr;
use crate::types::{Head, Predicate, Region, TraitRef, Ty};
use crate::{Result, error, unsupported};

/// What must be equal to a given type, for a function to be the one that is meant.
#[derive(Clone, Copy)]
enum Key {
    Receiver,
    /// The type that its `impl` is for.
    Subject,
}

/// A method, and what is done to the receiver to call it.
struct Pick {
    id: FnId,
    derefs: usize,
    borrow: Option<Mutability>,
    unsizes: bool,
}

impl Checker<'_, '_> {
    pub(super) fn method_call(&mut self, it: &syn::ExprMethodCall, hint: Hint) -> Result<Expr> {
        let receiver = self.expr(&it.receiver, None)?;
        let span = receiver.span.to(self.at(it.paren_token.span.close()));
        let (id, receiver) = self.method(receiver, &name(&it.method), self.at(it.method.span()))?;
        let generics = self.generics_of(id, it.turbofish.as_ref(), span)?;
        let args =
            [Argument::Ready(receiver)].into_iter().chain(it.args.iter().map(Argument::Written));
        self.call_function(id, generics, args.collect(), hint, span)
    }

    /// Unknowns for what `id` inherits, and then its own arguments as far as they are written.
    fn generics_of(
        &mut self,
        id: FnId,
        written: Option<&syn::AngleBracketedGenericArguments>,
        span: Span,
    ) -> Result<Vec<Ty>> {
        let mut args = self.solver.fresh_arguments(Owner::Function(id))?;
        if written.is_some() {
            args.truncate(self.items.generics(Owner::Function(id))?.inherited);
            let own = self.inside.own_arguments(id, written)?;
            args.extend(own.iter().map(|arg| self.filled(arg, span)));
        }
        Ok(args)
    }

    /// The method of this name, and the receiver as the method takes it.
    pub(super) fn method(
        &mut self,
        receiver: Expr,
        name: &str,
        span: Span,
    ) -> Result<(FnId, Expr)> {
        let mut steps = vec![self.settled(&receiver.ty, receiver.span)?];
        while let Some(target) = self.target_of(&steps[steps.len() - 1], steps.len(), span)? {
            steps.push(target);
        }
        let last = steps[steps.len() - 1].clone();
        let mut pick = self.pick(&steps, name)?;
        if pick.is_none() && matches!(last.head, Head::Unknown(_)) {
            self.settled(&last, receiver.span)?;
            self.solver.unify(&last, &Integer::I32.into(), span)?;
            steps = steps.iter().map(|ty| self.solver.shallow(ty)).collect();
            pick = self.pick(&steps, name)?;
        }
        let Some(pick) = pick else { return self.no_member(&steps, name, "method", span) };
        let mut receiver = self.deref_times(receiver, pick.derefs)?;
        let mut borrow = pick.borrow;
        if borrow.is_none() && steps[pick.derefs].head == Head::Ref(Mutability::Mutable) {
            (receiver, borrow) = (self.deref(receiver)?, Some(Mutability::Mutable));
        }
        receiver = match borrow {
            Some(Mutability::Mutable) => self.borrow(Borrow::TwoPhase, receiver)?,
            Some(_) => self.borrow(Borrow::Shared, receiver)?,
            None => receiver,
        };
        Ok((pick.id, if pick.unsizes { self.unsized_if_array(receiver) } else { receiver }))
    }

    fn pick(&mut self, steps: &[Ty], name: &str) -> Result<Option<Pick>> {
        let last = &steps[steps.len() - 1];
        let slice = (last.head == Head::Array).then(|| Head::Slice.of([last.args[0].clone()]));
        let types: Vec<_> = steps.iter().cloned().chain(slice).collect();
        let mut candidates = self.candidates(&types, name)?;
        candidates.retain(|&id| self.items.functions[id].is_method());
        for (index, ty) in types.iter().enumerate() {
            let (derefs, unsizes) = (index.min(steps.len() - 1), index == steps.len());
            if self.solver.is_unbound(ty) {
                break;
            }
            for borrow in [None, Some(Mutability::Immutable), Some(Mutability::Mutable)] {
                if borrow.is_none() && matches!(ty.head, Head::Str | Head::Slice) {
                    continue;
                }
                let adjusted = borrow.into_iter().fold(ty.clone(), Ty::reference);
                for &id in &candidates {
                    if self.fits(id, Key::Receiver, &adjusted)? {
                        return Ok(Some(Pick { id, derefs, borrow, unsizes }));
                    }
                }
            }
        }
        Ok(None)
    }

    /// The visible members of this name that any of `types` may have, in order of preference.
    fn candidates(&self, types: &[Ty], name: &str) -> Result<Vec<FnId>> {
        let (items, mut found, mut others) = (self.items, Vec::new(), Vec::new());
        for ty in types.iter().filter(|ty| !matches!(ty.head, Head::Unknown(_))) {
            found.extend(items.inherent_members(ty.head, name)?);
        }
        found.retain(|&id| items.is_visible(items.functions[id].visibility, self.inside.site));
        for &id in items.trait_members(name) {
            let Parent::Trait(of) = items.functions[id].parent else { continue };
            let is_assumed = types.iter().map(|ty| self.solver.is_assumed(ty, of));
            if is_assumed.collect::<Result<Vec<_>>>()?.contains(&true) {
                found.push(id);
            } else if self.enclosing_trait()? == Some(of) {
                others.insert(0, id);
            } else if items.is_in_scope(of, self.inside.site.scope) {
                others.push(id);
            }
        }
        found.extend(others);
        Ok(found)
    }

    /// The trait whose `impl` this body is in.
    fn enclosing_trait(&self) -> Result<Option<TraitId>> {
        let Some(Owner::Function(function)) = self.inside.owner else { return Ok(None) };
        let Parent::Impl(id) = self.items.functions[function].parent else { return Ok(None) };
        Ok(self.items.header(id)?.of.as_ref().map(|of| of.id))
    }

    /// What `key` is for `id`, in terms of its generics.
    fn key(&self, id: FnId, key: Key) -> Result<Ty> {
        Ok(match (key, self.items.functions[id].parent) {
            (Key::Receiver, _) => self.items.signature(id)?.params[0].clone(),
            (Key::Subject, Parent::Impl(parent)) => self.items.header(parent)?.ty.clone(),
            (Key::Subject, _) => Head::Param(0).into(),
        })
    }

    /// Whether the `key` of `id` can be `ty`, with its `impl` or its trait then applying.
    fn fits(&mut self, id: FnId, key: Key, ty: &Ty) -> Result<bool> {
        let (items, key) = (self.items, self.key(id, key)?);
        self.solver.probe(|solver| {
            let args = solver.fresh_arguments(Owner::Function(id))?;
            if !solver.try_unify(&key.substitute(&args), ty) {
                return Ok(false);
            }
            let needed: Vec<_> = match items.functions[id].parent {
                Parent::Impl(parent) => {
                    let all = items.predicates(Owner::Impl(parent))?;
                    all.iter().map(|it| it.substitute(&args)).collect()
                }
                Parent::Trait(of) => {
                    let args = args[..items.generics(Owner::Trait(of))?.params.len()].to_vec();
                    vec![Predicate::Implements(TraitRef { id: of, args })]
                }
                Parent::Free => Vec::new(),
            };
            solver.may_hold(&needed)
        })
    }

    /// The function or the constant `ty::name`, and its generic arguments.
    pub(super) fn member(
        &mut self,
        ty: &Ty,
        segment: &syn::PathSegment,
        span: Span,
    ) -> Result<(FnId, Vec<Ty>)> {
        let (types, name) = ([self.known(ty)?], name(&segment.ident));
        for id in self.candidates(&types, &name)? {
            if self.fits(id, Key::Subject, ty)? {
                let written = match &segment.arguments {
                    syn::PathArguments::AngleBracketed(written) => Some(written),
                    _ => None,
                };
                let mut args = self.generics_of(id, written, span)?;
                if ty.names_lifetime() {
                    take_parts(&self.key(id, Key::Subject)?, ty, &mut args);
                }
                self.solver.unify(&self.key(id, Key::Subject)?.substitute(&args), ty, span)?;
                return Ok((id, args));
            }
        }
        self.no_member(&types, &name, "function or constant", span)
    }

    /// Says why none of `types` has a member. What the library lacks may well be in Rust's.
    fn no_member<T>(&self, types: &[Ty], name: &str, what: &str, span: Span) -> Result<T> {
        let (items, shown) = (self.items, self.solver.show(&types[0]));
        for ty in types.iter().filter(|ty| !matches!(ty.head, Head::Unknown(_))) {
            for id in items.inherent_members(ty.head, name)? {
                let function = &items.functions[id];
                let is_hidden = !items.is_visible(function.visibility, self.inside.site);
                if is_hidden && function.site.origin != Origin::Library {
                    return error(format!("`{name}` is private"), span);
                }
            }
        }
        let is_library = |ty: &Ty| match ty.head {
            Head::Adt(id) => items.adts[id].site.origin == Origin::Library,
            Head::Box => types.len() == 1,
            head => !matches!(head, Head::Ref(_) | Head::Param(_)),
        };
        if types.iter().any(is_library) && items.trait_members(name).is_empty() {
            return unsupported(format!("the {what} `{name}` of `{shown}`"), span);
        }
        error(format!("`{shown}` has no {what} `{name}`"), span)
    }
}

/// Makes the part of `written` that stands where `header` has a parameter that parameter's argument.
/// Unifying them would lose the lifetimes that `written` names.
fn take_parts(header: &Ty, written: &Ty, args: &mut [Ty]) {
    match header.head {
        Head::Param(index) | Head::Region(Region::Param(index)) if written.names_lifetime() => {
            args[index as usize] = written.clone();
        }
        head if head == written.head && !head.binds() => {
            header.args.iter().zip(&written.args).for_each(|(a, b)| take_parts(a, b, args));
        }
        _ => {}
    }
}
