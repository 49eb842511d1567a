//! A local value that Rust keeps outlives its region, on every engine.

use std::cell::RefCell;
use std::rc::Rc;

use midspan::host::{Context, Effects, Handle, Hosts, Redirect, Root, Tag, Unwind};

use crate::engines::Engine;
use crate::{check_with, outcome, start};

/// `keep` and its relatives put a value aside, and `kept` gives the last of those.
fn hosts() -> Hosts {
    use Effects::Writes;
    let (mut hosts, slot) = (Hosts::new(), Rc::new(RefCell::new(None::<Root>)));
    let [a, b, c, d, e] = [(); 5].map(|()| Rc::clone(&slot));
    hosts.heap("keep", Writes, move |cx, [value]| {
        a.replace(Some(cx.root(value)?));
        Ok(Handle::UNIT)
    });
    hosts.function("keep_typed", Writes, move |_: &mut Context, value: Root| {
        b.replace(Some(value));
        Ok(())
    });
    hosts.function("keep_element", Writes, move |_: &mut Context, mut all: Vec<Root>| {
        c.replace(all.pop());
        Ok(())
    });
    hosts.function("keep_outcome", Writes, move |cx: &mut Context, function: Root| {
        d.replace(Some(match cx.call(&function, (0,)) {
            Err(Unwind::Raise(exception)) => exception.value().clone(),
            other => other?,
        }));
        Ok(())
    });
    hosts.on_apply(move |cx, callee| {
        e.replace(Some(cx.root(callee)?));
        Ok(Some(Redirect::new(cx.field(callee, 0)?, [])))
    });
    hosts.heap("kept", Writes, move |cx, []| cx.load(slot.borrow().as_ref().unwrap()));
    hosts.heap("same", Writes, |_, [value]| Ok(value));
    hosts.heap("store", Writes, |cx, [to, value]| cx.set_field(to, 0, value).map(|()| to));
    hosts.heap("copy", Writes, |cx, [from, to]| cx.copy(from, 0..1, to, 0).map(|()| to));
    hosts.heap("wrap", Writes, |cx, [value]| cx.new_block(Tag(0), &[value]));
    hosts.heap("fill", Writes, |cx, [value]| cx.new_filled_block(Tag(0), 5000, value));
    hosts.heap("duplicate", Writes, |cx, [value]| cx.duplicate(value));
    hosts.heap("call", Writes, |cx, [function, value]| cx.call_with(function, &[value]));
    hosts.heap("raise", Writes, |cx, [value]| Err(cx.raise(value)));
    hosts.heap("enclose", Writes, |cx, [value]| cx.new_object(cx.root(value)?));
    hosts.heap("disclose", Writes, |cx, [object]| cx.load(cx.object(object)?));
    hosts.function("minor", Writes, |cx: &mut Context| cx.collect_minor());
    hosts.function("major", Writes, |cx: &mut Context| cx.collect_major());
    hosts
}

/// A local block that holds a heap block and another local block.
const LOCAL: &str = "(block.0 :local (block.1 (opaque.value 1)) (block.2 :local (opaque.value 2)))";
const SHOWN: &str = "(block.0 (block.1 1) (block.2 2))";

/// Has a later region use the memory of those that have closed.
fn overwrite() -> String {
    format!("(region (opaque.value (block.3 :local (opaque.value 9) {})) 0)", "9 ".repeat(30))
}

/// Runs `keep` in a region where `local` is [`LOCAL`], and then expects `fetch` to give that value.
/// There `result` is the region's own result. Both can use the heap cell `cell`.
#[track_caller]
fn survives_with(hosts: &Hosts, keep: &str, fetch: &str) {
    let overwrite = overwrite();
    let describe = "(let ((v (opaque.value {fetch})))
                      (block.0 (field.0 v) (block.2 (field.0 (field.1 v)))))"
        .replace("{fetch}", fetch);
    let body = format!(
        "(let ((cell (opaque.value (block.mut.0 0)))
               (result (try (region (let ((local {LOCAL})) {keep})) (with e e)))
               (look (fn :inline never (u) {overwrite} {describe})))
           (block.0 (apply look 0) (apply look (host minor)) (apply look (host major))))"
    );
    check_with(hosts, &body, &format!("(block.0 {SHOWN} {SHOWN} {SHOWN})"));
}

