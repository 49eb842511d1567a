//! The checker. Every [`Unit`] has passed it, so later stages check nothing.
//!
//! One walk from the unit's body infers each expression's layout, and makes sure that:
//!
//! - expressions form a tree, and each variable and label is bound once and used in its scope;
//! - layouts agree but for hints, and keep to their limits;
//! - no function or lazy value reaches an outer mutable or label;
//! - a region is closed early only from its tail position, and never re-entered afterwards;
//! - constants, patterns and `letrec` bindings have the shapes that `ir` describes.

mod control;
mod operations;
mod refusal;
mod variables;

use midspan_base::{Diagnostic, IdMap, Layout, Literal, Span, descend};

pub(crate) use self::control::check_pattern;
use self::control::{OpenRegion, Target};
use self::refusal::Role;
pub(crate) use self::refusal::{Refusal, Subject};
use crate::{Excerpt, Expr, Form, Label, Node, Unit, Var};

/// The error is boxed to keep the walk's results and frames small.
type Checked<T = ()> = Result<T, Box<Diagnostic>>;

/// The layout of an expression. It is `None` if the expression never returns, in which case it fits
/// any layout.
type Inferred = Option<Layout>;

pub(crate) fn check(unit: &Unit) -> Result<(), Diagnostic> {
    let mut checker = Checker {
        unit,
        used: IdMap::filled(unit.expr_count(), false),
        vars: IdMap::filled(unit.var_count(), Scope::NotYet),
        labels: IdMap::filled(unit.label_count(), Scope::NotYet),
        bound: Vec::new(),
        nesting: 0,
        regions: Vec::new(),
        region: None,
        span: Span::NONE,
    };
    checker.value(unit.body, "the body of a unit").map_err(|error| match error.span().file() {
        Some(_) => *error,
        None => error.with_note(format!("in the unit {}", Excerpt::new(unit.name()))),
    })
}

struct Checker<'a> {
    unit: &'a Unit,
    used: IdMap<Expr, bool>,
    /// For each variable in scope, the `nesting` at which it was bound.
    vars: IdMap<Var, Scope<u32>>,
    labels: IdMap<Label, Scope<Target<'a>>>,
    /// The variables in scope, innermost last.
    bound: Vec<Var>,
    /// How many functions and lazy values enclose the walk.
    nesting: u32,
    /// The `region` forms around the current expression. An entry is `None` inside an `exclave`
    /// that has closed that region.
    regions: Vec<Option<OpenRegion>>,
    /// Which of `regions` is the innermost open one of the current function.
    region: Option<usize>,
    /// The span of the innermost enclosing expression that has one.
    span: Span,
}

/// Where the walk is, relative to the scope of a variable or a label.
#[derive(Clone, Copy)]
enum Scope<T> {
    NotYet,
    Inside(T),
    Past,
}

/// Whether an expression is in the tail position of the innermost open region.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Tail,
    Inner,
}

impl<'a> Checker<'a> {
    fn infer(&mut self, expr: Expr, position: Position) -> Checked<Inferred> {
        let (span, bound) = (self.span, self.bound.len());
        let inferred = descend(|| self.chain(expr, position))?;
        self.unbind(bound);
        self.span = span;
        Ok(inferred)
    }

