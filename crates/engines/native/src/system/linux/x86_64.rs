//! The assembly code between Rust and generated code on x86-64 Linux, and the mapping of memory.
//!
//! Generated code has the context in `r15`. The context has a copy of the nursery's bounds, which the
//! trampolines take from the heap and give back.

use std::arch::naked_asm;
use std::fs::File;
use std::io::{self, Write};
use std::mem::offset_of;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::Ordering::Relaxed;

use midspan_exec::Trace;
use midspan_heap::{Heap, Word};

use crate::convention::{Context, Handler, Reply, Service, Trampolines};
use crate::module::{Code, Sharing};
use crate::target::PAGE;

pub(crate) fn trampolines() -> Trampolines {
    let all: [unsafe extern "C" fn(); _] =
        [host, exit, exit_keeping_registers, uncaught, effect, returned, go_on];
    let [host, exit, exit_keeping_registers, uncaught, effect, returned, go_on] =
        all.map(|code| code as usize);
    Trampolines { host, exit, exit_keeping_registers, uncaught, effect, returned, go_on }
}

/// `naked_asm!` with the offsets that the trampolines use.
macro_rules! trampoline {
    ($($line:expr),+; $($name:ident),*) => {
        naked_asm!(
            "/* {pc} {fp} {sp} {handler} {host_sp} {heap} {trace} {words} {nursery} {top} {limit} */",
            "/* {start} {bytes} {exception} {len} {places} {most} {outer} {code} {its_fp} {decide} */",
            $($line,)+
            pc = const offset_of!(Context, stop.pc),
            fp = const offset_of!(Context, stop.fp),
            sp = const offset_of!(Context, stop.sp),
            handler = const offset_of!(Context, stop.handler),
            host_sp = const offset_of!(Context, host_sp),
            heap = const offset_of!(Context, lent.heap),
            trace = const offset_of!(Context, lent.trace),
            words = const offset_of!(Context, words),
            nursery = const offset_of!(Context, nursery),
            top = const Heap::LAYOUT.nursery_top,
            limit = const Heap::LAYOUT.nursery_limit,
            start = const Heap::LAYOUT.watched_start,
            bytes = const Heap::LAYOUT.watched_bytes,
            exception = const offset_of!(Trace, exception),
            len = const Trace::LEN,
            places = const Trace::PLACES,
            most = const Trace::CAPACITY,
            outer = const offset_of!(Handler, outer),
            code = const offset_of!(Handler, code),
            its_fp = const offset_of!(Handler, fp),
            decide = const offset_of!(Context, services) + 8 * Service::Effect as usize,
            $($name = sym $name,)*
        )
    };
}

macro_rules! take_nursery {
    () => {
        "mov rcx, [r15 + {heap}]
         mov rsi, [rcx + {top}]; mov [r15 + {nursery}], rsi
         mov rsi, [rcx + {limit}]; mov [r15 + {nursery} + 8], rsi
         mov rsi, [rcx + {start}]; mov [r15 + {nursery} + 16], rsi
         mov rsi, [rcx + {bytes}]; mov [r15 + {nursery} + 24], rsi"
    };
}

macro_rules! give_back_nursery {
    () => {
        "mov rcx, [r15 + {heap}]; mov r8, [r15 + {nursery}]; mov [rcx + {top}], r8"
    };
}

/// Calls `code` from where the context is stopped, with the integer arguments among its words.
///
/// # Safety
/// The context has been lent its core and heap, and `code` expects those arguments and gives one word.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn enter(context: *mut Context, code: Word) -> Reply {
    trampoline!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "mov r15, rdi; mov rax, rsi",
        "push qword ptr [r15 + {host_sp}]; mov [r15 + {host_sp}], rsp",
        take_nursery!(),
        "mov rsp, [r15 + {sp}]; mov rbp, [r15 + {fp}]",
        "mov rdi, [r15 + {words}]; mov rsi, [r15 + {words} + 8]; mov rdx, [r15 + {words} + 16]",
        "mov rcx, [r15 + {words} + 24]; mov r8, [r15 + {words} + 32]; mov r9, [r15 + {words} + 40]",
        "call rax",
        "jmp {returned}";
        returned
    )
}

/// Leaves with the result of an outermost frame.
#[unsafe(naked)]
unsafe extern "C" fn returned() {
    trampoline!("xor edx, edx; jmp {leave}"; leave)
}

/// Returns from the innermost [`enter`], with the reply that is in `rax` and `rdx`.
#[unsafe(naked)]
unsafe extern "C" fn leave() {
    trampoline!(
        give_back_nursery!(),
        "mov rsp, [r15 + {host_sp}]; pop qword ptr [r15 + {host_sp}]",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret";
    )
}