#[track_caller]
fn survives(keep: &str, fetch: &str) {
    survives_with(&hosts(), keep, fetch);
}

#[test]
fn in_a_root() {
    survives("(host keep local)", "(host kept)");
}

#[test]
fn as_a_root_parameter_or_part_of_one() {
    survives("(host keep_typed local)", "(host kept)");
    survives("(host keep_element (block.0 :local 0 local))", "(host kept)");
}

#[test]
fn in_a_field_that_rust_sets_or_copies() {
    survives("(host store cell local)", "(field.mut.0 cell)");
    survives("(host copy (block.0 :local local) cell)", "(field.mut.0 cell)");
}

#[test]
fn in_a_block_of_an_outer_region() {
    let inner = format!("(region (host store outer {LOCAL}) 0) {}", overwrite());
    let keep = format!("(let ((outer (block.mut.0 :local 0))) {inner} (host keep outer))");
    survives(&keep, "(field.mut.0 (host kept))");
}

#[test]
fn in_a_new_block_or_a_duplicate() {
    survives("(host wrap local)", "(field.0 result)");
    survives("(host fill local)", "(field.4999 result)");
    survives("(host duplicate local)", "result");
}

#[test]
fn in_a_rust_object() {
    survives("(host enclose local)", "(host disclose result)");
}

#[test]
fn as_a_result_or_an_exception() {
    survives("(host same local)", "result");
    survives("(host raise local)", "result");
}

#[test]
fn as_an_argument_that_a_callback_stores() {
    survives("(host call (fn (value) (set_field.0 cell value)) local)", "(field.mut.0 cell)");
}

#[test]
fn as_what_a_callback_returns_or_raises() {
    survives(&format!("(host keep_outcome (fn (u) {LOCAL}))"), "(host kept)");
    survives(&format!("(host keep_outcome (fn (u) (raise {LOCAL})))"), "(host kept)");
}

#[test]
fn in_a_local_closure() {
    survives("(host keep (fn :local (u) local))", "(apply (host kept) 0)");
    survives("(host duplicate (fn :local (u) local))", "(apply result 0)");
}

#[test]
fn in_a_partial_application() {
    for first in ["(fn (a b c) a)", "(opaque.value (fn (a b c) a))"] {
        let twice = format!("(apply (opaque.value (apply {first} local)) 0)");
        survives(&format!("(host keep {twice})"), "(apply (host kept) 0)");
    }
    let unboxed = "(apply (opaque.value (fn ((x f64) a b) a)) 1.5 local)";
    survives(&format!("(host keep {unboxed})"), "(apply (host kept) 0)");
    survives("(host call (fn :local (a b) local) 0)", "(apply result 0)");
}

#[test]
fn in_a_long_chain_of_partial_applications() {
    let keep = "(let ((link (opaque.value (fn (next u) (apply next u))))
                      (:mut chain (apply (opaque.value (fn (a u) a)) local)))
                  (for i 1 to 200 (set chain (apply link chain)))
                  (host keep chain))";
    survives(keep, "(apply (host kept) 0)");
}

#[test]
fn through_the_apply_hook() {
    survives("(apply (opaque.value (block.0 :local (fn (u) u) local)) 0)", "(field.1 (host kept))");
    let mut hosts = hosts();
    hosts.on_apply(|cx, callee| Ok(Some(Redirect::new(cx.field(callee, 0)?, [callee]))));
    let store = "(fn (self u) (set_field.0 cell self))";
    let keep = format!("(apply (opaque.value (block.0 :local {store} local)) 0)");
    survives_with(&hosts, &keep, "(field.1 (field.mut.0 cell))");
}

#[test]
fn with_what_the_program_stores_in_it_later() {
    for collect in ["0", "(host major)"] {
        let keep = format!(
            "(let ((holder (block.mut.0 :local 0)))
               (host keep holder) {collect} {}
               (set_field.0 holder {LOCAL}))",
            overwrite()
        );
        survives(&keep, "(field.mut.0 (host kept))");
    }
}

