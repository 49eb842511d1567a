//! Conversion from Lambda to Flambda: what it writes, what that computes, and how it scales.
//!
//! Each program in `programs/lowering` states its result in a comment, as `; result: 42`.

// This lets shared functions, and not only the tests, use `unwrap`.
#![cfg(test)]

#[path = "../engines.rs"]
mod engines;
mod evaluate;
mod run;
mod scale;

use std::fs;
use std::path::Path;

use midspan_base::{Kind, Sources};
use midspan_convert::{Options, convert};
use midspan_flambda::{Program, VarInfo};
use midspan_lambda::Unit;

/// The name and the text of each program.
fn programs() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs/lowering");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    let name = |path: &Path| path.file_stem().unwrap().to_string_lossy().into_owned();
    paths.iter().map(|path| (name(path), fs::read_to_string(path).unwrap())).collect()
}

fn parse(name: &str, text: &str) -> Unit {
    let mut sources = Sources::new();
    let file = sources.add(name, text);
    midspan_lambda::parse(&sources, file).unwrap_or_else(|e| panic!("{}", e.render(&sources)))
}

/// Converts and validates a unit.
fn lower(name: &str, text: &str, options: Options) -> Program {
    let mut program = Program::new();
    convert(&parse(name, text), &mut program, options).unwrap();
    midspan_flambda::validate(&program).unwrap_or_else(|error| panic!("{name}: {error}"));
    program
}

#[test]
fn each_program_lowers_to_its_snapshot() {
    for (name, text) in programs() {
        let lowered = lower(&name, &text, Options::default());
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name, format!("{text}\n{lowered}"));
        });
    }
}

#[test]
fn past_the_thresholds_the_representation_changes() {
    let in_frame = "(unit main
  (let ((:mut n 0) (:mut sum f64 0.0))
    (while (int.lt n 3) (set n (int.add n 1)) (set sum (f64.add sum 0.5)))
    (box.f64 sum)))";
    let shared = "(unit main
  (fn (a b) (fn (c) (fn (d) (fn (e) (block.0 a b c d e))))))";
    for (name, text) in [("past_frame_variables", in_frame), ("past_shared_environment", shared)] {
        let lowered = lower(name, text, Options::default().with_low_thresholds(true));
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name, format!("{text}\n\n{lowered}"));
        });
    }
}

#[test]
fn each_lowering_parses_back_from_its_text() {
    for (name, text) in programs() {
        let printed = lower(&name, &text, Options::default()).to_string();
        let mut sources = Sources::new();
        let file = sources.add(&*name, &*printed);
        let mut parsed = Program::new();
        midspan_flambda::parse(&sources, file, &mut parsed)
            .unwrap_or_else(|error| panic!("{}", error.render(&sources)));
        assert_eq!(parsed.to_string(), printed, "{name}");
    }
}

#[test]
fn without_stack_allocation_no_region_is_named() {
    for (name, text) in programs() {
        let program = lower(&name, &text, Options::default().with_stack_allocation(false));
        for (_, function) in program.functions.iter() {
            let is_token = |(_, var): (_, &VarInfo)| var.kind == Kind::Region;
            assert!(!function.vars.iter().any(is_token), "{name}");
        }
    }
}

#[test]
fn a_second_unit_of_the_same_name_is_refused() {
    let text = "(unit main 1)";
    let mut program = lower("first", text, Options::default());
    let error = convert(&parse("second", text), &mut program, Options::default()).unwrap_err();
    assert_eq!(error.message(), "there is already a unit called \"main\"");
    assert_eq!((program.units.len(), program.functions.len()), (1, 1));
}

#[test]
fn a_flambda_file_with_no_unit_is_refused() {
    let mut sources = Sources::new();
    let function = "function @main () -> value {\nk0:\n  return 0\n}";
    let whole = sources.add("whole.fl", format!("unit main = @main\n{function}"));
    for text in ["", "; nothing\n", "flambda 1\n", function] {
        let file = sources.add("none.fl", text);
        let mut compiler = midspan::Compiler::new(midspan::Options::new());
        compiler.add_flambda(&sources, whole).unwrap();
        let report = compiler.add_flambda(&sources, file).unwrap_err().render(&sources);
        assert!(
            report.starts_with("error: this file defines no unit\n --> none.fl:1:1"),
            "{report}"
        );
    }
}
