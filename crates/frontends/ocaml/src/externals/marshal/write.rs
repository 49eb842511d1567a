//! From a value to a message, with the same bytes as OCaml writes.

use std::collections::hash_map::Entry;

use midspan::host::{Block, Value, View};
use rustc_hash::FxHashMap;

use super::format::{Header, Item, LONG_DIMENSION, SIZE_SHIFT, code, custom, size};
use crate::externals::bigarray::{self, Kind, Shape};
use crate::externals::obj;
use crate::externals::table::{Error, Result};
use crate::predef::Predefined;
use crate::tags::{ABSTRACT, CUSTOM, DOUBLE, FORWARD, LAZY};
use crate::toolchain::version::Series;

/// How many blocks may be waiting for their other fields. A cyclic value without sharing ends here.
const MAX_DEPTH: usize = 100 << 20;

#[derive(Clone, Copy)]
pub(super) struct Flags {
    /// An object that is reached twice is written once.
    pub(super) shares: bool,
    /// What OCaml could not read on 32 bits is refused.
    pub(super) fits_32: bool,
    /// Whose bytes to write.
    pub(super) series: Series,
}

struct Writer {
    flags: Flags,
    /// Room for a small header, and then the items.
    bytes: Vec<u8>,
    header: Header,
    numbers: FxHashMap<u64, usize>,
}

pub(super) fn message(root: Value<'_>, flags: Flags) -> Result<Vec<u8>> {
    let (bytes, numbers) = (vec![0; Header::SMALL], FxHashMap::default());
    let mut writer = Writer { flags, bytes, header: Header::default(), numbers };
    let (mut waiting, mut next) = (Vec::new(), &[root][..]);
    while let Some((&value, rest)) =
        next.split_first().or_else(|| <[_]>::split_first(waiting.pop()?))
    {
        next = writer.item(without_forwarding(value))?;
        if next.is_empty() {
            next = rest;
        } else if !rest.is_empty() {
            if waiting.len() == MAX_DEPTH {
                return Err(Predefined::OutOfMemory.into());
            }
            waiting.push(rest);
        }
    }
    let Writer { mut bytes, header, numbers, .. } = writer;
    let header = Header { length: bytes.len() - Header::SMALL, objects: numbers.len(), ..header };
    flags.check(header.size() == Header::SMALL, "object too big to be")?;
    bytes.splice(..Header::SMALL, header.bytes());
    Ok(bytes)
}

