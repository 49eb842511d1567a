//! Shorthands for writing bodies, and for running them everywhere.

use midspan::Span;
use midspan::borrows::{
    Binary, Body, Borrow, Builder, FunctionId, Integer, Interpreter, Label, Lifetime, Operand,
    Piece, Place, Program, Role, Rvalue, Signature, Statement, Stop, Test, Type,
};
use midspan::host::Output;
use midspan::lambda::Mutability;

use crate::run::assert_translation;

pub(super) const AT: Span = Span::NONE;
pub(super) const I32: Type = Type::Int(Integer::I32);
pub(super) const I64: Type = Type::Int(Integer::I64);
pub(super) const USIZE: Type = Type::Int(Integer::Usize);

pub(super) fn mutable(target: &Type) -> Type {
    Type::Ref(Lifetime::Erased, Mutability::Mutable, target.clone().into())
}

pub(super) fn array(element: Type, length: u64) -> Type {
    Type::Array(element.into(), length)
}

pub(super) fn number(number: i128, ty: Type) -> Operand {
    Operand::Constant(number, ty)
}

pub(super) fn copy(place: &Place) -> Operand {
    Operand::Copy(place.clone())
}

pub(super) fn moved(place: &Place) -> Operand {
    Operand::Move(place.clone())
}

pub(super) struct Writer<'a>(pub(super) Body<'a>);

/// Declares a trusted function, and has `write` give it a body.
pub(super) fn function(
    builder: &mut Builder,
    signature: Signature,
    write: impl FnOnce(&mut Writer<'_>, FunctionId),
) -> FunctionId {
    let function = builder.function("f", signature, AT);
    builder.role(function, Role::Trusted);
    write(&mut Writer(builder.body(function, AT)), function);
    function
}

/// The program whose `main` has the body that `write` gives it.
pub(super) fn program(write: impl FnOnce(&mut Writer<'_>)) -> Program {
    let mut builder = Builder::new();
    let main = function(&mut builder, Signature::new([], Type::unit()), |w, _| write(w));
    builder.finish(Some(main)).unwrap()
}

/// What a concrete run prints, and how it ends.
pub(super) fn run(program: &Program) -> (String, Result<(), Stop>) {
    let output = Output::captured();
    let ending = Interpreter::new(program).check_invariants(true).run(&output);
    (String::from_utf8(output.take()).unwrap(), ending)
}

/// Asserts what a program prints, on the concrete interpreter and on every engine.
#[track_caller]
pub(super) fn prints(expected: &str, write: impl FnOnce(&mut Writer<'_>)) {
    let program = program(write);
    let (printed, ending) = run(&program);
    ending.unwrap();
    assert_eq!(printed.trim_end(), expected);
    assert_translation(&Interpreter::new(&program).translate("test").unwrap(), &(printed, false));
}

impl Writer<'_> {
    pub(super) fn push(&mut self, statement: Statement) {
        self.0.push(statement, AT);
    }

    pub(super) fn local(&mut self, ty: Type) -> Place {
        self.0.local(self.0.current(), ty, AT)
    }

    pub(super) fn assign(&mut self, place: &Place, rvalue: Rvalue) {
        self.push(Statement::Assign(place.clone(), rvalue));
    }

    pub(super) fn set(&mut self, place: &Place, value: i128) {
        self.assign(place, Rvalue::Use(number(value, place.ty().clone())));
    }

    pub(super) fn bind(&mut self, ty: Type, rvalue: Rvalue) -> Place {
        let local = self.local(ty);
        self.assign(&local, rvalue);
        local
    }

    pub(super) fn hold(&mut self, operand: Operand) -> Place {
        self.bind(operand.ty().clone(), Rvalue::Use(operand))
    }

    pub(super) fn make(&mut self, ty: &Type, variant: u32, parts: &[Operand]) -> Place {
        self.bind(ty.clone(), Rvalue::Aggregate(variant, parts.into()))
    }

    pub(super) fn borrow(&mut self, place: &Place) -> Place {
        self.bind(mutable(place.ty()), Rvalue::Borrow(Borrow::Mutable, place.clone()))
    }

    /// `place`, by way of a reference that the translation cannot see through.
    pub(super) fn indirect(&mut self, place: &Place) -> Place {
        let reference = self.borrow(place);
        let boxed = self.make(&Type::Box(reference.ty().clone().into()), 0, &[moved(&reference)]);
        let reference = self.0.deref(boxed);
        self.0.deref(reference)
    }

    pub(super) fn field(&mut self, place: &Place, variant: u32, index: u32) -> Place {
        self.0.field(place.clone(), variant, index)
    }

    pub(super) fn deref(&mut self, place: &Place) -> Place {
        self.0.deref(place.clone())
    }

    pub(super) fn at(&mut self, place: &Place, index: i128) -> Place {
        let index = self.hold(number(index, USIZE));
        self.0.index(place.clone(), &index)
    }

    pub(super) fn range(&mut self, place: &Place, start: i128, end: i128) -> Place {
        let [start, end] = [start, end].map(|index| self.hold(number(index, USIZE)));
        self.0.range(place.clone(), &start, &end)
    }

    pub(super) fn call(
        &mut self,
        callee: FunctionId,
        types: &[Type],
        args: &[Operand],
        ty: Type,
    ) -> Place {
        let result = self.local(ty);
        self.push(Statement::Call(result.clone(), callee, types.into(), args.into()));
        result
    }

    pub(super) fn show(&mut self, place: &Place) {
        self.push(Statement::Print(vec![Piece::Value(copy(place)), Piece::Text(" ".into())]));
    }

    pub(super) fn block(&mut self, write: impl FnOnce(&mut Self, Label)) -> Label {
        let label = self.0.open();
        write(self, label);
        self.0.close(AT)
    }

    pub(super) fn when(&mut self, test: Rvalue, then: impl FnOnce(&mut Self)) {
        let test = self.bind(Type::Bool, test);
        let [then, otherwise] = [self.block(|w, _| then(w)), self.block(|_, _| {})];
        self.push(Statement::Switch(test, vec![(vec![Test::Range(1..=1)], then)], Some(otherwise)));
    }

    /// Repeats what `write` writes, with a `usize` from 0 up to `count`.
    pub(super) fn count(&mut self, count: i128, write: impl FnOnce(&mut Self, &Place)) {
        let index = self.hold(number(0, USIZE));
        let body = self.block(|w, label| {
            let is_done = Rvalue::Binary(Binary::Eq, copy(&index), number(count, USIZE));
            w.when(is_done, |w| w.push(Statement::Break(label)));
            write(w, &index);
            w.assign(&index, Rvalue::Binary(Binary::Add, copy(&index), number(1, USIZE)));
        });
        self.push(Statement::Loop(body));
    }
}
