//! The flags that set limits.

use clap::Args;
use midspan::host::Limit;
use midspan::{InputLimits, Limits};

use crate::language::Languages;

#[derive(Args)]
#[command(next_help_heading = "Limits (a SIZE is in bytes, or ends in K, M or G)")]
pub(crate) struct LimitFlags {
    /// Stop the program after this many steps (run)
    #[arg(long, global = true, value_name = "STEPS")]
    pub(crate) fuel: Option<u64>,
    /// The most live data on the heap (run, build) [default: what the machine has]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub(crate) max_heap: Option<usize>,
    /// The largest call stack (run, build) [default: 1G, or 512M for OCaml]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub(crate) max_stack: Option<usize>,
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

    /// The language's default limits, overridden by any flags. The heap has no limit by default.
    pub(crate) fn at_run_time(&self, languages: Languages) -> Limits {
        let mut limits = if languages.ocaml { crate::ocaml::limits() } else { Limits::default() };
        limits.fuel = self.fuel.or(limits.fuel);
        limits.heap = self.max_heap.unwrap_or(usize::MAX);
        limits.stack = self.max_stack.unwrap_or(limits.stack);
        limits
    }
}

/// What to say of a `limit` that was passed, if a flag sets it.
pub(crate) fn passed(limit: Limit) -> Option<String> {
    Some(match limit {
        // The library's own words name its own setting.
        Limit::Heap(bytes) => {
            format!("the heap limit of {bytes} bytes was passed; `--max-heap` sets it")
        }
        Limit::Stack(_) => format!("{limit}; `--max-stack` sets it"),
        Limit::Fuel(_) => format!("{limit}; `--fuel` sets it"),
        _ => return None,
    })
}
