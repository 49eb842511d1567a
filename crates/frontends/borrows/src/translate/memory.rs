//! Values in the slots of blocks: loads, stores, copies and allocation.

use midspan_base::{Elements, IntOp, Mutability, Prim, Tag};
use midspan_lambda::Expr;
use smallvec::smallvec;

use super::Translator;
use super::code::{Atom, Atoms, Code};
use super::helpers::Helper;
use super::packed::Packing;
use super::shapes::{Shape, Word};

/// The slot of `block` whose index is `base + offset`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub(super) block: Atom,
    base: Atom,
    offset: u32,
    pub(super) packing: Packing,
}

impl Address {
    pub(super) fn new(block: Atom, base: Atom) -> Self {
        Self { block, base, offset: 0, packing: Packing::Never }
    }

    pub(super) fn start(block: Atom) -> Self {
        Self::new(block, Atom::Int(0))
    }

    pub(super) fn packed(self, packing: Packing) -> Self {
        Self { packing, ..self }
    }

    pub(super) fn plus(self, slots: u32) -> Self {
        Self { offset: self.offset + slots, ..self }
    }
}

impl Code {
    /// The index of the slot at `address`.
    pub(super) fn slot(&mut self, address: Address) -> Atom {
        self.offset(IntOp::Add, address.base, Atom::Int(address.offset.into()))
    }

    /// The address of the element at `index`, which is an int.
    pub(super) fn element(&mut self, first: Address, index: Atom, element: &Shape) -> Address {
        let distance = self.offset(IntOp::Mul, index, Atom::Int(element.slots.into()));
        self.advance(first, distance)
    }

    /// The address that is `slots` after `first`.
    pub(super) fn advance(&mut self, first: Address, slots: Atom) -> Address {
        Address { base: self.offset(IntOp::Add, first.base, slots), ..first }
    }

    pub(super) fn load_slot(&mut self, address: Address, word: Word) -> Atom {
        let (slot, block) = (self.slot(address), self.get(address.block));
        let load = match slot {
            Atom::Int(index) if let Ok(index) = u32::try_from(index) => {
                self.b.prim(Prim::Field(index, Mutability::Mutable), [block])
            }
            _ => {
                let get = Prim::Get(Elements::Values, Mutability::Mutable);
                self.b.prim(get, [block, self.get(slot)])
            }
        };
        self.bind(word, load)
    }

    pub(super) fn store_slot(&mut self, address: Address, value: Expr) {
        let (slot, block) = (self.slot(address), self.get(address.block));
        self.run(match slot {
            Atom::Int(index) if let Ok(index) = u32::try_from(index) => {
                self.b.prim(Prim::SetField(index), [block, value])
            }
            _ => self.b.prim(Prim::Set(Elements::Values), [block, self.get(slot), value]),
        });
    }

    /// The slots that hold `words`, in order.
    fn load_slots(&mut self, address: Address, words: &[Word]) -> Atoms {
        let kinds = words.iter().flat_map(|word| match word {
            Word::Wide => &[Word::Int; 2],
            _ => std::slice::from_ref(word),
        });
        kinds.zip(0..).map(|(&word, slot)| self.load_slot(address.plus(slot), word)).collect()
    }

    pub(super) fn load_words(&mut self, address: Address, words: &[Word]) -> Atoms {
        let (slots, mut next) = (self.load_slots(address, words), 0);
        let join = |&word: &Word| {
            let own = &slots[next..];
            next += word.slots() as usize;
            if word != Word::Wide {
                return own[0];
            }
            let [high, low] = [own[0], own[1]].map(|slot| self.widened(self.get(slot)));
            let high = self.wide_op(IntOp::Shl, high, self.b.int(1));
            self.bind(word, self.wide_op(IntOp::Or, high, low))
        };
        words.iter().map(join).collect()
    }

    pub(super) fn store_words(&mut self, address: Address, words: &[Word], value: &[Atom]) {
        for (value, slot) in self.split(words, value).into_iter().zip(0..) {
            self.store_slot(address.plus(slot), value);
        }
    }

    /// What goes in each slot for `value`. A wide word is its high 63 bits, and then its lowest.
    fn split(&self, words: &[Word], value: &[Atom]) -> Vec<Expr> {
        let mut slots = Vec::new();
        for (&word, &atom) in words.iter().zip(value) {
            match (word, atom) {
                (_, Atom::Wide(bits)) => {
                    slots.extend([bits >> 1, bits & 1].map(|it| self.b.int(it)))
                }
                (Word::Wide, _) => {
                    let high = self.wide_op(IntOp::Shr, self.get(atom), self.b.int(1));
                    let low = self.wide_op(IntOp::And, self.get(atom), self.get(Atom::Wide(1)));
                    slots.extend([high, low].map(|half| self.narrowed(half)));
                }
                _ => slots.push(self.get(atom)),
            }
        }
        slots
    }

    /// A block of `slots` slots, all 0.
    pub(super) fn allocate(&mut self, slots: Atom) -> Atom {
        let new = Prim::NewArray(Elements::Values);
        self.bind(Word::Pointer, self.b.prim(new, [self.get(slots), self.b.int(0)]))
    }

    /// A block that holds `value`. A value with no slots needs none, and gets 0.
    pub(super) fn spill(&mut self, shape: &Shape, value: &[Atom], mutability: Mutability) -> Atom {
        match &shape.words {
            None => value[0],
            Some(words) if words.is_empty() => Atom::Int(0),
            Some(words) => {
                let block =
                    self.b.prim(Prim::MakeBlock(Tag(0), mutability), self.split(words, value));
                self.bind(Word::Pointer, block)
            }
        }
    }

    /// A value whose slots are all 0, for what is not yet set.
    pub(super) fn blank(&mut self, shape: &Shape) -> Atoms {
        match &shape.words {
            Some(words) => words.iter().map(|&word| Atom::constant(word, 0)).collect(),
            None => smallvec![self.allocate(Atom::Int(shape.slots.into()))],
        }
    }
}

impl Translator<'_> {
    pub(super) fn load(&mut self, address: Address, shape: &Shape) -> Atoms {
        if address.packing != Packing::Never {
            return smallvec![self.code.load_wide(address)];
        }
        if let Some(words) = &shape.words {
            return self.code.load_words(address, words);
        }
        let value = self.code.blank(shape);
        self.copy(Address::start(value[0]), address, shape);
        value
    }

    pub(super) fn store(&mut self, address: Address, shape: &Shape, value: &[Atom]) {
        match &shape.words {
            _ if address.packing != Packing::Never => self.code.store_wide(address, value[0]),
            Some(words) => self.code.store_words(address, words, value),
            None => self.copy(address, Address::start(value[0]), shape),
        }
    }

    /// Copies the slots of a value. The two addresses may overlap.
    pub(super) fn copy(&mut self, to: Address, from: Address, shape: &Shape) {
        if [to.packing, from.packing] != [Packing::Never; 2] {
            let number = self.code.load_wide(from);
            return self.code.store_wide(to, number);
        }
        let Some(words) = &shape.words else {
            return self.copy_slots(to, from, Atom::Int(shape.slots.into()));
        };
        for (atom, slot) in self.code.load_slots(from, words).into_iter().zip(0..) {
            self.code.store_slot(to.plus(slot), self.code.get(atom));
        }
    }

    pub(super) fn copy_slots(&mut self, to: Address, from: Address, count: Atom) {
        let args = [to.block, self.code.slot(to), from.block, self.code.slot(from), count];
        let helper = self.helper(Helper::Copy);
        self.code.call(helper, &args, &[]);
    }
}
