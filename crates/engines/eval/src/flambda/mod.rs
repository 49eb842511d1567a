//! The meaning of Flambda, in both phases. A step is one binding or one terminator.
//!
//! The program is valid, so every operation that can raise names its handler, and every region
//! token names the innermost region. The evaluator therefore needs no trap stack, and tokens need
//! no value.

mod link;

use midspan_base::{Id, Kind, Literal, Shape, Signature, Tag};
use midspan_flambda::{
    Apply, Binding, Callee, Code, Cont, Function, Op, Origin, Simple, Switch, Terminator, Var,
};
use midspan_host::{FaultKind, Frame, Unwind, View};

pub(crate) use self::link::{Linked, link};
use crate::heap::Heap;
use crate::link::Ir;
use crate::machine::{Arguments, Call, Control, Handlers, Language, Layouts};
use crate::stack::Stack;
use crate::value::{CodeRef, Object, Progress, Ref, Sort, Value};

pub(crate) struct Flambda<'a> {
    programs: &'a [Linked],
    stack: Stack<Activation>,
}

#[derive(Clone, Copy)]
struct Activation {
    code: CodeRef,
    cont: Cont,
    /// How many bindings of the continuation have run.
    done: u32,
    /// The origin of the last operation that had one.
    origin: Origin,
}

impl<'a> Language<'a> for Flambda<'a> {
    fn fresh(&self) -> Self {
        Self::new(self.programs)
    }

    fn layouts(&self, code: CodeRef) -> &'a Layouts {
        &self.programs[code.linked as usize].layouts[Code::new(code.index as usize)]
    }

    fn enter(
        &mut self,
        heap: &mut Heap,
        code: CodeRef,
        closure: Value,
        args: &[Value],
    ) -> Result<(), FaultKind> {
        let function = &self.programs[code.linked as usize].program[Code::new(code.index as usize)];
        let activation = Activation { code, cont: Cont::ENTRY, done: 0, origin: Origin::NONE };
        self.stack.push(activation, function.vars.len());
        function.closure.into_iter().try_for_each(|var| self.bind(heap, var, closure))?;
        self.jump(heap, Cont::ENTRY, args)
    }

    fn step(&mut self, heap: &mut Heap, handlers: Handlers<'_>) -> Result<Control<'a>, Unwind> {
        let Activation { cont, done, .. } = *self.stack.top();
        let Some(binding) = self.function()[cont].bindings.get(done as usize) else {
            return self.terminate(heap);
        };
        self.go_to(binding.origin).done += 1;
        let result = self.operate(heap, binding, handlers)?;
        self.bind(heap, binding.var, result)?;
        Ok(Control::Step)
    }

    fn receive(&mut self, heap: &mut Heap, result: Value) -> Result<(), FaultKind> {
        let Terminator::Apply(apply) = self.terminator() else { unreachable!("it made a call") };
        self.jump(heap, apply.returns.expect("a tail call's caller has left"), &[result])
    }

    fn catch(&mut self, heap: &mut Heap, exception: Value) -> Result<bool, FaultKind> {
        let Some(unwind) = self.terminator().unwind() else { return Ok(false) };
        let mut args = self.read_all(&unwind.extra);
        args.insert(0, exception);
        self.jump(heap, unwind.handler, &args).map(|()| true)
    }

    fn leave(&mut self) {
        self.stack.pop();
    }

    fn depth(&self) -> usize {
        self.stack.active().len()
    }

    fn frames(&self) -> impl Iterator<Item = Frame> {
        self.stack.active().iter().rev().flat_map(|&Activation { code, origin, .. }| {
            let program = &self.programs[code.linked as usize].program;
            let function = &program[Code::new(code.index as usize)];
            let frames = program.frames(origin, (function.name, function.origin));
            frames.map(|(name, span)| Frame::new(name.map(|name| program[name].clone()), span))
        })
    }

    fn roots(&mut self) -> impl Iterator<Item = Value> {
        self.stack.roots(|_| None)
    }

    fn stack_bytes(&self) -> usize {
        self.stack.bytes()
    }
}

