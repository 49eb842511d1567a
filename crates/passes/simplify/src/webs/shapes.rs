//! What can be read from a value, and the values for which all of that is at hand.

use midspan_base::{Boxed, Elements, Hint, Kind, Literal, Prim, Shape};
use midspan_flambda::{Binding, Code, Function, Op, Program, Simple, Static, Var, boxed_literal};

use crate::parts::Parts;

/// One thing that can be read from a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    /// What a branch sees: the int itself, or 1 for an object.
    AsInt,
    Is(Shape),
    Tag,
    Field(usize),
    Float(usize),
    Number(Boxed),
    /// Which function it is a closure of.
    Code,
    Slot(Code, usize),
}

impl Part {
    /// The part that `binding` reads from its first operand.
    pub(super) fn read_by(binding: &Binding) -> Option<Self> {
        let index = || match binding.args[1] {
            Simple::Literal(Literal::Int(index)) => usize::try_from(index).ok(),
            _ => None,
        };
        Some(match binding.op {
            Op::Prim(Prim::Is(shape)) => Self::Is(shape),
            Op::Prim(Prim::Tag) => Self::Tag,
            Op::Prim(Prim::Field(index, _)) => Self::Field(index as usize),
            Op::Prim(Prim::Get(Elements::Values, _)) => Self::Field(index()?),
            Op::Prim(Prim::Get(Elements::Floats, _)) => Self::Float(index()?),
            Op::Prim(Prim::Unbox(boxed)) => Self::Number(boxed),
            Op::HasCode(_) => Self::Code,
            Op::Slot(code, slot) => Self::Slot(code, slot as usize),
            _ => return None,
        })
    }

    /// All that an object of numbers is made from, if `parts` describes one.
    pub(super) fn all_of(parts: Parts) -> Option<Vec<(Self, Kind)>> {
        match parts {
            Parts::Boxed(boxed) => Some(vec![(Self::Number(boxed), boxed.kind())]),
            Parts::Floats(count) => {
                Some((0..count).map(|at| (Self::Float(at), Kind::F64)).collect())
            }
            Parts::Block(..) => None,
        }
    }
}

/// A value whose parts are known.
#[derive(Clone, Copy)]
pub(super) enum Shown<'a> {
    Int(Simple),
    /// An immutable object, and the operands that it is made from.
    Object(Parts, &'a [Simple]),
    Closure(Code, &'a [Simple]),
    StaticNumber(Boxed, i64),
    StaticFloats(&'a [u64]),
    /// A box whose number has yet to be loaded.
    Box(Boxed, Var),
}

/// Where a part comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Operand(Simple),
    Unboxing(Boxed, Var),
}

impl<'a> Shown<'a> {
    pub(super) fn made_by(program: &Program, binding: &'a Binding) -> Option<Self> {
        match binding.op {
            Op::Closures(group) => match program[group].members[..] {
                [only] => Some(Self::Closure(only, &binding.args)),
                _ => None,
            },
            _ => Some(Self::Object(Parts::made_by(binding)?, &binding.args)),
        }
    }

    /// What a constant or a hint tells of `value`.
    pub(super) fn evident(
        program: &'a Program,
        function: &Function,
        value: Simple,
    ) -> Option<Self> {
        Some(match value {
            _ if function.is_int(value) => Self::Int(value),
            Simple::Var(var) => match function[var].hint {
                Hint::Boxed(boxed) => Self::Box(boxed, var),
                _ => return None,
            },
            Simple::Symbol(symbol) => match &program[symbol] {
                Static::Block(tag, fields) => {
                    Self::Object(Parts::Block(*tag, fields.len()), fields)
                }
                &Static::Boxed(boxed, bits) => Self::StaticNumber(boxed, bits),
                Static::Floats(all) => Self::StaticFloats(all),
                &Static::Closure(code) => Self::Closure(code, &[]),
                Static::Bytes(_) | Static::Cell | Static::Export(_) => return None,
            },
            Simple::Literal(_) => return None,
        })
    }

    /// The form of the object, unless it is an int or a closure.
    pub(super) fn parts(self) -> Option<Parts> {
        match self {
            Self::Object(parts, _) => Some(parts),
            Self::StaticNumber(boxed, _) | Self::Box(boxed, _) => Some(Parts::Boxed(boxed)),
            Self::StaticFloats(all) => Some(Parts::Floats(all.len())),
            Self::Int(_) | Self::Closure(..) => None,
        }
    }

    fn shape(self) -> Shape {
        match (self, self.parts()) {
            (_, Some(Parts::Block(..))) => Shape::Block,
            (_, Some(Parts::Floats(_))) => Shape::Floats,
            (_, Some(Parts::Boxed(boxed))) => boxed.shape(),
            (Self::Int(_), None) => Shape::Int,
            (_, None) => Shape::Closure,
        }
    }

    /// Its `part`, unless to read that is undefined behaviour. A closure's code is given as its
    /// index among `codes`.
    pub(super) fn part(self, part: Part, codes: &[Code]) -> Option<Source> {
        Some(Source::Operand(match (self, part) {
            (Self::Int(int), Part::AsInt) => int,
            (_, Part::AsInt) => Simple::int(1),
            (_, Part::Is(shape)) => Simple::Literal(Literal::bool(self.shape() == shape)),
            (Self::Object(Parts::Block(tag, _), _), Part::Tag) => Simple::int(tag.0.into()),
            (Self::Object(Parts::Block(..), all), Part::Field(at))
            | (Self::Object(Parts::Floats(_), all), Part::Float(at)) => *all.get(at)?,
            (Self::StaticFloats(all), Part::Float(at)) => {
                Simple::Literal(Literal::F64(*all.get(at)?))
            }
            (_, Part::Number(boxed)) if self.shape() == boxed.shape() => match self {
                Self::Object(_, number) => number[0],
                Self::StaticNumber(_, bits) => Simple::Literal(boxed_literal(boxed, bits)),
                Self::Box(_, var) => return Some(Source::Unboxing(boxed, var)),
                _ => return None,
            },
            (Self::Closure(code, _), Part::Code) => selector(codes, code),
            (Self::Closure(code, captures), Part::Slot(of, at)) if code == of => captures[at],
            _ => return None,
        }))
    }
}

/// The int that stands for `code` among `codes`.
pub(super) fn selector(codes: &[Code], code: Code) -> Simple {
    Simple::int(codes.iter().position(|&it| it == code).map_or(-1, |at| at as i64))
}

/// What is passed for a part that a value does not have.
pub(super) fn padding(kind: Kind) -> Simple {
    Simple::Literal(match kind {
        Kind::I32 => Literal::I32(0),
        Kind::I64 => Literal::I64(0),
        Kind::F64 => Literal::F64(0),
        Kind::Value | Kind::Region => Literal::UNIT,
    })
}
