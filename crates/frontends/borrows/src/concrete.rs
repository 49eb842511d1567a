//! The concrete mode: every value is known, one arm of a switch is run, and a call runs its callee.

use midspan_base::{Diagnostic, Span};
use midspan_host::{Fault, FaultKind, Limit, Output};

use crate::arithmetic::Operation;
use crate::hosts::Notation;
use crate::ir::{Form, Function};
use crate::machine::loans::Abstraction;
use crate::machine::term::Term;
use crate::machine::value::{Head, Parts, Value};
use crate::machine::{Arms, Flow, Machine, Mode, Scrutinee, Shown, arm_of};
use crate::settings::Settings;
use crate::{FunctionId, Integer, Label, Place, Refusal, Stop, Type};

/// What a call counts for against the limit of the stack.
const FRAME_BYTES: usize = 4 << 10;

struct Concrete<'o> {
    output: &'o Output,
    steps: u64,
    depth: usize,
}

pub(crate) fn run(settings: &Settings<'_>, output: &Output) -> Result<(), Stop> {
    let missing =
        || Refusal::ill_borrowed(Diagnostic::new("the program has no `main`", Span::NONE));
    let main = settings.program.main.ok_or_else(missing)?;
    let mut machine = Machine::new(settings, main, Concrete { output, steps: 0, depth: 0 });
    Concrete::call(&mut machine, (main, &[]), Parts::new(), Span::NONE).map(drop)
}

fn number(term: &Term) -> i128 {
    if let Term::Number(number, _) = term {
        *number
    } else {
        unreachable!("a concrete run has no symbols")
    }
}

fn found(scrutinee: &Scrutinee) -> i128 {
    match scrutinee {
        Scrutinee::Variant(variant) => (*variant).into(),
        Scrutinee::Number(term) | Scrutinee::Whole(term) => number(term),
    }
}

fn text(message: &[Shown<'_>]) -> String {
    let pieces = message.iter().map(|piece| match piece {
        Shown::Text(text) => (*text).into(),
        Shown::Scalar(term, ty) => Notation::of(ty).show(number(term) as i64),
    });
    pieces.collect()
}

fn past(limit: Limit) -> Stop {
    Fault::from(FaultKind::Limit(limit)).into()
}

impl<'p> Mode<'p> for Concrete<'_> {
    type Error = Stop;
    const FORGETS: bool = true;

    fn tick(m: &mut Machine<'p, Self>, _: Span) -> Result<(), Stop> {
        m.mode.steps += 1;
        let spent = m.settings.limits.fuel.filter(|&fuel| m.mode.steps > fuel);
        spent.map_or(Ok(()), |fuel| Err(past(Limit::Fuel(fuel))))
    }

    fn compute(
        _: &mut Machine<'p, Self>,
        op: Operation,
        args: &[Term],
        span: Span,
    ) -> Result<Term, Stop> {
        let result = op.apply(number(&args[0]), number(&args[args.len() - 1]));
        result
            .map(|result| Term::Number(result, op.result()))
            .map_err(|why| Stop::Panic(Diagnostic::new(why, span)))
    }

    fn aggregate(_: &mut Machine<'p, Self>, _: &Type, form: Form, fields: Parts, _: Span) -> Value {
        Value::new(Head::Fields(form), fields)
    }

    fn discriminant(_: &mut Machine<'p, Self>, of: Scrutinee, _: Span) -> Term {
        Term::Number(found(&of), Integer::Isize)
    }

    fn store(_: &mut Machine<'p, Self>, _: &Place, value: Value) -> Value {
        value
    }

    fn repay(_: &mut Machine<'p, Self>, _: &Abstraction, _: Vec<Value>) -> Vec<Value> {
        unreachable!("a concrete run makes no abstractions")
    }

    fn call(
        m: &mut Machine<'p, Self>,
        (callee, _): (FunctionId, &[Type]),
        args: Parts,
        _: Span,
    ) -> Result<Value, Stop> {
        m.mode.depth += 1;
        if m.mode.depth > m.settings.limits.stack / FRAME_BYTES {
            return Err(past(Limit::Stack(m.settings.limits.stack)));
        }
        let function = &m.settings.program.functions[callee];
        let locals = std::mem::take(&mut m.state.locals);
        function.params().zip(args).for_each(|(local, arg)| m.state.locals.set(local, arg));
        let caller = std::mem::replace(&mut m.function, function);
        Self::block(m, Function::body(), true, function.span)?;
        let result = m.take_result(function.blocks[Function::body()].end)?;
        (m.state.locals, m.function) = (locals, caller);
        m.mode.depth -= 1;
        Ok(result)
    }

    fn print(m: &mut Machine<'p, Self>, message: &[Shown<'p>], _: Span) -> Result<(), Stop> {
        Ok(m.mode.output.write(text(message))?)
    }

    fn abort(
        _: &mut Machine<'p, Self>,
        message: Option<&[Shown<'p>]>,
        span: Span,
    ) -> Result<Flow, Stop> {
        Err(match message {
            Some(message) => Stop::Panic(Diagnostic::new(text(message), span)),
            None => Fault::from(FaultKind::invalid(None)).into(),
        })
    }

    fn block(m: &mut Machine<'p, Self>, body: Label, tail: bool, _: Span) -> Result<Flow, Stop> {
        let flow = m.statements(body, tail)?;
        m.bury(body);
        Ok(if flow == Flow::Break(body) { Flow::Next } else { flow })
    }

    fn repeat(m: &mut Machine<'p, Self>, body: Label, _: bool, span: Span) -> Result<Flow, Stop> {
        loop {
            let flow = m.statements(body, false)?;
            m.bury(body);
            if ![Flow::Next, Flow::Continue(body)].contains(&flow) {
                return Ok(if flow == Flow::Break(body) { Flow::Next } else { flow });
            }
            Self::tick(m, span)?;
        }
    }

    fn switch(
        m: &mut Machine<'p, Self>,
        (on, _): (Scrutinee, &'p Type),
        arms: Arms<'p>,
        tail: bool,
        span: Span,
    ) -> Result<Flow, Stop> {
        match arm_of(arms, found(&on)) {
            Some(arm) => Self::block(m, arm, tail, span),
            None => Self::abort(m, None, span),
        }
    }
}
