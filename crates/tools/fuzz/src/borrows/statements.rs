//! Statements and control flow. Every loop terminates, because it is driven by a counter, or by a
//! cursor or a finite iterator that its body cannot refer to.

use std::ops::Range;

use super::expressions::Value;
use super::program::{Generator, Slip};
use super::scope::{Access, Loan};
use super::syntax::{braces, tuple};
use super::types::{Type, pick};

const MOST_DEPTH: u32 = 3;

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    depth: u32,
    /// The ways out of the nearest loop's body.
    exits: &'static [&'static str],
}

impl Context {
    pub(super) fn in_closure(self) -> Self {
        Self { depth: self.depth + 2, exits: &[] }
    }
}

/// The variable of a loop.
type Binding<'a> = (&'a str, Type, Vec<Loan>);

impl Generator {
    /// The statements of a function's body.
    pub(super) fn statements(&mut self, count: Range<usize>) -> Vec<String> {
        self.sequence(count, Context::default())
    }

    pub(super) fn sequence(&mut self, count: Range<usize>, at: Context) -> Vec<String> {
        (0..self.rng.usize(count)).filter_map(|_| self.carefully(|it| it.statement(at))).collect()
    }

    /// The lines of a block, whose own variables are those from `outer` on.
    pub(super) fn block(&mut self, outer: usize, at: Context) -> Vec<String> {
        let mut lines = self.sequence(1..3, Context { depth: at.depth + 1, ..at });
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
        if self.slips(Slip::Immovable) {
            let place =
                self.place(|it| it.ty.is_ordinary() && !it.ty.is_copy() && !it.is_movable())?;
            let (ty, value) = (place.ty, self.consume(place));
            return Some(self.binding(value, ty));
        }
        match self.rng.u8(..if at.depth < MOST_DEPTH { 50 - 4 * at.depth as u8 } else { 35 }) {
            0..6 => {
                let ty = Type::draw(&mut self.rng);
                self.declaration(ty)
            }
            6..10 => self.call_statement(),
            10..14 => self.assignment(|ty| ty.borrows() && ty.is_ordinary()),
            14 => self.assignment(Type::is_ordinary),
            15..20 => self.update(),
            20..27 => self.recipe_statement(),
            27..30 => self.closure_call(|_| true).map(|(value, ty)| self.binding(value, ty)),
            30 => self.destructuring(),
            31 => self.reborrow(),
            32 => {
                let place = self.place(|place| place.ty.is_displayed())?;
                self.scope.access(&place, Access::Read);
                Some(format!("println!(\"{{}}\", {});", place.text))
            }
            33..35 => self.early_exit(at),
            35 | 42 => self.branches(at),
            36 | 40 | 46 => self.matching(at),
            37 | 45 => self.iterator_loop(at),
            38 | 43 | 47 | 48 => self.closure_statement(at),
            39 | 44 => self.counted_loop(at),
            41 => self.cursor_loop(at),
            _ => self.iterator_loop(at),
        }
    }

    pub(super) fn declaration(&mut self, ty: Type) -> Option<String> {
        let before = self.provide_for(ty)?;
        let value = self.value(ty, 2)?;
        Some(before + &self.binding(value, ty))
    }

    /// Lines that declare a place to borrow as a `ty`, which are none if there is such a place.
    pub(super) fn provide(&mut self, ty: Type) -> Option<String> {
        let places = self.scope.places();
        if places.iter().any(|it| it.ty.serves(ty) && it.writable && self.scope.is_usable(it)) {
            return Some(String::new());
        }
        Some(self.declaration(if let Type::Slice(it) = ty { Type::Vector(it) } else { ty })? + "\n")
    }

    /// Provides what a value of type `ty` would point to.
    fn provide_for(&mut self, ty: Type) -> Option<String> {
        let target = if ty == Type::Walk { Some(&Type::List) } else { ty.target() };
        target.map_or(Some(String::new()), |it| self.provide(*it))
    }

    /// Takes the value out of an option with `?`.
    pub(super) fn question_statement(&mut self) -> Option<String> {
        let ty = pick(&mut self.rng, &[Type::Int, Type::Mutable(&Type::Int)]);
        let before = self.provide(Type::Option(ty.interned()))?;
        let value = self.question(ty, 1)?;
        Some(before + &self.binding(value, ty))
    }

    /// Borrows a place that holds references, whatever its type.
    fn reborrow(&mut self) -> Option<String> {
        let access = pick(&mut self.rng, &[Access::Read, Access::Write, Access::Write]);
        let place = self.lender(access, |ty| ty.borrows() && ty.is_ordinary())?;
        let ty = access.reference(place.ty.interned());
        let value = self.borrow(place, access);
        Some(self.binding(value, ty))
    }

