//! Loops, labelled blocks, and the jumps out of them.

use midspan::Span;
use midspan::borrows::{Binary, Borrow};

use super::control::Test;
use super::{Checker, Hint};
use crate::ids::{Target, VarId};
use crate::items::{KnownAdt, KnownFn};
use crate::parse::name;
use crate::solve::Class;
use crate::tree::{Expr, Kind, Stmt};
use crate::types::{Head, Ty};
use crate::{Result, error};

/// A loop or a labelled block that is being checked.
pub(super) struct Frame {
    target: Target,
    label: Option<String>,
    is_loop: bool,
    /// What `break` takes. A `while` and a `for` take nothing.
    ty: Option<Ty>,
    is_left: bool,
}

impl Checker<'_, '_> {
    /// Checks the inside of a loop or a labelled block, and says whether any `break` leaves it.
    fn framed<T>(
        &mut self,
        label: Option<&syn::Label>,
        (is_loop, ty): (bool, Option<Ty>),
        inner: impl FnOnce(&mut Self, Target) -> Result<T>,
    ) -> Result<(T, bool)> {
        let (target, label) = (self.targets.push(()), label.map(|label| name(&label.name.ident)));
        self.frames.push(Frame { target, label, is_loop, ty, is_left: false });
        let (result, _) = self.branch(|this| inner(this, target))?;
        Ok((result, self.frames.pop().is_some_and(|frame| frame.is_left)))
    }

    pub(super) fn labelled(&mut self, it: &syn::ExprBlock, hint: Hint) -> Result<Expr> {
        let Some(label) = &it.label else { return self.block(&it.block, hint) };
        let ty = self.goal(hint).unwrap_or_else(|| self.solver.fresh(Class::Any));
        let inner = |this: &mut Self, target| {
            let block = this.block_of(&it.block, &ty)?;
            let span = block.span;
            Ok(Expr::new(
                Kind::Block(Some(target), Vec::new(), Some(block), span),
                ty.clone(),
                span,
            ))
        };
        Ok(self.framed(Some(label), (false, Some(ty.clone())), inner)?.0)
    }

    pub(super) fn endless(&mut self, it: &syn::ExprLoop, hint: Hint) -> Result<Expr> {
        let ty = self.goal(hint).unwrap_or_else(|| self.solver.fresh(Class::Any));
        let inner = |this: &mut Self, target| Ok((target, this.block_of(&it.body, &Ty::unit())?));
        let ((target, body), is_left) =
            self.framed(it.label.as_ref(), (true, Some(ty.clone())), inner)?;
        let span = self.at(it.loop_token.span).to(body.span);
        Ok(Expr::new(Kind::Loop(target, body), if is_left { ty } else { Head::Never.into() }, span))
    }

    /// A loop that runs `body` for as long as `test` holds.
    fn repeating(target: Target, test: Test, body: Expr, span: Span) -> Expr {
        let end = Expr::jump(Kind::Break(target, None), Ty::unit(), span);
        let round = Expr::new(test.choose(body, end), Ty::unit(), span);
        Expr::new(Kind::Loop(target, round), Ty::unit(), span)
    }

    pub(super) fn while_loop(&mut self, it: &syn::ExprWhile) -> Result<Expr> {
        let inner = |this: &mut Self, target| {
            let (test, body) = (this.test(&it.cond)?, this.block_of(&it.body, &Ty::unit())?);
            let span = this.at(it.while_token.span).to(body.span);
            Ok(Self::repeating(target, test, body, span))
        };
        Ok(self.framed(it.label.as_ref(), (true, None), inner)?.0)
    }

