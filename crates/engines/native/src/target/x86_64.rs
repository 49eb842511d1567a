//! x86-64.

use cranelift_codegen::binemit::Reloc;

pub(crate) const TRIPLE: &str = "x86_64-unknown-linux-gnu";
/// Fills the gaps between functions: `int3`.
pub(crate) const PADDING: u8 = 0xcc;
/// The largest page that a system may have.
pub(crate) const MAX_PAGE: usize = 4 << 10;
/// How many registers the trampoline for effects pushes under the return address.
pub(crate) const SAVED_REGISTERS: usize = 4;

/// The kinds of reference that code holds.
pub(crate) const REFERENCES: [Reloc; 3] = [Reloc::Abs8, Reloc::X86CallPCRel4, Reloc::X86PCRel4];

/// Makes the reference at `at` in `code` name the place `to`, or gives `None` if that is too far.
pub(crate) fn refer(code: &mut [u8], _: Reloc, at: usize, to: i64) -> Option<()> {
    *code[at..].first_chunk_mut()? = i32::try_from(to - at as i64).ok()?.to_le_bytes();
    Some(())
}

/// The code through which a module calls a service. It loads the word at the offset `service` of
/// the context into `rax`, and jumps to the word at the offset `trampoline`.
pub(crate) fn veneer(service: usize, trampoline: usize, saves_rax: bool) -> Vec<u8> {
    const PUSH_RAX: &[u8] = &[0x50];
    const MOV_RAX_FROM_R15: &[u8] = &[0x49, 0x8b, 0x87];
    const JMP_THROUGH_R15: &[u8] = &[0x41, 0xff, 0xa7];
    let [service, trampoline] = [service, trampoline].map(|at| (at as u32).to_le_bytes());
    let start = if saves_rax { PUSH_RAX } else { &[] };
    [start, MOV_RAX_FROM_R15, &service, JMP_THROUGH_R15, &trampoline].concat()
}

/// Speeds up the return or tail call that ends `code`. Cranelift's epilogue pops the frame, and then
/// sets `rsp` from `rbp` all the same. That makes every later use of the stack wait for the load of
/// `rbp` in the callee's epilogue, so the move is replaced by an instruction that does nothing.
pub(crate) fn shorten_exit(code: &mut [u8]) {
    const MOV_RSP_RBP_THEN_POP: &[u8] = &[0x48, 0x89, 0xec, 0x5d];
    const NOP: &[u8] = &[0x0f, 0x1f, 0x00];
    /// The lengths of `ret`, of a jump through a register, and of a direct jump.
    const LAST: [usize; 4] = [1, 2, 3, 5];
    let mut ends = LAST.into_iter().filter_map(|last| code.len().checked_sub(last));
    if let Some(end) = ends.find(|&end| code[..end].ends_with(MOV_RSP_RBP_THEN_POP)) {
        code[end - MOV_RSP_RBP_THEN_POP.len()..][..NOP.len()].copy_from_slice(NOP);
    }
}
