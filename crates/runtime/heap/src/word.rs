//! The layout of values.
//!
//! A word with its low bit set is a 63-bit int. Any other points at an object's header, which the
//! object's fields follow.

use std::ops::Range;

use midspan_base::{Boxed, Literal, Shape, Tag};

/// A machine word: a value, or an unboxed number where a kind says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Word(pub u64);

impl Word {
    /// The int 0.
    pub const UNIT: Self = Self::int(0);

    /// A tagged int, wrapped to 63 bits.
    #[inline(always)]
    pub const fn int(number: i64) -> Self {
        Self(((number as u64) << 1) | 1)
    }

    /// An unboxed float.
    #[inline(always)]
    pub const fn float(number: f64) -> Self {
        Self(number.to_bits())
    }

    /// The word that holds `literal`. An `i32` is sign-extended.
    pub const fn literal(literal: Literal) -> Self {
        match literal {
            Literal::Int(number) => Self::int(number),
            unboxed => Self(unboxed.bits() as u64),
        }
    }

    /// A word that holds an address.
    #[inline(always)]
    pub fn pointer<T>(address: *const T) -> Self {
        Self(address as u64)
    }

    /// Whether this value is an int.
    #[inline(always)]
    pub const fn is_int(self) -> bool {
        self.0 & 1 == 1
    }

    /// The number in a tagged int.
    #[inline(always)]
    pub const fn untag(self) -> i64 {
        self.0 as i64 >> 1
    }

    /// The number in an unboxed float.
    #[inline(always)]
    pub const fn as_float(self) -> f64 {
        f64::from_bits(self.0)
    }

    /// The address that this word holds.
    #[inline(always)]
    pub const fn address(self) -> *mut Word {
        self.0 as *mut Word
    }

    /// The address of field `index` of the object that this points at.
    #[inline(always)]
    pub const fn slot(self, index: usize) -> *mut Word {
        self.address().wrapping_add(index.wrapping_add(1))
    }

    /// Has the processor start to fetch the memory that this points at.
    #[inline(always)]
    pub(crate) fn prefetch(self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch reads nothing, and every such processor has the instruction.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(
                self.address().cast(),
            );
        }
    }

    /// The object's header.
    ///
    /// # Safety
    /// This points at a live object.
    #[inline(always)]
    pub const unsafe fn header(self) -> Header {
        // SAFETY: an object starts with its header.
        Header(unsafe { self.address().read().0 })
    }

    /// Replaces the object's header.
    ///
    /// # Safety
    /// This points at a live object, or room for one, that `header` describes.
    #[inline(always)]
    pub const unsafe fn set_header(self, header: Header) {
        // SAFETY: an object starts with its header.
        unsafe { self.address().write(Word(header.0)) }
    }

    /// Field `index` of the object.
    ///
    /// # Safety
    /// This points at a live object with such a field.
    #[inline(always)]
    pub const unsafe fn field(self, index: usize) -> Word {
        // SAFETY: the caller vouches for the field.
        unsafe { self.slot(index).read() }
    }

    /// Writes a field with no barrier.
    ///
    /// # Safety
    /// This points at a live object with such a field. The field is unscanned, or nothing has been
    /// allocated since the object was.
    #[inline(always)]
    pub const unsafe fn init(self, index: usize, word: Word) {
        // SAFETY: the caller vouches for the field.
        unsafe { self.slot(index).write(word) }
    }

    /// The shape of this value.
    ///
    /// # Safety
    /// This is an int or points at a live object.
    #[inline(always)]
    pub const unsafe fn shape(self) -> Shape {
        // SAFETY: what is not an int is an object.
        if self.is_int() { Shape::Int } else { unsafe { self.header() }.shape() }
    }

    /// Whether this value points at an object of `shape`.
    ///
    /// # Safety
    /// This is an int or points at a live object.
    #[inline(always)]
    pub const unsafe fn is(self, shape: Shape) -> bool {
        // SAFETY: what is not an int is an object.
        !self.is_int() && unsafe { self.header() }.is(shape)
    }

    /// The contents of a byte string.
    ///
    /// # Safety
    /// This points at a live byte string. The result lasts until the next collection.
    #[inline(always)]
    pub const unsafe fn bytes(self) -> *mut [u8] {
        // SAFETY: the caller vouches for the object.
        let length = unsafe { self.header() }.byte_length();
        std::ptr::slice_from_raw_parts_mut(self.slot(0).cast(), length)
    }
}

