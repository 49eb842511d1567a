//! Compiled code, with what loading, collecting and reporting need to know of it.
//!
//! A module holds no address, so any number of VMs on any threads can load it.

use midspan_base::{Arena, Id, Name};
use midspan_flambda::{Code, NameId, Origin, Program, RootMap, RootMaps, RootNode, Sig};
use midspan_runtime::{Frame, HostId, Manifest};

use crate::assembler::Reg;

/// The bytecode and static data of a group of units.
#[derive(Debug)]
pub struct Module {
    pub(crate) code: Vec<u16>,
    pub(crate) relocations: Vec<(u32, Relocation)>,
    /// The program without its functions: the units, static data, names, signatures and origins.
    pub(crate) tables: Program,
    pub(crate) functions: Arena<Code, FunctionInfo>,
    /// By ascending offset.
    pub(crate) sites: Vec<Site>,
    pub(crate) manifest: Manifest,
}

/// A field that depends on the VM that loads the code.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Relocation {
    Symbol(midspan_flambda::Symbol),
    Signature(Sig),
    Host(HostId),
}

#[derive(Debug)]
pub(crate) struct FunctionInfo {
    pub(crate) name: Option<NameId>,
    pub(crate) origin: Origin,
    pub(crate) entry: u32,
    pub(crate) end: u32,
    /// The table of its sites' root maps.
    pub(crate) roots: Box<[RootNode]>,
}

/// The code of one binding or terminator, which runs up to the next site.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub(crate) offset: u32,
    pub(crate) function: Code,
    pub(crate) roots: Option<RootMap>,
    pub(crate) origin: Origin,
}

impl Module {
    /// All of the module but its code.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The site whose code holds the unit at `offset`.
    pub(crate) fn site(&self, offset: u32) -> Site {
        self.sites[self.sites.partition_point(|site| site.offset <= offset) - 1]
    }

    /// The registers whose values outlast the operation at `site`. Its operands are its own care.
    pub(crate) fn roots(&self, site: Site) -> Vec<Reg> {
        let (table, mut roots) = (&self.functions[site.function].roots, Vec::new());
        if let Some(map) = site.roots {
            let node = |back| table[map.index() - back as usize];
            RootMaps::for_each(&node, &mut |word| roots.push(Reg(word)));
        }
        roots
    }

    /// The source-level frames at `site`: those that were inlined there, and then its function's.
    pub(crate) fn frames(&self, site: Site) -> impl Iterator<Item = Frame> {
        let function = &self.functions[site.function];
        let frames = self.tables.frames(site.origin, (function.name, function.origin));
        frames.map(|(name, span)| Frame::new(self.name(name), span))
    }

    pub(crate) fn name(&self, name: Option<NameId>) -> Option<Name> {
        name.map(|name| self.tables[name].clone())
    }
}
