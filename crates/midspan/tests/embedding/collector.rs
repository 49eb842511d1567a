//! The old space: how much memory it takes, and marking it in slices.

use midspan::host::{Effects, Handle, Hosts, Operands, Tag, Unwind};
use midspan::{Options, Runtime, RuntimeOptions, Sources};

use crate::engines::Engine;
use crate::{compile, outcome};

#[test]
fn memory_is_given_back() {
    const WORDS: u64 = 8 << 20;
    let mut runtime = Runtime::new(Hosts::new());
    let all = runtime.enter(|cx| {
        let all = cx.new_filled_block(Tag(0), WORDS as usize / 64, Handle::UNIT)?;
        for index in 0..WORDS as usize / 64 {
            cx.scope(|cx| {
                let block = cx.new_filled_block(Tag(0), 63, Handle::UNIT)?;
                cx.set_field(all, index, block)
            })?;
        }
        cx.collect_major()?;
        cx.root(all)
    });
    let resident = runtime.statistics().resident_words;
    assert!((WORDS..WORDS * 11 / 10).contains(&resident), "{resident}");
    drop(all.unwrap());
    runtime.enter(|cx| cx.collect_major()).unwrap();
    assert!(runtime.statistics().resident_words < WORDS / 3, "{:?}", runtime.statistics());
}

#[test]
fn a_large_object_never_moves() {
    let mut runtime = Runtime::new(Hosts::new());
    let addresses = runtime.enter(|cx| {
        let bytes = cx.new_bytes(vec![7; 1 << 20])?;
        let before = cx.bytes(bytes)?.as_ptr();
        cx.collect_minor()?;
        cx.collect_major()?;
        Ok::<_, Unwind>([before, cx.bytes(bytes)?.as_ptr()])
    });
    let [before, after] = addresses.unwrap();
    assert_eq!(before, after);
}

/// Old boxes keep changing places in an old array while it is marked, so each is at times held only by
/// a field that the marker has passed. Other survivors fill the old space, and would reuse a lost box.
#[test]
fn stores_during_a_marking_lose_nothing() {
    let body =
        "(let ((size 200000) (boxes (array.new.value size 0)) (junk (array.new.value size 0))
                      (:mut total 0))
        (for i 0 to (int.sub size 1) (array.set.value boxes i (block.mut.0 i)))
        (for i 0 to 3000000
          (let ((a (int.rem i size)) (b (int.rem (int.mul i 7919) size))
                (held (array.get.value.mut boxes a)))
            (array.set.value boxes a (array.get.value.mut boxes b))
            (array.set.value boxes b held)
            (array.set.value junk b (block.mut.0 -1))))
        (for i 0 to (int.sub size 1)
          (set total (int.add total (field.mut.0 (array.get.value.mut boxes i)))))
        total)";
    for &engine in Engine::ALL {
        let program = compile(&mut Sources::new(), Options::new().target(engine.target()), body);
        let mut runtime = engine.runtime(Hosts::new(), RuntimeOptions::new().short_pauses(true));
        assert_eq!(outcome(&mut runtime, &program), "19999900000", "{engine:?}");
        let statistics = runtime.statistics();
        assert!(statistics.major_collections >= 3, "{statistics:?}");
        assert!(statistics.peak_heap_words < 3 << 20, "{statistics:?}");
    }
}

#[test]
fn a_shortcut_answers_or_leaves_the_call_to_its_function() {
    let mut hosts = Hosts::new();
    hosts.heap("size", Effects::Writes, |cx, [_]| Err(cx.throw("no block")));
    hosts.shortcut("size", |operands| {
        let [value] = operands.values();
        Some(value.as_block()?.fields.len() as i64)
    });
    let body = "(block.0 (host size (block.0 1 2 3)) (try (host size 1) (with e -1)))";
    crate::check_with(&hosts, body, "(block.0 3 -1)");
}

#[test]
fn a_shortcut_copies_only_what_needs_no_barrier() {
    let mut hosts = Hosts::new();
    hosts.heap("copy", Effects::Writes, |_, [_, _]| Ok(Handle::int(-1)));
    hosts.shortcut("copy", |operands: &mut Operands<'_, 2>| {
        operands.copy(0, 0..2, 1, 1).map(|()| 0)
    });
    let copy = |from: &str, expected: &str| {
        let body = format!(
            "(let ((to (block.mut.0 7 8 9))) (let ((done (host copy {from} to))) (block.0 done to)))"
        );
        crate::check_with(&hosts, &body, expected);
    };
    copy("(block.0 1 2)", "(block.0 0 (block.0 7 1 2))");
    copy("to", "(block.0 0 (block.0 7 7 8))");
    for declined in ["(block.0 1)", "(block.0 1 (block.0 2))", "\"ab\"", "1"] {
        copy(declined, "(block.0 -1 (block.0 7 8 9))");
    }
}
