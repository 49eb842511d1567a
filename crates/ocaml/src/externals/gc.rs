//! The externals of `Gc`. The counters are the runtime's; the settings are kept but steer nothing.

use midspan::host::{Context, Effects, Handle, Statistics};
use midspan::lambda::Tag;

use super::State;
use super::table::{Result, Table};

/// What a program has told the collector.
pub(super) struct Settings {
    /// The fields of `Gc.control`.
    control: [i64; 11],
    /// The collections of the whole heap that it has asked for, each of which compacts.
    forced: u64,
}

impl Default for Settings {
    /// Those of OCaml.
    fn default() -> Self {
        Self { control: [256 << 10, 15, 120, 0, 500, 1 << 20, 2, 1, 44, 100, 8192], forced: 0 }
    }
}

pub(super) fn define(table: &mut Table) {
    table.heap("caml_gc_minor", Effects::Writes, |cx, [_]| {
        cx.collect_minor()?;
        Ok(Handle::UNIT)
    });
    for name in ["caml_gc_major", "caml_gc_full_major", "caml_gc_compaction"] {
        table.stateful(name, |state, cx, [_]| {
            state.gc.forced += 1;
            cx.collect_major()?;
            Ok(Handle::UNIT)
        });
    }
    // These are about an incremental collector, huge pages and an event log. We have none.
    for name in [
        "caml_gc_major_slice",
        "caml_get_major_bucket",
        "caml_get_major_credit",
        "caml_gc_huge_fallback_count",
        "caml_eventlog_pause",
        "caml_eventlog_resume",
    ] {
        table.leaf(name, Effects::Pure, |(): ()| 0);
    }

    // The optimiser does not count an allocation as a write, so these must not be mere reads.
    table.heap("caml_gc_minor_words", Effects::Writes, |cx, [_]| {
        Ok(cx.new_f64(cx.statistics().heap_words as f64)?)
    });
    table.heap("caml_gc_counters", Effects::Writes, |cx, [_]| {
        let counters = counters(cx, cx.statistics())?;
        Ok(cx.new_block(Tag(0), &counters)?)
    });
    for name in ["caml_gc_stat", "caml_gc_quick_stat"] {
        table.stateful(name, stat);
    }

    table.stateful("caml_gc_get", |state, cx, [_]| {
        Ok(cx.new_block(Tag(0), &state.gc.control.map(Handle::int))?)
    });
    table.stateful("caml_gc_set", |state, cx, [control]| {
        for (index, setting) in state.gc.control.iter_mut().enumerate() {
            *setting = cx.int(cx.field(control, index)?)?;
        }
        Ok(Handle::UNIT)
    });
}

/// Minor, promoted and major words. A large object counts as young and promoted at once, so the
/// total that OCaml derives from the three is exact.
fn counters<'c>(cx: &mut Context<'c>, statistics: Statistics) -> Result<[Handle<'c>; 3]> {
    let promoted = cx.new_f64(statistics.promoted_words as f64)?;
    Ok([cx.new_f64(statistics.heap_words as f64)?, promoted, promoted])
}

/// A `Gc.stat`. The old space is one chunk with no free list, and all of it counts as live.
fn stat<'c>(state: &mut State, cx: &mut Context<'c>, [_]: [Handle<'c>; 1]) -> Result<Handle<'c>> {
    let statistics = cx.statistics();
    let Statistics { minor_collections, major_collections, old_words, .. } = statistics;
    let (heap_words, heap_chunks, live_words, top_heap_words) =
        (old_words, 1, old_words, old_words);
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