/// The handler of last resort, which has no frames under it.
#[unsafe(naked)]
unsafe extern "C" fn uncaught() {
    trampoline!("mov [r15 + {fp}], rbp; mov edx, 1; jmp {leave}"; leave)
}

/// The code that raises, which each module has a copy of, because a near call is much faster than a
/// far one. It follows its own length, and how far into it a fresh raise starts.
///
/// It goes to the innermost handler with the exception in `rdi`. The frames that it leaves are about
/// to be overwritten, so it notes them as `Trace::raise` and `Trace::push` would.
#[unsafe(naked)]
unsafe extern "C" fn raising() {
    trampoline!(
        ".long 9f - 2f, 3f - 2f",
        // To raise again: the exception that was last raised keeps its path.
        "2: mov rsi, [r15 + {trace}]; cmp [rsi + {exception}], rdi; jne 3f",
        "mov rdx, [rsi + {len}]; mov rcx, [r15 + {handler}]; mov r8, [rcx + {its_fp}]; add r8, rcx",
        "cmp rbp, r8; jne 4f; jmp 5f",
        // A fresh raise. The first few frames need no test of the trace's room.
        "3: mov rsi, [r15 + {trace}]; mov [rsi + {exception}], rdi",
        "mov rax, [rsp]; mov [rsi + {places}], rax",
        "mov rcx, [r15 + {handler}]; mov r8, [rcx + {its_fp}]; add r8, rcx",
        ".irp n, 1,2,3,4",
        "mov rax, [rbp + 8]; mov rbp, [rbp]; mov [rsi + {places} + 8 * \\n], rax",
        "mov edx, \\n + 1; cmp rbp, r8; je 5f",
        ".endr",
        "4: cmp edx, {most}; jae 5f",
        "mov rax, [rbp + 8]; mov rbp, [rbp]; mov [rsi + {places} + 8 * rdx], rax; inc edx",
        "cmp rbp, r8; jne 4b",
        "5: mov [rsi + {len}], rdx",
        "mov rax, [rcx + {outer}]; add rax, rcx; mov [r15 + {handler}], rax",
        "mov rax, rdi; mov rbp, r8; mov rsp, rcx",
        "jmp [rcx + {code}]",
        "9:";
    )
}

/// The code that raises an exception again, and how far into it the code for a fresh raise starts.
pub(crate) fn raise_code() -> (&'static [u8], usize) {
    let start = raising as *const [u32; 2];
    // SAFETY: the routine is laid out as it says.
    unsafe {
        let [bytes, fresh] = start.read_unaligned();
        (std::slice::from_raw_parts(start.add(1).cast(), bytes as usize), fresh as usize)
    }
}

/// Tries the direct call of the `BoundHost` in `rdi`, which needs only the thread's stack. If there is
/// none, or it declines, goes on as [`exit`].
#[unsafe(naked)]
unsafe extern "C" fn host() {
    trampoline!(
        "cmp qword ptr [rdi], 0; je {exit}",
        "mov rcx, rsp; mov rsp, [r15 + {host_sp}]",
        "push rcx; push rdi; push rax; push rax",
        "lea rsi, [r15 + {words}]",
        "call [rdi]",
        "test rdx, rdx; jnz 2f",
        "mov rsp, [rsp + 24]",
        "ret",
        "2: mov rax, [rsp]; mov rdi, [rsp + 16]; mov rsp, [rsp + 24]",
        "jmp {exit}";
        exit
    )
}

/// Calls the service in `rax` on the thread's stack, with the two arguments that it was given.
#[unsafe(naked)]
unsafe extern "C" fn exit() {
    trampoline!("mov rcx, [rsp]; jmp {switch}"; switch)
}

/// Likewise, with no arguments, and saves what the service may change. The veneer has saved `rax`,
/// and generated code uses only the low half of a vector register.
#[unsafe(naked)]
unsafe extern "C" fn exit_keeping_registers() {
    trampoline!(
        "push rcx; push rdx; push rsi; push rdi; push r8; push r9; push r10; push r11",
        "sub rsp, 128",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        "movsd [rsp + 8 * \\n], xmm\\n",
        ".endr",
        "mov rcx, [rsp + 128 + 8 * 9]",
        "call {switch}",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        "movsd xmm\\n, [rsp + 8 * \\n]",
        ".endr",
        "add rsp, 128",
        "pop r11; pop r10; pop r9; pop r8; pop rdi; pop rsi; pop rdx; pop rcx; pop rax",
        "ret";
        switch
    )
}

