//! `Hashtbl.hash`, which gives OCaml's numbers for everything but functions and channels.

use midspan::host::{Effects, Fault, Handle, Value, View};
use smallvec::SmallVec;

use super::murmur::Murmur;
use super::table::Table;
use super::{bigarray, obj};
use crate::tags::{ABSTRACT, CLOSURE, FORWARD, OBJECT};

/// No hash looks at more values than this.
const MAX_VALUES: usize = 256;

pub(super) fn define(table: &mut Table) {
    table.heap("caml_hash", Effects::Reads, |cx, args| {
        let hash = seeded(args.map(|argument| cx.get(argument)));
        Ok(Handle::int(
            hash.ok_or_else(|| Fault::new("the limits and the seed of a hash are ints"))?,
        ))
    });
    table.hosts.shortcut("caml_hash", |operands| seeded(operands.values()));
    table.leaf("caml_string_hash", Effects::Reads, |seed: i64, text: &[u8]| {
        let mut murmur = Murmur(seed as u32);
        murmur.bytes(text);
        i64::from(murmur.finish())
    });
}

#[inline(always)]
fn seeded([meaningful, total, seed, value]: [Value<'_>; 4]) -> Option<i64> {
    let total = usize::try_from(total.as_int()?).map_or(MAX_VALUES, |total| total.min(MAX_VALUES));
    let (mut murmur, meaningful) = (Murmur(seed.as_int()? as u32), meaningful.as_int()?.max(0));
    match (meaningful, value.as_int(), value.as_bytes()) {
        (1.., Some(number), _) => mix_leaf(&mut murmur, View::Int(number)),
        (1.., _, Some(bytes)) => murmur.bytes(bytes),
        _ => murmur = hash(murmur, value, meaningful as usize, total),
    }
    Some(murmur.finish().into())
}

/// Walks breadth first, until it has met `meaningful` leaves or `total` values.
#[inline(never)]
fn hash(mut murmur: Murmur, root: Value<'_>, mut meaningful: usize, total: usize) -> Murmur {
    let mut queue = SmallVec::<[Value<'_>; 32]>::new();
    queue.push(root);
    let mut next = 0;
    while meaningful > 0 && next < queue.len() {
        meaningful -= match obj::view(obj::forwarded(queue[next])) {
            View::Block(block) if matches!(block.tag, ABSTRACT | FORWARD) => 0,
            View::Ephemeron { .. } | View::Continuation => 0,
            View::Block(block) if let Some(array) = bigarray::contents(block) => {
                murmur.word(bigarray::hash(array));
                1
            }
            View::Block(block) if block.tag != OBJECT => {
                murmur.word(header(block.fields.len(), block.tag.0));
                let room = total.saturating_sub(queue.len());
                queue.extend_from_slice(&block.fields[..room.min(block.fields.len())]);
                0
            }
            View::Floats(floats) => {
                floats.iter().take(meaningful).for_each(|&float| murmur.float(float));
                floats.len().min(meaningful)
            }
            leaf => {
                mix_leaf(&mut murmur, leaf);
                1
            }
        };
        next += 1;
    }
    murmur
}

#[inline(always)]
fn mix_leaf(murmur: &mut Murmur, leaf: View<'_>) {
    match leaf {
        // OCaml hashes the tagged word.
        View::Int(number) => murmur.native(number << 1 | 1),
        View::Bytes(bytes) => murmur.bytes(bytes),
        View::F64(number) => murmur.float(number),
        View::I32(number) => murmur.word(number.cast_unsigned()),
        View::I64(number) => murmur.word((number ^ (number >> 32)) as u32),
        View::Size(number) => murmur.native(number),
        View::Block(object) => murmur.native(obj::id(object)),
        _ => murmur.word(header(0, CLOSURE.0)),
    }
}

/// The low half of the header that OCaml gives a block.
fn header(fields: usize, tag: u16) -> u32 {
    (fields as u32) << 10 | u32::from(tag)
}
