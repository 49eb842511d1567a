//! Infers the types of a body, and builds its tree.
//!
//! One pass goes over the syntax in order. It passes down a *hint*, the type that the context is
//! likely to want, and leaves what it cannot decide yet to the solver. Then `finish` fills in the
//! types, checks what needed them, and works out what each closure captures.

mod aggregates;
mod assignments;
mod calls;
mod captures;
mod closures;
mod coerce;
mod control;
mod extend;
mod finish;
mod format;
mod impls;
mod loops;
mod macros;
mod methods;
mod operators;
mod patterns;
mod places;

use std::cell::RefCell;
use std::rc::Rc;

use midspan::lambda::Mutability;
use midspan::{Span, descend};
use rustc_hash::FxHashMap;
use syn::spanned::Spanned;

use self::closures::Unfinished;
pub(crate) use self::impls::impls;
use self::loops::Frame;
use crate::declare::Inside;
use crate::ids::{ClosureId, FnId, OpaqueId, Table, Target, VarId};
use crate::items::{FunctionSyntax, Items, Owner};
use crate::parse::mutability;
use crate::solve::{Assumptions, Class, Mode, Solver};
use crate::tree::{Body, Closure, Code, Expr, Kind, Pattern, Shape, Var};
use crate::types::{Head, Holds, Ty};
use crate::{Result, error, unsupported};

/// The bodies that have been checked.
#[derive(Default)]
pub(crate) struct Bodies {
    /// `None` while it is being checked.
    checked: RefCell<FxHashMap<FnId, Option<Rc<Body>>>>,
    closures: RefCell<Table<ClosureId, Option<Rc<Closure>>>>,
    pub(crate) assumptions: Assumptions,
}

/// The type that the context of an expression is likely to want.
type Hint<'a> = Option<&'a Ty>;

struct Checker<'a, 's> {
    items: &'a Items<'s>,
    inside: Inside<'a, 's>,
    solver: Solver<'a, 's>,
    vars: Table<VarId, Var>,
    /// For each name, the variables in scope that have it, innermost last.
    visible: FxHashMap<String, Vec<VarId>>,
    /// The variables in scope, innermost last.
    in_scope: Vec<VarId>,
    /// The loops and labelled blocks around here, innermost last.
    frames: Vec<Frame>,
    targets: Table<Target, ()>,
    /// What `return` takes here.
    result: Ty,
    /// Whether the code just before here never ends.
    diverges: bool,
    unfinished: FxHashMap<ClosureId, Unfinished>,
    closures: FxHashMap<ClosureId, Code>,
    /// How many macros are open.
    macros: usize,
}

/// Checks an expression that stands where a constant of type `ty` is needed.
pub(crate) fn anonymous(inside: Inside, expr: &syn::Expr, ty: &Ty) -> Result<Body> {
    Checker::new(inside, ty.clone())?.constant(expr)
}

impl Items<'_> {
    /// The body of a function or a constant that has one. It is checked when it is first asked for.
    pub(crate) fn body(&self, id: FnId) -> Result<Rc<Body>> {
        let function = &self.functions[id];
        match self.bodies.checked.borrow().get(&id) {
            Some(Some(body)) => return Ok(body.clone()),
            Some(None) => {
                return error(format!("`{}` depends on itself", function.name), function.span);
            }
            None => {}
        }
        self.bodies.checked.borrow_mut().insert(id, None);
        let body = descend(|| function_body(self, id)).map(Rc::new);
        let mut checked = self.bodies.checked.borrow_mut();
        match &body {
            Ok(body) => checked.insert(id, Some(body.clone())),
            Err(_) => checked.remove(&id),
        };
        body
    }

    /// What is known of a closure, once its captures have been worked out.
    pub(crate) fn closure(&self, id: ClosureId) -> Option<Rc<Closure>> {
        self.bodies.closures.borrow()[id].clone()
    }
}

fn function_body(items: &Items, id: FnId) -> Result<Body> {
    let (function, signature) = (&items.functions[id], items.signature(id)?);
    let inside = Inside { items, site: function.site, owner: Some(Owner::Function(id)) };
    let (mut checker, mut hidden) = (Checker::new(inside, Ty::unit())?, Vec::new());
    let result = checker.hide(&signature.result, &mut hidden, function.span);
    checker.result = checker.solver.normalise(&result, function.span);
    match function.syntax {
        FunctionSyntax::Constant(_, Some(expr)) => checker.constant(expr),
        FunctionSyntax::Function(written, _) if let Some(block) = items.block(id)? => {
            let inputs = written.inputs.iter().zip(&signature.params);
            let params = inputs.map(|(input, ty)| checker.parameter(input, ty));
            let params = params.collect::<Result<Vec<_>>>()?;
            checker.enter(&params)?;
            let expr = checker.block_of(block, &checker.result.clone())?;
            let end = checker.at(block.brace_token.span.close());
            checker.finish(Code { params, expr, end }, hidden)
        }
        _ => error(format!("`{}` has no body", function.name), function.span),
    }
}

