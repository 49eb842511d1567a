//! The bytecode engine: a compiler from lowered Flambda to a [`Module`], and a [`Vm`] that runs it.
//!
//! The VM is a register machine on one stack; a program's calls never recurse in Rust. The checked
//! and unchecked VMs are one interpreter, and run the same modules.

#![allow(unsafe_code)]

mod assembler;
mod bytecode;
mod compile;
mod disassemble;
mod machine;
mod module;
mod observer;
mod vm;

pub use compile::compile;
pub use module::Module;
pub use observer::{Observer, Step};
pub use vm::Vm;
