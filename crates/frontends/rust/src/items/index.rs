//! Finds `impl`s by trait and by type, members by name, and the items that the reader knows.
//!
//! An `impl` is filed by the names in its header alone. To read a whole header may take computing
//! the length of an array, which in turn needs this index.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{
    Def, Intrinsic, Items, KnownAdt, KnownFn, KnownTrait, Origin, Parent, Site, Space, attributes,
};
use crate::Result;
use crate::ids::{AdtId, FnId, ImplId, TraitId};
use crate::parse::mutability;
use crate::types::Head;

/// How many aliases are followed to find a head. Past that, an `impl` is tried for every type.
const MAX_ALIASES: usize = 256;

/// A trait, and the head of a type if it is known.
type Key = (TraitId, Option<Head>);

#[derive(Default)]
pub(super) struct Index {
    by_trait: FxHashMap<TraitId, Vec<ImplId>>,
    by_head: FxHashMap<Key, Vec<ImplId>>,
    candidates: RefCell<FxHashMap<Key, Rc<[ImplId]>>>,
    inherent: FxHashMap<Head, FxHashMap<String, Vec<FnId>>>,
    trait_members: FxHashMap<String, Vec<FnId>>,
    known: RefCell<FxHashMap<&'static str, Def>>,
}

impl Items<'_> {
    pub(super) fn build_index(&mut self) {
        let mut index = Index::default();
        for (id, it) in self.impls.iter() {
            let head = self.written_head(&it.syntax.self_ty, &it.syntax.generics, it.site);
            if let Some((path, _)) = &it.syntax.trait_ {
                // Validation says what is wrong with any other header.
                if let Ok((Def::Trait(of), _)) =
                    self.resolve_path(it.site, path, path.segments.len(), Space::Type)
                {
                    index.by_trait.entry(of).or_default().push(id);
                    index.by_head.entry((of, head)).or_default().push(id);
                }
            } else if let Some(head) = head {
                let members = index.inherent.entry(head).or_default();
                for (name, &function) in &it.functions {
                    members.entry(name.clone()).or_default().push(function);
                }
            }
        }
        for (id, function) in self.functions.iter() {
            if matches!(function.parent, Parent::Trait(_)) {
                index.trait_members.entry(function.name.clone()).or_default().push(id);
            }
        }
        self.index = index;
        for &intrinsic in Intrinsic::ALL {
            if let Def::Function(id) = self.known(intrinsic.path()) {
                self.functions[id].intrinsic = Some(intrinsic);
            }
        }
    }

    /// The head of a type, unless it is a parameter or takes more than names to find.
    fn written_head(&self, ty: &syn::Type, generics: &syn::Generics, site: Site) -> Option<Head> {
        let (mut ty, mut generics, mut site) = (ty, generics, site);
        for _ in 0..MAX_ALIASES {
            let path = match ty {
                syn::Type::Paren(it) => {
                    ty = &it.elem;
                    continue;
                }
                syn::Type::Array(_) => return Some(Head::Array),
                syn::Type::Slice(_) => return Some(Head::Slice),
                syn::Type::Tuple(_) => return Some(Head::Tuple),
                syn::Type::Never(_) => return Some(Head::Never),
                syn::Type::FnPtr(_) => return Some(Head::Pointer),
                syn::Type::Reference(it) => return Some(Head::Ref(mutability(&it.mutability))),
                syn::Type::Path(it) if it.qself.is_none() => &it.path,
                _ => return None,
            };
            if generics.type_params().any(|it| it.ident == path.segments[0].ident) {
                return None;
            }
            match self.resolve_path(site, path, path.segments.len(), Space::Type).ok()?.0 {
                Def::Adt(id) => return Some(Head::Adt(id)),
                Def::BuiltIn(head) => return Some(head),
                Def::Alias(id) => {
                    let alias = &self.aliases[id];
                    (ty, generics, site) = (alias.ty, alias.generics, alias.site);
                }
                _ => return None,
            }
        }
        None
    }

    /// The `impl`s of a trait that may be for a type with this head, which includes those for a
    /// parameter. Without a head, it is all of them.
    pub(crate) fn trait_impls(&self, id: TraitId, head: Option<Head>) -> Result<Rc<[ImplId]>> {
        let Index { by_trait, by_head, candidates, .. } = &self.index;
        let gather = || {
            let lists = match head {
                Some(_) => [by_head.get(&(id, head)), by_head.get(&(id, None))],
                None => [by_trait.get(&id), None],
            };
            lists.into_iter().flatten().flatten().copied().collect()
        };
        Ok(candidates.borrow_mut().entry((id, head)).or_insert_with(gather).clone())
    }

    /// Whether this is a blanket `impl` of the library's that gives way to any other which resembles
    /// the goal. It lets the common cases have `impl`s of their own.
    pub(crate) fn is_fallback(&self, id: ImplId) -> bool {
        let it = &self.impls[id];
        it.site.origin == Origin::Library && attributes::has(&it.syntax.attrs, "fallback")
    }

    /// The functions and constants of this name in the inherent `impl`s for types with this head.
    pub(crate) fn inherent_members(&self, head: Head, name: &str) -> Result<Vec<FnId>> {
        Ok(self.index.inherent.get(&head).and_then(|it| it.get(name)).cloned().unwrap_or_default())
    }

    /// The functions and constants of this name that traits declare.
    pub(crate) fn trait_members(&self, name: &str) -> &[FnId] {
        self.index.trait_members.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn known_trait(&self, known: KnownTrait) -> TraitId {
        let Def::Trait(id) = self.known(known.path()) else { unreachable!("{known:?} is a trait") };
        id
    }

    pub(crate) fn known_adt(&self, known: KnownAdt) -> AdtId {
        let Def::Adt(id) = self.known(known.path()) else { unreachable!("{known:?} is a type") };
        id
    }

    pub(crate) fn known_function(&self, known: KnownFn) -> FnId {
        let Def::Function(id) = self.known(known.path()) else {
            unreachable!("{known:?} is a function")
        };
        id
    }

    fn known(&self, path: &'static str) -> Def {
        let step = |def, name: &str| match def {
            Def::Module(module) => {
                Space::BOTH.into_iter().find_map(|it| self.member(module, name, it)).map(|it| it.0)
            }
            Def::Trait(id) => self.traits[id].functions.get(name).copied().map(Def::Function),
            Def::Adt(id) => {
                Some(Def::Function(*self.index.inherent.get(&Head::Adt(id))?.get(name)?.first()?))
            }
            _ => None,
        };
        *self.index.known.borrow_mut().entry(path).or_insert_with(|| {
            let found = path.split("::").try_fold(Def::Module(self.scopes.library()), step);
            found.unwrap_or_else(|| unreachable!("the library has `{path}`"))
        })
    }
}
