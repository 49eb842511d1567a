//! Translates a function, one continuation at a time in the order of its graph.

use cranelift_codegen::ir::{Block, InstBuilder};
use midspan_base::IdMap;
use midspan_flambda::{
    Cfg, Code, Cont, Function, Origin, Position, Program, RootMaps, Simple, Terminator, Var,
};
use rustc_hash::FxHashSet;

use super::allocate::Reserved;
use super::checks::Proofs;
use super::emitter::{Clif, Emitter, Purpose, type_of};
use super::joins::Entrance;
use super::slots::{Slot, Slots};
use super::values::Whereabouts;

pub(super) struct Body<'a> {
    pub(super) program: &'a Program,
    pub(super) function: &'a Function,
    pub(super) cfg: &'a Cfg,
    pub(super) slots: Slots,
    pub(super) out: Emitter,
    pub(super) now: Whereabouts,
    /// That of the binding or terminator which is being translated.
    pub(super) position: Position,
    /// The operands of that binding, which a collection in the middle of it must keep.
    pub(super) reading: &'a [Simple],
    pub(super) entrances: IdMap<Cont, Entrance>,
    /// The slots that have a word of the frame, in the order of those words.
    pub(super) placed: Vec<Slot>,
    pub(super) reserved: Option<Reserved>,
    /// The variables that may hold an exception from a call.
    caught: IdMap<Var, bool>,
    /// Present if the code is to be checked.
    pub(super) proofs: Option<Proofs<'a>>,
    /// The first instruction that has not been given its origin, if they are to have any.
    attributed: Option<usize>,
}

/// The code is checked if there is a set of `confined` objects.
pub(super) fn translate(
    program: &Program,
    code: Code,
    confined: Option<&FxHashSet<Var>>,
    has_lines: bool,
) -> Clif {
    let function = &program[code];
    let cfg = Cfg::new(function);
    let params: Vec<_> =
        function[Cont::ENTRY].params.iter().copied().chain(function.closure).collect();
    let types: Vec<_> = params.iter().map(|&param| type_of(function[param].kind)).collect();
    let results = program[function.signature].results();
    let results: Vec<_> = results.iter().map(|&kind| type_of(kind)).collect();
    let (out, args) = Emitter::new(&types, &results);
    let mut body = Body {
        program,
        function,
        cfg: &cfg,
        slots: Slots::new(function, &cfg, confined.is_none()),
        out,
        now: Whereabouts::default(),
        position: 0,
        reading: &[],
        entrances: function.conts.iter().map(|_| Entrance::Ahead(Vec::new())).collect(),
        placed: Vec::new(),
        reserved: None,
        caught: cfg.caught(function),
        proofs: confined.map(|confined| Proofs::new(function, confined)),
        attributed: has_lines.then_some(0),
    };
    params.into_iter().zip(args).for_each(|(param, arg)| body.define(param, arg));
    if cfg.order().iter().any(|&cont| function[cont].terminator.pushed().is_some()) {
        // An overflow skips this function's handlers, so it must come before any is pushed.
        body.check_stack(function.origin);
    }
    let catches = |&cont: &Cont| matches!(&function[cont].terminator, Terminator::Apply(it) if it.unwind.is_some());
    if cfg.order().iter().any(catches) {
        body.out.prepare_handlers();
    }
    body.continuation(Cont::ENTRY);
    for &cont in &cfg.order()[1..] {
        if body.arrive(cont) {
            body.continuation(cont);
        }
    }
    let root_maps = body.slots.spill_roots.map(RootMaps::finish).unwrap_or_default();
    Clif { root_maps, ..body.out.clif }
}

