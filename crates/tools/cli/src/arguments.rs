//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::limits::LimitFlags;
use crate::outcome::Failure;

/// Compiles and runs Lambda (.lam), Flambda (.fl), Malfunction (.mlf), OCaml (.ml, .mli, .dlambda)
/// and Rust (.rs) programs, and stored units (.msu) and programs (.msp).
#[derive(Parser)]
#[command(name = "midspan", version, args_override_self = true)]
#[command(
    after_help = "Exit status: 0; 1 if the input is refused; 2 for wrong usage, an uncaught \
    exception or a panic; 3 for a fault or a limit at run time; or the program's own."
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) common: Common,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Link the files in order, and run them
    Run {
        /// The program's files
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Write each call and instruction of the VM to standard error
        #[arg(long)]
        trace: bool,
        /// The program's own arguments
        #[arg(last = true, value_name = "ARG")]
        arguments: Vec<OsString>,
    },
    /// Report what is wrong with the files, and run nothing
    Check {
        /// The files, whose imports may be left open
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Print the files at one stage of compilation
    Emit {
        /// The files, whose imports may be left open
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// What to print
        #[arg(long)]
        stage: Stage,
        /// Print each function's continuations as a graph for Graphviz
        #[arg(long)]
        graphviz: bool,
        /// Draw only the functions of this name
        #[arg(long, value_name = "NAME", requires = "graphviz")]
        function: Option<String>,
    },
    /// Write one page with the source and each stage side by side
    Explore {
        /// The files, whose imports may be left open
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The file to write, or - for standard output
        #[arg(short, long, value_name = "PAGE")]
        output: PathBuf,
        /// Make it a page on which to edit and run each file, with this WebAssembly module as the compiler
        #[arg(long, value_name = "MODULE")]
        playground: Option<PathBuf>,
    },
    /// Link the files in order, and write a native executable
    Build {
        /// The program's files
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The file to write, or - for standard output
        #[arg(short, long, value_name = "EXECUTABLE")]
        output: PathBuf,
        /// Write an object file for a C linker instead, and a header beside it
        #[arg(long)]
        object: bool,
    },
    /// Optimise the files, and store the result for later commands
    Compile {
        /// The files. For a .msu output, a .msu among them is only inlined from
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The file to write: units to link (.msu), or a whole program (.msp)
        #[arg(short, long, value_name = "STORED")]
        output: PathBuf,
    },
}

