//! Loading a module: linking it by name, and relocating a copy of its code.

use std::sync::Arc;

use memmap2::{Mmap, MmapMut};
use midspan_base::{Diagnostic, Id, Span};
use midspan_flambda::{Code, Symbol};
use midspan_runtime::{BoundHost, Heap, Linked, Units, Word};

use super::frames::Sites;
use super::{Machine, services};
use crate::module::{Module, Offset, Relocation, Site};
use crate::target;

/// A module's code, as one runtime has relocated it.
pub(super) struct Image {
    code: Mmap,
    pub(super) module: Arc<Module>,
    /// The code points at these.
    _hosts: Vec<BoundHost>,
}

impl Image {
    fn address(&self, offset: Offset) -> Word {
        Word::pointer(&self.code[offset as usize])
    }

    /// Its sites, by return address.
    fn sites(&self) -> impl Iterator<Item = (usize, Site)> {
        let start = self.code.as_ptr() as usize;
        self.module.tables.sites.iter().map(move |&(at, site)| (start + at as usize, site))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Stubs {
    /// Applies any callee to any arguments.
    pub(super) generic: Word,
    /// Forces a thunk.
    pub(super) force: Word,
    /// The address of their image.
    image: usize,
}

impl Machine {
    /// Links `module` to the host functions and to the units that have run. The machine is idle.
    pub(crate) fn load(
        &mut self,
        heap: &mut Heap,
        module: &Arc<Module>,
    ) -> Result<Units, Diagnostic> {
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
        let image = Image { code, module: Arc::clone(module), _hosts: hosts };
        let [generic, force] = [tables.generic, tables.force].map(|stub| image.address(stub));
        self.stubs.get_or_insert(Stubs { generic, force, image: start });
        self.sites.extend(image.sites());
        self.stack.allow_frame(tables.largest_frame as usize);
        self.images.insert(start, image);
        Ok(units)
    }

    /// Unmaps the images at `starts`. The machine is idle.
    pub(super) fn remove_images(&mut self, starts: &[usize]) {
        let first = self.stubs().image;
        starts.iter().filter(|&&it| it != first).for_each(|start| drop(self.images.remove(start)));
        self.sites = Sites::new();
        self.sites.extend(self.images.values().flat_map(Image::sites));
    }

    pub(super) fn stubs(&self) -> Stubs {
        self.stubs.expect("code has been loaded")
    }

    /// The module of the code that `pc` is in.
    pub(super) fn module_at(&self, pc: usize) -> &Module {
        let (_, image) = self.images.range(..pc).next_back().expect("code is in an image");
        &image.module
    }
}
