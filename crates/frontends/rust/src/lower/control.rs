//! Blocks, declarations, branches, loops and jumps.

use midspan::borrows::{Label, Place, Statement, Test, Type};
use midspan::{Span, descend};

use super::{Dest, Lowering, end_of};
use crate::Result;
use crate::tree::{Binder, Expr, Kind, Stmt, Target};

impl Lowering<'_> {
    pub(super) fn lower(&mut self, expr: &Expr, dest: &Dest) -> Result<()> {
        descend(|| {
            let statement = match &*expr.kind {
                Kind::Block(target, statements, tail) => {
                    return self.block(*target, statements, tail.as_ref(), dest, expr.span);
                }
                Kind::If(test, then, otherwise) => {
                    let test = self.condition(test)?;
                    let then = self.nested(then.span, |this| this.tail(then, dest))?;
                    let otherwise =
                        self.nested(otherwise.span, |this| this.tail(otherwise, dest))?;
                    branch(test, then, otherwise)
                }
                Kind::Match(subject, arms) => return self.matching(subject, arms, dest, expr.span),
                Kind::Loop(target, body) => Statement::Loop(self.nested(body.span, |this| {
                    let dest = Dest { extends: None, ..dest.clone() };
                    this.targets.insert(*target, (this.out.current(), dest));
                    this.tail(body, &Dest::default())
                })?),
                Kind::Break(target, value) => {
                    let (label, dest) = self.targets[target].clone();
                    value.iter().try_for_each(|value| self.lower(value, &dest))?;
                    Statement::Break(label)
                }
                Kind::Continue(target) => Statement::Continue(self.targets[target].0),
                Kind::Return(value) => {
                    value.iter().try_for_each(|value| self.lower(value, &self.result()))?;
                    Statement::Return
                }
                Kind::Print(message) => Statement::Print(self.message(message)?),
                Kind::Panic(message) => Statement::Panic(self.message(message)?),
                Kind::Unreachable => Statement::Unreachable,
                _ => return self.compute(expr, dest),
            };
            self.out.push(statement, expr.span);
            Ok(())
        })
    }

    /// Lowers the last thing in the current block, which can then serve as its block too.
    pub(super) fn tail(&mut self, expr: &Expr, dest: &Dest) -> Result<()> {
        match &*expr.kind {
            Kind::Block(None, statements, tail) => self.sequence(statements, tail.as_ref(), dest),
            _ => self.lower(expr, dest),
        }
    }

    fn block(
        &mut self,
        target: Option<Target>,
        statements: &[Stmt],
        tail: Option<&Expr>,
        dest: &Dest,
        span: Span,
    ) -> Result<()> {
        if target.is_none() && statements.iter().all(|it| matches!(it, Stmt::Expr(_))) {
            return self.sequence(statements, tail, dest);
        }
        // The temporaries of the tail outlive the block, which shows only if it has a value.
        let home = dest.place.is_some().then(|| self.force_home());
        let label = self.out.open();
        let outer = self.home.replace(home.unwrap_or(label));
        self.targets.extend(target.map(|it| (it, (label, Dest { extends: None, ..dest.clone() }))));
        self.sequence(statements, tail, dest)?;
        self.home = outer;
        self.out.close(end_of(span));
        self.out.push(Statement::Block(label), span);
        Ok(())
    }

    fn sequence(&mut self, statements: &[Stmt], tail: Option<&Expr>, dest: &Dest) -> Result<()> {
        for statement in statements {
            match statement {
                Stmt::Expr(expr) => {
                    self.statement(expr.span, |this| this.lower(expr, &Dest::default()))?;
                }
                Stmt::Let(binder, value, otherwise) => {
                    self.declaration(binder, value.as_ref(), otherwise.as_ref())?;
                }
            }
        }
        tail.map_or(Ok(()), |tail| self.lower(tail, dest))
    }

    fn declaration(
        &mut self,
        binder: &Binder,
        value: Option<&Expr>,
        otherwise: Option<&Expr>,
    ) -> Result<()> {
        self.declare(binder.vars.clone());
        let (Some(value), block) = (value, self.out.current()) else { return Ok(()) };
        self.statement(binder.span.to(value.span), |this| match binder.pattern.as_var() {
            Some(var) => this.store(value, this.vars[&var].clone(), Some(block)),
            None => this.destructure(binder, value, otherwise, block),
        })
    }

    /// A place that holds the value of `test`, whose temporaries have died.
    pub(super) fn condition(&mut self, test: &Expr) -> Result<Place> {
        if let Kind::Var(_) = *test.kind {
            return self.place(test, None);
        }
        let place = self.temporary(Type::Bool, None, test.span);
        self.statement(test.span, |this| this.store(test, place.clone(), None))?;
        Ok(place)
    }
}

pub(super) fn branch(test: Place, then: Label, otherwise: Label) -> Statement {
    Statement::Switch(test, vec![(vec![Test::Range(1..=1)], then)], Some(otherwise))
}
