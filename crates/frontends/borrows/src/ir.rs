//! The IR: structured statements over places.

use std::ops::RangeInclusive;
use std::sync::Arc;

use midspan_base::{Arena, Mutability, Name, Span, define_id, keywords};
use smallvec::SmallVec;

use crate::types::{Data, DataId, Signature, Type};

define_id! {
    /// A function of a program.
    pub struct FunctionId;
    /// A variable of a function.
    pub(crate) struct Local;
    /// A block of a function.
    pub struct Label;
}

impl Local {
    /// What the function returns. Its parameters are the next locals.
    pub(crate) const RESULT: Self = Self(0);
}

/// Well-typed functions and data types. `Display` prints them for people, in a form that may change.
#[derive(Debug)]
pub struct Program {
    pub(crate) data: Arena<DataId, Data>,
    pub(crate) functions: Arena<FunctionId, Function>,
    pub(crate) main: Option<FunctionId>,
}

impl Program {
    /// Whether the program has a `main`. Without one it can be translated, but not run.
    pub fn has_main(&self) -> bool {
        self.main.is_some()
    }
}

#[derive(Debug)]
pub(crate) struct Function {
    pub(crate) name: Name,
    pub(crate) span: Span,
    pub(crate) signature: Signature,
    pub(crate) role: Role,
    /// Whether only its first call runs it.
    pub(crate) is_constant: bool,
    pub(crate) locals: Arena<Local, Variable>,
    /// The first is the body.
    pub(crate) blocks: Arena<Label, Block>,
}

/// Whether a function is checked, and whether it can be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It is checked and can be run.
    Ordinary,
    /// It is checked, but never run, so only templates may call it. A front-end that compiles a
    /// generic function once for each use can have it checked once, as a template.
    Template,
    /// It has no body, and only templates may call it.
    Declared,
    /// It can be run, but its moves and borrows are not checked, and its lifetimes may be erased.
    /// It may move a value out of any place, and [allocate](Rvalue::Allocate) unset elements.
    Trusted,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub(crate) name: Option<Name>,
    pub(crate) ty: Type,
    pub(crate) mutability: Mutability,
    pub(crate) span: Span,
}

/// Statements, and the locals that die when they are left.
#[derive(Debug, Default)]
pub(crate) struct Block {
    /// In order.
    pub(crate) locals: Vec<Local>,
    pub(crate) statements: Vec<(Statement, Span)>,
    /// Where it ends.
    pub(crate) end: Span,
}

/// A local, a part of a place, or what a place points to. A place is valid only in the body that
/// made it.
#[derive(Clone, Debug)]
pub struct Place {
    pub(crate) local: Local,
    pub(crate) path: SmallVec<[Projection; 4]>,
    pub(crate) ty: Type,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Projection {
    Deref,
    Field(Step),
    /// The element at the index that a local holds. It is checked against the length.
    Index(Local),
    /// The elements between the indices that two locals hold. They are checked too.
    Range(Local, Local),
    /// An element of a sequence that is known to have at least so many.
    Element(Position, u32),
    /// All the elements but so many at the start and so many at the end.
    Rest(u32, u32),
}

/// Which element of an array or a slice a pattern means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    /// The one with so many before it.
    FromStart(u32),
    /// The one with so many after it.
    FromEnd(u32),
}

/// The way into one field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Step {
    pub(crate) form: Form,
    pub(crate) index: u32,
}

/// How a value with fields is put together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Form {
    Variant { variant: u32, fields: u32 },
    Box,
}

impl Place {
    /// Its type.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// The same place, with `span` as its position in error messages.
    #[must_use]
    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }
}

/// An input of an operation. Operands are evaluated from left to right.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Operand {
    /// A copy of a place's value, and of all that it owns. It must hold no mutable reference.
    Copy(Place),
    /// The value of a place, moved out. The place cannot be used again until it is assigned.
    Move(Place),
    /// An integer, a `bool` or a `char`.
    Constant(i128, Type),
}

impl Operand {
    /// Its type.
    pub fn ty(&self) -> &Type {
        match self {
            Self::Copy(place) | Self::Move(place) => &place.ty,
            Self::Constant(_, ty) => ty,
        }
    }
}

/// The ways to borrow a place. A borrow of what a reference refers to is a reborrow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Borrow {
    /// Others may read the place meanwhile.
    Shared,
    /// Nothing else may use it.
    Mutable,
    /// A borrow that is shared at first, and becomes mutable when it is moved. It must be assigned
    /// to a local of its own, which is neither a parameter nor the result. The only use of that
    /// local must be to move it as a whole.
    TwoPhase,
    /// A shared borrow that only keeps the place's variant, number or length from changing, as
    /// a guard of a `match` needs. Its only use must be a [`Statement::Mention`].
    Shallow,
}

/// Operations on one scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unary {
    /// Panics on overflow.
    Neg,
    /// Of an integer or a `bool`.
    Not,
}

