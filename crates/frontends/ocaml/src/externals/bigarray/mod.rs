//! The externals of `Bigarray`.
//!
//! A big array is a [`CUSTOM`] block that describes a part of a byte string. Slices and sub-arrays
//! share that string. Translated code reads the fields whose numbers are given here.

mod elements;
mod order;

use std::ops::Range;

use midspan::host::{Block, Context, Effects, Fault, Handle, Value};
use smallvec::SmallVec;

pub(super) use self::elements::Kind;
pub(super) use self::order::{compare, hash};
use super::table::{Error, Result, Table};
use crate::predef::Predefined;
use crate::tags::CUSTOM;

/// The field that holds the byte string.
pub(crate) const DATA: usize = 0;
/// The field that says at which byte the first element is. The kind and the layout follow it.
pub(crate) const OFFSET: usize = 1;
/// The field of the first dimension.
pub(crate) const DIMENSIONS: usize = 4;
pub(super) const MAX_DIMENSIONS: usize = 16;

pub(super) type Dimensions = SmallVec<[usize; 4]>;
type Indices = SmallVec<[i64; 4]>;

/// How the elements are ordered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Layout {
    /// Indices count from 0, and the last changes fastest.
    C,
    /// Indices count from 1, and the first changes fastest.
    Fortran,
}

impl Layout {
    pub(super) fn numbered(number: i64) -> Option<Self> {
        [Self::C, Self::Fortran].into_iter().find(|&layout| layout as i64 == number)
    }

    /// `items`, which has one for each dimension, from the slowest to change to the fastest. Doing
    /// this twice gives the first order back.
    fn slowest_first<T: smallvec::Array>(self, mut items: SmallVec<T>) -> SmallVec<T> {
        if self == Self::Fortran {
            items.reverse();
        }
        items
    }
}

/// All of a big array but its byte string.
#[derive(Clone)]
pub(super) struct Shape {
    pub(super) offset: usize,
    pub(super) kind: Kind,
    pub(super) layout: Layout,
    pub(super) dimensions: Dimensions,
}

/// A big array and the bytes of its elements, if `block` is one.
pub(super) fn contents(block: Block<'_>) -> Option<(Shape, &[u8])> {
    let (CUSTOM, [data, offset, kind, layout, dimensions @ ..]) = (block.tag, block.fields) else {
        return None;
    };
    let count = |value: &Value<'_>| usize::try_from(value.as_int()?).ok();
    let shape = Shape {
        offset: count(offset)?,
        kind: Kind::numbered(kind.as_int()?)?,
        layout: Layout::numbered(layout.as_int()?)?,
        dimensions: dimensions.iter().map(count).collect::<Option<_>>()?,
    };
    let bytes = data.as_bytes()?.get(shape.offset..)?.get(..shape.size()?)?;
    Some((shape, bytes))
}

/// The byte string of a big array, and where its elements are in it.
pub(super) fn storage<'c>(
    cx: &Context<'c>,
    array: Handle<'_>,
) -> Result<(Handle<'c>, Range<usize>)> {
    Ok((cx.field(array, DATA)?, Shape::of(cx, array)?.places()))
}

impl Shape {
    fn of(cx: &Context<'_>, array: Handle<'_>) -> Result<Self> {
        Ok(contents(cx.block(array)?).ok_or_else(|| Fault::new("expected a big array"))?.0)
    }

    /// The bytes that the elements take, unless that is more than can be counted.
    pub(super) fn size(&self) -> Option<usize> {
        self.dimensions.iter().try_fold(self.kind.size(), |size, &it| size.checked_mul(it))
    }

    /// Where the elements of an array that exists are in its byte string.
    fn places(&self) -> Range<usize> {
        self.offset..self.offset + self.size().unwrap_or_default()
    }

    /// The part whose slowest `indices` are fixed. They are in the order in which OCaml gives them.
    fn slice(self, indices: Indices) -> Result<Self> {
        let lengths = self.layout.slowest_first(self.dimensions);
        let (fixed, free) = lengths.split_at(indices.len());
        let mut place = 0;
        for (index, &length) in self.layout.slowest_first(indices).into_iter().zip(fixed) {
            let index = usize::try_from(index - self.layout as i64).ok().filter(|&it| it < length);
            place = place * length
                + index.ok_or_else(|| Error::invalid_argument("index out of bounds"))?;
        }
        let offset = self.offset + place * free.iter().product::<usize>() * self.kind.size();
        Ok(Self { offset, dimensions: self.layout.slowest_first(free.into()), ..self })
    }

