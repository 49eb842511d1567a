//! The questions that can be asked about an item's declaration, and their remembered answers.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use syn::GenericParam;

use super::memo::Memo;
use super::reader::{Reader, ident_of};
use super::signatures::{self, Declared};
use super::{Generics, Header, Inside, Opaque, Param, ParamKind, Signature};
use crate::ids::{AdtId, AliasId, AssocId, FnId, ImplId, OpaqueId, Table, TraitId};
use crate::items::{Items, Owner, Site};
use crate::parse::name;
use crate::types::{Head, MAX_SIZE, Predicate, TraitRef, Ty};
use crate::{Result, constant, error, unsupported};

#[derive(Default)]
pub(crate) struct Declarations {
    generics: Memo<Owner, Rc<Generics>>,
    predicates: Memo<Owner, Rc<[Predicate]>>,
    supertraits: Memo<TraitId, Rc<[Predicate]>>,
    traits_above: Memo<TraitId, Rc<[TraitId]>>,
    assoc_bounds: Memo<AssocId, Rc<[Predicate]>>,
    functions: Memo<FnId, Rc<Declared<Signature>>>,
    headers: Memo<ImplId, Rc<Declared<Header>>>,
    fields: Memo<(AdtId, u32), Rc<[Ty]>>,
    discriminants: Memo<AdtId, Rc<[i128]>>,
    aliases: Memo<AliasId, Ty>,
    constant_types: Memo<*const syn::ConstParam, Head>,
    pub(super) defaults: Memo<(Owner, usize), Option<Ty>>,
    pub(super) bounds: Memo<(Owner, *const syn::TraitBound), TraitRef>,
    pub(super) opaques: RefCell<Table<OpaqueId, Rc<Opaque>>>,
    pub(crate) constants: Memo<(FnId, Vec<Ty>), constant::Value>,
}

