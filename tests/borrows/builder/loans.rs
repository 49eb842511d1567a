//! What a borrow forbids, and for how long.

use midspan::borrows::{Body, Borrow, Builder, Place, Rvalue, Signature, Statement, Type};

use super::kit::*;

#[test]
fn a_borrow_lasts_until_its_last_use() {
    let used = |is_used_later| {
        run(|body| {
            let x = body.value("x", int(1));
            let r = body.share(&x);
            body.print(&r);
            body.set(&x, int(2));
            body.print(if is_used_later { &r } else { &x });
        })
    };
    assert_eq!([false, true].map(used), ["12", "`x` is assigned while it is borrowed"]);
}

#[test]
fn a_borrow_is_over_on_a_path_that_does_not_use_it() {
    let leaving = |returns| {
        run(|body| {
            let x = body.value("x", int(0));
            let r = body.share(&x);
            body.when(&x, |body| {
                body.set(&x, int(2));
                if returns {
                    body.add(Statement::Return);
                }
            });
            body.print(&r);
        })
    };
    assert_eq!([true, false].map(leaving), ["0", "`x` is assigned while it is borrowed"]);
}

#[test]
fn a_borrow_does_not_resume_when_its_holder_is_given_another() {
    let printed = run(|body| {
        let (x, y) = (body.value("x", int(1)), body.value("y", int(2)));
        let r = body.share(&x);
        body.print(&r);
        body.assign(&r, Rvalue::Borrow(Borrow::Shared, y));
        body.set(&x, int(3));
        body.print(&r);
    });
    assert_eq!(printed, "12");
}

#[test]
fn a_local_dies_however_its_block_is_left() {
    for breaks in [false, true] {
        let dangling = run(|body| {
            let r = body.var("r", shared(ANY, INT));
            body.scope(|body, block| {
                let x = body.value("x", int(1));
                body.assign(&r, Rvalue::Borrow(Borrow::Shared, x));
                if breaks {
                    body.add(Statement::Break(block));
                }
            });
            body.print(&r);
        });
        assert_eq!(dangling, "`x` does not live long enough");
    }
}

#[test]
fn a_borrow_that_is_kept_for_the_next_round() {
    let dangling = run(|body| {
        let r = body.bind("r", shared(ANY, INT), Rvalue::Promote(int(0)));
        body.repeat(|body, this| {
            let x = body.value("x", int(1));
            body.print(&r);
            body.assign(&r, Rvalue::Borrow(Borrow::Shared, x));
            body.add(Statement::Continue(this));
        });
    });
    assert_eq!(dangling, "`x` does not live long enough");
}

#[test]
fn overwriting_a_reference_frees_its_target_but_overwriting_a_box_does_not() {
    let through = |pointer: Type| {
        check(Signature::new([pointer.clone(), pointer], Type::unit()), |body, params| {
            let target = body.target(&params[0]);
            let old = body.lend(&target);
            body.set(&params[0], take(&params[1]));
            body.store(&params[0], 1);
            body.store(&old, 2);
        })
    };
    assert_eq!(through(mutable(A, INT)), "ok");
    assert_eq!(through(Type::Box(INT.into())), "`p0` is assigned while `*p0` is borrowed mutably");
}

#[test]
fn a_two_phase_borrow_allows_reads_until_it_is_used() {
    let between = |meanwhile: fn(&mut Body<'_>, &Place) -> Place| {
        run(|body| {
            let x = body.value("x", int(1));
            let reserved = body.borrow("reserved", Borrow::TwoPhase, &x);
            let seen = meanwhile(body, &x);
            let active = body.value("active", take(&reserved));
            body.store(&active, 2);
            body.print(&seen);
        })
    };
    assert_eq!(between(|body, x| body.value("y", copy(x))), "1");
    assert_eq!(between(|body, x| body.share(x)), "`x` is borrowed mutably while it is borrowed");
    assert_eq!(
        between(|body, x| body.lend(x)),
        "`x` is borrowed mutably while it is borrowed mutably"
    );
}