/// Bindings and terminators.
impl<'a> Flambda<'a> {
    fn operate(
        &mut self,
        heap: &mut Heap,
        binding: &Binding,
        handlers: Handlers<'_>,
    ) -> Result<Value, FaultKind> {
        let (linked, args) = (self.linked(), self.read_all(&binding.args));
        let region = heap.region(binding.region.is_some());
        let closure = |code, fields| Object::new(Sort::Closure(self.code_ref(code)), fields);
        match binding.op {
            Op::Prim(prim) => return heap.prim(prim, &args, region, Ir::Flambda),
            Op::Handler => {
                let Value::Number(distance) = args[0] else { unreachable!("the program is valid") };
                return Ok(handlers(distance.bits() as usize));
            }
            Op::BeginRegion => heap.open_region(),
            Op::EndRegion => heap.close_region(),
            Op::Peek => {
                heap.lifetime(args[0])?;
                return Ok(if let View::Thunk(Some(result)) = heap.view(args[0]) {
                    result
                } else {
                    args[0]
                });
            }
            Op::MakeThunk(_) => {
                return heap.allocate(Object::new(Sort::Thunk(Progress::Pending), args));
            }
            Op::InitThunk => {
                let thunk = heap.object(args[0], Shape::Thunk)?;
                if !matches!(heap[thunk].sort, Sort::Thunk(Progress::Pending)) {
                    return Err(FaultKind::ImmutableWrite);
                }
                heap.store(thunk, 0, args[1])?;
            }
            Op::Load(cell) => return Ok(heap[linked.statics[cell]].fields[0]),
            Op::Store(cell) => heap.store(linked.statics[cell], 0, args[0])?,
            Op::Variable(_) | Op::Read(_) => return Ok(args[0]),
            Op::Write => {
                let variable = binding.args[0].as_var().expect("the program is valid");
                self.bind(heap, variable, args[1])?;
            }
            Op::Environment => {
                let region = heap.shortest_lifetime(&args)?;
                return heap.allocate(Object::new(Sort::Block(Tag(0)), args).in_region(region));
            }
            // A typed closure holds its group's slots as one product, which its siblings share.
            Op::Closures(group) => {
                // Like the partial application that it may stand for, it lives as long as its captures.
                let region = region.max(heap.shortest_lifetime(&args)?);
                let slots = vec![heap.product(args)];
                let first = closure(linked.program[group].members[0], slots);
                return heap.allocate(first.in_region(region));
            }
            Op::Sibling(from, to) => {
                let from = &heap[self.closure_of(heap, from, args[0])?];
                let sibling = closure(to, from.fields.to_vec()).in_region(from.region);
                return Ok(Value::Object(heap.add(sibling)));
            }
            Op::Slot(code, index) => {
                let [Value::Product(slots)] = *heap[self.closure_of(heap, code, args[0])?].fields
                else {
                    return Err(FaultKind::WrongClosure);
                };
                return Ok(heap[slots].fields[index as usize]);
            }
            Op::HasCode(code) => {
                heap.object(args[0], Shape::Closure)?;
                let holds = self.closure_of(heap, code, args[0]).is_ok();
                return Ok(Value::Number(Literal::bool(holds)));
            }
            Op::Record(code) => {
                let region = region.max(heap.shortest_lifetime(&args)?);
                return heap.allocate(closure(code, args).in_region(region));
            }
            Op::Word(index, kind) => {
                let record = record(heap, args[0], index, kind)?;
                return Ok(heap[record].fields[index as usize]);
            }
            Op::InitWord(index) => {
                heap.store(record(heap, args[0], index, Kind::Value)?, index as usize, args[1])?;
            }
        }
        Ok(Value::UNIT)
    }

    fn closure_of(&self, heap: &Heap, code: Code, value: Value) -> Result<Ref, FaultKind> {
        let closure = heap.object(value, Shape::Closure)?;
        match heap[closure].sort {
            Sort::Closure(found) if found == self.code_ref(code) => Ok(closure),
            _ => Err(FaultKind::WrongClosure),
        }
    }

    /// Whether `value`, which must be a closure, is one of a function with this `signature`.
    fn takes(&self, heap: &Heap, value: Value, signature: &Signature) -> Result<bool, FaultKind> {
        let Sort::Closure(code) = heap[heap.object(value, Shape::Closure)?].sort else {
            return Ok(false);
        };
        let program = &self.programs[code.linked as usize].program;
        Ok(program[program[Code::new(code.index as usize)].signature] == *signature)
    }

