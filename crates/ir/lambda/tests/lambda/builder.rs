//! What only the builder can say.

use midspan_base::{Kind, Layout, Prim, Sources, Span};
use midspan_lambda::{Builder, CallOptions, Case, Expr, FunctionOptions, Handler, Pattern};

use crate::print;

fn refusal(build: impl FnOnce(&Builder) -> Expr) -> String {
    let b = Builder::new();
    b.finish("u", build(&b)).unwrap_err().to_string()
}

#[test]
fn everything_is_bound_once_and_used_once() {
    let shared = refusal(|b| {
        let one = b.int(1);
        b.seq(one, one)
    });
    assert_eq!(shared, "an expression is used twice");
    let variable = refusal(|b| {
        let x = b.var("x", Layout::VALUE);
        b.seq(b.let_in(x, b.int(0), b.int(0)), b.function([x], b.int(0)))
    });
    assert_eq!(variable, "the variable `x` is bound twice");
    let label = refusal(|b| {
        let k = b.label();
        let catch = || b.catch(b.int(0), [Handler::new(k, [], b.int(0))]);
        b.seq(catch(), catch())
    });
    assert_eq!(label, "an unnamed label is bound twice");
}

#[test]
fn scopes_end() {
    let variable = refusal(|b| {
        let x = b.temporary(Layout::VALUE);
        b.seq(b.let_in(x, b.int(0), b.int(0)), b.get(x))
    });
    assert_eq!(variable, "a temporary is not in scope");
    let parameter = refusal(|b| {
        let x = b.var("x", Layout::VALUE);
        let handlers =
            [Handler::new(b.label(), [x], b.int(0)), Handler::new(b.label(), [], b.get(x))];
        b.catch(b.int(0), handlers)
    });
    assert_eq!(parameter, "the variable `x` is not in scope");
    let label = refusal(|b| {
        let k = b.named_label("k\n");
        b.catch(b.int(0), [Handler::new(k, [], b.exit(k, []))])
    });
    assert_eq!(label, r"the label `k\n` is not in scope");
}

#[test]
fn ids_of_another_builder() {
    let other = Builder::new();
    let expr = (0..9).map(|n| other.int(n)).max().unwrap();
    let (var, label) = (other.temporary(Layout::VALUE), other.label());
    let foreign = |what| format!("{what} belongs to another builder");
    assert_eq!(refusal(|_| expr), foreign("an expression"));
    let in_letrec = refusal(|b| b.let_rec([(b.temporary(Layout::VALUE), expr)], b.int(0)));
    assert_eq!(in_letrec, foreign("an expression"));
    assert_eq!(refusal(|b| b.get(var)), foreign("a variable"));
    let parameter = refusal(|b| {
        let k = b.label();
        b.catch(b.exit(k, [b.int(0)]), [Handler::new(k, [var], b.int(0))])
    });
    assert_eq!(parameter, foreign("a variable"));
    assert_eq!(refusal(|b| b.exit(label, [])), foreign("a label"));
    // The first id of one builder is also the first of another, so this node contains itself.
    assert_eq!(refusal(|b| b.raise(Builder::new().int(0))), "an expression is used twice");
}

#[test]
fn what_text_cannot_spell() {
    assert_eq!(refusal(|b| b.int(1 << 62)), "the int 4611686018427387904 does not fit in 63 bits");
    assert_eq!(
        refusal(|b| b.prim(Prim::Opaque(Kind::Region), [b.int(0)])),
        "`opaque.region` works on a region token, which Lambda does not have"
    );
    assert_eq!(
        refusal(|b| b.function([b.mutable("x", Layout::VALUE)], b.int(0))),
        "the variable `x` is mutable, so only `let` may bind it"
    );
}

#[test]
fn patterns() {
    let case = |patterns| refusal(|b| b.switch(b.int(0), [Case::new(patterns, b.int(0))], None));
    assert_eq!(case(vec![]), "a case needs at least one pattern");
    assert!(case(vec![Pattern::int(i64::MIN)]).ends_with("does not fit in 63 bits"));
}

#[test]
fn shared_layouts_are_refused_without_being_expanded() {
    let huge = (0..60).fold(Layout::F64, |half, _| Layout::product([half.clone(), half]));
    let never = |b: &Builder| b.invalid("never");
    for message in [
        refusal(|b| b.let_in(b.temporary(huge.clone()), never(b), b.int(0))),
        refusal(|b| b.apply_with(CallOptions::new().returns(huge.clone()), b.int(0), [b.int(0)])),
        refusal(|b| {
            let options = FunctionOptions::new().returns(huge.clone());
            b.function_with(options, [b.temporary(Layout::VALUE)], never(b))
        }),
    ] {
        assert_eq!(message, "a product may nest 64 deep and have 4096 components in all");
    }
}

#[test]
fn an_error_without_a_span_takes_the_nearest_or_names_its_unit() {
    let mut sources = Sources::new();
    let span = Span::new(sources.add("a", "text"), 1..3);
    let b = Builder::new();
    let error = b.finish("u", b.at(span).raise(b.int(i64::MAX))).unwrap_err();
    assert_eq!(error.span(), span);
    let error = b.finish("u", b.int(i64::MAX)).unwrap_err();
    assert!(error.render(&sources).ends_with("note: in the unit `u`"));
}

#[test]
fn what_is_unused_is_ignored() {
    let b = Builder::new();
    b.exit(b.label(), [b.get(b.temporary(Layout::F64)), b.int(i64::MAX)]);
    let x = b.temporary(Layout::VALUE);
    let unit = b.finish("u", b.function([x], b.get(x))).unwrap();
    assert_eq!(print(&unit), "(version 1)\n(unit u (fn (%1) %1))\n");
}
