//! How a translated expression holds its result, and the ways from one form to another.

use midspan::lambda::{
    Boxed, Builder, Case, Comparison, Expr, Layout, Literal, Mutability, NumType, Pattern, Prim,
    Tag,
};

use crate::hosts::bigint;
use crate::numeral::{Number, Type};

/// The greatest tag that a program can write.
pub(super) const LAST_TAG: Tag = Tag(199);
/// A bigint is a block with this tag, around the bytes that the host functions work on.
pub(super) const BIGINT_TAG: Tag = Tag(LAST_TAG.0 + 1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rep {
    /// Any Malfunction value.
    Value,
    /// A number outside its box or block.
    Bare(Type),
}

impl From<Type> for Rep {
    fn from(ty: Type) -> Self {
        Self::Bare(ty)
    }
}

impl Rep {
    pub(super) const INT: Self = Self::Bare(Type::INT);

    pub(super) fn layout(self) -> Layout {
        match self {
            Self::Value | Self::Bare(Type::Big) => Layout::VALUE,
            Self::Bare(Type::Fixed(NumType::Int)) => Layout::INT,
            Self::Bare(Type::Fixed(ty)) => Layout::of_kind(ty.kind()).expect("it is a number"),
        }
    }
}

/// A translated expression. A literal is not built until it is known whether it needs a box.
pub(super) enum Operand {
    Number(Number),
    /// A value that can be a field of a constant block.
    Constant(Expr),
    Computed(Expr, Rep),
}

impl Operand {
    pub(super) fn value(expr: Expr) -> Self {
        Self::Computed(expr, Rep::Value)
    }

    pub(super) fn bare(expr: Expr, ty: Type) -> Self {
        Self::Computed(expr, Rep::Bare(ty))
    }

    /// The form that costs nothing to give.
    pub(super) fn rep(&self) -> Rep {
        match self {
            Self::Number(Number::Fixed(literal)) => Type::Fixed(literal.num_type()).into(),
            Self::Number(Number::Big(_)) | Self::Constant(_) => Rep::Value,
            Self::Computed(_, rep) => *rep,
        }
    }

    /// The expression in the form `to`. A number of another type is a fault when it is reached.
    pub(super) fn coerce(self, b: &Builder, to: Rep) -> Expr {
        let (expr, from) = match self {
            Self::Number(number) if to == Rep::Value => return constant(b, &number),
            Self::Number(Number::Big(big)) => (b.bytes(bigint::encode(&big)), Type::Big.into()),
            Self::Number(Number::Fixed(literal)) => (b.literal(literal), self.rep()),
            Self::Constant(expr) => (expr, Rep::Value),
            Self::Computed(expr, rep) => (expr, rep),
        };
        match (from, to) {
            (Rep::Value, Rep::Bare(ty)) => unwrap(b, expr, ty),
            (Rep::Bare(ty), Rep::Value) => wrap(b, expr, ty),
            (Rep::Bare(found), Rep::Bare(ty)) if found != ty => {
                let message = format!("expected an {}, not an {}", ty.suffix(), found.suffix());
                b.seq(expr, b.invalid(message))
            }
            _ => expr,
        }
    }

    /// The int, which is a fault called `what` unless it is from 0 to `limit - 1`.
    pub(super) fn below(self, b: &Builder, limit: i64, what: &str) -> Expr {
        if let Self::Number(Number::Fixed(Literal::Int(number))) = self
            && (0..limit).contains(&number)
        {
            return b.int(number);
        }
        let int = b.temporary(Layout::VALUE);
        let fits = b.prim(Prim::Compare(NumType::Int, Comparison::ULt), [b.get(int), b.int(limit)]);
        let fault = b.invalid(format!("{what} must be from 0 to {}", limit - 1));
        b.let_in(int, self.coerce(b, Rep::INT), b.if_else(fits, b.get(int), fault))
    }
}

fn constant(b: &Builder, number: &Number) -> Expr {
    match *number {
        Number::Fixed(Literal::Int(int)) => b.int(int),
        Number::Fixed(Literal::I32(int)) => b.boxed_i32(int),
        Number::Fixed(Literal::I64(int)) => b.boxed_i64(int),
        Number::Fixed(Literal::F64(bits)) => b.boxed_f64(f64::from_bits(bits)),
        Number::Big(ref big) => b.constant_block(BIGINT_TAG, [b.bytes(bigint::encode(big))]),
    }
}

fn box_of(ty: NumType) -> Option<Boxed> {
    match ty {
        NumType::I32 => Some(Boxed::I32),
        NumType::I64 => Some(Boxed::I64),
        NumType::F64 => Some(Boxed::F64),
        _ => None,
    }
}

fn wrap(b: &Builder, bare: Expr, ty: Type) -> Expr {
    match ty {
        Type::Fixed(ty) => box_of(ty).map_or(bare, |boxed| b.prim(Prim::Box(boxed), [bare])),
        Type::Big => b.prim(Prim::MakeBlock(BIGINT_TAG, Mutability::Immutable), [bare]),
    }
}

/// An int passes unchecked, as the primitive that takes it is the check.
fn unwrap(b: &Builder, value: Expr, ty: Type) -> Expr {
    match ty {
        Type::Fixed(ty) => box_of(ty).map_or(value, |boxed| b.prim(Prim::Unbox(boxed), [value])),
        Type::Big => {
            let block = b.temporary(Layout::VALUE);
            let bytes = b.prim(Prim::Field(0, Mutability::Immutable), [b.get(block)]);
            let cases = [Case::new([Pattern::tag(BIGINT_TAG)], bytes)];
            let checked = b.switch(b.get(block), cases, Some(b.invalid("expected an ibig")));
            b.let_in(block, value, checked)
        }
    }
}
