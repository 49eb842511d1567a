//! The signature of a template, with the bounds between lifetimes that its body may assume.

use midspan::Span;
use midspan::borrows::{Builder, Signature};

use super::regions::{Numbering, Solution, regions_of};
use super::{Template, bounded, lifetime};
use crate::Result;
use crate::ids::OpaqueId;
use crate::items::{Owner, Parent};
use crate::tree::Body;
use crate::types::{Head, Holds, Predicate, Region, Ty};

type Bounds = Vec<(Region, Region)>;

/// The bounds that make the type or the lifetime `longer` outlive the lifetime `shorter`.
fn outliving(longer: &Ty, shorter: &Ty) -> Bounds {
    let Head::Region(shorter) = shorter.head else { return Bounds::new() };
    let pairs = regions_of(longer).into_iter().map(|longer| (longer, shorter));
    let is_said = |it| !matches!(it, Region::Bound(_) | Region::Erased);
    pairs.filter(|&(longer, shorter)| is_said(longer) && is_said(shorter)).collect()
}

fn written_bounds(predicates: &[Predicate], args: &[Ty]) -> Bounds {
    let bounds = predicates.iter().filter_map(|predicate| match predicate {
        Predicate::Outlives(longer, shorter) => {
            Some(outliving(&longer.substitute(args), &shorter.substitute(args)))
        }
        _ => None,
    });
    bounds.flatten().collect()
}

/// `ty`, with each opaque type in `hidden` replaced by the type behind it.
fn reveal(ty: &Ty, hidden: &[(OpaqueId, Ty)]) -> Ty {
    match hidden.iter().find(|(id, _)| ty.head == Head::Opaque(*id)) {
        Some((_, behind)) => behind.clone(),
        None if ty.holds(Holds::Alias) => ty.map(|arg| reveal(arg, hidden)),
        None => ty.clone(),
    }
}

impl Template<'_, '_> {
    pub(super) fn signature(&mut self, out: &mut Builder, tree: &Body) -> Result<Signature> {
        let (owner, span) = (Owner::Function(self.owner), self.items.functions[self.owner].span);
        let (declared, generics) = (self.items.signature(self.owner)?, self.items.generics(owner)?);
        let identity = generics.identity();
        let types = declared.params.iter().chain([&declared.result]);
        let types = types.map(|ty| self.regions.normal(ty, span)).collect::<Result<Vec<_>>>()?;
        let solution = Solution::new(self.regions.take_outlives());
        let mut numbering = Numbering::starting_at(identity.len() as u32);
        let mut rename = |region| match solution.find(region) {
            slot @ Region::Slot(_) => numbering.slot(slot),
            named => named,
        };
        let mut types: Vec<_> = types.iter().map(|ty| ty.map_regions(&mut rename)).collect();

        let mut bounds = written_bounds(&self.items.predicates(owner)?, &identity);
        bounds.extend(self.implied(&[self.header()?, types.clone()].concat())?);
        // The body may name a lifetime that no type of the signature has.
        bounds.extend(identity.iter().flat_map(regions_of).map(|it| (Region::Static, it)));

        types.iter_mut().for_each(|ty| *ty = self.complete(ty));
        let result = types.pop().unwrap_or_else(Ty::unit);
        let params =
            types.iter().map(|ty| self.convert(out, ty, span)).collect::<Result<Vec<_>>>()?;
        let hidden = self.hidden(tree, span)?;
        let revealed = self.convert(out, &reveal(&result, &hidden), span)?;
        let signature = bounds.into_iter().fold(Signature::new(params, revealed), bounded);
        if hidden.is_empty() {
            return Ok(signature);
        }
        let opaque = result.walk().filter(|ty| matches!(ty.head, Head::Opaque(_)));
        Ok(signature.hiding(opaque.flat_map(regions_of).map(lifetime)))
    }

    /// The types in the header of the function's `impl`, if it has one.
    fn header(&self) -> Result<Vec<Ty>> {
        let Parent::Impl(id) = self.items.functions[self.owner].parent else {
            return Ok(Vec::new());
        };
        let header = self.items.header(id)?;
        Ok(header.of.as_ref().map_or_else(|| vec![header.ty.clone()], |of| of.args.clone()))
    }

    /// The types behind the function's opaque types, with the lifetimes that their bounds fix.
    fn hidden(&mut self, tree: &Body, span: Span) -> Result<Vec<(OpaqueId, Ty)>> {
        let hidden: Vec<_> = tree.hidden.iter().map(|(id, ty)| (*id, self.fresh(ty))).collect();
        for (id, _) in &hidden {
            for bound in &self.items.opaque(*id).bounds {
                if !matches!(bound, Predicate::Outlives(..)) {
                    self.regions.prove(&bound.map(|ty| reveal(ty, &hidden)), span)?;
                }
            }
        }
        let solution = Solution::new(self.regions.take_outlives());
        Ok(hidden.iter().map(|(id, ty)| (*id, self.complete(&solution.named(ty)))).collect())
    }

    /// The bounds without which `types` would not be well formed, but for those that follow from
    /// fields, which the checker finds for itself.
    pub(super) fn implied(&self, types: &[Ty]) -> Result<Bounds> {
        let mut bounds = Bounds::new();
        for ty in types.iter().flat_map(Ty::walk).filter(|ty| ty.holds(Holds::Region)) {
            match ty.head {
                Head::Ref(_) => bounds.extend(outliving(&ty.args[1], &ty.args[0])),
                Head::Adt(id) => {
                    bounds
                        .extend(written_bounds(&self.items.predicates(Owner::Adt(id))?, &ty.args));
                }
                _ => {}
            }
        }
        Ok(bounds)
    }
}
