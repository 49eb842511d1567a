//! The whole program while it is optimised, and the order in which its functions are.
//!
//! A function's entry in the program keeps only its heading meanwhile. Its body as it was given is
//! its *source*, from which it and each of its copies are simplified.

use std::rc::Rc;

use midspan_base::{Effects, IdMap, Tag, descend};
use midspan_flambda::{
    Callee, Cfg, Code, Function, NameId, Op, Program, Simple, Static, Symbol, Terminator, Unit,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::{self, Body};
use crate::forward::Forward;
use crate::instances::{Instances, Known};
use crate::reach::Live;
use crate::{Decision, Surroundings, backward};

/// Each round may expose more to the next; this many are enough for nested boxes and tuples.
const MAX_ROUNDS: usize = 4;
/// The size that may be inlined into a function: a base, and so many times its own.
const BASE_FUEL: usize = 300;
const FUEL_FACTOR: usize = 8;
/// What the initialiser of a unit gets besides, for the functors that it applies.
const UNIT_FUEL: usize = 20_000;

/// The tag and fields of an immutable block.
type KnownBlock = (Tag, Box<[Simple]>);

pub(crate) struct World<'a> {
    pub(crate) program: &'a mut Program,
    pub(crate) surroundings: Surroundings<'a>,
    pub(crate) codes: IdMap<Code, CodeInfo>,
    pub(crate) instances: Instances,
    /// The cells that hold values of the top level, each with its fields if it is a known block.
    /// Where these tables hold the symbol of a cell, it stands for the cell's contents.
    pub(crate) cells: FxHashMap<Symbol, Option<KnownBlock>>,
    pub(crate) exports: FxHashMap<NameId, Simple>,
    /// The units whose export was loaded before it was known.
    pub(crate) loaded_early: FxHashSet<NameId>,
    pub(crate) decisions: Vec<Decision>,
}

#[derive(Clone)]
pub(crate) struct CodeInfo {
    /// The code whose source this is simplified from: itself, unless it is a copy.
    pub(crate) source: Code,
    /// Its place among the members of its group.
    pub(crate) rank: usize,
    /// If it is specialised: the function that it stands for, and what it knows of each argument.
    pub(crate) specialises: Option<(Code, Rc<[Known]>)>,
    /// If it is a worker, the function that it does the work of.
    pub(crate) works_for: Option<Code>,
    /// If it is a copy, the code whose simplification asked for it first.
    pub(crate) asked_by: Option<Code>,
    /// How many specialisations led to it.
    pub(crate) generation: usize,
    /// The unit that it initialises, if nothing else runs it.
    pub(crate) unit: Option<Unit>,
    /// Its static closure, once that is needed.
    pub(crate) symbol: Option<Symbol>,
    /// Its source, once that has been taken out of the program.
    given: Option<Rc<Body>>,
    state: State,
}

#[derive(Clone)]
enum State {
    Waiting,
    Running,
    Done(Rc<Body>),
}

impl CodeInfo {
    pub(crate) fn new(source: Code) -> Self {
        Self {
            source,
            rank: 0,
            specialises: None,
            works_for: None,
            asked_by: None,
            generation: 0,
            unit: None,
            symbol: None,
            given: None,
            state: State::Waiting,
        }
    }
}

/// A function of the same name and signature, with no body.
pub(crate) fn heading(function: &Function) -> Function {
    let &Function { name, origin, signature, inline, group, .. } = function;
    Function { name, origin, inline, group, ..Function::new(signature) }
}

