//! Blocks, `let`, branches, `?` and `return`.

use std::mem::replace;

use midspan::Span;
use midspan::lambda::Mutability;

use super::{Checker, Hint, extend, without_parens};
use crate::ids::{Target, VarId};
use crate::items::KnownFn;
use crate::items::attributes::{is_enabled, of_statement};
use crate::solve::Class;
use crate::tree::{Arm, Expr, Kind, Let, Pattern, Shape, Stmt};
use crate::types::{Head, Ty};
use crate::{Result, unsupported};

/// What an `if` or a `while` tests.
pub(super) enum Test {
    Bool(Expr),
    Matches(Expr, Pattern),
    /// Tests that are joined by `&&`, with a target to leave by when all have passed.
    Chain(Vec<Test>, Target, Span),
}

impl Test {
    pub(super) fn choose(self, yes: Expr, no: Expr) -> Kind {
        match self {
            Self::Bool(condition) => Kind::If(condition, yes, no),
            Self::Matches(subject, pattern) => Kind::IfLet(subject, pattern.then(yes), no),
            Self::Chain(tests, target, span) => {
                let passed = Expr::jump(Kind::Break(target, Some(yes)), Ty::unit(), span);
                let nested = tests.into_iter().rfold(passed, |inner, test| {
                    Expr::new(test.choose(inner, Expr::unit(span)), Ty::unit(), span)
                });
                Kind::Block(Some(target), vec![Stmt::Expr(nested)], Some(no), span)
            }
        }
    }
}

/// Whether a statement is neither a stray `;` nor left out by `cfg`.
fn counts(stmt: &syn::Stmt) -> bool {
    let is_empty = matches!(stmt, syn::Stmt::Expr(syn::Expr::Verbatim(it), _) if it.is_empty());
    !is_empty && is_enabled(of_statement(stmt))
}

/// The operands of the `&&`s at the top of a condition.
fn conjuncts(mut condition: &syn::Expr) -> Vec<&syn::Expr> {
    let mut operands = Vec::new();
    while let syn::Expr::Binary(it @ syn::ExprBinary { op: syn::BinOp::And(_), .. }) = condition {
        operands.push(&*it.right);
        condition = &it.left;
    }
    operands.push(condition);
    operands.reverse();
    operands
}

impl Expr {
    pub(super) fn block(stmts: Vec<Stmt>, value: Option<Self>, span: Span) -> Self {
        let ty = value.as_ref().map_or_else(Ty::unit, |value| value.ty.clone());
        Self::new(Kind::Block(None, stmts, value, span), ty, span)
    }

    /// A jump that stands where a value of type `ty` is wanted.
    pub(super) fn jump(kind: Kind, ty: Ty, span: Span) -> Self {
        Self::new(Kind::Absurd(Self::new(kind, Head::Never, span)), ty, span)
    }
}

impl Pattern {
    /// `let self = value;`
    pub(super) fn is(self, value: Expr) -> Stmt {
        Stmt::Let(Let { pattern: self, annotation: None, value: Some(value), otherwise: None })
    }

    /// `self => body`
    pub(super) fn then(self, body: Expr) -> Arm {
        Arm { pattern: self, guard: None, body }
    }
}

impl Checker<'_, '_> {
    /// Checks code that may not run, and says whether it diverges.
    pub(super) fn branch<T>(
        &mut self,
        inner: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, bool)> {
        let before = replace(&mut self.diverges, false);
        let result = self.scoped(inner)?;
        Ok((result, replace(&mut self.diverges, before)))
    }

    /// A new variable, and the pattern that binds it.
    pub(super) fn bound(&mut self, ty: Ty, span: Span) -> (VarId, Pattern) {
        let var = self.temporary(ty.clone(), span);
        (var, Pattern { shape: Shape::Bind(var, None, None), ty, span })
    }

    pub(super) fn block_of(&mut self, block: &syn::Block, ty: &Ty) -> Result<Expr> {
        let block = self.block(block, Some(ty))?;
        if self.solver.shallow(&block.ty).head == Head::Never {
            return self.coerce(block, ty);
        }
        self.solver.unify(ty, &block.ty, block.span).map(|()| block)
    }

    pub(super) fn block(&mut self, block: &syn::Block, hint: Hint) -> Result<Expr> {
        let outer = self.inside;
        self.inside.site.scope = self.items.scope_of(block).unwrap_or(outer.site.scope);
        let ((stmts, value), diverges) = self.branch(|this| this.statements(&block.stmts, hint))?;
        self.inside = outer;
        self.diverges |= diverges;
        let ty = match &value {
            Some(value) => value.ty.clone(),
            None if diverges => Head::Never.into(),
            None => Ty::unit(),
        };
        let (span, end) = (block.brace_token.span.join(), block.brace_token.span.close());
        Ok(Expr::new(Kind::Block(None, stmts, value, self.at(end)), ty, self.at(span)))
    }

