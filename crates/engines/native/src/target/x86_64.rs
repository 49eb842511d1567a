//! All that is particular to x86-64 Linux: registers, frames, trampolines and the stack's mapping.
//!
//! Generated code runs on a stack of its own, with the nursery's top in `r15`. Rust runs on the
//! thread's stack, and finds that top in the heap.

use std::arch::naked_asm;
use std::io;
use std::mem::offset_of;

use midspan_runtime::{Heap, Word};

use crate::convention::{ServiceFn, State, Stop};

pub(crate) const SUPPORTED: bool = true;
pub(crate) const TRIPLE: &str = "x86_64-unknown-linux-gnu";
/// The registers in which Cranelift's `tail` convention passes arguments.
pub(crate) const INT_REGISTERS: usize = 6;
pub(crate) const FLOAT_REGISTERS: usize = 8;
/// Fills the gaps between functions: `int3`.
pub(crate) const PADDING: u8 = 0xcc;
pub(crate) const VENEER_BYTES: usize = 48;

/// The return address and the caller's frame pointer of the frame at `fp`.
///
/// # Safety
/// `fp` is a frame of generated code.
#[inline(always)]
pub(crate) unsafe fn caller(fp: usize) -> (usize, usize) {
    // SAFETY: a frame starts with these two words.
    let [fp, pc] = unsafe { *(fp as *const [usize; 2]) };
    (pc, fp)
}

/// The code through which one runtime's functions call `service`: it puts the state in `r11` and
/// the service in `rax`, and jumps to a trampoline.
pub(crate) fn veneer(state: *mut State, service: ServiceFn, keeps_registers: bool) -> Vec<u8> {
    const PUSH_R11_RAX: &[u8] = &[0x41, 0x53, 0x50];
    const MOV_R11: &[u8] = &[0x49, 0xbb];
    const MOV_RAX: &[u8] = &[0x48, 0xb8];
    const JMP_TO_NEXT_WORD: &[u8] = &[0xff, 0x25, 0, 0, 0, 0];
    let (start, trampoline): (&[u8], unsafe extern "C" fn()) =
        if keeps_registers { (PUSH_R11_RAX, exit_keeping_registers) } else { (&[], exit) };
    let [state, service, trampoline] =
        [state as usize, service as usize, trampoline as usize].map(usize::to_le_bytes);
    [start, MOV_R11, &state, MOV_RAX, &service, JMP_TO_NEXT_WORD, &trampoline].concat()
}

/// `naked_asm!` with the offsets that the trampolines use.
macro_rules! trampoline {
    ($($line:literal,)+ $($name:ident = sym $function:ident,)*) => {
        naked_asm!(
            "/* {pc} {fp} {sp} {host_sp} {heap} {words} {top} */",
            $($line,)+
            pc = const offset_of!(State, stop.pc),
            fp = const offset_of!(State, stop.fp),
            sp = const offset_of!(State, stop.sp),
            host_sp = const offset_of!(State, host_sp),
            heap = const offset_of!(State, lent.heap),
            words = const offset_of!(State, words),
            top = const Heap::LAYOUT.nursery_top,
            $($name = sym $function,)*
        )
    };
}

/// Calls `code` on the stack at `sp`, with the integer arguments that are in the state's words.
///
/// # Safety
/// The state has its machine and heap, `sp` is aligned and has room, and `code` expects those
/// arguments and gives one word.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn enter(state: *mut State, code: Word, sp: usize) -> Word {
    trampoline!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "push qword ptr [rdi + {host_sp}]",
        "mov [rdi + {host_sp}], rsp",
        "mov rsp, rdx",
        "push rdi; push rdi",
        "mov r11, rdi; mov rax, rsi",
        "mov r15, [r11 + {heap}]; mov r15, [r15 + {top}]",
        "mov rdi, [r11 + {words}]; mov rsi, [r11 + {words} + 8]; mov rdx, [r11 + {words} + 16]",
        "mov rcx, [r11 + {words} + 24]; mov r8, [r11 + {words} + 32]; mov r9, [r11 + {words} + 40]",
        "call rax",
        "pop r11",
        "mov rcx, [r11 + {heap}]; mov [rcx + {top}], r15",
        "jmp {leave}",
        leave = sym leave,
    )
}

