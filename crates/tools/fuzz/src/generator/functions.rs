//! Functions, lazies and `letrec`.

use std::rc::Rc;

use midspan::lambda::Mutability;

use super::paths::block_prim;
use super::scope::{CALLER, Goal, HEAP, Scope, Variable};
use super::types::{Arrow, INT, Ty};
use super::{Generator, spaced};

/// What keeps a function from calling itself for ever.
#[derive(Clone, Copy)]
pub(super) enum Guard<'a> {
    /// It cannot reach itself.
    None,
    /// It uses its scope only while the host has ticks to give.
    Tick,
    /// It calls the functions of this group, whose result is of this type, only with one less than
    /// its first argument, and not if that is a multiple of 4.
    Countdown(&'a [Variable], &'a Ty),
}

impl Generator<'_> {
    pub(super) fn inline_hint(&mut self) -> &'static str {
        self.choices.weighted(&[(10, ""), (2, ":inline always"), (2, ":inline never")])
    }

    /// A `fn` that takes the parameter of `first`, and perhaps those of the arrows that follow.
    pub(super) fn function(
        &mut self,
        scope: &Scope,
        first: &Arrow,
        local: bool,
        guard: Guard<'_>,
        size: u32,
    ) -> String {
        // A partial application holds the closure and its arguments, so it is local if they are.
        let (mut arrows, mut last, mut holds_local) =
            (vec![first], first, local || first.local_param);
        while let Ty::Function(next) = &last.result
            && (last.local_result || !holds_local)
            && !self.choices.one_in(5)
        {
            (last, holds_local) = (next, holds_local || next.local_param);
            arrows.push(last);
        }
        let mut inner = scope.in_closure(local, last.local_result);
        let level = |local| if local { CALLER } else { HEAP };
        let first_param = inner.variables.len();
        let params = spaced(
            arrows.iter().map(|it| self.binder(&mut inner, &it.param, level(it.local_param))),
        );
        let goal = Goal::within(&last.result, level(last.local_result), size.saturating_sub(1));
        let body = match guard {
            Guard::None => self.expr(&inner, goal),
            Guard::Tick => {
                let (body, stop) =
                    (self.expr(&inner, goal), self.operand(&Scope::default(), goal.ty, 0));
                format!("(if (host tick) {body} {stop})")
            }
            Guard::Countdown(group, result) => {
                let count = inner.variables[first_param].text.clone();
                let stop = self.expr(&inner, goal.split(4));
                let countdown = Some(format!("(int.sub {count} 1)").into());
                let members = group.iter().map(|it| Variable {
                    countdown: countdown.clone(),
                    level: level(local),
                    ..it.clone()
                });
                inner.variables.extend(members);
                format!(
                    "(if (int.and {count} 3) {} {stop})",
                    self.recursive_case(inner, result, goal)
                )
            }
        };
        let name = self.choices.weighted(&[(15, ""), (1, ":name \"a name\"")]);
        let (result, inline) = (self.layout(goal.ty), self.inline_hint());
        let place = if local { ":local" } else { "" };
        format!("(fn {name} :returns {result} {inline} {place} ({params}) {body})")
    }

    /// A body that most likely recurses, in tail position or not.
    fn recursive_case(&mut self, mut scope: Scope, result: &Ty, goal: Goal<'_>) -> String {
        let half = goal.split(2);
        if self.choices.one_in(2)
            && let Some(call) = self.recurse(&scope, half)
        {
            return format!("(seq {} {call})", self.statement(&scope, half.size));
        }
        let Some(call) = self.recurse(&scope, Goal { ty: result, ..half }) else {
            return self.expr(&scope, goal);
        };
        let (name, layout) = (self.declare(&mut scope, result, goal.level), self.layout(result));
        format!("(let (({name} {layout} {call})) {})", self.expr(&scope, half))
    }

    pub(super) fn lazy(&mut self, scope: &Scope, ty: &Ty, size: u32) -> String {
        let inner = scope.in_closure(false, false);
        let (before, goal) = (self.statement(&inner, size / 3), Goal::heap(ty, size / 2));
        let escape = if self.choices.one_in(3) { self.escape(&inner, goal) } else { None };
        format!("(lazy {before} {})", escape.unwrap_or_else(|| self.expr(&inner, goal)))
    }

    pub(super) fn letrec(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let local = scope.has_region() && self.choices.one_in(2);
        let has_data = !local && self.choices.one_in(3);
        let result = if self.choices.one_in(2) { goal.ty.clone() } else { self.any_type(scope, 1) };
        let count = if has_data { self.choices.below(2) } else { self.choices.pick(&[1, 1, 2, 3]) };
        let group: Vec<_> = (0..count).map(|_| self.group_member(scope, &result, local)).collect();
        let (mut within, mut after) = (scope.clone(), scope.clone());
        after.variables.extend(group.iter().cloned());
        let mut bindings = Vec::new();
        if has_data {
            bindings = self.recursive_data(scope, &mut within, &mut after, goal.size / 6);
        }
        for member in &group {
            let Ty::Function(arrow) = &member.ty else { unreachable!("a group is of functions") };
            let (guard, size) = (Guard::Countdown(&group, &result), goal.size * 2 / 3 / count);
            let at = self.choices.below(bindings.len() as u32 + 1) as usize;
            let function = self.function(&within, arrow, local, guard, size);
            bindings.insert(at, format!("({} {function})", member.text));
        }
        let newest = after.variables[after.variables.len() - 1].clone();
        let shown = self.show_variable(&after, &newest);
        format!("(letrec ({}) {shown} {})", spaced(bindings), self.expr(&after, goal.split(3)))
    }

    fn group_member(&mut self, scope: &Scope, result: &Ty, local: bool) -> Variable {
        let mut params = vec![INT];
        params.extend((0..self.choices.below(3)).map(|_| match self.choices.below(4) {
            0 => result.clone(),
            1 => self.curried(vec![INT], result.clone()),
            _ => self.any_type(scope, 1),
        }));
        let (name, ty) = (self.name("f"), self.curried(params, result.clone()));
        self.variable(&name, &ty, if local { scope.level() } else { HEAP })
    }

    /// The bindings of a cyclic list, a lazy and a block that holds other members of the `letrec`.
    /// Its functions will see `within`, and its body `after`, which already has the functions.
    fn recursive_data(
        &mut self,
        scope: &Scope,
        within: &mut Scope,
        after: &mut Scope,
        size: u32,
    ) -> Vec<String> {
        let element = self.inert_type(scope, 0);
        let list = Ty::List(element.clone().into());
        let cells = [(); 2].map(|()| self.declare(after, &list, HEAP));
        let mut bindings = Vec::new();
        for (cell, next) in cells.iter().zip(cells.iter().rev()) {
            let head = self.operand(scope, &element, size);
            bindings.push(format!("({cell} (block.0 {head} {next}))"));
            within.variables.push(self.variable(cell, &list, HEAP));
        }
        let value = if self.choices.one_in(2) { list } else { element };
        let before = after.clone();
        let thunk = self.declare(after, &Ty::Lazy(value.clone().into()), HEAP);
        // A thunk that can reach itself may end the program with a fault, so few can.
        let seen = if self.choices.one_in(8) { &*after } else { &before };
        bindings.push(format!("({thunk} {})", self.lazy(seen, &value, size * 2)));
        if self.choices.one_in(4) {
            within.variables.extend(after.variables.last().cloned());
        }
        let members = &after.variables[scope.variables.len()..];
        let how = self.mutability();
        let storable =
            |it: &&Variable| how == Mutability::Immutable || !matches!(it.ty, Ty::Lazy(_));
        let (names, fields): (Vec<_>, Vec<_>) =
            members.iter().filter(storable).map(|it| (it.text.to_string(), it.ty.clone())).unzip();
        let holder = self.declare(after, &Ty::Block(1, how, Rc::from(fields)), HEAP);
        bindings.insert(0, format!("({holder} ({} {}))", block_prim(how, 1), spaced(names)));
        bindings
    }
}
