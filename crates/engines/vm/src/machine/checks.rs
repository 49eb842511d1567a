//! Operations that the interpreter keeps out of its loop, and the faults of its checks.
//!
//! The loop only tests that an operation is allowed. When it is not, these work out why.

use midspan_base::{IntOp, IntType, NumType, Shape, Width};
use midspan_heap::{FaultKind, Header, Heap, Word};
use midspan_host::Unwind;

use super::Machine;

/// The fault of an operation that needs `expected` and was given `value`.
#[cold]
#[inline(never)]
pub(super) unsafe fn wrong_shape(expected: Shape, value: Word) -> Unwind {
    // SAFETY: the validator ensures that the operand is a value.
    FaultKind::WrongShape { expected, found: unsafe { value.shape() } }.into()
}

/// The fault of an operation on two ints, of which one is not.
#[cold]
#[inline(never)]
pub(super) unsafe fn not_ints(a: Word, b: Word) -> Unwind {
    // SAFETY: the validator ensures that the operands are values.
    unsafe { wrong_shape(Shape::Int, if a.is_int() { b } else { a }) }
}

/// The fault of an access to `object`, which should be of shape `expected`, at the int `index`.
#[cold]
#[inline(never)]
pub(super) unsafe fn bad_access(expected: Shape, object: Word, index: Word) -> Unwind {
    // SAFETY: the validator ensures that the operands are values.
    unsafe { FaultKind::bad_access(expected, object, index) }.into()
}

#[cold]
#[inline(never)]
pub(super) fn fault(kind: FaultKind) -> Unwind {
    kind.into()
}

/// Whether `index` is an int that names a field of `object`, which is of `shape`.
#[inline(always)]
pub(super) unsafe fn has_element(object: Word, shape: Shape, index: Word) -> bool {
    // SAFETY: the validator ensures that the operands are values.
    unsafe {
        object.is(shape)
            && index.is_int()
            && (index.untag() as u64) < object.header().fields() as u64
    }
}

/// Whether `object` is a byte string with `width` bytes at the int `offset`.
#[inline(always)]
pub(super) unsafe fn has_bytes(object: Word, offset: Word, width: Width) -> bool {
    // SAFETY: the validator ensures that the operands are values.
    unsafe {
        object.is(Shape::Bytes)
            && offset.is_int()
            && offset.untag() >= 0
            && offset.untag() as u64 + width.bytes() as u64 <= object.header().byte_length() as u64
    }
}

/// Whether `value` is a block or a float array.
#[inline(always)]
pub(super) unsafe fn is_array(value: Word) -> bool {
    // SAFETY: the validator ensures that the operand is a value.
    unsafe { value.is(Shape::Block) || value.is(Shape::Floats) }
}

/// The number in `word`, as the arithmetic of `base` takes it.
#[inline(always)]
pub(super) fn number(ty: NumType, word: Word) -> i64 {
    if ty == NumType::Int { word.untag() } else { word.0 as i64 }
}

/// The word for a number that the arithmetic of `base` gave.
#[inline(always)]
pub(super) fn word(ty: NumType, number: i64) -> Word {
    if ty == NumType::Int { Word::int(number) } else { Word(number as u64) }
}

/// Any binary integer operation, or `None` for a division by zero.
#[inline(always)]
pub(super) fn integer(ty: IntType, op: IntOp, a: Word, b: Word) -> Option<Word> {
    let second = if op.is_shift() { NumType::Int } else { ty.as_num() };
    let result = op.apply(ty, number(ty.as_num(), a), number(second, b))?;
    Some(word(ty.as_num(), result))
}

#[inline(never)]
pub(super) unsafe fn load_bytes(from: *const u8, width: Width) -> Word {
    let (mut bytes, ty) = ([0; 8], width.int_type());
    // SAFETY: the caller has checked, or trusts, that the bytes are there.
    unsafe { from.copy_to_nonoverlapping(bytes.as_mut_ptr(), width.bytes()) };
    word(ty.as_num(), width.extend(u64::from_le_bytes(bytes)))
}

#[inline(never)]
pub(super) unsafe fn store_bytes(to: *mut u8, width: Width, number: i64) {
    // SAFETY: the caller has checked, or trusts, that the bytes are there.
    unsafe { to.copy_from_nonoverlapping(number.to_le_bytes().as_ptr(), width.bytes()) };
}

/// Allocates an object with `fields` when the nursery has no room.
///
/// # Safety
/// The machine is stopped at the instruction, and `fields` are as `header` describes.
#[cold]
#[inline(never)]
pub(super) unsafe fn allocate(
    core: &mut Machine,
    heap: &mut Heap,
    header: Header,
    fields: &mut [Word],
) -> Result<Word, Unwind> {
    // SAFETY: the stack and the scanned fields are the roots, and every field is then filled.
    unsafe {
        let object = heap.allocate(header, core, &mut fields[header.scanned()])?;
        object.slot(0).copy_from_nonoverlapping(fields.as_ptr(), fields.len());
        Ok(object)
    }
}
