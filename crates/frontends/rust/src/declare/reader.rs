//! Reads written types and lifetimes.
//!
//! A parameter's name is looked for in the syntax of the generics in scope, because an item's
//! [`Generics`](super::Generics) are only complete once its signature or header has been read.

use std::{iter, mem};

use midspan::borrows::Integer;
use midspan::{Span, descend};

use super::{Inside, Param, ParamKind};
use crate::ids::FnId;
use crate::items::{Items, Owner, Site};
use crate::parse::{mutability, name};
use crate::types::{Head, MAX_SIZE, Predicate, Region, Ty};
use crate::{Result, error, unsupported};

pub(super) struct Reader<'a, 's> {
    pub(super) items: &'a Items<'s>,
    pub(super) site: Site,
    pub(super) owner: Option<Owner>,
    pub(super) is_in_body: bool,
    pub(super) elided: Elided,
    pub(super) position: Position,
    pub(super) binder: Binder,
    /// `Self`, while the header that defines it is being read.
    pub(super) this: Option<Ty>,
    /// The generics so far, while a signature or a header is being read.
    pub(super) params: Vec<Param>,
    /// The bounds of each `impl Trait` among the arguments.
    pub(super) implied: Vec<Predicate>,
    /// The lifetimes that have been written or elided, for the rule of elision.
    pub(super) seen: Vec<Region>,
}

/// What a lifetime that is left out stands for.
#[derive(Clone, Copy)]
pub(super) enum Elided {
    /// A new parameter.
    Fresh,
    /// A new bound lifetime.
    Bound,
    Is(Region),
    Refused,
}

/// What `impl Trait` means.
#[derive(Clone, Copy)]
pub(super) enum Position {
    Argument,
    Result(FnId),
    Other,
}

/// The bound lifetimes of the nearest function pointer or predicate.
#[derive(Clone, Default)]
pub(super) struct Binder {
    names: Vec<(String, Numbering)>,
    pub(super) count: u32,
}

#[derive(Clone, Copy)]
enum Numbering {
    Unused,
    Is(u32),
    /// It belongs to a binder further out, which a type has no way to refer to.
    Outer,
}

impl Binder {
    pub(super) fn declare(&mut self, written: Option<&syn::BoundLifetimes>) {
        for param in written.iter().flat_map(|it| &it.lifetimes) {
            self.names.push((name(ident_of(param)), Numbering::Unused));
        }
    }

    fn inner(&self) -> Self {
        let names = self.names.iter().map(|(name, _)| (name.clone(), Numbering::Outer));
        Self { names: names.collect(), count: 0 }
    }

    fn fresh(&mut self) -> u32 {
        self.count += 1;
        self.count - 1
    }
}

pub(super) fn ident_of(param: &syn::GenericParam) -> &syn::Ident {
    match param {
        syn::GenericParam::Lifetime(it) => &it.lifetime.ident,
        syn::GenericParam::Type(it) => &it.ident,
        syn::GenericParam::Const(it) => &it.ident,
    }
}

pub(super) fn limited(ty: Ty, span: impl FnOnce() -> Span) -> Result<Ty> {
    match ty.size > MAX_SIZE {
        true => unsupported(format!("a type of more than {MAX_SIZE} parts"), span()),
        false => Ok(ty),
    }
}

impl<'a, 's> Reader<'a, 's> {
    pub(super) fn new(Inside { items, site, owner }: Inside<'a, 's>) -> Self {
        Self {
            items,
            site,
            owner,
            is_in_body: false,
            elided: Elided::Refused,
            position: Position::Other,
            binder: Binder::default(),
            this: None,
            params: Vec::new(),
            implied: Vec::new(),
            seen: Vec::new(),
        }
    }

    /// A reader for the declaration of `owner`.
    pub(super) fn of(items: &'a Items<'s>, owner: Owner) -> Self {
        Self::new(Inside { items, site: items.place_of(owner).0, owner: Some(owner) })
    }

