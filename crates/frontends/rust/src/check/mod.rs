//! Infers the types of a body, and builds its tree.

use std::rc::Rc;

use crate::Result;
use crate::declare::Inside;
use crate::ids::{ClosureId, FnId};
use crate::items::Items;
use crate::tree::{Body, Closure};
use crate::types::Ty;

/// The bodies that have been checked.
#[derive(Default)]
pub(crate) struct Bodies {}

/// Checks an expression that stands where a constant of type `ty` is needed.
pub(crate) fn anonymous(_inside: Inside, _expr: &syn::Expr, _ty: &Ty) -> Result<Body> {
    todo!()
}

impl Items<'_> {
    /// The body of a function or a constant that has one. It is checked when it is first asked for.
    pub(crate) fn body(&self, _id: FnId) -> Result<Rc<Body>> {
        todo!()
    }

    /// What is known of a closure, once its captures have been worked out.
    pub(crate) fn closure(&self, _id: ClosureId) -> Option<Rc<Closure>> {
        todo!()
    }
}
