//! A system on which programs cannot use C.

use std::ffi::OsStr;
use std::io;

pub(super) const SUPPORTED: bool = false;
pub(super) const INT_REGISTERS: usize = 0;
pub(super) const STUB_BYTES: usize = 1;

/// There are none.
pub(super) enum Library {}

pub(super) unsafe fn open(_: &OsStr) -> io::Result<Library> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(super) fn find(_: &str, _: &[&Library]) -> Option<usize> {
    None
}

pub(super) fn stubs() -> usize {
    0
}

/// There is none.
pub fn entry_code() -> &'static [u8] {
    &[]
}
