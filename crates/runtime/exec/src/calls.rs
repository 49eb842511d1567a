//! The calls of the source program that places in code stand for.

use midspan_base::{Id, Name, Sources, Span, define_id};
use midspan_host::Frame;
use rustc_hash::FxHashMap;

define_id! {
    /// One of [`Calls::calls`].
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct CallId;
    /// One of [`Calls::texts`].
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct TextId;
}

/// What backtraces and faults say of a program's code.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Calls {
    /// The names of functions and files, and the messages of faults.
    pub texts: Vec<Name>,
    /// The calls. One place in code stands for a chain of them where functions were inlined.
    pub calls: Vec<SourceCall>,
    /// The index of each function that has closures, in order, and where the source defines it.
    pub definitions: Vec<(usize, CallId)>,
}

/// A function of the source program, at one point in its body.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SourceCall {
    /// The function's name.
    pub function: Option<TextId>,
    /// The point, while the sources are at hand.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub span: Span,
    /// The point as a file, and a line, a column and a length, in a program that has been stored.
    pub location: Option<(TextId, [usize; 3])>,
    /// The call that this one was inlined at.
    pub outer: Option<CallId>,
}

impl Calls {
    /// The frames of a chain of calls, innermost first.
    pub(crate) fn frames(&self, innermost: CallId) -> impl Iterator<Item = Frame> {
        let call = |id: CallId| self.calls[id.index()];
        let text = |id: TextId| self.texts[id.index()].clone();
        let chain = std::iter::successors(Some(call(innermost)), move |it| it.outer.map(call));
        chain.map(move |call| {
            let frame = Frame::new(call.function.map(text), call.span);
            match call.location {
                Some((file, numbers)) => frame.stored_at(text(file), numbers),
                None => frame,
            }
        })
    }

    /// Gives each call the location that its span has in `sources`.
    pub fn locate(&mut self, sources: &Sources) {
        let mut files = FxHashMap::default();
        for call in &mut self.calls {
            let Some(location) = sources.locate(call.span) else { continue };
            let file = *files.entry(location.file).or_insert_with(|| {
                self.texts.push(location.file.into());
                TextId::new(self.texts.len() - 1)
            });
            call.location = Some((file, [location.line, location.column, call.span.range().len()]));
        }
    }
}
