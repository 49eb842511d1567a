//! The sources of `ocamlc` and `ocamllex`, each gathered from OCaml's source tree into one folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::files::{files_in, stem};
use crate::{cache, process};

/// The folders of the tree that hold its units.
const FOLDERS: [&str; 7] =
    ["utils", "parsing", "typing", "lambda", "bytecomp", "driver", "file_formats"];
/// The installed libraries that list its units.
const LIBRARIES: [&str; 2] = ["ocamlcommon.cma", "ocamlbytecomp.cma"];
/// The units that they do not list: those with only an interface, and the entry point.
const OTHER_UNITS: [&str; 6] =
    ["asttypes", "parsetree", "outcometree", "annot", "cmo_format", "main"];
/// The file that lists the sources in link order.
const ORDER: &str = "order";

/// The sources and interfaces of `ocamlc`, in link order.
pub(super) fn ocamlc() -> Result<Vec<PathBuf>> {
    in_order(&cache::folder("ocamlc", gather)?)
}

/// Those of `ocamllex`.
pub(super) fn ocamllex() -> Result<Vec<PathBuf>> {
    in_order(&cache::folder("ocamllex", |into| {
        let lex = cache::ocaml_source()?.join("lex");
        for ending in ["ml", "mli", "mll", "mly"] {
            for file in files_in(&lex, ending)? {
                fs::copy(&file, into.join(stem(&file)).with_extension(ending))?;
            }
        }
        output(into, "ocamlyacc", &["parser.mly"])?;
        output(into, "ocamllex", &["lexer.mll"])?;
        write_order(into)
    })?)
}

fn in_order(folder: &Path) -> Result<Vec<PathBuf>> {
    let order = fs::read_to_string(folder.join(ORDER))?;
    Ok(order.split_whitespace().map(|file| folder.join(file)).collect())
}

fn write_order(folder: &Path) -> Result<()> {
    let mut sort = Command::new("ocamldep");
    sort.current_dir(folder).arg("-sort");
    for ending in ["mli", "ml"] {
        sort.args(files_in(folder, ending)?.iter().filter_map(|file| file.file_name()));
    }
    Ok(fs::write(folder.join(ORDER), process::run(&mut sort)?.stdout)?)
}

/// The folder of the installed standard library.
pub(super) fn installed() -> Result<PathBuf> {
    Ok(output(".".as_ref(), "ocamlc", &["-where"])?.trim().into())
}

/// The units of some installed libraries in `folder`, in link order.
pub(super) fn units_of(folder: &Path, libraries: &[&str]) -> Result<Vec<String>> {
    let listing = output(folder, "ocamlobjinfo", libraries)?;
    Ok(listing
        .lines()
        .filter_map(|line| line.strip_prefix("Unit name: "))
        .map(Into::into)
        .collect())
}

/// The standard output of a command, run in `folder`.
fn output(folder: &Path, program: &str, arguments: &[&str]) -> Result<String> {
    let finished = process::run(Command::new(program).current_dir(folder).args(arguments))?;
    Ok(String::from_utf8(finished.stdout)?)
}

fn gather(into: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let tree = scratch.path();
    cache::unpack_ocaml(tree)?;
    let installed = installed()?;
    generate(tree, installed.to_str().context("OCaml's library has a name that is not UTF-8")?)?;

    let mut units = units_of(&installed.join("compiler-libs"), &LIBRARIES)?;
    units.extend(OTHER_UNITS.map(String::from));
    for ending in ["mli", "ml"] {
        for folder in FOLDERS {
            for file in files_in(&tree.join(folder), ending)? {
                let stem = stem(&file);
                if units.iter().any(|unit| unit.eq_ignore_ascii_case(&stem)) {
                    fs::copy(&file, into.join(stem).with_extension(ending))?;
                }
            }
        }
    }
    write_order(into)
}

/// Makes the sources that OCaml's own build generates, for a compiler that uses the `installed` library.
fn generate(tree: &Path, installed: &str) -> Result<()> {
    output(tree, "sh", &["configure", "--libdir", installed])?;
    output(tree, "make", &["utils/config.ml", "lambda/runtimedef.ml"])?;
    for lexer in ["parsing/lexer.mll", "tools/make_opcodes.mll"] {
        output(tree, "ocamllex", &[lexer])?;
    }
    let opcodes = Command::new("ocaml")
        .args(["tools/make_opcodes.ml", "-opcodes"])
        .current_dir(tree)
        .stdin(fs::File::open(tree.join("runtime/caml/instruct.h"))?)
        .stdout(fs::File::create(tree.join("bytecomp/opcodes.ml"))?)
        .status();
    opcodes?.success().then_some(()).context("cannot generate the opcodes")?;
    // The parser is kept ready-made, with its own copy of Menhir's library.
    let (menhir, parsing) = (tree.join("boot/menhir"), tree.join("parsing"));
    for ending in ["ml", "mli"] {
        let at = |folder: &Path, unit: &str| folder.join(unit).with_extension(ending);
        let parser = fs::read_to_string(at(&menhir, "parser"))?;
        fs::write(at(&parsing, "parser"), parser.replace("MenhirLib", "CamlinternalMenhirLib"))?;
        fs::copy(at(&menhir, "menhirLib"), at(&parsing, "camlinternalMenhirLib"))?;
    }
    Ok(())
}
