//! Finds what names and paths stand for.
//!
//! The targets of globs are found first, by trying each until no more succeed. Other imports are
//! followed when a name is looked for. An import that leads nowhere is no error until
//! [`Items::check_imports`] asks why.

use midspan::borrows::Integer;
use midspan::{Span, descend};
use rustc_hash::FxHashSet;

use super::scope::{Binding, Import, ImportKind, Progress, defined_twice};
use super::{Def, Items, Origin, Site, Space, Visibility};
use crate::ids::{ImportId, ScopeId, TraitId};
use crate::parse::name;
use crate::types::Head;
use crate::{Result, error, unsupported};

/// Names that Rust or its library has, and the subset lacks.
const LACKING: &[&str] = &[
    "f16",
    "f32",
    "f64",
    "f128",
    "i128",
    "u128",
    "Drop",
    "Rc",
    "Arc",
    "Cell",
    "RefCell",
    "size_of",
    "size_of_val",
    "align_of",
    "align_of_val",
    "AsyncFn",
    "AsyncFnMut",
    "AsyncFnOnce",
];

/// The library's macros, which can be imported although they are in neither namespace.
const MACROS: &[&str] = &[
    "assert",
    "assert_eq",
    "assert_ne",
    "format",
    "matches",
    "panic",
    "print",
    "println",
    "todo",
    "unimplemented",
    "unreachable",
    "write",
    "writeln",
];

/// The names of a path.
#[derive(Clone, Copy)]
pub(crate) struct Route<'p> {
    pub(crate) site: Site,
    /// Whether it starts with `::`.
    pub(crate) is_global: bool,
    pub(crate) names: &'p [&'p syn::Ident],
}

pub(super) fn is_library(name: &str) -> bool {
    matches!(name, "std" | "core" | "alloc")
}

fn primitive(name: &str) -> Option<Def> {
    Some(Def::BuiltIn(match name {
        "bool" => Head::Bool,
        "char" => Head::Char,
        "str" => Head::Str,
        _ => Head::Int(Integer::from_name(name)?),
    }))
}

impl Import<'_> {
    fn route(&self) -> Route<'_> {
        Route { site: self.site, is_global: self.is_global, names: &self.path }
    }
}

