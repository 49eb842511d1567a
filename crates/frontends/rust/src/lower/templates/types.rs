//! The types of templates.
//!
//! There is one data type for each erased type, and its arguments are the lifetimes of that type
//! from left to right. So `Vec<(&'a str, &'b T)>` becomes `D<'a, 'b>`. A type of which nothing is
//! known, such as a parameter, has no variants, which makes it invariant in its lifetimes.

use midspan::borrows::{Builder, DataId, Integer, Type, Variant};
use midspan::{Span, descend};
use rustc_hash::FxHashMap;

use super::regions::{Solution, number, regions_of};
use super::{Template, lifetime};
use crate::items::{KnownAdt, Origin, Owner};
use crate::lower::data::{self, Layout};
use crate::types::{Head, Holds, MAX_SIZE, Region, Ty};
use crate::{Result, unsupported};

/// The length of an array whose length is a parameter. No pattern can tell its elements apart.
const ANY_LENGTH: u64 = 2;

impl Template<'_, '_> {
    /// `ty`, in which each closure has a fourth argument: a tuple of the types of its fields.
    pub(super) fn expand(&self, ty: &Ty) -> Ty {
        match ty.head {
            _ if !ty.holds(Holds::Closure) => ty.clone(),
            Head::Closure(id) if ty.args.len() == 3 && ty.size <= MAX_SIZE => {
                let generics = ty.args[2].erased();
                let fields = Head::Tuple.of(data::capture_types(self.items, id, &generics.args));
                descend(|| ty.head.of(ty.args.iter().chain([&fields]).map(|it| self.expand(it))))
            }
            _ => ty.map(|arg| self.expand(arg)),
        }
    }

    /// `ty`, expanded, in which each [anchored](Self::is_anchored) type has the function's anchors
    /// as further arguments. The solver must not be given such a type.
    pub(super) fn complete(&self, ty: &Ty) -> Ty {
        self.anchor(&self.expand(ty))
    }

    fn anchor(&self, ty: &Ty) -> Ty {
        if self.anchors.is_empty() || !ty.walk().any(|it| matches!(it.head, Head::Param(_))) {
            return ty.clone();
        }
        let ty = ty.map(|arg| self.anchor(arg));
        match self.is_anchored(&ty) {
            true => {
                ty.head.of(ty.args.iter().cloned().chain(self.anchors.iter().map(|&it| it.into())))
            }
            false => ty,
        }
    }

    /// `ty` as it was before it was [anchored](Self::anchor).
    fn unanchor(&self, ty: &Ty) -> Ty {
        if self.anchors.is_empty() {
            return ty.clone();
        }
        let own = ty.args.len() - if self.is_anchored(ty) { self.anchors.len() } else { 0 };
        descend(|| ty.head.of(ty.args[..own].iter().map(|arg| self.unanchor(arg))))
    }

    /// Whether a field of `ty` may be an associated type of a parameter, and so have a lifetime that
    /// `ty` is not written with. That takes a bound, and the library's fields are private.
    fn is_anchored(&self, ty: &Ty) -> bool {
        let Head::Adt(id) = ty.head else { return false };
        self.items.adts[id].site.origin == Origin::User
            && self.items.predicates(Owner::Adt(id)).is_ok_and(|all| !all.is_empty())
            && ty.walk().any(|it| matches!(it.head, Head::Param(_)))
    }

    /// An erased type of the tree, as the IR has it.
    pub(in crate::lower) fn local_type(
        &mut self,
        out: &mut Builder,
        ty: &Ty,
        span: Span,
    ) -> Result<Type> {
        if let Some(known) = self.local_types.get(ty) {
            return Ok(known.clone());
        }
        let converted = self.convert(out, &self.complete(ty).erased(), span)?;
        self.local_types.insert(ty.clone(), converted.clone());
        Ok(converted)
    }

