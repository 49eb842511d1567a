//! Using values: chains of loads, projections, calls and forces.

use midspan::lambda::{Boxed, Mutability};

use super::scope::{Goal, HEAP, Level, Scope, Variable};
use super::steps::{Path, Step};
use super::types::{Arrow, FLOAT, INT, MIN_ARRAY, Ty};
use super::{Generator, spaced};

pub(super) fn mutability_suffix(how: Mutability) -> &'static str {
    if how == Mutability::Mutable { ".mut" } else { "" }
}

pub(super) fn block_prim(how: Mutability, tag: u16) -> String {
    format!("block{}.{tag}", mutability_suffix(how))
}

/// Whether a host function can make these calls: it has only values, and no region for a result.
fn suits_host(calls: &[Step]) -> bool {
    let suits = |it: &Arrow| it.param.is_value() && it.result.is_value() && !it.local_result;
    calls.len() <= 2 && calls.iter().filter_map(Step::arrow).all(suits)
}

impl Path {
    /// Whether it meets `goal` from a value of level `start`.
    fn meets(&self, start: Level, scope: &Scope, goal: Goal<'_>) -> bool {
        let level = self.steps.iter().fold(start, |level, step| match step {
            _ if step.needs_region() => scope.level(),
            Step::Field(_, Mutability::Immutable) | Step::Project(_) => level,
            Step::Element(Mutability::Immutable, _) => level,
            _ => HEAP,
        });
        self.ty == *goal.ty
            && (level <= goal.level || self.ty.ignores_regions())
            && (scope.has_region() || !self.needs_region())
    }
}

/// Where a chain of steps starts.
#[derive(Clone, Copy)]
pub(super) struct Start<'a> {
    text: &'a str,
    first_argument: Option<&'a str>,
}

impl<'a> From<&'a str> for Start<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, first_argument: None }
    }
}

impl<'a> From<&'a Variable> for Start<'a> {
    fn from(variable: &'a Variable) -> Self {
        Self { text: &variable.text, first_argument: variable.countdown.as_deref() }
    }
}