    pub(super) fn span(&self, ident: &syn::Ident) -> Span {
        self.site.spans.at(ident.span())
    }

    /// The items whose generics are in scope, innermost first.
    pub(super) fn owners(&self) -> impl Iterator<Item = Owner> + use<'a, 's> {
        let items = self.items;
        iter::successors(self.owner, move |&owner| items.parent_of(owner))
    }

    /// The index and the syntax of the lifetime, or else the type or constant, that has this name.
    pub(super) fn param(
        &self,
        wanted: &str,
        is_lifetime: bool,
    ) -> Result<Option<(u32, &'s syn::GenericParam)>> {
        for owner in self.owners() {
            let written = self.items.written_generics(owner).into_iter().flat_map(|it| &it.params);
            let found = written.zip(0..).find(|(param, _)| {
                matches!(param, syn::GenericParam::Lifetime(_)) == is_lifetime
                    && ident_of(param) == wanted
            });
            if let Some((param, index)) = found {
                return Ok(Some((self.items.first_written(owner)? + index, param)));
            }
        }
        Ok(None)
    }

    pub(super) fn self_type(&self, span: Span) -> Result<Ty> {
        match (&self.this, self.owners().last()) {
            (Some(this), _) => Ok(this.clone()),
            (_, Some(Owner::Trait(_))) => Ok(Head::Param(0).into()),
            (_, Some(Owner::Impl(id))) => Ok(self.items.header(id)?.ty.clone()),
            (_, Some(owner @ Owner::Adt(id))) => {
                Ok(Head::Adt(id).of(self.items.generics(owner)?.identity()))
            }
            _ => error("there is no `Self` here", span),
        }
    }

    /// `span` is where the lifetime would be, if it is left out.
    pub(super) fn lifetime(&mut self, written: Option<&syn::Lifetime>, span: Span) -> Result<Ty> {
        let region = match (written.filter(|it| it.ident != "_"), self.elided) {
            (Some(written), _) => self.named_lifetime(written)?,
            (None, Elided::Fresh) => Region::Param(self.add_param("'_", ParamKind::Lifetime)),
            (None, Elided::Bound) => Region::Bound(self.binder.fresh()),
            (None, Elided::Is(region)) => region,
            (None, Elided::Refused) => return error("this reference needs a lifetime", span),
        };
        self.seen.push(region);
        Ok(region.into())
    }

    pub(super) fn written_lifetime(&mut self, written: &syn::Lifetime) -> Result<Ty> {
        self.lifetime(Some(written), self.span(&written.ident))
    }

    fn named_lifetime(&mut self, written: &syn::Lifetime) -> Result<Region> {
        let (wanted, spans) = (name(&written.ident), self.site.spans);
        if wanted == "static" {
            return Ok(Region::Static);
        }
        if let Some(index) = self.binder.names.iter().rposition(|(name, _)| *name == wanted) {
            let number = match self.binder.names[index].1 {
                Numbering::Is(number) => number,
                Numbering::Unused => self.binder.fresh(),
                Numbering::Outer => {
                    let what = "a bound lifetime inside another function pointer";
                    return unsupported(what, spans.of(written));
                }
            };
            self.binder.names[index].1 = Numbering::Is(number);
            return Ok(Region::Bound(number));
        }
        match self.param(&wanted, true)? {
            Some((index, _)) => Ok(Region::Param(index)),
            None => error(format!("the lifetime `{written}` is not declared"), spans.of(written)),
        }
    }

    /// Adds a parameter that is not written among the generics, and gives its index.
    pub(super) fn add_param(&mut self, name: &str, kind: ParamKind) -> u32 {
        self.params.push(Param { name: name.into(), kind });
        self.params.len() as u32 - 1
    }

    pub(super) fn ty(&mut self, written: &syn::Type) -> Result<Ty> {
        let ty = descend(|| self.any_size(written))?;
        limited(ty, || self.site.spans.of(written))
    }

