//! Reads signatures and the headers of `impl`s, which add to the written generics as they go: a
//! parameter for each elided lifetime, and for each `impl Trait` among the arguments.

use std::mem;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::arguments::Omitted;
use super::reader::{Elided, Position, Reader};
use super::{Generics, Header, Opaque, ParamKind, Signature};
use crate::ids::{FnId, ImplId, OpaqueId};
use crate::items::{FunctionSyntax, Items, Owner, Parent};
use crate::parse::mutability;
use crate::types::{Head, Holds, Predicate, Region, Ty};
use crate::{Result, error, unsupported};

/// A signature or a header, and what comes of reading it.
pub(super) struct Declared<T> {
    pub(super) types: Rc<T>,
    pub(super) generics: Rc<Generics>,
    /// The bounds of each `impl Trait` among the arguments.
    pub(super) implied: Vec<Predicate>,
}

pub(super) fn function(items: &Items, id: FnId) -> Result<Declared<Signature>> {
    let (mut reader, inherited) = start(items, Owner::Function(id))?;
    let signature = match items.functions[id].syntax {
        FunctionSyntax::Function(written, _) => reader.signature(id, written)?,
        FunctionSyntax::Constant(ty, _) => {
            reader.elided = Elided::Is(Region::Static);
            Signature { params: Vec::new(), result: reader.ty(ty)? }
        }
    };
    Ok(reader.declared(signature, inherited))
}

pub(super) fn header(items: &Items, id: ImplId) -> Result<Declared<Header>> {
    let (mut reader, inherited) = start(items, Owner::Impl(id))?;
    let written = items.impls[id].syntax;
    let ty = reader.ty(&written.self_ty)?;
    reader.this = Some(ty.clone());
    let mut of = None;
    if let Some((path, _)) = &written.trait_ {
        let count = path.segments.len();
        let (id, last) = (reader.trait_named(path, count)?, &path.segments[count - 1]);
        reader.angled(last)?;
        of = Some(reader.trait_ref(id, ty.clone(), last, Omitted::Defaults)?.0);
    }
    Ok(reader.declared(Header { ty, of }, inherited))
}

/// A reader that has the written generics of `owner`, and how many of those are inherited.
fn start<'a, 's>(items: &'a Items<'s>, owner: Owner) -> Result<(Reader<'a, 's>, usize)> {
    let Generics { params, inherited } = items.named_generics(owner)?;
    Ok((Reader { params, elided: Elided::Fresh, ..Reader::of(items, owner) }, inherited))
}

impl Reader<'_, '_> {
    fn declared<T>(self, types: T, inherited: usize) -> Declared<T> {
        let generics = Rc::new(Generics { params: self.params, inherited });
        Declared { types: Rc::new(types), generics, implied: self.implied }
    }

    fn signature(&mut self, id: FnId, written: &syn::Signature) -> Result<Signature> {
        let receiver = written.receiver().map(|it| self.receiver(it)).transpose()?;
        self.position = Position::Argument;
        let others = self.inputs(written.inputs.iter().filter_map(|input| match input {
            syn::FnArg::Typed(it) => Some(&*it.ty),
            syn::FnArg::Receiver(_) => None,
        }))?;
        if let Some(receiver) = receiver.as_ref().filter(|it| matches!(it.head, Head::Ref(_)))
            && written.receiver().is_some_and(|it| !matches!(it.kind, syn::ReceiverKind::Value))
            && let Head::Region(region) = receiver.args[0].head
        {
            self.elided = Elided::Is(region);
        }
        self.position = Position::Result(id);
        let result = self.output(&written.output)?;
        Ok(Signature { params: receiver.into_iter().chain(others).collect(), result })
    }

