//! Evaluates many small snippets in one runtime, as a REPL does, and prints the process's memory.
//!
//! ```sh
//! cargo run --release -p midspan --features native --example snippets -- [--native] [--fresh] [COUNT]
//! ```
//!
//! It reports after a tenth of the snippets and after all of them, 200,000 by default. They redefine
//! one function. With `--fresh`, each has a unit name of its own, and is forgotten when it is replaced.

use midspan::host::{Context, Effects, Hosts};
use midspan::{Compiler, Options, Program, RunError, Runtime, Sources, Target, lambda};

type Error = Box<dyn std::error::Error>;

struct Repl {
    runtime: Runtime,
    target: Target,
    fresh_names: bool,
}

/// Where snippet `n` fails, if it does.
fn failure(n: usize) -> Option<&'static str> {
    match n % 10 {
        3 => Some("(raise f)"),
        7 => Some("(host length 0)"),
        _ => None,
    }
}

/// The last snippet before `n` that does not fail.
fn previous(n: usize) -> usize {
    if failure(n - 1).is_some() { n - 2 } else { n - 1 }
}

impl Repl {
    fn new(target: Target, fresh_names: bool) -> Result<Self, Error> {
        let mut hosts = Hosts::new();
        hosts.leaf("length", Effects::Reads, <[u8]>::len);
        hosts.function("half", Effects::Allocates, |_: &mut Context, x: f64| Ok(x / 2.0));
        let runtime = match target {
            #[cfg(feature = "native")]
            #[allow(unsafe_code)]
            // SAFETY: the snippets below use no value wrongly.
            Target::Native => unsafe { Runtime::native(hosts, midspan::RuntimeOptions::new()) },
            _ => Runtime::new(hosts),
        };
        let mut repl = Self { runtime, target, fresh_names };
        let library = "(unit twice (fn (f x) (apply f (apply f x))))";
        for text in [library, &format!("(unit {} (fn (x) x))", repl.name(0))] {
            repl.runtime.run(&repl.compile(text)?)?;
        }
        Ok(repl)
    }

    fn name(&self, n: usize) -> String {
        if self.fresh_names { format!("f{n}") } else { "f".into() }
    }

    fn compile(&self, text: &str) -> Result<Program, Error> {
        let mut sources = Sources::new();
        let file = sources.add("snippet.lam", text);
        let mut compiler = Compiler::new(Options::new().open(true).target(self.target));
        compiler.add(&lambda::parse(&sources, file)?)?;
        Ok(compiler.compile()?)
    }

    /// Defines a function that adds `n` to its argument, in a roundabout way.
    fn snippet(&self, n: usize) -> Result<Program, Error> {
        // A unit can import the last definition only if that has another name.
        let step = match self.fresh_names {
            true => format!("(int.sub (apply (import f{0}) {n}) {0})", previous(n)),
            false => format!("(opaque.value {n})"),
        };
        self.compile(&format!(
            r#"(unit {}
                 (let ((state (block.mut.0 {step} (host half (box.f64 {n}.5))))
                       (f (fn (x)
                            (host length "snippet number {n}")
                            (apply (import twice) (fn (y) (int.sub y x)) 0)
                            (int.add x (field.mut.0 state)))))
                   {}))"#,
            self.name(n),
            failure(n).unwrap_or("f")
        ))
    }

    fn evaluate(&mut self, n: usize, snippet: &Program) -> Result<(), Error> {
        match (self.runtime.run(snippet), failure(n)) {
            (Err(RunError::Unwind(_)), Some(_)) => return Ok(()),
            (outcome, _) => outcome?,
        }
        if self.fresh_names {
            self.runtime.forget(&self.name(previous(n)));
        }
        let function = self.runtime.export(&self.name(n))?;
        assert_eq!(self.runtime.enter(|cx| cx.call::<usize>(&function, (1,)))?, n + 1);
        Ok(())
    }
}

fn main() -> Result<(), Error> {
    let (mut target, mut fresh_names, mut count) = (None, false, 200_000);
    for argument in std::env::args().skip(1) {
        match argument.as_str() {
            "--native" => target = Some(native().ok_or("--native needs the feature `native`")?),
            "--fresh" => fresh_names = true,
            number => count = number.parse().map_err(|_| "usage: [--native] [--fresh] [COUNT]")?,
        }
    }
    let mut repl = Repl::new(target.unwrap_or(Target::Bytecode), fresh_names)?;
    for n in 1..=count {
        repl.evaluate(n, &repl.snippet(n)?)?;
        if n == count / 10 || n == count {
            let status = std::fs::read_to_string("/proc/self/status")?;
            let field = |name| status.lines().find_map(|line| line.strip_prefix(name));
            let [now, peak] = ["VmRSS:", "VmHWM:"].map(|name| field(name).unwrap_or("?").trim());
            let loaded = repl.runtime.statistics().loaded_programs;
            println!("{n} snippets: {now} resident, {peak} at most, {loaded} programs loaded");
        }
    }
    Ok(())
}

fn native() -> Option<Target> {
    #[cfg(all(feature = "native", target_os = "linux"))]
    return Some(Target::Native);
    #[cfg(not(all(feature = "native", target_os = "linux")))]
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[global_allocator]
    static ALLOCATOR: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

    /// The most bytes and the most loads that are held at once, in `rounds` of 21 programs. Compiling
    /// is slow in a test, so the programs are run again, which loads them again.
    fn peaks(repl: &mut Repl, programs: &[Program], rounds: usize) -> Result<(usize, u64), Error> {
        ALLOCATOR.reset_peak_usage();
        let mut loads = 0;
        for _ in 0..rounds {
            repl.runtime.run(&programs[0])?;
            for (n, snippet) in programs.iter().enumerate().skip(1) {
                repl.evaluate(n, snippet)?;
                loads = loads.max(repl.runtime.statistics().loaded_programs);
            }
        }
        Ok((ALLOCATOR.peak_usage(), loads))
    }

    /// The allocator's counts are the whole process's, so this is the only test here.
    #[test]
    fn ten_times_the_snippets_take_no_more_memory() -> Result<(), Error> {
        for target in [Target::Bytecode].into_iter().chain(native()) {
            for fresh_names in [false, true] {
                let mut repl = Repl::new(target, fresh_names)?;
                let first = repl.compile(&format!("(unit {} (fn (x) x))", repl.name(0)));
                let snippets = (1..=20).map(|n| repl.snippet(n));
                let programs =
                    [first].into_iter().chain(snippets).collect::<Result<Vec<_>, _>>()?;
                let before = ALLOCATOR.current_usage();
                let (few, few_loads) = peaks(&mut repl, &programs, 100)?;
                let (many, many_loads) = peaks(&mut repl, &programs, 900)?;
                let (few, many) = (few - before, many - before);
                assert!(many * 10 <= few * 12, "{target:?}: {few} bytes, then {many}");
                assert!(few_loads.max(many_loads) < 300, "{target:?}: {many_loads} loads");
            }
        }
        Ok(())
    }
}
