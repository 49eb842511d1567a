//! Host functions of Rust types, and the builder's guarded operations.

use midspan::host::{Context, Effects, Hosts, Root};
use midspan::lambda::{Builder, Elements, Expr, Layout, Prim, Tag};
use midspan::{Compiler, Options, Runtime};

use crate::check_with;

#[test]
fn typed_functions_convert_raise_and_call_back() {
    let mut hosts = Hosts::new();
    hosts.function("map", Effects::Writes, |cx: &mut Context, f: Root, all: Vec<i64>| {
        all.into_iter()
            .map(|one| cx.call(&f, (one, "x")))
            .collect::<Result<Vec<(String, Option<char>)>, _>>()
    });
    hosts.function("parse", Effects::Writes, |cx: &mut Context, text: String| {
        text.parse::<f64>().map_err(|_| cx.throw((false, text)))
    });
    hosts.function("huge", Effects::Writes, |_: &mut Context, _: usize| Ok(i64::MAX));
    for (body, expected) in [
        (
            "(host map (fn (n s) (block.0 s (if n (block.1 n) 0))) (block.0 0 97))",
            "(block.0 (block.0 \"x\" 0) (block.0 \"x\" (block.1 97)))",
        ),
        ("(host map (fn (n s) (raise n)) (block.0 5))", "raise 5"),
        ("(host parse \"1.5\")", "(box.f64 1.5)"),
        ("(try (host parse \"no\") (with e e))", "(block.0 0 \"no\")"),
        ("(host parse 1)", "expected a byte string, found an int"),
        ("(host huge -1)", "-1 is no `usize`"),
        ("(host huge 1)", "9223372036854775807 does not fit in an int"),
    ] {
        check_with(&hosts, body, expected);
    }
}

#[test]
fn a_block_must_have_the_tag_and_the_length_of_its_rust_type() {
    let mut hosts = Hosts::new();
    type All = (Option<i64>, Vec<i64>);
    hosts.function("reads", Effects::Writes, |cx: &mut Context, value: Root| {
        Ok(cx.read::<All>(cx.load(&value)?).is_ok())
    });
    hosts.function("pair", Effects::Writes, |_: &mut Context, _: (i64, i64)| Ok(()));
    for (value, expected) in [
        ("(block.0 (block.1 1) (block.0 1 2 3))", "1"),
        ("(block.0 0 (block.0))", "1"),
        ("(block.0 0 (block.0) 0)", "0"),
        ("(block.1 0 (block.0))", "0"),
        ("(block.0 (block.0 1) (block.0))", "0"),
        ("(block.0 (block.1 1 2) (block.0))", "0"),
        ("(block.0 0 (block.1 1 0))", "0"),
    ] {
        check_with(&hosts, &format!("(host reads {value})"), expected);
    }
    let refusal = "a block of tag 0 and length 3 is no `(i64, i64)`";
    check_with(&hosts, "(host pair (block.0 1 2 3))", refusal);
}

#[test]
fn guarded_operations_raise_the_front_end_s_exception() {
    let b = Builder::new();
    let caught = |body: Expr| {
        let exception = b.temporary(Layout::VALUE);
        b.try_with(body, exception, b.get(exception))
    };
    let array = b.prim(Prim::NewArray(Elements::Values), [b.int(2), b.int(5)]);
    let body = b.bind("array", array, |array| {
        let divisions = [2, 0].map(|by| b.divide(b.int(-7), b.int(by), b.int(100)));
        let remainders = [2, 0].map(|by| b.remainder(b.int(-7), b.int(by), b.int(200)));
        let stores = [1, 2].map(|at| b.set_element(b.get(array), b.int(at), b.int(6), b.int(300)));
        let loads = [1, -1].map(|at| b.element(b.get(array), b.int(at), b.int(400)));
        b.block(Tag(0), [divisions, remainders, stores, loads].into_iter().flatten().map(caught))
    });
    let mut compiler = Compiler::new(Options::new());
    compiler.add(&b.finish("main", body).unwrap()).unwrap();
    let mut runtime = Runtime::new(Hosts::new());
    runtime.run(&compiler.compile().unwrap()).unwrap();
    assert_eq!(runtime.export::<Vec<i64>>("main").unwrap(), [-3, 100, -1, 200, 0, 300, 6, 400]);
}
