//! Shorthands for building small programs, and for saying how they must end.

use midspan::borrows::{
    Body, Borrow, Builder, DataId, FunctionId, Integer, Interpreter, Label, Lifetime, Operand,
    Piece, Place, Role, Rvalue, Signature, Statement, Test, Type, Variant,
};
use midspan::host::Output;
use midspan::lambda::Mutability;
use midspan::{Name, Span};

use crate::run::assert_translation;

pub(super) const AT: Span = Span::NONE;
pub(super) const INT: Type = Type::Int(Integer::I32);
pub(super) const USIZE: Type = Type::Int(Integer::Usize);
pub(super) const ANY: Lifetime = Lifetime::Erased;
pub(super) const A: Lifetime = Lifetime::Param(0);
pub(super) const B: Lifetime = Lifetime::Param(1);

pub(super) fn shared(lifetime: Lifetime, target: Type) -> Type {
    Type::Ref(lifetime, Mutability::Immutable, target.into())
}

pub(super) fn mutable(lifetime: Lifetime, target: Type) -> Type {
    Type::Ref(lifetime, Mutability::Mutable, target.into())
}

pub(super) fn applied(data: DataId, lifetimes: &[Lifetime]) -> Type {
    Type::Data(data, lifetimes.iter().copied().map(Type::Lifetime).collect())
}

pub(super) fn int(number: i128) -> Operand {
    Operand::Constant(number, INT)
}

pub(super) fn copy(place: &Place) -> Operand {
    Operand::Copy(place.clone())
}

pub(super) fn take(place: &Place) -> Operand {
    Operand::Move(place.clone())
}

pub(super) fn structure(builder: &mut Builder, fields: &[(&str, Type)]) -> DataId {
    let data = builder.data("S", AT);
    let fields = fields.iter().map(|(name, ty)| (Name::from(*name), ty.clone()));
    builder.define(data, [Variant::new("S", fields)]);
    data
}

