//! Binding the names of host functions and units, before anything runs.

use midspan_base::{Diagnostic, External, Name, Prim, Signature, Span};
use midspan_host::{CFunction, HostFunction};
use rustc_hash::FxHashMap;

use crate::State;
use crate::value::{CodeRef, Object, Ref, Sort, Value};

/// Which evaluator ran a unit. An evaluator can call only the closures that it made itself, so a
/// unit cannot import a unit of the other IR.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ir {
    Lambda,
    Flambda,
}

/// The cell of each unit that has run.
pub(crate) type Exports = FxHashMap<Name, (Ir, Ref)>;

/// A unit that is ready to run: `code` takes nothing, and gives the value for `cell`.
pub(crate) struct Initialiser {
    pub(crate) name: Name,
    pub(crate) ir: Ir,
    pub(crate) code: CodeRef,
    pub(crate) cell: Ref,
}

/// A function outside the program.
pub(crate) enum Outside {
    Leaf(HostFunction),
    C(CFunction),
}

pub(crate) struct Linker<'a> {
    state: &'a mut State,
    ir: Ir,
    cells: FxHashMap<Name, Ref>,
    units: Vec<Initialiser>,
}

impl<'a> Linker<'a> {
    pub(crate) fn new(state: &'a mut State, ir: Ir) -> Self {
        Self { state, ir, cells: FxHashMap::default(), units: Vec::new() }
    }

    pub(crate) fn constant(&mut self, sort: Sort, fields: impl Into<Box<[Value]>>) -> Ref {
        self.state.heap.add_static(Object::new(sort, fields))
    }

    /// Gives a constant block the fields that it was made without.
    pub(crate) fn fill(&mut self, block: Ref, fields: impl Iterator<Item = Value>) {
        self.state.heap[block].fields.iter_mut().zip(fields).for_each(|(old, new)| *old = new);
    }

    pub(crate) fn cell(&mut self) -> Ref {
        self.constant(Sort::Words, [Value::UNIT])
    }

    /// Adds a unit to those that will run, and lets it be imported.
    pub(crate) fn unit(
        &mut self,
        name: &Name,
        code: CodeRef,
        span: Span,
    ) -> Result<(), Diagnostic> {
        let cell = self.cell();
        if self.cells.insert(name.clone(), cell).is_some() {
            return Err(Diagnostic::new(format!("there is already a unit called {name:?}"), span));
        }
        self.units.push(Initialiser { name: name.clone(), ir: self.ir, code, cell });
        Ok(())
    }

    /// The cell that holds the export of a unit.
    pub(crate) fn import(&self, name: &Name, span: Span) -> Result<Ref, Diagnostic> {
        let missing = || Diagnostic::new(format!("there is no unit `{name}` to import"), span);
        match (self.cells.get(name), self.state.exports.get(name)) {
            (Some(&cell), _) => Ok(cell),
            (None, Some(&(ir, cell))) if ir == self.ir => Ok(cell),
            (None, Some(_)) => Err(missing().with_note("it was evaluated in the other IR")),
            (None, None) => Err(missing()),
        }
    }

    pub(crate) fn host(
        &self,
        callee: &External,
        span: Span,
        count: usize,
    ) -> Result<Outside, Diagnostic> {
        let (hosts, refuse) = (&self.state.hosts, |why| Diagnostic::new(why, span));
        let what = match callee {
            External::Host(name) => {
                match hosts.resolve(name, &Signature::uniform(count)).map_err(refuse)? {
                    function if function.is_leaf() => return Ok(Outside::Leaf(function.clone())),
                    _ => format!("call the heap host function `{name}`"),
                }
            }
            External::C(symbol) | External::CLeaf(symbol) => {
                return hosts.c_callee(symbol).map(Outside::C).map_err(refuse);
            }
            External::Callback(_) | External::Release | External::Export(..) => {
                "be called by C".into()
            }
        };
        Err(refuse(format!("the evaluator cannot {what}"))
            .with_note("only leaf functions run without the runtime's heap; use the VM"))
    }

    /// Refuses a primitive on raw memory, unless C is allowed.
    pub(crate) fn prim(&self, prim: Prim, span: Span) -> Result<(), Diagnostic> {
        if let Prim::MemoryGet(_) | Prim::MemorySet(_) = prim {
            self.state.hosts.raw_memory().map_err(|why| Diagnostic::new(why, span))?;
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Vec<Initialiser> {
        self.units
    }
}
