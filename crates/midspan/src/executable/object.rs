//! Writes a program as an ELF object file that defines its exports, and a C header that declares them.
//!
//! | Section | Holds |
//! |---|---|
//! | `.midspan.program` | The [segment](super::segment) that an executable would have |
//! | `.text` | For each export, code that passes its [`Record`](super::library::Record) and the call to the runtime |
//! | `.data.rel.ro` | Those records, and the [`Descriptor`](super::library::Descriptor) with the address of each C function that the program calls |

use std::collections::{BTreeMap, BTreeSet};

use midspan_base::{Diagnostic, External, Kind, Name, Signature, Sources, Span};
use midspan_exec::Module as _;
use midspan_native::Module;
use object::write::{
    Object, Relocation, SectionId, StandardSection, Symbol, SymbolId, SymbolSection,
};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};

use super::segment;
use crate::Program;

/// What differs between processors. A stub puts the address of a record, and the first word there, in the
/// registers where the entry code expects its token and its function.
struct Processor {
    architecture: Architecture,
    pointer: u32,
    stub: &'static [u8],
    /// The offset, the type and the addend of each relocation that names the record.
    relocations: &'static [(u64, u32, i64)],
}

const PROCESSOR: Processor = if cfg!(target_arch = "aarch64") {
    Processor {
        architecture: Architecture::Aarch64,
        pointer: elf::R_AARCH64_ABS64,
        // `adrp x9, record; add x9, x9, :lo12:record; ldr x10, [x9]`
        stub: &[0x09, 0, 0, 0x90, 0x29, 0x01, 0, 0x91, 0x2a, 0x01, 0x40, 0xf9],
        relocations: &[
            (0, elf::R_AARCH64_ADR_PREL_PG_HI21, 0),
            (4, elf::R_AARCH64_ADD_ABS_LO12_NC, 0),
        ],
    }
} else {
    Processor {
        architecture: Architecture::X86_64,
        pointer: elf::R_X86_64_64,
        // `lea r10, [rip + record]; mov r11, [r10]`
        stub: &[0x4c, 0x8d, 0x15, 0, 0, 0, 0, 0x4d, 0x8b, 0x1a],
        relocations: &[(3, elf::R_X86_64_PC32, -4)],
    }
};

/// A program that a C linker can take.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ObjectFile {
    /// The contents of the `.o` file.
    pub bytes: Vec<u8>,
    /// A header for C and C++ that declares the exports.
    pub header: String,
}

impl ObjectFile {
    /// The first line of every header, by which a tool can tell that it may replace one.
    pub const HEADING: &str = "/* Written by Midspan. */";
}

/// One word of `.data.rel.ro`.
enum Word {
    Number(usize),
    Address(SymbolId, u64),
}

struct Writer {
    object: Object<'static>,
    data: SectionId,
}

impl Writer {
    fn function(
        &mut self,
        name: &str,
        scope: SymbolScope,
        section: SymbolSection,
        value: u64,
        size: usize,
    ) -> SymbolId {
        let (name, size) = (name.into(), size as u64);
        let (kind, flags) = (SymbolKind::Text, SymbolFlags::None);
        self.object.add_symbol(Symbol {
            name,
            value,
            size,
            kind,
            scope,
            weak: false,
            section,
            flags,
        })
    }

    /// The function called `name`, which another file defines unless this one has.
    fn import(&mut self, name: &str) -> SymbolId {
        self.function(name, SymbolScope::Dynamic, SymbolSection::Undefined, 0, 0)
    }

    fn at(&mut self, section: SectionId, offset: u64) -> Word {
        Word::Address(self.object.section_symbol(section), offset)
    }

    fn text(&mut self, text: &str) -> Word {
        let offset =
            self.object.append_section_data(self.data, &[text.as_bytes(), &[0]].concat(), 1);
        self.at(self.data, offset)
    }

    fn refer(
        &mut self,
        section: SectionId,
        offset: u64,
        r_type: u32,
        symbol: SymbolId,
        addend: i64,
    ) {
        let relocation =
            Relocation { offset, symbol, addend, flags: RelocationFlags::Elf { r_type } };
        self.object.add_relocation(section, relocation).expect("ELF takes any such relocation");
    }

    /// Appends `words` to the data, and gives where they start.
    fn words(&mut self, words: &[Word]) -> u64 {
        let bits = |word: &Word| if let Word::Number(number) = *word { number as u64 } else { 0 };
        let bytes: Vec<_> = words.iter().map(bits).flat_map(u64::to_le_bytes).collect();
        let start = self.object.append_section_data(self.data, &bytes, 8);
        for (offset, word) in (start..).step_by(8).zip(words) {
            if let Word::Address(symbol, addend) = *word {
                self.refer(self.data, offset, PROCESSOR.pointer, symbol, addend as i64);
            }
        }
        start
    }
}

