//! Compiled matches against a naive matcher, over every value of a small type.

#![allow(clippy::unwrap_used)]

use midspan::host::Hosts;
use midspan::lambda::{Builder, Comparison, Expr, Layout, Tag, Var};
use midspan::patterns::{Arm, Pattern, Variants, compile};
use midspan::{Compiler, Level, Options, Runtime};
use proptest::prelude::*;

/// `Leaf | Number(int) | Text(string) | Pair((tree, tree))`
#[derive(Clone, Debug)]
enum Tree {
    Leaf,
    Number(i64),
    Text(&'static str),
    Pair(Box<[Tree; 2]>),
}

#[derive(Clone, Debug)]
enum Shape {
    Any,
    Leaf,
    Numbers(i64, i64),
    Text(Option<&'static str>),
    Pair(Box<[Shape; 2]>),
    Or(Box<[Shape; 2]>),
}

fn variants() -> Variants {
    Variants::new([("Leaf", 0), ("Number", 1), ("Text", 1), ("Pair", 1)])
}

/// A value for each case that the shapes can tell apart.
fn trees() -> Vec<Tree> {
    let flat = (-1..=2).map(Tree::Number).chain(["a", "b"].map(Tree::Text)).chain([Tree::Leaf]);
    let pair = |a: &Tree, b: &Tree| Tree::Pair([a.clone(), b.clone()].into());
    let fields: Vec<_> = flat.clone().chain([pair(&Tree::Leaf, &Tree::Leaf)]).collect();
    flat.chain(fields.iter().flat_map(|a| fields.iter().map(move |b| pair(a, b)))).collect()
}

fn shapes() -> impl Strategy<Value = Shape> + Clone {
    fn or(one: BoxedStrategy<Shape>) -> BoxedStrategy<Shape> {
        prop_oneof![3 => one.clone(), 1 => [one.clone(), one].prop_map(|both| Shape::Or(both.into()))].boxed()
    }
    let flat = prop_oneof![
        Just(Shape::Any),
        Just(Shape::Leaf),
        (0..2i64, 0..2i64).prop_map(|(low, high)| Shape::Numbers(low, high)),
        prop_oneof![Just(None), Just(Some("a"))].prop_map(Shape::Text),
    ];
    let field = or(flat.clone().boxed());
    or(prop_oneof![1 => flat, 3 => [field.clone(), field].prop_map(|both| Shape::Pair(both.into()))].boxed())
}

impl Tree {
    fn build(&self, b: &Builder) -> Expr {
        match self {
            Self::Leaf => variants().construct(b, 0, []),
            Self::Number(number) => variants().construct(b, 1, [b.int(*number)]),
            Self::Text(text) => variants().construct(b, 2, [b.bytes(text)]),
            Self::Pair(both) => {
                variants().construct(b, 3, [b.block(Tag(0), both.iter().map(|it| it.build(b)))])
            }
        }
    }
}

impl Shape {
    fn pattern(&self) -> Pattern {
        match self {
            Self::Any => Pattern::any(),
            Self::Leaf => variants().pattern(0, []),
            Self::Numbers(low, high) => variants().pattern(1, [Pattern::range(*low..=*high)]),
            Self::Text(text) => {
                variants().pattern(2, [text.map_or_else(Pattern::any, Pattern::bytes)])
            }
            Self::Pair(both) => {
                variants().pattern(3, [Pattern::tuple(both.iter().map(Self::pattern))])
            }
            Self::Or(both) => Pattern::or(both.iter().map(Self::pattern)),
        }
    }