/// What both exits share. `rcx` is the return address into generated code.
#[unsafe(naked)]
unsafe extern "C" fn switch() {
    trampoline!(
        "mov [r15 + {pc}], rcx; mov [r15 + {fp}], rbp; mov [r15 + {sp}], rsp",
        give_back_nursery!(),
        "mov rsp, [r15 + {host_sp}]; mov rdx, r15",
        "call rax",
        take_nursery!(),
        "test rdx, rdx; jnz {leave}",
        // The stack may have moved.
        "mov rsp, [r15 + {sp}]; mov rbp, [r15 + {fp}]",
        "ret";
        leave
    )
}

/// Goes on with the fiber that the context is stopped in: calls `rax` in place of the call that the
/// fiber made, or gives the first word if `rax` is 0.
macro_rules! take_up_fiber {
    () => {
        "mov rsp, [r15 + {sp}]; mov rbp, [r15 + {fp}]
         pop r14; pop r13; pop r12; pop rbx
         mov rdi, [r15 + {words}]
         test rax, rax; jz 2f
         mov rsi, [r15 + {words} + 8]; mov rdx, [r15 + {words} + 16]
         jmp rax
         2: mov rax, rdi; ret"
    };
}

/// Has the core do an operation of effect handlers. Another fiber may go on afterwards, so the
/// registers that a callee must preserve stay on this one's stack.
#[unsafe(naked)]
unsafe extern "C" fn effect() {
    trampoline!(
        "mov rax, [rsp]; push rbx; push r12; push r13; push r14",
        "mov [r15 + {pc}], rax; mov [r15 + {fp}], rbp; mov [r15 + {sp}], rsp",
        "mov rax, [r15 + {heap}]; mov r9, [r15 + {nursery}]; mov [rax + {top}], r9",
        "mov rax, [r15 + {decide}]; mov rax, [rax + 8 * rdi]",
        "mov rsp, [r15 + {host_sp}]; mov rdi, r15",
        "call rax",
        take_nursery!(),
        "test rdx, rdx; jnz {leave}",
        take_up_fiber!();
        leave
    )
}

/// Like the end of [`effect`], with the code as the fourth argument.
#[unsafe(naked)]
unsafe extern "C" fn go_on() {
    trampoline!("mov rax, rcx", take_up_fiber!();)
}

/// Addresses that are set aside. They count as memory only once they are opened.
pub struct Mapping {
    start: usize,
    bytes: usize,
}

fn map(
    at: usize,
    bytes: usize,
    protection: i32,
    flags: i32,
    (file, start): (i32, u64),
) -> io::Result<usize> {
    // SAFETY: a fixed address is only ever that of a mapping of ours which holds nothing yet.
    match unsafe { libc::mmap(at as _, bytes, protection, flags, file, start as _) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start as usize),
    }
}

impl Mapping {
    pub(crate) fn reserve(bytes: usize) -> io::Result<Self> {
        let bytes = bytes.next_multiple_of(PAGE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        Ok(Self { start: map(0, bytes, libc::PROT_NONE, flags, (-1, 0))?, bytes })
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
        let first = range.start / PAGE * PAGE;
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

    /// Puts `code` at the start. Large code that is loaded again and again is in memory only once more.
    pub(crate) fn load_code(&self, code: &Code) -> io::Result<()> {
        const RUNNABLE: i32 = libc::PROT_READ | libc::PROT_EXEC;
        let file = match code {
            Code::Stored { file, start, .. } => Some((file, *start)),
            Code::Compiled { bytes, sharing, .. } => {
                let is_shared =
                    bytes.len() >= Sharing::MIN_BYTES && sharing.was_loaded.swap(true, Relaxed);
                let file = is_shared.then(|| sharing.file.get_or_init(|| in_memory(bytes).ok()));
                file.and_then(Option::as_ref).map(|file| (file, 0))
            }
        };
        let code = code.bytes();
        if let Some((file, start)) = file {
            let flags = libc::MAP_PRIVATE | libc::MAP_FIXED;
            return map(self.start, code.len(), RUNNABLE, flags, (file.as_raw_fd(), start))
                .map(drop);
        }
        self.open(0..code.len())?;
        // SAFETY: those pages have just been opened, and nothing else uses them.
        unsafe { code.as_ptr().copy_to_nonoverlapping(self.start as *mut u8, code.len()) };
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
        // SAFETY: the mapping is ours, and nothing uses it any more.
        unsafe { libc::munmap(self.start as *mut libc::c_void, self.bytes) };
    }
}