keywords! {
    /// Operations on two scalars of the same type, except that a shift's count may be any integer.
    #[non_exhaustive]
    pub enum Binary {
        /// Panics on overflow.
        Add = "+",
        /// Panics on overflow.
        Sub = "-",
        /// Panics on overflow.
        Mul = "*",
        /// Panics on overflow, and for a divisor of 0.
        Div = "/",
        /// Panics when `Div` does.
        Rem = "%",
        /// The low bits of the sum.
        WrappingAdd = "wrapping_add",
        /// The low bits of the difference.
        WrappingSub = "wrapping_sub",
        /// The low bits of the product.
        WrappingMul = "wrapping_mul",
        /// Of integers or `bool`s.
        And = "&",
        /// Of integers or `bool`s.
        Or = "|",
        /// Of integers or `bool`s.
        Xor = "^",
        /// Panics unless the count is at least 0 and less than the type's width.
        Shl = "<<",
        /// Panics when `Shl` does. It keeps the sign.
        Shr = ">>",
        /// Equal.
        Eq = "==",
        /// Not equal.
        Ne = "!=",
        /// Less.
        Lt = "<",
        /// Less or equal.
        Le = "<=",
        /// Greater.
        Gt = ">",
        /// Greater or equal.
        Ge = ">=",
    }
}

impl Binary {
    /// Whether it gives a `bool`. Any other gives the type of its first operand.
    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

/// The right-hand side of an assignment. It has the type of the place that is assigned.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Rvalue {
    /// An operand as it is.
    Use(Operand),
    /// A reference to a place.
    Borrow(Borrow, Place),
    /// A shared reference to a value that lives for ever, as a promoted constant does.
    Promote(Operand),
    /// A variant and its fields: of a tuple, a struct, an enum, an option or a box. An array is
    /// variant 0 and its elements.
    Aggregate(u32, Vec<Operand>),
    /// The index of a place's variant, as an `isize`.
    Discriminant(Place),
    /// An operation.
    Unary(Unary, Operand),
    /// An operation.
    Binary(Binary, Operand, Operand),
    /// A scalar as one of another type, wrapped to fit. A `char` is made from a `u8`, or in a
    /// [trusted](Role::Trusted) function from a `u32` that is a valid one.
    Cast(Operand),
    /// The number of elements of an array or a slice, as a `usize`.
    Length(Place),
    /// An array whose elements are all copies of the operand.
    Repeat(Operand),
    /// A reference to an array, or a box of one, as a reference to a slice or a box of one.
    Unsize(Operand),
    /// A box of a slice of as many unset elements as a `usize` says. Only a
    /// [trusted](Role::Trusted) function may make one, and an element must be set before it is read.
    Allocate(Operand),
    /// A shared reference to a slice of `u8` that lives for ever.
    Bytes(Arc<[u8]>),
    /// A pointer to a function, with an argument for each type parameter.
    Function(FunctionId, Vec<Type>),
}

/// What an arm of a switch takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Test {
    /// A variant.
    Variant(u32),
    /// Scalars.
    Range(RangeInclusive<i128>),
}

/// A part of a message.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Piece {
    /// Text as it is.
    Text(String),
    /// A scalar, as Rust's `Display` shows it, or a reference to a slice of `u8`, as those bytes.
    Value(Operand),
}

/// A statement. Each block must be closed first, and then be run by exactly one statement.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Statement {
    /// Computes a value, and then stores it.
    Assign(Place, Rvalue),
    /// Calls a function, with an argument for each type parameter, and stores its result.
    Call(Place, FunctionId, Vec<Type>, Vec<Operand>),
    /// Calls the function that an operand points to, and stores its result.
    CallPointer(Place, Operand, Vec<Operand>),
    /// Requires the place's type to have the lifetimes that this type names. It runs no code.
    Ascribe(Place, Type),
    /// Keeps the borrows in the place's local alive until here, as Rust's `let _ = place` does. It
    /// reads nothing, so it conflicts with no borrow and the place need hold no value, but the
    /// indices in the place are checked.
    Mention(Place),
    /// Exchanges the values of two places, as if through mutable borrows, so they must be apart.
    Swap(Place, Place),
    /// Runs the block of the first arm that matches the place's value, or else the default block.
    ///
    /// The default is required unless the arms cover every value. A place may refer to the fields
    /// of an enum's variant only inside the arm for that variant. Neither rule is checked, and
    /// breaking either is the same as reaching [`Unreachable`](Self::Unreachable).
    Switch(Place, Vec<(Vec<Test>, Label)>, Option<Label>),
    /// Runs a block.
    Block(Label),
    /// Runs a block repeatedly. The block's locals go out of scope at the end of each iteration.
    Loop(Label),
    /// Leaves an enclosing block or loop.
    Break(Label),
    /// Starts the next round of an enclosing loop.
    Continue(Label),
    /// Returns what is in the result's place, as the end of the body does.
    Return,
    /// Writes to the output.
    Print(Vec<Piece>),
    /// Ends the program with a message.
    Panic(Vec<Piece>),
    /// Marks code that cannot be reached. If it is reached anyway, a concrete run stops, and a
    /// translated program has undefined behaviour.
    Unreachable,
}
