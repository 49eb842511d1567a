//! Which variables are in registers and which in the frame, as the translation goes along.
//!
//! A variable is stored at the first call that it must outlast, and loaded at its first use
//! afterwards. So nothing stays in a register across a call, the collector finds every root in the
//! frame, and a path that makes no call touches no memory.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use midspan_base::Literal;
use midspan_flambda::{Origin, Simple, Static, Var};
use midspan_heap::Word;
use smallvec::SmallVec;

use super::Target;
use super::body::Body;
use super::emitter::{Purpose, Safepoint, Values, type_of};
use super::slots::{Home, Slot, SlotSet};

/// A word, and another way to have it. Cranelift drops whichever goes unused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Operand {
    pub(super) word: Value,
    pub(super) form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Plain,
    /// An int, with the number in it.
    Untagged(Value),
    /// The int 1 or 0, with the comparison that gave it.
    Truth(Value),
}

impl From<Value> for Operand {
    fn from(word: Value) -> Self {
        Self { word, form: Form::Plain }
    }
}

/// Where the variables in slots are, at one point. Only the live ones count.
#[derive(Clone, Default)]
pub(super) struct Whereabouts {
    pub(super) held: SmallVec<[(Slot, Operand); 8]>,
    pub(super) saved: SlotSet,
    pub(super) roots: SlotSet,
    floats: SlotSet,
    pub(super) stack_checked: bool,
}

impl Whereabouts {
    pub(super) fn held(&self) -> SlotSet {
        self.held.iter().fold(SlotSet::NONE, |set, &(slot, _)| set | slot.into())
    }

    pub(super) fn keep(&mut self, held: SlotSet) {
        self.held.retain(|(slot, _)| held.contains(*slot));
    }

    pub(super) fn hold(&mut self, slot: Slot, operand: Operand) {
        self.held.retain(|(other, _)| *other != slot);
        self.held.push((slot, operand));
    }
}

impl Body<'_> {
    pub(super) fn define(&mut self, var: Var, operand: impl Into<Operand>) {
        let operand = operand.into();
        match self.slots.homes[var] {
            Home::Nowhere => {}
            Home::Spilled(at) => self.out.store_frame(operand.word, self.out.clif.spills, at),
            Home::Slot(slot) => {
                self.now.hold(slot, operand);
                self.now.saved.set(slot, false);
                self.now.roots.set(slot, self.slots.is_root[var]);
                self.now.floats.set(slot, self.function[var].kind.is_float());
            }
        }
    }

    pub(super) fn operand(&mut self, simple: Simple) -> Operand {
        let var = match simple {
            Simple::Var(var) => var,
            Simple::Symbol(symbol) => {
                let address = self.out.address(Target::Static(symbol));
                let is_linked = matches!(self.program.statics[symbol], Static::Export(_));
                return if is_linked { self.out.load(I64, address, 0) } else { address }.into();
            }
            Simple::Literal(Literal::F64(bits)) => {
                return self.out.ins().f64const(Ieee64::with_bits(bits)).into();
            }
            Simple::Literal(literal) => return self.out.constant(Word::literal(literal).0).into(),
        };
        let ty = type_of(self.function[var].kind);
        match self.slots.homes[var] {
            Home::Nowhere => unreachable!("a variable that is used has a home"),
            Home::Spilled(at) => self.out.load_frame(ty, self.out.clif.spills, at).into(),
            Home::Slot(slot) => self.fetch(slot),
        }
    }

    pub(super) fn word(&mut self, simple: Simple) -> Value {
        self.operand(simple).word
    }

    pub(super) fn words(&mut self, simples: &[Simple]) -> Values {
        simples.iter().map(|&simple| self.word(simple)).collect()
    }

    /// The number in an int.
    pub(super) fn untagged(&mut self, simple: Simple) -> Value {
        if let Simple::Literal(literal) = simple {
            return self.out.constant(literal.bits() as u64);
        }
        match self.operand(simple) {
            Operand { form: Form::Untagged(number), .. } => number,
            Operand { form: Form::Truth(truth), .. } => self.out.ins().uextend(I64, truth),
            Operand { word, .. } => self.out.ins().sshr_imm_s(word, 1),
        }
    }

    /// Whether a value is not the int 0.
    pub(super) fn truth(&mut self, simple: Simple) -> Value {
        match self.operand(simple) {
            Operand { form: Form::Truth(truth), .. } => truth,
            Operand { form: Form::Untagged(number), .. } => {
                self.out.ins().icmp_imm_s(IntCC::NotEqual, number, 0)
            }
            Operand { word, .. } => {
                self.out.ins().icmp_imm_s(IntCC::NotEqual, word, Word::UNIT.0 as i64)
            }
        }
    }

    /// The int of `number`, wrapped to 63 bits.
    pub(super) fn tag(&mut self, number: Value) -> Value {
        let doubled = self.out.ins().iadd(number, number);
        self.out.ins().iadd_imm_s(doubled, 1)
    }

    /// The int of `number`, which fits in 63 bits.
    pub(super) fn small(&mut self, number: Value) -> Operand {
        Operand { word: self.tag(number), form: Form::Untagged(number) }
    }

    pub(super) fn boolean(&mut self, truth: Value) -> Operand {
        let number = self.out.ins().uextend(I64, truth);
        Operand { word: self.tag(number), form: Form::Truth(truth) }
    }

    /// What is in a live slot, which is loaded if no register holds it.
    pub(super) fn fetch(&mut self, slot: Slot) -> Operand {
        if let Some(&(_, operand)) = self.now.held.iter().find(|(held, _)| *held == slot) {
            return operand;
        }
        let (ty, at) = (if self.now.floats.contains(slot) { F64 } else { I64 }, self.place(slot));
        let operand = self.out.load_frame(ty, self.out.clif.slots, at).into();
        self.now.held.push((slot, operand));
        operand
    }

    /// A slot's word of the frame. It gets one only when it is first stored.
    fn place(&mut self, slot: Slot) -> u32 {
        let known = self.placed.iter().position(|&other| other == slot);
        known.unwrap_or_else(|| {
            self.placed.push(slot);
            self.placed.len() - 1
        }) as u32
    }

    /// Makes sure that the frame has these live slots.
    pub(super) fn save(&mut self, slots: SlotSet) {
        for slot in (slots - self.now.saved).iter() {
            let (word, at) = (self.fetch(slot).word, self.place(slot));
            self.out.store_frame(word, self.out.clif.slots, at);
        }
        self.now.saved |= slots;
    }

    /// Moves to the frame the oldest of more variables than the processor could hold anyway. Each
    /// would cost code at every allocation.
    pub(super) fn evict(&mut self) {
        const MAX_HELD: usize = 28;
        while let Some(&(oldest, _)) =
            self.now.held.first().filter(|_| self.now.held.len() > MAX_HELD)
        {
            self.save(oldest.into());
            self.now.held.remove(0);
        }
    }

    /// A safepoint at which the frame has the slots that are `live`.
    pub(super) fn safepoint(&mut self, live: SlotSet, origin: Origin) -> Safepoint {
        let roots = (live & self.now.roots).iter().map(|slot| 1 << self.place(slot)).sum();
        let spills =
            self.slots.spill_roots.as_mut().and_then(|it| it.at(self.position, self.reading));
        Safepoint { roots, spills, purpose: Purpose::Source(origin) }
    }

    /// Gets ready for a call whose operands have been read: only what is `live` outlasts it.
    pub(super) fn before_call(&mut self, live: SlotSet, origin: Origin) -> Safepoint {
        self.save(live);
        self.now.held.clear();
        self.safepoint(live, origin)
    }
}