    fn receiver(&mut self, written: &syn::Receiver) -> Result<Ty> {
        let span = self.site.spans.at(written.self_token.span);
        if self.owners().count() == 1 {
            return error("`self` is outside an `impl`", span);
        }
        let this = self.self_type(span)?;
        match &written.kind {
            syn::ReceiverKind::Value => Ok(this),
            syn::ReceiverKind::Reference(_, lifetime, keyword) => {
                Ok(Head::Ref(mutability(keyword))
                    .of([self.lifetime(lifetime.as_ref(), span)?, this]))
            }
            syn::ReceiverKind::Typed(_, ty) => {
                let (ty, this) = (self.ty(ty)?, this.erased());
                let mut targets = std::iter::successors(Some(&ty), |it| it.target());
                match targets.any(|it| it.erased() == this) {
                    true => Ok(ty),
                    false => error("`self` must be `Self`, behind references or boxes", span),
                }
            }
            _ => unsupported("this kind of `self`", span),
        }
    }

    pub(super) fn impl_trait(&mut self, written: &syn::TypeImplTrait) -> Result<Ty> {
        let span = self.site.spans.at(written.impl_token.span);
        let (outer, mut bounds) = (mem::take(&mut self.seen), Vec::new());
        match self.position {
            Position::Argument => {
                let ty = Head::Param(self.add_param("impl Trait", ParamKind::Type)).into();
                self.bounds(&ty, &written.bounds, &mut bounds)?;
                self.implied.append(&mut bounds);
                self.seen = outer;
                Ok(ty)
            }
            Position::Result(owner) => {
                let opaques = &self.items.declarations.opaques;
                let id = opaques.borrow_mut().push(Rc::new(Opaque { owner, bounds: Vec::new() }));
                // Its arguments depend on the bounds, so the bounds are read of a bare head.
                self.bounds(&Head::Opaque(id).into(), &written.bounds, &mut bounds)?;
                let is_other = |ty: &Ty| matches!(ty.head, Head::Opaque(other) if other != id);
                let is_nested =
                    bounds.iter().flat_map(Predicate::types).flat_map(Ty::walk).any(is_other);
                if is_nested && matches!(self.items.functions[owner].parent, Parent::Trait(_)) {
                    return unsupported("`impl Trait` inside another, in a trait", span);
                }
                let ty = Head::Opaque(id).of(self.captured(owner, &bounds));
                let bounds = bounds.iter().map(|it| it.map(|part| complete(part, id, &ty)));
                opaques.borrow_mut()[id] = Rc::new(Opaque { owner, bounds: bounds.collect() });
                self.seen.extend(outer);
                Ok(ty)
            }
            Position::Other => error("`impl Trait` is only for arguments and results", span),
        }
    }

    /// The arguments of an opaque type: every type, and the lifetimes that its bounds mention.
    /// In a trait or in an `impl` of one, it has all lifetimes.
    fn captured(&self, owner: FnId, bounds: &[Predicate]) -> Vec<Ty> {
        let identity = Generics { params: self.params.clone(), inherited: 0 }.identity();
        match self.items.functions[owner].parent {
            Parent::Trait(_) => return identity,
            Parent::Impl(id) if self.items.impls[id].syntax.trait_.is_some() => return identity,
            _ => {}
        }
        let mut mentioned: FxHashSet<_> = self.seen.iter().map(|&it| Head::Region(it)).collect();
        for bound in bounds {
            bound.map(|ty| {
                mentioned.extend(ty.walk().map(|part| part.head));
                ty.clone()
            });
        }
        let argument = |ty: Ty| match ty.head {
            Head::Region(_) if !mentioned.contains(&ty.head) => Region::Static.into(),
            _ => ty,
        };
        identity.into_iter().map(argument).collect()
    }
}

/// `ty`, with `whole` wherever the opaque type `id` is.
fn complete(ty: &Ty, id: OpaqueId, whole: &Ty) -> Ty {
    match ty.head {
        _ if !ty.holds(Holds::Alias) => ty.clone(),
        Head::Opaque(own) if own == id => whole.clone(),
        _ => ty.map(|arg| complete(arg, id, whole)),
    }
}
