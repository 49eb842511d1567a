//! Open and closed compilations.

use midspan::host::{Effects, Handle, Hosts};
use midspan::{Compiler, Options, RuntimeOptions, Sources, lambda};

use crate::engines::Engine;
use crate::{compile, compile_unit, outcome};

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
