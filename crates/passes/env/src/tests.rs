//! The environment on its own, with ints standing for the words that conversion would make.

use midspan_base::{Diagnostic, Hint, Id, Kind, Layout, Span};
use midspan_flambda::{self as flambda, Code, Cont, Program, Simple};
use midspan_lambda::{Builder, Handler, Unit, Var};

use crate::{Crossing, Depth, Env, Error, Extent, Meaning, Value};

/// A unit that declares what the tests bind.
struct Fixture {
    unit: Unit,
    x: Var,
    y: Var,
    /// A mutable of the layout `(product value (product) (product f64))`.
    nested: Var,
    temporary: Var,
    handlers: [Handler; 1],
}

fn fixture() -> Fixture {
    let b = Builder::new();
    let layout = [Layout::VALUE, Layout::product([]), Layout::product([Layout::F64])];
    Fixture {
        x: b.mutable("x", Layout::INT),
        y: b.mutable("y", Layout::INT),
        nested: b.mutable("nested", Layout::product(layout)),
        temporary: b.temporary(Layout::VALUE),
        handlers: [Handler::new(b.label(), [], b.int(0))],
        unit: b.finish("main", b.int(0)).unwrap(),
    }
}

impl Fixture {
    /// An environment in which `x` and `y` are 0.
    fn env(&self) -> Env<'_> {
        let mut env = Env::new(&self.unit, true);
        env.bind(self.x, int(0)).unwrap();
        env.bind(self.y, int(0)).unwrap();
        env
    }
}

fn int(number: i64) -> Value {
    Value::Word(Simple::int(number))
}

fn product<const N: usize>(parts: [Value; N]) -> Value {
    Value::Product(parts.into())
}

fn nested(a: i64, b: i64) -> Value {
    product([int(a), product([]), product([int(b)])])
}

fn read(env: &Env<'_>, var: Var, path: &[u32]) -> Value {
    match env.lookup(var, path).unwrap() {
        Meaning::Value(_, value) => value,
        member => panic!("{member:?}"),
    }
}

fn token(index: usize) -> flambda::Var {
    flambda::Var::new(index)
}

#[test]
fn a_point_can_be_resumed_from_any_other() {
    let f = fixture();
    let mut env = f.env();
    let start = env.point();
    env.assign(f.x, &int(1)).unwrap();
    env.assign(f.x, &int(2)).unwrap();
    let left = env.point();
    env.resume(start);
    env.assign(f.y, &int(3)).unwrap();
    let right = env.point();
    for (point, x, y) in [(left, 2, 0), (right, 0, 3), (start, 0, 0), (left, 2, 0)] {
        env.resume(point);
        assert_eq!((read(&env, f.x, &[]), read(&env, f.y, &[])), (int(x), int(y)));
    }
}

#[test]
fn settling_keeps_every_value_and_every_point() {
    let f = fixture();
    let mut env = f.env();
    let (join, start) = (env.target(), env.point());
    env.assign(f.y, &int(7)).unwrap();
    (1..=100).for_each(|number| env.assign(f.x, &int(number)).unwrap());
    let long = env.point();
    env.settle(join, start);
    let short = env.point();
    assert_ne!(short, long);
    for (point, x, y) in [(short, 100, 7), (start, 0, 0), (long, 100, 7)] {
        env.resume(point);
        assert_eq!((read(&env, f.x, &[]), read(&env, f.y, &[])), (int(x), int(y)));
    }
}

#[test]
fn what_is_assigned_before_paths_part_is_not_passed() {
    let f = fixture();
    let mut env = f.env();
    let target = env.target();
    env.assign(f.x, &int(1)).unwrap();
    let first = env.point();
    env.assign(f.y, &int(2)).unwrap();
    let meeting = env.meet(target, [env.point(), first]);
    assert_eq!((meeting.cells, meeting.point), (env.cells(&[f.y]).unwrap(), first));
    assert_eq!(read(&env, f.x, &[]), int(1));
}

#[test]
fn a_mutable_that_is_out_of_scope_at_the_target_is_not_passed() {
    let f = fixture();
    let mut env = f.env();
    let target = env.target();
    env.bind(f.nested, nested(1, 2)).unwrap();
    let first = env.point();
    env.assign(f.nested, &nested(3, 4)).unwrap();
    assert_eq!(env.meet(target, [first, env.point()]).cells, []);
}

#[test]
fn only_the_changed_word_of_a_mutable_product_is_passed() {
    let f = fixture();
    let (mut env, mut program) = (f.env(), Program::new());
    env.bind(f.nested, nested(1, 2)).unwrap();
    let (target, first) = (env.target(), env.point());
    env.assign(f.nested, &nested(1, 5)).unwrap();
    assert_eq!(read(&env, f.nested, &[]), nested(1, 5));
    assert_eq!(read(&env, f.nested, &[1]), product([]));
    assert_eq!(read(&env, f.nested, &[2, 0]), int(5));

    let cells = env.meet(target, [first, env.point()]).cells;
    assert_eq!(cells, env.cells(&[f.nested]).unwrap()[1..]);
    let info = env.describe(cells[0], &mut program);
    assert_eq!((info.kind, info.hint), (Kind::F64, Hint::Any));
    assert_eq!(&*program[info.name.unwrap()], "nested");
}

#[test]
fn a_temporary_has_no_user_name() {
    let f = fixture();
    assert_eq!(f.env().user_name(f.temporary, &mut Program::new()), None);
}

