//! How a process that runs one program ends.

use std::io::Write;

use crate::host::Unwind;
use crate::{Diagnostic, Program, RunError, Runtime, Sources};

pub(crate) struct Ending {
    status: u8,
    message: Option<String>,
}

impl Ending {
    pub(crate) const SUCCESS: Self = Self { status: 0, message: None };

    pub(crate) fn refused(error: &Diagnostic, sources: &Sources) -> Self {
        Self { status: 1, message: Some(error.render(sources)) }
    }

    pub(crate) fn report(self, mut errors: impl Write) -> u8 {
        // If that is closed, there is nobody left to tell.
        let _ = self.message.map(|message| writeln!(errors, "{message}"));
        self.status
    }
}

impl Runtime {
    pub(crate) fn run_to_the_end(&mut self, program: &Program, sources: &Sources) -> Ending {
        self.run(program).map_or_else(|error| self.ending(&error, sources), |()| Ending::SUCCESS)
    }

    pub(crate) fn ending(&mut self, error: &RunError, sources: &Sources) -> Ending {
        let status = match *error {
            RunError::Link(_) => 1,
            RunError::Unwind(Unwind::Raise(_)) => 2,
            RunError::Unwind(Unwind::Exit(it)) => {
                return Ending { status: it as u8, message: None };
            }
            RunError::Unwind(_) => 3,
        };
        Ending { status, message: Some(self.render(error, sources)) }
    }
}