impl Items<'_> {
    /// What a lone name stands for in `scope`.
    pub(crate) fn lexical(&self, scope: ScopeId, name: &str, space: Space) -> Option<Def> {
        let mut scopes = self.scopes.lexical(scope).chain(self.scopes.prelude);
        match scopes.find_map(|scope| self.member(scope, name, space)) {
            Some((def, _)) => Some(def),
            None if space == Space::Value => None,
            None if is_library(name) => Some(Def::Module(self.scopes.library())),
            None => primitive(name),
        }
    }

    /// Follows a path through modules. The result is the first thing that is not a module, or else
    /// the last thing, and the index of its name. Only the last name is looked for in `space`.
    pub(crate) fn resolve(&self, route: Route, space: Space) -> Result<(Def, usize)> {
        let found = self.follow(route, space);
        // After `use std::str`, `str` is both the module and the type.
        if matches!(found, Err(_) | Ok((Def::Module(_), 0)))
            && (space == Space::Type || route.names.len() > 1)
            && let Some(def) = primitive(&name(route.names[0]))
        {
            return Ok((def, 0));
        }
        found
    }

    /// Follows the first `count` segments of a path, as [`Self::resolve`] does.
    pub(crate) fn resolve_path(
        &self,
        site: Site,
        path: &syn::Path,
        count: usize,
        space: Space,
    ) -> Result<(Def, usize)> {
        let names: Vec<_> = path.segments.iter().take(count).map(|it| &it.ident).collect();
        self.resolve(Route { site, is_global: path.leading_colon.is_some(), names: &names }, space)
    }

    fn follow(&self, route: Route, space: Space) -> Result<(Def, usize)> {
        let last = route.names.len() - 1;
        let space_at = |index| if index == last { space } else { Space::Type };
        let (mut def, mut index) = (self.start(route, space_at(0))?, 0);
        while let Def::Module(module) = def
            && index < last
        {
            index += 1;
            def = self.step(module, route.names[index], space_at(index), route.site)?;
        }
        Ok((def, index))
    }

    fn start(&self, Route { site, is_global, names }: Route, space: Space) -> Result<Def> {
        let (first, span) = (name(names[0]), site.spans.at(names[0].span()));
        let found = match &*first {
            _ if is_global => is_library(&first).then(|| Def::Module(self.scopes.library())),
            "crate" => Some(Def::Module(self.scopes.root(site.scope))),
            "self" if space == Space::Type => Some(Def::Module(self.scopes.module(site.scope))),
            "super" => return self.above(site.scope, span),
            _ => self.lexical(site.scope, &first, space),
        };
        match found {
            Some(def) => Ok(def),
            None if LACKING.contains(&&*first) => unsupported(format!("`{first}`"), span),
            None if is_global || names.len() > 1 && first.starts_with(char::is_lowercase) => {
                unsupported(format!("the crate `{first}`"), span)
            }
            None => error(format!("cannot find `{first}`"), span),
        }
    }

    fn above(&self, scope: ScopeId, span: Span) -> Result<Def> {
        match self.scopes.above(scope) {
            Some(module) => Ok(Def::Module(module)),
            None => error("`super` leads out of this file", span),
        }
    }

    fn step(&self, module: ScopeId, ident: &syn::Ident, space: Space, site: Site) -> Result<Def> {
        let (name, span) = (name(ident), site.spans.at(ident.span()));
        if name == "super" {
            return self.above(module, span);
        }
        let path = || self.scopes.path(module).join("::");
        match self.member(module, &name, space) {
            Some((def, visibility)) if self.is_visible(visibility, site) => Ok(def),
            _ if self.scopes.root(module) == self.scopes.library() => {
                unsupported(format!("`{}::{name}`", path()), span)
            }
            Some(_) => error(format!("`{name}` is private"), span),
            None => error(format!("cannot find `{name}` in `{}`", path()), span),
        }
    }

    /// What `scope` itself declares or imports under a name.
    pub(super) fn member(&self, scope: ScopeId, name: &str, space: Space) -> Option<Binding> {
        self.explicit(scope, name, space).or_else(|| {
            if self.scopes.offered.as_ref().is_some_and(|names| !names.contains(name)) {
                return None;
            }
            self.through_globs(scope, |source, importer| match source {
                Def::Adt(id) => Some(Def::Variant(id, *self.adts[id].variant_named.get(name)?)),
                Def::Module(module) => {
                    let (def, visibility) = self.explicit(module, name, space)?;
                    let allows = |scope| self.scopes.allows(visibility, scope);
                    (allows(importer) && allows(scope)).then_some(def)
                }
                _ => None,
            })
        })
    }

    /// As [`Self::member`], but not through a glob.
    fn explicit(&self, scope: ScopeId, name: &str, space: Space) -> Option<Binding> {
        let entry = self.scopes.all[scope].names.get(name)?;
        let imported = |&id| Some((self.imported(id, space)?, self.scopes.imports[id].visibility));
        entry.declared[space as usize].or_else(|| entry.imports.iter().find_map(imported))
    }

    /// Gives `look` each module or enum that the globs of `scope` reach, and the scope whose glob
    /// names it, until it finds something. What it finds is as visible as the glob of `scope`.
    fn through_globs<T>(
        &self,
        scope: ScopeId,
        mut look: impl FnMut(Def, ScopeId) -> Option<T>,
    ) -> Option<(T, Visibility)> {
        let imports = &self.scopes.imports;
        let globs = self.scopes.all[scope].globs.iter().rev();
        let mut pending: Vec<_> = globs.map(|&id| (id, imports[id].visibility)).collect();
        let mut seen = FxHashSet::default();
        while let Some((id, visibility)) = pending.pop() {
            let importer = imports[id].site.scope;
            let Progress::Found(source) = imports[id].progress[0].get() else { continue };
            if source == Def::Module(scope) || !seen.insert(id) {
                continue;
            }
            if let Some(found) = look(source, importer) {
                return Some((found, visibility));
            }
            if let Def::Module(module) = source {
                let globs = self.scopes.all[module].globs.iter().rev();
                let open =
                    globs.filter(|&&id| self.scopes.allows(imports[id].visibility, importer));
                pending.extend(open.map(|&id| (id, visibility)));
            }
        }
        None
    }

    fn imported(&self, id: ImportId, space: Space) -> Option<Def> {
        let import = &self.scopes.imports[id];
        let progress = &import.progress[space as usize];
        match progress.get() {
            Progress::Found(def) => Some(def),
            Progress::Missing => None,
            Progress::Untried => {
                progress.set(Progress::Missing);
                let def = descend(|| self.target(import, space)).ok()?;
                progress.set(Progress::Found(def));
                Some(def)
            }
        }
    }

    fn target(&self, import: &Import, space: Space) -> Result<Def> {
        let (def, index) = self.follow(import.route(), space)?;
        let span = import.site.spans.at(import.path[index].span());
        let def = match (def, &import.path[index + 1..]) {
            (_, []) => def,
            (Def::Adt(id), [last]) if self.adts[id].is_enum => {
                let Some(&variant) = self.adts[id].variant_named.get(&name(last)) else {
                    let message = format!("`{}` has no variant `{last}`", self.adts[id].name);
                    return error(message, import.site.spans.at(last.span()));
                };
                Def::Variant(id, variant)
            }
            _ => return error(format!("`{}` is not a module", import.path[index]), span),
        };
        match (import.kind, def) {
            (ImportKind::Named(_), _) => Ok(def),
            (ImportKind::Module(_), _) if space == Space::Type => Ok(def),
            (ImportKind::Glob, Def::Module(_)) => Ok(def),
            (ImportKind::Glob, Def::Adt(id)) if self.adts[id].is_enum => Ok(def),
            _ => error(format!("`{}` is not a module or an enum", import.path[index]), span),
        }
    }

    pub(super) fn resolve_globs(&mut self) {
        let imports = &self.scopes.imports;
        let is_glob = |&id: &ImportId| matches!(imports[id].kind, ImportKind::Glob);
        let mut pending: Vec<_> = imports.ids().filter(is_glob).collect();
        loop {
            let before = pending.len();
            pending.retain(|&id| self.imported(id, Space::Type).is_none());
            // What was missing may come through a glob that has been resolved since.
            for progress in imports.iter().flat_map(|(_, import)| &import.progress) {
                if matches!(progress.get(), Progress::Missing) {
                    progress.set(Progress::Untried);
                }
            }
            if pending.is_empty() || pending.len() == before {
                break;
            }
        }
        let sources = imports.ids().filter(is_glob).filter_map(|id| self.imported(id, Space::Type));
        let mut offered = FxHashSet::default();
        for source in sources.collect::<FxHashSet<_>>() {
            match source {
                Def::Module(module) => {
                    offered.extend(self.scopes.all[module].names.keys().cloned())
                }
                Def::Adt(id) => offered.extend(self.adts[id].variant_named.keys().cloned()),
                _ => {}
            }
        }
        self.scopes.offered = Some(offered);
    }

    /// Refuses an import of this origin that leads nowhere, or whose name is taken.
    pub(crate) fn check_imports(&self, origin: Origin) -> Result<()> {
        for (id, import) in self.scopes.imports.iter().filter(|(_, it)| it.site.origin == origin) {
            let (spaces, ident): (&[_], _) = match import.kind {
                ImportKind::Glob => (&[Space::Type], None),
                ImportKind::Named(ident) | ImportKind::Module(ident) => (&Space::BOTH, Some(ident)),
            };
            let is_macro = matches!(import.path[..], [root, last]
                if is_library(&name(root)) && MACROS.contains(&&*name(last)));
            if !is_macro && spaces.iter().all(|&space| self.imported(id, space).is_none()) {
                self.target(import, Space::Type)?;
            }
            let Some(ident) = ident else { continue };
            let Some(entry) = self.scopes.all[import.site.scope].names.get(&name(ident)) else {
                continue;
            };
            for space in Space::BOTH.into_iter().filter(|&it| self.imported(id, it).is_some()) {
                let mut earlier = entry.imports.iter().take_while(|&&other| other != id);
                if entry.declared[space as usize].is_some()
                    || earlier.any(|&other| self.imported(other, space).is_some())
                {
                    return defined_twice(&name(ident), import.site.spans.at(ident.span()));
                }
            }
        }
        Ok(())
    }

    /// Whether a trait's methods can be called in `scope`, because it is declared or imported there.
    pub(crate) fn is_in_scope(&self, id: TraitId, scope: ScopeId) -> bool {
        self.scopes.lexical(scope).chain(self.scopes.prelude).any(|scope| {
            self.scopes.all[scope].traits.get_or_init(|| self.traits_in(scope)).contains(&id)
        })
    }

    fn traits_in(&self, scope: ScopeId) -> FxHashSet<TraitId> {
        let mut traits = FxHashSet::default();
        let mut gather = |source: ScopeId, importer| {
            let own = &self.scopes.all[source];
            let named = own.names.keys().filter_map(|it| self.explicit(source, it, Space::Type));
            let unnamed = own.unnamed.iter().filter_map(|&id| {
                Some((self.imported(id, Space::Type)?, self.scopes.imports[id].visibility))
            });
            traits.extend(named.chain(unnamed).filter_map(|binding| match binding {
                (Def::Trait(id), visibility) if self.scopes.allows(visibility, importer) => {
                    Some(id)
                }
                _ => None,
            }));
        };
        gather(scope, scope);
        self.through_globs(scope, |source, importer| {
            if let Def::Module(module) = source {
                gather(module, importer);
            }
            None::<()>
        });
        traits
    }
}
