//! Runs a mutant on the checked engines, and then checks that the heap and the runtime are undamaged.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use midspan::host::{Context, FaultKind, Handle, Unwind, Value, View};
use midspan::lambda::Shape;
use midspan::{Level, Limits, Options, Program, RunError, Runtime, RuntimeOptions, Target};

use super::Fate;
use crate::behaviour::HAS_NATIVE;
use crate::source::{Ir, Source};
use crate::trace::Trace;

/// A good program that uses the heap, a region, the stack, traps and thunks, and gives 36.
static AFTERWARDS: LazyLock<Program> = LazyLock::new(|| afterwards(Target::Bytecode));
static AFTERWARDS_NATIVELY: LazyLock<Program> = LazyLock::new(|| afterwards(Target::CheckedNative));

fn afterwards(target: Target) -> Program {
    let text = "(unit afterwards
      (letrec ((list (fn (n) (if n (block.0 (lazy n) (apply list (int.sub n 1))) 0)))
               (sum (fn (l a) (if l (apply (apply sum (field.1 l)) (int.add a (force (field.0 l))))
                                    (raise a)))))
        (region (opaque.value (floats :local 1.5 1.5 1.5 1.5 1.5 1.5)) 0)
        (try (apply sum (apply list 8) 0) (with total total))))";
    let compiler = Source::new(Ir::Lambda, text).compiler(Options::new().target(target));
    compiler.and_then(|mut compiler| compiler.compile()).expect("the program is good")
}

pub(super) fn limits(fuel: Option<u64>) -> Limits {
    let mut limits = Limits::default();
    (limits.heap, limits.stack, limits.fuel) = (256 << 10, 16 << 10, fuel);
    limits
}

pub(super) const FUEL: u64 = 50_000;

/// How a run ended, with a digest of its value.
#[derive(Debug, PartialEq)]
enum End {
    Unlinked,
    Exit(i32),
    Value(u64),
    Raise(u64),
    Fault(FaultKind),
}

impl End {
    fn fate(&self) -> Fate {
        match self {
            Self::Unlinked => Fate::Refused,
            Self::Value(_) | Self::Raise(_) | Self::Exit(_) => Fate::Finished,
            Self::Fault(FaultKind::Limit(_) | FaultKind::OutOfMemory) => Fate::Limited,
            Self::Fault(_) => Fate::Faulted,
        }
    }
}

pub(super) fn check(mutant: &Source) -> Result<Fate, String> {
    check_level(mutant, Level::O2)?;
    check_level(mutant, Level::O0)
}

fn check_level(mutant: &Source, level: Level) -> Result<Fate, String> {
    let compile = |target| {
        let compiler = mutant.compiler(Options::new().level(level).target(target));
        compiler.and_then(|mut it| it.compile()).map_err(|it| mutant.render(&it))
    };
    let (program, target) = (compile(Target::Bytecode)?, Target::Bytecode);
    let stressed = |fuel| RuntimeOptions::new().limits(limits(fuel)).gc_stress(true);
    let end = run(mutant, (&program, target), stressed(Some(FUEL)))?;
    // Without fuel the interpreter is other code, which only a program that ends can test.
    if end.fate() != Fate::Limited {
        let calm = run(mutant, (&program, target), RuntimeOptions::new().limits(limits(None)))?;
        if calm != end && calm.fate() != Fate::Limited {
            return Err(format!("at {level:?}, {end:?} under stress but {calm:?} without"));
        }
    }
    if end.fate() != Fate::Limited && HAS_NATIVE {
        let target = Target::CheckedNative;
        let native = run(mutant, (&compile(target)?, target), stressed(None))?;
        // Of two wrong operands, either may be named.
        let is_wrong_shape = |end: &End| matches!(end, End::Fault(FaultKind::WrongShape { .. }));
        // The VM tests that a `switch` has an int only where it indexes a table.
        let is_no_int =
            matches!(native, End::Fault(FaultKind::WrongShape { expected: Shape::Int, .. }));
        let agree = native == end || is_no_int || is_wrong_shape(&native) && is_wrong_shape(&end);
        if !agree && native.fate() != Fate::Limited {
            return Err(format!("at {level:?}, {end:?} on the VM but {native:?} natively"));
        }
    }
    Ok(end.fate())
}

