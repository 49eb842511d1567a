//! Equality and order.

use std::cmp::Ordering;

use midspan::host::{Handle, Value, View};

use crate::Result;
use crate::text::bytes_of;
use crate::value::{Eval, FALSE, LIST, NULL, SET, TRUE, Type};

/// Whether two values are equal, unless that depends on their parts.
#[inline]
pub(super) fn shallow_equal(a: Value<'_>, b: Value<'_>) -> Option<bool> {
    Some(match (a.view(), b.view()) {
        (View::Bytes(a), View::Bytes(b)) => a == b,
        (View::Int(a) | View::I64(a), View::Int(b) | View::I64(b)) => a == b,
        (View::F64(a), View::F64(b)) => a == b,
        (View::F64(a), View::Int(b) | View::I64(b))
        | (View::Int(b) | View::I64(b), View::F64(a)) => a == b as f64,
        (View::Block(left), View::Block(right)) if left.tag == right.tag => match left.tag {
            LIST if left.fields.len() != right.fields.len() => false,
            LIST | SET => return None,
            NULL | FALSE | TRUE => true,
            _ => bytes_of(a).is_some_and(|text| bytes_of(b) == Some(text)),
        },
        _ => {
            Type::of(a) == Type::String && Type::of(b) == Type::String && bytes_of(a) == bytes_of(b)
        }
    })
}

impl<'c> Eval<'_, 'c> {
    pub(super) fn equal(&mut self, a: Handle<'c>, b: Handle<'c>) -> Result<bool> {
        if let Some(answer) = shallow_equal(self.get(a), self.get(b)) {
            return Ok(answer);
        }
        let is_set = self.type_of(a) == Type::Set;
        if is_set {
            if self.is_derivation(a)?
                && self.is_derivation(b)?
                && let (Some(a), Some(b)) =
                    (self.optional(a, "outPath")?, self.optional(b, "outPath")?)
            {
                return self.equal_parts(a, b);
            }
            let [a, b] = [a, b].map(|set| self.keys(set).iter().map(|entry| entry.key));
            if !a.eq(b) {
                return Ok(false);
            }
        }
        for index in usize::from(is_set)..self.block(a)?.fields.len() {
            let (a, b) = (self.forced(a, index)?, self.forced(b, index)?);
            if !self.equal_parts(a, b)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Inside a list or a set, anything is equal to itself, even a function.
    pub(super) fn equal_parts(&mut self, a: Handle<'c>, b: Handle<'c>) -> Result<bool> {
        match shallow_equal(self.get(a), self.get(b)) {
            _ if self.get(a).same(self.get(b)) => Ok(true),
            Some(answer) => Ok(answer),
            None => self.nested(|eval| eval.equal(a, b)),
        }
    }

    fn is_derivation(&mut self, set: Handle<'c>) -> Result<bool> {
        let ty = self.optional(set, "type")?;
        Ok(ty.is_some_and(|it| {
            self.type_of(it) == Type::String && bytes_of(self.get(it)) == Some(b"derivation")
        }))
    }

    pub(super) fn order(&mut self, a: Handle<'c>, b: Handle<'c>) -> Result<Option<Ordering>> {
        Ok(match (self.type_of(a), self.type_of(b)) {
            (Type::Int, Type::Int) => Some(self.integer(a)?.cmp(&self.integer(b)?)),
            (Type::Int | Type::Float, Type::Int | Type::Float) => {
                self.float(a)?.partial_cmp(&self.float(b)?)
            }
            (Type::String, Type::String) | (Type::Path, Type::Path) => {
                bytes_of(self.get(a)).partial_cmp(&bytes_of(self.get(b)))
            }
            (Type::List, Type::List) => {
                let (left, right) = (self.length(a)?, self.length(b)?);
                for index in 0..left.min(right) {
                    let (a, b) = (self.forced(a, index)?, self.forced(b, index)?);
                    if !self.equal_parts(a, b)? {
                        return self.nested(|eval| eval.order(a, b));
                    }
                }
                Some(left.cmp(&right))
            }
            (left, right) => return self.fail(format_args!("cannot compare {left} with {right}")),
        })
    }
}
