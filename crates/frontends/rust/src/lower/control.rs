//! Blocks, declarations, branches, loops and jumps.

use std::mem::replace;

use midspan::borrows::{Label, Operand, Place, Rvalue, Statement, Test, Type, Unary};
use midspan::{Span, descend};

use super::places::{Spot, is_direct};
use super::{Lowering, Purpose, is_unit, unit};
use crate::Result;
use crate::ids::VarId;
use crate::tree::{Expr, Kind, Let, Pattern, Shape, Stmt};
use crate::types::{Head, Ty};

/// The block that is left when a test fails. Without one, the test cannot fail.
pub(super) type Exit = Option<Label>;

pub(super) fn leave(exit: Exit) -> Statement {
    exit.map_or(Statement::Unreachable, Statement::Break)
}

/// Whether `expr` gives its value in one assignment or call.
fn is_one_step(expr: &Expr) -> bool {
    use Kind::{Absurd, Assign, Block, Break, Continue, Extended, If, IfLet, Loop, Match};
    use Kind::{Panic, Print, Return, Update};
    !matches!(
        *expr.kind,
        Absurd(_)
            | Assign(..)
            | Update(..)
            | Extended(_)
            | Block(..)
            | If(..)
            | Match(..)
            | IfLet(..)
            | Loop(..)
            | Break(..)
            | Continue(_)
            | Return(_)
            | Print(_)
            | Panic(_)
    )
}

/// The operands of `&&` or `||`, and the value of the first that decides the result.
fn short_circuit(expr: &Expr) -> Option<(&Expr, &Expr, bool)> {
    let Kind::If(first, then, otherwise) = &*expr.kind else { return None };
    match (&*then.kind, &*otherwise.kind) {
        (_, Kind::Scalar(0)) => Some((first, then, false)),
        (Kind::Scalar(1), _) => Some((first, otherwise, true)),
        _ => None,
    }
}

fn is_compound(mut test: &Expr) -> bool {
    while let Kind::Unary(Unary::Not, inner) = &*test.kind {
        test = inner;
    }
    short_circuit(test).is_some()
}

/// The variable of a pattern that is only a name.
fn lone_variable(pattern: &Pattern) -> Option<VarId> {
    if let Shape::Bind(var, None, None) = pattern.shape { Some(var) } else { None }
}

