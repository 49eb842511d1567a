//! The externals of `Marshal`, which read and write OCaml's own format.
//!
//! A message is a [`Header`], and then the value in prefix order. Each object gets a number as it
//! appears, and a later mention of it is the difference between that number and the next one.

mod format;
mod read;
mod write;

use std::io::{Read, Write};

use midspan::host::{Context, Effects, Handle};

use self::format::Header;
use self::write::Flags;
use super::State;
use super::io::{number, reading};
use super::table::{Error, Result, Table, elements, range, series};
use crate::predef::Predefined;

pub(super) fn define(table: &mut Table) {
    for name in ["caml_output_value_to_bytes", "caml_output_value_to_string"] {
        table.heap(name, Effects::Writes, |cx, [value, flags]| {
            Ok(cx.new_bytes(message(cx, value, flags)?)?)
        });
    }
    table.stateful("caml_output_value", |state, cx, [channel, value, flags]| {
        let message = message(cx, value, flags)?;
        state.files.output(number(cx, channel)?)?.write_all(&message)?;
        Ok(Handle::UNIT)
    });
    let name = "caml_output_value_to_buffer";
    table.heap(name, Effects::Writes, |cx, [buffer, start, count, value, flags]| {
        let message = message(cx, value, flags)?;
        let room = range(cx, [start, count], cx.bytes(buffer)?.len())?;
        let target = cx.bytes_mut(buffer)?[room].get_mut(..message.len());
        target
            .ok_or_else(|| Error::failure("Marshal.to_buffer: buffer overflow"))?
            .copy_from_slice(&message);
        Ok(Handle::int(message.len() as i64))
    });

    reading(table, "caml_input_value", from_channel);
    table.stateful("caml_input_value_from_bytes", |state, cx, [bytes, start]| {
        let (header, rest) = header_at(cx, bytes, start, "input_val_from_string")?;
        let data = rest.get(..header.length);
        let data =
            data.ok_or_else(|| Error::failure("input_val_from_string: bad length"))?.to_vec();
        read::value(cx, header, &data, &mut state.object_ids)
    });
    table.heap("caml_marshal_data_size", Effects::Writes, |cx, [bytes, start]| {
        // The library may pass no more than this much of the header. The lengths are all in it.
        let known = series(cx)?.marshal_header_size();
        let given = cx.bytes(bytes)?.get(cx.int(start)? as usize..).unwrap_or_default();
        let unknown = &[0; Header::SMALL][known..];
        let header = Header::read(&mut given.chain(unknown), "Marshal.data_size")?;
        Ok(Handle::int((header.size() - known + header.length) as i64))
    });
}

fn message<'c>(cx: &Context<'c>, value: Handle<'c>, list: Handle<'c>) -> Result<Vec<u8>> {
    let flags = elements(cx, list)?.into_iter().map(|flag| cx.int(flag));
    let flags = flags.collect::<Result<Vec<_>, _>>()?;
    // The constructors are `No_sharing`, `Closures` and `Compat_32`.
    write::message(
        cx.get(value),
        Flags { shares: !flags.contains(&0), fits_32: flags.contains(&2), series: series(cx)? },
    )
}

/// The header at `start`, and the bytes after it.
fn header_at<'a>(
    cx: &'a Context<'_>,
    bytes: Handle<'_>,
    start: Handle<'_>,
    caller: &str,
) -> Result<(Header, &'a [u8])> {
    let mut rest = cx.bytes(bytes)?.get(cx.int(start)? as usize..).unwrap_or_default();
    Ok((Header::read(&mut rest, caller)?, rest))
}

fn from_channel<'c>(
    state: &mut State,
    cx: &mut Context<'c>,
    [channel]: [Handle<'c>; 1],
) -> Result<Handle<'c>> {
    let input = state.files.input(number(cx, channel)?)?;
    if input.buffer()?.is_empty() {
        return Err(Predefined::EndOfFile.into());
    }
    let header = Header::read(input, "input_value")?;
    // The vector grows as bytes come, so a damaged length takes no memory.
    let mut data = Vec::with_capacity(header.length.min(1 << 20));
    if input.take(header.length as u64).read_to_end(&mut data)? < header.length {
        return Err(Error::failure("input_value: truncated object"));
    }
    read::value(cx, header, &data, &mut state.object_ids)
}
