//! Printing, and reading back what is printed.

use midspan_base::{Inline, Layout, Literal, Mutability, Prim, Sources, Tag, text};
use midspan_lambda::{
    Builder, CallOptions, Case, Direction, Expr, Form, FunctionOptions, Handler, Pattern,
};

use crate::{accept, print, read, unit};

const PRIMES: &str = include_str!("../../../../../tests/programs/examples/primes.lam");

/// The built expression is printed as `expected`, which reads back.
#[track_caller]
fn spelt(expected: &str, build: impl FnOnce(&Builder) -> Expr) {
    let b = Builder::new();
    let text = print(&b.finish("u", build(&b)).unwrap());
    let words: Vec<_> = text.split_whitespace().collect();
    assert_eq!(words.join(" "), format!("(version 1) {}", unit(expected)));
}

#[test]
fn constants() {
    spelt(r#"(const block.3 -7 "é\xff" (const floats -0.0 nan) (const block.0))"#, |b| {
        let floats = b.constant_floats([-0.0, f64::NAN]);
        let fields = [b.int(-7), b.bytes(b"\xc3\xa9\xff"), floats, b.constant_block(Tag(0), [])];
        b.constant_block(Tag(3), fields)
    });
    spelt("(const box.i32 -1i32)", |b| b.boxed_i32(-1));
    spelt("(const box.i64 1i64)", |b| b.boxed_i64(1));
    spelt("(const box.size 1i64)", |b| b.boxed_size(1));
    spelt("(const box.f64 -inf)", |b| b.boxed_f64(f64::NEG_INFINITY));
    spelt(r#"(import "A.b")"#, |b| b.import("A.b"));
}

#[test]
fn bindings() {
    spelt("(let ((:mut x int 1) (_ (set x 2)) (%1 x)) 3 %1)", |b| {
        let (x, y) = (b.mutable("x", Layout::INT), b.temporary(Layout::VALUE));
        let inner = b.let_in(y, b.get(x), b.seq(b.int(3), b.get(y)));
        b.let_in(x, b.int(1), b.seq(b.assign(x, b.int(2)), inner))
    });
    spelt("(seq 1 2) 3", |b| b.seq(b.seq(b.int(1), b.int(2)), b.int(3)));
    spelt("(letrec ((x (lazy x/2)) (x/2 (block.mut.1 x))) (force x))", |b| {
        let [x, y] = ["x"; 2].map(|name| b.var(name, Layout::VALUE));
        let block = b.prim(Prim::MakeBlock(Tag(1), Mutability::Mutable), [b.get(x)]);
        b.let_rec([(x, b.lazy(b.get(y))), (y, block)], b.force(b.get(x)))
    });
}

#[test]
fn functions_and_calls() {
    spelt("(fn :name f :returns f64 :inline never :local ((x f64) y) x)", |b| {
        let (x, y) = (b.var("x", Layout::F64), b.var("y", Layout::VALUE));
        let options = FunctionOptions::new().name("f").returns(Layout::F64);
        b.function_with(options.inline(Inline::Never).local(), [x, y], b.get(x))
    });
    spelt("(region (apply :returns int :inline always :local :close-region 1 2 3))", |b| {
        let options = CallOptions::new().returns(Layout::INT).inline(Inline::Always);
        b.region(b.apply_with(options.local().close_region(), b.int(1), [b.int(2), b.int(3)]))
    });
    spelt("(host :returns int f 1i32)", |b| b.host("f", [b.literal(Literal::I32(1))], Layout::INT));
    spelt("(region (exclave (floats :local)))", |b| {
        b.region(b.exclave(b.local(Prim::MakeFloats(Mutability::Immutable), [])))
    });
    spelt("(project 1 (product (product) 2))", |b| {
        b.project(b.product([b.product([]), b.int(2)]), 1)
    });
}

