//! Collects traits, `impl`s and functions.

use rustc_hash::FxHashMap;
use syn::{ImplItem, TraitItem};

use super::attributes::is_enabled;
use super::collect::{Collector, refuse_macro};
use super::scope::{Import, ImportKind, defined_twice};
use super::{Alias, Assoc, Def, Function, FunctionSyntax, Impl, Parent, Site, Space};
use super::{Trait, Visibility};
use crate::ids::{FnId, ImplId, TraitId};
use crate::parse::name;
use crate::{Result, error, unsupported};

impl<'s> Collector<'_, 's> {
    pub(super) fn function(
        &mut self,
        ident: &syn::Ident,
        parent: Parent,
        visibility: Visibility,
        syntax: FunctionSyntax<'s>,
        site: Site,
    ) -> Result<FnId> {
        if let FunctionSyntax::Function(signature, _) = syntax {
            check_qualifiers(signature, site)?;
        }
        let (name, span) = (name(ident), site.spans.at(ident.span()));
        let function = Function { name, span, site, parent, visibility, syntax, intrinsic: None };
        let id = self.items.functions.push(function);
        self.body(syntax, site)?;
        Ok(id)
    }

    pub(super) fn declare_trait(&mut self, item: &'s syn::ItemTrait, site: Site) -> Result<()> {
        if let Some(keyword) = &item.unsafety {
            return unsupported("an `unsafe` trait", site.spans.of(keyword));
        }
        let id = self.items.traits.push(Trait {
            name: name(&item.ident),
            span: site.spans.at(item.ident.span()),
            site,
            functions: FxHashMap::default(),
            types: FxHashMap::default(),
            syntax: item,
        });
        self.define(&item.ident, Space::Type, (Def::Trait(id), self.reach(&item.vis, site)), site)?;
        item.items.iter().try_for_each(|member| self.trait_member(id, member, site))
    }

    fn trait_member(&mut self, owner: TraitId, member: &'s TraitItem, site: Site) -> Result<()> {
        let (attrs, ident, syntax) = match member {
            TraitItem::Fn(it) => {
                (&it.attrs, &it.sig.ident, FunctionSyntax::Function(&it.sig, it.default.as_ref()))
            }
            TraitItem::Const(it) => {
                let value = it.default.as_ref().map(|(_, expr)| expr);
                (&it.attrs, &it.ident, FunctionSyntax::Constant(&it.ty, value))
            }
            TraitItem::Type(it) if !is_enabled(&it.attrs) => return Ok(()),
            TraitItem::Type(it) => {
                check_plain(&it.generics, site)?;
                if let Some((_, ty)) = &it.default {
                    return unsupported("a default for an associated type", site.spans.of(ty));
                }
                let id = self.items.assocs.push(Assoc { name: name(&it.ident), owner, syntax: it });
                return insert(&mut self.items.traits[owner].types, &it.ident, id, site);
            }
            TraitItem::Macro(it) => return refuse_macro(&it.mac, site),
            _ => return unsupported("this kind of item", site.spans.of(member)),
        };
        if !is_enabled(attrs) {
            return Ok(());
        }
        let id = self.function(ident, Parent::Trait(owner), Visibility(None), syntax, site)?;
        insert(&mut self.items.traits[owner].functions, ident, id, site)
    }

    pub(super) fn implementation(&mut self, item: &'s syn::ItemImpl, outer: Site) -> Result<()> {
        if let Some(keyword) = &item.unsafety {
            return unsupported("an `unsafe impl`", outer.spans.of(keyword));
        }
        if let Some(bang) = &item.modifiers.polarity {
            return unsupported("a negative `impl`", outer.spans.of(bang));
        }
        let (site, span) = match &item.trait_ {
            Some((path, _)) => (self.with_trait(path, outer), outer.spans.of(path)),
            None => (outer, outer.spans.of(&item.self_ty)),
        };
        let (functions, types) = Default::default();
        let id = self.items.impls.push(Impl { span, site, functions, types, syntax: item });
        item.items.iter().try_for_each(|member| self.impl_member(id, member, site))?;
        if site.scope != outer.scope {
            self.items.scopes.close(site.scope);
        }
        Ok(())
    }

    /// The site of the members of an `impl`, where its trait is in scope even if it is not imported.
    fn with_trait(&mut self, path: &'s syn::Path, outer: Site) -> Site {
        if path.segments.len() == 1 {
            return outer;
        }
        let scopes = &mut self.items.scopes;
        let site = Site { scope: scopes.open(Some(outer.scope), None), ..outer };
        let import = scopes.imports.push(Import {
            site,
            visibility: Visibility(None),
            is_global: path.leading_colon.is_some(),
            path: path.segments.iter().map(|it| &it.ident).collect(),
            kind: ImportKind::Module(&path.segments[path.segments.len() - 1].ident),
            progress: Default::default(),
        });
        scopes.all[site.scope].unnamed.push(import);
        site
    }

    fn impl_member(&mut self, owner: ImplId, member: &'s ImplItem, site: Site) -> Result<()> {
        let is_inherent = self.items.impls[owner].syntax.trait_.is_none();
        let (attrs, written, ident, syntax) = match member {
            ImplItem::Fn(it) => {
                let syntax = FunctionSyntax::Function(&it.sig, Some(&it.block));
                (&it.attrs, &it.vis, &it.sig.ident, syntax)
            }
            ImplItem::Const(it) => {
                (&it.attrs, &it.vis, &it.ident, FunctionSyntax::Constant(&it.ty, Some(&it.expr)))
            }
            ImplItem::Type(it) if !is_enabled(&it.attrs) => return Ok(()),
            ImplItem::Type(it) => {
                check_plain(&it.generics, site)?;
                let (span, generics) = (site.spans.at(it.ident.span()), &it.generics);
                if is_inherent {
                    return error("only an `impl` of a trait can have a type", span);
                }
                let alias = Alias { span, site, parent: Some(owner), generics, ty: &it.ty };
                let id = self.items.aliases.push(alias);
                return insert(&mut self.items.impls[owner].types, &it.ident, id, site);
            }
            ImplItem::Macro(it) => return refuse_macro(&it.mac, site),
            _ => return unsupported("this kind of item", site.spans.of(member)),
        };
        if !is_enabled(attrs) {
            return Ok(());
        }
        let visibility = if is_inherent { self.reach(written, site) } else { Visibility(None) };
        let id = self.function(ident, Parent::Impl(owner), visibility, syntax, site)?;
        insert(&mut self.items.impls[owner].functions, ident, id, site)
    }
}

fn insert<T>(map: &mut FxHashMap<String, T>, ident: &syn::Ident, id: T, site: Site) -> Result<()> {
    match map.insert(name(ident), id) {
        Some(_) => defined_twice(&name(ident), site.spans.of(ident)),
        None => Ok(()),
    }
}

fn check_plain(generics: &syn::Generics, site: Site) -> Result<()> {
    match generics.params.is_empty() {
        true => Ok(()),
        false => unsupported("a generic associated type", site.spans.of(generics)),
    }
}

fn check_qualifiers(signature: &syn::Signature, site: Site) -> Result<()> {
    if let Some(keyword) = &signature.asyncness {
        return unsupported("an `async` function", site.spans.of(keyword));
    }
    if let syn::Safety::Unsafe(keyword) = &signature.safety {
        return unsupported("an `unsafe` function", site.spans.of(keyword));
    }
    match &signature.variadic {
        Some(dots) => unsupported("a variadic function", site.spans.of(dots)),
        None => Ok(()),
    }
}
