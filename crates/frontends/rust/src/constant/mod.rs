//! Computes constants, for patterns, the lengths of arrays and discriminants.
//!
//! The evaluator walks the typed tree. A shared reference is the value that it points to, which
//! nothing can change meanwhile. Mutable references, boxes and closures are beyond it.

mod evaluator;

use std::sync::Arc;

use midspan::Span;

use self::evaluator::Evaluator;
use crate::declare::Inside;
use crate::ids::FnId;
use crate::items::Items;
use crate::types::{Head, Ty};
use crate::{Result, check, error};

#[derive(Clone)]
pub(crate) enum Value {
    Scalar(i128),
    /// A reference to a `str` or to bytes.
    Bytes(Arc<[u8]>),
    /// A variant and all its fields, or 0 and the elements of an array.
    Aggregate(u32, Vec<Value>),
}

impl Value {
    const UNIT: Self = Self::Aggregate(0, Vec::new());

    /// How many parts it has.
    fn size(&self) -> usize {
        match self {
            Self::Aggregate(_, parts) => {
                1 + midspan::descend(|| parts.iter().map(Self::size).sum::<usize>())
            }
            _ => 1,
        }
    }
}

/// The value of a constant, which may be a trait's, for these generic arguments.
pub(crate) fn value(items: &Items, id: FnId, args: &[Ty], span: Span) -> Result<Value> {
    let (id, args) = evaluator::callee(items, id, args, span)?;
    let own = Some(items.functions[id].span).filter(|&own| own != Span::NONE).unwrap_or(span);
    items.declarations.constants.get((id, args.clone()), ("constant", own), || {
        Evaluator::new(items, own).run(&*items.body(id)?, &args)
    })
}

/// The value of an expression that stands where a constant of the scalar type `head` is needed.
pub(crate) fn scalar(inside: Inside, expr: &syn::Expr, head: Head) -> Result<i128> {
    if let Head::Int(integer) = head
        && let Some(value) = literal(expr).filter(|&value| integer.wrap(value) == value)
    {
        return Ok(value);
    }
    let Inside { items, site, owner } = inside;
    let (body, span) = (check::anonymous(inside, expr, &head.into())?, site.spans.of(expr));
    let generics = owner.map(|owner| items.generics(owner)).transpose()?.unwrap_or_default();
    match Evaluator::new(items, span).run(&body, &generics.identity())? {
        Value::Scalar(value) => Ok(value),
        _ => error("expected a scalar", span),
    }
}

/// The value of an integer without a suffix, which needs no inference.
fn literal(expr: &syn::Expr) -> Option<i128> {
    match expr {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(it), .. }) if it.suffix().is_empty() => {
            it.base10_parse().ok()
        }
        syn::Expr::Unary(it)
            if matches!((&it.op, &*it.expr), (syn::UnOp::Neg(_), syn::Expr::Lit(_))) =>
        {
            literal(&it.expr)?.checked_neg()
        }
        _ => None,
    }
}
