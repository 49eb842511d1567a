//! The forward pass. It writes a new copy of a function, in dominator order, and simplifies each
//! operation using what is known about its operands.
//!
//! The jumps to a continuation are collected as open edges, and the continuation is written once
//! all of them are known. If there is one edge, the code is appended where that edge left off. If
//! there is none, the continuation is dead.
//!
//! A `Frame` holds the state for reading one body. Inlining reads the callee's body in a new frame,
//! and writes to the same output. In the output, each target of an `If` or `Switch` has no other
//! predecessor.

mod calls;
mod cells;
mod closures;
mod control;
mod facts;
mod inlining;
mod joins;
mod prims;
mod rounds;
mod streams;
mod thunks;
mod traps;

use std::rc::Rc;

use midspan_base::{Arena, Effects, Elements, IdMap, Kind, Prim, Timing};
use midspan_flambda::{
    Binding, Code, Cont, Continuation, DominatorTree, Function, Inlined, Op, Origin, OriginInfo,
    Simple, Simples, Terminator, Var, VarInfo,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::body::Body;
use crate::known::Known;
use crate::lasting::Lasting;
use crate::memory::{Memory, Touched};
use crate::world::{World, heading};
use facts::{Facts, Learnt};
pub(crate) use rounds::force;
use traps::{Catcher, TrapId, TrapState};

/// How many inlined calls an origin remembers, for backtraces.
const MAX_INLINED_FRAMES: usize = 8;

/// One pass forward and back over a function, counted from 0.
#[derive(Clone, Copy)]
struct Round(usize);

impl Round {
    /// Each round may expose more to the next; this many are enough for nested boxes and tuples.
    const COUNT: usize = 4;

    fn is_first(self) -> bool {
        self.0 == 0
    }

    fn is_last(self) -> bool {
        self.0 + 1 == Self::COUNT
    }
}

struct Forward<'f, 'a> {
    world: &'f mut World<'a>,
    code: Code,
    /// The function as it was before this round.
    own: &'f Body,
    out: Function,
    tree: DominatorTree,
    at: Point,
    facts: IdMap<Var, Facts>,
    /// The last result of each operation, and where it was computed.
    computed: FxHashMap<(Op, Simple, Simple, Memory), (Cont, Simple)>,
    /// The result of the last force of each value, and where it arrived.
    forced: FxHashMap<Simple, (Cont, Simple)>,
    memories: u32,
    traps: Arena<TrapId, TrapState>,
    /// The region around each region.
    outer_regions: FxHashMap<Var, Option<Var>>,
    /// The calls that are being inlined.
    inlining: Vec<Code>,
    /// How much more may be inlined into this function.
    fuel: &'f mut usize,
    round: Round,
    has_inlined: bool,
    /// Whether it makes a closure, other than a static one, at a point that runs once.
    has_top_level_closure: bool,
}

/// The end of a continuation of the output that has no terminator yet.
#[derive(Clone, Copy)]
struct Point {
    block: Cont,
    memory: Memory,
    region: Option<Var>,
}

struct Edge {
    from: Point,
    args: Simples,
    /// What the branch that leads here has shown.
    learnt: Option<(Var, Learnt)>,
}

/// The circumstances of a call, and so of the body that is inlined for it.
#[derive(Clone, Default)]
struct Site {
    /// Its results are those of the function being written.
    tail: bool,
    catcher: Option<Catcher>,
    /// It is at the top level, and runs at most once.
    once: bool,
    /// It runs once, and its result [lasts](crate::lasting).
    lasts: bool,
    /// Its result may be local.
    local: bool,
    in_loop: bool,
}

/// One body on its way into the output.
struct Frame<'b> {
    body: &'b Body,
    site: Site,
    lasting: Lasting,
    inlined: Option<Inlined>,
    values: IdMap<Var, Simple>,
    edges: IdMap<Cont, Vec<Edge>>,
    /// The loop headers that have been written.
    headers: FxHashMap<Cont, Cont>,
    /// The variables that reach a continuation as arguments, because their definition was copied.
    carried: FxHashMap<Cont, Rc<[Var]>>,
    traps: FxHashMap<Cont, TrapId>,
    origins: FxHashMap<Origin, Origin>,
    /// Unless the site is a tail, the edges to whatever follows it.
    returns: Vec<Edge>,
}

