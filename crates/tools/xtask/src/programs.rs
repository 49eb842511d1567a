//! The OCaml programs with known output: our own under `tests/programs/ocaml` and
//! `tests/programs/ocaml5`, and the part of OCaml's test suite that `testsuite.tsv` lists.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::cache;
use crate::files::{files_in, stem};
use crate::installed::Installed;
use crate::process::{self, Finished};

/// What a compiled program is called in its folder.
pub(crate) const EXECUTABLE: &str = "program";

/// How a program should end.
pub(crate) enum Expected {
    /// With status 0, and with the standard output that this file holds, if it has any.
    Recorded(Option<PathBuf>),
    /// As it did under the installed OCaml.
    Observed { stdout: Vec<u8>, status: i32 },
}

/// A program whose ending is known.
pub(crate) struct Program {
    pub(crate) name: String,
    /// Sources and interfaces, in link order.
    pub(crate) files: Vec<PathBuf>,
    /// Flags for the OCaml compiler.
    pub(crate) flags: Vec<String>,
    /// The file that holds its standard input, if it has any.
    input: Option<PathBuf>,
    pub(crate) expected: Expected,
    pub(crate) benchmark: bool,
}

impl Program {
    /// A program whose output depends on its arguments.
    pub(crate) fn tool(name: &str, files: Vec<PathBuf>) -> Self {
        Self {
            name: name.into(),
            files,
            flags: Vec::new(),
            input: None,
            expected: Expected::Recorded(None),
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
        let (expected, status) = match &self.expected {
            Expected::Recorded(file) => {
                (file.as_ref().map(fs::read).transpose()?.unwrap_or_default(), 0)
            }
            Expected::Observed { stdout, status } => (stdout.clone(), *status),
        };
        let run = if run.status.code() == Some(status) { run } else { run.succeeded()? };
        ensure!(
            run.status.code() == Some(status),
            "it succeeded, but should exit with status {status}"
        );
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
    programs_in(&root(), folder)
}

/// Likewise, in a folder of those that need OCaml 5.3.
pub(crate) fn own_for_5_3(folder: &str) -> Result<Vec<Program>> {
    programs_in(&crate::repository().join("tests/programs"), &format!("ocaml5/{folder}"))
}

fn programs_in(root: &Path, folder: &str) -> Result<Vec<Program>> {
    let program = |file: PathBuf| Program {
        name: format!("{folder}/{}", stem(&file)),
        expected: Expected::Recorded(Some(file.with_extension("expected"))),
        files: vec![file],
        flags: Vec::new(),
        input: None,
        benchmark: false,
    };
    Ok(files_in(&root.join(folder), "ml")?.into_iter().map(program).collect())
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
        expected: Expected::Recorded(words(expected).next().map(|file| tests.join(file))),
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
    let key = format!("generated-{}-{}", Installed::get()?, name.display());
    let folder = cache::folder(&key, |into| {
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
    fn an_observed_ending_includes_the_status() {
        let expected = Expected::Observed { stdout: b"a\n".into(), status: 2 };
        let program = Program { expected, ..Program::tool("p", Vec::new()) };
        let passes = |script| {
            let run = process::run_within(Command::new("sh").args(["-c", script]), None).unwrap();
            program.check(run).is_ok()
        };
        assert!(passes("echo a; exit 2"));
        assert!(!passes("echo a") && !passes("echo a; exit 3") && !passes("echo b; exit 2"));
    }

    #[test]
    fn a_dash_is_an_empty_cell() {
        let program = parse_row("a/b\ta/b.mli a/b.ml\t-unsafe\t-\tbench", Path::new("t")).unwrap();
        assert_eq!(program.files, [Path::new("t/a/b.mli"), Path::new("t/a/b.ml")]);
        assert_eq!(program.flags, ["-unsafe"]);
        assert!(matches!(program.expected, Expected::Recorded(None)));
        assert!(program.benchmark);
    }
}
