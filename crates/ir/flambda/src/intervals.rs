//! Live intervals: for each variable, one range of positions, with the continuations laid out in
//! dominator order.
//!
//! An interval has no holes, so it can be computed in linear time. It says where a variable needs
//! its register. [`RootMaps`](crate::RootMaps) say more precisely where the variable's value is
//! still needed.

use midspan_base::IdMap;

use crate::{Cfg, Cont, Function, Simple, Var};

/// A step in a function, counted along [`Cfg::order`].
pub type Position = u32;

/// From a variable's definition to its last use.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interval {
    /// The definition.
    pub start: Position,
    /// The last use.
    pub end: Position,
}

/// The interval of each variable of a function.
///
/// A continuation's parameters are defined at its first position, and each binding takes the next
/// position. The terminator takes two positions, because the arguments for an exception handler are
/// used after the call, at the second.
pub struct Intervals {
    /// The intervals. A region that an allocation or a call names does not count as used.
    pub of: IdMap<Var, Interval>,
    /// How often each variable is used.
    pub uses: IdMap<Var, u32>,
    /// Where each continuation starts.
    pub starts: IdMap<Cont, Position>,
    /// The number of positions.
    pub end: Position,
    /// The most operands that one binding or terminator has.
    pub widest: usize,
}

impl Intervals {
    /// Analyses `function`, which is valid.
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut this = Self {
            of: IdMap::filled(function.vars.len(), Interval::default()),
            uses: IdMap::filled(function.vars.len(), 0),
            starts: IdMap::filled(function.conts.len(), 0),
            end: 0,
            widest: 0,
        };
        for &cont in cfg.order() {
            this.starts[cont] = this.end;
            this.end += function[cont].bindings.len() as Position + 3;
        }
        let mut loop_ends = None;
        let mut open: Vec<Interval> = Vec::new();
        for &cont in cfg.order() {
            let start = this.starts[cont];
            while open.pop_if(|inner| inner.end < start).is_some() {}
            if cfg.is_loop_header(cont) {
                let ends = loop_ends.get_or_insert_with(|| this.loop_ends(function, cfg));
                open.push(Interval { start, end: ends[cont] });
            }
            this.visit(function, cont, &open);
        }
        this
    }

    /// For each loop's header, the last position in the loop.
    fn loop_ends(&self, function: &Function, cfg: &Cfg) -> IdMap<Cont, Position> {
        let mut ends = IdMap::filled(function.conts.len(), 0);
        for &cont in cfg.order().iter().rev() {
            let own = self.starts[cont] + function[cont].bindings.len() as Position + 2;
            let end = own.max(ends[cont]);
            ends[cont] = end;
            if let Some(header) = cfg.enclosing_loop(cont) {
                ends[header] = end.max(ends[header]);
            }
        }
        ends
    }

    fn visit(&mut self, function: &Function, cont: Cont, loops: &[Interval]) {
        let mut at = self.starts[cont];
        let cont = &function[cont];
        for &param in &cont.params {
            self.of[param] = Interval { start: at, end: at };
        }
        for binding in &cont.bindings {
            at += 1;
            binding.args.iter().for_each(|&arg| self.note_use(arg, at, loops));
            self.of[binding.var] = Interval { start: at, end: at };
            self.widest = self.widest.max(binding.args.len());
        }
        let mut operands = 0;
        cont.terminator.for_each_operand(|&operand| {
            operands += 1;
            self.note_use(operand, at + 1, loops);
        });
        for &extra in cont.terminator.unwind().iter().flat_map(|unwind| &unwind.extra) {
            self.note_use(extra, at + 2, loops);
        }
        self.widest = self.widest.max(operands).max(cont.params.len());
    }

    /// If a variable is defined outside a loop and used inside it, it is live for the whole loop.
    fn note_use(&mut self, operand: Simple, at: Position, loops: &[Interval]) {
        let Simple::Var(var) = operand else { return };
        let live = &mut self.of[var];
        let outermost = loops.get(loops.partition_point(|open| open.start <= live.start));
        live.end = live.end.max(outermost.map_or(at, |open| open.end));
        self.uses[var] += 1;
    }
}
