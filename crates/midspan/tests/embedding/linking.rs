//! Open and closed compilations.

use midspan::host::{Effects, Handle, Hosts};
use midspan::{
    Compiler, Level, Options, RunError, Runtime, RuntimeOptions, Sources, Stage, lambda,
};

use crate::engines::Engine;
use crate::{compile, compile_unit, outcome, words};

#[test]
fn open_units_join_a_live_runtime() {
    for &engine in Engine::ALL {
        let (sources, open) =
            (&mut Sources::new(), Options::new().target(engine.target()).open(true));
        let counter = compile_unit(
            sources,
            open,
            "(unit counter (let ((n (block.mut.0 0))) (fn (by (u f64)) (set_field.0 n (int.add by (field.mut.0 n))) (field.mut.0 n))))",
        );
        let main = compile(sources, open, "(apply (import counter) 5 0.0)");
        let mut runtime = engine.runtime(Hosts::new(), RuntimeOptions::new());
        assert_eq!(outcome(&mut runtime, &main), "there is no unit `counter` to import");
        runtime.run(&counter).unwrap();
        assert_eq!([outcome(&mut runtime, &main), outcome(&mut runtime, &main)], ["5", "10"]);
    }
}

#[test]
fn imports_come_from_earlier_units() {
    let refusal = |options, texts: &[&str]| {
        let (mut sources, mut compiler) = (Sources::new(), Compiler::new(options));
        let linked = texts.iter().try_for_each(|text| {
            let file = sources.add("unit.lam", *text);
            compiler.add(&lambda::parse(&sources, file)?)
        });
        let error = linked.and_then(|()| compiler.check()).unwrap_err();
        format!("{}: {error}", sources.locate(error.span()).unwrap())
    };
    let open = Options::new().open(true);
    assert_eq!(
        refusal(Options::new(), &["(unit a (import b))"]),
        "unit.lam:1:9: there is no unit `b` to import"
    );
    assert_eq!(
        refusal(open, &["(unit a (import b))", "(unit b 0)"]),
        "unit.lam:1:9: unit `b` is imported before it is linked"
    );
    assert_eq!(
        refusal(open, &["(unit a (import a))"]),
        "unit.lam:1:9: unit `a` is imported before it is linked"
    );
}

#[test]
fn host_functions_are_checked_when_a_program_is_linked() {
    for &engine in Engine::ALL {
        let mut hosts = Hosts::new();
        hosts.heap("one", Effects::Pure, |_, [_]| Ok(Handle::int(1)));
        for (body, refusal) in [
            ("(host two 0)", "there is no host function `two`"),
            ("(host one)", "host function `one` takes 1 argument, not 0"),
            ("(host one 1.0)", "host function `one` takes and gives only values"),
        ] {
            let program =
                compile(&mut Sources::new(), Options::new().target(engine.target()), body);
            assert_eq!(program.check_hosts(&hosts).unwrap_err().to_string(), refusal);
            assert_eq!(
                outcome(&mut engine.runtime(hosts.clone(), RuntimeOptions::new()), &program),
                refusal
            );
        }
    }
}

#[test]
fn runtimes_on_several_threads_share_a_program() {
    for &engine in Engine::ALL {
        let program = compile(
            &mut Sources::new(),
            Options::new().target(engine.target()),
            "(block.0 (host seed) \"shared\")",
        );
        std::thread::scope(|scope| {
            for seed in 0..4i64 {
                let program = &program;
                scope.spawn(move || {
                    let mut hosts = Hosts::new();
                    hosts.leaf("seed", Effects::Reads, move || seed);
                    assert_eq!(
                        outcome(&mut engine.runtime(hosts, RuntimeOptions::new()), program),
                        format!("(block.0 {seed} \"shared\")")
                    );
                });
            }
        });
    }
}

#[test]
fn a_closed_compilation_keeps_no_export_of_an_internal_unit() {
    for (level, open) in [(Level::O0, false), (Level::O2, false), (Level::O2, true)] {
        let (b, options) = (lambda::Builder::new(), Options::new().level(level).open(open));
        let (mut compiler, mut runtime) = (Compiler::new(options), Runtime::new(Hosts::new()));
        compiler.add_internal(&b.finish("inner", b.int(5)).unwrap()).unwrap();
        compiler.add(&b.finish("outer", b.import("inner")).unwrap()).unwrap();
        runtime.run(&compiler.compile().unwrap()).unwrap();
        assert_eq!(runtime.export::<i64>("outer").unwrap(), 5);
        assert_eq!(runtime.export::<i64>("inner").ok(), open.then_some(5));
    }
}

#[test]
fn asking_for_a_view_that_is_not_there_loses_no_unit() {
    let (b, mut compiler) = (lambda::Builder::new(), Compiler::new(Options::new()));
    compiler.add(&b.finish("main", b.int(5)).unwrap()).unwrap();
    compiler.graphviz(Stage::Simplified, Some("missing")).unwrap_err();
    compiler.listing(Stage::Flambda).unwrap_err();
    assert_eq!(outcome(&mut Runtime::new(Hosts::new()), &compiler.compile().unwrap()), "5");
}

/// Runs `main`, whose host function `load` runs `added` and gives its export.
fn run_adding(engine: Engine, main: &str, added: &str) -> String {
    let options = Options::new().level(Level::O0).target(engine.target()).open(true);
    let added = compile_unit(&mut Sources::new(), options, &format!("(unit added {added})"));
    let mut hosts = Hosts::new();
    hosts.heap("load", Effects::Writes, move |cx, []| match added.run_in(cx) {
        Ok(()) => cx.collect_major().and_then(|()| cx.export("added")),
        Err(RunError::Unwind(unwind)) => Err(unwind),
        Err(other) => Err(cx.throw(other.to_string())),
    });
    let mut runtime = engine.runtime(hosts, RuntimeOptions::new());
    outcome(&mut runtime, &compile(&mut Sources::new(), options, main))
}

#[test]
fn a_host_function_adds_a_unit_to_the_running_program() {
    let main = r#"(let ((old (host load)) (new (host load))) (block.0 (apply old 1) (apply new 2) "mine"))"#;
    for &engine in Engine::ALL {
        let found = run_adding(engine, main, r#"(fn (x) (block.1 x "theirs"))"#);
        assert_eq!(found, r#"(block.0 (block.1 1 "theirs") (block.1 2 "theirs") "mine")"#);
        assert_eq!(
            run_adding(engine, "(try (host load) (with e (block.0 e)))", "(raise 7)"),
            "(block.0 7)"
        );
        let missing = r#"raise "there is no unit `other` to import""#;
        assert_eq!(run_adding(engine, "(host load)", "(import other)"), missing);
    }
}

#[test]
fn an_added_unit_may_have_larger_frames_than_the_stacks_were_made_for() {
    let bindings = words(12_000, |n| format!("(x{n} (opaque.value depth))"));
    let sum = words(12_000, |n| format!("(set sum (int.add sum x{n}))"));
    let added = format!(
        "(letrec ((down (fn (depth) (let ({bindings} (:mut sum (if depth (apply down (int.sub depth 1)) 0))) {sum} sum))))
           down)"
    );
    let call = "(apply (host load) 10)";
    let handled = format!("(handle (fn (u) {call}) (fn (r) r) (fn (e) -1) (fn (e k) -2))");
    for &engine in Engine::ALL {
        for main in [call, &handled] {
            assert_eq!(run_adding(engine, main, &added), (55 * 12_000).to_string(), "{engine:?}");
        }
    }
}
