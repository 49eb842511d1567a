//! Literals, places, operators, casts and assignments.

use midspan::Span;
use midspan::borrows::{Binary, Integer, Unary};
use midspan::lambda::Mutability;

use super::Checker;
use crate::ids::DataId;
use crate::parse::member_name;
use crate::tree::{self, Expr, Kind, Pattern, Stmt};
use crate::ty::{Class, Head, Ty};
use crate::{Result, error, unsupported};

/// The operation, and whether it assigns. `&&` and `||` are none.
fn operation(op: &syn::BinOp) -> Option<(Binary, bool)> {
    use syn::BinOp as B;
    Some(match op {
        B::Add(_) | B::AddAssign(_) => (Binary::Add, matches!(op, B::AddAssign(_))),
        B::Sub(_) | B::SubAssign(_) => (Binary::Sub, matches!(op, B::SubAssign(_))),
        B::Mul(_) | B::MulAssign(_) => (Binary::Mul, matches!(op, B::MulAssign(_))),
        B::Div(_) | B::DivAssign(_) => (Binary::Div, matches!(op, B::DivAssign(_))),
        B::Rem(_) | B::RemAssign(_) => (Binary::Rem, matches!(op, B::RemAssign(_))),
        B::BitAnd(_) | B::BitAndAssign(_) => (Binary::And, matches!(op, B::BitAndAssign(_))),
        B::BitOr(_) | B::BitOrAssign(_) => (Binary::Or, matches!(op, B::BitOrAssign(_))),
        B::BitXor(_) | B::BitXorAssign(_) => (Binary::Xor, matches!(op, B::BitXorAssign(_))),
        B::Shl(_) | B::ShlAssign(_) => (Binary::Shl, matches!(op, B::ShlAssign(_))),
        B::Shr(_) | B::ShrAssign(_) => (Binary::Shr, matches!(op, B::ShrAssign(_))),
        B::Eq(_) => (Binary::Eq, false),
        B::Ne(_) => (Binary::Ne, false),
        B::Lt(_) => (Binary::Lt, false),
        B::Le(_) => (Binary::Le, false),
        B::Gt(_) => (Binary::Gt, false),
        B::Ge(_) => (Binary::Ge, false),
        _ => return None,
    })
}

pub(super) fn without_parens(mut expr: syn::Expr) -> syn::Expr {
    while let syn::Expr::Paren(inner) = expr {
        expr = *inner.expr;
    }
    expr
}

/// Whether the type that `expr` is cast to is that of a literal in it.
fn takes_hint(expr: &Expr) -> bool {
    match &*expr.kind {
        Kind::Unary(_, inner) | Kind::Block(_, _, Some(inner)) => takes_hint(inner),
        kind => matches!(kind, Kind::Scalar(_)),
    }
}

