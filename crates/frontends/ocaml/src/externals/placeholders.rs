//! The externals by which OCaml 5 makes the blocks of a `let rec`. Each block starts as a
//! placeholder of the right size, which is overwritten once the real block exists.

use midspan::host::{Context, Effects, Fault, Handle, View};
use midspan::lambda::Tag;

use super::table::{Result, Table};

pub(crate) const NEW_PLACEHOLDER: &str = "caml_alloc_dummy";
pub(crate) const FILL_PLACEHOLDER: &str = "caml_update_dummy";

pub(super) fn define(table: &mut Table) {
    table.heap(NEW_PLACEHOLDER, Effects::Writes, |cx, [size]| {
        Ok(cx.new_filled_block(Tag(0), cx.int(size)? as usize, Handle::UNIT)?)
    });
    table.heap("caml_alloc_dummy_float", Effects::Writes, |cx, [size]| {
        Ok(cx.new_filled_floats(cx.int(size)? as usize, 0.0)?)
    });
    table.heap(FILL_PLACEHOLDER, Effects::Writes, fill);
}

fn fill<'c>(cx: &mut Context<'c>, [placeholder, real]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    let (size, tag) = match (cx.get(placeholder).view(), cx.get(real).view()) {
        // An empty array may have either shape.
        _ if cx.get(real).size_in_words() == 0 => return Ok(Handle::UNIT),
        (View::Block(_), View::Block(real)) => (real.fields.len(), Some(real.tag)),
        (View::Floats(_), View::Floats(real)) => (real.len(), None),
        _ => return Err(Fault::new("a value of a `let rec` does not fit its placeholder").into()),
    };
    cx.copy(real, 0..size, placeholder, 0)?;
    tag.into_iter().try_for_each(|tag| cx.set_tag(placeholder, tag))?;
    Ok(Handle::UNIT)
}
