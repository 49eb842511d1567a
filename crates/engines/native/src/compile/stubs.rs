//! The routines that every module has besides its functions. They take the unknown calls that cannot
//! jump straight in, force thunks, and count fuel.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use midspan_base::EffectOp;
use midspan_exec::SigId;
use midspan_heap::{Header, ThunkState, Word};

use super::emitter::{Callee, Clif, Emitter, Purpose, Safepoint, Values, WORD, word};
use super::{Routine, Target};
use crate::convention::{Context, MAX_SHORT, REGISTERS, Service};
use crate::target::INT_REGISTERS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(super) enum Stub {
    /// Applies any callee to the arguments of the signature that is in the context.
    Generic,
    /// Forces a thunk.
    Force,
    /// Spends a step of fuel.
    Step,
    /// Applies to this many values a callee that is no closure of as many.
    Apply(usize),
    /// The code of a partial application that holds some values, and takes the rest.
    Partial { holds: usize, takes: usize },
}

impl From<Stub> for Target {
    fn from(stub: Stub) -> Self {
        Self::Routine(Routine::Stub(stub))
    }
}

impl Stub {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        let up_to = |most| 1..=most;
        let partials = up_to(MAX_SHORT).flat_map(move |holds| {
            up_to(MAX_SHORT - holds).map(move |takes| Self::Partial { holds, takes })
        });
        let applies = up_to(MAX_SHORT).map(Self::Apply);
        [Self::Generic, Self::Force, Self::Step].into_iter().chain(applies).chain(partials)
    }

    /// What a profiler calls it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Generic | Self::Apply(_) => "midspan.apply",
            Self::Force => "midspan.force",
            Self::Step => "midspan.step",
            Self::Partial { .. } => "midspan.partial",
        }
    }

    /// The signature that closures of this code have.
    pub(super) fn signature(self) -> SigId {
        if let Self::Partial { takes, .. } = self { SigId::uniform(takes) } else { SigId::NONE }
    }

    pub(super) fn translate(self) -> Clif {
        let params = match self {
            Self::Generic => (0..REGISTERS).map(register_type).collect(),
            Self::Force => vec![I64],
            Self::Step => Vec::new(),
            Self::Apply(takes) | Self::Partial { takes, .. } => vec![I64; takes + 1],
        };
        let (mut out, params) = Emitter::new(&params, &[I64]);
        match self {
            Self::Generic => generic(&mut out, &params),
            Self::Force => force(&mut out, params[0]),
            Self::Step => step(&mut out),
            Self::Apply(_) => apply(&mut out, &params),
            Self::Partial { holds, .. } => partial(&mut out, holds, &params),
        }
        out.clif
    }
}

fn register_type(place: usize) -> cranelift_codegen::ir::Type {
    if place < INT_REGISTERS { I64 } else { F64 }
}

/// Calls `callee`, and gives its result and then what has become of the values in `keep`.
fn call_keeping(
    out: &mut Emitter,
    callee: Callee,
    args: &[Value],
    keep: &[Value],
) -> (Value, Values) {
    let (slots, count) = (out.clif.slots, keep.len() as u32);
    (0..).zip(keep).for_each(|(at, &value)| out.store_frame(value, slots, at));
    let safepoint = Safepoint { roots: (1 << count) - 1, spills: None, purpose: Purpose::Stub };
    let result = out.call(callee, (args, &[I64]), safepoint, None)[0];
    (result, (0..count).map(|at| out.load_frame(I64, slots, at)).collect())
}

/// Makes the calls that Rust asks for. The last is a tail call, which may give any results.
fn generic(out: &mut Emitter, registers: &[Value]) {
    let nothing_live = Safepoint::dead(Purpose::Stub);
    out.store_words(registers);
    out.check_stack(Purpose::Stub);
    let first = out.service(Service::Apply, &[], nothing_live);
    let [step, done, last] = [(); 3].map(|()| out.new_block());
    out.jump(step, &[first]);

    out.block = step;
    let (code, context) = (out.param(step, I64), out.context());
    let is_done = out.ins().icmp_imm_s(IntCC::Equal, code, 0);
    out.leave_if(is_done, done);
    let args: Values =
        (0..REGISTERS).map(|at| out.load(register_type(at), context, word(at))).collect();
    let waiting = out.load(I64, context, offset_of!(Context, waiting));
    let is_last = out.is_int(waiting);
    out.leave_if(is_last, last);
    let (callee, waiting) = call_keeping(out, Callee::At(code), &args, &[waiting]);
    let next = out.service(Service::Resume, &[callee, waiting[0]], nothing_live);
    out.jump(step, &[next]);

    out.block = last;
    out.tail_call(Callee::At(code), &args);
    out.block = done;
    let result = out.load(I64, context, word(0));
    out.give_back(&[result]);
}

