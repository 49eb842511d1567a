//! What an embedder pays: for a call of a host function, and for a small program from start to end.

#![allow(clippy::unwrap_used, missing_docs)]

use criterion::{Criterion, criterion_group, criterion_main};
use midspan::host::{Effects, Hosts};
use midspan::lambda::{Builder, Direction, Expr, FunctionOptions, Inline, IntOp, Layout};
use midspan::{Compiler, Options, Runtime};

const CALLS: i64 = 10_000;

fn start(b: &Builder, body: Expr) -> Runtime {
    let mut compiler = Compiler::new(Options::new());
    compiler.add(&b.finish("main", body).unwrap()).unwrap();
    let mut hosts = Hosts::new();
    hosts.leaf("add", Effects::Pure, |a: i64, b: i64| a + b);
    let mut runtime = Runtime::new(hosts);
    runtime.run(&compiler.compile().unwrap()).unwrap();
    runtime
}

/// A runtime whose export sums the ints up to its argument, with a call for each.
fn summing(on_host: bool) -> Runtime {
    let b = Builder::new();
    let [x, y, i] = ["x", "y", "i"].map(|name| b.var(name, Layout::VALUE));
    let add = b.function_with(
        FunctionOptions::new().inline(Inline::Never),
        [x, y],
        b.arithmetic(IntOp::Add, b.get(x), b.get(y)),
    );
    let body = b.bind("add", add, |add| {
        b.lambda("sum", ["n"], |[n]| {
            b.bind_mutable("sum", b.int(0), |sum| {
                let args = [b.get(sum), b.get(i)];
                let call = if on_host {
                    b.host("add", args, Layout::VALUE)
                } else {
                    b.apply(b.get(add), args)
                };
                b.seq(
                    b.for_loop(i, b.int(1), Direction::Up, b.get(n), b.assign(sum, call)),
                    b.get(sum),
                )
            })
        })
    });
    start(&b, body)
}

fn measure(criterion: &mut Criterion) {
    for (name, on_host) in [("10,000 calls of bytecode", false), ("10,000 calls of the host", true)]
    {
        let mut runtime = summing(on_host);
        let sum = runtime.export("main").unwrap();
        let mut call = || runtime.enter(|cx| cx.call::<i64>(&sum, (CALLS,))).unwrap();
        assert_eq!(call(), CALLS * (CALLS + 1) / 2);
        criterion.bench_function(name, |bencher| bencher.iter(&mut call));
    }
    criterion.bench_function("build, compile and run an expression", |bencher| {
        bencher.iter(|| {
            let b = Builder::new();
            let twice =
                b.lambda("twice", ["x"], |[x]| b.host("add", [b.get(x), b.get(x)], Layout::INT));
            start(&b, b.apply(twice, [b.int(21)])).export::<i64>("main").unwrap()
        });
    });
}

criterion_group!(benches, measure);
criterion_main!(benches);
