//! Has Cranelift compile each routine, and puts the pieces together into a module.

use std::mem::offset_of;
use std::num::NonZeroU32;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self, ExternalName};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CodegenError, CompiledCode, Context, FinalizedRelocTarget};
use midspan_base::{Id, Span};
use midspan_exec::SigId;
use midspan_exec::manifest::Address;
use midspan_flambda::{Origin, Program, Renaming, RootNode};
use midspan_manifest::Writer;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::emitter::{Clif, Purpose, Safepoint, WORD};
use super::stubs::Stub;
use super::{Routine, Settings, Target};
use crate::convention::{Context as Runtime, Service};
use crate::module::{Code, Module, Sharing, Tables};
use crate::sites::{FrameLayout, Offset, Role, Sites};
use crate::symbols::{Symbol, Symbols};
use crate::{system, target};

/// Routines start on a cache line, so that their speed does not depend on what precedes them. The
/// word before one is its signature.
const ALIGNMENT: usize = 64;

/// The code of one routine.
#[derive(Serialize, Deserialize)]
pub(super) struct Piece {
    routine: Routine,
    code: Vec<u8>,
    references: Vec<Reference>,
    sites: Vec<(Offset, FrameLayout, Purpose)>,
    /// Where the instructions of each origin start.
    places: Vec<(Offset, Origin)>,
    frame: u32,
}

/// A place in code that is to hold the distance to a target, or the number of a message.
#[derive(Serialize, Deserialize)]
struct Reference {
    offset: Offset,
    /// Its place among the processor's kinds.
    kind: u8,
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
        let Clif { function, targets, safepoints, link, slots, spills, root_maps } = clif;
        context.clear();
        context.func = function;
        context.compile(isa, &mut ControlPlane::default()).map_err(|error| error.inner)?;
        let compiled = context.compiled_code().expect("it was just compiled");
        let layout = compiled.buffer.frame_layout().expect("a function has a frame");
        let frame = layout.frame_to_fp_offset;
        assert_eq!(layout.stackslots[link].offset, 0, "the link is at the stack pointer");
        let [slots, spills] = [slots, spills].map(|area| frame - layout.stackslots[area].offset);
        let plain = FrameLayout { roots: 0, slots, spills, spill_roots: None };
        let (mut code, marks) =
            (compiled.code_buffer().to_vec(), compiled.buffer.get_srclocs_sorted());
        for exit in
            marks.iter().filter(|it| !it.loc.is_default() && it.loc.bits() >= Clif::FIRST_EXIT)
        {
            target::shorten_exit(&mut code[exit.start as usize..exit.end as usize]);
        }
        // The root maps follow the code, so they are loaded and freed with it.
        code.extend(root_maps.as_flattened().iter().flat_map(|part| part.to_ne_bytes()));
        Ok(Self {
            routine,
            code,
            references: references(compiled, &context.func, &targets),
            sites: sites(compiled, &safepoints, plain),
            places: places(compiled, &safepoints),
            frame,
        })
    }

    /// Follows its function into another program, and gives that function's new id.
    pub(super) fn rename(&mut self, new: &mut impl Renaming) -> Option<midspan_flambda::Code> {
        for Reference { target, .. } in &mut self.references {
            match target {
                Target::Routine(Routine::Function(code)) => *code = new.code(*code),
                Target::Static(symbol) => *symbol = new.symbol(*symbol),
                Target::Host((callee, _), signature, origin) => {
                    *callee = callee.map(
                        &mut *new,
                        |new, &it| new.name(it),
                        |new, &it| new.signature(it),
                    );
                    (*signature, *origin) = (new.signature(*signature), new.origin(*origin));
                }
                Target::Message(name) => *name = new.name(*name),
                Target::Routine(Routine::Stub(_))
                | Target::Service(_)
                | Target::Raise { .. }
                | Target::Cache(_) => {}
            }
        }
        let sites = self.sites.iter_mut().filter_map(|(.., it)| {
            if let Purpose::Source(origin) = it { Some(origin) } else { None }
        });
        sites
            .chain(self.places.iter_mut().map(|(_, it)| it))
            .for_each(|origin| *origin = new.origin(*origin));
        let Routine::Function(code) = &mut self.routine else { return None };
        *code = new.code(*code);
        Some(*code)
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
        let is_number = matches!(target, Target::Message(_));
        assert_eq!(reloc.kind == Reloc::Abs8, is_number, "code holds no address");
        let kind = target::REFERENCES
            .iter()
            .position(|&it| it == reloc.kind)
            .expect("code has no other kind of reference") as u8;
        Reference { offset: reloc.offset, kind, target, addend: reloc.addend }
    });
    references.collect()
}

