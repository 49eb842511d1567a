//! Statements and control flow. Every loop terminates, because it is driven by a counter, or by a
//! cursor that its body cannot refer to.

use std::ops::Range;

use super::expressions::Value;
use super::program::Generator;
use super::scope::{Access, Loan};
use super::syntax::{braces, tuple};
use super::types::{Type, pick};

const MOST_DEPTH: u32 = 3;

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
struct Context {
    depth: u32,
    /// The ways out of the nearest loop's body.
    exits: &'static [&'static str],
}

/// A variable that a pattern binds.
type Binding<'a> = (&'a str, Type, Vec<Loan>);

impl Generator {
    /// The statements of a function's body.
    pub(super) fn statements(&mut self, count: Range<usize>) -> Vec<String> {
        self.sequence(count, Context::default())
    }

    fn sequence(&mut self, count: Range<usize>, at: Context) -> Vec<String> {
        (0..self.rng.usize(count)).filter_map(|_| self.carefully(|it| it.statement(at))).collect()
    }

    fn block(&mut self, binding: Option<Binding<'_>>, at: Context) -> Vec<String> {
        let outer = self.scope.variables.len();
        if let Some((name, ty, loans)) = binding {
            self.scope.declare(name, ty, loans);
        }
        let mut lines = self.sequence(1..4, Context { depth: at.depth + 1, ..at });
        // A borrow that nothing uses tests little.
        for root in (outer..self.scope.variables.len()).rev() {
            if self.scope.variables[root].ty.borrows() {
                lines.extend(self.observe(root));
            }
        }
        self.scope.leave(outer);
        lines
    }

    fn statement(&mut self, at: Context) -> Option<String> {
        match self.rng.u8(..if at.depth < MOST_DEPTH { 34 - 2 * at.depth as u8 } else { 25 }) {
            0..6 => {
                let ty = Type::of_local(&mut self.rng);
                self.declaration(ty)
            }
            6..9 => self.call_statement(),
            9..13 => self.assignment(Type::borrows),
            13..15 => self.assignment(|_| true),
            15..20 => self.update(),
            20 => self.two_phase_call(),
            21 => self.exchange(),
            22 => {
                let place = self.place(|place| place.ty.is_displayed())?;
                self.scope.access(&place, Access::Read);
                Some(format!("println!(\"{{}}\", {});", place.text))
            }
            23..25 => self.early_exit(at),
            25 | 28 | 32 => self.branches(at),
            26 | 31 => self.option_match(at),
            27 | 30 => self.counted_loop(at),
            _ => self.cursor_loop(at),
        }
    }

    pub(super) fn declaration(&mut self, ty: Type) -> Option<String> {
        let (Value { text, loans }, name) = (self.value(ty, 2)?, self.name());
        self.scope.declare(&name, ty, loans);
        let is_annotated = text.contains("None") || self.one_in(3);
        let annotation = if is_annotated { format!(": {}", ty.text("")) } else { String::new() };
        Some(format!("let mut {name}{annotation} = {text};"))
    }

    fn call_statement(&mut self) -> Option<String> {
        let function = self.rng.choice(0..self.functions.len())?;
        let (call, loans) = self.call(function, 1)?;
        let results = self.functions[function].results.clone().into_iter().zip(loans);
        let names = results.map(|((ty, _), loans)| {
            let name = self.name();
            self.scope.declare(&name, ty, loans);
            format!("mut {name}")
        });
        Some(format!("let {} = {call};", tuple(&names.collect::<Vec<_>>())))
    }

    fn assignment(&mut self, fits: impl Fn(Type) -> bool) -> Option<String> {
        let place = self.writable(fits)?;
        let Value { text, loans } = self.value(place.ty, 2)?;
        if text == place.text {
            return None;
        }
        let old = self.scope.access(&place, Access::Replace);
        // A parameter's type keeps its lifetime, whatever is assigned to it.
        if let Some(Loan::Caller(lifetime)) = old.first() {
            self.scope.faults += u32::from(!loans.iter().all(|loan| loan.outlives(lifetime)));
        }
        let is_owner = |it: &Loan| matches!(it, Loan::Of(lent, _) if lent.root == place.root && lent.is_owned());
        self.scope.faults += u32::from(loans.iter().any(is_owner));
        let own = &mut self.scope.variables[place.root].loans;
        own.retain(|loan| !place.is_variable() || matches!(loan, Loan::Caller(_)));
        own.extend(loans.iter().cloned());
        // What is stored through a reference lands in the variable that it points to.
        for loan in old.iter().filter(|_| !place.is_owned()) {
            if let Loan::Of(lent, _) = loan
                && lent.ty.borrows()
            {
                self.scope.variables[lent.root].loans.extend(loans.iter().cloned());
            }
        }
        Some(format!("{} = {text};", place.text))
    }

    fn update(&mut self) -> Option<String> {
        let amount = self.int(1)?;
        let lent = self.place(|it| it.ty == Type::Int && it.writable && !it.is_owned());
        let place =
            lent.filter(|_| !self.one_in(4)).or_else(|| self.writable(|it| it == Type::Int))?;
        self.scope.access(&place, Access::Write);
        Some(format!("{} {} {amount};", place.text, pick(&mut self.rng, &["+=", "+=", "-=", "^="])))
    }

    fn two_phase_call(&mut self) -> Option<String> {
        let place = self.writable(|ty| ty == Type::Pair)?;
        let waiting =
            self.scope.declare("", Type::Int, vec![Loan::Of(place.clone(), Access::Read)]);
        let amount = self.int(2)?;
        self.scope.access(&self.scope.whole(waiting), Access::Read);
        self.scope.leave(waiting);
        self.scope.access(&place, Access::Write);
        Some(format!("{}.add({amount});", place.text.trim_start_matches('*')))
    }

