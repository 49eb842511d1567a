//! Timing, where there is a clock.

use std::time::{Duration, Instant};

/// Measures time. WebAssembly has no clock unless it has a system, and there no time passes.
#[derive(Clone, Copy, Debug)]
pub struct Stopwatch(Option<Instant>);

impl Stopwatch {
    /// Starts to measure.
    pub fn start() -> Self {
        Self(cfg!(not(all(target_family = "wasm", target_os = "unknown"))).then(Instant::now))
    }

    /// The time since it started.
    pub fn elapsed(self) -> Duration {
        self.0.map_or(Duration::ZERO, |start| start.elapsed())
    }
}
