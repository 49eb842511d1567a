//! The functions that a unit has beside the program's own. Each is written once, if it is needed.

use midspan_base::{Comparison, Inline, IntOp, Layout, Prim, Span, Width};
use midspan_lambda::{Case, Expr, FunctionOptions, Pattern, Var};

use super::code::{Atom, Code, result_layout};
use super::memory::Address;
use super::shapes::{Parts, Shape, Word};
use super::{Item, Outcome, Translator};
use crate::Type;
use crate::arithmetic::Bounds;
use crate::hosts::{self, Notation};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Helper {
    /// Takes two addresses and a count, and copies that many slots to the first from the second.
    Copy,
    /// Takes a slice of `u8`, and gives a byte string.
    Text,
    /// Takes the two numbers of a failed bounds check, and gives the message.
    Bounds(Bounds),
    /// Takes a start, an end and a length that make no range, and gives the message.
    Range,
    /// Takes the address of a value of this type, and replaces each box that it owns by a copy.
    Unshare(Type),
}

impl Helper {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Copy => "copy_slots",
            Self::Text => "text",
            Self::Bounds(_) => "bounds_message",
            Self::Range => "range_message",
            Self::Unshare(_) => "unshare",
        }
    }

    /// Its parameters and its results.
    fn signature(&self) -> (&'static [Word], &'static [Word]) {
        use Word::{Int, Pointer, Wide};
        match self {
            Self::Copy => (&[Pointer, Int, Pointer, Int, Int], &[]),
            Self::Text => (&[Pointer, Int, Int], &[Pointer]),
            Self::Bounds(_) => (&[Wide; 2], &[Pointer]),
            Self::Range => (&[Wide; 3], &[Pointer]),
            Self::Unshare(_) => (&[Pointer, Int], &[]),
        }
    }
}

impl Code {
    /// The text of a scalar.
    pub(super) fn shown(&self, notation: Notation, scalar: Atom) -> Expr {
        self.b.host(notation.host(), [self.get(scalar)], Layout::VALUE)
    }

    pub(super) fn concatenation(&self, texts: impl IntoIterator<Item = Expr>) -> Expr {
        let join = |left, right| self.b.host(hosts::CONCAT, [left, right], Layout::VALUE);
        texts.into_iter().reduce(join).unwrap_or_else(|| self.b.bytes(""))
    }

    fn bounds_message(&self, bounds: Bounds, numbers: [Atom; 2]) -> Expr {
        let pieces = bounds.texts().into_iter().zip(numbers);
        self.concatenation(
            pieces.flat_map(|(text, it)| [self.b.bytes(text), self.shown(Notation::Unsigned, it)]),
        )
    }

    fn range_message(&self, start: Atom, end: Atom, length: Atom) -> Expr {
        let unless_past = |rest, (bounds, index)| {
            let message = self.bounds_message(bounds, [index, length]);
            self.b.if_else(self.wide_test(Comparison::UGt, index, length), message, rest)
        };
        let backwards = self.bounds_message(Bounds::Order, [start, end]);
        [(Bounds::Start, start), (Bounds::End, end)].into_iter().rfold(backwards, unless_past)
    }

    fn text(&mut self, first: Address, length: Atom) -> Expr {
        let text = self.bind(Word::Pointer, self.b.prim(Prim::NewBytes, [self.get(length)]));
        let counter = self.counter();
        let index = Atom::Var(counter.0);
        let address = self.advance(first, index);
        let byte = self.load_slot(address, Word::Int);
        self.run(
            self.b.prim(Prim::BytesSet(Width::U8), [text, index, byte].map(|it| self.get(it))),
        );
        self.repeat(counter, length);
        self.get(text)
    }

    /// Copies from the end if the slots move up, in case the two stretches overlap.
    fn copy_loops(&mut self, to: Address, from: Address, count: Atom) {
        let last = self.offset(IntOp::Sub, count, Atom::Int(1));
        let [downwards, upwards] = [true, false].map(|is_downwards| {
            let (mark, counter) = (self.mark(), self.counter());
            let mut index = Atom::Var(counter.0);
            if is_downwards {
                index = self.offset(IntOp::Sub, last, index);
            }
            let [to, from] = [to, from].map(|first| self.advance(first, index));
            let slot = self.load_slot(from, Word::Pointer);
            self.store_slot(to, self.get(slot));
            self.repeat(counter, count);
            self.close_unit(mark)
        });
        let [to, from] = [to, from].map(|address| self.slot(address));
        let moves_up = self.b.compare(Comparison::Gt, self.get(to), self.get(from));
        self.run(self.b.if_else(moves_up, downwards, upwards));
    }
}

