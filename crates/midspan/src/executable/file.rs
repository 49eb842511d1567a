//! The file of a built executable. Its numbers are little-endian words of 8 bytes.
//!
//! | Part | Holds |
//! |---|---|
//! | Stub | The segments of the ELF file that wrote it, without its symbols or anything appended |
//! | Payload | The native image, which starts on a page, then the front-end's note |
//! | Trailer | Their two lengths, their CRC-32, and [`MAGIC`] |

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use crc32fast::Hasher;
use elf::ElfStream;
use elf::endian::LittleEndian;
use memmap2::MmapOptions;
use midspan_native::Module;

const MAGIC: [u8; 8] = *b"\0midspan";

type Trailer = [[u8; 8]; 4];

const TRAILER_SIZE: u64 = size_of::<Trailer>() as u64;

fn trailer(lengths: [u64; 2], checksum: Hasher) -> Trailer {
    let [image, note] = lengths.map(u64::to_le_bytes);
    [image, note, u64::from(checksum.finalize()).to_le_bytes(), MAGIC]
}

/// Where the image is at the end of the running executable `file`, and the note, if it has them.
pub(super) fn read(file: &mut File) -> io::Result<Option<(Range<u64>, Vec<u8>)>> {
    let mut found = Trailer::default();
    let end = file.seek(SeekFrom::End(-(TRAILER_SIZE as i64)))?;
    file.read_exact(found.as_flattened_mut())?;
    let [image, note, _, MAGIC] = found else { return Ok(None) };

    let damaged = || io::Error::other("the file is damaged");
    let lengths = [image, note].map(u64::from_le_bytes);
    let start = lengths.into_iter().try_fold(end, u64::checked_sub).ok_or_else(damaged)?;
    // The mapping is dropped at once, so the parts that a run never needs take no memory.
    let mut options = MmapOptions::new();
    // SAFETY: the system lets nobody write to an executable that is running.
    #[allow(unsafe_code)]
    let payload =
        unsafe { options.offset(start).len((end - start) as usize).populate().map(&*file) }?;
    let (mut checksum, note) = (Hasher::new(), payload[lengths[0] as usize..].to_vec());
    checksum.update(&payload);
    let is_whole = trailer(lengths, checksum) == found;
    if is_whole { Ok(Some((start..start + lengths[0], note))) } else { Err(damaged()) }
}

/// Writes the stub of `running` and `payload` to `path`, which gets the whole file or nothing.
pub(super) fn write(running: &mut File, payload: [&[u8]; 2], path: &Path) -> io::Result<()> {
    // Renaming would put the executable in the place of a device such as `/dev/null`.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |draft| {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o755);
        options.write(true).create_new(true).open(draft)
    })?;
    let output = draft.as_file_mut();
    copy_stub(running, output)?;
    let start = output.stream_position()?.next_multiple_of(Module::ALIGNMENT);
    output.seek(SeekFrom::Start(start))?;
    let mut checksum = Hasher::new();
    for part in payload {
        checksum.update(part);
        output.write_all(part)?;
    }
    output.write_all(trailer(payload.map(|part| part.len() as u64), checksum).as_flattened())?;
    Ok(draft.into_temp_path().persist(path)?)
}

/// Copies only the parts of an ELF file that the system loads. That leaves out the debugging
/// information, which is often ten times as large.
fn copy_stub(running: &mut File, output: &mut File) -> io::Result<()> {
    let elf = ElfStream::<LittleEndian, _>::open_stream(&*running).map_err(io::Error::other)?;
    let ends = elf.segments().iter().map(|segment| segment.p_offset + segment.p_filesz);
    let end = ends.max().unwrap_or_default();

    let mut header = [0; 64];
    running.rewind()?;
    running.read_exact(&mut header)?;
    // The table of sections is left behind: clear `e_shoff`, then `e_shnum` and `e_shstrndx`.
    header[40..48].fill(0);
    header[60..64].fill(0);
    output.write_all(&header)?;
    io::copy(&mut running.take(end.saturating_sub(header.len() as u64)), output).map(drop)
}
