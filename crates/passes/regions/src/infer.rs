//! Moves an object that dies with a call into a region around that call.
//!
//! A region spans a straight line of code with a few calls in it. None of them is a tail call, so
//! no tail call changes. The collector treats an open region as a root, so the object must not hold
//! anything that could otherwise have been freed during the calls.

use midspan_base::{Id, IdMap, Kind, Mutability, Prim};
use midspan_flambda::{
    Binding, Callee, Cfg, Code, Cont, Continuation, Function, Jump, Op, Program, Simple, Simples,
    Static, Terminator, Trap, Unwind, Var,
};
use rustc_hash::FxHashSet;

use crate::escapes::{Escapes, Use, for_each_use};

/// The most calls that one region spans.
const MAX_CALLS: usize = 3;
/// The most objects that are tried for one region.
const MAX_OBJECTS: usize = 8;
/// The most fields of an object that may stay in its region after its last use.
const MAX_IDLE_FIELDS: usize = 4;

/// Where a region goes.
#[derive(Clone, PartialEq)]
struct Extent {
    /// The continuations whose calls are inside it, and then the one where it closes.
    line: Vec<Cont>,
    /// How many bindings of that last continuation are inside it.
    end: usize,
}

/// A function that may get regions.
struct Caller<'a> {
    program: &'a Program,
    code: Code,
    cfg: Cfg,
    /// Whether some call may allocate in its caller's region, or suspend its caller. A suspension
    /// leaves the objects of open regions to the collector, which costs more than the heap would.
    calls_use_regions: bool,
    /// How often each variable is used, and the position of the last continuation that uses it.
    uses: IdMap<Var, (usize, usize)>,
}

/// Infers regions throughout a lowered program. Returns how many allocations it has moved.
pub fn infer(program: &mut Program) -> usize {
    let (mut escapes, mut found) = (Escapes::default(), Vec::new());
    let mut is_unit = IdMap::filled(program.functions.len(), false);
    program.units.iter().for_each(|unit| is_unit[unit.init] = true);
    let calls_use_regions = program.functions.iter().any(|(_, it)| it.region.is_some())
        || imports_from_elsewhere(program)
        || program.functions.iter().any(|(_, function)| may_suspend(function));
    for code in (0..program.functions.len()).map(Code::new) {
        if program[code].conts.iter().all(|(_, cont)| arguments_made(cont).next().is_none()) {
            continue;
        }
        let caller = Caller::new(program, code, calls_use_regions);
        let mut is_taken = IdMap::filled(program[code].conts.len(), false);
        for &start in caller.cfg.order() {
            // Code that runs once gains nothing.
            if !is_taken[start]
                && (!is_unit[code] || caller.cfg.loop_depth(start) > 0)
                && let Some((objects, extent)) = caller.region_at(start, &mut escapes)
            {
                extent.line.iter().for_each(|&cont| is_taken[cont] = true);
                found.push((code, objects, extent));
            }
        }
    }
    found.iter().for_each(|(code, objects, extent)| enclose(&mut program[*code], objects, extent));
    found.iter().map(|(_, objects, _)| objects.len()).sum()
}

fn may_suspend(function: &Function) -> bool {
    let mut calls = function.conts.iter().filter_map(|(_, cont)| cont.terminator.as_apply());
    calls.any(|call| matches!(call.callee, Callee::Effect(_)))
}

fn imports_from_elsewhere(program: &Program) -> bool {
    let own: FxHashSet<_> = program.units.iter().map(|unit| unit.name).collect();
    program.statics.iter().any(|(_, it)| matches!(it, Static::Export(unit) if !own.contains(unit)))
}

/// The indices of the bindings that allocate an operand of the known call that ends `cont`.
fn arguments_made(cont: &Continuation) -> impl Iterator<Item = usize> {
    let call = cont.terminator.as_apply();
    let call = call.filter(|it| it.returns.is_some() && matches!(it.callee, Callee::Direct(..)));
    let made = call.into_iter().flat_map(|call| {
        let made = cont.bindings.iter().enumerate().rev().filter(|(_, it)| it.op.can_be_local());
        made.take(MAX_OBJECTS).filter(|(_, it)| {
            call.args.contains(&it.var.into()) || call.callee.closure() == Some(it.var.into())
        })
    });
    made.map(|(at, _)| at)
}

fn concerns_regions(binding: &Binding) -> bool {
    binding.region.is_some() || matches!(binding.op, Op::BeginRegion | Op::EndRegion)
}

impl<'a> Caller<'a> {
    fn new(program: &'a Program, code: Code, calls_use_regions: bool) -> Self {
        let (function, cfg) = (&program[code], Cfg::new(&program[code]));
        let mut uses = IdMap::filled(function.vars.len(), (0, 0));
        for (position, &cont) in cfg.order().iter().enumerate() {
            function[cont].for_each_operand(|operand| {
                operand.as_var().into_iter().for_each(|var| uses[var] = (uses[var].0 + 1, position))
            });
        }
        Self { program, code, cfg, calls_use_regions, uses }
    }

    /// The objects of `start` that can share a region, the last first, and its extent.
    fn region_at(&self, start: Cont, escapes: &mut Escapes) -> Option<(Vec<usize>, Extent)> {
        let mut found: Option<(Vec<usize>, Extent)> = None;
        for at in arguments_made(&self.program[self.code][start]) {
            let Some(extent) = self.extent(start, at, escapes) else { continue };
            let (objects, shared) = found.get_or_insert_with(|| (Vec::new(), extent.clone()));
            if shared.line == extent.line {
                objects.push(at);
                shared.end = shared.end.max(extent.end);
            }
        }
        found
    }

