//! The types of instances. Each use of a generic struct or enum is a data type of its own.

use midspan::borrows::{Builder, DataId, Integer, Lifetime, Type, Variant};
use midspan::{Span, descend};

use super::Instances;
use crate::items::KnownAdt;
use crate::lower::data::{self, Layout};
use crate::types::{Head, Holds, MAX_SIZE, Region, Ty};
use crate::{Result, error, unsupported};

/// The most parts of a type that a name shows.
const MAX_SHOWN: u32 = 24;

/// `ty` with every lifetime erased, even those that it binds.
fn bare(ty: &Ty) -> Ty {
    match ty.head {
        _ if !ty.holds(Holds::Named) => ty.clone(),
        Head::Region(_) => Region::Erased.into(),
        _ => ty.map(bare),
    }
}

impl Instances<'_, '_> {
    /// A type of the current instance's tree, with its generic arguments.
    pub(in crate::lower) fn resolve(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        if ![Holds::Param, Holds::Alias, Holds::Named].into_iter().any(|it| ty.holds(it)) {
            return Ok(ty.clone());
        }
        if let Some(known) = self.resolved.get(ty) {
            return Ok(known.clone());
        }
        let resolved = self.normalise(&bare(ty).substitute(&self.args), span)?;
        self.resolved.insert(ty.clone(), resolved.clone());
        Ok(resolved)
    }

    /// A type without parameters, as instances have it.
    pub(super) fn normalise(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        if ty.size > MAX_SIZE {
            return unsupported("a type of more than 2,000 parts", self.blame(span));
        }
        let ty = bare(ty);
        if !ty.holds(Holds::Alias) {
            return Ok(ty);
        }
        if let Some(known) = self.normal.get(&ty) {
            return Ok(known.clone());
        }
        let normal = bare(&self.solver.normal(&ty, self.blame(span))?);
        self.normal.insert(ty, normal.clone());
        Ok(normal)
    }

    /// `ty`, as a part of a name.
    pub(super) fn show(&self, ty: &Ty) -> String {
        match ty.head {
            _ if ty.size <= MAX_SHOWN => self.items.show(ty, None),
            Head::Adt(id) => format!("{}<..>", self.items.adts[id].name),
            _ => "..".into(),
        }
    }

    /// A resolved type, as the IR has it.
    pub(in crate::lower) fn ty(&mut self, out: &mut Builder, ty: &Ty, span: Span) -> Result<Type> {
        if let Some(known) = self.types.get(ty) {
            return Ok(known.clone());
        }
        let converted = descend(|| self.convert(out, ty, self.blame(span)))?;
        self.types.insert(ty.clone(), converted.clone());
        Ok(converted)
    }

    fn convert(&mut self, out: &mut Builder, ty: &Ty, span: Span) -> Result<Type> {
        let option = self.items.known_adt(KnownAdt::Option);
        let mut part = |ty: &Ty| self.ty(out, ty, span);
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
            Head::Ref(mutability) => {
                Type::Ref(Lifetime::Erased, mutability, part(&ty.args[1])?.into())
            }
            Head::Array if let Head::Const(length) = ty.args[1].head => {
                Type::Array(part(&ty.args[0])?.into(), length as u64)
            }
            Head::Adt(id) if id == option => Type::Option(part(&ty.args[0])?.into()),
            Head::Adt(_) | Head::Closure(_) => Type::Data(self.data(out, ty, span)?, [].into()),
            _ => return error(format!("the type `{}` is not known in full", self.show(ty)), span),
        })
    }

    fn data(&mut self, out: &mut Builder, ty: &Ty, span: Span) -> Result<DataId> {
        let id = out.data(&*self.show(ty), span);
        // Its fields may mention it.
        self.types.insert(ty.clone(), Type::Data(id, [].into()));
        let mut variants = Vec::new();
        for (name, fields) in self.variants(ty, span)? {
            let mut converted = Vec::new();
            for (name, field) in fields {
                let field = self.normalise(&field, span)?;
                converted.push((name, self.ty(out, &field, span)?));
            }
            variants.push(Variant::new(name, converted));
        }
        out.define(id, variants);
        Ok(id)
    }

    fn variants(&mut self, ty: &Ty, span: Span) -> Result<Vec<Layout>> {
        match ty.head {
            Head::Closure(id) => {
                let types = data::capture_types(self.items, id, &ty.args[2].args);
                Ok(vec![data::of_closure(self.items, id, types)?])
            }
            _ => data::of_adt(&mut self.solver, ty, span),
        }
    }
}
