//! The table of call sites. It follows the code, so a stored program is used without reading it all.
//!
//! It has three columns of 32-bit numbers: the return addresses in ascending order, the
//! [layout](FrameLayout) of the frame at each, and the [role](Role) of that frame.

use std::num::NonZeroU32;

use indexmap::IndexSet;
use midspan_base::Id;
use midspan_exec::CallId;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// A number of bytes from the start of some code.
pub(crate) type Offset = u32;

/// A frame that is stopped at a call. Distances are in bytes, down from its frame pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FrameLayout {
    /// Which of the words at `slots` are roots.
    pub(crate) roots: u64,
    pub(crate) slots: u32,
    /// The spill area.
    pub(crate) spills: u32,
    /// How far after the return address its root map is, if any of its words is a root.
    pub(crate) spill_roots: Option<NonZeroU32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A function's frame, with its innermost source-level call.
    Function(CallId),
    /// A stub's frame, which backtraces leave out.
    Stub,
    /// A stub's frame, whose first slot is the thunk that it is evaluating.
    Forcing,
}

impl Role {
    fn encode(self) -> u32 {
        match self {
            Self::Stub => 0,
            Self::Forcing => 1,
            Self::Function(call) => 2 + call.index() as u32,
        }
    }

    fn decode(number: u32) -> Self {
        match number {
            0 => Self::Stub,
            1 => Self::Forcing,
            _ => Self::Function(CallId::new(number as usize - 2)),
        }
    }
}

/// Where the table is, and the layouts that it names. Most sites share theirs with many others.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sites {
    start: usize,
    count: usize,
    layouts: Vec<FrameLayout>,
}

impl Sites {
    /// Adds the table of `sites` to `code`.
    pub(crate) fn append(code: &mut Vec<u8>, mut sites: Vec<(Offset, FrameLayout, Role)>) -> Self {
        sites.sort_by_key(|&(offset, ..)| offset);
        let (start, mut layouts) = (code.len(), IndexSet::<_, FxBuildHasher>::default());
        let offsets = sites.iter().map(|site| site.0);
        let numbers = sites.iter().map(|site| layouts.insert_full(site.1).0 as u32);
        let roles = sites.iter().map(|site| site.2.encode());
        code.extend(offsets.chain(numbers).chain(roles).flat_map(u32::to_ne_bytes));
        Self { start, count: sites.len(), layouts: layouts.into_iter().collect() }
    }

    /// The frame whose return address is `offset` in `code`.
    pub(crate) fn at(&self, code: &[u8], offset: usize) -> Option<(FrameLayout, Role)> {
        let (table, _) = code[self.start..].as_chunks();
        let number = |bytes: &[u8; 4]| u32::from_ne_bytes(*bytes);
        let row = table[..self.count].binary_search_by_key(&(offset as Offset), number).ok()?;
        let [layout, role] = [1, 2].map(|column| number(&table[column * self.count + row]));
        Some((self.layouts[layout as usize], Role::decode(role)))
    }
}
