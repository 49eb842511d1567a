//! Tells Valgrind's Memcheck which words of the heap's spaces hold nothing.
//!
//! It sees a space only as one large mapping, and would otherwise miss a read through a stale pointer.
//! These are its client requests, which do nothing outside Valgrind. A release build leaves them out.

use std::ops::Range;

use crate::Word;

/// The requests of `memcheck.h`, which are numbered from the letters `MC`.
#[derive(Clone, Copy)]
enum Request {
    NoAccess = 0x4d43_0000,
    Undefined = 0x4d43_0001,
}

/// Nothing may read or write `words`.
#[inline(always)]
pub(crate) fn forbidden(words: Range<*mut Word>) {
    request(Request::NoAccess, words);
}

/// Nothing may depend on what `words` hold until they have been written.
#[inline(always)]
pub(crate) fn unwritten(words: Range<*mut Word>) {
    request(Request::Undefined, words);
}

#[cfg(all(debug_assertions, target_arch = "x86_64"))]
#[inline(always)]
fn request(request: Request, words: Range<*mut Word>) {
    let (start, end) = (words.start as u64, words.end as u64);
    let arguments = [request as u64, start, end - start, 0, 0, 0];
    // SAFETY: the rotations add up to two whole turns, so only the flags change. Valgrind takes the
    // sequence as a request, reads it at `rax`, and answers in `rdx`.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") arguments.as_ptr(),
            inout("rdx") 0u64 => _,
            options(nostack),
        );
    }
}

#[cfg(not(all(debug_assertions, target_arch = "x86_64")))]
#[inline(always)]
fn request(_: Request, _: Range<*mut Word>) {}
