//! Typed bodies. Every dereference, borrow and coercion is explicit, and Rust's sugar is gone.
//!
//! In a finished body, types are normalised and have no unknowns. Their lifetimes mean nothing,
//! apart from those that pointers and closures bind, and those that the user wrote: in an
//! annotation, or among the generic arguments of a call or a constant.

use std::ops::RangeInclusive;
use std::sync::Arc;

use midspan::Span;
use midspan::borrows::{Binary, Borrow, Unary};
use midspan::lambda::Mutability;
use rustc_hash::FxHashMap;

use crate::ids::{ClosureId, FnId, OpaqueId, Table, Target, VarId};
use crate::types::{Calling, Ty};

pub(crate) struct Body {
    /// Those of its closures too.
    pub(crate) vars: Table<VarId, Var>,
    pub(crate) code: Code,
    pub(crate) closures: FxHashMap<ClosureId, Code>,
    /// The type behind each `impl Trait` in the result.
    pub(crate) hidden: Vec<(OpaqueId, Ty)>,
}

/// The parameters and the body of a function or a closure.
pub(crate) struct Code {
    pub(crate) params: Vec<Pattern>,
    pub(crate) expr: Expr,
    /// Where its variables go out of scope.
    pub(crate) end: Span,
}

pub(crate) struct Var {
    /// `None` if the reader made it up.
    pub(crate) name: Option<String>,
    pub(crate) mutability: Mutability,
    pub(crate) ty: Ty,
    pub(crate) span: Span,
}

/// What the body of a closure says about its type.
pub(crate) struct Closure {
    /// The function that it is written in.
    pub(crate) owner: FnId,
    pub(crate) calling: Calling,
    /// None is a prefix of another.
    pub(crate) captures: Vec<Capture>,
    pub(crate) span: Span,
}

/// A place that a closure holds, or holds a reference to.
#[derive(Clone)]
pub(crate) struct Capture {
    pub(crate) var: VarId,
    pub(crate) path: Vec<Step>,
    /// The type of the place.
    pub(crate) ty: Ty,
    /// `None` if it is captured by value.
    pub(crate) by: Option<Mutability>,
    /// The use that made it be captured in this way.
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    /// Of a struct or a tuple.
    Field(u32),
    Deref,
}

pub(crate) struct Expr {
    pub(crate) kind: Box<Kind>,
    pub(crate) ty: Ty,
    pub(crate) span: Span,
}

/// `Var`, `Field`, `Deref`, `Index` and `Range` are places. Where a place is needed, any other
/// expression is put in a temporary, which lives to the end of the enclosing statement, condition,
/// guard, arm or body of a loop, a branch or a function.
pub(crate) enum Kind {
    /// An integer, a `bool` or a `char`.
    Scalar(i128),
    /// A `&'static str`, a `&'static [u8]` or a `&'static [u8; N]`.
    Bytes(Arc<[u8]>),
    /// The value of a constant parameter, which is this type.
    Generic(Ty),
    /// The value of a constant, which may be a trait's.
    Constant(FnId, Vec<Ty>),
    /// The only value of the type of a function's or a constructor's name.
    Name,
    Var(VarId),
    /// Of a struct or a tuple.
    Field(Expr, u32),
    /// Of a reference or a box.
    Deref(Expr),
    /// An element of an array or a slice, at a `usize`.
    Index(Expr, Expr),
    /// The elements of an array or a slice from one `usize` up to another. By default they are 0
    /// and the length.
    Range(Expr, Option<Expr>, Option<Expr>),
    Borrow(Borrow, Expr),
    /// A value whose temporary lives to the end of the block of the enclosing `let`.
    Extended(Expr),
    /// A value, and the type that is written for it.
    Annotated(Expr, Ty),
    /// A variant of a struct, an enum or a tuple, its fields in the order of evaluation, and the
    /// place that the other fields come from. An array is variant 0 and its elements.
    Aggregate(u32, Vec<(u32, Expr)>, Option<Expr>),
    /// An array of copies.
    Repeat(Expr),
    Closure(ClosureId),
    /// A call of a function, which may be a trait's, with all its generic arguments.
    Call(FnId, Vec<Ty>, Vec<Expr>),
    /// A call of a closure, a pointer, a name or another value with one of the `Fn` traits. The
    /// callee is not borrowed yet.
    Apply(Calling, Expr, Vec<Expr>),
    /// Of a scalar.
    Unary(Unary, Expr),
    /// Of scalars.
    Binary(Binary, Expr, Expr),
    /// From a scalar, or from an enum without fields, to a scalar.
    Cast(Expr),
    /// From a reference to an array or a box of one, to the same of a slice.
    Unsize(Expr),
    /// From a name, or a closure that captures nothing, to a pointer.
    Reify(Expr),
    /// From `!` to any type.
    Absurd(Expr),
    /// A place and a value. The value is evaluated first.
    Assign(Expr, Expr),
    /// As `Assign`, of scalars.
    Update(Binary, Expr, Expr),
    /// Statements, a value, and where the block's variables go out of scope.
    Block(Option<Target>, Vec<Stmt>, Option<Expr>, Span),
    If(Expr, Expr, Expr),
    Match(Expr, Vec<Arm>),
    /// The same as a match with a last arm `_`, as `if let` and `while let` are.
    IfLet(Expr, Arm, Expr),
    Loop(Target, Expr),
    Break(Target, Option<Expr>),
    Continue(Target),
    /// Leaves the innermost closure, or else the function.
    Return(Expr),
    /// Writes text, scalars and `&str`s. Every value is evaluated before anything is written.
    Print(Vec<Part>),
    Panic(Vec<Part>),
}

pub(crate) enum Part {
    Text(String),
    Value(Expr),
}

