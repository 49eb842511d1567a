//! Closures and pointers to functions.

use midspan::borrows::{
    Binary, Body, Borrow, Builder, Lifetime, Place, Rvalue, Signature, Statement, Type,
};

use super::kit::*;

const CALL: Lifetime = Lifetime::Param(9);

/// A closure that captures `x` as `captured` and takes itself as `receiver` says. `code` is given
/// the captured field, and `main` is given `x` and a way to call the closure.
fn with_closure(
    captured: Option<Borrow>,
    receiver: Option<Borrow>,
    code: impl FnOnce(&mut Body<'_>, Place),
    main: impl FnOnce(&mut Body<'_>, &Place, &dyn Fn(&mut Body<'_>)),
) -> String {
    let ty = |how, lifetime, target| match how {
        Some(Borrow::Shared) => shared(lifetime, target),
        Some(_) => mutable(lifetime, target),
        None => target,
    };
    let pass = |body: &mut Body<'_>, how: Option<Borrow>, place: &Place| {
        take(&how.map_or(place.clone(), |how| body.borrow("passed", how, place)))
    };
    let mut builder = Builder::new();
    let data = structure(&mut builder, &[("x", ty(captured, A, INT))]);
    let signature = Signature::new([ty(receiver, CALL, applied(data, &[A]))], Type::unit());
    let code = function(&mut builder, signature, |body, params| {
        let closure = receiver.map_or(params[0].clone(), |_| body.target(&params[0]));
        let field = body.part(&closure, 0);
        code(body, field);
    });
    builder.closure(data, code);
    outcome(builder, |body| {
        let x = body.value("x", int(1));
        let capture = pass(body, captured, &x);
        let closure = body.make("closure", applied(data, &[ANY]), &[capture]);
        main(body, &x, &|body| {
            let closure = pass(body, receiver, &closure);
            body.call(Type::unit(), code, &[closure]);
        });
    })
}

fn twice_then_print(body: &mut Body<'_>, x: &Place, call: &dyn Fn(&mut Body<'_>)) {
    (0..2).for_each(|_| call(body));
    body.print(x);
}

fn print(body: &mut Body<'_>, field: Place) {
    body.print(&field);
}

fn increment(body: &mut Body<'_>, field: Place) {
    let x = body.target(&field);
    body.assign(&x, Rvalue::Binary(Binary::Add, copy(&x), int(1)));
}

#[test]
fn a_closure_that_reads() {
    let shared = Some(Borrow::Shared);
    assert_eq!(with_closure(shared, shared, print, twice_then_print), "111");
    let changed = with_closure(shared, shared, print, |body, x, call| {
        body.set(x, int(2));
        call(body);
    });
    assert_eq!(changed, "`x` is assigned while it is borrowed");
}

#[test]
fn a_closure_that_writes() {
    let calling = |how| with_closure(Some(Borrow::Mutable), Some(how), increment, twice_then_print);
    assert_eq!(calling(Borrow::Mutable), "3");
    assert_eq!(calling(Borrow::Shared), "`x` is assigned, but is behind a shared reference");
}

#[test]
fn a_closure_that_is_used_up() {
    assert_eq!(with_closure(None, None, print, |body, _, call| call(body)), "1");
    let again = with_closure(None, None, print, |body, _, call| (0..2).for_each(|_| call(body)));
    assert_eq!(again, "`closure` is moved after a move");
}

