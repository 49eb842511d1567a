//! Values as OCaml's `Obj` sees them, and the externals of objects.

use midspan::host::{Block, Context, Effects, Fault, Handle, Operands, Value, View};
use midspan::lambda::Tag;
use rustc_hash::FxHashSet;

use super::arrays::MAX_FIELDS;
use super::table::{Error, Result, Table};
use super::weak::EXTRA_FIELDS;
use crate::tags::{
    ABSTRACT, CLOSURE, CONTINUATION, CUSTOM, DOUBLE, DOUBLE_ARRAY, FORWARD, INT, STRING,
};

/// `Obj.size`, which OCaml has as a primitive, for what is no array.
pub(crate) const OBJ_SIZE: &str = "caml_obj_size";
pub(crate) const SET_TAG: &str = "caml_obj_set_tag";

pub(super) fn define(table: &mut Table) {
    table.heap("caml_obj_tag", Effects::Reads, |cx, [value]| {
        Ok(Handle::int(tag(cx.get(value)).0.into()))
    });
    table.heap(OBJ_SIZE, Effects::Pure, |cx, [value]| Ok(Handle::int(size(cx.get(value)) as i64)));
    table
        .hosts
        .shortcut("caml_obj_tag", |it: &mut Operands<'_, 1>| Some(tag(it.values()[0]).0.into()));
    table.hosts.shortcut(OBJ_SIZE, |it: &mut Operands<'_, 1>| Some(size(it.values()[0]) as i64));
    table.heap(SET_TAG, Effects::Writes, |cx, [block, tag]| {
        cx.set_tag(block, read_tag(cx, tag)?)?;
        Ok(Handle::UNIT)
    });
    table.hosts.shortcut(SET_TAG, |operands| {
        let [_, tag] = operands.values();
        let tag = Tag((tag.as_int()? as u8).into());
        operands.set_tag(0, tag).map(|()| 0)
    });
    table.heap("caml_obj_block", Effects::Writes, new_block);
    table.heap("caml_obj_dup", Effects::Reads, |cx, [value]| Ok(cx.duplicate(value)?));
    // OCaml's own optimisers keep an unused call of this, and the allocation counters show it.
    table.heap("caml_obj_with_tag", Effects::Writes, |cx, [wanted, value]| {
        let (wanted, copy) = (read_tag(cx, wanted)?, cx.duplicate(value)?);
        if wanted != tag(cx.get(copy)) {
            cx.set_tag(copy, wanted)?;
        }
        Ok(copy)
    });
    table.heap("caml_obj_reachable_words", Effects::Reads, |cx, [value]| {
        Ok(Handle::int(reachable_words(cx.get(value))? as i64))
    });

    table.stateful("caml_fresh_oo_id", |state, _, [_]| Ok(state.object_ids.fresh()));
    table.stateful("caml_set_oo_id", |state, cx, [object]| {
        cx.set_field(object, 1, state.object_ids.fresh())?;
        Ok(object)
    });
    table.heap("caml_get_public_method", Effects::Reads, public_method);
}

/// The contents of a value, with every empty array as an empty block.
#[inline]
pub(super) fn view(value: Value<'_>) -> View<'_> {
    match value.view() {
        View::Floats([]) => View::Block(Block { tag: Tag(0), fields: &[] }),
        view => view,
    }
}

/// The tag that the value would have in OCaml.
#[inline]
pub(super) fn tag(value: Value<'_>) -> Tag {
    match view(value) {
        View::Block(block) => block.tag,
        View::Int(_) => INT,
        View::Closure => CLOSURE,
        View::Continuation => CONTINUATION,
        View::Bytes(_) => STRING,
        View::F64(_) => DOUBLE,
        View::Floats(_) => DOUBLE_ARRAY,
        View::Ephemeron { .. } => ABSTRACT,
        _ => CUSTOM,
    }
}

/// The words that the value would take in OCaml's bytecode, after its header.
fn size(value: Value<'_>) -> usize {
    match value.view() {
        View::Bytes(bytes) => 1 + bytes.len() / 8,
        // These have one more word, for their arity or their operations.
        View::Closure | View::I32(_) | View::I64(_) | View::Size(_) => 1 + value.size_in_words(),
        View::Ephemeron { keys } => keys + EXTRA_FIELDS,
        _ => value.size_in_words(),
    }
}

/// The result of a forced lazy value. Forwarding blocks may form a cycle, so this follows only as
/// many as OCaml's hash does, and may still return a [`FORWARD`] block.
#[inline]
pub(super) fn forwarded(mut value: Value<'_>) -> Value<'_> {
    for _ in 0..1000 {
        let Some(Block { tag: FORWARD, fields: &[result] }) = value.as_block() else { break };
        value = result;
    }
    value
}

/// The id of an [`OBJECT`](crate::tags::OBJECT) block.
pub(super) fn id(object: Block<'_>) -> i64 {
    object.fields.get(1).and_then(|id| id.as_int()).unwrap_or_default()
}

/// The source of those ids.
#[derive(Default)]
pub(super) struct ObjectIds(i64);

impl ObjectIds {
    pub(super) fn fresh(&mut self) -> Handle<'static> {
        self.0 += 1;
        Handle::int(self.0 - 1)
    }
}

fn read_tag(cx: &Context<'_>, tag: Handle<'_>) -> Result<Tag> {
    Ok(Tag((cx.int(tag)? as u8).into()))
}

fn new_block<'c>(cx: &mut Context<'c>, [tag, size]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    Ok(match (read_tag(cx, tag)?, cx.int(size)? as usize) {
        (CUSTOM, _) | (STRING, 0) | (CLOSURE, 0 | 1) | (_, MAX_FIELDS..) => {
            return Err(Error::invalid_argument("Obj.new_block"));
        }
        (STRING, size) => cx.new_zeroed_bytes(size * 8 - 1)?,
        (DOUBLE, _) => cx.new_f64(0.0)?,
        (DOUBLE_ARRAY, size) => cx.new_filled_floats(size, 0.0)?,
        (tag, size) => cx.new_filled_block(tag, size, Handle::UNIT)?,
    })
}

/// The words, headers included, that OCaml would take for all that `root` reaches.
fn reachable_words(root: Value<'_>) -> Result<usize> {
    let (mut words, mut pending, mut seen) = (0, vec![root], FxHashSet::default());
    while let Some(value) = pending.pop() {
        words += match view(value) {
            View::Int(_) | View::Block(Block { fields: [], .. }) => 0,
            _ if !seen.insert(value.identity()) => 0,
            View::Block(block) => {
                pending.extend(block.fields);
                1 + block.fields.len()
            }
            View::Closure => {
                return Err(Fault::new("`Obj.reachable_words` cannot see into a function").into());
            }
            _ => 1 + size(value),
        };
    }
    Ok(words)
}

/// An object's first field is its class's table: a count, an unused field, then that many pairs of
/// a method and its label, in order of label. A missing method gives 0.
fn public_method<'c>(cx: &mut Context<'c>, [object, label]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    let (methods, label) = (cx.field(object, 0)?, cx.int(label)?);
    let count = cx.int(cx.field(methods, 0)?)? as usize;
    let (pairs, _) = cx.block(methods)?.fields.get(2..).unwrap_or_default().as_chunks();
    let pairs = &pairs[..count.min(pairs.len())];
    match pairs.binary_search_by_key(&Some(label), |[_, label]| label.as_int()) {
        Ok(place) => Ok(cx.field(methods, 2 + 2 * place)?),
        Err(_) => Ok(Handle::UNIT),
    }
}
