//! The trampolines for aarch64. Each does what its namesake for x86-64 does.
//!
//! Generated code has the context in `x21`, passes words from `x2` on, and catches an exception in
//! `x0`. It never uses `x16` or `x17` across a call, so the veneers have those to themselves.

use midspan_heap::Word;

use crate::convention::{Context, Reply};

macro_rules! take_nursery {
    () => {
        "ldr x9, [x21, #{heap}]
         ldr x10, [x9, #{top}]; ldr x11, [x9, #{limit}]; stp x10, x11, [x21, #{nursery}]
         ldr x10, [x9, #{start}]; ldr x11, [x9, #{bytes}]; stp x10, x11, [x21, #{nursery} + 16]"
    };
}

macro_rules! give_back_nursery {
    () => {
        "ldr x9, [x21, #{heap}]; ldr x10, [x21, #{nursery}]; str x10, [x9, #{top}]"
    };
}

/// Pushes what a callee must preserve, but for the frame pointer and the context, under the return address.
macro_rules! save_registers {
    () => {
        "stp x19, x20, [sp, #-144]!; stp x22, x23, [sp, #16]; stp x24, x25, [sp, #32]
         stp x26, x27, [sp, #48]; stp d8, d9, [sp, #64]; stp d10, d11, [sp, #80]
         stp d12, d13, [sp, #96]; stp d14, d15, [sp, #112]; stp x28, x30, [sp, #128]"
    };
}

macro_rules! restore_registers {
    () => {
        "ldp x22, x23, [sp, #16]; ldp x24, x25, [sp, #32]; ldp x26, x27, [sp, #48]
         ldp d8, d9, [sp, #64]; ldp d10, d11, [sp, #80]; ldp d12, d13, [sp, #96]
         ldp d14, d15, [sp, #112]; ldp x28, x30, [sp, #128]; ldp x19, x20, [sp], #144"
    };
}

/// Notes where the code is stopped, given its return address in `x30`, and moves to the thread's stack.
macro_rules! stop {
    () => {
        concat!(
            "mov x9, sp; str x30, [x21, #{pc}]; str x29, [x21, #{fp}]; str x9, [x21, #{sp}]\n",
            give_back_nursery!(),
            "\nldr x9, [x21, #{host_sp}]; mov sp, x9"
        )
    };
}

/// Moves to where the context is stopped. The stack may have moved since it stopped.
macro_rules! take_up_stack {
    () => {
        "ldr x9, [x21, #{sp}]; mov sp, x9; ldr x29, [x21, #{fp}]"
    };
}

/// Calls `code` from where the context is stopped, with the arguments among its words.
///
/// # Safety
/// The context has been lent its core and heap, and `code` expects those arguments and gives one word.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn enter(context: *mut Context, code: Word) -> Reply {
    trampoline!(
        save_registers!(),
        "stp x21, x29, [sp, #-32]!; mov x21, x0",
        "ldr x9, [x21, #{host_sp}]; str x9, [sp, #16]; mov x9, sp; str x9, [x21, #{host_sp}]",
        take_nursery!(),
        take_up_stack!(),
        "add x9, x21, #{words}; ldp x2, x3, [x9]; ldp x4, x5, [x9, #16]; ldp x6, x7, [x9, #32]",
        "ldp d0, d1, [x9, #48]; ldp d2, d3, [x9, #64]; ldp d4, d5, [x9, #80]; ldp d6, d7, [x9, #96]",
        "blr x1",
        "b {returned}";
        returned
    )
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn returned() {
    trampoline!("str d0, [x21, #{words} + 48]; mov x0, x2; mov x1, #0; b {leave}"; leave)
}

/// Returns from the innermost [`enter`], with the reply that is in `x0` and `x1`.
#[unsafe(naked)]
unsafe extern "C" fn leave() {
    trampoline!(
        give_back_nursery!(),
        "ldr x9, [x21, #{host_sp}]; mov sp, x9; ldr x9, [sp, #16]; str x9, [x21, #{host_sp}]",
        "ldp x21, x29, [sp], #32",
        restore_registers!(),
        "ret";
    )
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn uncaught() {
    trampoline!("str x29, [x21, #{fp}]; mov x1, #1; b {leave}"; leave)
}

/// The exception is in `x2`. `x9` is the trace, `x10` its length, `x11` the handler, and `x12` the handler's frame.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn raising() {
    trampoline!(
        ".long 9f - 2f, 3f - 2f",
        "2: ldr x9, [x21, #{trace}]; ldr x10, [x9, #{exception}]; cmp x10, x2; b.ne 3f",
        "ldr x10, [x9, #{len}]; b 4f",
        "3: ldr x9, [x21, #{trace}]; str x2, [x9, #{exception}]; str x30, [x9, #{places}]; mov x10, #1",
        "4: ldr x11, [x21, #{handler}]; ldr x12, [x11, #{its_fp}]; add x12, x12, x11",
        "add x13, x9, #{places}",
        "5: cmp x29, x12; b.eq 6f; cmp x10, #{most}; b.hs 6f",
        "ldp x29, x14, [x29]; str x14, [x13, x10, lsl #3]; add x10, x10, #1; b 5b",
        "6: str x10, [x9, #{len}]",
        "ldr x14, [x11, #{outer}]; add x14, x14, x11; str x14, [x21, #{handler}]",
        "ldr x14, [x11, #{code}]; mov x0, x2; mov x29, x12; mov sp, x11",
        "br x14",
        "9:";
    )
}

/// The `BoundHost` is in `x2`, and the service in `x16`.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn host() {
    trampoline!(
        "ldr x9, [x2]; cbz x9, 2f",
        "mov x10, sp; ldr x11, [x21, #{host_sp}]; sub sp, x11, #32",
        "stp x10, x30, [sp]; stp x2, x16, [sp, #16]",
        "mov x0, x2; add x1, x21, #{words}",
        "blr x9",
        "ldp x10, x30, [sp]; ldp x2, x16, [sp, #16]; mov sp, x10",
        "cbnz x1, 2f",
        "mov x2, x0; ret",
        "2: b {exit}";
        exit
    )
}

/// The service is in `x16`.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn exit() {
    trampoline!(
        "str x30, [sp, #-16]!",
        stop!(),
        "mov x0, x2; mov x1, x3; mov x2, x21",
        "blr x16",
        take_nursery!(),
        "cbnz x1, 2f",
        take_up_stack!(),
        "ldr x30, [sp], #16; mov x2, x0; ret",
        "2: b {leave}";
        leave
    )
}

/// Generated code uses only the low half of a vector register.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn exit_keeping_registers() {
    trampoline!(
        "sub sp, sp, #400; str x30, [sp, #384]",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        "str x\\n, [sp, #8 * \\n]",
        ".endr",
        ".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "str d\\n, [sp, #128 + 8 * \\n]",
        ".endr",
        stop!(),
        "mov x2, x21",
        "blr x16",
        take_nursery!(),
        "cbnz x1, 2f",
        take_up_stack!(),
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        "ldr x\\n, [sp, #8 * \\n]",
        ".endr",
        ".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "ldr d\\n, [sp, #128 + 8 * \\n]",
        ".endr",
        "ldr x30, [sp, #384]; add sp, sp, #400; ret",
        "2: b {leave}";
        leave
    )
}

/// Goes on with the fiber that the context is stopped in: calls `x0` in place of the call that the
/// fiber made, or gives the first word if `x0` is 0.
macro_rules! take_up_fiber {
    () => {
        concat!(
            take_up_stack!(),
            "\n",
            restore_registers!(),
            "\nadd x9, x21, #{words}; ldr x2, [x9]; cbz x0, 3f
             ldp x3, x4, [x9, #8]; br x0
             3: ret"
        )
    };
}

/// The operation is in `x2`.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn effect() {
    trampoline!(
        save_registers!(),
        stop!(),
        "ldr x16, [x21, #{decide}]; ldr x16, [x16, x2, lsl #3]",
        "mov x0, x21; mov x1, x3; mov x2, x4; mov x3, x5; mov x4, x6",
        "blr x16",
        take_nursery!(),
        "cbnz x1, 2f",
        take_up_fiber!(),
        "2: b {leave}";
        leave
    )
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn go_on() {
    trampoline!("mov x0, x5", take_up_fiber!();)
}

/// Makes code that has just been written safe to run. The processor fetches instructions through
/// a cache that does not see stores, so each core's must forget what those addresses held before.
pub(super) fn publish(code: &[u8]) {
    unsafe extern "C" {
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    let bounds = code.as_ptr_range();
    // SAFETY: the range is mapped.
    unsafe { __clear_cache(bounds.start, bounds.end) };
}
