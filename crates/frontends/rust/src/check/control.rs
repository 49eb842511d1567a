//! Blocks, branches, loops and jumps.

use std::mem;

use midspan::Span;
use midspan::borrows::Binary;
use midspan::lambda::Mutability;

use super::Checker;
use super::operators::without_parens;
use crate::tree::{Arm, Binder, Expr, Guard, Kind, Pattern, Stmt, Target, VarId};
use crate::ty::{Class, Head, Ty};
use crate::{Result, error, unsupported};

/// An enclosing loop or labelled block.
pub(super) struct Breakable {
    target: Target,
    label: Option<syn::Lifetime>,
    is_loop: bool,
    ty: Ty,
    is_left: bool,
}

type Expected<'a> = Option<&'a Ty>;

impl Checker<'_> {
    /// Checks code that may not be run, and says whether it diverges.
    pub(super) fn branch<T>(
        &mut self,
        code: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, bool)> {
        let before = mem::take(&mut self.diverges);
        let result = self.scoped(code)?;
        Ok((result, mem::replace(&mut self.diverges, before)))
    }

    fn meet(&mut self, expr: Expr, expected: Expected) -> Result<Expr> {
        match expected {
            Some(ty) => self.coerce(expr, ty),
            None => Ok(expr),
        }
    }

    fn block(&mut self, block: syn::Block, expected: Expected) -> Result<Expr> {
        let span = self.spans.at(block.brace_token.span.join());
        let (mut items, mut written) = (Vec::new(), Vec::new());
        for statement in block.stmts {
            match statement {
                syn::Stmt::Item(item) => items.push(item),
                syn::Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token }) => {
                    written.push(syn::Stmt::Expr(
                        syn::Expr::Macro(syn::ExprMacro { attrs, mac }),
                        semi_token,
                    ));
                }
                // A stray `;`.
                syn::Stmt::Expr(syn::Expr::Verbatim(tokens), _) if tokens.is_empty() => {}
                other => written.push(other),
            }
        }
        let tail = written.pop_if(|last| matches!(last, syn::Stmt::Expr(_, None)));
        let ((statements, tail), diverges) = self.branch(|this| {
            if !items.is_empty() {
                this.env.scope = this.items.collect(items, this.env.scope)?;
            }
            let statements = written.into_iter().map(|statement| this.statement(statement));
            let statements = statements.collect::<Result<Vec<_>>>()?;
            let Some(syn::Stmt::Expr(tail, _)) = tail else { return Ok((statements, None)) };
            let tail = this.expr(tail, expected)?;
            Ok((statements, Some(this.meet(tail, expected)?)))
        })?;
        self.diverges |= diverges;
        let empty = || if diverges { Head::Never.into() } else { Ty::unit() };
        let ty = tail.as_ref().map_or_else(empty, |tail| tail.ty.clone());
        self.meet(Expr::new(Kind::Block(None, statements, tail), ty, span), expected)
    }

    fn statement(&mut self, statement: syn::Stmt) -> Result<Stmt> {
        match statement {
            syn::Stmt::Local(local) => self.declaration(local),
            syn::Stmt::Expr(expr, Some(_)) => self.expr(expr, None).map(Stmt::Expr),
            syn::Stmt::Expr(expr, None) => self.coerced(expr, &Ty::unit()).map(Stmt::Expr),
            other => unsupported("this kind of statement", self.spans.of(&other)),
        }
    }

    fn declaration(&mut self, local: syn::Local) -> Result<Stmt> {
        let (pattern, ty) = match local.pat {
            syn::Pat::Type(typed) => (*typed.pat, Some(self.written_type(&typed.ty)?)),
            pattern => (pattern, None),
        };
        let (value, otherwise) = local.init.map(|init| (*init.expr, init.diverge)).unzip();
        let value = match (value, &ty) {
            (Some(value), Some(ty)) => Some(self.coerced(value, ty)?),
            (value, _) => value.map(|value| self.value(value)).transpose()?,
        };
        let ty = ty.or_else(|| value.as_ref().map(|value| value.ty.clone()));
        let ty = ty.unwrap_or_else(|| self.types.fresh(Class::Any, self.spans.of(&pattern)));
        let otherwise = otherwise.flatten().map(|(_, otherwise)| {
            Ok(self.branch(|this| this.coerced(*otherwise, &Head::Never.into()))?.0)
        });
        let otherwise = Option::<Result<_>>::transpose(otherwise)?;
        let binder = self.binder(pattern, &ty)?;
        self.reveal(binder.vars.clone());
        Ok(Stmt::Let(binder, value, otherwise))
    }

    pub(super) fn labelled_block(
        &mut self,
        it: syn::ExprBlock,
        expected: Expected,
    ) -> Result<Expr> {
        if it.label.is_none() {
            return self.block(it.block, expected);
        }
        let ty = self.expected_or_unknown(expected, self.spans.of(&it.label));
        let (mut block, target, _) =
            self.breakable(it.label, false, &ty, |this, _| this.block(it.block, Some(&ty)))?;
        if let Kind::Block(label, ..) = &mut *block.kind {
            *label = Some(target);
        }
        Ok(block)
    }

    fn expected_or_unknown(&mut self, expected: Expected, span: Span) -> Ty {
        expected.cloned().unwrap_or_else(|| self.types.fresh(Class::Diverging, span))
    }

    /// Gives the branches one type. If none is expected, a `&mut` is moved out of its branch.
    fn join(&mut self, branches: Vec<&mut Expr>, expected: Expected) -> Result<Ty> {
        let strength = |ty: &Ty| {
            let mutability = self.types.known(ty).mutability();
            mutability.map(|it| (it == Mutability::Mutable, self.pointees(ty).count())).ok_or(())
        };
        let types = branches.iter().map(|branch| &branch.ty).filter(|ty| ty.head != Head::Never);
        let ty = expected.or_else(|| types.min_by_key(|ty| strength(ty))).cloned();
        let ty = ty.unwrap_or_else(|| Head::Never.into());
        for branch in branches {
            let is_free = expected.is_none() && branch.ty.head != Head::Never;
            if is_free && self.types.may_unify(&ty, &branch.ty, false) {
                self.unify(&ty, &branch.ty, branch.span)?;
            } else {
                *branch = self.coerce(mem::replace(branch, Expr::unit(Span::NONE)), &ty)?;
            }
        }
        Ok(ty)
    }

    pub(super) fn conditional(&mut self, it: syn::ExprIf, expected: Expected) -> Result<Expr> {
        let start = self.spans.of(&it.if_token);
        let Some((_, otherwise)) = it.else_branch else {
            let end = self.spans.at(it.then_branch.brace_token.span.close());
            let nothing = |_: &mut Self| Ok(Expr::unit(end));
            return self.test(*it.cond, it.then_branch, nothing, Some(&Ty::unit()), start);
        };
        self.test(*it.cond, it.then_branch, |this| this.expr(*otherwise, expected), expected, start)
    }

    /// An `if` or an `if let`.
    fn test(
        &mut self,
        condition: syn::Expr,
        then: syn::Block,
        otherwise: impl FnOnce(&mut Self) -> Result<Expr>,
        expected: Expected,
        start: Span,
    ) -> Result<Expr> {
        let (subject, binder) = match condition {
            syn::Expr::Let(it) => {
                let subject = self.value(*it.expr)?;
                let binder = self.binder(*it.pat, &subject.ty)?;
                (subject, Some(binder))
            }
            condition => (self.coerced(condition, &Head::Bool.into())?, None),
        };
        let (mut then, then_diverges) = self.branch(|this| {
            this.reveal(binder.as_ref().map_or(0..0, |binder| binder.vars.clone()));
            this.block(then, expected)
        })?;
        let (mut otherwise, otherwise_diverges) = self.branch(otherwise)?;
        self.diverges |= then_diverges && otherwise_diverges;
        let ty = self.join(vec![&mut then, &mut otherwise], expected)?;
        let span = start.to(then.span).to(otherwise.span);
        let Some(binder) = binder else {
            return Ok(Expr::new(Kind::If(subject, then, otherwise), ty, span));
        };
        let arms = vec![Arm { binder, guard: None, body: then }, Pattern::Any.arm(0..0, otherwise)];
        Ok(Expr::new(Kind::Match(subject, arms), ty, span))
    }

    pub(super) fn matching(&mut self, it: syn::ExprMatch, expected: Expected) -> Result<Expr> {
        let span = self.spans.of(&it.match_token).to(self.spans.at(it.brace_token.span.close()));
        let subject = self.value(*it.expr)?;
        let (mut arms, mut all_diverge) = (Vec::new(), true);
        for arm in it.arms {
            let (pattern, guard) = match arm.pat {
                syn::Pat::Guard(guarded) => (*guarded.pat, Some(*guarded.guard)),
                pattern => (pattern, None),
            };
            let body = |this: &mut Self| this.expr(*arm.body, expected);
            let (arm, diverges) =
                self.branch(|this| this.arm(pattern, guard, &subject.ty, body))?;
            all_diverge &= diverges;
            arms.push(arm);
        }
        self.diverges |= all_diverge;
        let ty = self.join(arms.iter_mut().map(|arm| &mut arm.body).collect(), expected)?;
        Ok(Expr::new(Kind::Match(subject, arms), ty, span))
    }

    pub(super) fn arm(
        &mut self,
        pattern: syn::Pat,
        guard: Option<syn::Expr>,
        ty: &Ty,
        body: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<Arm> {
        let binder = self.binder(pattern, ty)?;
        self.reveal(binder.vars.clone());
        let writes = self.writes;
        let guard = guard.map(|guard| self.coerced(guard, &Head::Bool.into())).transpose()?;
        let guard = guard.map(|condition| Guard { condition, writes: self.writes > writes });
        Ok(Arm { binder, guard, body: body(self)? })
    }

    /// Checks the inside of a loop or a labelled block, and says whether a `break` leaves it.
    fn breakable(
        &mut self,
        label: Option<syn::Label>,
        is_loop: bool,
        ty: &Ty,
        inside: impl FnOnce(&mut Self, Target) -> Result<Expr>,
    ) -> Result<(Expr, Target, bool)> {
        let (target, label) = (Target(self.targets), label.map(|label| label.name));
        self.targets += 1;
        self.enclosing.push(Breakable { target, label, is_loop, ty: ty.clone(), is_left: false });
        let (expr, diverges) = self.branch(|this| inside(this, target))?;
        let is_left = self.enclosing.pop().is_some_and(|it| it.is_left);
        self.diverges |= diverges && !is_left && !is_loop;
        Ok((expr, target, is_left))
    }

    pub(super) fn endless_loop(&mut self, it: syn::ExprLoop, expected: Expected) -> Result<Expr> {
        let start = self.spans.of(&it.loop_token);
        let ty = self.expected_or_unknown(expected, start);
        let (body, target, is_left) =
            self.breakable(it.label, true, &ty, |this, _| this.block(it.body, Some(&Ty::unit())))?;
        let (ty, span) = (if is_left { ty } else { Head::Never.into() }, start.to(body.span));
        Ok(Expr::new(Kind::Loop(target, body), ty, span))
    }

    pub(super) fn while_loop(&mut self, it: syn::ExprWhile) -> Result<Expr> {
        let (start, unit) = (self.spans.of(&it.while_token), Ty::unit());
        let (round, target, _) = self.breakable(it.label, true, &unit, |this, target| {
            let leave = |_: &mut Self| Ok(Expr::new(Kind::Break(target, None), Head::Never, start));
            this.test(*it.cond, it.body, leave, Some(&unit), start)
        })?;
        let span = round.span;
        Ok(Expr::new(Kind::Loop(target, round), unit, span))
    }

    /// `let var = value;`, for a new variable.
    fn hold(&mut self, value: Expr, statements: &mut Vec<Stmt>) -> VarId {
        let var = self.temporary(value.ty.clone(), value.span);
        let binder =
            Binder { pattern: Pattern::bind(var, None), vars: var..var + 1, span: value.span };
        statements.push(Stmt::Let(binder, Some(value), None));
        var
    }

    /// The ends of what a `for` runs over, whether it includes the last, and whether it is reversed.
    fn range(&mut self, mut expr: syn::Expr) -> Result<([Expr; 2], bool, bool)> {
        let mut is_reversed = false;
        let (start, limits, end) = loop {
            match without_parens(expr) {
                syn::Expr::MethodCall(it) if it.method == "rev" && it.args.is_empty() => {
                    (expr, is_reversed) = (*it.receiver, !is_reversed);
                }
                syn::Expr::Range(syn::ExprRange { start: Some(start), limits, end, .. }) => {
                    break (self.value(*start)?, limits, end);
                }
                other => {
                    return unsupported("a `for` over more than a range", self.spans.of(&other));
                }
            }
        };
        let integer = self.types.fresh(Class::Integer, start.span);
        let (Some(end), true) = (end, self.types.unify(&integer, &start.ty)) else {
            return unsupported("a range that is not between two integers", start.span);
        };
        let end = self.coerced(*end, &integer)?;
        Ok(([start, end], matches!(limits, syn::RangeLimits::Closed(_)), is_reversed))
    }

    pub(super) fn for_loop(&mut self, it: syn::ExprForLoop) -> Result<Expr> {
        let span = self.spans.of(&it.for_token).to(self.spans.at(it.body.brace_token.span.close()));
        let (ends, is_inclusive, is_reversed) = self.range(*it.expr)?;
        let (ty, at) = (ends[0].ty.clone(), ends[0].span.to(ends[1].span));
        let mut setup = Vec::new();
        let [low, high] = ends.map(|end| self.hold(end, &mut setup));
        let compare = |this: &Self, op| this.var(low, at).binary(op, this.var(high, at));
        // An inclusive range may end at the last number of its type, so a flag says when it has.
        let more = is_inclusive.then(|| self.hold(compare(self, Binary::Le), &mut setup));
        let (counter, op) =
            if is_reversed { (high, Binary::WrappingSub) } else { (low, Binary::WrappingAdd) };
        let (round, target, _) = self.breakable(it.label, true, &Ty::unit(), |this, target| {
            let binder = this.binder(*it.pat, &ty)?;
            this.reveal(binder.vars.clone());
            let one = Expr::new(Kind::Scalar(1), ty.clone(), at);
            let step = Expr::new(Kind::Update(op, this.var(counter, at), one), Ty::unit(), at);
            let mut round = vec![Stmt::Let(binder, Some(this.var(counter, at).moved()), None)];
            round.extend(
                more.map(|it| Stmt::Expr(this.var(it, at).assign(compare(this, Binary::Lt)))),
            );
            round.insert(
                if is_reversed && !is_inclusive { 0 } else { round.len() },
                Stmt::Expr(step),
            );
            let mut body = this.block(it.body, Some(&Ty::unit()))?;
            if let Kind::Block(_, statements, _) = &mut *body.kind {
                statements.splice(..0, round);
            }
            let test = more.map_or_else(|| compare(this, Binary::Lt), |more| this.var(more, at));
            Ok(test.choose(body, Expr::new(Kind::Break(target, None), Head::Never, at), span))
        })?;
        Ok(Expr::block(setup, Expr::new(Kind::Loop(target, round), Ty::unit(), span), span))
    }

    fn enclosing(&mut self, label: Option<&syn::Lifetime>, span: Span) -> Result<&mut Breakable> {
        let fits = |it: &&mut Breakable| match label {
            Some(label) => it.label.as_ref() == Some(label),
            None => it.is_loop,
        };
        self.enclosing
            .iter_mut()
            .rfind(fits)
            .map_or_else(|| error("no such loop encloses this", span), Ok)
    }

    /// What a `break` or a `return` at `span` takes along.
    fn carried(
        &mut self,
        value: Option<Box<syn::Expr>>,
        ty: &Ty,
        span: Span,
    ) -> Result<(Option<Expr>, Span)> {
        let Some(value) = value else {
            return self.unify(ty, &Ty::unit(), span).map(|()| (None, span));
        };
        let value = self.coerced(*value, ty)?;
        let span = span.to(value.span);
        Ok((Some(value), span))
    }

    pub(super) fn break_out(&mut self, it: syn::ExprBreak) -> Result<Expr> {
        let span = self.spans.of(&it.break_token);
        let left = self.enclosing(it.label.as_ref(), span)?;
        left.is_left = true;
        let (target, ty) = (left.target, left.ty.clone());
        let (value, span) = self.carried(it.expr, &ty, span)?;
        Ok(Expr::new(Kind::Break(target, value), Head::Never, span))
    }

    pub(super) fn next_round(&mut self, it: &syn::ExprContinue) -> Result<Expr> {
        let span = self.spans.of(it);
        match self.enclosing(it.label.as_ref(), span)? {
            it if it.is_loop => Ok(Expr::new(Kind::Continue(it.target), Head::Never, span)),
            _ => error("only a loop can be continued", span),
        }
    }

    pub(super) fn return_early(&mut self, it: syn::ExprReturn) -> Result<Expr> {
        let (ty, span) = (self.result.clone(), self.spans.of(&it.return_token));
        let (value, span) = self.carried(it.expr, &ty, span)?;
        Ok(Expr::new(Kind::Return(value), Head::Never, span))
    }

    pub(super) fn question_mark(&mut self, it: syn::ExprTry) -> Result<Expr> {
        let option = self.value(*it.expr)?;
        let (result, span) =
            (self.result.clone(), option.span.to(self.spans.of(&it.question_token)));
        for ty in [&option.ty, &result] {
            let any_option = self.types.fresh(Class::Any, span).option();
            self.unify(&any_option, ty, span)?;
        }
        let none = Expr::variant(0, [], result, span);
        Ok(self.unwrap(option, Expr::new(Kind::Return(Some(none)), Head::Never, span), span))
    }
}
