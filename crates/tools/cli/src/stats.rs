//! What `--stats` writes.

use std::time::{Duration, Instant};

use midspan::Metrics;
use midspan::host::Statistics;
use serde_json::{Map, Value, json};

use crate::outcome::Failure;
use crate::outputs::Destination;

/// A stage that has not run has no time.
#[derive(Default)]
pub(crate) struct Stats {
    pub(crate) ocamlc: Option<Duration>,
    pub(crate) read: Option<Duration>,
    pub(crate) compiler: Metrics,
    pub(crate) run: Option<Duration>,
    pub(crate) memory: Option<Statistics>,
}

/// Adds the time that `work` takes to `total`.
pub(crate) fn time<T>(total: &mut Option<Duration>, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total.get_or_insert_default() += start.elapsed();
    result
}

impl Stats {
    pub(crate) fn write(&self, output: &Destination) -> Result<(), Failure> {
        let stages = [
            ("ocamlc", self.ocamlc),
            ("read", self.read),
            ("convert", self.compiler.convert),
            ("simplify", self.compiler.simplify),
            ("closures", self.compiler.closures),
            ("codegen", self.compiler.codegen),
            ("run", self.run),
        ];
        let ran = stages
            .into_iter()
            .filter_map(|(stage, time)| Some((stage.into(), time?.as_secs_f64().into())));
        let memory = self.memory.unwrap_or_default();
        let stats = json!({
            "seconds": ran.collect::<Map<String, Value>>(),
            "continuation_params": self.compiler.continuation_params,
            "heap_words": memory.heap_words,
            "peak_heap_words": memory.peak_heap_words,
            "longest_pause": memory.longest_pause.as_secs_f64(),
            "region_words": memory.region_words,
        });
        output.write(format!("{stats:#}\n").as_bytes())
    }
}
