//! A function's body, together with the facts about it that the forward pass and the inliner need
//! in advance, such as its size and how it uses each variable.

use midspan_base::{Boxed, Effects, IdMap, Prim};
use midspan_flambda::{
    Apply, Binding, Callee, Cfg, Code, Cont, Continuation, Function, Op, Simple, Terminator, Var,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::memory::Touched;

/// How many bindings before a return are searched for the allocation of its result.
const MAX_BEFORE_RETURN: usize = 4;
/// How many bindings after a load are searched for the unboxing of its result.
const MAX_AFTER_LOAD: usize = 16;
/// How many continuations at the start of a function are searched for forces of its parameters.
const MAX_BEFORE_FORCE: usize = 8;

pub(crate) struct Body {
    pub(crate) function: Function,
    pub(crate) cfg: Cfg,
    pub(crate) uses: IdMap<Var, Uses>,
    /// How often each continuation is named as a target.
    pub(crate) entries: IdMap<Cont, u32>,
    /// For the header of each loop, the memory that the loop may write.
    pub(crate) written: FxHashMap<Cont, Touched>,
    /// Roughly, the instructions that it compiles to.
    pub(crate) size: usize,
    pub(crate) calls_itself: bool,
    pub(crate) makes_closures: bool,
    /// Whether it returns a constant or something that it has just made, on some path.
    pub(crate) returns_known: bool,
}

/// How a variable is used. The flags also cover the parameters that it is passed to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Uses {
    pub(crate) count: u32,
    /// How many of those uses are forces.
    forces: u32,
    /// The position of the last continuation that uses it.
    pub(crate) last: usize,
    /// How often it, or a field of it, is called: here, by a known callee or by a closure.
    pub(crate) applied: Applied,
    /// It is called in the first iteration of a loop, which then goes on with another value.
    pub(crate) starts_loop: bool,
    /// It is tested, or something is loaded from it.
    pub(crate) inspected: bool,
    /// It may be stored or compared, so a program could tell a copy from the original.
    pub(crate) escapes: bool,
}

/// How often one call of a function may call some value.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Applied {
    #[default]
    Never,
    Once,
    Repeatedly,
}

/// How often a function calls its argument word at some index.
type Callees<'a> = &'a dyn Fn(Code, usize) -> Applied;

impl Uses {
    pub(crate) fn is_only_forced(self) -> bool {
        self.forces == self.count
    }

    fn apply(&mut self, applied: Applied) {
        self.applied = self.applied.max(applied);
    }

    fn add(&mut self, position: usize) {
        self.count += 1;
        self.last = self.last.max(position);
    }
}

/// Roughly, the instructions that `function` compiles to.
pub(crate) fn size(function: &Function) -> usize {
    let weight = |terminator: &Terminator| match terminator {
        Terminator::Apply(apply) => 2 + apply.args.len() / 2,
        Terminator::Switch(switch) => 1 + switch.arms.len() / 2,
        Terminator::Jump(jump) => usize::from(jump.trap.is_some()) + jump.args.len() / 4,
        Terminator::If(..) | Terminator::Raise(..) => 1,
        Terminator::Return(results) => results.len() / 4,
        Terminator::Invalid(..) => 0,
    };
    let bindings = function.conts.iter().flat_map(|(_, cont)| &cont.bindings);
    bindings.map(|binding| 1 + binding.args.len() / 4).sum::<usize>()
        + function.conts.iter().map(|(_, cont)| weight(&cont.terminator)).sum::<usize>()
        + function.conts.len() / 8
}

impl Body {
    /// Analyses `function`, which is the code `own`.
    pub(crate) fn new(function: Function, cfg: Cfg, own: Code, callees: Callees<'_>) -> Self {
        let (uses, size) = (Tally::of(&function, &cfg, own, callees), size(&function));
        let conts = || cfg.order().iter().map(|&cont| &function[cont]);
        let mut entries = IdMap::filled(function.conts.len(), 0);
        conts().for_each(|cont| cont.terminator.for_each_target(|to| entries[to] += 1));
        let calls_itself = conts().any(|cont| direct_callee(cont) == Some(own));
        let makes_closures =
            conts().flat_map(|cont| &cont.bindings).any(|it| matches!(it.op, Op::Closures(_)));
        let returns_known = conts().any(returns_known);
        let written = written_in_loops(&function, &cfg);
        Self {
            function,
            cfg,
            uses,
            entries,
            written,
            size,
            calls_itself,
            makes_closures,
            returns_known,
        }
    }