pub(crate) enum Stmt {
    Expr(Expr),
    Let(Let),
}

pub(crate) struct Let {
    pub(crate) pattern: Pattern,
    /// The written type, if it names a lifetime.
    pub(crate) annotation: Option<Ty>,
    pub(crate) value: Option<Expr>,
    /// What happens if the value does not match. It diverges.
    pub(crate) otherwise: Option<Expr>,
}

pub(crate) struct Arm {
    pub(crate) pattern: Pattern,
    pub(crate) guard: Option<Expr>,
    pub(crate) body: Expr,
}

pub(crate) struct Pattern {
    pub(crate) shape: Shape,
    /// The type of what it matches.
    pub(crate) ty: Ty,
    pub(crate) span: Span,
}

pub(crate) enum Shape {
    Any,
    /// Binds by value, or else by reference. What is bound may have to match a pattern too.
    Bind(VarId, Option<Mutability>, Option<Box<Pattern>>),
    /// Of a reference.
    Deref(Box<Pattern>),
    /// A variant of a struct, an enum or a tuple, and some of its fields.
    Variant(u32, Vec<(u32, Pattern)>),
    /// Scalars. It lies within the type's range.
    Range(RangeInclusive<i128>),
    /// Of an array, a slice or a `str`: the first elements, the rest if there may be any, and the
    /// last elements.
    Elements(Vec<Pattern>, Option<Box<Pattern>>, Vec<Pattern>),
    Or(Vec<Pattern>),
}

impl Expr {
    pub(crate) fn new(kind: Kind, ty: impl Into<Ty>, span: Span) -> Self {
        Self { kind: Box::new(kind), ty: ty.into(), span }
    }

    pub(crate) fn unit(span: Span) -> Self {
        Self::new(Kind::Aggregate(0, Vec::new(), None), Ty::unit(), span)
    }

    pub(crate) fn is_place(&self) -> bool {
        use Kind::{Deref, Field, Index, Range, Var};
        matches!(*self.kind, Var(_) | Field(..) | Deref(_) | Index(..) | Range(..))
    }
}

impl Kind {
    /// The expressions directly inside it, in the order that they are written in. The code of a
    /// closure is not among them.
    pub(crate) fn children(&mut self) -> Vec<&mut Expr> {
        fn of_arm(arm: &mut Arm) -> impl Iterator<Item = &mut Expr> {
            arm.guard.iter_mut().chain([&mut arm.body])
        }
        match self {
            Self::Scalar(_) | Self::Bytes(_) | Self::Generic(_) | Self::Constant(..) => Vec::new(),
            Self::Name | Self::Var(_) | Self::Closure(_) | Self::Continue(_) => Vec::new(),
            Self::Field(one, _) | Self::Deref(one) | Self::Borrow(_, one) => vec![one],
            Self::Extended(one) | Self::Repeat(one) | Self::Unary(_, one) => vec![one],
            Self::Cast(one) | Self::Unsize(one) | Self::Reify(one) | Self::Absurd(one) => vec![one],
            Self::Loop(_, one) | Self::Return(one) | Self::Annotated(one, _) => vec![one],
            Self::Index(a, b) | Self::Binary(_, a, b) => vec![a, b],
            Self::Assign(a, b) | Self::Update(_, a, b) => vec![a, b],
            Self::Range(base, start, end) => [base].into_iter().chain(start).chain(end).collect(),
            Self::Aggregate(_, fields, rest) => {
                fields.iter_mut().map(|(_, field)| field).chain(rest).collect()
            }
            Self::Call(_, _, args) => args.iter_mut().collect(),
            Self::Apply(_, callee, args) => [callee].into_iter().chain(args).collect(),
            Self::Block(_, stmts, value, _) => {
                let parts = stmts.iter_mut().flat_map(|stmt| match stmt {
                    Stmt::Expr(expr) => [Some(expr), None],
                    Stmt::Let(it) => [it.value.as_mut(), it.otherwise.as_mut()],
                });
                parts.flatten().chain(value).collect()
            }
            Self::If(test, yes, no) => vec![test, yes, no],
            Self::Match(subject, arms) => {
                [subject].into_iter().chain(arms.iter_mut().flat_map(of_arm)).collect()
            }
            Self::IfLet(subject, arm, no) => {
                [subject].into_iter().chain(of_arm(arm)).chain([no]).collect()
            }
            Self::Break(_, value) => value.iter_mut().collect(),
            Self::Print(parts) | Self::Panic(parts) => {
                let values = parts.iter_mut().filter_map(|part| match part {
                    Part::Value(value) => Some(value),
                    Part::Text(_) => None,
                });
                values.collect()
            }
        }
    }
}

impl Pattern {
    /// The patterns directly inside it.
    pub(crate) fn parts(&self) -> Vec<&Self> {
        match &self.shape {
            Shape::Any | Shape::Range(_) | Shape::Bind(.., None) => Vec::new(),
            Shape::Bind(.., Some(inner)) | Shape::Deref(inner) => vec![inner],
            Shape::Variant(_, fields) => fields.iter().map(|(_, field)| field).collect(),
            Shape::Elements(first, rest, last) => {
                first.iter().chain(rest.as_deref()).chain(last).collect()
            }
            Shape::Or(cases) => cases.iter().collect(),
        }
    }

    /// The variables that it binds, once for each alternative.
    pub(crate) fn vars(&self) -> impl Iterator<Item = VarId> {
        self.walk()
            .filter_map(|it| if let Shape::Bind(var, ..) = it.shape { Some(var) } else { None })
    }

    /// This pattern and all those inside it, outer ones first.
    pub(crate) fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|it| pending.extend(it.parts().into_iter().rev()))
        })
    }
}
