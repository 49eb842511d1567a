//! Inlines the base case of a function that recurses more than once into each of its calls of itself.
//!
//! At least half the calls of such a function are the leaves of a tree, and only test their arguments
//! and return. A copy of that test in front of the call saves those calls, and costs the others little.

use midspan_base::{Effects, Id, IdMap, Inline, Prim, Shape};
use midspan_flambda::{
    Apply, Binding, Callee, Cfg, Code, Cont, Continuation, Function, Inlined, Jump, Op, Origin,
    OriginInfo, Program, Simple, Simples, Terminator, Var,
};
use rustc_hash::FxHashMap;

/// The most bindings and jumps before the test, and likewise between the test and the return.
const MAX_STEPS: usize = 6;
/// The most tests for ints before the test.
const MAX_GUARDS: usize = 2;
/// A function that calls itself in more places is left alone.
const MAX_CALLS: usize = 4;

/// The way from a function's entry to a return, past one test.
struct BaseCase {
    /// Before that test, the continuations up to each test for an int, whose failure is rare.
    guards: Vec<Vec<Cont>>,
    /// The continuations up to the one that tests.
    head: Vec<Cont>,
    /// Whether the test holds in the base case.
    holds: bool,
    /// The continuations from there to the one that returns.
    tail: Vec<Cont>,
}

pub(crate) fn inline(program: &mut Program) {
    for code in (0..program.functions.len()).map(Code::new) {
        let function = &program.functions[code];
        let mut calls: Vec<_> = function
            .conts
            .iter()
            .filter(|(_, cont)| recurs(cont, code))
            .map(|(id, _)| id)
            .collect();
        if calls.is_empty() || function.inline == Inline::Never {
            continue;
        }
        let is_rare = Cfg::new(function).rare(function);
        calls.retain(|&call| !is_rare[call]);
        let base = BaseCase::of(function, &is_rare).filter(|_| calls.len() <= MAX_CALLS);
        let Some(base) = base else { continue };
        // A function that starts with a jump has had a tail call of itself turned into a loop.
        if calls.len() == 1 && base.guards.first().unwrap_or(&base.head).len() == 1 {
            continue;
        }
        let (original, mut changed) = (function.clone(), function.clone());
        calls.into_iter().for_each(|call| base.inline(program, &original, &mut changed, call));
        program.functions[code] = changed;
    }
}

/// Whether `cont` ends in a call of `code` that returns to it.
fn recurs(cont: &Continuation, code: Code) -> bool {
    matches!(&cont.terminator, Terminator::Apply(apply) if apply.returns.is_some()
        && apply.inline != Inline::Never
        && matches!(apply.callee, Callee::Direct(callee, _) if callee == code))
}

/// The continuations from `start` up to one that ends in no jump, if they are short and change nothing.
fn straight_line(function: &Function, start: Cont) -> Option<Vec<Cont>> {
    let is_harmless = |binding: &Binding| {
        matches!(binding.op, Op::Prim(_) | Op::Slot(..) | Op::Load(_))
            && matches!(binding.op.effects(), Effects::Pure | Effects::Reads)
    };
    let (mut line, mut next, mut steps) = (Vec::new(), start, 0);
    loop {
        let cont = &function[next];
        steps += cont.bindings.len();
        if steps > MAX_STEPS || !cont.bindings.iter().all(is_harmless) {
            return None;
        }
        line.push(next);
        match cont.terminator {
            Terminator::Jump(Jump { to, trap: None, .. }) => (next, steps) = (to, steps + 1),
            _ => return Some(line),
        }
    }
}

impl BaseCase {
    fn of(function: &Function, is_rare: &IdMap<Cont, bool>) -> Option<Self> {
        let end = |line: &[Cont]| &function[line[line.len() - 1]].terminator;
        let (mut guards, mut head) = (Vec::new(), straight_line(function, Cont::ENTRY)?);
        while let Terminator::If(_, then, otherwise) = *end(&head)
            && is_rare[otherwise]
            && guards.len() < MAX_GUARDS
        {
            guards.push(std::mem::replace(&mut head, straight_line(function, then)?));
        }
        let Terminator::If(_, then, otherwise) = *end(&head) else { return None };
        let (holds, tail) =
            [(true, then), (false, otherwise)].into_iter().find_map(|(holds, arm)| {
                let tail = straight_line(function, arm)?;
                matches!(end(&tail), Terminator::Return(_)).then_some((holds, tail))
            })?;
        Some(Self { guards, head, holds, tail })
    }

