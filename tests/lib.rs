//! What the whole-pipeline tests share with the benchmarks.

#[path = "scale/programs.rs"]
pub mod scale;
