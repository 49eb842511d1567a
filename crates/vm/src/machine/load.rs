//! Loading a module: linking it by name, allocating its static data and relocating its code.

use std::sync::Arc;

use midspan_base::{Diagnostic, Id, IdMap, Name, Span};
use midspan_flambda::{Code, NameId, Simple, Static, Symbol};
use midspan_runtime::{FaultKind, Header, Heap, Word};
use rustc_hash::FxHashMap;

use super::Machine;
use crate::assembler::patch;
use crate::bytecode::Pc;
use crate::module::{Module, Relocation, Site};

/// A module's code, as one VM has relocated it.
pub(super) struct Image {
    code: Vec<u16>,
    module: Arc<Module>,
}

/// A unit that is ready to run.
pub(crate) struct Initialiser {
    pub(crate) name: Name,
    pub(crate) entry: Pc,
    pub(crate) export: Word,
}

impl Image {
    fn entry(&self, code: Code) -> Pc {
        Pc(self.code.as_ptr()).offset(self.module.functions[code].entry as i32)
    }

    /// Allocates every static, and only then fills the blocks, which may be cyclic.
    fn statics(
        &self,
        heap: &mut Heap,
        cells: &FxHashMap<NameId, Word>,
    ) -> Result<IdMap<Symbol, Word>, FaultKind> {
        let statics = &self.module.tables.statics;
        let words = statics.iter().map(|(_, data)| self.allocate(data, heap, cells));
        let words: IdMap<Symbol, Word> = words.collect::<Result<_, _>>()?;
        for (symbol, data) in statics.iter() {
            let Static::Block(_, fields) = data else { continue };
            for (index, field) in fields.iter().enumerate() {
                let value = match *field {
                    Simple::Literal(literal) => Word::literal(literal),
                    Simple::Symbol(symbol) => words[symbol],
                    Simple::Var(_) => unreachable!("static data is validated"),
                };
                // SAFETY: the block has the field, and the value is an int or static.
                unsafe { words[symbol].init(index, value) };
            }
        }
        Ok(words)
    }

    fn allocate(
        &self,
        data: &Static,
        heap: &mut Heap,
        cells: &FxHashMap<NameId, Word>,
    ) -> Result<Word, FaultKind> {
        let mut unscanned = |header, fields: &[u64]| {
            let object = heap.allocate_static(header)?;
            // SAFETY: each header below has room for the fields that come with it.
            unsafe { object.slot(0).copy_from(fields.as_ptr().cast(), fields.len()) };
            Ok(object)
        };
        match data {
            Static::Block(tag, fields) => unscanned(Header::block(*tag, fields.len()), &[]),
            Static::Floats(elements) => unscanned(Header::floats(elements.len()), elements),
            Static::Boxed(boxed, bits) => unscanned(Header::boxed(*boxed), &[*bits as u64]),
            Static::Closure(code) => {
                unscanned(Header::closure(0, 0), &[self.entry(*code).to_word().0])
            }
            Static::Bytes(contents) => {
                let bytes = unscanned(Header::bytes(contents.len()), &[])?;
                // SAFETY: it is a byte string of this length.
                unsafe { (*bytes.bytes()).copy_from_slice(contents) };
                Ok(bytes)
            }
            Static::Cell => heap.new_cell(),
            Static::Export(unit) => Ok(cells[unit]),
        }
    }
}

impl Machine {
    /// Links `module` to the host functions and to the units that have run.
    pub(crate) fn load(
        &mut self,
        heap: &mut Heap,
        module: &Arc<Module>,
    ) -> Result<Vec<Initialiser>, Diagnostic> {
        let nowhere = |fault: FaultKind| Diagnostic::new(fault, Span::NONE);
        let tables = &module.tables;
        let mut linked = Vec::new();
        for (_, call) in module.hosts.iter() {
            let function = self.hosts.resolve(&call.name, &call.signature);
            let function = function.map_err(|why| Diagnostic::new(why, call.span))?;
            linked.push((function.clone(), call.signature.clone()));
        }
        let mut cells = FxHashMap::default();
        for unit in &tables.units {
            cells.insert(unit.name, heap.new_cell().map_err(nowhere)?);
        }
        for (_, data) in tables.statics.iter() {
            if let Static::Export(unit) = *data
                && !cells.contains_key(&unit)
            {
                let name = &tables[unit];
                let missing = || {
                    Diagnostic::new(
                        format!("unit `{name}` is imported, but has not run"),
                        Span::NONE,
                    )
                };
                cells.insert(unit, heap.export(name).ok_or_else(missing)?);
            }
        }
        let mut image = Image { code: module.code.clone(), module: Arc::clone(module) };
        let statics = image.statics(heap, &cells).map_err(nowhere)?;
        let signatures: Vec<_> =
            tables.signatures().map(|known| self.stubs.intern(known)).collect();
        for &(offset, relocation) in &module.relocations {
            let mut write = |bytes: &[u8]| patch(&mut image.code, offset, bytes);
            match relocation {
                Relocation::Symbol(symbol) => write(&statics[symbol].0.to_ne_bytes()),
                Relocation::Signature(sig) => write(&signatures[sig.index()].0.to_ne_bytes()),
                Relocation::Host(host) => {
                    write(&((self.linked.len() + host.index()) as u32).to_ne_bytes())
                }
            }
        }
        self.linked.append(&mut linked);
        let initialisers = tables.units.iter().map(|unit| Initialiser {
            name: tables[unit.name].clone(),
            entry: image.entry(unit.init),
            export: cells[&unit.name],
        });
        let initialisers = initialisers.collect();
        let place = self.images.partition_point(|other| other.code.as_ptr() < image.code.as_ptr());
        self.images.insert(place, image);
        Ok(initialisers)
    }

    /// The module that holds the unit at `pc`, and its offset there. A stub has none.
    pub(super) fn locate(&self, pc: Pc) -> Option<(&Arc<Module>, u32)> {
        let after = self.images.partition_point(|image| image.code.as_ptr() <= pc.0);
        let image = &self.images[after.checked_sub(1)?];
        let offset = (pc.0 as usize - image.code.as_ptr() as usize) / size_of::<u16>();
        (offset < image.code.len()).then_some((&image.module, offset as u32))
    }

    /// The site of the instruction that `pc` is inside or just past.
    pub(super) fn site(&self, pc: Pc) -> Option<(&Module, Site)> {
        let (module, offset) = self.locate(pc.offset(-1))?;
        Some((module, module.site(offset)))
    }
}
