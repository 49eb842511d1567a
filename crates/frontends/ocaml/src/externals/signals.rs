//! `Sys.signal`. The system's handler only sets a flag. The program's handler runs at its next call
//! of an external that may raise, or while it waits for input.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use midspan::host::{Context, Effects, Handle, Root, Unwind};
use rustix::io::Errno;
use signal_hook::consts::*;
use signal_hook::flag;

use super::table::{Error, Table};

/// The signals that OCaml numbers from -1 downwards.
#[rustfmt::skip]
const PORTABLE: [i32; 28] = [
    SIGABRT, SIGALRM, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGSEGV, SIGTERM,
    SIGUSR1, SIGUSR2, SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGVTALRM, SIGPROF,
    SIGBUS, SIGIO, SIGSYS, SIGTRAP, SIGURG, SIGXCPU, SIGXFSZ,
];
/// The greatest number that a signal has.
const LAST: i64 = 64;

/// The signals that the program has set a behaviour for.
#[derive(Default)]
pub(super) struct Signals {
    any_pending: Arc<AtomicBool>,
    watched: RefCell<BTreeMap<i32, Watched>>,
}

#[derive(Default)]
struct Watched {
    is_pending: Arc<AtomicBool>,
    is_default: Arc<AtomicBool>,
    /// The `Sys.signal_behavior`.
    behaviour: Option<Root>,
}

impl Signals {
    fn watch(&self, signal: i32) -> io::Result<Watched> {
        let watched = Watched::default();
        // The default action of a signal without a name cannot be imitated.
        if PORTABLE.contains(&signal) {
            flag::register_conditional_default(signal, Arc::clone(&watched.is_default))?;
        }
        flag::register(signal, Arc::clone(&watched.is_pending))?;
        flag::register(signal, Arc::clone(&self.any_pending))?;
        Ok(watched)
    }

    /// Whether the program has set a behaviour for any signal.
    pub(super) fn are_watched(&self) -> bool {
        !self.watched.borrow().is_empty()
    }

    /// Runs the handlers of the signals that have come.
    #[inline]
    pub(super) fn poll(&self, cx: &mut Context<'_>) -> Result<(), Unwind> {
        if self.any_pending.load(SeqCst) { self.deliver(cx) } else { Ok(()) }
    }

    #[cold]
    fn deliver(&self, cx: &mut Context<'_>) -> Result<(), Unwind> {
        let take = || {
            self.any_pending.store(false, SeqCst);
            let watched = self.watched.borrow();
            let (&signal, it) = watched.iter().find(|(_, it)| it.is_pending.swap(false, SeqCst))?;
            // Others may be pending too, and this handler may raise.
            self.any_pending.store(true, SeqCst);
            Some((signal, it.behaviour.clone()?))
        };
        while let Some((signal, behaviour)) = take() {
            if let Ok(handler) = cx.field(cx.load(&behaviour)?, 0) {
                let portable = PORTABLE.iter().position(|&it| it == signal);
                let number = portable.map_or(signal.into(), |index| !(index as i64));
                cx.call_with(handler, &[Handle::int(number)])?;
            }
        }
        Ok(())
    }
}

pub(super) fn define(table: &mut Table) {
    let signals = table.signals();
    table.heap("caml_install_signal_handler", Effects::Writes, move |cx, [number, behaviour]| {
        let signal = match cx.int(number)? {
            number @ 0..=LAST => Some(number as i32),
            number => PORTABLE.get(!number as usize).copied(),
        };
        let signal =
            signal.ok_or_else(|| Error::invalid_argument("Sys.signal: unavailable signal"))?;
        if FORBIDDEN.contains(&signal) {
            return Err(Errno::INVAL.into());
        }
        let mut all = signals.watched.borrow_mut();
        let watched = match all.entry(signal) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(signals.watch(signal)?),
        };
        watched.is_default.store(cx.get(behaviour).as_int() == Some(0), SeqCst);
        let earlier = watched.behaviour.replace(cx.root(behaviour)?);
        Ok(earlier.map_or(Ok(Handle::UNIT), |earlier| cx.load(&earlier))?)
    });
    table.heap(super::POLL, Effects::Writes, |_, []| Ok(Handle::UNIT));
    table.heap(super::POLL_ACTIONS, Effects::Writes, |_, [_]| Ok(Handle::UNIT));
}
