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
        Unit, Var,
    };
}
