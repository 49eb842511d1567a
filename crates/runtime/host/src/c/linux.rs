//! Finding C functions on Linux, and the code through which C calls the program.

use std::ffi::{OsStr, c_void};
use std::io;
use std::sync::LazyLock;

pub(super) use libloading::os::unix::Library;

use super::callback::{MAX_CALLBACKS, called};

pub(super) const SUPPORTED: bool = true;
/// How many integers C passes in registers.
pub(super) const INT_REGISTERS: usize = if cfg!(target_arch = "aarch64") { 8 } else { 6 };
pub(super) const STUB_BYTES: usize = if cfg!(target_arch = "aarch64") { 8 } else { 16 };

/// # Safety
/// The library's initialisers are sound.
pub(super) unsafe fn open(name: &OsStr) -> io::Result<Library> {
    // SAFETY: the caller's promise is passed on.
    unsafe { Library::open(Some(name), libloading::os::unix::RTLD_NOW) }.map_err(io::Error::other)
}

/// The address of `symbol` in the first of `libraries` that has it, or else in the process or in `libm`.
pub(super) fn find(symbol: &str, libraries: &[&Library]) -> Option<usize> {
    // SAFETY: it is a part of the C library.
    static MATHS: LazyLock<Option<Library>> =
        LazyLock::new(|| unsafe { open("libm.so.6".as_ref()) }.ok());
    let look = |library: &Library| {
        // SAFETY: the symbol is taken only as an address.
        let address = unsafe { library.get::<*const c_void>(symbol.as_bytes()) };
        Some(*address.ok()? as usize).filter(|&it| it != 0)
    };
    let given = libraries.iter().copied().find_map(look);
    given.or_else(|| look(&Library::this())).or_else(|| look(MATHS.as_ref()?))
}

/// The stubs of callbacks, two numbers that say where the entry code is, and that code.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn code() {
    std::arch::naked_asm!(
        ".set midspan_stub, 0",
        ".rept {count}",
        // `mov r10d, number` and a long `jmp`, as bytes so that all have one size.
        ".byte 0x41, 0xba; .long midspan_stub; .byte 0xe9; .long 2f - . - 4; .fill 5, 1, 0xcc",
        ".set midspan_stub, midspan_stub + 1",
        ".endr",
        ".long 3f - 4f, 4f - .",
        "2: lea r11, [rip + {called}]",
        "4: push rbp; mov rbp, rsp",
        "push r9; push r8; push rcx; push rdx; push rsi; push rdi; sub rsp, 64",
        ".irp n, 0,1,2,3,4,5,6,7",
        "movsd [rsp + 8 * \\n], xmm\\n",
        ".endr",
        "lea rax, [rbp + 16]; push rax; push r10",
        "mov rdi, rsp; call r11",
        "movq xmm0, rax; leave; ret",
        "3:",
        count = const MAX_CALLBACKS,
        called = sym called,
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn code() {
    std::arch::naked_asm!(
        ".set midspan_stub, 0",
        ".rept {count}",
        "mov x9, #midspan_stub; b 2f",
        ".set midspan_stub, midspan_stub + 1",
        ".endr",
        ".long 3f - 4f, 4f - .",
        "2: adrp x10, {called}; add x10, x10, :lo12:{called}",
        "4: mov x11, sp; stp x29, x30, [sp, #-16]!; mov x29, sp",
        "stp x9, x11, [sp, #-144]!",
        "stp d0, d1, [sp, #16]; stp d2, d3, [sp, #32]; stp d4, d5, [sp, #48]; stp d6, d7, [sp, #64]",
        "stp x0, x1, [sp, #80]; stp x2, x3, [sp, #96]; stp x4, x5, [sp, #112]; stp x6, x7, [sp, #128]",
        "mov x0, sp; blr x10",
        "fmov d0, x0; mov sp, x29; ldp x29, x30, [sp], #16; ret",
        "3:",
        count = const MAX_CALLBACKS,
        called = sym called,
    )
}

/// The address of the first stub.
pub(super) fn stubs() -> usize {
    code as *const () as usize
}

/// Code that C can call with any signature, wherever it is copied to. It saves the call as an
/// [`Incoming`](super::Incoming), passes that to a function, and returns the word which that gives.
///
/// It finds the token in `r10` and the function in `r11`, or on aarch64 in `x9` and `x10`.
pub fn entry_code() -> &'static [u8] {
    let numbers = (stubs() + MAX_CALLBACKS * STUB_BYTES) as *const u32;
    // SAFETY: after the stubs come the code's length, and its distance from that second number.
    unsafe {
        let [length, distance] = numbers.cast::<[u32; 2]>().read_unaligned();
        std::slice::from_raw_parts(
            numbers.add(1).cast::<u8>().add(distance as usize),
            length as usize,
        )
    }
}