impl<'a> World<'a> {
    pub(crate) fn new(program: &'a mut Program, surroundings: Surroundings<'a>) -> Self {
        let mut codes: IdMap<Code, CodeInfo> =
            program.functions.iter().map(|(code, _)| CodeInfo::new(code)).collect();
        for (_, group) in program.groups.iter() {
            group.members.iter().enumerate().for_each(|(rank, &code)| codes[code].rank = rank);
        }
        for (symbol, data) in program.statics.iter() {
            if let Static::Closure(code) = *data {
                codes[code].symbol.get_or_insert(symbol);
            }
        }
        let mut runs = IdMap::filled(program.functions.len(), 0usize);
        program.units.iter().for_each(|unit| runs[unit.init] += 1);
        let mut size = 0;
        for (_, function) in program.functions.iter() {
            size += body::size(function);
            for (_, cont) in function.conts.iter() {
                if let Terminator::Apply(apply) = &cont.terminator
                    && let Callee::Direct(code, None) = apply.callee
                    && runs.get(code).is_some()
                {
                    runs[code] += 1;
                }
            }
        }
        for unit in program.units.iter().filter(|unit| runs[unit.init] == 1) {
            codes[unit.init].unit = Some(*unit);
        }
        Self {
            instances: Instances::new(program, size),
            program,
            surroundings,
            codes,
            cells: FxHashMap::default(),
            exports: FxHashMap::default(),
            loaded_early: FxHashSet::default(),
            decisions: Vec::new(),
        }
    }

    pub(crate) fn add_code(
        &mut self,
        function: Function,
        info: impl FnOnce(Code) -> CodeInfo,
    ) -> Code {
        let code = self.program.functions.alloc(function);
        self.codes.grow(self.program.functions.len(), info(code));
        code
    }

    /// The body that `code` is simplified from.
    pub(crate) fn source(&mut self, code: Code) -> Rc<Body> {
        let source = self.codes[code].source;
        let function = &mut self.program[source];
        Rc::clone(self.codes[source].given.get_or_insert_with(|| {
            let function = std::mem::replace(function, heading(function));
            let cfg = Cfg::new(&function);
            Rc::new(Body::new(function, cfg, source))
        }))
    }

    /// The simplified body of `code`, unless it is being simplified now.
    pub(crate) fn force(&mut self, code: Code) -> Option<Rc<Body>> {
        match &self.codes[code].state {
            State::Done(body) => return Some(Rc::clone(body)),
            State::Running => return None,
            State::Waiting => self.codes[code].state = State::Running,
        }
        let body = descend(|| self.simplify(code));
        self.codes[code].state = State::Done(Rc::clone(&body));
        Some(body)
    }

    fn simplify(&mut self, code: Code) -> Rc<Body> {
        let mut body = self.source(code);
        let extra = if self.codes[code].unit.is_some() { UNIT_FUEL } else { 0 };
        let mut fuel = BASE_FUEL + FUEL_FACTOR * body.size + extra;
        for round in 0..MAX_ROUNDS {
            let mut function = Forward::run(self, code, &body, &mut fuel, round == 0);
            let (cfg, again) = backward::clean(self, code, &mut function, round + 1 < MAX_ROUNDS);
            body = Rc::new(Body::new(function, cfg, code));
            if !again {
                break;
            }
        }
        body
    }

    /// Takes back the simplified body of `code`, to which nothing else refers any more.
    pub(crate) fn take(&mut self, code: Code) -> Option<Function> {
        match std::mem::replace(&mut self.codes[code].state, State::Running) {
            State::Done(body) => Rc::into_inner(body).map(|body| body.function),
            _ => None,
        }
    }

    pub(crate) fn is_droppable_call(&self, callee: Callee) -> bool {
        matches!(callee, Callee::Host(name) if (self.surroundings.effects)(&self.program[name]) < Effects::Writes)
    }

    /// The cell that `op` fills, if it is one of the optimiser's own.
    pub(crate) fn own_store(&self, op: Op) -> Option<Symbol> {
        if let Op::Store(cell) = op { self.cells.contains_key(&cell).then_some(cell) } else { None }
    }

    /// Puts the live functions back in the program.
    pub(crate) fn finish(mut self, live: &Live) -> Vec<Decision> {
        for code in live.codes.iter().filter_map(|(code, &live)| live.then_some(code)) {
            if let Some(function) = self.take(code) {
                self.program[code] = function;
            }
        }
        self.decisions
    }
}
