//! OCaml's runtime system: the `caml_*` externals, as host functions.
//!
//! Blocks keep OCaml's tags, so lazy values and objects are ordinary blocks. Strings are byte
//! strings, and float arrays and float records are float arrays. An empty array may be an empty
//! block or an empty float array, and no external tells the two apart.
//!
//! `Obj.truncate`, `Obj`'s raw accesses, `Gc.Memprof` and the loading of code are absent.
//!
//! The externals of every release are here. Those that have one name and two behaviours ask
//! [`table::series`] which one to show.

mod arrays;
mod backtraces;
pub(crate) mod bigarray;
mod channel;
mod compare;
mod digests;
mod domains;
mod effects;
mod exceptions;
mod gc;
mod generated;
mod hash;
mod io;
mod lazy;
mod lexing;
mod marshal;
mod murmur;
mod numbers;
mod obj;
mod parsing;
mod placeholders;
mod random;
mod signals;
mod sys;
mod table;
mod weak;

use std::cell::RefCell;
use std::ffi::OsString;
use std::fmt;
use std::rc::Rc;
use std::sync::LazyLock;

use midspan::Sources;
use midspan::host::{Context, Exception, Hosts, Root, Unwind};
use midspan::lambda::Kind;
use rustc_hash::FxHashMap;

pub(crate) use backtraces::RERAISE;
pub(crate) use effects::{RAISE_RESUMED, RAISE_UNHANDLED};
pub(crate) use obj::{OBJ_SIZE, SET_TAG};
pub(crate) use placeholders::{FILL_PLACEHOLDER, NEW_PLACEHOLDER};
use table::{Catalogue, Table};

/// The external that does nothing, and so lets the finalisers and signal handlers that are due run.
pub(crate) const POLL: &str = "caml_poll";
/// The same, as `Sys.poll_actions` calls it.
pub(crate) const POLL_ACTIONS: &str = "caml_poll_actions";

/// What OCaml's runtime system keeps for one run of a program: its arguments, its open files and
/// so on. It serves one Midspan runtime.
///
/// The program reads and writes the standard streams and the files of the process that it runs in.
pub struct Process(Rc<RefCell<State>>);

#[derive(Default)]
struct State {
    arguments: Vec<OsString>,
    /// `Sys.argv`, once it has been asked for. It is one array, which a program may change.
    argv: Option<Root>,
    files: channel::Files,
    named_values: FxHashMap<Vec<u8>, Root>,
    object_ids: obj::ObjectIds,
    gc: gc::Ledger,
    backtraces: backtraces::Backtraces,
    digests: digests::Digests,
    mutexes: domains::Mutexes,
    traces_parsers: bool,
    warns: bool,
}

impl Process {
    /// A process whose `Sys.argv` is `arguments`, the first of which names the program.
    pub fn new(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self(Rc::new(RefCell::new(State { arguments, ..State::default() })))
    }

    /// Gives the files that the program was read from, so that its backtraces can name places in them.
    pub fn set_sources(&self, sources: &Sources) {
        self.0.borrow_mut().backtraces.sources = sources.clone();
    }

    /// Does what OCaml does before it exits with status 2: runs the `at_exit` functions, and prints
    /// `Fatal error: exception ...` on standard error.
    ///
    /// That runs the program's code, so it can end in [`Unwind::Exit`] or [`Unwind::Fault`].
    pub fn report_uncaught(
        &self,
        cx: &mut Context<'_>,
        exception: &Exception,
    ) -> Result<(), Unwind> {
        exceptions::report_uncaught(&self.0, cx, exception)
    }

    /// Flushes the program's output channels. Call this after a fault, because a fault ends the
    /// program before it can flush them itself.
    pub fn flush(&self) {
        self.0.borrow_mut().files.flush_all();
    }
}

/// Adds OCaml's externals to `hosts`, under their `caml_` names, and the hook that turns a stack
/// overflow into `Stack_overflow`.
pub fn register(hosts: &mut Hosts, process: &Process) {
    *hosts = define_all(std::mem::take(hosts), Rc::clone(&process.0)).hosts;
}

fn define_all(hosts: Hosts, state: Rc<RefCell<State>>) -> Table {
    let mut table = Table::new(hosts, state);
    let subjects = [
        arrays::define,
        backtraces::define,
        bigarray::define,
        compare::define,
        digests::define,
        domains::define,
        effects::define,
        exceptions::define,
        gc::define,
        hash::define,
        io::define,
        lazy::define,
        lexing::define,
        marshal::define,
        numbers::define,
        obj::define,
        parsing::define,
        placeholders::define,
        random::define,
        signals::define,
        sys::define,
        weak::define,
    ];
    subjects.into_iter().for_each(|define| define(&mut table));
    table
}

impl fmt::Debug for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Process").field(&self.0.borrow().arguments).finish()
    }
}

static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| define_all(Hosts::new(), Rc::default()).catalogue);

/// Whether there is a host function for the external `name`.
pub(crate) fn is_supported(name: &str) -> bool {
    CATALOGUE.contains_key(name)
}

/// The kinds of the parameters and the result of `name`, if it is best called with unboxed floats.
pub(crate) fn unboxed(name: &str) -> Option<(&'static [Kind], Kind)> {
    *CATALOGUE.get(name)?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_catalogue_describes_the_hosts() {
        let mut hosts = Hosts::new();
        hosts.leaf("own", midspan::host::Effects::Pure, || 0);
        register(&mut hosts, &Process::new(["main"]));
        assert!(hosts.effects("own").is_some());
        assert!(CATALOGUE.keys().all(|name| hosts.effects(name).is_some()));
        assert!(is_supported("caml_compare") && !is_supported("caml_obj_truncate"));
        assert_eq!(unboxed("caml_ldexp_float"), Some((&[Kind::F64, Kind::Value][..], Kind::F64)));
        assert_eq!(unboxed("caml_compare"), None);
    }
}
