//! Turns a `perform` into a call, where its handler would resume it at once.
//!
//! A handler's `performed` function gets a **shortcut**: a copy that runs on the stack of the code
//! that performs, and returns the value that the original would resume with. On any other path it
//! performs after all, before it has changed anything. A `perform` then tests the code of the
//! innermost handler, so a shortcut is right however deep the call and whoever resumes.

use midspan_base::{EffectOp, Effects, Id, IdMap, Inline, Kind, Prim, Shape, Signature};
use midspan_flambda::{
    Apply, Callee, Cfg, Code, Cont, Continuation, Function, Op, Program, Simple, Simples, Static,
    Terminator, Var,
};
use rustc_hash::FxHashMap;

use crate::body;
use crate::log::{Log, Transformation};

/// The most handlers that a `perform` tests for, and the size of the largest.
const MAX_SHORTCUTS: usize = 4;
const MAX_SIZE: usize = 200;

/// Gives the functions that have changed or are new, if there are any.
pub(crate) fn add_shortcuts(program: &mut Program, log: &mut Log) -> Option<IdMap<Code, bool>> {
    let old = program.functions.len();
    let mut handlers: Vec<_> =
        program.functions.iter().flat_map(|(_, it)| installed_by(program, it)).collect();
    handlers.sort_unstable();
    handlers.dedup();
    let shortcuts: Vec<_> = handlers
        .into_iter()
        .filter_map(|handler| Some((handler, shortcut(program, handler)?)))
        .take(MAX_SHORTCUTS)
        .collect();
    if shortcuts.is_empty() {
        return None;
    }
    let chooser = chooser(program, &shortcuts);
    let mut changed = IdMap::filled(program.functions.len(), true);
    for code in (0..old).map(Code::new) {
        let ends = program[code].conts.iter_mut().map(|(_, cont)| &mut cont.terminator);
        let mut count = 0;
        for end in ends {
            if let Terminator::Apply(call) = end
                && call.callee == Callee::Effect(EffectOp::Perform)
            {
                (call.callee, count) = (Callee::Direct(chooser, None), count + 1);
            }
        }
        changed[code] = count > 0;
        log.add(Transformation::PerformAsCall, count);
    }
    Some(changed)
}

/// The known `performed` functions of the handlers that `function` installs.
fn installed_by(program: &Program, function: &Function) -> Vec<Code> {
    let conts = || function.conts.iter().map(|(_, cont)| cont);
    let operands: Vec<_> = conts()
        .filter_map(|cont| cont.terminator.as_apply())
        .filter(|call| matches!(call.callee, Callee::Effect(EffectOp::Handle | EffectOp::Rehandle)))
        .filter_map(|call| call.args.last().copied())
        .collect();
    if operands.is_empty() {
        return Vec::new();
    }
    let made: FxHashMap<Var, Code> = conts()
        .flat_map(|cont| &cont.bindings)
        .filter_map(|binding| match binding.op {
            Op::Closures(group) => Some((binding.var, program[group].members[0])),
            Op::Sibling(_, code) => Some((binding.var, code)),
            _ => None,
        })
        .collect();
    let code = |operand| match operand {
        Simple::Var(var) => made.get(&var).copied(),
        Simple::Symbol(symbol) if let Static::Closure(code) = program[symbol] => Some(code),
        _ => None,
    };
    operands.into_iter().filter_map(code).collect()
}

/// What a continuation of a handler does on the paths from it.
#[derive(Clone, Copy, PartialEq)]
enum Course {
    /// Every path resumes in tail position, with no call and no other use of the continuation.
    Resumes,
    /// It changes nothing, and some path goes on to resume like that.
    Tests,
    Other,
}

/// The value or the exception that `end` resumes `continuation` with, as a way to leave a function.
fn resumption(end: &Terminator, continuation: Var) -> Option<Terminator> {
    let call = end.as_apply().filter(|call| call.returns.is_none())?;
    let (&[resumed, value, _], ours) = (&call.args[..], continuation.into()) else { return None };
    match call.callee {
        _ if resumed != ours || value == ours => None,
        Callee::Effect(EffectOp::Resume) => Some(Terminator::Return(Simples::from_elem(value, 1))),
        Callee::Effect(EffectOp::ResumeRaise) => Some(Terminator::Raise(value, None, call.origin)),
        _ => None,
    }
}

