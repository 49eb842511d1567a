//! Memory whose pages are taken only when they are touched.

use std::ops::Range;

use memmap2::{MmapMut, MmapOptions};

use super::PageSize;

#[derive(Debug)]
pub(crate) struct Memory(MmapMut);

impl Memory {
    /// The bytes of the first arena, and how many times as large each next one is.
    pub(crate) const ARENAS: (usize, usize) = (64 << 20, 16);

    /// Memory that the system promises to supply.
    pub(crate) fn new(bytes: usize) -> Option<Self> {
        MmapMut::map_anon(bytes).ok().map(Self)
    }

    /// Addresses, for which the system promises nothing.
    pub(crate) fn reserve(bytes: usize) -> Option<Self> {
        MmapOptions::new().len(bytes).no_reserve_swap().map_anon().ok().map(Self)
    }

    pub(crate) fn may_have(bytes: usize) -> bool {
        Self::new(bytes).is_some()
    }

    pub(crate) fn may_reserve(bytes: usize) -> bool {
        Self::reserve(bytes).is_some()
    }

    pub(crate) fn start(&mut self) -> *mut u8 {
        self.0.as_mut_ptr()
    }

    /// Asks for `pages` at these addresses. It is only a hint.
    pub(crate) fn prefer(&self, pages: PageSize, run: Range<usize>) {
        #[cfg(target_os = "linux")]
        {
            let advice = match pages {
                PageSize::Small => memmap2::Advice::NoHugePage,
                PageSize::Huge => memmap2::Advice::HugePage,
            };
            let _ = self.0.advise_range(advice, run.start - self.0.as_ptr() as usize, run.len());
        }
        let _ = (pages, run);
    }

    /// Lets the system take back the pages at these addresses.
    ///
    /// # Safety
    /// Nothing reads them before it has written them again.
    pub(crate) unsafe fn release(&self, run: Range<usize>) {
        #[cfg(unix)]
        // SAFETY: the caller has no use for their contents.
        unsafe {
            let (advice, base) = (memmap2::UncheckedAdvice::DontNeed, self.0.as_ptr() as usize);
            let _ = self.0.unchecked_advise_range(advice, run.start - base, run.len());
        }
        let _ = run;
    }
}