#[test]
fn control() {
    spelt("(if 1 (raise 2) (invalid \"no way\"))", |b| {
        b.if_else(b.int(1), b.raise(b.int(2)), b.invalid("no way"))
    });
    spelt(
        "(switch 0 (case (1 -3..-2 tag.0 tag.1..2 \"s\" block) 1) (case int 2) (default 3))",
        |b| {
            let ints = [Pattern::int(1), Pattern::Ints(-3..=-2)];
            let tags = [Pattern::tag(Tag(0)), Pattern::Tags(Tag(1)..=Tag(2))];
            let others = [Pattern::Bytes(b"s"[..].into()), Pattern::ANY_TAG];
            let first = Case::new([ints, tags, others].concat(), b.int(1));
            b.switch(b.int(0), [first, Case::new([Pattern::ANY_INT], b.int(2))], Some(b.int(3)))
        },
    );
    spelt("(catch :rec (exit k 1) (with k (x) (catch (exit %1) (with %1 () (exit k x)))))", |b| {
        let (k, j, x) = (b.named_label("k"), b.label(), b.var("x", Layout::VALUE));
        let inner = b.catch(b.exit(j, []), [Handler::new(j, [], b.exit(k, [b.get(x)]))]);
        b.catch_rec(b.exit(k, [b.int(1)]), [Handler::new(k, [x], inner)])
    });
    spelt("(try (while 1 2) (with e e))", |b| {
        let e = b.var("e", Layout::VALUE);
        b.try_with(b.while_loop(b.int(1), b.int(2)), e, b.get(e))
    });
    for (word, direction) in [("to", Direction::Up), ("downto", Direction::Down)] {
        spelt(&format!("(for (i int) 1 {word} 2 i)"), |b| {
            let i = b.var("i", Layout::INT);
            b.for_loop(i, b.int(1), direction, b.int(2), b.get(i))
        });
    }
}

#[test]
fn every_primitive() {
    for prim in Prim::all() {
        let operands = " (raise 0)".repeat(prim.operands().count().unwrap_or(2));
        let text = unit(&format!("({prim}{operands}) 0"));
        assert_eq!(print(&accept(&text)), format!("(version 1)\n{text}\n"));
    }
}

#[test]
fn any_name_stays_a_name() {
    let hostile = ["", "_", "%1", "x/2", "1", "nan", ":mut", "$", "a b", "\"", ")", ";", "é\r\n"];
    for name in hostile.into_iter().chain(["let", "to", "f64"]) {
        let b = Builder::new();
        let [x, y] = [name; 2].map(|name| b.var(name, Layout::VALUE));
        let k = b.named_label(name);
        let catch = b.catch(b.exit(k, []), [Handler::new(k, [], b.host(name, [], Layout::VALUE))]);
        let body = b.let_in(x, catch, b.let_in(y, b.get(x), b.get(x)));
        let unit = accept(&print(&b.finish(name, body).unwrap()));
        let Form::Let(x, _, rest) = unit[unit.body()].form else { panic!("{unit}") };
        let Form::Let(y, _, last) = unit[rest].form else { panic!("{unit}") };
        assert!(matches!(unit[last].form, Form::Var(var) if var == x), "{unit}");
        assert_eq!([x, y].map(|var| unit[var].name.as_deref()), [Some(name); 2]);
        assert_eq!(&**unit.name(), name);
    }
}

#[test]
fn inner_bindings_shadow_outer_ones() {
    let text = print(&accept("(unit u (fn (x %t) (let ((x x) (%t %t) (é 0)) x) x))"));
    assert_eq!(
        text,
        "(version 1)\n(unit u (fn (x %1) (let ((x/2 x) (%2 %1) ($\"é\" 0)) x/2) x))\n"
    );
}

#[test]
fn the_example() {
    insta::assert_snapshot!(print(&accept(PRIMES)));
}

#[test]
fn the_manuals_examples_are_accepted() {
    let manual = include_str!("../../../../../docs/lambda.md");
    let examples: Vec<_> =
        manual.split("```").filter_map(|part| part.strip_prefix("lisp")).collect();
    assert!(!examples.is_empty());
    examples.into_iter().for_each(|example| _ = accept(example));
}

#[test]
fn every_node_has_a_span() {
    let mut sources = Sources::new();
    let file = sources.add("primes.lam", PRIMES);
    let unit = midspan_lambda::parse(&sources, file).unwrap();
    let mut pending = vec![unit.body()];
    while let Some(expr) = pending.pop() {
        let node = &unit[expr];
        let source = &PRIMES[node.span.range()];
        assert_eq!(node.span.file(), Some(file));
        if let Form::Literal(literal) = node.form {
            assert_eq!(text::parse_literal(source), Ok(literal));
        }
        node.form.for_each_child(|child| {
            assert!(node.span.range().contains(&unit[child].span.range().start), "{source}");
            pending.push(child);
        });
    }
}

#[test]
fn byte_order_marks_line_endings_and_tabs_change_nothing() {
    let text = PRIMES.replace("first primes", "first\nprimes");
    let messy = format!("\u{feff}{}", text.replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(print(&accept(&messy)), print(&accept(&text)));
    assert_eq!(print(&accept(&PRIMES.replace('\n', "\r"))), print(&accept(PRIMES)));
}

#[test]
fn a_file_cut_short_is_refused() {
    for end in 0..PRIMES.trim_end().len() {
        assert!(read(&PRIMES[..end]).unwrap_err().contains("test.lam"));
    }
}