    /// The function of each direct call.
    pub(crate) fn callees(&self) -> impl Iterator<Item = Code> {
        self.cfg.order().iter().filter_map(|&cont| direct_callee(&self.function[cont]))
    }

    pub(crate) fn has_loop(&self) -> bool {
        !self.written.is_empty()
    }

    /// Whether all that happens to `var` is that one of the `next` few bindings unboxes it as a float.
    pub(crate) fn is_only_unboxed(&self, var: Var, next: &[Binding]) -> bool {
        let unboxes =
            |it: &Binding| it.op == Op::Prim(Prim::Unbox(Boxed::F64)) && it.args[0] == var.into();
        self.uses[var].count == 1 && next.iter().take(MAX_AFTER_LOAD).any(unboxes)
    }

    /// The parameter words that it forces, in that order, before it does anything else that shows.
    pub(crate) fn forced_first(&self) -> Vec<usize> {
        let mut params = self.function[Cont::ENTRY].params.clone();
        let (mut forced, mut cont) = (Vec::new(), &self.function[Cont::ENTRY]);
        // In a loop's second round, its variables are no longer the parameters.
        let mut entered = FxHashSet::default();
        for _ in 0..MAX_BEFORE_FORCE {
            if cont.bindings.iter().any(|it| it.op.effects() > Effects::Allocates) {
                break;
            }
            let place = |arg: &Simple| params.iter().position(|&param| *arg == param.into());
            cont = &self.function[match &cont.terminator {
                // A function that was a tail recursion starts by passing its parameters to a loop.
                Terminator::Jump(jump) if jump.trap.is_none() && entered.insert(jump.to) => {
                    let places: Vec<_> = jump.args.iter().map(place).collect();
                    let renamed = places.into_iter().zip(&self.function[jump.to].params);
                    renamed.for_each(|(at, &name)| at.into_iter().for_each(|at| params[at] = name));
                    jump.to
                }
                Terminator::Apply(apply)
                    if apply.callee == Callee::Force
                        && apply.unwind.is_none()
                        && let Some(at) = place(&apply.args[0]) =>
                {
                    forced.push(at);
                    let Some(returns) = apply.returns else { break };
                    returns
                }
                _ => break,
            }];
        }
        forced
    }

    /// The uses of the parameter word `at`.
    pub(crate) fn param(&self, at: usize) -> Option<Uses> {
        self.function[Cont::ENTRY].params.get(at).map(|&param| self.uses[param])
    }

    /// The uses of each parameter word.
    pub(crate) fn params(&self) -> impl Iterator<Item = Uses> {
        self.function[Cont::ENTRY].params.iter().map(|&param| self.uses[param])
    }
}

fn written_in_loops(function: &Function, cfg: &Cfg) -> FxHashMap<Cont, Touched> {
    let mut written = FxHashMap::<Cont, Touched>::default();
    for &id in cfg.order().iter().rev() {
        let Some(header) = cfg.innermost_loop(id) else { continue };
        let (cont, all) = (&function[id], written.entry(header).or_default());
        cont.bindings.iter().for_each(|binding| *all |= Touched::written_by(binding.op));
        cont.terminator.as_apply().into_iter().for_each(|_| *all = Touched::all());
        if let (all, Some(outer)) = (*all, cfg.enclosing_loop(id)) {
            *written.entry(outer).or_default() |= all;
        }
    }
    written
}

fn direct_callee(cont: &Continuation) -> Option<Code> {
    if let Callee::Direct(code, _) = cont.terminator.as_apply()?.callee { Some(code) } else { None }
}

fn returns_known(cont: &Continuation) -> bool {
    let Terminator::Return(results) = &cont.terminator else { return false };
    let last = || cont.bindings.iter().rev().take(MAX_BEFORE_RETURN);
    let is_new = |var| last().any(|binding| binding.var == var && binding.op.can_be_local());
    results.iter().any(|result| result.as_var().is_none_or(is_new))
}

/// The uses so far, in a walk from the last continuation back, which sees a use before its definition.
struct Tally(IdMap<Var, Uses>);

