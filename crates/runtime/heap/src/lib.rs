//! What every engine shares: values, the heap with its collector and regions, and host functions.
//!
//! There are two faces. [`Word`], [`Heap`] and [`Engine`] are for engines, and mostly `unsafe`.
//! [`Hosts`], [`Context`] and [`Value`] are for front-ends, and cannot corrupt memory.

#![allow(unsafe_code)]

mod backtrace;
mod fault;
mod heap;
mod host;
mod limits;
mod link;
mod word;

pub use backtrace::{Backtrace, Frame};
pub use fault::{Exception, Fault, FaultKind, Limit, Unwind};
pub use heap::{Heap, HeapLayout, RegionMark, Root, Roots, Statistics};
pub use host::{
    Arguments, Block, BoundHost, Context, Engine, FromValue, Handle, HostFunction, Hosts,
    IntoValue, IsForced, LeafFunction, LeafParam, LeafResult, Output, Redirect, Returned, Scalar,
    TypedFunction, Value, View,
};
pub use limits::Limits;
pub use link::{HostId, HostUse, Linked, Manifest, Units};
pub use word::{Header, ThunkState, Word};
