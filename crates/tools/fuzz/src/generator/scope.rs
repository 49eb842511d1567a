//! What an expression may use, and what is asked of it.

use std::rc::Rc;

use super::Generator;
use super::steps::Path;
use super::types::Ty;

/// The innermost region that a value may point into. The regions that a function opens count up
/// from [`CALLER`].
pub(super) type Level = usize;
/// No region.
pub(super) const HEAP: Level = 0;
/// The regions that were open when the function was called.
pub(super) const CALLER: Level = 1;

#[derive(Clone, Copy)]
pub(super) struct Goal<'a> {
    pub(super) ty: &'a Ty,
    pub(super) level: Level,
    /// Whether this is the tail position of the innermost open region.
    pub(super) tail: bool,
    /// Roughly how many forms it may take.
    pub(super) size: u32,
}

impl<'a> Goal<'a> {
    pub(super) fn within(ty: &'a Ty, level: Level, size: u32) -> Self {
        Self { ty, level, tail: false, size }
    }

    pub(super) fn heap(ty: &'a Ty, size: u32) -> Self {
        Self::within(ty, HEAP, size)
    }

    /// The same goal, for one of `parts` that share its size.
    pub(super) fn split(self, parts: usize) -> Self {
        Self { size: self.size.saturating_sub(1) / parts.max(1) as u32, ..self }
    }

    pub(super) fn not_tail(self) -> Self {
        Self { tail: false, ..self }
    }
}

#[derive(Clone)]
pub(super) struct Variable {
    /// Its name, or an `import`.
    pub(super) text: Rc<str>,
    pub(super) key: u64,
    pub(super) ty: Ty,
    pub(super) level: Level,
    pub(super) mutable: bool,
    /// For a function within its own recursion, the only first argument that it may be given.
    pub(super) countdown: Option<Rc<str>>,
    pub(super) paths: Rc<[Path]>,
}

#[derive(Clone)]
pub(super) struct Label {
    pub(super) name: Rc<str>,
    pub(super) key: u64,
    pub(super) params: Rc<[Ty]>,
    /// The level of its arguments.
    pub(super) level: Level,
    /// The level of its `catch`.
    pub(super) bound_at: Level,
    /// For a jump backwards, a condition that must hold, and only does a few times.
    pub(super) allowance: Option<Rc<str>>,
}

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) variables: Vec<Variable>,
    pub(super) labels: Vec<Label>,
    /// For each region open in this function, whether it stands in the tail of the one before.
    regions: Vec<bool>,
    /// Whether this function may allocate in its caller's region.
    local_result: bool,
    /// Whether an exception is likely to be caught. One that is not wastes the rest of the program.
    pub(super) shielded: bool,
}

impl Scope {
    pub(super) fn level(&self) -> Level {
        CALLER + self.regions.len()
    }

    pub(super) fn has_region(&self) -> bool {
        self.local_result || !self.regions.is_empty()
    }

    /// Whether a local allocation here lives long enough for `goal`.
    pub(super) fn allows_local(&self, goal: Goal<'_>) -> bool {
        self.has_region() && goal.level >= self.level()
    }

    pub(super) fn in_try(&self) -> Self {
        Self { shielded: true, ..self.clone() }
    }

    pub(super) fn in_region(&self, tail: bool) -> Self {
        let mut inner = self.clone();
        inner.regions.push(tail);
        inner
    }

    /// The scope and the goal once the innermost region is closed, if it can be from here.
    pub(super) fn closed<'a>(&self, goal: Goal<'a>) -> Option<(Self, Goal<'a>)> {
        let tail = *self.regions.last().filter(|_| goal.tail)?;
        let mut outer = self.clone();
        outer.regions.pop();
        outer.variables.retain(|variable| variable.level < self.level());
        outer.labels.retain(|label| label.bound_at < self.level());
        Some((outer, Goal { tail, ..goal }))
    }

    /// The scope of the body of a closure, which captures local objects only if it is `local`.
    pub(super) fn in_closure(&self, local: bool, local_result: bool) -> Self {
        let captured =
            self.variables.iter().filter(|it| !it.mutable && (local || it.level == HEAP));
        let variables = captured.map(|it| Variable { level: it.level.min(CALLER), ..it.clone() });
        Self { variables: variables.collect(), local_result, shielded: true, ..Self::default() }
    }
}

impl Generator<'_> {
    pub(super) fn variable(&mut self, text: &str, ty: &Ty, level: Level) -> Variable {
        Variable {
            text: text.into(),
            key: self.choices.bits(),
            ty: ty.clone(),
            level: if ty.ignores_regions() { HEAP } else { level },
            mutable: false,
            countdown: None,
            paths: Path::all_from(ty).into(),
        }
    }

    /// Brings a new immutable variable into scope, and gives its name.
    pub(super) fn declare(&mut self, scope: &mut Scope, ty: &Ty, level: Level) -> String {
        let name = self.name(if let Ty::Function(_) = ty { "f" } else { "x" });
        scope.variables.push(self.variable(&name, ty, level));
        name
    }

    /// Likewise, but gives its name with a layout.
    pub(super) fn binder(&mut self, scope: &mut Scope, ty: &Ty, level: Level) -> String {
        format!("({} {})", self.declare(scope, ty, level), self.layout(ty))
    }

    /// A level for a new variable.
    pub(super) fn some_level(&mut self, scope: &Scope) -> Level {
        if scope.has_region() && !self.choices.one_in(3) { scope.level() } else { HEAP }
    }
}
