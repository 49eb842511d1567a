//! A system without native code. No module can be had here, so no code is ever entered.

use std::io;
use std::ops::Range;

use midspan_heap::Word;

use crate::convention::{Context, Reply, Trampolines};
use crate::module::Sharing;

pub(super) fn trampolines() -> Trampolines {
    Trampolines::default()
}

pub(super) unsafe fn enter(_: *mut Context, _: Word) -> Reply {
    unreachable!("there is no native code here")
}

/// There are none.
pub enum Mapping {}

impl Mapping {
    pub(super) fn reserve(_: usize) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(super) fn start(&self) -> usize {
        match *self {}
    }

    pub(super) fn bytes(&self) -> usize {
        match *self {}
    }

    pub(super) fn open(&self, _: Range<usize>) -> io::Result<()> {
        match *self {}
    }

    pub(super) fn load_code(&self, _: &[u8], _: &Sharing) -> io::Result<()> {
        match *self {}
    }
}
