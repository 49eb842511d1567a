//! The native engine: lowered Flambda to machine code, through Cranelift.
//!
//! [`compile()`] gives a [`Module`], which holds no address. A [`Native`] runs it under the
//! execution core, in this process or, by way of [`Module::image`], in another. `docs/native.md` in the repository has
//! the design.

#![allow(unsafe_code)]

mod compile;
mod convention;
mod machine;
mod module;
mod sites;
mod symbols;
#[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_os = "linux"))]
#[path = "system/linux/mod.rs"]
mod system;
#[cfg(not(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_os = "linux")))]
#[path = "system/other.rs"]
mod system;
mod target;

pub use compile::{Pieces, Settings, clif, compile};
pub use machine::Native;
pub use module::{Image, Module};
pub use symbols::{Symbol, Symbols};

/// Refuses a system for which there is no native code.
fn supported() -> Result<(), midspan_base::Diagnostic> {
    let message = "native code needs Linux on x86-64 or aarch64; the VM runs everywhere";
    let refusal = || midspan_base::Diagnostic::new(message, midspan_base::Span::NONE);
    target::SUPPORTED.then_some(()).ok_or_else(refusal)
}
