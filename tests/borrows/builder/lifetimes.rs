//! Lifetime parameters: bounds, variance, ascriptions and hidden lifetimes.

use midspan::borrows::{
    Borrow, Builder, Lifetime, Role, Rvalue, Signature, Statement, Type, Variant,
};

use super::kit::*;

const TOO_SHORT: &str = "the result may not live as long as the signature promises";

/// The verdict on a function that returns its first parameter.
fn identity(mut builder: Builder, signature: Signature) -> String {
    function(&mut builder, signature, |body, params| body.set(&body.result(), take(&params[0])));
    verdict(builder)
}

#[test]
fn a_bound_is_declared_or_implied() {
    let with =
        |others: &[Type]| Signature::new([&[shared(B, INT)], others].concat(), shared(A, INT));
    assert_eq!(identity(Builder::new(), with(&[])), TOO_SHORT);
    assert_eq!(identity(Builder::new(), with(&[]).outlives(B, A)), "ok");
    assert_eq!(identity(Builder::new(), with(&[]).outlives(B, Lifetime::Static)), "ok");
    assert_eq!(identity(Builder::new(), with(&[shared(A, shared(B, INT))])), "ok");
    let mut builder = Builder::new();
    let nested = structure(&mut builder, &[("it", shared(A, shared(B, INT)))]);
    assert_eq!(identity(builder, with(&[applied(nested, &[A, B])])), "ok");
}

#[test]
fn a_struct_varies_as_its_fields_do() {
    let converts = |field: Type| {
        [(B, A), (A, B)].map(|(from, to)| {
            let mut builder = Builder::new();
            // The outer struct is declared first, so its variance is found in a second round.
            let outer = builder.data("Outer", AT);
            let inner = structure(&mut builder, &[("it", field.clone())]);
            let fields = [("inner".into(), applied(inner, &[A]))];
            builder.define(outer, [Variant::new("Outer", fields)]);
            let signature = Signature::new([applied(outer, &[from])], applied(outer, &[to]));
            identity(builder, signature.outlives(B, A)) == "ok"
        })
    };
    assert_eq!(converts(shared(A, INT)), [true, false]);
    assert_eq!(converts(INT), [true, false]);
    assert_eq!(converts(Type::Function([shared(A, INT), INT].into())), [false, true]);
    assert_eq!(converts(mutable(Lifetime::Static, shared(A, INT))), [false, false]);
}

#[test]
fn an_abstract_type_is_invariant() {
    let mut builder = Builder::new();
    let data = builder.data("Abstract", AT);
    let signature = Signature::new([applied(data, &[B])], applied(data, &[A])).outlives(B, A);
    assert!(identity(builder, signature).starts_with("this needs one lifetime to outlive another"));
}

#[test]
fn a_local_cannot_be_returned_or_stored_for_the_caller() {
    let returned = check(Signature::new([INT], shared(A, INT)), |body, params| {
        body.assign(&body.result(), Rvalue::Borrow(Borrow::Shared, params[0].clone()));
    });
    assert_eq!(returned, "the result borrows `p0`, which the function owns");
    let signature = Signature::new([INT, mutable(A, shared(B, INT))], Type::unit());
    let stored = check(signature, |body, params| {
        let slot = body.target(&params[1]);
        body.assign(&slot, Rvalue::Borrow(Borrow::Shared, params[0].clone()));
    });
    assert_eq!(stored, "`p0` does not live long enough");
}

#[test]
fn a_borrow_that_is_returned_on_one_path_lasts_on_all() {
    let signature = Signature::new([mutable(A, INT), INT], mutable(A, INT));
    let refused = check(signature, |body, params| {
        let target = body.target(&params[0]);
        let early = body.lend(&target);
        body.when(&params[1], |body| {
            body.set(&body.result(), take(&early));
            body.add(Statement::Return);
        });
        body.set(&body.result(), take(&params[0]));
    });
    assert_eq!(refused, "`p0` is moved while `*p0` is borrowed mutably");
}

#[test]
fn a_template_must_meet_the_bounds_of_what_it_calls() {
    let needing = |shorter| {
        let mut builder = Builder::new();
        let signature = Signature::new([shared(A, INT)], Type::unit());
        let callee = declared(&mut builder, signature.clone().outlives(A, shorter));
        let template = function(&mut builder, signature, |body, params| {
            body.call(Type::unit(), callee, &[copy(&params[0])]);
        });
        builder.role(template, Role::Template);
        verdict(builder)
    };
    let for_ever = "this needs a borrow that lasts for ever, which the signature does not promise";
    assert_eq!([B, Lifetime::Static].map(needing), ["ok", for_ever]);
}

#[test]
fn a_type_argument_carries_its_borrows_through_a_call() {
    let mut builder = Builder::new();
    let same =
        function(&mut builder, Signature::new([Type::Param(0)], Type::Param(0)), |body, params| {
            body.set(&body.result(), take(&params[0]));
        });
    let refused = outcome(builder, |body| {
        let x = body.value("x", int(1));
        let (r, s) = (body.share(&x), body.var("s", shared(ANY, INT)));
        body.add(Statement::Call(s.clone(), same, vec![shared(ANY, INT)], vec![copy(&r)]));
        body.set(&x, int(2));
        body.print(&s);
    });
    assert_eq!(refused, "`x` is assigned while it is borrowed");
}

#[test]
fn only_an_ascription_gives_a_local_a_lifetime() {
    let ascribing = |lifetime| {
        run(|body| {
            let x = body.value("x", int(1));
            let r =
                body.bind("r", shared(Lifetime::Static, INT), Rvalue::Borrow(Borrow::Shared, x));
            body.add(Statement::Ascribe(r.clone(), shared(lifetime, INT)));
            body.print(&r);
        })
    };
    assert_eq!([ANY, Lifetime::Static].map(ascribing), ["1", "`x` does not live long enough"]);
}

#[test]
fn a_hidden_lifetime_is_one_of_its_choices() {
    let hiding = |choice| {
        Signature::new([shared(A, INT), shared(B, INT)], shared(ANY, INT)).hiding([choice])
    };
    assert_eq!(identity(Builder::new(), hiding(A)), "ok");
    let unmentioned = "the result holds a borrow that the signature does not mention";
    assert_eq!(identity(Builder::new(), hiding(B)), unmentioned);

    let changing = |changed: usize| {
        let mut builder = Builder::new();
        let first = function(&mut builder, hiding(A), |body, params| {
            body.set(&body.result(), copy(&params[0]));
        });
        outcome(builder, |body| {
            let places = [body.value("x", int(1)), body.value("y", int(2))];
            let args = places.each_ref().map(|place| copy(&body.share(place)));
            let result = body.call(shared(ANY, INT), first, &args);
            body.set(&places[changed], int(3));
            body.print(&result);
        })
    };
    assert_eq!([1, 0].map(changing), ["1", "`x` is assigned while it is borrowed"]);
}

#[test]
fn a_trusted_function_is_not_checked() {
    let mut builder = Builder::new();
    let signature = Signature::new([shared(ANY, INT)], INT);
    let trusted = function(&mut builder, signature, |body, params| {
        let target = body.target(&params[0]);
        body.set(&body.result(), take(&target));
    });
    builder.role(trusted, Role::Trusted);
    let printed = outcome(builder, |body| {
        let x = body.value("x", int(4));
        let r = body.share(&x);
        let read = body.call(INT, trusted, &[copy(&r)]);
        body.print(&read);
    });
    assert_eq!(printed, "4");
}
