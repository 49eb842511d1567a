//! The flags that set limits.

use clap::Args;
use midspan::{InputLimits, Limits, Target};

use crate::language::Languages;
use crate::outcome::Failure;

#[derive(Args)]
#[command(next_help_heading = "Limits (a SIZE is in bytes, or ends in K, M or G)")]
pub(crate) struct LimitFlags {
    /// Stop the program after this many steps (not in native code)
    #[arg(long, global = true, value_name = "STEPS")]
    fuel: Option<u64>,
    /// The most live data on the heap [default: 1G]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    max_heap: Option<usize>,
    /// The largest call stack [default: 1G, or 512M for OCaml]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    max_stack: Option<usize>,
    /// The largest input file [default: 256M]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    max_input: Option<usize>,
    /// How deep the brackets of an input file may nest [default: 1000000]
    #[arg(long, global = true, value_name = "DEPTH")]
    max_nesting: Option<usize>,
}

fn size(text: &str) -> Result<usize, String> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text);
    bytes.map(|bytes| bytes as usize).map_err(|error| error.to_string())
}

impl LimitFlags {
    pub(crate) fn input(&self) -> InputLimits {
        let mut limits = InputLimits::default();
        limits.size = self.max_input.unwrap_or(limits.size);
        limits.nesting = self.max_nesting.unwrap_or(limits.nesting);
        limits
    }

    /// The language's usual limits, but for those that a flag sets.
    pub(crate) fn at_run_time(
        &self,
        languages: Languages,
        target: Target,
    ) -> Result<Limits, Failure> {
        if self.fuel.is_some() && target == Target::Native {
            let message = "native code counts no steps, so `--fuel` needs another engine";
            return Err(Failure::Usage(message.into()));
        }
        let mut limits = if languages.ocaml { midspan_ocaml::limits() } else { Limits::default() };
        limits.fuel = self.fuel.or(limits.fuel);
        limits.heap = self.max_heap.unwrap_or(limits.heap);
        limits.stack = self.max_stack.unwrap_or(limits.stack);
        Ok(limits)
    }
}
