//! Reads paths: as types, as values, and before braces.

use midspan::Span;
use syn::{GenericParam, PathSegment};

use super::Named;
use super::arguments::Omitted;
use super::reader::Reader;
use crate::ids::{AdtId, TraitId};
use crate::items::{Def, Form, Origin, Owner, Space};
use crate::parse::name;
use crate::types::{Head, Region, TraitRef, Ty};
use crate::{Result, error, unsupported};

/// What the first segments of a path stand for.
enum Start {
    Def(Def),
    /// A parameter, `Self`, or the `T` of `<T>::name`.
    Type(Ty),
    /// `<T as Trait>`.
    Qualified(TraitRef),
}

impl Reader<'_, '_> {
    /// The start of a path, and how many segments it takes.
    fn start(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        space: Space,
    ) -> Result<(Start, usize)> {
        let count = path.segments.len();
        if let Some(qself) = qself {
            let ty = self.ty(&qself.ty)?;
            let Some(last) = qself.position.checked_sub(1) else { return Ok((Start::Type(ty), 0)) };
            let is_value = space == Space::Value && qself.position + 1 == count;
            let omitted = if is_value { Omitted::Holes } else { Omitted::Defaults };
            let id = self.trait_named(path, qself.position)?;
            let (bound, _) = self.trait_ref(id, ty, &path.segments[last], omitted)?;
            return Ok((Start::Qualified(bound), qself.position));
        }
        let first = &path.segments[0];
        if path.leading_colon.is_none() {
            let ty = match self.param(&name(&first.ident), false)? {
                Some((index, GenericParam::Type(_))) if space == Space::Type || count > 1 => {
                    Some(Head::Param(index).into())
                }
                _ if first.ident == "Self" => Some(self.self_type(self.span(&first.ident))?),
                _ => None,
            };
            if let Some(ty) = ty {
                self.no_arguments(first)?;
                return Ok((Start::Type(ty), 1));
            }
        }
        let (def, index) = self.items.resolve_path(self.site, path, count, space)?;
        path.segments.iter().take(index).try_for_each(|module| self.no_arguments(module))?;
        Ok((Start::Def(def), index + 1))
    }

    /// The trait that the first `count` segments of a path name.
    pub(super) fn trait_named(&self, path: &syn::Path, count: usize) -> Result<TraitId> {
        let last = &path.segments[count - 1].ident;
        match self.items.resolve_path(self.site, path, count, Space::Type)? {
            (Def::Trait(id), index) if index + 1 == count => Ok(id),
            _ => error(format!("`{last}` is not a trait"), self.span(last)),
        }
    }

    /// The type that the first `count` segments stand for, given their start.
    fn finish(
        &mut self,
        (start, mut taken): (Start, usize),
        path: &syn::Path,
        count: usize,
        omitted: Omitted,
    ) -> Result<Ty> {
        let is_self = taken == 1 && path.segments[0].ident == "Self";
        let mut ty = match start {
            Start::Type(ty) => ty,
            Start::Def(def) => self.instance(def, &path.segments[taken - 1], omitted)?,
            Start::Qualified(bound) => {
                let segment = &path.segments[taken];
                taken += 1;
                self.no_arguments(segment)?;
                self.projection(&bound, &segment.ident)?
            }
        };
        for index in taken..count {
            let segment = &path.segments[index];
            self.no_arguments(segment)?;
            ty = self.associated(&ty, is_self && index == 1, &segment.ident)?;
        }
        Ok(ty)
    }

    pub(super) fn type_path(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path) -> Result<Ty> {
        let start = self.start(qself, path, Space::Type)?;
        self.finish(start, path, path.segments.len(), Omitted::Defaults)
    }

