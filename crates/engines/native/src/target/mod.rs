//! What the compiler knows of the processor. On a system without native code, it is x86-64.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(not(target_arch = "aarch64"), path = "x86_64.rs")]
mod processor;

pub(crate) use processor::*;

pub(crate) const SUPPORTED: bool =
    cfg!(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_os = "linux"));
/// The registers in which Cranelift's `tail` convention passes arguments, on both processors.
pub(crate) const INT_REGISTERS: usize = 6;
pub(crate) const FLOAT_REGISTERS: usize = 8;
