//! The way in for languages with moves and borrows.

#![forbid(unsafe_code)]

mod builder;
mod ir;
mod print;
mod types;
mod typing;

pub use builder::{Body, Builder};
pub use ir::{
    Binary, Borrow, FunctionId, Label, Local, Operand, Piece, Place, Program, Rvalue, Statement,
    Test, Unary,
};
pub use types::{DataId, Integer, Lifetime, Signature, Type, Variant};