impl Generator<'_> {
    /// A variable with a path from it that is `wanted`.
    fn find<'s>(
        &mut self,
        scope: &'s Scope,
        wanted: impl Fn(&Variable, &Path) -> bool,
    ) -> Option<(&'s Variable, &'s Path)> {
        let candidates = scope.variables.iter().flat_map(|variable| {
            let paths = variable.paths.iter().zip(0..).skip(variable.countdown.is_some().into());
            paths.map(move |(path, index)| (variable.key.wrapping_add(index), (variable, path)))
        });
        self.choices.among(candidates.filter(|(_, (variable, path))| wanted(variable, path)))
    }

    pub(super) fn type_in_scope(&mut self, scope: &Scope) -> Option<Ty> {
        self.type_in_scope_that(scope, |_| true)
    }

    pub(super) fn type_in_scope_that(
        &mut self,
        scope: &Scope,
        wanted: impl Fn(&Ty) -> bool,
    ) -> Option<Ty> {
        self.find(scope, |_, path| wanted(&path.ty)).map(|(_, path)| path.ty.clone())
    }

    /// Follows a path from a variable. Code is run if there is room, and only then.
    pub(super) fn use_variable(&mut self, scope: &Scope, goal: Goal<'_>) -> Option<String> {
        let runs = goal.size > 0 && !self.choices.one_in(4);
        let (variable, path) = self.find(scope, |variable, path| {
            path.steps.iter().any(Step::runs_code) == runs
                && path.meets(variable.level, scope, goal)
        })?;
        Some(self.follow_shielded(scope, variable.into(), &path.steps, goal))
    }

    /// Calls a function that is within its own recursion.
    pub(super) fn recurse(&mut self, scope: &Scope, goal: Goal<'_>) -> Option<String> {
        let (variable, path) = self.find(scope, |variable, path| {
            variable.countdown.is_some() && path.meets(variable.level, scope, goal)
        })?;
        Some(self.follow(scope, variable.into(), &path.steps, goal.size))
    }

    /// Takes apart, or calls, something that is made on the spot.
    pub(super) fn use_expression(&mut self, scope: &Scope, goal: Goal<'_>) -> Option<String> {
        let (part, other) = (goal.ty.clone(), self.any_type(scope, 1));
        let whole = match self.choices.below(7) {
            0 => Ty::Product([other, part].into()),
            1 if part.is_value() && other.is_value() => Ty::tuple(0, [part, other]),
            2 if part.is_value() => Ty::Lazy(part.into()),
            3 if part == FLOAT || (part.is_value() && part.is_inert()) => {
                Ty::Array(self.mutability(), part.into())
            }
            4 if part == FLOAT => Ty::Boxed(Boxed::F64),
            4 | 5 => self.curried(vec![other, INT], part),
            _ => self.curried(vec![other], part),
        };
        let (paths, level) = (Path::all_from(&whole), self.some_level(scope));
        let path = paths.iter().find(|path| path.meets(level, scope, goal))?;
        let whole = self.expr(scope, Goal::within(&whole, level, goal.size * 2 / 3));
        Some(self.follow_shielded(scope, whole.as_str().into(), &path.steps, goal.split(3)))
    }

    /// A call that closes the innermost region, and so takes nothing that lies in it.
    pub(super) fn closing_call(&mut self, scope: &Scope, goal: Goal<'_>) -> Option<String> {
        let (outer, _) = scope.closed(goal)?;
        let first_call = |path: &Path| {
            path.steps.iter().rposition(|step| step.arrow().is_none()).map_or(0, |at| at + 1)
        };
        let (variable, path) = self.find(&outer, |variable, path| {
            let (before, calls) = path.steps.split_at(first_call(path));
            !calls.is_empty()
                && !before.iter().any(Step::needs_region)
                && path.meets(variable.level, &outer, goal)
        })?;
        let (before, calls) = path.steps.split_at(first_call(path));
        let callee = self.follow(scope, variable.into(), before, goal.size / 2);
        let start = if before.is_empty() { variable.into() } else { callee.as_str().into() };
        let call = self.call(scope, start, calls, outer.level(), goal.size);
        Some(format!("(apply :close-region {call})"))
    }

    fn follow_shielded(
        &mut self,
        scope: &Scope,
        start: Start<'_>,
        steps: &[Step],
        goal: Goal<'_>,
    ) -> String {
        let text = self.follow(scope, start, steps, goal.size);
        if steps.iter().any(Step::runs_code) { self.shielded(scope, text, goal) } else { text }
    }

    /// `text`, most likely within a `try` if nothing else would catch what it raises.
    pub(super) fn shielded(&mut self, scope: &Scope, text: String, goal: Goal<'_>) -> String {
        if scope.shielded || self.choices.one_in(6) {
            return text;
        }
        format!("(try {text} {})", self.handler(scope, Goal { size: 0, ..goal }))
    }

    pub(super) fn follow(
        &mut self,
        scope: &Scope,
        start: Start<'_>,
        steps: &[Step],
        size: u32,
    ) -> String {
        let Some(step) = steps.first() else { return start.text.into() };
        let (from, mut taken) = (start.text, 1);
        let text = match step {
            Step::Field(index, _) if self.through_host() => format!("(host field {from} {index})"),
            Step::Field(index, how) => format!("(field{}.{index} {from})", mutability_suffix(*how)),
            Step::Element(how, element) => self.element(scope, from, *how, element, size / 2),
            Step::Project(index) => format!("(project {index} {from})"),
            Step::Unbox(boxed) => format!("(unbox.{boxed} {from})"),
            Step::Fetch(holder) => format!("(host {}_get {from})", holder.host()),
            Step::Force if self.through_host() => format!("(host force {from})"),
            Step::Force => format!("(force {from})"),
            Step::Apply(_) => {
                taken = steps.iter().map_while(Step::arrow).count();
                if self.choices.one_in(4) {
                    taken = 1 + self.choices.below(taken as u32) as usize;
                }
                let (calls, level) = (&steps[..taken], scope.level());
                if suits_host(calls) && self.through_host() {
                    let args = self.call_arguments(scope, start, calls, level, size);
                    format!("(host call{taken} {from} {args})")
                } else {
                    format!("(apply {})", self.call(scope, start, calls, level, size))
                }
            }
        };
        self.follow(scope, text.as_str().into(), &steps[taken..], size / 2)
    }

    /// What follows the head of an `apply`. Local arguments lie within `level`.
    fn call(
        &mut self,
        scope: &Scope,
        callee: Start<'_>,
        steps: &[Step],
        level: Level,
        size: u32,
    ) -> String {
        let last = steps.last().and_then(Step::arrow).expect("the steps are calls");
        let result = self.layout(&last.result);
        let local = if steps.iter().any(Step::needs_region) { ":local" } else { "" };
        let inline = self.inline_hint();
        let args = self.call_arguments(scope, callee, steps, level, size);
        format!(":returns {result} {inline} {local} {} {args}", callee.text)
    }

    fn call_arguments(
        &mut self,
        scope: &Scope,
        callee: Start<'_>,
        steps: &[Step],
        level: Level,
        size: u32,
    ) -> String {
        let mut given = callee.first_argument.map(String::from);
        let size = size.saturating_sub(1) / steps.len() as u32;
        spaced(steps.iter().filter_map(Step::arrow).map(|arrow| {
            let goal =
                Goal::within(&arrow.param, if arrow.local_param { level } else { HEAP }, size);
            given.take().unwrap_or_else(|| self.expr(scope, goal))
        }))
    }

    fn element(
        &mut self,
        scope: &Scope,
        array: &str,
        how: Mutability,
        of: &Ty,
        size: u32,
    ) -> String {
        let (name, suffix) = (self.name("a"), mutability_suffix(how));
        let operands = format!("{name} {}", self.index(scope, &name, size));
        let load = match (*of == FLOAT, self.choices.one_in(3)) {
            (true, true) => format!("(unbox.f64 (array.get.either{suffix} {operands}))"),
            (true, false) => format!("(array.get.f64{suffix} {operands})"),
            (false, true) => format!("(array.get.either{suffix} {operands})"),
            (false, false) => format!("(array.get.value{suffix} {operands})"),
        };
        format!("(let (({name} {array})) {load})")
    }

    /// An index within the variable `array`.
    pub(super) fn index(&mut self, scope: &Scope, array: &str, size: u32) -> String {
        if self.choices.one_in(2) {
            return self.choices.below(MIN_ARRAY).to_string();
        }
        format!("(int.urem {} (array.length {array}))", self.operand(scope, &INT, size))
    }
}
