//! Typed bodies. Every dereference and borrow is explicit, and Rust's sugar is gone.

use std::ops::{Range, RangeInclusive};

use midspan::Span;
use midspan::borrows::{Binary, Borrow, Unary};
use midspan::lambda::Mutability;

use crate::ids::FunctionId;
use crate::ty::{Head, Inference, Ty};

/// The index of a variable in its [`Body`].
pub(crate) type VarId = usize;

/// A loop or a labelled block of a body.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Target(pub(crate) usize);

pub(crate) struct Body {
    /// It has no unknown left.
    pub(crate) types: Inference,
    /// The parameters come first.
    pub(crate) vars: Vec<Var>,
    pub(crate) expr: Expr,
}

pub(crate) struct Var {
    /// `None` if the reader made it up.
    pub(crate) name: Option<String>,
    pub(crate) mutability: Mutability,
    pub(crate) ty: Ty,
    pub(crate) span: Span,
}

pub(crate) struct Expr {
    pub(crate) kind: Box<Kind>,
    pub(crate) ty: Ty,
    pub(crate) span: Span,
}

pub(crate) enum Kind {
    Scalar(i128),
    Var(VarId),
    Field(Expr, u32),
    Deref(Expr),
    Borrow(Borrow, Expr),
    /// A copy of a place, even if its type is only `Clone`.
    Clone(Expr),
    /// A variant, its fields in the order of evaluation, and where the other fields come from.
    Aggregate(u32, Vec<(u32, Expr)>, Option<Expr>),
    Call(FunctionId, Vec<Ty>, Vec<Expr>),
    Unary(Unary, Expr),
    Binary(Binary, Expr, Expr),
    Cast(Expr),
    Assign(Expr, Expr),
    Update(Binary, Expr, Expr),
    /// `mem::swap`.
    Swap(Expr, Expr),
    /// `mem::replace`.
    Replace(Expr, Expr),
    Block(Option<Target>, Vec<Stmt>, Option<Expr>),
    If(Expr, Expr, Expr),
    Match(Expr, Vec<Arm>),
    Loop(Target, Expr),
    Break(Target, Option<Expr>),
    Continue(Target),
    Return(Option<Expr>),
    Print(Message),
    Panic(Message),
    Unreachable,
}

pub(crate) enum Stmt {
    Expr(Expr),
    /// A pattern, its value, and what happens if that does not match.
    Let(Binder, Option<Expr>, Option<Expr>),
}

pub(crate) struct Arm {
    pub(crate) binder: Binder,
    pub(crate) guard: Option<Guard>,
    pub(crate) body: Expr,
}

pub(crate) struct Guard {
    pub(crate) condition: Expr,
    /// Whether it assigns or borrows mutably.
    pub(crate) writes: bool,
}

/// A whole pattern.
pub(crate) struct Binder {
    pub(crate) pattern: Pattern,
    pub(crate) vars: Range<VarId>,
    pub(crate) span: Span,
}

pub(crate) enum Pattern {
    Any,
    /// Binds by value, or else by reference.
    Bind(VarId, Option<Borrow>, Box<Pattern>),
    Deref(Box<Pattern>),
    /// A variant of a type that has so many, and some of its fields.
    Variant {
        index: u32,
        of: u32,
        fields: Vec<(u32, Pattern)>,
    },
    Range(RangeInclusive<i128>),
    Or(Vec<Pattern>),
}

#[derive(Default)]
pub(crate) struct Message {
    pub(crate) args: Vec<Expr>,
    pub(crate) parts: Vec<Part>,
}

#[derive(Clone)]
pub(crate) enum Part {
    Text(String),
    /// An argument, through `Display`.
    Show(usize),
    /// A label and an argument of a failed assertion, which are left out unless it is a scalar.
    Compared(&'static str, usize),
}

impl Expr {
    pub(crate) fn new(kind: Kind, ty: impl Into<Ty>, span: Span) -> Self {
        Self { kind: Box::new(kind), ty: ty.into(), span }
    }

    pub(crate) fn unit(span: Span) -> Self {
        Self::tuple([], span)
    }

    pub(crate) fn bool(value: bool, span: Span) -> Self {
        Self::new(Kind::Scalar(value.into()), Head::Bool, span)
    }

    pub(crate) fn variant(
        index: u32,
        fields: impl IntoIterator<Item = Self>,
        ty: Ty,
        span: Span,
    ) -> Self {
        Self::new(Kind::Aggregate(index, (0..).zip(fields).collect(), None), ty, span)
    }

    pub(crate) fn tuple(fields: impl Into<Vec<Self>>, span: Span) -> Self {
        let fields = fields.into();
        let ty = Ty::new(Head::Tuple, fields.iter().map(|field| field.ty.clone()));
        Self::variant(0, fields, ty, span)
    }

    pub(crate) fn block(statements: Vec<Stmt>, tail: Self, span: Span) -> Self {
        let ty = tail.ty.clone();
        Self::new(Kind::Block(None, statements, Some(tail)), ty, span)
    }

    pub(crate) fn panic(text: &str, span: Span) -> Self {
        let message = Message { args: Vec::new(), parts: vec![Part::Text(text.into())] };
        Self::new(Kind::Panic(message), Head::Never, span)
    }

    /// `if self { then } else { otherwise }`, of the type of `then`.
    pub(crate) fn choose(self, then: Self, otherwise: Self, span: Span) -> Self {
        let ty = then.ty.clone();
        Self::new(Kind::If(self, then, otherwise), ty, span)
    }

    pub(crate) fn binary(self, op: Binary, right: Self) -> Self {
        let ty = if op.compares() { Head::Bool.into() } else { self.ty.clone() };
        let span = self.span.to(right.span);
        Self::new(Kind::Binary(op, self, right), ty, span)
    }

    pub(crate) fn assign(self, value: Self) -> Self {
        let span = self.span.to(value.span);
        Self::new(Kind::Assign(self, value), Ty::unit(), span)
    }

    pub(crate) fn borrow(self, mutability: Mutability) -> Self {
        let (ty, span) = (self.ty.clone().reference(mutability), self.span);
        Self::new(Kind::Borrow(borrow(mutability), self), ty, span)
    }

    /// Its value, which is moved or copied out if it is a place.
    pub(crate) fn moved(self) -> Self {
        let span = self.span;
        if self.is_place() { Self::block(Vec::new(), self, span) } else { self }
    }

    pub(crate) fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub(crate) fn is_place(&self) -> bool {
        matches!(*self.kind, Kind::Var(_) | Kind::Field(..) | Kind::Deref(_))
    }
}

impl Pattern {
    pub(crate) fn bind(var: VarId, borrow: Option<Borrow>) -> Self {
        Self::Bind(var, borrow, Box::new(Self::Any))
    }

    /// The variable, if this is nothing more.
    pub(crate) fn as_var(&self) -> Option<VarId> {
        match self {
            Self::Bind(var, None, inner) if matches!(**inner, Self::Any) => Some(*var),
            _ => None,
        }
    }

    /// An arm that binds `vars`.
    pub(crate) fn arm(self, vars: Range<VarId>, body: Expr) -> Arm {
        Arm { binder: Binder { pattern: self, vars, span: body.span }, guard: None, body }
    }
}

pub(crate) fn borrow(mutability: Mutability) -> Borrow {
    if mutability == Mutability::Mutable { Borrow::Mutable } else { Borrow::Shared }
}

/// What a `mut` that may be there says.
pub(crate) fn mutability<T>(keyword: Option<T>) -> Mutability {
    if keyword.is_some() { Mutability::Mutable } else { Mutability::Immutable }
}