/// Returns from the innermost [`enter`], given the state in `r11`.
#[unsafe(naked)]
unsafe extern "C" fn leave() {
    trampoline!(
        "mov rsp, [r11 + {host_sp}]",
        "pop qword ptr [r11 + {host_sp}]",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
    )
}

/// Where a service diverts code that stopped at `stop`, to drop all its frames.
pub(crate) fn way_out(stop: Stop) -> Stop {
    Stop { pc: leave as unsafe extern "C" fn() as usize, ..stop }
}

/// Calls the service in `rax` on the thread's stack, with the two arguments that it was given.
#[unsafe(naked)]
unsafe extern "C" fn exit() {
    trampoline!("mov rcx, [rsp]", "jmp {switch}", switch = sym switch,)
}

/// Likewise, with no arguments, and saves what the service may change. The veneer has saved two
/// registers, and generated code uses only the low half of a vector register.
#[unsafe(naked)]
unsafe extern "C" fn exit_keeping_registers() {
    trampoline!(
        "push rcx; push rdx; push rsi; push rdi; push r8; push r9; push r10",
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
        "pop r10; pop r9; pop r8; pop rdi; pop rsi; pop rdx; pop rcx; pop rax; pop r11",
        "ret",
        switch = sym switch,
    )
}

/// What both exits share. `rcx` is the return address into generated code.
#[unsafe(naked)]
unsafe extern "C" fn switch() {
    trampoline!(
        "mov [r11 + {pc}], rcx; mov [r11 + {fp}], rbp; mov [r11 + {sp}], rsp",
        "mov rcx, [r11 + {heap}]; mov [rcx + {top}], r15",
        "mov rsp, [r11 + {host_sp}]",
        "push r11; push r11",
        "mov rdx, r11",
        "call rax",
        "pop r11",
        "mov r15, [r11 + {heap}]; mov r15, [r15 + {top}]",
        "mov rsp, [r11 + {sp}]",
        "test rdx, rdx; jnz 2f",
        "ret",
        "2: mov rbp, [r11 + {fp}]",
        "jmp [r11 + {pc}]",
    )
}

/// Addresses that are set aside for a stack. They count as memory only once they are opened.
pub(crate) struct Reservation {
    start: usize,
    bytes: usize,
}

impl Reservation {
    const PAGE: usize = 4096;
    const HUGE_PAGE: usize = 2 << 20;

    pub(crate) fn new(bytes: usize) -> io::Result<Self> {
        let bytes = bytes.next_multiple_of(Self::PAGE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping touches nothing else.
        match unsafe { libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_NONE, flags, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self { start: start as usize, bytes }),
        }
    }

    pub(crate) fn end(&self) -> usize {
        self.start + self.bytes
    }

    /// Makes the last `bytes` usable.
    pub(crate) fn open(&mut self, bytes: usize) -> io::Result<()> {
        let bytes = bytes.next_multiple_of(Self::PAGE);
        assert!(bytes <= self.bytes, "a stack stays within its reservation");
        let start = (self.end() - bytes) as *mut libc::c_void;
        // SAFETY: the range is ours, and keeps its contents.
        unsafe {
            if libc::mprotect(start, bytes, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                return Err(io::Error::last_os_error());
            }
            if bytes > Self::HUGE_PAGE {
                // Only a hint: it saves page faults where the system honours it.
                libc::madvise(start, bytes, libc::MADV_HUGEPAGE);
            }
        }
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and nothing runs on it any more.
        unsafe { libc::munmap(self.start as *mut libc::c_void, self.bytes) };
    }
}
