//! Memory for code, its data, and stacks.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::module::Code;

/// Less code is copied, which spares a file descriptor.
const MIN_SHARED: usize = 256 << 10;

/// The size of this system's pages.
fn page() -> usize {
    // SAFETY: it only reads a number.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Addresses that are set aside. They count as memory only once they are opened.
pub struct Mapping {
    start: usize,
    bytes: usize,
    /// Otherwise they are part of the running executable.
    is_owned: bool,
}

fn map(at: usize, bytes: usize, protection: i32, flags: i32, file: i32) -> io::Result<usize> {
    // SAFETY: a fixed address is only ever that of a mapping of ours which holds nothing yet.
    match unsafe { libc::mmap(at as _, bytes, protection, flags, file, 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start as usize),
    }
}

impl Mapping {
    pub(crate) fn reserve(bytes: usize) -> io::Result<Self> {
        let bytes = bytes.next_multiple_of(page());
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        Ok(Self { start: map(0, bytes, libc::PROT_NONE, flags, -1)?, bytes, is_owned: true })
    }

    pub(crate) fn start(&self) -> usize {
        self.start
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    fn protect(&self, range: Range<usize>, protection: i32) -> io::Result<()> {
        const HUGE_PAGE: usize = 2 << 20;
        assert!(range.end <= self.bytes, "the range is within the mapping");
        let first = range.start / page() * page();
        let (start, bytes) = ((self.start + first) as *mut libc::c_void, range.end - first);
        // SAFETY: the range is ours, and keeps its contents.
        unsafe {
            if libc::mprotect(start, bytes, protection) != 0 {
                return Err(io::Error::last_os_error());
            }
            if bytes > HUGE_PAGE {
                // Only a hint: it saves page faults where the system honours it.
                libc::madvise(start, bytes, libc::MADV_HUGEPAGE);
            }
        }
        Ok(())
    }

    /// Makes the pages of `range` usable for data.
    pub(crate) fn open(&self, range: Range<usize>) -> io::Result<()> {
        self.protect(range, libc::PROT_READ | libc::PROT_WRITE)
    }

    /// Likewise, for pages that are all about to be written.
    pub(crate) fn open_to_fill(&self, range: Range<usize>) -> io::Result<()> {
        self.open(range.clone())?;
        let start = (self.start + range.start) as *mut libc::c_void;
        // SAFETY: the range is ours. This is only a hint, which takes all the page faults at once.
        unsafe { libc::madvise(start, range.len(), libc::MADV_POPULATE_WRITE) };
        Ok(())
    }

    /// At least `bytes` that start with `code`. The first load of an executable's program runs where the
    /// system has put it, which is where a debugger looks.
    pub(crate) fn with_code(code: &Code, bytes: usize) -> io::Result<Self> {
        static IS_TAKEN: AtomicBool = AtomicBool::new(false);
        if matches!(code, Code::Stored { .. }) && !IS_TAKEN.swap(true, Relaxed) {
            let start = code.bytes().as_ptr() as usize;
            return Ok(Self { start, bytes: bytes.next_multiple_of(page()), is_owned: false });
        }
        let mapping = Self::reserve(bytes)?;
        mapping.load_code(code).map(|()| mapping)
    }

    /// Large code that is loaded again and again is in memory only once more.
    fn load_code(&self, code: &Code) -> io::Result<()> {
        const RUNNABLE: i32 = libc::PROT_READ | libc::PROT_EXEC;
        if let Code::Compiled { bytes, sharing, .. } = code
            && bytes.len() >= MIN_SHARED
            && sharing.was_loaded.swap(true, Relaxed)
            && let Some(file) = sharing.file.get_or_init(|| in_memory(bytes).ok())
        {
            let flags = libc::MAP_PRIVATE | libc::MAP_FIXED;
            return map(self.start, bytes.len(), RUNNABLE, flags, file.as_raw_fd()).map(drop);
        }
        let code = code.bytes();
        self.open(0..code.len())?;
        // SAFETY: those pages have just been opened, and nothing else uses them.
        let copy = unsafe { std::slice::from_raw_parts_mut(self.start as *mut u8, code.len()) };
        copy.copy_from_slice(code);
        super::processor::publish(copy);
        self.protect(0..code.len(), RUNNABLE)
    }
}

/// A file of `contents` that is only in memory.
fn in_memory(contents: &[u8]) -> io::Result<File> {
    // SAFETY: the name is a C string, and a new descriptor has no other owner.
    let mut file = match unsafe { libc::memfd_create(c"midspan".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        // SAFETY: likewise.
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    file.write_all(contents).map(|()| file)
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if self.is_owned {
            // SAFETY: the mapping is ours, and nothing uses it any more.
            unsafe { libc::munmap(self.start as *mut libc::c_void, self.bytes) };
        }
    }
}
