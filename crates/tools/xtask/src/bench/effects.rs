//! Effect handlers: executables against those of OCaml 5.3's `ocamlopt`, and the VMs against its
//! `ocamlrun`. Every run's output is checked.

use std::iter;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::run::compile_to_bytecode;
use super::{Options, geometric_mean, print_header, print_row};
use crate::cli::{Cli, Engine, Stats};
use crate::installed::Installed;
use crate::process;
use crate::programs::{self, Program};

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    let installed = Installed::get()?;
    ensure!(
        installed.is_5_3(),
        "`bench effects` needs OCaml 5.3 first on the PATH, not {installed}"
    );
    let (programs, engines) =
        (options.chosen(programs::own_for_5_3("bench")?)?, options.target.engines());
    let mut columns = vec!["`ocamlopt` (s)".to_owned(), "`ocamlrun` (s)".to_owned()];
    columns.extend(engines.iter().map(|engine| format!("`{engine}`")));
    let caption = format!(
        "Run time at `{}` with OCaml {installed}: native code over `ocamlopt`'s, and a VM over `ocamlrun`.",
        options.target.level
    );
    print_header(&caption, "Program", &columns);

    let mut ratios = vec![Vec::new(); engines.len()];
    let show = |figure: f64| format!("{figure:.2}");
    for program in &programs {
        let times = time(cli, options, program).with_context(|| program.name.clone())?;
        let (ocamlopt, ocamlrun) = (times[0], times[1]);
        let ratio =
            |(&engine, ours)| ours / if engine == Engine::Native { ocamlopt } else { ocamlrun };
        let row: Vec<f64> = iter::zip(engines, &times[2..]).map(ratio).collect();
        print_row(&program.name, [ocamlopt, ocamlrun].iter().chain(&row).copied().map(show));
        iter::zip(&mut ratios, row).for_each(|(column, ratio)| column.push(ratio));
    }
    let means = ratios.iter().map(|column| show(geometric_mean(column)));
    print_row("**Geometric mean**", iter::repeat_n(String::new(), 2).chain(means));
    Ok(())
}

/// The seconds of `ocamlopt`'s executable, of `ocamlrun`, and then of each engine. Native code is
/// timed as a whole executable, and a VM by its `run` stage.
fn time(cli: &Cli, options: &Options, program: &Program) -> Result<Vec<f64>> {
    let [optimised, bytecode, ours] =
        [tempfile::tempdir()?, tempfile::tempdir()?, tempfile::tempdir()?];
    let (engines, level) = (options.target.engines(), options.target.level);
    process::run(&mut program.compile_with(Command::new("ocamlopt"), optimised.path())?)?;
    let mut ocamlrun = compile_to_bytecode(program, bytecode.path())?;
    if engines.contains(&Engine::Native) {
        process::run(&mut cli.build_executable(program, level, ours.path()))?;
    }
    let stats = ours.path().join("stats.json");
    let seconds =
        |command: &mut Command| anyhow::Ok(program.check(process::run(command)?)?.seconds);
    options.medians(5, || {
        let mut times =
            vec![seconds(&mut program.executable(optimised.path()))?, seconds(&mut ocamlrun)?];
        for &engine in engines {
            times.push(if engine == Engine::Native {
                seconds(&mut program.executable(ours.path()))?
            } else {
                seconds(cli.run(program, engine, level).arg("--stats").arg(&stats))?;
                Stats::read(&stats)?.seconds("run")?
            });
        }
        Ok(times)
    })
}
