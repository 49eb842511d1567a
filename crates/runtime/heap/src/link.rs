//! What loading a compilation takes, whichever engine runs its code: static data, units, imports
//! and host functions.

use std::ops::Range;

use midspan_base::{Diagnostic, Hint, Id, IdMap, Name, Signature, Span, Tag, define_id};
use midspan_flambda::{
    Callee, Code, NameId, Op, Origin, Program, Sig, Simple, Static, Symbol, Terminator,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::heap::{Export, Load};
use crate::{BoundHost, Engine, Header, Heap, Hosts, Unwind, Word};

define_id! {
    /// A host function, as one compilation calls it.
    pub struct HostId;
}

/// All of a compilation but its code. It holds no address.
#[derive(Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Manifest {
    /// The static objects, end to end.
    data: Vec<u64>,
    /// The words of `data` that hold the index of another, and are to point at it.
    pointers: Vec<usize>,
    /// The words of `data` that hold the index of a function, and are to point at its code.
    entries: Vec<usize>,
    symbols: Vec<Home>,
    exports: Vec<ExportUse>,
    units: Vec<Unit>,
    hosts: Vec<HostCall>,
    #[cfg_attr(feature = "serde", serde(skip))]
    host_ids: FxHashMap<(NameId, Sig, Hint), HostId>,
}

#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Home {
    Data(usize),
    /// A place in `exports`.
    Export(usize),
}

/// An export that the compilation sets or reads.
#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct ExportUse {
    /// The unit of an earlier compilation that it belongs to, unless it is this one's.
    import: Option<Name>,
    /// Whether code may read it after the units have run.
    lasts: bool,
}

#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Unit {
    /// What its export is called, unless only this compilation sees that.
    name: Option<Name>,
    init: usize,
    /// A place in `exports`.
    export: usize,
}

/// How some calls use a host function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct HostUse {
    name: Name,
    signature: Signature,
    /// What they take the result to be.
    hint: Hint,
}

#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct HostCall {
    how: HostUse,
    /// One of the calls.
    #[cfg_attr(feature = "serde", serde(skip))]
    span: Span,
}

/// A manifest, as one runtime has linked it.
pub struct Linked {
    /// The object or cell of each symbol.
    pub statics: IdMap<Symbol, Word>,
    /// What each [`HostId`] calls.
    pub hosts: Vec<BoundHost>,
    /// What is to be run once the code is relocated.
    pub units: Units,
}

/// The units of a linked compilation, which are ready to run.
pub struct Units {
    load: Load,
    /// The name, the code and the export of each, in the order in which they run.
    initialisers: Vec<(Option<Name>, Word, Export)>,
    /// The exports that the code may read afterwards.
    lasting: Vec<Export>,
}

const CELL: [u64; 2] = [Header::block(Tag(0), 1).0, Word::UNIT.0];

impl Manifest {
    /// Lays out the static data of a valid program. It has no host functions yet.
    pub fn new(program: &Program) -> Self {
        let mut this = Self::default();
        let (mut places, lasting) = (FxHashMap::default(), read_by_functions(program));
        let mut export = |exports: &mut Vec<_>, unit: NameId, is_import: bool| {
            *places.entry(unit).or_insert_with(|| {
                let import = is_import.then(|| program[unit].clone());
                exports.push(ExportUse { import, lasts: lasting.contains(&unit) });
                exports.len() - 1
            })
        };
        for unit in &program.units {
            let name = unit.is_exported.then(|| program[unit.name].clone());
            let export = export(&mut this.exports, unit.name, false);
            this.units.push(Unit { name, init: unit.init.index(), export });
        }
        for (_, data) in program.statics.iter() {
            let home = match *data {
                Static::Export(unit) => Home::Export(export(&mut this.exports, unit, true)),
                _ => Home::Data(this.push_object(data)),
            };
            this.symbols.push(home);
        }
        // Blocks may be cyclic, so until now their fields have held symbols.
        for &at in &this.pointers {
            let Home::Data(object) = this.symbols[this.data[at] as usize] else {
                unreachable!("a static block holds no cell")
            };
            this.data[at] = object as u64;
        }
        this
    }

    fn push_object(&mut self, data: &Static) -> usize {
        let start = self.data.len();
        match data {
            Static::Block(tag, fields) => {
                self.data.extend([Header::block(*tag, fields.len()).0]);
                fields.iter().for_each(|&field| self.push_field(field));
            }
            Static::Bytes(contents) => {
                self.data.extend([Header::bytes(contents.len()).0]);
                self.data.extend(contents.chunks(8).map(|chunk| {
                    u64::from_ne_bytes(std::array::from_fn(|at| *chunk.get(at).unwrap_or(&0)))
                }));
            }
            Static::Floats(elements) => {
                self.data.extend([Header::floats(elements.len()).0]);
                self.data.extend(elements.iter().copied());
            }
            Static::Boxed(boxed, bits) => self.data.extend([Header::boxed(*boxed).0, *bits as u64]),
            Static::Closure(code) => {
                self.data.extend([Header::closure(0, 0).0, code.index() as u64]);
                self.entries.push(start + 1);
            }
            Static::Cell | Static::Export(_) => self.data.extend(CELL),
        }
        start
    }

    fn push_field(&mut self, field: Simple) {
        match field {
            Simple::Literal(literal) => self.data.push(Word::literal(literal).0),
            Simple::Symbol(symbol) => {
                self.pointers.push(self.data.len());
                self.data.push(symbol.index() as u64);
            }
            Simple::Var(_) => unreachable!("static data is validated"),
        }
    }

