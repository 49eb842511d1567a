//! What the engines of `ocamllex` and `ocamlyacc` share: the records and tables that they read.

use midspan::host::{Block, Fault, FaultKind, Unwind, Value};

use super::table::Result;

#[cold]
fn missing(index: i64, length: usize) -> Unwind {
    FaultKind::OutOfBounds { index, length }.into()
}

#[cold]
fn expected(what: &str) -> Unwind {
    Fault::new(format_args!("expected {what}")).into()
}

/// The element at `index`. Generated tables have every one that is asked for, so any other is a fault.
#[inline(always)]
pub(super) fn at<T: Copy>(elements: &[T], index: i64) -> Result<T> {
    Ok(*elements.get(index as usize).ok_or_else(|| missing(index, elements.len()))?)
}

#[inline(always)]
pub(super) fn int(value: Value<'_>) -> Result<i64> {
    Ok(value.as_int().ok_or_else(|| expected("an int"))?)
}

#[inline(always)]
pub(super) fn string<'a>(record: Block<'a>, field: usize) -> Result<&'a [u8]> {
    Ok(at(record.fields, field as i64)?.as_bytes().ok_or_else(|| expected("a string"))?)
}

/// A table of little-endian 16-bit numbers, which generated code holds as a string.
#[derive(Clone, Copy)]
pub(super) struct Shorts<'a>(&'a [[u8; 2]]);

impl<'a> Shorts<'a> {
    #[inline(always)]
    pub(super) fn of(record: Block<'a>, field: usize) -> Result<Self> {
        Ok(Self(string(record, field)?.as_chunks().0))
    }

    #[inline(always)]
    pub(super) fn get(self, index: i64) -> Result<i64> {
        Ok(i16::from_le_bytes(at(self.0, index)?).into())
    }
}
