//! The externals of lazy values, which change their tags as they are forced.

use midspan::host::{Effects, Handle, Operands};

use super::obj;
use super::table::Table;
use crate::tags::{FORCING, FORWARD, LAZY};

pub(super) fn define(table: &mut Table) {
    table.heap("caml_obj_make_forward", Effects::Writes, |cx, [lazy, result]| {
        cx.set_field(lazy, 0, result)?;
        cx.set_tag(lazy, FORWARD)?;
        Ok(Handle::UNIT)
    });
    table.heap("caml_lazy_make_forward", Effects::Allocates, |cx, [result]| {
        Ok(cx.new_block(FORWARD, &[result])?)
    });
    // Each gives 0 if it has changed the tag, and 1 if the value had another tag than it should.
    for (name, from, to) in [
        ("caml_lazy_update_to_forcing", LAZY, FORCING),
        ("caml_lazy_update_to_forward", FORCING, FORWARD),
        ("caml_lazy_reset_to_lazy", FORCING, LAZY),
    ] {
        table.heap(name, Effects::Writes, move |cx, [lazy]| {
            if obj::tag(cx.get(lazy)) != from {
                return Ok(Handle::int(1));
            }
            cx.set_tag(lazy, to)?;
            Ok(Handle::int(0))
        });
        table.hosts.shortcut(name, move |operands: &mut Operands<'_, 1>| {
            (obj::tag(operands.values()[0]) == from).then_some(())?;
            operands.set_tag(0, to).map(|()| 0)
        });
    }
}