    fn any_size(&mut self, written: &syn::Type) -> Result<Ty> {
        use syn::Type;
        let spans = self.site.spans;
        let refuse = |what| unsupported(what, spans.of(written));
        Ok(match written {
            Type::Paren(it) => self.ty(&it.elem)?,
            Type::Never(_) => Head::Never.into(),
            Type::Tuple(it) => {
                Head::Tuple.of(it.elems.iter().map(|it| self.ty(it)).collect::<Result<Vec<_>>>()?)
            }
            Type::Reference(it) => {
                let lifetime = self.lifetime(it.lifetime.as_ref(), spans.at(it.and_token.span))?;
                Head::Ref(mutability(&it.mutability)).of([lifetime, self.ty(&it.elem)?])
            }
            Type::Slice(it) => Head::Slice.of([self.ty(&it.elem)?]),
            Type::Array(it) => {
                let element = self.ty(&it.elem)?;
                Head::Array.of([element, self.constant(&it.len, Head::Int(Integer::Usize))?])
            }
            Type::Path(it) => self.type_path(it.qself.as_ref(), &it.path)?,
            Type::FnPtr(it) if it.unsafety.is_some() => return refuse("an `unsafe` function"),
            Type::FnPtr(it) if it.variadic.is_some() => return refuse("a variadic function"),
            Type::FnPtr(it) => self.pointer(it)?,
            Type::ImplTrait(it) => self.impl_trait(it)?,
            Type::Infer(_) => self.hole(spans.of(written))?,
            Type::TraitObject(_) => return refuse("`dyn`"),
            Type::Ptr(_) => return refuse("a raw pointer"),
            Type::Macro(_) => return refuse("a macro as a type"),
            _ => return refuse("this kind of type"),
        })
    }

    pub(super) fn hole(&self, span: Span) -> Result<Ty> {
        match self.is_in_body {
            true => Ok(Head::Hole.into()),
            false => error("an item must say its types", span),
        }
    }

    fn pointer(&mut self, written: &syn::TypeFnPtr) -> Result<Ty> {
        let inner = self.binder.inner();
        let outer = mem::replace(&mut self.binder, inner);
        self.binder.declare(written.lifetimes.as_ref());
        let (params, result) = self.arrow(written.inputs.iter(), &written.output)?;
        self.binder = outer;
        Ok(Head::Pointer.of(params.into_iter().chain([result])))
    }

    /// Reads `(A, B) -> R`, whose elided lifetimes belong to the current binder.
    pub(super) fn arrow<'w>(
        &mut self,
        inputs: impl Iterator<Item = &'w syn::NamedArg>,
        output: &syn::ReturnType,
    ) -> Result<(Vec<Ty>, Ty)> {
        let outer = (self.elided, mem::take(&mut self.seen));
        self.elided = Elided::Bound;
        let params = self.inputs(inputs.map(|it| &it.ty))?;
        let result = self.output(output)?;
        (self.elided, self.seen) = outer;
        Ok((params, result))
    }

    /// Reads the types of parameters, and sets what the result's elided lifetimes stand for: the
    /// only lifetime of the only parameter that has any.
    pub(super) fn inputs<'w>(
        &mut self,
        written: impl Iterator<Item = &'w syn::Type>,
    ) -> Result<Vec<Ty>> {
        let (mut types, mut candidates) = (Vec::new(), Vec::new());
        for ty in written {
            self.seen.clear();
            types.push(self.ty(ty)?);
            self.seen.dedup();
            candidates.append(&mut self.seen);
        }
        self.elided = if let [only] = candidates[..] { Elided::Is(only) } else { Elided::Refused };
        Ok(types)
    }

    pub(super) fn output(&mut self, written: &syn::ReturnType) -> Result<Ty> {
        match written {
            syn::ReturnType::Default => Ok(Ty::unit()),
            syn::ReturnType::Type(_, ty) => self.ty(ty),
        }
    }
}
