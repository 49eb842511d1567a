//! Well-formed programs that end, and have no undefined behaviour.
//!
//! Each expression is written to meet a [`Goal`] in a [`Scope`], by a rule picked at random.
//!
//! - Types keep operations on the right sort of value, and region levels keep local objects from
//!   outliving their regions. No heap object points into a region.
//! - Loops and recursive functions count down. A function that is stored in a mutable object could
//!   come to call itself, so it first asks the host for one of a few ticks.
//! - Nothing unspecified shows: neither the bits of a NaN nor the identity of an immutable object.

mod ballast;
mod bindings;
mod c;
mod choices;
mod control;
mod dynamic;
mod effects;
mod flows;
mod functions;
mod handlers;
mod hosts;
mod numbers;
mod paths;
mod scope;
mod steps;
mod types;
mod typing;
mod values;

use midspan::lambda::{Mutability, Prim};

pub(crate) use self::choices::Choices;
use self::scope::{Goal, Scope};
use self::types::Ty;

/// Writes an expression that meets the goal, if the rule applies.
type Rule = fn(&mut Generator<'_>, &Scope, Goal<'_>) -> Option<String>;

/// The heap host functions that a program calls, and what it has much of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// None, so that the evaluators can run it as it is.
    Plain,
    /// None either, but it has many handlers.
    Effects,
    /// Those that make objects, and see which of them are alive.
    Ballast,
    /// Those that allocate, keep values and call back.
    Hosts,
}

struct Generator<'a> {
    dialect: Dialect,
    choices: Choices<'a>,
    names: u32,
    prims: Vec<Prim>,
}

/// The text of each unit in link order: sometimes `library` if `may_import`, and then `main`.
pub(crate) fn units(choices: Choices<'_>, may_import: bool) -> Vec<String> {
    let mut generator = Generator::new(choices, Dialect::Plain);
    let (mut scope, mut units) = (Scope::default(), Vec::new());
    if generator.choices.one_in(5) {
        generator.part(|this, kept| {
            if kept && may_import {
                let exports = (0..3).map(|_| this.function_type(&scope, 2)).collect();
                let module = Ty::Block(0, Mutability::Immutable, exports);
                units.push(this.unit("library", &scope, &module, 60));
                scope.variables.push(this.variable("(import library)", &module, scope::HEAP));
            }
        });
    }
    let export = generator.value_type(&scope, 2);
    let size = generator.choices.pick(&[60, 120, 200]);
    units.push(generator.unit("main", &scope, &export, size));
    units
}

/// The text of a small unit called `main`, whose work is done under a handler.
pub(crate) fn with_handlers(choices: Choices<'_>) -> Vec<String> {
    let mut generator = Generator::new(choices, Dialect::Effects);
    let size = generator.choices.pick(&[30, 50, 80]);
    vec![format!("(unit main {})", generator.handled(&Scope::default(), size))]
}

/// The text of a unit called `main`, which imports nothing.
pub(crate) fn lone_unit(seed: u64) -> String {
    units(Choices::new(seed, &[true]), false).concat()
}

/// The text of units that run one after another in a runtime. A name may come again, with an export
/// of the same type, and a unit may fail.
pub(crate) fn script(seed: u64, dialect: Dialect) -> String {
    let mut generator = Generator::new(Choices::new(seed, &[true]), dialect);
    let count = generator.choices.pick(&[1, 1, 1, 2, 2, 3, 4, 6]);
    let names = ["a", "b", "c"];
    let exports = names.map(|_| generator.module_type());
    let mut imports = [const { None }; 3];
    spaced((0..count).map(|_| {
        let index = generator.choices.below(3) as usize;
        let (name, export) = (names[index], &exports[index]);
        let import = generator.variable(&format!("(import {name})"), export, scope::HEAP);
        let is_new = imports[index].take().is_none();
        let mut scope = Scope::default();
        scope.variables.extend(imports.iter().flatten().cloned());
        imports[index] = Some(import);
        // Nothing catches what such a unit raises, so it may well leave the old export in place.
        scope.shielded = !is_new && generator.choices.one_in(2);
        let size = generator.choices.pick(&[60, 120, 200]) / count.min(3);
        generator.script_unit(name, &scope, export, size)
    }))
}

fn spaced(words: impl IntoIterator<Item = String>) -> String {
    words.into_iter().collect::<Vec<_>>().join(" ")
}

impl<'a> Generator<'a> {
    fn new(choices: Choices<'a>, dialect: Dialect) -> Self {
        Self { dialect, choices, names: 0, prims: Prim::all() }
    }