impl<'a, 's> Checker<'a, 's> {
    fn new(inside: Inside<'a, 's>, result: Ty) -> Result<Self> {
        Ok(Self {
            items: inside.items,
            inside,
            solver: Solver::new(inside.items, inside.owner, Mode::Erased)?,
            vars: Table::default(),
            visible: FxHashMap::default(),
            in_scope: Vec::new(),
            frames: Vec::new(),
            targets: Table::default(),
            result,
            diverges: false,
            unfinished: FxHashMap::default(),
            closures: FxHashMap::default(),
            macros: 0,
        })
    }

    fn constant(mut self, expr: &syn::Expr) -> Result<Body> {
        let expr = self.coerced(expr, &self.result.clone())?;
        self.finish(Code { params: Vec::new(), end: expr.span, expr }, Vec::new())
    }

    /// Replaces each opaque type of the result by an unknown, which must meet the type's bounds.
    fn hide(&mut self, ty: &Ty, hidden: &mut Vec<(OpaqueId, Ty)>, span: Span) -> Ty {
        let is_own = |id| self.inside.owner == Some(Owner::Function(self.items.opaque(id).owner));
        match ty.head {
            _ if !ty.holds(Holds::Alias) => ty.clone(),
            Head::Opaque(id) if is_own(id) => {
                if let Some((_, known)) = hidden.iter().find(|(it, _)| *it == id) {
                    return known.clone();
                }
                let unknown = self.solver.fresh(Class::Any);
                hidden.push((id, unknown.clone()));
                for bound in &self.items.opaque(id).bounds {
                    let bound = bound.map(|ty| self.hide(ty, hidden, span));
                    self.solver.require(&bound, span);
                }
                unknown
            }
            _ => ty.map(|arg| self.hide(arg, hidden, span)),
        }
    }

    fn parameter(&mut self, input: &syn::FnArg, ty: &Ty) -> Result<Pattern> {
        match input {
            syn::FnArg::Typed(input) => {
                let ty = self.solver.normalise(ty, self.of(&input.pat));
                self.pattern(&input.pat, &ty)
            }
            syn::FnArg::Receiver(input) => {
                let span = self.at(input.self_token.span);
                let ty = self.solver.normalise(ty, span);
                let (name, mutability) = (Some("self".into()), mutability(&input.mutability));
                let var = self.vars.push(Var { name, mutability, ty: ty.clone(), span });
                Ok(Pattern { shape: Shape::Bind(var, None, None), ty, span })
            }
        }
    }

    fn at(&self, span: proc_macro2::Span) -> Span {
        self.inside.site.spans.at(span)
    }

    /// This walks the whole node, so it is for small nodes and for errors.
    fn of(&self, node: &impl Spanned) -> Span {
        self.inside.site.spans.of(node)
    }

    /// A written type, ready to be unified.
    fn written(&mut self, ty: &syn::Type) -> Result<Ty> {
        let written = self.inside.ty(ty)?;
        Ok(self.filled(&written, self.of(ty)))
    }

    /// `ty`, normalised and with an unknown in each hole.
    fn filled(&mut self, ty: &Ty, span: Span) -> Ty {
        fn fill(solver: &mut Solver, ty: &Ty) -> Ty {
            match ty.head {
                Head::Hole => solver.fresh(Class::Any),
                _ if ty.holds(Holds::Hole) => ty.map(|arg| fill(solver, arg)),
                _ => ty.clone(),
            }
        }
        let ty = fill(&mut self.solver, ty);
        self.solver.normalise(&ty, span)
    }

    /// `ty`, with as much of its head known as the goals so far can tell.
    fn known(&mut self, ty: &Ty) -> Result<Ty> {
        self.solver.solve()?;
        Ok(self.solver.shallow(ty))
    }

    /// As [`known`](Self::known), where there is no going on without it.
    fn settled(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        let ty = self.known(ty)?;
        if self.solver.is_unbound(&ty) {
            return error("the type of this must be known here: write it out", span);
        }
        Ok(ty)
    }

    /// A variable that the source does not have.
    fn temporary(&mut self, ty: Ty, span: Span) -> VarId {
        self.vars.push(Var { name: None, mutability: Mutability::Mutable, ty, span })
    }