/// The first word of an object.
///
/// | Bits | Meaning |
/// |---|---|
/// | 0 | Always set; the collector overwrites a moved object's header with a pointer |
/// | 1 | The object is in a region |
/// | 2 | The closure is a partial application |
/// | 3 | The closure is of a function that is not curried |
/// | 8–23 | A block's tag, a closure's unscanned words, a string's padding, or a thunk's state |
/// | 24–55 | The number of fields, which native code reads with one load |
/// | 59–63 | The shape. A block's is 0 and all others are negative, so that one signed comparison checks a shape and a bound |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Header(pub u64);

/// How far a thunk has got. Its one field holds its closure, then its value or exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThunkState {
    /// It has not been forced.
    Pending,
    /// It is being forced.
    Running,
    /// It gave a value.
    Done,
    /// It raised an exception.
    Raised,
}

impl ThunkState {
    /// Every state, in order of declaration.
    pub const ALL: &[Self] = &[Self::Pending, Self::Running, Self::Done, Self::Raised];
}

impl Header {
    /// The most fields that an object can have. With addresses of 32 bits, that is a gigabyte.
    pub const MAX_FIELDS: usize = u32::MAX as usize & usize::MAX >> 5;
    /// Where the tag starts.
    pub const TAG_SHIFT: u32 = 8;
    /// Where the number of fields starts.
    pub const SIZE_SHIFT: u32 = 24;
    /// Where the shape starts.
    pub const SHAPE_SHIFT: u32 = 59;
    /// The bit of an object that is in a region.
    pub const LOCAL: u64 = 2;
    /// The bit of a partial application.
    pub const PARTIAL: u64 = 4;
    /// The bit of a closure whose function is not curried.
    pub const EXACT: u64 = 8;

    /// The bits that stand for `shape`.
    #[inline(always)]
    pub const fn shape_code(shape: Shape) -> u64 {
        if matches!(shape, Shape::Block) { 0 } else { 16 + shape as u64 }
    }

    #[inline(always)]
    const fn new(shape: Shape, fields: usize, tag: u16) -> Self {
        let shape = Self::shape_code(shape) << Self::SHAPE_SHIFT;
        Self(shape | (fields as u64) << Self::SIZE_SHIFT | (tag as u64) << Self::TAG_SHIFT | 1)
    }

    /// A block.
    #[inline(always)]
    pub const fn block(tag: Tag, fields: usize) -> Self {
        Self::new(Shape::Block, fields, tag.0)
    }

    /// A float array.
    #[inline(always)]
    pub const fn floats(length: usize) -> Self {
        Self::new(Shape::Floats, length, 0)
    }

    /// A byte string. The bytes that pad its last word are zeros.
    #[inline(always)]
    pub const fn bytes(length: usize) -> Self {
        Self::new(Shape::Bytes, length.div_ceil(8), (length.wrapping_neg() % 8) as u16)
    }

    /// A boxed number.
    #[inline(always)]
    pub const fn boxed(boxed: Boxed) -> Self {
        Self::new(boxed.shape(), 1, 0)
    }

    /// A closure: a code pointer, `unboxed` words that are not scanned, and then `values`.
    #[inline(always)]
    pub const fn closure(unboxed: u16, values: usize) -> Self {
        Self::new(Shape::Closure, 1 + unboxed as usize + values, unboxed + 1)
    }

    /// A thunk.
    #[inline(always)]
    pub const fn thunk(state: ThunkState) -> Self {
        Self::new(Shape::Thunk, 1, state as u16)
    }

    /// The stand-in for a Rust object.
    pub const OBJECT: Self = Self::new(Shape::Object, 1, 0);

    /// An ephemeron, which a program sees as a Rust object.
    pub const fn ephemeron(keys: usize) -> Self {
        Self::new(Shape::Object, 1 + keys, 1)
    }

    /// A continuation, which a program also sees as a Rust object.
    pub const CONTINUATION: Self = Self::new(Shape::Object, 1, 2);

    /// Whether the object is an ephemeron.
    #[inline(always)]
    pub const fn is_ephemeron(self) -> bool {
        self.is(Shape::Object) && self.tag().0 == 1
    }

