//! Writes an ELF file: a **stub**, which is another executable, with one more segment and with symbols.
//!
//! The stub's segments and their sections stay as they are. The table of segments cannot grow, so the new one
//! takes the place of the stub's last notes, which the system does not need. The result is an
//! ordinary executable, which `strip` and its like can rewrite.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use elf::ElfStream;
use elf::abi::*;
use elf::endian::LittleEndian;
use elf::section::SectionHeader;
use midspan_base::Sources;
use midspan_native::{Module, Symbols};

use super::lines;

type Stub<'a> = ElfStream<LittleEndian, &'a File>;

const PAGE: u64 = Module::ALIGNMENT as u64;
const SYMBOL_BYTES: u64 = 24;

/// The little-endian bytes of some numbers, end to end.
macro_rules! record {
    ($($field:expr),+) => { [$(&$field.to_le_bytes()[..]),+].concat() };
}

/// A table of names, each known by where it starts.
struct Names(Vec<u8>);

impl Names {
    fn add(&mut self, name: &[u8]) -> u32 {
        let start = self.0.len() as u32;
        self.0.extend(name.iter().chain([&0]));
        start
    }
}

struct Writer<'a> {
    output: &'a mut File,
    sections: Vec<SectionHeader>,
    names: Names,
}

impl Writer<'_> {
    /// Appends a section that is not loaded, and gives its header.
    fn add(
        &mut self,
        name: &str,
        ty: u32,
        align: u64,
        bytes: &[u8],
    ) -> io::Result<&mut SectionHeader> {
        let sh_offset = self.append(align, bytes)?;
        let (sh_name, sh_size) = (self.names.add(name.as_bytes()), bytes.len() as u64);
        let blank = self.sections[0];
        Ok(self.sections.push_mut(SectionHeader {
            sh_name,
            sh_type: ty,
            sh_offset,
            sh_size,
            sh_addralign: align,
            ..blank
        }))
    }

    fn append(&mut self, align: u64, bytes: &[u8]) -> io::Result<u64> {
        let start = self.output.seek(SeekFrom::End(0))?.next_multiple_of(align);
        self.put(start, bytes).map(|()| start)
    }

    fn put(&mut self, at: u64, bytes: &[u8]) -> io::Result<()> {
        self.output.seek(SeekFrom::Start(at))?;
        self.output.write_all(bytes)
    }

    /// Adds the stub's functions, and those of `symbols`, which are in the section `text`.
    fn add_symbols(
        &mut self,
        stub: &mut Stub<'_>,
        kept: usize,
        (symbols, text): (&Symbols, usize),
    ) -> io::Result<()> {
        let (mut table, mut names) = (vec![0; SYMBOL_BYTES as usize], Names(vec![0]));
        let mut add = |name: &[u8], section: u16, address: u64, size: u64| {
            table.extend(record!(names.add(name), u16::from(STT_FUNC), section, address, size));
        };
        if let Some((all, texts)) = stub.symbol_table().map_err(io::Error::other)? {
            for it in all
                .iter()
                .filter(|it| it.st_symtype() == STT_FUNC && (1..kept).contains(&it.st_shndx.into()))
            {
                let name = texts.get_raw(it.st_name as usize).map_err(io::Error::other)?;
                add(name, it.st_shndx, it.st_value, it.st_size);
            }
        }
        for it in &symbols.routines {
            let address = self.sections[text].sh_addr + it.code.start as u64;
            add(it.name().as_bytes(), text as u16, address, it.code.len() as u64);
        }
        let link = self.sections.len() as u32 + 1;
        let header = self.add(".symtab", SHT_SYMTAB, 8, &table)?;
        // All the symbols are local.
        (header.sh_link, header.sh_entsize) = (link, SYMBOL_BYTES);
        header.sh_info = (header.sh_size / SYMBOL_BYTES) as u32;
        self.add(".strtab", SHT_STRTAB, 1, &names.0).map(drop)
    }

    fn finish(mut self) -> io::Result<()> {
        const NAME: &str = ".shstrtab";
        let names = [&self.names.0, NAME.as_bytes(), &[0]].concat();
        self.add(NAME, SHT_STRTAB, 1, &names)?;
        let table: Vec<_> = self
            .sections
            .iter()
            .flat_map(|it| {
                record!(
                    it.sh_name,
                    it.sh_type,
                    it.sh_flags,
                    it.sh_addr,
                    it.sh_offset,
                    it.sh_size,
                    it.sh_link,
                    it.sh_info,
                    it.sh_addralign,
                    it.sh_entsize
                )
            })
            .collect();
        let (start, count) = (self.append(8, &table)?, self.sections.len() as u16);
        // These are `e_shoff`, and then `e_shnum` and `e_shstrndx`.
        self.put(40, &start.to_le_bytes())?;
        self.put(60, &record!(count, (count - 1)))
    }
}

