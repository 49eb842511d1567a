//! Moves, missing values and immutable places.

use midspan::borrows::{Body, Operand, Place, Signature, Statement, Type};
use midspan::lambda::Mutability;

use super::kit::*;

fn boxed(body: &mut Body<'_>, name: &str, content: Operand) -> Place {
    body.make(name, Type::Box(content.ty().clone().into()), &[content])
}

#[test]
fn a_move_on_one_path_unless_that_path_refills_or_returns() {
    let after = |then: fn(&mut Body<'_>, &Place)| {
        run(|body| {
            let (c, x) = (body.value("c", int(0)), body.value("x", int(5)));
            body.when(&c, |body| {
                body.value("y", take(&x));
                then(body, &x);
            });
            body.print(&x);
        })
    };
    assert_eq!(after(|_, _| ()), "`x` is read after a move");
    assert_eq!(after(|body, x| body.set(x, int(1))), "5");
    assert_eq!(after(|body, _| body.add(Statement::Return)), "5");
}

#[test]
fn a_move_in_an_earlier_round() {
    let moved = run(|body| {
        let x = body.value("x", int(5));
        body.repeat(|body, _| drop(body.value("y", take(&x))));
    });
    assert_eq!(moved, "`x` is moved after a move");
}

#[test]
fn a_local_of_a_loop_is_unset_in_each_round() {
    let unset = run(|body| {
        let c = body.value("c", int(1));
        body.repeat(|body, _| {
            let x = body.var("x", INT);
            body.either(&c, |body| body.set(&x, int(1)), |body| body.print(&x));
        });
    });
    assert_eq!(unset, "`x` is read, but may not have been assigned");
}

#[test]
fn a_partial_move() {
    let after = |then: fn(&mut Body<'_>, &Place, [Place; 2])| {
        run(|body| {
            let pair = body.make("pair", Type::Tuple([INT, INT].into()), &[int(1), int(2)]);
            let parts = [0, 1].map(|index| body.part(&pair, index));
            body.value("first", take(&parts[0]));
            then(body, &pair, parts);
        })
    };
    assert_eq!(after(|body, _, [_, second]| body.print(&second)), "2");
    assert_eq!(after(|body, pair, _| drop(body.share(pair))), "`pair` is borrowed after a move");
    let refilled = after(|body, pair, [first, _]| {
        body.set(&first, int(3));
        body.share(pair);
        body.print(&first);
    });
    assert_eq!(refilled, "3");
}

#[test]
fn a_field_of_a_missing_struct_cannot_be_assigned() {
    let unset = run(|body| {
        let pair = body.var("pair", Type::Tuple([INT].into()));
        let field = body.part(&pair, 0);
        body.set(&field, int(1));
    });
    assert_eq!(unset, "`pair.0` is assigned, but may not have been assigned");
}

#[test]
fn a_box_can_be_emptied_and_refilled_but_a_reference_cannot() {
    let through = |pointer: fn(&mut Body<'_>) -> Place| {
        run(|body| {
            let pointer = pointer(body);
            let target = body.target(&pointer);
            body.value("y", take(&target));
            body.store(&pointer, 2);
            body.print(&pointer);
        })
    };
    assert_eq!(through(|body| boxed(body, "b", int(1))), "2");
    let lent = through(|body| {
        let x = body.value("x", int(1));
        body.lend(&x)
    });
    assert_eq!(lent, "`*m` is moved, but is behind a reference");
}

#[test]
fn an_immutable_local() {
    let with = |then: fn(&mut Body<'_>, &Place)| {
        run(|body| {
            let (c, x) = (body.value("c", int(1)), body.var("x", INT));
            body.name(&x, "x", Mutability::Immutable);
            body.either(&c, |body| body.set(&x, int(1)), |body| body.set(&x, int(2)));
            then(body, &x);
        })
    };
    assert_eq!(with(|body, x| body.print(x)), "1");
    assert_eq!(with(|body, x| body.set(x, int(3))), "`x` is assigned, but is not mutable");
    assert_eq!(with(|body, x| drop(body.lend(x))), "`x` is borrowed mutably, but is not mutable");
}

#[test]
fn the_references_on_the_way_decide_what_can_be_changed() {
    let through = |outer: Type| {
        check(Signature::new([outer], Type::unit()), |body, params| {
            body.name(&params[0], "p", Mutability::Immutable);
            let inner = body.target(&params[0]);
            body.store(&inner, 1);
        })
    };
    assert_eq!(through(mutable(A, mutable(B, INT))), "ok");
    assert_eq!(
        through(shared(A, mutable(B, INT))),
        "`**p` is assigned, but is behind a shared reference"
    );
}

#[test]
fn a_result_must_be_assigned_unless_the_end_cannot_be_reached() {
    let ending = |end| check(Signature::new([], INT), |body, _| body.add(end));
    assert_eq!(ending(Statement::Return), "the result is returned, but may not have been assigned");
    assert_eq!(ending(Statement::Panic(Vec::new())), "ok");
}
