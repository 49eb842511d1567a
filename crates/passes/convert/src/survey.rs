//! A walk over the unit before conversion, which finds what conversion needs to know in advance:
//!
//! - the mutables that each loop assigns;
//! - the mutables that must live in the frame;
//! - the exits between recursive handlers;
//! - whether the body of each `try` or region can raise, and so needs a trap.

use midspan_base::{IdMap, descend};
use midspan_lambda::{Expr, Form, Handler, Label, Unit, Var};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::call::kinds;
use crate::thresholds::Thresholds;

/// Facts about bodies: those of loops, recursive handlers, `try`s and regions.
pub(crate) struct Survey {
    assigned: FxHashMap<Expr, Vec<Var>>,
    in_frame: IdMap<Var, bool>,
    exits: FxHashMap<Label, Vec<Label>>,
    raises: IdMap<Expr, bool>,
}

impl Survey {
    pub(crate) fn of(unit: &Unit, options: Options) -> Self {
        let (assigned, exits) = Default::default();
        let in_frame = IdMap::filled(unit.var_count(), false);
        let raises = IdMap::filled(unit.expr_count(), false);
        let mut walk = Walk {
            unit,
            options,
            survey: Self { assigned, in_frame, exits, raises },
            depth: 0,
            paths: 0,
            declared_at: IdMap::filled(unit.var_count(), 0),
            assigned: Vec::new(),
            first_label: IdMap::filled(unit.label_count(), None),
            running: IdMap::filled(unit.label_count(), None),
            guarded: Vec::new(),
        };
        walk.expr(unit.body());
        let mut survey = walk.survey;
        survey.assigned.values_mut().for_each(|vars| vars.retain(|&var| !survey.in_frame[var]));
        survey
    }

    /// Whether `var` is a mutable that lives in the frame, and so is never passed.
    pub(crate) fn is_in_frame(&self, var: Var) -> bool {
        self.in_frame[var]
    }

    /// The outer mutables that a round of the loop or recursive handler with this body may assign.
    pub(crate) fn assigned(&self, body: Expr) -> &[Var] {
        self.assigned.get(&body).map_or(&[], |vars| vars)
    }

    /// The handlers of its own `catch` that a recursive handler may exit to.
    pub(crate) fn exits(&self, handler: Label) -> &[Label] {
        self.exits.get(&handler).map_or(&[], |labels| labels)
    }

    /// Whether an exception may leave the `try` or region with this body while it is open.
    pub(crate) fn raises(&self, body: Expr) -> bool {
        self.raises[body]
    }
}

struct Walk<'a> {
    unit: &'a Unit,
    survey: Survey,
    options: Options,
    /// How many branches, loops, `catch`es and `try`s enclose the current expression.
    depth: u32,
    /// A running count of the edges to joins, loops and handlers.
    paths: usize,
    /// The depth of each `let`.
    declared_at: IdMap<Var, u32>,
    /// The outer mutables that the open forms have assigned so far, the innermost last.
    assigned: Vec<Var>,
    /// For each label of a recursive `catch` whose handlers have been reached, the first label of
    /// that `catch`, which identifies it.
    first_label: IdMap<Label, Option<Label>>,
    /// For such a first label, the handler that is being walked.
    running: IdMap<Label, Option<Label>>,
    /// The bodies of the open `try`s, regions and functions, the innermost last.
    guarded: Vec<Expr>,
}

