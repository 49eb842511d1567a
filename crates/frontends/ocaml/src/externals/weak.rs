//! The externals of `Weak` and `Ephemeron`, both of which use the runtime's ephemerons.

use midspan::host::{Context, Effects, Handle, Unwind, View};
use midspan::lambda::Tag;

use super::arrays::MAX_FIELDS;
use super::table::{Error, Result, Table};
use crate::tags::CUSTOM;

/// OCaml takes an ephemeron's size to be its number of keys and this.
pub(super) const EXTRA_FIELDS: usize = 2;

type Entry<'c> = Result<Option<Handle<'c>>, Unwind>;

pub(super) fn define(table: &mut Table) {
    for name in ["caml_weak_create", "caml_ephe_create"] {
        table.heap(name, Effects::Writes, |cx, [keys]| {
            let keys =
                usize::try_from(cx.int(keys)?).ok().filter(|&it| it <= MAX_FIELDS - EXTRA_FIELDS);
            Ok(cx.new_ephemeron(keys.ok_or_else(|| Error::invalid_argument("Weak.create"))?)?)
        });
    }
    for names in [
        ["caml_weak_get", "caml_weak_get_copy", "caml_weak_check"],
        ["caml_ephe_get_key", "caml_ephe_get_key_copy", "caml_ephe_check_key"],
    ] {
        readers(table, names, |cx, [it, index]| cx.ephemeron_key(it, cx.int(index)? as usize));
    }
    let names = ["caml_ephe_get_data", "caml_ephe_get_data_copy", "caml_ephe_check_data"];
    readers(table, names, |cx, [it]| cx.ephemeron_data(it));

    writer(table, "caml_ephe_set_key", |cx, [it, index, key]| {
        cx.set_ephemeron_key(it, cx.int(index)? as usize, Some(key))
    });
    writer(table, "caml_ephe_unset_key", |cx, [it, index]| {
        cx.set_ephemeron_key(it, cx.int(index)? as usize, None)
    });
    writer(table, "caml_ephe_set_data", |cx, [it, data]| cx.set_ephemeron_data(it, Some(data)));
    writer(table, "caml_ephe_unset_data", |cx, [it]| cx.set_ephemeron_data(it, None));
    writer(table, "caml_ephe_blit_data", |cx, [from, to]| {
        cx.set_ephemeron_data(to, cx.ephemeron_data(from)?)
    });
    for name in ["caml_weak_blit", "caml_ephe_blit_key"] {
        writer(table, name, |cx, [from, start, to, target, count]| {
            let (start, target) = (cx.int(start)? as usize, cx.int(target)? as usize);
            // All are read first, since the two ranges may overlap.
            let keys =
                (start..).take(cx.int(count)? as usize).map(|index| cx.ephemeron_key(from, index));
            let keys = keys.collect::<Result<Vec<_>, _>>()?;
            (target..).zip(keys).try_for_each(|(index, key)| cx.set_ephemeron_key(to, index, key))
        });
    }
}

/// Defines the externals that give an entry, give a copy of it, and say whether it is there. What
/// they give changes when the collector runs, so none may be dropped or moved.
fn readers<const N: usize>(
    table: &mut Table,
    [get, get_copy, check]: [&'static str; 3],
    read: for<'c> fn(&Context<'c>, [Handle<'c>; N]) -> Entry<'c>,
) {
    table.heap(get, Effects::Writes, move |cx, args| option(cx, read(cx, args)?));
    table.heap(get_copy, Effects::Writes, move |cx, args| {
        let copy = read(cx, args)?.map(|value| match cx.get(value).view() {
            View::Block(block) if block.tag == CUSTOM => Ok(value),
            _ => cx.duplicate(value),
        });
        option(cx, copy.transpose()?)
    });
    table.heap(check, Effects::Writes, move |cx, args| Ok(Handle::bool(read(cx, args)?.is_some())));
}

fn writer<const N: usize>(
    table: &mut Table,
    name: &'static str,
    write: for<'c> fn(&mut Context<'c>, [Handle<'c>; N]) -> Result<(), Unwind>,
) {
    table.heap(name, Effects::Writes, move |cx, args| Ok(write(cx, args).map(|()| Handle::UNIT)?));
}

fn option<'c>(cx: &mut Context<'c>, value: Option<Handle<'_>>) -> Result<Handle<'c>> {
    Ok(value.map_or(Ok(Handle::UNIT), |value| cx.new_block(Tag(0), &[value]))?)
}
