//! `cargo xtask compilers`: builds OCaml's `ocamlc` and `ocamllex` with Midspan, and checks that they
//! write the same bytes as the real ones.

mod library;
mod sources;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;

pub(crate) use self::library::{Batch, Compiled, Library};
use crate::cli::{Cli, Engine, Target};
use crate::programs::{EXECUTABLE, Program};
use crate::{cache, process};

/// The lexers of OCaml's source tree that `ocamllex` is tried on.
const LEXERS: [&str; 5] = [
    "parsing/lexer.mll",
    "lex/lexer.mll",
    "ocamldoc/odoc_text_lexer.mll",
    "ocamldoc/odoc_ocamlhtml.mll",
    "debugger/debugger_lexer.mll",
];

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    target: Target,
    /// Leave the two executables in this folder
    #[arg(long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// On a VM, compile only this many files of the standard library [default: all]
    #[arg(long, value_name = "COUNT")]
    vm_files: Option<usize>,
}

/// OCaml's bytecode compiler.
pub(crate) fn ocamlc() -> Result<Program> {
    Ok(Program::tool("ocamlc", sources::ocamlc()?))
}

pub(crate) fn run(cli: &Cli, options: &Options) -> Result<()> {
    let (ocamlc, ocamllex) = (ocamlc()?, Program::tool("ocamllex", sources::ocamllex()?));
    let level = options.target.level;
    for &engine in options.target.engines() {
        let (name, folder) = (engine.to_string(), tempfile::tempdir()?);
        if engine == Engine::Native {
            let output = options.output.as_deref().unwrap_or(folder.path());
            fs::create_dir_all(output)?;
            let build = |program: &Program| -> Result<PathBuf> {
                process::run(&mut cli.build_executable(program, level, folder.path()))?;
                fs::copy(folder.path().join(EXECUTABLE), output.join(&program.name))?;
                Ok(output.join(&program.name).canonicalize()?)
            };
            let (ocamlc, ocamllex) = (build(&ocamlc)?, build(&ocamllex)?);
            for batch in [Batch::One, Batch::Many] {
                check_ocamlc(&name, &Library::new(usize::MAX)?, batch, || Command::new(&ocamlc))?;
            }
            check_ocamllex(&name, || Command::new(&ocamllex))?;
        } else {
            let run = |program| {
                let mut command = cli.run(program, engine, level);
                command.arg("--");
                command
            };
            let library = Library::new(options.vm_files.unwrap_or(usize::MAX))?;
            check_ocamlc(&name, &library, Batch::Many, || run(&ocamlc))?;
            check_ocamllex(&name, || run(&ocamllex))?;
        }
    }
    Ok(())
}

/// OCaml's own two builds of `ocamlc` share constants differently, which shows in what they marshal.
/// So each file must equal the file of one of them.
fn check_ocamlc(
    engine: &str,
    library: &Library,
    batch: Batch,
    ours: impl Fn() -> Command,
) -> Result<()> {
    let compile = |peer| library.compile(batch, || Command::new(peer));
    let (ours, mut peers) = (library.compile(batch, ours)?, vec![compile("ocamlc.opt")?]);
    if !ours.differences(&peers).is_empty() {
        peers.push(compile("ocamlc.byte")?);
    }
    let wrong = ours.differences(&peers);
    ensure!(wrong.is_empty(), "on {engine}, ocamlc writes other bytes in {}", wrong.join(", "));
    let (files, runs) = (ours.files.len(), ours.runs.len());
    println!("ocamlc on {engine}: {files} files from {runs} runs are right");
    Ok(())
}

impl Compiled {
    /// The files that are missing or equal that of none of `peers`.
    fn differences(&self, peers: &[Self]) -> Vec<String> {
        let differs =
            |name: &&PathBuf| peers.iter().all(|it| it.files.get(*name) != self.files.get(*name));
        peers[0].files.keys().filter(differs).map(|name| name.display().to_string()).collect()
    }
}

fn check_ocamllex(engine: &str, ours: impl Fn() -> Command) -> Result<()> {
    let (tree, folder) = (cache::ocaml_source()?, tempfile::tempdir()?);
    let generate = |mut command: Command, lexer: &Path, flag: &str| -> Result<Vec<u8>> {
        let output = folder.path().join("lexer.ml");
        process::run(command.arg(flag).arg("-o").arg(&output).arg(lexer))?;
        let text = fs::read(&output).context("ocamllex wrote nothing")?;
        fs::remove_file(output)?;
        Ok(text)
    };
    for (lexer, flag) in LEXERS.iter().zip(["-q", "-ml"].iter().cycle()) {
        let file = tree.join(lexer);
        let same =
            generate(ours(), &file, flag)? == generate(Command::new("ocamllex"), &file, flag)?;
        ensure!(same, "on {engine}, `ocamllex {flag} {lexer}` writes other bytes");
    }
    println!("ocamllex on {engine}: {} lexers are right", LEXERS.len());
    Ok(())
}
