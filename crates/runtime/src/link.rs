//! What loading a compilation takes, whichever engine runs its code: static data, units, imports
//! and host functions.

use std::ops::Range;

use midspan_base::{Diagnostic, Id, IdMap, Name, Signature, Span, Tag, define_id};
use midspan_flambda::{Code, NameId, Origin, Program, Sig, Simple, Static, Symbol};
use rustc_hash::FxHashMap;

use crate::heap::Hold;
use crate::{Header, Heap, HostFunction, Hosts, Unwind, Word};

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
    units: Vec<Unit>,
    hosts: Vec<HostCall>,
    #[cfg_attr(feature = "serde", serde(skip))]
    host_ids: FxHashMap<(NameId, Sig), HostId>,
}

#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Home {
    Data(usize),
    /// The export of a unit of an earlier compilation.
    Import(Name),
}

#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Unit {
    /// What its export is called, unless only this compilation sees that.
    name: Option<Name>,
    init: usize,
    cell: usize,
}

#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct HostCall {
    name: Name,
    signature: Signature,
    /// One of the calls.
    #[cfg_attr(feature = "serde", serde(skip))]
    span: Span,
}

/// A manifest, as one runtime has linked it.
pub struct Linked {
    /// The object or cell of each symbol.
    pub statics: IdMap<Symbol, Word>,
    /// What each [`HostId`] calls, and how.
    pub hosts: Vec<(HostFunction, Signature)>,
    /// The units, in the order in which they run.
    pub units: Vec<Initialiser>,
}

/// A unit that is ready to run.
pub struct Initialiser {
    name: Option<Name>,
    entry: Word,
    cell: Word,
    hold: Hold,
}

const CELL: [u64; 2] = [Header::block(Tag(0), 1).0, Word::UNIT.0];

impl Manifest {
    /// Lays out the static data of a valid program. It has no host functions yet.
    pub fn new(program: &Program) -> Self {
        let mut this = Self::default();
        let mut cells = FxHashMap::default();
        for unit in &program.units {
            let cell = *cells.entry(unit.name).or_insert_with(|| this.push(CELL));
            let name = unit.is_exported.then(|| program[unit.name].clone());
            this.units.push(Unit { name, init: unit.init.index(), cell });
        }
        for (_, data) in program.statics.iter() {
            let home = match *data {
                Static::Export(unit) => match cells.get(&unit) {
                    Some(&cell) => Home::Data(cell),
                    None => Home::Import(program[unit].clone()),
                },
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

    fn push(&mut self, words: impl IntoIterator<Item = u64>) -> usize {
        let start = self.data.len();
        self.data.extend(words);
        start
    }

    fn push_object(&mut self, data: &Static) -> usize {
        let start = self.data.len();
        match data {
            Static::Block(tag, fields) => {
                self.push([Header::block(*tag, fields.len()).0]);
                fields.iter().for_each(|&field| self.push_field(field));
            }
            Static::Bytes(contents) => {
                self.push([Header::bytes(contents.len()).0]);
                self.push(contents.chunks(8).map(|chunk| {
                    u64::from_ne_bytes(std::array::from_fn(|at| *chunk.get(at).unwrap_or(&0)))
                }));
            }
            Static::Floats(elements) => {
                self.push([Header::floats(elements.len()).0]);
                self.push(elements.iter().copied());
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

    /// The id of the host function `name`, which `program` calls with `signature` at `origin`.
    pub fn host(&mut self, program: &Program, name: NameId, sig: Sig, origin: Origin) -> HostId {
        *self.host_ids.entry((name, sig)).or_insert_with(|| {
            let (name, signature) = (program[name].clone(), program[sig].clone());
            self.hosts.push(HostCall { name, signature, span: program[origin].span });
            HostId::new(self.hosts.len() - 1)
        })
    }

    /// The name of a host function.
    pub fn host_name(&self, host: HostId) -> &Name {
        &self.hosts[host.index()].name
    }

    /// What each [`HostId`] calls, and how.
    pub fn resolve(&self, hosts: &Hosts) -> Result<Vec<(HostFunction, Signature)>, Diagnostic> {
        let resolve = |call: &HostCall| match hosts.resolve(&call.name, &call.signature) {
            Ok(function) => Ok((function.clone(), call.signature.clone())),
            Err(why) => Err(Diagnostic::new(why, call.span)),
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
        heap: &mut Heap,
        hosts: &Hosts,
        code: Range<usize>,
        entry: impl Fn(Code) -> Word,
    ) -> Result<Linked, Diagnostic> {
        let hosts = self.resolve(hosts)?;
        // SAFETY: the data is a run of objects, whose pointers are mended before the heap is used.
        let base = unsafe { heap.place_statics(&self.data) }
            .map_err(|fault| Diagnostic::new(fault, Span::NONE))?;
        let object = |index: usize| Word::pointer(base.wrapping_add(index));
        let mend = |at: usize, word: Word| {
            // SAFETY: `at` has just been found to be an index of the data.
            unsafe { base.add(at).write(word) }
        };
        self.pointers.iter().for_each(|&at| mend(at, object(self.data[at] as usize)));
        self.entries.iter().for_each(|&at| mend(at, entry(Code::new(self.data[at] as usize))));
        let statics = self.symbols.iter().map(|home| match home {
            Home::Data(index) => Ok(object(*index)),
            Home::Import(unit) => heap.export(unit).ok_or_else(|| {
                Diagnostic::new(format!("unit `{unit}` is imported, but has not run"), Span::NONE)
            }),
        });
        let statics: IdMap<Symbol, Word> = statics.collect::<Result<_, _>>()?;
        let imports = (self.symbols.iter().zip(statics.iter()))
            .filter_map(|(home, (_, &cell))| matches!(home, Home::Import(_)).then_some(cell));
        let data = base..base.wrapping_add(self.data.len());
        // SAFETY: the data has been mended, and the caller vouches for the code.
        let hold = unsafe { heap.add_load(data, code, imports.collect()) };
        let units = self.units.iter().map(|unit| Initialiser {
            name: unit.name.clone(),
            entry: entry(Code::new(unit.init)),
            cell: object(unit.cell),
            hold: hold.clone(),
        });
        Ok(Linked { statics, hosts, units: units.collect() })
    }
}

impl Initialiser {
    /// Has `call` run the unit's code, and keeps the export if that ends normally.
    ///
    /// # Safety
    /// `heap` is the one that the unit was linked to, and `call` gives a live value of it.
    pub unsafe fn run(
        self,
        heap: &mut Heap,
        call: impl FnOnce(&mut Heap, Word) -> Result<Word, Unwind>,
    ) -> Result<(), Unwind> {
        let value = call(heap, self.entry)?;
        // SAFETY: the cell is a static block of one field.
        unsafe {
            heap.store(self.cell, 0, value);
            if let Some(name) = self.name {
                heap.define_export(name, self.cell, self.hold);
            }
        }
        Ok(())
    }
}
