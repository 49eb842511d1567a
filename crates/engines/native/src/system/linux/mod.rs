//! The assembly code between Rust and generated code on Linux, and the mapping of memory.
//!
//! A register points at the context. That has a copy of the nursery's bounds, which the trampolines take
//! from the heap and give back.

use crate::convention::Trampolines;

/// `naked_asm!` with the offsets that the trampolines use.
macro_rules! trampoline {
    ($($line:expr),+; $($name:ident),*) => {
        std::arch::naked_asm!(
            "/* {pc} {fp} {sp} {handler} {host_sp} {heap} {trace} {words} {nursery} {top} {limit} */",
            "/* {start} {bytes} {exception} {len} {places} {most} {outer} {code} {its_fp} {decide} */",
            $($line,)+
            pc = const std::mem::offset_of!(crate::convention::Context, stop.pc),
            fp = const std::mem::offset_of!(crate::convention::Context, stop.fp),
            sp = const std::mem::offset_of!(crate::convention::Context, stop.sp),
            handler = const std::mem::offset_of!(crate::convention::Context, stop.handler),
            host_sp = const std::mem::offset_of!(crate::convention::Context, host_sp),
            heap = const std::mem::offset_of!(crate::convention::Context, lent.heap),
            trace = const std::mem::offset_of!(crate::convention::Context, lent.trace),
            words = const std::mem::offset_of!(crate::convention::Context, words),
            nursery = const std::mem::offset_of!(crate::convention::Context, nursery),
            top = const midspan_heap::Heap::LAYOUT.nursery_top,
            limit = const midspan_heap::Heap::LAYOUT.nursery_limit,
            start = const midspan_heap::Heap::LAYOUT.watched_start,
            bytes = const midspan_heap::Heap::LAYOUT.watched_bytes,
            exception = const std::mem::offset_of!(midspan_exec::Trace, exception),
            len = const midspan_exec::Trace::LEN,
            places = const midspan_exec::Trace::PLACES,
            most = const midspan_exec::Trace::CAPACITY,
            outer = const std::mem::offset_of!(crate::convention::Handler, outer),
            code = const std::mem::offset_of!(crate::convention::Handler, code),
            its_fp = const std::mem::offset_of!(crate::convention::Handler, fp),
            decide = const std::mem::offset_of!(crate::convention::Context, services) + 8 * crate::convention::Service::Effect as usize,
            $($name = sym $name,)*
        )
    };
}

mod mapping;
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod processor;

pub(crate) use mapping::Mapping;
pub(crate) use processor::enter;
use processor::{effect, exit, exit_keeping_registers, go_on, host, raising, returned, uncaught};

pub(crate) fn trampolines() -> Trampolines {
    let all: [unsafe extern "C" fn(); _] =
        [host, exit, exit_keeping_registers, uncaught, effect, returned, go_on];
    let [host, exit, exit_keeping_registers, uncaught, effect, returned, go_on] =
        all.map(|code| code as usize);
    Trampolines { host, exit, exit_keeping_registers, uncaught, effect, returned, go_on }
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
