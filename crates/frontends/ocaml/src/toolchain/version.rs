//! What depends on the release of OCaml.
//!
//! The constants hold for every [`Release`], and its methods say where the releases differ. The
//! parser and the host functions know the spellings and the externals of all of them, since no name
//! means one thing in one release and another thing in the next.

use std::fmt;

/// A release whose dumps and library are understood, at any patch level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Release {
    V4_13,
    V4_14,
    V5_3,
}

/// The releases that a dump's spellings tell apart. They share the behaviour of their runtime too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Series {
    #[default]
    Four = 4,
    Five = 5,
}

/// The releases, as a message lists them.
pub(crate) const SUPPORTED: &str = "4.13, 4.14 or 5.3";

/// What to do when `ocamlc` is missing or is another release.
pub(crate) const INSTALL: &str = "install one of these and put its `ocamlc` first on the PATH: \
    `apt-get install ocaml-nox` on Debian 12 or Ubuntu 22.04, or `opam switch create 5.3.0`";

impl Release {
    pub(crate) const ALL: [Self; 3] = [Self::V4_13, Self::V4_14, Self::V5_3];

    /// The release of the `ocamlc` that reports `version`.
    pub(crate) fn named(version: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|release| version.starts_with(&format!("{release}.")))
    }

    /// The release that wrote the `.cmo` file `object`.
    pub(crate) fn of_object(object: &[u8]) -> Option<Self> {
        match object.first_chunk()? {
            b"Caml1999O030" => Some(Self::V4_13),
            b"Caml1999O031" => Some(Self::V4_14),
            b"Caml1999O035" => Some(Self::V5_3),
            _ => None,
        }
    }

    pub(crate) fn series(self) -> Series {
        match self {
            Self::V4_13 | Self::V4_14 => Series::Four,
            Self::V5_3 => Series::Five,
        }
    }

    /// The units of the standard library, in link order.
    pub(crate) fn library(self) -> &'static [&'static str] {
        match self {
            Self::V4_13 => LIBRARY_4_13,
            Self::V4_14 => LIBRARY_4_14,
            Self::V5_3 => LIBRARY_5_3,
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::V4_13 => "4.13",
            Self::V4_14 => "4.14",
            Self::V5_3 => "5.3",
        })
    }
}

impl Series {
    pub(crate) fn numbered(number: i64) -> Option<Self> {
        [Self::Four, Self::Five].into_iter().find(|&series| series as i64 == number)
    }

    /// The series whose dumps spell a load of a field as `head`.
    pub(crate) fn of_load(head: &str) -> Option<Self> {
        match head {
            "field" => Some(Self::Four),
            "field_imm" | "field_int" | "field_mut" => Some(Self::Five),
            _ => None,
        }
    }

    /// The fields of `Gc.control` when a program starts.
    pub(crate) fn gc_control(self) -> [i64; 11] {
        match self {
            Self::Four => [256 << 10, 15, 120, 0, 500, 1 << 20, 2, 1, 44, 100, 8192],
            Self::Five => [256 << 10, 0, 120, 0, 0, 128 << 20, 0, 0, 44, 100, 70_000],
        }
    }

    /// `Marshal.header_size`, which may be less than any header that is written.
    pub(crate) fn marshal_header_size(self) -> usize {
        match self {
            Self::Four => 20,
            Self::Five => 16,
        }
    }

    /// The collector's colour, in place, in the header of a large block that `Marshal` writes.
    pub(crate) fn marshalled_colour(self) -> usize {
        match self {
            Self::Four => 0,
            Self::Five => 3 << 8,
        }
    }

    /// Whether `Marshal` writes a big array of nativeints in 32 bits each if they all fit.
    pub(crate) fn marshals_narrow_nativeints(self) -> bool {
        self == Self::Five
    }

    /// Whether closing a channel cuts its buffer down to one byte, which `pos_out` shows.
    pub(crate) fn shrinks_closed_buffers(self) -> bool {
        self == Self::Five
    }

    /// Whether the slot of a backtrace says on which line its expression ends.
    pub(crate) fn slots_have_last_lines(self) -> bool {
        self == Self::Five
    }
}

/// Whether the standard library of any release has `unit`.
pub(crate) fn is_library_unit(unit: &str) -> bool {
    Release::ALL.iter().any(|release| release.library().contains(&unit))
}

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

/// The unit that fills in a recursive module, whose fields may have been read by then.
pub(crate) const RECURSIVE_MODULES: &str = "CamlinternalMod";

