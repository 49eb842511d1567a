//! Resolves the calls of unknown functions, by what the flow analysis says can reach them.

use midspan_base::{Fit, Id, Inline, Kind, Prim, Shape};
use midspan_flambda::{
    Apply, Callee, Code, Cont, Continuation, Function, Op, Program, Sig, Simple, Simples,
    Terminator,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Round;
use super::flow::{Flow, Node, Traits};
use crate::log::Transformation;
use crate::{Decision, Reason, body};

/// The most tests for likely targets in front of one call, and the largest such target.
const MAX_GUARDS: usize = 3;
const MAX_GUARDED: usize = 10;
/// A class of more functions is too mixed for any of them to be likely.
const MAX_GUESSED_AMONG: usize = 96;

type Targets = SmallVec<[Code; 6]>;

/// What becomes of a call.
enum Plan {
    /// It can reach only these functions.
    Choose(Targets),
    /// It may reach others too, but all of them have this signature, if there is one.
    Keep { likely: Targets, signature: Option<Sig>, why: Reason },
}

/// What all the functions of a class have in common, and the tiny ones among them.
#[derive(Clone)]
struct Summary {
    signature: Option<Sig>,
    /// Whether any of them is not curried.
    has_exact: bool,
    likely: Targets,
}

impl Summary {
    fn new(program: &Program, functions: &[Code]) -> Self {
        let mut signatures = functions.iter().map(|&code| program[code].signature);
        let signature = signatures.next().filter(|&first| signatures.all(|it| it == first));
        let is_leaf = |&code: &Code| {
            let mut ends = program[code].conts.iter().map(|(_, cont)| &cont.terminator);
            program[code].conts.len() <= MAX_GUARDED
                && program[code].vars.len() <= 4 * MAX_GUARDED
                && program[code].inline != Inline::Never
                && body::size(&program[code]) <= MAX_GUARDED
                && ends.all(|end| end.as_apply().is_none())
        };
        let few = Some(functions).filter(|all| all.len() <= MAX_GUESSED_AMONG).unwrap_or_default();
        let mut likely: Targets = few.iter().copied().filter(is_leaf).collect();
        // In a tree of closures, the common leaves are those for a variable and for a constant.
        let captures =
            |code: Code| program[code].group.is_some_and(|it| !program[it].slots.is_empty());
        if likely.iter().any(|&code| captures(code)) {
            likely.retain(|code| captures(*code));
        }
        likely.sort_by_key(|&code| (!uses_a_parameter(&program[code]), body::size(&program[code])));
        likely.truncate(MAX_GUARDS);
        let has_exact = functions.iter().any(|&code| program.is_exact(code));
        Self { signature, has_exact, likely }
    }

    /// Their signature, if they have one and a `call` gives each all its arguments.
    fn saturated(&self, program: &Program, call: Sig) -> Option<Sig> {
        self.signature.filter(|&it| saturates(program[it].fit(self.has_exact, &program[call])))
    }
}

fn uses_a_parameter(function: &Function) -> bool {
    let (params, mut is_used) = (function[Cont::ENTRY].received(), false);
    for (_, cont) in function.conts.iter() {
        cont.for_each_operand(|operand| is_used |= params.contains(operand));
    }
    is_used
}

/// The calls that have been looked at, each with its function and its continuation.
pub(super) struct Calls(Vec<(Code, Cont, Plan)>);

/// Whether such a call starts by running the function on its first arguments.
fn saturates(fit: Fit) -> bool {
    matches!(fit, Fit::Equal | Fit::Over)
}

impl Calls {
    /// Each test of a closure's code in a switch is taken from `budget`.
    pub(super) fn plan(program: &Program, flow: &Flow, budget: &mut usize) -> Self {
        let (mut plans, mut summaries) = (Vec::new(), FxHashMap::<Node, Summary>::default());
        for (code, function) in program.functions.iter() {
            for (id, cont) in function.conts.iter() {
                let Some(apply) = cont.terminator.as_apply() else { continue };
                let (Callee::Unknown(callee) | Callee::Indirect(callee)) = apply.callee else {
                    continue;
                };
                let Some(node) = flow.node(program, code, callee) else { continue };
                let (sorts, is_entered) =
                    (flow.sorts(node), apply.callee == Callee::Indirect(callee));
                let strangers = sorts - Traits::CLOSURE;
                let is_exact = strangers.is_empty() || is_entered && strangers == Traits::INT;
                let summary = match flow.targets(node) {
                    Some([]) if sorts.is_empty() => continue,
                    Some(targets @ [_, ..]) if is_exact => {
                        plans.push((code, id, Plan::Choose(targets.into())));
                        continue;
                    }
                    Some(targets) => Summary::new(program, targets),
                    None => {
                        let summarise = || Summary::new(program, flow.members(node));
                        summaries.entry(flow.class(node)).or_insert_with(summarise).clone()
                    }
                };
                let signature = summary.saturated(program, apply.signature).filter(|_| is_exact);
                let mut likely = summary.likely;
                likely.retain(|code| program[*code].signature == apply.signature);
                let why = match () {
                    () if is_exact => Reason::ManyTargets,
                    () if strangers.contains(Traits::UNKNOWN) => Reason::FromOutside,
                    () => Reason::NotOnlyClosures,
                };
                plans.push((code, id, Plan::Keep { likely, signature, why }));
            }
        }
        // The calls with the fewest targets cost the least, so they go first.
        plans.sort_by_key(|(.., plan)| if let Plan::Choose(all) = plan { all.len() } else { 0 });
        for (code, cont, plan) in &mut plans {
            let Plan::Choose(targets) = plan else { continue };
            if let Some(left) = budget.checked_sub(targets.len() - 1) {
                *budget = left;
                continue;
            }
            let call = call_of(&program[*code], *cont).signature;
            let signature = Summary::new(program, targets).saturated(program, call);
            *plan = Plan::Keep { likely: Targets::new(), signature, why: Reason::SwitchOverBudget };
        }
        Self(plans)
    }

    /// Rewrites the calls whose targets or whose signature is known.
    pub(super) fn resolve(&self, round: &mut Round<'_>) {
        for (code, cont, plan) in &self.0 {
            let call = call_of(&round.program[*code], *cont);
            match *plan {
                Plan::Choose(ref targets) => {
                    let (reason, what) = match targets.len() {
                        1 => (Reason::OnlyTarget, Transformation::DirectCall),
                        targets => (Reason::FewTargets { targets }, Transformation::SwitchOfCalls),
                    };
                    if targets.iter().all(|&it| is_callable(round.program, call.signature, it)) {
                        report(
                            round,
                            *code,
                            &call,
                            Some(targets[0]).filter(|_| targets.len() == 1),
                            reason,
                        );
                        choose(round.program, *code, *cont, targets);
                        round.note(*code, what);
                    }
                }
                Plan::Keep { signature: Some(signature), .. } => {
                    if let Callee::Unknown(callee) = call.callee {
                        let is_split = signature != call.signature;
                        saturate(round.program, *code, *cont, Callee::Indirect(callee), signature);
                        round.log.add(Transformation::IndirectCall, 1);
                        is_split.then(|| round.note(*code, Transformation::SplitCall));
                        round.has_changed = true;
                    }
                }
                Plan::Keep { .. } => {}
            }
        }
    }

    /// Tests for the likely targets of the calls that stay unknown. The analysis cannot tell that a
    /// call has been guarded, so this is done only once.
    pub(super) fn guard(self, round: &mut Round<'_>) {
        for (code, mut cont, plan) in self.0 {
            let Plan::Keep { likely, why, .. } = plan else { continue };
            let Some(call) = round.program[code][cont].terminator.as_apply().cloned() else {
                continue;
            };
            report(round, code, &call, None, why);
            let fits = |&&target: &&Code| round.program[target].signature == call.signature;
            let likely: Targets = likely.iter().filter(fits).copied().collect();
            if likely.is_empty() || call.inline == Inline::Never || likely.len() > *round.tests {
                continue;
            }
            *round.tests -= likely.len();
            let function = &mut round.program[code];
            let (callee, stays) = (callee_of(&call), arm(function, &call));
            if let Callee::Unknown(_) = call.callee {
                let is_closure = Op::Prim(Prim::Is(Shape::Closure));
                let (closure, other) = (empty(function), empty(function));
                function.branch_on(cont, is_closure, callee, [closure, other]);
                function[other].terminator = Terminator::jump(stays, Simples::new());
                cont = closure;
            }
            for target in likely {
                cont = branch(round.program, (code, cont), &call, target);
            }
            round.program[code][cont].terminator = Terminator::jump(stays, Simples::new());
            round.note(code, Transformation::GuardedCall);
        }
    }
}

/// Whether the simplifier can turn a `call` of `target` into direct calls and closures.
fn is_callable(program: &Program, call: Sig, target: Code) -> bool {
    matches!(program.fit(target, call), Fit::Equal | Fit::Over | Fit::Partial)
}

fn report(round: &mut Round<'_>, caller: Code, call: &Apply, callee: Option<Code>, reason: Reason) {
    if round.surroundings.report {
        round.log.decisions.extend(Decision::new(
            round.program,
            call.origin,
            caller,
            callee,
            reason,
        ));
    }
}

fn call_of(function: &Function, cont: Cont) -> Apply {
    function[cont].terminator.as_apply().expect("it ends in a call").clone()
}

fn callee_of(call: &Apply) -> Simple {
    call.callee.closure().expect("the callee is a value")
}

fn empty(function: &mut Function) -> Cont {
    function.conts.alloc(Continuation::new([]))
}

/// A new continuation that makes `call`, and then jumps to where `call` returns.
fn arm(function: &mut Function, call: &Apply) -> Cont {
    let returns = call.returns.map(|join| {
        let returns = function.continuation_like(&function[join].params.clone());
        function[returns].terminator = Terminator::jump(join, function[returns].received());
        returns
    });
    let arm = empty(function);
    function[arm].terminator = Terminator::Apply(Box::new(Apply { returns, ..call.clone() }));
    arm
}

/// Ends `cont` by making `call` if its callee is a closure of `target`. Gives the other branch.
fn branch(program: &mut Program, (code, cont): (Code, Cont), call: &Apply, target: Code) -> Cont {
    let function = &mut program[code];
    let (then, otherwise) = (arm(function, call), empty(function));
    function.branch_on(cont, Op::HasCode(target), callee_of(call), [then, otherwise]);
    direct(program, code, then, target);
    otherwise
}

/// Makes the call that ends `cont` direct, unless it gives `target` too few arguments.
fn direct(program: &mut Program, code: Code, cont: Cont, target: Code) {
    let (call, &Function { signature, closure, .. }) =
        (call_of(&program[code], cont), &program[target]);
    if saturates(program.fit(target, call.signature)) {
        let callee = Callee::Direct(target, closure.map(|_| callee_of(&call)));
        saturate(program, code, cont, callee, signature);
    }
}

/// Replaces the call that ends `cont` by a choice among `targets`, of which the callee must be one.
fn choose(program: &mut Program, code: Code, mut cont: Cont, targets: &[Code]) {
    let call = call_of(&program[code], cont);
    // A function that is made later is more often the steady state of a recursion.
    let mut targets: Targets = targets.into();
    targets.sort_by_key(|target| std::cmp::Reverse(target.index()));
    // A partial application needs its test, which tells the simplifier what the callee is.
    let last = targets.last().copied();
    let last = last.filter(|&last| saturates(program.fit(last, call.signature)));
    targets.truncate(targets.len() - usize::from(last.is_some()));
    if let (Some(only), true) = (last, targets.is_empty()) {
        return direct(program, code, cont, only);
    }
    for target in targets {
        cont = branch(program, (code, cont), &call, target);
    }
    if let Some(last) = last {
        let arm = arm(&mut program[code], &call);
        program[code][cont].terminator = Terminator::jump(arm, Simples::new());
        direct(program, code, arm, last);
    }
}

/// Makes the call that ends `cont` one of `callee`, which has this `signature`. Any arguments that
/// are left over go to its result.
fn saturate(program: &mut Program, code: Code, cont: Cont, callee: Callee, signature: Sig) {
    let mut first = Apply { callee, ..call_of(&program[code], cont) };
    if first.signature != signature {
        let (arity, words) = (program[signature].arity(), program[signature].words().len());
        let rest = program.signature(program[first.signature].after(arity));
        let (function, args) = (&mut program[code], first.args.drain(words..).collect());
        let result = function.temporary(Kind::Value);
        let second = Apply {
            callee: Callee::Unknown(result.into()),
            signature: rest,
            args,
            ..first.clone()
        };
        let between = function.conts.alloc(Continuation::new([result]));
        function[between].terminator = Terminator::Apply(Box::new(second));
        (first.signature, first.returns) = (signature, Some(between));
    }
    program[code][cont].terminator = Terminator::Apply(Box::new(first));
}
