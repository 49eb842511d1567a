//! `cargo xtask c`: programs that call C on every engine, and C programs that link object files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use crate::cli::Cli;
use crate::programs::first_difference;
use crate::{process, repository};

#[derive(Args)]
pub(crate) struct Options {
    /// The C compiler that links for the processor of `midspan`
    #[arg(long, default_value = "cc")]
    cc: String,
    /// Link with this static runtime instead of building it
    #[arg(long, value_name = "PATH")]
    runtime: Option<PathBuf>,
}

pub(crate) fn run(cli: &Cli, options: &Options) -> Result<()> {
    let (programs, folder) = (repository().join("tests/programs/c"), tempfile::tempdir()?);
    let midspan = |verb: &str, file: &str| {
        let mut command = cli.command();
        command.current_dir(&folder).arg(verb).arg(programs.join(file));
        command
    };
    let built = || cli.launch(&folder.path().join("built"));
    let printed = |file: &str, found: &[u8]| {
        let expected = fs::read(programs.join(file).with_extension("expected"))?;
        first_difference(&expected, found)
            .map_or(Ok(()), |difference| bail!("{file}: {difference}"))
    };
    for file in ["sort.lam", "externals.ml"] {
        for engine in ["vm", "vm-unchecked", "native", "native-checked"] {
            printed(
                file,
                &process::run(midspan("run", file).args(["--allow-c", "--engine", engine]))?.stdout,
            )
            .context(engine)?;
        }
        process::run(midspan("build", file).args(["-o", "built"]))?;
        printed(file, &process::run(&mut built())?.stdout)?;
    }

    let runtime =
        options.runtime.as_deref().map_or_else(static_runtime, |it| Ok(it.canonicalize()?))?;
    let link = |main: &str, units: &[&str]| {
        let mut cc = Command::new(&options.cc);
        cc.current_dir(&folder)
            .args(["-Wall", "-Werror", "-I.", "-o", "built"])
            .arg(programs.join(main));
        for unit in units {
            let object = format!("{unit}.o");
            process::run(
                midspan("build", &format!("{unit}.lam")).args(["--object", "-o", &object]),
            )?;
            cc.arg(object);
        }
        process::run(cc.arg(&runtime).args(["-lm", "-Wl,--gc-sections,--fatal-warnings"]))
    };
    link("both.c", &["left", "right"])?;
    printed("both.c", &process::run(&mut built())?.stdout)?;
    link("main.c", &["shapes"])?;
    let ended = built().output()?;
    printed("main.c", &ended.stdout)?;
    let errors = String::from_utf8_lossy(&ended.stderr);
    ensure!(
        ended.status.code() == Some(2) && errors.contains("shapes.lam:12:32"),
        "main.c ends with {}: {errors}",
        ended.status
    );
    println!("C calls, callbacks and object files work");
    Ok(())
}

fn static_runtime() -> Result<PathBuf> {
    // It lies beside the command. With both in one build, they are from the same sources.
    let command = process::build_with("midspan-cli", &["--package", "midspan-static"])?;
    Ok(command.parent().unwrap_or(Path::new(".")).join("libmidspan_runtime.a"))
}
