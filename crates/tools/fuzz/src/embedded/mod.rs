//! Runs programs as an embedder does: with heap host functions, and a few units at a time in one
//! runtime. `agreement` and `leaks` each check one property of such runs.
//!
//! The evaluators cannot call heap functions, so the reference run uses a model of each function,
//! written in Lambda.

mod agreement;
mod hosts;
mod leaks;
mod models;
mod script;

use std::fmt::Write;

use midspan::Target;

use self::script::{Linking, Script, Session};
use crate::behaviour::HAS_NATIVE;
use crate::generator::{self, Dialect};
use crate::source::guarded;
use crate::tree::Tree;

/// What must hold of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// Every engine and level does what the reference does.
    Agreement,
    /// Optimised code keeps no ballast alive that unoptimised code has let go of.
    NoLeaks,
}

/// One way of compiling a program.
type Setup = (Linking, Target);

/// What is wrong, and where. Shrinking keeps to one configuration, so as not to drift to another fault.
#[derive(Debug)]
struct Failure {
    configuration: String,
    detail: String,
}

impl Failure {
    fn new(configuration: impl ToString, detail: impl ToString) -> Self {
        Self { configuration: configuration.to_string(), detail: detail.to_string() }
    }
}

impl Property {
    /// The program of `seed`, as the `.lam` text of its units in the order in which they run.
    pub fn program(self, seed: u64) -> String {
        let text = self.generate(seed);
        Script::parse(&text).map_or(text, |script| script.to_string())
    }

    /// Checks the program of `seed`. A failure comes with the program, shrunk.
    pub fn check(self, seed: u64) -> Result<(), String> {
        self.check_text(&self.generate(seed))
    }

    /// Likewise for any text of units, such as that of a failure.
    pub fn check_text(self, text: &str) -> Result<(), String> {
        let script = Script::parse(text)?;
        for setup in setups(&script) {
            let session = self.session(&script, setup).map_err(|why| format!("{why}\n{script}"))?;
            if let Err(failure) = self.judge(&session, setup) {
                let least = self.shrink(&script, setup, &failure.configuration);
                return Err(format!("{}{least}", self.report(&least)));
            }
        }
        Ok(())
    }

    fn generate(self, seed: u64) -> String {
        let dialect = if self == Self::NoLeaks { Dialect::Ballast } else { Dialect::Hosts };
        generator::script(seed, dialect)
    }

    fn session(self, script: &Script, (linking, _): Setup) -> Result<Session<'_>, String> {
        // In a second round each `Program` is loaded again, and replaces its own exports.
        let rounds = if self == Self::Agreement && linking.is_open() { 2 } else { 1 };
        Session::new(script, linking, rounds)
    }

    fn judge(self, session: &Session<'_>, (_, target): Setup) -> Result<(), Failure> {
        let judge = if self == Self::NoLeaks { leaks::judge } else { agreement::judge };
        let verdict = guarded(|| Ok(judge(session, target)));
        verdict.unwrap_or_else(|panic| Err(Failure::new(format!("{target:?}"), panic)))
    }

    /// What is wrong, unless nothing is or the program has undefined behaviour.
    fn failure(self, script: &Script, setup: Setup) -> Option<Failure> {
        self.judge(&self.session(script, setup).ok()?, setup).err()
    }

    fn shrink(self, script: &Script, setup: Setup, configuration: &str) -> Script {
        let fails = |tree: &Tree| {
            let failure = Script::new(tree).ok().and_then(|it| self.failure(&it, setup));
            failure.is_some_and(|it| it.configuration == configuration)
        };
        Script::new(&script.tree().reduced(fails)).expect("the reducer keeps what parses")
    }

    /// A comment on each setup that fails, so that the report and the program are one `.lam` text.
    fn report(self, script: &Script) -> String {
        let mut report = String::new();
        for setup @ (linking, _) in setups(script) {
            let Some(Failure { configuration, detail }) = self.failure(script, setup) else {
                continue;
            };
            let _ = writeln!(
                report,
                "; {linking:?}, {configuration}: {}",
                detail.replace('\n', "\n; ")
            );
            // Code that is known to be wrong might bring the process down as native code.
            if self == Self::Agreement {
                break;
            }
        }
        report
    }
}

/// Bytecode comes first, since the checked VM survives wrong code.
fn setups(script: &Script) -> Vec<Setup> {
    let targets = [Some(Target::Bytecode), HAS_NATIVE.then_some(Target::Native)];
    let linkings = script.linkings();
    let with = |target| linkings.iter().map(move |&linking| (linking, target));
    targets.into_iter().flatten().flat_map(with).collect()
}

#[cfg(test)]
mod tests;