    fn statements(
        &mut self,
        written: &[syn::Stmt],
        hint: Hint,
    ) -> Result<(Vec<Stmt>, Option<Expr>)> {
        let mut stmts = Vec::new();
        let written: Vec<_> = written.iter().filter(|it| counts(it)).collect();
        for (index, stmt) in written.iter().enumerate() {
            let is_last = index + 1 == written.len();
            let unit = Ty::unit();
            let wanted = |semi: bool| {
                if semi {
                    None
                } else if is_last {
                    hint
                } else {
                    Some(&unit)
                }
            };
            let (expr, semi) = match stmt {
                syn::Stmt::Item(item) if self.macros > 0 => {
                    return unsupported("an item inside a macro", self.of(item));
                }
                syn::Stmt::Item(_) => continue,
                syn::Stmt::Local(local) => {
                    stmts.push(Stmt::Let(self.local(local)?));
                    continue;
                }
                syn::Stmt::Expr(expr, semi) => {
                    (self.expr(expr, wanted(semi.is_some()))?, semi.is_some())
                }
                syn::Stmt::Macro(it) => {
                    let expr = self.invocation(&it.mac, wanted(it.semi_token.is_some()))?;
                    self.diverges |= expr.ty.head == Head::Never;
                    (expr, it.semi_token.is_some())
                }
            };
            if is_last && !semi {
                let value = match self.goal(hint) {
                    Some(ty) if expr.ty.head != Head::Never => self.coerce(expr, &ty)?,
                    _ => expr,
                };
                return Ok((stmts, Some(value)));
            }
            stmts.push(Stmt::Expr(if semi { expr } else { self.coerce(expr, &unit)? }));
        }
        Ok((stmts, None))
    }

    fn local(&mut self, it: &syn::Local) -> Result<Let> {
        let (written, annotation) = match &it.pat {
            syn::Pat::Type(typed) => (&*typed.pat, Some(self.written(&typed.ty)?)),
            pattern => (pattern, None),
        };
        let ty = annotation.clone().unwrap_or_else(|| self.solver.fresh(Class::Any));
        let mut value = it.init.as_ref().map(|init| self.coerced(&init.expr, &ty)).transpose()?;
        let pattern = self.pattern(written, &ty)?;
        if let Some(value) = &mut value {
            self.prepare(value, &pattern);
            extend::initialiser(self.items, value, &pattern);
        }
        let diverge = it.init.as_ref().and_then(|init| init.diverge.as_ref());
        let otherwise =
            diverge.map(|(_, it)| self.branch(|this| this.coerced(it, &Head::Never.into())));
        let otherwise = otherwise.transpose()?.map(|(expr, _)| expr);
        self.enter([&pattern])?;
        Ok(Let { pattern, annotation: annotation.filter(Ty::names_lifetime), value, otherwise })
    }

    /// Makes `subject` a mutable place, if `pattern` borrows a part of it mutably.
    pub(super) fn prepare(&mut self, subject: &mut Expr, pattern: &Pattern) {
        if pattern.borrows_subject(|by| by == Mutability::Mutable) {
            self.make_mutable(subject);
        }
    }

    /// Checks a condition. The variables of its pattern come into scope.
    pub(super) fn test(&mut self, condition: &syn::Expr) -> Result<Test> {
        let operands = conjuncts(condition);
        if operands.len() > 1 && operands.iter().any(|it| matches!(it, syn::Expr::Let(_))) {
            let first = self.test(operands[0])?;
            // Only the first operand is sure to run.
            let diverges = self.diverges;
            let others = operands[1..].iter().map(|operand| self.test(operand));
            let tests = [Ok(first)].into_iter().chain(others).collect::<Result<_>>()?;
            self.diverges = diverges;
            return Ok(Test::Chain(tests, self.targets.push(()), self.of(condition)));
        }
        let syn::Expr::Let(it) = without_parens(condition) else {
            return self.coerced(condition, &Head::Bool.into()).map(Test::Bool);
        };
        let mut subject = self.expr(&it.expr, None)?;
        let pattern = self.pattern(&it.pat, &subject.ty)?;
        self.prepare(&mut subject, &pattern);
        self.enter([&pattern])?;
        Ok(Test::Matches(subject, pattern))
    }

    pub(super) fn conditional(&mut self, it: &syn::ExprIf, hint: Hint) -> Result<Expr> {
        let mut common = if it.else_branch.is_some() { self.goal(hint) } else { Some(Ty::unit()) };
        let hint = common.clone();
        let (test, (yes, yes_diverges)) = self.scoped(|this| {
            let test = this.test(&it.cond)?;
            Ok((test, this.branch(|this| this.block(&it.then_branch, hint.as_ref()))?))
        })?;
        let mut yes = self.converge(yes, &mut common)?;
        let (no, no_diverges) = match &it.else_branch {
            Some((_, no)) => self.branch(|this| this.expr(no, hint.as_ref()))?,
            None => (Expr::unit(yes.span), false),
        };
        let mut no = self.converge(no, &mut common)?;
        self.diverges |= yes_diverges && no_diverges;
        let (ty, span) =
            (self.merge([&mut yes, &mut no], common)?, self.at(it.if_token.span).to(no.span));
        Ok(Expr::new(test.choose(yes, no), ty, span))
    }