/// The options that may stand anywhere on the line.
#[derive(Args)]
pub(crate) struct Common {
    /// What `run` runs the program on [default: vm]
    #[arg(long, global = true)]
    pub(crate) engine: Option<Engine>,
    /// How hard to optimise
    #[arg(short = 'O', global = true, default_value = "2")]
    pub(crate) level: Level,
    /// Validate the IR after every pass
    #[arg(long, global = true)]
    pub(crate) verify: bool,
    /// Tell what the optimiser does with each call of known code and each closure, and why
    #[arg(long, global = true)]
    pub(crate) report: bool,
    /// Collect at every allocation (less often as the heap grows), to find bugs (run, build)
    #[arg(long, global = true)]
    pub(crate) gc_stress: bool,
    /// Spread each major collection over many short pauses (run, build)
    #[arg(long, global = true)]
    pub(crate) short_pauses: bool,
    /// Write /tmp/perf-PID.map, so that perf can name native code (run)
    #[arg(long, global = true)]
    pub(crate) perf_map: bool,
    /// Ignore regions, and allocate local objects on the heap
    #[arg(long, global = true)]
    pub(crate) no_stack_allocation: bool,
    /// Optimise each unit alone, so that the cache can spare those that have not changed (run, build)
    #[arg(long, global = true)]
    pub(crate) incremental: bool,
    /// Neither read nor write the cache of compiled files
    #[arg(long, global = true)]
    pub(crate) no_cache: bool,
    /// Let the program call C and use raw memory on an engine with checks (run)
    #[arg(long, global = true)]
    pub(crate) allow_c: bool,
    /// Allow C, and look for its functions in this shared library; may be repeated (run, build)
    #[arg(long, global = true, value_name = "LIBRARY")]
    pub(crate) c_library: Vec<String>,
    /// Pass FLAG to ocamlc for the files given; may be repeated
    #[arg(long, global = true, value_name = "FLAG", allow_hyphen_values = true)]
    pub(crate) ocaml_flag: Vec<OsString>,
    /// Write times and counts to FILE, or - for standard output, as one JSON object
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) stats: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) limits: LimitFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum Engine {
    /// The input's own IR, slowly, with all undefined behaviour reported
    Eval,
    /// Bytecode, with undefined behaviour caught as faults
    #[default]
    Vm,
    /// Bytecode without the checks, for programs that are known to be sound
    VmUnchecked,
    /// Machine code, which has no checks either
    Native,
    /// Machine code, with undefined behaviour caught as faults
    NativeChecked,
    /// One Rust file, interpreted without being translated
    Concrete,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Level {
    /// Not at all
    #[value(name = "0")]
    O0,
    /// Fully
    #[value(name = "2")]
    O2,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Stage {
    Lambda,
    Flambda,
    Simplified,
    Closures,
    Bytecode,
    Clif,
}

impl Arguments {
    /// Refuses an option that the command would ignore.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        use Engine::{Concrete, Eval, Native, NativeChecked, Vm, VmUnchecked};
        let Common { engine, report, gc_stress, short_pauses, limits, .. } = &self.common;
        let (verb, runs_on) = match self.command {
            Command::Run { .. } => ("run", Some(engine.unwrap_or_default())),
            Command::Build { .. } => ("build", Some(Native)),
            Command::Check { .. } => ("check", None),
            Command::Compile { .. } => ("compile", None),
            Command::Emit { .. } => ("emit", None),
            Command::Explore { .. } => ("explore", None),
        };
        let refuse = |message| Err(Failure::Usage(message));
        if engine.is_some() && !matches!(self.command, Command::Run { .. }) {
            return refuse(format!("`--engine` is for `run`, and `{verb}` would ignore it"));
        }
        if self.common.perf_map && matches!(self.command, Command::Build { .. }) {
            return refuse("an executable has symbols, and would ignore `--perf-map`".into());
        }
        if matches!(self.command, Command::Build { object: true, .. })
            && !self.common.c_library.is_empty()
        {
            return refuse("the linker finds an object file's C functions, so `--object` would ignore `--c-library`".into());
        }
        let trace = matches!(self.command, Command::Run { trace: true, .. });
        let has_collector = matches!(runs_on, Some(Vm | VmUnchecked | Native | NativeChecked));
        for (option, is_given, is_heeded) in [
            ("--trace", trace, matches!(runs_on, Some(Vm | VmUnchecked))),
            ("--perf-map", self.common.perf_map, matches!(engine, Some(Native | NativeChecked))),
            ("--gc-stress", *gc_stress, has_collector),
            ("--short-pauses", *short_pauses, has_collector),
            ("--incremental", self.common.incremental, has_collector),
            ("--allow-c", self.common.allow_c, !matches!(runs_on, None | Some(Concrete))),
            (
                "--c-library",
                !self.common.c_library.is_empty(),
                !matches!(runs_on, None | Some(Concrete)),
            ),
            ("--fuel", limits.fuel.is_some(), matches!(self.command, Command::Run { .. })),
            ("--max-heap", limits.max_heap.is_some(), !matches!(runs_on, None | Some(Concrete))),
            ("--max-stack", limits.max_stack.is_some(), runs_on.is_some()),
            ("--report", *report, !matches!(runs_on, Some(Eval | Concrete))),
        ] {
            if is_given && !is_heeded {
                return refuse(match runs_on.and_then(|it| it.to_possible_value()) {
                    Some(it) => {
                        format!(
                            "`{option}` needs another engine: `{}` would ignore it",
                            it.get_name()
                        )
                    }
                    None => format!("`{verb}` runs no program, and would ignore `{option}`"),
                });
            }
        }
        if let Command::Emit { stage: Stage::Lambda | Stage::Flambda, .. } = self.command
            && *report
        {
            return refuse(
                "this stage comes before the optimiser, and would ignore `--report`".into(),
            );
        }
        Ok(())
    }
}

impl Command {
    pub(crate) fn files(&self) -> &[PathBuf] {
        let (Self::Run { files, .. }
        | Self::Check { files }
        | Self::Emit { files, .. }
        | Self::Explore { files, .. }
        | Self::Compile { files, .. }
        | Self::Build { files, .. }) = self;
        files
    }
}

impl From<Level> for midspan::Level {
    fn from(level: Level) -> Self {
        match level {
            Level::O0 => Self::O0,
            Level::O2 => Self::O2,
        }
    }
}

impl Stage {
    /// The compiler's name for the stage. Lambda comes before the compiler.
    pub(crate) fn in_compiler(self) -> Option<midspan::Stage> {
        match self {
            Self::Lambda => None,
            Self::Flambda => Some(midspan::Stage::Flambda),
            Self::Simplified => Some(midspan::Stage::Simplified),
            Self::Closures => Some(midspan::Stage::Closures),
            Self::Bytecode => Some(midspan::Stage::Bytecode),
            Self::Clif => Some(midspan::Stage::Clif),
        }
    }
}
