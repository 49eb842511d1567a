//! Malfunction's own `.test` files. Each expression of a test runs as a file of its own, which
//! prints its value; two values are the same if they print the same.

use std::ffi::OsString;
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::cli::Engine;
use crate::files::{files_in, stem};
use crate::process::Finished;

/// The exit status of a run that ends in a fault.
const FAULT: i32 = 3;

pub(crate) struct Test {
    pub(crate) name: String,
    claim: Claim,
}

#[derive(Debug, PartialEq)]
enum Claim {
    Same(String, String),
    Different(String, String),
    Undefined(String),
}

pub(crate) fn tests(folder: Option<&Path>) -> Result<Vec<Test>> {
    let Some(folder) = folder else {
        println!("LEFT OUT Malfunction's own tests: --malfunction says where they are");
        return Ok(Vec::new());
    };
    let mut tests = Vec::new();
    for path in files_in(folder, "test")? {
        let read = || claims(&fs::read_to_string(&path)?);
        let claims = read().with_context(|| format!("cannot read {}", path.display()))?;
        let name = |number| format!("malfunction/{}.test#{number}", stem(&path));
        tests.extend((1..).zip(claims).map(|(number, claim)| Test { name: name(number), claim }));
    }
    ensure!(!tests.is_empty(), "{} holds no tests", folder.display());
    Ok(tests)
}

fn claims(text: &str) -> Result<Vec<Claim>> {
    let claim = |form: &str| {
        let inside = form.strip_prefix('(').and_then(|form| form.strip_suffix(')'));
        Ok(match elements(inside.unwrap_or_default())?[..] {
            ["test", a, b] => Claim::Same(a.into(), b.into()),
            ["test-differ", a, b] => Claim::Different(a.into(), b.into()),
            ["test-undefined", a] => Claim::Undefined(a.into()),
            _ => bail!("this is not a test: {form}"),
        })
    };
    elements(text.trim_start_matches('\u{feff}'))?.into_iter().map(claim).collect()
}

/// The text of each outermost s-expression.
fn elements(text: &str) -> Result<Vec<&str>> {
    let (mut elements, mut depth, mut start) = (Vec::new(), 0usize, 0);
    let mut bytes = text.bytes().enumerate().peekable();
    while let Some((at, byte)) = bytes.next() {
        if depth == 0 {
            start = at;
        }
        match byte {
            b';' => while bytes.next_if(|&(_, next)| next != b'\n').is_some() {},
            b'(' => depth += 1,
            b')' => depth = depth.checked_sub(1).context("a `)` closes nothing")?,
            b'"' => loop {
                match bytes.next().context("a string never ends")?.1 {
                    b'"' => break,
                    b'\\' => drop(bytes.next()),
                    _ => {}
                }
            },
            _ if byte.is_ascii_whitespace() => {}
            _ => while bytes.next_if(|(_, next)| !b"();\" \t\r\n".contains(next)).is_some() {},
        }
        if depth == 0 && byte != b';' && !byte.is_ascii_whitespace() {
            elements.push(&text[start..bytes.peek().map_or(text.len(), |&(end, _)| end)]);
        }
    }
    ensure!(depth == 0, "a `(` is never closed");
    Ok(elements)
}

/// One test on one engine.
pub(crate) struct Trial<'a> {
    test: &'a Test,
    pub(crate) engine: Engine,
}

/// Every test on the evaluator, and the defined ones on each of `engines`.
pub(crate) fn trials<'a>(tests: &'a [Test], engines: &[Engine]) -> Vec<Trial<'a>> {
    let of_test = |test: &'a Test| {
        let others = if matches!(test.claim, Claim::Undefined(_)) { &[] } else { engines };
        others.iter().copied().chain([Engine::Eval]).map(move |engine| Trial { test, engine })
    };
    tests.iter().flat_map(of_test).collect()
}

impl Trial<'_> {
    /// Checks the claim. `midspan` runs the binary with some arguments.
    pub(crate) fn run(&self, midspan: impl Fn(&[OsString]) -> Result<Finished>) -> Result<()> {
        let run = |expression: &str| {
            let file = tempfile::Builder::new().suffix(".mlf").tempfile()?;
            fs::write(&file, expression)?;
            midspan(&["run".into(), file.path().into(), format!("--engine={}", self.engine).into()])
        };
        let value = |expression| -> Result<String> {
            let printed = String::from_utf8(run(expression)?.succeeded()?.stdout)?;
            ensure!(!printed.is_empty(), "no value was printed");
            Ok(printed.trim_end().into())
        };
        match &self.test.claim {
            Claim::Same(a, b) => {
                let (a, b) = (value(a)?, value(b)?);
                ensure!(a == b, "{a} is not {b}");
            }
            Claim::Different(a, b) => ensure!(value(a)? != value(b)?, "the values are the same"),
            Claim::Undefined(expression) => {
                let status = run(expression)?.status;
                ensure!(status.code() == Some(FAULT), "expected a fault, not {status}");
            }
        }
        Ok(())
    }
}

impl fmt::Display for Trial<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.test.name, self.engine)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_comments_and_strings_do_not_count() {
        let text = "; é (\r\n(test (f \")\\\"\") ; )\n 2)(test-undefined(g))";
        let same = Claim::Same(r#"(f ")\"")"#.into(), "2".into());
        assert_eq!(claims(text).unwrap(), [same, Claim::Undefined("(g)".into())]);
    }

    #[test]
    fn the_manual_lists_every_built_in_global() {
        let read = |file| fs::read_to_string(crate::repository().join(file)).unwrap();
        let manual = read("docs/malfunction.md").replace("\\|", "|");
        let library = read("crates/frontends/malfunction/src/library.mlf");
        let list = elements(&library).unwrap()[0];
        let definitions = elements(&list[1..list.len() - 1]).unwrap();
        assert!(!definitions.is_empty());
        let paths =
            definitions.iter().map(|it| it["($".len()..].split_whitespace().next().unwrap());
        for path in paths.filter(|path| !path.starts_with('#')) {
            let (module, name) = match path.split_once('.') {
                Some(parts) if path.starts_with(char::is_uppercase) => parts,
                _ => ("Stdlib", path),
            };
            let mut rows = manual.lines().filter(|row| row.starts_with(&format!("| `{module}`")));
            assert!(rows.any(|row| row.contains(&format!("`{name}`"))), "{path} is missing");
        }
    }

    #[test]
    fn what_is_not_a_test_is_refused() {
        for text in ["(test 1)", "(test 1 2", ")", "test", "(test \"1 2)"] {
            assert!(claims(text).is_err(), "{text}");
        }
    }
}
