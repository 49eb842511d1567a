//! Branches, static handlers, exceptions and regions.

use std::rc::Rc;

use midspan::lambda::IntType;

use super::scope::{Goal, HEAP, Label, Level, Scope};
use super::types::{INT, STRING, Ty};
use super::{Generator, spaced};

impl Generator<'_> {
    pub(super) fn branch(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let size = goal.size / 4;
        let test = if self.choices.one_in(8) {
            self.any(scope, size)
        } else {
            self.condition(scope, size)
        };
        let [then, otherwise] = [(); 2].map(|()| self.expr(scope, goal.split(2)));
        format!("(if {test} {then} {otherwise})")
    }

    /// A switch with a case for each shape of a variant, in which its fields can be read.
    pub(super) fn match_variant(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let ty = self.type_in_scope_that(scope, |ty| ty.cases().is_some());
        let ty = ty.unwrap_or_else(|| self.variant_type(scope, 1));
        let (ints, blocks) = ty.cases().expect("it is a variant or a list");
        let (name, level) = (self.name("v"), self.some_level(scope));
        let value = self.expr(scope, Goal::within(&ty, level, goal.size / 3));
        let each = goal.split(ints as usize + blocks.len());
        let mut cases: Vec<_> =
            (0..ints).map(|int| (int.to_string(), self.expr(scope, each))).collect();
        for (tag, block) in blocks.iter().enumerate() {
            let mut inner = scope.clone();
            inner.variables.push(self.variable(&name, block, level));
            cases.push((format!("tag.{tag}"), self.expr(&inner, each)));
        }
        let body = match (&cases[..], ints, self.choices.below(3)) {
            ([(_, none), (_, some)], 1, 0) => format!("(if {name} {some} {none})"),
            ([(_, none), (_, some)], 1, 1) => format!("(if (is.int {name}) {none} {some})"),
            (.., style) => {
                let default = match style {
                    0 => cases.pop().map(|(_, last)| format!("(default {last})")),
                    1 => Some("(default (invalid \"every shape has a case\"))".into()),
                    _ => None,
                };
                let cases = cases.iter().map(|(pattern, body)| format!("(case {pattern} {body})"));
                format!("(switch {name} {})", spaced(cases.chain(default)))
            }
        };
        format!("(let (({name} {value})) {body})")
    }

    /// A switch whose patterns may overlap, leave gaps, or be for another sort of value.
    pub(super) fn switch(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let ty = self.choices.pick(&[INT, INT, STRING, Ty::Any]);
        let value = self.transient(scope, &ty, goal.size / 4);
        let count = self.choices.pick(&[0, 1, 2, 3, 4, 7]);
        let each = goal.split(count + 1);
        let cases = spaced((0..count).map(|_| {
            let patterns = spaced((0..self.choices.pick(&[1, 1, 2, 3])).map(|_| self.pattern(&ty)));
            format!("(case ({patterns}) {})", self.expr(scope, each))
        }));
        format!("(switch {value} {cases} (default {}))", self.expr(scope, each))
    }

    fn pattern(&mut self, ty: &Ty) -> String {
        let [a, b] = [(); 2].map(|()| IntType::Int.wrap(self.integer()));
        let sort = match *ty {
            INT if !self.choices.one_in(12) => self.choices.below(3),
            STRING if !self.choices.one_in(12) => 3,
            _ => self.choices.below(8),
        };
        match sort {
            0 | 1 => a.to_string(),
            2 => format!("{}..{}", a.min(b), a.max(b)),
            3 => self.string(),
            4 => self.choices.pick(&["int", "block"]).into(),
            5 => {
                format!("tag.{}..{}", self.choices.below(2), self.choices.pick(&[1, 2, 300, 65535]))
            }
            _ => format!("tag.{}", self.choices.below(3)),
        }
    }

    fn label(&mut self, scope: &Scope, most_params: u32) -> Label {
        Label {
            name: self.name("k").into(),
            key: self.choices.bits(),
            params: (0..self.choices.below(most_params + 1))
                .map(|_| self.any_type(scope, 1))
                .collect(),
            level: self.some_level(scope),
            bound_at: scope.level(),
            allowance: None,
        }
    }

    fn binders(&mut self, scope: &mut Scope, types: &[Ty], level: Level) -> String {
        spaced(types.iter().map(|ty| self.binder(scope, ty, level)))
    }

    fn arguments(&mut self, scope: &Scope, label: &Label, size: u32) -> String {
        let size = size / label.params.len().max(1) as u32;
        spaced(label.params.iter().map(|ty| self.expr(scope, Goal::within(ty, label.level, size))))
    }

    pub(super) fn catch(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let count = self.choices.pick(&[0, 1, 1, 1, 1, 2, 2, 3]);
        let labels: Vec<_> = (0..count).map(|_| self.label(scope, 3)).collect();
        let (mut in_body, mut in_handlers) = (scope.clone(), scope.clone());
        in_body.labels.extend(labels.iter().cloned());
        let recursion = self.choices.one_in(3).then(|| self.allowance());
        if let Some((_, test)) = &recursion {
            let allowance = Some(Rc::from(&**test));
            let again =
                labels.iter().map(|it| Label { allowance: allowance.clone(), ..it.clone() });
            in_handlers.labels.extend(again);
        }
        let body = self.escaping(&in_body, goal.split(2));
        let handlers = spaced(labels.iter().map(|label| {
            let (mut inner, goal) = (in_handlers.clone(), goal.split(count + 1));
            let params = self.binders(&mut inner, &label.params, label.level);
            let shown = self.show_mutable(&inner);
            let body = if recursion.is_some() {
                self.escaping(&inner, goal)
            } else {
                self.expr(&inner, goal)
            };
            format!("(with {} ({params}) {shown} {body})", label.name)
        }));
        match recursion {
            Some((counter, _)) => format!("(let ({counter}) (catch :rec {body} {handlers}))"),
            None => format!("(catch {body} {handlers})"),
        }
    }

    /// A loop as a front-end would write it, which carries its state in parameters.
    pub(super) fn counted_loop(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let (label, each) = (self.label(scope, 3), goal.split(4));
        let (name, first) = (&label.name, self.arguments(scope, &label, each.size / 2));
        let mut inner = scope.clone();
        let count = self.declare(&mut inner, &INT, HEAP);
        let params = self.binders(&mut inner, &label.params, label.level);
        let (work, next) =
            (self.statement(&inner, each.size), self.arguments(&inner, &label, each.size));
        let (rounds, last) = (self.choices.below(5), self.expr(&inner, each));
        format!(
            "(catch :rec (exit {name} 0 {first}) (with {name} (({count} int) {params}) \
             (if (int.lt {count} {rounds}) (seq {work} (exit {name} (int.add {count} 1) {next})) {last})))"
        )
    }

    /// An expression that may well end in an `exit` or a `raise`.
    fn escaping(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        if self.choices.one_in(3) {
            return self.expr(scope, goal);
        }
        let half = goal.split(2);
        let assignment = self.part(|this, kept| match kept && this.choices.one_in(2) {
            true => this.assignment(scope, half.size),
            false => None,
        });
        let before = assignment.unwrap_or_else(|| self.statement(scope, half.size));
        let after = self.escape(scope, half).unwrap_or_else(|| self.expr(scope, half));
        format!("(seq {before} {after})")
    }

    /// An `exit` or a `raise`, mostly under a condition.
    pub(super) fn escape(&mut self, scope: &Scope, goal: Goal<'_>) -> Option<String> {
        let size = goal.size / 4;
        let label = self.choices.among(scope.labels.iter().map(|label| (label.key, label)));
        let label = label.filter(|_| !self.choices.one_in(3));
        let jump = match label {
            Some(label) => format!("(exit {} {})", label.name, self.arguments(scope, label, size)),
            None if scope.shielded || self.choices.one_in(30) => {
                let by_host = goal.ty.is_value() && self.through_host();
                let raise = if by_host { "host raise" } else { "raise" };
                format!("({raise} {})", self.operand(scope, &Ty::exception(), size))
            }
            None => return None,
        };
        let test = match label.and_then(|label| label.allowance.as_deref()) {
            Some(allowance) => allowance.into(),
            None if self.choices.one_in(6) => return Some(jump),
            None => self.condition(scope, size),
        };
        Some(format!("(if {test} {jump} {})", self.expr(scope, goal.split(1))))
    }

    pub(super) fn try_with(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let body =
            self.escaping(&scope.in_try(), Goal { size: goal.size * 2 / 3, ..goal.not_tail() });
        format!("(try {body} {})", self.handler(scope, goal.split(3)))
    }

    /// The `with` of a `try`.
    pub(super) fn handler(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let (mut inner, ty) = (scope.clone(), Ty::exception());
        let name = self.declare(&mut inner, &ty, HEAP);
        let shown = match self.choices.one_in(4) {
            true => self.show(&inner, &name, &ty, 1),
            false => self.show_mutable(&inner),
        };
        format!("(with {name} {shown} {})", self.expr(&inner, goal))
    }

    pub(super) fn region(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let (inner, goal) = (scope.in_region(goal.tail), Goal { tail: true, ..goal.split(1) });
        let body = match self.choices.one_in(3) {
            true => self.escaping(&inner, goal),
            false => self.short_block(&inner, goal),
        };
        format!("(region {body})")
    }

    pub(super) fn exclave(&mut self, scope: &Scope, goal: Goal<'_>) -> Option<String> {
        let (outer, goal) = scope.closed(goal.split(1))?;
        Some(format!("(exclave {})", self.expr(&outer, goal)))
    }
}