impl<'b> Frame<'b> {
    fn new(body: &'b Body, site: Site, inlined: Option<Inlined>, closure: Option<Simple>) -> Self {
        let mut values = IdMap::filled(body.function.vars.len(), Simple::UNIT);
        if let Some((var, closure)) = body.function.closure.zip(closure) {
            values[var] = closure;
        }
        Self {
            body,
            site,
            lasting: Lasting::default(),
            inlined,
            values,
            edges: body.function.conts.iter().map(|_| Vec::new()).collect(),
            headers: FxHashMap::default(),
            carried: FxHashMap::default(),
            traps: FxHashMap::default(),
            origins: FxHashMap::default(),
            returns: Vec::new(),
        }
    }

    fn value(&self, operand: Simple) -> Simple {
        operand.as_var().map_or(operand, |var| self.values[var])
    }

    fn all(&self, operands: &[Simple]) -> Simples {
        operands.iter().map(|&operand| self.value(operand)).collect()
    }

    fn runs_once(&self, cont: Cont) -> bool {
        self.site.once && self.body.cfg.loop_depth(cont) == 0
    }
}

impl<'f, 'a> Forward<'f, 'a> {
    /// Runs the pass for the function `code` on `body`, which is its source or an earlier round's
    /// result. Returns the new function, and whether another round must follow.
    fn run(
        world: &'f mut World<'a>,
        code: Code,
        body: &'f Body,
        fuel: &'f mut usize,
        round: Round,
    ) -> (Function, bool) {
        let (vars, conts) = (body.function.vars.len(), body.function.conts.len());
        let mut out = heading(&world.program[code]);
        (out.vars, out.conts) = (Arena::with_capacity(vars), Arena::with_capacity(conts));
        out.conts.alloc(Continuation::new([]));
        let mut this = Self {
            out,
            world,
            code,
            tree: DominatorTree::with_capacity(conts),
            at: Point { block: Cont::ENTRY, memory: Memory::default(), region: None },
            facts: IdMap::filled(vars, Facts::default()),
            computed: FxHashMap::with_capacity_and_hasher(vars / 2, FxBuildHasher),
            own: body,
            forced: FxHashMap::default(),
            memories: 0,
            traps: Arena::new(),
            outer_regions: FxHashMap::default(),
            inlining: Vec::new(),
            fuel,
            round,
            has_inlined: false,
            has_top_level_closure: false,
        };
        let (mut closure, mut args) = (this.own_closure(), this.own_arguments(body));
        if args.len() > body.function[Cont::ENTRY].params.len() {
            closure = args.pop();
        }
        let unit = this.world.codes[code].unit;
        let once = unit.is_some();
        let site = Site {
            tail: !once,
            once,
            lasts: once && this.world.revisit.is_none(),
            ..Site::default()
        };
        let returns = this.splice(Frame::new(body, site, None, closure), args);
        if let Some(unit) = unit {
            this.export(unit, returns);
        }
        this.remove_unused_traps();
        let unsettled = this.wants_another_round();
        (this.out, unsettled)
    }

    fn own_closure(&mut self) -> Option<Simple> {
        let base =
            self.world.codes[self.code].specialises.as_ref().map_or(self.code, |&(base, _)| base);
        if self.out.group.is_some() {
            let closure = self.temporary(Kind::Value);
            self.facts[closure].code = Some(self.code);
            self.out.closure = Some(closure);
        }
        self.world.static_closure(base).map(Simple::Symbol).or(self.out.closure.map(Simple::Var))
    }

