//! The state of the whole program during optimisation, including which functions have been
//! simplified.
//!
//! During optimisation, a function's entry in the program holds only its heading. Its original body
//! is kept here, and is called its *source*. The function and each of its copies are simplified
//! from that source.

mod budget;
mod instances;
mod lineage;
mod workers;

use std::rc::Rc;

use midspan_base::{Effects, IdMap, Tag, descend};
use midspan_flambda::{
    Callee, Cfg, Code, Function, NameId, Op, Program, Simple, Static, Symbol, Terminator, Unit,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::{Applied, Body};
use crate::known::Known;
use crate::{Decision, Surroundings};
use budget::Account;
pub(crate) use instances::Asker;
use instances::Instances;

/// What is known of the value in a cell.
pub(crate) enum Contents {
    Unknown,
    Constant(Simple),
    /// The tag and fields of an immutable block.
    Block(Tag, Box<[Simple]>),
}

pub(crate) struct World<'a> {
    pub(crate) program: &'a mut Program,
    pub(crate) surroundings: Surroundings<'a>,
    pub(crate) codes: IdMap<Code, CodeInfo>,
    pub(crate) instances: Instances,
    /// The cells that hold values of the top level.
    /// Where these tables hold the symbol of a cell, it stands for the cell's contents.
    pub(crate) cells: FxHashMap<Symbol, Contents>,
    pub(crate) exports: FxHashMap<NameId, Simple>,
    /// The units whose export was loaded before it was known.
    pub(crate) loaded_early: FxHashSet<NameId>,
    pub(crate) decisions: Vec<Decision>,
    /// How many functions are being simplified.
    running: usize,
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
    /// The function whose budget pays for the copies that this asks for.
    pub(crate) payer: Code,
    pub(crate) account: Account,
    /// The unit that it initialises, if nothing else runs it.
    pub(crate) unit: Option<Unit>,
    /// Its static closure, once that is needed.
    pub(crate) symbol: Option<Symbol>,
    /// If this function is in a cycle of calls, a function of that cycle whose simplification began
    /// no later than this function's.
    pub(crate) cycle: Option<Code>,
    /// Its source, once that has been taken out of the program.
    given: Option<Rc<Body>>,
    state: State,
}

#[derive(Clone)]
enum State {
    Waiting,
    /// It is being simplified, nested inside the simplification of this many other functions.
    Running(usize),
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
            payer: source,
            account: Account::default(),
            unit: None,
            symbol: None,
            cycle: None,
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
        for (_, function) in program.functions.iter() {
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
            instances: Instances::new(program),
            program,
            surroundings,
            codes,
            cells: FxHashMap::default(),
            exports: FxHashMap::default(),
            loaded_early: FxHashSet::default(),
            decisions: Vec::new(),
            running: 0,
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
            Rc::new(Body::new(function, cfg, source, &|_, _| Applied::Once))
        }))
    }

    /// The simplified body of `code`, or `None` if it is being simplified now. The first request
    /// calls `simplify` to make the body.
    pub(crate) fn simplified(
        &mut self,
        code: Code,
        simplify: impl FnOnce(&mut Self) -> Rc<Body>,
    ) -> Option<Rc<Body>> {
        match &self.codes[code].state {
            State::Done(body) => return Some(Rc::clone(body)),
            State::Running(_) => return None,
            State::Waiting => self.codes[code].state = State::Running(self.running),
        }
        self.running += 1;
        let body = descend(|| simplify(self));
        self.running -= 1;
        self.codes[code].cycle = self.outermost_running_callee(&body);
        self.codes[code].state = State::Done(Rc::clone(&body));
        Some(body)
    }

    /// The function that `code` is a specialisation or a worker of, or else `code`.
    fn base(&self, code: Code) -> Code {
        let info = &self.codes[code];
        info.specialises.as_ref().map(|&(base, _)| base).or(info.works_for).unwrap_or(code)
    }

    /// If a call of `code` leads to a function that is being simplified, that function's nesting
    /// depth and the function.
    pub(crate) fn open_cycle(&self, code: Code) -> Option<(usize, Code)> {
        let earlier = |&code: &Code| self.codes[code].cycle.filter(|&it| it != code);
        std::iter::successors(Some(code), earlier).find_map(|code| match self.codes[code].state {
            State::Running(depth) => Some((depth, code)),
            State::Waiting | State::Done(_) => None,
        })
    }

    /// Each function that is being simplified calls the next, so a call back to one closes a cycle.
    fn outermost_running_callee(&self, body: &Body) -> Option<Code> {
        let cycles = body.callees().filter_map(|callee| self.open_cycle(self.base(callee)));
        cycles.min().map(|(_, code)| code)
    }

    /// How often `callee` calls its argument word `at`, as far as is known yet.
    pub(crate) fn applies(&self, callee: Code, at: usize) -> Applied {
        let base = self.codes[callee].specialises.as_ref().map_or(callee, |&(base, _)| base);
        match &self.codes[base].state {
            State::Done(body) => body.param(at).map_or(Applied::Never, |uses| uses.applied),
            // The caller and the callee are in one recursion.
            State::Running(_) => Applied::Repeatedly,
            State::Waiting => Applied::Once,
        }
    }

    /// Takes back the simplified body of `code`, to which nothing else refers any more.
    pub(crate) fn take(&mut self, code: Code) -> Option<Function> {
        match std::mem::replace(&mut self.codes[code].state, State::Running(0)) {
            State::Done(body) => Rc::into_inner(body).map(|body| body.function),
            _ => None,
        }
    }

    pub(crate) fn is_droppable_call(&self, callee: Callee) -> bool {
        matches!(callee, Callee::Host(name, _) if (self.surroundings.effects)(&self.program[name]) < Effects::Writes)
    }

    /// The cell that `op` fills, if it is one of the optimiser's own.
    pub(crate) fn own_store(&self, op: Op) -> Option<Symbol> {
        if let Op::Store(cell) = op { self.cells.contains_key(&cell).then_some(cell) } else { None }
    }

    /// Puts the live functions back in the program.
    pub(crate) fn finish(mut self, live: &IdMap<Code, bool>) -> Vec<Decision> {
        for code in live.iter().filter_map(|(code, &live)| live.then_some(code)) {
            if let Some(function) = self.take(code) {
                self.program[code] = function;
            }
        }
        self.decisions
    }
}
