//! Tests of Lambda's builder, checker, parser and printer, through their public interface.

#![cfg(test)]

mod builder;
mod checker;
mod round_trip;
mod scale;
mod syntax;

use midspan_base::Sources;
use midspan_lambda::Unit;

/// The unit in `text`, or its rendered diagnostic.
fn read(text: &str) -> Result<Unit, String> {
    let mut sources = Sources::new();
    let file = sources.add("test.lam", text);
    midspan_lambda::parse(&sources, file).map_err(|error| error.render(&sources))
}

fn accept(text: &str) -> Unit {
    read(text).unwrap_or_else(|error| panic!("{error}"))
}

/// Prints `unit`, and makes sure that the text reads back as a unit that prints the same.
fn print(unit: &Unit) -> String {
    let text = unit.to_string();
    assert!(accept(&text).to_string() == text, "this does not read back:\n{text}");
    text
}

/// Each of `files` above the diagnostic that refuses it.
fn check(files: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let refusal = |file: &str| match read(file) {
        Ok(_) => panic!("this is accepted: {file}"),
        Err(error) => format!("{}\n\n{error}\n", file.replace(char::is_control, "\u{fffd}")),
    };
    files.into_iter().map(|file| refusal(file.as_ref())).collect::<Vec<_>>().join("\n=====\n")
}

/// The file of a unit that exports `body`.
fn unit(body: &str) -> String {
    format!("(unit u {body})")
}

/// Declares, for each name, a snapshot test of the diagnostics for some units' bodies.
macro_rules! refusals {
    ($($name:ident: [$($body:expr),+ $(,)?])+) => {$(
        #[test]
        fn $name() {
            let output = $crate::check([$($crate::unit($body)),+]);
            insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(output) });
        }
    )+};
}
use refusals;
