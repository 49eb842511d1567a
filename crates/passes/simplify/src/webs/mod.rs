//! Changes what is passed to parameters and returned as results.
//!
//! A *place* is a parameter of a continuation, or a parameter or result of a
//! [convention](crate::whole::conventions). [`unbox`] replaces a place by the parts of its objects,
//! and [`unused`] replaces a place by nothing. Both work on any set of functions: on one function
//! while it is simplified, or on the whole program.

mod network;
mod rewrite;
mod shapes;
pub(crate) mod unbox;
pub(crate) mod unused;

pub(crate) use network::Network;
pub(crate) use rewrite::{Layouts, resign};

use midspan_flambda::{Code, Function};

/// A function that is being changed, and so is out of the program.
pub(crate) type Member = (Code, Function);