#[test]
fn a_shallow_borrow_keeps_the_variant_and_not_the_fields() {
    let guard = |changes_variant| {
        run(|body| {
            let o = body.bind("o", Type::Option(INT.into()), Rvalue::Aggregate(1, vec![int(1)]));
            let field = body.field(o.clone(), 1, 0);
            let matched = body.borrow("matched", Borrow::Shallow, &o);
            body.set(&field, int(2));
            if changes_variant {
                body.assign(&o, Rvalue::Aggregate(0, Vec::new()));
            }
            body.add(Statement::Mention(matched));
            body.print(&field);
        })
    };
    assert_eq!([false, true].map(guard), ["2", "`o` is assigned while it is matched"]);
}

#[test]
fn a_moved_operand_keeps_its_borrow_while_later_ones_are_read() {
    let read = run(|body| {
        let x = body.value("x", int(1));
        let m = body.lend(&x);
        body.make("pair", Type::Tuple([m.ty().clone(), INT].into()), &[take(&m), copy(&x)]);
    });
    assert_eq!(read, "`x` is read while it is borrowed mutably");
}

#[test]
fn a_swap_needs_two_places() {
    let with = |second| {
        run(|body| {
            let pair = body.make("pair", Type::Tuple([INT, INT].into()), &[int(1), int(2)]);
            let [left, right] = [0, second].map(|index| body.part(&pair, index));
            body.add(Statement::Swap(left.clone(), right));
            body.print(&left);
        })
    };
    assert_eq!(
        [1, 0].map(with),
        ["2", "`pair.0` is borrowed mutably while it is borrowed mutably"]
    );
}

#[test]
fn a_borrow_in_a_field_of_a_borrowed_struct() {
    let reading = |is_early| {
        let mut builder = Builder::new();
        let holder = structure(&mut builder, &[("held", mutable(A, INT))]);
        let signature = Signature::new([mutable(A, applied(holder, &[B]))], mutable(A, INT));
        let get = function(&mut builder, signature, |body, params| {
            let holder = body.target(&params[0]);
            let held = body.part(&holder, 0);
            let target = body.target(&held);
            body.assign(&body.result(), Rvalue::Borrow(Borrow::Mutable, target));
        });
        outcome(builder, |body| {
            let x = body.value("x", int(1));
            let inner = body.lend(&x);
            let holder = body.make("holder", applied(holder, &[ANY]), &[take(&inner)]);
            let outer = body.lend(&holder);
            let got = body.call(mutable(ANY, INT), get, &[take(&outer)]);
            if is_early {
                body.print(&x);
            }
            body.store(&got, 7);
            body.print(&x);
        })
    };
    assert_eq!([false, true].map(reading), ["7", "`x` is read while it is borrowed mutably"]);
}

#[test]
fn a_join_of_borrows_of_places_that_hold_references() {
    let printed = run(|body| {
        let [c, x, y] = [("c", 0), ("x", 1), ("y", 2)].map(|(name, n)| body.value(name, int(n)));
        let [a, b] = [&x, &y].map(|place| body.lend(place));
        let either = body.var("either", mutable(ANY, mutable(ANY, INT)));
        let [first, second] = [a, b].map(|it| Rvalue::Borrow(Borrow::Mutable, it));
        body.either(&c, |body| body.assign(&either, first), |body| body.assign(&either, second));
        let chosen = body.target(&either);
        body.store(&chosen, 7);
        [x, y].iter().for_each(|place| body.print(place));
    });
    assert_eq!(printed, "17");
}

/// `let b = &mut *a; if c { a = &mut *b }`. From there on, a use of `a` keeps the borrow of `b` in
/// force, so the other path must give `a` a new target too.
#[test]
fn a_join_of_references_that_may_each_be_reborrowed_from_the_other() {
    let joining = |is_replaced| {
        run(|body| {
            let [c, x, y] =
                [("c", 1), ("x", 1), ("y", 2)].map(|(name, n)| body.value(name, int(n)));
            let a = body.borrow("a", Borrow::Mutable, &x);
            let target = body.target(&a);
            let b = body.borrow("b", Borrow::Mutable, &target);
            let target = body.target(&b);
            body.either(
                &c,
                |body| body.assign(&a, Rvalue::Borrow(Borrow::Mutable, target)),
                |body| {
                    body.store(&b, 2);
                    if is_replaced {
                        body.assign(&a, Rvalue::Borrow(Borrow::Mutable, y));
                    }
                },
            );
            body.store(&a, 3);
            body.print(&x);
        })
    };
    assert_eq!([true, false].map(joining), ["3", "`*a` is assigned while it is borrowed mutably"]);
}
