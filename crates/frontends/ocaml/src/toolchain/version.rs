//! What depends on the version of OCaml, apart from the grammar of its dumps.

/// The release whose dumps and library are understood, at any patch level.
pub(crate) const VERSION: &str = "4.13";

/// What to do when `ocamlc` is missing or is another release.
pub(crate) const INSTALL: &str = "install OCaml 4.13 and put its `ocamlc` first on the PATH: \
    `apt-get install ocaml-nox` on Debian 12 or Ubuntu 22.04, or `opam switch create 4.13.1`";

/// How this release's `.cmo` files start.
pub(crate) const OBJECT_MAGIC: &[u8] = b"Caml1999O030";

/// The flags that make `ocamlc` write a unit's Lambda, with its locations, next to its output.
pub(crate) const DUMP_FLAGS: [&str; 5] =
    ["-dlambda", "-dump-into-file", "-dunique-ids", "-g", "-dlocations"];

/// What is added to the name of a `.cmo` file to name that dump.
pub(crate) const DUMP_SUFFIX: &str = ".dump";

/// The library functions, as unit and name, that allocate an immutable block which is later
/// overwritten.
pub(crate) const OVERWRITTEN_BLOCKS: [(&str, &str); 1] = [("CamlinternalOO", "dummy_class")];

/// The names that a module gets when the source gives it none.
pub(crate) const MODULE_TEMPORARIES: [&str; 4] = ["include", "open", "let", "funarg"];

/// The units of the library that take the size or a field of what is no array.
pub(crate) const PROBING_UNITS: [&str; 2] = ["Stdlib__Obj", "Stdlib__Weak"];

/// `Printexc`'s `print_backtrace`, `get_backtrace` and `get_raw_backtrace`, as unit and field.
pub(crate) const BACKTRACE_READERS: [(&str, u32); 3] =
    [("Stdlib__Printexc", 4), ("Stdlib__Printexc", 5), ("Stdlib__Printexc", 11)];

/// The units through which a program can tell when an object dies.
pub(crate) const WATCHING_UNITS: [&str; 3] = ["Stdlib__Weak", "Stdlib__Ephemeron", "Stdlib__Gc"];

/// `Gc`'s `finalise`, `finalise_last` and `create_alarm`, and `Sys`'s `set_signal` and `catch_break`.
pub(crate) const CALLBACK_SETTERS: [(&str, u32); 5] = [
    ("Stdlib__Gc", 2),
    ("Stdlib__Gc", 3),
    ("Stdlib__Gc", 5),
    ("Stdlib__Sys", 14),
    ("Stdlib__Sys", 44),
];

/// The unit that is linked last, and runs what `at_exit` registered.
pub(crate) const EXIT_UNIT: &str = "Std_exit";

/// The units of the standard library, in link order.
#[rustfmt::skip]
pub(crate) const LIBRARY: [&str; 63] = [
    "CamlinternalFormatBasics", "CamlinternalAtomic", "Stdlib", "Stdlib__Pervasives", "Stdlib__Seq",
    "Stdlib__Option", "Stdlib__Either", "Stdlib__Result", "Stdlib__Bool", "Stdlib__Char",
    "Stdlib__Uchar", "Stdlib__Sys", "Stdlib__List", "Stdlib__Int", "Stdlib__Bytes",
    "Stdlib__String", "Stdlib__Unit", "Stdlib__Marshal", "Stdlib__Obj", "Stdlib__Array",
    "Stdlib__Float", "Stdlib__Int32", "Stdlib__Int64", "Stdlib__Nativeint", "Stdlib__Lexing",
    "Stdlib__Parsing", "Stdlib__Set", "Stdlib__Map", "Stdlib__Stack", "Stdlib__Queue",
    "CamlinternalLazy", "Stdlib__Lazy", "Stdlib__Stream", "Stdlib__Buffer", "CamlinternalFormat",
    "Stdlib__Printf", "Stdlib__Arg", "Stdlib__Atomic", "Stdlib__Printexc", "Stdlib__Fun",
    "Stdlib__Gc", "Stdlib__Digest", "Stdlib__Random", "Stdlib__Hashtbl", "Stdlib__Weak",
    "Stdlib__Format", "Stdlib__Scanf", "Stdlib__Callback", "CamlinternalOO", "Stdlib__Oo",
    "CamlinternalMod", "Stdlib__Genlex", "Stdlib__Ephemeron", "Stdlib__Filename", "Stdlib__Complex",
    "Stdlib__ArrayLabels", "Stdlib__ListLabels", "Stdlib__BytesLabels", "Stdlib__StringLabels",
    "Stdlib__MoreLabels", "Stdlib__StdLabels", "Stdlib__Bigarray", EXIT_UNIT,
];

/// The name of the installed source of a library unit.
pub(crate) fn source_name(unit: &str) -> String {
    let (initial, rest) = unit.trim_start_matches("Stdlib__").split_at(1);
    format!("{}{rest}.ml", initial.to_ascii_lowercase())
}

/// The flags without which a library unit does not compile.
pub(crate) fn library_flags(unit: &str) -> &'static [&'static str] {
    match unit {
        "Stdlib" => &["-nopervasives", "-no-alias-deps"],
        "CamlinternalFormatBasics" | "CamlinternalAtomic" => &["-nopervasives"],
        _ if unit.ends_with("Labels") || unit == "Stdlib__Float" => {
            &["-nolabels", "-no-alias-deps"]
        }
        _ => &[],
    }
}

/// The text to compile for a library unit. `stdlib.ml` is installed with its closing aliases
/// still to be pointed at the prefixed units.
pub(crate) fn prepare_source(unit: &str, source: String) -> String {
    match source.split_once("(*MODULE_ALIASES*)") {
        Some((code, aliases)) if unit == "Stdlib" => {
            format!("{code}{}", aliases.replace("= ", "= Stdlib__"))
        }
        _ => source,
    }
}