    pub(super) fn for_loop(&mut self, it: &syn::ExprForLoop) -> Result<Expr> {
        let source = self.expr(&it.expr, None)?;
        let (at, ty) = (source.span, self.known(&source.ty)?);
        let span = self.at(it.for_token.span).to(self.at(it.body.brace_token.span.close()));
        let counts = ty.head == Head::Adt(self.items.known_adt(KnownAdt::Range))
            && self.solver.is_integer(&ty.args[0]);
        let iterator =
            if counts { source } else { self.call_known(KnownFn::IntoIter, [source], at)? };
        let (var, binder) = self.bound(iterator.ty.clone(), at);
        let (test, item, step) =
            if counts { self.counting(var, at) } else { self.iterating(var, at)? };
        let inner = |this: &mut Self, target| {
            let pattern = this.pattern(&it.pat, &item.ty)?;
            this.enter([&pattern])?;
            let body = this.block_of(&it.body, &Ty::unit())?;
            let stmts = [pattern.is(item)].into_iter().chain(step).collect();
            let end = this.at(it.body.brace_token.span.close());
            let round = Expr::new(Kind::Block(None, stmts, Some(body), end), Ty::unit(), span);
            Ok(Self::repeating(target, test, round, span))
        };
        let (rounds, _) = self.framed(it.label.as_ref(), (true, None), inner)?;
        let whole = Expr::new(Kind::Match(iterator, vec![binder.then(rounds)]), Ty::unit(), span);
        Ok(Expr::block(vec![Stmt::Expr(whole)], None, span))
    }

    /// The test of a `for` over the iterator in `var`, and the item. No step is needed.
    fn iterating(&mut self, var: VarId, span: Span) -> Result<(Test, Expr, Option<Stmt>)> {
        let borrowed = self.borrow(Borrow::Mutable, self.var(var, span))?;
        let next = self.call_known(KnownFn::Next, [borrowed], span)?;
        let (item, some) = self.binding_variant(&next.ty, "Some", span)?;
        Ok((Test::Matches(next, some), self.var(item, span), None))
    }

    /// The same for a range of integers, which is common enough to be spared the calls.
    fn counting(&mut self, var: VarId, span: Span) -> (Test, Expr, Option<Stmt>) {
        let ty = self.solver.shallow(&self.vars[var].ty).args[0].clone();
        let end = |index| Expr::new(Kind::Field(self.var(var, span), index), ty.clone(), span);
        let test = Expr::new(Kind::Binary(Binary::Lt, end(0), end(1)), Head::Bool, span);
        let one = Expr::new(Kind::Scalar(1), ty.clone(), span);
        let step = Expr::new(Kind::Update(Binary::WrappingAdd, end(0), one), Ty::unit(), span);
        (Test::Bool(test), end(0), Some(Stmt::Expr(step)))
    }

    /// The index of the frame that a `break` or a `continue` means.
    fn frame(&self, label: Option<&syn::Lifetime>, span: Span) -> Result<usize> {
        let label = label.map(|label| name(&label.ident));
        let is_meant =
            |frame: &Frame| if label.is_some() { frame.label == label } else { frame.is_loop };
        match (self.frames.iter().rposition(is_meant), label) {
            (Some(index), _) => Ok(index),
            (None, Some(label)) => error(format!("cannot find the label `'{label}`"), span),
            (None, None) => error("this is not inside a loop", span),
        }
    }

    pub(super) fn leave(&mut self, it: &syn::ExprBreak) -> Result<Expr> {
        let span = self.at(it.break_token.span);
        let index = self.frame(it.label.as_ref(), span)?;
        self.frames[index].is_left = true;
        let value = match (&it.expr, self.frames[index].ty.clone()) {
            (Some(value), Some(ty)) => Some(self.coerced(value, &ty)?),
            (Some(_), None) => {
                return error("only a `loop` or a block can be left with a value", span);
            }
            (None, Some(ty)) => self.solver.unify(&ty, &Ty::unit(), span).map(|()| None)?,
            (None, None) => None,
        };
        Ok(Expr::new(Kind::Break(self.frames[index].target, value), Head::Never, span))
    }

    pub(super) fn again(&mut self, it: &syn::ExprContinue) -> Result<Expr> {
        let span = self.at(it.continue_token.span);
        match &self.frames[self.frame(it.label.as_ref(), span)?] {
            frame if frame.is_loop => {
                Ok(Expr::new(Kind::Continue(frame.target), Head::Never, span))
            }
            _ => error("only a loop can be continued", span),
        }
    }
}
