//! The rules of [`Dialect::Ballast`](super::Dialect): probes, and values that die just before one.

use super::scope::{Goal, HEAP, Scope};
use super::steps::steps_from;
use super::types::{INT, Ty};
use super::{Generator, Rule, spaced};

impl Generator<'_> {
    /// A call of `host` with a number that no other call has.
    pub(super) fn labelled(&mut self, host: &str) -> String {
        format!("(host {host} {})", self.name(""))
    }

    pub(super) fn ballast_expr(&mut self, scope: &Scope, goal: Goal<'_>) -> Option<String> {
        const RULES: &[(u32, Rule)] = &[
            (4, |g, scope, goal| {
                Some(format!("(seq {} {})", g.labelled("probe"), g.expr(scope, goal.split(1))))
            }),
            (2, |g, scope, goal| Some(g.probe_after(scope, goal))),
            (3, |g, scope, goal| g.unpack(scope, goal)),
            (4, |g, scope, goal| (goal.size > 4).then(|| g.fresh_object(scope, goal))),
            (3, |g, scope, goal| Some(g.after_use(scope, goal))),
            (4, |g, scope, goal| (goal.size > 2).then(|| g.fork(scope, goal))),
            (5, |g, scope, goal| (goal.size > 4).then(|| g.call_new_function(scope, goal))),
            (4, |g, scope, goal| {
                (*goal.ty == INT).then(|| {
                    let user = g.choices.pick(&["host weigh", "host label", "is.int"]);
                    format!("({user} {})", g.operand(scope, &Ty::Ballast, goal.size / 2))
                })
            }),
        ];
        (goal.size > 0 && self.choices.one_in(2)).then(|| self.apply_rule(RULES, scope, goal))
    }

    /// A probe between the making of a value and its use.
    fn probe_after(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let (name, layout) = (self.name("x"), self.layout(goal.ty));
        let value = self.expr(scope, goal.split(1).not_tail());
        format!("(let (({name} {layout} {value})) {} {name})", self.labelled("probe"))
    }

    /// Takes a value apart as a pattern does, so that the whole and some parts may be dead at a probe.
    fn unpack(&mut self, scope: &Scope, goal: Goal<'_>) -> Option<String> {
        let ty = self.type_in_scope_that(scope, |ty| {
            matches!(ty, Ty::Block(..) | Ty::Product(_) | Ty::Array(..))
        })?;
        let (whole, layout, level) = (self.name("x"), self.layout(&ty), self.some_level(scope));
        let value = self.expr(scope, Goal::within(&ty, level, goal.size / 8));
        let mut inner = scope.clone();
        let parts = spaced(steps_from(&ty).into_iter().map(|(step, part)| {
            let load = self.follow(scope, whole.as_str().into(), &[step], 0);
            format!("({} {} {load})", self.declare(&mut inner, &part, level), self.layout(&part))
        }));
        let (probe, shown) = (self.labelled("probe"), self.show_some(&inner, scope));
        let rest = self.expr(&inner, goal.split(2));
        Some(format!("(let (({whole} {layout} {value}) {parts}) {probe} {shown} {rest})"))
    }

    /// A new object that holds ballast, and whose only owner is a variable.
    fn fresh_object(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let (ty, mut inner) = (self.cargo_type(scope), scope.clone());
        let value = self.fresh(&ty);
        let name = self.declare(&mut inner, &ty, HEAP);
        format!("(let (({name} {value})) {})", self.expr(&inner, goal.split(1)))
    }

    fn fresh(&mut self, ty: &Ty) -> String {
        let value = self.construct(&Scope::default(), Goal::heap(ty, 2));
        if self.choices.one_in(3) { format!("(opaque.value {value})") } else { value }
    }

    /// The type of ballast, or of something small that may hold it.
    fn cargo_type(&mut self, scope: &Scope) -> Ty {
        match self.choices.below(10) {
            0..4 => Ty::Ballast,
            4 | 5 => self.tuple_type(scope, 0, 0),
            6 => self.variant_type(scope, 0),
            7 => self.record_type(scope, 0),
            _ => self.curried(vec![INT], INT),
        }
    }

    /// A use of a variable, which may be its last, and then the rest.
    fn after_use(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let usable = scope.variables.iter().filter(|it| it.countdown.is_none());
        let objects = usable.filter(|it| !matches!(it.ty, Ty::Number(_)));
        let variable = self.choices.among(objects.map(|it| (it.key, it)));
        let shown = variable.map(|it| self.show_variable(scope, it)).unwrap_or_default();
        format!("(seq {shown} {})", self.expr(scope, goal.split(1)))
    }

    /// Two branches, of which one needs a variable and the other may not.
    fn fork(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let other = self.choices.pick(&[Self::expr, Self::call_new_function]);
        let mut branches =
            [self.after_use(scope, goal.split(2)), other(self, scope, goal.split(2))];
        branches.rotate_left(self.choices.below(2) as usize);
        format!("(if (host toss) {})", spaced(branches))
    }

    /// Defines a function and calls it in tail position, with arguments that often nothing else
    /// holds. It may be inlined, specialised or given a worker, or be hidden from the optimiser.
    fn call_new_function(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let params: Vec<_> = (0..=self.choices.below(3)).map(|_| self.cargo_type(scope)).collect();
        let captures = self.choices.one_in(2);
        let mut body_scope =
            if captures { scope.in_closure(false, false) } else { Scope::default().in_try() };
        let binders = spaced(params.iter().map(|ty| self.binder(&mut body_scope, ty, HEAP)));
        let body = self.expr(&body_scope, Goal::heap(goal.ty, goal.size * 3 / 4));
        let (name, result, inline) = (self.name("f"), self.layout(goal.ty), self.inline_hint());
        let probe = if self.choices.one_in(2) { self.labelled("probe") } else { String::new() };
        let mut function = format!("(fn :returns {result} {inline} ({binders}) {probe} {body})");
        if self.choices.one_in(4) {
            function = format!("(opaque.value {function})");
        }
        let calls = spaced((0..=self.choices.below(2)).map(|_| {
            let args = spaced(params.iter().map(|ty| match self.choices.one_in(2) {
                true => self.fresh(ty),
                false => self.operand(scope, ty, goal.size / 8),
            }));
            format!("(apply :returns {result} {name} {args})")
        }));
        self.shielded(scope, format!("(let (({name} {function})) {calls})"), goal)
    }
}
