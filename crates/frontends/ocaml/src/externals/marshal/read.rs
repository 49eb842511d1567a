//! From a message to a value. Nothing in the message is trusted.
//!
//! Every field takes at least a byte, so a block is refused if the bytes that are left could not
//! fill it. A message thus takes memory in proportion to its length, however it is damaged.

use midspan::host::{Context, Handle};
use midspan::lambda::Tag;

use super::format::{Header, Item, LONG_DIMENSION, SIZE_SHIFT, code, custom, size};
use crate::externals::bigarray::{Kind, Layout, MAX_DIMENSIONS, Shape};
use crate::externals::obj::ObjectIds;
use crate::externals::table::{Error, Result};
use crate::tags::{ABSTRACT, CLOSURE, INFIX, OBJECT};

/// A block whose fields from `next` on are still to be read.
struct Unfilled<'c> {
    block: Handle<'c>,
    next: usize,
    size: usize,
}

struct Reader<'a, 'c> {
    rest: &'a [u8],
    /// The objects so far, by their numbers.
    objects: Vec<Handle<'c>>,
    /// The blocks among them that have an id.
    identified: Vec<Handle<'c>>,
    /// How many fields are still to be read.
    owed: usize,
    /// The words that have been counted.
    seen: Header,
}

#[cold]
fn ill_formed() -> Error {
    Error::failure("input_value: ill-formed message")
}

#[inline]
fn ensure(is_well_formed: bool) -> Result<()> {
    if is_well_formed { Ok(()) } else { Err(ill_formed()) }
}

/// The value in `data`. As in OCaml, its objects and exception constructors get new ids.
pub(super) fn value<'c>(
    cx: &mut Context<'c>,
    header: Header,
    data: &[u8],
    ids: &mut ObjectIds,
) -> Result<Handle<'c>> {
    let objects = Vec::with_capacity(header.objects.min(data.len()));
    let mut reader =
        Reader { rest: data, objects, identified: Vec::new(), owed: 0, seen: Header::default() };
    let mut unfilled = Vec::new();
    let root = reader.item(cx, &mut unfilled)?;
    while let Some(parent) = unfilled.last_mut() {
        let (block, index) = (parent.block, parent.next);
        parent.next += 1;
        if parent.next == parent.size {
            unfilled.pop();
        }
        reader.owed -= 1;
        let field = reader.item(cx, &mut unfilled)?;
        cx.set_field(block, index, field)?;
    }
    ensure(reader.rest.is_empty() && reader.seen.words[1] == header.words[1])?;
    ensure([0, reader.objects.len()].contains(&header.objects))?;
    for object in reader.identified {
        // A predefined exception has a negative id, and keeps it.
        if cx.block(object)?.fields[1].as_int().is_some_and(|id| id >= 0) {
            cx.set_field(object, 1, ids.fresh())?;
        }
    }
    Ok(root)
}

