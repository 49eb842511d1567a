//! The types of templates.
//!
//! There is one data type for each erased type, and its arguments are the lifetimes of that type
//! from left to right. So `Vec<(&'a str, &'b T)>` becomes `D<'a, 'b>`. A type of which nothing is
//! known, such as a parameter, has no variants, which makes it invariant in its lifetimes.

use midspan::borrows::{Builder, DataId, Integer, Type, Variant};
use midspan::{Span, descend};
use rustc_hash::FxHashMap;

use super::regions::{Solution, regions_of};
use super::{Template, lifetime};
use crate::items::{KnownAdt, Owner};
use crate::lower::data;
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
        let converted = self.convert(out, &self.expand(ty), span)?;
        self.local_types.insert(ty.clone(), converted.clone());
        Ok(converted)
    }

    /// A normal, [expanded](Self::expand) type, as the IR has it.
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
        let ty = self.fresh(&ty);
        let layouts = match ty.head {
            Head::Closure(id) => vec![data::of_closure(self.items, id, ty.args[3].args.to_vec())?],
            _ => data::of_adt(&mut self.regions, &ty, span)?,
        };
        let solution = Solution::new(self.regions.take_outlives());
        let own: FxHashMap<_, _> = regions_of(&ty).into_iter().zip(0..).collect();
        // A field can name only the type's own lifetimes. Any other comes from an assumption.
        let mut rename = |region| {
            let index = own.get(&region).or_else(|| own.get(&solution.find(region)));
            index.map_or(Region::Static, |&index| Region::Slot(index))
        };
        let mut variants = Vec::new();
        for (name, fields) in layouts {
            let mut converted = Vec::new();
            for (name, field) in fields {
                let field = self.expand(&field).map_regions(&mut rename);
                converted.push((name, descend(|| self.convert(out, &field, span))?));
            }
            variants.push(Variant::new(name, converted));
        }
        out.define(id, variants);
        Ok(id)
    }

    /// `ty`, expanded, with a new slot for each free lifetime.
    pub(super) fn fresh(&mut self, ty: &Ty) -> Ty {
        self.expand(ty).map_regions(&mut |_| self.regions.slot())
    }
}
