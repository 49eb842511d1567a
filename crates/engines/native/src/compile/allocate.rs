//! Making objects. One test of the nursery serves a run of allocations.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use midspan_base::{Allocation, Tag};
use midspan_flambda::{Binding, Op, Origin};
use midspan_heap::{Header, Heap, ThunkState};

use super::body::Body;
use super::emitter::{Emitter, Purpose, Safepoint, Values, WORD, word};
use super::slots::SlotSet;
use super::{Routine, Target};
use crate::convention::{Context, Service};

/// Words of the nursery that are taken, and not yet all objects. No collection comes until they are.
#[derive(Clone, Copy)]
pub(super) struct Reserved {
    start: Value,
    used: usize,
    words: usize,
}

fn bytes(words: usize) -> i64 {
    words as i64 * i64::from(WORD)
}

impl Emitter {
    /// Takes `words` from the nursery and gives their start, or else goes to `full`, if it may be.
    pub(super) fn bump(&mut self, words: usize, full: Option<Block>) -> Value {
        let context = self.context();
        let top = self.load(I64, context, offset_of!(Context, nursery.top));
        let end = self.ins().iadd_imm_s(top, bytes(words));
        if let Some(full) = full {
            let limit = self.load(I64, context, offset_of!(Context, nursery.limit));
            let is_full = self.ins().icmp(IntCC::UnsignedGreaterThan, end, limit);
            self.leave_if(is_full, full);
        }
        self.store(end, context, offset_of!(Context, nursery.top));
        top
    }

    pub(super) fn set_header(&mut self, object: Value, header: Header) {
        let header = self.constant(header.0);
        self.store(header, object, 0);
    }
}

