//! The programs that a runtime has loaded, by the address of their code.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use midspan_heap::{FaultKind, Part, Word};
use midspan_host::{Backtrace, BoundHost, Frame};

use crate::manifest::Manifest;
use crate::{CallId, Calls};

/// A compiled program. It holds no address, so runtimes on any threads can share it. Offsets are in
/// bytes from the start of its code.
pub trait Module: std::fmt::Debug + 'static {
    /// All of it but its code.
    fn manifest(&self) -> &Manifest;
    /// The bytes of the static objects. A stored module leaves them in its file.
    fn objects(&self) -> &[u8] {
        self.manifest().objects.as_flattened()
    }
    /// The size of its data: the static objects, and then the link table.
    fn words(&self) -> usize {
        self.objects().len() / size_of::<Word>() + self.manifest().links.len()
    }
    /// What each function's code names. A stored module reads this only when it is needed.
    fn uses(&self) -> &[Vec<Part>] {
        &self.manifest().uses
    }
    /// What backtraces say of the code. A stored module reads this only when it is needed.
    fn calls(&self) -> &Calls {
        &self.manifest().calls
    }
    /// The offset at which a function starts. They are in order, and one past the last gives its end.
    fn entry(&self, function: usize) -> usize;
    /// The innermost call that a frame stopped at `offset` stands for. A stub's stands for none.
    fn call_at(&self, offset: usize) -> Option<CallId>;
}

/// Where an engine has put a module. Nothing in it moves while `memory` lasts.
pub struct Placed<M> {
    /// The addresses of the code.
    pub code: Range<usize>,
    /// Room for [`Module::words`].
    pub data: *mut Word,
    /// The owner of both.
    pub memory: M,
}

/// A module, as one runtime has loaded it.
pub struct Image<C, M> {
    /// The module.
    pub module: Arc<C>,
    /// Where it is.
    pub placed: Placed<M>,
    /// The link table points at these.
    pub(crate) _hosts: Vec<BoundHost>,
}

/// The images of one runtime.
pub struct Images<C, M>(pub(crate) BTreeMap<usize, Image<C, M>>);

impl<C: Module, M> Images<C, M> {
    /// The module whose code `pc` is inside or just past, and the offset of `pc` in that code.
    #[inline]
    pub fn locate(&self, pc: usize) -> Option<(&Arc<C>, usize)> {
        let (start, image) = self.0.range(..pc).next_back()?;
        (pc <= image.placed.code.end).then(|| (&image.module, pc - start))
    }

    /// Adds the source-level calls of frames that are stopped at `places` to `backtrace`.
    pub fn describe(&self, places: impl IntoIterator<Item = usize>, backtrace: &mut Backtrace) {
        let chains = places.into_iter().filter_map(|pc| {
            let (module, offset) = self.locate(pc)?;
            Some(module.calls().frames(module.call_at(offset)?))
        });
        backtrace.extend(chains.flatten());
    }

    /// The name and the place of the function whose code starts at `start`, if it is in the source.
    pub(crate) fn definition(&self, start: usize) -> Option<Frame> {
        let (module, past) = self.locate(start + 1)?;
        let definitions = &module.calls().definitions;
        let entry = |&(function, _): &(usize, CallId)| module.entry(function);
        let (_, call) = definitions[definitions.binary_search_by_key(&(past - 1), entry).ok()?];
        module.calls().frames(call).next()
    }

    /// The fault of reaching `invalid` at `pc`. Its `message` is the index of a text, or negative.
    pub fn invalid(&self, pc: usize, message: i64) -> FaultKind {
        let text = |index: usize| self.locate(pc)?.0.calls().texts.get(index).cloned();
        FaultKind::invalid(message.try_into().ok().and_then(text))
    }
}
