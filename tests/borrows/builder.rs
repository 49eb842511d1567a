//! The builder, as a front-end uses and misuses it. The modules test the checker through it.

mod closures;
mod elements;
mod kit;
mod lifetimes;
mod loans;
mod moves;

use midspan::Name;
use midspan::borrows::{
    Body, Borrow, Builder, DataId, FunctionId, Integer, Interpreter, Label, Lifetime, Operand,
    Piece, Place, Role, Rvalue, Signature, Statement, Type, Variant,
};
use midspan::host::Output;
use midspan::lambda::Mutability;

use self::kit::{
    A, ANY, AT, INT, Kit, USIZE, applied, copy, declared, int, mutable, shared, structure,
};
use crate::run::assert_translation;

fn procedure(builder: &mut Builder) -> FunctionId {
    builder.function("f", Signature::new([], Type::unit()), AT)
}

/// Ids of another builder, whose numbers no program here has.
fn foreign() -> (DataId, FunctionId, Label) {
    let mut other = Builder::new();
    let [.., data] = [(); 9].map(|()| other.data("D", AT));
    let [.., function] = [(); 9].map(|()| procedure(&mut other));
    let mut body = other.body(function, AT);
    let [.., label] = [(); 9].map(|()| body.open());
    (data, function, label)
}

fn local(body: &mut Body<'_>, ty: Type) -> Place {
    body.local(body.current(), ty, AT)
}

#[track_caller]
fn refuses(message: &str, build: impl FnOnce(&mut Builder)) {
    let mut builder = Builder::new();
    build(&mut builder);
    assert_eq!(builder.finish(None).unwrap_err().message(), message);
}

