//! Linear-scan register allocation (Poletto and Sarkar, 1999), with as many registers as it takes.
//!
//! Variables that jumps connect form a web and prefer one register, which removes most moves.

use std::ops::Range;

use midspan_base::{Id, IdMap};
use midspan_flambda::{Cfg, Cont, Function, Intervals, Position, Simple, Terminator, Var};

use crate::assembler::Reg;

/// Never allocated: a function too large for one-unit registers reaches the rest through these.
pub(super) const SCRATCH: Range<u32> = 0xfff8..0x1_0000;

pub(super) struct Registers {
    /// A variable that is never used has none.
    pub(super) of: IdMap<Var, Option<Reg>>,
    pub(super) count: u32,
}

struct Scan<'a> {
    function: &'a Function,
    live: &'a Intervals,
    of: IdMap<Var, Option<Reg>>,
    owners: Vec<Option<Var>>,
    /// May also hold registers that have been taken since.
    free: Vec<Reg>,
    /// The variables that end at each position, as linked lists.
    ending: Vec<Option<Var>>,
    next_ending: IdMap<Var, Option<Var>>,
    webs: Webs,
    preferred: IdMap<Var, Option<Reg>>,
    /// In a continuation that ends in a jump, the last position at which it uses each variable.
    last_use: IdMap<Var, Position>,
}

impl Registers {
    pub(super) fn new(function: &Function, cfg: &Cfg, live: &Intervals) -> Self {
        let vars = function.vars.len();
        let mut scan = Scan {
            function,
            live,
            of: IdMap::filled(vars, None),
            owners: Vec::new(),
            free: Vec::new(),
            ending: vec![None; live.end as usize],
            next_ending: IdMap::filled(vars, None),
            webs: Webs::new(function, cfg),
            preferred: IdMap::filled(vars, None),
            last_use: IdMap::filled(vars, 0),
        };
        scan.receive_arguments();
        cfg.order().iter().for_each(|&cont| scan.continuation(cont));
        Self { of: scan.of, count: scan.owners.len() as u32 }
    }
}

impl Scan<'_> {
    fn receive_arguments(&mut self) {
        let params = &self.function[Cont::ENTRY].params;
        for &param in params.iter().chain(&self.function.closure) {
            let reg = self.fresh();
            if self.live.uses[param] == 0 { self.free.push(reg) } else { self.assign(param, reg) }
        }
    }

    fn continuation(&mut self, id: Cont) {
        let (cont, start) = (&self.function[id], self.live.starts[id]);
        if id != Cont::ENTRY {
            // Parameters that can have their web's register get it before others take it by chance.
            cont.params.iter().for_each(|&param| self.take_preferred(param));
            cont.params.iter().for_each(|&param| self.take_any(param));
        }
        let terminator = start + cont.bindings.len() as Position + 1;
        let leaves_for = self.plain_jump(id, terminator);
        for (at, binding) in (start + 1..).zip(&cont.bindings) {
            self.release(at);
            self.take_preferred(binding.var);
            if let Some(target) = leaves_for {
                self.overwrite_dead(binding.var, at, target);
            }
            self.take_any(binding.var);
        }
        self.release(terminator);
        self.release(terminator + 1);
    }

    /// If `id` ends in a jump that nothing else follows from, notes its uses and gives the position
    /// of the target.
    fn plain_jump(&mut self, id: Cont, terminator: Position) -> Option<Position> {
        let cont = &self.function[id];
        let Terminator::Jump(jump) = &cont.terminator else { return None };
        if jump.args.is_empty() || cont.terminator.pushed().is_some() {
            return None;
        }
        let operands = cont.bindings.iter().map(|binding| &binding.args).chain([&jump.args]);
        for (at, args) in (self.live.starts[id] + 1..=terminator).zip(operands) {
            args.iter().filter_map(|arg| arg.as_var()).for_each(|var| self.last_use[var] = at);
        }
        Some(self.live.starts[jump.to])
    }

    /// Lets `var` share its web's register with an owner that only other paths still need. The two
    /// are of one kind, so it does not matter that the collector counts both.
    fn overwrite_dead(&mut self, var: Var, at: Position, target: Position) {
        let web = self.webs.find(var);
        let Some(reg) = self.preferred[web].filter(|_| self.needs_register(var)) else { return };
        let Some(owner) = self.owners[reg.0 as usize] else { return };
        let outlives_jump = |var: Var| {
            let live = self.live.of[var];
            live.start < target && target <= live.end
        };
        if self.last_use[owner] <= at
            && !outlives_jump(owner)
            && !outlives_jump(var)
            && self.function[owner].kind == self.function[var].kind
        {
            self.of[var] = Some(reg);
            self.last_use[owner] = self.last_use[var];
        }
    }

    fn needs_register(&self, var: Var) -> bool {
        self.of[var].is_none() && self.live.uses[var] > 0
    }

    fn take_preferred(&mut self, var: Var) {
        if let Some(reg) = self.preferred[self.webs.find(var)]
            && self.needs_register(var)
            && self.owners[reg.0 as usize].is_none()
        {
            self.assign(var, reg);
        }
    }

    fn take_any(&mut self, var: Var) {
        if self.needs_register(var) {
            let mut candidates = std::iter::from_fn(|| self.free.pop());
            let free = candidates.find(|reg| self.owners[reg.0 as usize].is_none());
            let reg = free.unwrap_or_else(|| self.fresh());
            self.assign(var, reg);
        }
    }

    fn fresh(&mut self) -> Reg {
        if self.owners.len() == SCRATCH.start as usize {
            self.owners.resize(SCRATCH.end as usize, None);
        }
        self.owners.push(None);
        Reg(self.owners.len() as u32 - 1)
    }

    fn assign(&mut self, var: Var, reg: Reg) {
        self.of[var] = Some(reg);
        self.owners[reg.0 as usize] = Some(var);
        let web = self.webs.find(var);
        self.preferred[web].get_or_insert(reg);
        self.next_ending[var] = self.ending[self.live.of[var].end as usize].replace(var);
    }

    /// Frees the registers whose last use is at `at`. An instruction reads before it writes.
    fn release(&mut self, at: Position) {
        let mut next = self.ending[at as usize];
        while let Some(var) = next {
            if let Some(reg) = self.of[var] {
                self.owners[reg.0 as usize] = None;
                self.free.push(reg);
            }
            next = self.next_ending[var];
        }
    }
}

/// Disjoint sets of variables, joined wherever one is passed to another.
struct Webs(IdMap<Var, Var>);

impl Webs {
    fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut webs = Self((0..function.vars.len()).map(Var::new).collect());
        for &cont in cfg.order() {
            let terminator = &function[cont].terminator;
            if let Terminator::Jump(jump) = terminator {
                webs.connect(&jump.args, &function[jump.to].params);
            } else if let Some(unwind) = terminator.unwind() {
                webs.connect(&unwind.extra, &function[unwind.handler].params[1..]);
            }
        }
        webs
    }

    fn connect(&mut self, args: &[Simple], params: &[Var]) {
        for (arg, &param) in args.iter().zip(params) {
            if let Simple::Var(arg) = *arg {
                let (from, to) = (self.find(arg), self.find(param));
                self.0[from.max(to)] = from.min(to);
            }
        }
    }

    fn find(&mut self, mut var: Var) -> Var {
        while self.0[var] != var {
            self.0[var] = self.0[self.0[var]];
            var = self.0[var];
        }
        var
    }
}