    /// Infers the layout of `expr`, looping over the bodies of `let`, `letrec` and `seq`.
    fn chain(&mut self, mut expr: Expr, position: Position) -> Checked<Inferred> {
        loop {
            return match &self.enter(expr)?.form {
                Form::Let(var, value, body) => {
                    self.let_in(*var, *value)?;
                    expr = *body;
                    continue;
                }
                Form::LetRec(bindings, body) => {
                    self.let_rec(bindings)?;
                    expr = *body;
                    continue;
                }
                Form::Seq(first, second) => {
                    self.infer(*first, Position::Inner)?;
                    expr = *second;
                    continue;
                }
                Form::Var(var) => Ok(Some(self.mention(*var)?.layout.clone())),
                Form::Literal(Literal::Int(number)) => self.int(*number).map(gives_value),
                Form::Literal(unboxed) => Ok(Layout::of_kind(unboxed.kind())),
                Form::Data(data) => self.data(data).map(gives_value),
                Form::Import(_) => Ok(Some(Layout::VALUE)),
                Form::Assign(var, value) => self.assign(*var, *value).map(gives_value),
                Form::Function(function) => self.function(function).map(gives_value),
                Form::Apply(apply) => self.apply(apply, position),
                Form::Prim(prim, args, place) => self.prim(*prim, args, *place),
                Form::Effect(op, args) => self.effect(*op, args),
                Form::Host(callee, args, result) => self.host(callee, args, result),
                Form::If(condition, then, otherwise) => {
                    self.value(*condition, "a condition")?;
                    self.branches([*then, *otherwise], position)
                }
                Form::Switch(switch) => self.switch(switch, position),
                Form::Catch { body, handlers, recursive } => {
                    self.catch(*body, handlers, *recursive, position)
                }
                Form::Exit(label, args) => self.exit(*label, args).map(|()| None),
                Form::Try(body, var, handler) => self.try_with(*body, *var, *handler, position),
                Form::Raise(exception) => self.value(*exception, "an exception").map(|()| None),
                Form::While(condition, body) => self.while_loop(*condition, *body).map(gives_value),
                Form::For { var, from, to, body, .. } => {
                    self.for_loop(*var, [*from, *to], *body).map(gives_value)
                }
                Form::Lazy(body, _) => {
                    self.closure(&[], *body, &Layout::VALUE, "the body of `lazy`").map(gives_value)
                }
                Form::Force(thunk) => self.value(*thunk, "what is forced").map(gives_value),
                Form::Product(components) => self.product(components),
                Form::Project(product, index) => self.project(*product, *index),
                Form::Region(body) => self.region(*body, position),
                Form::Exclave(body) => self.exclave(*body, position),
                Form::Invalid(_) => Ok(None),
            };
        }
    }

    /// The node of `expr`, which may have been made by another builder.
    fn node(&self, expr: Expr) -> Checked<&'a Node> {
        let node = self.unit.tables.nodes.get(expr);
        node.ok_or_else(|| self.refuse(Refusal::Foreign("an expression")))
    }

    /// Starts on `expr`. A second visit is refused, so the walk ends even if ids form a cycle.
    fn enter(&mut self, expr: Expr) -> Checked<&'a Node> {
        let node = self.node(expr)?;
        self.span = node.span.or(self.span);
        if std::mem::replace(&mut self.used[expr], true) {
            return Err(self.refuse(Refusal::UsedTwice));
        }
        Ok(node)
    }

    /// Checks an operand that must have the layout `expected`.
    fn expect(&mut self, expr: Expr, expected: &Layout, role: impl FnOnce() -> Role) -> Checked {
        match self.infer(expr, Position::Inner)? {
            Some(found) if !found.agrees_with(expected) => {
                let mismatch =
                    Refusal::Mismatch { role: role(), expected: expected.clone(), found };
                Err(self.refuse_at(mismatch, self.result_span(expr)))
            }
            _ => Ok(()),
        }
    }

    fn value(&mut self, expr: Expr, part: &'static str) -> Checked {
        self.expect(expr, &Layout::VALUE, || Role::Part(part))
    }

    fn within_limits(&self, layout: &Layout, span: Span) -> Checked {
        if matches!(layout, Layout::Product(_)) && !layout.is_within_limits() {
            return Err(self.refuse_at(Refusal::LayoutTooLarge, span));
        }
        Ok(())
    }

    /// Where an expression that is already checked computes its result.
    fn result_span(&self, mut expr: Expr) -> Span {
        while let Form::Let(_, _, rest) | Form::LetRec(_, rest) | Form::Seq(_, rest) =
            self.unit[expr].form
        {
            expr = rest;
        }
        self.unit[expr].span
    }

    #[cold]
    fn refuse(&self, refusal: Refusal) -> Box<Diagnostic> {
        self.refuse_at(refusal, Span::NONE)
    }

    #[cold]
    fn refuse_at(&self, refusal: Refusal, span: Span) -> Box<Diagnostic> {
        Box::new(refusal.at(span.or(self.span)))
    }

    /// Refuses the current expression, and also points at `other`.
    #[cold]
    fn refuse_with(&self, refusal: Refusal, other: Span, label: &str) -> Box<Diagnostic> {
        Box::new(refusal.at(self.span).with_label(other, label))
    }
}

fn gives_value((): ()) -> Inferred {
    Some(Layout::VALUE)
}
