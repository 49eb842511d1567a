//! Runs a program, one statement at a time. This is the reference semantics of the IR, and shares
//! nothing with the translation but the messages of panics.
//!
//! The program has been checked, so no loans are tracked. Calls and blocks are on stacks of the
//! machine's own, so a deep recursion in the program is none in Rust.

mod places;
mod rvalues;
mod value;

use midspan_base::{Diagnostic, Span};
use midspan_host::{Fault, FaultKind, Limit, Output};
use rustc_hash::FxHashMap;

use self::places::{UNSET, require_set, slot};
use self::value::{Row, Value};
use crate::ir::{Function, Projection};
use crate::settings::Settings;
use crate::{
    Borrow, FunctionId, Label, Local, Place, Program, Refusal, Rvalue, Statement, Stop, Test,
};

/// What a call counts for against the limit of the stack.
const FRAME_BYTES: usize = 4 << 10;

/// Why a statement did not finish.
enum Failure {
    Panic(String),
    /// The program did what the IR leaves undefined.
    Invalid(&'static str),
    Fault(Fault),
}

type Outcome<T> = Result<T, Failure>;

const UNREACHABLE: Failure = Failure::Invalid("unreachable code was reached");

struct Machine<'p> {
    settings: &'p Settings<'p>,
    output: &'p Output,
    frame: Frame<'p>,
    /// Each call that is waiting, with the place for the result that it waits for.
    callers: Vec<(Frame<'p>, &'p Place)>,
    /// The open blocks of all the calls, innermost last.
    blocks: Vec<Cursor>,
    /// The byte strings that have been made, by their address in the program.
    strings: FxHashMap<*const [u8], Row>,
    /// The result of each constant that has been run.
    constants: FxHashMap<FunctionId, Value>,
}

/// One call of a function.
struct Frame<'p> {
    id: FunctionId,
    function: &'p Function,
    locals: Row,
    /// How many of the open blocks are its callers'.
    base: usize,
    /// That of the current statement.
    span: Span,
}

/// How far a block has been run.
struct Cursor {
    label: Label,
    next: usize,
    repeats: bool,
}

pub(crate) fn run(settings: &Settings<'_>, output: &Output) -> Result<(), Stop> {
    let missing =
        || Refusal::ill_borrowed(Diagnostic::new("the program has no `main`", Span::NONE));
    let main = settings.program.main.ok_or_else(missing)?;
    let frame = Frame::new(settings.program, main, Vec::new(), 0);
    let (callers, blocks, strings, constants) = Default::default();
    let mut machine = Machine { settings, output, frame, callers, blocks, strings, constants };
    machine.run().map_err(|failure| machine.stop(failure))
}

impl<'p> Frame<'p> {
    fn new(program: &'p Program, id: FunctionId, args: Vec<Value>, base: usize) -> Self {
        let function = &program.functions[id];
        let locals = Row::new(vec![Value::Unset; function.locals.len()]);
        function.params().zip(args).for_each(|(param, arg)| locals.set(slot(param), arg));
        Self { id, function, locals, base, span: Span::NONE }
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        self.locals.clear();
    }
}

fn past(limit: Limit) -> Failure {
    Failure::Fault(FaultKind::Limit(limit).into())
}

fn matches(test: &Test, case: i128) -> bool {
    match test {
        Test::Variant(variant) => i128::from(*variant) == case,
        Test::Range(range) => range.contains(&case),
    }
}

impl<'p> Machine<'p> {
    fn run(&mut self) -> Outcome<()> {
        self.enter(Function::body(), false);
        let mut steps = 0;
        loop {
            let Some(cursor) = self.blocks[self.frame.base..].last_mut() else {
                let Some((caller, destination)) = self.callers.pop() else { return Ok(()) };
                self.resume(caller, destination)?;
                continue;
            };
            let (label, function) = (cursor.label, self.frame.function);
            match function.blocks[label].statements.get(cursor.next) {
                Some((statement, span)) => {
                    cursor.next += 1;
                    self.frame.span = *span;
                    self.statement(statement)?;
                }
                None if cursor.repeats => self.repeat(label),
                None => {
                    self.leave(label);
                    continue;
                }
            }
            steps += 1;
            if let Some(fuel) = self.settings.limits.fuel.filter(|&fuel| steps > fuel) {
                return Err(past(Limit::Fuel(fuel)));
            }
        }
    }

