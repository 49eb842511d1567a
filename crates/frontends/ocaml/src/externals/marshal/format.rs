//! The header and the codes of the format, as OCaml's `caml/intext.h` lays them down.

use std::io::{ErrorKind, Read};

use crate::externals::table::{Error, Result};

/// The first byte of an item. Numbers that follow it are big-endian.
pub(super) mod code {
    /// Added to a tag below 16 and 16 times a size below 8.
    pub(crate) const SMALL_BLOCK: u8 = 0x80;
    /// Added to an int below 64.
    pub(crate) const SMALL_INT: u8 = 0x40;
    /// Added to a length below 32.
    pub(crate) const SMALL_STRING: u8 = 0x20;
    pub(crate) const BIG_ENDIAN_FLOAT: u8 = 0x0b;
    pub(crate) const FLOAT: u8 = 0x0c;
    /// A custom block, as releases before 4.08 wrote all of them.
    pub(crate) const OLD_CUSTOM: u8 = 0x12;
    /// A custom block with its sizes on 32 and on 64 bits.
    pub(crate) const SIZED_CUSTOM: u8 = 0x18;
    pub(crate) const FIXED_CUSTOM: u8 = 0x19;
}

/// A sort of item whose code is followed by one number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Item {
    /// The number is signed.
    Int,
    /// The number is the distance back to an object.
    Shared,
    /// The number is OCaml's header of the block.
    Block,
    String,
    Floats,
    BigEndianFloats,
}

impl Item {
    /// Each of its codes with the bytes of the number, from the fewest.
    pub(super) const fn codes(self) -> &'static [(u8, usize)] {
        match self {
            Self::Int => &[(0x00, 1), (0x01, 2), (0x02, 4), (0x03, 8)],
            Self::Shared => &[(0x04, 1), (0x05, 2), (0x06, 4), (0x14, 8)],
            Self::Block => &[(0x08, 4), (0x13, 8)],
            Self::String => &[(0x09, 1), (0x0a, 4), (0x15, 8)],
            Self::Floats => &[(0x0e, 1), (0x07, 4), (0x17, 8)],
            Self::BigEndianFloats => &[(0x0d, 1), (0x0f, 4), (0x16, 8)],
        }
    }

    /// The item that starts with `code`, and the bytes of its number.
    #[inline]
    pub(super) fn of(code: u8) -> Option<(Self, usize)> {
        use Item::*;
        [Shared, Int, Block, String, Floats, BigEndianFloats].into_iter().find_map(|item| {
            item.codes().iter().find(|it| it.0 == code).map(|&(_, width)| (item, width))
        })
    }
}

/// The names of the custom blocks that can be marshalled.
pub(super) mod custom {
    pub(crate) const INT32: &[u8] = b"_i";
    pub(crate) const INT64: &[u8] = b"_j";
    pub(crate) const NATIVEINT: &[u8] = b"_n";
    pub(crate) const BIGARRAY: &[u8] = b"_bigarr02";
}

/// How far a block's size is shifted in its header, whose low byte is the tag.
pub(super) const SIZE_SHIFT: u32 = 10;

/// A big array's dimension of this length or more follows in eight bytes.
pub(super) const LONG_DIMENSION: usize = 0xffff;

/// What a message says of itself.
#[derive(Clone, Copy, Default)]
pub(super) struct Header {
    /// The bytes that follow the header.
    pub(super) length: usize,
    /// How many objects have numbers. Without sharing, none has.
    pub(super) objects: usize,
    /// The words that the value takes in OCaml's heap, on 32 bits and on 64.
    pub(super) words: [usize; 2],
}

impl Header {
    /// The bytes of the usual header. A header whose numbers do not fit 32 bits takes 32.
    pub(super) const SMALL: usize = 20;
    const SMALL_MAGIC: [u8; 4] = [0x84, 0x95, 0xa6, 0xbe];
    const BIG_MAGIC: [u8; 4] = [0x84, 0x95, 0xa6, 0xbf];

    fn numbers(self) -> [usize; 4] {
        [self.length, self.objects, self.words[0], self.words[1]]
    }

    pub(super) fn size(self) -> usize {
        if self.numbers().iter().all(|&it| u32::try_from(it).is_ok()) { Self::SMALL } else { 32 }
    }

    pub(super) fn bytes(self) -> Vec<u8> {
        if self.size() == Self::SMALL {
            let numbers = self.numbers().map(|number| (number as u32).to_be_bytes());
            return [&Self::SMALL_MAGIC, numbers.as_flattened()].concat();
        }
        let numbers = [self.length, self.objects, self.words[1]].map(usize::to_be_bytes);
        [&Self::BIG_MAGIC, &[0; 4], numbers.as_flattened()].concat()
    }

    /// A failure names `caller`.
    pub(super) fn read(input: &mut impl Read, caller: &str) -> Result<Self> {
        let refuse = |why| Error::failure(&format!("{caller}: {why}"));
        let mut fill = |bytes: &mut [u8]| {
            input.read_exact(bytes).map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => refuse("truncated object"),
                _ => error.into(),
            })
        };
        let mut parts = [[0; 4]; 8];
        fill(parts[..Self::SMALL / 4].as_flattened_mut())?;
        let number = |part: [u8; 4]| u32::from_be_bytes(part) as usize;
        match parts[0] {
            Self::SMALL_MAGIC => {
                let [_, length, objects, narrow, wide, ..] = parts.map(number);
                Ok(Self { length, objects, words: [narrow, wide] })
            }
            Self::BIG_MAGIC => {
                fill(parts[Self::SMALL / 4..].as_flattened_mut())?;
                let [length, objects, wide] =
                    [2, 4, 6].map(|at| number(parts[at]) << 32 | number(parts[at + 1]));
                let header = Self { length, objects, words: [usize::MAX, wide] };
                if length >> 61 == 0 { Ok(header) } else { Err(refuse("bad object")) }
            }
            _ => Err(refuse("bad object")),
        }
    }

    /// Counts an object that has so many bytes after its header, on 32 bits and on 64.
    #[inline]
    pub(super) fn count(&mut self, [narrow, wide]: [usize; 2]) {
        self.words[0] += 1 + narrow.div_ceil(4);
        self.words[1] += 1 + wide.div_ceil(8);
    }
}

/// The bytes that each sort of object has after its header in OCaml's heap, on 32 bits and on 64.
pub(super) mod size {
    pub(crate) fn block(fields: usize) -> [usize; 2] {
        [4 * fields, 8 * fields]
    }

    pub(crate) fn string(length: usize) -> [usize; 2] {
        [length + 1; 2]
    }

    pub(crate) fn floats(count: usize) -> [usize; 2] {
        [8 * count; 2]
    }

    /// A custom block starts with a pointer to its operations.
    pub(crate) fn custom([narrow, wide]: [usize; 2]) -> [usize; 2] {
        [4 + narrow, 8 + wide]
    }

    /// Without that pointer.
    pub(crate) fn bigarray(dimensions: usize) -> [usize; 2] {
        block(4 + dimensions)
    }
}