    /// The big array of this shape over `data`.
    pub(super) fn over<'c>(&self, cx: &mut Context<'c>, data: Handle<'_>) -> Result<Handle<'c>> {
        let numbers = [self.offset, self.kind as usize, self.layout as usize];
        let numbers = numbers.iter().chain(&self.dimensions).map(|&it| Handle::int(it as i64));
        let fields: SmallVec<[_; 8]> = [data].into_iter().chain(numbers).collect();
        Ok(cx.new_block(CUSTOM, &fields)?)
    }

    /// The big array of this shape that shares the elements of `array`.
    fn within<'c>(&self, cx: &mut Context<'c>, array: Handle<'_>) -> Result<Handle<'c>> {
        self.over(cx, cx.field(array, DATA)?)
    }
}

pub(super) fn define(table: &mut Table) {
    table.heap("caml_ba_create", Effects::Writes, create);
    let mut property = |name, read: fn(Shape) -> usize| {
        table.heap(name, Effects::Reads, move |cx, [array]| {
            Ok(Handle::int(read(Shape::of(cx, array)?) as i64))
        });
    };
    property("caml_ba_num_dims", |shape| shape.dimensions.len());
    property("caml_ba_kind", |shape| shape.kind as usize);
    property("caml_ba_layout", |shape| shape.layout as usize);
    table.heap("caml_ba_dim", Effects::Writes, |cx, [array, index]| {
        let length = Shape::of(cx, array)?.dimensions.get(cx.int(index)? as usize).copied();
        Ok(Handle::int(length.ok_or_else(|| Error::invalid_argument("Bigarray.dim"))? as i64))
    });

    accessors::<2, 3>(table, ["caml_ba_get_1", "caml_ba_set_1"]);
    accessors::<3, 4>(table, ["caml_ba_get_2", "caml_ba_set_2"]);
    accessors::<4, 5>(table, ["caml_ba_get_3", "caml_ba_set_3"]);
    table.heap("caml_ba_get_generic", Effects::Writes, |cx, [array, indices]| {
        get(cx, array, ints_of(cx, indices)?)
    });
    table.heap("caml_ba_set_generic", Effects::Writes, |cx, [array, indices, element]| {
        set(cx, array, ints_of(cx, indices)?, element)
    });
    table.heap("caml_ba_fill", Effects::Writes, |cx, [array, element]| {
        fill(cx, array, &Shape::of(cx, array)?, element)
    });
    table.heap("caml_ba_blit", Effects::Writes, |cx, [from, to]| {
        let (source, target) = (Shape::of(cx, from)?, Shape::of(cx, to)?);
        if source.dimensions != target.dimensions {
            return Err(Error::invalid_argument("Bigarray.blit: dimension mismatch"));
        }
        cx.copy(cx.field(from, DATA)?, source.places(), cx.field(to, DATA)?, target.offset)?;
        Ok(Handle::UNIT)
    });
    views(table);
}

/// The externals that give another array over the same elements.
fn views(table: &mut Table) {
    table.heap("caml_ba_slice", Effects::Writes, |cx, [array, indices]| {
        let (shape, indices) = (Shape::of(cx, array)?, ints_of(cx, indices)?);
        if indices.len() > shape.dimensions.len() {
            return Err(Error::invalid_argument("Bigarray.slice: too many indices"));
        }
        shape.slice(indices)?.within(cx, array)
    });
    table.heap("caml_ba_sub", Effects::Writes, |cx, [array, start, count]| {
        let mut shape = Shape::of(cx, array)?;
        let mut lengths = shape.layout.slowest_first(shape.dimensions);
        let (start, count) = (cx.int(start)? - shape.layout as i64, cx.int(count)?);
        if start < 0 || count < 0 || lengths.first().is_none_or(|&it| start + count > it as i64) {
            return Err(Error::invalid_argument("Bigarray.sub: bad sub-array"));
        }
        shape.offset += start as usize * lengths[1..].iter().product::<usize>() * shape.kind.size();
        lengths[0] = count as usize;
        shape.dimensions = shape.layout.slowest_first(lengths);
        shape.within(cx, array)
    });
    table.heap("caml_ba_change_layout", Effects::Writes, |cx, [array, layout]| {
        let (shape, layout) = (Shape::of(cx, array)?, read_layout(cx, layout)?);
        let dimensions = layout.slowest_first(shape.layout.slowest_first(shape.dimensions));
        Shape { layout, dimensions, ..shape }.within(cx, array)
    });
    table.heap("caml_ba_reshape", Effects::Writes, |cx, [array, dimensions]| {
        let old = Shape::of(cx, array)?;
        let new = Shape { dimensions: read_dimensions(cx, dimensions, "reshape")?, ..old };
        if new.size() != old.size() {
            return Err(Error::invalid_argument("Bigarray.reshape: size mismatch"));
        }
        new.within(cx, array)
    });
}

