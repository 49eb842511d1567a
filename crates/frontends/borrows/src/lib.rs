//! A borrow checker, and a translation to Lambda, for languages with moves and borrows.
//!
//! A front-end [builds](Builder) a [`Program`] of statements over places. An [`Interpreter`] checks
//! its moves and borrows by rustc's rule, and then runs it or translates it to Lambda.
//! `docs/borrows.md` has the design.

#![forbid(unsafe_code)]

mod arithmetic;
mod builder;
mod check;
mod concrete;
mod error;
mod hosts;
mod interpreter;
mod ir;
mod print;
mod query;
mod settings;
mod translate;
mod types;
mod typing;

pub use builder::{Body, Builder};
pub use error::{Refusal, Stop};
pub use hosts::register;
pub use interpreter::Interpreter;
use ir::Local;
pub use ir::{
    Binary, Borrow, FunctionId, Label, Operand, Piece, Place, Position, Program, Role, Rvalue,
    Statement, Test, Unary,
};
pub use types::{DataId, Integer, Lifetime, Signature, Type, Variant};
