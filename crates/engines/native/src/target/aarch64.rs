//! aarch64.

use cranelift_codegen::binemit::Reloc;

pub(crate) const TRIPLE: &str = "aarch64-unknown-linux-gnu";
/// Fills the gaps between functions: `udf`.
pub(crate) const PADDING: u8 = 0;
/// The largest page that a system may have.
pub(crate) const MAX_PAGE: usize = 64 << 10;
/// How many registers the trampoline for effects pushes under the return address.
pub(crate) const SAVED_REGISTERS: usize = 17;

/// The kinds of reference that code holds.
pub(crate) const REFERENCES: [Reloc; 4] =
    [Reloc::Abs8, Reloc::Arm64Call, Reloc::Aarch64AdrPrelPgHi21, Reloc::Aarch64AddAbsLo12Nc];

/// The low `bits` of `number`, if they are all of it.
fn signed(number: i64, bits: u32) -> Option<u32> {
    matches!(number >> (bits - 1), 0 | -1).then_some(number as u32 & ((1 << bits) - 1))
}

/// Makes the reference at `at` in `code` name the place `to`, or gives `None` if that is too far.
/// The code will start on a page.
pub(crate) fn refer(code: &mut [u8], kind: Reloc, at: usize, to: i64) -> Option<()> {
    let operand = match kind {
        Reloc::Arm64Call => signed((to - at as i64) >> 2, 26)?,
        Reloc::Aarch64AdrPrelPgHi21 => {
            let pages = signed((to >> 12) - (at as i64 >> 12), 21)?;
            (pages & 3) << 29 | (pages >> 2) << 5
        }
        Reloc::Aarch64AddAbsLo12Nc => (to as u32 & 0xfff) << 10,
        other => unreachable!("code has no reference of the kind {other}"),
    };
    let instruction = code[at..].first_chunk_mut()?;
    *instruction = (u32::from_le_bytes(*instruction) | operand).to_le_bytes();
    Some(())
}

/// The code through which a module calls a service. It loads the word at the offset `service` of
/// the context into `x16`, and jumps to the word at the offset `trampoline`.
pub(crate) fn veneer(service: usize, trampoline: usize, _: bool) -> Vec<u8> {
    const LOAD: u32 = 0xf940_0000;
    const BRANCH: u32 = 0xd61f_0000;
    const CONTEXT: u32 = 21;
    let load = |register, offset: usize| LOAD | (offset as u32 / 8) << 10 | CONTEXT << 5 | register;
    [load(16, service), load(17, trampoline), BRANCH | 17 << 5].map(u32::to_le_bytes).concat()
}

/// Cranelift's epilogues need no help here.
pub(crate) fn shorten_exit(_: &mut [u8]) {}
