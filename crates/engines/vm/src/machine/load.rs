//! Loading a module: linking it by name, allocating its static data and relocating its code.

use std::sync::Arc;

use midspan_base::{Diagnostic, Id};
use midspan_flambda::Code;
use midspan_runtime::{Heap, Linked, Units};

use super::Machine;
use crate::assembler::patch;
use crate::bytecode::Pc;
use crate::module::{Module, Relocation, Site};

/// A module's code, as one VM has relocated it.
pub(super) struct Image {
    code: Vec<u16>,
    module: Arc<Module>,
}

impl Image {
    fn entry(&self, code: Code) -> Pc {
        Pc(self.code.as_ptr()).offset(self.module.functions[code].entry as i32)
    }
}

impl Machine {
    /// Links `module` to the host functions and to the units that have run.
    pub(crate) fn load(&mut self, heap: &Heap, module: &Arc<Module>) -> Result<Units, Diagnostic> {
        let mut image = Image { code: module.code.clone(), module: Arc::clone(module) };
        let entry = |code| image.entry(code).to_word();
        let code = image.code.as_ptr_range();
        let code = code.start as usize..code.end as usize;
        // SAFETY: those are the entries of the code, which is relocated in place.
        let Linked { statics, hosts, units } =
            unsafe { module.manifest.link(heap, &self.hosts, code, entry) }?;
        let signatures: Vec<_> =
            module.tables.signatures().map(|known| self.stubs.intern(known)).collect();
        let hosts = module.manifest.host_uses().zip(hosts).map(|(how, host)| {
            *self.host_numbers.entry(how.clone()).or_insert_with(|| {
                self.linked.push(host);
                self.linked.len() as u32 - 1
            })
        });
        let hosts: Vec<_> = hosts.collect();
        for &(offset, relocation) in &module.relocations {
            let mut write = |bytes: &[u8]| patch(&mut image.code, offset, bytes);
            match relocation {
                Relocation::Symbol(symbol) => write(&statics[symbol].0.to_ne_bytes()),
                Relocation::Signature(sig) => write(&signatures[sig.index()].0.to_ne_bytes()),
                Relocation::Host(host) => write(&hosts[host.index()].to_ne_bytes()),
            }
        }
        self.images.insert(image.code.as_ptr() as usize, image);
        Ok(units)
    }

    /// The module that holds the unit at `pc`, and its offset there. A stub has none.
    pub(super) fn locate(&self, pc: Pc) -> Option<(&Arc<Module>, u32)> {
        let (start, image) = self.images.range(..=pc.0 as usize).next_back()?;
        let offset = (pc.0 as usize - start) / size_of::<u16>();
        (offset < image.code.len()).then_some((&image.module, offset as u32))
    }

    /// The site of the instruction that `pc` is inside or just past.
    pub(super) fn site(&self, pc: Pc) -> Option<(&Module, Site)> {
        let (module, offset) = self.locate(pc.offset(-1))?;
        Some((module, module.site(offset)))
    }
}
