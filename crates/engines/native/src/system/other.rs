//! A system without native code. No module can be had here, so no code is ever entered.

use std::io;
use std::ops::Range;

use midspan_heap::Word;

use crate::convention::{Context, Reply, Trampolines};
use crate::module::Code;

pub(crate) fn trampolines() -> Trampolines {
    Trampolines::default()
}

pub(crate) fn raise_code() -> (&'static [u8], usize) {
    (&[], 0)
}

pub(crate) unsafe fn enter(_: *mut Context, _: Word) -> Reply {
    unreachable!("there is no native code here")
}

/// There are none.
pub enum Mapping {}

impl Mapping {
    pub(crate) fn reserve(_: usize) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn start(&self) -> usize {
        match *self {}
    }

    pub(crate) fn bytes(&self) -> usize {
        match *self {}
    }

    pub(crate) fn open(&self, _: Range<usize>) -> io::Result<()> {
        match *self {}
    }

    pub(crate) fn open_to_fill(&self, _: Range<usize>) -> io::Result<()> {
        match *self {}
    }

    pub(crate) fn with_code(_: &Code, bytes: usize) -> io::Result<Self> {
        Self::reserve(bytes)
    }
}
