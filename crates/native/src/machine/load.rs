//! Loading a module: linking it by name, and relocating a copy of its code.

use std::sync::Arc;

use memmap2::{Mmap, MmapMut};
use midspan_base::{Diagnostic, Id, Signature, Span};
use midspan_flambda::{Code, Symbol};
use midspan_runtime::{Heap, HostFunction, Initialiser, Linked, Word};

use super::{Machine, services};
use crate::module::{Module, Offset, Relocation};
use crate::target;

/// A module's code, as one runtime has relocated it.
pub(super) struct Image {
    code: Mmap,
    pub(super) module: Arc<Module>,
    /// The code points at these.
    _hosts: Vec<(HostFunction, Signature)>,
}

impl Image {
    fn address(&self, offset: Offset) -> Word {
        Word::pointer(&self.code[offset as usize])
    }

    /// The stub that applies any callee to any arguments.
    pub(super) fn generic(&self) -> Word {
        self.address(self.module.tables.generic)
    }

    /// The stub that forces a thunk.
    pub(super) fn force(&self) -> Word {
        self.address(self.module.tables.force)
    }
}

impl Machine {
    /// Links `module` to the host functions and to the units that have run. The machine is idle.
    pub(crate) fn load(
        &mut self,
        heap: &mut Heap,
        module: &Arc<Module>,
    ) -> Result<Vec<Initialiser>, Diagnostic> {
        let refused = |error| Diagnostic::new(format!("cannot map the code: {error}"), Span::NONE);
        let tables = &module.tables;
        let mut code = MmapMut::map_anon(module.code.len()).map_err(refused)?;
        code.copy_from_slice(&module.code);
        let start = code.as_ptr() as usize;
        let entry = |code: Code| Word((start + tables.entries[code.index()] as usize) as u64);
        // SAFETY: those are the entries of the code, which is relocated in place.
        let Linked { statics, hosts, units } =
            unsafe { tables.manifest.link(heap, &self.hosts, start..start + code.len(), entry) }?;
        let signatures: Vec<_> =
            tables.signatures.iter().map(|known| self.signatures.intern(known)).collect();
        let mut patch = |offset: Offset, bytes: &[u8]| {
            code[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        };
        for &(offset, relocation) in &tables.relocations {
            let word = match relocation {
                Relocation::State => Word::pointer(self.state()),
                Relocation::Heap => Word::pointer(heap),
                Relocation::Static(symbol) => statics[Symbol::new(symbol as usize)],
                Relocation::Signature(signature) => Word(signatures[signature as usize].0),
                Relocation::Host(host) => Word::pointer(&hosts[host as usize]),
            };
            patch(offset, &word.0.to_ne_bytes());
        }
        for &(offset, service) in &tables.veneers {
            let function = services::function(service);
            patch(offset, &target::veneer(self.state(), function, service.keeps_registers()));
        }
        let code = code.make_exec().map_err(refused)?;
        self.sites.extend(tables.sites.iter().map(|&(at, site)| (start + at as usize, site)));
        self.stack.allow_frame(tables.largest_frame as usize);
        let place = self.images.partition_point(|other| other.code.as_ptr() < code.as_ptr());
        self.images.insert(place, Image { code, module: Arc::clone(module), _hosts: hosts });
        Ok(units)
    }

    /// The module of the code that `pc` is in.
    pub(super) fn module_at(&self, pc: usize) -> &Module {
        let after = self.images.partition_point(|image| (image.code.as_ptr() as usize) < pc);
        &self.images[after - 1].module
    }
}
