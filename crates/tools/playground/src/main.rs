//! The module of a playground for Lambda, Malfunction and Rust.

use std::process::ExitCode;

use midspan::borrows::Interpreter;
use midspan::lambda::Unit;
use midspan::playground::{Language, serve};
use midspan::{Diagnostic, FileId, Sources};
use midspan_malfunction::{Console, Globals};

fn rust(sources: &Sources, file: FileId) -> Result<Unit, Diagnostic> {
    Ok(Interpreter::new(&midspan_rust::read(sources, file)?).translate("main")?)
}

fn main() -> ExitCode {
    serve(&[
        Language::new("lam", midspan::lambda::parse, midspan::host::register_printers),
        Language::new("rs", rust, midspan::borrows::register),
        Language::new(
            "mlf",
            |sources, file| midspan_malfunction::read(sources, file, "main", &Globals::new()),
            |hosts, output| {
                midspan_malfunction::register(hosts, &Console::new().output(output).errors(output))
            },
        ),
    ])
}