    fn unit(&mut self, name: &str, scope: &Scope, export: &Ty, size: u32) -> String {
        let items = 3 + self.choices.below(5);
        format!("(unit {name} {})", self.block(scope, Goal::heap(export, size), items))
    }

    /// A unit of a script. The optimiser treats the top level apart, so some do all in a function.
    fn script_unit(&mut self, name: &str, scope: &Scope, export: &Ty, size: u32) -> String {
        match self.choices.below(3) {
            0 => self.unit(name, scope, export, size),
            1 => format!("(unit {name} {})", self.module(scope, export, size)),
            _ => {
                let (body, hiding) = (self.module(scope, export, size), self.choices.one_in(2));
                let functor = format!("(fn (unused) {body})");
                let functor = if hiding { format!("(opaque.value {functor})") } else { functor };
                format!("(unit {name} (apply {functor} 0))")
            }
        }
    }

    /// Runs `write` on choices of its own, and tells it whether shrinking has kept it.
    fn part<T>(&mut self, write: impl FnOnce(&mut Self, bool) -> T) -> T {
        let (inner, kept) = self.choices.fork();
        let outer = std::mem::replace(&mut self.choices, inner);
        let written = write(self, kept);
        self.choices = outer;
        written
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn apply_rule(&mut self, rules: &[(u32, Rule)], scope: &Scope, goal: Goal<'_>) -> String {
        loop {
            if let Some(text) = self.choices.weighted(rules)(self, scope, goal) {
                return text;
            }
        }
    }

    fn expr(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        const SMALL: &[(u32, Rule)] = &[
            (6, |g, scope, goal| g.use_variable(scope, goal)),
            (4, |g, scope, goal| Some(g.construct(scope, goal))),
            (1, |g, scope, goal| g.opaque(scope, goal)),
            (1, |g, scope, goal| g.after_assignment(scope, goal)),
            (1, |g, scope, goal| g.escape(scope, goal)),
            (3, |g, scope, goal| g.closing_call(scope, goal)),
        ];
        const LARGE: &[(u32, Rule)] = &[
            (10, |g, scope, goal| g.use_variable(scope, goal)),
            (8, |g, scope, goal| Some(g.construct(scope, goal))),
            (3, |g, scope, goal| g.use_expression(scope, goal)),
            (10, |g, scope, goal| Some(g.short_block(scope, goal))),
            (4, |g, scope, goal| Some(g.around_mutable(scope, goal))),
            (2, |g, scope, goal| g.after_assignment(scope, goal)),
            (3, |g, scope, goal| Some(g.letrec(scope, goal))),
            (4, |g, scope, goal| Some(g.branch(scope, goal))),
            (3, |g, scope, goal| Some(g.match_variant(scope, goal))),
            (2, |g, scope, goal| Some(g.switch(scope, goal))),
            (4, |g, scope, goal| Some(g.catch(scope, goal))),
            (2, |g, scope, goal| Some(g.counted_loop(scope, goal))),
            (4, |g, scope, goal| Some(g.try_with(scope, goal))),
            (7, |g, scope, goal| g.escape(scope, goal)),
            (4, |g, scope, goal| Some(g.region(scope, goal))),
            (10, |g, scope, goal| g.exclave(scope, goal)),
            (10, |g, scope, goal| g.closing_call(scope, goal)),
        ];
        let special = match self.dialect {
            Dialect::Plain | Dialect::Effects => None,
            Dialect::Ballast => self.ballast_expr(scope, goal),
            Dialect::Hosts => self.host_expr(scope, goal),
        };
        if let Some(text) = special {
            return text;
        }
        self.part(|this, kept| match goal.size {
            _ if !kept => this.simplest(goal.ty),
            0 => this.leaf(scope, goal),
            1..4 => this.apply_rule(SMALL, scope, goal),
            _ => this.apply_rule(LARGE, scope, goal),
        })
    }

    /// A variable, a part of one, or a value that is made of such.
    fn leaf(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let variable = if self.choices.one_in(5) { None } else { self.use_variable(scope, goal) };
        variable.unwrap_or_else(|| self.construct(scope, goal))
    }

    /// An operand whose value lies on the heap.
    fn operand(&mut self, scope: &Scope, ty: &Ty, size: u32) -> String {
        self.expr(scope, Goal::heap(ty, size))
    }

    /// An operand that is used at once, and so may lie in any open region.
    fn transient(&mut self, scope: &Scope, ty: &Ty, size: u32) -> String {
        self.expr(scope, Goal::within(ty, scope.level(), size))
    }
}