impl Translator<'_> {
    pub(super) fn helper(&mut self, helper: Helper) -> Atom {
        Atom::Var(self.require(Item::Helper(helper)))
    }

    /// A call of a helper that gives a byte string.
    pub(super) fn message(&mut self, helper: Helper, args: &[Atom]) -> Expr {
        let helper = self.helper(helper);
        self.code.b.apply(self.code.get(helper), args.iter().map(|&arg| self.code.get(arg)))
    }

    /// Makes the value at `address` share no box with the value whose slots it was copied from.
    pub(super) fn unshare(&mut self, address: Address, shape: &Shape) -> Outcome<()> {
        if shape.owns {
            self.count_instance()?;
            let helper = self.helper(Helper::Unshare(shape.ty.clone()));
            let args = [address.block, self.code.slot(address)];
            self.code.call(helper, &args, &[]);
        }
        Ok(())
    }

    pub(super) fn define_helper(&mut self, helper: &Helper) -> Outcome<Expr> {
        self.code.b = self.code.b.at(Span::NONE);
        let ((params, results), code) = (helper.signature(), &mut self.code);
        let params: Vec<Var> = params.iter().map(|word| code.b.temporary(word.layout())).collect();
        let (arg, mark) = (|index: usize| Atom::Var(params[index]), code.mark());
        let address = |index| Address::new(arg(index), arg(index + 1));
        let result = match helper {
            Helper::Copy => {
                code.copy_loops(address(0), address(2), arg(4));
                code.result(&[])
            }
            Helper::Text => code.text(address(0), arg(2)),
            Helper::Bounds(bounds) => code.bounds_message(*bounds, [arg(0), arg(1)]),
            Helper::Range => code.range_message(arg(0), arg(1), arg(2)),
            Helper::Unshare(ty) => {
                let shape = self.shapes.of(ty)?;
                self.unshare_parts(address(0), &shape)?;
                self.code.result(&[])
            }
        };
        let body = self.code.close(mark, result);
        let options = FunctionOptions::new().returns(result_layout(results)).inline(Inline::Never);
        Ok(self.code.b.function_with(options, params, body))
    }

    fn unshare_parts(&mut self, address: Address, shape: &Shape) -> Outcome<()> {
        match (&shape.parts, &shape.ty) {
            (Parts::Elements(element), Type::Array(_, length)) => {
                self.unshare_elements(address, element, Atom::Int(*length as i64))
            }
            (Parts::Variants(variants), _) => {
                let has_tag = shape.has_tag();
                let tag =
                    if has_tag { self.code.load_slot(address, Word::Int) } else { Atom::Int(0) };
                let mut cases = Vec::new();
                for (fields, variant) in variants.iter().zip(0..) {
                    let mark = self.code.mark();
                    fields
                        .iter()
                        .try_for_each(|it| self.unshare(address.plus(it.slot), &it.shape))?;
                    cases.push(Case::new([Pattern::int(variant)], self.code.close_unit(mark)));
                }
                self.code.run(self.code.b.switch(self.code.get(tag), cases, None));
                Ok(())
            }
            _ => self.unshare_box(address, shape),
        }
    }

    fn unshare_elements(&mut self, first: Address, element: &Shape, count: Atom) -> Outcome<()> {
        if element.owns {
            let counter = self.code.counter();
            let address = self.code.element(first, Atom::Var(counter.0), element);
            self.unshare(address, element)?;
            self.code.repeat(counter, count);
        }
        Ok(())
    }

    fn unshare_box(&mut self, address: Address, shape: &Shape) -> Outcome<()> {
        let (old, contents) = (self.load(address, shape), self.shapes.target(shape)?);
        let mark = self.code.mark();
        let new = self.duplicate(&old, &contents)?;
        self.code.store_slot(address, self.code.get(new));
        // The block is 0 if the box is unset, or holds no slots.
        let copy = self.code.close_unit(mark);
        self.code.run(self.code.b.if_else(self.code.get(old[0]), copy, self.code.b.int(0)));
        Ok(())
    }

    /// A new object for the box whose words are `old`, with a copy of its `contents`.
    fn duplicate(&mut self, old: &[Atom], contents: &Shape) -> Outcome<Atom> {
        let source = self.code.owned(old[0], contents);
        let slots = match *old {
            [_, count] if contents.is_packed() => {
                return Ok(self.code.pack(source, count, contents.element()));
            }
            [_, count] => {
                self.code.offset(IntOp::Mul, count, Atom::Int(contents.element().slots.into()))
            }
            _ => Atom::Int(contents.slots.into()),
        };
        let new = Address::start(self.code.allocate(slots));
        self.copy_slots(new, source, slots);
        match *old {
            [_, count] => self.unshare_elements(new, contents.element(), count)?,
            _ => self.unshare(new, contents)?,
        }
        Ok(new.block)
    }
}
