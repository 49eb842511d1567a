//! Functions that are not curried, and calls on lists.

use midspan::host::{Effects, Handle, Hosts, Redirect};

use crate::{check, check_with, words};

const REFUSED: &str = "raise \"wrong number of arguments\"";

/// Checks `call`, in which `f` is `function`, both known and hidden from the optimiser.
#[track_caller]
fn check_call(hosts: &Hosts, function: &str, call: &str, expected: &str) {
    for function in [function.to_owned(), format!("(opaque.value {function})")] {
        check_with(
            hosts,
            &format!("(let ((one (opaque.value 1)) (f {function})) {call})"),
            expected,
        );
    }
}

#[test]
fn an_exact_function_takes_its_own_number_of_arguments() {
    let (hosts, minus) = (&Hosts::new(), "(fn :exact (a b) (int.sub a (int.mul one b)))");
    check_call(hosts, minus, "(apply f 5 3)", "2");
    for call in ["(apply f)", "(apply f 5)", "(apply f 5 3 1)", "(apply (fn (x) f) 0 5)"] {
        check_call(hosts, minus, call, REFUSED);
    }
    check_call(hosts, minus, "(apply (fn (x) f) 0 5 3)", "2");
    check_call(hosts, minus, "(apply (lazy f) 5 3)", "2");
    check_call(hosts, "(fn :exact (a) (fn (b) b))", "(apply f 1 2)", REFUSED);
}

#[test]
fn a_function_may_have_no_parameter() {
    let hosts = &Hosts::new();
    check_call(hosts, "(fn () one)", "(apply f)", "1");
    check_call(hosts, "(fn () one)", "(apply f 0)", REFUSED);
    check_call(
        hosts,
        "(fn :returns f64 () 1.5)",
        "(f64.to.int (f64.mul 2.0 (apply :returns f64 f)))",
        "3",
    );
}

#[test]
fn no_argument_leaves_a_curried_function_as_it_is() {
    let (hosts, minus) = (&Hosts::new(), "(fn (a b) (int.sub a b))");
    check_call(hosts, minus, "(apply (apply (apply (apply f) 5)) 3)", "2");
    let mixed = "(fn ((a f64) b) (int.sub (f64.to.int a) b))";
    check_call(hosts, mixed, "(apply (apply (opaque.value (apply f 5.0))) 3)", "2");
}

#[test]
fn a_rest_parameter_gets_what_is_left() {
    let (hosts, count) = (&Hosts::new(), "(fn :rest (a rest) (int.add a (array.length rest)))");
    check_call(hosts, count, "(apply f)", REFUSED);
    check_call(hosts, count, "(apply f 10)", "10");
    check_call(
        hosts,
        count,
        &format!("(apply f 10 {})", words(40, |_| "(block.0 one)".into())),
        "50",
    );
    check_call(
        hosts,
        "(fn :rest (rest) (field.0 (field.1 rest)))",
        "(apply f 1 (block.0 one))",
        "1",
    );
}

#[test]
fn a_list_is_spread_for_every_sort_of_function() {
    let hosts = &Hosts::new();
    for option in ["", ":exact"] {
        let minus = format!("(fn {option} (a b) (int.sub a b))");
        for args in
            ["(block.0 5 3)", "5 (block.0 3)", "5 3 (block.0)", "(opaque.value (block.0 5 3))"]
        {
            check_call(hosts, &minus, &format!("(apply :spread f {args})"), "2");
        }
    }
    check_call(hosts, "(fn (a b) (int.sub a b))", "(apply :spread (apply f 5) (block.0 3))", "2");
    check_call(hosts, "(fn :exact (a) a)", "(apply :spread f (array.new.value 100000 0))", REFUSED);
    let count = "(fn :rest (a rest) (array.length rest))";
    check_call(hosts, count, "(apply :spread f (array.new.value 100000 0))", "99999");
    check_call(hosts, count, "(apply :spread f 1 (array.new.value 5 0))", "5");
    check_call(hosts, count, "(apply :spread f 1 2 (array.new.value 5 0))", "6");
}

#[test]
fn such_calls_are_tail_calls() {
    check(
        "(letrec ((down (fn :rest (n rest) (if n (apply :spread (opaque.value down) (block.0 (int.sub n 1) 0)) 7))))
           (apply down 200000))",
        "7",
    );
}

#[test]
fn the_front_end_makes_the_exception() {
    let mut hosts = Hosts::new();
    hosts.on_wrong_arity(|cx, function, wrong| {
        let name = cx.definition(function).and_then(|it| it.function).unwrap();
        cx.make(format!("{name}: {wrong}"))
    });
    let pair = "(fn :name pair :exact (a b) one)";
    check_call(
        &hosts,
        pair,
        "(try (apply f 1) (with e e))",
        "\"pair: expected 2 arguments, found 1\"",
    );
    let some = "(fn :name some :rest (a rest) 0)";
    check_call(&hosts, some, "(apply f)", "raise \"some: expected at least 1 argument, found 0\"");
}

#[test]
fn the_function_that_the_hook_gets_can_be_called() {
    let mut hosts = Hosts::new();
    hosts.on_wrong_arity(|cx, function, _| {
        cx.call_with(function, &[Handle::int(5), Handle::int(3)])
    });
    check_call(&hosts, "(fn :exact (a b) (int.sub a b))", "(apply f 1)", "raise 2");
}

#[test]
fn rust_calls_as_a_program_does() {
    let mut hosts = Hosts::new();
    hosts.heap("call", Effects::Writes, |cx, [function, count]| {
        cx.call_with(function, &vec![count; cx.int(count)? as usize])
    });
    check_call(&hosts, "(fn () one)", "(host call f 0)", "1");
    check_call(&hosts, "(fn :rest (rest) (array.length rest))", "(host call f 9)", "9");
    check_call(&hosts, "(fn :exact (a) a)", "(host call f 2)", REFUSED);
}

#[test]
fn the_apply_hook_adds_its_arguments_to_the_same_call() {
    let mut hosts = Hosts::new();
    hosts.on_apply(|cx, bound| Ok(Some(Redirect::new(cx.field(bound, 0)?, [cx.field(bound, 1)?]))));
    for option in ["", ":exact"] {
        let minus = format!("(fn {option} (a b) (int.sub a b))");
        check_call(&hosts, &minus, "(apply (block.0 f 5) 3)", "2");
        check_call(&hosts, &minus, "(apply (block.0 (block.0 f 5) 3))", "2");
        check_call(&hosts, &minus, "(apply :spread (block.0 f 5) (block.0 3))", "2");
    }
}

#[test]
fn a_curried_function_takes_a_long_list_one_at_a_time() {
    check("(letrec ((f (fn (a) f))) (apply :spread f (array.new.value 1024 0)) 1)", "1");
}