    /// A normal, [complete](Self::complete) type, as the IR has it.
    pub(super) fn convert(&mut self, out: &mut Builder, ty: &Ty, span: Span) -> Result<Type> {
        if ty.size > MAX_SIZE {
            return unsupported("a type of more than 2,000 parts", span);
        }
        let option = self.items.known_adt(KnownAdt::Option);
        let mut part = |ty: &Ty| descend(|| self.convert(out, ty, span));
        Ok(match ty.head {
            Head::Int(integer) => Type::Int(integer),
            Head::Bool => Type::Bool,
            Head::Char => Type::Char,
            Head::Str => Type::Slice(Type::Int(Integer::U8).into()),
            Head::Never | Head::Function(_) | Head::Constructor(_) => Type::unit(),
            Head::Tuple => Type::Tuple(ty.args.iter().map(part).collect::<Result<_>>()?),
            Head::Pointer => Type::Function(ty.args.iter().map(part).collect::<Result<_>>()?),
            Head::Box => Type::Box(part(&ty.args[0])?.into()),
            Head::Slice => Type::Slice(part(&ty.args[0])?.into()),
            Head::Ref(mutability) if let Head::Region(region) = ty.args[0].head => {
                Type::Ref(lifetime(region), mutability, part(&ty.args[1])?.into())
            }
            Head::Array => {
                let length =
                    if let Head::Const(it) = ty.args[1].head { it as u64 } else { ANY_LENGTH };
                Type::Array(part(&ty.args[0])?.into(), length)
            }
            Head::Adt(id) if id == option => Type::Option(part(&ty.args[0])?.into()),
            _ => {
                let args = regions_of(ty).into_iter().map(|it| Type::Lifetime(lifetime(it)));
                Type::Data(self.data(out, ty.erased(), span)?, args.collect())
            }
        })
    }

    fn data(&mut self, out: &mut Builder, ty: Ty, span: Span) -> Result<DataId> {
        let has_params = ty.holds(Holds::Param);
        if let Some(&id) = self.declarations(has_params).data.get(&ty) {
            return Ok(id);
        }
        let id = out.data(&*self.items.show(&ty, Some(Owner::Function(self.owner))), span);
        self.declarations(has_params).data.insert(ty.clone(), id);
        let mut variants = Vec::new();
        for (name, fields) in self.layouts(&ty, span)? {
            let mut converted = Vec::new();
            for (name, field) in fields {
                converted.push((name, descend(|| self.convert(out, &field, span))?));
            }
            variants.push(Variant::new(name, converted));
        }
        out.define(id, variants);
        Ok(id)
    }

    /// The variants of `ty`, whose lifetimes are the slots from 0 up.
    fn layouts(&mut self, ty: &Ty, span: Span) -> Result<Vec<Layout>> {
        if let Head::Closure(id) = ty.head {
            return Ok(vec![data::of_closure(self.items, id, number(ty).0.args[3].args.to_vec())?]);
        }
        let ty = self.fresh(ty);
        let plain = self.unanchor(&ty);
        let mut layouts = data::of_adt(&mut self.regions, &plain, span)?;
        let solution = Solution::new(self.regions.take_outlives());
        let mut own: FxHashMap<_, _> = regions_of(&ty).into_iter().zip(0..).collect();
        if self.is_anchored(&ty) {
            let last = (0..own.len() as u32).rev();
            own.extend(self.anchors.iter().rev().copied().zip(last));
        }
        let mut rename = |region| {
            let index = own.get(&region).or_else(|| own.get(&solution.find(region)));
            index.map_or(Region::Static, |&index| Region::Slot(index))
        };
        for (_, field) in layouts.iter_mut().flat_map(|(_, fields)| fields) {
            *field = self.complete(field).map_regions(&mut rename);
        }
        Ok(layouts)
    }

    /// `ty`, expanded, with a new slot for each free lifetime that has no name.
    pub(super) fn fresh(&mut self, ty: &Ty) -> Ty {
        self.expand(ty).map_regions(&mut |region| match region {
            Region::Static | Region::Param(_) => region,
            _ => self.regions.slot(),
        })
    }
}
