//! The native engine: lowered Flambda to machine code, through Cranelift.
//!
//! [`compile()`] gives a [`Module`], which holds no address. A [`Native`] loads it and runs it, in
//! this process or, by way of [`Module::to_bytes`], in another. `docs/native.md` in the repository has
//! the design.

#![allow(unsafe_code)]

mod compile;
mod convention;
mod machine;
mod module;
mod native;
#[cfg_attr(all(target_arch = "x86_64", target_os = "linux"), path = "target/x86_64.rs")]
#[cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), path = "target/other.rs")]
mod target;

pub use compile::{Settings, clif, compile};
pub use module::Module;
pub use native::Native;

/// Refuses a system for which there is no native code.
fn supported() -> Result<(), midspan_base::Diagnostic> {
    let message = "native code needs x86-64 Linux; the VM runs everywhere";
    let refusal = || midspan_base::Diagnostic::new(message, midspan_base::Span::NONE);
    target::SUPPORTED.then_some(()).ok_or_else(refusal)
}
