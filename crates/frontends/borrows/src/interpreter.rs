//! The entry points: running a program, and checking and translating it.

use midspan_base::Name;
use midspan_host::{Limits, Output};
use midspan_lambda::Unit;

use crate::settings::Settings;
use crate::{Program, Refusal, Stop, check, concrete, translate};

/// Runs a program, or checks and translates it.
///
/// ```
/// use midspan::borrows::*;
/// use midspan::{Span, host::Output, lambda::Mutability};
///
/// let (int, at) = (Type::Int(Integer::I32), Span::NONE);
/// let mut builder = Builder::new();
/// let main = builder.function("main", Signature::new([], Type::unit()), at);
/// let mut body = builder.body(main, at);
/// let reference = Type::Ref(Lifetime::Erased, Mutability::Mutable, int.clone().into());
/// let [x, r] = [int.clone(), reference].map(|ty| body.local(body.current(), ty, at));
/// let target = body.deref(r.clone());
/// let number = |number| Rvalue::Use(Operand::Constant(number, int.clone()));
/// body.push(Statement::Assign(x.clone(), number(1)), at);
/// body.push(Statement::Assign(r, Rvalue::Borrow(Borrow::Mutable, x.clone())), at);
/// body.push(Statement::Assign(target, number(7)), at);
/// body.push(Statement::Print(vec![Piece::Value(Operand::Copy(x))]), at);
/// let program = builder.finish(Some(main))?;
///
/// let output = Output::captured();
/// Interpreter::new(&program).run(&output)?;
/// assert_eq!(output.take(), b"7");
/// assert!(Interpreter::new(&program).translate("example").is_ok());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Interpreter<'p>(Settings<'p>);

impl<'p> Interpreter<'p> {
    /// An interpreter with the default limits.
    pub fn new(program: &'p Program) -> Self {
        Self(Settings { program, limits: Limits::default(), checks_invariants: false })
    }

    /// Sets the fuel and the stack of a run. A step is about one statement.
    pub fn limits(self, limits: Limits) -> Self {
        Self(Settings { limits, ..self.0 })
    }

    /// Sets whether to check the interpreter's own invariants after each step. It is slow, and
    /// panics if one is broken, which is a bug of Midspan's.
    pub fn check_invariants(self, checks_invariants: bool) -> Self {
        Self(Settings { checks_invariants, ..self.0 })
    }

    /// Checks the moves and borrows of every function.
    pub fn check(&self) -> Result<(), Refusal> {
        check::program(self.0.program)
    }

    /// [Checks](Self::check) the program, and runs it from its `main`.
    pub fn run(&self, output: &Output) -> Result<(), Stop> {
        self.check()?;
        concrete::run(&self.0, output)
    }

    /// [Checks](Self::check) the program, and translates it. The unit calls `main` if there is one,
    /// and needs the host functions of [`register`](crate::register). A panic becomes an exception,
    /// whose value is the message.
    pub fn translate(&self, unit: impl Into<Name>) -> Result<Unit, Refusal> {
        self.check()?;
        translate::unit(self.0.program, unit.into())
    }
}
