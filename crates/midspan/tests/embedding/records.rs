//! Records, and the builder's operations on values of unknown type.

use midspan::host::{Effects, Hosts, Tag};
use midspan::lambda::{Builder, Expr, IntOp, Mutability};
use midspan::record::{Entry, Key, Keys};

use crate::{check, check_with, words};

/// Checks what `build` builds, as the text that it prints as.
#[track_caller]
fn check_built(build: impl FnOnce(&Builder) -> Expr, expected: &str) {
    let b = Builder::new();
    let text = b.finish("main", build(&b)).unwrap().to_string();
    check(text.split_once("(unit main").unwrap().1.trim_end().strip_suffix(')').unwrap(), expected);
}

#[test]
fn the_programs_of_the_manual_give_what_it_says() {
    let page = include_str!("../../../../docs/dynamic.md").replace('\r', "");
    let programs: Vec<_> = page.split("```lisp\n(unit main").skip(1).collect();
    assert_eq!(programs.len(), 4);
    for program in programs {
        let (body, rest) = program.split_once(")\n; gives ").unwrap();
        check(body, rest.lines().next().unwrap());
    }
}

#[test]
fn one_access_finds_its_key_in_any_shape() {
    let shapes = ["7", "1 7", "1 7", "7 9", "", "1 2 3 4 5 6 7", "1 2 3 4 5 6 8", "7"];
    let found = words(shapes.len(), |at| format!("(apply find (const keys {}))", shapes[at]));
    for key in ["7", "(opaque.value 7)"] {
        let body = format!(
            "(let ((find (opaque.value (fn (keys) (keys.find keys {key}))))) (block.0 {found}))"
        );
        check(&body, "(block.0 1 2 2 1 0 7 0 1)");
    }
}

#[test]
fn an_int_that_is_no_key_is_not_found() {
    let find = |key: i64| format!("(keys.find (opaque.value (const keys 0 4294967295)) {key})");
    let keys = [0, 1 << 32, (1 << 32) - 1, -1];
    check(&format!("(block.0 {})", words(4, |at| find(keys[at]))), "(block.0 1 0 2 0)");
}

#[test]
fn a_host_function_makes_a_shape_with_notes() {
    let mut hosts = Hosts::new();
    hosts.heap("shape", Effects::Allocates, |cx, []| {
        cx.new_bytes(Keys::encode([3, 5].map(|key| Entry { key: Key(key), note: u32::MAX })))
    });
    check_with(&hosts, "(keys.find (host shape) 5)", "2");
}

#[test]
fn fields_are_read_and_changed_by_name() {
    let (x, y, z, tag) = (Key(4), Key(9), Key(5), Tag(2));
    let build = |b: &Builder| {
        b.bind(
            "point",
            b.record(tag, Mutability::Mutable, [(y, b.int(2)), (x, b.int(1))]),
            |point| {
                let get = |record, key| b.named_field(tag, record, b.key(key), b.int(-1));
                let set =
                    |key| b.set_named_field(tag, b.get(point), b.key(key), b.int(7), b.int(-1));
                let of_point = [x, y, z].map(|key| get(b.get(point), key));
                let of_others =
                    [b.int(0), b.block(Tag(0), []), b.bytes("text")].map(|it| get(it, x));
                b.block(Tag(0), [set(y), set(z)].into_iter().chain(of_point).chain(of_others))
            },
        )
    };
    check_built(build, "(block.0 0 -1 1 7 -1 -1 -1 -1)");
}

#[test]
fn arithmetic_falls_back_unless_the_exact_result_is_an_int() {
    const MAX: i64 = i64::MAX >> 1;
    for (op, x, y, expected) in [
        (IntOp::Add, MAX - 1, 1, Some(MAX)),
        (IntOp::Add, MAX, 1, None),
        (IntOp::Sub, -1, MAX, Some(-MAX - 1)),
        (IntOp::Sub, -2, MAX, None),
        (IntOp::Mul, 1 << 31, -(1 << 31), Some(-MAX - 1)),
        (IntOp::Mul, 1 << 31, 1 << 31, None),
        (IntOp::Div, -7, 2, Some(-3)),
        (IntOp::Div, -MAX - 1, -1, None),
        (IntOp::Rem, 7, 0, None),
        (IntOp::Shl, 1, 61, Some(1 << 61)),
        (IntOp::Shl, 1, 62, None),
        (IntOp::Shr, 1, 64, None),
    ] {
        let hidden = |b: &Builder, number| {
            b.prim(midspan::lambda::Prim::Opaque(midspan::lambda::Kind::Value), [b.int(number)])
        };
        let build = |b: &Builder| {
            b.sharing([hidden(b, x), hidden(b, y)], |both| {
                b.arithmetic_or(op, both, b.bytes("slow"))
            })
        };
        check_built(build, &expected.map_or("\"slow\"".into(), |it| it.to_string()));
    }
    let build = |b: &Builder| {
        b.sharing([b.int(1), b.bytes("text")], |both| b.arithmetic_or(IntOp::Add, both, b.int(-1)))
    };
    check_built(build, "-1");
}
