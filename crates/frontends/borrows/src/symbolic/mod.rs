//! The symbolic mode: a function is run once on unknown arguments. Every arm of a switch is run, a
//! call uses only its callee's signature, and what would be computed is written down as pure code.

mod calls;
mod contract;
mod control;
mod join;
mod journal;
mod leaves;
mod liveness;
mod local_set;

use midspan_base::{Name, Span};

use crate::arithmetic::Operation;
use crate::hosts::Notation;
use crate::ir::{Form, Function, Projection};
use crate::machine::loans::{Abstraction, Loan};
use crate::machine::term::{Field, Symbol, Term};
use crate::machine::value::{Head, LoanId, Loans, Parts, Right, Value};
use crate::machine::{Arms, Flow, Machine, Mode, Scrutinee, Shown, State};
use crate::pure::{Code, End, Op, Run, Text};
use crate::settings::Settings;
use crate::{FunctionId, Integer, Label, Place, Refusal, Type};
use contract::Contract;
use control::{Jump, Scope};
use journal::Journal;
use liveness::Liveness;

/// A loop is rerun until it reaches a fixed point, so nested loops can be costly. A function may
/// take this many steps for each of its statements, plus the allowance of a thousand more
/// statements.
const STEPS_PER_STATEMENT: usize = 200;

type Explorer<'p> = Machine<'p, Symbolic>;

struct Symbolic {
    code: Code,
    /// Where the code of the path that is being followed goes.
    run: Run,
    contract: Contract,
    liveness: Liveness,
    journal: Journal,
    /// The mutable loans that the caller has made, with what they refer to.
    inputs: Vec<(LoanId, Type)>,
    /// The blocks that are being run, outermost first.
    scopes: Vec<Scope>,
    /// The paths that have left a block which is still being run.
    jumps: Vec<Jump>,
    steps_left: usize,
}

/// A path that has been followed so far, and whose code is still open.
#[derive(Clone)]
struct Path {
    state: State,
    run: Run,
}

/// Checks a function, and gives its pure code.
pub(crate) fn translate(settings: &Settings<'_>, id: FunctionId) -> Result<Code, Refusal> {
    let function = &settings.program.functions[id];
    let statements: usize = function.blocks.iter().map(|(_, block)| block.statements.len()).sum();
    let contract = Contract::new(&function.signature, &[]);
    let (code, run) = Code::new(contract.results());
    let mode = Symbolic {
        code,
        run,
        contract,
        liveness: Liveness::new(function),
        journal: Journal::default(),
        inputs: Vec::new(),
        scopes: Vec::new(),
        jumps: Vec::new(),
        steps_left: (statements + 1000) * STEPS_PER_STATEMENT,
    };
    let mut explorer = Machine::new(settings, id, mode);
    explorer.receive_arguments();
    Symbolic::block(&mut explorer, Function::body(), true, function.span)?;
    Ok(explorer.mode.code)
}

impl Explorer<'_> {
    fn symbol(&mut self) -> Symbol {
        Symbol(self.serial())
    }

    /// Writes down an operation, and gives its results.
    fn emit(&mut self, op: Op, results: usize, span: Span) -> Vec<Term> {
        let symbols: Vec<_> = (0..results).map(|_| self.symbol()).collect();
        self.mode.code.push(self.mode.run, symbols.clone(), op, span);
        symbols.into_iter().map(Term::Symbol).collect()
    }

    fn emit_one(&mut self, op: Op, span: Span) -> Term {
        self.emit(op, 1, span).swap_remove(0)
    }

    fn path(&self) -> Path {
        Path { state: self.state.clone(), run: self.mode.run }
    }

    fn resume(&mut self, path: Path) {
        (self.state, self.mode.run) = (path.state, path.run);
    }

    /// Does `work` at the end of `path`.
    fn along<T>(&mut self, path: &mut Path, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut swap = |this: &mut Self| {
            std::mem::swap(&mut this.state, &mut path.state);
            std::mem::swap(&mut this.mode.run, &mut path.run);
        };
        swap(self);
        let result = work(self);
        swap(self);
        result
    }

    /// `value`, in a variable called `name` if it is a term that has no name yet.
    fn christen(&mut self, value: Value, name: &Name, span: Span) -> Value {
        let term = match &value {
            Value::Term(Term::Field(field)) if field.loaded.is_none() => {
                let loaded = self.emit_one(Op::Copy(Term::Field(field.clone())), span).symbol();
                Term::Field(Field { loaded, ..Field::clone(field) }.into())
            }
            Value::Term(term) => term.clone(),
            _ => return value,
        };
        term.symbol().into_iter().for_each(|symbol| self.mode.code.name(symbol, name));
        Value::Term(term)
    }
}