    fn statement(&mut self, statement: &'p Statement) -> Outcome<()> {
        match statement {
            Statement::Assign(_, Rvalue::Borrow(Borrow::Shallow, _)) | Statement::Ascribe(..) => {}
            Statement::Assign(place, rvalue) => {
                let value = self.rvalue(rvalue, &place.ty)?;
                self.write(place, value)?;
            }
            Statement::Call(place, callee, _, args) => {
                self.call(*callee, self.operands(args)?, place)?;
            }
            Statement::CallPointer(place, callee, args) => {
                let Value::Function(callee) = self.operand(callee)? else { return Err(UNSET) };
                self.call(callee, self.operands(args)?, place)?;
            }
            Statement::Mention(place) => {
                let is_checked = |it| matches!(it, &(Projection::Index(_) | Projection::Range(..)));
                if place.path.iter().any(is_checked) {
                    self.locate(place)?;
                }
            }
            Statement::Swap(left, right) => {
                let (left, right) = (self.locate(left)?, self.locate(right)?);
                let held = left.load();
                left.store(right.load());
                right.store(held);
            }
            Statement::Switch(place, arms, otherwise) => {
                let case = self.case(place)?;
                let arm = arms.iter().find(|arm| arm.0.iter().any(|test| matches(test, case)));
                self.enter(arm.map(|arm| arm.1).or(*otherwise).ok_or(UNREACHABLE)?, false);
            }
            Statement::Block(label) => self.enter(*label, false),
            Statement::Loop(label) => self.enter(*label, true),
            Statement::Break(label) => self.leave(*label),
            Statement::Continue(label) => self.repeat(*label),
            Statement::Return => self.blocks.truncate(self.frame.base),
            Statement::Print(pieces) => {
                self.output.write(self.message(pieces)?).map_err(Failure::Fault)?;
            }
            Statement::Panic(pieces) => {
                return Err(Failure::Panic(String::from_utf8_lossy(&self.message(pieces)?).into()));
            }
            Statement::Unreachable => return Err(UNREACHABLE),
        }
        Ok(())
    }

    fn enter(&mut self, label: Label, repeats: bool) {
        self.blocks.push(Cursor { label, next: 0, repeats });
    }

    /// Closes the blocks up to and including `label`, and unsets their locals.
    fn leave(&mut self, label: Label) {
        while let Some(cursor) = self.blocks.pop() {
            for &local in &self.frame.function.blocks[cursor.label].locals {
                self.frame.locals.set(slot(local), Value::Unset);
            }
            if cursor.label == label {
                break;
            }
        }
    }

    fn repeat(&mut self, label: Label) {
        self.leave(label);
        self.enter(label, true);
    }

    fn call(&mut self, callee: FunctionId, args: Vec<Value>, result: &'p Place) -> Outcome<()> {
        if let Some(known) = self.constants.get(&callee) {
            return self.write(result, known.clone());
        }
        let stack = self.settings.limits.stack;
        if self.callers.len() + 1 >= stack / FRAME_BYTES {
            return Err(past(Limit::Stack(stack)));
        }
        let frame = Frame::new(self.settings.program, callee, args, self.blocks.len());
        self.callers.push((std::mem::replace(&mut self.frame, frame), result));
        self.enter(Function::body(), false);
        Ok(())
    }

    /// Ends the current call, and stores its result.
    fn resume(&mut self, caller: Frame<'p>, destination: &Place) -> Outcome<()> {
        let callee = std::mem::replace(&mut self.frame, caller);
        let result = require_set(callee.locals.get(slot(Local::RESULT)), &destination.ty)?;
        if callee.function.is_constant {
            self.constants.insert(callee.id, result.clone());
        }
        self.write(destination, result)
    }

    fn stop(&self, failure: Failure) -> Stop {
        let frames = self.callers.iter().map(|caller| &caller.0).chain([&self.frame]);
        let span = frames.fold(Span::NONE, |outer, frame| frame.span.or(outer));
        match failure {
            Failure::Panic(message) => Stop::Panic(Diagnostic::new(message, span)),
            Failure::Invalid(what) => Fault::from(FaultKind::invalid(Some(what.into()))).into(),
            Failure::Fault(fault) => fault.into(),
        }
    }
}