    fn own_arguments(&mut self, body: &Body) -> Simples {
        let specialises = self.world.codes[self.code].specialises.clone();
        let known = |index: usize| match &specialises {
            Some((base, known)) => known.get(index).copied().unwrap_or(Known::Closure(*base)),
            None => Known::Nothing,
        };
        // A copy of a function that captures something takes the closure as its last argument.
        let captures = specialises.as_ref().is_some_and(|&(base, _)| self.world.captures(base));
        let closure = body.function.closure.filter(|_| captures);
        let params = body.function[Cont::ENTRY].params.iter().chain(&closure).enumerate();
        let receive = |(index, &param)| {
            let var = self.declare(body.function[param]);
            self.out[Cont::ENTRY].params.push(var);
            match known(index) {
                Known::Global(global) => return self.fetch(global),
                Known::Closure(code) => self.facts[var].code = Some(code),
                Known::Nothing => {}
            }
            var.into()
        };
        params.map(receive).collect()
    }

    /// Writes the frame's body from the current point on, and gives the edges that return from it.
    fn splice(&mut self, mut frame: Frame<'_>, args: Simples) -> Vec<Edge> {
        if frame.site.lasts {
            frame.lasting = Lasting::new(frame.body, |op| self.world.own_store(op).is_some());
        }
        frame.edges[Cont::ENTRY].push(self.edge(args));
        for &cont in frame.body.cfg.order() {
            let mut edges = std::mem::take(&mut frame.edges[cont]);
            if let Some(&trap) = frame.traps.get(&cont) {
                edges = self.edges_to_handler(trap);
            }
            if !edges.is_empty() {
                self.arrive(&mut frame, cont, edges);
            }
        }
        frame.returns
    }

    /// The bindings and the terminator of `cont`, whose parameters have their values.
    fn continuation(&mut self, frame: &mut Frame<'_>, cont: Cont) {
        let body = frame.body;
        let bindings = &body.function[cont].bindings;
        // Most continuations have one or two bindings, and a vector would make room for four.
        if self.out[self.at.block].bindings.is_empty() {
            self.out[self.at.block].bindings.reserve_exact(bindings.len());
        }
        for (index, binding) in bindings.iter().enumerate() {
            let (args, origin) = (frame.all(&binding.args), self.origin(frame, binding.origin));
            let region = binding.region.map(|_| self.innermost_region());
            let wanted = Wanted { info: body.function[binding.var], region, origin };
            frame.values[binding.var] = match binding.op {
                Op::Prim(Prim::Get(Elements::Either, how))
                    if body.is_only_unboxed(binding.var, &bindings[index..]) =>
                {
                    self.float_element(how, args, wanted)
                }
                Op::Prim(prim) => self.prim(prim, args, wanted),
                Op::Closures(group) => {
                    let once = frame.runs_once(cont);
                    for (&capture, &source) in args.iter().zip(&binding.args).filter(|_| once) {
                        self.offer_cell(capture, frame.lasting.contains(source));
                    }
                    let closure = self.closures(group, args, wanted, once);
                    self.note_uses(closure, body.uses[binding.var].count);
                    closure
                }
                Op::Sibling(from, to) => self.sibling(from, to, args[0], wanted),
                Op::Slot(code, slot) => self.slot(code, slot, args[0], wanted),
                Op::HasCode(code) => self.has_code(code, args[0], wanted),
                Op::Peek => self.peek(args[0], wanted),
                Op::MakeThunk(Timing::Speculative)
                    if !frame.runs_once(cont)
                        && !body.uses[binding.var].is_only_forced()
                        && let Some(early) = self.speculate(args[0], wanted) =>
                {
                    early
                }
                Op::Load(cell) => self.load(cell, wanted),
                Op::Store(cell) if self.world.cells.contains_key(&cell) => {
                    self.fill(cell, args[0]);
                    Simple::UNIT
                }
                op => self.effect(op, args, wanted),
            };
        }
        self.terminator(frame, cont);
    }

    fn effect(&mut self, op: Op, args: Simples, wanted: Wanted) -> Simple {
        let var = self.emit(op, args, wanted);
        match op {
            Op::BeginRegion => drop(self.outer_regions.insert(var, self.at.region.replace(var))),
            Op::EndRegion => {
                self.at.region = self.at.region.and_then(|region| self.outer_regions[&region])
            }
            _ => {}
        }
        if op.effects() == Effects::Writes { Simple::UNIT } else { var.into() }
    }