fn run(
    mutant: &Source,
    (program, target): (&Program, Target),
    options: RuntimeOptions,
) -> Result<End, String> {
    let (start, good): (fn(_, _) -> _, _) = match target {
        Target::Bytecode => (Runtime::checked, &AFTERWARDS),
        _ => (Runtime::checked_native, &AFTERWARDS_NATIVELY),
    };
    let (mut runtime, reuse) =
        (start(Trace::default().hosts(), options), |it: &mut _| reuse(it, good));
    let result = runtime.run(program);
    runtime.set_limits(Limits::default());
    let (end, root) = match result {
        Ok(()) => (End::Value as fn(_) -> _, runtime.enter(|cx| cx.root(cx.export("main")?))),
        Err(RunError::Unwind(Unwind::Raise(it))) => {
            (End::Raise as _, runtime.enter(|cx| cx.root(cx.load(it.value())?)))
        }
        Err(RunError::Unwind(Unwind::Fault(fault))) => {
            fault.render(&mutant.sources);
            return reuse(&mut runtime).map(|()| End::Fault(fault.kind().clone()));
        }
        Err(RunError::Unwind(Unwind::Exit(status))) => {
            return reuse(&mut runtime).map(|()| End::Exit(status));
        }
        Err(_) => return reuse(&mut runtime).map(|()| End::Unlinked),
    };
    let root = root.map_err(|error: Unwind| format!("the result is lost: {error}"))?;
    let look = |runtime: &mut Runtime| {
        runtime.enter(|cx| Ok(digest(cx.get(cx.load(&root)?)))).map_err(|it: Unwind| it.to_string())
    };
    let before = look(&mut runtime)?;
    reuse(&mut runtime)?;
    if look(&mut runtime)? != before {
        return Err("a collection changed the result".into());
    }
    runtime.set_limits(limits(Some(FUEL / 10)));
    // What the host does with the result may fail as it likes.
    let _ = runtime.enter(|cx| cx.load(&root).and_then(|result| provoke(cx, result)));
    reuse(&mut runtime)?;
    Ok(end(before))
}

/// Wakes the code that a result holds.
fn provoke(cx: &mut Context<'_>, result: Handle<'_>) -> Result<(), Unwind> {
    cx.force_deep(result)?;
    cx.call_with(result, &[result, result]).map(drop)
}

/// Collects, and runs a good program.
fn reuse(runtime: &mut Runtime, good: &Program) -> Result<(), String> {
    runtime.set_limits(Limits::default());
    let collect = |cx: &mut Context<'_>| cx.collect_minor().and_then(|()| cx.collect_major());
    let mut attempt = || -> Result<i64, RunError> {
        runtime.enter(collect)?;
        runtime.run(good)?;
        Ok(runtime.enter(|cx| cx.int(cx.export("afterwards")?))?)
    };
    match attempt() {
        Ok(36) => Ok(()),
        other => Err(format!("afterwards, a good program gave {other:?}")),
    }
}

/// A hash of all that `value` reaches, whatever its addresses.
fn digest(value: Value<'_>) -> u64 {
    let (mut hasher, mut seen, mut pending) = (DefaultHasher::new(), HashSet::new(), vec![value]);
    while let Some(value) = pending.pop() {
        match value.view() {
            View::Block(_) | View::Thunk(Some(_)) if !seen.insert(value.identity()) => {}
            View::Block(block) => {
                (block.tag, block.fields.len()).hash(&mut hasher);
                pending.extend(block.fields);
            }
            View::Thunk(Some(result)) => pending.push(result),
            _ => value.to_string().hash(&mut hasher),
        }
    }
    hasher.finish()
}
