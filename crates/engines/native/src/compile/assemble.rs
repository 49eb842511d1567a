//! Has Cranelift compile each routine, and puts the pieces together into a module.

use std::num::NonZeroU32;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self, ExternalName};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{
    CodegenError, CompiledCode, Context, FinalizedMachExceptionHandler, FinalizedRelocTarget,
};
use midspan_base::{Id, Span};
use midspan_flambda::{Code, NameId, Origin, Program, RootNode};
use midspan_runtime::Manifest;
use rustc_hash::FxHashMap;

use super::emitter::{Clif, Purpose, Safepoint, WORD};
use super::stubs::Stub;
use super::{Routine, Target};
use crate::convention::Service;
use crate::module::{Call, Calls, Module, Offset, Relocation, Role, Site, Tables};
use crate::target;

/// Where routines start. The word before one is its signature.
const ALIGNMENT: usize = 32;

/// The code of one routine.
pub(super) struct Piece {
    routine: Routine,
    code: Vec<u8>,
    references: Vec<Reference>,
    /// The sites' roles are yet to be found from their purposes.
    sites: Vec<(Offset, Site, Purpose)>,
    frame: u32,
}

/// A place in code that is to hold the word of a target, or the distance to one that is code.
struct Reference {
    offset: Offset,
    target: Target,
    addend: i64,
}

impl Piece {
    pub(super) fn new(
        routine: Routine,
        clif: Clif,
        isa: &dyn TargetIsa,
        context: &mut Context,
    ) -> Result<Self, CodegenError> {
        let Clif { function, targets, safepoints, slots, crowd, root_maps } = clif;
        context.clear();
        context.func = function;
        context.compile(isa, &mut ControlPlane::default()).map_err(|error| error.inner)?;
        let compiled = context.compiled_code().expect("it was just compiled");
        let layout = compiled.buffer.frame_layout().expect("a function has a frame");
        let frame = layout.frame_to_fp_offset;
        let [slots, crowd] = [slots, crowd].map(|area| frame - layout.stackslots[area].offset);
        let plain = Site {
            roots: 0,
            slots,
            crowd,
            crowd_roots: None,
            size: frame,
            handler: None,
            role: Role::Stub,
        };
        // The root maps follow the code, so they are loaded and freed with it.
        let mut code = compiled.code_buffer().to_vec();
        code.extend(root_maps.as_flattened().iter().flat_map(|part| part.to_ne_bytes()));
        Ok(Self {
            routine,
            code,
            references: references(compiled, &context.func, &targets),
            sites: sites(compiled, &safepoints, plain),
            frame,
        })
    }
}

fn references(
    compiled: &CompiledCode,
    function: &ir::Function,
    targets: &[Target],
) -> Vec<Reference> {
    let references = compiled.buffer.relocs().iter().map(|reloc| {
        let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = reloc.target else {
            unreachable!("no operation needs a library call")
        };
        let target = targets[function.params.user_named_funcs()[name].index as usize];
        let is_code = matches!(target, Target::Routine(_) | Target::Service(_));
        assert_eq!(reloc.kind == Reloc::Abs8, !is_code, "only code is named by its distance");
        Reference { offset: reloc.offset, target, addend: reloc.addend }
    });
    references.collect()
}

/// The site of each call, given what all those of the routine have in common.
fn sites(
    compiled: &CompiledCode,
    safepoints: &[Safepoint],
    plain: Site,
) -> Vec<(Offset, Site, Purpose)> {
    let marks = compiled.buffer.get_srclocs_sorted();
    let sites = compiled.buffer.call_sites().filter_map(|call| {
        let mark = marks.get(marks.partition_point(|mark| mark.end < call.ret_addr))?;
        // A tail call has no mark, and is never returned to.
        let mark = Some(mark).filter(|mark| mark.start < call.ret_addr)?;
        let Safepoint { roots, crowd, purpose } = *safepoints.get(mark.loc.bits() as usize)?;
        let handler = call.exception_handlers.iter().find_map(|handler| match *handler {
            FinalizedMachExceptionHandler::Default(at) => Some(at as i32 - call.ret_addr as i32),
            _ => None,
        });
        let crowd_roots = crowd.and_then(|map| {
            let at = compiled.code_buffer().len() + map.index() * size_of::<RootNode>();
            NonZeroU32::new(at as Offset - call.ret_addr)
        });
        Some((call.ret_addr, Site { roots, crowd_roots, handler, ..plain }, purpose))
    });
    sites.collect()
}

struct Assembler<'a> {
    program: &'a Program,
    module: Module,
    veneers: FxHashMap<Service, Offset>,
    names: FxHashMap<NameId, u32>,
    /// The calls that there are, by their function's name, their span and their outer call.
    calls: FxHashMap<(Option<NameId>, Span, Option<u32>), u32>,
}

