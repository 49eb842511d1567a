//! Literals, operators and casts. An operator is built in for scalars, and a trait's call otherwise.

use midspan::Span;
use midspan::borrows::{Binary, Borrow, Integer, Unary};
use midspan::lambda::Mutability;

use super::calls::Argument;
use super::{Checker, Hint, without_parens};
use crate::items::KnownFn;
use crate::solve::Class;
use crate::tree::{Expr, Kind};
use crate::types::{Head, Ty};
use crate::{Result, error, unsupported};

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// It takes its operands by value.
    Computes,
    /// It takes them by reference.
    Compares,
    Assigns,
}

/// The operation on scalars, and the function for other types. `&&` and `||` have neither.
fn operation(op: &syn::BinOp) -> Option<(Binary, KnownFn, Style)> {
    use Style::{Assigns, Compares, Computes};
    use syn::BinOp as B;
    Some(match op {
        B::Add(_) => (Binary::Add, KnownFn::Add, Computes),
        B::Sub(_) => (Binary::Sub, KnownFn::Sub, Computes),
        B::Mul(_) => (Binary::Mul, KnownFn::Mul, Computes),
        B::Div(_) => (Binary::Div, KnownFn::Div, Computes),
        B::Rem(_) => (Binary::Rem, KnownFn::Rem, Computes),
        B::BitAnd(_) => (Binary::And, KnownFn::BitAnd, Computes),
        B::BitOr(_) => (Binary::Or, KnownFn::BitOr, Computes),
        B::BitXor(_) => (Binary::Xor, KnownFn::BitXor, Computes),
        B::Shl(_) => (Binary::Shl, KnownFn::Shl, Computes),
        B::Shr(_) => (Binary::Shr, KnownFn::Shr, Computes),
        B::AddAssign(_) => (Binary::Add, KnownFn::AddAssign, Assigns),
        B::SubAssign(_) => (Binary::Sub, KnownFn::SubAssign, Assigns),
        B::MulAssign(_) => (Binary::Mul, KnownFn::MulAssign, Assigns),
        B::DivAssign(_) => (Binary::Div, KnownFn::DivAssign, Assigns),
        B::RemAssign(_) => (Binary::Rem, KnownFn::RemAssign, Assigns),
        B::BitAndAssign(_) => (Binary::And, KnownFn::BitAndAssign, Assigns),
        B::BitOrAssign(_) => (Binary::Or, KnownFn::BitOrAssign, Assigns),
        B::BitXorAssign(_) => (Binary::Xor, KnownFn::BitXorAssign, Assigns),
        B::ShlAssign(_) => (Binary::Shl, KnownFn::ShlAssign, Assigns),
        B::ShrAssign(_) => (Binary::Shr, KnownFn::ShrAssign, Assigns),
        B::Eq(_) => (Binary::Eq, KnownFn::Eq, Compares),
        B::Ne(_) => (Binary::Ne, KnownFn::Ne, Compares),
        B::Lt(_) => (Binary::Lt, KnownFn::Lt, Compares),
        B::Le(_) => (Binary::Le, KnownFn::Le, Compares),
        B::Gt(_) => (Binary::Gt, KnownFn::Gt, Compares),
        B::Ge(_) => (Binary::Ge, KnownFn::Ge, Compares),
        _ => return None,
    })
}

/// Whether the type that `expr` is cast to is that of a literal in it.
fn takes_hint(expr: &Expr) -> bool {
    match &*expr.kind {
        Kind::Unary(_, inner) | Kind::Block(_, _, Some(inner), _) => takes_hint(inner),
        kind => matches!(kind, Kind::Scalar(_)),
    }
}

impl Expr {
    pub(super) fn bool(value: bool, span: Span) -> Self {
        Self::new(Kind::Scalar(value.into()), Head::Bool, span)
    }

    pub(super) fn text(text: &str, span: Span) -> Self {
        let ty = Ty::from(Head::Str).reference(Mutability::Immutable);
        Self::new(Kind::Bytes(text.as_bytes().into()), ty, span)
    }
}

