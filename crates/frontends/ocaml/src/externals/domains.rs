//! The externals of `Domain`, `Mutex` and `Condition`, for a program that has one domain.
//!
//! A mutex or a condition is a [`CUSTOM`] block that holds only its number. So it is equal only to
//! itself, and its hash does not change when it is locked.

use midspan::host::{Context, Effects, Fault, Handle};
use rustc_hash::FxHashSet;
use rustix::io::Errno;

use super::table::{Error, Result, Table};
use crate::tags::CUSTOM;

#[derive(Default)]
pub(super) struct Mutexes {
    issued: i64,
    locked: FxHashSet<i64>,
}

pub(super) fn define(table: &mut Table) {
    table.heap("caml_domain_spawn", Effects::Writes, |_, [_, _]| {
        Err(Fault::new("`Domain.spawn` is not supported: a program runs on one domain").into())
    });
    for name in ["caml_ml_domain_id", "caml_ml_domain_index"] {
        table.leaf(name, Effects::Pure, |(): ()| 0);
    }
    table.leaf("caml_recommended_domain_count", Effects::Pure, |(): ()| 1);
    // A loop that spins may be waiting for a finaliser or a signal's handler, which run here.
    table.heap("caml_ml_domain_cpu_relax", Effects::Writes, |_, [_]| Ok(Handle::UNIT));

    for name in ["caml_ml_mutex_new", "caml_ml_condition_new"] {
        table.stateful(name, |state, cx, [_]| {
            state.mutexes.issued += 1;
            Ok(cx.new_block(CUSTOM, &[Handle::int(state.mutexes.issued)])?)
        });
    }
    table.stateful("caml_ml_mutex_try_lock", |state, cx, [mutex]| {
        Ok(Handle::bool(state.mutexes.locked.insert(number(cx, mutex)?)))
    });
    table.stateful("caml_ml_mutex_lock", |state, cx, [mutex]| {
        ensure(state.mutexes.locked.insert(number(cx, mutex)?), "Mutex.lock: ", Errno::DEADLK)
    });
    table.stateful("caml_ml_mutex_unlock", |state, cx, [mutex]| {
        ensure(state.mutexes.locked.remove(&number(cx, mutex)?), "Mutex.unlock: ", Errno::PERM)
    });

    // Nobody can be waiting.
    for name in ["caml_ml_condition_signal", "caml_ml_condition_broadcast"] {
        table.leaf(name, Effects::Pure, |(): ()| ());
    }
    table.stateful("caml_ml_condition_wait", |state, cx, [_, mutex]| {
        let is_locked = state.mutexes.locked.contains(&number(cx, mutex)?);
        ensure(is_locked, "Condition.wait: ", Errno::PERM)?;
        Err(Fault::new("`Condition.wait` would wait for ever: there is no other domain").into())
    });
}

fn number(cx: &Context<'_>, mutex: Handle<'_>) -> Result<i64> {
    Ok(cx.int(cx.field(mutex, 0)?)?)
}

/// Raises what OCaml raises when the system's mutex reports `errno`.
fn ensure(is_allowed: bool, prefix: &str, errno: Errno) -> Result<Handle<'static>> {
    if is_allowed { Ok(Handle::UNIT) } else { Err(Error::system(prefix.as_bytes(), &errno.into())) }
}