fn places(compiled: &CompiledCode, safepoints: &[Safepoint]) -> Vec<(Offset, Origin)> {
    let places = compiled.buffer.get_srclocs_sorted().iter().filter_map(|mark| {
        let origin = match mark.loc.bits() {
            place @ Clif::FIRST_PLACE..Clif::FIRST_EXIT => {
                Origin::new((place - Clif::FIRST_PLACE) as usize)
            }
            call => match safepoints.get(call as usize)?.purpose {
                Purpose::Source(origin) => origin,
                Purpose::Stub | Purpose::Forcing => return None,
            },
        };
        Some((mark.start, origin))
    });
    places.collect()
}

/// Adds the symbol of `piece`, whose code is at `start`.
fn describe(program: &Program, piece: &Piece, start: usize, symbols: &mut Symbols) {
    let (name, span) = match piece.routine {
        Routine::Function(code) => {
            let function = &program[code];
            (function.name.map(|name| program[name].clone()), program[function.origin].span)
        }
        Routine::Stub(stub) => (Some(stub.name().into()), Span::NONE),
    };
    symbols.routines.push(Symbol { code: start..start + piece.code.len(), name, span });
    let places =
        piece.places.iter().map(|&(at, origin)| (start + at as usize, program[origin].span));
    symbols
        .places
        .extend([(start, span)].into_iter().chain(places).filter(|it| it.1 != Span::NONE));
}

/// The site of each call, given what all those of the routine have in common.
fn sites(
    compiled: &CompiledCode,
    safepoints: &[Safepoint],
    plain: FrameLayout,
) -> Vec<(Offset, FrameLayout, Purpose)> {
    let marks = compiled.buffer.get_srclocs_sorted();
    let sites = compiled.buffer.call_sites().filter_map(|call| {
        let mark = marks.get(marks.partition_point(|mark| mark.end < call.ret_addr))?;
        // The mark of a tail call names no safepoint, since it is never returned to.
        let mark = Some(mark).filter(|mark| mark.start < call.ret_addr)?;
        let Safepoint { roots, spills, purpose } = *safepoints.get(mark.loc.bits() as usize)?;
        let spill_roots = spills.and_then(|map| {
            let at = compiled.code_buffer().len() + map.index() * size_of::<RootNode>();
            NonZeroU32::new(at as Offset - call.ret_addr)
        });
        Some((call.ret_addr, FrameLayout { roots, spill_roots, ..plain }, purpose))
    });
    sites.collect()
}

/// Adds `bytes` to `code` at an aligned start, with `before` just ahead of it, and gives that start.
fn append(code: &mut Vec<u8>, before: &[u8], bytes: &[u8]) -> Offset {
    let start = (code.len() + before.len()).next_multiple_of(ALIGNMENT);
    code.resize(start - before.len(), target::PADDING);
    code.extend_from_slice(before);
    code.extend_from_slice(bytes);
    start as Offset
}

fn veneer(service: Service) -> Vec<u8> {
    let function = offset_of!(Runtime, services) + service as usize * size_of::<usize>();
    let trampoline = match service.keeps_registers() {
        _ if service == Service::Host => offset_of!(Runtime, trampolines.host),
        _ if service == Service::Effect => offset_of!(Runtime, trampolines.effect),
        true => offset_of!(Runtime, trampolines.exit_keeping_registers),
        false => offset_of!(Runtime, trampolines.exit),
    };
    target::veneer(function, trampoline, service.keeps_registers())
}

