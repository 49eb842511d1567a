//! The externals of `Gc`. The counters come from Midspan's runtime. The settings are stored, but
//! have no effect.

use midspan::host::{Context, Effects, Finalise, Handle, Statistics};
use midspan::lambda::Tag;

use super::table::{Error, Result, Table, series};
use super::{State, obj};
use crate::tags::{DOUBLE, FORWARD, INT, LAZY};

/// What `Gc` knows beyond the runtime's statistics.
#[derive(Default)]
pub(super) struct Ledger {
    /// The fields of `Gc.control`, once the program has set them.
    control: Option<[i64; 11]>,
    /// The collections of the whole heap that it has asked for.
    forced: u64,
    /// The words that `Gc.minor_words` has taken for its own results.
    uncounted: u64,
}

impl Ledger {
    fn statistics(&self, cx: &Context<'_>) -> Statistics {
        let mut statistics = cx.statistics();
        statistics.heap_words -= self.uncounted;
        statistics
    }
}

pub(super) fn define(table: &mut Table) {
    table.heap("caml_gc_minor", Effects::Writes, |cx, [_]| {
        cx.collect_minor()?;
        cx.run_finalisers()?;
        Ok(Handle::UNIT)
    });
    // What a finaliser drops is freed by the second collection.
    for (name, rounds) in
        [("caml_gc_major", 1), ("caml_gc_full_major", 2), ("caml_gc_compaction", 2)]
    {
        let state = table.state();
        table.heap(name, Effects::Writes, move |cx, [_]| {
            state.borrow_mut().gc.forced += 1;
            for _ in 0..rounds {
                cx.collect_major()?;
                if cx.run_finalisers()? == 0 {
                    break;
                }
            }
            Ok(Handle::UNIT)
        });
    }
    finalisers(table);
    // The collector paces itself, and has no event log.
    for name in [
        "caml_gc_major_slice",
        "caml_get_major_credit",
        "caml_gc_huge_fallback_count",
        "caml_eventlog_pause",
        "caml_eventlog_resume",
    ] {
        table.leaf(name, Effects::Pure, |(): ()| 0);
    }

    table.heap("caml_get_major_bucket", Effects::Writes, |cx, [bucket]| match cx.int(bucket)? {
        0.. => Ok(Handle::int(0)),
        _ => Err(Error::invalid_argument("Gc.get_bucket")),
    });

    table.heap("caml_get_minor_free", Effects::Writes, |cx, [_]| {
        Ok(Handle::int(cx.statistics().free_nursery_words.cast_signed()))
    });
    table.stateful("caml_gc_minor_words", |state, cx, [_]| {
        // As under `ocamlopt`, reading this counter does not move it.
        let before = state.gc.statistics(cx).heap_words;
        let words = cx.new_f64(before as f64)?;
        state.gc.uncounted = cx.statistics().heap_words - before;
        Ok(words)
    });
    table.stateful("caml_gc_counters", |state, cx, [_]| {
        let counters = counters(cx, state.gc.statistics(cx))?;
        Ok(cx.new_block(Tag(0), &counters)?)
    });
    for name in ["caml_gc_stat", "caml_gc_quick_stat"] {
        table.stateful(name, stat);
    }

    table.stateful("caml_gc_get", |state, cx, [_]| {
        let control = state.gc.control.unwrap_or(series(cx)?.gc_control());
        Ok(cx.new_block(Tag(0), &control.map(Handle::int))?)
    });
    table.stateful("caml_gc_set", |state, cx, [control]| {
        for (index, setting) in state.gc.control.get_or_insert_default().iter_mut().enumerate() {
            *setting = cx.int(cx.field(control, index)?)?;
        }
        Ok(Handle::UNIT)
    });
}

fn finalisers(table: &mut Table) {
    table.heap("caml_final_register", Effects::Writes, |cx, args| {
        register(cx, args, Finalise::Unreachable)
    });
    table.heap("caml_final_register_called_without_value", Effects::Writes, |cx, args| {
        register(cx, args, Finalise::Freed)
    });
    table.heap("caml_final_release", Effects::Writes, |cx, [_]| {
        cx.release_finalisers();
        Ok(Handle::UNIT)
    });
}

fn register<'c>(
    cx: &mut Context<'c>,
    [function, value]: [Handle<'c>; 2],
    when: Finalise,
) -> Result<Handle<'c>> {
    // OCaml may copy these or do without them, so it lets none have a finaliser.
    if matches!(obj::tag(cx.get(value)), INT | DOUBLE | LAZY | FORWARD) {
        return Err(Error::invalid_argument("Gc.finalise"));
    }
    cx.add_finaliser(value, function, when)?;
    Ok(Handle::UNIT)
}

/// Minor, promoted and major words. A large object counts as young and promoted at once, so the
/// total that OCaml derives from the three is exact.
fn counters<'c>(cx: &mut Context<'c>, statistics: Statistics) -> Result<[Handle<'c>; 3]> {
    let promoted = cx.new_f64(statistics.promoted_words as f64)?;
    Ok([cx.new_f64(statistics.heap_words as f64)?, promoted, promoted])
}

/// A `Gc.stat`. The old generation counts as one chunk, and all its objects as live.
fn stat<'c>(state: &mut State, cx: &mut Context<'c>, [_]: [Handle<'c>; 1]) -> Result<Handle<'c>> {
    let statistics = state.gc.statistics(cx);
    let Statistics { minor_collections, major_collections, old_words, .. } = statistics;
    let (heap_words, heap_chunks, live_words, top_heap_words) =
        (old_words, 1, old_words, statistics.peak_heap_words);
    let [live_blocks, free_words, free_blocks, largest_free, fragments, stack_size] = [0; 6];
    let compactions = major_collections;
    let counts = [
        minor_collections,
        major_collections,
        heap_words,
        heap_chunks,
        live_words,
        live_blocks,
        free_words,
        free_blocks,
        largest_free,
        fragments,
        compactions,
        top_heap_words,
        stack_size,
        state.gc.forced,
    ];
    let counts = counts.map(|count| Handle::int(count.cast_signed()));
    let fields = [&counters(cx, statistics)?[..], &counts].concat();
    Ok(cx.new_block(Tag(0), &fields)?)
}
