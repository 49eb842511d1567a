//! The way in for languages with moves and borrows.
//!
//! A front-end [builds](Builder) a [`Program`] of places. One [`Interpreter`] runs it with loans in
//! place of a heap: on values, to compute its result, or on symbols, to check its borrows and
//! translate it to pure Lambda (Ho and Protzenko, "Aeneas: Rust Verification by Functional
//! Translation", 2022). `docs/borrows.md` has the design.

#![forbid(unsafe_code)]

mod arithmetic;
mod builder;
mod concrete;
mod error;
mod hosts;
mod interpreter;
mod ir;
mod machine;
mod print;
mod pure;
mod settings;
mod symbolic;
mod types;
mod typing;

pub use builder::{Body, Builder};
pub use error::{Refusal, Stop};
pub use hosts::register;
pub use interpreter::Interpreter;
use ir::Local;
pub use ir::{
    Binary, Borrow, FunctionId, Label, Operand, Piece, Place, Program, Rvalue, Statement, Test,
    Unary,
};
pub use types::{DataId, Integer, Lifetime, Signature, Type, Variant};
