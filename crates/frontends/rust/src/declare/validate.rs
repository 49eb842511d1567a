//! Checks the declarations of the user's items, whether or not anything uses them.
//!
//! - Every import leads somewhere, and every written type and bound can be read.
//! - An `impl` has the members that its trait requires and no others, each of the right shape.
//! - An inherent `impl` is for one of the file's types, and gives it no member twice.
//! - No struct or enum contains itself, unless a box or a reference is in between.
//! - A constant that has no parameters can be computed, unless it is beyond the evaluator.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::ParamKind;
use super::memo::Memo;
use crate::ids::{AdtId, FnId, ImplId, TraitId};
use crate::items::{Items, Origin, Owner};
use crate::types::{Head, Ty};
use crate::{Result, constant, error, unsupported};

/// For each struct or enum, the parameters whose values it holds without indirection.
type Inline = Memo<AdtId, Rc<FxHashSet<u32>>>;

impl Items<'_> {
    pub(crate) fn validate(&self) -> Result<()> {
        self.check_imports(Origin::User)?;
        let is_own = |&owner: &Owner| self.place_of(owner).0.origin != Origin::Library;
        let owners: Vec<_> = self.owners().filter(is_own).collect();
        owners.iter().try_for_each(|&owner| self.read_declaration(owner))?;
        let (inline, mut members) = (Inline::default(), FxHashSet::default());
        for &owner in &owners {
            match owner {
                Owner::Adt(id) => drop(self.held_inline(id, &inline)?),
                Owner::Impl(id) => match &self.header(id)?.of {
                    Some(of) => self.check_members(id, of.id)?,
                    None => self.check_inherent(id, &mut members)?,
                },
                _ => {}
            }
        }
        owners.iter().try_for_each(|&owner| self.check_value(owner))
    }

    /// Asks every question about an item.
    pub(super) fn read_declaration(&self, owner: Owner) -> Result<()> {
        self.generics(owner)?;
        self.predicates(owner)?;
        match owner {
            Owner::Adt(id) => {
                let mut variants = 0..self.adts[id].variants.len() as u32;
                variants.try_for_each(|variant| self.field_types(id, variant).map(drop))
            }
            Owner::Trait(id) => {
                self.traits_above(id)?;
                self.supertraits(id)?;
                self.traits[id].types.values().try_for_each(|&it| self.assoc_bounds(it).map(drop))
            }
            Owner::Alias(id) => self.alias(id).map(drop),
            // Their types were read along with their generics.
            Owner::Function(_) | Owner::Impl(_) => Ok(()),
        }
    }

    fn check_value(&self, owner: Owner) -> Result<()> {
        match owner {
            Owner::Adt(id) => self.discriminants(id).map(drop),
            Owner::Function(id) => {
                let function = &self.functions[id];
                if !function.is_constant() || !self.generics(owner)?.params.is_empty() {
                    return Ok(());
                }
                match constant::value(self, id, &[], function.span) {
                    Err(why) if !why.message().starts_with("unsupported: ") => Err(why),
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn held_inline(&self, id: AdtId, known: &Inline) -> Result<Rc<FxHashSet<u32>>> {
        let adt = &self.adts[id];
        known.get(id, ("type needs a `Box`: it", adt.span), || {
            let (mut params, mut pending) = (FxHashSet::default(), Vec::<Ty>::new());
            for variant in 0..adt.variants.len() as u32 {
                pending.extend(self.field_types(id, variant)?.iter().cloned());
            }
            while let Some(ty) = pending.pop() {
                match ty.head {
                    Head::Param(index) => drop(params.insert(index)),
                    Head::Tuple | Head::Array | Head::Slice => pending.extend(ty.args.to_vec()),
                    Head::Adt(inner) => {
                        let held = self.held_inline(inner, known)?;
                        pending.extend(held.iter().map(|&index| ty.args[index as usize].clone()));
                    }
                    _ => {}
                }
            }
            Ok(Rc::new(params))
        })
    }

    fn check_inherent(&self, id: ImplId, seen: &mut FxHashSet<(Ty, String)>) -> Result<()> {
        let ty = self.header(id)?.ty.erased();
        if !matches!(ty.head, Head::Adt(it) if self.adts[it].site.origin == Origin::User) {
            return error("only this file's types can have methods", self.impls[id].span);
        }
        // Different bounds may keep two `impl`s for one type apart.
        if !self.predicates(Owner::Impl(id))?.is_empty() {
            return Ok(());
        }
        for function in sorted(self.impls[id].functions.values()) {
            let function = &self.functions[function];
            if !seen.insert((ty.clone(), function.name.clone())) {
                return error(format!("`{}` is defined twice", function.name), function.span);
            }
        }
        Ok(())
    }

    pub(super) fn check_members(&self, id: ImplId, of: TraitId) -> Result<()> {
        let (given, of) = (&self.impls[id], &self.traits[of]);
        let stray = |name: &str, span| match of.site.origin {
            Origin::Library => unsupported(format!("`{}::{name}`", of.name), span),
            _ => error(format!("`{}` has no `{name}`", of.name), span),
        };
        for own in sorted(given.functions.values()) {
            let function = &self.functions[own];
            match of.functions.get(&function.name) {
                Some(&declared) => self.check_shape(own, declared)?,
                None => return stray(&function.name, function.span),
            }
        }
        if let Some((name, &id)) = given.types.iter().find(|it| !of.types.contains_key(it.0)) {
            return stray(name, self.aliases[id].span);
        }
        let functions = of.functions.iter().filter(|(name, id)| {
            !self.functions[**id].has_body() && !given.functions.contains_key(*name)
        });
        let types = of.types.keys().filter(|name| !given.types.contains_key(*name));
        match functions.map(|(name, _)| name).chain(types).min() {
            Some(name) => error(format!("this `impl` lacks `{name}`"), given.span),
            None => Ok(()),
        }
    }

    fn check_shape(&self, own: FnId, declared: FnId) -> Result<()> {
        let kinds = |id| -> Result<Vec<ParamKind>> {
            let generics = self.generics(Owner::Function(id))?;
            let kinds = generics.params[generics.inherited..].iter().map(|it| it.kind);
            Ok(kinds.filter(|&kind| kind != ParamKind::Lifetime).collect())
        };
        let (function, model) = (&self.functions[own], &self.functions[declared]);
        let difference = if function.is_constant() != model.is_constant() {
            "is another kind of item"
        } else if function.is_method() != model.is_method() {
            if model.is_method() { "takes `self`" } else { "takes no `self`" }
        } else if self.signature(own)?.params.len() != self.signature(declared)?.params.len() {
            "has another number of parameters"
        } else if kinds(own)? != kinds(declared)? {
            "has other generic parameters"
        } else {
            return Ok(());
        };
        error(format!("the trait's `{}` {difference}", function.name), function.span)
    }
}

/// Members in the order in which they are written.
fn sorted<'a>(members: impl Iterator<Item = &'a FnId>) -> Vec<FnId> {
    let mut members: Vec<_> = members.copied().collect();
    members.sort_unstable();
    members
}
