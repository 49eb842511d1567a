//! Proves that an object dies with a call or a region, in a program whose closures are lowered.
//!
//! [`infer`] uses the proof to move allocations into new regions. The checked VM uses it to decide
//! which local objects may really be put in their region. The VM trusts neither the front-end nor
//! the optimiser, so the proof holds for any valid program, even one with undefined behaviour.

#![forbid(unsafe_code)]

mod confined;
mod escapes;
mod infer;

pub use escapes::Escapes;
pub use infer::infer;
