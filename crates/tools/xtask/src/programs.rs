//! The OCaml programs with known output: our own under `tests/programs/ocaml`, and the part of
//! OCaml's test suite that `testsuite.tsv` lists.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::cache;
use crate::files::{files_in, stem};
use crate::process::Finished;

/// What a compiled program is called in its folder.
pub(crate) const EXECUTABLE: &str = "program";

/// A program that exits with status 0.
pub(crate) struct Program {
    pub(crate) name: String,
    /// Sources and interfaces, in link order.
    pub(crate) files: Vec<PathBuf>,
    /// Flags for the OCaml compiler.
    pub(crate) flags: Vec<String>,
    /// What its executable is given.
    arguments: &'static [&'static str],
    /// The file that holds its standard output, if it has any.
    expected: Option<PathBuf>,
    benchmark: bool,
}

impl Program {
    /// Makes one of OCaml's compilers the command that builds [`EXECUTABLE`] in `folder`.
    pub(crate) fn compile_with(&self, mut compiler: Command, folder: &Path) -> Result<Command> {
        compiler.current_dir(folder).args(["-w", "-a", "-o", EXECUTABLE]).args(&self.flags);
        // The compiler writes its objects beside the sources.
        for file in &self.files {
            let name = file.file_name().context("a source has no file name")?;
            fs::copy(file, folder.join(name))?;
            compiler.arg(name);
        }
        Ok(compiler)
    }

    /// The command that runs the [`EXECUTABLE`] in `folder`.
    pub(crate) fn executable(&self, folder: &Path) -> Command {
        let mut command = Command::new(folder.join(EXECUTABLE));
        command.current_dir(folder).args(self.arguments);
        command
    }

    /// Fails, saying how, unless `run` ended as this program should.
    pub(crate) fn check(&self, run: Finished) -> Result<Finished> {
        let run = run.succeeded()?;
        let expected = self.expected.as_ref().map(fs::read).transpose()?.unwrap_or_default();
        match first_difference(&expected, &run.stdout) {
            Some(difference) => bail!(difference),
            None => Ok(run),
        }
    }
}

/// Where two outputs part, if they do.
pub(crate) fn first_difference(expected: &[u8], actual: &[u8]) -> Option<String> {
    let [mut expected, mut actual] =
        [expected, actual].map(|text| text.split_inclusive(|&byte| byte == b'\n'));
    let show = |line: Option<&[u8]>| match line {
        Some(line) => format!("\"{}\"", line.escape_ascii()),
        None => "the end".to_owned(),
    };
    (1..)
        .map(|number| (number, expected.next(), actual.next()))
        .take_while(|(_, expected, actual)| expected.is_some() || actual.is_some())
        .find(|(_, expected, actual)| expected != actual)
        .map(|(number, expected, actual)| {
            format!(
                "line {number} of the output: expected {}, got {}",
                show(expected),
                show(actual)
            )
        })
}

fn root() -> PathBuf {
    crate::repository().join("tests/programs/ocaml")
}

/// Our own programs in `folder`: each `NAME.ml` prints `NAME.expected`.
pub(crate) fn own(folder: &str) -> Result<Vec<Program>> {
    let program = |file: PathBuf| Program {
        name: format!("{folder}/{}", stem(&file)),
        expected: Some(file.with_extension("expected")),
        files: vec![file],
        flags: Vec::new(),
        arguments: &[],
        benchmark: false,
    };
    Ok(files_in(&root().join(folder), "ml")?.into_iter().map(program).collect())
}

/// Our own programs in every folder.
pub(crate) fn all_own() -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for entry in fs::read_dir(root())? {
        let folder = entry?.path();
        if folder.is_dir() {
            programs.extend(own(&stem(&folder))?);
        }
    }
    Ok(programs)
}

/// OCaml's bytecode compiler, which is asked for its version.
pub(crate) fn ocamlc() -> Result<Program> {
    let (files, version) = crate::ocamlc::sources()?;
    Ok(Program {
        name: "ocamlc".to_owned(),
        files,
        flags: Vec::new(),
        arguments: &["-version"],
        expected: Some(version),
        benchmark: false,
    })
}

/// The listed programs of OCaml's test suite.
pub(crate) fn testsuite() -> Result<Vec<Program>> {
    let tests = cache::ocaml_source()?.join("testsuite/tests");
    let table = fs::read_to_string(root().join("testsuite.tsv"))?;
    table.lines().skip(1).map(|row| parse_row(row, &tests)).collect()
}

fn parse_row(row: &str, tests: &Path) -> Result<Program> {
    fn words(cell: &str) -> impl Iterator<Item = &str> {
        cell.split_whitespace().filter(|&word| word != "-")
    }
    let [name, files, flags, expected, purpose] = row.split('\t').collect::<Vec<_>>()[..] else {
        bail!("a row of testsuite.tsv does not have five cells: {row}");
    };
    Ok(Program {
        name: name.to_owned(),
        files: words(files).map(|file| tests.join(file)).collect(),
        flags: words(flags).map(str::to_owned).collect(),
        expected: words(expected).next().map(|file| tests.join(file)),
        arguments: &[],
        benchmark: purpose == "bench",
    })
}

/// The benchmark set.
pub(crate) fn benchmarks() -> Result<Vec<Program>> {
    let mut programs = own("bench")?;
    programs.extend(testsuite()?.into_iter().filter(|program| program.benchmark));
    Ok(programs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_must_agree_to_the_byte() {
        assert_eq!(first_difference(b"a\nb", b"a\nb"), None);
        assert_eq!(
            first_difference(b"a\nb\r\n", b"a\nb\n").unwrap(),
            r#"line 2 of the output: expected "b\r\n", got "b\n""#
        );
        assert_eq!(
            first_difference(b"", b"\n").unwrap(),
            r#"line 1 of the output: expected the end, got "\n""#
        );
    }

    #[test]
    fn a_dash_is_an_empty_cell() {
        let program = parse_row("a/b\ta/b.mli a/b.ml\t-unsafe\t-\tbench", Path::new("t")).unwrap();
        assert_eq!(program.files, [Path::new("t/a/b.mli"), Path::new("t/a/b.ml")]);
        assert_eq!(program.flags, ["-unsafe"]);
        assert_eq!(program.expected, None);
        assert!(program.benchmark);
    }
}
