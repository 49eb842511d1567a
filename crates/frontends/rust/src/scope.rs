//! Scopes, and what a name in one can stand for.

use midspan::borrows::Lifetime;
use rustc_hash::FxHashMap;

use crate::ids::{AliasId, DataId, FunctionId};
use crate::ty::{Head, Ty};

#[derive(Clone, Copy)]
pub(crate) struct ScopeId(pub(crate) usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Type,
    Value,
}

#[derive(Default)]
pub(crate) struct Scope {
    pub(crate) parent: Option<ScopeId>,
    pub(crate) names: FxHashMap<(Space, String), Def>,
    /// What `use ...::*` brought in, which any other name hides.
    pub(crate) globbed: FxHashMap<String, Def>,
}

impl Scope {
    pub(crate) fn inside(parent: ScopeId) -> Self {
        Self { parent: Some(parent), ..Self::default() }
    }
}

#[derive(Clone)]
pub(crate) enum Def {
    Type(Head),
    Alias(AliasId),
    Variant(DataId, u32),
    Function(FunctionId),
    Crate,
    /// A path into the standard library, of which little is supported.
    Library(String),
}

/// What an item sees.
#[derive(Clone)]
pub(crate) struct Env {
    pub(crate) scope: ScopeId,
    pub(crate) this: Option<Ty>,
    pub(crate) types: Vec<String>,
    /// How many of `types`, from the start, are those of its `impl`.
    pub(crate) inherited: usize,
    pub(crate) lifetimes: Vec<String>,
    pub(crate) bounds: Vec<(Lifetime, Lifetime)>,
}

impl Env {
    pub(crate) fn new(scope: ScopeId) -> Self {
        let (types, lifetimes, bounds) = Default::default();
        Self { scope, this: None, types, inherited: 0, lifetimes, bounds }
    }
}
