//! Polymorphic comparison: a depth-first walk of two values that stops at the first difference.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use midspan::host::{Effects, Handle, Value, View};
use smallvec::SmallVec;

use super::table::{Error, Result, Table};
use super::{bigarray, obj};
use crate::predef::Predefined;
use crate::tags::{ABSTRACT, FORWARD, OBJECT};

/// How deeply nested the blocks being compared may be. Comparing cyclic values stops at this limit,
/// as it does in OCaml.
const MAX_DEPTH: usize = 1 << 20;

pub(super) fn define(table: &mut Table) {
    comparison::<true, _>(table, "caml_compare", |order| order.map_or(0, |order| order as i64));
    comparison::<false, _>(table, "caml_equal", |order| order == Some(Equal));
    comparison::<false, _>(table, "caml_notequal", |order| order != Some(Equal));
    comparison::<false, _>(table, "caml_lessthan", |order| order == Some(Less));
    comparison::<false, _>(table, "caml_lessequal", |order| order.is_some_and(Ordering::is_le));
    comparison::<false, _>(table, "caml_greaterthan", |order| order == Some(Greater));
    comparison::<false, _>(table, "caml_greaterequal", |order| order.is_some_and(Ordering::is_ge));
}

/// The fast path does all but raise.
fn comparison<const TOTAL: bool, T: Into<i64>>(
    table: &mut Table,
    name: &'static str,
    answer: impl Fn(Option<Ordering>) -> T + Copy + 'static,
) {
    table.heap(name, Effects::Writes, move |cx, [left, right]| {
        Ok(Handle::int(answer(compare::<TOTAL>(cx.get(left), cx.get(right))?).into()))
    });
    table.hosts.shortcut(name, move |operands| {
        let [left, right] = operands.values();
        Some(answer(compare::<TOTAL>(left, right).ok()?).into())
    });
}

/// Compares two values. In the `TOTAL` order, NaN is the least float, so every value equals itself.
/// Otherwise a NaN makes the two values unordered.
#[inline]
fn compare<const TOTAL: bool>(left: Value<'_>, right: Value<'_>) -> Result<Option<Ordering>> {
    match (left.as_int(), right.as_int()) {
        (Some(left), Some(right)) => Ok(Some(left.cmp(&right))),
        _ if let (Some(left), Some(right)) = (left.as_bytes(), right.as_bytes()) => {
            Ok(Some(left.cmp(right)))
        }
        _ => walk::<TOTAL>(left, right),
    }
}

fn walk<'a, const TOTAL: bool>(left: Value<'a>, right: Value<'a>) -> Result<Option<Ordering>> {
    let roots = ([left], [right]);
    let mut outer = SmallVec::<[_; 8]>::new();
    let (mut lefts, mut rights) = (&roots.0[..], &roots.1[..]);
    loop {
        let ([left, more_lefts @ ..], [right, more_rights @ ..]) = (lefts, rights) else {
            let Some(rest) = outer.pop() else { return Ok(Some(Equal)) };
            (lefts, rights) = rest;
            continue;
        };
        (lefts, rights) = (more_lefts, more_rights);
        match step::<TOTAL>(*left, *right)? {
            Step::Decided(Some(Equal)) => {}
            Step::Decided(order) => return Ok(order),
            Step::Fields(inner_lefts, inner_rights) => {
                // A last field leaves nothing to come back to, so a list takes no room.
                if !lefts.is_empty() {
                    if outer.len() == MAX_DEPTH {
                        return Err(Predefined::OutOfMemory.into());
                    }
                    outer.push((lefts, rights));
                }
                (lefts, rights) = (inner_lefts, inner_rights);
            }
        }
    }
}

enum Step<'a> {
    Decided(Option<Ordering>),
    /// It depends on these, of which there are as many on each side.
    Fields(&'a [Value<'a>], &'a [Value<'a>]),
}

#[inline(always)]
fn step<'a, const TOTAL: bool>(left: Value<'a>, right: Value<'a>) -> Result<Step<'a>> {
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
        return Ok(Step::Decided(Some(left.cmp(&right))));
    }
    if TOTAL && left.same(right) {
        return Ok(Step::Decided(Some(Equal)));
    }
    match (left.as_block(), right.as_block()) {
        (Some(left), Some(right)) if left.tag.max(right.tag) < OBJECT => {
            Ok(match (left.tag, left.fields.len()).cmp(&(right.tag, right.fields.len())) {
                Equal => Step::Fields(left.fields, right.fields),
                order => Step::Decided(Some(order)),
            })
        }
        _ => step_slowly::<TOTAL>(left, right),
    }
}

/// Anything but two ints or two blocks of plain data.
fn step_slowly<'a, const TOTAL: bool>(left: Value<'a>, right: Value<'a>) -> Result<Step<'a>> {
    let (left, right) = (obj::forwarded(left), obj::forwarded(right));
    let order = match (obj::view(left), obj::view(right)) {
        _ if TOTAL && left.same(right) => Equal,
        (View::Bytes(left), View::Bytes(right)) => left.cmp(right),
        (View::F64(left), View::F64(right)) => {
            return Ok(Step::Decided(floats::<TOTAL>(left, right)));
        }
        (View::Floats(left), View::Floats(right)) if left.len() == right.len() => {
            let mut orders = left.iter().zip(right).map(|(&a, &b)| floats::<TOTAL>(a, b));
            return Ok(Step::Decided(
                orders.find(|&order| order != Some(Equal)).unwrap_or(Some(Equal)),
            ));
        }
        (View::Floats(left), View::Floats(right)) => left.len().cmp(&right.len()),
        (View::I32(left), View::I32(right)) => left.cmp(&right),
        (View::Int(left), View::Int(right))
        | (View::I64(left), View::I64(right))
        | (View::Size(left), View::Size(right)) => left.cmp(&right),
        (View::Int(_), _) => Less,
        (_, View::Int(_)) => Greater,
        (View::Closure, View::Closure) => {
            return Err(Error::invalid_argument("compare: functional value"));
        }
        (View::Continuation, View::Continuation) => {
            return Err(Error::invalid_argument("compare: continuation value"));
        }
        (View::Ephemeron { .. }, View::Ephemeron { .. }) => {
            return Err(Error::invalid_argument("compare: abstract value"));
        }
        (View::Block(left), View::Block(right)) if left.tag == right.tag => match left.tag {
            _ if let Some((left, right)) =
                bigarray::contents(left).zip(bigarray::contents(right)) =>
            {
                return Ok(Step::Decided(bigarray::compare(left, right, floats::<TOTAL>)));
            }
            OBJECT => obj::id(left).cmp(&obj::id(right)),
            ABSTRACT | FORWARD => return Err(Error::invalid_argument("compare: abstract value")),
            _ if left.fields.len() == right.fields.len() => {
                return Ok(Step::Fields(left.fields, right.fields));
            }
            _ => left.fields.len().cmp(&right.fields.len()),
        },
        // Only an existential type brings different shapes together.
        _ => (obj::tag(left), left.shape() as u8).cmp(&(obj::tag(right), right.shape() as u8)),
    };
    Ok(Step::Decided(Some(order)))
}

fn floats<const TOTAL: bool>(left: f64, right: f64) -> Option<Ordering> {
    left.partial_cmp(&right).or_else(|| TOTAL.then(|| right.is_nan().cmp(&left.is_nan())))
}
