//! A strict, dynamically typed language: a small Scheme, with exact arity, rest arguments, type errors that
//! a program can catch, and integers that overflow to bigints.
//!
//! ```sh
//! cargo run --release --features native --example scheme -- [--native] FILE.scm
//! ```
//!
//! Both engines are checked, so there is no `unsafe` here.

mod lower;
mod read;
#[cfg(test)]
mod tests;
mod values;

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use midspan::host::{Output, Unwind};
use midspan::{Compiler, Options, RunError, Runtime, Sources, Target};

fn run(name: &str, text: Vec<u8>, target: Target, output: &Output) -> Result<()> {
    let (mut sources, mut compiler) =
        (Sources::new(), Compiler::new(Options::new().target(target)));
    let prelude = sources.add("prelude.scm", include_str!("prelude.scm"));
    let program = sources.add_bytes(name, text).and_then(|file| {
        let mut forms = read::all(&sources, prelude)?;
        forms.extend(read::all(&sources, file)?);
        compiler.add(&lower::unit(&forms)?)?;
        compiler.compile()
    });
    let program = program.map_err(|error| anyhow!(error.render(&sources)))?;
    let hosts = values::hosts(output.clone());
    let mut runtime = match target {
        #[cfg(feature = "native")]
        Target::CheckedNative => Runtime::checked_native(hosts, Default::default()),
        _ => Runtime::new(hosts),
    };
    let outcome = runtime.run(&program);
    output.flush()?;
    match outcome {
        Ok(()) => Ok(()),
        Err(RunError::Unwind(Unwind::Raise(raised))) => {
            let shown =
                runtime.enter(|cx| cx.load(raised.value()).map(|it| values::show(cx, it)))?;
            bail!(raised.backtrace().render(shown?, &sources))
        }
        Err(error) => bail!(runtime.render(&error, &sources)),
    }
}

fn start(arguments: &[String]) -> Result<()> {
    let (target, file) = match arguments {
        [file] => (Target::Bytecode, file),
        #[cfg(feature = "native")]
        [flag, file] if flag == "--native" => (Target::CheckedNative, file),
        _ => bail!("usage: scheme [--native] FILE, where `--native` needs the feature `native`"),
    };
    let text = std::fs::read(file).with_context(|| format!("cannot read {file}"))?;
    run(file, text, target, &Output::stdout())
}

fn main() -> ExitCode {
    let outcome = start(&std::env::args().skip(1).collect::<Vec<_>>());
    outcome
        .inspect_err(|error| eprintln!("{error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
