//! The rules of [`Dialect::Hosts`]: heap host functions that allocate, keep values and call back.
//!
//! Host functions are passed local values, but only `offer` tries to keep such a value. A function
//! that the host calls back never returns a local value.

use midspan::lambda::Mutability;

use super::functions::Guard;
use super::scope::{Goal, HEAP, Scope};
use super::types::{Arrow, INT, Ty};
use super::{Dialect, Generator, Rule, spaced};

impl Generator<'_> {
    /// Whether to have the host do what a form could.
    pub(super) fn through_host(&mut self) -> bool {
        self.dialect == Dialect::Hosts && self.choices.one_in(3)
    }

    pub(super) fn host_expr(&mut self, scope: &Scope, goal: Goal<'_>) -> Option<String> {
        const RULES: &[(u32, Rule)] = &[
            (2, |g, scope, goal| {
                let (call, rest) = (g.host_statement(scope, goal.size / 3), goal.split(1));
                Some(format!("(seq {call} {})", g.expr(scope, rest)))
            }),
            (6, |g, scope, goal| g.host_allocation(scope, goal)),
            (2, |g, scope, goal| goal.ty.is_value().then(|| g.host_handler(scope, goal))),
            (3, |g, scope, goal| (*goal.ty == INT).then(|| g.through_memory(scope, goal.size / 2))),
            (1, |g, scope, goal| goal.ty.is_value().then(|| g.through_callback(scope, goal))),
        ];
        (goal.size > 0 && self.choices.one_in(5)).then(|| self.apply_rule(RULES, scope, goal))
    }

    fn host_statement(&mut self, scope: &Scope, size: u32) -> String {
        match self.choices.below(4) {
            0 => self.labelled("probe"),
            1 => "(host collect_minor 0)".into(),
            _ => {
                let field = |this: &mut Self| Some(this.value_type(scope, 1)).filter(Ty::is_frozen);
                let ty = Ty::tuple(0, [(); 2].map(|()| field(self).unwrap_or(INT)));
                let inner = scope.in_region(false);
                let value = self.construct(&inner, Goal::within(&ty, inner.level(), size));
                format!("(region (host offer {} {value}))", self.choices.below(8))
            }
        }
    }

    fn host_allocation(&mut self, scope: &Scope, goal: Goal<'_>) -> Option<String> {
        let size = goal.split(1).size;
        Some(match goal.ty {
            Ty::Block(0, how, fields) if self.choices.one_in(3) => {
                // The copy is on the heap, so the original may be local only if no field is.
                let is_flat = *how == Mutability::Mutable || fields.iter().all(Ty::ignores_regions);
                let level = if is_flat { scope.level() } else { HEAP };
                format!("(host duplicate {})", self.expr(scope, Goal::within(goal.ty, level, size)))
            }
            Ty::Block(0, _, fields) => {
                let size = goal.split(fields.len()).size;
                let operands = spaced(fields.iter().map(|ty| self.operand(scope, ty, size)));
                format!("(host block{} {operands})", fields.len())
            }
            Ty::Array(_, element) if element.is_value() => {
                let function = self.callback(scope, INT, (**element).clone(), false, size);
                format!("(host tabulate {function})")
            }
            _ => return None,
        })
    }

    /// The host stands between a `raise` and its handler, or is the handler.
    fn host_handler(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let body = self.callback(scope, INT, goal.ty.clone(), true, goal.size / 2);
        let (host, param, result) = match self.choices.one_in(2) {
            true => ("rescue", Ty::exception(), goal.ty.clone()),
            false => ("finally", INT, INT),
        };
        let second = self.callback(scope, param, result, true, goal.size / 3);
        self.shielded(scope, format!("(host {host} {body} {second})"), goal)
    }

    /// A function for the host to call. If it is only `lent`, it may be local.
    pub(super) fn callback(
        &mut self,
        scope: &Scope,
        param: Ty,
        result: Ty,
        lent: bool,
        size: u32,
    ) -> String {
        let arrow = Arrow { param, local_param: false, result, local_result: false };
        let local = lent && scope.has_region() && self.choices.one_in(2);
        self.function(scope, &arrow, local, Guard::None, size)
    }
}