    fn exchange(&mut self) -> Option<String> {
        let ty = pick(&mut self.rng, &[&Type::Int, &Type::List, &Type::Boxed(&Type::Int)]);
        let (name, second) = pick(&mut self.rng, &[("swap", Type::Mutable(ty)), ("replace", *ty)]);
        let operands = self.operands([Type::Mutable(ty), second], 1)?;
        Some(format!("std::mem::{name}({}, {});", operands[0].text, operands[1].text))
    }

    fn early_exit(&mut self, at: Context) -> Option<String> {
        let (condition, before) = (self.condition()?, self.scope.variables.clone());
        let exit = match self.rng.choice(at.exits) {
            Some(exit) if !self.one_in(4) => (*exit).to_owned(),
            _ if !self.results.is_empty() => format!("return {}", self.result()?),
            _ if self.one_in(12) => "panic!(\"stop\")".to_owned(),
            _ => return None,
        };
        self.scope.variables = before;
        Some(format!("if {condition} {{ {exit}; }}"))
    }

    /// Two blocks, of which one runs. The second may be empty.
    fn alternatives(&mut self, binding: Option<Binding<'_>>, at: Context) -> [String; 2] {
        let before = self.scope.variables.clone();
        let first = self.block(binding, at);
        let after = std::mem::replace(&mut self.scope.variables, before);
        let second = if self.rng.bool() { self.block(None, at) } else { Vec::new() };
        self.scope.join(after);
        [first, second].map(braces)
    }

    fn branches(&mut self, at: Context) -> Option<String> {
        let (condition, [yes, no]) = (self.condition()?, self.alternatives(None, at));
        Some(format!("if {condition} {yes} else {no}").replace(" else {\n}", ""))
    }

    fn option_match(&mut self, at: Context) -> Option<String> {
        let place = self.place(|place| matches!(place.ty, Type::Option(_)))?;
        let Type::Option(inner) = place.ty else { return None };
        let (value, ty) = match self.rng.u8(..4) {
            0 => (self.borrow(place, Access::Read), Type::Shared(inner)),
            1 | 2 => (self.borrow(place, Access::Write), Type::Mutable(inner)),
            _ => (self.consume(place), *inner),
        };
        // `mut` on a binding would turn off its default binding mode.
        let (name, scrutinee) = (self.name(), value.text);
        let [some, none] = self.alternatives(Some((&name, ty, value.loans)), at);
        let some = some.replacen('{', &format!("{{\n    let mut {name} = found;"), 1);
        Some(if self.rng.bool() {
            format!("if let Some(found) = {scrutinee} {some} else {none}")
        } else {
            let arms = vec![format!("Some(found) => {some}"), format!("None => {none}")];
            format!("match {scrutinee} {}", braces(arms))
        })
    }

    fn loop_body(&mut self, binding: Option<Binding<'_>>, at: Context) -> Vec<String> {
        let before = self.scope.variables.clone();
        let lines = self.block(binding, at);
        self.scope.faults += u32::from(self.scope.spoils(&before, &lines.concat()));
        self.scope.join(before);
        lines
    }

    fn counted_loop(&mut self, at: Context) -> Option<String> {
        let (name, rounds) = (self.name(), self.rng.u8(..5));
        let at = Context { exits: &["break", "continue"], ..at };
        if self.rng.bool() {
            let body = braces(self.loop_body(Some((&name, Type::Int, Vec::new())), at));
            return Some(format!("for mut {name} in 0..{rounds} {body}"));
        }
        let (head, step) = match self.rng.bool() {
            true => (format!("while {name} < {rounds}"), format!("{name} += 1;")),
            false => ("loop".into(), format!("if {name} == {rounds} {{ break; }}\n{name} += 1;")),
        };
        let body = braces([vec![step], self.loop_body(None, at)].concat());
        Some(format!("let mut {name} = 0;\n{head} {body}"))
    }

    fn cursor_loop(&mut self, at: Context) -> Option<String> {
        let (borrow, ty, item_ty) = match self.one_in(4) {
            true => ("&", Type::Shared(&Type::List), Type::Shared(&Type::Int)),
            false => ("&mut ", Type::Mutable(&Type::List), Type::Mutable(&Type::Int)),
        };
        let (Value { text, loans }, name, item) = (self.value(ty, 1)?, self.name(), self.name());
        let cursor = self.scope.declare("", ty, loans.clone());
        let at = Context { exits: &["break"], ..at };
        let mut lines = vec![format!("let mut {item} = {borrow}node.value;")];
        lines.extend(self.loop_body(Some((&item, item_ty, loans)), at));
        lines.push(format!("{name} = {borrow}node.next;"));
        self.scope.access(&self.scope.whole(cursor), Access::Read);
        self.scope.variables[cursor].name.clone_from(&name);
        Some(format!("let mut {name} = {text};\nwhile let Some(node) = {name} {}", braces(lines)))
    }

    /// Prints all that is left of a variable.
    pub(super) fn observe(&mut self, root: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for place in self.scope.places() {
            let text = &place.text;
            lines.push(match place.ty {
                _ if place.root != root || !self.scope.is_usable(&place) => continue,
                Type::Int => format!("println!(\"{{}}\", {text});"),
                Type::List => format!("println!(\"{{}}\", sum(&{text}));"),
                Type::Option(_) => format!("if let Some(n) = &{text} {{ println!(\"{{}}\", n); }}"),
                _ => continue,
            });
            self.scope.access(&place, Access::Read);
        }
        lines
    }
}
