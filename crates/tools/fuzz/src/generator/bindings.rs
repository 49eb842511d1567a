//! Sequences of bindings and statements.

use super::scope::{Goal, HEAP, Level, Scope, Variable};
use super::types::{BUFFER, INT, Ty};
use super::{Generator, spaced};

impl Generator<'_> {
    pub(super) fn short_block(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let items = 1 + self.choices.below((goal.size / 6).clamp(1, 4));
        self.block(scope, goal, items)
    }

    /// A `let` of `items` bindings and statements. Some of its variables are shown at the end.
    pub(super) fn block(&mut self, outer: &Scope, goal: Goal<'_>, items: u32) -> String {
        let (mut scope, mut bindings) = (outer.clone(), Vec::new());
        let each = goal.split(items as usize + 1);
        for index in 0..items {
            // Early items tend to define, and late ones to use.
            let defines = self.choices.below(items + 1) >= index;
            bindings.extend(
                self.part(|this, kept| kept.then(|| this.item(&mut scope, defines, each.size))),
            );
        }
        let shown = self.show_some(&scope, outer);
        format!("(let ({}) {shown} {})", spaced(bindings), self.expr(&scope, each))
    }

    /// Shows some of the variables that `scope` has beyond those of `outer`.
    pub(super) fn show_some(&mut self, scope: &Scope, outer: &Scope) -> String {
        spaced(scope.variables[outer.variables.len()..].iter().map(|variable| {
            self.part(|this, kept| match kept && (variable.mutable || this.choices.one_in(2)) {
                true => this.show_variable(scope, variable),
                false => String::new(),
            })
        }))
    }

    /// The body of a unit as a front-end writes a module: phrases, of which some define the members
    /// of the `export`, and at the end the block of those.
    pub(super) fn module(&mut self, outer: &Scope, export: &Ty, size: u32) -> String {
        let Ty::Block(.., members) = export else { unreachable!("a module is a block") };
        let (mut scope, mut names) = (outer.clone(), Vec::new());
        let size = size / (2 * members.len() as u32 + 1);
        let phrases = spaced(members.iter().map(|ty| {
            let private = self.item(&mut scope, true, size);
            let value = self.operand(&scope, ty, size);
            let name = self.declare(&mut scope, ty, HEAP);
            names.push(name.clone());
            format!("{private} ({name} {value})")
        }));
        let (shown, last) = (self.show_some(&scope, outer), self.operand(&scope, &INT, size));
        format!("(let ({phrases}) {shown} {last} (block.0 {}))", spaced(names))
    }

    fn item(&mut self, scope: &mut Scope, defines: bool, size: u32) -> String {
        if !defines || self.choices.one_in(6) {
            return format!("(_ {})", self.statement(scope, size));
        }
        let level = self.some_level(scope);
        let ty = match self.choices.below(16) {
            0..4 => return self.mutable(scope, level, size),
            4 => return self.repeated(scope, level, size),
            5..9 => self.function_type(scope, 2),
            9 | 10 => self.record_type(scope, 1),
            11 if self.choices.one_in(2) => BUFFER,
            11 => self.array_type(scope, 1),
            _ => self.any_type(scope, 2),
        };
        let goal = Goal::within(&ty, level, size);
        let value = match ty {
            Ty::Function(_) | Ty::Block(..) if !self.choices.one_in(3) => {
                self.construct(scope, goal)
            }
            _ => self.expr(scope, goal),
        };
        format!("({} {} {value})", self.declare(scope, &ty, level), self.layout(&ty))
    }

    /// A new mutable, and straight away a form whose paths may disagree about it.
    pub(super) fn around_mutable(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let (mut scope, level) = (scope.clone(), self.some_level(scope));
        let binding = self.mutable(&mut scope, level, goal.size / 4);
        let form = self.choices.pick(&[Self::try_with, Self::try_with, Self::catch]);
        format!("(let ({binding}) {})", form(self, &scope, goal.split(1)))
    }

    fn mutable(&mut self, scope: &mut Scope, level: Level, size: u32) -> String {
        let (name, ty) = (self.name("m"), self.any_type(scope, 2));
        let value = self.expr(scope, Goal::within(&ty, level, size / 4));
        scope.variables.push(Variable { mutable: true, ..self.variable(&name, &ty, level) });
        format!("(:mut {name} {} {value})", self.layout(&ty))
    }

    /// The same expression twice, around a statement that may change its value.
    fn repeated(&mut self, scope: &mut Scope, level: Level, size: u32) -> String {
        let ty = self.any_type(scope, 1);
        let goal = Goal::within(&ty, level, self.choices.pick(&[0, 2, size / 3]));
        let (value, between) = (self.expr(scope, goal), self.statement(scope, size / 3));
        let ([first, second], layout) =
            ([(); 2].map(|()| self.declare(scope, &ty, level)), self.layout(&ty));
        format!("({first} {layout} {value}) (_ {between}) ({second} {layout} {value})")
    }
}
