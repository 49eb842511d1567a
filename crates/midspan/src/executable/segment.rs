//! The segment of an executable that holds its program. Its numbers are little-endian words of 8 bytes.
//!
//! | Section | Holds |
//! |---|---|
//! | `.midspan.tables` | [`MAGIC`], the lengths of the image's tables, the note and the code, a CRC-32; then the tables and the note |
//! | `.midspan.text` | The code, from the start of a page |
//! | `.midspan.data` | Zeros, from the start of a page, where the program's data will be |
//!
//! The checksum leaves out the code, in which a debugger sets its breakpoints.

use std::io;

use midspan_native::{Image, Module};

pub(super) const MAGIC: [u8; 8] = *b"\0midspan";

type Header = [[u8; 8]; 5];

pub(super) struct Contents {
    pub(super) tables: &'static [u8],
    pub(super) note: &'static [u8],
    pub(super) code: &'static [u8],
}

fn header(tables: &[u8], note: &[u8], code: usize) -> Header {
    let lengths = [tables.len(), note.len(), code].map(|length| (length as u64).to_le_bytes());
    let mut checksum = crc32fast::Hasher::new();
    [lengths.as_flattened(), tables, note].into_iter().for_each(|part| checksum.update(part));
    [MAGIC, lengths[0], lengths[1], lengths[2], u64::from(checksum.finalize()).to_le_bytes()]
}

/// The name and the bytes of each section. Each is a whole number of pages.
pub(super) fn sections(image: &Image<'_>, note: &[u8]) -> [(&'static str, Vec<u8>); 3] {
    let header = header(&image.tables, note, image.code.len());
    let sections = [
        (".midspan.tables", [header.as_flattened(), &image.tables, note].concat()),
        (".midspan.text", image.code.to_vec()),
        (".midspan.data", vec![0; image.data]),
    ];
    sections.map(|(name, mut bytes)| {
        bytes.resize(bytes.len().next_multiple_of(Module::ALIGNMENT), 0);
        (name, bytes)
    })
}

/// What the running executable has in such a segment, if it has one.
#[allow(unsafe_code)]
pub(super) fn read() -> io::Result<Option<Contents>> {
    // SAFETY: the system has loaded it with the executable.
    last_segment().map_or(Ok(None), |segment| unsafe { read_at(segment) })
}

/// What `segment` holds, unless it is no such segment.
///
/// # Safety
/// It is mapped for good, and only the data at its end is ever written.
#[allow(unsafe_code)]
pub(super) unsafe fn read_at(segment: *const [u8]) -> io::Result<Option<Contents>> {
    let part = |at: usize, length: usize| {
        let is_inside = at.checked_add(length)? <= segment.len();
        // SAFETY: the caller vouches for the segment.
        is_inside
            .then(|| unsafe { std::slice::from_raw_parts(segment.cast::<u8>().add(at), length) })
    };
    let Some((&found @ [MAGIC, tables, note, code, _], _)) =
        part(0, size_of::<Header>()).and_then(|it| it.as_chunks().0.split_first_chunk())
    else {
        return Ok(None);
    };
    let contents = || {
        let [tables, note, code] = [tables, note, code].map(|it| u64::from_le_bytes(it) as usize);
        let tables = part(size_of::<Header>(), tables)?;
        let note = part(size_of::<Header>() + tables.len(), note)?;
        let end = size_of::<Header>() + tables.len() + note.len();
        (header(tables, note, code) == found).then_some(())?;
        Some(Contents { tables, note, code: part(end.next_multiple_of(Module::ALIGNMENT), code)? })
    };
    contents().map(Some).ok_or_else(|| io::Error::other("the file is damaged"))
}

/// The last segment of code that the system has loaded from the executable.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn last_segment() -> Option<*const [u8]> {
    unsafe extern "C" fn first(
        info: *mut libc::dl_phdr_info,
        _: usize,
        found: *mut libc::c_void,
    ) -> i32 {
        // SAFETY: the system describes one loaded file, and `found` is the variable below.
        unsafe {
            let headers = std::slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
            let is_code = |it: &&libc::Elf64_Phdr| {
                it.p_type == libc::PT_LOAD && it.p_flags == libc::PF_R | libc::PF_X
            };
            *found.cast() = headers.iter().rfind(is_code).map(|it| {
                let start = (*info).dlpi_addr + it.p_vaddr;
                std::ptr::slice_from_raw_parts(start as *const u8, it.p_filesz as usize)
            });
        }
        // The executable comes first, so there is no need to go on.
        1
    }
    let mut found: Option<*const [u8]> = None;
    // SAFETY: the function writes a value of that type.
    unsafe { libc::dl_iterate_phdr(Some(first), (&raw mut found).cast()) };
    found
}

#[cfg(not(target_os = "linux"))]
fn last_segment() -> Option<*const [u8]> {
    None
}
