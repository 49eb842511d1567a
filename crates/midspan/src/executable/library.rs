//! Runs the program of an [object file](super::object) when C calls one of its exports.

#![allow(unsafe_code)]

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::io;
use std::mem::ManuallyDrop;
use std::process::exit;
use std::rc::Rc;

use midspan_base::{Diagnostic, Sources, Span};
use midspan_host::{Hosts, Incoming};

use super::{Executable, segment};
use crate::ending::Ending;
use crate::{RunError, Runtime, RuntimeOptions};

/// What an object file holds for each export.
#[repr(C)]
pub(super) struct Record {
    _entry: usize,
    descriptor: *const Descriptor,
    name: *const c_char,
}

/// What an object file holds once.
#[repr(C)]
pub(super) struct Descriptor {
    segment: *const u8,
    segment_bytes: usize,
    /// So many [`Import`]s follow.
    imports: usize,
}

#[repr(C)]
struct Import {
    name: *const c_char,
    address: *const c_void,
}

/// A front-end's part of the runtime that its object files are linked with.
pub trait Library: Sized + 'static {
    /// Called before a program's units run, with the note of its object file.
    fn start(note: &[u8]) -> Result<(Self, Hosts, RuntimeOptions), Diagnostic>;

    /// Called each time that an export has returned, to write out what is buffered.
    fn flush(&self) {}

    /// Reports what has ended the program, and gives the status with which the process exits.
    fn report(&self, runtime: &mut Runtime, error: RunError) -> u8 {
        self.flush();
        runtime.ending(&error, &Sources::new()).report(io::stderr())
    }
}

/// A program that has started on this thread. Its runtime is borrowed while it runs.
type Started<L> = (L, RefCell<Runtime>);

type Programs = Vec<(*const Descriptor, Rc<dyn Any>)>;

thread_local! {
    /// It has no destructor, so that C's own destructors can still use it.
    static STARTED: RefCell<ManuallyDrop<Programs>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
    static CLEAN_UP: CleanUp = const { CleanUp };
}

/// Drops the runtimes of a thread that ends. Those of the main thread stay, for `atexit` handlers.
struct CleanUp;

impl Drop for CleanUp {
    fn drop(&mut self) {
        // SAFETY: both calls only ask.
        #[cfg(target_os = "linux")]
        if unsafe { libc::gettid() != libc::getpid() } {
            drop(STARTED.with_borrow_mut(|all| std::mem::take(&mut **all)));
        }
    }
}

/// A call that C has made of a function in an [object file](crate::Program::object_file).
///
/// The runtime for such files is a crate of type `staticlib` that defines their entry:
///
/// ```
/// use midspan::host::Hosts;
/// use midspan::{Diagnostic, ExportCall, Library, RuntimeOptions};
///
/// struct Mine;
///
/// impl Library for Mine {
///     fn start(_note: &[u8]) -> Result<(Self, Hosts, RuntimeOptions), Diagnostic> {
///         Ok((Self, Hosts::new(), RuntimeOptions::new()))
///     }
/// }
///
/// #[unsafe(no_mangle)]
/// extern "C" fn mine_enter(call: &ExportCall) -> u64 {
///     // SAFETY: this front-end builds only programs that it has type-checked.
///     unsafe { call.answer::<Mine>() }
/// }
/// ```
#[derive(Debug)]
#[repr(transparent)]
pub struct ExportCall(Incoming);

fn give_up(error: &Diagnostic) -> ! {
    exit(Ending::refused(error, &Sources::new()).report(io::stderr()).into())
}

impl ExportCall {
    /// Calls the export, and gives the word that the entry must return.
    ///
    /// The first call on each thread makes a runtime and runs the program's units. An uncaught exception
    /// or a fault ends the process, as it ends an executable.
    ///
    /// # Safety
    /// The object file is from this version of Midspan, and its program is fit for [`Runtime::native`].
    pub unsafe fn answer<L: Library>(&self) -> u64 {
        // SAFETY: the token of such a call is the address of a record, whose name is a C string.
        let (descriptor, name) = unsafe {
            let record = &*(self.0.token() as *const Record);
            (record.descriptor, CStr::from_ptr(record.name).to_string_lossy())
        };
        let known = STARTED.with_borrow(|all| {
            Rc::clone(&all.iter().find(|it| std::ptr::eq(it.0, descriptor))?.1).downcast().ok()
        });
        // SAFETY: the caller's promise is passed on.
        let started: Rc<Started<L>> =
            known.unwrap_or_else(|| unsafe { start(descriptor) }.unwrap_or_else(|it| give_up(&it)));
        let (library, runtime) = &*started;
        let Ok(mut runtime) = runtime.try_borrow_mut() else {
            let in_leaf = || {
                give_up(&Diagnostic::new(
                    format!("`{name}` was called from a `c.leaf_call`"),
                    Span::NONE,
                ))
            };
            return self.0.call_export_in_caller(&name).unwrap_or_else(in_leaf);
        };
        match runtime.enter(|cx| self.0.call_export(cx, &name)) {
            Ok(word) => {
                library.flush();
                word
            }
            Err(unwind) => exit(library.report(&mut runtime, unwind.into()).into()),
        }
    }
}

/// # Safety
/// As for [`ExportCall::answer`].
unsafe fn start<L: Library>(descriptor: *const Descriptor) -> Result<Rc<Started<L>>, Diagnostic> {
    // SAFETY: a record points at a descriptor.
    let Descriptor { segment, segment_bytes, imports } = unsafe { descriptor.read() };
    let segment = std::ptr::slice_from_raw_parts(segment, segment_bytes);
    // SAFETY: the segment has been loaded with the object file.
    let executable = Executable::open(unsafe { segment::read_at(segment) })?;
    let executable =
        executable.ok_or_else(|| Diagnostic::new("the object file is damaged", Span::NONE))?;
    let (library, mut hosts, options) = L::start(executable.note())?;
    // SAFETY: the imports follow the descriptor, with the addresses that the linker found.
    let runtime = unsafe {
        for import in std::slice::from_raw_parts(descriptor.add(1).cast::<Import>(), imports) {
            hosts.c_function(&*CStr::from_ptr(import.name).to_string_lossy(), import.address);
        }
        Runtime::native(hosts, options)
    };
    let started = Rc::new((library, RefCell::new(runtime)));
    STARTED.with_borrow_mut(|all| all.push((descriptor, Rc::clone(&started) as Rc<dyn Any>)));
    // This fails only if the thread is ending already.
    _ = CLEAN_UP.try_with(|_| ());
    let mut runtime = started.1.borrow_mut();
    if let Err(error) = runtime.run(executable.program()) {
        exit(started.0.report(&mut runtime, error).into());
    }
    drop(runtime);
    Ok(started)
}