/// `|| slot = r`, where `r` borrows `x`. Only the closure's code says that `slot` then does too.
#[test]
fn the_bounds_that_a_closure_needs_are_required_of_its_maker() {
    let changing = |changes| {
        let mut builder = Builder::new();
        let lifetimes = [A, B, Lifetime::Param(2)];
        let fields = [("slot", mutable(A, shared(B, INT))), ("r", shared(lifetimes[2], INT))];
        let data = structure(&mut builder, &fields);
        let signature = Signature::new([applied(data, &lifetimes)], Type::unit());
        let code = function(&mut builder, signature, |body, params| {
            let [slot, r] = [0, 1].map(|index| body.part(&params[0], index));
            let slot = body.target(&slot);
            body.set(&slot, copy(&r));
        });
        builder.closure(data, code);
        outcome(builder, |body| {
            let x = body.value("x", int(1));
            let slot = body.bind("slot", shared(ANY, INT), Rvalue::Promote(int(0)));
            let captures = [take(&body.lend(&slot)), take(&body.share(&x))];
            body.make("closure", applied(data, &[ANY; 3]), &captures);
            if changes {
                body.set(&x, int(2));
            }
            body.print(&slot);
        })
    };
    assert_eq!([false, true].map(changing), ["0", "`x` is assigned while it is borrowed"]);
}

#[test]
fn a_closure_cannot_keep_what_one_call_lends_it() {
    let mut builder = Builder::new();
    let data = structure(&mut builder, &[("kept", shared(A, INT))]);
    let params = [mutable(CALL, applied(data, &[A])), shared(B, INT)];
    let code = function(&mut builder, Signature::new(params, Type::unit()), |body, params| {
        let closure = body.target(&params[0]);
        let kept = body.part(&closure, 0);
        body.set(&kept, copy(&params[1]));
    });
    builder.closure(data, code);
    let refusal =
        "this needs one lifetime to outlive another, which the signature does not promise";
    assert_eq!(verdict(builder), refusal);
}

fn pointer([first, second, result]: [Lifetime; 3]) -> Type {
    Type::Function([first, second, result].map(|it| shared(it, INT)).into())
}

/// Calls `fn<'a, 'b>(&'a i32, &'b i32) -> &'a i32` as a `ty`, and then assigns to one argument.
fn through_pointer(ty: Type, changed: usize) -> String {
    let mut builder = Builder::new();
    let signature = Signature::new([shared(A, INT), shared(B, INT)], shared(A, INT));
    let first = function(&mut builder, signature, |body, params| {
        body.set(&body.result(), copy(&params[0]))
    });
    outcome(builder, |body| {
        let pointer = body.bind("pointer", ty, Rvalue::Function(first, Vec::new()));
        let places = [body.value("x", int(1)), body.value("y", int(2))];
        let args = places.iter().map(|place| copy(&body.share(place))).collect();
        let result = body.var("result", shared(ANY, INT));
        body.add(Statement::CallPointer(result.clone(), copy(&pointer), args));
        body.set(&places[changed], int(3));
        body.print(&result);
    })
}

#[test]
fn a_call_through_a_pointer_borrows_as_the_pointer_type_says() {
    let [a, b] = [3, 5].map(Lifetime::Bound);
    assert_eq!(through_pointer(pointer([a, b, a]), 1), "1");
    assert_eq!(through_pointer(pointer([a, b, a]), 0), "`x` is assigned while it is borrowed");
    assert_eq!(through_pointer(pointer([a, a, a]), 1), "`y` is assigned while it is borrowed");
    let too_specific = "this function does not take every lifetime that it must";
    assert_eq!(through_pointer(pointer([a, b, b]), 0), too_specific);
}

#[test]
fn bound_lifetimes_match_up_to_renaming() {
    let [a, b] = [0, 1].map(Lifetime::Bound);
    let converts = |from, to| {
        [shared, mutable].map(|reference| {
            let signature =
                Signature::new([reference(A, pointer(from))], reference(A, pointer(to)));
            check(signature, |body, params| body.set(&body.result(), take(&params[0]))) == "ok"
        })
    };
    assert_eq!(converts([a, b, a], [b, a, b]), [true, true]);
    assert_eq!(converts([a, b, a], [a, a, a]), [true, false]);
    assert_eq!(converts([a, a, a], [a, b, a]), [false, false]);
    assert_eq!(converts([a, a, a], [B, B, B]), [true, false]);
    assert_eq!(converts([B, B, B], [a, a, a]), [false, false]);
}
