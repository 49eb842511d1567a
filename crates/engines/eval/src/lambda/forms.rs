//! What each form does.
//!
//! A form is evaluated in two steps. *Beginning* it schedules its operands. Once their values are
//! on the operand stack, *finishing* it replaces them by its result, or jumps.

use midspan_base::{Kind, Layout, Prim, Shape};
use midspan_host::{FaultKind, Unwind, View};
use midspan_lambda::{Direction, Expr, Form, Label, Pattern, Place, Switch, Var};

use super::{Lambda, Task};
use crate::heap::Heap;
use crate::link::Ir;
use crate::machine::{Arguments, Call, Control, Language};
use crate::value::{Object, Progress, Ref, Sort, Value};

impl<'a> Lambda<'a> {
    pub(super) fn begin(&mut self, heap: &mut Heap, expr: Expr) -> Result<(), FaultKind> {
        let height = self.operands.len();
        match *self.go_to(expr) {
            Form::Var(var) => self.operands.push(self.read(heap, var)),
            Form::Literal(number) => self.operands.push(Value::Number(number)),
            Form::Data(_) => self.operands.push(Value::Object(self.linked().statics[&expr])),
            Form::Import(_) => self.operands.push(heap[self.linked().statics[&expr]].fields[0]),
            Form::Function(_) | Form::Lazy(..) => {
                let object = self.allocate(heap, expr);
                self.capture(heap, expr, object)?;
                self.operands.push(Value::Object(object));
            }
            Form::LetRec(ref bindings, body) => self.let_rec(heap, bindings, body)?,
            Form::Let(_, first, _) | Form::Seq(first, _) => self.then(Task::Finish(expr), first),
            Form::If(test, ..) | Form::While(test, _) => self.then(Task::Finish(expr), test),
            Form::Switch(ref switch) => self.then(Task::Finish(expr), switch.scrutinee),
            Form::For { from, to, .. } => {
                self.tasks.extend([Task::Finish(expr), Task::Begin(to), Task::Begin(from)]);
            }
            Form::Catch { body, .. } => self.then(Task::Catch(expr, height), body),
            Form::Try(body, ..) => self.then(Task::Try(expr, height), body),
            Form::Region(body) => {
                heap.open_region();
                self.then(Task::CloseRegion, body);
            }
            Form::Exclave(body) => {
                self.close_region(heap);
                self.tasks.push(Task::Begin(body));
            }
            Form::Invalid(ref message) => return Err(FaultKind::Invalid(message.clone())),
            // Every other form evaluates all its children, from left to right.
            ref form => {
                self.tasks.push(Task::Finish(expr));
                let first = self.tasks.len();
                form.for_each_child(|child| self.tasks.push(Task::Begin(child)));
                self.tasks[first..].reverse();
            }
        }
        Ok(())
    }