    pub(super) fn matching(&mut self, it: &syn::ExprMatch, hint: Hint) -> Result<Expr> {
        let check = if it.arms.is_empty() { Self::expr } else { Self::operand };
        let mut subject = check(self, &it.expr, None)?;
        let (hint, mut patterns) = (self.goal(hint), Vec::new());
        let written: Vec<_> = it.arms.iter().filter(|arm| is_enabled(&arm.attrs)).collect();
        for arm in &written {
            let (pattern, guard) = match &arm.pat {
                syn::Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
                pattern => (pattern, None),
            };
            let pattern = self.pattern(pattern, &subject.ty)?;
            self.prepare(&mut subject, &pattern);
            patterns.push((pattern, guard));
        }
        let (mut common, mut arms, mut all_diverge) = (hint.clone(), Vec::new(), true);
        for (arm, (pattern, guard)) in written.iter().zip(patterns) {
            let body = |this: &mut Self| this.expr(&arm.body, hint.as_ref());
            let (arm, diverges) = self.arm(pattern, guard, body)?;
            arms.push(Arm { body: self.converge(arm.body, &mut common)?, ..arm });
            all_diverge &= diverges;
        }
        self.diverges |= all_diverge;
        let ty = self.merge(arms.iter_mut().map(|arm| &mut arm.body), common)?;
        let span = self.at(it.match_token.span).to(self.at(it.brace_token.span.close()));
        Ok(Expr::new(Kind::Match(subject, arms), ty, span))
    }

    /// An arm, and whether its body diverges.
    pub(super) fn arm(
        &mut self,
        pattern: Pattern,
        guard: Option<&syn::Expr>,
        body: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<(Arm, bool)> {
        let mut operands = guard.into_iter().flat_map(conjuncts);
        if let Some(binding) = operands.find(|it| matches!(it, syn::Expr::Let(_))) {
            return unsupported("`let` in a guard", self.of(binding));
        }
        self.branch(|this| {
            this.enter([&pattern])?;
            let guard = guard.map(|guard| this.coerced(guard, &Head::Bool.into())).transpose()?;
            this.diverges = false;
            Ok(Arm { pattern, guard, body: body(this)? })
        })
    }

    /// The index of a variant of one of the library's enums.
    pub(super) fn variant_named(&self, ty: &Ty, name: &str) -> u32 {
        let Head::Adt(id) = ty.head else {
            unreachable!("the library declares this to be an enum")
        };
        let index = self.items.adts[id].variants.iter().position(|it| it.name == name);
        index.expect("the library has this variant") as u32
    }

    /// The pattern `name(x)` for one of the library's enums, and its `x`.
    pub(super) fn binding_variant(
        &mut self,
        ty: &Ty,
        name: &str,
        span: Span,
    ) -> Result<(VarId, Pattern)> {
        let variant = self.variant_named(ty, name);
        let field = self.field_type(ty, variant, 0, span)?;
        let (var, binder) = self.bound(field, span);
        Ok((
            var,
            Pattern { shape: Shape::Variant(variant, vec![(0, binder)]), ty: ty.clone(), span },
        ))
    }

    /// `value?`
    pub(super) fn propagate(&mut self, it: &syn::ExprTry) -> Result<Expr> {
        let value = self.expr(&it.expr, None)?;
        let span = value.span.to(self.at(it.question_token.span));
        let flow = self.call_known(KnownFn::Branch, [value], span)?;
        let (output, goes_on) = self.binding_variant(&flow.ty, "Continue", span)?;
        let (residual, stops) = self.binding_variant(&flow.ty, "Break", span)?;
        let result = self.call_known(KnownFn::FromResidual, [self.var(residual, span)], span)?;
        self.solver.unify(&self.result, &result.ty, span)?;
        let output = self.var(output, span);
        let ty = self.known(&output.ty)?;
        if self.solver.is_unbound(&ty) {
            // Nothing else says what `Err(why)?` gives, and the other arm diverges.
            let any = self.solver.fresh(Class::Diverging);
            self.solver.unify(&ty, &any, span)?;
        }
        let arms = vec![
            goes_on.then(output),
            stops.then(Expr::jump(Kind::Return(result), ty.clone(), span)),
        ];
        Ok(Expr::new(Kind::Match(flow, arms), ty, span))
    }

    pub(super) fn give_back(&mut self, it: &syn::ExprReturn) -> Result<Expr> {
        let (span, ty) = (self.at(it.return_token.span), self.result.clone());
        let value = match &it.expr {
            Some(value) => self.coerced(value, &ty)?,
            None => self.coerce(Expr::unit(span), &ty)?,
        };
        let span = span.to(value.span);
        Ok(Expr::new(Kind::Return(value), Head::Never, span))
    }
}
