//! Web pages that need no server. One sort shows the [`Stages`] of a program. On the other, a
//! *playground*, the visitor also edits the program and runs it.
//!
//! A playground holds the front-end and Midspan as a WebAssembly module. That is a binary crate, built
//! for `wasm32-unknown-unknown`, whose `main` calls [`serve`]:
//!
//! ```no_run
//! use midspan::playground::{Language, serve};
//!
//! fn main() -> std::process::ExitCode {
//!     let read = |sources: &_, file| midspan::lambda::parse(sources, file);
//!     serve(&[Language::new("lam", read, midspan::host::register_printers)])
//! }
//! ```
//!
//! [`page`] puts the module into a page, as `midspan explore --playground` does.

mod browser;
mod serve;
mod stages;

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use html_escape::{encode_double_quoted_attribute, encode_text};

pub use serve::{Language, serve};
pub use stages::Stages;

/// A playground for the WebAssembly `module`. It offers `examples`, each a file's name and its text.
pub fn page(
    module: &[u8],
    examples: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> String {
    let mut options = String::new();
    for (name, text) in examples {
        let (name, text) = (encode_text(&name), encode_double_quoted_attribute(&text));
        let _ = write!(options, "<option value=\"{text}\">{name}</option>");
    }
    let editor = format!(
        include_str!("editor.html"),
        options = options,
        module = BASE64_STANDARD.encode(module),
        request = include_str!("request.js"),
        script = include_str!("editor.js"),
    );
    fill(&editor, "")
}

fn fill(editor: &str, panes: &str) -> String {
    let template = include_str!("page.html").split("<!-- part -->");
    template.zip([editor, panes, ""]).flat_map(<[_; 2]>::from).collect()
}
