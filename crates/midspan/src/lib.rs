//! A compiler middle end. A front-end builds [`lambda`] units, a [`Compiler`] turns them into a
//! [`Program`], and a [`Runtime`] runs the program with the front-end's [`host`] functions.
//!
//! This is the only crate that a front-end depends on. Everything in this documentation stays
//! supported. Items that are hidden from it are for Midspan's own crates, and may change.
//!
//! The feature `native` adds the native targets, their runtimes and `Executable`, and the features
//! `borrows`, `playground` and `storage` add the modules of those names.
//!
//! ```
//! use midspan::host::{Effects, Hosts};
//! use midspan::lambda::{Builder, Layout};
//! use midspan::{Compiler, Options, Runtime};
//!
//! let b = Builder::new();
//! let x = b.var("x", Layout::INT);
//! let square = b.function([x], b.host("times", [b.get(x), b.get(x)], Layout::INT));
//! let unit = b.finish("main", b.apply(square, [b.int(7)]))?;
//!
//! let mut compiler = Compiler::new(Options::new());
//! compiler.add(&unit)?;
//! let program = compiler.compile()?;
//!
//! let mut hosts = Hosts::new();
//! hosts.leaf("times", Effects::Pure, |a: i64, b: i64| a * b);
//! let mut runtime = Runtime::new(hosts);
//! runtime.run(&program)?;
//! assert_eq!(runtime.export::<i64>("main")?, 49);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compiler;
#[cfg(any(feature = "native", feature = "playground"))]
mod ending;
mod evaluate;
#[cfg(feature = "native")]
mod executable;
mod imports;
mod options;
#[cfg(feature = "playground")]
pub mod playground;
mod program;
mod runtime;
#[cfg(feature = "storage")]
pub mod storage;

pub use compiler::{Compiler, Metrics, Stage};
pub use evaluate::Evaluator;
#[cfg(feature = "native")]
pub use executable::{Executable, ExportCall, Library, ObjectFile};
pub use midspan_base::{
    Diagnostic, FileId, InputLimits, Listing, Location, Name, Sources, Span, descend,
};
pub use midspan_closures::{Choice, Representation};
pub use midspan_eval::EvalError;
pub use midspan_host::Limits;
pub use midspan_simplify::{Decision, Reason};
pub use midspan_vm::{Observer, Step};
pub use options::{Level, Options, Target};
pub use program::Program;
pub use runtime::{RunError, Runtime, RuntimeOptions};

/// The direct-style IR that a front-end builds.
pub mod lambda {
    pub use midspan_base::{
        Arity, BitCount, Boxed, Comparison, EffectOp, Elements, FloatOp, FloatUnary, Hint, Inline,
        IntOp, IntType, Kind, Layout, Literal, Mutability, NumType, OverflowOp, Prim, Shape, Tag,
        Width,
    };
    pub use midspan_lambda::{
        Builder, CallOptions, Case, Direction, Expr, FunctionOptions, Handler, Label, Pattern,
        Unit, Var, parse,
    };
}

/// The names of records' fields, and the key lists that give records their shapes.
pub mod record {
    pub use midspan_base::{Entry, Key, Keys};
}

/// Nested patterns, compiled to Lambda.
pub mod patterns {
    pub use midspan_patterns::{Arm, Match, Pattern, Variants, compile};
}

/// A borrow checker, and a translation to Lambda, for a language with moves and borrows.
#[cfg(feature = "borrows")]
pub mod borrows {
    pub use midspan_borrows::{
        Binary, Body, Borrow, Builder, DataId, FunctionId, Integer, Interpreter, Label, Lifetime,
        Operand, Piece, Place, Position, Program, Refusal, Role, Rvalue, Signature, Statement,
        Stop, Test, Type, Unary, Variant, register,
    };
}

/// Rust functions that a program calls, and the safe view of its heap that they get.
pub mod host {
    pub use midspan_base::{Effects, Shape, Tag, WrongArity};
    pub use midspan_host::{
        Arguments, Backtrace, Block, Context, Exception, Fault, FaultKind, Finalise, Frame,
        FromValue, Handle, Hosts, IntoValue, IsForced, LeafFunction, LeafParam, LeafResult, Limit,
        Operands, Output, Position, Progress, Redirect, Root, Statistics, TypedFunction, Unwind,
        Value, View, register_printers,
    };
}
