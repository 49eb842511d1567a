//! Infers the types of a body, in rustc's order, and makes its tree.
//!
//! An expected type is one that the expression will be coerced to. Spans are put together from
//! those of the children, since `syn` walks a whole node to find its span.

mod calls;
mod control;
mod library;
mod macros;
mod operators;
mod patterns;

use std::mem;

use midspan::lambda::Mutability;
use midspan::{Span, descend};
use rustc_hash::FxHashMap;

use crate::ids::FunctionId;
use crate::items::{Code, Items, Role};
use crate::parse::Spans;
use crate::scope::Env;
use crate::tree::{Body, Expr, Kind, Stmt, Var, VarId};
use crate::ty::{Class, Head, Inference, Ty};
use crate::written::Holes;
use crate::{Result, constant, error, unsupported};

/// Checks every function, and those that are found inside them.
pub(crate) fn all(items: &mut Items) -> Result<()> {
    let mut next = 0;
    while next < items.functions.len() {
        function(items, FunctionId(next))?;
        next += 1;
    }
    Ok(())
}

/// Checks a function, unless that has been started.
fn function(items: &mut Items, id: FunctionId) -> Result<()> {
    let function = &mut items.functions[id.0];
    let (patterns, expr) = match mem::replace(&mut function.code, Code::Checking) {
        Code::Written(patterns, expr) => (patterns, *expr),
        other => {
            function.code = other;
            return Ok(());
        }
    };
    let (params, role) = (function.params.clone(), function.role);
    let checker = Checker {
        env: Env::clone(&function.env),
        result: function.result.clone(),
        spans: items.spans,
        items,
        types: Inference::default(),
        vars: Vec::new(),
        visible: FxHashMap::default(),
        declared: Vec::new(),
        enclosing: Vec::new(),
        targets: 0,
        literals: Vec::new(),
        diverges: false,
        writes: 0,
        macros: 0,
    };
    let body = checker.body(patterns, params, expr)?;
    let value =
        if role == Role::Constant { constant::evaluate(&body.expr, &body.types)? } else { None };
    items.functions[id.0].code = value.map_or(Code::Checked(body), Code::Evaluated);
    Ok(())
}

struct Checker<'a> {
    items: &'a mut Items,
    spans: Spans,
    env: Env,
    result: Ty,
    types: Inference,
    vars: Vec<Var>,
    /// The variables of each name, the innermost last.
    visible: FxHashMap<String, Vec<VarId>>,
    /// The names in `visible`, in the order of their declarations.
    declared: Vec<String>,
    enclosing: Vec<control::Breakable>,
    targets: usize,
    /// Numbers that must fit types which may not be known yet.
    literals: Vec<(i128, Ty, Span)>,
    /// Whether the code so far never ends normally.
    diverges: bool,
    /// How many assignments and mutable borrows there have been.
    writes: usize,
    /// How many macros enclose the code.
    macros: usize,
}

