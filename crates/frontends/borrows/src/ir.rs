//! The IR: structured statements over places.

use std::ops::RangeInclusive;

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
    pub(crate) locals: Arena<Local, Variable>,
    /// The first is the body.
    pub(crate) blocks: Arena<Label, Block>,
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

/// A local, a field of a place, or what a place points to. A place is valid only in the body that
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

/// An input of an operation. The places of all an operation's operands are made accessible, by
/// ending conflicting loans, before any operand is evaluated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Operand {
    /// A copy of a place's value. The value must hold no mutable reference.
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
    /// A variant and its fields: of a tuple, a struct, an enum, an option or a box.
    Aggregate(u32, Vec<Operand>),
    /// The index of a place's variant, as an `isize`.
    Discriminant(Place),
    /// An operation.
    Unary(Unary, Operand),
    /// An operation.
    Binary(Binary, Operand, Operand),
    /// A scalar as one of another type, wrapped to fit.
    Cast(Operand),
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
    /// A scalar, as Rust's `Display` shows it.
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
    /// Exchanges the values of two places, as if through mutable borrows.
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

impl Program {
    /// How many variants `ty` has.
    pub(crate) fn variants(&self, ty: &Type) -> u32 {
        match ty {
            Type::Tuple(_) | Type::Box(_) => 1,
            Type::Option(_) => 2,
            Type::Data(id, _) => self.data.get(*id).map_or(0, |data| data.variants.len() as u32),
            _ => 0,
        }
    }

    /// The form of a variant of `ty`, if it has that one.
    pub(crate) fn form(&self, ty: &Type, variant: u32) -> Option<Form> {
        let fields = match ty {
            _ if variant >= self.variants(ty) => return None,
            Type::Box(_) => return Some(Form::Box),
            Type::Data(id, _) => self.data[*id].variants[variant as usize].fields.len() as u32,
            Type::Option(_) => variant,
            _ => ty.parts().len() as u32,
        };
        Some(Form::Variant { variant, fields })
    }

    /// The type of what `projection` leads to from a place of type `ty`, if it leads anywhere.
    pub(crate) fn project(&self, ty: &Type, projection: Projection) -> Option<Type> {
        match (projection, ty) {
            (Projection::Deref, Type::Ref(.., target)) => Some(Type::clone(target)),
            (Projection::Deref, _) => None,
            (Projection::Field(step), _) => {
                let fits = self.form(ty, step.form.variant()) == Some(step.form);
                fits.then(|| self.field_type(ty, step))
            }
        }
    }

    /// The type of a field that `ty` has.
    pub(crate) fn field_type(&self, ty: &Type, step: Step) -> Type {
        match (ty, step.form) {
            (Type::Data(id, args), Form::Variant { variant, .. }) => {
                self.data[*id].variants[variant as usize].fields[step.index as usize]
                    .1
                    .substitute(args)
            }
            _ => ty.parts()[step.index as usize].clone(),
        }
    }
}

impl Form {
    pub(crate) const UNIT: Self = Self::Variant { variant: 0, fields: 0 };
    /// That of an option which has a value.
    pub(crate) const SOME: Self = Self::Variant { variant: 1, fields: 1 };

    /// That of a tuple with these fields.
    pub(crate) fn tuple(fields: &[Type]) -> Self {
        Self::Variant { variant: 0, fields: fields.len() as u32 }
    }

    pub(crate) fn variant(self) -> u32 {
        if let Self::Variant { variant, .. } = self { variant } else { 0 }
    }

    pub(crate) fn fields(self) -> u32 {
        if let Self::Variant { fields, .. } = self { fields } else { 1 }
    }

    pub(crate) fn steps(self) -> impl Iterator<Item = Step> {
        (0..self.fields()).map(move |index| Step { form: self, index })
    }
}

impl Function {
    pub(crate) fn body() -> Label {
        Label(0)
    }

    /// Each local that gets a two-phase borrow, with the place that is borrowed.
    pub(crate) fn reservations(&self) -> impl Iterator<Item = (Local, &Place)> {
        let statements = self.blocks.iter().flat_map(|(_, block)| &block.statements);
        statements.filter_map(|(statement, _)| match statement {
            Statement::Assign(to, Rvalue::Borrow(Borrow::TwoPhase, from)) => Some((to.local, from)),
            _ => None,
        })
    }

    pub(crate) fn params(&self) -> impl Iterator<Item = Local> + use<> {
        (1..=self.signature.params.len() as u32).map(Local)
    }
}

impl Statement {
    /// The blocks that it runs.
    pub(crate) fn blocks(&self) -> SmallVec<[Label; 2]> {
        match self {
            Self::Switch(_, arms, otherwise) => {
                arms.iter().map(|arm| arm.1).chain(*otherwise).collect()
            }
            Self::Block(label) | Self::Loop(label) => smallvec::smallvec![*label],
            _ => SmallVec::new(),
        }
    }

    /// Its operands.
    pub(crate) fn operands(&self) -> SmallVec<[&Operand; 2]> {
        use Rvalue::{Aggregate, Binary, Cast, Promote, Unary, Use};
        match self {
            Self::Assign(_, Use(one) | Promote(one) | Unary(_, one) | Cast(one)) => {
                smallvec::smallvec![one]
            }
            Self::Assign(_, Binary(_, left, right)) => [left, right].into(),
            Self::Assign(_, Aggregate(_, operands)) | Self::Call(.., operands) => {
                operands.iter().collect()
            }
            Self::Print(pieces) | Self::Panic(pieces) => {
                let values = pieces.iter().filter_map(|piece| match piece {
                    Piece::Value(operand) => Some(operand),
                    Piece::Text(_) => None,
                });
                values.collect()
            }
            _ => SmallVec::new(),
        }
    }
}