    fn takes(&self, tree: &Tree) -> bool {
        match (self, tree) {
            (Self::Any, _) | (Self::Leaf, Tree::Leaf) => true,
            (Self::Numbers(low, high), Tree::Number(number)) => (low..=high).contains(&number),
            (Self::Text(wanted), Tree::Text(text)) => wanted.is_none_or(|it| it == *text),
            (Self::Pair(shapes), Tree::Pair(trees)) => {
                shapes[0].takes(&trees[0]) && shapes[1].takes(&trees[1])
            }
            (Self::Or(both), _) => both.iter().any(|shape| shape.takes(tree)),
            _ => false,
        }
    }
}

fn run(b: &Builder, body: Expr) -> Runtime {
    let mut compiler = Compiler::new(Options::new().level(Level::O0).verify(true));
    compiler.add(&b.finish("main", body).unwrap()).unwrap();
    let mut runtime = Runtime::new(Hosts::new());
    runtime.run(&compiler.compile().unwrap()).unwrap();
    runtime
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_match_does_what_trying_each_arm_would(arms in prop::collection::vec((shapes(), any::<Option<bool>>()), 0..8)) {
        let (b, trees) = (Builder::new(), trees());
        let arm = |(index, (shape, guard)): (usize, &(Shape, Option<bool>))| {
            let arm = Arm::new(shape.pattern(), b.int(index as i64));
            guard.iter().fold(arm, |arm, &holds| arm.when(b.int(holds.into())))
        };
        let subject = b.var("subject", Layout::VALUE);
        let matched = compile(&b, b.get(subject), arms.iter().enumerate().map(arm), b.int(-1)).unwrap();
        let body = b.bind("f", b.function([subject], matched.expr), |f| {
            b.block(Tag(0), trees.iter().map(|tree| b.apply(b.get(f), [tree.build(&b)])))
        });
        let first = |tree| arms.iter().position(|(shape, guard)| shape.takes(tree) && *guard != Some(false));
        let expected: Vec<_> = trees.iter().map(|tree| first(tree).map_or(-1, |arm| arm as i64)).collect();
        prop_assert_eq!(run(&b, body).export::<Vec<i64>>("main").unwrap(), expected);

        let escapes = |tree, before: usize| arms[..before].iter().all(|(shape, guard)| guard.is_some() || !shape.takes(tree));
        prop_assert_eq!(matched.missing.is_some(), trees.iter().any(|tree| escapes(tree, arms.len())));
        let is_reached = |&arm: &usize| trees.iter().any(|tree| arms[arm].0.takes(tree) && escapes(tree, arm));
        prop_assert_eq!(matched.unreachable, (0..arms.len()).filter(|arm| !is_reached(arm)).collect::<Vec<_>>());
    }
}

#[test]
fn the_first_alternative_binds_and_a_guard_sees_it() {
    let b = Builder::new();
    let [x, whole] = ["x", "whole"].map(|name| b.var(name, Layout::VALUE));
    let side = |left: bool| {
        let mut fields = [Pattern::var(x), Pattern::range(0..=9)];
        fields.rotate_left(usize::from(!left));
        Pattern::tuple(fields)
    };
    let guarded = Arm::new(Pattern::or([side(true), side(false)]), b.get(x)).when(b.compare(
        Comparison::Gt,
        b.get(x),
        b.int(2),
    ));
    let subject: Var = b.var("subject", Layout::VALUE);
    let arms = [guarded, Arm::new(Pattern::any().named(whole), b.field(b.get(whole), 0))];
    let f = b.function([subject], compile(&b, b.get(subject), arms, b.int(-1)).unwrap().expr);
    let body = b.bind("f", f, |f| {
        let call = |pair: [i64; 2]| b.apply(b.get(f), [b.block(Tag(0), pair.map(|it| b.int(it)))]);
        b.block(Tag(0), [[3, 4], [1, 40], [1, 4]].map(call))
    });
    assert_eq!(run(&b, body).export::<(i64, i64, i64)>("main").unwrap(), (3, 40, 1));
}

#[test]
fn mistakes_are_refused_and_examples_are_values_that_no_arm_takes() {
    let b = Builder::new();
    let x = b.var("x", Layout::VALUE);
    let say = |patterns: Vec<Pattern>| match compile(
        &b,
        b.int(0),
        patterns.into_iter().map(|it| Arm::new(it, b.int(0))),
        b.int(0),
    ) {
        Ok(matched) => matched.missing.unwrap(),
        Err(error) => error.message().into(),
    };
    assert_eq!(say(vec![Pattern::range(-1..=5)]), "-2");
    assert_eq!(say(vec![Pattern::bytes(""), Pattern::bytes("*")]), "\"**\"");
    assert_eq!(
        say(vec![Pattern::tuple([Pattern::any(), variants().pattern(0, [])])]),
        "(_, Number(_))"
    );
    assert_eq!(
        say(vec![Pattern::int(1), Pattern::bytes("")]),
        "the patterns for one value are of different types"
    );
    assert_eq!(
        say(vec![variants().pattern(1, [])]),
        "the type has no such variant, with that many fields"
    );
    assert_eq!(say(vec![Pattern::var(x).named(x)]), "a pattern binds a variable twice");
    assert_eq!(
        say(vec![Pattern::or([Pattern::var(x), Pattern::any()])]),
        "the alternatives of a pattern bind different variables"
    );
}

#[test]
fn many_arms_and_deep_patterns_compile() {
    let b = Builder::new();
    let arms = (0..20_000).map(|number| Arm::new(Pattern::int(number * 2), b.int(number)));
    let wide = compile(&b, b.int(4242), arms, b.int(-1)).unwrap().expr;
    let pattern = (0..20_000).fold(Pattern::int(7), |inner, _| Pattern::tuple([inner]));
    assert_eq!(format!("{pattern:?}").matches("Pattern").count(), 20_001);
    let value = (0..20_000).fold(b.int(7), |inner, _| b.block(Tag(0), [inner]));
    let deep = compile(&b, value, [Arm::new(pattern.clone(), b.int(1))], b.int(-1)).unwrap().expr;
    assert_eq!(
        run(&b, b.block(Tag(0), [wide, deep])).export::<(i64, i64)>("main").unwrap(),
        (2121, 1)
    );
}

#[test]
fn many_variants_and_many_guards_compile() {
    let (b, count) = (Builder::new(), 60_000);
    let all = Variants::new((0..count).map(|index| (format!("V{index}"), 0)));
    let arms = (0..count).map(|index| Arm::new(all.pattern(index, []), b.int(index.into())));
    let variants = compile(&b, all.construct(&b, 4242, []), arms, b.int(-1)).unwrap();
    assert_eq!(variants.missing, None);
    let guarded = |index| Arm::new(Pattern::any(), b.int(index)).when(b.int(index / 9000));
    let guards = compile(&b, b.int(0), (0..10_000).map(guarded), b.int(-1)).unwrap();
    let both = b.block(Tag(0), [variants.expr, guards.expr]);
    assert_eq!(run(&b, both).export::<(i64, i64)>("main").unwrap(), (4242, 9000));
}

#[test]
fn a_value_that_the_type_does_not_have_is_refused() {
    let (b, list) = (Builder::new(), Variants::new([("Nil", 0), ("Cons", 2)]));
    for variant in [1, 2] {
        let error = b.finish("main", list.construct(&b, variant, [])).unwrap_err();
        assert_eq!(error.message(), "the type has no such variant, with that many fields");
    }
    assert!(b.finish("main", list.construct(&b, 0, [])).is_ok());
}
