//! Zeroed memory from the system.

#[cfg_attr(not(target_family = "wasm"), path = "mapped.rs")]
#[cfg_attr(target_family = "wasm", path = "allocated.rs")]
mod system;

pub(crate) use system::Memory;

/// The bytes of a huge page.
pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// The pages to ask the system for. Huge ones save page faults and address translation.
#[derive(Clone, Copy, Debug)]
pub(crate) enum PageSize {
    Small,
    Huge,
}