impl Tally {
    fn of(function: &Function, cfg: &Cfg, own: Code, callees: Callees<'_>) -> IdMap<Var, Uses> {
        let mut this = Self(IdMap::filled(function.vars.len(), Uses::default()));
        let mut own_calls = Vec::new();
        for (position, &id) in cfg.order().iter().enumerate().rev() {
            let cont = &function[id];
            if let Terminator::Jump(jump) = &cont.terminator {
                let (goes_back, is_loop) =
                    (cfg.dominates(jump.to, id), cfg.is_loop_header(jump.to));
                for (&arg, &param) in jump.args.iter().zip(&function[jump.to].params) {
                    let theirs = this.0[param];
                    this.note(arg, |uses| {
                        // A loop's parameter is this value in the first round alone.
                        let limit = if is_loop { Applied::Never } else { Applied::Repeatedly };
                        uses.apply(theirs.applied.min(limit));
                        uses.starts_loop |=
                            theirs.starts_loop || is_loop && theirs.applied != Applied::Never;
                        uses.inspected |= theirs.inspected;
                        uses.escapes |= theirs.escapes || goes_back && arg != param.into();
                    });
                }
            }
            if let Terminator::Apply(apply) = &cont.terminator {
                let each = if cfg.loop_depth(id) > 0 { Applied::Repeatedly } else { Applied::Once };
                match apply.callee {
                    Callee::Direct(callee, _) if callee == own => own_calls.push(&apply.args[..]),
                    _ => this.call(apply, each, callees),
                }
            }
            this.terminator(&cont.terminator, position);
            cont.bindings.iter().rev().for_each(|binding| this.binding(binding, position));
        }
        if !own_calls.is_empty() {
            this.recursion(&function[Cont::ENTRY].params, &own_calls);
        }
        this.0
    }

    /// Notes what `apply` calls, given how often it runs for `each` call of its function.
    fn call(&mut self, apply: &Apply, each: Applied, callees: Callees<'_>) {
        match apply.callee {
            Callee::Unknown(callee) | Callee::Indirect(callee) => {
                self.note(callee, |uses| uses.apply(each))
            }
            Callee::Direct(callee, _) => {
                for (at, &arg) in apply.args.iter().enumerate() {
                    let applied = callees(callee, at);
                    if applied != Applied::Never {
                        self.note(arg, |uses| uses.apply(applied.max(each)));
                    }
                }
            }
            Callee::Force => self.note(apply.args[0], |uses| uses.forces += 1),
            Callee::Host(..) | Callee::Effect(_) => {}
        }
    }

    /// If a recursive function passes a parameter on unchanged, it applies that parameter again at
    /// each level. If it replaces the parameter, specialising would help only the first level.
    fn recursion(&mut self, params: &[Var], own_calls: &[&[Simple]]) {
        for (at, &param) in params.iter().enumerate() {
            let stays = own_calls.iter().any(|args| args[at] == param.into());
            let applied = &mut self.0[param].applied;
            if *applied != Applied::Never {
                *applied = if stays { Applied::Repeatedly } else { Applied::Never };
            }
        }
    }

    fn terminator(&mut self, terminator: &Terminator, position: usize) {
        match terminator {
            Terminator::If(tested, ..) => self.note(*tested, |uses| uses.inspected = true),
            Terminator::Switch(switch) => self.note(switch.scrutinee, |uses| uses.inspected = true),
            _ => {}
        }
        let escapes = !matches!(terminator, Terminator::Jump(_) | Terminator::If(..));
        terminator.for_each_operand(|&operand| {
            self.note(operand, |uses| {
                uses.add(position);
                uses.escapes |= escapes;
            });
        });
    }

    fn binding(&mut self, binding: &Binding, position: usize) {
        let applied = match binding.op {
            Op::Closures(_) => Applied::Repeatedly,
            Op::Prim(Prim::Field(..)) => self.0[binding.var].applied,
            _ => Applied::Never,
        };
        let inspected = matches!(binding.op, Op::Prim(prim) if !prim.can_be_local());
        let escapes = !matches!(binding.op, Op::Prim(Prim::Field(..) | Prim::Tag | Prim::Is(_)));
        for &arg in &binding.args {
            self.note(arg, |uses| {
                uses.add(position);
                uses.apply(applied);
                uses.inspected |= inspected;
                uses.escapes |= escapes;
            });
        }
    }

    fn note(&mut self, operand: Simple, change: impl FnOnce(&mut Uses)) {
        if let Simple::Var(var) = operand {
            change(&mut self.0[var]);
        }
    }
}
