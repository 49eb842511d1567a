//! A function with what the forward pass and the inliner want to know of it beforehand.

use midspan_base::{Boxed, IdMap, Prim};
use midspan_flambda::{Binding, Callee, Cfg, Code, Cont, Function, Op, Simple, Terminator, Var};

pub(crate) struct Body {
    pub(crate) function: Function,
    pub(crate) cfg: Cfg,
    pub(crate) uses: IdMap<Var, Uses>,
    /// How often each continuation is named as a target.
    pub(crate) entries: IdMap<Cont, u32>,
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
    /// The position of the last continuation that uses it.
    pub(crate) last: usize,
    /// It is called, or goes where it may be: into a known call or a closure.
    pub(crate) applied: bool,
    /// It is tested, or something is loaded from it.
    pub(crate) inspected: bool,
    /// It may be kept or compared, so that a copy could be told from it.
    pub(crate) escapes: bool,
}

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
    pub(crate) fn new(function: Function, cfg: Cfg, own: Code) -> Self {
        let mut uses = IdMap::filled(function.vars.len(), Uses::default());
        let mut entries = IdMap::filled(function.conts.len(), 0);
        let (mut calls_itself, mut makes_closures, mut returns_known) = (false, false, false);
        for (position, &id) in cfg.order().iter().enumerate().rev() {
            let cont = &function[id];
            if let Terminator::Jump(jump) = &cont.terminator {
                for (arg, &param) in jump.args.iter().zip(&function[jump.to].params) {
                    let Uses { applied, inspected, .. } = uses[param];
                    flag(&mut uses, *arg, applied, inspected);
                    let goes_back = cfg.dominates(jump.to, id) && *arg != param.into();
                    if uses[param].escapes || goes_back {
                        escape(&mut uses, *arg);
                    }
                }
            }
            match &cont.terminator {
                Terminator::If(tested, ..) => flag(&mut uses, *tested, false, true),
                Terminator::Switch(switch) => flag(&mut uses, switch.scrutinee, false, true),
                Terminator::Apply(apply) => match apply.callee {
                    Callee::Unknown(callee) => flag(&mut uses, callee, true, false),
                    Callee::Direct(code, _) => {
                        calls_itself |= code == own;
                        apply.args.iter().for_each(|&arg| flag(&mut uses, arg, true, false));
                    }
                    Callee::Host(_) | Callee::Force => {}
                },
                Terminator::Return(results) => {
                    let made = |var| {
                        cont.bindings
                            .iter()
                            .rev()
                            .take(4)
                            .any(|it| it.var == var && it.op.can_be_local())
                    };
                    returns_known |= results.iter().any(|result| result.as_var().is_none_or(made));
                }
                _ => {}
            }
            if !matches!(cont.terminator, Terminator::Jump(_) | Terminator::If(..)) {
                cont.terminator.for_each_operand(|&operand| escape(&mut uses, operand));
            }
            cont.terminator.for_each_target(|to| entries[to] += 1);
            cont.terminator.for_each_operand(|&operand| count(&mut uses, operand, position));
            for binding in cont.bindings.iter().rev() {
                let captures = matches!(binding.op, Op::Closures(_));
                let loads_callee =
                    matches!(binding.op, Op::Prim(Prim::Field(..))) && uses[binding.var].applied;
                let inspects = matches!(binding.op, Op::Prim(prim) if !prim.can_be_local());
                if !matches!(binding.op, Op::Prim(Prim::Field(..) | Prim::Tag | Prim::Is(_))) {
                    binding.args.iter().for_each(|&arg| escape(&mut uses, arg));
                }
                makes_closures |= captures;
                for &arg in &binding.args {
                    count(&mut uses, arg, position);
                    flag(&mut uses, arg, captures || loads_callee, inspects);
                }
            }
        }
        let size = size(&function);
        Self { function, cfg, uses, entries, size, calls_itself, makes_closures, returns_known }
    }

    /// Whether all that happens to `var` is that one of the `next` few bindings unboxes it as a float.
    pub(crate) fn is_only_unboxed(&self, var: Var, next: &[Binding]) -> bool {
        let unboxes =
            |it: &Binding| it.op == Op::Prim(Prim::Unbox(Boxed::F64)) && it.args[0] == var.into();
        self.uses[var].count == 1 && next.iter().take(16).any(unboxes)
    }

    /// The uses of each parameter word.
    pub(crate) fn params(&self) -> impl Iterator<Item = Uses> {
        self.function[Cont::ENTRY].params.iter().map(|&param| self.uses[param])
    }
}

fn count(uses: &mut IdMap<Var, Uses>, operand: Simple, position: usize) {
    if let Simple::Var(var) = operand {
        uses[var].count += 1;
        uses[var].last = uses[var].last.max(position);
    }
}

fn escape(uses: &mut IdMap<Var, Uses>, operand: Simple) {
    operand.as_var().into_iter().for_each(|var| uses[var].escapes = true);
}

fn flag(uses: &mut IdMap<Var, Uses>, operand: Simple, applied: bool, inspected: bool) {
    if let Simple::Var(var) = operand {
        uses[var].applied |= applied;
        uses[var].inspected |= inspected;
    }
}
