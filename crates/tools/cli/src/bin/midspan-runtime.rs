//! What `midspan build` adds a program to. It has the host functions and the collector, and no compiler.

use std::process::ExitCode;

fn main() -> ExitCode {
    midspan_cli::run_program().unwrap_or_else(|| {
        // `midspan build` looks for the stamp in this file.
        const NAME: &str = concat!("the runtime of Midspan ", env!("STAMP"));
        eprintln!("error: this is {NAME}, to which `midspan build` adds a program");
        ExitCode::from(2)
    })
}
