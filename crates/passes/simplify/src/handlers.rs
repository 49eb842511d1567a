//! Turns a `perform` into a call, where its handler would resume it at once.
//!
//! A handler's `performed` function gets a **stand-in**: a copy that runs on the stack of the code
//! that performs, and returns the value that the original would resume with. Where the original would
//! forward the effect, the stand-in tries the next handler out. On any other path it performs after
//! all, before it has changed anything. A `perform` tests the code of each handler, so a stand-in is
//! right however deep the call and whoever resumes.

use midspan_base::{
    EffectOp, Effects, Id, IdMap, Inline, IntOp, IntType, Kind, Literal, Prim, Shape, Signature,
};
use midspan_flambda::{
    Apply, Callee, Cfg, Code, Cont, Continuation, Function, Op, Program, Simple, Simples, Static,
    Terminator, Var,
};
use rustc_hash::FxHashMap;

use crate::body;
use crate::log::{Log, Transformation};

/// The most handlers that a `perform` tests for, and the size of the largest.
const MAX_STAND_INS: usize = 4;
const MAX_SIZE: usize = 200;

/// Gives the functions that have changed or are new, if there are any.
pub(crate) fn add_stand_ins(program: &mut Program, log: &mut Log) -> Option<IdMap<Code, bool>> {
    let old = program.functions.len();
    let mut handlers: Vec<_> =
        program.functions.iter().flat_map(|(_, it)| installed_by(program, it)).collect();
    handlers.sort_unstable();
    handlers.dedup();
    let mut handlers: Vec<_> =
        handlers.into_iter().filter_map(|code| Some((code, courses(program, code)?))).collect();
    // A handler that only forwards is worth a test only on the way to one that resumes.
    let never_resumes = |(_, courses): &(Code, IdMap<Cont, Course>)| {
        courses.iter().all(|(_, &course)| course != Course::Resumes)
    };
    handlers.sort_by_cached_key(never_resumes);
    handlers.truncate(MAX_STAND_INS);
    if handlers.first().is_none_or(never_resumes) {
        return None;
    }

    let search = program.signature(signature(&[Kind::Value, Kind::Value, Kind::I64]));
    let search = program.functions.alloc(Function::new(search));
    let stand_ins: Vec<_> = handlers
        .iter()
        .map(|(handler, courses)| (*handler, stand_in(program, *handler, courses, search)))
        .collect();
    program[search] = chooser(program, &stand_ins, true);
    let chooser = chooser(program, &stand_ins, false);
    let chooser = program.functions.alloc(chooser);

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

/// From words of these kinds to a value.
fn signature(params: &[Kind]) -> Signature {
    Signature::new(params.iter().map(|&kind| [kind]), [Kind::Value])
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
    /// It changes nothing, and forwards the effect in tail position.
    Forwards,
    /// It changes nothing, and some path goes on to one of those.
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

/// The course of each continuation of `handler`, if it can have a stand-in. A loop counts as
/// [`Course::Other`], since its header has not been judged when its end is.
fn courses(program: &Program, handler: Code) -> Option<IdMap<Cont, Course>> {
    let function = &program[handler];
    let &[_, continuation] = &function[Cont::ENTRY].params[..] else { return None };
    if program[function.signature] != Signature::uniform(2)
        || function.region.is_some()
        || function.inline == Inline::Never
        || body::size(function) > MAX_SIZE
    {
        return None;
    }
    let forwards = |call: &Apply| {
        call.callee == Callee::Effect(EffectOp::Forward)
            && call.returns.is_none()
            && call.args.starts_with(&function[Cont::ENTRY].received())
    };
    let mut courses = IdMap::filled(function.conts.len(), Course::Other);
    for &id in Cfg::new(function).order().iter().rev() {
        let Continuation { bindings, terminator, .. } = &function[id];
        let is_movable = bindings.iter().all(|it| {
            !matches!(it.op, Op::BeginRegion | Op::Handler)
                && it.region.is_none()
                && !it.args.contains(&continuation.into())
        });
        let changes_nothing = bindings.iter().all(|it| it.op.effects() < Effects::Writes);
        let mut is_branch = match terminator {
            Terminator::Jump(jump) => jump.trap.is_none(),
            other => matches!(other, Terminator::If(..) | Terminator::Switch(_)),
        };
        terminator.for_each_operand(|&operand| is_branch &= operand != continuation.into());
        let mut next = Vec::new();
        terminator.for_each_target(|to| next.push(courses[to]));
        courses[id] = match terminator.as_apply() {
            _ if !is_movable => Course::Other,
            Some(_) if resumption(terminator, continuation).is_some() => Course::Resumes,
            Some(call) if changes_nothing && forwards(call) => Course::Forwards,
            _ if !is_branch || next.iter().all(|&it| it == Course::Other) => Course::Other,
            _ if next.iter().all(|&it| it == Course::Resumes) => Course::Resumes,
            _ if changes_nothing => Course::Tests,
            _ => Course::Other,
        };
    }
    (courses[Cont::ENTRY] != Course::Other).then_some(courses)
}

/// Adds the stand-in of `handler`. It takes the operands of `perform`, the handler and its distance.
fn stand_in(
    program: &mut Program,
    handler: Code,
    courses: &IdMap<Cont, Course>,
    search: Code,
) -> Code {
    let mut function = Function { group: None, ..program[handler].clone() };
    // The variable of the continuation is free to be `otherwise`.
    let (operands, continuation) =
        (function[Cont::ENTRY].received(), function[Cont::ENTRY].params[1]);
    let closure = function.closure.take().unwrap_or_else(|| function.temporary(Kind::Value));
    let distance = function.temporary(Kind::I64);
    function[Cont::ENTRY].params.extend([closure, distance]);
    for (id, &course) in courses.iter() {
        let call = match course {
            Course::Tests => continue,
            Course::Resumes => {
                let end = &mut function[id].terminator;
                resumption(end, continuation).into_iter().for_each(|new| *end = new);
                continue;
            }
            Course::Forwards => {
                function[id].bindings.clear();
                let add = Op::Prim(Prim::Int(IntType::I64, IntOp::Add));
                let next = function.append(
                    id,
                    add,
                    [distance.into(), Simple::Literal(Literal::I64(1))][..].into(),
                );
                let args = operands.iter().copied().chain([next.into()]).collect();
                Apply::tail(Callee::Direct(search, None), program[search].signature, args)
            }
            Course::Other => {
                function[id].bindings.clear();
                Apply::tail(Callee::Effect(EffectOp::Perform), function.signature, operands.clone())
            }
        };
        function[id].terminator = Terminator::Apply(call.into());
    }
    function.signature =
        program.signature(signature(&[Kind::Value, Kind::Value, Kind::Value, Kind::I64]));
    program.functions.alloc(function)
}

/// The function that stands for `perform`. A search also takes the distance of the handler to try.
fn chooser(program: &mut Program, stand_ins: &[(Code, Code)], is_search: bool) -> Function {
    let kinds = &[Kind::Value, Kind::Value, Kind::I64][..2 + usize::from(is_search)];
    let mut function = Function::new(program.signature(signature(kinds)));
    function[Cont::ENTRY].params = kinds.iter().map(|&kind| function.temporary(kind)).collect();
    let mut operands = function[Cont::ENTRY].received();
    let distance = if is_search { operands.remove(2) } else { Simple::Literal(Literal::I64(0)) };
    let call = |function: &mut Function, call: Apply| {
        let terminator = Terminator::Apply(call.into());
        function.conts.alloc(Continuation { terminator, ..Continuation::new([]) })
    };
    let handler = function.append(Cont::ENTRY, Op::Handler, Simples::from_elem(distance, 1)).into();
    let (perform, two) =
        (Callee::Effect(EffectOp::Perform), program.signature(Signature::uniform(2)));
    let slow = call(&mut function, Apply::tail(perform, two, operands.clone()));
    let mut next = slow;
    for &(code, stand_in) in stand_ins {
        let args = operands.iter().copied().chain([handler, distance]).collect();
        let mut quick =
            Apply::tail(Callee::Direct(stand_in, None), program[stand_in].signature, args);
        if is_search {
            quick.inline = Inline::Always;
        }
        let (quick, cont) =
            (call(&mut function, quick), function.conts.alloc(Continuation::new([])));
        function.branch_on(cont, Op::HasCode(code), handler, [quick, next]);
        next = cont;
    }
    function.branch_on(Cont::ENTRY, Op::Prim(Prim::Is(Shape::Closure)), handler, [next, slow]);
    function
}