#[track_caller]
fn refuses_body(message: &str, build: impl FnOnce(&mut Body<'_>)) {
    refuses(message, |builder| {
        let function = procedure(builder);
        build(&mut builder.body(function, AT));
    });
}

/// The Rust reader has no use for this rvalue, so no program tests it.
#[test]
fn a_discriminant_is_the_index_of_a_variant() {
    let mut builder = Builder::new();
    let data = builder.data("D", AT);
    let fields = [Some(INT), None, Some(INT)].map(|field| field.map(|ty| (Name::from("it"), ty)));
    builder.define(data, fields.map(|field| Variant::new("V", field)));
    let main = procedure(&mut builder);
    let mut body = builder.body(main, AT);
    let shared = Type::Ref(Lifetime::Erased, Mutability::Immutable, INT.into());
    let (own, option) = (Type::Data(data, [].into()), Type::Option(shared.clone().into()));
    let [index, reference] = [Type::Int(Integer::Isize), shared].map(|ty| local(&mut body, ty));
    let seven = Operand::Constant(7, INT);
    body.push(Statement::Assign(reference.clone(), Rvalue::Promote(seven.clone())), AT);
    for (ty, variant, fields) in [
        (&own, 2, vec![seven.clone()]),
        (&own, 1, vec![]),
        (&own, 0, vec![seven]),
        (&option, 1, vec![Operand::Copy(reference)]),
        (&option, 0, vec![]),
    ] {
        let value = local(&mut body, ty.clone());
        body.push(Statement::Assign(value.clone(), Rvalue::Aggregate(variant, fields)), AT);
        body.push(Statement::Assign(index.clone(), Rvalue::Discriminant(value)), AT);
        body.push(Statement::Print(vec![Piece::Value(Operand::Copy(index.clone()))]), AT);
    }
    let program = builder.finish(Some(main)).unwrap();
    let (interpreter, output) = (Interpreter::new(&program), Output::captured());
    interpreter.run(&output).unwrap();
    assert_eq!(output.take(), b"21010");
    assert_translation(&interpreter.translate("main").unwrap(), &("21010".into(), false));
}

#[test]
fn a_data_type_of_another_builder() {
    let (message, data) = ("a data type of another builder", foreign().0);
    let ty = || Type::Data(data, [].into());
    refuses(message, |builder| builder.define(data, []));
    refuses(message, |builder| _ = builder.function("f", Signature::new([ty()], INT), AT));
    refuses(message, |builder| {
        let own = builder.data("Own", AT);
        builder.define(own, [Variant::new("Own", [(Name::from("field"), ty())])]);
    });
    refuses_body(message, |body| _ = local(body, ty()));
    refuses_body("the place has no such field", |body| {
        let place = local(body, ty());
        body.field(place, 0, 0);
    });
}

#[test]
fn a_function_of_another_builder() {
    let (message, function) = ("a function of another builder", foreign().1);
    refuses(message, |builder| builder.body(function, AT).push(Statement::Return, AT));
    refuses_body(message, |body| {
        body.push(Statement::Call(body.result(), function, Vec::new(), Vec::new()), AT);
    });
    assert_eq!(Builder::new().finish(Some(function)).unwrap_err().message(), message);
}

#[test]
fn a_block_of_another_body() {
    let (message, label) = ("a block of another body", foreign().2);
    refuses_body(message, |body| _ = body.local(label, INT, AT));
    refuses_body(message, |body| body.push(Statement::Loop(label), AT));
    refuses_body("the block does not enclose this", |body| body.push(Statement::Break(label), AT));
}

#[test]
fn a_place_of_another_body() {
    let mut other = Builder::new();
    let function = procedure(&mut other);
    let mut body = other.body(function, AT);
    let reference = local(&mut body, mutable(ANY, INT));
    let target = body.deref(reference.clone());
    let assign = || Statement::Assign(target.clone(), Rvalue::Use(Operand::Constant(1, INT)));
    refuses_body("this local is not in scope", |body| body.push(assign(), AT));
    refuses_body("this place is of another body", |body| {
        local(body, INT);
        body.push(assign(), AT);
    });
    refuses_body("only a local of this body can be named", |body| {
        body.name(&reference, "r", Mutability::Immutable);
    });
}

#[test]
fn a_definition_that_is_missing_or_repeated() {
    refuses("this function has no body", |builder| _ = procedure(builder));
    refuses("this function has two bodies", |builder| {
        let function = procedure(builder);
        builder.body(function, AT);
        builder.body(function, AT);
    });
    refuses("this data type is defined twice", |builder| {
        let data = builder.data("D", AT);
        (0..2).for_each(|_| builder.define(data, [Variant::new("D", [])]));
    });
}

#[test]
fn blocks_that_do_not_nest() {
    refuses_body("no block is open", |body| _ = body.close(AT));
    refuses_body("this function has a block that no statement runs", |body| _ = body.open());
    refuses_body("a block is run from two places", |body| {
        body.push(Statement::Block(body.current()), AT);
    });
}

#[test]
fn too_few_type_arguments() {
    refuses("too few type arguments", |builder| {
        let data = builder.data("D", AT);
        builder.define(data, [Variant::new("D", [(Name::from("it"), Type::Param(0))])]);
        builder.function("f", Signature::new([Type::Data(data, [].into())], INT), AT);
    });
    refuses("too few type arguments", |builder| {
        let function = builder.function("f", Signature::new([], Type::Param(0)), AT);
        let mut body = builder.body(function, AT);
        body.push(Statement::Call(body.result(), function, Vec::new(), Vec::new()), AT);
    });
}

#[test]
fn a_type_that_doubles_at_each_level() {
    let ty = (0..64).fold(INT, |half, _| Type::Tuple([half.clone(), half].into()));
    refuses_body("unsupported: a type of more than 4,096 parts", |body| _ = local(body, ty));
}

#[test]
fn a_two_phase_borrow_whose_local_has_another_use() {
    for second in [Borrow::TwoPhase, Borrow::Mutable] {
        refuses_body("a two-phase borrow needs a local of its own, which is only moved", |body| {
            let [x, r] = [INT, mutable(ANY, INT)].map(|ty| local(body, ty));
            for borrow in [Borrow::TwoPhase, second] {
                body.push(Statement::Assign(r.clone(), Rvalue::Borrow(borrow, x.clone())), AT);
            }
        });
    }
}

#[test]
fn a_shallow_borrow_that_is_read() {
    refuses_body("a shallow borrow needs a local of its own, which is only mentioned", |body| {
        let x = body.value("x", int(1));
        let shallow = body.borrow("shallow", Borrow::Shallow, &x);
        body.print(&shallow);
    });
}

#[test]
fn a_function_that_oversteps_its_role() {
    refuses("a declared function has no body", |builder| {
        let function = declared(builder, Signature::new([], INT));
        builder.body(function, AT);
    });
    refuses_body("only a template may use a function that cannot be run", |body| {
        let callee = declared(body.builder(), Signature::new([], INT));
        body.call(INT, callee, &[]);
    });
    refuses_body("only a trusted function may allocate", |body| {
        let ty = Type::Box(Type::Slice(INT.into()).into());
        body.bind("b", ty, Rvalue::Allocate(Operand::Constant(1, USIZE)));
    });
    refuses("a signature must say its lifetimes", |builder| {
        declared(builder, Signature::new([shared(ANY, INT)], INT));
    });
    let mut builder = Builder::new();
    let main = declared(&mut builder, Signature::new([], Type::unit()));
    let error = builder.finish(Some(main)).unwrap_err();
    assert_eq!(error.message(), "`main` must be a function that can be run");
}

#[test]
fn a_slice_by_value() {
    let (message, slice) = ("a slice must be behind a reference or a box", Type::Slice(INT.into()));
    refuses_body(message, |body| _ = local(body, slice.clone()));
    refuses_body(message, |body| _ = local(body, Type::Option(slice.clone().into())));
}

#[test]
fn a_copy_of_a_mutable_reference_in_a_field() {
    refuses_body("a mutable reference cannot be copied", |body| {
        let holder = structure(body.builder(), &[("held", mutable(A, INT))]);
        let holder = local(body, applied(holder, &[ANY]));
        body.value("twin", copy(&holder));
    });
}

#[test]
fn a_mutable_reference_for_a_type_parameter_that_is_copied() {
    refuses("this function copies a type argument that holds a mutable reference", |builder| {
        let generic = || Signature::new([Type::Param(0)], Type::unit());
        let forward = |callee| {
            move |body: &mut Body<'_>, params: &[Place]| {
                let types = vec![params[0].ty().clone()];
                body.add(Statement::Call(
                    body.result(),
                    callee,
                    types,
                    vec![kit::take(&params[0])],
                ));
            }
        };
        let copies = kit::function(builder, generic(), |body, params| {
            _ = body.value("twin", copy(&params[0]))
        });
        let middle = kit::function(builder, generic(), forward(copies));
        kit::function(builder, Signature::new([mutable(A, INT)], Type::unit()), forward(middle));
    });
}

