//! Puts the inferred types into a tree, and makes the checks that needed them.

use std::ops::RangeInclusive;

use midspan::borrows::{Binary, Integer, Unary};
use midspan::{Span, descend};

use super::Checker;
use crate::ids::OpaqueId;
use crate::tree::{Body, Code, Expr, Kind, Pattern, Shape, Stmt};
use crate::types::{Calling, Head, Holds, MAX_SIZE, Ty};
use crate::{Result, error, exhaustive, unsupported};

/// The values of a scalar type.
fn values(head: Head) -> Option<RangeInclusive<i128>> {
    match head {
        Head::Int(integer) => Some(integer.least()..=integer.greatest()),
        Head::Bool => Some(0..=1),
        Head::Char => Some(0..=u32::from(char::MAX).into()),
        _ => None,
    }
}

impl Checker<'_, '_> {
    pub(super) fn finish(
        mut self,
        mut code: Code,
        mut hidden: Vec<(OpaqueId, Ty)>,
    ) -> Result<Body> {
        self.solver.apply_defaults()?;
        for var in self.vars.ids() {
            self.vars[var].ty = self.inferred(&self.vars[var].ty, self.vars[var].span)?;
        }
        self.finish_code(&mut code)?;
        // Some goals waited for the closures.
        self.solver.finish()?;
        for (_, ty) in &mut hidden {
            *ty = self.inferred(ty, code.expr.span)?;
        }
        Ok(Body { vars: self.vars, code, closures: self.closures, hidden })
    }

    fn inferred(&self, ty: &Ty, span: Span) -> Result<Ty> {
        let ty = self.solver.resolve(ty);
        if ty.size > MAX_SIZE {
            return unsupported(format!("a type of more than {MAX_SIZE} parts"), span);
        }
        if ty.holds(Holds::Unknown) {
            let shown = self.solver.show(&ty);
            return error(format!("the type `{shown}` cannot be inferred: write it out"), span);
        }
        Ok(ty.erased())
    }

    fn finish_code(&mut self, code: &mut Code) -> Result<()> {
        code.params.iter_mut().try_for_each(|param| self.irrefutable(param))?;
        self.finish_expr(&mut code.expr)
    }

    fn irrefutable(&mut self, pattern: &mut Pattern) -> Result<()> {
        self.finish_pattern(pattern)?;
        match pattern.shape {
            Shape::Any | Shape::Bind(.., None) => Ok(()),
            _ => exhaustive::check(self.items, &pattern.ty, &[pattern], pattern.span),
        }
    }

    fn finish_pattern(&mut self, pattern: &mut Pattern) -> Result<()> {
        pattern.ty = self.inferred(&pattern.ty, pattern.span)?;
        let parts: Vec<&mut Pattern> = match &mut pattern.shape {
            Shape::Any | Shape::Bind(.., None) => Vec::new(),
            Shape::Bind(.., Some(inner)) | Shape::Deref(inner) => vec![inner],
            Shape::Variant(_, fields) => fields.iter_mut().map(|(_, field)| field).collect(),
            Shape::Elements(first, rest, last) => {
                first.iter_mut().chain(rest.as_deref_mut()).chain(last).collect()
            }
            Shape::Or(cases) => cases.iter_mut().collect(),
            Shape::Range(range) => {
                let all = values(pattern.ty.head).unwrap_or(0..=0);
                let start = if *range.start() == i128::MIN { all.start() } else { range.start() };
                let end = if *range.end() == i128::MAX { all.end() } else { range.end() };
                if start > end {
                    return error("this range is empty", pattern.span);
                }
                [start, end]
                    .into_iter()
                    .try_for_each(|&it| self.in_range(it, &pattern.ty, pattern.span))?;
                *range = *start..=*end;
                Vec::new()
            }
        };
        parts.into_iter().try_for_each(|part| descend(|| self.finish_pattern(part)))
    }

    fn in_range(&self, value: i128, ty: &Ty, span: Span) -> Result<()> {
        match values(ty.head) {
            Some(all) if all.contains(&value) => Ok(()),
            _ => error(format!("{value} does not fit in `{}`", self.solver.show(ty)), span),
        }
    }

