//! The exceptions of OCaml 5's effect handlers, which the unit `Effect` defines and registers.

use midspan::host::{Context, Fault, Handle};
use midspan::lambda::Tag;

use super::State;
use super::table::{Result, Table};

/// The external that raises `Effect.Unhandled` of its argument.
pub(crate) const RAISE_UNHANDLED: &str = "caml_raise_unhandled_effect";
/// The one that raises `Effect.Continuation_already_resumed`.
pub(crate) const RAISE_RESUMED: &str = "caml_raise_continuation_already_resumed";

pub(super) fn define(table: &mut Table) {
    table.stateful(RAISE_UNHANDLED, |state, cx, [effect]| {
        let constructor = registered(state, cx, "Effect.Unhandled")?;
        let exception = cx.new_block(Tag(0), &[constructor, effect])?;
        Err(cx.raise(exception).into())
    });
    table.stateful(RAISE_RESUMED, |state, cx, [_]| {
        let exception = registered(state, cx, "Effect.Continuation_already_resumed")?;
        Err(cx.raise(exception).into())
    });
}

fn registered<'c>(state: &State, cx: &mut Context<'c>, name: &str) -> Result<Handle<'c>> {
    let missing = || Fault::new(format!("`{name}` cannot be raised, since `Effect` is not linked"));
    Ok(cx.load(state.named_values.get(name.as_bytes()).ok_or_else(missing)?)?)
}
