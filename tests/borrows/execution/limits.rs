//! Programs that stop early, and programs that are deep or long.

use midspan::borrows::{
    Binary, Interpreter, Program, Rvalue, Signature, Statement, Stop, Type, Variant,
};
use midspan::host::{Hosts, Output};
use midspan::{Evaluator, Limits, Name};

use super::writer::{
    AT, I32, I64, USIZE, Writer, array, copy, function, moved, number, program, run,
};
use crate::run::assert_translation;

#[track_caller]
fn panics(message: &str, write: impl FnOnce(&mut Writer<'_>)) {
    let program = program(write);
    let Err(Stop::Panic(panic)) = run(&program).1 else { panic!("it does not panic") };
    assert_eq!(panic.message(), message);
    let unit = Interpreter::new(&program).translate("test").unwrap();
    assert_translation(&unit, &(String::new(), true));
    let mut hosts = Hosts::new();
    midspan::borrows::register(&mut hosts, &Output::captured());
    let raised = Evaluator::new(hosts, Limits::default()).run_lambda([&unit]).unwrap_err();
    assert!(raised.to_string().contains(message), "{raised}");
}

fn fault(program: &Program, limits: Limits) -> String {
    match Interpreter::new(program).limits(limits).run(&Output::captured()) {
        Err(Stop::Fault(fault)) => fault.to_string(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn bounds_are_checked_with_the_messages_of_rustc() {
    let top = i128::from(u64::MAX);
    let cases = [
        (5, None, "index out of bounds: the len is 3 but the index is 5"),
        (top, None, "index out of bounds: the len is 3 but the index is 18446744073709551615"),
        (5, Some(4), "range start index 5 out of range for slice of length 3"),
        (1, Some(7), "range end index 7 out of range for slice of length 3"),
        (2, Some(1), "slice index starts at 2 but ends at 1"),
    ];
    for (start, end, message) in cases {
        panics(message, |w| {
            let row = w.bind(array(I32, 3), Rvalue::Repeat(number(0, I32)));
            let place = match end {
                Some(end) => w.range(&row, start, end),
                None => w.at(&row, start),
            };
            w.push(Statement::Mention(place));
        });
    }
}

#[test]
fn too_long_a_slice_is_a_panic() {
    panics("capacity overflow", |w| {
        w.bind(Type::Box(Type::Slice(I32.into()).into()), Rvalue::Allocate(number(1 << 63, USIZE)));
    });
}

#[test]
fn an_unset_element_stops_a_concrete_run() {
    let program = program(|w| {
        let ty = Type::Box(Type::Slice(I32.into()).into());
        let cell = w.bind(ty, Rvalue::Allocate(number(1, USIZE)));
        let slice = w.deref(&cell);
        let element = w.at(&slice, 0);
        w.show(&element);
    });
    assert!(fault(&program, Limits::default()).contains("unset"));
}

#[test]
fn endless_programs_pass_a_limit() {
    let spinning = program(|w| {
        let body = w.block(|_, _| {});
        w.push(Statement::Loop(body));
    });
    let mut limits = Limits::default();
    limits.fuel = Some(1000);
    assert!(fault(&spinning, limits).contains("fuel"));
    let recursing = program(|w| {
        let again = function(w.0.builder(), Signature::new([], Type::unit()), |w, itself| {
            w.call(itself, &[], &[], Type::unit());
        });
        w.call(again, &[], &[], Type::unit());
    });
    assert!(fault(&recursing, Limits::default()).contains("stack"));
}

#[test]
fn a_long_list_is_dropped_without_recursion() {
    let program = program(|w| {
        let data = w.0.builder().data("List", AT);
        let list = Type::Data(data, [].into());
        let link = Type::Box(list.clone().into());
        let fields = [None, Some((Name::from("next"), link.clone()))];
        w.0.builder().define(data, fields.map(|field| Variant::new("V", field)));
        let head = w.make(&list, 0, &[]);
        w.count(200_000, |w, _| {
            let boxed = w.make(&link, 0, &[moved(&head)]);
            w.assign(&head, Rvalue::Aggregate(1, vec![moved(&boxed)]));
        });
    });
    run(&program).1.unwrap();
}

#[test]
fn polymorphic_recursion_runs_but_is_not_translated() {
    let program = program(|w| {
        let signature = Signature::new([Type::Param(0), I32], Type::unit());
        let nest = function(w.0.builder(), signature, |w, itself| {
            let [value, depth] = w.0.params().try_into().unwrap();
            w.when(Rvalue::Binary(Binary::Gt, copy(&depth), number(0, I32)), |w| {
                let boxed = w.make(&Type::Box(Type::Param(0).into()), 0, &[moved(&value)]);
                let less = w.bind(I32, Rvalue::Binary(Binary::Sub, copy(&depth), number(1, I32)));
                w.call(itself, &[boxed.ty().clone()], &[moved(&boxed), copy(&less)], Type::unit());
            });
        });
        w.call(nest, &[I32], &[number(0, I32), number(5, I32)], Type::unit());
    });
    run(&program).1.unwrap();
    assert!(Interpreter::new(&program).translate("test").unwrap_err().is_unsupported());
}

#[test]
fn long_and_deep_bodies_are_translated() {
    const SIZE: i128 = 20_000;
    let program = program(|w| {
        let total = w.hold(number(0, I64));
        let one = w.hold(number(1, I32));
        for _ in 0..SIZE {
            let reference = w.borrow(&total);
            let target = w.deref(&reference);
            w.assign(&target, Rvalue::Binary(Binary::Add, copy(&target), number(1, I64)));
        }
        (0..SIZE).for_each(|_| _ = w.0.open());
        w.show(&total);
        for _ in 0..SIZE {
            let inner = w.0.close(AT);
            w.push(Statement::Switch(one.clone(), Vec::new(), Some(inner)));
        }
    });
    let (output, mut hosts) = (Output::captured(), Hosts::new());
    midspan::borrows::register(&mut hosts, &output);
    let unit = Interpreter::new(&program).translate("test").unwrap();
    Evaluator::new(hosts, Limits::default()).run_lambda([&unit]).unwrap();
    assert_eq!([output.take(), run(&program).0.into_bytes()], [b"20000 "; 2]);
}