    /// Finishes the forms that may transfer control out of the function, such as calls.
    pub(super) fn finish(&mut self, heap: &mut Heap, expr: Expr) -> Result<Control<'a>, Unwind> {
        match *self.go_to(expr) {
            Form::Apply(ref apply) => {
                let args =
                    Arguments { values: self.pop_many(apply.args.len()), spreads: apply.spreads };
                if apply.closes_region {
                    self.close_region(heap);
                }
                return Ok(self.call(Some(args), &apply.result));
            }
            Form::Force(_) => return Ok(self.call(None, &Layout::VALUE)),
            Form::Effect(op, ref operands) => {
                return Ok(Control::Effect(op, self.pop_many(operands.len()), self.tail()));
            }
            Form::Raise(operand) => {
                return Ok(match self.unit()[operand].form {
                    Form::Var(var) if self.linked().caught.contains(&var) => {
                        Control::Reraise(self.pop())
                    }
                    _ => Control::Raise(self.pop()),
                });
            }
            Form::Host(_, ref args, ref layout) => {
                let (args, mut kind) = (self.pop_many(args.len()), Kind::Value);
                layout.for_each_word(&mut |only, _| kind = only);
                let result = heap.call_host(&self.linked().hosts[&expr], &args, kind)?;
                heap.check_hints(result, layout)?;
                self.operands.push(result);
            }
            ref form => self.finish_here(heap, expr, form)?,
        }
        Ok(Control::Step)
    }

    fn finish_here(&mut self, heap: &mut Heap, expr: Expr, form: &Form) -> Result<(), FaultKind> {
        match *form {
            Form::Let(var, _, body) => {
                let value = self.pop();
                self.bind(heap, var, value)?;
                self.tasks.push(Task::Begin(body));
            }
            Form::Assign(var, _) => {
                let value = self.pop();
                self.bind(heap, var, value)?;
                self.operands.push(Value::UNIT);
            }
            Form::Seq(_, second) => {
                self.pop();
                self.tasks.push(Task::Begin(second));
            }
            Form::Prim(prim, ref args, place) => {
                let (args, region) =
                    (self.pop_many(args.len()), heap.region(place == Place::Local));
                self.operands.push(heap.prim(prim, &args, region, Ir::Lambda)?);
            }
            Form::If(_, yes, no) => {
                let branch = if heap.truth(self.pop())? { yes } else { no };
                self.tasks.push(Task::Begin(branch));
            }
            Form::Switch(ref switch) => {
                let case = choose(heap, switch, self.pop())?;
                self.tasks.push(Task::Begin(case));
            }
            Form::Exit(label, ref args) => self.exit(heap, label, args.len())?,
            Form::While(_, body) => match heap.truth(self.pop())? {
                true => self.then(Task::Repeat(expr), body),
                false => self.operands.push(Value::UNIT),
            },
            Form::For { .. } => {
                let (last, first) = (self.pop(), self.pop());
                self.count(heap, expr, heap.int(first)?, heap.int(last)?)?;
            }
            Form::Product(ref components) => {
                let product = heap.product(self.pop_many(components.len()));
                self.operands.push(product);
            }
            Form::Project(_, index) => {
                let Value::Product(id) = self.pop() else { unreachable!("layouts are checked") };
                self.operands.push(heap[id].fields[index as usize]);
            }
            _ => unreachable!("no other form waits for operands"),
        }
        Ok(())
    }

    /// Calls the top operand.
    fn call(&mut self, args: Option<Arguments>, result: &'a Layout) -> Control<'a> {
        Control::Call(Call { tail: self.tail(), callee: self.pop(), args, result })
    }

    /// The layout of the function's result, if it has nothing left to do but make a call and return.
    fn tail(&mut self) -> Option<&'a Layout> {
        self.drop_catches();
        let is_tail = matches!(self.tasks.last(), Some(Task::Return(_)));
        is_tail.then(|| &self.layouts(self.stack.top().code).result)
    }

    /// Closes the region in whose tail position the current form stands.
    fn close_region(&mut self, heap: &mut Heap) {
        self.drop_catches();
        self.tasks.pop();
        heap.close_region();
    }

    /// Drops each `catch` that has the current form in its tail position, because the form cannot
    /// exit to those.
    fn drop_catches(&mut self) {
        while self.tasks.pop_if(|task| matches!(task, Task::Catch(..))).is_some() {}
    }

    fn exit(&mut self, heap: &mut Heap, label: Label, count: usize) -> Result<(), FaultKind> {
        let (catch, index) = self.linked().handlers[&label];
        let Form::Catch { handlers, .. } = &self.unit()[catch].form else {
            unreachable!("a label belongs to a `catch`")
        };
        let (handler, args) = (&handlers[index], self.pop_many(count));
        self.abandon(heap, |task| matches!(task, Task::Catch(expr, _) if expr == catch));
        self.tasks.push(Task::Begin(handler.body));
        handler.params.iter().zip(args).try_for_each(|(&param, arg)| self.bind(heap, param, arg))
    }

    /// Drops the work above the innermost task that is a `landing`, and closes its regions.
    pub(super) fn abandon(&mut self, heap: &mut Heap, landing: impl Fn(Task) -> bool) -> Task {
        while let Some(task) = self.tasks.pop_if(|task| !landing(*task)) {
            if let Task::CloseRegion = task {
                heap.close_region();
            }
        }
        let task = *self.tasks.last().expect("a jump lands in its own function");
        if let Task::Catch(_, height) | Task::Try(_, height) = task {
            self.operands.truncate(height);
        }
        task
    }

    /// Runs the round of a `for` for `next`, unless that is past `last`, which waits as an operand.
    fn count(&mut self, heap: &Heap, expr: Expr, next: i64, last: i64) -> Result<(), FaultKind> {
        let Form::For { var, direction, body, .. } = self.unit()[expr].form else {
            unreachable!("only `for` counts")
        };
        if (next - last).signum() == stride(direction) {
            self.operands.push(Value::UNIT);
            return Ok(());
        }
        self.operands.push(Value::int(last));
        self.then(Task::Repeat(expr), body);
        self.bind(heap, var, Value::int(next))
    }

    pub(super) fn repeat(&mut self, heap: &Heap, expr: Expr) -> Result<(), FaultKind> {
        self.pop();
        let Form::For { var, direction, .. } = *self.go_to(expr) else {
            self.tasks.push(Task::Begin(expr));
            return Ok(());
        };
        let (counter, last) = (heap.int(self.read(heap, var))?, heap.int(self.pop())?);
        self.count(heap, expr, counter + stride(direction), last)
    }

    fn let_rec(
        &mut self,
        heap: &mut Heap,
        bindings: &[(Var, Expr)],
        body: Expr,
    ) -> Result<(), FaultKind> {
        let objects: Vec<_> = bindings.iter().map(|&(_, expr)| self.allocate(heap, expr)).collect();
        for (&(var, _), &object) in bindings.iter().zip(&objects) {
            self.bind(heap, var, Value::Object(object))?;
        }
        self.tasks.push(Task::Begin(body));
        for (&(var, expr), &object) in bindings.iter().zip(&objects).rev() {
            let Form::Prim(_, fields, _) = self.go_to(expr) else {
                self.capture(heap, expr, object)?;
                continue;
            };
            for (index, &field) in fields.iter().enumerate().rev() {
                self.then(Task::Fill(var, index), field);
            }
        }
        Ok(())
    }

    /// The object of a `fn`, a `lazy` or a block of a `letrec`, with 0 for all that it will hold.
    fn allocate(&self, heap: &mut Heap, expr: Expr) -> Ref {
        let form = &self.unit()[expr].form;
        if let Form::Prim(Prim::MakeBlock(tag, mutability), ref fields, _) = *form {
            let block = Object::new(Sort::Block(tag), vec![Value::UNIT; fields.len()]);
            return heap.add(Object { unfinished: true, ..block.with_mutability(mutability) });
        }
        let code = self.linked().codes[&expr];
        let captures = vec![Value::UNIT; self.function(code).captures.len()];
        let closure = Object::new(Sort::Closure(code), captures);
        if let Form::Function(function) = form {
            return heap.add(closure.in_region(heap.region(function.place == Place::Local)));
        }
        let closure = Value::Object(heap.add(closure));
        heap.add(Object::new(Sort::Thunk(Progress::Pending), [closure]))
    }

    /// Fills the closure of a `fn` or of a `lazy`.
    fn capture(&self, heap: &mut Heap, expr: Expr, object: Ref) -> Result<(), FaultKind> {
        let closure = match heap[object].sort {
            Sort::Thunk(_) => heap.object(heap[object].fields[0], Shape::Closure)?,
            _ => object,
        };
        let mut captures = self.function(self.linked().codes[&expr]).captures.iter().enumerate();
        captures.try_for_each(|(index, &var)| heap.store(closure, index, self.read(heap, var)))
    }
}

fn stride(direction: Direction) -> i64 {
    match direction {
        Direction::Up => 1,
        Direction::Down => -1,
    }
}

/// The body of the first case that matches.
fn choose(heap: &Heap, switch: &Switch, value: Value) -> Result<Expr, FaultKind> {
    heap.lifetime(value)?;
    let view = heap.view(value);
    let matches = |pattern: &Pattern| match (pattern, view) {
        (Pattern::Ints(ints), View::Int(number)) => ints.contains(&number),
        (Pattern::Tags(tags), View::Block(block)) => tags.contains(&block.tag),
        (Pattern::Bytes(expected), View::Bytes(bytes)) => **expected == *bytes,
        _ => false,
    };
    let case = switch.cases.iter().find(|case| case.patterns.iter().any(matches));
    case.map(|case| case.body).or(switch.default).ok_or(FaultKind::NoCase)
}
