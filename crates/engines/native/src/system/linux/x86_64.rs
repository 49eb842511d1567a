//! The trampolines for x86-64. Generated code has the context in `r15`.

use midspan_heap::Word;

use crate::convention::{Context, Reply};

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

/// Calls `code` from where the context is stopped, with the arguments among its words.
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
        ".irp n, 0,1,2,3,4,5,6,7",
        "movsd xmm\\n, [r15 + {words} + 48 + 8 * \\n]",
        ".endr",
        "call rax",
        "jmp {returned}";
        returned
    )
}

/// Leaves with the result of an outermost frame.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn returned() {
    trampoline!("movsd [r15 + {words} + 48], xmm0; xor edx, edx; jmp {leave}"; leave)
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
pub(super) unsafe extern "C" fn uncaught() {
    trampoline!("mov [r15 + {fp}], rbp; mov edx, 1; jmp {leave}"; leave)
}

/// The code that raises, which each module has a copy of, because a near call is much faster than a
/// far one. It follows its own length, and how far into it a fresh raise starts.
///
/// It goes to the innermost handler with the exception in `rdi`. The frames that it leaves are about
/// to be overwritten, so it notes them as `Trace::raise` and `Trace::push` would.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn raising() {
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

/// Tries the direct call of the `BoundHost` in `rdi`, which needs only the thread's stack. If there is
/// none, or it declines, goes on as [`exit`].
#[unsafe(naked)]
pub(super) unsafe extern "C" fn host() {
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
pub(super) unsafe extern "C" fn exit() {
    trampoline!("mov rcx, [rsp]; jmp {switch}"; switch)
}

/// Likewise, with no arguments, and saves what the service may change. The veneer has saved `rax`,
/// and generated code uses only the low half of a vector register.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn exit_keeping_registers() {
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
pub(super) unsafe extern "C" fn effect() {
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
pub(super) unsafe extern "C" fn go_on() {
    trampoline!("mov rax, rcx", take_up_fiber!();)
}

/// Makes code that has just been written safe to run. This processor sees to that by itself.
pub(super) fn publish(_: &[u8]) {}
