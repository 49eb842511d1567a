//! The bytecode engine: a compiler from lowered Flambda to a [`Module`], and a [`Vm`] that runs it
//! under the execution core.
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

pub use compile::compile;
pub use machine::Vm;
pub use module::Module;
pub use observer::{Observer, Step};