impl<'a, 'c> Reader<'a, 'c> {
    #[inline(always)]
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).ok_or_else(ill_formed)
    }

    #[inline(always)]
    fn unsigned(&mut self, width: usize) -> Result<usize> {
        Ok(self.take(width)?.iter().fold(0, |high, &byte| high << 8 | usize::from(byte)))
    }

    fn signed(&mut self, width: usize) -> Result<i64> {
        let unused = 64 - 8 * width;
        Ok((self.unsigned(width)? as i64) << unused >> unused)
    }

    #[inline(always)]
    fn numbered(&mut self, object: Handle<'c>, size: [usize; 2]) -> Handle<'c> {
        self.seen.count(size);
        self.objects.push(object);
        object
    }

    /// Reads a value up to its fields. If it has any, it goes on `unfilled`.
    #[inline(always)]
    fn item(
        &mut self,
        cx: &mut Context<'c>,
        unfilled: &mut Vec<Unfilled<'c>>,
    ) -> Result<Handle<'c>> {
        let (tag, size) = match self.take(1)?[0] {
            first @ code::SMALL_BLOCK.. => (first % 16, usize::from(first / 16 % 8)),
            first @ code::SMALL_INT.. => return Ok(Handle::int((first - code::SMALL_INT).into())),
            first @ code::SMALL_STRING.. => {
                return self.string(cx, (first - code::SMALL_STRING).into());
            }
            first => match Item::of(first) {
                Some((Item::Block, width)) => {
                    let header = self.unsigned(width)?;
                    (header as u8, header >> SIZE_SHIFT)
                }
                Some((Item::Shared, width)) => {
                    let number = self.objects.len().wrapping_sub(self.unsigned(width)?);
                    return self.objects.get(number).copied().ok_or_else(ill_formed);
                }
                item => return self.leaf(cx, first, item),
            },
        };
        let tag = Tag(tag.into());
        self.owed += size;
        ensure(self.owed <= self.rest.len() && tag < ABSTRACT && !matches!(tag, CLOSURE | INFIX))?;
        let block = cx.new_filled_block(tag, size, Handle::UNIT)?;
        if size == 0 {
            return Ok(block);
        }
        if tag == OBJECT && size >= 2 {
            self.identified.push(block);
        }
        unfilled.push(Unfilled { block, next: 0, size });
        Ok(self.numbered(block, size::block(size)))
    }

    fn string(&mut self, cx: &mut Context<'c>, length: usize) -> Result<Handle<'c>> {
        let string = cx.new_bytes(self.take(length)?)?;
        Ok(self.numbered(string, size::string(length)))
    }

    fn floats(
        &mut self,
        count: usize,
        is_big_endian: bool,
    ) -> Result<impl Iterator<Item = f64> + use<'a>> {
        let read = if is_big_endian { f64::from_be_bytes } else { f64::from_le_bytes };
        Ok(self.take(count.saturating_mul(8))?.as_chunks().0.iter().copied().map(read))
    }

    fn leaf(
        &mut self,
        cx: &mut Context<'c>,
        first: u8,
        item: Option<(Item, usize)>,
    ) -> Result<Handle<'c>> {
        let (object, size) = match (first, item) {
            (_, Some((Item::Int, width))) => {
                let number = self.signed(width)?;
                return ensure(number << 1 >> 1 == number).map(|()| Handle::int(number));
            }
            (_, Some((Item::String, width))) => {
                let length = self.unsigned(width)?;
                return self.string(cx, length);
            }
            (_, Some((item @ (Item::Floats | Item::BigEndianFloats), width))) => {
                let count = self.unsigned(width)?;
                let floats = self.floats(count, item == Item::BigEndianFloats)?;
                let array = cx.new_filled_floats(count, 0.0)?;
                cx.floats_mut(array)?.iter_mut().zip(floats).for_each(|(place, it)| *place = it);
                (array, size::floats(count))
            }
            (code::FLOAT | code::BIG_ENDIAN_FLOAT, _) => {
                let float = self.floats(1, first == code::BIG_ENDIAN_FLOAT)?.next();
                (cx.new_f64(float.unwrap_or_default())?, size::floats(1))
            }
            (code::OLD_CUSTOM | code::SIZED_CUSTOM | code::FIXED_CUSTOM, _) => {
                let (object, size) = self.custom(cx, first == code::SIZED_CUSTOM)?;
                (object, size::custom(size))
            }
            _ => return Err(ill_formed()),
        };
        Ok(self.numbered(object, size))
    }

    fn custom(&mut self, cx: &mut Context<'c>, is_sized: bool) -> Result<(Handle<'c>, [usize; 2])> {
        let name =
            self.take(self.rest.iter().position(|&byte| byte == 0).ok_or_else(ill_formed)?)?;
        self.take(1)?;
        let stated = if is_sized { Some([self.unsigned(4)?, self.unsigned(8)?]) } else { None };
        let (object, size) = match name {
            custom::INT32 => (cx.new_i32(self.signed(4)? as i32)?, [4, 4]),
            custom::INT64 => (cx.new_i64(self.signed(8)?)?, [8, 8]),
            custom::NATIVEINT => {
                let form = self.unsigned(1)?;
                ensure(matches!(form, 1 | 2))?;
                (cx.new_size(self.signed(4 * form)?)?, [4, 8])
            }
            custom::BIGARRAY => self.bigarray(cx)?,
            _ => return Err(Error::failure("input_value: unknown custom block identifier")),
        };
        ensure(stated.is_none_or(|stated| stated == size)).map(|()| (object, size))
    }

    fn bigarray(&mut self, cx: &mut Context<'c>) -> Result<(Handle<'c>, [usize; 2])> {
        let (count, flags) = (self.unsigned(4)?, self.signed(4)?);
        ensure(count <= MAX_DIMENSIONS)?;
        let (kind, layout) = Kind::numbered(flags & 0xff)
            .zip(Layout::numbered(flags >> 8))
            .ok_or_else(ill_formed)?;
        let dimension = |_| match self.unsigned(2)? {
            LONG_DIMENSION => self.unsigned(8).and_then(|it| ensure(it >> 62 == 0).map(|()| it)),
            length => Ok(length),
        };
        let dimensions = (0..count).map(dimension).collect::<Result<_>>()?;
        let shape = Shape { offset: 0, kind, layout, dimensions };
        let is_narrow = matches!(kind, Kind::Int | Kind::Nativeint) && self.unsigned(1)? == 0;
        let (size, width) =
            (shape.size().ok_or_else(ill_formed)?, if is_narrow { 4 } else { kind.width() });
        ensure(size / kind.width() * width <= self.rest.len())?;
        let data = cx.new_zeroed_bytes(size)?;
        for number in cx.bytes_mut(data)?.chunks_exact_mut(kind.width()) {
            number.copy_from_slice(&self.signed(width)?.to_le_bytes()[..kind.width()]);
        }
        Ok((shape.over(cx, data)?, size::bigarray(count)))
    }
}
