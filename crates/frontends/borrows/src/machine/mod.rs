//! The part of the interpreter that the concrete and symbolic modes share: all the rules of moves
//! and borrows, and the meaning of statements. Each mode supplies only control flow and the
//! operations on scalars.

mod access;
mod complaint;
pub(crate) mod event;
mod invariants;
pub(crate) mod loans;
mod locals;
mod operands;
pub(crate) mod term;
pub(crate) mod value;

use midspan_base::Span;

use crate::arithmetic::Operation;
use crate::ir::{Form, Function};
use crate::settings::Settings;
use crate::{FunctionId, Label, Local, Piece, Place, Refusal, Statement, Test, Type};
use event::{Action, Event, Vacancy};
use loans::{Abstraction, Table};
use locals::Locals;
use term::{Serial, Term};
use value::{Parts, Value};

/// The locals of a call, and all loans. Cloning takes time proportional to the locals that are not
/// resting.
#[derive(Clone, Default)]
pub(crate) struct State {
    pub(crate) locals: Locals,
    pub(crate) loans: Table,
}

impl State {
    /// Whether joining this state with others changed nothing, where `joined` is the result of the
    /// join. The resting locals of `joined` must be those of this state.
    pub(crate) fn is_kept_by(&self, joined: &Self) -> bool {
        self.loans == joined.loans
            && joined.locals.active().all(|(local, value)| self.locals.get(local) == Some(value))
    }
}

pub(crate) struct Machine<'p, M> {
    pub(crate) settings: &'p Settings<'p>,
    pub(crate) function: &'p Function,
    pub(crate) state: State,
    /// The origin of the next thing that is made.
    pub(crate) clock: u64,
    pub(crate) mode: M,
}

/// Where control goes after a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    Next,
    Break(Label),
    Continue(Label),
    Return,
    /// Nowhere: every path has been dealt with.
    Done,
}

/// A switch's arms, and the block for any other value.
pub(crate) type Arms<'p> = (&'p [(Vec<Test>, Label)], Option<Label>);

/// What a switch finds out about a place.
pub(crate) enum Scrutinee {
    /// It is this variant.
    Variant(u32),
    /// A scalar, or the index of a variant.
    Number(Term),
    /// A value of a type with variants.
    Whole(Term),
}

