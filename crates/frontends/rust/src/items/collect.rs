//! Gives each item an id and a name in its scope, and refuses the kinds that the subset lacks.

use std::ptr;

use midspan::borrows::Integer;
use midspan::descend;
use rustc_hash::FxHashMap;
use syn::visit::{self, Visit};

use super::attributes::{self, is_enabled};
use super::resolve::is_library;
use super::scope::{Binding, Import, ImportKind, defined_twice};
use super::{Adt, Alias, Def, Field, Form, FunctionSyntax, Items, Origin, Parent, Site, Space};
use super::{Syntax, Variant, Visibility};
use crate::ids::AdtId;
use crate::parse::name;
use crate::{Result, unsupported};

/// The most variants that the IR lets an enum have.
const MAX_VARIANTS: usize = 65_536;

pub(super) struct Collector<'a, 's> {
    pub(super) items: &'a mut Items<'s>,
    pub(super) syntax: &'s Syntax,
}

impl<'s> Collector<'_, 's> {
    pub(super) fn items(&mut self, items: &'s [syn::Item], site: Site) -> Result<()> {
        descend(|| items.iter().try_for_each(|item| self.item(item, site)))
    }

    fn item(&mut self, item: &'s syn::Item, site: Site) -> Result<()> {
        use syn::Item;
        let refuse = |what: &str, span| unsupported(what, site.spans.at(span));
        match item {
            _ if !is_enabled(attributes::of_item(item)) => Ok(()),
            Item::Fn(it) => {
                let syntax = FunctionSyntax::Function(&it.sig, Some(&it.block));
                self.free(&it.sig.ident, &it.vis, syntax, site)
            }
            Item::Const(syn::ItemConst { ident, vis, ty, expr, .. })
            | Item::Static(syn::ItemStatic {
                ident,
                vis,
                ty,
                expr,
                mutability: syn::StaticMutability::None,
                ..
            }) => self.free(ident, vis, FunctionSyntax::Constant(ty, Some(expr)), site),
            Item::Static(it) => refuse("`static mut`", it.ident.span()),
            Item::Struct(it) => self.structure(it, site),
            Item::Enum(it) => self.enumeration(it, site),
            Item::Type(it) => {
                let (span, generics) = (site.spans.at(it.ident.span()), &it.generics);
                let alias = Alias { span, site, parent: None, generics, ty: &it.ty };
                let binding =
                    (Def::Alias(self.items.aliases.push(alias)), self.reach(&it.vis, site));
                self.define(&it.ident, Space::Type, binding, site)
            }
            Item::Trait(it) => self.declare_trait(it, site),
            Item::Impl(it) => self.implementation(it, site),
            Item::Mod(it) => self.module(it, site),
            Item::Use(it) => self.use_tree(it, &it.tree, &mut Vec::new(), site),
            Item::ExternCrate(it) => self.external(it, site),
            Item::Macro(it) => refuse_macro(&it.mac, site),
            Item::Union(it) => refuse("a `union`", it.ident.span()),
            Item::ForeignMod(it) => unsupported("an `extern` block", site.spans.of(&it.abi)),
            _ => unsupported("this kind of item", site.spans.of(item)),
        }
    }

    pub(super) fn define(
        &mut self,
        ident: &syn::Ident,
        space: Space,
        binding: Binding,
        site: Site,
    ) -> Result<()> {
        let span = site.spans.at(ident.span());
        self.items.scopes.define(site.scope, space, name(ident), binding, span)
    }

    /// How far a visibility that is written at `site` reaches.
    pub(super) fn reach(&self, written: &syn::Visibility, site: Site) -> Visibility {
        let scopes = &self.items.scopes;
        Visibility(match written {
            syn::Visibility::Public(_) => None,
            syn::Visibility::Inherited => Some(scopes.module(site.scope)),
            syn::Visibility::Restricted(it) => {
                let start = scopes.module(site.scope);
                let module =
                    it.path.segments.iter().try_fold(start, |module, segment| {
                        match &*name(&segment.ident) {
                            "self" => Some(module),
                            "super" => scopes.above(module),
                            "crate" => Some(scopes.root(module)),
                            name => match scopes.all[module].names.get(name)?.declared[0]? {
                                (Def::Module(inner), _) => Some(inner),
                                _ => None,
                            },
                        }
                    });
                Some(module.unwrap_or(scopes.root(start)))
            }
        })
    }

    fn free(
        &mut self,
        ident: &syn::Ident,
        written: &syn::Visibility,
        syntax: FunctionSyntax<'s>,
        site: Site,
    ) -> Result<()> {
        let visibility = self.reach(written, site);
        let id = self.function(ident, Parent::Free, visibility, syntax, site)?;
        if ident == "_" {
            return Ok(());
        }
        self.define(ident, Space::Value, (Def::Function(id), visibility), site)
    }

    fn module(&mut self, item: &'s syn::ItemMod, site: Site) -> Result<()> {
        let scope = self.items.scopes.open(Some(site.scope), Some(name(&item.ident)));
        let binding = (Def::Module(scope), self.reach(&item.vis, site));
        self.define(&item.ident, Space::Type, binding, site)?;
        match &item.content {
            Some((_, items)) => self.items(items, Site { scope, ..site })?,
            None if site.origin == Origin::Library => self.library_module(scope)?,
            None => return unsupported("a module in another file", site.spans.of(&item.ident)),
        }
        self.items.scopes.close(scope);
        Ok(())
    }

    fn external(&mut self, item: &syn::ItemExternCrate, site: Site) -> Result<()> {
        if !is_library(&name(&item.ident)) {
            return unsupported(format!("the crate `{}`", item.ident), site.spans.of(&item.ident));
        }
        let binding = (Def::Module(self.items.scopes.library()), self.reach(&item.vis, site));
        let ident = item.rename.as_ref().map_or(&item.ident, |(_, ident)| ident);
        if ident == "_" { Ok(()) } else { self.define(ident, Space::Type, binding, site) }
    }

    fn use_tree(
        &mut self,
        item: &syn::ItemUse,
        tree: &'s syn::UseTree,
        prefix: &mut Vec<&'s syn::Ident>,
        site: Site,
    ) -> Result<()> {
        let (last, rename) = match tree {
            syn::UseTree::Path(it) => {
                prefix.push(&it.ident);
                descend(|| self.use_tree(item, &it.tree, prefix, site))?;
                prefix.pop();
                return Ok(());
            }
            syn::UseTree::Group(it) => {
                let each = |tree| descend(|| self.use_tree(item, tree, prefix, site));
                return it.items.iter().try_for_each(each);
            }
            syn::UseTree::Name(it) => (Some(&it.ident), None),
            syn::UseTree::Rename(it) => (Some(&it.ident), Some(&it.rename)),
            syn::UseTree::Glob(_) => (None, None),
        };
        let mut path = prefix.clone();
        let kind = match (last, prefix.last()) {
            (None, None) => return unsupported("a glob of all crates", site.spans.of(tree)),
            (None, _) => ImportKind::Glob,
            (Some(last), Some(module)) if last == "self" => {
                ImportKind::Module(rename.unwrap_or(module))
            }
            (Some(last), _) => {
                path.push(last);
                ImportKind::Named(rename.unwrap_or(last))
            }
        };
        let (visibility, is_global) = (self.reach(&item.vis, site), item.leading_colon.is_some());
        let import = Import { site, visibility, is_global, path, kind, progress: <_>::default() };
        let id = self.items.scopes.imports.push(import);
        let scope = &mut self.items.scopes.all[site.scope];
        match kind {
            ImportKind::Glob => scope.globs.push(id),
            ImportKind::Named(ident) | ImportKind::Module(ident) if ident == "_" => {
                scope.unnamed.push(id);
            }
            ImportKind::Named(ident) | ImportKind::Module(ident) => {
                scope.names.entry(name(ident)).or_default().imports.push(id);
            }
        }
        Ok(())
    }

    fn structure(&mut self, item: &'s syn::ItemStruct, site: Site) -> Result<()> {
        let visibility = self.reach(&item.vis, site);
        let id = self.adt(&item.ident, visibility, &item.generics, site)?;
        let variant = self.variant(id, &item.ident, &item.fields, site)?;
        if variant.form != Form::Braced {
            // Inner modules have greater ids, so the greatest visibility is the narrowest.
            let narrowest =
                variant.fields.iter().map(|it| it.visibility).fold(visibility, Ord::max);
            self.define(&item.ident, Space::Value, (Def::Variant(id, 0), narrowest), site)?;
        }
        self.items.adts[id].variants.push(variant);
        self.derive(id, &item.attrs, Some(0))
    }

    fn enumeration(&mut self, item: &'s syn::ItemEnum, site: Site) -> Result<()> {
        let id = self.adt(&item.ident, self.reach(&item.vis, site), &item.generics, site)?;
        let adt = &mut self.items.adts[id];
        if item.variants.len() > MAX_VARIANTS {
            return unsupported(format!("an enum of more than {MAX_VARIANTS} variants"), adt.span);
        }
        let repr = attributes::listed(&item.attrs, "repr")
            .find_map(|it| Integer::from_name(&it.path().get_ident()?.to_string()));
        (adt.is_enum, adt.repr) = (true, repr.unwrap_or(adt.repr));
        let mut default = None;
        for (written, index) in item.variants.iter().filter(|it| is_enabled(&it.attrs)).zip(0..) {
            let mut variant = self.variant(id, &written.ident, &written.fields, site)?;
            variant.discriminant = written.discriminant.as_ref().map(|(_, expr)| expr);
            let adt = &mut self.items.adts[id];
            if adt.variant_named.insert(variant.name.clone(), index).is_some() {
                return defined_twice(&variant.name, site.spans.of(&written.ident));
            }
            if attributes::has(&written.attrs, "default") {
                default = Some(adt.variants.len());
            }
            adt.variants.push(variant);
        }
        self.derive(id, &item.attrs, default)
    }

    /// Declares a struct that has no variant yet.
    fn adt(
        &mut self,
        ident: &syn::Ident,
        visibility: Visibility,
        generics: &'s syn::Generics,
        site: Site,
    ) -> Result<AdtId> {
        let id = self.items.adts.push(Adt {
            name: name(ident),
            span: site.spans.at(ident.span()),
            site,
            is_enum: false,
            variants: Vec::new(),
            variant_named: FxHashMap::default(),
            repr: Integer::Isize,
            generics,
        });
        self.define(ident, Space::Type, (Def::Adt(id), visibility), site)?;
        Ok(id)
    }

    fn variant(
        &self,
        of: AdtId,
        ident: &'s syn::Ident,
        written: &'s syn::Fields,
        site: Site,
    ) -> Result<Variant<'s>> {
        let form = match written {
            syn::Fields::Named(_) => Form::Braced,
            syn::Fields::Unnamed(_) => Form::Tuple,
            syn::Fields::Unit => Form::Unit,
        };
        let (mut fields, mut field_named) = (Vec::new(), FxHashMap::default());
        for (field, index) in written.iter().filter(|it| is_enabled(&it.attrs)).zip(0_u32..) {
            let name = field.ident.as_ref().map_or_else(|| index.to_string(), name);
            if field_named.insert(name.clone(), index).is_some() {
                return defined_twice(&name, site.spans.of(&field.ident));
            }
            let is_open = self.items.adts[of].is_enum;
            let visibility = if is_open { Visibility(None) } else { self.reach(&field.vis, site) };
            fields.push(Field { name, visibility, ty: &field.ty });
        }
        Ok(Variant { name: name(ident), form, fields, field_named, ident, discriminant: None })
    }

    /// Collects the items in the blocks of a body.
    pub(super) fn body(&mut self, syntax: FunctionSyntax<'s>, site: Site) -> Result<()> {
        let mut nested = Nested { collector: self, site, outcome: Ok(()) };
        match syntax {
            FunctionSyntax::Function(_, Some(block)) => nested.visit_block(block),
            FunctionSyntax::Constant(_, Some(expr)) => nested.visit_expr(expr),
            _ => {}
        }
        nested.outcome
    }
}

