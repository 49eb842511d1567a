//! The `midspan` command: files, flags and the terminal. All else is in the library.

mod arguments;
mod build;
mod emit;
mod evaluate;
mod explore;
mod identity;
mod input;
mod language;
mod limits;
#[cfg(unix)]
mod nix;
#[cfg(not(unix))]
mod not_unix;
mod object;
#[cfg(unix)]
mod ocaml;
mod outcome;
mod outputs;
mod progress;
mod run;
mod rust;
mod session;
mod stats;
mod stored;
mod trace;
mod world;

use std::process::ExitCode;

use clap::Parser;
use midspan::{Executable, Sources};

use crate::arguments::{Arguments, Command};
#[cfg(not(unix))]
use crate::not_unix::ocaml;
use crate::outcome::Failure;
use crate::outputs::{Claims, Destination};
use crate::session::Session;

/// Runs the program that `midspan build` has added to this executable, if there is one.
#[doc(hidden)]
pub fn run_program() -> Option<ExitCode> {
    let outcome = Executable::current().transpose()?.map_err(Failure::from).and_then(build::launch);
    Some(ExitCode::from(outcome.err().map_or(0, |failure| failure.report(&Sources::new()))))
}

/// Does what the command line asks.
#[doc(hidden)]
pub fn run_command() -> ExitCode {
    let arguments = Arguments::parse();
    let (mut session, mut stats) = (Session::new(&arguments.common), None);
    let outcome = perform(&mut session, &arguments, &mut stats);
    // A refused command changes no file.
    let stats = stats.filter(|_| !outcome.as_ref().is_err_and(Failure::is_refusal));
    let written = stats.map_or(Ok(()), |output| session.stats.write(&output));
    let statuses = [outcome, written]
        .map(|outcome| outcome.err().map(|failure| failure.report(&session.sources)));
    ExitCode::from(statuses.into_iter().flatten().find(|&status| status != 0).unwrap_or(0))
}

/// Does what `arguments` ask, and leaves in `stats` where the figures are to go.
fn perform(
    session: &mut Session<'_>,
    arguments: &Arguments,
    stats: &mut Option<Destination>,
) -> Result<(), Failure> {
    arguments.check()?;
    let mut inputs = arguments.command.files().to_vec();
    if let Command::Explore { playground, .. } = &arguments.command {
        inputs.extend(playground.clone());
    }
    let mut claims = Claims::of_inputs(&inputs);
    if let Some(name) = &arguments.common.stats {
        *stats = Some(claims.claim("--stats", name)?);
    }
    match &arguments.command {
        Command::Run { files, trace, arguments } => session.run(files, arguments, *trace),
        Command::Check { files } => session.check(files),
        Command::Emit { files, stage, graphviz: false, .. } => session.emit(files, *stage),
        Command::Emit { files, stage, function, .. } => {
            session.graphviz(files, *stage, function.as_deref())
        }
        Command::Explore { files, output, playground: None } => {
            session.explore(files, &claims.claim("-o", output)?)
        }
        Command::Explore { files, output, playground: Some(module) } => {
            session.playground(module, files, &claims.claim("-o", output)?)
        }
        Command::Build { files, output, object: false } => {
            session.build(files, &claims.claim("-o", output)?)
        }
        Command::Build { files, output, object: true } => {
            session.build_object(files, output, &mut claims)
        }
        Command::Compile { files, output } => {
            session.store(files, output, &claims.claim("-o", output)?)
        }
    }
}
