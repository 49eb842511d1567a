//! Bytecode as text.

use std::cell::Cell;
use std::fmt::{self, Write};

use midspan_base::{Id, Listing};
use midspan_exec::SigId;
use midspan_exec::manifest::{Address, Link};
use midspan_flambda::Code;

use crate::bytecode::{CallSite, Field, Opcode, Pc};
use crate::module::Module;

impl Module {
    /// Writes the instruction that starts at `offset` in `function`, and gives the next one's offset.
    pub(crate) fn write_instruction(
        &self,
        f: &mut fmt::Formatter<'_>,
        function: Code,
        offset: u32,
    ) -> Result<u32, fmt::Error> {
        let mut reader = Reader { module: self, function, offset };
        let opcode = reader.read::<Opcode>().plain();
        write!(f, "{opcode:?}")?;
        for (index, &field) in opcode.fields().iter().enumerate() {
            f.write_str(if index == 0 { " " } else { ", " })?;
            reader.field(f, field)?;
        }
        Ok(reader.offset)
    }

    fn write_name(&self, f: &mut fmt::Formatter<'_>, function: Code) -> fmt::Result {
        let name = self.functions[function].name.as_deref().unwrap_or("");
        write!(f, "{}#{}", name.escape_debug(), function.index())
    }
}

struct Reader<'a> {
    module: &'a Module,
    function: Code,
    offset: u32,
}

impl Reader<'_> {
    fn read<T: Copy>(&mut self) -> T {
        let units = size_of::<T>() / 2;
        let field = &self.module.code[self.offset as usize..][..units];
        self.offset += units as u32;
        // SAFETY: reading starts at an instruction and follows its fields.
        unsafe { Pc(field.as_ptr()).read() }
    }

    fn field(&mut self, f: &mut fmt::Formatter<'_>, field: Field) -> fmt::Result {
        let Module { relocations, manifest, .. } = self.module;
        if let Ok(found) = relocations.binary_search_by_key(&self.offset, |&(offset, _)| offset) {
            self.read::<u64>();
            return match relocations[found].1 {
                Address::Object(word) => write!(f, "static#{word}"),
                Address::Linked(word) => match &manifest.links[word - manifest.objects.len()] {
                    Link::Cache => unreachable!("code has the address of a cache"),
                    Link::Host(call) => match call.callee.name() {
                        Some(name) => write!(f, "{name:?}"),
                        None => f.write_str(call.callee.keyword()),
                    },
                    Link::Export(_) => write!(f, "export#{}", word - manifest.objects.len()),
                },
            };
        }
        match field {
            Field::Reg => write!(f, "r{}", self.read::<u16>()),
            Field::Far => write!(f, "r{}", self.read::<u32>()),
            Field::Small => write!(f, "{}", self.read::<u16>()),
            Field::Imm => write!(f, "{}", self.read::<i32>()),
            Field::Wide => write!(f, "{:#x}", self.read::<u64>()),
            Field::Sig => {
                let id = self.read();
                let signature = manifest.signatures.iter().find(|known| SigId::new(known) == id);
                write!(f, "{}", signature.expect("the manifest has the signatures of the code"))
            }
            Field::Target => {
                let distance = self.read();
                self.target(f, distance)
            }
            Field::List | Field::Table => {
                let (item, extra) =
                    if field == Field::List { (Field::Far, 0) } else { (Field::Target, 1) };
                f.write_str("[")?;
                for index in 0..self.read::<u32>() + extra {
                    f.write_str(if index == 0 { "" } else { " " })?;
                    self.field(f, item)?;
                }
                f.write_str("]")
            }
            Field::Site => {
                let CallSite { result, handler, .. } = self.read();
                write!(f, "to r{result}")?;
                if handler != 0 {
                    f.write_str(" or ")?;
                    self.target(f, handler)?;
                }
                Ok(())
            }
        }
    }

    fn target(&self, f: &mut fmt::Formatter<'_>, distance: i32) -> fmt::Result {
        let offset = self.offset.wrapping_add_signed(distance);
        let function = self.module.site(offset).function;
        match offset - self.module.functions[function].entry {
            local if local > 0 && function == self.function => write!(f, "@{local}"),
            _ => self.module.write_name(f, function),
        }
    }
}

impl Module {
    /// The disassembly, with the source of each line.
    pub fn listing(&self) -> Listing {
        let mut out = Listing::default();
        for (code, function) in self.functions.iter() {
            let _ = writeln!(out, "{}:", fmt::from_fn(|f| self.write_name(f, code)));
            let next = Cell::new(function.entry);
            while let offset = next.get()
                && offset < function.end
            {
                out.mark(self.site(offset).span);
                let instruction = fmt::from_fn(|f| {
                    self.write_instruction(f, code, offset).map(|end| next.set(end))
                });
                writeln!(out, "{:6}  {instruction}", offset - function.entry)
                    .expect("text can be added to");
            }
        }
        out
    }
}
