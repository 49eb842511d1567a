//! Lambda, the direct-style IR that front-ends build.
//!
//! A [`Unit`] is a tree of expressions in an arena. Evaluation is strict and left to right.
//! It comes from a [`Builder`] or from [`parse`], is always well formed, and displays as `.lam` text.

#![forbid(unsafe_code)]

mod builder;
mod c;
mod check;
mod excerpt;
mod ir;
mod options;
mod shorthand;
mod text;

pub use builder::Builder;
use excerpt::Excerpt;
pub use ir::{
    Apply, Case, Data, Direction, Expr, Form, Function, Handler, Label, LabelInfo, Node, Pattern,
    Place, Switch, Unit, Var, VarInfo,
};
pub use options::{CallOptions, FunctionOptions};
pub use text::parse;
