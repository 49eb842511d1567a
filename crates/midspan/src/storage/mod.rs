//! Separate compilation, stored units and programs, and a cache that is keyed by content.
//!
//! A unit that is compiled alone has a *summary*: the ints and the small functions in its export. The
//! units that import it inline those functions, and call all others through the export.
//!
//! A stored file holds optimised Flambda and no machine code, so it runs on any machine and any engine.
//! Reading one validates it. Whatever its bytes are, it cannot corrupt memory on a checked engine.
//!
//! ```
//! use midspan::host::Hosts;
//! use midspan::storage::Stored;
//! use midspan::{Compiler, Options, Runtime, Sources, lambda};
//!
//! let mut sources = Sources::new();
//! let file = sources.add("double.lam", "(unit double (fn (x) (int.add x x)))");
//! let mut compiler = Compiler::new(Options::new().separate(true));
//! compiler.add(&lambda::parse(&sources, file)?)?;
//! let bytes = compiler.store_units(&sources, b"")?;
//!
//! // Later, and perhaps on another machine:
//! let mut sources = Sources::new();
//! let file = sources.add("main.lam", "(unit main (apply (import double) 21))");
//! let mut compiler = Compiler::new(Options::new());
//! compiler.add_stored(Stored::read("double.msu", &bytes, &mut sources)?)?;
//! compiler.add(&lambda::parse(&sources, file)?)?;
//!
//! let mut runtime = Runtime::new(Hosts::new());
//! runtime.run(&compiler.compile()?)?;
//! assert_eq!(runtime.export::<i64>("main")?, 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
mod files;
mod parts;
mod stored;

pub use cache::{Cache, Digest};
pub(crate) use parts::Parts;
pub use stored::Stored;

fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("it is plain data")
}