#[test]
fn misused_variables_are_errors() {
    let f = fixture();
    let mut env = f.env();
    assert_eq!(env.lookup(f.temporary, &[]), Err(Error::UnboundVariable(Span::NONE)));
    assert_eq!(env.bind(f.x, int(1)), Err(Error::Redefined(Span::NONE)));
    assert_eq!(env.assign(f.x, &nested(1, 2)), Err(Error::WrongLayout(Span::NONE)));
    assert_eq!(env.lookup(f.x, &[3]), Err(Error::NoComponent(3)));
    assert_eq!(product([]).word(), Err(Error::NotAWord));
    env.bind(f.temporary, int(1)).unwrap();
    let error = env.assign(f.temporary, &int(2)).unwrap_err();
    assert_eq!(Diagnostic::from(error).message(), "this variable is assigned, but is not mutable");
}

#[test]
fn an_inner_function_sees_only_immutable_variables() {
    let f = fixture();
    let mut env = f.env();
    env.bind(f.temporary, int(1)).unwrap();
    env.enter_catch(&f.handlers, false).unwrap();
    env.enter_region(token(0), Some(Cont::new(1)));
    let outside = env.point();

    env.enter_function();
    assert_eq!(env.lookup(f.temporary, &[]), Ok(Meaning::Value(Depth::new(0), int(1))));
    assert_eq!(env.lookup(f.x, &[]), Err(Error::CapturedMutable(Span::NONE)));
    assert_eq!(env.exit_target(f.handlers[0].label), Err(Error::UnboundLabel(Span::NONE)));
    assert_eq!((env.catcher(), env.close_region()), (None, Err(Error::NoRegion)));
    env.leave_function();
    assert_eq!(env.point(), outside);
}

#[test]
fn a_member_belongs_to_the_functions_of_its_group() {
    let f = fixture();
    let mut env = f.env();
    env.bind_member(f.temporary, Code::new(4)).unwrap();
    env.enter_function();
    assert_eq!(env.lookup(f.temporary, &[]), Ok(Meaning::Member(env.depth(), Code::new(4))));
}

#[test]
fn only_a_recursive_label_is_in_scope_in_its_handler() {
    let f = fixture();
    let label = f.handlers[0].label;
    for recursive in [false, true] {
        let mut env = f.env();
        let targets = env.enter_catch(&f.handlers, recursive).unwrap();
        assert_eq!(env.exit_target(label), Ok(targets[0]));
        env.enter_handlers(&f.handlers);
        assert_eq!(env.exit_target(label).is_ok(), recursive);
        env.leave_catch(&f.handlers);
        assert_eq!(env.exit_target(label), Err(Error::UnboundLabel(Span::NONE)));
        env.enter_catch(&f.handlers, recursive).unwrap();
        assert_eq!(env.enter_catch(&f.handlers, recursive), Err(Error::RedefinedLabel(Span::NONE)));
    }
}

#[test]
fn a_jump_crosses_what_was_opened_after_its_target_and_no_more() {
    let f = fixture();
    let mut env = f.env();
    let [outer, inner, closer] = [1, 2, 3].map(Cont::new);
    env.enter_try(outer);
    let target = env.target();
    env.enter_try(inner);
    env.enter_region(token(0), Some(closer));
    env.enter_region(token(1), None);
    assert_eq!(env.catcher().unwrap().handler, closer);
    for (trap, region) in [(None, Some(1)), (Some(closer), Some(0)), (Some(inner), None)] {
        assert_eq!(env.step_towards(target), Ok(Crossing { trap, region: region.map(token) }));
    }
    assert_eq!(env.point().extent(), env.extent_at(target));
    assert_eq!(env.catcher().unwrap().handler, outer);
}

#[test]
fn a_region_closer_carries_only_what_the_next_handler_can_see() {
    let f = fixture();
    for within_try in [false, true] {
        let mut env = f.env();
        if within_try {
            env.enter_try(Cont::new(1));
        }
        env.bind(f.nested, nested(1, 2)).unwrap();
        let pushed = env.point();
        let closer = env.enter_region(token(0), Some(Cont::new(2))).unwrap();
        env.assign(f.x, &int(1)).unwrap();
        env.assign(f.nested, &nested(3, 4)).unwrap();
        let expected = if within_try { env.cells(&[f.x]).unwrap() } else { Vec::new() };
        assert_eq!(env.meet(closer, [pushed, env.point()]).cells, expected);
        assert_eq!(env.point(), pushed);
    }
}

#[test]
fn closing_regions_leads_out_to_the_callers() {
    let f = fixture();
    let mut env = f.env();
    env.enter_region(token(0), None);
    env.enter_region(token(1), None);
    let inside = env.target();
    for innermost in [1, 0] {
        assert_eq!(env.current_region(|| unreachable!()), Some(token(innermost)));
        assert_eq!(env.close_region().unwrap().region, Some(token(innermost)));
    }
    assert_eq!((env.point().extent(), env.my_region()), (Extent::EMPTY, None));
    assert_eq!(env.current_region(|| token(9)), Some(token(9)));
    assert_eq!(env.current_region(|| unreachable!()), Some(token(9)));
    assert_eq!(env.step_towards(inside), Err(Error::ClosedRegion));

    env.enter_function();
    assert_eq!(env.my_region(), None);
    env.leave_function();
    assert_eq!(env.my_region(), Some(token(9)));
}

#[test]
fn a_region_cannot_be_closed_through_a_try() {
    let f = fixture();
    let mut env = f.env();
    env.enter_region(token(0), None);
    env.enter_try(Cont::new(1));
    assert_eq!(env.close_region(), Err(Error::NoRegion));
}

#[test]
fn without_stack_allocation_nothing_is_local() {
    let f = fixture();
    let mut env = Env::new(&f.unit, false);
    assert_eq!(env.current_region(|| unreachable!()), None);
    assert_eq!(env.close_region(), Ok(Crossing::default()));
}