impl Body<'_> {
    /// The header of the object that `binding` makes of its operands, if it does.
    pub(super) fn header_of(&self, binding: &Binding) -> Option<Header> {
        let count = binding.args.len();
        Some(match binding.op {
            Op::Prim(prim) => match prim.allocation() {
                Allocation::Box(boxed) => Header::boxed(boxed),
                Allocation::Block(tag) => Header::block(tag, count),
                Allocation::Floats => Header::floats(count),
                Allocation::Nothing | Allocation::Dynamic => return None,
            },
            Op::Environment => Header::block(Tag(0), count),
            Op::MakeThunk(_) => Header::thunk(ThunkState::Pending),
            Op::Record(code) => {
                let is_value = |&&arg: &&_| self.function.kind(arg).is_scanned();
                let values = binding.args.iter().filter(is_value).count();
                let unboxed =
                    u16::try_from(count - values).expect("the validator limits unboxed words");
                Header::closure(unboxed, values).exact_if(self.program.is_exact(code))
            }
            Op::Handler | Op::Peek => return None,
            Op::BeginRegion | Op::EndRegion | Op::Load(_) | Op::Store(_) => return None,
            Op::InitThunk | Op::Word(..) | Op::InitWord(_) | Op::HasCode(_) => return None,
            Op::Variable(_) | Op::Read(_) | Op::Write => return None,
            Op::Closures(_) | Op::Sibling(..) | Op::Slot(..) => {
                unreachable!("closures are lowered")
            }
        })
    }

    /// The words of the nursery that `binding` is sure to take, or `None` if it calls the runtime.
    fn demand(&self, binding: &Binding) -> Option<usize> {
        if let Op::Prim(prim) = binding.op
            && prim.allocation() == Allocation::Dynamic
        {
            return None;
        }
        let header = self.header_of(binding).filter(|_| !self.is_local(binding));
        Some(header.map_or(0, Header::words)).filter(|&words| words <= Heap::MAX_RESERVED)
    }

    /// If the first of `bindings` starts a run of allocations, takes the room for them all.
    pub(super) fn reserve(&mut self, bindings: &[Binding], live: SlotSet) {
        if self.reserved.is_some() || self.demand(&bindings[0]).is_none_or(|words| words == 0) {
            return;
        }
        let demands = bindings.iter().map_while(|binding| self.demand(binding));
        let sums = demands.scan(0, |sum, words| {
            *sum += words;
            Some(*sum).filter(|&sum| sum <= Heap::MAX_RESERVED)
        });
        let words = sums.last().expect("the first one fits");
        let start = self.take_nursery(words, live, bindings[0].origin);
        self.reserved = Some(Reserved { start, used: 0, words });
    }

    /// The start of `words` of the nursery. What is `live` survives the collection that may take.
    pub(super) fn take_nursery(&mut self, words: usize, live: SlotSet, origin: Origin) -> Value {
        let full = self.out.cold_block();
        let top = self.out.bump(words, Some(full));
        let roomy = self.edge([top.into()]);

        // Roots that only registers hold go by way of the context, so that they need no frame.
        self.out.block = full;
        let moving = live & self.now.roots & self.now.held();
        let loose = moving - self.now.saved;
        let request = [words, loose.len()].map(|number| self.out.constant(number as u64));
        let kept = loose.iter().map(|slot| self.fetch(slot).word);
        let operands: Values = request.into_iter().chain(kept).collect();
        let safepoint = self.safepoint(live & self.now.saved, origin);
        self.out.interlude(Service::Collect, &operands, safepoint);
        self.now.keep(live - moving);
        for (at, slot) in (request.len()..).zip(loose.iter()) {
            let moved = self.out.load_context(word(at));
            self.now.hold(slot, moved.into());
        }
        moving.iter().for_each(|slot| _ = self.fetch(slot));
        let top = self.out.bump(words, None);
        let collected = self.edge([top.into()]);
        self.merge(vec![roomy, collected], live)[0].word
    }

    /// Makes the object of `binding`, before which `live` is.
    pub(super) fn object(&mut self, binding: &Binding, header: Header, live: SlotSet) -> Value {
        let (base, offset, header) = if self.is_local(binding) {
            (self.take_region(header, binding.origin), 0, header.local())
        } else if let Some(Reserved { start, used, words }) = self.reserved {
            let rest = Reserved { start, used: used + header.words(), words };
            self.reserved = Some(rest).filter(|rest| rest.used < words);
            (start, bytes(used), header)
        } else {
            let request = self.out.constant(header.0);
            let safepoint = self.before_call(live, binding.origin);
            (self.out.service(Service::Allocate, &[request], safepoint), 0, header)
        };
        let mut offsets = (offset..).step_by(WORD as usize);
        let mut push =
            |out: &mut Emitter, word| out.store(word, base, offsets.next().unwrap_or_default());
        let header = self.out.constant(header.0);
        push(&mut self.out, header);
        if let Op::Record(code) = binding.op {
            let code = self.out.code(Target::Routine(Routine::Function(code)));
            push(&mut self.out, code);
        }
        for &arg in &binding.args {
            let field = self.word(arg);
            push(&mut self.out, field);
        }
        if offset == 0 { base } else { self.out.ins().iadd_imm_s(base, offset) }
    }

    /// Room for an object in the innermost region.
    fn take_region(&mut self, header: Header, origin: Origin) -> Value {
        let (out, layout) = (&mut self.out, Heap::LAYOUT);
        let (full, join) = (out.cold_block(), out.new_block());
        let heap = out.heap();
        let top = out.load(I64, heap, layout.region_top);
        let end = out.ins().iadd_imm_s(top, bytes(header.words()));
        let limit = out.load(I64, heap, layout.region_limit);
        let is_full = out.ins().icmp(IntCC::UnsignedGreaterThan, end, limit);
        out.leave_if(is_full, full);
        out.store(end, heap, layout.region_top);
        let count = out.load(I64, heap, layout.region_words);
        let count = out.ins().iadd_imm_s(count, header.words() as i64);
        out.store(count, heap, layout.region_words);
        out.jump(join, &[top]);

        out.block = full;
        let request = out.constant(header.0);
        out.interlude(Service::AllocateLocal, &[request], Safepoint::dead(Purpose::Source(origin)));
        let object = out.load_context(word(0));
        out.jump(join, &[object]);
        out.block = join;
        out.param(join, I64)
    }

    pub(super) fn begin_region(&mut self) -> Value {
        let heap = self.out.heap();
        let [top, bias] = [Heap::LAYOUT.region_top, Heap::LAYOUT.region_bias]
            .map(|at| self.out.load(I64, heap, at));
        self.out.ins().iadd(top, bias)
    }

    /// Cuts the region stack back to `mark`, unless that is low enough to need Rust.
    pub(super) fn end_region(&mut self, mark: Value, origin: Origin) {
        let (out, layout) = (&mut self.out, Heap::LAYOUT);
        let heap = out.heap();
        let (far, done) = (out.cold_block(), out.new_block());
        let [low, bias] = [layout.region_low, layout.region_bias].map(|at| out.load(I64, heap, at));
        let is_far = out.ins().icmp(IntCC::UnsignedLessThan, mark, low);
        out.leave_if(is_far, far);
        let top = out.ins().isub(mark, bias);
        out.store(top, heap, layout.region_top);
        out.jump(done, &[]);

        out.block = far;
        out.interlude(Service::EndRegion, &[mark], Safepoint::dead(Purpose::Source(origin)));
        out.jump(done, &[]);
        out.block = done;
    }
}