    fn finish_expr(&mut self, expr: &mut Expr) -> Result<()> {
        for child in expr.kind.children() {
            descend(|| self.finish_expr(child))?;
        }
        let span = expr.span;
        expr.ty = self.inferred(&expr.ty, span)?;
        match &mut *expr.kind {
            Kind::Scalar(value) => self.in_range(*value, &expr.ty, span)?,
            Kind::Call(_, args, _) | Kind::Constant(_, args) => {
                for arg in args {
                    self.inferred(arg, span)?;
                    *arg = self.solver.resolve(arg);
                }
            }
            Kind::Annotated(_, written) => *written = self.solver.resolve(written),
            Kind::Closure(id) => {
                let mut closure = self.unfinished.remove(id).expect("a closure is made once");
                self.finish_code(&mut closure.code)?;
                self.capture(*id, closure)?;
            }
            Kind::Apply(calling, callee, _) => {
                if let Head::Closure(id) = callee.ty.head {
                    let Some(closure) = self.items.closure(id) else {
                        return unsupported("a call of a closure that is written later", span);
                    };
                    *calling = closure.calling;
                    if *calling == Calling::FnMut {
                        self.make_mutable(callee);
                    }
                }
            }
            Kind::Match(subject, arms) => {
                arms.iter_mut().try_for_each(|arm| self.finish_pattern(&mut arm.pattern))?;
                let sure: Vec<_> =
                    arms.iter().filter(|it| it.guard.is_none()).map(|it| &it.pattern).collect();
                exhaustive::check(self.items, &subject.ty, &sure, subject.span)?;
            }
            Kind::IfLet(_, arm, _) => self.finish_pattern(&mut arm.pattern)?,
            Kind::Block(_, stmts, ..) => {
                stmts.iter_mut().try_for_each(|it| self.finish_statement(it))?
            }
            _ => self.check_operands(expr)?,
        }
        Ok(())
    }

    fn finish_statement(&mut self, stmt: &mut Stmt) -> Result<()> {
        let Stmt::Let(it) = stmt else { return Ok(()) };
        it.annotation = it.annotation.as_ref().map(|ty| self.solver.resolve(ty));
        match it.otherwise {
            Some(_) => self.finish_pattern(&mut it.pattern),
            None => self.irrefutable(&mut it.pattern),
        }
    }

    /// Checks that a built-in operation or conversion is one that its operands have.
    fn check_operands(&self, expr: &Expr) -> Result<()> {
        let is_integer = |it: &Expr| matches!(it.ty.head, Head::Int(_));
        let (operand, is_allowed) = match &*expr.kind {
            Kind::Unary(Unary::Neg, it) => {
                (it, matches!(it.ty.head, Head::Int(it) if it.is_signed()))
            }
            Kind::Unary(_, it) => (it, it.ty.head != Head::Char),
            Kind::Binary(op, left, right) | Kind::Update(op, left, right) => {
                let is_logical = matches!(op, Binary::And | Binary::Or | Binary::Xor);
                let are_integers = is_integer(left) && is_integer(right);
                (left, op.compares() || are_integers || is_logical && left.ty.head == Head::Bool)
            }
            Kind::Cast(value) if !self.casts(&value.ty, &expr.ty) => {
                let [from, to] = [&value.ty, &expr.ty].map(|ty| self.solver.show(ty));
                return error(format!("`{from}` cannot be cast to `{to}`"), expr.span);
            }
            Kind::Reify(value) if let Head::Closure(id) = value.ty.head => {
                if self.items.closure(id).is_some_and(|closure| closure.captures.is_empty()) {
                    return Ok(());
                }
                return error("a closure that captures something cannot be a pointer", expr.span);
            }
            _ => return Ok(()),
        };
        match is_allowed {
            true => Ok(()),
            false => error(
                format!("`{}` does not have this operator", self.solver.show(&operand.ty)),
                expr.span,
            ),
        }
    }

    fn casts(&self, from: &Ty, to: &Ty) -> bool {
        match (from.head, to.head) {
            (Head::Int(Integer::U8), Head::Char) => true,
            (Head::Adt(id), Head::Int(_)) => {
                let adt = &self.items.adts[id];
                adt.is_enum && adt.variants.iter().all(|variant| variant.fields.is_empty())
            }
            (from, to) => from.is_scalar() && (from == to || matches!(to, Head::Int(_))),
        }
    }
}
