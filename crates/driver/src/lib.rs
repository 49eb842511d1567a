//! A compiler middle end. A front-end builds [`lambda`] units, and Midspan compiles and runs them.

pub use midspan_base::{Diagnostic, FileId, Location, Name, Sources, Span, descend};

/// The direct-style IR that a front-end builds.
pub mod lambda {
    pub use midspan_base::{
        Boxed, Comparison, Elements, FloatOp, FloatUnary, Hint, Inline, IntOp, IntType, Kind,
        Layout, Literal, Mutability, NumType, OverflowOp, Prim, Shape, Tag, Width,
    };
    pub use midspan_lambda::{
        Builder, CallOptions, Case, Direction, Expr, FunctionOptions, Handler, Label, Pattern,
        Unit, Var, parse,
    };
}

/// Rust functions that a program calls, and the safe view of its heap that they get.
pub mod host {
    pub use midspan_base::{Effects, Shape, Tag};
    pub use midspan_runtime::{
        Backtrace, Block, Context, Exception, Fault, FaultKind, Frame, Handle, Hosts, LeafFunction,
        LeafParam, LeafResult, Limit, Redirect, Root, Statistics, Unwind, Value, View,
    };
}