impl Items<'_> {
    pub(crate) fn generics(&self, owner: Owner) -> Result<Rc<Generics>> {
        match owner {
            Owner::Function(id) => Ok(self.declared_function(id)?.generics.clone()),
            Owner::Impl(id) => Ok(self.declared_header(id)?.generics.clone()),
            _ => self.declarations.generics.get(owner, ("item", self.place_of(owner).1), || {
                self.named_generics(owner).map(Rc::new)
            }),
        }
    }

    /// The index of the first parameter that is written on `owner` itself.
    pub(super) fn first_written(&self, owner: Owner) -> Result<u32> {
        Ok(match self.parent_of(owner) {
            Some(parent) => self.generics(parent)?.params.len() as u32,
            None => matches!(owner, Owner::Trait(_)).into(),
        })
    }

    /// The generics that an item inherits, and those that are written on it.
    pub(super) fn named_generics(&self, owner: Owner) -> Result<Generics> {
        let (site, span) = self.place_of(owner);
        let mut params = match self.parent_of(owner) {
            Some(parent) => self.generics(parent)?.params.clone(),
            None => Vec::new(),
        };
        let inherited = params.len();
        if let Owner::Trait(_) = owner {
            params.push(Param { name: "Self".into(), kind: ParamKind::Type });
        }
        for param in self.written_generics(owner).iter().flat_map(|it| &it.params) {
            let (name, kind) = match param {
                GenericParam::Lifetime(it) => (it.lifetime.to_string(), ParamKind::Lifetime),
                GenericParam::Type(it) => (name(&it.ident), ParamKind::Type),
                GenericParam::Const(it) => {
                    (name(&it.ident), ParamKind::Const(self.constant_type(it, site)?))
                }
            };
            if params.iter().any(|it| it.name == name) {
                return error(format!("`{name}` is defined twice"), site.spans.of(ident_of(param)));
            }
            if params.len() >= MAX_SIZE as usize {
                return unsupported(format!("more than {MAX_SIZE} generic parameters"), span);
            }
            params.push(Param { name, kind });
        }
        Ok(Generics { params, inherited })
    }

    pub(super) fn constant_type(&self, param: &syn::ConstParam, site: Site) -> Result<Head> {
        let span = site.spans.at(param.ident.span());
        self.declarations.constant_types.get(param, ("parameter", span), || {
            let ty = Reader::new(Inside { items: self, site, owner: None }).ty(&param.ty)?;
            match ty.head.is_scalar() {
                true => Ok(ty.head),
                false => error("a constant parameter must be an integer, `bool` or `char`", span),
            }
        })
    }

    /// What a use of an item requires, and so what its body may assume. It includes what the item
    /// inherits, and `Self: Trait` for a trait and its members. `Sized` is only there if it is written.
    /// `F: Fn(A) -> R` is `F: Fn<(A,)>` and `<F as FnOnce<(A,)>>::Output == R`.
    pub(crate) fn predicates(&self, owner: Owner) -> Result<Rc<[Predicate]>> {
        self.declarations.predicates.get(owner, ("bound", self.place_of(owner).1), || {
            let mut all = match self.parent_of(owner) {
                Some(parent) => self.predicates(parent)?.to_vec(),
                None => Vec::new(),
            };
            if let Owner::Trait(id) = owner {
                let args = self.generics(owner)?.identity();
                all.push(Predicate::Implements(TraitRef { id, args }));
            }
            Reader::of(self, owner).written_predicates(owner, &mut all)?;
            if let Owner::Function(id) = owner {
                all.extend(self.declared_function(id)?.implied.iter().cloned());
            }
            Ok(all.into())
        })
    }

    /// What follows directly from `Self: Trait`: the trait's bounds on `Self`.
    pub(crate) fn supertraits(&self, id: TraitId) -> Result<Rc<[Predicate]>> {
        self.declarations.supertraits.get(id, ("trait", self.traits[id].span), || {
            let (owner, this, mut all) = (Owner::Trait(id), Head::Param(0).into(), Vec::new());
            Reader::of(self, owner).bounds(&this, &self.traits[id].syntax.supertraits, &mut all)?;
            // The first predicate is `Self: Trait` itself.
            let written = self.predicates(owner)?;
            let on_self = written[1..].iter().filter(|predicate| match predicate {
                Predicate::Implements(bound) => bound.args[0] == this,
                Predicate::Equals(alias, _) => alias.args[0] == this,
                Predicate::Outlives(long, _) => *long == this,
            });
            Ok(all.into_iter().chain(on_self.cloned()).collect())
        })
    }

    /// The direct supertraits, without their arguments. It refuses a trait that is above itself.
    pub(super) fn traits_above(&self, id: TraitId) -> Result<Rc<[TraitId]>> {
        self.declarations.traits_above.get(id, ("trait", self.traits[id].span), || {
            let reader = Reader::of(self, Owner::Trait(id));
            let above = reader.clauses_on("Self").into_iter().map(|(bound, _)| {
                let id = reader.trait_of(bound)?;
                self.traits_above(id).map(|_| id)
            });
            above.collect()
        })
    }

    /// The bounds that a trait puts on an associated type, in terms of the trait's generics.
    pub(crate) fn assoc_bounds(&self, id: AssocId) -> Result<Rc<[Predicate]>> {
        let assoc = &self.assocs[id];
        let owner = Owner::Trait(assoc.owner);
        self.declarations.assoc_bounds.get(id, ("bound", self.place_of(owner).1), || {
            let (subject, mut all) = (self.generics(owner)?.identity(), Vec::new());
            let subject = Head::Projection(id).of(subject);
            Reader::of(self, owner).bounds(&subject, &assoc.syntax.bounds, &mut all)?;
            // `where Self::Item: Bound` on the trait says the same.
            let written = self.predicates(owner)?;
            let on_it = written.iter().filter(|predicate| match predicate {
                Predicate::Implements(bound) => bound.args[0] == subject,
                Predicate::Equals(alias, _) => alias.args[0] == subject,
                Predicate::Outlives(long, _) => *long == subject,
            });
            Ok(all.into_iter().chain(on_it.cloned()).collect())
        })
    }

    fn declared_function(&self, id: FnId) -> Result<Rc<Declared<Signature>>> {
        let place = ("signature", self.functions[id].span);
        self.declarations.functions.get(id, place, || signatures::function(self, id).map(Rc::new))
    }

    fn declared_header(&self, id: ImplId) -> Result<Rc<Declared<Header>>> {
        let place = ("`impl`", self.impls[id].span);
        self.declarations.headers.get(id, place, || signatures::header(self, id).map(Rc::new))
    }

    pub(crate) fn signature(&self, id: FnId) -> Result<Rc<Signature>> {
        Ok(self.declared_function(id)?.types.clone())
    }

    pub(crate) fn header(&self, id: ImplId) -> Result<Rc<Header>> {
        Ok(self.declared_header(id)?.types.clone())
    }

    pub(crate) fn field_types(&self, id: AdtId, variant: u32) -> Result<Rc<[Ty]>> {
        let adt = &self.adts[id];
        self.declarations.fields.get((id, variant), ("type", adt.span), || {
            let mut reader = Reader::of(self, Owner::Adt(id));
            adt.variants[variant as usize].fields.iter().map(|it| reader.ty(it.ty)).collect()
        })
    }

    /// The number that each variant of an enum casts to.
    pub(crate) fn discriminants(&self, id: AdtId) -> Result<Rc<[i128]>> {
        let adt = &self.adts[id];
        self.declarations.discriminants.get(id, ("enum", adt.span), || {
            let inside = Inside { items: self, site: adt.site, owner: Some(Owner::Adt(id)) };
            let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
            for variant in &adt.variants {
                let value = match variant.discriminant {
                    Some(expr) => constant::scalar(inside, expr, Head::Int(adt.repr))?,
                    None => all.last().map_or(0, |before| before + 1),
                };
                let span = adt.site.spans.at(variant.ident.span());
                if value > adt.repr.greatest() {
                    return error("this discriminant overflows", span);
                }
                if !seen.insert(value) {
                    return error(format!("two variants have the discriminant {value}"), span);
                }
                all.push(value);
            }
            Ok(all.into())
        })
    }

    /// What an alias stands for, in terms of its generics.
    pub(super) fn alias(&self, id: AliasId) -> Result<Ty> {
        self.declarations.aliases.get(id, ("alias", self.aliases[id].span), || {
            Reader::of(self, Owner::Alias(id)).ty(self.aliases[id].ty)
        })
    }

    /// The value that an `impl` gives to an associated type, in terms of the `impl`'s generics.
    pub(crate) fn assoc_value(&self, id: ImplId, assoc: AssocId) -> Result<Ty> {
        let name = &self.assocs[assoc].name;
        match self.impls[id].types.get(name) {
            Some(&alias) => self.alias(alias),
            None => error(format!("this `impl` lacks `{name}`"), self.impls[id].span),
        }
    }

    pub(crate) fn opaque(&self, id: OpaqueId) -> Rc<Opaque> {
        self.declarations.opaques.borrow()[id].clone()
    }
}