    fn terminate(&mut self, heap: &mut Heap) -> Result<Control<'a>, Unwind> {
        match *self.terminator() {
            Terminator::Jump(ref jump) => self.jump(heap, jump.to, &self.read_all(&jump.args))?,
            Terminator::If(test, yes, no) => {
                self.jump(heap, if heap.truth(self.read(test))? { yes } else { no }, &[])?;
            }
            Terminator::Switch(ref switch) => {
                self.go_to(switch.origin);
                self.jump(heap, choose(switch, heap.int(self.read(switch.scrutinee))?)?, &[])?;
            }
            Terminator::Apply(ref apply) => return self.apply(heap, apply),
            Terminator::Return(ref words) => {
                let result = self.pack(heap, words);
                self.leave();
                return Ok(Control::Return(result));
            }
            Terminator::Raise(exception, _, origin) => {
                let code = self.go_to(origin).code;
                let value = self.read(exception);
                return Ok(match exception {
                    Simple::Var(var) if self.linked().caught.contains(&(code.index, var)) => {
                        Control::Reraise(value)
                    }
                    _ => Control::Raise(value),
                });
            }
            Terminator::Invalid(message, origin) => {
                self.go_to(origin);
                let message = message.map(|name| self.linked().program[name].clone());
                return Err(FaultKind::invalid(message).into());
            }
        }
        Ok(Control::Step)
    }

    fn apply(&mut self, heap: &mut Heap, apply: &Apply) -> Result<Control<'a>, Unwind> {
        self.go_to(apply.origin);
        let linked = self.linked();
        let (signature, result) =
            (&linked.program[apply.signature], &linked.results[apply.signature]);
        let tail = apply.returns.is_none().then_some(result);
        let next = match apply.callee {
            Callee::Indirect(callee) if !self.takes(heap, self.read(callee), signature)? => {
                return Err(FaultKind::WrongClosure.into());
            }
            Callee::Unknown(callee) | Callee::Indirect(callee) => {
                let words =
                    |group| signature.words_before(group)..signature.words_before(group + 1);
                let args = (0..signature.arity()).map(|it| self.pack(heap, &apply.args[words(it)]));
                let args =
                    Some(Arguments { values: args.collect(), spreads: signature.has_list() });
                let callee = self.read(callee);
                return Ok(Control::Call(Call { callee, args, result, tail }));
            }
            Callee::Effect(op) => return Ok(Control::Effect(op, self.read_all(&apply.args), tail)),
            Callee::Force => {
                let callee = self.read(apply.args[0]);
                return Ok(Control::Call(Call { callee, args: None, result, tail }));
            }
            Callee::Direct(code, closure) => {
                let closure = closure.map_or(Value::UNIT, |closure| self.read(closure));
                heap.lifetime(closure)?;
                if linked.program[code].group.is_some() {
                    self.closure_of(heap, code, closure)?;
                }
                Control::Enter(self.code_ref(code), closure, self.read_all(&apply.args))
            }
            Callee::Host(callee, hint) => {
                let (args, kind) = (self.read_all(&apply.args), signature.results()[0]);
                let result = heap.call_host(&linked.hosts[&callee], &args, kind)?;
                heap.check_hint(result, hint)?;
                Control::Return(result)
            }
        };
        if tail.is_some() {
            self.leave();
        }
        Ok(next)
    }

    /// Goes to `cont`. A product among the arguments stands for its words.
    fn jump(&mut self, heap: &Heap, cont: Cont, args: &[Value]) -> Result<(), FaultKind> {
        let top = self.go_to(Origin::NONE);
        (top.cont, top.done) = (cont, 0);
        let words = args.iter().flat_map(|arg| match *arg {
            Value::Product(id) => &*heap[id].fields,
            _ => std::slice::from_ref(arg),
        });
        let params = &self.function()[cont].params;
        params.iter().zip(words).try_for_each(|(&param, &word)| self.bind(heap, param, word))
    }

    /// One word as it is, and any other number as a product.
    fn pack(&self, heap: &mut Heap, words: &[Simple]) -> Value {
        if let [only] = *words { self.read(only) } else { heap.product(self.read_all(words)) }
    }
}

/// The stack.
impl<'a> Flambda<'a> {
    pub(crate) fn new(programs: &'a [Linked]) -> Self {
        Self { programs, stack: Stack::new() }
    }

    /// Makes `origin` the position that a fault will report, unless it has no source position.
    fn go_to(&mut self, origin: Origin) -> &mut Activation {
        let top = self.stack.top_mut();
        if origin != Origin::NONE {
            top.origin = origin;
        }
        top
    }

    fn linked(&self) -> &'a Linked {
        &self.programs[self.stack.top().code.linked as usize]
    }

    fn function(&self) -> &'a Function {
        &self.linked().program[Code::new(self.stack.top().code.index as usize)]
    }

    fn terminator(&self) -> &'a Terminator {
        &self.function()[self.stack.top().cont].terminator
    }

    fn code_ref(&self, code: Code) -> CodeRef {
        CodeRef { index: code.index() as u32, ..self.stack.top().code }
    }

    fn bind(&mut self, heap: &Heap, var: Var, value: Value) -> Result<(), FaultKind> {
        self.stack[var.index()] = value;
        heap.check_hint(value, self.function()[var].hint)
    }

    fn read(&self, operand: Simple) -> Value {
        match operand {
            Simple::Var(var) => self.stack[var.index()],
            Simple::Literal(number) => Value::Number(number),
            Simple::Symbol(symbol) => Value::Object(self.linked().statics[symbol]),
        }
    }

    fn read_all(&self, operands: &[Simple]) -> Vec<Value> {
        operands.iter().map(|&operand| self.read(operand)).collect()
    }
}

/// The record in `value`, whose word at `index` must be of `kind`.
fn record(heap: &Heap, value: Value, index: u32, kind: Kind) -> Result<Ref, FaultKind> {
    let record = heap.object(value, Shape::Closure)?;
    match (&heap[record].sort, heap[record].fields.get(index as usize)) {
        (Sort::Closure(_), Some(word)) if word.kind() == Some(kind) => Ok(record),
        _ => Err(FaultKind::WrongClosure),
    }
}

fn choose(switch: &Switch, number: i64) -> Result<Cont, FaultKind> {
    let arm = switch.arms.get(switch.arms.partition_point(|arm| arm.high < number));
    let target = arm.filter(|arm| arm.low <= number).map(|arm| arm.to);
    target.or(switch.default).ok_or(FaultKind::NoCase)
}