/// Writes to `output` the file `stub`, with a segment of the sections `program` in place of any that it had.
/// The second of them holds the code that `symbols` describe.
pub(super) fn write(
    mut stub: &File,
    program: &[(&str, Vec<u8>); 3],
    (symbols, sources): (&Symbols, &Sources),
    output: &mut File,
) -> io::Result<()> {
    let mut elf = Stub::open_stream(stub).map_err(io::Error::other)?;
    let unfit =
        |why| io::Error::other(format!("the executable that it is copied from has no {why}"));
    if elf.ehdr.e_machine != if cfg!(target_arch = "aarch64") { EM_AARCH64 } else { EM_X86_64 } {
        return Err(unfit("code for this processor"));
    }
    let mut writer = Writer { output, sections: Vec::new(), names: Names(Vec::new()) };
    let (sections, names) = elf.section_headers_with_strtab().map_err(io::Error::other)?;
    let (mut old_program, mut build_id) = (None, None);
    for &section in sections
        .iter()
        .take_while(|it| it.sh_type == SHT_NULL || it.sh_flags & u64::from(SHF_ALLOC) != 0)
    {
        let name = names
            .and_then(|it| it.get(section.sh_name as usize).ok())
            .ok_or_else(|| unfit("sections"))?;
        if name == program[0].0 {
            old_program = Some(section.sh_addr);
            break;
        }
        build_id = build_id
            .or((name == ".note.gnu.build-id").then_some(section.sh_offset + section.sh_size));
        writer
            .sections
            .push(SectionHeader { sh_name: writer.names.add(name.as_bytes()), ..section });
    }
    let kept = Some(writer.sections.len()).filter(|&it| it > 0).ok_or_else(|| unfit("sections"))?;
    let mut segments = elf.segments().clone();
    let spare = segments.iter().rposition(|it| match old_program {
        Some(address) => it.p_vaddr == address,
        None => it.p_type == PT_NOTE,
    });
    segments.remove(spare.ok_or_else(|| unfit("segment of notes"))?);
    let ends = segments.iter().map(|it| (it.p_offset + it.p_filesz, it.p_vaddr + it.p_memsz));
    let (length, end) = ends.fold((0, 0), |most, it| (it.0.max(most.0), it.1.max(most.1)));
    stub.rewind()?;
    io::copy(&mut stub.take(length), writer.output)?;

    // `perf` takes all of a file's code to be as far from its address as the first is.
    let code = segments.iter().find(|it| it.p_type == PT_LOAD && it.p_flags & PF_X != 0);
    let shift = code.map_or(0, |it| it.p_vaddr - it.p_offset).next_multiple_of(PAGE);
    let offset = length.max(end.saturating_sub(shift)).next_multiple_of(PAGE);
    let address = offset + shift;
    writer.output.set_len(offset)?;
    let (mut size, mut checksum) = (0, crc32fast::Hasher::new());
    for ((name, bytes), flags) in
        program.iter().zip([SHF_ALLOC, SHF_ALLOC | SHF_EXECINSTR, SHF_ALLOC])
    {
        let header = writer.add(name, SHT_PROGBITS, PAGE, bytes)?;
        (header.sh_flags, header.sh_addr) = (flags.into(), address + size);
        size += header.sh_size;
        checksum.update(bytes);
    }
    let mut table: Vec<_> = segments
        .iter()
        .map(|it| {
            record!(
                it.p_type,
                it.p_flags,
                it.p_offset,
                it.p_vaddr,
                it.p_paddr,
                it.p_filesz,
                it.p_memsz,
                it.p_align
            )
        })
        .collect();
    table.push(record!(PT_LOAD, (PF_R | PF_X), offset, address, address, size, size, PAGE));
    writer.put(elf.ehdr.e_phoff, &table.concat())?;
    if let Some(end) = build_id {
        // Profilers take two files with one id for the same.
        writer.put(end - 4, &checksum.finalize().to_le_bytes())?;
    }

    let text = kept + 1;
    for (name, bytes) in lines::sections(symbols, writer.sections[text].sh_addr, sources) {
        writer.add(name, SHT_PROGBITS, 1, &bytes)?;
    }
    writer.add_symbols(&mut elf, kept, (symbols, text))?;
    writer.finish()
}
