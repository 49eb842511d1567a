//! The language of `docs/tutorial.md`: a small ML, and its REPL.

mod phrase;
#[cfg(test)]
mod tests;
mod tokens;
mod types;

use std::io::{self, BufRead};

use midspan::host::{Context, Effects, Hosts, Output};
use midspan::lambda::{Builder, Layout, Unit};
use midspan::{Compiler, Options, RunError, Runtime, Sources};

use phrase::{Globals, Phrase};
use tokens::Tokens;
use types::named;

/// The host functions, each with the types of its argument and its result.
const LIBRARY: [[&str; 3]; 3] =
    [["print", "string", "unit"], ["show", "int", "string"], ["parse", "string", "int"]];

fn hosts(output: Output) -> Hosts {
    let mut hosts = Hosts::new();
    hosts.leaf("print", Effects::Writes, move |text: &str| writeln!(output, "{text}"));
    hosts.leaf("show", Effects::Allocates, |number: i64| number.to_string());
    hosts.function("parse", Effects::Writes, |cx: &mut Context, text: String| {
        text.parse::<i32>().map_err(|error| cx.throw(error.to_string()))
    });
    hosts
}

struct Repl {
    sources: Sources,
    globals: Globals,
    options: Options,
    runtime: Runtime,
    phrases: usize,
}

impl Repl {
    fn new(options: Options, runtime: Runtime) -> Result<Self, RunError> {
        let (sources, globals) = Default::default();
        let mut repl = Self { sources, globals, options: options.open(true), runtime, phrases: 0 };
        for [name, param, result] in LIBRARY {
            let b = Builder::new();
            let function = b.lambda(name, ["x"], |[x]| b.host(name, [b.get(x)], Layout::VALUE));
            repl.run(&b.finish(name, function)?)?;
            let ty = named("->", [named(param, []), named(result, [])]);
            repl.globals.values.insert(name.into(), (name.into(), ty));
        }
        Ok(repl)
    }

    fn on_vm(hosts: Hosts) -> Result<Self, RunError> {
        Self::new(Options::new(), Runtime::new(hosts))
    }

    #[cfg(feature = "native")]
    #[allow(unsafe_code)]
    fn native(hosts: Hosts) -> Result<Self, RunError> {
        // SAFETY: every phrase is typed, and every match has been found to take all values.
        let runtime = unsafe { Runtime::native(hosts, midspan::RuntimeOptions::new()) };
        Self::new(Options::new().target(midspan::Target::Native), runtime)
    }

    fn run(&mut self, unit: &Unit) -> Result<(), RunError> {
        let mut compiler = Compiler::new(self.options);
        compiler.add(unit)?;
        self.runtime.run(&compiler.compile()?)
    }

    /// What to say to one line: its value, or what went wrong.
    fn answer(&mut self, line: &str) -> String {
        self.phrases += 1;
        let answer = self.evaluate(line, format!("phrase {}", self.phrases));
        answer.unwrap_or_else(|error| self.runtime.render(&error, &self.sources))
    }

    fn evaluate(&mut self, line: &str, unit_name: String) -> Result<String, RunError> {
        let file = self.sources.add(&unit_name, line);
        let tokens = Tokens::new(file, self.sources.text(file));
        let (unit, name, ty) = Phrase::new(tokens, &mut self.globals).read(&unit_name)?;
        let name = name.to_owned();
        self.run(&unit)?;
        let value = self
            .runtime
            .enter(|cx| cx.export(&unit_name).map(|value| cx.get(value).to_string()))?;
        let answer = format!("{name} : {} = {value}", self.globals.types.show(&ty));
        self.globals.values.insert(name, (unit_name, ty));
        Ok(answer)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let hosts = hosts(Output::new(io::stdout()));
    let mut repl = match std::env::args().nth(1).as_deref() {
        None => Repl::on_vm(hosts)?,
        #[cfg(feature = "native")]
        Some("--native") => Repl::native(hosts)?,
        Some(_) => return Err("the one option is --native, with the feature `native`".into()),
    };
    for line in io::stdin().lock().lines() {
        println!("{}", repl.answer(&line?));
    }
    Ok(())
}