impl Checker<'_> {
    pub(super) fn literal(&mut self, literal: &syn::Lit) -> Result<Expr> {
        let span = self.spans.at(literal.span());
        let (value, head) = match literal {
            syn::Lit::Bool(it) => (it.value.into(), Head::Bool),
            syn::Lit::Char(it) => (u32::from(it.value()).into(), Head::Char),
            syn::Lit::Byte(it) => (it.value().into(), Head::Int(Integer::U8)),
            syn::Lit::Int(it) => return self.number(it, 1, span),
            syn::Lit::Float(_) => return unsupported("a floating-point number", span),
            _ => return unsupported("a string outside a format", span),
        };
        Ok(Expr::new(Kind::Scalar(value), head, span))
    }

    fn number(&mut self, literal: &syn::LitInt, sign: i128, span: Span) -> Result<Expr> {
        let ty = match (literal.suffix(), Integer::from_name(literal.suffix())) {
            ("", _) => self.types.fresh(Class::Integer, span),
            (_, Some(integer)) => Head::Int(integer).into(),
            (suffix, None) => return unsupported(format!("`{suffix}`"), span),
        };
        // In a pattern, the sign is part of the literal.
        let fits = |number: &i128| number.unsigned_abs() <= u64::MAX.into();
        let Some(number) = literal.base10_parse().ok().filter(fits) else {
            return error("this number needs more than 64 bits", span);
        };
        self.literals.push((sign * number, ty.clone(), span));
        Ok(Expr::new(Kind::Scalar(sign * number), ty, span))
    }

    pub(super) fn field(&mut self, it: syn::ExprField) -> Result<Expr> {
        let base = self.value(*it.base)?;
        let base = self.deref_fully(base);
        let (ty, span) = (self.settled(&base)?, base.span.to(self.spans.of(&it.member)));
        if matches!(ty.head, Head::Data(id) if self.items.data[id.0].is_enum) {
            return error(format!("`{}` is an enum, and has no fields", self.show(&ty)), span);
        }
        let (index, ty) = self.field_named(&ty, 0, &it.member)?;
        Ok(Expr::new(Kind::Field(base, index), ty, span))
    }

    /// The index and the type of a field of a variant of `ty`.
    pub(super) fn field_named(&self, ty: &Ty, variant: u32, it: &syn::Member) -> Result<(u32, Ty)> {
        let name = member_name(it);
        let found = match (ty.head, it) {
            (Head::Tuple, syn::Member::Unnamed(at)) => {
                ty.args.get(at.index as usize).map(|field| (at.index, field.clone()))
            }
            (Head::Data(id), _) => {
                let variant = &self.items.data[id.0].variants[variant as usize];
                let typed = |&at: &u32| (at, variant.fields[at as usize].1.substitute(&ty.args));
                variant.field_named.get(&name).map(typed)
            }
            _ => None,
        };
        let missing = || format!("`{}` has no field `{name}`", self.show(ty));
        found.map_or_else(|| error(missing(), self.spans.of(it)), Ok)
    }

    pub(super) fn reference(&mut self, it: syn::ExprReference) -> Result<Expr> {
        let place = self.value(*it.expr)?;
        let span = self.spans.of(&it.and_token).to(place.span);
        Ok(self.borrow(place, tree::mutability(it.mutability)).at(span))
    }

    /// An operand of arithmetic, which may be behind a shared reference.
    fn operand(&mut self, expr: syn::Expr) -> Result<Expr> {
        let expr = self.value(expr)?;
        let is_shared = self.types.known(&expr.ty).mutability() == Some(Mutability::Immutable);
        Ok(if is_shared { self.deref(expr) } else { expr })
    }

    pub(super) fn unary(&mut self, it: syn::ExprUnary) -> Result<Expr> {
        let start = self.spans.of(&it.op);
        let (op, operand) = match (it.op, *it.expr) {
            (syn::UnOp::Neg(_), syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(it), .. })) => {
                return self.number(&it, -1, start.to(self.spans.at(it.span())));
            }
            (syn::UnOp::Neg(_), operand) => (Unary::Neg, self.operand(operand)?),
            (syn::UnOp::Not(_), operand) => (Unary::Not, self.operand(operand)?),
            (_, operand) => {
                let pointer = self.value(operand)?;
                let (ty, span) = (self.settled(&pointer)?, start.to(pointer.span));
                if !ty.is_pointer() {
                    return error(format!("`{}` cannot be dereferenced", self.show(&ty)), span);
                }
                return Ok(self.deref(pointer).at(span));
            }
        };
        let (ty, span) = (operand.ty.clone(), start.to(operand.span));
        Ok(Expr::new(Kind::Unary(op, operand), ty, span))
    }

    pub(super) fn binary(&mut self, it: syn::ExprBinary) -> Result<Expr> {
        let Some((op, assigns)) = operation(&it.op) else { return self.lazy_boolean(it) };
        if op.compares() {
            let (left, right) = (self.value(*it.left)?, self.value(*it.right)?);
            return self.comparison(op, left, right);
        }
        let left = if assigns { self.assignee(*it.left)? } else { self.operand(*it.left)? };
        let right = self.operand(*it.right)?;
        let (ty, span) = (self.types.known(&left.ty), left.span.to(right.span));
        if !matches!(ty.head, Head::Int(_) | Head::Bool | Head::Unknown(_)) {
            return error(format!("`{op}` does not take `{}`", self.show(&ty)), span);
        }
        if !matches!(op, Binary::Shl | Binary::Shr) {
            self.unify(&ty, &right.ty, right.span)?;
        }
        Ok(match assigns {
            true => Expr::new(Kind::Update(op, left, right), Ty::unit(), span),
            false => left.binary(op, right),
        })
    }

    pub(super) fn comparison(
        &mut self,
        op: Binary,
        mut left: Expr,
        mut right: Expr,
    ) -> Result<Expr> {
        while [&left, &right].iter().all(|side| self.types.known(&side.ty).is_pointer()) {
            (left, right) = (self.deref(left), self.deref(right));
        }
        self.unify(&left.ty, &right.ty, right.span)?;
        Ok(left.binary(op, right))
    }

    fn lazy_boolean(&mut self, it: syn::ExprBinary) -> Result<Expr> {
        let left = self.coerced(*it.left, &Head::Bool.into())?;
        let (right, _) = self.branch(|this| this.coerced(*it.right, &Head::Bool.into()))?;
        let span = left.span.to(right.span);
        Ok(match it.op {
            syn::BinOp::And(_) => left.choose(right, Expr::bool(false, span), span),
            _ => left.choose(Expr::bool(true, span), right, span),
        })
    }

    pub(super) fn cast(&mut self, it: syn::ExprCast) -> Result<Expr> {
        let ty = self.written_type(&it.ty)?;
        if !matches!(ty.head, Head::Int(_) | Head::Char) {
            let expr = self.coerced(*it.expr, &ty)?;
            let span = expr.span.to(self.spans.of(&it.ty));
            return Ok(expr.moved().at(span));
        }
        let operand = self.value(*it.expr)?;
        let span = operand.span.to(self.spans.of(&it.ty));
        if self.types.class(&operand.ty).is_some() && takes_hint(&operand) {
            let hint = if ty.head == Head::Char { Head::Int(Integer::U8) } else { ty.head };
            self.types.unify(&operand.ty, &hint.into());
        }
        match (self.types.known(&operand.ty).head, ty.head) {
            (Head::Data(id), Head::Int(integer)) => self.enum_cast(operand, id, integer, span),
            _ => Ok(Expr::new(Kind::Cast(operand), ty, span)),
        }
    }

    fn enum_cast(&mut self, operand: Expr, id: DataId, to: Integer, span: Span) -> Result<Expr> {
        let data = &self.items.data[id.0];
        if !data.is_enum || data.variants.iter().any(|variant| !variant.fields.is_empty()) {
            return error("only an enum without fields can be cast", span);
        }
        let written: Vec<_> = data.variants.iter().map(|variant| variant.discriminant).collect();
        let (of, mut next, mut arms) = (written.len() as u32, 0, Vec::new());
        for (index, written) in (0..).zip(written) {
            if let Some(constant) = written {
                let Some(value) = self.constant_value(constant, span)? else {
                    return unsupported("a discriminant that is more than arithmetic", span);
                };
                next = value;
            }
            let number = Expr::new(Kind::Scalar(to.wrap(next)), Head::Int(to), span);
            if matches!(*operand.kind, Kind::Aggregate(variant, ..) if variant == index) {
                return Ok(number);
            }
            arms.push(Pattern::Variant { index, of, fields: Vec::new() }.arm(0..0, number));
            next += 1;
        }
        Ok(Expr::new(Kind::Match(operand.moved(), arms), Head::Int(to), span))
    }

    fn assignee(&mut self, expr: syn::Expr) -> Result<Expr> {
        let place = self.value(expr)?;
        self.writes += 1;
        match *place.kind {
            _ if place.is_place() => Ok(place),
            Kind::Aggregate(..) => unsupported("an assignment to a struct's pattern", place.span),
            _ => error("this cannot be assigned to", place.span),
        }
    }

    pub(super) fn assignment(&mut self, it: syn::ExprAssign) -> Result<Expr> {
        if !matches!(*it.left, syn::Expr::Tuple(_) | syn::Expr::Infer(_)) {
            let place = self.assignee(*it.left)?;
            let value = self.coerced(*it.right, &place.ty)?;
            return Ok(place.assign(value));
        }
        let value = self.value(*it.right)?;
        let (first, span) = (self.vars.len(), self.spans.of(&it.left).to(value.span));
        let mut assignments = Vec::new();
        let pattern = self.destructure(*it.left, &value.ty, &mut assignments)?;
        let vars = first..self.vars.len();
        let mut statements = Vec::new();
        for (left, var) in assignments {
            let place = self.assignee(left)?;
            let part = self.coerce(self.var(var, place.span), &place.ty)?;
            statements.push(Stmt::Expr(place.assign(part)));
        }
        let arm = pattern.arm(vars, Expr::block(statements, Expr::unit(span), span));
        Ok(Expr::new(Kind::Match(value, vec![arm]), Ty::unit(), span))
    }

    /// The pattern for the left of `(a, b) = ...`, with a new variable for each place.
    fn destructure(
        &mut self,
        left: syn::Expr,
        ty: &Ty,
        places: &mut Vec<(syn::Expr, tree::VarId)>,
    ) -> Result<Pattern> {
        let span = self.spans.of(&left);
        match left {
            syn::Expr::Infer(_) => Ok(Pattern::Any),
            syn::Expr::Tuple(it) => {
                if it.elems.iter().any(|field| matches!(field, syn::Expr::Range(_))) {
                    return unsupported("`..` in an assignment", span);
                }
                let tuple = self.unknown_tuple(it.elems.len(), span);
                self.unify(ty, &tuple, span)?;
                let fields = (0..).zip(it.elems).zip(&*tuple.args);
                let fields =
                    fields.map(|((at, it), ty)| Ok((at, self.destructure(it, ty, places)?)));
                Ok(Pattern::Variant { index: 0, of: 1, fields: fields.collect::<Result<_>>()? })
            }
            place => {
                let var = self.temporary(ty.clone(), span);
                places.push((place, var));
                Ok(Pattern::bind(var, None))
            }
        }
    }

    pub(super) fn unknown_tuple(&mut self, length: usize, span: Span) -> Ty {
        Ty::new(Head::Tuple, (0..length).map(|_| self.types.fresh(Class::Any, span)))
    }
}