#[test]
fn as_one_object_with_the_program_s() {
    let body = "(region (let ((counter (block.mut.0 :local 1)))
                  (host keep counter) (host major) (set_field.0 counter (block.0 (opaque.value 2)))
                  (host minor)
                  (block.0 (same counter (host kept)) (field.mut.0 (host kept)))))";
    check_with(&hosts(), body, "(block.0 1 (block.0 2))");
}

#[test]
fn as_an_export_or_an_uncaught_exception_or_after_a_fault() {
    let fault = format!("(region (host keep {LOCAL}) (invalid stop))");
    for &engine in Engine::ALL {
        for body in [LOCAL, &format!("(raise {LOCAL})"), &fault] {
            let (mut runtime, program) = start(engine, hosts(), body);
            let kept = match runtime.run(&program) {
                Ok(()) => Some(runtime.export("main").unwrap()),
                Err(midspan::RunError::Unwind(Unwind::Raise(it))) => Some(it.value().clone()),
                Err(_) => None,
            };
            let (_, later) = start(engine, hosts(), &format!("{} (host kept)", overwrite()));
            let (_, quiet) = start(engine, hosts(), &format!("{} (host major)", overwrite()));
            runtime.run(&quiet).unwrap();
            let found = match kept {
                Some(root) => runtime.enter(|cx| cx.get(cx.load(&root).unwrap()).to_string()),
                None => outcome(&mut runtime, &later),
            };
            assert_eq!(found, SHOWN, "{engine:?}: {body}");
        }
    }
}

#[test]
fn a_value_that_comes_to_rust_out_of_its_own_region_is_refused() {
    let dead = format!("(region {LOCAL})");
    let ways = [
        dead.clone(),
        format!("(raise {dead})"),
        format!("(host call (fn (u) {dead}) 0) 0"),
        format!("(host call (fn (u) (raise {dead})) 0)"),
    ];
    for &engine in Engine::ALL.iter().filter(|it| it.is_trusting()) {
        for body in &ways {
            let (mut runtime, program) = start(engine, hosts(), body);
            let refusal = "a local value is used after its region has closed";
            assert_eq!(outcome(&mut runtime, &program), refusal, "{engine:?}: {body}");
        }
    }
}

/// Each round keeps a value in place of the last, which a dead object beside it points at.
#[test]
fn what_rust_no_longer_keeps_is_collected() {
    let round = format!(
        "(region (opaque.value (block.0 :local (host kept) {})) (host keep (block.0 :local i)))",
        "i ".repeat(100)
    );
    let rounds = format!("(host keep 0) (for i 1 to 30000 {round})");
    for body in [rounds.clone(), format!("(region (opaque.value {LOCAL}) {rounds})")] {
        for &engine in Engine::ALL {
            let (mut runtime, program) = start(engine, hosts(), &format!("{body} (host kept)"));
            assert_eq!(outcome(&mut runtime, &program), "(block.0 30000)", "{engine:?}");
            let statistics = runtime.statistics();
            let is_collected = statistics.major_collections + statistics.minor_collections >= 10;
            assert!(is_collected && statistics.old_words < 1000, "{engine:?}: {statistics:?}");
        }
    }
}

#[test]
fn regions_are_freed_as_before_when_rust_only_reads_them() {
    let mut hosts = hosts();
    hosts.function("sum", Effects::Writes, |_: &mut Context, all: Vec<i64>| Ok(all.len()));
    let block = format!("(block.0 :local {})", "i ".repeat(100));
    let round =
        format!("(region (host sum {block}) (host call (fn :local (u) i) 0) (host keep heap))");
    let body = format!(
        "(region (host keep {LOCAL}))
         (let ((heap (apply (opaque.value (fn (a b) a)) 0))) (for i 1 to 5000 {round}))"
    );
    for &engine in Engine::ALL.iter().filter(|it| it.is_trusting()) {
        let (mut runtime, program) = start(engine, hosts.clone(), &body);
        assert_eq!(outcome(&mut runtime, &program), "0");
        assert_eq!(runtime.statistics().major_collections, 0, "{engine:?}");
    }
}
