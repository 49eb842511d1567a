//! OCaml's bytecode compiler as a program: its sources, gathered from the source tree into one folder.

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
/// The file that holds what `ocamlc -version` prints.
const VERSION: &str = "version";

/// The sources and interfaces in link order, and a file that holds what `-version` prints.
pub(crate) fn sources() -> Result<(Vec<PathBuf>, PathBuf)> {
    let folder = cache::folder("ocamlc", gather)?;
    let order = fs::read_to_string(folder.join(ORDER))?;
    Ok((order.split_whitespace().map(|file| folder.join(file)).collect(), folder.join(VERSION)))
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
    let installed = output(tree, "ocamlc", &["-where"])?;
    generate(tree, installed.trim())?;

    let listing =
        output(&Path::new(installed.trim()).join("compiler-libs"), "ocamlobjinfo", &LIBRARIES)?;
    let listed = listing.lines().filter_map(|line| line.strip_prefix("Unit name: "));
    let units: Vec<_> = listed.chain(OTHER_UNITS).collect();
    let mut names = vec!["-sort".to_owned()];
    for ending in ["mli", "ml"] {
        for folder in FOLDERS {
            for file in files_in(&tree.join(folder), ending)? {
                let stem = stem(&file);
                if units.iter().any(|unit| unit.eq_ignore_ascii_case(&stem)) {
                    let name = format!("{stem}.{ending}");
                    fs::copy(&file, into.join(&name))?;
                    names.push(name);
                }
            }
        }
    }
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    fs::write(into.join(ORDER), output(into, "ocamldep", &names)?)?;
    Ok(fs::write(into.join(VERSION), output(into, "ocamlc", &["-version"])?)?)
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
