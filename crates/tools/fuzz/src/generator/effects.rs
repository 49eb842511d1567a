//! Statements, which all give an int: assignments, stores, loops, and showing values to the host.

use midspan::lambda::{Boxed, Width};

use super::functions::Guard;
use super::scope::{Goal, HEAP, Scope, Variable};
use super::steps::{Step, steps_from};
use super::types::{FLOAT, INT, Ty};
use super::{Dialect, Generator, Rule, spaced};

impl Generator<'_> {
    pub(super) fn statement(&mut self, scope: &Scope, size: u32) -> String {
        const RULES: &[(u32, Rule)] = &[
            (8, |g, scope, goal| Some(g.show_expression(scope, goal.size))),
            (6, |g, scope, goal| g.assignment(scope, goal.size)),
            (5, |g, scope, goal| g.store(scope, goal.size)),
            (2, |g, scope, goal| (goal.size > 2).then(|| g.for_loop(scope, goal.size))),
            (2, |g, scope, goal| (goal.size > 2).then(|| g.while_loop(scope, goal.size))),
            (4, |g, scope, goal| (goal.size > 3).then(|| g.flow(scope, goal.size))),
            (2, |g, scope, goal| (goal.size > 3).then(|| g.dynamic(scope, goal.size))),
            (1, |g, scope, goal| {
                let dropped = g.any_type(scope, 1);
                Some(format!("(seq {} 0)", g.transient(scope, &dropped, goal.size)))
            }),
        ];
        self.part(|this, kept| match size.checked_sub(1) {
            _ if !kept => "0".into(),
            _ if this.dialect == Dialect::Ballast && this.choices.one_in(4) => {
                this.labelled("probe")
            }
            _ if this.choices.one_in(1000) => "(host exit 7)".into(),
            Some(size) if let Some(text) = this.effect_statement(scope, size) => text,
            Some(size) => this.apply_rule(RULES, scope, Goal::heap(&INT, size)),
            None => format!("(host trace_int {})", this.choices.below(100)),
        })
    }

    fn some_mutable<'s>(&mut self, scope: &'s Scope) -> Option<&'s Variable> {
        self.choices.among(scope.variables.iter().filter(|it| it.mutable).map(|it| (it.key, it)))
    }

    pub(super) fn assignment(&mut self, scope: &Scope, size: u32) -> Option<String> {
        let Variable { text, ty, level, .. } = self.some_mutable(scope)?;
        let value = self.expr(scope, Goal::within(ty, *level, size.max(1)));
        Some(format!("(set {text} {value})"))
    }

    pub(super) fn after_assignment(&mut self, scope: &Scope, goal: Goal<'_>) -> Option<String> {
        let Variable { text, ty, level, .. } = self.some_mutable(scope)?;
        let value = self.construct(scope, Goal::within(ty, *level, goal.size / 4));
        Some(format!("(seq (set {text} {value}) {})", self.expr(scope, goal.split(1))))
    }

    /// Passes a mutable variable to the host, if one is in scope. That exposes a join that passed
    /// on a stale value.
    pub(super) fn show_mutable(&mut self, scope: &Scope) -> String {
        self.part(|this, kept| match this.some_mutable(scope) {
            Some(mutable) if kept => this.show_variable(scope, mutable),
            _ => String::new(),
        })
    }

    /// A store into a mutable object, and often a look at that object or at one like it.
    fn store(&mut self, scope: &Scope, size: u32) -> Option<String> {
        let ty = self.type_in_scope_that(scope, Ty::is_mutable)?;
        let (object, name) = (self.transient(scope, &ty, size / 4), self.name("o"));
        let store = match &ty {
            Ty::Block(.., fields) => {
                let index = self.choices.below(fields.len() as u32);
                let value = self.stored(scope, &fields[index as usize], size / 2);
                match self.through_host() {
                    true => format!("(host set_field {name} {index} {value})"),
                    false => format!("(set_field.{index} {name} {value})"),
                }
            }
            Ty::Held(holder, ty) => {
                format!("(host {}_set {name} {})", holder.host(), self.stored(scope, ty, size / 2))
            }
            Ty::Array(_, of) => {
                let (at, value) = (self.index(scope, &name, 0), self.operand(scope, of, size / 2));
                match (**of == FLOAT, self.choices.one_in(3)) {
                    (true, true) => format!("(array.set.either {name} {at} (box.f64 {value}))"),
                    (true, false) => format!("(array.set.f64 {name} {at} {value})"),
                    (false, true) => format!("(array.set.either {name} {at} {value})"),
                    (false, false) => format!("(array.set.value {name} {at} {value})"),
                }
            }
            _ => {
                let width = self.choices.pick(Width::ALL);
                let value = self.operand(scope, &Ty::Number(width.int_type().as_num()), size / 2);
                format!("(bytes.set.{width} {name} {} {value})", self.offset(scope, width))
            }
        };
        let alias = self.transient(scope, &ty, 0);
        let after =
            if self.choices.one_in(2) { self.show(scope, &alias, &ty, 1) } else { String::new() };
        Some(format!("(let (({name} {object})) {store} {after})"))
    }

    /// A new value for a mutable place.
    fn stored(&mut self, scope: &Scope, ty: &Ty, size: u32) -> String {
        match ty {
            Ty::Function(arrow) => self.function(scope, arrow, false, Guard::Tick, size),
            _ => self.operand(scope, ty, size),
        }
    }

    fn for_loop(&mut self, scope: &Scope, size: u32) -> String {
        let (direction, sign) = self.choices.pick(&[("to", 1), ("downto", -1)]);
        let (from, to) = match self.choices.below(4) {
            // The last int, past which the counter must not step.
            0 => {
                let last = if sign == 1 { i64::MAX >> 1 } else { i64::MIN >> 1 };
                ((last - sign).to_string(), last.to_string())
            }
            1 => ("0".into(), (sign * self.choices.pick(&[-1, 0, 2, 3])).to_string()),
            _ => {
                let [from, to] = [(); 2].map(|()| self.operand(scope, &INT, size / 6));
                (format!("(int.and {from} 1)"), format!("(int.mul (int.and {to} 3) {sign})"))
            }
        };
        let mut inner = scope.clone();
        let counter = self.binder(&mut inner, &INT, HEAP);
        format!("(for {counter} {from} {direction} {to} {})", self.loop_body(&inner, size))
    }

    fn while_loop(&mut self, scope: &Scope, size: u32) -> String {
        let (counter, allowance) = self.allowance();
        let test =
            if self.choices.one_in(2) { "1".into() } else { self.condition(scope, size / 4) };
        format!(
            "(let ({counter}) (while (if {allowance} {test} 0) {}))",
            self.loop_body(scope, size)
        )
    }

    fn loop_body(&mut self, scope: &Scope, size: u32) -> String {
        spaced([(); 2].map(|()| self.statement(scope, size / 2)))
    }

    /// The binding of a counter, and a condition on it that holds only the first few times.
    pub(super) fn allowance(&mut self) -> (String, String) {
        let (name, times) = (self.name("n"), 1 + self.choices.below(4));
        let test = format!("(int.ge (seq (set {name} (int.sub {name} 1)) {name}) 0)");
        (format!("(:mut {name} int {times})"), test)
    }

    fn show_expression(&mut self, scope: &Scope, size: u32) -> String {
        let ty = self.any_type(scope, 1);
        let value = self.transient(scope, &ty, size);
        self.show(scope, &value, &ty, 2)
    }

    pub(super) fn show_variable(&mut self, scope: &Scope, variable: &Variable) -> String {
        self.show(scope, &variable.text, &variable.ty, 2)
    }

    /// Evaluates `value` once, and traces what it is made of down to `depth` objects.
    pub(super) fn show(&mut self, scope: &Scope, value: &str, ty: &Ty, depth: u32) -> String {
        match ty {
            Ty::Number(_) | Ty::Boxed(_) | Ty::Bytes(_) => {
                let host = match ty {
                    Ty::Bytes(_) => "trace_bytes",
                    &FLOAT | Ty::Boxed(Boxed::F64) => "trace_float",
                    _ => "trace_int",
                };
                format!("(host {host} {value})")
            }
            Ty::Any => {
                format!("(host trace_int (switch {value} (case int 1) (case block 2) (default 3)))")
            }
            Ty::Ballast => format!("(host weigh {value})"),
            _ if depth == 0 => format!("(seq {value} 0)"),
            Ty::Function(_) | Ty::Lazy(_) => self.show_result(scope, value, ty, depth),
            _ => {
                let (name, layout) = (self.name("s"), self.layout(ty));
                format!(
                    "(let (({name} {layout} {value})) {})",
                    self.show_parts(scope, &name, ty, depth)
                )
            }
        }
    }

    fn show_parts(&mut self, scope: &Scope, name: &str, ty: &Ty, depth: u32) -> String {
        let Some((_, blocks)) = ty.cases() else {
            let parts = steps_from(ty).into_iter().map(|(step, part)| {
                let value = self.follow(scope, name.into(), &[step], 0);
                self.show(scope, &value, &part, depth - 1)
            });
            return format!("(seq {} 0)", spaced(parts));
        };
        let cases = blocks.iter().enumerate().map(|(tag, block)| {
            format!("(case tag.{tag} {})", self.show_parts(scope, name, block, depth))
        });
        format!("(switch {name} {} (default (host trace_int {name})))", spaced(cases))
    }

    /// Calls or forces `value` until what it gives is neither a function nor a lazy.
    fn show_result(&mut self, scope: &Scope, value: &str, ty: &Ty, depth: u32) -> String {
        let (mut steps, mut result) = (Vec::new(), ty.clone());
        while let Some((step, next)) =
            steps_from(&result).pop().filter(|(step, _)| step.runs_code())
        {
            steps.push(step);
            result = next;
        }
        let opens_region = steps.iter().any(Step::needs_region);
        let inner = if opens_region { scope.in_region(false) } else { scope.clone() };
        // `value` was written for the scope outside the region, so that is where it is evaluated.
        let start = if opens_region { self.name("s") } else { value.into() };
        let called = self.follow(&inner, start.as_str().into(), &steps, 0);
        let mut shown = self.show(&inner, &called, &result, depth - 1);
        if opens_region {
            shown = format!("(let (({start} {value})) (region {shown}))");
        }
        match scope.shielded && self.choices.one_in(2) {
            true => shown,
            false => format!("(try {shown} (with e (host trace_int (if (is.int e) e -1))))"),
        }
    }
}