fn ints_of(cx: &Context<'_>, array: Handle<'_>) -> Result<Indices> {
    let ints = cx.block(array)?.fields.iter().map(|field| field.as_int());
    Ok(ints.collect::<Option<_>>().ok_or_else(|| Fault::new("expected an array of ints"))?)
}

fn read_layout(cx: &Context<'_>, layout: Handle<'_>) -> Result<Layout> {
    Ok(Layout::numbered(cx.int(layout)?).ok_or_else(|| Fault::new("expected a layout"))?)
}

fn read_dimensions(cx: &Context<'_>, array: Handle<'_>, caller: &str) -> Result<Dimensions> {
    let refuse = |why| Error::invalid_argument(&format!("Bigarray.{caller}: {why}"));
    let lengths = ints_of(cx, array)?;
    if lengths.len() > MAX_DIMENSIONS {
        return Err(refuse("bad number of dimensions"));
    }
    lengths.into_iter().map(|it| it.try_into().map_err(|_| refuse("negative dimension"))).collect()
}

fn create<'c>(
    cx: &mut Context<'c>,
    [kind, layout, lengths]: [Handle<'c>; 3],
) -> Result<Handle<'c>> {
    let kind = Kind::numbered(cx.int(kind)?).ok_or_else(|| Fault::new("expected a kind"))?;
    let (layout, dimensions) = (read_layout(cx, layout)?, read_dimensions(cx, lengths, "create")?);
    let shape = Shape { offset: 0, kind, layout, dimensions };
    let size = shape.size().filter(|&size| size <= super::arrays::MAX_BYTES);
    let data = cx.new_zeroed_bytes(size.ok_or(Predefined::OutOfMemory)?)?;
    shape.over(cx, data)
}

/// The reader, of `GET` arguments, and the writer, of `SET`, for one number of dimensions.
fn accessors<const GET: usize, const SET: usize>(table: &mut Table, names: [&'static str; 2]) {
    fn ints(cx: &Context<'_>, indices: &[Handle<'_>]) -> Result<Indices> {
        indices.iter().map(|&index| Ok(cx.int(index)?)).collect()
    }
    table
        .heap::<GET>(names[0], Effects::Writes, |cx, args| get(cx, args[0], ints(cx, &args[1..])?));
    table.heap::<SET>(names[1], Effects::Writes, |cx, args| {
        set(cx, args[0], ints(cx, &args[1..GET])?, args[GET])
    });
}

/// The array of no dimensions that is the element at `indices`.
fn element_at(cx: &Context<'_>, array: Handle<'_>, indices: Indices, verb: &str) -> Result<Shape> {
    let shape = Shape::of(cx, array)?;
    if indices.len() != shape.dimensions.len() {
        return Err(Error::invalid_argument(&format!("Bigarray.{verb}: wrong number of indices")));
    }
    shape.slice(indices)
}

fn get<'c>(cx: &mut Context<'c>, array: Handle<'_>, indices: Indices) -> Result<Handle<'c>> {
    let shape = element_at(cx, array, indices, "get")?;
    let bytes = elements::Encoded::from(&cx.bytes(cx.field(array, DATA)?)?[shape.places()]);
    shape.kind.decode(cx, &bytes)
}

fn set<'c>(
    cx: &mut Context<'c>,
    array: Handle<'_>,
    indices: Indices,
    element: Handle<'_>,
) -> Result<Handle<'c>> {
    fill(cx, array, &element_at(cx, array, indices, "set")?, element)
}

/// Stores `element` all over the `part` of `array`.
fn fill<'c>(
    cx: &mut Context<'c>,
    array: Handle<'_>,
    part: &Shape,
    element: Handle<'_>,
) -> Result<Handle<'c>> {
    let encoded = part.kind.encode(cx, element)?;
    let bytes = &mut cx.bytes_mut(cx.field(array, DATA)?)?[part.places()];
    // Each copy doubles what is filled.
    let mut filled = encoded.len().min(bytes.len());
    bytes[..filled].copy_from_slice(&encoded[..filled]);
    while filled < bytes.len() {
        let count = filled.min(bytes.len() - filled);
        bytes.copy_within(..count, filled);
        filled += count;
    }
    Ok(Handle::UNIT)
}