impl Program {
    /// An object file that defines each function which the program [exports to C](crate::lambda::Builder::c_export),
    /// and leaves the C functions that it calls to the linker.
    ///
    /// It must be linked with a runtime: a static library that defines the C function `entry`, as
    /// [`ExportCall`](crate::ExportCall) shows. `sources` and `note` are as for [`Program::write_executable`].
    ///
    /// # Errors
    /// The program could not be an executable, it exports nothing, or it exports one name with two signatures.
    pub fn object_file(
        &self,
        entry: &str,
        sources: &Sources,
        note: &[u8],
    ) -> Result<ObjectFile, Diagnostic> {
        let (module, image) = self.image(sources)?;
        let (exports, imports) = interface(module)?;
        let mut object = Object::new(BinaryFormat::Elf, PROCESSOR.architecture, Endianness::Little);
        let [text, data] = [StandardSection::Text, StandardSection::ReadOnlyDataWithRel]
            .map(|it| object.section_id(it));
        let program = object.add_section(Vec::new(), b".midspan.program".into(), SectionKind::Text);
        // Without this, a linker makes the stack executable.
        object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
        let [_, code, _] = segment::sections(&image, note)
            .map(|(_, it)| object.append_section_data(program, &it, Module::ALIGNMENT as u64));
        let size = object.section(program).data().len();

        let (mut writer, stub) =
            (Writer { object, data }, [PROCESSOR.stub, midspan_host::entry_code()].concat());
        for routine in &module.symbols().routines {
            let start = code + routine.code.start as u64;
            writer.function(
                &routine.name(),
                SymbolScope::Compilation,
                SymbolSection::Section(program),
                start,
                routine.code.len(),
            );
        }
        let mut defined = BTreeMap::new();
        for &name in exports.keys() {
            let start = writer.object.append_section_data(text, &stub, 16);
            defined.insert(
                name,
                (
                    start,
                    writer.function(
                        name,
                        SymbolScope::Dynamic,
                        SymbolSection::Section(text),
                        start,
                        stub.len(),
                    ),
                ),
            );
        }
        let mut descriptor =
            vec![writer.at(program, 0), Word::Number(size), Word::Number(imports.len())];
        for name in imports {
            let function = defined.get(name).map_or_else(|| writer.import(name), |it| it.1);
            descriptor.extend([writer.text(name), Word::Address(function, 0)]);
        }
        let (descriptor, entry, data_start) =
            (writer.words(&descriptor), writer.import(entry), writer.object.section_symbol(data));
        for (name, (start, _)) in defined {
            let record = [Word::Address(entry, 0), writer.at(data, descriptor), writer.text(name)];
            let record = writer.words(&record) as i64;
            for &(offset, r_type, addend) in PROCESSOR.relocations {
                writer.refer(text, start + offset, r_type, data_start, record + addend);
            }
        }
        let bytes = writer.object.write().map_err(|error| Diagnostic::new(error, Span::NONE))?;
        Ok(ObjectFile { bytes, header: header(&exports) })
    }
}

type Exports<'a> = BTreeMap<&'a Name, &'a Signature>;

/// The C functions that `module` defines, and those that it calls.
fn interface(module: &Module) -> Result<(Exports<'_>, BTreeSet<&Name>), Diagnostic> {
    let (mut exports, mut imports) = (Exports::new(), BTreeSet::new());
    for call in module.manifest().host_calls() {
        match &call.callee {
            External::Export(name, signature)
                if exports.insert(name, signature).is_some_and(|it| *it != **signature) =>
            {
                return Err(Diagnostic::new(
                    format!("`{name}` is exported with two signatures"),
                    call.span,
                ));
            }
            External::C(name) | External::CLeaf(name) if name.is_empty() || name.contains('\0') => {
                return Err(Diagnostic::new(
                    format!("no C function can be called {name:?}"),
                    call.span,
                ));
            }
            External::C(name) | External::CLeaf(name) => _ = imports.insert(name),
            _ => {}
        }
    }
    if exports.is_empty() {
        let error =
            Diagnostic::new("the program exports no function, so C could not use it", Span::NONE);
        return Err(error.with_note("a function is exported with `c.export`"));
    }
    Ok((exports, imports))
}

fn header(exports: &Exports<'_>) -> String {
    let spell = |kind: &Kind| match kind {
        Kind::I32 => "int32_t",
        Kind::I64 => "int64_t",
        Kind::F64 => "double",
        Kind::Value | Kind::Region => "void",
    };
    let declare = |(name, signature): (&&Name, &&Signature)| {
        let params: Vec<_> = signature.words().iter().map(spell).collect();
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        format!("{} {name}({params});\n", spell(&signature.results()[0]))
    };
    let (heading, declarations) =
        (ObjectFile::HEADING, exports.iter().map(declare).collect::<String>());
    format!(
        "{heading}\n#pragma once\n#include <stdint.h>\n\n\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{declarations}\n#ifdef __cplusplus\n}}\n#endif\n"
    )
}
