//! How instructions are encoded, as a stream of 16-bit units.
//!
//! An instruction is an opcode and its fields. Registers are words of the current frame. A call
//! puts its arguments in the callee's first registers, the closure after them, and the return
//! address just below them. It ends in a [`CallSite`], which the return address points past, so
//! returning, unwinding and walking the stack need no other record of a frame.

mod opcodes;

use midspan_base::{Comparison, NumType};
use midspan_heap::Word;

pub(crate) use opcodes::{MAX_RUN, Opcode, dispatch, for_each_opcode};

/// How one field of an instruction is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    /// A register, in one unit.
    Reg,
    /// A register of any number, in two units.
    Far,
    /// A count and then that many `Far`s.
    List,
    /// A selector, in one unit.
    Small,
    /// A signed number, in two units.
    Imm,
    /// A whole word, perhaps the address of static data or of a host function.
    Wide,
    /// The id of a signature, in a whole word.
    Sig,
    /// A place in the code, as an `Imm` counted from the end of the field.
    Target,
    /// A count, the default `Target`, and then that many more.
    Table,
    /// A [`CallSite`].
    Site,
}

/// A call guarantees its callee this many words of stack.
pub(crate) const GUARANTEED_WORDS: usize = 512;

/// Which of less, equal, greater and unordered make a comparison true, one bit for each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcomes(pub(crate) u16);

impl Outcomes {
    pub(crate) fn of(comparison: Comparison, ty: NumType) -> Self {
        let bits =
            |number: f64| if ty == NumType::F64 { number.to_bits() as i64 } else { number as i64 };
        let holds = |a: f64| u16::from(comparison.apply(ty, bits(a), bits(1.0)));
        Self(holds(0.0) | holds(1.0) << 1 | holds(2.0) << 2 | holds(f64::NAN) << 3)
    }

    #[inline(always)]
    pub(crate) fn test<T: PartialOrd>(self, a: T, b: T) -> bool {
        let outcome = 3 - 2 * u16::from(a <= b) - u16::from(a < b) - u16::from(a > b);
        self.0 >> outcome & 1 == 1
    }
}

/// The end of every call that returns.
#[derive(Clone, Copy)]
#[repr(C, packed(2))]
pub(crate) struct CallSite {
    /// Where a result of one word goes.
    pub(crate) result: u16,
    /// How far the callee's frame is above the caller's.
    pub(crate) frame: u32,
    /// Where an exception goes, counted from the return address; 0 if it leaves the frame.
    pub(crate) handler: i32,
}

/// A place in the code, and a reader of what follows it. It is only ever made for code that the
/// assembler wrote, which is what makes the reads sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Pc(pub(crate) *const u16);

impl Pc {
    /// # Safety
    /// A `T` is encoded here.
    #[inline(always)]
    pub(crate) unsafe fn read<T: Copy>(&mut self) -> T {
        // SAFETY: the caller knows the encoding.
        unsafe {
            let field = self.0.cast::<T>().read_unaligned();
            self.0 = self.0.byte_add(size_of::<T>());
            field
        }
    }

    /// # Safety
    /// A [`Field::Target`] is encoded here.
    #[inline(always)]
    pub(crate) unsafe fn target(&mut self) -> Self {
        // SAFETY: the caller knows the encoding.
        let distance = unsafe { self.read::<i32>() };
        self.offset(distance)
    }

    #[inline(always)]
    pub(crate) fn offset(self, units: i32) -> Self {
        Self(self.0.wrapping_offset(units as isize))
    }

    /// # Safety
    /// This is a return address.
    #[inline(always)]
    pub(crate) unsafe fn site(self) -> CallSite {
        // SAFETY: a return address follows a call site.
        unsafe { self.0.cast::<CallSite>().sub(1).read_unaligned() }
    }

    #[inline(always)]
    pub(crate) fn address(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub(crate) fn from_word(word: Word) -> Self {
        Self(word.address().cast())
    }

    #[inline(always)]
    pub(crate) fn to_word(self) -> Word {
        Word::pointer(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outcomes_agree_with_the_comparisons() {
        let floats = [-1.0, -0.0, 0.0, 2.5, f64::INFINITY, f64::NAN];
        for &comparison in Comparison::ALL {
            for (a, b) in floats.iter().flat_map(|&a| floats.map(|b| (a, b))) {
                let expected =
                    comparison.apply(NumType::F64, a.to_bits() as i64, b.to_bits() as i64);
                assert_eq!(Outcomes::of(comparison, NumType::F64).test(a, b), expected);
            }
            for a in 0..3 {
                let expected = comparison.apply(NumType::Int, a, 1);
                assert_eq!(Outcomes::of(comparison, NumType::Int).test(a, 1), expected);
            }
        }
    }
}
