//! The path of the last exception. A raise notes only addresses, which is cheap. They are looked up
//! if the exception leaves the program.

use std::mem::offset_of;

use midspan_heap::Word;
use midspan_host::Backtrace;

/// The exception last raised, and the address at which each frame that it has left was stopped.
pub struct Trace {
    /// It is kept so that it is known when a handler raises it again. It is not a root, so a handler
    /// must take it before anything is allocated. It is 0 if there is none.
    pub exception: Word,
    len: usize,
    places: [usize; Self::CAPACITY],
    /// The frames that it left before it came from Rust, if the first place is [`Self::FROM_RUST`].
    earlier: Backtrace,
}

impl Trace {
    /// How many places are kept. The frames of stubs take places too, and do not show.
    pub const CAPACITY: usize = 3 * Backtrace::MAX_FRAMES + 4;
    /// Where machine code finds the number of places, in bytes from the start.
    pub const LEN: usize = offset_of!(Self, len);
    /// Where it finds the places.
    pub const PLACES: usize = offset_of!(Self, places);
    const FROM_RUST: usize = 0;

    pub(crate) fn new() -> Self {
        Self { exception: Word(0), len: 0, places: [0; _], earlier: Backtrace::default() }
    }

    /// Notes a raise at `pc`. An exception that a handler raises `again` keeps its path.
    #[inline(always)]
    pub fn raise(&mut self, exception: Word, pc: usize, again: bool) {
        if std::mem::replace(&mut self.exception, exception) != exception || !again {
            (self.places[0], self.len) = (pc, 1);
        }
    }

    /// Notes that the exception has come to a frame that is stopped at `pc`.
    #[inline(always)]
    pub fn push(&mut self, pc: usize) {
        if let Some(place) = self.places.get_mut(self.len) {
            *place = pc;
            self.len += 1;
        }
    }

    /// Notes an exception that comes from Rust with a backtrace.
    pub(crate) fn raise_from_rust(&mut self, exception: Word, earlier: &Backtrace) {
        self.raise(exception, Self::FROM_RUST, false);
        self.earlier.clone_from(earlier);
    }

    pub(crate) fn is_full(&self) -> bool {
        self.len == Self::CAPACITY
    }

    /// The start of the backtrace, and the places that follow it.
    pub(crate) fn path(&self) -> (Backtrace, &[usize]) {
        match &self.places[..self.len] {
            [Self::FROM_RUST, places @ ..] => (self.earlier.clone(), places),
            places => (Backtrace::default(), places),
        }
    }

    /// Forgets the exception and its places, whose code may be freed.
    pub(crate) fn clear(&mut self) {
        (self.exception, self.len) = (Word(0), 0);
    }
}
