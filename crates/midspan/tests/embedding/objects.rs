//! Rust objects on the heap.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use midspan::host::{Context, Effects, Handle, Hosts, Root, Unwind};
use midspan::{RuntimeOptions, Sources};

use crate::engines::Engine;
use crate::{compile, outcome, start, unoptimised};

#[test]
fn a_rust_object_is_dropped_when_it_dies() {
    for &engine in Engine::ALL {
        let tracked = Rc::new(Cell::new(5));
        let mut runtime = engine.runtime(Hosts::new(), RuntimeOptions::new());
        let kept = runtime.enter(|cx| {
            cx.scope(|cx| cx.new_object(Rc::clone(&tracked)).map(drop)).unwrap();
            let kept = cx.new_object(Rc::clone(&tracked)).unwrap();
            cx.collect_minor().unwrap();
            assert_eq!(Rc::strong_count(&tracked), 2);
            cx.root(kept).unwrap()
        });
        runtime.enter(|cx| {
            cx.collect_major().unwrap();
            let object = cx.load(&kept).unwrap();
            assert_eq!(cx.object::<Rc<Cell<i32>>>(object).unwrap().get(), 5);
            assert!(cx.object::<String>(object).is_err());
        });
        drop(kept);
        runtime.enter(|cx| cx.collect_major()).unwrap();
        assert_eq!(Rc::strong_count(&tracked), 1);
    }
}

#[test]
fn a_caught_exception_is_not_kept_alive() {
    for &engine in Engine::ALL {
        let (tracked, mut hosts) = (Rc::new(()), Hosts::new());
        let weak = Rc::downgrade(&tracked);
        hosts.heap("object", Effects::Allocates, move |cx, []| cx.new_object(weak.upgrade()));
        let mut runtime = engine.runtime(hosts, RuntimeOptions::new());
        let body = "(try (apply (opaque.value (fn (x) (raise (host object)))) 0) (with e 0))";
        runtime
            .run(&compile(&mut Sources::new(), unoptimised().target(engine.target()), body))
            .unwrap();
        assert_eq!(Rc::strong_count(&tracked), 2);
        runtime.enter(|cx| cx.collect_major()).unwrap();
        assert_eq!(Rc::strong_count(&tracked), 1);
    }
}

type Make = for<'c> fn(&mut Context<'c>, Rc<()>) -> Result<Handle<'c>, Unwind>;

/// The most objects that are undropped at once, when a program makes 3,000 and allocates nothing
/// else, and each is in use until `lifetime` more have been made.
fn most_undropped(engine: Engine, make: Make, lifetime: usize) -> usize {
    let (token, most, mut hosts) = (Rc::new(()), Rc::new(Cell::new(0)), Hosts::new());
    let (seen, in_use) = (Rc::clone(&most), Cell::new(VecDeque::<Root>::new()));
    hosts.heap("make", Effects::Writes, move |cx, []| {
        let (object, mut roots) = (make(cx, Rc::clone(&token))?, in_use.take());
        roots.push_front(cx.root(object)?);
        roots.truncate(lifetime);
        in_use.set(roots);
        seen.set(seen.get().max(Rc::strong_count(&token) - 1));
        Ok(object)
    });
    let (mut runtime, program) = start(engine, hosts, "(for i 1 to 3000 (host make))");
    assert_eq!(outcome(&mut runtime, &program), "0");
    most.get()
}

#[test]
fn objects_of_unknown_size_count_toward_a_collection() {
    for &engine in Engine::ALL {
        let make: Make = |cx, token| cx.new_object(token);
        assert!(most_undropped(engine, make, 0) <= 65, "{engine:?}");
        assert!(most_undropped(engine, make, 100) <= 500, "{engine:?}");
    }
}

#[test]
fn large_objects_count_toward_a_collection_by_their_size() {
    for &engine in Engine::ALL {
        let make: Make = |cx, token| cx.new_object_owning(token, 1 << 20);
        assert!(most_undropped(engine, make, 0) <= 3, "{engine:?}");
        assert!(most_undropped(engine, make, 10) <= 30, "{engine:?}");
    }
}

#[test]
fn objects_that_stay_alive_cause_few_major_collections() {
    let mut runtime = midspan::Runtime::new(Hosts::new());
    runtime.enter(|cx| (0..20_000).try_for_each(|it| cx.new_object(it).map(drop))).unwrap();
    assert!(runtime.statistics().major_collections <= 10, "{:?}", runtime.statistics());
}
