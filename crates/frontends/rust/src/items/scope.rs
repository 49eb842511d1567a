//! Modules and blocks, with the names that each declares and imports.
//!
//! Scopes are numbered in the order in which they open, so those inside a scope are a range.

use std::cell::{Cell, OnceCell};
use std::{iter, ptr};

use midspan::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Items, Origin, Site, Visibility};
use crate::ids::{AdtId, AliasId, FnId, Id, ImportId, ScopeId, Table, TraitId};
use crate::types::Head;
use crate::{Result, error};

/// What a name stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Def {
    Module(ScopeId),
    Adt(AdtId),
    /// A variant of an enum, or a struct as a value.
    Variant(AdtId, u32),
    Trait(TraitId),
    Alias(AliasId),
    Function(FnId),
    /// A primitive type, or `Box`.
    BuiltIn(Head),
}

/// A namespace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Type,
    Value,
}

impl Space {
    pub(super) const BOTH: [Self; 2] = [Self::Type, Self::Value];
}

pub(super) type Binding = (Def, Visibility);

#[derive(Default)]
pub(super) struct Scopes<'s> {
    pub(super) all: Table<ScopeId, Scope>,
    pub(super) imports: Table<ImportId, Import<'s>>,
    pub(super) blocks: FxHashMap<*const syn::Block, ScopeId>,
    /// Every name that some glob may bring in, once all globs are resolved.
    pub(super) offered: Option<FxHashSet<String>>,
    pub(super) prelude: Option<ScopeId>,
    /// The root of the user's file.
    pub(super) user: Option<ScopeId>,
}

#[derive(Default)]
pub(super) struct Scope {
    pub(super) parent: Option<ScopeId>,
    /// `None` for a block.
    pub(super) name: Option<String>,
    /// The first later scope that is not inside this one.
    end: Option<ScopeId>,
    pub(super) names: FxHashMap<String, Entry>,
    pub(super) globs: Vec<ImportId>,
    /// Traits that are imported without a name.
    pub(super) unnamed: Vec<ImportId>,
    pub(super) traits: OnceCell<FxHashSet<TraitId>>,
}

/// All that a scope says about one name.
#[derive(Default)]
pub(super) struct Entry {
    /// By namespace.
    pub(super) declared: [Option<Binding>; 2],
    pub(super) imports: Vec<ImportId>,
}

pub(super) struct Import<'s> {
    pub(super) site: Site,
    pub(super) visibility: Visibility,
    pub(super) is_global: bool,
    pub(super) path: Vec<&'s syn::Ident>,
    pub(super) kind: ImportKind<'s>,
    /// By namespace.
    pub(super) progress: [Cell<Progress>; 2],
}

#[derive(Clone, Copy)]
pub(super) enum ImportKind<'s> {
    Named(&'s syn::Ident),
    /// `a::{self}`, which imports no value.
    Module(&'s syn::Ident),
    Glob,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Progress {
    #[default]
    Untried,
    /// It stands for nothing, or is being resolved.
    Missing,
    Found(Def),
}

pub(super) fn defined_twice<T>(name: &str, span: Span) -> Result<T> {
    error(format!("`{name}` is defined twice"), span)
}

impl Scopes<'_> {
    /// The root of the library, which is loaded first.
    pub(super) fn library(&self) -> ScopeId {
        ScopeId::new(0)
    }

    pub(super) fn open(&mut self, parent: Option<ScopeId>, name: Option<String>) -> ScopeId {
        self.all.push(Scope { parent, name, ..Scope::default() })
    }

    pub(super) fn close(&mut self, scope: ScopeId) {
        self.all[scope].end = Some(self.all.next());
    }

    pub(super) fn define(
        &mut self,
        scope: ScopeId,
        space: Space,
        name: String,
        binding: Binding,
        span: Span,
    ) -> Result<()> {
        let entry = self.all[scope].names.entry(name.clone()).or_default();
        match entry.declared[space as usize].replace(binding) {
            Some(_) => defined_twice(&name, span),
            None => Ok(()),
        }
    }

    /// `scope` and those around it, innermost first.
    fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        iter::successors(Some(scope), |&it| self.all[it].parent)
    }

    /// The scopes whose names code in `scope` can use: the blocks around it, and their module.
    pub(super) fn lexical(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        let outer = |&it: &ScopeId| self.all[it].parent.filter(|_| self.all[it].name.is_none());
        iter::successors(Some(scope), outer)
    }

    pub(super) fn module(&self, scope: ScopeId) -> ScopeId {
        self.lexical(scope).last().unwrap_or(scope)
    }

    /// The module that `super` means in `scope`.
    pub(super) fn above(&self, scope: ScopeId) -> Option<ScopeId> {
        self.all[self.module(scope)].parent.map(|parent| self.module(parent))
    }

    pub(super) fn root(&self, scope: ScopeId) -> ScopeId {
        self.user.filter(|&user| user <= scope).unwrap_or(self.library())
    }

    /// The names of the modules from the root down to `scope`.
    pub(super) fn path(&self, scope: ScopeId) -> Vec<&str> {
        let names = self.outwards(scope).filter_map(|it| self.all[it].name.as_deref());
        let mut names: Vec<_> = names.collect();
        names.reverse();
        names
    }

    /// Whether Rust's rule lets code in `scope` use what has this visibility.
    pub(super) fn allows(&self, Visibility(within): Visibility, scope: ScopeId) -> bool {
        within.is_none_or(|it| it <= scope && self.all[it].end.is_none_or(|end| scope < end))
    }
}

impl Items<'_> {
    /// The scope of a block's items, if it has any.
    pub(crate) fn scope_of(&self, block: &syn::Block) -> Option<ScopeId> {
        self.scopes.blocks.get(&ptr::from_ref(block)).copied()
    }

    /// Whether code at `site` may use what has this visibility. The library may use anything.
    pub(crate) fn is_visible(&self, visibility: Visibility, site: Site) -> bool {
        site.origin == Origin::Library || self.scopes.allows(visibility, site.scope)
    }

    /// The `main` of the user's file.
    pub(crate) fn main(&self) -> Option<FnId> {
        match self.member(self.scopes.user?, "main", Space::Value)? {
            (Def::Function(id), _) => Some(id),
            _ => None,
        }
    }
}
