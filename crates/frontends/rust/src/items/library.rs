//! Loads the standard library, which is written in the subset and kept in `library/`.

use midspan::Span;
use midspan::borrows::Integer;

use super::collect::Collector;
use super::{Def, Origin, Site, Space, Visibility};
use crate::ids::ScopeId;
use crate::parse::Spans;
use crate::types::Head;
use crate::{Result, error};

macro_rules! files {
    ($($path:literal)+) => {
        &[$(($path, include_str!(concat!("../../library/", $path, ".rs"))),)+]
    };
}

/// Each file's path without its extension, and its text.
const FILES: &[(&str, &str)] = files! {
    "array" "boolean" "borrow" "borrow/cow" "boxed" "char" "char/ascii" "char/convert"
    "char/letters" "clone" "cmp" "collections" "collections/binary_heap" "collections/btree_map"
    "collections/btree_set" "collections/entry" "collections/hash_map" "collections/hash_set"
    "collections/linked_list" "collections/pairs" "collections/table" "collections/tree"
    "collections/vec_deque" "convert" "default" "error" "fmt" "fmt/builders" "hash" "hint" "int"
    "int/operators" "int/traits" "intrinsics" "iter" "iter/combining" "iter/iterator" "iter/mapping"
    "iter/range" "iter/selecting" "iter/sources" "marker" "mem" "num" "num/nonzero" "num/wrapping"
    "ops" "ops/range" "option" "prelude" "reference" "result" "signed" "slice" "slice/index"
    "slice/iter" "slice/sort" "slice/split" "slice/traits" "std" "str" "str/iter" "str/pattern"
    "str/traits" "string" "tuple" "vec" "vec/iter" "vec/traits"
};

fn site(scope: ScopeId) -> Site {
    Site { scope, spans: Spans::Fixed(Span::NONE), origin: Origin::Library }
}

impl<'s> Collector<'_, 's> {
    pub(super) fn library(&mut self) -> Result<()> {
        let root = self.items.scopes.open(None, Some("std".into()));
        let file = self.library_file("std")?;
        self.items(file, site(root))?;
        self.integers(root)?;
        self.items.scopes.close(root);
        Ok(())
    }

    /// Fills the module `scope` from its file.
    pub(super) fn library_module(&mut self, scope: ScopeId) -> Result<()> {
        let path = self.items.scopes.path(scope)[1..].join("/");
        if path == "prelude" {
            self.items.scopes.prelude = Some(scope);
        }
        if path == "prelude" || path == "boxed" {
            self.built_in(scope, "Box", Def::BuiltIn(Head::Box), Visibility(None))?;
        }
        let file = self.library_file(&path)?;
        self.items(file, site(scope))
    }

    /// Makes a module for each integer type from the templates.
    fn integers(&mut self, root: ScopeId) -> Result<()> {
        let common = ["int", "int/traits", "int/operators"].map(|path| self.library_file(path));
        let common = common.into_iter().collect::<Result<Vec<_>>>()?;
        let signed = self.library_file("signed")?;
        for &integer in Integer::ALL {
            let name = integer.to_string();
            let twin = Integer::from_name(&name.replacen('i', "u", integer.is_signed().into()));
            let scope = self.items.scopes.open(Some(root), Some(name.clone()));
            self.built_in(root, &name, Def::Module(scope), Visibility(None))?;
            for (alias, integer) in [("Int", integer), ("Unsigned", twin.unwrap_or(integer))] {
                let def = Def::BuiltIn(Head::Int(integer));
                self.built_in(scope, alias, def, Visibility(Some(scope)))?;
            }
            common.iter().try_for_each(|file| self.items(file, site(scope)))?;
            if integer.is_signed() {
                self.items(signed, site(scope))?;
            }
            self.items.scopes.close(scope);
        }
        Ok(())
    }

    fn built_in(&mut self, scope: ScopeId, name: &str, def: Def, to: Visibility) -> Result<()> {
        self.items.scopes.define(scope, Space::Type, name.into(), (def, to), Span::NONE)
    }

    fn library_file(&mut self, path: &str) -> Result<&'s [syn::Item]> {
        let Some((_, text)) = FILES.iter().find(|(name, _)| *name == path) else {
            return error(format!("the library has no file `{path}.rs`"), Span::NONE);
        };
        match syn::parse_str(&self.postpone_bodies(text)) {
            Ok(file) => Ok(&self.syntax.files.alloc(file).items),
            Err(why) => error(format!("in the library's `{path}.rs`: {why}"), Span::NONE),
        }
    }
}