    /// Puts a value in a new variable, unless it is `()`.
    pub(super) fn binding(&mut self, Value { text, mut loans }: Value, ty: Type) -> String {
        if ty == Type::Unit {
            return format!("{text};");
        }
        loans.retain(|_| ty.borrows());
        let lifetime = match self.results.is_empty() {
            _ if !ty.borrows() || !ty.is_ordinary() => "",
            true if ty == Type::Shared(&Type::Int) && self.one_in(20) => "'static",
            true => "",
            false => pick(&mut self.rng, &["", "", "", "'a", "'a", "'b"]),
        };
        if !lifetime.is_empty() {
            self.scope.require(&loans, lifetime);
            loans.insert(0, Loan::Caller(lifetime));
        }
        let name = self.name();
        self.scope.declare(&name, ty, loans);
        let is_annotated = !lifetime.is_empty() || text.contains("None") || self.one_in(3);
        match is_annotated && ty.is_ordinary() {
            true => format!("let mut {name}: {} = {text};", ty.text(lifetime, "")),
            false => format!("let mut {name} = {text};"),
        }
    }

    pub(super) fn call_statement(&mut self) -> Option<String> {
        let function = self.rng.choice(0..self.functions.len())?;
        let parameters = self.functions[function].parameters.clone();
        let before: String =
            parameters.iter().map(|it| self.provide_for(it.0)).collect::<Option<_>>()?;
        let (call, loans) = self.call(function, 1)?;
        let results = self.functions[function].results.clone().into_iter().zip(loans);
        let names = results.map(|((ty, _), loans)| {
            let name = self.name();
            self.scope.declare(&name, ty, loans);
            format!("mut {name}")
        });
        Some(format!("{before}let {} = {call};", tuple(&names.collect::<Vec<_>>())))
    }

    pub(super) fn assignment(&mut self, fits: impl Fn(Type) -> bool) -> Option<String> {
        let place = self.writable(fits)?;
        let Value { text, loans } = self.value(place.ty, 2)?;
        if text == place.text {
            return None;
        }
        let old = self.scope.access(&place, Access::Replace);
        let own = &mut self.scope.variables[place.root].loans;
        own.retain(|loan| !place.is_variable() || matches!(loan, Loan::Caller(_)));
        self.scope.store(place.root, &loans);
        if !place.is_owned() {
            self.scope.store_through(&old, &loans);
        }
        Some(format!("{} = {text};", place.text))
    }

    pub(super) fn update(&mut self) -> Option<String> {
        let amount = self.int(1)?;
        let lent = self.place(|it| it.ty == Type::Int && it.writable && !it.is_owned());
        let place =
            lent.filter(|_| !self.one_in(4)).or_else(|| self.writable(|it| it == Type::Int))?;
        self.scope.access(&place, Access::Write);
        Some(format!("{} {} {amount};", place.text, pick(&mut self.rng, &["+=", "+=", "-=", "^="])))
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

    fn branches(&mut self, at: Context) -> Option<String> {
        let (condition, before) = (self.condition()?, self.scope.variables.clone());
        let outer = before.len();
        let mut text = format!("if {condition} {}", braces(self.block(outer, at)));
        let after = std::mem::replace(&mut self.scope.variables, before);
        if self.rng.bool() {
            text += &format!(" else {}", braces(self.block(outer, at)));
        }
        self.scope.join(after);
        Some(text)
    }

    fn loop_body(&mut self, binding: Option<Binding<'_>>, at: Context) -> Vec<String> {
        let before = self.scope.variables.clone();
        if let Some((name, ty, loans)) = binding {
            self.scope.declare(name, ty, loans);
        }
        let lines = self.block(before.len(), at);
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

    fn iterator_loop(&mut self, at: Context) -> Option<String> {
        let (Value { text, loans }, ty) = self.iterator()?;
        let (name, waiting) = (self.name(), self.scope.declare("", Type::Int, loans.clone()));
        let loans = if ty.borrows() { loans } else { Vec::new() };
        let at = Context { exits: &["break", "continue"], ..at };
        let body = braces(self.loop_body(Some((&name, ty, loans)), at));
        self.scope.access(&self.scope.whole(waiting), Access::Read);
        self.scope.leave(waiting);
        Some(format!("for mut {name} in {text} {body}"))
    }

    /// An iterator, and the type of its items.
    fn iterator(&mut self) -> Option<(Value, Type)> {
        let (access, method) = match self.rng.u8(..7) {
            0 => return Some((self.value(Type::Walk, 0)?, Type::Mutable(&Type::Int))),
            1 => return Some((self.value(Type::Steps, 0)?, Type::Int)),
            2 | 3 => (Access::Read, "iter"),
            _ => (Access::Write, "iter_mut"),
        };
        let place = self.lender(access, |ty| ty.element().is_some())?;
        let (text, element) = (format!("{}.{method}()", place.receiver()), place.ty.element()?);
        Some((Value { text, ..self.borrow(place, access) }, access.reference(element)))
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
}