    fn var(&self, var: VarId, span: Span) -> Expr {
        Expr::new(Kind::Var(var), self.vars[var].ty.clone(), span)
    }

    fn lookup(&self, name: &str) -> Option<VarId> {
        self.visible.get(name)?.last().copied()
    }

    /// Brings the variables of patterns that stand side by side into scope.
    fn enter<'p>(&mut self, patterns: impl IntoIterator<Item = &'p Pattern>) -> Result<()> {
        let mut bound: Vec<_> = patterns.into_iter().flat_map(Pattern::vars).collect();
        bound.sort_unstable();
        bound.dedup();
        for &var in &bound {
            let Var { name: Some(name), span, .. } = &self.vars[var] else { continue };
            let namesakes = self.visible.entry(name.clone()).or_default();
            if namesakes.last().is_some_and(|last| bound.binary_search(last).is_ok()) {
                return error(format!("`{name}` is bound twice"), *span);
            }
            namesakes.push(var);
            self.in_scope.push(var);
        }
        Ok(())
    }

    /// Runs `inner`, and then takes the variables that it brought in out of scope.
    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.in_scope.len();
        let result = inner(self);
        for var in self.in_scope.drain(before..) {
            let name = self.vars[var].name.as_ref();
            name.and_then(|name| self.visible.get_mut(name)).and_then(Vec::pop);
        }
        result
    }

    /// An expression, coerced to `ty`.
    fn coerced(&mut self, expr: &syn::Expr, ty: &Ty) -> Result<Expr> {
        let expr = self.expr(expr, Some(ty))?;
        self.coerce(expr, ty)
    }

    fn expr(&mut self, expr: &syn::Expr, hint: Hint) -> Result<Expr> {
        let hint = hint.map(|hint| self.known(hint)).transpose()?;
        let expr = descend(|| self.dispatch(expr, hint.as_ref()))?;
        self.diverges |= !expr.is_place() && self.solver.shallow(&expr.ty).head == Head::Never;
        Ok(expr)
    }

    fn dispatch(&mut self, expr: &syn::Expr, hint: Hint) -> Result<Expr> {
        use syn::Expr as E;
        match expr {
            E::Array(it) => self.array(&it.elems, hint, self.at(it.bracket_token.span.join())),
            E::Assign(it) => self.assignment(it),
            E::Binary(it) => self.binary(it),
            E::Block(it) => self.labelled(it, hint),
            E::Break(it) => self.leave(it),
            E::Call(it) => self.call(it, hint),
            E::Cast(it) => self.cast(it),
            E::Closure(it) => self.closure(it, hint),
            E::Const(it) => self.block(&it.block, hint),
            E::Continue(it) => self.again(it),
            E::Field(it) => self.field(it),
            E::ForLoop(it) => self.for_loop(it),
            E::Group(it) => self.expr(&it.expr, hint),
            E::If(it) => self.conditional(it, hint),
            E::Index(it) => self.index(it),
            E::Lit(it) => self.literal(&it.lit, hint),
            E::Loop(it) => self.endless(it, hint),
            E::Macro(it) => self.invocation(&it.mac, hint),
            E::Match(it) => self.matching(it, hint),
            E::MethodCall(it) => self.method_call(it, hint),
            E::Paren(it) => {
                Ok(Expr { span: self.at(it.paren_token.span.join()), ..self.expr(&it.expr, hint)? })
            }
            E::Path(it) => self.path(it),
            E::Range(it) => self.range(it),
            E::Reference(it) => self.reference(it, hint),
            E::Repeat(it) => self.repeat(it, hint),
            E::Return(it) => self.give_back(it),
            E::Struct(it) => self.structure(it, hint),
            E::Try(it) => self.propagate(it),
            E::Tuple(it) => self.tuple(it, hint),
            E::Unary(it) => self.unary(it, hint),
            E::While(it) => self.while_loop(it),
            E::Unsafe(it) => unsupported("`unsafe`", self.at(it.unsafe_token.span)),
            E::Async(_) | E::Await(_) => unsupported("`async`", self.of(expr)),
            E::RawAddr(_) => unsupported("a raw pointer", self.of(expr)),
            E::Let(_) => {
                error("`let` can only be a condition, or an operand of its `&&`", self.of(expr))
            }
            E::Infer(_) => error("`_` has no value", self.of(expr)),
            _ => unsupported("this kind of expression", self.of(expr)),
        }
    }
}

fn without_parens(mut expr: &syn::Expr) -> &syn::Expr {
    while let syn::Expr::Paren(inner) = expr {
        expr = &inner.expr;
    }
    expr
}
