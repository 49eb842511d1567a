//! The static library that an object file from `midspan build --object` is linked with. The command's own
//! crate defines its one entry.

extern crate midspan_cli;
