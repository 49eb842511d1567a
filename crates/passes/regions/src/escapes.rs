//! Escape analysis: whether a call can leave a pointer to its argument behind.
//!
//! An object is followed through the parameters of continuations and of known functions. It
//! escapes as soon as it is stored, returned, raised or given to unknown code.

use midspan_base::{Allocation, Effects, IdMap, Prim};
use midspan_flambda::{
    Binding, Callee, Code, Cont, Continuation, Function, Op, Program, Sig, Simple, Terminator, Var,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many parameters or functions one question may visit. It keeps the analysis linear.
const MAX_VISITED: usize = 32;

/// What one operation does with an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    /// It looks at the object, or changes a field of it.
    Access,
    /// It binds a parameter of this function to the object.
    Passed(Code, Var),
    /// It calls the object, as a closure of this signature.
    Called(Sig),
    Escapes,
}

/// What a function does, apart from what its callees do.
struct Summary {
    /// The uses of each parameter, other than accesses.
    uses: FxHashMap<Var, SmallVec<[Use; 2]>>,
    /// Its callees, or `None` if it calls unknown code or too many functions.
    callees: Option<Vec<Code>>,
    allocates: bool,
}

/// The escape analysis of one program. It looks at a function when it is first asked about it.
#[derive(Default)]
pub struct Escapes {
    summaries: FxHashMap<Code, Summary>,
}

fn accesses(op: Op, operand: usize) -> bool {
    use Prim::*;
    match op {
        Op::Prim(Same) => true,
        Op::Prim(Field(..) | SetField(_) | Get(..) | Set(_) | Unbox(_) | Length | Tag | Is(_))
        | Op::Word(..)
        | Op::HasCode(_) => operand == 0,
        _ => false,
    }
}

fn allocates(binding: &Binding) -> bool {
    match binding.op {
        Op::Prim(prim) => prim.allocation() != Allocation::Nothing,
        other => other.effects() == Effects::Allocates,
    }
}

/// Shows `visit` each use of a variable in `cont`, which belongs to `own`. A use comes with the
/// index of its binding. The terminator counts as one more binding.
pub(crate) fn for_each_use(
    program: &Program,
    own: Code,
    cont: &Continuation,
    mut visit: impl FnMut(Var, Use, usize),
) {
    let mut note = |operand: Simple, how, at| operand.as_var().map(|var| visit(var, how, at));
    for (at, binding) in cont.bindings.iter().enumerate() {
        for (index, &arg) in binding.args.iter().enumerate() {
            note(arg, if accesses(binding.op, index) { Use::Access } else { Use::Escapes }, at);
        }
    }
    let mut note = |operand: Simple, how| _ = note(operand, how, cont.bindings.len());
    let mut pass = |args: &[Simple], code: Code, to: Cont| {
        let params = args.iter().zip(&program[code][to].params);
        params.for_each(|(&arg, &param)| note(arg, Use::Passed(code, param)));
    };
    match &cont.terminator {
        Terminator::Jump(jump) => pass(&jump.args, own, jump.to),
        Terminator::If(condition, ..) => note(*condition, Use::Access),
        Terminator::Apply(apply) => {
            let how = if let Callee::Direct(code, _) = apply.callee {
                pass(&apply.args, code, Cont::ENTRY);
                program[code].closure.map_or(Use::Access, |closure| Use::Passed(code, closure))
            } else {
                apply.args.iter().for_each(|&arg| note(arg, Use::Escapes));
                Use::Called(apply.signature)
            };
            apply.callee.closure().into_iter().for_each(|closure| note(closure, how));
            let extra = apply.unwind.iter().flat_map(|unwind| &unwind.extra);
            extra.for_each(|&extra| note(extra, Use::Escapes));
        }
        other => other.for_each_operand(|&operand| note(operand, Use::Escapes)),
    }
}

impl Summary {
    fn new(program: &Program, code: Code) -> Self {
        let function: &Function = &program[code];
        let conts = || function.conts.iter().map(|(_, cont)| cont);
        let mut is_param = IdMap::filled(function.vars.len(), false);
        let params = conts().flat_map(|cont| &cont.params).chain(&function.closure);
        params.for_each(|&param| is_param[param] = true);
        let mut uses = FxHashMap::<Var, SmallVec<[Use; 2]>>::default();
        for cont in conts() {
            for_each_use(program, code, cont, |var, how, _| {
                if how != Use::Access && is_param[var] {
                    let known = uses.entry(var).or_default();
                    let how = if known.len() < MAX_VISITED { how } else { Use::Escapes };
                    known.extend((!known.contains(&how)).then_some(how));
                }
            });
        }
        let callees =
            conts().filter_map(|cont| cont.terminator.as_apply()).map(|it| match it.callee {
                Callee::Direct(code, _) => Some(code),
                _ => None,
            });
        let callees = callees.collect::<Option<Vec<_>>>().filter(|it| it.len() < MAX_VISITED);
        Self { uses, callees, allocates: conts().flat_map(|cont| &cont.bindings).any(allocates) }
    }
}

impl Escapes {
    fn summary(&mut self, program: &Program, code: Code) -> &Summary {
        self.summaries.entry(code).or_insert_with(|| Summary::new(program, code))
    }

    /// Whether nothing points to an object that `made` it, once a call that uses it so has ended.
    pub(crate) fn is_borrowed(&mut self, program: &Program, made: Op, how: Use) -> bool {
        search(how, |how, onward| match (how, made) {
            (Use::Access, _) => true,
            (Use::Passed(code, param), _) => {
                onward.extend(self.summary(program, code).uses.get(&param).into_iter().flatten());
                true
            }
            // With another signature, a partial application may be made, which holds the closure.
            (Use::Called(signature), Op::Record(code)) if program[code].signature == signature => {
                onward.extend(program[code].closure.map(|closure| Use::Passed(code, closure)));
                true
            }
            (Use::Called(_) | Use::Escapes, _) => false,
        })
    }

    /// Whether no collection can happen during a call of `code`.
    pub(crate) fn is_quiet(&mut self, program: &Program, code: Code) -> bool {
        self.all_reached(program, code, |_, summary| !summary.allocates)
    }

    /// Whether a call of `code` is certain to allocate nothing in its caller's region.
    pub(crate) fn ignores_regions(&mut self, program: &Program, code: Code) -> bool {
        self.all_reached(program, code, |function, _| function.region.is_none())
    }

    /// Whether all the functions that a call of `code` can reach are known, and pass `test`.
    fn all_reached(
        &mut self,
        program: &Program,
        code: Code,
        test: fn(&Function, &Summary) -> bool,
    ) -> bool {
        search(code, |code, onward| {
            let summary = self.summary(program, code);
            onward.extend(summary.callees.iter().flatten());
            summary.callees.is_some() && test(&program[code], summary)
        })
    }
}

/// Whether `holds` is true of `start` and of all that it adds to its list, and those are few.
fn search<T: Copy + PartialEq>(start: T, mut holds: impl FnMut(T, &mut Vec<T>) -> bool) -> bool {
    let (mut pending, mut visited) = (vec![start], Vec::new());
    while let Some(next) = pending.pop() {
        if !visited.contains(&next) {
            visited.push(next);
            if visited.len() > MAX_VISITED || !holds(next, &mut pending) {
                return false;
            }
        }
    }
    true
}
