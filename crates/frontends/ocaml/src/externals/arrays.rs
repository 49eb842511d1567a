//! Making, filling and copying byte strings and arrays.

use std::ops::Range;

use midspan::host::{Context, Effects, Handle, View};
use midspan::lambda::Tag;

use super::table::{Error, Result, Table, elements, places, range};

/// `Sys.max_array_length`.
pub(super) const MAX_FIELDS: usize = (1 << 54) - 1;
/// `Sys.max_string_length`.
pub(super) const MAX_BYTES: usize = MAX_FIELDS * 8 - 1;

pub(super) fn define(table: &mut Table) {
    for (name, caller) in
        [("caml_create_bytes", "Bytes.create"), ("caml_create_string", "String.create")]
    {
        table.heap(name, Effects::Writes, move |cx, [length]| {
            Ok(cx.new_zeroed_bytes(new_length(cx, length, MAX_BYTES, caller)?)?)
        });
    }
    for name in ["caml_fill_bytes", "caml_fill_string"] {
        table.heap(name, Effects::Writes, |cx, [bytes, start, count, byte]| {
            let (places, byte) =
                (range(cx, [start, count], cx.bytes(bytes)?.len())?, cx.int(byte)?);
            cx.bytes_mut(bytes)?[places].fill(byte as u8);
            Ok(Handle::UNIT)
        });
        table.hosts.shortcut(name, |operands| {
            let [_, start, count, byte] = operands.values();
            let (places, byte) = (places(start, count)?, byte.as_int()?);
            operands.bytes_mut(0)?.get_mut(places)?.fill(byte as u8);
            Some(0)
        });
    }
    for name in ["caml_blit_bytes", "caml_blit_string", "caml_array_blit", "caml_floatarray_blit"] {
        table.heap(name, Effects::Writes, blit);
        table.hosts.shortcut(name, |operands| {
            let [_, start, _, target, count] = operands.values();
            let (places, target) = (places(start, count)?, target.as_int()? as usize);
            operands.copy(0, places, 2, target).map(|()| 0)
        });
    }

    for name in ["caml_make_vect", "caml_array_make", "caml_floatarray_make"] {
        table.heap(name, Effects::Writes, make);
    }
    for name in ["caml_make_float_vect", "caml_array_create_float", "caml_floatarray_create"] {
        table.heap(name, Effects::Writes, |cx, [length]| {
            let length = new_length(cx, length, MAX_FIELDS, "Float.Array.create")?;
            new_array(cx, length, true)
        });
    }
    for name in ["caml_array_fill", "caml_floatarray_fill"] {
        table.heap(name, Effects::Writes, fill);
    }
    for name in ["caml_array_sub", "caml_floatarray_sub"] {
        table.heap(name, Effects::Reads, |cx, [array, start, count]| {
            gather(cx, &[(array, range(cx, [start, count], length(cx, array)?)?)])
        });
    }
    for name in ["caml_array_append", "caml_floatarray_append"] {
        table.heap(name, Effects::Reads, |cx, [front, back]| {
            gather(cx, &[(front, 0..length(cx, front)?), (back, 0..length(cx, back)?)])
        });
    }
    table.heap("caml_array_concat", Effects::Reads, |cx, [list]| {
        let whole = |array| Ok((array, 0..length(cx, array)?));
        let pieces = elements(cx, list)?.into_iter().map(whole).collect::<Result<Vec<_>>>()?;
        gather(cx, &pieces)
    });
}

fn new_length(cx: &Context<'_>, length: Handle<'_>, most: usize, caller: &str) -> Result<usize> {
    let length = usize::try_from(cx.int(length)?).ok().filter(|&length| length <= most);
    length.ok_or_else(|| Error::invalid_argument(caller))
}

fn length(cx: &Context<'_>, array: Handle<'_>) -> Result<usize> {
    Ok(match cx.get(array).view() {
        View::Floats(floats) => floats.len(),
        _ => cx.block(array)?.fields.len(),
    })
}

fn holds_floats(cx: &Context<'_>, array: Handle<'_>) -> bool {
    matches!(cx.get(array).view(), View::Floats(_))
}

fn new_array<'c>(cx: &mut Context<'c>, length: usize, floats: bool) -> Result<Handle<'c>> {
    Ok(if floats && length > 0 {
        cx.new_filled_floats(length, 0.0)?
    } else {
        cx.new_filled_block(Tag(0), length, Handle::UNIT)?
    })
}

fn make<'c>(cx: &mut Context<'c>, [length, element]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    let length = new_length(cx, length, MAX_FIELDS, "Array.make")?;
    Ok(match cx.get(element).view() {
        View::F64(float) if length > 0 => cx.new_filled_floats(length, float)?,
        _ => cx.new_filled_block(Tag(0), length, element)?,
    })
}

fn fill<'c>(
    cx: &mut Context<'c>,
    [array, start, count, element]: [Handle<'c>; 4],
) -> Result<Handle<'c>> {
    let mut places = range(cx, [start, count], length(cx, array)?)?;
    if holds_floats(cx, array) && !places.is_empty() {
        let float = cx.f64(element)?;
        cx.floats_mut(array)?[places].fill(float);
    } else {
        places.try_for_each(|index| cx.set_field(array, index, element))?;
    }
    Ok(Handle::UNIT)
}

fn blit<'c>(
    cx: &mut Context<'c>,
    [from, start, to, target, count]: [Handle<'c>; 5],
) -> Result<Handle<'c>> {
    // A negative number turns into one that is out of bounds, which `copy` refuses.
    let (start, target, count) =
        (cx.int(start)? as usize, cx.int(target)? as usize, cx.int(count)? as usize);
    // An empty array need not have the other's shape.
    if count > 0 {
        cx.copy(from, start..start.saturating_add(count), to, target)?;
    }
    Ok(Handle::UNIT)
}

/// A new array of the given parts of others.
fn gather<'c>(cx: &mut Context<'c>, pieces: &[(Handle<'c>, Range<usize>)]) -> Result<Handle<'c>> {
    let pieces = || pieces.iter().filter(|(_, part)| !part.is_empty());
    let floats = pieces().any(|&(array, _)| holds_floats(cx, array));
    let whole = new_array(cx, pieces().map(|(_, part)| part.len()).sum(), floats)?;
    let mut filled = 0;
    for (array, part) in pieces() {
        cx.copy(*array, part.clone(), whole, filled)?;
        filled += part.len();
    }
    Ok(whole)
}
