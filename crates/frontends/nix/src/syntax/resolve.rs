//! Turns expressions into terms, and finds the definition of each variable.

use std::path::Path;

use midspan::{Diagnostic, FileId, Sources, Span, descend};
use rnix::ast::{self, BinOpKind, Expr, LiteralKind, UnaryOpKind};
use rowan::ast::AstNode;
use rustc_hash::FxHashMap;

use super::{Binder, Form, Items, Term, Tree};
use crate::builtins::{self, Builtin, operators};
use crate::symbols::{Symbol, Symbols};
use crate::value::{FALSE, NULL, TRUE};

pub(super) type Result<T> = std::result::Result<T, Diagnostic>;

/// What a name in scope stands for.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Variable(Binder),
    Builtin(&'static Builtin),
}

pub(super) struct Resolver<'a> {
    pub(super) sources: &'a Sources,
    file: FileId,
    pub(super) folder: &'a Path,
    pub(super) symbols: &'a mut Symbols,
    pub(super) tree: Tree,
    /// The definitions of each name, the innermost last.
    pub(super) scope: FxHashMap<Symbol, Vec<Meaning>>,
    /// The variables that hold the sets of the enclosing `with`s.
    withs: Vec<Binder>,
    /// The variables whose values have not been read yet, each with its place in `reached`.
    pub(super) undefined: FxHashMap<Binder, usize>,
    /// For each enclosing group, the last of its variables that was mentioned while undefined.
    pub(super) reached: Vec<Option<Binder>>,
    binders: u32,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(
        sources: &'a Sources,
        file: FileId,
        folder: &'a Path,
        symbols: &'a mut Symbols,
    ) -> Self {
        let (tree, scope, withs, undefined, reached, binders) = Default::default();
        Self { sources, file, folder, symbols, tree, scope, withs, undefined, reached, binders }
    }

    pub(super) fn span(&self, node: &impl AstNode) -> Span {
        Span::new(self.file, node.syntax().text_range().into())
    }

    /// A child that the grammar promises.
    pub(super) fn need<T>(&self, child: Option<T>) -> Result<T> {
        child.ok_or_else(|| Diagnostic::new("syntax error", Span::new(self.file, 0..0)))
    }

    pub(super) fn binder(&mut self) -> Binder {
        self.binders += 1;
        Binder(self.binders)
    }

    pub(super) fn symbol(&mut self, ident: &ast::Ident) -> Result<Symbol> {
        let token = self.need(ident.syntax().first_token())?;
        Ok(self.symbols.intern(token.text()))
    }

    pub(super) fn call<const N: usize>(
        &mut self,
        builtin: &'static Builtin,
        args: [Term; N],
        span: Span,
    ) -> Term {
        self.tree.add(Form::Call(builtin, args.into()), span)
    }

    pub(super) fn child(&mut self, expr: Option<Expr>) -> Result<Term> {
        let expr = self.need(expr)?;
        descend(|| self.expr(&expr))
    }

    fn expr(&mut self, expr: &Expr) -> Result<Term> {
        let span = self.span(expr);
        let form = match expr {
            Expr::Paren(paren) => return self.child(paren.expr()),
            Expr::Ident(ident) => {
                let symbol = self.symbol(ident)?;
                return self.variable(symbol, span);
            }
            Expr::Literal(literal) => match literal.kind() {
                LiteralKind::Float(float) => Form::Float(self.need(float.value().ok())?),
                LiteralKind::Integer(int) => Form::Int(
                    int.value()
                        .map_err(|_| Diagnostic::new(format!("invalid integer '{int}'"), span))?,
                ),
                LiteralKind::Uri(uri) => Form::String(uri.to_string().into_bytes().into()),
            },
            Expr::Str(string) => return self.string(string),
            Expr::PathAbs(path) => return self.path(path.parts(), span),
            Expr::PathRel(path) => return self.path(path.parts(), span),
            Expr::PathHome(path) => return self.path(path.parts(), span),
            Expr::PathSearch(path) => return self.search(path),
            Expr::CurPos(_) => return Ok(self.position(span)),
            Expr::List(list) => {
                let start = self.tree.len();
                let terms =
                    list.items().map(|item| self.child(Some(item))).collect::<Result<_>>()?;
                Form::List(Items { terms, extent: start..self.tree.len() })
            }
            Expr::AttrSet(set) => return self.set_literal(set, set.rec_token().is_some()),
            Expr::LegacyLet(set) => {
                let (set, body) = (self.set_literal(set, true)?, self.symbols.intern("body"));
                return Ok(self.select(set, body, span));
            }
            Expr::LetIn(let_in) => return self.let_in(let_in),
            Expr::Lambda(lambda) => return self.function(lambda),
            Expr::Apply(apply) => return self.apply(apply),
            Expr::With(with) => {
                let (start, binder) = (self.tree.len(), self.binder());
                let set = self.child(with.namespace())?;
                let group = self.plain_group(vec![(binder, set)], start);
                self.withs.push(binder);
                let body = self.child(with.body())?;
                self.withs.pop();
                Form::Let(group, body)
            }
            Expr::IfElse(it) => Form::If(
                self.child(it.condition())?,
                self.child(it.body())?,
                self.child(it.else_body())?,
            ),
            Expr::Assert(assert) => {
                let condition = self.need(assert.condition())?;
                let place = self.span(&condition);
                let (condition, body) = (self.child(Some(condition))?, self.child(assert.body())?);
                let text =
                    self.sources.text(self.file)[place.range()].lines().next().unwrap_or_default();
                let text: String = text.chars().take(100).collect();
                let message =
                    Form::String(format!("assertion '{text}' failed").into_bytes().into());
                let message = self.tree.add(message, place);
                Form::If(condition, body, self.call(&operators::THROW, [message], place))
            }
            Expr::Select(select) => return self.selection(select),
            Expr::HasAttr(has) => Form::Has(self.child(has.expr())?, self.steps(has.attrpath())?),
            Expr::UnaryOp(unary) => {
                let operand = self.child(unary.expr())?;
                return Ok(match self.need(unary.operator())? {
                    UnaryOpKind::Invert => self.choose(operand, [false, true], span),
                    UnaryOpKind::Negate => {
                        let zero = self.tree.add(Form::Int(0), span);
                        self.call(&operators::SUB, [zero, operand], span)
                    }
                });
            }
            Expr::BinOp(binary) => return self.binary(binary, span),
            Expr::Error(_) | Expr::Root(_) => return Err(Diagnostic::new("syntax error", span)),
        };
        Ok(self.tree.add(form, span))
    }

    pub(super) fn meaning(&self, symbol: Symbol) -> Option<Meaning> {
        let defined = self.scope.get(&symbol).and_then(|meanings| meanings.last().copied());
        defined.or_else(|| builtins::global(self.symbols.name(symbol)).map(Meaning::Builtin))
    }

    pub(super) fn variable(&mut self, symbol: Symbol, span: Span) -> Result<Term> {
        let form = match self.meaning(symbol) {
            Some(Meaning::Variable(binder)) => return Ok(self.mention(binder, span)),
            Some(Meaning::Builtin(builtin)) => builtin_form(builtin),
            None if self.withs.is_empty() => {
                let message = format!("undefined variable '{}'", self.symbols.show(symbol));
                return Err(Diagnostic::new(message, span));
            }
            None => Form::With(symbol, self.withs.iter().rev().copied().collect()),
        };
        Ok(self.tree.add(form, span))
    }

    pub(super) fn mention(&mut self, binder: Binder, span: Span) -> Term {
        if let Some(&group) = self.undefined.get(&binder) {
            self.reached[group] = self.reached[group].max(Some(binder));
        }
        self.tree.add(Form::Var(binder), span)
    }

    /// `set.symbol`.
    pub(super) fn select(&mut self, set: Term, symbol: Symbol, span: Span) -> Term {
        if let Form::Call(builtin, _) = self.tree[set]
            && builtin.is(&builtins::ALL)
            && let Some(member) = builtins::member(self.symbols.name(symbol))
        {
            return self.tree.add(builtin_form(member), span);
        }
        let symbol = self.tree.add(Form::Int(symbol.0.into()), span);
        self.call(&operators::SELECT, [set, symbol], span)
    }

    fn selection(&mut self, select: &ast::Select) -> Result<Term> {
        let (span, mut set) = (self.span(select), self.child(select.expr())?);
        let steps = self.steps(select.attrpath())?;
        if let Some(default) = select.default_expr() {
            let default = self.child(Some(default))?;
            return Ok(self.tree.add(Form::Lookup(set, steps, default), span));
        }
        for step in steps {
            set = match self.tree[step] {
                Form::Int(symbol) => self.select(set, Symbol(symbol as u32), span),
                _ => self.call(&operators::SELECT, [set, step], span),
            };
        }
        Ok(set)
    }

    /// A term for the symbol of each step.
    fn steps(&mut self, path: Option<ast::Attrpath>) -> Result<Box<[Term]>> {
        let steps = self.need(path)?.attrs().map(|attr| {
            let span = self.span(&attr);
            Ok(match self.name(&attr)? {
                Ok(symbol) => self.tree.add(Form::Int(symbol.0.into()), span),
                Err(expr) => {
                    let name = self.child(Some(expr))?;
                    self.call(&operators::SYMBOL, [name], span)
                }
            })
        });
        steps.collect()
    }

    fn apply(&mut self, apply: &ast::Apply) -> Result<Term> {
        let (span, mut args, mut callee) =
            (self.span(apply), vec![apply.argument()], apply.lambda());
        while let Some(Expr::Apply(inner)) = &callee {
            args.push(inner.argument());
            callee = inner.lambda();
        }
        let mut callee = self.child(callee)?;
        let mut args =
            args.into_iter().rev().map(|arg| self.child(arg)).collect::<Result<Vec<_>>>()?;
        if let Form::Builtin(builtin) = self.tree[callee]
            && args.len() >= builtin.arity()
        {
            callee =
                self.tree.add(Form::Call(builtin, args.drain(..builtin.arity()).collect()), span);
        }
        Ok(if args.is_empty() {
            callee
        } else {
            self.tree.add(Form::Apply(callee, args.into()), span)
        })
    }

    fn constant(&mut self, truth: bool, span: Span) -> Term {
        self.tree.add(Form::Constant(if truth { TRUE } else { FALSE }), span)
    }

    /// The first of `results` if `condition` is true, and the second if it is false.
    fn choose(&mut self, condition: Term, results: [bool; 2], span: Span) -> Term {
        let [then, otherwise] = results.map(|truth| self.constant(truth, span));
        self.tree.add(Form::If(condition, then, otherwise), span)
    }

    fn binary(&mut self, binary: &ast::BinOp, span: Span) -> Result<Term> {
        use BinOpKind::*;
        let (left, right) = (self.child(binary.lhs())?, self.child(binary.rhs())?);
        let operator = self.need(binary.operator())?;
        let builtin = match operator {
            Concat => &operators::CONCAT,
            Update => &operators::UPDATE,
            Add => &operators::PLUS,
            Sub => &operators::SUB,
            Mul => &operators::MUL,
            Div => &operators::DIV,
            Equal | NotEqual => &operators::EQUAL,
            Less | More | LessOrEq | MoreOrEq => &operators::LESS,
            And | Or | Implication => {
                let (right, early) =
                    (self.choose(right, [true, false], span), self.constant(operator != And, span));
                let (then, otherwise) =
                    if operator == Or { (early, right) } else { (right, early) };
                return Ok(self.tree.add(Form::If(left, then, otherwise), span));
            }
            PipeLeft | PipeRight => {
                return Err(Diagnostic::new("pipe operators are not supported", span));
            }
        };
        let operands =
            if matches!(operator, More | LessOrEq) { [right, left] } else { [left, right] };
        let call = self.call(builtin, operands, span);
        let is_negated = matches!(operator, NotEqual | LessOrEq | MoreOrEq);
        Ok(if is_negated { self.choose(call, [false, true], span) } else { call })
    }
}

fn builtin_form(builtin: &'static Builtin) -> Form {
    match builtin.name {
        "null" => Form::Constant(NULL),
        "false" => Form::Constant(FALSE),
        "true" => Form::Constant(TRUE),
        _ if builtin.arity() == 0 => Form::Call(builtin, Box::default()),
        _ => Form::Builtin(builtin),
    }
}

/// `expr` without the parentheses around it.
pub(super) fn bare(mut expr: Expr) -> Expr {
    while let Expr::Paren(paren) = &expr
        && let Some(inner) = paren.expr()
    {
        expr = inner;
    }
    expr
}
