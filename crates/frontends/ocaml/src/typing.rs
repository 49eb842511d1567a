//! Whether a program may use casts to get around OCaml's types.
//!
//! A dump has no types, and a cast leaves no trace in it: `Obj.set_field` on a list cell looks like
//! a store into an array. But a cast needs `Obj` or an `external`, so the source text shows whether
//! there can be any. A block that one unit casts may be allocated or changed by any other unit, so
//! the answer applies to the whole program.

use std::ffi::OsString;

use midspan::lambda::Mutability;

use crate::toolchain::version::RECURSIVE_MODULES;

/// What the translation may assume of the values that a program makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Typing {
    /// Every value is used at its type.
    Sound,
    /// Any value may be looked at as an array.
    Casts,
    /// Any block may also be changed, unless it is a module.
    Overwrites,
}

/// The words of a source by which it can leave its types.
const CASTS: [&str; 3] = ["Obj", "Stdlib__Obj", "external"];

/// The flags by which `ocamlc` compiles more than the source says.
const REWRITING_FLAGS: [&str; 3] = ["-open", "-pp", "-ppx"];

/// How a dump shows a store, or a unit of the library that stores into what it is given.
const STORES: [&str; 16] = [
    "(setfield",
    "(setfloatfield",
    "(+:=",
    "(array.set",
    "(array.unsafe_set",
    "(atomic_",
    "(caml_array_",
    "(caml_floatarray_",
    "(caml_lazy_update_",
    "(caml_obj_set_tag",
    "(caml_obj_make_forward",
    "Stdlib__Array",
    "Stdlib__Atomic",
    "Stdlib__Dynarray",
    "Stdlib__Float",
    "Stdlib__Obj",
];

impl Typing {
    /// Of the program with these `dumps`. A source is `None` if only its dump is at hand.
    pub(crate) fn of<'a>(
        flags: &[OsString],
        sources: impl IntoIterator<Item = Option<String>>,
        dumps: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let casts = |source: String| {
            let mut words = source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            words.any(|word| CASTS.contains(&word))
        };
        let is_rewritten = flags.iter().any(|flag| REWRITING_FLAGS.iter().any(|it| flag == it));
        if !is_rewritten && !sources.into_iter().any(|source| source.is_none_or(casts)) {
            return Self::Sound;
        }
        let stores = |dump: &str| STORES.iter().any(|store| dump.contains(store));
        if dumps.into_iter().any(stores) { Self::Overwrites } else { Self::Casts }
    }

    /// How the program with these `dumps` loads a field that they call immutable.
    ///
    /// Such a field can still change through a cast, or if it belongs to a recursive module. Any
    /// functor may be given that module, so this too applies to the whole program.
    pub(crate) fn immutable_loads<'a>(
        self,
        dumps: impl IntoIterator<Item = &'a str>,
    ) -> Mutability {
        let is_recursive = |dump: &str| dump.contains(RECURSIVE_MODULES);
        if self == Self::Overwrites || dumps.into_iter().any(is_recursive) {
            Mutability::Mutable
        } else {
            Mutability::Immutable
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_overwrites_only_if_it_both_casts_and_stores() {
        let (stores, reads) = ("(setfield_ptr 1 a/1 0)", "(setglobal A! (field 1 a/1))");
        for (source, dump, expected) in [
            (Some("let externally = Object.x := 1"), stores, Typing::Sound),
            (Some("let x = Stdlib.Obj.magic 1"), reads, Typing::Casts),
            (Some("external cast : 'a -> 'b = \"%identity\""), stores, Typing::Overwrites),
            (None, stores, Typing::Overwrites),
        ] {
            assert_eq!(Typing::of(&[], [source.map(Into::into)], [reads, dump]), expected);
        }
        assert_eq!(Typing::of(&["-open".into()], [Some("".into())], [reads]), Typing::Casts);
    }

    #[test]
    fn immutable_fields_are_trusted_unless_something_may_change_them() {
        let (plain, recursive) = ("(field_imm 0 a/1)", "(field_imm 0 (global CamlinternalMod!))");
        assert_eq!(Typing::Casts.immutable_loads([plain]), Mutability::Immutable);
        assert_eq!(Typing::Overwrites.immutable_loads([plain]), Mutability::Mutable);
        assert_eq!(Typing::Sound.immutable_loads([plain, recursive]), Mutability::Mutable);
    }
}
