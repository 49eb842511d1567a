//! From lowered Flambda to bytecode, one function at a time.

mod bindings;
mod branches;
mod calls;
mod emitter;
mod moves;
mod registers;

use midspan_base::{Arena, Diagnostic, IdMap};
use midspan_flambda::{Code, Program};
use midspan_manifest::Writer;
use midspan_regions::Escapes;

use crate::assembler::{Assembler, Label};
use crate::module::{Module, Site};
use emitter::Emitter;

/// What the functions of one module are written into.
struct Output<'p> {
    asm: Assembler,
    entries: IdMap<Code, Label>,
    sites: Vec<Site>,
    manifest: Writer<'p>,
    escapes: Escapes,
}

/// Compiles a program whose closures have been lowered. It is validated first, because the
/// checked VM's safety rests on its kinds.
pub fn compile(program: &Program) -> Result<Module, Diagnostic> {
    midspan_flambda::validate_for_engine(program)?;
    let mut asm = Assembler::default();
    let entries = program.functions.iter().map(|_| asm.label()).collect();
    let (manifest, escapes) = (Writer::new(program), Escapes::default());
    let mut output = Output { asm, entries, sites: Vec::new(), manifest, escapes };
    let mut functions = Arena::with_capacity(program.functions.len());
    for (code, _) in program.functions.iter() {
        functions.alloc(Emitter::function(program, code, &mut output));
    }
    let Output { asm, sites, manifest, .. } = output;
    let (code, relocations) = asm.finish();
    Ok(Module { code, relocations, functions, sites, manifest: manifest.finish() })
}
