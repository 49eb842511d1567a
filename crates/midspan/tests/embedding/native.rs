//! What sets native code apart from the VMs.

use midspan::host::Hosts;
use midspan::{Compiler, Options, Sources, Stage, lambda};

use crate::engines::Engine;
use crate::{compile, outcome, small_limits, start};

#[test]
fn a_program_for_another_engine_is_refused() {
    let (mut vm, bytecode) = start(Engine::Checked, Hosts::new(), "1");
    let (mut native, code) = start(Engine::Native, Hosts::new(), "2");
    assert_eq!(
        outcome(&mut vm, &code),
        "a VM runs only programs that are compiled for `Target::Bytecode`"
    );
    assert_eq!(
        outcome(&mut native, &bytecode),
        "a native runtime runs only programs that are compiled for `Target::Native`"
    );
    assert_eq!([outcome(&mut vm, &bytecode), outcome(&mut native, &code)], ["1", "2"]);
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

#[test]
fn a_small_function_as_clif() {
    let text = "(unit main (fn :name next (n) (block.0 (int.add n 1))))";
    let (mut sources, mut compiler) = (Sources::new(), Compiler::new(Options::new()));
    let file = sources.add("main.lam", text);
    compiler.add(&lambda::parse(&sources, file).unwrap()).unwrap();
    insta::assert_snapshot!(format!("{text}\n---\n{}", compiler.emit(Stage::Clif).unwrap()));
}
