//! The externals on channels.
//!
//! A channel is a [`CUSTOM`] block with its number in the process's table, and its position once it
//! is closed.

use std::fs::File;
use std::io::{IsTerminal, Read, Write};

use midspan::host::{Context, Effects, Handle, Unwind, Value};
use midspan::lambda::Tag;

use super::channel::Channel;
use super::table::{Result, Table, places, range, series};
use super::{State, bigarray};
use crate::tags::CUSTOM;

pub(super) fn define(table: &mut Table) {
    opening(table, "caml_ml_open_descriptor_in", Channel::reading);
    opening(table, "caml_ml_open_descriptor_out", Channel::writing);
    table.stateful("caml_ml_close_channel", |state, cx, [channel]| {
        if let Some(position) = state.files.close(number(cx, channel)?, series(cx)?) {
            cx.set_field(channel, 1, Handle::int(position))?;
        }
        Ok(Handle::UNIT)
    });
    table.stateful("caml_ml_out_channels_list", |state, cx, [_]| {
        state.files.outputs().try_fold(Handle::UNIT, |older, number| {
            let channel = new_channel(cx, number)?;
            Ok(cx.new_block(Tag(0), &[channel, older])?)
        })
    });
    // The name serves only OCaml's own warnings, and Unix has no text mode.
    for name in ["caml_ml_set_channel_name", "caml_ml_set_binary_mode"] {
        table.leaf(name, Effects::Pure, |(): (), (): ()| ());
    }
    table.leaf("caml_ml_is_binary_mode", Effects::Pure, |(): ()| true);
    buffering(table);
    output(table);
    input(table);
    positions(table);
    table.stateful("caml_sys_isatty", |state, cx, [channel]| {
        Ok(Handle::bool(
            state.files.channel(number(cx, channel)?).is_ok_and(|it| it.file().is_terminal()),
        ))
    });
    table.stateful("caml_terminfo_rows", |state, cx, [channel]| {
        let size = rustix::termios::tcgetwinsize(state.files.channel(number(cx, channel)?)?.file());
        Ok(Handle::int(size.map_or(-1, |size| size.ws_row.into())))
    });
}

fn new_channel<'c>(cx: &mut Context<'c>, number: i64) -> Result<Handle<'c>> {
    Ok(cx.new_block(CUSTOM, &[Handle::int(number), Handle::int(-1)])?)
}

pub(super) fn number(cx: &Context<'_>, channel: Handle<'_>) -> Result<i64> {
    Ok(cx.int(cx.field(channel, 0)?)?)
}

/// Likewise, for a fast path.
#[inline(always)]
fn number_of(channel: Value<'_>) -> Option<i64> {
    channel.as_block()?.fields.first()?.as_int()
}

fn opening(table: &mut Table, name: &'static str, direction: fn(File) -> Channel) {
    table.stateful(name, move |state, cx, [descriptor]| {
        new_channel(cx, state.files.open(cx.int(descriptor)?, direction))
    });
}

/// Defines an external that reads from its first argument. Signals are handled while it waits for input.
pub(super) fn reading<const N: usize>(
    table: &mut Table,
    name: &'static str,
    body: impl for<'c> Fn(&mut State, &mut Context<'c>, [Handle<'c>; N]) -> Result<Handle<'c>> + 'static,
) {
    let (state, signals) = (table.state(), table.signals());
    table.heap(name, Effects::Writes, move |cx, args: [Handle<'_>; N]| {
        let channel = number(cx, args[0])?;
        let stays_idle = || state.borrow_mut().files.input(channel).is_ok_and(|it| it.stays_idle());
        while signals.are_watched() && stays_idle() {
            signals.poll(cx)?;
        }
        body(&mut state.borrow_mut(), cx, args)
    });
}

fn buffering(table: &mut Table) {
    table.stateful("caml_ml_set_buffered", |state, cx, [channel, is_buffered]| {
        if let Ok(output) = state.files.output(number(cx, channel)?) {
            output.set_buffered(cx.int(is_buffered)? != 0)?;
        }
        Ok(Handle::UNIT)
    });
    table.stateful("caml_ml_is_buffered", |state, cx, [channel]| {
        let output = state.files.output(number(cx, channel)?).ok();
        Ok(Handle::bool(output.is_none_or(|output| output.is_buffered())))
    });
}

fn output(table: &mut Table) {
    fn write(
        state: &mut State,
        cx: &Context<'_>,
        channel: Handle<'_>,
        bytes: &[u8],
    ) -> Result<Handle<'static>> {
        if !bytes.is_empty() {
            state.files.output(number(cx, channel)?)?.write_all(bytes)?;
        }
        Ok(Handle::UNIT)
    }
    for name in ["caml_ml_output", "caml_ml_output_bytes"] {
        table.stateful(name, |state, cx, [channel, bytes, start, count]| {
            let bytes = cx.bytes(bytes)?;
            write(state, cx, channel, &bytes[range(cx, [start, count], bytes.len())?])
        });
        table.stateful_shortcut(name, |state, operands| {
            let [channel, bytes, start, count] = operands.values();
            let bytes = bytes.as_bytes()?.get(places(start, count)?)?;
            state.files.output(number_of(channel)?).ok()?.buffer(bytes).map(|()| 0)
        });
    }
    table.stateful("caml_ml_output_bigarray", |state, cx, [channel, array, start, count]| {
        let (data, whole) = bigarray::storage(cx, array)?;
        let bytes = &cx.bytes(data)?[whole];
        write(state, cx, channel, &bytes[range(cx, [start, count], bytes.len())?])
    });
    table.stateful("caml_ml_output_char", |state, cx, [channel, byte]| {
        write(state, cx, channel, &[cx.int(byte)? as u8])
    });
    table.stateful_shortcut("caml_ml_output_char", |state, operands| {
        let [channel, byte] = operands.values();
        state.files.output(number_of(channel)?).ok()?.buffer(&[byte.as_int()? as u8]).map(|()| 0)
    });
    table.stateful("caml_ml_output_int", |state, cx, [channel, word]| {
        write(state, cx, channel, &(cx.int(word)? as i32).to_be_bytes())
    });
    table.stateful("caml_ml_flush", |state, cx, [channel]| {
        // Flushing a closed channel is no error, so that it can be done blindly at exit.
        if let Ok(output) = state.files.output(number(cx, channel)?) {
            output.flush()?;
        }
        Ok(Handle::UNIT)
    });
}

