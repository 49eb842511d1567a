//! The DWARF sections that tell a debugger each function and each instruction's line.

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, Sections,
};
use gimli::{Encoding, Format, LittleEndian};
use midspan_base::{Sources, Span};
use midspan_native::Symbols;
use rustc_hash::FxHashMap;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

fn text(text: &str) -> LineString {
    LineString::String(if text.is_empty() { "?".into() } else { text.replace('\0', "?").into() })
}

/// The name and the bytes of each section, for code at the address `start`.
pub(super) fn sections(
    symbols: &Symbols,
    start: u64,
    sources: &Sources,
) -> Vec<(&'static str, Vec<u8>)> {
    let Some(main) = symbols.places.iter().rev().find_map(|place| sources.locate(place.1)) else {
        return Vec::new();
    };
    let address = |offset: usize| Address::Constant(start + offset as u64);
    let mut dwarf = DwarfUnit::new(ENCODING);
    let mut lines =
        LineProgram::new(ENCODING, Default::default(), text("."), None, text(main.file), None);
    let mut files = FxHashMap::default();
    let mut locate = |lines: &mut LineProgram, span: Span| {
        let (place, folder) = (sources.locate(span)?, lines.default_directory());
        let file = files
            .entry(place.file)
            .or_insert_with(|| lines.add_file(text(place.file), folder, None));
        Some((*file, place.line as u64))
    };
    let (root, mut places) = (dwarf.unit.root(), symbols.places.iter().peekable());
    for routine in &symbols.routines {
        let mut last = None;
        while let Some(&(at, span)) = places.next_if(|place| place.0 < routine.code.end) {
            let Some(place @ (file, line)) = locate(&mut lines, span) else { continue };
            // The second row is where a debugger takes the prologue to end.
            if last == Some((place, true)) {
                continue;
            }
            if last.is_none() {
                lines.begin_sequence(Some(address(routine.code.start)));
            }
            let row = lines.row();
            (row.address_offset, row.file, row.line) =
                ((at - routine.code.start) as u64, file, line);
            lines.generate_row();
            last = Some((place, last.is_some()));
        }
        if last.is_none() {
            continue;
        }
        lines.end_sequence(routine.code.len() as u64);
        let entry = dwarf.unit.add(root, gimli::DW_TAG_subprogram);
        let entry = dwarf.unit.get_mut(entry);
        entry.set(gimli::DW_AT_name, AttributeValue::String(routine.name().as_bytes().into()));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(address(routine.code.start)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(routine.code.len() as u64));
        if let Some((file, line)) = locate(&mut lines, routine.span) {
            entry.set(gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
            entry.set(gimli::DW_AT_decl_line, AttributeValue::Udata(line));
        }
    }
    dwarf.unit.line_program = lines;
    let (unit, end) =
        (dwarf.unit.get_mut(root), symbols.routines.last().map_or(0, |it| it.code.end));
    unit.set(gimli::DW_AT_name, AttributeValue::String(main.file.replace('\0', "?").into()));
    unit.set(gimli::DW_AT_low_pc, AttributeValue::Address(address(0)));
    unit.set(gimli::DW_AT_high_pc, AttributeValue::Udata(end as u64));

    let (mut written, mut sections) = (Sections::new(EndianVec::new(LittleEndian)), Vec::new());
    let collect = |id: gimli::SectionId, bytes: &mut EndianVec<_>| {
        sections.extend(Some((id.name(), bytes.take())).filter(|it| !it.1.is_empty()));
        Ok(())
    };
    dwarf
        .write(&mut written)
        .and_then(|()| written.for_each_mut(collect))
        .expect("every address is known");
    sections
}
