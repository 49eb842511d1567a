//! Compiled code, with what loading, collecting and reporting need to know of it.

use midspan_base::{Arena, Id, Name, Span};
use midspan_exec::CallId;
use midspan_exec::manifest::{Address, Manifest};
use midspan_flambda::{Code, RootMap, RootMaps, RootNode};

use crate::assembler::Reg;

/// The bytecode and static data of a group of units.
#[derive(Debug)]
pub struct Module {
    pub(crate) code: Vec<u16>,
    /// The fields that hold an address once the code is loaded.
    pub(crate) relocations: Vec<(u32, Address)>,
    pub(crate) functions: Arena<Code, FunctionInfo>,
    /// By ascending offset.
    pub(crate) sites: Vec<Site>,
    pub(crate) manifest: Manifest,
}

#[derive(Debug)]
pub(crate) struct FunctionInfo {
    pub(crate) name: Option<Name>,
    pub(crate) span: Span,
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
    pub(crate) call: CallId,
    pub(crate) span: Span,
}

impl Module {
    /// The site whose code holds the unit at `offset`.
    pub(crate) fn site(&self, offset: u32) -> Site {
        self.sites[self.sites.partition_point(|site| site.offset <= offset) - 1]
    }

    /// The site of a frame that is stopped this many bytes into the code.
    pub(crate) fn site_before(&self, bytes: usize) -> Site {
        self.site((bytes / size_of::<u16>() - 1) as u32)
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
}

impl midspan_exec::Module for Module {
    fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    fn entry(&self, function: usize) -> usize {
        let entry = self.functions.get(Code::new(function)).map(|it| it.entry as usize);
        entry.unwrap_or(self.code.len()) * size_of::<u16>()
    }

    fn call_at(&self, offset: usize) -> Option<CallId> {
        Some(self.site_before(offset).call)
    }
}
