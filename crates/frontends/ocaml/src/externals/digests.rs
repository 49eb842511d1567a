//! The externals of `Digest`: MD5, and OCaml 5's BLAKE2b.

use std::io::{self, Read};

use blake2::Blake2bVar;
use blake2::digest::{Update, VariableOutput};
use md5::{Digest, Md5};
use midspan::host::{Context, Effects, Fault, Handle};
use rustc_hash::FxHashMap;

use super::State;
use super::io::{number, reading};
use super::table::{Result, Table, range};
use crate::predef::Predefined;

/// The BLAKE2 digests that are being fed. The library holds the number of each.
#[derive(Default)]
pub(super) struct Digests {
    issued: i64,
    unfinished: FxHashMap<i64, Blake2bVar>,
}

pub(super) fn define(table: &mut Table) {
    for name in ["caml_md5_string", "caml_md5_bytes"] {
        table.heap(name, Effects::Reads, |cx, [text, start, count]| {
            let digest = Md5::digest(part(cx, [text, start, count])?);
            Ok(cx.new_bytes(digest)?)
        });
    }
    reading(table, "caml_md5_chan", digest_channel);

    for name in ["caml_blake2_string", "caml_blake2_bytes"] {
        table.heap(name, Effects::Reads, |cx, [length, key, text, start, count]| {
            let digest = blake2(cx, length, key)?.chain(part(cx, [text, start, count])?);
            Ok(cx.new_bytes(digest.finalize_boxed())?)
        });
    }
    table.stateful("caml_blake2_create", |State { digests, .. }, cx, [length, key]| {
        digests.issued += 1;
        digests.unfinished.insert(digests.issued, blake2(cx, length, key)?);
        Ok(Handle::int(digests.issued))
    });
    table.stateful("caml_blake2_update", |state, cx, [digest, text, start, count]| {
        let digest = state.digests.unfinished.get_mut(&cx.int(digest)?).ok_or_else(finished)?;
        digest.update(part(cx, [text, start, count])?);
        Ok(Handle::UNIT)
    });
    table.stateful("caml_blake2_final", |state, cx, [digest, _length]| {
        let digest = state.digests.unfinished.remove(&cx.int(digest)?).ok_or_else(finished)?;
        Ok(cx.new_bytes(digest.finalize_boxed())?)
    });
}

fn finished() -> Fault {
    Fault::new("expected an unfinished digest")
}

fn part<'a>(cx: &'a Context<'_>, [text, start, count]: [Handle<'_>; 3]) -> Result<&'a [u8]> {
    let text = cx.bytes(text)?;
    Ok(&text[range(cx, [start, count], text.len())?])
}

/// The library never passes a key.
fn blake2(cx: &Context<'_>, length: Handle<'_>, key: Handle<'_>) -> Result<Blake2bVar> {
    if !cx.bytes(key)?.is_empty() {
        return Err(Fault::new("BLAKE2 with a key is not supported").into());
    }
    let digest = Blake2bVar::new(cx.int(length)? as usize);
    Ok(digest.map_err(|_| Fault::new("a BLAKE2 digest has at most 64 bytes"))?)
}

/// The digest of `count` bytes of a channel, or of all the rest if `count` is negative.
fn digest_channel<'c>(
    state: &mut State,
    cx: &mut Context<'c>,
    [channel, count]: [Handle<'c>; 2],
) -> Result<Handle<'c>> {
    let count = u64::try_from(cx.int(count)?).ok();
    let mut input = state.files.input(number(cx, channel)?)?.take(count.unwrap_or(u64::MAX));
    let mut md5 = Md5::new();
    let read = io::copy(&mut input, &mut md5)?;
    if count.is_some_and(|count| read < count) {
        return Err(Predefined::EndOfFile.into());
    }
    Ok(cx.new_bytes(md5.finalize())?)
}
