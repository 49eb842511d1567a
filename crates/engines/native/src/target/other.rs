//! A system without native code. No module can be had here, so none of these functions is reached.

use std::io;

use midspan_runtime::Word;

use crate::convention::{ServiceFn, State, Stop};

pub(crate) const SUPPORTED: bool = false;
pub(crate) const TRIPLE: &str = "";
pub(crate) const INT_REGISTERS: usize = 1;
pub(crate) const FLOAT_REGISTERS: usize = 1;
pub(crate) const PADDING: u8 = 0;
pub(crate) const VENEER_BYTES: usize = 0;

pub(crate) unsafe fn caller(_: usize) -> (usize, usize) {
    unreachable!("there is no native code here")
}

pub(crate) fn veneer(_: *mut State, _: ServiceFn, _: bool) -> Vec<u8> {
    unreachable!("there is no native code here")
}

pub(crate) unsafe fn enter(_: *mut State, _: Word, _: usize) -> Word {
    unreachable!("there is no native code here")
}

pub(crate) fn way_out(_: Stop) -> Stop {
    unreachable!("there is no native code here")
}

pub(crate) enum Reservation {}

impl Reservation {
    pub(crate) fn new(_: usize) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn end(&self) -> usize {
        match *self {}
    }

    pub(crate) fn open(&mut self, _: usize) -> io::Result<()> {
        match *self {}
    }
}
