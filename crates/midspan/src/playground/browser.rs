//! What a module and its page say to each other. `request.js` is the other side.

use std::io::{self, Write};

/// A text that the page has for the module.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum Input {
    /// `explore` or `run`.
    Request,
    Name,
    Source,
}

/// Where the module writes.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum Channel {
    Output,
    Errors,
    Panes,
}

#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
#[link(wasm_import_module = "midspan")]
unsafe extern "C" {
    safe fn length(input: Input) -> usize;
    /// Writes that many bytes.
    fn receive(input: Input, start: *mut u8);
    fn send(channel: Channel, start: *const u8, length: usize);
}

#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
impl Input {
    pub(super) fn read(self) -> Option<String> {
        let mut bytes = vec![0; length(self)];
        // SAFETY: there is room for the input.
        unsafe { receive(self, bytes.as_mut_ptr()) };
        String::from_utf8(bytes).ok()
    }
}

#[cfg(not(target_family = "wasm"))]
impl Input {
    pub(super) fn read(self) -> Option<String> {
        None
    }
}

impl Write for Channel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(target_family = "wasm")]
        #[allow(unsafe_code)]
        // SAFETY: the page only reads the bytes.
        unsafe {
            send(*self, bytes.as_ptr(), bytes.len());
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
