//! Lambda, the direct-style IR that front-ends build.
//!
//! A [`Unit`] is a tree of expressions in an arena. Evaluation is strict and left to right.

#![forbid(unsafe_code)]

mod builder;
mod ir;
mod options;

pub use builder::Builder;
pub use ir::{
    Apply, Case, Data, Direction, Expr, Form, Function, Handler, Label, LabelInfo, Node, Pattern,
    Place, Switch, Unit, Var, VarInfo,
};
pub use options::{CallOptions, FunctionOptions};