/// The module of `pieces`, which are the functions in order and then the stubs. There is none if
/// its parts are too far apart for the processor's instructions.
pub(super) fn module(program: &Program, pieces: &[&Piece], settings: Settings) -> Option<Module> {
    let (mut code, mut tables, mut manifest) =
        (Vec::new(), Tables::default(), Writer::new(program));
    let veneers = Service::ALL.map(|service| append(&mut code, &[], &veneer(service)));
    let (raising, fresh) = system::raise_code();
    let reraise = append(&mut code, &[], raising) as usize;
    let mut symbols = Symbols::default();
    for (name, code) in [("midspan.service", 0..reraise), ("midspan.raise", reraise..code.len())] {
        symbols.routines.push(Symbol { code, name: Some(name.into()), span: Span::NONE });
    }
    let (mut starts, mut sites) = (FxHashMap::default(), Vec::new());
    for piece in pieces {
        let signature = match piece.routine {
            Routine::Function(function) => SigId::new(&program[program[function].signature]),
            Routine::Stub(stub) => stub.signature(),
        };
        let start = append(&mut code, &signature.0.to_ne_bytes(), &piece.code);
        starts.insert(piece.routine, start);
        describe(program, piece, start as usize, &mut symbols);
        tables.entries.push(start);
        match piece.routine {
            Routine::Stub(Stub::Generic) => tables.stubs.generic = start,
            Routine::Stub(Stub::Force) => tables.stubs.force = start,
            Routine::Stub(Stub::Partial { holds, takes }) => {
                tables.stubs.partial[holds][takes] = start
            }
            Routine::Function(_) | Routine::Stub(Stub::Apply(_) | Stub::Step) => {}
        }
        tables.largest_frame = tables.largest_frame.max(piece.frame);
        for &(offset, layout, purpose) in &piece.sites {
            let role = match (purpose, piece.routine) {
                (Purpose::Source(origin), Routine::Function(function)) => {
                    Role::Function(manifest.call(function, origin))
                }
                (Purpose::Forcing, _) => Role::Forcing,
                _ => Role::Stub,
            };
            sites.push((start + offset, layout, role));
        }
    }
    tables.sites = Sites::append(&mut code, sites);
    let data = code.len().next_multiple_of(target::MAX_PAGE);
    let in_data = |(Address::Object(word) | Address::Linked(word))| data + word * WORD as usize;
    for piece in pieces {
        let mut caches = FxHashMap::default();
        for &Reference { offset, kind, target, addend } in &piece.references {
            let at = (starts[&piece.routine] + offset) as usize;
            let to = match target {
                Target::Routine(routine) => starts[&routine] as usize,
                Target::Service(service) => veneers[service as usize] as usize,
                Target::Raise { again } => reraise + if again { 0 } else { fresh },
                Target::Static(symbol) => in_data(manifest.symbol(symbol)),
                Target::Host(callee, sig, origin) => in_data(manifest.host(callee, sig, origin)),
                Target::Cache(var) => {
                    in_data(*caches.entry(var).or_insert_with(|| manifest.cache()))
                }
                Target::Message(name) => {
                    let number = manifest.text(name).index() as u64;
                    code[at..][..size_of::<u64>()].copy_from_slice(&number.to_ne_bytes());
                    continue;
                }
            };
            target::refer(
                &mut code,
                target::REFERENCES[usize::from(kind)],
                at,
                to as i64 + addend,
            )?;
        }
    }
    tables.is_checked = settings.checked;
    let code = Code::Compiled {
        bytes: code,
        is_portable: !settings.this_processor,
        sharing: Sharing::default(),
    };
    Some(Module { code, tables, manifest: manifest.finish(), symbols })
}