pub(super) fn refuse_macro<T>(call: &syn::Macro, site: Site) -> Result<T> {
    let name = call.path.segments.last().map(|it| name(&it.ident)).unwrap_or_default();
    let span = site.spans.of(&call.path);
    match &*name {
        "macro_rules" => unsupported("`macro_rules!`", span),
        _ => unsupported(format!("the macro `{name}!` among items"), span),
    }
}

/// Walks a body, and opens a scope for each block that has items.
struct Nested<'c, 'a, 's> {
    collector: &'c mut Collector<'a, 's>,
    site: Site,
    outcome: Result<()>,
}

impl<'s> Visit<'s> for Nested<'_, '_, 's> {
    fn visit_block(&mut self, block: &'s syn::Block) {
        if !block.stmts.iter().any(|it| matches!(it, syn::Stmt::Item(_))) {
            return visit::visit_block(self, block);
        }
        let (scopes, outer) = (&mut self.collector.items.scopes, self.site.scope);
        self.site.scope = scopes.open(Some(outer), None);
        scopes.blocks.insert(ptr::from_ref(block), self.site.scope);
        visit::visit_block(self, block);
        self.collector.items.scopes.close(self.site.scope);
        self.site.scope = outer;
    }

    fn visit_expr(&mut self, expr: &'s syn::Expr) {
        descend(|| visit::visit_expr(self, expr));
    }

    fn visit_item(&mut self, item: &'s syn::Item) {
        if self.outcome.is_ok() {
            self.outcome = descend(|| self.collector.item(item, self.site));
        }
    }
}