impl Checker<'_, '_> {
    pub(super) fn literal(&mut self, literal: &syn::Lit, hint: Hint) -> Result<Expr> {
        let span = self.at(literal.span());
        let (value, head) = match literal {
            syn::Lit::Bool(it) => (it.value.into(), Head::Bool),
            syn::Lit::Char(it) => (u32::from(it.value()).into(), Head::Char),
            syn::Lit::Byte(it) => (it.value().into(), Head::Int(Integer::U8)),
            syn::Lit::Int(it) => return self.number(it, 1, hint, span),
            syn::Lit::Str(it) => return Ok(Expr::text(&it.value(), span)),
            syn::Lit::ByteStr(it) => {
                let bytes = it.value();
                let ty =
                    Head::Array.of([Integer::U8.into(), Head::Const(bytes.len() as i128).into()]);
                let ty = ty.reference(Mutability::Immutable);
                return Ok(Expr::new(Kind::Bytes(bytes.into()), ty, span));
            }
            syn::Lit::Float(_) => return unsupported("a floating-point number", span),
            _ => return unsupported("this kind of literal", span),
        };
        Ok(Expr::new(Kind::Scalar(value), head, span))
    }

    fn number(
        &mut self,
        literal: &syn::LitInt,
        sign: i128,
        hint: Hint,
        span: Span,
    ) -> Result<Expr> {
        let ty = match (literal.suffix(), Integer::from_name(literal.suffix()), hint) {
            (_, Some(integer), _) => integer.into(),
            ("", _, Some(hint)) if matches!(hint.head, Head::Int(_)) => hint.clone(),
            ("", ..) => self.solver.fresh(Class::Integer),
            (suffix, ..) => return unsupported(format!("`{suffix}`"), span),
        };
        // In a pattern, the sign is part of the literal.
        let fits = |number: &i128| number.unsigned_abs() <= u64::MAX.into();
        match literal.base10_parse().ok().filter(fits) {
            Some(number) => Ok(Expr::new(Kind::Scalar(sign * number), ty, span)),
            None => error("this number needs more than 64 bits", span),
        }
    }

    pub(super) fn is_scalar(&self, ty: &Ty) -> bool {
        self.solver.shallow(ty).head.is_scalar() || self.solver.is_integer(ty)
    }

    /// The scalar type that `ty` is, or is a shared reference to.
    fn scalar_in(&self, ty: &Ty) -> Option<Ty> {
        let ty = self.solver.shallow(ty);
        let is_shared = ty.head == Head::Ref(Mutability::Immutable);
        Some(if is_shared { ty.args[1].clone() } else { ty }).filter(|ty| self.is_scalar(ty))
    }

    fn plain(&mut self, expr: Expr) -> Result<Expr> {
        if self.is_scalar(&expr.ty) { Ok(expr) } else { self.deref(expr) }
    }

    /// An operand. One that diverges may have any type.
    pub(super) fn operand(&mut self, expr: &syn::Expr, hint: Hint) -> Result<Expr> {
        let expr = self.expr(expr, hint)?;
        if self.known(&expr.ty)?.head != Head::Never {
            return Ok(expr);
        }
        let any = self.solver.fresh(Class::Any);
        self.coerce(expr, &any)
    }

