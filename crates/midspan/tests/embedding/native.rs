//! What sets native code apart from the VMs.

use midspan::host::{Effects, Hosts};
use midspan::{Compiler, Options, RuntimeOptions, Sources, Stage, lambda};

use crate::engines::Engine;
use crate::{compile, outcome, small_limits, start, words};

#[test]
fn a_program_for_another_engine_is_refused() {
    let (mut vm, bytecode) = start(Engine::Checked, Hosts::new(), "1");
    let (mut native, code) = start(Engine::Native, Hosts::new(), "2");
    assert_eq!(outcome(&mut vm, &code), "a program for `Target::Native` needs `Runtime::native`");
    assert_eq!(outcome(&mut native, &bytecode), "a program for `Target::Bytecode` needs a VM");
    assert_eq!([outcome(&mut vm, &bytecode), outcome(&mut native, &code)], ["1", "2"]);
}

#[test]
fn a_checked_runtime_runs_only_checked_code() {
    let (mut trusting, unchecked) = start(Engine::Native, Hosts::new(), "1");
    let (mut checking, checked) = start(Engine::CheckedNative, Hosts::new(), "2");
    assert_eq!(
        outcome(&mut checking, &unchecked),
        "a program for `Target::Native` needs `Runtime::native`"
    );
    assert_eq!([outcome(&mut checking, &checked), outcome(&mut trusting, &checked)], ["2", "2"]);
}

#[test]
fn checked_code_is_stopped_by_fuel() {
    let options = Options::new().target(Engine::CheckedNative.target()).metered(true);
    let program = compile(&mut Sources::new(), options, "(while 1 0)");
    let mut limits = small_limits();
    limits.fuel = Some(1000);
    let mut runtime =
        midspan::Runtime::checked_native(Hosts::new(), RuntimeOptions::new().limits(limits));
    assert_eq!(outcome(&mut runtime, &program), "the fuel limit of 1000 steps was passed");
}

#[test]
fn a_limit_on_fuel_is_not_silently_ignored() {
    let (mut runtime, program) = start(Engine::Native, Hosts::new(), "1");
    let mut limits = small_limits();
    limits.fuel = Some(1000);
    runtime.set_limits(limits);
    assert!(outcome(&mut runtime, &program).contains("fuel"));
    runtime.set_limits(small_limits());
    assert_eq!(outcome(&mut runtime, &program), "1");
}

#[test]
fn only_a_whole_native_program_becomes_an_executable() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |options, body| {
        let mut sources = Sources::new();
        let program = compile(&mut sources, options, body);
        program.write_executable(folder.path().join("out"), &sources, &[]).unwrap_err().to_string()
    };
    assert_eq!(
        refusal(Options::new(), "1"),
        "only a program for `Target::Native` can be an executable"
    );
    assert_eq!(
        refusal(Options::new().target(Engine::Native.target()).open(true), "(import other)"),
        "there is no unit `other` to import"
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

/// Each runtime has its own cells and host functions, although the code is the same pages.
#[test]
fn runtimes_share_the_code_of_a_large_program() {
    let calls = words(12_000, |n| format!("(host note {n})"));
    let body = format!(
        "(let ((state (block.mut.0 (host note 0))))
           {calls}
           (fn (n) (set_field.0 state (int.add (field.mut.0 state) (host note n))) (field.mut.0 state)))"
    );
    let program =
        compile(&mut Sources::new(), crate::unoptimised().target(Engine::Native.target()), &body);
    let mut runtimes = [1, 10, 100].map(|scale: i64| {
        let mut hosts = Hosts::new();
        hosts.leaf("note", Effects::Writes, move |n: i64| n * scale);
        let mut runtime = Engine::Native.runtime(hosts, RuntimeOptions::new());
        runtime.run(&program).unwrap();
        runtime
    });
    let mut add = |n: i64| {
        runtimes.each_mut().map(|runtime| {
            let function = runtime.export("main").unwrap();
            runtime.enter(|cx| cx.call::<i64>(&function, (n,))).unwrap()
        })
    };
    assert_eq!([add(1), add(2)], [[1, 10, 100], [3, 30, 300]]);
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let shared = maps.lines().filter(|line| line.contains("memfd:midspan"));
    let files: Vec<_> = shared.map(|line| line.split_whitespace().nth(4)).collect();
    assert!(
        files.iter().any(|file| files.iter().filter(|it| *it == file).count() == 2),
        "{files:?}"
    );
}

#[test]
fn a_small_function_as_clif() {
    let text = "(unit main (fn :name next (n) (block.0 (int.add n 1))))";
    let (mut sources, mut compiler) = (Sources::new(), Compiler::new(Options::new()));
    let file = sources.add("main.lam", text);
    compiler.add(&lambda::parse(&sources, file).unwrap()).unwrap();
    insta::assert_snapshot!(format!("{text}\n---\n{}", compiler.emit(Stage::Clif).unwrap()));
}