/// A piece of a message.
pub(crate) enum Shown<'p> {
    Text(&'p str),
    Scalar(Term, &'p Type),
}

/// What differs between the concrete and the symbolic mode. In each method, `tail` means that the
/// function returns next.
pub(crate) trait Mode<'p>: Sized {
    type Error: From<Refusal>;
    /// Whether a loan is removed from the table when it ends. Only abstractions need a loan after
    /// that.
    const FORGETS: bool;

    /// Counts a step.
    fn tick(m: &mut Machine<'p, Self>, span: Span) -> Result<(), Self::Error>;
    fn compute(
        m: &mut Machine<'p, Self>,
        op: Operation,
        args: &[Term],
        span: Span,
    ) -> Result<Term, Self::Error>;
    fn aggregate(
        m: &mut Machine<'p, Self>,
        ty: &Type,
        form: Form,
        fields: Parts,
        span: Span,
    ) -> Value;
    fn discriminant(m: &mut Machine<'p, Self>, of: Scrutinee, span: Span) -> Term;
    /// What a place gets when it is assigned `value`.
    fn store(m: &mut Machine<'p, Self>, place: &Place, value: Value) -> Value;
    /// What an abstraction gives back for each loan that it owes, from the values of those it made.
    fn repay(m: &mut Machine<'p, Self>, abstraction: &Abstraction, given: Vec<Value>)
    -> Vec<Value>;
    fn call(
        m: &mut Machine<'p, Self>,
        callee: (FunctionId, &[Type]),
        args: Parts,
        span: Span,
    ) -> Result<Value, Self::Error>;
    fn print(
        m: &mut Machine<'p, Self>,
        message: &[Shown<'p>],
        span: Span,
    ) -> Result<(), Self::Error>;
    /// Panics with a message, or finds that what is unreachable has been reached.
    fn abort(
        m: &mut Machine<'p, Self>,
        message: Option<&[Shown<'p>]>,
        span: Span,
    ) -> Result<Flow, Self::Error>;
    fn block(
        m: &mut Machine<'p, Self>,
        body: Label,
        tail: bool,
        span: Span,
    ) -> Result<Flow, Self::Error>;
    fn repeat(
        m: &mut Machine<'p, Self>,
        body: Label,
        tail: bool,
        span: Span,
    ) -> Result<Flow, Self::Error>;
    fn switch(
        m: &mut Machine<'p, Self>,
        on: (Scrutinee, &'p Type),
        arms: Arms<'p>,
        tail: bool,
        span: Span,
    ) -> Result<Flow, Self::Error>;
}

impl<'p, M: Mode<'p>> Machine<'p, M> {
    pub(crate) fn new(settings: &'p Settings<'p>, function: FunctionId, mode: M) -> Self {
        let function = &settings.program.functions[function];
        Self { settings, function, state: State::default(), clock: 1, mode }
    }

    pub(crate) fn serial(&mut self) -> Serial {
        self.clock += 1;
        Serial { origin: self.clock - 1, index: 0 }
    }

    /// Runs the statements of a block. Its locals are left for [`Machine::bury`].
    pub(crate) fn statements(&mut self, label: Label, tail: bool) -> Result<Flow, M::Error> {
        let statements = &self.function.blocks[label].statements;
        for (at, (statement, span)) in statements.iter().enumerate() {
            M::tick(self, *span)?;
            let tail = tail && at + 1 == statements.len();
            let flow = midspan_base::descend(|| self.statement(statement, tail, *span))?;
            if flow != Flow::Next {
                return Ok(flow);
            }
            if self.settings.checks_invariants {
                self.check_invariants();
            }
        }
        Ok(Flow::Next)
    }

    fn statement(
        &mut self,
        statement: &'p Statement,
        tail: bool,
        span: Span,
    ) -> Result<Flow, M::Error> {
        match statement {
            Statement::Assign(place, rvalue) => {
                let value = self.rvalue(&place.ty, rvalue, span)?;
                self.assign(place, value)?;
            }
            Statement::Call(place, callee, types, _) => {
                let args = self.operands(&statement.operands(), span)?;
                let result = M::call(self, (*callee, types), args, span)?;
                self.assign(place, result)?;
            }
            Statement::Swap(left, right) => self.swap([left, right], span)?,
            Statement::Print(pieces) => {
                let message = self.message(pieces, statement, span)?;
                M::print(self, &message, span)?;
            }
            Statement::Panic(pieces) => {
                let message = self.message(pieces, statement, span)?;
                return M::abort(self, Some(&message), span);
            }
            Statement::Unreachable => return M::abort(self, None, span),
            Statement::Switch(place, arms, otherwise) => {
                let scrutinee = self.inspect(place)?;
                return M::switch(self, (scrutinee, &place.ty), (arms, *otherwise), tail, span);
            }
            Statement::Block(body) => return M::block(self, *body, tail, span),
            Statement::Loop(body) => return M::repeat(self, *body, tail, span),
            Statement::Break(label) => return Ok(Flow::Break(*label)),
            Statement::Continue(label) => return Ok(Flow::Continue(*label)),
            Statement::Return => return Ok(Flow::Return),
        }
        Ok(Flow::Next)
    }

    fn message(
        &mut self,
        pieces: &'p [Piece],
        statement: &Statement,
        span: Span,
    ) -> Result<Vec<Shown<'p>>, Refusal> {
        let mut scalars = self.scalars(&statement.operands(), span)?.into_iter();
        let shown = pieces.iter().map(|piece| match piece {
            Piece::Text(text) => Shown::Text(text),
            Piece::Value(operand) => {
                Shown::Scalar(scalars.next().expect("it is an operand"), operand.ty())
            }
        });
        Ok(shown.collect())
    }

    /// What the function returns at `span`, once its other locals have died.
    pub(crate) fn take_result(&mut self, span: Span) -> Result<Value, Refusal> {
        let ty = &self.function.signature.result;
        if *ty == Type::unit() {
            return Ok(M::aggregate(self, ty, Form::UNIT, Parts::new(), span));
        }
        let result = self
            .state
            .locals
            .get(Local::RESULT)
            .cloned()
            .unwrap_or_else(|| Value::vacant(Vacancy::Unset));
        self.state.locals.remove(&[Local::RESULT]);
        let result =
            self.settle(result, Event { action: Action::Move, local: Local::RESULT, span });
        self.require_good(&result, "the result is returned", span).map(|()| result)
    }

    /// Ends the scope of a block's locals, which also ends every loan made from them.
    pub(crate) fn bury(&mut self, label: Label) {
        let block = &self.function.blocks[label];
        for (local, value) in self.state.locals.remove(&block.locals).into_iter().rev() {
            self.settle(value, Event { action: Action::Die, local, span: block.end });
        }
    }
}

/// The block that takes the variant or the scalar `number`.
pub(crate) fn arm_of((arms, otherwise): Arms<'_>, number: i128) -> Option<Label> {
    let takes = |test: &Test| match test {
        Test::Variant(variant) => i128::from(*variant) == number,
        Test::Range(range) => range.contains(&number),
    };
    arms.iter().find(|(tests, _)| tests.iter().any(takes)).map(|arm| arm.1).or(otherwise)
}