    /// The least extent that holds every use of the object that binding `at` of `start` makes.
    fn extent(&self, start: Cont, at: usize, escapes: &mut Escapes) -> Option<Extent> {
        let (program, function) = (self.program, &self.program[self.code]);
        let object = &function[start].bindings[at];
        let (mut line, mut left, mut first) = (vec![start], self.uses[object.var].0, at);
        loop {
            let (cont, mut end, mut is_borrowed) = (&function[*line.last()?], 0, true);
            for_each_use(program, self.code, cont, |var, how, at| {
                if var == object.var {
                    (left, end) = (left - 1, at + 1);
                    is_borrowed &=
                        how == Use::Access || escapes.is_borrowed(program, object.op, how);
                }
            });
            let closes = left == 0 && end <= cont.bindings.len();
            let inside = &cont.bindings[first..if closes { end } else { cont.bindings.len() }];
            if !is_borrowed || inside.iter().any(concerns_regions) {
                return None;
            }
            if closes {
                let extent = Extent { line, end };
                return self.holds_nothing_longer(object, &extent, escapes).then_some(extent);
            }
            let call = cont.terminator.as_apply().filter(|call| call.region.is_none())?;
            // Even a call that does not say so may allocate in the innermost region.
            let is_harmless = !self.calls_use_regions
                || matches!(call.callee, Callee::Direct(it, _) if escapes.ignores_regions(program, it));
            line.push(call.returns.filter(|_| is_harmless && line.len() <= MAX_CALLS)?);
            first = 0;
        }
    }

    /// Whether all that `object` can point to during the calls would be alive then anyway.
    fn holds_nothing_longer(
        &self,
        object: &Binding,
        Extent { line, end }: &Extent,
        escapes: &mut Escapes,
    ) -> bool {
        let function = &self.program[self.code];
        let [.., last_call, after] = line[..] else { unreachable!("the object is passed") };
        let is_harmless = |&field: &Simple| {
            field.as_var().is_none_or(|var| {
                function.is_int(field)
                    || !function[var].kind.is_scanned()
                    || self.cfg.subtree(after).contains(&self.uses[var].1)
            })
        };
        let may_change = matches!(object.op, Op::Prim(Prim::MakeBlock(_, Mutability::Mutable)));
        let callee = function[last_call].terminator.as_apply().map(|call| call.callee);
        *end > 0
            || !may_change
                && object.args.len() <= MAX_IDLE_FIELDS
                && object.args.iter().all(is_harmless)
            || matches!(callee, Some(Callee::Direct(code, _)) if escapes.is_quiet(self.program, code))
    }
}

/// Opens a region before `objects`, and closes it at the end of `extent` or on an exception.
fn enclose(function: &mut Function, objects: &[usize], Extent { line, end }: &Extent) {
    let (&last, calls) = line.split_last().expect("a line has a call");
    let (start, token) = (calls[0], function.temporary(Kind::Region));
    objects.iter().for_each(|&at| function[start].bindings[at].region = Some(token));
    let begin = Binding::plain(token, Op::BeginRegion, Simples::new());
    function[start].bindings.insert(objects[objects.len() - 1], begin);

    let handler = closing_handler(function, start, token);
    for &call in calls {
        if let Terminator::Apply(apply) = &mut function[call].terminator {
            let extra = apply.unwind.take().map(|unwind| unwind.extra).unwrap_or_default();
            apply.unwind = Some(Unwind { handler, extra });
        }
    }
    let all = function[start].bindings.len();
    split(function, start, all, Trap::Push(handler));
    let rest = split(function, last, *end, Trap::Pop(handler));
    let done = function.temporary(Kind::Value);
    let close = Binding::plain(done, Op::EndRegion, Simples::from_slice(&[token.into()]));
    function[rest].bindings.insert(0, close);
}

/// A handler that closes the region, and raises to where the call that ends `call` does.
fn closing_handler(function: &mut Function, call: Cont, token: Var) -> Cont {
    let (outer, origin) = {
        let call = &function[call].terminator;
        (call.unwind().map(|unwind| unwind.handler), call.origin())
    };
    let params = match outer {
        Some(outer) => function[outer].params.to_vec(),
        None => vec![function.temporary(Kind::Value)],
    };
    let handler = function.continuation_like(&params);
    function.append(handler, Op::EndRegion, Simples::from_slice(&[token.into()]));
    let mut extra = function[handler].received();
    let exception = extra.remove(0);
    let unwind = outer.map(|handler| Box::new(Unwind { handler, extra }));
    function[handler].terminator = Terminator::Raise(exception, unwind, origin);
    handler
}

/// Moves what follows the first `kept` bindings of `cont` to a new continuation, and gives that.
fn split(function: &mut Function, cont: Cont, kept: usize, trap: Trap) -> Cont {
    let to = function.conts.alloc(Continuation::new([]));
    let jump = Terminator::Jump(Jump { to, args: Simples::new(), trap: Some(trap) });
    function[to].bindings = function[cont].bindings.split_off(kept);
    function[to].terminator = std::mem::replace(&mut function[cont].terminator, jump);
    to
}
