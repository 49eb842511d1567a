//! Memory from the allocator, for WebAssembly. There all of it counts, touched or not, and none goes back.

use std::ops::Range;

use super::PageSize;

#[derive(Debug)]
pub(crate) struct Memory(Vec<u64>);

impl Memory {
    /// The bytes of the first arena, and how many times as large each next one is.
    pub(crate) const ARENAS: (usize, usize) = (4 << 20, 2);

    pub(crate) fn new(bytes: usize) -> Option<Self> {
        let (mut words, count) = (Vec::new(), bytes.div_ceil(size_of::<u64>()));
        words.try_reserve_exact(count).ok()?;
        words.resize(count, 0);
        Some(Self(words))
    }

    pub(crate) fn reserve(bytes: usize) -> Option<Self> {
        Self::new(bytes)
    }

    /// To ask would be to take.
    pub(crate) fn may_have(bytes: usize) -> bool {
        isize::try_from(bytes).is_ok()
    }

    pub(crate) fn may_reserve(bytes: usize) -> bool {
        Self::may_have(bytes)
    }

    pub(crate) fn start(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }

    pub(crate) fn prefer(&self, _: PageSize, _: Range<usize>) {}

    pub(crate) unsafe fn release(&self, _: Range<usize>) {}
}
