//! Flambda, the IR with second-class continuations that Midspan optimises and compiles.
//!
//! A [`Program`] holds the functions and static data of a group of units. A [`Function`] stores its
//! continuations flat, and a variable is in scope wherever its definition dominates.

#![forbid(unsafe_code)]

mod cfg;
#[cfg(feature = "serde")]
mod decode;
mod function;
mod ids;
mod intervals;
mod parse;
mod print;
mod program;
mod rename;
mod roots;
mod sets;
mod validate;
mod visit;

pub use cfg::{Cfg, DominatorTree};
pub use function::{
    Apply, Arm, Binding, Callee, Cont, Continuation, Function, Jump, Op, Simple, Simples, Switch,
    Terminator, Trap, Unwind, Var, VarInfo,
};
pub use ids::{Code, Group, NameId, Origin, Sig, Symbol};
pub use intervals::{Interval, Intervals, Position};
pub use parse::parse;
pub use program::{GroupInfo, Inlined, OriginInfo, Phase, Program, Static, Unit, boxed_literal};
pub use rename::{Moved, Renaming};
pub use roots::{RootMap, RootMaps, RootNode};
pub use sets::{Set, Sets};
pub use validate::{validate, validate_for_engine};

/// The newest version of the text format, which the printer writes.
const FORMAT_VERSION: i64 = 1;