    fn innermost_region(&mut self) -> Var {
        self.at.region.or(self.out.region).unwrap_or_else(|| {
            let region = self.temporary(Kind::Region);
            *self.out.region.insert(region)
        })
    }

    /// `origin` as seen from the output: within the call, if the frame is inlined.
    fn origin(&mut self, frame: &mut Frame<'_>, origin: Origin) -> Origin {
        let Some(call) = frame.inlined else { return origin };
        let OriginInfo { span, inlined } = self.world.program[origin];
        let inlined = match inlined {
            // A long chain of inlined calls keeps only its innermost.
            Some(inner) if self.is_shallow(inner.call) => {
                let outer = frame
                    .origins
                    .get(&inner.call)
                    .copied()
                    .unwrap_or_else(|| self.origin(frame, inner.call));
                frame.origins.insert(inner.call, outer);
                Inlined { call: outer, ..inner }
            }
            Some(inner) => Inlined { call: call.call, ..inner },
            None => call,
        };
        self.world.program.add_origin(OriginInfo { span, inlined: Some(inlined) })
    }

    fn is_shallow(&self, origin: Origin) -> bool {
        let outer = |&origin: &Origin| Some(self.world.program[origin].inlined?.call);
        std::iter::successors(Some(origin), outer).nth(MAX_INLINED_FRAMES).is_none()
    }
}

/// What a binding of the source asks for, besides its operation.
#[derive(Clone, Copy)]
struct Wanted {
    info: VarInfo,
    region: Option<Var>,
    origin: Origin,
}

impl Wanted {
    fn plain(kind: Kind, origin: Origin) -> Self {
        Self { info: VarInfo { kind, hint: Default::default(), name: None }, region: None, origin }
    }
}

/// Writing the output.
impl Forward<'_, '_> {
    fn declare(&mut self, info: VarInfo) -> Var {
        let var = self.out.vars.alloc(info);
        self.facts.grow(self.out.vars.len(), Facts::default());
        var
    }

    fn temporary(&mut self, kind: Kind) -> Var {
        self.declare(Wanted::plain(kind, Origin::NONE).info)
    }

    fn emit(&mut self, op: Op, args: Simples, Wanted { info, region, origin }: Wanted) -> Var {
        let var = self.declare(info);
        let bindings = &mut self.out[self.at.block].bindings;
        self.facts[var].definition = Some((self.at.block, bindings.len() as u32));
        bindings.push(Binding { var, op, args, region, origin });
        self.forget(Touched::written_by(op));
        var
    }

    /// Emits an operation of at most two operands, or reuses the result of an equal earlier
    /// operation. The result must depend only on the operands and on `memory`.
    fn share(&mut self, op: Op, args: Simples, memory: Memory, wanted: Wanted) -> Simple {
        // The key has room for two operands.
        if args.len() > 2 {
            return self.emit(op, args, wanted).into();
        }
        let operand = |index: usize| args.get(index).copied().unwrap_or(Simple::UNIT);
        let key = (op, operand(0), operand(1), memory);
        // To test a shape again costs less than to keep the outcome.
        let is_worth_keeping =
            |result| !matches!(op, Op::Prim(Prim::Is(_))) || self.literal(result).is_some();
        match self.computed.get(&key) {
            Some(&(block, result))
                if self.tree.dominates(block, self.at.block) && is_worth_keeping(result) =>
            {
                result
            }
            _ => {
                let result = self.emit(op, args, wanted).into();
                self.computed.insert(key, (self.at.block, result));
                result
            }
        }
    }

    fn forget(&mut self, touched: Touched) {
        self.memories += 1;
        self.at.memory = self.at.memory.with(touched, self.memories);
    }

    fn block(&mut self, dominator: Cont, params: impl IntoIterator<Item = Var>) -> Cont {
        let block = self.out.conts.alloc(Continuation::new(params));
        self.tree.attach(block, dominator);
        block
    }

    fn end(&mut self, terminator: Terminator) {
        self.out[self.at.block].terminator = terminator;
    }

    fn edge(&self, args: Simples) -> Edge {
        Edge { from: self.at, args, learnt: None }
    }
}
