//! Loop peeling: copies the first iteration of a small loop out in front of it.
//!
//! The forward pass then finds each invariant load already done, and reuses it. That hoists the
//! load without running it any earlier than the program did. And a variable that enters the loop
//! as an unknown object has been allocated by the time that the rest of the loop starts, so it can
//! be unboxed.

use midspan_base::{Id, Mutability, Prim};
use midspan_flambda::{
    Binding, Cfg, Cont, Continuation, Function, Op, Simple, Simples, Terminator, Var,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::backward::Senders;
use crate::memory::Touched;
use crate::parts::Parts;

/// The most bindings and continuations in a loop that is peeled.
const MAX_SIZE: usize = 64;

/// An innermost loop.
struct Loop {
    /// Its continuations, starting with the header.
    conts: Vec<Cont>,
    /// The continuations that jump back to the header.
    latches: Vec<Cont>,
    defined: FxHashSet<Var>,
}

/// Peels the loops that gain by it, and tells how many.
pub(crate) fn peel(function: &mut Function) -> usize {
    let goes_back = |(id, cont): (Cont, &Continuation)| matches!(&cont.terminator, Terminator::Jump(jump) if jump.to <= id);
    if !function.conts.iter().any(goes_back) {
        return 0;
    }
    let cfg = Cfg::new(function);
    let mut loops = FxHashMap::<Cont, Vec<Cont>>::default();
    for &cont in cfg.order() {
        cfg.innermost_loop(cont).into_iter().for_each(|it| loops.entry(it).or_default().push(cont));
    }
    let headers = || cfg.order().iter().copied().filter(|&cont| cfg.is_loop_header(cont));
    headers().filter_map(|inner| cfg.enclosing_loop(inner)).for_each(|it| _ = loops.remove(&it));
    let loops = headers().filter_map(|header| Loop::new(function, loops.remove(&header)?));
    let loops: Vec<_> =
        loops.filter(|it| it.unboxes(function) || it.hoists(function, &cfg)).collect();
    if loops.is_empty() {
        return 0;
    }
    // Each loop costs a walk of all that it dominates.
    let (senders, mut budget) = (Senders::new(function, &cfg), 20_000 + 4 * function.vars.len());
    let loops = loops.iter().take_while(|it| {
        let dominated = cfg.order()[cfg.subtree(it.conts[0])].iter();
        let cost: usize = dominated.map(|&cont| 1 + function[cont].bindings.len()).sum();
        budget = budget.saturating_sub(cost);
        budget > 0
    });
    let loops: Vec<_> = loops.collect();
    for each in &loops {
        let exits = each.pass_to_exits(function, &cfg, &senders);
        each.duplicate(function, &exits);
    }
    loops.len()
}

impl Loop {
    /// The loop of `conts`, if it is small and holds nothing that must be in only one place.
    fn new(function: &Function, conts: Vec<Cont>) -> Option<Self> {
        let (mut latches, mut defined) = (Vec::new(), FxHashSet::default());
        for &id in &conts {
            let cont = &function[id];
            let is_unique = |it: &Binding| matches!(it.op, Op::BeginRegion | Op::Variable(_));
            match &cont.terminator {
                Terminator::Jump(jump) if jump.trap.is_some() => return None,
                Terminator::Jump(jump) if jump.to == conts[0] => latches.push(id),
                _ => {}
            }
            defined
                .extend(cont.params.iter().copied().chain(cont.bindings.iter().map(|it| it.var)));
            if defined.len() + conts.len() > MAX_SIZE || cont.bindings.iter().any(is_unique) {
                return None;
            }
        }
        Some(Self { conts, latches, defined })
    }

    fn bindings<'f>(&self, function: &'f Function) -> impl Iterator<Item = (Cont, &'f Binding)> {
        self.conts.iter().flat_map(|&id| function[id].bindings.iter().map(move |it| (id, it)))
    }

    /// Whether every iteration makes an object for a parameter that the next only takes apart.
    fn unboxes(&self, function: &Function) -> bool {
        let is_made = |value: Simple| {
            self.bindings(function)
                .any(|(_, it)| value == it.var.into() && Parts::made_by(it).is_some())
        };
        function[self.conts[0]].params.iter().enumerate().any(|(at, &param)| {
            let passes_made = |&latch: &Cont| matches!(&function[latch].terminator, Terminator::Jump(jump) if is_made(jump.args[at]));
            let mut is_whole = self.bindings(function).any(|(_, it)| {
                let is_read = matches!(it.op, Op::Prim(Prim::Unbox(_) | Prim::Field(..) | Prim::Get(..) | Prim::Tag));
                !is_read && it.args.contains(&param.into())
            });
            let calls = self.conts.iter().filter_map(|&cont| function[cont].terminator.as_apply());
            calls.for_each(|call| is_whole |= call.args.contains(&param.into()));
            !is_whole && self.latches.iter().all(passes_made)
        })
    }

    /// Whether every iteration repeats a load whose result cannot have changed. Around a call, to
    /// keep the result would cost as much as the load.
    fn hoists(&self, function: &Function, cfg: &Cfg) -> bool {
        if self.conts.iter().any(|&cont| function[cont].terminator.as_apply().is_some()) {
            return false;
        }
        let written = self
            .bindings(function)
            .fold(Touched::empty(), |all, (_, it)| all | Touched::written_by(it.op));
        self.bindings(function).any(|(cont, binding)| {
            let is_load = match binding.op {
                Op::Prim(Prim::Field(_, Mutability::Mutable) | Prim::Get(..)) => {
                    !written.intersects(Touched::read_by(binding.op))
                }
                Op::Prim(Prim::Field(..) | Prim::Length | Prim::BytesLength | Prim::Unbox(_)) => {
                    true
                }
                other => matches!(other, Op::Slot(..) | Op::Load(_)),
            };
            let varies = |arg: &Simple| arg.as_var().is_some_and(|var| self.defined.contains(&var));
            is_load
                && !binding.args.iter().any(varies)
                && self.latches.iter().all(|&latch| cfg.dominates(cont, latch))
        })
    }

    /// Makes the code after the loop take the loop's variables as parameters, since there will be
    /// two definitions of each. Returns what each branch out of the loop must pass.
    fn pass_to_exits(
        &self,
        function: &mut Function,
        cfg: &Cfg,
        senders: &Senders,
    ) -> FxHashMap<Cont, Simples> {
        let mut exits = FxHashMap::default();
        let is_first_after = |cont: &&Cont| {
            !self.conts.contains(cont)
                && cfg.idom(**cont).is_some_and(|it| self.conts.contains(&it))
        };
        // A later one goes first, since what is passed to it is used by those that jump to it.
        for &root in cfg.order()[cfg.subtree(self.conts[0])].iter().filter(is_first_after).rev() {
            let (dominated, mut needed) = (&cfg.order()[cfg.subtree(root)], Vec::new());
            for &cont in dominated {
                function[cont].for_each_operand(|operand| {
                    let var = operand
                        .as_var()
                        .filter(|it| self.defined.contains(it) && !needed.contains(it));
                    needed.extend(var);
                });
            }
            let args: Simples = needed.iter().map(|&var| var.into()).collect();
            for sender in senders.of(root) {
                if let Terminator::Jump(jump) = &mut function[sender].terminator {
                    jump.args.extend_from_slice(&args);
                }
            }
            exits.insert(root, args);
            let params: Vec<Var> =
                needed.iter().map(|&var| function.vars.alloc(function[var])).collect();
            for &cont in dominated {
                function[cont].for_each_operand_mut(|operand| {
                    let at = needed.iter().position(|&var| *operand == var.into());
                    *operand = at.map_or(*operand, |at| params[at].into());
                });
            }
            function[root].params.extend(params);
        }
        exits
    }

    /// Makes a copy of the loop, to which the original goes after one iteration.
    fn duplicate(&self, function: &mut Function, exits: &FxHashMap<Cont, Simples>) {
        let mut conts = self.conts.clone();
        for &id in &self.conts {
            let mut terminator = function[id].terminator.clone();
            let mut detours = FxHashMap::default();
            terminator.for_each_target_mut(|to| {
                let Some(args) = exits.get(to) else { return };
                *to = *detours.entry(*to).or_insert_with(|| {
                    let terminator = Terminator::jump(*to, args.clone());
                    conts.push(
                        function.conts.alloc(Continuation { terminator, ..Continuation::new([]) }),
                    );
                    conts[conts.len() - 1]
                });
            });
            function[id].terminator = terminator;
        }
        let copies = (function.conts.len()..).map(Cont::new);
        let copies: FxHashMap<Cont, Cont> = conts.iter().copied().zip(copies).collect();
        let mut vars = FxHashMap::default();
        for &id in &conts {
            let mut copy = function[id].clone();
            for var in copy.params.iter_mut().chain(copy.bindings.iter_mut().map(|it| &mut it.var))
            {
                *var = *vars.entry(*var).or_insert(function.vars.alloc(function[*var]));
            }
            copy.for_each_operand_mut(|operand| {
                *operand =
                    operand.as_var().and_then(|it| vars.get(&it)).map_or(*operand, |&it| it.into());
            });
            copy.terminator.for_each_target_mut(|to| *to = copies.get(to).copied().unwrap_or(*to));
            function.conts.alloc(copy);
        }
        for &latch in &self.latches {
            function[latch].terminator.for_each_target_mut(|to| *to = copies[to]);
        }
    }
}