/// A loop counts as [`Course::Other`], since its header has not been judged when its end is.
fn courses(function: &Function, continuation: Var) -> IdMap<Cont, Course> {
    let mut courses = IdMap::filled(function.conts.len(), Course::Other);
    for &id in Cfg::new(function).order().iter().rev() {
        let Continuation { bindings, terminator, .. } = &function[id];
        let mut is_plain = bindings.iter().all(|it| {
            it.op != Op::BeginRegion
                && it.region.is_none()
                && !it.args.contains(&continuation.into())
        });
        if is_plain && resumption(terminator, continuation).is_some() {
            courses[id] = Course::Resumes;
            continue;
        }
        is_plain &= match terminator {
            Terminator::Jump(jump) => jump.trap.is_none(),
            other => matches!(other, Terminator::If(..) | Terminator::Switch(_)),
        };
        terminator.for_each_operand(|&operand| is_plain &= operand != continuation.into());
        let mut next = Vec::new();
        terminator.for_each_target(|to| next.push(courses[to]));
        if is_plain && next.iter().any(|&it| it != Course::Other) {
            if next.iter().all(|&it| it == Course::Resumes) {
                courses[id] = Course::Resumes;
            } else if bindings.iter().all(|it| it.op.effects() < Effects::Writes) {
                courses[id] = Course::Tests;
            }
        }
    }
    courses
}

/// Adds the shortcut of `handler`, which takes the operands of `perform` and then the handler.
fn shortcut(program: &mut Program, handler: Code) -> Option<Code> {
    let source = &program[handler];
    let &[_, continuation] = &source[Cont::ENTRY].params[..] else { return None };
    let is_fit = program[source.signature] == Signature::uniform(2)
        && source.region.is_none()
        && source.inline != Inline::Never
        && body::size(source) <= MAX_SIZE;
    let courses = is_fit.then(|| courses(source, continuation))?;
    if courses[Cont::ENTRY] == Course::Other {
        return None;
    }
    let mut function = Function { group: None, ..source.clone() };
    // The variable of the continuation is free to be `otherwise`.
    let slow = Apply::tail(
        Callee::Effect(EffectOp::Perform),
        function.signature,
        function[Cont::ENTRY].received(),
    );
    for (id, cont) in function.conts.iter_mut() {
        if courses[id] == Course::Other {
            (cont.bindings, cont.terminator) = (Vec::new(), Terminator::Apply(slow.clone().into()));
        } else if let Some(end) = resumption(&cont.terminator, continuation) {
            cont.terminator = end;
        }
    }
    let closure = function.closure.take().unwrap_or_else(|| function.temporary(Kind::Value));
    function[Cont::ENTRY].params.push(closure);
    function.signature = program.signature(Signature::uniform(3));
    Some(program.functions.alloc(function))
}

/// Adds the function that stands for `perform`.
fn chooser(program: &mut Program, shortcuts: &[(Code, Code)]) -> Code {
    let [two, three] = [2, 3].map(|arity| program.signature(Signature::uniform(arity)));
    let mut function = Function::new(two);
    function[Cont::ENTRY].params = [(); 2].map(|()| function.temporary(Kind::Value))[..].into();
    let operands = function[Cont::ENTRY].received();
    let call = |function: &mut Function, callee, signature, args| {
        let terminator = Terminator::Apply(Apply::tail(callee, signature, args).into());
        function.conts.alloc(Continuation { terminator, ..Continuation::new([]) })
    };
    let handler = Simple::from(function.append(Cont::ENTRY, Op::Handler, Simples::new()));
    let test = |function: &mut Function, cont, op, [then, otherwise]: [Cont; 2]| {
        let holds = function.append(cont, op, Simples::from_elem(handler, 1));
        function[cont].terminator = Terminator::If(holds.into(), then, otherwise);
    };
    let slow = call(&mut function, Callee::Effect(EffectOp::Perform), two, operands.clone());
    let mut next = slow;
    for &(code, shortcut) in shortcuts {
        let args = operands.iter().copied().chain([handler]).collect();
        let quick = call(&mut function, Callee::Direct(shortcut, None), three, args);
        let cont = function.conts.alloc(Continuation::new([]));
        test(&mut function, cont, Op::HasCode(code), [quick, next]);
        next = cont;
    }
    test(&mut function, Cont::ENTRY, Op::Prim(Prim::Is(Shape::Closure)), [next, slow]);
    program.functions.alloc(function)
}