#[test]
fn a_closure_whose_code_does_not_take_it() {
    refuses("the first parameter of a closure's code must be the closure", |builder| {
        let (data, code) = (structure(builder, &[]), procedure(builder));
        builder.closure(data, code);
    });
}

#[test]
fn a_program_is_printed_with_its_roles_and_lifetimes() {
    let mut builder = Builder::new();
    let bytes = shared(A, Type::Slice(Type::Int(Integer::U8).into()));
    let data = structure(&mut builder, &[("text", bytes.clone())]);
    let code = declared(&mut builder, Signature::new([applied(data, &[A])], INT));
    builder.closure(data, code);
    let template = kit::function(&mut builder, Signature::new([], INT), |body, _| {
        let text = body.bind("text", bytes, Rvalue::Bytes(b"hi\n"[..].into()));
        let closure = body.make("closure", applied(data, &[ANY]), &[copy(&text)]);
        let ty = Type::Function([closure.ty().clone(), INT].into());
        let pointer = body.bind("pointer", ty, Rvalue::Function(code, Vec::new()));
        body.add(Statement::CallPointer(body.result(), copy(&pointer), vec![copy(&closure)]));
    });
    builder.role(template, Role::Template);
    let expected = r#"type S = S(text: &'0 [u8]) with code declared

declared fn declared(S<'0>) -> i32 { .. }

template fn f() -> i32 b0 {
  let mut text_1: &'0 [u8]
  let mut closure_2: S<'_>
  let mut pointer_3: fn(S<'_>) -> i32
  text_1 = b"hi\n"
  closure_2 = S(copy text_1)
  pointer_3 = fn declared
  _0 = (copy pointer_3)(copy closure_2)
}
"#;
    assert_eq!(builder.finish(None).unwrap().to_string(), expected);
}