    pub(super) fn unary(&mut self, it: &syn::ExprUnary, hint: Hint) -> Result<Expr> {
        let start = self.of(&it.op);
        let hint = hint.filter(|hint| hint.head.is_scalar());
        let (op, function) = match (&it.op, without_parens(&it.expr)) {
            (syn::UnOp::Neg(_), syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(it), .. })) => {
                return self.number(it, -1, hint, start.to(self.at(it.span())));
            }
            (syn::UnOp::Neg(_), _) => (Unary::Neg, KnownFn::Neg),
            (syn::UnOp::Not(_), _) => (Unary::Not, KnownFn::Not),
            _ => {
                let pointer = self.expr(&it.expr, None)?;
                let span = start.to(pointer.span);
                return Ok(Expr { span, ..self.deref(pointer)? });
            }
        };
        let is_literal = matches!(without_parens(&it.expr), syn::Expr::Lit(_));
        let operand = self.operand(&it.expr, hint.filter(|_| is_literal))?;
        let span = start.to(operand.span);
        match self.scalar_in(&operand.ty) {
            Some(ty) => Ok(Expr::new(Kind::Unary(op, self.plain(operand)?), ty, span)),
            None => self.call_known(function, [operand], span),
        }
    }

    pub(super) fn binary(&mut self, it: &syn::ExprBinary) -> Result<Expr> {
        let Some((op, function, style)) = operation(&it.op) else { return self.logical(it) };
        let left = self.operand(&it.left, None)?;
        if style == Style::Assigns && !left.is_place() {
            return error("this cannot be assigned to", left.span);
        }
        if self.scalar_in(&left.ty).is_none() {
            return self.overloaded(function, style, left, Argument::Written(&it.right));
        }
        // A scalar is only ever compared with its own type.
        let hint = Some(&left.ty).filter(|ty| style == Style::Compares && self.is_scalar(ty));
        let right = self.operand(&it.right, hint)?;
        self.combine((op, function, style), left, right)
    }

    /// `left == right`, or `left != right`.
    pub(super) fn equality(&mut self, op: Binary, left: Expr, right: Expr) -> Result<Expr> {
        let function = if op == Binary::Eq { KnownFn::Eq } else { KnownFn::Ne };
        self.solver.solve()?;
        self.combine((op, function, Style::Compares), left, right)
    }

    fn combine(
        &mut self,
        (op, function, style): (Binary, KnownFn, Style),
        mut left: Expr,
        right: Expr,
    ) -> Result<Expr> {
        let span = left.span.to(right.span);
        let are_plain = [&left, &right].map(|side| self.is_scalar(&side.ty));
        if style == Style::Compares && are_plain[0] && self.solver.is_unbound(&right.ty) {
            self.solver.unify(&left.ty, &right.ty, right.span)?;
            return self.combine((op, function, style), left, right);
        }
        let Some((ty, other)) = self.scalar_in(&left.ty).zip(self.scalar_in(&right.ty)) else {
            return self.overloaded(function, style, left, Argument::Checked(right));
        };
        if !matches!(op, Binary::Shl | Binary::Shr) {
            self.solver.unify(&ty, &other, right.span)?;
        }
        Ok(match (style, are_plain) {
            (Style::Computes, _) => {
                Expr::new(Kind::Binary(op, self.plain(left)?, self.plain(right)?), ty, span)
            }
            (Style::Compares, [true, true]) => {
                Expr::new(Kind::Binary(op, left, right), Head::Bool, span)
            }
            (Style::Assigns, [true, true]) => {
                self.make_mutable(&mut left);
                Expr::new(Kind::Update(op, left, right), Ty::unit(), span)
            }
            _ => return self.overloaded(function, style, left, Argument::Checked(right)),
        })
    }

    fn overloaded(
        &mut self,
        known: KnownFn,
        style: Style,
        left: Expr,
        right: Argument,
    ) -> Result<Expr> {
        let (id, other) = (self.items.known_function(known), self.solver.fresh(Class::Any));
        let types = vec![left.ty.erased(), other.clone()];
        // If only one `impl` fits the left side, it says what the right side is coerced to.
        self.solver.require(&self.trait_bound(id, types.clone()), left.span);
        let mut right = match right {
            Argument::Written(right) => self.expr(right, Some(&other))?,
            Argument::Checked(right) | Argument::Ready(right) => right,
        };
        right = self.coerce(right, &other)?;
        let span = left.span.to(right.span);
        let sides = match style {
            Style::Computes => [left, right],
            Style::Compares => {
                [self.borrow(Borrow::Shared, left)?, self.borrow(Borrow::Shared, right)?]
            }
            Style::Assigns => [self.borrow(Borrow::TwoPhase, left)?, right],
        };
        let generics = self.with_own_arguments(id, types)?;
        self.call_function(id, generics, sides.map(Argument::Ready).into(), None, span)
    }

    fn logical(&mut self, it: &syn::ExprBinary) -> Result<Expr> {
        let left = self.coerced(&it.left, &Head::Bool.into())?;
        let (right, _) = self.branch(|this| this.coerced(&it.right, &Head::Bool.into()))?;
        let span = left.span.to(right.span);
        let kind = match it.op {
            syn::BinOp::And(_) => Kind::If(left, right, Expr::bool(false, span)),
            _ => Kind::If(left, Expr::bool(true, span), right),
        };
        Ok(Expr::new(kind, Head::Bool, span))
    }

    pub(super) fn cast(&mut self, it: &syn::ExprCast) -> Result<Expr> {
        let ty = self.written(&it.ty)?;
        let (ty, end) = (self.known(&ty)?, self.of(&it.ty));
        let is_conversion = ty.head.is_scalar() || self.solver.is_unbound(&ty);
        let value = self.expr(&it.expr, Some(&ty).filter(|_| !is_conversion))?;
        let (from, span) = (self.known(&value.ty)?, value.span.to(end));
        if !is_conversion || from.head == Head::Never {
            let value = self.coerce(value, &ty)?;
            return Ok(Expr::new(
                Kind::Block(None, Vec::new(), Some(value), end),
                ty.clone(),
                span,
            )
            .annotated(ty));
        }
        if matches!(from.head, Head::Unknown(_)) && takes_hint(&value) {
            let literal = if ty.head == Head::Char { Integer::U8.into() } else { ty.clone() };
            if let Head::Int(_) = literal.head {
                self.solver.unify(&literal, &from, span)?;
            }
        }
        Ok(Expr::new(Kind::Cast(value), ty, span))
    }
}