/// Adds a function, whose body `build` makes from its parameters. They are named `p0`, `p1`...
pub(super) fn function(
    builder: &mut Builder,
    signature: Signature,
    build: impl FnOnce(&mut Body<'_>, &[Place]),
) -> FunctionId {
    let function = builder.function("f", signature, AT);
    let mut body = builder.body(function, AT);
    let params = body.params();
    for (index, param) in params.iter().enumerate() {
        body.name(param, format!("p{index}"), Mutability::Mutable);
    }
    build(&mut body, &params);
    function
}

pub(super) fn declared(builder: &mut Builder, signature: Signature) -> FunctionId {
    let function = builder.function("declared", signature, AT);
    builder.role(function, Role::Declared);
    function
}

/// What a program prints, on the concrete interpreter and every engine alike, or why it is refused.
pub(super) fn outcome(mut builder: Builder, main: impl FnOnce(&mut Body<'_>)) -> String {
    let main = function(&mut builder, Signature::new([], Type::unit()), |body, _| main(body));
    let program = builder.finish(Some(main)).unwrap();
    let (interpreter, output) = (Interpreter::new(&program), Output::captured());
    if let Err(refusal) = interpreter.check() {
        return refusal.to_string();
    }
    interpreter.run(&output).unwrap();
    let printed = String::from_utf8(output.take()).unwrap();
    assert_translation(&interpreter.translate("main").unwrap(), &(printed.clone(), false));
    printed
}

/// The outcome of a program that is only a `main`.
pub(super) fn run(main: impl FnOnce(&mut Body<'_>)) -> String {
    outcome(Builder::new(), main)
}

/// "ok", or why a library is refused.
pub(super) fn verdict(builder: Builder) -> String {
    let checked = Interpreter::new(&builder.finish(None).unwrap()).check();
    checked.map_or_else(|refusal| refusal.to_string(), |()| "ok".into())
}

/// The verdict on a library that is one function.
pub(super) fn check(signature: Signature, build: impl FnOnce(&mut Body<'_>, &[Place])) -> String {
    let mut builder = Builder::new();
    function(&mut builder, signature, build);
    verdict(builder)
}

/// Statements in one line each.
pub(super) trait Kit: Sized {
    fn add(&mut self, statement: Statement);
    fn var(&mut self, name: &str, ty: Type) -> Place;
    fn block(&mut self, build: impl FnOnce(&mut Self, Label)) -> Label;
    fn target(&mut self, pointer: &Place) -> Place;
    /// A field of a struct or a tuple.
    fn part(&mut self, place: &Place, index: u32) -> Place;

    fn assign(&mut self, place: &Place, rvalue: Rvalue) {
        self.add(Statement::Assign(place.clone(), rvalue));
    }

    fn set(&mut self, place: &Place, operand: Operand) {
        self.assign(place, Rvalue::Use(operand));
    }

    fn bind(&mut self, name: &str, ty: Type, rvalue: Rvalue) -> Place {
        let place = self.var(name, ty);
        self.assign(&place, rvalue);
        place
    }

    fn value(&mut self, name: &str, operand: Operand) -> Place {
        self.bind(name, operand.ty().clone(), Rvalue::Use(operand))
    }

    fn make(&mut self, name: &str, ty: Type, fields: &[Operand]) -> Place {
        self.bind(name, ty, Rvalue::Aggregate(0, fields.into()))
    }

    fn borrow(&mut self, name: &str, borrow: Borrow, place: &Place) -> Place {
        let is_shared = matches!(borrow, Borrow::Shared | Borrow::Shallow);
        let ty = if is_shared { shared } else { mutable }(ANY, place.ty().clone());
        self.bind(name, ty, Rvalue::Borrow(borrow, place.clone()))
    }

    fn share(&mut self, place: &Place) -> Place {
        self.borrow("r", Borrow::Shared, place)
    }

    fn lend(&mut self, place: &Place) -> Place {
        self.borrow("m", Borrow::Mutable, place)
    }

    fn call(&mut self, result: Type, callee: FunctionId, args: &[Operand]) -> Place {
        let place = self.var("result", result);
        self.add(Statement::Call(place.clone(), callee, Vec::new(), args.into()));
        place
    }

    /// Assigns a number to what `pointer` points to.
    fn store(&mut self, pointer: &Place, number: i128) {
        let target = self.target(pointer);
        self.set(&target, int(number));
    }

    /// Prints a number, through any references to it.
    fn print(&mut self, place: &Place) {
        if let Type::Ref(..) | Type::Box(_) = place.ty() {
            let target = self.target(place);
            return self.print(&target);
        }
        self.add(Statement::Print(vec![Piece::Value(copy(place))]));
    }

    fn scope(&mut self, build: impl FnOnce(&mut Self, Label)) {
        let block = self.block(build);
        self.add(Statement::Block(block));
    }

    fn repeat(&mut self, build: impl FnOnce(&mut Self, Label)) {
        let block = self.block(build);
        self.add(Statement::Loop(block));
    }

    /// Runs `then` if the number in `place` is 1, and `otherwise` if not.
    fn either(
        &mut self,
        place: &Place,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let arm = (vec![Test::Range(1..=1)], self.block(|body, _| then(body)));
        let default = self.block(|body, _| otherwise(body));
        self.add(Statement::Switch(place.clone(), vec![arm], Some(default)));
    }

    fn when(&mut self, place: &Place, then: impl FnOnce(&mut Self)) {
        self.either(place, then, |_| ());
    }
}

impl Kit for Body<'_> {
    fn add(&mut self, statement: Statement) {
        self.push(statement, AT);
    }

    fn var(&mut self, name: &str, ty: Type) -> Place {
        let place = self.local(self.current(), ty, AT);
        self.name(&place, name, Mutability::Mutable);
        place
    }

    fn block(&mut self, build: impl FnOnce(&mut Self, Label)) -> Label {
        let label = self.open();
        build(self, label);
        self.close(AT)
    }

    fn target(&mut self, pointer: &Place) -> Place {
        self.deref(pointer.clone())
    }

    fn part(&mut self, place: &Place, index: u32) -> Place {
        self.field(place.clone(), 0, index)
    }
}
