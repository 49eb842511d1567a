//! The `midspan` binary: building it, and the parts of its command line that the tasks use.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use serde_json::Value;

use crate::process::{self, Finished};
use crate::programs::{EXECUTABLE, Program};

/// The configurations of Midspan that a task covers.
#[derive(Args)]
pub(crate) struct Target {
    /// The engines to run on [default: all; for `bench scale`, vm]
    #[arg(long = "engine", value_name = "ENGINE", value_delimiter = ',')]
    engines: Vec<Engine>,
    /// The optimisation level
    #[arg(short = 'O', default_value = "2")]
    pub(crate) level: Level,
}

impl Target {
    pub(crate) fn engines(&self) -> &[Engine] {
        if self.engines.is_empty() {
            &[Engine::Vm, Engine::VmUnchecked, Engine::Native]
        } else {
            &self.engines
        }
    }

    /// The engines that were asked for, or else the one that `midspan` takes by default.
    pub(crate) fn engines_or_vm(&self) -> &[Engine] {
        if self.engines.is_empty() { &[Engine::Vm] } else { &self.engines }
    }
}

/// An engine of `midspan run`, shown as its name there.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Engine {
    Vm,
    VmUnchecked,
    Native,
    NativeChecked,
    // These run no OCaml, so they cannot be chosen. A task adds them where they apply.
    #[value(skip)]
    Eval,
    #[value(skip)]
    Concrete,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Engine::Vm => "vm",
            Engine::VmUnchecked => "vm-unchecked",
            Engine::Native => "native",
            Engine::NativeChecked => "native-checked",
            Engine::Eval => "eval",
            Engine::Concrete => "concrete",
        })
    }
}

/// An optimisation level, shown as its flag.
#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Level {
    #[value(name = "0")]
    O0,
    #[value(name = "2")]
    O2,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Level::O0 => "-O0",
            Level::O2 => "-O2",
        })
    }
}

/// A `midspan` binary.
pub(crate) struct Cli {
    path: PathBuf,
    /// The words that go before the path of a binary, if it is for another processor.
    emulator: Vec<PathBuf>,
    /// Whether it compiles each unit of a program alone.
    pub(crate) is_incremental: bool,
}

impl Cli {
    /// A binary that is already built.
    pub(crate) fn at(path: &Path, emulator: &str) -> Result<Self> {
        let path =
            path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?;
        Ok(Self {
            path,
            emulator: emulator.split_whitespace().map(PathBuf::from).collect(),
            is_incremental: false,
        })
    }

    /// Builds the release binary.
    pub(crate) fn build() -> Result<Self> {
        Self::at(&process::build("midspan-cli")?, "")
    }

    /// Whether it runs on x86-64. One that needs an emulator is taken to be for the other processor.
    pub(crate) fn is_for_x86_64(&self) -> bool {
        cfg!(target_arch = "x86_64") == self.emulator.is_empty()
    }

    /// The binary with no arguments yet.
    pub(crate) fn command(&self) -> Command {
        self.launch(&self.path)
    }

    /// The command that runs `binary`, which is for the same processor.
    pub(crate) fn launch(&self, binary: &Path) -> Command {
        let words: Vec<_> = self.emulator.iter().map(PathBuf::as_path).chain([binary]).collect();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]);
        command
    }

    /// `midspan run` for `program`.
    pub(crate) fn run(&self, program: &Program, engine: Engine, level: Level) -> Command {
        let mut command = self.compile("run", program, level);
        command.arg(format!("--engine={engine}"));
        command
    }

    /// `midspan build` for `program`, which writes [`EXECUTABLE`] in `folder`.
    pub(crate) fn build_executable(
        &self,
        program: &Program,
        level: Level,
        folder: &Path,
    ) -> Command {
        let mut command = self.compile("build", program, level);
        command.current_dir(folder).args(["-o", EXECUTABLE]);
        command
    }

    /// Builds `program` in `folder`, and tells how that went.
    pub(crate) fn build_with_stats(
        &self,
        program: &Program,
        level: Level,
        folder: &Path,
    ) -> Result<(Finished, Stats)> {
        let stats = folder.join("stats.json");
        let built =
            process::run(self.build_executable(program, level, folder).arg("--stats").arg(&stats))?;
        Ok((built, Stats::read(&stats)?))
    }

    /// The bytes of an executable that holds the runtime and next to no program.
    pub(crate) fn empty_executable(&self) -> Result<f64> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("empty.lam"), "(unit main 0)")?;
        let arguments = ["build", "empty.lam", "-o", EXECUTABLE];
        process::run(self.command().current_dir(&folder).args(arguments))?;
        Ok(folder.path().join(EXECUTABLE).metadata()?.len() as f64)
    }

    fn compile(&self, verb: &str, program: &Program, level: Level) -> Command {
        let mut command = self.command();
        command.arg(verb).args(&program.files).arg(level.to_string());
        // A benchmark must compile in every round.
        command.arg(if self.is_incremental { "--incremental" } else { "--no-cache" });
        command.args(program.flags.iter().map(|flag| format!("--ocaml-flag={flag}")));
        command
    }
}

/// The file that `--stats` writes.
pub(crate) struct Stats(Value);

impl Stats {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Ok(Stats(serde_json::from_slice(&std::fs::read(path)?)?))
    }

    /// The longest pause of the collector, in seconds.
    pub(crate) fn longest_pause(&self) -> Result<f64> {
        self.0["longest_pause"].as_f64().context("no longest pause")
    }

    /// The time of `stage`, which must have run.
    pub(crate) fn seconds(&self, stage: &str) -> Result<f64> {
        self.0["seconds"][stage].as_f64().with_context(|| format!("no time for stage `{stage}`"))
    }
}