impl Lowering<'_, '_, '_> {
    /// Computes `expr` into `place`, which nothing else uses meanwhile.
    pub(super) fn store(&mut self, expr: &Expr, place: Place) -> Result<()> {
        if !is_unit(place.ty()) || is_one_step(expr) {
            return self.lower(expr, Some(&place));
        }
        self.lower(expr, None)?;
        self.assign(place, unit(), expr.span);
        Ok(())
    }

    /// Computes `expr` into `to`, or else drops its value. A `()` may be left unassigned.
    pub(super) fn lower(&mut self, expr: &Expr, to: Option<&Place>) -> Result<()> {
        descend(|| self.control(expr, to))
    }

    fn control(&mut self, expr: &Expr, to: Option<&Place>) -> Result<()> {
        let span = expr.span;
        let statement = match &*expr.kind {
            Kind::Block(None, statements, tail, _)
                if statements.is_empty() || !self.is_checked() =>
            {
                return self.sequence(statements, tail.as_ref(), to);
            }
            Kind::Block(target, statements, tail, end) => {
                // The temporaries of the tail outlive the block, so `home` stays as it is.
                let label = self.out.open();
                self.targets.extend(target.map(|target| (target, (label, to.cloned()))));
                self.sequence(statements, tail.as_ref(), to)?;
                Statement::Block(self.out.close(*end))
            }
            Kind::If(test, then, otherwise) => return self.branch(test, then, otherwise, to, span),
            Kind::Match(subject, arms) => return self.matching(subject, arms, None, to, span),
            Kind::IfLet(subject, arm, otherwise) => {
                let arms = std::slice::from_ref(arm);
                return self.matching(subject, arms, Some(otherwise), to, span);
            }
            Kind::Loop(target, body) => Statement::Loop(self.nested(body.span, |this| {
                this.targets.insert(*target, (this.out.current(), to.cloned()));
                this.lower(body, None)
            })?),
            Kind::Break(target, value) => {
                let (label, to) = self.targets[target].clone();
                value.iter().try_for_each(|value| self.lower(value, to.as_ref()))?;
                Statement::Break(label)
            }
            Kind::Continue(target) => Statement::Continue(self.targets[target].0),
            Kind::Return(value) => {
                self.lower(value, self.result(value.span).as_ref())?;
                Statement::Return
            }
            Kind::Absurd(value) => {
                self.lower(value, None)?;
                // The translation takes a block that ends in `Unreachable` to be seldom run.
                if !self.is_checked() {
                    return Ok(());
                }
                Statement::Unreachable
            }
            Kind::Extended(value) => return self.lower(value, to),
            Kind::Annotated(value, _) if !self.is_checked() => return self.lower(value, to),
            Kind::Annotated(value, written) => {
                let own = self.settled_place(value)?;
                self.ascribe(own.clone(), written, span)?;
                let Some(to) = to else { return Ok(()) };
                Statement::Assign(to.clone(), Rvalue::Use(Operand::Move(own)))
            }
            Kind::Print(parts) => Statement::Print(self.message(parts)?),
            Kind::Panic(parts) => Statement::Panic(self.message(parts)?),
            _ => return self.compute(expr, to),
        };
        self.out.push(statement, span);
        Ok(())
    }

    fn sequence(&mut self, all: &[Stmt], tail: Option<&Expr>, to: Option<&Place>) -> Result<()> {
        for statement in all {
            match statement {
                Stmt::Expr(expr) => self.statement(expr.span, |this| this.lower(expr, None))?,
                Stmt::Let(declaration) => self.declaration(declaration)?,
            }
        }
        tail.map_or(Ok(()), |tail| self.lower(tail, to))
    }

    pub(super) fn parameter(&mut self, pattern: &Pattern, param: Place) -> Result<()> {
        if let Some(var) = lone_variable(pattern) {
            self.adopt(var, param);
            return Ok(());
        }
        self.declare(pattern)?;
        self.destructure(pattern, &Spot::of(param), None)
    }

    fn declaration(&mut self, declaration: &Let) -> Result<()> {
        let Let { pattern, annotation, value, otherwise } = declaration;
        self.declare(pattern)?;
        annotation.iter().try_for_each(|ty| self.annotate(pattern, ty))?;
        let Some(value) = value else { return Ok(()) };
        let outer = replace(&mut self.keeper, self.out.current());
        let (span, lone) = (pattern.span.to(value.span), lone_variable(pattern));
        match lone.filter(|_| otherwise.is_none()).map(|var| self.vars[&var].clone()) {
            Some(local) => self.statement(span, |this| {
                this.store(value, local.clone())?;
                // What a new variable borrows must last until here, even if it is never used.
                this.mention(&Spot::of(local), pattern.span);
                Ok(())
            })?,
            None => self.statement(span, |this| {
                let subject = this.subject(value, [pattern])?;
                if let Some(ty) = annotation.as_ref().filter(|_| !value.is_place()) {
                    this.ascribe(subject.place(value.span)?, ty, value.span)?;
                }
                this.destructure(pattern, &subject, otherwise.as_ref())
            })?,
        }
        self.keeper = outer;
        Ok(())
    }

    /// Gives the variables of `pattern` their parts of the written type `ty`.
    fn annotate(&mut self, pattern: &Pattern, ty: &Ty) -> Result<()> {
        descend(|| match (&pattern.shape, ty.head) {
            (Shape::Bind(var, by, _), _) => {
                let ty = by.map_or_else(|| ty.clone(), |by| ty.clone().reference(by));
                self.ascribe(self.vars[var].clone(), &ty, pattern.span)
            }
            (Shape::Deref(inner), Head::Ref(_)) => self.annotate(inner, &ty.args[1]),
            (Shape::Variant(variant, fields), Head::Tuple | Head::Adt(_)) => {
                let types = match ty.head {
                    Head::Adt(id) => {
                        let declared = self.items.field_types(id, *variant)?;
                        declared.iter().map(|field| field.substitute(&ty.args)).collect()
                    }
                    _ => ty.args.clone(),
                };
                fields.iter().try_for_each(|(at, field)| self.annotate(field, &types[*at as usize]))
            }
            (Shape::Elements(first, _, last), Head::Array | Head::Slice) => {
                first.iter().chain(last).try_for_each(|it| self.annotate(it, &ty.args[0]))
            }
            _ => Ok(()),
        })
    }

    fn ascribe(&mut self, place: Place, written: &Ty, span: Span) -> Result<()> {
        if let Purpose::Check(template) = &mut self.purpose {
            let ty = template.annotation(self.out.builder(), written, span)?;
            self.out.push(Statement::Ascribe(place, ty), span);
        }
        Ok(())
    }

    fn branch(
        &mut self,
        test: &Expr,
        then: &Expr,
        otherwise: &Expr,
        to: Option<&Place>,
        span: Span,
    ) -> Result<()> {
        if is_compound(test) {
            return self.escapable(span, |this, done| {
                this.escapable(then.span, |this, failed| {
                    this.expect(test, true, Some(failed))?;
                    this.lower(then, to)?;
                    this.out.push(Statement::Break(done), span);
                    Ok(())
                })?;
                this.lower(otherwise, to)
            });
        }
        let place = self.condition(test)?;
        let then = self.nested(then.span, |this| this.lower(then, to))?;
        let otherwise = self.nested(otherwise.span, |this| this.lower(otherwise, to))?;
        let arms = vec![(vec![Test::Range(1..=1)], then)];
        self.out.push(Statement::Switch(place, arms, Some(otherwise)), test.span);
        Ok(())
    }

    /// A place that holds the value of `test`, whose temporaries have died.
    fn condition(&mut self, test: &Expr) -> Result<Place> {
        if is_direct(test) {
            return self.place(test);
        }
        let place = self.temporary(Type::Bool, test.span);
        self.statement(test.span, |this| this.store(test, place.clone()))?;
        Ok(place)
    }

    /// Takes `exit` unless `test` has the value `wanted`. `&&`, `||` and `!` become jumps, so that
    /// the checker knows which operands have been evaluated on each way out.
    pub(super) fn expect(&mut self, test: &Expr, wanted: bool, exit: Exit) -> Result<()> {
        descend(|| match (short_circuit(test), &*test.kind) {
            (Some((first, second, decisive)), _) if decisive == wanted => {
                self.escapable(test.span, |this, decided| {
                    this.expect(first, !wanted, Some(decided))?;
                    this.expect(second, wanted, exit)
                })
            }
            (Some((first, second, _)), _) => {
                self.expect(first, wanted, exit)?;
                self.expect(second, wanted, exit)
            }
            (None, Kind::Unary(Unary::Not, inner)) => self.expect(inner, !wanted, exit),
            (None, _) => {
                let (place, wanted) = (self.condition(test)?, i128::from(wanted));
                self.pass_if(place, vec![Test::Range(wanted..=wanted)], exit, test.span)
            }
        })
    }

    /// Takes `exit` unless the value of `place` passes one of `tests`.
    pub(super) fn pass_if(
        &mut self,
        place: Place,
        tests: Vec<Test>,
        exit: Exit,
        span: Span,
    ) -> Result<()> {
        let passed = self.nested(span, |_| Ok(()))?;
        let failed = self.nested(span, |this| {
            this.out.push(leave(exit), span);
            Ok(())
        })?;
        self.out.push(Statement::Switch(place, vec![(tests, passed)], Some(failed)), span);
        Ok(())
    }
}
