//! Programs as text in either IR: the valid programs that mutation starts from, and how to compile
//! them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use fastrand::Rng;
use midspan::host::Hosts;
use midspan::lambda::Unit;
use midspan::{Compiler, Diagnostic, FileId, Level, Options, Sources, Stage};
use midspan_flambda::Program;

use crate::generator;

/// The programs that each show one point of conversion, if they need nothing from outside.
static LOWERING: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut texts = programs("lowering");
    texts.retain(|text| !text.contains("(import ") && !text.contains("(host "));
    texts
});

/// The texts in one folder of the repository's test programs.
pub(crate) fn programs(folder: &str) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/programs").join(folder);
    read_all(&folder).expect("the crate is built in its repository")
}

fn read_all(folder: &Path) -> io::Result<Vec<String>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<PathBuf>>>()?;
    paths.sort();
    paths.iter().map(fs::read_to_string).collect()
}

/// The two IRs that have a text format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ir {
    Lambda,
    Flambda,
}

/// One file.
pub(crate) struct Source {
    pub(crate) ir: Ir,
    pub(crate) sources: Sources,
    pub(crate) file: FileId,
}

impl Source {
    pub(crate) fn new(ir: Ir, text: impl Into<String>) -> Self {
        let mut sources = Sources::new();
        let file = sources.add("input", text);
        Self { ir, sources, file }
    }

    /// A good program, generated or from the tests. Flambda is taken from any stage.
    pub(crate) fn good(rng: &mut Rng, ir: Ir) -> Result<Self, String> {
        let written = rng.choice(&*LOWERING).filter(|_| rng.bool()).cloned();
        let source =
            Self::new(Ir::Lambda, written.unwrap_or_else(|| generator::lone_unit(rng.u64(..))));
        if ir == Ir::Lambda {
            return Ok(source);
        }
        let stages = [Stage::Flambda, Stage::Simplified, Stage::Closures, Stage::Closures];
        let level = if rng.bool() { Level::O0 } else { Level::O2 };
        let options = Options::new().level(level).stack_allocation(rng.u8(..4) != 0);
        let options = options.low_thresholds(rng.u8(..4) == 0);
        let text = source.compiler(options).and_then(|mut it| it.emit(stages[rng.usize(..4)]));
        Ok(Self::new(ir, text.map_err(|error| source.render(&error))?))
    }

    pub(crate) fn text(&self) -> &str {
        self.sources.text(self.file)
    }

    pub(crate) fn render(&self, error: &Diagnostic) -> String {
        error.render(&self.sources)
    }

    pub(crate) fn unit(&self) -> Result<Unit, Diagnostic> {
        midspan::lambda::parse(&self.sources, self.file)
    }

    pub(crate) fn program(&self) -> Result<Program, Diagnostic> {
        let mut program = Program::new();
        midspan_flambda::parse(&self.sources, self.file, &mut program)?;
        Ok(program)
    }

    /// What the printer makes of it.
    pub(crate) fn printed(&self) -> Result<String, Diagnostic> {
        Ok(match self.ir {
            Ir::Lambda => self.unit()?.to_string(),
            Ir::Flambda => self.program()?.to_string(),
        })
    }

    /// A compilation of this file alone, which verifies every pass.
    pub(crate) fn compiler(&self, options: Options) -> Result<Compiler, Diagnostic> {
        let mut compiler = Compiler::new(options.verify(true));
        match self.ir {
            Ir::Lambda => compiler.add(&self.unit()?)?,
            Ir::Flambda => compiler.add_flambda(&self.sources, self.file)?,
        }
        Ok(compiler)
    }
}

pub(crate) fn parse_unit(text: &str) -> Result<Unit, String> {
    let source = Source::new(Ir::Lambda, text);
    source.unit().map_err(|error| source.render(&error))
}

/// A compilation of `units`, which knows the effects of `hosts`.
pub(crate) fn link(
    units: &[Unit],
    options: Options,
    hosts: &Hosts,
) -> Result<Compiler, Diagnostic> {
    let mut compiler = Compiler::new(options);
    compiler.declare(hosts);
    units.iter().try_for_each(|unit| compiler.add(unit))?;
    Ok(compiler)
}

/// Runs `work`, and counts a panic as one more way for it to fail.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(panic.downcast_ref::<&str>().copied());
        Err(format!("a panic: {}", message.unwrap_or("no message")))
    })
}