fn input(table: &mut Table) {
    fn read<const N: usize>(
        state: &mut State,
        cx: &Context<'_>,
        channel: Handle<'_>,
    ) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        state.files.input(number(cx, channel)?)?.read_exact(&mut bytes)?;
        Ok(bytes)
    }
    reading(table, "caml_ml_input", |state, cx, [channel, bytes, start, count]| {
        let places = range(cx, [start, count], cx.bytes(bytes)?.len())?;
        if places.is_empty() {
            return Ok(Handle::int(0));
        }
        let input = state.files.input(number(cx, channel)?)?;
        Ok(Handle::int(input.read(&mut cx.bytes_mut(bytes)?[places])? as i64))
    });
    reading(table, "caml_ml_input_bigarray", |state, cx, [channel, array, start, count]| {
        let (data, whole) = bigarray::storage(cx, array)?;
        let places = range(cx, [start, count], whole.len())?;
        if places.is_empty() {
            return Ok(Handle::int(0));
        }
        let input = state.files.input(number(cx, channel)?)?;
        Ok(Handle::int(input.read(&mut cx.bytes_mut(data)?[whole][places])? as i64))
    });
    reading(table, "caml_ml_input_char", |state, cx, [channel]| {
        Ok(Handle::int(u8::from_be_bytes(read(state, cx, channel)?).into()))
    });
    table.stateful_shortcut("caml_ml_input_char", |state, operands| {
        let [channel] = operands.values();
        state.files.input(number_of(channel)?).ok()?.buffered_byte().map(i64::from)
    });
    reading(table, "caml_ml_input_int", |state, cx, [channel]| {
        Ok(Handle::int(i32::from_be_bytes(read(state, cx, channel)?).into()))
    });
    reading(table, "caml_ml_input_scan_line", |state, cx, [channel]| {
        Ok(Handle::int(state.files.input(number(cx, channel)?)?.scan_line()?))
    });
}

/// Each of these comes twice: with an `int`, and with an `int64` for `LargeFile`.
fn positions(table: &mut Table) {
    type Read = fn(&Context<'_>, Handle<'_>) -> Result<i64, Unwind>;
    let (int, int64): (Read, Read) = (|cx, n| cx.int(n), |cx, n| cx.i64(n));
    for (name, read) in [
        ("caml_ml_seek_in", int),
        ("caml_ml_seek_in_64", int64),
        ("caml_ml_seek_out", int),
        ("caml_ml_seek_out_64", int64),
    ] {
        table.stateful(name, move |state, cx, [channel, target]| {
            state.files.channel(number(cx, channel)?)?.seek(read(cx, target)?)?;
            Ok(Handle::UNIT)
        });
    }
    type Ask = fn(&mut State, &Context<'_>, Handle<'_>) -> Result<i64>;
    let mut query = |[small, large]: [&'static str; 2], ask: Ask| {
        table
            .stateful(small, move |state, cx, [channel]| Ok(Handle::int(ask(state, cx, channel)?)));
        table
            .stateful(large, move |state, cx, [channel]| Ok(cx.new_i64(ask(state, cx, channel)?)?));
    };
    query(["caml_ml_pos_in", "caml_ml_pos_in_64"], position);
    query(["caml_ml_pos_out", "caml_ml_pos_out_64"], position);
    query(["caml_ml_channel_size", "caml_ml_channel_size_64"], |state, cx, channel| {
        Ok(state.files.channel(number(cx, channel)?)?.length()?)
    });
}

fn position(state: &mut State, cx: &Context<'_>, channel: Handle<'_>) -> Result<i64> {
    match state.files.channel(number(cx, channel)?) {
        Ok(open) => Ok(open.position()),
        Err(_) => Ok(cx.int(cx.field(channel, 1)?)?),
    }
}
