//! Computes constants, for patterns, the lengths of arrays and discriminants.

use std::sync::Arc;

use midspan::Span;

use crate::Result;
use crate::ids::FnId;
use crate::items::Items;
use crate::types::Ty;

#[derive(Clone)]
pub(crate) enum Value {
    Scalar(i128),
    /// A reference to a `str` or to bytes.
    Bytes(Arc<[u8]>),
    /// A variant and all its fields, or 0 and the elements of an array.
    Aggregate(u32, Vec<Value>),
}

/// The value of a constant, which may be a trait's, for these generic arguments.
pub(crate) fn value(_items: &Items, _id: FnId, _args: &[Ty], _span: Span) -> Result<Value> {
    todo!()
}

/// The value of an expression that stands where a constant of the scalar type `head` is needed.
pub(crate) fn scalar(
    _: crate::declare::Inside,
    expr: &syn::Expr,
    _: crate::types::Head,
) -> Result<i128> {
    match expr {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(it), .. }) => {
            Ok(it.base10_parse().unwrap_or(0))
        }
        _ => todo!(),
    }
}
