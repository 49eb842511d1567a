//! Finds what names stand for, through scopes, imports, paths and the prelude.

use midspan::Span;
use midspan::borrows::Integer;
use quote::ToTokens;

use crate::ids::OPTION;
use crate::items::Items;
use crate::parse::name;
use crate::scope::{Def, Env, Scope, ScopeId, Space};
use crate::ty::Head;
use crate::{Result, error, unsupported};

/// The scope around the file's own, whose names are in [`prelude`].
pub(crate) const PRELUDE: ScopeId = ScopeId(0);
const ROOT: ScopeId = ScopeId(1);

fn prelude(space: Space, name: &str) -> Option<Def> {
    Some(match (space, name) {
        (Space::Value, "None") => Def::Variant(OPTION, 0),
        (Space::Value, "Some") => Def::Variant(OPTION, 1),
        (Space::Value, "drop") => Def::Library("std::mem::drop".into()),
        (Space::Value, "Ok" | "Err" | "size_of" | "align_of") => Def::Library(name.into()),
        (Space::Value, _) => return None,
        (_, "bool") => Def::Type(Head::Bool),
        (_, "char") => Def::Type(Head::Char),
        (_, "Box") => Def::Type(Head::Box),
        (_, "Option") => Def::Type(Head::Data(OPTION)),
        (_, "crate" | "self") => Def::Crate,
        (_, "std" | "core") => Def::Library("std".into()),
        (_, "str" | "String" | "Vec" | "Result" | "f32" | "f64" | "i128" | "u128")
        | (_, "Default" | "Clone" | "From" | "Into" | "Ord" | "PartialEq" | "Iterator") => {
            Def::Library(name.into())
        }
        _ => Def::Type(Head::Int(Integer::from_name(name)?)),
    })
}

impl Items {
    pub(crate) fn declare(
        &mut self,
        scope: ScopeId,
        space: Space,
        ident: &syn::Ident,
        def: Def,
    ) -> Result<()> {
        match self.scopes[scope.0].names.insert((space, name(ident)), def) {
            Some(_) if ident != "_" => self.defined_twice(ident),
            _ => Ok(()),
        }
    }

    pub(crate) fn defined_twice<T>(&self, ident: &impl ToTokens) -> Result<T> {
        error(format!("`{}` is defined twice", ident.to_token_stream()), self.spans.of(ident))
    }

    pub(crate) fn lookup(&self, scope: ScopeId, space: Space, name: &str) -> Option<Def> {
        let key = (space, name.to_owned());
        let outwards = |scope: &&Scope| scope.parent.map(|parent| &self.scopes[parent.0]);
        let mut scopes = std::iter::successors(Some(&self.scopes[scope.0]), outwards);
        let found = scopes.find_map(|scope| {
            scope.names.get(&key).or(scope.globbed.get(name).filter(|_| space == Space::Value))
        });
        found.cloned().or_else(|| prelude(space, name))
    }

    /// What `ident` is in `parent`, or else in `scope`.
    pub(crate) fn member(
        &self,
        parent: Option<&Def>,
        ident: &syn::Ident,
        space: Space,
        scope: ScopeId,
    ) -> Result<Def> {
        let name = name(ident);
        let found = match parent {
            None => self.lookup(scope, space, &name),
            Some(Def::Crate) => self.lookup(ROOT, space, &name),
            Some(Def::Library(path)) => match (&**path, &*name) {
                ("std::option", "Option") | ("std::boxed", "Box") => prelude(Space::Type, &name),
                _ => Some(Def::Library(format!("{path}::{name}"))),
            },
            Some(Def::Type(Head::Data(id))) => {
                self.data[id.0].variant_named.get(&name).map(|&index| Def::Variant(*id, index))
            }
            Some(_) => None,
        };
        found.map_or_else(|| error(format!("cannot find `{name}`"), self.spans.of(ident)), Ok)
    }

    pub(crate) fn import(
        &mut self,
        tree: &syn::UseTree,
        parent: Option<&Def>,
        scope: ScopeId,
    ) -> Result<()> {
        let (ident, alias) = match tree {
            syn::UseTree::Path(it) => {
                let def = self.member(parent, &it.ident, Space::Type, scope)?;
                return self.import(&it.tree, Some(&def), scope);
            }
            syn::UseTree::Group(it) => {
                return it.items.iter().try_for_each(|tree| self.import(tree, parent, scope));
            }
            syn::UseTree::Glob(it) => return self.import_all(parent, scope, self.spans.of(it)),
            syn::UseTree::Name(it) => (&it.ident, &it.ident),
            syn::UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        if let Some(def) = parent.filter(|_| ident == "self") {
            let own = match def {
                _ if alias != "self" => name(alias),
                Def::Library(path) => path.rsplit("::").take(1).collect(),
                Def::Type(Head::Data(id)) => self.data[id.0].name.clone(),
                _ => return unsupported("this import", self.spans.of(tree)),
            };
            self.scopes[scope.0].names.insert((Space::Type, own), def.clone());
            return Ok(());
        }
        let def = self.member(parent, ident, Space::Type, scope);
        let def = def.or_else(|_| self.member(parent, ident, Space::Value, scope))?;
        let spaces: &[_] = match def {
            Def::Library(_) => &[Space::Type, Space::Value],
            Def::Variant(..) | Def::Function(_) => &[Space::Value],
            _ => &[Space::Type],
        };
        spaces.iter().try_for_each(|&space| self.declare(scope, space, alias, def.clone()))
    }

    fn import_all(&mut self, parent: Option<&Def>, scope: ScopeId, span: Span) -> Result<()> {
        let globbed = &mut self.scopes[scope.0].globbed;
        match parent {
            Some(Def::Type(Head::Data(id))) => {
                let variants = self.data[id.0].variant_named.iter();
                globbed.extend(variants.map(|(name, &at)| (name.clone(), Def::Variant(*id, at))));
            }
            Some(Def::Library(path)) if path == "std::mem" => {
                let def = |name: &str| (name.into(), Def::Library(format!("{path}::{name}")));
                globbed.extend(["swap", "replace", "take"].map(def));
            }
            _ => return unsupported("`*` of anything but an enum or `std::mem`", span),
        }
        Ok(())
    }

    /// What a path that is not empty stands for, and its last segment.
    pub(crate) fn path<'a>(
        &self,
        segments: &[&'a syn::PathSegment],
        space: Space,
        env: &Env,
    ) -> Result<(Def, &'a syn::PathSegment)> {
        let (last, before) = segments.split_last().expect("a path has a segment");
        if before.is_empty() && space == Space::Type {
            let param = env.types.iter().rposition(|own| *own == name(&last.ident));
            let this = env.this.as_ref().filter(|_| last.ident == "Self").map(|this| this.head);
            if let Some(head) = param.map(|index| Head::Param(index as u32)).or(this) {
                return Ok((Def::Type(head), last));
            }
        }
        let parent = before.iter().try_fold(None, |parent, segment| {
            self.member(parent.as_ref(), &segment.ident, Space::Type, env.scope).map(Some)
        })?;
        Ok((self.member(parent.as_ref(), &last.ident, space, env.scope)?, last))
    }
}
