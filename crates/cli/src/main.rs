//! The `midspan` command: files, flags and the terminal. All else is in the library.

mod arguments;
mod build;
mod emit;
mod evaluate;
mod explore;
mod input;
mod language;
mod limits;
mod outcome;
mod progress;
mod run;
mod rust;
mod session;
mod stats;
mod trace;
mod world;

use std::process::ExitCode;

use clap::Parser;
use midspan::{Executable, Sources};

use crate::arguments::{Arguments, Command};
use crate::session::Session;

fn main() -> ExitCode {
    let outcome = match Executable::current() {
        Ok(None) => return command(),
        Ok(Some(executable)) => build::launch(executable),
        Err(diagnostic) => Err(diagnostic.into()),
    };
    ExitCode::from(outcome.err().map_or(0, |failure| failure.report(&Sources::new())))
}

fn command() -> ExitCode {
    let Arguments { command, common } = Arguments::parse();
    let mut session = Session::new(&common);
    let outcome = match &command {
        Command::Run { files, trace, arguments } => session.run(files, arguments, *trace),
        Command::Check { files } => session.check(files),
        Command::Emit { files, stage, graphviz: false, .. } => session.emit(files, *stage),
        Command::Emit { files, stage, function, .. } => {
            session.graphviz(files, *stage, function.as_deref())
        }
        Command::Explore { files, output } => session.explore(files, output),
        Command::Build { files, output } => session.build(files, output),
    };
    let written = common.stats.as_deref().map_or(Ok(()), |file| session.stats.write(file));
    let statuses = [outcome, written]
        .map(|outcome| outcome.err().map(|failure| failure.report(&session.sources)));
    ExitCode::from(statuses.into_iter().flatten().find(|&status| status != 0).unwrap_or(0))
}
