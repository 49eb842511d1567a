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

use midspan_base::{IdMap, Inline, Tag, descend};
use midspan_flambda::{
    Callee, Cfg, Code, Function, NameId, Op, Program, Simple, Static, Symbol, Terminator, Unit,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::{Applied, Body};
use crate::known::Known;
use crate::{Log, Surroundings};
use budget::Account;
pub(crate) use instances::Asker;
use instances::Instances;

/// The largest function that gets a specialised copy or a worker.
pub(crate) const MAX_SPECIALISED: usize = 600;

/// What is known of the value in a cell.
pub(crate) enum Contents {
    Unknown,
    Constant(Simple),
    /// The tag and fields of an immutable block.
    Block(Tag, Box<[Simple]>),
}

/// What is needed to simplify a program again, after the whole-program passes have changed it.
pub(crate) struct Revisit {
    /// The functions to simplify. The others stay as they are, but can still be inlined.
    pub(crate) changed: IdMap<Code, bool>,
    /// The functions that nothing but one call can reach.
    pub(crate) called_once: IdMap<Code, bool>,
    /// The cells that hold values of the top level.
    pub(crate) cells: FxHashSet<Symbol>,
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
    pub(crate) log: &'a mut Log,
    /// Present unless this is the first time that the program is simplified.
    pub(crate) revisit: Option<Revisit>,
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
    /// Its source, once that has been taken out of the program, and until nothing can need it.
    given: Option<Rc<Body>>,
    given_size: Option<usize>,
    state: State,
}

#[derive(Clone)]
enum State {
    Waiting,
    /// It is being simplified, nested inside the simplification of this many other functions.
    Running(usize),
    Done(Rc<Body>),
    /// It is back in the program.
    Returned,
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
            given_size: None,
            state: State::Waiting,
        }
    }
}

/// A function of the same name and signature, with no body.
pub(crate) fn heading(function: &Function) -> Function {
    let &Function { name, origin, signature, is_exact, inline, group, .. } = function;
    Function { name, origin, is_exact, inline, group, ..Function::new(signature) }
}

impl<'a> World<'a> {
    pub(crate) fn new(
        program: &'a mut Program,
        surroundings: Surroundings<'a>,
        revisit: Option<Revisit>,
        log: &'a mut Log,
    ) -> Self {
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
        let cells = revisit.iter().flat_map(|revisit| &revisit.cells);
        Self {
            instances: if revisit.is_some() {
                Instances::frozen(program)
            } else {
                Instances::new(program)
            },
            program,
            surroundings,
            codes,
            cells: cells.map(|&cell| (cell, Contents::Unknown)).collect(),
            exports: FxHashMap::default(),
            loaded_early: FxHashSet::default(),
            log,
            revisit,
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
        let (function, info) = (&mut self.program[source], &mut self.codes[source]);
        if info.given_size.is_none() {
            let function = std::mem::replace(function, heading(function));
            let cfg = Cfg::new(&function);
            let body = Body::new(function, cfg, source, &|_, _| Applied::Once);
            (info.given_size, info.given) = (Some(body.size), Some(Rc::new(body)));
        }
        Rc::clone(info.given.as_ref().expect("a source is kept while it can be copied"))
    }

    pub(crate) fn source_size(&mut self, code: Code) -> usize {
        self.codes[self.codes[code].source].given_size.unwrap_or_else(|| self.source(code).size)
    }

    /// The simplified body of `code`, or `None` if it is being simplified now. The first request
    /// calls `simplify` to make the body. A settled function that is too large to copy also gives
    /// `None`, which saves analysing it again.
    pub(crate) fn simplified(
        &mut self,
        code: Code,
        simplify: impl FnOnce(&mut Self) -> Rc<Body>,
    ) -> Option<Rc<Body>> {
        match &self.codes[code].state {
            State::Done(body) => return Some(Rc::clone(body)),
            State::Running(_) | State::Returned => return None,
            State::Waiting if !self.is_unsettled(code) => {
                let Function { vars, inline, .. } = &self.program[code];
                let may_copy = vars.len() <= MAX_SPECIALISED || *inline == Inline::Always;
                return may_copy.then(|| self.source(code));
            }
            State::Waiting => self.codes[code].state = State::Running(self.running),
        }
        self.running += 1;
        let body = descend(|| simplify(self));
        self.running -= 1;
        self.codes[code].cycle = self.outermost_running_callee(&body);
        self.codes[code].state = State::Done(Rc::clone(&body));
        // The source's memory is still in the cache, where the next function can reuse it.
        if self.has_no_instances(code) && !self.may_specialise(&body) {
            self.codes[code].given = None;
        }
        Some(body)
    }

    /// Whether a function with this simplified `body` could be specialised on its arguments. Only
    /// the first simplification knows the lineages that make specialisation end.
    pub(crate) fn may_specialise(&self, body: &Body) -> bool {
        self.revisit.is_none()
            && body.size <= MAX_SPECIALISED
            && body.params().any(|uses| uses.applied == Applied::Repeatedly)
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
            State::Waiting | State::Done(_) | State::Returned => None,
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
            State::Waiting | State::Returned => Applied::Once,
        }
    }

    /// Whether `code` is one of the functions to simplify.
    pub(crate) fn is_unsettled(&self, code: Code) -> bool {
        self.revisit.as_ref().is_none_or(|revisit| revisit.changed.get(code) != Some(&false))
    }

    pub(crate) fn is_running(&self, code: Code) -> bool {
        matches!(self.codes[code].state, State::Running(_))
    }

    /// The body that `code` has now.
    pub(crate) fn latest(&self, code: Code) -> &Function {
        match &self.codes[code] {
            CodeInfo { state: State::Done(body), .. } | CodeInfo { given: Some(body), .. } => {
                &body.function
            }
            _ => &self.program[code],
        }
    }

    /// Takes the latest body of `code`, which nothing is going to read any more.
    pub(crate) fn take(&mut self, code: Code) -> Function {
        let info = &mut self.codes[code];
        let body = match std::mem::replace(&mut info.state, State::Returned) {
            State::Done(body) => Some(body),
            _ => info.given.take(),
        };
        match body {
            Some(body) => Rc::into_inner(body).expect("no pass is under way").function,
            None => {
                let hole = heading(&self.program[code]);
                std::mem::replace(&mut self.program[code], hole)
            }
        }
    }

    pub(crate) fn is_droppable_call(&self, callee: Callee) -> bool {
        self.surroundings.is_droppable(self.program, callee)
    }

    /// The cell that `op` fills, if it is one of the optimiser's own.
    pub(crate) fn own_store(&self, op: Op) -> Option<Symbol> {
        if let Op::Store(cell) = op { self.cells.contains_key(&cell).then_some(cell) } else { None }
    }

    /// Puts the live functions back in the program. Returns the optimiser's own cells.
    pub(crate) fn finish(mut self, live: &IdMap<Code, bool>) -> Vec<Symbol> {
        for code in live.iter().filter_map(|(code, &live)| live.then_some(code)) {
            if let CodeInfo { state: State::Done(_), .. }
            | CodeInfo { state: State::Waiting, given: Some(_), .. } = self.codes[code]
            {
                self.program[code] = self.take(code);
            }
        }
        self.cells.into_keys().collect()
    }
}