fn text(message: &[Shown<'_>]) -> Vec<Text> {
    let pieces = message.iter().map(|piece| match piece {
        Shown::Text(text) => Text::Fixed((*text).into()),
        Shown::Scalar(term, ty) => Text::Scalar(term.clone(), Notation::of(ty)),
    });
    pieces.collect()
}

impl<'p> Mode<'p> for Symbolic {
    type Error = Refusal;
    const FORGETS: bool = false;

    fn tick(m: &mut Explorer<'p>, span: Span) -> Result<(), Refusal> {
        let left = m.mode.steps_left.checked_sub(1);
        m.mode.steps_left = left.ok_or_else(|| {
            Refusal::unsupported("too many nested loops that change their borrows", span)
        })?;
        Ok(())
    }

    fn compute(
        m: &mut Explorer<'p>,
        op: Operation,
        args: &[Term],
        span: Span,
    ) -> Result<Term, Refusal> {
        Ok(m.emit_one(Op::Compute(op, args.to_vec()), span))
    }

    fn aggregate(
        m: &mut Explorer<'p>,
        ty: &Type,
        form: Form,
        mut fields: Parts,
        span: Span,
    ) -> Value {
        match ty {
            // Even its variant is forgotten, so that a switch on it checks every arm.
            _ if !ty.holds_references() => {
                Value::Term(m.seal(&Value::new(Head::Fields(form), fields), span))
            }
            Type::Option(field) => {
                let variant = Value::Term(Term::Number(fields.len() as i128, Integer::U8));
                let fillers = &mut std::iter::repeat(Term::FILLER);
                let field = fields
                    .pop()
                    .unwrap_or_else(|| m.inflate(field, fillers, &|_| Loans::default(), span));
                Value::new(Head::Maybe, [variant, field].into())
            }
            _ => Value::new(Head::Fields(form), fields),
        }
    }

    fn discriminant(m: &mut Explorer<'p>, of: Scrutinee, span: Span) -> Term {
        let index = match of {
            Scrutinee::Variant(variant) => return Term::Number(variant.into(), Integer::Isize),
            Scrutinee::Number(index) => index,
            Scrutinee::Whole(whole) => m.emit_one(Op::Discriminant(whole), span),
        };
        m.emit_one(Op::Compute(Operation::Cast(Integer::U32, Integer::Isize), vec![index]), span)
    }

    fn store(m: &mut Explorer<'p>, place: &Place, mut value: Value) -> Value {
        // One that was put together bit by bit would otherwise be built again for each copy.
        if value.is_plain() {
            value = Value::Term(m.seal(&value, place.span));
        }
        let is_whole = place.path.iter().all(|&step| step == Projection::Deref);
        let Some(name) = m.function.locals[place.local].name.as_ref().filter(|_| is_whole) else {
            return value;
        };
        match value.as_reference().map(|reference| &reference.right) {
            None => m.christen(value, name, place.span),
            Some(&Right::Mutable(id)) => {
                if let Some(content) = m.state.loans.content(id).cloned() {
                    let content = m.christen(content, name, place.span);
                    m.state.loans.set(id, Loan::Mutable(content));
                }
                value
            }
            Some(_) => value.map(|target| m.christen(target, name, place.span)),
        }
    }

    fn repay(m: &mut Explorer<'p>, abstraction: &Abstraction, given: Vec<Value>) -> Vec<Value> {
        m.repay(abstraction, &given)
    }

    fn call(
        m: &mut Explorer<'p>,
        callee: (FunctionId, &[Type]),
        args: Parts,
        span: Span,
    ) -> Result<Value, Refusal> {
        m.call(callee, &args, span)
    }

    fn print(m: &mut Explorer<'p>, message: &[Shown<'p>], span: Span) -> Result<(), Refusal> {
        text(message).into_iter().for_each(|piece| drop(m.emit(Op::Print(piece), 0, span)));
        Ok(())
    }

    fn abort(
        m: &mut Explorer<'p>,
        message: Option<&[Shown<'p>]>,
        span: Span,
    ) -> Result<Flow, Refusal> {
        m.mode.code.end(
            m.mode.run,
            message.map_or(End::Unreachable, |message| End::Panic(text(message))),
            span,
        );
        Ok(Flow::Done)
    }

    fn block(m: &mut Explorer<'p>, body: Label, tail: bool, span: Span) -> Result<Flow, Refusal> {
        m.meeting(body, span, |m| m.exits(body, tail))
    }

    fn repeat(m: &mut Explorer<'p>, body: Label, tail: bool, span: Span) -> Result<Flow, Refusal> {
        m.meeting(body, span, |m| m.rounds(body, tail, span))
    }

    fn switch(
        m: &mut Explorer<'p>,
        on: (Scrutinee, &'p Type),
        arms: Arms<'p>,
        tail: bool,
        span: Span,
    ) -> Result<Flow, Refusal> {
        m.switch(on, arms, tail, span)
    }
}