/// The module of `pieces`, which are the functions in order and then the stubs.
pub(super) fn module(program: &Program, pieces: &[&Piece]) -> Module {
    let signatures = program.signatures().cloned().collect();
    let tables = Tables { manifest: Manifest::new(program), signatures, ..Tables::default() };
    let module = Module { code: Vec::new(), tables, calls: Calls::default() };
    let (veneers, names, calls) = Default::default();
    let mut this = Assembler { program, module, veneers, names, calls };
    let starts: Vec<_> = pieces.iter().map(|piece| this.place(piece)).collect();
    let by_routine: FxHashMap<_, _> =
        pieces.iter().map(|piece| piece.routine).zip(&starts).collect();
    let start_of = |routine: Routine| *by_routine[&routine];
    for (piece, &start) in pieces.iter().zip(&starts) {
        for reference in &piece.references {
            this.resolve(start + reference.offset, reference, start_of);
        }
        for &(offset, site, purpose) in &piece.sites {
            let role = match (purpose, piece.routine) {
                (Purpose::Source(origin), Routine::Function(code)) => {
                    Role::Function(this.call(code, origin))
                }
                (Purpose::Forcing, _) => Role::Forcing,
                _ => Role::Stub,
            };
            this.module.tables.sites.push((start + offset, Site { role, ..site }));
        }
    }
    let tables = &mut this.module.tables;
    tables.entries = starts[..program.functions.len()].to_vec();
    [tables.generic, tables.force] = [Stub::Generic, Stub::Force].map(Routine::Stub).map(start_of);
    tables.largest_frame = pieces.iter().map(|piece| piece.frame).max().unwrap_or(0);
    this.module
}

impl Assembler<'_> {
    /// Makes the code `bytes` longer, from an aligned start that has `gap` free bytes before it.
    fn extend(&mut self, gap: usize, bytes: usize) -> Offset {
        let start = (self.module.code.len() + gap).next_multiple_of(ALIGNMENT);
        self.module.code.resize(start + bytes, target::PADDING);
        i32::try_from(start + bytes).expect("input limits keep code within 2 GB");
        start as Offset
    }

    fn write(&mut self, offset: Offset, bytes: &[u8]) {
        self.module.code[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    fn place(&mut self, piece: &Piece) -> Offset {
        let start = self.extend(WORD as usize, piece.code.len());
        self.write(start, &piece.code);
        let before = start - WORD as Offset;
        match piece.routine {
            Routine::Stub(stub) => self.write(before, &stub.signature().0.to_ne_bytes()),
            Routine::Function(code) => {
                let signature = Relocation::Signature(self.program[code].signature.index() as u32);
                self.module.tables.relocations.push((before, signature));
            }
        }
        start
    }

    fn resolve(&mut self, at: Offset, reference: &Reference, start_of: impl Fn(Routine) -> Offset) {
        let distance =
            |to: Offset| ((i64::from(to) - i64::from(at) + reference.addend) as i32).to_ne_bytes();
        let relocation = match reference.target {
            Target::Routine(routine) => return self.write(at, &distance(start_of(routine))),
            Target::Service(service) => {
                let veneer = self.veneer(service);
                return self.write(at, &distance(veneer));
            }
            Target::Message(name) => {
                let index = u64::from(self.name(name));
                return self.write(at, &index.to_ne_bytes());
            }
            Target::State => Relocation::State,
            Target::Heap => Relocation::Heap,
            Target::Static(symbol) => Relocation::Static(symbol.index() as u32),
            Target::Signature(sig) => Relocation::Signature(sig.index() as u32),
            Target::Host(callee, sig, origin) => {
                let host = self.module.tables.manifest.host(self.program, callee, sig, origin);
                Relocation::Host(host.index() as u32)
            }
        };
        self.module.tables.relocations.push((at, relocation));
    }

    fn veneer(&mut self, service: Service) -> Offset {
        self.veneers.get(&service).copied().unwrap_or_else(|| {
            let start = self.extend(0, target::VENEER_BYTES);
            self.module.tables.veneers.push((start, service));
            self.veneers.insert(service, start);
            start
        })
    }

    fn name(&mut self, name: NameId) -> u32 {
        let names = &mut self.module.calls.names;
        *self.names.entry(name).or_insert_with(|| {
            names.push(self.program[name].clone());
            names.len() as u32 - 1
        })
    }

    /// The innermost source-level call at `origin` in the function `code`.
    fn call(&mut self, code: Code, origin: Origin) -> u32 {
        let function = &self.program[code];
        let frames = self.program.frames(origin, (function.name, function.origin));
        let frames: Vec<_> = frames.take(midspan_runtime::Backtrace::MAX_FRAMES + 1).collect();
        let innermost = frames.into_iter().rev().fold(None, |outer, (name, span)| {
            let function = name.map(|name| self.name(name));
            let calls = &mut self.module.calls.calls;
            Some(*self.calls.entry((name, span, outer)).or_insert_with(|| {
                calls.push(Call { function, span, location: None, outer });
                calls.len() as u32 - 1
            }))
        });
        innermost.expect("a site is in a function")
    }
}
