//! The meaning of Lambda, as a machine with a stack of tasks and a stack of operands.
//!
//! This file has the stacks, and the code that enters and leaves a function. `forms` says what each
//! form does.

mod forms;
mod link;

use midspan_base::Shape;
use midspan_host::{FaultKind, Frame, Unwind};
use midspan_lambda::{Expr, Form, Unit, Var};

use self::link::Function;
pub(crate) use self::link::{Linked, link};
use crate::heap::Heap;
use crate::machine::{Control, Handlers, Language, Layouts};
use crate::stack::Stack;
use crate::value::{CodeRef, Value};

pub(crate) struct Lambda<'a> {
    units: &'a [Linked],
    stack: Stack<Activation>,
    tasks: Vec<Task>,
    operands: Vec<Value>,
}

#[derive(Clone, Copy)]
struct Activation {
    code: CodeRef,
    closure: Value,
    /// The form that it is working on.
    at: Expr,
}

/// Pending work. A task that a jump can land on records the height of the operand stack, so that
/// the jump can restore it.
#[derive(Clone, Copy)]
enum Task {
    Begin(Expr),
    Finish(Expr),
    /// Drops the result of a round of this loop, and goes on with the loop.
    Repeat(Expr),
    /// Moves an operand into a field of the block that `letrec` bound to the variable.
    Fill(Var, usize),
    Catch(Expr, usize),
    Try(Expr, usize),
    CloseRegion,
    Return(usize),
}

impl<'a> Language<'a> for Lambda<'a> {
    fn fresh(&self) -> Self {
        Self::new(self.units)
    }

    fn layouts(&self, code: CodeRef) -> &'a Layouts {
        &self.function(code).layouts
    }

    fn enter(
        &mut self,
        heap: &mut Heap,
        code: CodeRef,
        closure: Value,
        args: &[Value],
    ) -> Result<(), FaultKind> {
        let function = self.function(code);
        self.stack.push(Activation { code, closure, at: function.expr }, function.variables);
        self.tasks.extend([Task::Return(self.operands.len()), Task::Begin(function.body)]);
        function.params.iter().zip(args).try_for_each(|(&param, &arg)| self.bind(heap, param, arg))
    }

    fn step(&mut self, heap: &mut Heap, _: Handlers<'_>) -> Result<Control<'a>, Unwind> {
        match self.tasks.pop().expect("a function's last task is to return") {
            Task::Begin(expr) => self.begin(heap, expr)?,
            Task::Finish(expr) => return self.finish(heap, expr),
            Task::Repeat(expr) => self.repeat(heap, expr)?,
            Task::Fill(var, index) => {
                let (block, field) = (heap.object(self.read(heap, var), Shape::Block)?, self.pop());
                heap.store(block, index, field)?;
                heap[block].unfinished = index + 1 < heap[block].len();
            }
            Task::Catch(..) | Task::Try(..) => {}
            Task::CloseRegion => heap.close_region(),
            task @ Task::Return(_) => {
                let (result, function) = (self.pop(), self.function(self.stack.top().code));
                self.go_to(function.expr);
                heap.check_hints(result, &function.layouts.result)?;
                self.tasks.push(task);
                self.leave();
                return Ok(Control::Return(result));
            }
        }
        Ok(Control::Step)
    }

    fn receive(&mut self, heap: &mut Heap, result: Value) -> Result<(), FaultKind> {
        if let Form::Apply(apply) = &self.unit()[self.stack.top().at].form {
            heap.check_hints(result, &apply.result)?;
        }
        self.operands.push(result);
        Ok(())
    }

    fn catch(&mut self, heap: &mut Heap, exception: Value) -> Result<bool, FaultKind> {
        let landing = self.abandon(heap, |task| matches!(task, Task::Try(..) | Task::Return(_)));
        let Task::Try(expr, _) = landing else { return Ok(false) };
        let Form::Try(_, var, handler) = *self.go_to(expr) else { unreachable!("it is a `try`") };
        self.tasks.pop();
        self.tasks.push(Task::Begin(handler));
        self.bind(heap, var, exception).map(|()| true)
    }

    fn leave(&mut self) {
        let Some(Task::Return(height)) = self.tasks.pop() else {
            unreachable!("a function that leaves has no other task")
        };
        self.operands.truncate(height);
        self.stack.pop();
    }

    fn depth(&self) -> usize {
        self.stack.active().len()
    }

    fn frames(&self) -> impl Iterator<Item = Frame> {
        self.stack.active().iter().rev().map(|&Activation { code, at, .. }| {
            let (unit, function) = (&self.units[code.linked as usize].unit, self.function(code));
            Frame::new(function.name.clone(), unit[at].span.or(unit[function.expr].span))
        })
    }

    fn roots(&mut self) -> impl Iterator<Item = Value> {
        self.stack.roots(|activation| Some(activation.closure)).chain(self.operands.iter().copied())
    }

    fn stack_bytes(&self) -> usize {
        let work = size_of_val(&*self.tasks) + size_of_val(&*self.operands);
        self.stack.bytes() + work
    }
}

/// The stacks.
impl<'a> Lambda<'a> {
    pub(crate) fn new(units: &'a [Linked]) -> Self {
        Self { units, stack: Stack::new(), tasks: Vec::new(), operands: Vec::new() }
    }

    fn linked(&self) -> &'a Linked {
        &self.units[self.stack.top().code.linked as usize]
    }

    fn unit(&self) -> &'a Unit {
        &self.linked().unit
    }

    fn function(&self, code: CodeRef) -> &'a Function {
        &self.units[code.linked as usize].functions[code.index as usize]
    }

    /// Makes `expr` the form that a fault points at.
    fn go_to(&mut self, expr: Expr) -> &'a Form {
        self.stack.top_mut().at = expr;
        &self.unit()[expr].form
    }

    /// Schedules `first`, and after it `task`.
    fn then(&mut self, task: Task, first: Expr) {
        self.tasks.extend([task, Task::Begin(first)]);
    }

    fn pop(&mut self) -> Value {
        self.operands.pop().expect("each expression leaves an operand")
    }

    fn pop_many(&mut self, count: usize) -> Vec<Value> {
        self.operands.split_off(self.operands.len() - count)
    }

    fn bind(&mut self, heap: &Heap, var: Var, value: Value) -> Result<(), FaultKind> {
        let (_, place) = self.linked().homes[var];
        self.stack[place] = value;
        heap.check_hints(value, &self.unit()[var].layout)
    }

    fn read(&self, heap: &Heap, var: Var) -> Value {
        let (Activation { code, closure, .. }, (owner, place)) =
            (*self.stack.top(), self.linked().homes[var]);
        match closure {
            Value::Object(closure) if owner != code.index => {
                let index = self.function(code).captures.get_index_of(&var);
                heap[closure].fields[index.expect("a function captures what it does not bind")]
            }
            _ => self.stack[place],
        }
    }
}