impl Body<'_> {
    /// Starts `cont` and defines its parameters, unless nothing goes there.
    fn arrive(&mut self, cont: Cont) -> bool {
        let Entrance::Ahead(edges) = &mut self.entrances[cont] else {
            unreachable!("a continuation is translated once")
        };
        let edges = std::mem::take(edges);
        if edges.is_empty() {
            return false;
        }
        let is_only_edge = edges.len() == 1 && !self.cfg.is_loop_header(cont);
        self.learn_on_entry(cont, is_only_edge);
        self.out.cold = self.slots.is_cold[cont] && !self.slots.is_cold[Cont::ENTRY];
        let mut args = self.merge(edges, self.slots.live_in[cont]);
        if self.out.cold {
            self.out.clif.function.layout.set_cold(self.out.block);
        }
        if self.cfg.is_loop_header(cont) {
            args = self.start_loop(cont, &args);
        }
        self.function[cont]
            .params
            .iter()
            .zip(args)
            .for_each(|(&param, arg)| self.define(param, arg));
        true
    }

    fn continuation(&mut self, id: Cont) {
        let cont = &self.function[id];
        let live_out = self.slots.live_out(&cont.terminator);
        let mut live =
            vec![live_out | self.slots.operands(&cont.terminator); cont.bindings.len() + 1];
        for (at, binding) in cont.bindings.iter().enumerate().rev() {
            live[at] = self.slots.live_before(binding, live[at + 1]);
        }
        self.position = self.slots.intervals.starts[id] + 1;
        for (at, binding) in cont.bindings.iter().enumerate() {
            self.reading = &binding.args;
            self.check(binding);
            self.reserve(&cont.bindings[at..], live[at]);
            let result =
                self.operation(binding, live[at], live[at + 1] - self.slots.of(binding.var));
            let result = self.checked_result(binding, result);
            self.now.keep(live[at + 1]);
            self.define(binding.var, result);
            self.evict();
            self.attribute(binding.origin);
            self.position += 1;
        }
        self.reading = &[];
        match &cont.terminator {
            Terminator::Jump(jump) => self.jump(jump.to, &jump.args),
            &Terminator::If(condition, then, otherwise) => {
                self.choose(id, condition, [then, otherwise])
            }
            Terminator::Switch(switch) => self.switch(switch),
            Terminator::Apply(apply) => self.apply(apply, live_out),
            Terminator::Return(results) => {
                let results = self.words(results);
                self.out.give_back(&results);
            }
            Terminator::Raise(exception, Some(unwind), _) => {
                self.jump(unwind.handler, &[&[*exception], &unwind.extra[..]].concat());
            }
            &Terminator::Raise(exception, None, origin) => {
                let again = exception.as_var().is_some_and(|var| self.caught[var]);
                let exception = self.word(exception);
                self.out.raise(exception, again, Purpose::Source(origin));
            }
            &Terminator::Invalid(message, origin) => self.out.invalid(message, origin),
        }
        self.attribute(cont.terminator.origin());
    }

    fn attribute(&mut self, origin: Origin) {
        self.attributed = self.attributed.map(|first| self.out.attribute(first, origin));
    }

    /// Cranelift puts a branch's second target next, so that is made the one which stays in a loop.
    fn choose(&mut self, from: Cont, condition: Simple, [then, otherwise]: [Cont; 2]) {
        let mut truth = self.truth(condition);
        // The operations of an arm could not be checked.
        let may_select = self.proofs.is_none()
            || [then, otherwise].iter().all(|&arm| self.function[arm].bindings.is_empty());
        if may_select && self.select(truth, [then, otherwise]).is_some() {
            return;
        }
        let leaves = |to| self.cfg.loop_depth(to) < self.cfg.loop_depth(from);
        let mut targets = [then, otherwise];
        if leaves(otherwise)
            && !leaves(then)
            && let Some(falsehood) = self.out.negation(truth)
        {
            (truth, targets) = (falsehood, [otherwise, then]);
        }
        let blocks = targets.map(|_| self.out.new_block());
        self.out.ins().brif(truth, blocks[0], &[], blocks[1], &[]);
        self.branches(targets.into_iter().zip(blocks));
    }

    fn jump(&mut self, to: Cont, args: &[Simple]) {
        let operands: Vec<_> = args.iter().map(|&arg| self.operand(arg)).collect();
        self.go_to(to, operands);
    }

    /// Has each of the blocks that the current one has branched to go to its continuation.
    pub(super) fn branches(&mut self, targets: impl Iterator<Item = (Cont, Block)>) {
        let before = self.now.clone();
        for (target, block) in targets {
            (self.out.block, self.now) = (block, before.clone());
            self.go_to(target, []);
        }
    }
}