/// A forced lazy value is written as its result, unless that could be taken for something else.
#[inline]
fn without_forwarding(value: Value<'_>) -> Value<'_> {
    match value.as_block() {
        Some(Block { tag: FORWARD, fields: &[result] })
            if !matches!(obj::tag(result), FORWARD | LAZY | DOUBLE) =>
        {
            result
        }
        _ => value,
    }
}

impl Flags {
    #[inline]
    fn check(self, fits: bool, subject: &str) -> Result<()> {
        if self.fits_32 && !fits {
            return Err(Error::failure(&format!(
                "output_value: {subject} read back on 32-bit platform"
            )));
        }
        Ok(())
    }
}

impl Writer {
    /// The low `width` bytes of `number`.
    #[inline]
    fn put(&mut self, number: u64, width: usize) {
        self.bytes.extend_from_slice(&number.to_be_bytes()[8 - width..]);
    }

    /// The shortest form of `item` whose number has at least `bits`.
    #[inline]
    fn start_with(&mut self, item: Item, number: u64, bits: u32) {
        let codes = item.codes();
        let fitting = codes.iter().find(|it| 8 * it.1 >= bits as usize);
        let &(code, width) = fitting.unwrap_or(&codes[codes.len() - 1]);
        self.bytes.push(code);
        self.put(number, width);
    }

    #[inline]
    fn start(&mut self, item: Item, number: usize) {
        self.start_with(item, number as u64, usize::BITS - number.leading_zeros());
    }

    fn int(&mut self, number: i64) -> Result<()> {
        let bits = 65 - (number ^ (number >> 63)).leading_zeros();
        self.flags.check(bits <= 31, "integer cannot be")?;
        match number {
            0..64 => self.bytes.push(code::SMALL_INT + number as u8),
            // Four bytes hold only what is an int on 32 bits.
            _ => self.start_with(Item::Int, number.cast_unsigned(), bits + u32::from(bits == 32)),
        }
        Ok(())
    }

    fn block(&mut self, Block { tag, fields }: Block<'_>) -> Result<()> {
        self.flags.check(fields.len() < 1 << 22, "array cannot be")?;
        match (tag.0, fields.len()) {
            (tag @ ..16, size @ ..8) => {
                self.bytes.push(code::SMALL_BLOCK + tag as u8 + 16 * size as u8)
            }
            (tag, size) => self.start(
                Item::Block,
                size << SIZE_SHIFT | self.flags.series.marshalled_colour() | usize::from(tag),
            ),
        }
        Ok(())
    }

    /// Writes a value up to its fields, and gives those.
    #[inline]
    fn item<'a>(&mut self, value: Value<'a>) -> Result<&'a [Value<'a>]> {
        let view = obj::view(value);
        match view {
            View::Int(number) => self.int(number)?,
            View::Block(empty @ Block { fields: [], .. }) => self.block(empty)?,
            _ if self.flags.shares && self.mentions(value) => {}
            View::Block(block) if block.tag < ABSTRACT => {
                self.block(block)?;
                self.header.count(size::block(block.fields.len()));
                return Ok(block.fields);
            }
            _ => {
                let size = self.leaf(view)?;
                self.header.count(size);
            }
        }
        Ok(&[])
    }

    /// Refers to `object` if it has been written. Otherwise it gets the next number.
    #[inline]
    fn mentions(&mut self, object: Value<'_>) -> bool {
        let next = self.numbers.len();
        match self.numbers.entry(object.identity()) {
            Entry::Vacant(entry) => *entry.insert(next) != next,
            Entry::Occupied(entry) => {
                let distance = next - entry.get();
                self.start(Item::Shared, distance);
                true
            }
        }
    }

    /// Writes an object that holds no values, and gives its size.
    fn leaf(&mut self, view: View<'_>) -> Result<[usize; 2]> {
        let refuse = |what| Err(Error::invalid_argument(&format!("output_value: {what}")));
        Ok(match view {
            View::Bytes(bytes) => {
                self.flags.check(bytes.len() < (1 << 24) - 4, "string cannot be")?;
                match bytes.len() {
                    length @ ..32 => self.bytes.push(code::SMALL_STRING + length as u8),
                    length => self.start(Item::String, length),
                }
                self.bytes.extend_from_slice(bytes);
                size::string(bytes.len())
            }
            View::F64(float) => {
                self.bytes.push(code::FLOAT);
                self.bytes.extend(float.to_le_bytes());
                size::floats(1)
            }
            View::Floats(floats) => {
                self.flags.check(floats.len() < 1 << 21, "float array cannot be")?;
                self.start(Item::Floats, floats.len());
                self.bytes.extend(floats.iter().flat_map(|float| float.to_le_bytes()));
                size::floats(floats.len())
            }
            View::I32(number) => self.boxed(custom::INT32, &number.to_be_bytes(), [4, 4]),
            View::I64(number) => self.boxed(custom::INT64, &number.to_be_bytes(), [8, 8]),
            View::Size(number) => {
                let (form, width) = if i32::try_from(number).is_ok() { (1, 4) } else { (2, 8) };
                let size = self.boxed(custom::NATIVEINT, &[form], [4, 8]);
                self.put(number.cast_unsigned(), width);
                size
            }
            View::Block(block) if let Some((shape, bytes)) = bigarray::contents(block) => {
                self.bigarray(&shape, bytes)
            }
            View::Block(Block { tag: CUSTOM, .. }) => return refuse("abstract value (Custom)"),
            View::Closure => return refuse("functional value"),
            View::Continuation => return refuse("continuation value"),
            _ => return refuse("abstract value (Abstract)"),
        })
    }

    fn boxed(&mut self, name: &[u8], contents: &[u8], size: [usize; 2]) -> [usize; 2] {
        self.bytes.extend([&[code::FIXED_CUSTOM], name, &[0], contents].into_iter().flatten());
        size::custom(size)
    }

    fn bigarray(&mut self, shape: &Shape, elements: &[u8]) -> [usize; 2] {
        let (kind, size) = (shape.kind, size::bigarray(shape.dimensions.len()));
        self.bytes.extend([&[code::SIZED_CUSTOM], custom::BIGARRAY, &[0]].into_iter().flatten());
        self.put(size[0] as u64, 4);
        self.put(size[1] as u64, 8);
        self.put(shape.dimensions.len() as u64, 4);
        self.put((shape.layout as u64) << 8 | kind as u64, 4);
        for &length in &shape.dimensions {
            self.put(length.min(LONG_DIMENSION) as u64, 2);
            if length >= LONG_DIMENSION {
                self.put(length as u64, 8);
            }
        }
        let mut width = kind.width();
        // A byte says whether ints of the machine's width need more than 32 bits.
        if matches!(kind, Kind::Int | Kind::Nativeint) {
            let is_narrow = |it: i64| match kind {
                Kind::Int => (-(1 << 30)..1 << 30).contains(&it),
                _ => self.flags.series.marshals_narrow_nativeints() && i32::try_from(it).is_ok(),
            };
            let is_wide = !kind.integers(elements).all(is_narrow);
            self.bytes.push(is_wide.into());
            width = if is_wide { 8 } else { 4 };
        }
        kind.integers(elements).for_each(|number| self.put(number.cast_unsigned(), width));
        size::custom(size)
    }
}
