//! What the runtime needs to know of a program besides its code, as plain data with no address in it.
//!
//! A loaded program's **data** is its static objects, followed by a **link table**: one word for each
//! export and host function that the code names, which the runtime fills with its address, and one for
//! each inline cache.

use midspan_base::{Diagnostic, External, Hint, Name, Signature, Span};
use midspan_heap::{Part, Word};
use midspan_host::{BoundHost, Hosts};

use crate::Calls;

/// All of a program but its code.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Manifest {
    /// The static objects, end to end. There is at least one.
    pub objects: Vec<[u8; size_of::<Word>()]>,
    /// The words of `objects` that hold the index of another word, and are to point at it.
    pub pointers: Vec<usize>,
    /// The words of `objects` that hold the index of a function, and are to point at its code.
    pub entries: Vec<usize>,
    /// What each word of the link table points at.
    pub links: Vec<Link>,
    /// How many functions the program has.
    pub functions: usize,
    /// For each function, the functions, objects and exports that its code names.
    pub uses: Vec<Vec<Part>>,
    /// The units, in the order in which they run.
    pub units: Vec<Unit>,
    /// The signatures that the code uses.
    pub signatures: Vec<Signature>,
    /// What backtraces say of the code.
    pub calls: Calls,
    /// Present if the code reads or writes raw memory.
    pub raw_memory: Option<RawUse>,
}

/// An operation on raw memory.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RawUse {
    /// Where it is written.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub span: Span,
}

/// How code gets an address, given the index of a word of the data.
#[derive(Clone, Copy, Debug)]
pub enum Address {
    /// It is the address of that word, where a static object or an inline cache starts.
    Object(usize),
    /// It is in that word, which is part of the link table.
    Linked(usize),
}

/// Something that a runtime finds by name.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Link {
    /// A block whose one field is the value of a unit. The unit is named if an earlier program ran it.
    Export(Option<Name>),
    /// A [`BoundHost`].
    Host(HostCall),
    /// Nothing: the word is an inline cache, which starts as 0.
    Cache,
}

/// How some calls use a host function.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct HostCall {
    /// The function.
    pub callee: External,
    /// What they pass and expect.
    pub signature: Signature,
    /// What they take the result to be.
    pub hint: Hint,
    /// One of the calls.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub span: Span,
}

/// Code that runs once, when the program is loaded.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Unit {
    /// What its export is called, unless only this program sees it.
    pub name: Option<Name>,
    /// The index of the function that gives its value.
    pub function: usize,
    /// The index of its export among the links.
    pub export: usize,
}

impl HostCall {
    pub(crate) fn bind(&self, hosts: &Hosts) -> Result<BoundHost, Diagnostic> {
        let bound = hosts.bind(&self.callee, &self.signature, self.hint);
        bound.map_err(|why| Diagnostic::new(why, self.span))
    }
}

impl Manifest {
    /// Reports a host function that the program calls and `hosts` cannot supply, or a use of C that they
    /// do not allow.
    pub fn check_hosts(&self, hosts: &Hosts) -> Result<(), Diagnostic> {
        self.check_raw_memory(hosts)?;
        self.host_calls().try_for_each(|call| call.bind(hosts).map(drop))
    }

    pub(crate) fn check_raw_memory(&self, hosts: &Hosts) -> Result<(), Diagnostic> {
        let check = |RawUse { span }| {
            hosts.raw_memory().map(drop).map_err(|why| Diagnostic::new(why, span))
        };
        self.raw_memory.map_or(Ok(()), check)
    }

    /// All that the program calls outside itself.
    pub fn host_calls(&self) -> impl Iterator<Item = &HostCall> {
        self.links.iter().filter_map(|link| match link {
            Link::Host(call) => Some(call),
            Link::Export(_) | Link::Cache => None,
        })
    }
}