impl Walk<'_> {
    fn expr(&mut self, mut expr: Expr) {
        loop {
            match self.unit[expr].form {
                Form::Var(_) | Form::Literal(_) | Form::Data(_) => return,
                Form::Let(var, first, rest) => {
                    self.declared_at[var] = self.depth;
                    descend(|| self.expr(first));
                    expr = rest;
                }
                Form::Seq(first, rest) => {
                    descend(|| self.expr(first));
                    expr = rest;
                }
                ref form => return descend(|| self.form(form)),
            }
        }
    }

    fn form(&mut self, form: &Form) {
        match *form {
            Form::While(condition, body) => self.repeated(Some(condition), body),
            Form::For { from, to, body, .. } => {
                self.expr(from);
                self.expr(to);
                self.repeated(None, body);
            }
            Form::Catch { body, ref handlers, recursive: true } => {
                self.branching(handlers.len(), |walk| {
                    walk.expr(body);
                    walk.recursive_handlers(handlers);
                });
            }
            Form::Try(body, _, handler) => {
                self.branching(2, |walk| {
                    walk.guard(body);
                    walk.expr(handler);
                });
            }
            Form::If(..) | Form::Switch(_) | Form::Catch { .. } => {
                self.branching(0, |walk| {
                    form.for_each_child(|child| {
                        walk.paths += 1;
                        walk.expr(child);
                    });
                });
            }
            Form::Region(body) => {
                self.guard(body);
                if self.survey.raises[body] {
                    self.may_raise();
                }
            }
            Form::Function(ref function) => self.function(function.body),
            Form::Lazy(body, _) => self.function(body),
            Form::Exclave(body) => self.outside_region(|walk| walk.expr(body)),
            _ => {
                form.for_each_child(|child| self.expr(child));
                self.action(form);
            }
        }
    }

    /// Notes what a form does once its operands are evaluated.
    fn action(&mut self, form: &Form) {
        match *form {
            Form::Assign(var, _) if self.declared_at[var] < self.depth => {
                self.assigned.push(var);
            }
            Form::Exit(label, _) => {
                self.paths += 1;
                if let Some(from) = self.first_label[label].and_then(|first| self.running[first]) {
                    self.survey.exits.entry(from).or_default().push(label);
                }
            }
            Form::Apply(ref apply) if apply.closes_region => self.outside_region(Self::may_raise),
            Form::Apply(_)
            | Form::Host(..)
            | Form::Force(_)
            | Form::Effect(..)
            | Form::Raise(_) => self.may_raise(),
            _ => {}
        }
    }

    fn repeated(&mut self, condition: Option<Expr>, body: Expr) {
        if self.options.metered {
            self.may_raise();
        }
        let parts = condition.into_iter().chain([body]);
        let vars = self.branching(2, |walk| parts.for_each(|part| walk.expr(part)));
        self.survey.assigned.insert(body, vars);
    }

    /// Walks a form that has `paths` edges of its own, and returns the outer mutables that it
    /// assigns. Every edge inside the form may have to pass all of those mutables. If that would
    /// cost too much, they are moved to the frame.
    fn branching(&mut self, paths: usize, parts: impl FnOnce(&mut Self)) -> Vec<Var> {
        let (start, before) = (self.assigned.len(), self.paths);
        self.depth += 1;
        parts(self);
        self.depth -= 1;
        self.paths += paths;
        let mut vars: Vec<_> = self.assigned.drain(start..).collect();
        vars.retain(|&var| !self.survey.in_frame[var]);
        vars.sort_unstable();
        vars.dedup();
        let words: usize = vars.iter().map(|&var| kinds(&self.unit[var].layout).len().max(1)).sum();
        let Thresholds { passed_words, arguments, .. } = self.options.thresholds;
        if words > passed_words && words.saturating_mul(self.paths - before) > arguments {
            vars.drain(..).for_each(|var| self.survey.in_frame[var] = true);
        }
        self.assigned.extend(vars.iter().filter(|&&var| self.declared_at[var] < self.depth));
        vars
    }

    fn function(&mut self, body: Expr) {
        let outside = self.paths;
        self.guard(body);
        self.paths = outside;
    }

    fn recursive_handlers(&mut self, handlers: &[Handler]) {
        let Some(first) = handlers.first().map(|handler| handler.label) else { return };
        handlers.iter().for_each(|handler| self.first_label[handler.label] = Some(first));
        for handler in handlers {
            self.running[first] = Some(handler.label);
            self.repeated(None, handler.body);
        }
    }

    fn guard(&mut self, body: Expr) {
        self.guarded.push(body);
        self.expr(body);
        self.guarded.pop();
    }

    fn outside_region(&mut self, walk: impl FnOnce(&mut Self)) {
        let region = self.guarded.pop();
        walk(self);
        self.guarded.extend(region);
    }

    fn may_raise(&mut self) {
        self.paths += 1;
        if let Some(&body) = self.guarded.last() {
            self.survey.raises[body] = true;
        }
    }
}
