//! Uncaught exceptions, and the named values that serve them.

use std::cell::RefCell;
use std::io::{self, Write};

use midspan::host::{Context, Exception, Handle, Unwind, Value, View};
use midspan::lambda::Tag;

use super::State;
use super::table::{Table, constructor, exception};
use crate::predef::Predefined;

pub(super) fn define(table: &mut Table) {
    table.hosts.on_stack_overflow(|cx| exception(cx, Predefined::StackOverflow, None));
    table.stateful("caml_register_named_value", |state, cx, [name, value]| {
        state.named_values.insert(cx.bytes(name)?.to_vec(), cx.root(value)?);
        Ok(Handle::UNIT)
    });
}

pub(super) fn report_uncaught(
    state: &RefCell<State>,
    cx: &mut Context<'_>,
    exception: &Exception,
) -> Result<(), Unwind> {
    let backtrace = state.borrow().backtraces.describe(exception.backtrace());
    state.borrow_mut().backtraces.uncaught = Some(exception.backtrace().clone());
    let exception = cx.load(exception.value())?;
    // `Printexc` takes over whenever it is linked.
    if call_named(
        state,
        cx,
        "Printexc.handle_uncaught_exception",
        &[exception, Handle::bool(false)],
    )? {
        return Ok(());
    }
    let description = describe(cx, exception)?;
    call_named(state, cx, "Pervasives.do_at_exit", &[Handle::UNIT])?;
    // With standard error gone there is nobody left to tell.
    let _ = io::stderr().write_all(
        &[b"Fatal error: exception ", &description[..], b"\n", backtrace.as_bytes()].concat(),
    );
    Ok(())
}

/// Calls the function registered as `name`, ignoring what it raises. False if there is none.
fn call_named(
    state: &RefCell<State>,
    cx: &mut Context<'_>,
    name: &str,
    args: &[Handle<'_>],
) -> Result<bool, Unwind> {
    let function = state.borrow().named_values.get(name.as_bytes()).map(|root| cx.load(root));
    let Some(function) = function else { return Ok(false) };
    match cx.call_with(function?, args) {
        Ok(_) | Err(Unwind::Raise(_)) => Ok(true),
        Err(unwind) => Err(unwind),
    }
}

/// An exception without arguments is its constructor. Any other is a block of tag 0 that starts
/// with its constructor.
fn describe(cx: &Context<'_>, exception: Handle<'_>) -> Result<Vec<u8>, Unwind> {
    let (block, first) = (cx.block(exception)?, cx.field(exception, 0)?);
    if block.tag != Tag(0) {
        return Ok(cx.bytes(first)?.to_vec());
    }
    let mut arguments = &block.fields[1..];
    // The one argument of these is a place in the source, whose parts are shown.
    for located in
        [Predefined::MatchFailure, Predefined::AssertFailure, Predefined::UndefinedRecursiveModule]
    {
        if cx.get(constructor(cx, located)?).same(cx.get(first)) {
            arguments = cx.block(cx.field(exception, 1)?)?.fields;
        }
    }
    let arguments: Vec<_> = arguments.iter().map(describe_argument).collect();
    Ok([cx.bytes(cx.field(first, 0)?)?, b"(", &arguments.join(&b", "[..]), b")"].concat())
}

fn describe_argument(argument: &Value<'_>) -> Vec<u8> {
    match argument.view() {
        View::Int(number) => number.to_string().into_bytes(),
        View::Bytes(text) => [b"\"", text, b"\""].concat(),
        _ => b"_".to_vec(),
    }
}
