//! Tests of Flambda's public API.

mod cfg;
mod corrupt;
mod roots;
mod round_trip;
mod rules;
mod scale;
mod sets;
mod syntax;

use midspan_base::Sources;
use midspan_flambda::{Program, parse};

const TYPED: &str = include_str!("fixtures/typed.fl");
const LOWERED: &str = include_str!("fixtures/lowered.fl");

/// The program that `files` link into, or the rendered diagnostic.
fn link(files: &[&str]) -> Result<Program, String> {
    let (mut sources, mut program) = (Sources::new(), Program::new());
    for &text in files {
        let file = sources.add("test.fl", text);
        parse(&sources, file, &mut program).map_err(|error| error.render(&sources))?;
    }
    Ok(program)
}

#[track_caller]
fn accept(text: &str) -> Program {
    link(&[text]).unwrap_or_else(|error| panic!("{error}"))
}

/// Declares a snapshot test for each refused text, in which ` | ` stands for a line break.
macro_rules! refused {
    ($($name:ident: $text:expr,)+) => {$(
        #[test]
        fn $name() {
            let text = $text.replace(" | ", "\n");
            let error = crate::link(&[&text]).expect_err("the text is refused");
            insta::with_settings!({ omit_expression => true }, {
                insta::assert_snapshot!(format!("{text}\n----\n{error}"));
            });
        }
    )+};
}
use refused;

/// A function from a value to a value, with `lines` after its entry's label.
fn body(lines: &str) -> String {
    format!("function @f (value) -> value {{ | k0(x): | {lines} | }}")
}

fn lowered(text: &str) -> String {
    format!("flambda 1 lowered | {text}")
}