    /// The same object in a region.
    #[inline(always)]
    #[must_use]
    pub const fn local(self) -> Self {
        Self(self.0 | Self::LOCAL)
    }

    /// The same object on the heap.
    #[inline(always)]
    #[must_use]
    pub const fn not_local(self) -> Self {
        Self(self.0 & !Self::LOCAL)
    }

    /// The same closure, marked as a partial application.
    #[inline(always)]
    #[must_use]
    pub const fn partial(self) -> Self {
        Self(self.0 | Self::PARTIAL)
    }

    /// The same closure, of a function that is not curried if `is_exact`.
    #[must_use]
    pub const fn exact_if(self, is_exact: bool) -> Self {
        if is_exact { Self(self.0 | Self::EXACT) } else { self }
    }

    /// Whether the closure is of a function that is not curried.
    #[inline(always)]
    pub const fn is_exact(self) -> bool {
        self.0 & Self::EXACT != 0
    }

    /// The same block with another tag.
    #[must_use]
    pub const fn with_tag(self, tag: Tag) -> Self {
        Self(self.0 & !(0xffff << Self::TAG_SHIFT) | (tag.0 as u64) << Self::TAG_SHIFT)
    }

    /// Whether the object is in a region.
    #[inline(always)]
    pub const fn is_local(self) -> bool {
        self.0 & Self::LOCAL != 0
    }

    /// Whether the closure is a partial application.
    #[inline(always)]
    pub const fn is_partial(self) -> bool {
        self.0 & Self::PARTIAL != 0
    }

    /// Whether the object has this shape.
    #[inline(always)]
    pub const fn is(self, shape: Shape) -> bool {
        match shape {
            Shape::Block => self.0 as i64 >= 0,
            _ => self.0 >> Self::SHAPE_SHIFT == Self::shape_code(shape),
        }
    }

    /// Whether the object is a block with a field `index`.
    #[inline(always)]
    pub const fn has_block_field(self, index: u32) -> bool {
        self.0 as i64 >> Self::SIZE_SHIFT > index as i64
    }

    /// The object's shape.
    #[inline(always)]
    pub const fn shape(self) -> Shape {
        if self.is(Shape::Block) {
            Shape::Block
        } else {
            Shape::ALL[(self.0 >> Self::SHAPE_SHIFT) as usize - 16]
        }
    }

    /// The number of fields.
    #[inline(always)]
    pub const fn fields(self) -> usize {
        (self.0 >> Self::SIZE_SHIFT) as usize & Self::MAX_FIELDS
    }

    /// The size of the object, with its header.
    #[inline(always)]
    pub const fn words(self) -> usize {
        self.fields() + 1
    }

    /// A block's tag.
    #[inline(always)]
    pub const fn tag(self) -> Tag {
        Tag((self.0 >> Self::TAG_SHIFT) as u16)
    }

    /// A byte string's length.
    #[inline(always)]
    pub const fn byte_length(self) -> usize {
        self.fields() * 8 - self.tag().0 as usize
    }

    /// A thunk's state.
    #[inline(always)]
    pub const fn thunk_state(self) -> ThunkState {
        ThunkState::ALL[self.tag().0 as usize % 4]
    }

    /// The fields that hold values.
    #[inline(always)]
    pub const fn scanned(self) -> Range<usize> {
        if self.is(Shape::Block) || self.is(Shape::Thunk) {
            0..self.fields()
        } else if self.is(Shape::Closure) {
            self.tag().0 as usize..self.fields()
        } else {
            0..0
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_keep_what_they_are_given() {
        let block = Header::block(Tag(u16::MAX), Header::MAX_FIELDS);
        assert_eq!((block.shape(), block.tag()), (Shape::Block, Tag(u16::MAX)));
        assert_eq!(block.scanned(), 0..Header::MAX_FIELDS);
        assert_eq!(Header::closure(2, 3).partial().local().scanned(), 3..6);
        for length in 0..20 {
            assert_eq!(Header::bytes(length).byte_length(), length);
        }
        for &boxed in Boxed::ALL {
            assert_eq!(Header::boxed(boxed).shape(), boxed.shape());
        }
    }

    #[test]
    fn only_a_block_has_block_fields() {
        assert!(Header::block(Tag(9), 2).has_block_field(1));
        assert!(!Header::block(Tag(9), 2).has_block_field(2));
        assert!(!Header::floats(2).has_block_field(0));
    }
}
