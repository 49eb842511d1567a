//! How an external is defined, and the ways in which it can fail.

use std::cell::RefCell;
use std::io;
use std::ops::Range;
use std::rc::Rc;

use midspan::host::{
    Context, Effects, Fault, FaultKind, Handle, Hosts, LeafFunction, Operands, Unwind, Value,
};
use midspan::lambda::{Kind, Tag};
use rustc_hash::FxHashMap;
use rustix::io::Errno;

use super::State;
use super::signals::Signals;
use crate::predef::{Helper, PREDEFINED, Predefined};
use crate::toolchain::version::Series;

/// The name of every external, with the kinds of those that take or give unboxed floats.
pub(super) type Catalogue = FxHashMap<Box<str>, Option<(&'static [Kind], Kind)>>;

/// The externals defined so far.
pub(super) struct Table {
    pub(super) hosts: Hosts,
    pub(super) catalogue: Catalogue,
    state: Rc<RefCell<State>>,
    signals: Rc<Signals>,
}

impl Table {
    pub(super) fn new(hosts: Hosts, state: Rc<RefCell<State>>) -> Self {
        Self { hosts, catalogue: Catalogue::default(), state, signals: Rc::default() }
    }

    /// For a function that calls back, and so must not keep the state borrowed.
    pub(super) fn state(&self) -> Rc<RefCell<State>> {
        Rc::clone(&self.state)
    }

    pub(super) fn signals(&self) -> Rc<Signals> {
        Rc::clone(&self.signals)
    }

    fn list(&mut self, name: &str, kinds: Option<(&'static [Kind], Kind)>) {
        let earlier = self.catalogue.insert(name.into(), kinds);
        debug_assert!(earlier.is_none(), "`{name}` is defined twice");
    }

    /// A function of numbers and strings, which never raises.
    pub(super) fn leaf<P>(
        &mut self,
        name: &'static str,
        effects: Effects,
        body: impl LeafFunction<P>,
    ) {
        self.list(name, None);
        self.hosts.leaf(name, effects, body);
    }

    /// A pure function that is called with the given kinds.
    pub(super) fn unboxed<P>(
        &mut self,
        name: &str,
        kinds: (&'static [Kind], Kind),
        body: impl LeafFunction<P>,
    ) {
        self.list(name, Some(kinds));
        self.hosts.leaf(name, Effects::Pure, body);
    }

    /// A function of values. If it may raise, it is [`Effects::Writes`].
    pub(super) fn heap<const N: usize>(
        &mut self,
        name: &'static str,
        effects: Effects,
        body: impl for<'c> Fn(&mut Context<'c>, [Handle<'c>; N]) -> Result<Handle<'c>> + 'static,
    ) {
        self.list(name, None);
        let signals = (effects == Effects::Writes).then(|| self.signals());
        self.hosts.heap(name, effects, move |cx, args| {
            signals.iter().try_for_each(|signals| signals.poll(cx))?;
            body(cx, args).map_err(|error| error.unwind(cx))
        });
    }

    /// The fast path of the function of values `name`, which is given the state of the process.
    pub(super) fn stateful_shortcut<const N: usize>(
        &mut self,
        name: &str,
        body: impl Fn(&mut State, &mut Operands<'_, N>) -> Option<i64> + 'static,
    ) {
        let state = self.state();
        self.hosts.shortcut(name, move |operands| body(&mut state.borrow_mut(), operands));
    }

    /// A function of values that uses the state of the process, and does not call back.
    pub(super) fn stateful<const N: usize>(
        &mut self,
        name: &'static str,
        body: impl for<'c> Fn(&mut State, &mut Context<'c>, [Handle<'c>; N]) -> Result<Handle<'c>>
        + 'static,
    ) {
        let state = self.state();
        self.heap(name, Effects::Writes, move |cx, args| body(&mut state.borrow_mut(), cx, args));
    }
}

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an external gives no result.
pub(super) enum Error {
    /// A predefined exception, with its message if it takes one.
    Raise(Predefined, Option<Box<[u8]>>),
    Unwind(Unwind),
}

impl Error {
    pub(super) fn invalid_argument(message: &str) -> Self {
        Self::Raise(Predefined::InvalidArgument, Some(message.as_bytes().into()))
    }

    pub(super) fn failure(message: &str) -> Self {
        Self::Raise(Predefined::Failure, Some(message.as_bytes().into()))
    }

    /// `Sys_error`, in the words of C's `strerror` after `prefix`.
    pub(super) fn system(prefix: &[u8], error: &io::Error) -> Self {
        let text = error.to_string();
        let words = text.split(" (os error").next().unwrap_or_default();
        Self::Raise(Predefined::SysError, Some([prefix, words.as_bytes()].concat().into()))
    }

    #[cold]
    fn unwind(self, cx: &mut Context<'_>) -> Unwind {
        match self {
            // As in OCaml, a program can catch the system's refusal of one large object.
            Self::Unwind(Unwind::Fault(fault)) if *fault.kind() == FaultKind::OutOfMemory => {
                Self::from(Predefined::OutOfMemory).unwind(cx)
            }
            Self::Unwind(unwind) => unwind,
            Self::Raise(which, message) => match exception(cx, which, message.as_deref()) {
                Ok(exception) => cx.raise(exception),
                Err(unwind) => unwind,
            },
        }
    }
}

/// The constructor of a predefined exception.
pub(super) fn constructor<'c>(cx: &Context<'c>, which: Predefined) -> Result<Handle<'c>, Unwind> {
    cx.field(cx.export(PREDEFINED)?, which.index())
}

/// The series of OCaml that the program was compiled by.
pub(super) fn series(cx: &Context<'_>) -> Result<Series> {
    let number = cx.int(cx.field(cx.export(PREDEFINED)?, Helper::Series.index())?)?;
    Ok(Series::numbered(number).ok_or_else(|| Fault::new("expected a series of OCaml"))?)
}

/// The value of a predefined exception.
pub(super) fn exception<'c>(
    cx: &mut Context<'c>,
    which: Predefined,
    message: Option<&[u8]>,
) -> Result<Handle<'c>, Unwind> {
    let constructor = constructor(cx, which)?;
    let Some(message) = message else { return Ok(constructor) };
    let message = cx.new_bytes(message)?;
    cx.new_block(Tag(0), &[constructor, message])
}

impl From<Predefined> for Error {
    fn from(which: Predefined) -> Self {
        Self::Raise(which, None)
    }
}

impl From<Unwind> for Error {
    fn from(unwind: Unwind) -> Self {
        Self::Unwind(unwind)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Unwind(fault.into())
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Predefined::EndOfFile.into(),
            io::ErrorKind::WouldBlock => Predefined::SysBlockedIo.into(),
            _ => Self::system(b"", &error),
        }
    }
}

impl From<Errno> for Error {
    fn from(errno: Errno) -> Self {
        io::Error::from(errno).into()
    }
}

/// The `count` places from `start` in something of `length`. The library checks them before it
/// calls an external, so a bad range is a fault.
pub(super) fn range(
    cx: &Context<'_>,
    [start, count]: [Handle<'_>; 2],
    length: usize,
) -> Result<Range<usize>> {
    let (start, count) = (cx.int(start)?, cx.int(count)?);
    let index = if start < 0 { start } else { start + count - 1 };
    if start < 0 || count < 0 || index >= length as i64 {
        return Err(Unwind::from(FaultKind::OutOfBounds { index, length }).into());
    }
    Ok(start as usize..(start + count) as usize)
}

/// The `count` places from `start`, for a fast path.
#[inline(always)]
pub(super) fn places(start: Value<'_>, count: Value<'_>) -> Option<Range<usize>> {
    let start = usize::try_from(start.as_int()?).ok()?;
    Some(start..start + usize::try_from(count.as_int()?).ok()?)
}

/// The elements of an OCaml list.
pub(super) fn elements<'c>(cx: &Context<'c>, mut list: Handle<'c>) -> Result<Vec<Handle<'c>>> {
    let mut elements = Vec::new();
    // Comparing with a cell that is renewed ever more rarely finds a cycle.
    let mut landmark = list;
    while cx.get(list).as_int().is_none() {
        elements.push(cx.field(list, 0)?);
        list = cx.field(list, 1)?;
        if cx.get(list).same(cx.get(landmark)) {
            return Err(Fault::new("the list is cyclic").into());
        }
        if elements.len().is_power_of_two() {
            landmark = list;
        }
    }
    Ok(elements)
}
