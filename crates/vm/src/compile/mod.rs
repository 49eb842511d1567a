//! From lowered Flambda to bytecode, one function at a time.

mod bindings;
mod branches;
mod calls;
mod emitter;
mod intervals;
mod moves;
mod registers;

use midspan_base::{Arena, Diagnostic, IdMap, Span};
use midspan_flambda::{Code, NameId, Phase, Program, Sig};
use rustc_hash::FxHashMap;

use crate::assembler::{Assembler, Label};
use crate::bytecode::MAX_ARGUMENTS;
use crate::module::{HostCall, HostId, Module, Site};
use emitter::Emitter;

/// What the functions of one module are written into.
struct Output {
    asm: Assembler,
    entries: IdMap<Code, Label>,
    sites: Vec<Site>,
    hosts: Arena<HostId, HostCall>,
    host_ids: FxHashMap<(NameId, Sig), HostId>,
}

/// Compiles a program whose closures have been lowered. It is validated first, because the
/// checked VM's safety rests on its kinds.
pub fn compile(mut program: Program) -> Result<Module, Diagnostic> {
    midspan_flambda::validate(&program)?;
    if program.phase != Phase::Lowered {
        return Err(Diagnostic::new(
            "closures must be lowered before code is generated",
            Span::NONE,
        ));
    }
    let mut asm = Assembler::default();
    let entries = program.functions.iter().map(|_| asm.label()).collect();
    let mut output = Output {
        asm,
        entries,
        sites: Vec::new(),
        hosts: Arena::new(),
        host_ids: FxHashMap::default(),
    };
    let mut functions = Arena::with_capacity(program.functions.len());
    for (code, _) in program.functions.iter() {
        functions.alloc(Emitter::function(&program, code, &mut output)?);
    }
    program.functions = Arena::new();
    let Output { asm, sites, hosts, .. } = output;
    let (code, relocations) = asm.finish();
    Ok(Module { code, relocations, tables: program, functions, sites, hosts })
}

/// Refuses a function or call of more words than [`MAX_ARGUMENTS`].
fn check_arguments(words: usize, span: Span) -> Result<(), Diagnostic> {
    if words > MAX_ARGUMENTS {
        let message = format!("{words} words of arguments are past the limit of {MAX_ARGUMENTS}");
        return Err(Diagnostic::new(message, span));
    }
    Ok(())
}