fn force(out: &mut Emitter, thunk: Value) {
    let (started, raised, slots) = (out.cold_block(), out.cold_block(), out.clif.slots);
    let header = out.load(I64, thunk, 0);
    let is_started =
        out.ins().icmp_imm_s(IntCC::NotEqual, header, Header::thunk(ThunkState::Pending).0 as i64);
    out.leave_if(is_started, started);
    out.check_stack(Purpose::Stub);
    out.prepare_handlers();
    out.set_header(thunk, Header::thunk(ThunkState::Running));
    out.store_frame(thunk, slots, 0);
    let (closure, unit) = (out.load(I64, thunk, WORD), out.constant(Word::UNIT.0));
    let code = out.entry_of(closure, SigId::uniform(1));
    let safepoint = Safepoint { roots: 1, spills: None, purpose: Purpose::Forcing };
    let exception = out.param(raised, I64);
    let result = out.call(code, (&[unit, closure], &[I64]), safepoint, Some(raised))[0];
    let memoise = |out: &mut Emitter, state, value| {
        let thunk = out.load_frame(I64, slots, 0);
        out.set_header(thunk, Header::thunk(state));
        out.store_with_barrier(thunk, (thunk, WORD), value, Purpose::Stub);
    };
    memoise(out, ThunkState::Done, result);
    out.give_back(&[result]);

    out.block = raised;
    memoise(out, ThunkState::Raised, exception);
    out.raise(exception, true, Purpose::Stub);
    out.block = started;
    let value = out.service(Service::Forced, &[thunk], Safepoint::dead(Purpose::Stub));
    out.give_back(&[value]);
}

fn step(out: &mut Emitter) {
    let (spent, place) = (out.cold_block(), out.load_context(offset_of!(Context, lent.fuel)));
    let fuel = out.load(I64, place, 0);
    let is_spent = out.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, fuel, 0);
    out.leave_if(is_spent, spent);
    let (less, unit) = (out.ins().iadd_imm_s(fuel, -1), out.constant(Word::UNIT.0));
    out.store(less, place, 0);
    out.give_back(&[unit]);
    out.block = spent;
    let op = out.constant(EffectOp::Step as u64);
    out.tail_call(Callee::Known(Target::Service(Service::Effect)), &[op]);
}

fn apply(out: &mut Emitter, params: &[Value]) {
    let (&callee, args) = params.split_last().expect("there is a callee");
    let otherwise = out.cold_block();
    let (code, signature) = out.open_closure(callee, otherwise);
    let header = out.load(I64, callee, 0);
    let is_exact = out.ins().band_imm_s(header, Header::EXACT as i64);
    out.leave_if(is_exact, otherwise);
    let mut arities: Vec<_> = (1..=MAX_SHORT).filter(|&takes| takes != args.len()).collect();
    arities.sort_by_key(|takes| takes.abs_diff(args.len()));
    for takes in arities {
        let (found, matches) =
            (out.new_block(), out.ins().icmp_imm_s(IntCC::Equal, signature, takes as i64));
        out.leave_if(matches, found);
        let next = std::mem::replace(&mut out.block, found);
        if takes < args.len() {
            over_apply(out, code, callee, args.split_at(takes));
        } else {
            under_apply(out, callee, args, takes, otherwise);
        }
        out.block = next;
    }
    out.jump(otherwise, &[]);
    out.block = otherwise;
    let generic = out.announce(SigId::uniform(args.len()));
    out.tail_call(Callee::Known(generic.into()), params);
}

fn over_apply(out: &mut Emitter, code: Value, callee: Value, (now, later): (&[Value], &[Value])) {
    out.check_stack(Purpose::Stub);
    let (callee, mut later) =
        call_keeping(out, Callee::At(code), &[now, &[callee]].concat(), later);
    let code = out.entry_of(callee, SigId::uniform(later.len()));
    later.push(callee);
    out.tail_call(code, &later);
}

/// Gives a partial application, or goes to `full` if the nursery is.
fn under_apply(out: &mut Emitter, callee: Value, args: &[Value], takes: usize, full: Block) {
    let header = Header::closure(0, 1 + args.len()).partial();
    let partial = out.bump(header.words(), Some(full));
    out.set_header(partial, header);
    let code = out.code(Stub::Partial { holds: args.len(), takes: takes - args.len() }.into());
    for (at, &field) in (1..).zip([code, callee].iter().chain(args)) {
        out.store(field, partial, at * WORD);
    }
    out.give_back(&[partial]);
}

fn partial(out: &mut Emitter, holds: usize, params: &[Value]) {
    let (&partial, rest) = params.split_last().expect("there is a closure");
    let callee = out.load(I64, partial, 2 * WORD);
    let held: Values = (3..).take(holds).map(|at| out.load(I64, partial, at * WORD)).collect();
    let code = out.load(I64, callee, WORD);
    out.tail_call(Callee::At(code), &[&held[..], rest, &[callee]].concat());
}
