//! Printed text reads back as the same program.

use midspan_base::{Hint, Kind, Literal, Prim, Tag};
use midspan_flambda::{Cfg, Cont, Op, Phase, Simple, Static, validate};

use crate::{LOWERED, TYPED, accept, link};

#[test]
fn every_form_prints_as_it_was_written() {
    for (text, phase) in [(TYPED, Phase::Typed), (LOWERED, Phase::Lowered)] {
        let program = accept(text);
        assert_eq!(program.phase, phase);
        assert_eq!(program.to_string(), text.replace('\r', ""));
    }
}

#[test]
fn text_means_what_the_reference_says() {
    let program = accept(TYPED);
    let main = &program[program.units[0].init];
    let [load, _, _, closures, sibling] = &main[Cont::ENTRY].bindings[..] else { panic!() };
    let (Op::Load(export), Op::Closures(group)) = (load.op, closures.op) else { panic!() };
    assert_eq!(program[export], Static::Export(program.units[1].name));
    assert_eq!(closures.args[1], Simple::Literal(Literal::float(1.5)));
    assert_eq!(sibling.op, Op::Sibling(program[group].members[0], program[group].members[1]));

    let order = Cfg::new(main).order().to_vec();
    let describe = |cont: usize, param: usize| {
        let var = main[main[order[cont]].params[param]];
        (var.name.map(|name| &*program[name]), var.kind, var.hint)
    };
    assert_eq!(describe(1, 0), (Some("i"), Kind::Value, Hint::Int));
    assert_eq!(describe(1, 1), (Some("a b"), Kind::I32, Hint::Any));
    assert_eq!(describe(5, 0), (Some("i"), Kind::Value, Hint::Any));
    assert_eq!(describe(6, 1), (None, Kind::F64, Hint::Any));
    assert!(program.statics.iter().any(|(symbol, data)| {
        matches!(data, Static::Block(Tag(3), fields) if fields[1] == Simple::Symbol(symbol))
    }));
}

#[test]
fn every_primitive_reads_back() {
    for prim in Prim::all() {
        let kinds = (0..prim.operands().count().unwrap_or(1)).map(|at| prim.operands().kind(at));
        let literal = |kind| match kind {
            Some(Kind::I32) => "1i32",
            Some(Kind::I64) => "1i64",
            Some(Kind::F64) => "1.0",
            _ => "1",
        };
        let line = format!("x = {prim}({})", kinds.map(literal).collect::<Vec<_>>().join(", "));
        let text = format!("flambda 1\n\nfunction @f () -> () {{\nk0:\n  {line}\n  return\n}}\n");
        assert_eq!(accept(&text).to_string(), text);
    }
}

#[test]
fn the_printer_renumbers_reorders_and_drops_dead_code() {
    let text = "static $unused = cell
function @7 () -> value { ; no header, so version 1
start:
  jump define
use:
  return %late
dead:
  %wrong = f64.neg(1)
  jump start
define:
  x.9 = block.0($data)
  %late = tag(x.9)
  jump use
}
static $data = block.0
unit U = @7";
    let printed = accept(text).to_string();
    assert_eq!(accept(&printed).to_string(), printed);
    insta::with_settings!({ omit_expression => true }, {
        insta::assert_snapshot!(format!("{text}\n----\n{printed}"));
    });
}

#[test]
fn byte_order_marks_line_endings_and_tabs_change_nothing() {
    let clean = TYPED.replace('\r', "");
    for ending in ["\r\n", "\r", " ; a comment\r"] {
        let untidy = format!("\u{feff}{}", clean.replace('\n', ending).replace("  ", "\t"));
        assert_eq!(accept(&untidy).to_string(), clean);
    }
}

const A: &str = "unit A = @init\nfunction @init () -> value {\nk:\nx = load ^A\nreturn x\n}";

#[test]
fn linked_files_share_exports_and_nothing_else() {
    let program = link(&[A, "", &A.replace("unit A", "unit B")]).unwrap();
    validate(&program).unwrap();
    assert_eq!((program.units.len(), program.functions.len(), program.statics.len()), (2, 2, 1));
}

#[test]
fn linked_files_must_agree() {
    let error = |files: &[&str]| link(files).unwrap_err();
    assert!(error(&[A, A]).contains("in unit \"A\": another unit has the same name"));
    assert!(error(&[A, LOWERED]).contains("lowered phase cannot be linked with code in the typed"));
    assert!(error(&[LOWERED, A]).contains("typed phase cannot be linked with code in the lowered"));
}

#[test]
fn the_example_of_the_reference_is_what_the_printer_writes() {
    let page = include_str!("../../../../../docs/flambda.md").replace('\r', "");
    let example = page.split("```\n").nth(1).unwrap();
    assert_eq!(accept(example).to_string(), example);
}