#[rustfmt::skip]
const LIBRARY_4_13: &[&str] = &[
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

#[rustfmt::skip]
const LIBRARY_4_14: &[&str] = &[
    "CamlinternalFormatBasics", "CamlinternalAtomic", "Stdlib", "Stdlib__Pervasives",
    "Stdlib__Either", "Stdlib__Sys", "Stdlib__Obj", "CamlinternalLazy", "Stdlib__Lazy",
    "Stdlib__Seq", "Stdlib__Option", "Stdlib__Result", "Stdlib__Bool", "Stdlib__Char",
    "Stdlib__Uchar", "Stdlib__List", "Stdlib__Int", "Stdlib__Bytes", "Stdlib__String",
    "Stdlib__Unit", "Stdlib__Marshal", "Stdlib__Array", "Stdlib__Float", "Stdlib__Int32",
    "Stdlib__Int64", "Stdlib__Nativeint", "Stdlib__Lexing", "Stdlib__Parsing", "Stdlib__Set",
    "Stdlib__Map", "Stdlib__Stack", "Stdlib__Queue", "Stdlib__Stream", "Stdlib__Buffer",
    "CamlinternalFormat", "Stdlib__Printf", "Stdlib__Arg", "Stdlib__Atomic", "Stdlib__Printexc",
    "Stdlib__Fun", "Stdlib__Gc", "Stdlib__Digest", "Stdlib__Random", "Stdlib__Hashtbl",
    "Stdlib__Weak", "Stdlib__Format", "Stdlib__Scanf", "Stdlib__Callback", "CamlinternalOO",
    "Stdlib__Oo", "CamlinternalMod", "Stdlib__Genlex", "Stdlib__Ephemeron", "Stdlib__Filename",
    "Stdlib__Complex", "Stdlib__ArrayLabels", "Stdlib__ListLabels", "Stdlib__BytesLabels",
    "Stdlib__StringLabels", "Stdlib__MoreLabels", "Stdlib__StdLabels", "Stdlib__Bigarray",
    "Stdlib__In_channel", "Stdlib__Out_channel", EXIT_UNIT,
];

#[rustfmt::skip]
const LIBRARY_5_3: &[&str] = &[
    "CamlinternalFormatBasics", "Stdlib", "Stdlib__Either", "Stdlib__Sys", "Stdlib__Obj",
    "Stdlib__Type", "Stdlib__Atomic", "CamlinternalLazy", "Stdlib__Lazy", "Stdlib__Seq",
    "Stdlib__Option", "Stdlib__Result", "Stdlib__Bool", "Stdlib__Char", "Stdlib__Uchar",
    "Stdlib__List", "Stdlib__Int", "Stdlib__Bytes", "Stdlib__String", "Stdlib__Unit",
    "Stdlib__Marshal", "Stdlib__Array", "Stdlib__Float", "Stdlib__Int32", "Stdlib__Int64",
    "Stdlib__Nativeint", "Stdlib__Lexing", "Stdlib__Parsing", "Stdlib__Set", "Stdlib__Map",
    "Stdlib__Stack", "Stdlib__Queue", "Stdlib__Buffer", "Stdlib__Mutex", "Stdlib__Condition",
    "Stdlib__Semaphore", "Stdlib__Domain", "CamlinternalFormat", "Stdlib__Printf", "Stdlib__Arg",
    "Stdlib__Printexc", "Stdlib__Fun", "Stdlib__Gc", "Stdlib__In_channel", "Stdlib__Out_channel",
    "Stdlib__Digest", "Stdlib__Bigarray", "Stdlib__Random", "Stdlib__Hashtbl", "Stdlib__Weak",
    "Stdlib__Format", "Stdlib__Scanf", "Stdlib__Callback", "CamlinternalOO", "Stdlib__Oo",
    "CamlinternalMod", "Stdlib__Dynarray", "Stdlib__Ephemeron", "Stdlib__Filename",
    "Stdlib__Complex", "Stdlib__ArrayLabels", "Stdlib__ListLabels", "Stdlib__BytesLabels",
    "Stdlib__StringLabels", "Stdlib__MoreLabels", "Stdlib__StdLabels", "Stdlib__Effect", EXIT_UNIT,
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
/// still to be pointed at the prefixed units. `effect.ml` declares that stacks and fibers are ints,
/// and loads a fiber from a continuation. Here both are the continuation itself.
pub(crate) fn prepare_source(unit: &str, source: String) -> String {
    match source.split_once("(*MODULE_ALIASES*)") {
        Some((code, aliases)) if unit == "Stdlib" => {
            format!("{code}{}", aliases.replace("= ", "= Stdlib__"))
        }
        _ if unit == "Stdlib__Effect" => {
            source.replace("%field1", "%identity").replace("[@@immediate]", "")
        }
        _ => source,
    }
}
