//! The OCaml programs with known output: our own under `tests/programs/ocaml`, and the part of
//! OCaml's test suite that `testsuite.tsv` lists.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::cache;
use crate::files::{files_in, stem};
use crate::process::{self, Finished};

/// What a compiled program is called in its folder.
pub(crate) const EXECUTABLE: &str = "program";

/// A program that exits with status 0.
pub(crate) struct Program {
    pub(crate) name: String,
    /// Sources and interfaces, in link order.
    pub(crate) files: Vec<PathBuf>,
    /// Flags for the OCaml compiler.
    pub(crate) flags: Vec<String>,
    /// The file that holds its standard input, if it has any.
    input: Option<PathBuf>,
    /// The file that holds its standard output, if it has any.
    expected: Option<PathBuf>,
    benchmark: bool,
}

impl Program {
    /// A program whose output depends on its arguments.
    pub(crate) fn tool(name: &str, files: Vec<PathBuf>) -> Self {
        Self {
            name: name.into(),
            files,
            flags: Vec::new(),
            input: None,
            expected: None,
            benchmark: false,
        }
    }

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
        command.current_dir(folder);
        command
    }

    /// Its standard input.
    pub(crate) fn input(&self) -> Result<Stdio> {
        Ok(self
            .input
            .as_ref()
            .map(fs::File::open)
            .transpose()?
            .map_or_else(Stdio::null, Stdio::from))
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
        input: None,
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
    let (input, sources): (Vec<_>, Vec<_>) = words(files).partition(|file| file.ends_with(".txt"));
    Ok(Program {
        name: name.to_owned(),
        files: sources
            .into_iter()
            .map(|file| generated(tests.join(file)))
            .collect::<Result<_>>()?,
        input: input.first().map(|file| tests.join(file)),
        flags: words(flags).map(str::to_owned).collect(),
        expected: words(expected).next().map(|file| tests.join(file)),
        benchmark: purpose == "bench",
    })
}

/// The source that `ocamllex` or `ocamlyacc` makes of `file`, if it is for one of them.
fn generated(file: PathBuf) -> Result<PathBuf> {
    let (generator, ending) = match file.extension().and_then(|ending| ending.to_str()) {
        Some(ending @ "mll") => ("ocamllex", ending),
        Some(ending @ "mly") => ("ocamlyacc", ending),
        _ => return Ok(file),
    };
    let name = PathBuf::from(stem(&file)).with_extension(ending);
    let folder = cache::folder(&format!("generated-{}", name.display()), |into| {
        fs::copy(&file, into.join(&name))?;
        process::run(Command::new(generator).current_dir(into).arg(&name)).map(drop)
    })?;
    Ok(folder.join(name).with_extension("ml"))
}

/// The benchmarks among them, which other people wrote.
pub(crate) fn outside_benchmarks() -> Result<Vec<Program>> {
    Ok(testsuite()?.into_iter().filter(|program| program.benchmark).collect())
}

/// The benchmark set: those and our own.
pub(crate) fn benchmarks() -> Result<Vec<Program>> {
    Ok(outside_benchmarks()?.into_iter().chain(own("bench")?).collect())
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