    /// Puts the test in front of the call that ends `at`.
    fn inline(
        &self,
        program: &mut Program,
        original: &Function,
        function: &mut Function,
        mut at: Cont,
    ) {
        let Terminator::Apply(mut apply) = function[at].terminator.clone() else {
            unreachable!("it ends in a call")
        };
        let Apply { callee: Callee::Direct(_, closure), returns: Some(returns), origin, .. } =
            *apply
        else {
            unreachable!("it calls itself, and waits for the result")
        };
        let mut values: FxHashMap<_, _> = original.closure.zip(closure).into_iter().collect();
        values.extend(original[Cont::ENTRY].params.iter().copied().zip(apply.args.iter().copied()));
        let mut copy = Instance { program, original, function, values, call: origin };

        let [base, call] = [(); 2].map(|()| copy.function.conts.alloc(Continuation::new([])));
        for guard in &self.guards {
            let condition = copy.line(guard, at)[0];
            let test = copy.function[at].bindings.last().filter(|it| condition == it.var.into());
            if test.is_some_and(|it| {
                it.op == Op::Prim(Prim::Is(Shape::Int)) && copy.function.is_int(it.args[0])
            }) {
                copy.values
                    .values_mut()
                    .filter(|it| **it == condition)
                    .for_each(|it| *it = Simple::int(1));
                copy.function[at].bindings.pop();
                continue;
            }
            let next = copy.function.conts.alloc(Continuation::new([]));
            copy.function[at].terminator = Terminator::If(condition, next, call);
            at = next;
        }
        let condition = copy.line(&self.head, at)[0];
        let args = copy.line(&self.tail, base);
        let (then, otherwise) = if self.holds { (base, call) } else { (call, base) };
        function[at].terminator = Terminator::If(condition, then, otherwise);
        function[base].terminator = Terminator::Jump(Jump { to: returns, args, trap: None });

        // The call gets a continuation of its own, since two paths now meet at the old one.
        let results = function[returns].params.clone().into_iter();
        let results: Vec<_> = results.map(|result| function.vars.alloc(function[result])).collect();
        let args = results.iter().map(|&result| result.into()).collect();
        let after = function.conts.alloc(Continuation::new(results));
        function[after].terminator = Terminator::Jump(Jump { to: returns, args, trap: None });
        apply.returns = Some(after);
        function[call].terminator = Terminator::Apply(apply);
    }
}

/// One copy of a base case.
struct Instance<'a> {
    program: &'a mut Program,
    original: &'a Function,
    function: &'a mut Function,
    /// What stands for each variable of the original.
    values: FxHashMap<Var, Simple>,
    call: Origin,
}

impl Instance<'_> {
    fn value(&self, operand: Simple) -> Simple {
        operand.as_var().and_then(|var| self.values.get(&var).copied()).unwrap_or(operand)
    }

    /// Adds the bindings of `line` to `target`, and gives the operands of its last terminator.
    fn line(&mut self, line: &[Cont], target: Cont) -> Simples {
        let (original, mut operands) = (self.original, Simples::new());
        for cont in line.iter().map(|&cont| &original[cont]) {
            self.values.extend(cont.params.iter().copied().zip(operands.drain(..)));
            for binding in &cont.bindings {
                let args = binding.args.iter().map(|&arg| self.value(arg)).collect();
                let (var, origin) =
                    (self.function.vars.alloc(original[binding.var]), self.origin(binding.origin));
                self.function[target].bindings.push(Binding { var, args, origin, ..*binding });
                self.values.insert(binding.var, var.into());
            }
            cont.terminator.for_each_operand(|&operand| operands.push(self.value(operand)));
        }
        operands
    }

    /// `origin`, inside the call. A backtrace then has the frame that the call would have had.
    fn origin(&mut self, origin: Origin) -> Origin {
        let OriginInfo { span, inlined } = self.program[origin];
        let inlined = match inlined {
            Some(Inlined { callee, call }) => {
                Inlined { callee, call: midspan_base::descend(|| self.origin(call)) }
            }
            None => Inlined { callee: self.original.name, call: self.call },
        };
        self.program.add_origin(OriginInfo { span, inlined: Some(inlined) })
    }
}