impl Checker<'_> {
    fn body(mut self, patterns: Vec<syn::Pat>, params: Vec<Ty>, expr: syn::Expr) -> Result<Body> {
        for (pattern, ty) in patterns.iter().zip(params) {
            self.temporary(ty, self.spans.of(pattern));
        }
        let mut prologue = Vec::new();
        for (param, pattern) in patterns.into_iter().enumerate() {
            let value = self.var(param, self.vars[param].span);
            let binder = self.binder(pattern, &value.ty)?;
            if let Some(var) = binder.pattern.as_var() {
                self.vars.swap(param, var);
                self.reveal(param..param + 1);
            } else {
                self.reveal(binder.vars.clone());
                prologue.push(Stmt::Let(binder, Some(value), None));
            }
        }
        let mut expr = self.coerced(expr, &self.result.clone())?;
        if let Kind::Block(_, statements, _) = &mut *expr.kind {
            statements.splice(..0, prologue);
        }
        self.types.finish()?;
        for (number, ty, span) in &self.literals {
            if matches!(self.types.known(ty).head, Head::Int(it) if it.wrap(*number) != *number) {
                return error(format!("{number} is out of range for `{}`", self.show(ty)), *span);
            }
        }
        Ok(Body { types: self.types, vars: self.vars, expr })
    }

    fn expr(&mut self, expr: syn::Expr, expected: Option<&Ty>) -> Result<Expr> {
        let expected = expected.filter(|ty| self.types.class(ty).is_none());
        let expr = descend(|| self.dispatch(expr, expected))?;
        self.types.check_size(&expr.ty, || expr.span)?;
        self.diverges |= expr.ty.head == Head::Never;
        Ok(expr)
    }

    fn dispatch(&mut self, expr: syn::Expr, expected: Option<&Ty>) -> Result<Expr> {
        use syn::Expr as E;
        let what = match expr {
            E::Paren(it) => {
                return Ok(self
                    .expr(*it.expr, expected)?
                    .at(self.spans.at(it.paren_token.span.join())));
            }
            E::Lit(it) => return self.literal(&it.lit),
            E::Path(it) => return self.path(&it),
            E::Tuple(it) => return self.tuple(it, expected),
            E::Struct(it) => return self.structure(it, expected),
            E::Call(it) => return self.call(it, expected),
            E::MethodCall(it) => return self.method_call(it, expected),
            E::Field(it) => return self.field(it),
            E::Reference(it) => return self.reference(it),
            E::Unary(it) => return self.unary(it),
            E::Binary(it) => return self.binary(it),
            E::Cast(it) => return self.cast(it),
            E::Assign(it) => return self.assignment(it),
            E::Block(it) => return self.labelled_block(it, expected),
            E::If(it) => return self.conditional(it, expected),
            E::Match(it) => return self.matching(it, expected),
            E::Loop(it) => return self.endless_loop(it, expected),
            E::While(it) => return self.while_loop(it),
            E::ForLoop(it) => return self.for_loop(it),
            E::Break(it) => return self.break_out(it),
            E::Continue(it) => return self.next_round(&it),
            E::Return(it) => return self.return_early(it),
            E::Try(it) => return self.question_mark(it),
            E::Macro(it) => return self.invocation(&it.mac),
            E::Closure(_) => "a closure",
            E::Array(_) | E::Repeat(_) | E::Index(_) => "an array",
            E::Range(_) => "a range outside a `for`",
            E::Let(_) => "a `let` that is not the whole condition",
            E::Unsafe(_) => "`unsafe`",
            _ => "this kind of expression",
        };
        unsupported(what, self.spans.of(&expr))
    }

    /// An expression of which nothing is expected. Its type is not `!`.
    fn value(&mut self, expr: syn::Expr) -> Result<Expr> {
        let mut expr = self.expr(expr, None)?;
        if expr.ty.head == Head::Never {
            expr.ty = self.types.fresh(Class::Diverging, expr.span);
        }
        Ok(expr)
    }

    fn coerced(&mut self, expr: syn::Expr, ty: &Ty) -> Result<Expr> {
        let expr = self.expr(expr, Some(ty))?;
        self.coerce(expr, ty)
    }

    /// Gives `expr` the type `ty`, by a reborrow if both are references.
    fn coerce(&mut self, mut expr: Expr, ty: &Ty) -> Result<Expr> {
        let (found, wanted) = (self.types.known(&expr.ty), self.types.known(ty));
        if found.head == Head::Never {
            if wanted.head != Head::Never {
                let anything = self.types.fresh(Class::Diverging, expr.span);
                self.types.unify(&anything, ty);
            }
            return Ok(Expr { ty: wanted, ..expr });
        }
        if let (Some(from), Some(to)) = (found.mutability(), wanted.mutability())
            && (from == to || to == Mutability::Immutable)
        {
            let mut targets = self.pointees(&found).skip(1);
            let depth = targets.position(|it| self.types.may_unify(&it, &wanted.args[0], false));
            drop(targets);
            let would_move = from == Mutability::Mutable && expr.is_place();
            if let Some(depth) = depth.filter(|&depth| depth > 0 || from != to || would_move) {
                let place = (0..=depth).fold(expr, |expr, _| self.deref(expr));
                expr = self.borrow(place, to);
            }
        }
        self.unify(ty, &expr.ty, expr.span)?;
        Ok(expr)
    }

    fn unify(&mut self, expected: &Ty, found: &Ty, span: Span) -> Result<()> {
        if self.types.unify(expected, found) {
            return Ok(());
        }
        error(format!("expected `{}`, found `{}`", self.show(expected), self.show(found)), span)
    }

    /// Lets what is expected of a call or a constructor guide its arguments.
    fn anticipate(&mut self, ty: &Ty, expected: Option<&Ty>) {
        if let Some(expected) = expected
            && matches!(self.types.known(expected).head, Head::Tuple | Head::Box | Head::Data(_))
            && self.types.may_unify(ty, expected, false)
        {
            self.types.unify(ty, expected);
        }
    }

    /// `ty`, and then what it points to, and so on.
    fn pointees(&self, ty: &Ty) -> impl Iterator<Item = Ty> {
        let next = |ty: &Ty| ty.is_pointer().then(|| self.types.known(&ty.args[0]));
        std::iter::successors(Some(self.types.known(ty)), next)
    }

    /// What `pointer`, which is known to be a reference or a box, points to.
    fn deref(&self, pointer: Expr) -> Expr {
        let (ty, span) = (self.types.known(&pointer.ty).args[0].clone(), pointer.span);
        Expr::new(Kind::Deref(pointer), ty, span)
    }

    fn deref_fully(&self, expr: Expr) -> Expr {
        self.pointees(&expr.ty.clone()).skip(1).fold(expr, |expr, _| self.deref(expr))
    }

    fn borrow(&mut self, place: Expr, mutability: Mutability) -> Expr {
        self.writes += usize::from(mutability == Mutability::Mutable);
        place.borrow(mutability)
    }

    /// The type of `expr`, whose head must be known by now, or be some integer.
    fn settled(&self, expr: &Expr) -> Result<Ty> {
        match self.types.class(&expr.ty) {
            None | Some(Class::Integer) => Ok(self.types.known(&expr.ty)),
            Some(_) => error("type annotations needed", expr.span),
        }
    }

    fn written_type(&mut self, ty: &syn::Type) -> Result<Ty> {
        self.items.ty(ty, &self.env, &mut Holes::Inferred(&mut self.types))
    }

    fn show(&self, ty: &Ty) -> String {
        self.items.show(ty, &self.env, &self.types)
    }

    fn temporary(&mut self, ty: Ty, span: Span) -> VarId {
        self.vars.push(Var { name: None, mutability: Mutability::Mutable, ty, span });
        self.vars.len() - 1
    }

    fn var(&self, var: VarId, span: Span) -> Expr {
        Expr::new(Kind::Var(var), self.vars[var].ty.clone(), span)
    }

    /// Brings `vars` into scope.
    fn reveal(&mut self, vars: std::ops::Range<VarId>) {
        for var in vars {
            if let Some(name) = &self.vars[var].name {
                self.visible.entry(name.clone()).or_default().push(var);
                self.declared.push(name.clone());
            }
        }
    }

    /// Runs `inside`, and then forgets the names that it declared.
    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (count, scope) = (self.declared.len(), self.env.scope);
        let result = inside(self)?;
        for name in self.declared.drain(count..) {
            self.visible.entry(name).or_default().pop();
        }
        self.env.scope = scope;
        Ok(result)
    }
}
