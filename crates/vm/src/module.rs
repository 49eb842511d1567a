//! Compiled code, with what loading, collecting and reporting need to know of it.
//!
//! A module holds no address, so any number of VMs on any threads can load it.

use midspan_base::{Arena, Name, Signature, Span, define_id};
use midspan_flambda::{Code, Origin, Program, Sig};
use midspan_runtime::Frame;

use crate::assembler::Reg;

define_id! {
    /// A host function, as one module calls it.
    pub(crate) struct HostId;
}

/// The bytecode and static data of a group of units. `Display` disassembles it.
#[derive(Debug)]
pub struct Module {
    pub(crate) code: Vec<u16>,
    pub(crate) relocations: Vec<(u32, Relocation)>,
    /// The program without its functions: the units, static data, names, signatures and origins.
    pub(crate) tables: Program,
    pub(crate) functions: Arena<Code, FunctionInfo>,
    /// By ascending offset.
    pub(crate) sites: Vec<Site>,
    pub(crate) hosts: Arena<HostId, HostCall>,
}

/// A field that depends on the VM that loads the code.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Relocation {
    Symbol(midspan_flambda::Symbol),
    Signature(Sig),
    Host(HostId),
}

#[derive(Debug)]
pub(crate) struct HostCall {
    pub(crate) name: Name,
    pub(crate) signature: Signature,
    /// One of the calls.
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) struct FunctionInfo {
    pub(crate) name: Option<Name>,
    pub(crate) origin: Origin,
    pub(crate) entry: u32,
    pub(crate) end: u32,
    /// When each register holds a value.
    pub(crate) values: Box<[(Interval, Reg)]>,
}

/// A step in the order in which a function's registers were allocated.
pub(crate) type Position = u32;

/// From a variable's definition to its last use.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Interval {
    pub(crate) start: Position,
    pub(crate) end: Position,
}

/// The code of one binding or terminator, which runs up to the next site.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub(crate) offset: u32,
    pub(crate) function: Code,
    pub(crate) position: Position,
    pub(crate) origin: Origin,
}

impl Module {
    /// The site whose code holds the unit at `offset`.
    pub(crate) fn site(&self, offset: u32) -> Site {
        self.sites[self.sites.partition_point(|site| site.offset <= offset) - 1]
    }

    /// The registers whose values outlast the operation at `site`. Its operands are its own care.
    pub(crate) fn roots(&self, site: Site) -> impl Iterator<Item = Reg> {
        let values = self.functions[site.function].values.iter();
        values
            .filter(move |(live, _)| live.start < site.position && site.position < live.end)
            .map(|&(_, reg)| reg)
    }

    /// The source-level frames at `site`: those that were inlined there, and then its function's.
    pub(crate) fn frames(&self, site: Site) -> impl Iterator<Item = Frame> {
        let function = &self.functions[site.function];
        let origins = std::iter::successors(Some(self.tables[site.origin]), |origin| {
            origin.inlined.map(|inlined| self.tables[inlined.call])
        });
        origins.map(move |origin| match origin.inlined {
            Some(inlined) => {
                Frame::new(inlined.callee.map(|name| self.tables[name].clone()), origin.span)
            }
            None => {
                Frame::new(function.name.clone(), origin.span.or(self.tables[function.origin].span))
            }
        })
    }
}
