//! Weak references, ephemerons and finalisers.

use midspan::Runtime;
use midspan::host::{Context, Effects, Finalise, Handle, Hosts, Tag, Unwind};

use crate::check_with;

fn hosts() -> Hosts {
    let mut hosts = Hosts::new();
    hosts.heap("ephemeron", Effects::Writes, |cx, [key, data]| {
        let ephemeron = cx.new_ephemeron(1)?;
        cx.set_ephemeron_key(ephemeron, 0, Some(key))?;
        cx.set_ephemeron_data(ephemeron, Some(data)).map(|()| ephemeron)
    });
    hosts.heap("data", Effects::Writes, |cx, [it]| {
        Ok(cx.ephemeron_data(it)?.unwrap_or(Handle::int(-1)))
    });
    for (name, when) in [("finalise", Finalise::Unreachable), ("finalise_last", Finalise::Freed)] {
        hosts.heap(name, Effects::Writes, move |cx, [value, function]| {
            cx.add_finaliser(value, function, when).map(|()| Handle::UNIT)
        });
    }
    hosts.function("collect", Effects::Writes, |cx: &mut Context| {
        cx.collect_major().and_then(|()| cx.run_finalisers())
    });
    hosts
}

#[test]
fn a_datum_lives_as_long_as_its_key_even_if_it_holds_the_key() {
    let body = "(let ((holder (opaque.value (block.mut.0 (block.mut.0 7))))
                      (it (host ephemeron (field.mut.0 holder) (block.0 (field.mut.0 holder))))
                      (before (seq (host collect) (field.mut.0 (field.0 (host data it))))))
                  (set_field.0 holder 0)
                  (host collect)
                  (block.0 before (host data it)))";
    check_with(&hosts(), body, "(block.0 7 -1)");
}

#[test]
fn a_local_key_and_datum_outlive_their_region() {
    let body = "(let ((holder (opaque.value (block.mut.0 0)))
                      (it (region (host ephemeron holder (block.0 :local (opaque.value 1) 2)))))
                  (region (opaque.value (block.0 :local (opaque.value 8) 9)) 0)
                  (host collect)
                  (block.0 (host data it) holder))";
    check_with(&hosts(), body, "(block.0 (block.0 1 2) (block.0 0))");
}

#[test]
fn a_finaliser_runs_once_and_may_revive_its_value() {
    let body = "(let ((saved (opaque.value (block.mut.0 0 0))))
                  (let ((value (opaque.value (block.mut.0 7))))
                    (host finalise value (fn (it) (set_field.0 saved it)))
                    (host finalise_last value (fn (unit) (set_field.1 saved 1))))
                  (let ((first (host collect)) (second (host collect))
                        (revived (field.mut.0 (field.mut.0 saved))))
                    (set_field.0 saved 0)
                    (block.0 revived (seq (host collect) (field.mut.1 saved)) (host collect))))";
    check_with(&hosts(), body, "(block.0 7 1 0)");
}

#[test]
fn what_a_finaliser_raises_comes_out_of_the_host_call() {
    let body = "(try (seq (host finalise (opaque.value (block.mut.0 7)) (fn (it) (raise it))) (host collect))
                  (with e e))";
    check_with(&hosts(), body, "(block.0 7)");
}

/// Each key is reached only through the datum of the ephemeron before it, and they are met last first.
#[test]
fn a_long_chain_of_ephemerons_lives_and_dies_with_its_first_key() {
    const LENGTH: usize = 5000;
    let mut runtime = Runtime::new(Hosts::new());
    let counts = runtime.enter(|cx| {
        let all = cx.new_filled_block(Tag(0), LENGTH, Handle::UNIT)?;
        let first = cx.new_block(Tag(0), &[Handle::UNIT])?;
        for index in 0..LENGTH {
            cx.scope(|cx| {
                let (ephemeron, key) = (cx.new_ephemeron(1)?, cx.new_bytes("key")?);
                cx.set_ephemeron_key(ephemeron, 0, Some(key))?;
                cx.set_ephemeron_data(ephemeron, Some(cx.field(first, 0)?))?;
                cx.set_field(first, 0, key)?;
                cx.set_field(all, index, ephemeron)
            })?;
        }
        let survivors = |cx: &mut Context<'_>| {
            cx.collect_major()?;
            cx.scope(|cx| {
                let has_key =
                    |index| Ok(usize::from(cx.ephemeron_key(cx.field(all, index)?, 0)?.is_some()));
                (0..LENGTH).map(has_key).sum::<Result<usize, Unwind>>()
            })
        };
        let before = survivors(cx)?;
        cx.set_field(first, 0, Handle::UNIT)?;
        Ok::<_, Unwind>([before, survivors(cx)?])
    });
    assert_eq!(counts.unwrap(), [LENGTH, 0]);
}

#[test]
fn only_an_ephemeron_has_keys_and_only_so_many() {
    Runtime::new(Hosts::new()).enter(|cx| {
        let (ephemeron, bytes) = (cx.new_ephemeron(2).unwrap(), cx.new_bytes("text").unwrap());
        assert!(cx.ephemeron_key(ephemeron, 1).unwrap().is_none());
        assert!(cx.ephemeron_key(ephemeron, 2).is_err());
        assert!(cx.set_ephemeron_data(bytes, None).is_err());
        assert!(cx.field(ephemeron, 0).is_err() && cx.object::<String>(ephemeron).is_err());
        assert!(cx.new_ephemeron(usize::MAX).is_err());
    });
}
