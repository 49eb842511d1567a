//! Boxed slices of 64-bit numbers, which are byte strings instead of blocks. That halves their size.
//!
//! An address in such a slice still counts slots, at four bytes each. So only a load or a store
//! differs. A reference to such numbers may point into either kind of object, and is tested unless
//! it is known where it came from.

use midspan_base::{IntOp, Prim, Shape as Object, Width};
use midspan_lambda::Expr;
use rustc_hash::FxHashSet;

use super::Translator;
use super::code::{Atom, Code};
use super::memory::Address;
use super::prepare;
use super::shapes::{Parts, Shape, Word};
use crate::ir::Projection;
use crate::{Place, Program, Role, Rvalue, Statement, Type};

const SLOT_BYTES: i64 = 4;

/// Whether an address is in a byte string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Packing {
    Never,
    Maybe,
    Always,
}

/// The element types of the arrays that a program borrows as slices. A slice of any other 64-bit
/// number can only be in a box, so it needs no test.
pub(super) struct Sliced {
    elements: FxHashSet<Type>,
    has_generic: bool,
}

impl Sliced {
    pub(super) fn new(program: &Program) -> Self {
        let mut sliced = Self { elements: FxHashSet::default(), has_generic: false };
        let functions = program.functions.iter().map(|it| it.1);
        for function in functions.filter(|it| matches!(it.role, Role::Ordinary | Role::Trusted)) {
            for (statement, _) in function.statements() {
                if let Statement::Assign(_, Rvalue::Unsize(operand)) = statement
                    && let Type::Ref(.., array) = operand.ty()
                {
                    sliced.add(array);
                }
                for place in prepare::places(&mut statement.clone()) {
                    sliced.add_ranges(program, &function.locals[place.local].ty, place);
                }
            }
        }
        sliced
    }

    fn add_ranges(&mut self, program: &Program, whole: &Type, place: &Place) {
        let is_range = |projection: &Projection| matches!(projection, Projection::Range(..));
        if let Some(last) = place.path.iter().rposition(is_range) {
            place.path[..=last].iter().try_fold(whole.clone(), |ty, projection| {
                if is_range(projection) {
                    self.add(&ty);
                }
                program.project(&ty, *projection)
            });
        }
    }

    fn add(&mut self, ty: &Type) {
        if let Type::Array(element, 1..) = ty {
            self.has_generic |= matches!(**element, Type::Param(_));
            self.elements.insert(Type::clone(element));
        }
    }

    fn may_have(&self, element: &Type) -> bool {
        self.has_generic || self.elements.contains(element)
    }
}

impl Translator<'_> {
    /// The address that a reference to a `target` holds.
    pub(super) fn referent(&mut self, block: Atom, index: Atom, target: &Shape) -> Address {
        if target.is_packed() && !self.sliced.may_have(&target.element().ty) {
            let start = self.code.owned(block, target);
            return self.code.advance(start, index);
        }
        Address::new(block, index).packed(match target.is_wide() || target.is_packed() {
            false => Packing::Never,
            true if self.code.packed.contains(&block) => Packing::Always,
            true => Packing::Maybe,
        })
    }
}

impl Shape {
    fn is_wide(&self) -> bool {
        self.ty.scalar().is_some_and(|integer| Word::of(integer) == Word::Wide)
    }

    /// Whether it is a slice that is packed when a box holds it.
    pub(super) fn is_packed(&self) -> bool {
        matches!(&self.parts, Parts::Elements(it) if it.is_wide())
            && matches!(self.ty, Type::Slice(_))
    }
}

impl Code {
    /// The address of the contents of a box, which have the shape `target`.
    pub(super) fn owned(&mut self, block: Atom, target: &Shape) -> Address {
        if !target.is_packed() {
            return Address::start(block);
        }
        // In an enum, the box's own variable may hold something else in another variant.
        let bytes = self.bind(Word::Pointer, self.get(block));
        self.packed.insert(bytes);
        Address::start(bytes).packed(Packing::Always)
    }

    /// A packed slice of `count` zeros.
    pub(super) fn allocate_packed(&mut self, count: Atom) -> Atom {
        let bytes = self.offset(IntOp::Mul, count, Atom::Int(2 * SLOT_BYTES));
        self.bind(Word::Pointer, self.b.prim(Prim::NewBytes, [self.get(bytes)]))
    }

    /// A packed slice of the `count` numbers from `first` on.
    pub(super) fn pack(&mut self, first: Address, count: Atom, element: &Shape) -> Atom {
        let bytes = self.allocate_packed(count);
        let counter = self.counter();
        let [from, to] = [first, Address::start(bytes).packed(Packing::Always)]
            .map(|row| self.element(row, Atom::Var(counter.0), element));
        let number = self.load_wide(from);
        self.store_wide(to, number);
        self.repeat(counter, count);
        bytes
    }

    pub(super) fn load_wide(&mut self, address: Address) -> Atom {
        let load = self.access(address, Prim::BytesGet(Width::I64), None, |code| {
            let number = code.load_words(address, &[Word::Wide])[0];
            code.get(number)
        });
        self.bind(Word::Wide, load)
    }

    pub(super) fn store_wide(&mut self, address: Address, number: Atom) {
        let store = self.access(address, Prim::BytesSet(Width::I64), Some(number), |code| {
            code.store_words(address, &[Word::Wide], &[number]);
            code.b.int(0)
        });
        self.run(store);
    }

    /// An access that is `prim` in a byte string, and what `in_block` writes in a block.
    fn access(
        &mut self,
        address: Address,
        prim: Prim,
        stored: Option<Atom>,
        in_block: impl FnOnce(&mut Self) -> Expr,
    ) -> Expr {
        let in_bytes = |code: &mut Self| {
            let slot = code.slot(address);
            let offset = code.offset(IntOp::Mul, slot, Atom::Int(SLOT_BYTES));
            code.b.prim(
                prim,
                [address.block, offset].into_iter().chain(stored).map(|it| code.get(it)),
            )
        };
        match address.packing {
            Packing::Never => in_block(self),
            Packing::Always => in_bytes(self),
            Packing::Maybe => {
                let (in_bytes, in_block) = (self.nested(in_bytes), self.nested(in_block));
                self.b.if_else(
                    self.b.is(Object::Bytes, self.get(address.block)),
                    in_bytes,
                    in_block,
                )
            }
        }
    }

    fn nested(&mut self, write: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let mark = self.mark();
        let last = write(self);
        self.close(mark, last)
    }
}