    pub(super) fn value<'p>(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &'p syn::Path,
    ) -> Result<Named<'p>> {
        let count = path.segments.len();
        let last = &path.segments[count - 1];
        let span = self.span(&last.ident);
        if let (None, Some(ident)) = (qself, path.get_ident())
            && let Some(named) = self.lone_value(&name(ident), span)?
        {
            return Ok(named);
        }
        let (ty, variant) = match self.start(qself, path, Space::Value)? {
            (Start::Def(Def::Function(id)), _) => {
                let written = self.angled(last)?;
                return Ok(Named::Function(id, self.own_arguments(id, written)?));
            }
            (Start::Def(Def::Variant(id, variant)), taken) if taken == count => {
                (self.instance(Def::Adt(id), last, Omitted::Holes)?, variant)
            }
            (Start::Def(Def::Trait(id)), taken) if taken + 1 == count => {
                let segment = &path.segments[taken - 1];
                let (bound, _) = self.trait_ref(id, Head::Hole.into(), segment, Omitted::Holes)?;
                return self.trait_member(bound, last);
            }
            (Start::Qualified(bound), taken) if taken + 1 == count => {
                return self.trait_member(bound, last);
            }
            (Start::Type(ty), taken) if taken == count && self.is_struct(&ty) => (ty, 0),
            (_, taken) if taken == count => {
                return error(format!("`{}` is not a value", last.ident), span);
            }
            start => {
                let ty = self.finish(start, path, count - 1, Omitted::Holes)?;
                match self.variant(&ty, last)? {
                    Some(found) => found,
                    None => return Ok(Named::Member(ty, last)),
                }
            }
        };
        if matches!(ty.head, Head::Adt(id) if self.is_braced(id, variant)) {
            return error(format!("`{}` needs its fields in braces", last.ident), span);
        }
        Ok(Named::Variant(ty, variant))
    }

    /// What a lone name is in the namespace of values, if it is anything.
    pub(super) fn lone_value(&mut self, name: &str, span: Span) -> Result<Option<Named<'static>>> {
        if let Some((index, GenericParam::Const(param))) = self.param(name, false)? {
            let head = self.items.constant_type(param, self.site)?;
            return Ok(Some(Named::Generic(Head::Param(index).into(), head)));
        }
        Ok(match self.items.lexical(self.site.scope, name, Space::Value) {
            Some(Def::Function(id)) => Some(Named::Function(id, self.own_arguments(id, None)?)),
            Some(Def::Variant(id, variant)) if !self.is_braced(id, variant) => {
                let args =
                    self.arguments(Owner::Adt(id), Vec::new(), None, Omitted::Holes, span)?;
                Some(Named::Variant(Head::Adt(id).of(args), variant))
            }
            _ => None,
        })
    }

    /// The type and the variant that a path before braces stands for.
    pub(super) fn braced(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
    ) -> Result<(Ty, u32)> {
        let count = path.segments.len();
        let last = &path.segments[count - 1];
        let ty = match self.start(qself, path, Space::Type)? {
            (Start::Def(Def::Variant(id, variant)), taken) if taken == count => {
                return Ok((self.instance(Def::Adt(id), last, Omitted::Holes)?, variant));
            }
            start @ (Start::Def(_) | Start::Type(_), _) if start.1 < count => {
                let is_self = count == 2 && path.segments[0].ident == "Self";
                let ty = self.finish(start, path, count - 1, Omitted::Holes)?;
                if let Some(found) = self.variant(&ty, last)? {
                    return Ok(found);
                }
                self.associated(&ty, is_self, &last.ident)?
            }
            start => self.finish(start, path, count, Omitted::Holes)?,
        };
        let ty = self.as_given(ty)?;
        match self.is_struct(&ty) {
            true => Ok((ty, 0)),
            false => error(format!("`{}` is not a struct", last.ident), self.span(&last.ident)),
        }
    }

    /// The value of `ty`, if it is an associated type that the enclosing `impl` defines.
    fn as_given(&self, ty: Ty) -> Result<Ty> {
        if let (Head::Projection(assoc), Some(Owner::Impl(id))) = (ty.head, self.owners().last())
            && let Some(of) = &self.items.header(id)?.of
            && of.id == self.items.assocs[assoc].owner
            && *of.args == *ty.args
        {
            return self.items.assoc_value(id, assoc);
        }
        Ok(ty)
    }

    fn is_struct(&self, ty: &Ty) -> bool {
        matches!(ty.head, Head::Adt(id) if !self.items.adts[id].is_enum)
    }

    fn is_braced(&self, id: AdtId, variant: u32) -> bool {
        self.items.adts[id].variants[variant as usize].form == Form::Braced
    }

    /// The variant of `ty` that a segment names, if it names one.
    fn variant(&mut self, ty: &Ty, segment: &PathSegment) -> Result<Option<(Ty, u32)>> {
        let ty = self.as_given(ty.clone())?;
        let Head::Adt(id) = ty.head else { return Ok(None) };
        let Some(&variant) = self.items.adts[id].variant_named.get(&name(&segment.ident)) else {
            return Ok(None);
        };
        let is_open = |arg: &Ty| matches!(arg.head, Head::Hole | Head::Region(Region::Erased));
        if !segment.arguments.is_none() && ty.args.iter().all(is_open) {
            return Ok(Some((self.instance(Def::Adt(id), segment, Omitted::Holes)?, variant)));
        }
        self.no_arguments(segment)?;
        Ok(Some((ty, variant)))
    }

    fn trait_member(&mut self, bound: TraitRef, segment: &PathSegment) -> Result<Named<'static>> {
        let Some(&id) = self.items.traits[bound.id].functions.get(&name(&segment.ident)) else {
            return self.lacks(bound.id, &segment.ident);
        };
        let (mut args, written) = (bound.args, self.angled(segment)?);
        args.extend(self.own_arguments(id, written)?);
        Ok(Named::Function(id, args))
    }

    /// Refuses a member that a trait does not have. Rust's own library may have it.
    pub(super) fn lacks<T>(&self, id: TraitId, member: &syn::Ident) -> Result<T> {
        let (of, span) = (&self.items.traits[id], self.span(member));
        match of.site.origin {
            Origin::Library => unsupported(format!("`{}::{member}`", of.name), span),
            _ => error(format!("`{}` has no `{member}`", of.name), span),
        }
    }
}