    /// The id of the host function `name`, which `program` calls with `sig` at `origin`, for a
    /// result that is as `hint` says.
    pub fn host(
        &mut self,
        program: &Program,
        (name, hint): (NameId, Hint),
        sig: Sig,
        origin: Origin,
    ) -> HostId {
        *self.host_ids.entry((name, sig, hint)).or_insert_with(|| {
            let how =
                HostUse { name: program[name].clone(), signature: program[sig].clone(), hint };
            self.hosts.push(HostCall { how, span: program[origin].span });
            HostId::new(self.hosts.len() - 1)
        })
    }

    /// The name of a host function.
    pub fn host_name(&self, host: HostId) -> &Name {
        &self.hosts[host.index()].how.name
    }

    /// How each [`HostId`] is used. In one runtime, equal uses are bound alike.
    pub fn host_uses(&self) -> impl Iterator<Item = &HostUse> {
        self.hosts.iter().map(|call| &call.how)
    }

    /// What each [`HostId`] calls.
    pub fn resolve(&self, hosts: &Hosts) -> Result<Vec<BoundHost>, Diagnostic> {
        let resolve = |HostCall { how, span }: &HostCall| {
            hosts
                .bind(&how.name, &how.signature, how.hint)
                .map_err(|why| Diagnostic::new(why, *span))
        };
        self.hosts.iter().map(resolve).collect()
    }

    /// Finds the host functions and the imports by name, and allocates the static data.
    ///
    /// # Safety
    /// `entry` gives the code of each function, as the engine of `heap` calls it. All of that code is
    /// at the addresses `code`, and nothing else is told where the static data is.
    pub unsafe fn link(
        &self,
        heap: &Heap,
        hosts: &Hosts,
        code: Range<usize>,
        entry: impl Fn(Code) -> Word,
    ) -> Result<Linked, Diagnostic> {
        let hosts = self.resolve(hosts)?;
        let exports = self.exports.iter().map(|export| match &export.import {
            None => Ok(Export::new()),
            Some(unit) => heap.export(unit).cloned().ok_or_else(|| {
                Diagnostic::new(format!("unit `{unit}` is imported, but has not run"), Span::NONE)
            }),
        });
        let exports: Vec<_> = exports.collect::<Result<_, _>>()?;
        let mut load =
            Load::new(&self.data, code).map_err(|fault| Diagnostic::new(fault, Span::NONE))?;
        let base = load.data().start;
        let object = |index: usize| Word::pointer(base.wrapping_add(index));
        let mend = |at: usize, word: Word| {
            // SAFETY: `at` has just been found to be an index of the data.
            unsafe { base.add(at).write(word) }
        };
        self.pointers.iter().for_each(|&at| mend(at, object(self.data[at] as usize)));
        self.entries.iter().for_each(|&at| mend(at, entry(Code::new(self.data[at] as usize))));
        let statics = self.symbols.iter().map(|home| match *home {
            Home::Data(index) => object(index),
            Home::Export(place) => exports[place].address(),
        });
        let initialisers = (self.units.iter())
            .map(|it| (it.name.clone(), entry(Code::new(it.init)), exports[it.export].clone()));
        let lasting = exports.iter().zip(&self.exports).filter(|(_, how)| how.lasts);
        let lasting = lasting.map(|(export, _)| export.clone()).collect();
        let (statics, initialisers) = (statics.collect(), initialisers.collect());
        load.exports = exports;
        Ok(Linked { statics, hosts, units: Units { load, initialisers, lasting } })
    }
}

/// The units whose exports are read by code that may run again, unlike a unit's own initialiser.
fn read_by_functions(program: &Program) -> FxHashSet<NameId> {
    let mut once: FxHashSet<_> = program.units.iter().map(|unit| unit.init).collect();
    let mut reads = Vec::new();
    for (code, function) in program.functions.iter() {
        for (_, cont) in function.conts.iter() {
            for binding in &cont.bindings {
                if let Op::Load(cell) = binding.op
                    && let Static::Export(unit) = program.statics[cell]
                {
                    reads.push((code, unit));
                }
            }
            // Flambda text can call an initialiser like any other function.
            if let Terminator::Apply(apply) = &cont.terminator
                && let Callee::Direct(callee, _) = apply.callee
            {
                once.remove(&callee);
            }
        }
    }
    reads.into_iter().filter(|(code, _)| !once.contains(code)).map(|(_, unit)| unit).collect()
}

impl Units {
    /// Runs the units in order, and keeps the export of each one that ends normally.
    ///
    /// # Safety
    /// The units were linked to `heap` by `engine`, which has relocated their code and is idle.
    /// Nothing has used the heap since.
    pub unsafe fn run(self, heap: &mut Heap, engine: &mut dyn Engine) -> Result<(), Unwind> {
        let Self { load, initialisers, lasting } = self;
        // SAFETY: the load's data has been mended, and an initialiser gives a live value.
        unsafe {
            heap.start_load(load, engine);
            let outcome = initialisers.into_iter().try_for_each(|(name, entry, export)| {
                let value = engine.initialise(heap, entry)?;
                heap.set_export(name, export, heap.received(value)?);
                Ok(())
            });
            heap.end_load(lasting);
            heap.rest(engine);
            outcome
        }
    }
}
