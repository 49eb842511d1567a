//! Errors as Rust gets them, and values that go to the wrong runtime.

use std::cell::RefCell;
use std::error::Error;

use midspan::host::{Context, Effects, Fault, Handle, Hosts, Root, Tag, Unwind, View};
use midspan::{EvalError, RunError, Runtime, RuntimeOptions, Sources};

use crate::engines::Engine;
use crate::{check_with, start};

const FAILS: &str =
    r#"(let ((fail (fn (n) (raise (block.1 "no" n))))) (block.0 (apply (opaque.value fail) 7)))"#;
const SHOWN: &str = "uncaught exception (block.1 \"no\" 7)\n  in fail\n  in main";

#[test]
fn an_uncaught_exception_displays_its_value_and_its_calls() {
    for &engine in Engine::ALL {
        let (mut runtime, program) = start(engine, Hosts::new(), FAILS);
        let error = runtime.run(&program).unwrap_err();
        drop(runtime);
        assert_eq!(error.to_string(), SHOWN, "{engine:?}");
        let rendered = Runtime::new(Hosts::new()).render(&error, &Sources::new());
        assert_eq!(rendered, format!("error: {SHOWN}"), "{engine:?}");
    }
}

#[test]
fn so_does_one_from_a_call_or_a_host_function() {
    let mut hosts = Hosts::new();
    hosts.function("fail", Effects::Writes, |cx: &mut Context| Err::<(), _>(cx.throw((1, "a"))));
    for &engine in Engine::ALL {
        let (mut runtime, program) = start(engine, hosts.clone(), "(fn :name f (u) (host fail))");
        runtime.run(&program).unwrap();
        let function: Root = runtime.export("main").unwrap();
        let error = runtime.enter(|cx| cx.call::<()>(&function, (0,))).unwrap_err();
        assert_eq!(error.to_string(), "uncaught exception (block.0 1 \"a\")\n  in f", "{engine:?}");
        assert_eq!(runtime.enter(|cx| cx.throw(5)).to_string(), "uncaught exception 5");
    }
}

#[test]
fn a_long_exception_is_cut_short_until_it_is_rendered() {
    let mut runtime = Runtime::new(Hosts::new());
    let error = RunError::from(runtime.enter(|cx| cx.throw("é".repeat(10_000))));
    assert_eq!(error.to_string(), format!("uncaught exception \"{}...", "é".repeat(999)));
    assert_eq!(runtime.render(&error, &Sources::new()).matches('é').count(), 10_000);
}

#[test]
fn errors_go_to_anyhow_and_to_other_threads() {
    fn portable<E: Error + Send + Sync + 'static>() {}
    let _ = (portable::<Unwind>, portable::<Fault>, portable::<EvalError>);
    for &engine in Engine::ALL {
        let (mut runtime, program) = start(engine, Hosts::new(), FAILS);
        let mut run = || -> anyhow::Result<()> { Ok(runtime.run(&program)?) };
        let error = run().unwrap_err();
        let error = std::thread::spawn(|| (error.to_string(), error)).join().unwrap();
        assert_eq!(error.0, SHOWN);
        let Ok(RunError::Unwind(Unwind::Raise(exception))) = error.1.downcast() else {
            panic!("it is an exception")
        };
        let value = runtime.enter(|cx| {
            cx.collect_major()?;
            cx.read::<i64>(cx.field(cx.load(exception.value())?, 1)?)
        });
        assert_eq!(value.unwrap(), 7);
    }
}

const FOREIGN: &str = "a value of another runtime was used";

#[test]
fn one_runtime_refuses_the_values_of_another() {
    let (mut ours, mut theirs) = (Runtime::new(Hosts::new()), Runtime::new(Hosts::new()));
    theirs.enter(|other| {
        let text = other.new_bytes("theirs").unwrap();
        ours.enter(|cx| {
            // It has the place among our handles that `text` has among theirs.
            let own = cx.new_bytes("ours").unwrap();
            let _rooted = cx.root(own).unwrap();
            let attempts = [
                cx.load(&other.root(text).unwrap()).err(),
                cx.handle(other.get(text)).err(),
                cx.try_get(text).err(),
                cx.handle(cx.get(text)).err(),
                cx.force_deep(text).err(),
                cx.duplicate(text).err(),
                cx.object::<()>(text).err(),
                cx.bytes(text).err(),
                cx.read::<Option<i64>>(text).err(),
                cx.root(text).err(),
                cx.new_block(Tag(0), &[own, text]).err(),
                cx.call_with(own, &[text]).err(),
                cx.copy(text, 0..1, own, 0).err(),
                Some(cx.raise(text)),
            ];
            assert!(matches!(cx.get(text).view(), View::Invalid));
            for attempt in attempts {
                assert_eq!(attempt.unwrap().to_string(), FOREIGN);
            }
        });
    });
}

#[test]
fn a_host_function_that_reads_a_foreign_handle_fails() {
    let (mut hosts, other) = (Hosts::new(), RefCell::new(Runtime::new(Hosts::new())));
    hosts.heap("peek", Effects::Writes, move |cx, []| {
        other.borrow_mut().enter(|theirs| {
            let text = theirs.new_bytes("theirs")?;
            Ok(Handle::bool(cx.scope(|cx| cx.get(text).as_block().is_some())))
        })
    });
    check_with(&hosts, "(try (host peek) (with e e))", FOREIGN);
}

#[test]
fn an_exception_of_another_runtime_is_a_fault() {
    let mut hosts = Hosts::new();
    hosts.function("throw", Effects::Writes, |_: &mut Context| {
        let mut other = Runtime::checked(Hosts::new(), RuntimeOptions::new());
        Err::<(), _>(other.enter(|cx| cx.throw("theirs")))
    });
    check_with(&hosts, "(try (host throw) (with e e))", FOREIGN);
}
