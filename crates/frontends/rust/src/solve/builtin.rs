//! The traits that types have without an `impl`: `Sized`, `Copy`, `Clone` and the `Fn` traits.

use midspan::Span;
use midspan::lambda::Mutability;

use super::Solver;
use super::select::{Outcome, Selection, Source};
use crate::Result;
use crate::declare::ParamKind;
use crate::ids::TraitId;
use crate::items::{KnownTrait, Owner};
use crate::types::{Calling, Head, Predicate, TraitRef, Ty};

impl Calling {
    pub(crate) const ALL: [Self; 3] = [Self::Fn, Self::FnMut, Self::FnOnce];

    pub(crate) fn known(self) -> KnownTrait {
        match self {
            Self::Fn => KnownTrait::Fn,
            Self::FnMut => KnownTrait::FnMut,
            Self::FnOnce => KnownTrait::FnOnce,
        }
    }
}

impl Solver<'_, '_> {
    /// Which of the `Fn` traits `id` is, if any.
    pub(crate) fn calling_of(&self, id: TraitId) -> Option<Calling> {
        Calling::ALL.into_iter().find(|it| self.items.known_trait(it.known()) == id)
    }

    /// The type of a call of `callee` with a tuple of arguments, as a projection.
    pub(crate) fn result_of(&self, callee: Ty, args: Ty) -> Ty {
        let assoc = self.items.traits[self.items.known_trait(KnownTrait::FnOnce)].types["Output"];
        Head::Projection(assoc).of([callee, args])
    }

    /// Decides `bound` by a built-in rule, if one covers it.
    pub(super) fn builtin(
        &mut self,
        bound: &TraitRef,
        subject: &Ty,
        nested: &mut Vec<Predicate>,
    ) -> Result<Option<Selection>> {
        let is = |known| self.items.known_trait(known) == bound.id;
        Ok(if is(KnownTrait::Sized) {
            let is_sized = !matches!(subject.head, Head::Str | Head::Slice);
            Some(if is_sized { Ok(Source::Builtin(None)) } else { Err(Outcome::Fails) })
        } else if is(KnownTrait::Copy) || is(KnownTrait::Clone) {
            self.duplicable(bound.id, is(KnownTrait::Copy), subject, nested)
        } else if let Some(calling) = self.calling_of(bound.id) {
            Some(self.callable(calling, subject, &bound.args[1], nested)?)
        } else {
            None
        })
    }

    /// `Copy` or `Clone`. The library has `Clone` for the types that it can write.
    fn duplicable(
        &mut self,
        id: TraitId,
        is_copy: bool,
        subject: &Ty,
        nested: &mut Vec<Predicate>,
    ) -> Option<Selection> {
        let parts = match subject.head {
            Head::Never | Head::Pointer | Head::Function(_) | Head::Constructor(_) => Vec::new(),
            Head::Closure(closure) => {
                let Some(closure) = self.items.closure(closure) else {
                    return Some(Err(Outcome::Undecided));
                };
                let captures = closure.captures.iter().map(|capture| {
                    let ty = capture.ty.substitute(&subject.args[2].args);
                    capture.by.into_iter().fold(ty, Ty::reference)
                });
                captures.collect()
            }
            _ if !is_copy => return None,
            Head::Int(_) | Head::Bool | Head::Char | Head::Unknown(_) => Vec::new(),
            Head::Ref(Mutability::Immutable) => Vec::new(),
            Head::Tuple => subject.args.to_vec(),
            Head::Array => vec![subject.args[0].clone()],
            _ => return None,
        };
        for part in parts {
            self.add(&Predicate::Implements(TraitRef { id, args: vec![part] }), nested);
        }
        Some(Ok(Source::Builtin(None)))
    }

    fn callable(
        &mut self,
        calling: Calling,
        subject: &Ty,
        args: &Ty,
        nested: &mut Vec<Predicate>,
    ) -> Result<Selection> {
        if let Some(target) = subject.target() {
            let needed = match subject.head {
                Head::Ref(Mutability::Immutable) => Calling::Fn,
                Head::Ref(_) if calling == Calling::Fn => return Ok(Err(Outcome::Fails)),
                Head::Ref(_) => Calling::FnMut,
                _ => calling,
            };
            let inner = self.bound(needed.known(), [target.clone(), args.clone()]);
            nested.push(Predicate::Implements(inner));
            let result = self.result_of(target.clone(), args.clone());
            return Ok(Ok(Source::Builtin(Some(self.flatten(&result, nested)))));
        }
        let Some(types) = self.declared_signature(subject, nested)? else {
            return Ok(Err(Outcome::Fails));
        };
        let types = self.opener()(&types);
        let types = self.flatten(&types, nested);
        if !self.try_unify(&types.args[0], args) {
            return Ok(Err(Outcome::Fails));
        }
        if let Head::Closure(id) = subject.head {
            match self.items.closure(id) {
                Some(closure) if closure.calling > calling => return Ok(Err(Outcome::Fails)),
                // Its body has yet to show how it can be called.
                None if calling != Calling::FnOnce => return Ok(Err(Outcome::Undecided)),
                _ => {}
            }
        }
        Ok(Ok(Source::Builtin(Some(types.args[1].clone()))))
    }

    /// A pair of the tuple of parameters and the result, if `callee` is a closure, a pointer or a name.
    fn declared_signature(
        &mut self,
        callee: &Ty,
        nested: &mut Vec<Predicate>,
    ) -> Result<Option<Ty>> {
        let pair = |params: &[Ty], result: &Ty, args: &[Ty]| {
            Head::Tuple.of([Head::Tuple.of(params.to_vec()), result.clone()]).substitute(args)
        };
        Ok(Some(match callee.head {
            Head::Closure(_) => Head::Tuple.of(callee.args[..2].to_vec()),
            Head::Pointer => {
                let (params, result) = callee.args.split_at(callee.args.len() - 1);
                Head::Tuple.of([Head::Tuple.of(params.to_vec()), result[0].clone()])
            }
            Head::Constructor(variant) => {
                let made = self.shallow(&callee.args[0]);
                let Head::Adt(id) = made.head else { return Ok(None) };
                let itself = made.head.of(self.items.generics(Owner::Adt(id))?.identity());
                pair(&self.items.field_types(id, variant)?, &itself, &made.args)
            }
            Head::Function(id) => {
                // Each call chooses the function's own lifetimes anew.
                let (generics, mut args) =
                    (self.items.generics(Owner::Function(id))?, callee.args.to_vec());
                for arg in args[generics.inherited..].iter_mut().filter(|arg| arg.is_region()) {
                    *arg = self.fresh_argument(ParamKind::Lifetime);
                }
                for predicate in self.items.predicates(Owner::Function(id))?.iter() {
                    self.add(&predicate.substitute(&args), nested);
                }
                let signature = self.items.signature(id)?;
                pair(&signature.params, &signature.result, &args)
            }
            _ => return Ok(None),
        }))
    }

    /// The parameters and the result of a closure, a pointer or a name.
    pub(crate) fn signature_of(
        &mut self,
        callee: &Ty,
        span: Span,
    ) -> Result<Option<(Vec<Ty>, Ty)>> {
        let mut nested = Vec::new();
        let Some(types) = self.declared_signature(callee, &mut nested)? else { return Ok(None) };
        self.enqueue(nested, span, 0);
        let types = self.normalise(&types, span);
        Ok(Some((types.args[0].args.to_vec(), types.args[1].clone())))
    }
}
