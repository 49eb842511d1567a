//! What is known of a value. Most of it is read off the binding that defines it.

use midspan_base::{Boxed, Elements, Hint, Literal, Mutability, Prim, Shape, Tag};
use midspan_flambda::{Binding, Code, Cont, Op, Simple, Static, Symbol, Var, boxed_literal};

use super::Forward;
use crate::known::Known;
use crate::parts::{MAX_PARTS, Parts, passable};
use crate::world::Contents;

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub(super) definition: Option<(Cont, u32)>,
    /// It is a closure of this code.
    pub(super) code: Option<Code>,
    /// It is a closure of the group that this variable's binding makes.
    pub(super) made_by: Option<Var>,
    /// It is a closure that its source uses once.
    pub(super) used_once: bool,
    /// A cell that holds it, wherever the continuation dominates.
    pub(super) cell: Option<(Cont, Symbol)>,
    /// What the last branch on it showed, wherever the continuation dominates.
    pub(super) learnt: Option<(Cont, Learnt)>,
    /// What a test or an operation has shown it to be, wherever the continuation dominates.
    shown: Option<(Cont, Shown)>,
}

#[derive(Clone, Copy)]
pub(super) enum Shown {
    /// It is not an int.
    Object,
    Shape(Shape),
    Code(Code),
}

#[derive(Clone, Copy)]
pub(super) enum Learnt {
    Is(i64),
    NotZero,
}

impl Forward<'_, '_> {
    pub(super) fn definition(&self, value: Simple) -> Option<&Binding> {
        let (block, index) = self.facts[value.as_var()?].definition?;
        Some(&self.out[block].bindings[index as usize])
    }

    pub(super) fn defining_prim(&self, value: Simple) -> Option<(Prim, &[Simple])> {
        match self.definition(value)? {
            Binding { op: Op::Prim(prim), args, .. } => Some((*prim, args)),
            _ => None,
        }
    }

    /// What `value` is made of, if a worker can take that: it is small, and is new on the heap or
    /// a constant block.
    pub(super) fn parts(&self, value: Simple) -> Option<(Parts, &[Simple])> {
        if let Some(Static::Block(tag, fields)) = self.data(value) {
            return (fields.len() <= MAX_PARTS)
                .then_some((Parts::Block(*tag, fields.len()), fields));
        }
        let binding = self.definition(value)?;
        Some((passable(binding)?, &binding.args))
    }

    pub(super) fn holds_here<T>(&self, fact: Option<(Cont, T)>) -> Option<T> {
        fact.filter(|&(block, _)| self.tree.dominates(block, self.at.block)).map(|(_, fact)| fact)
    }

    fn shown(&self, value: Simple) -> Option<Shown> {
        self.holds_here(self.facts[value.as_var()?].shown)
    }

    /// Notes what `value` is from here on, unless as much is known already.
    pub(super) fn show(&mut self, value: Simple, shown: Shown) {
        let is_news = matches!(
            (self.shown(value), shown),
            (None | Some(Shown::Object), _) | (_, Shown::Code(_))
        );
        if let Some(var) = value.as_var().filter(|_| is_news) {
            self.facts[var].shown = Some((self.at.block, shown));
        }
    }

    pub(super) fn literal(&self, value: Simple) -> Option<Literal> {
        match value {
            Simple::Literal(literal) => Some(literal),
            Simple::Var(var) => match self.holds_here(self.facts[var].learnt)? {
                Learnt::Is(number) => Some(Literal::Int(number)),
                Learnt::NotZero => None,
            },
            Simple::Symbol(_) => None,
        }
    }

    /// Whether `If` takes its first branch.
    pub(super) fn truth(&self, value: Simple) -> Option<bool> {
        let not_zero = || value.as_var().and_then(|var| self.holds_here(self.facts[var].learnt));
        match self.literal(value) {
            Some(literal) => Some(literal != Literal::UNIT),
            None => (self.is_object(value) || not_zero().is_some()).then_some(true),
        }
    }

    pub(super) fn is_object(&self, value: Simple) -> bool {
        self.shape(value).map_or_else(|| self.shown(value).is_some(), |shape| shape != Shape::Int)
    }

    /// Whether `value` is the result of a test, and so 0 or 1.
    pub(super) fn is_test(&self, value: Simple) -> bool {
        use Prim::{Compare, Is, Overflows, Same};
        let op = self.definition(value).map(|binding| binding.op);
        matches!(op, Some(Op::Prim(Compare(..) | Same | Is(_) | Overflows(..)) | Op::HasCode(_)))
    }

    pub(super) fn data(&self, value: Simple) -> Option<&Static> {
        if let Simple::Symbol(symbol) = value { Some(&self.world.program[symbol]) } else { None }
    }

    pub(super) fn shape(&self, value: Simple) -> Option<Shape> {
        if self.closure_code(value).is_some() {
            return Some(Shape::Closure);
        }
        let Simple::Var(var) = value else {
            return match self.data(value) {
                None => Some(Shape::Int),
                Some(Static::Block(..)) => Some(Shape::Block),
                Some(Static::Bytes(_)) => Some(Shape::Bytes),
                Some(Static::Floats(_)) => Some(Shape::Floats),
                Some(Static::Boxed(boxed, _)) => Some(boxed.shape()),
                Some(_) => None,
            };
        };
        Some(match (self.definition(value).map(|binding| binding.op), self.out[var].hint) {
            (Some(Op::Prim(Prim::MakeBlock(..) | Prim::NewArray(Elements::Values))), _) => {
                Shape::Block
            }
            (Some(Op::Prim(Prim::MakeFloats(_) | Prim::NewArray(Elements::Floats))), _) => {
                Shape::Floats
            }
            (Some(Op::Prim(Prim::NewBytes)), _) => Shape::Bytes,
            (Some(Op::Prim(Prim::Box(boxed))), _) => boxed.shape(),
            (Some(Op::MakeThunk(_)), _) => Shape::Thunk,
            (_, Hint::Int) => Shape::Int,
            (_, Hint::Boxed(boxed)) => boxed.shape(),
            _ if let Some(Shown::Shape(shape)) = self.shown(value) => shape,
            _ => return self.block_of(value).map(|_| Shape::Block),
        })
    }

    /// The tag, mutability and first fields of a block. A field must go through [`Forward::fetch`].
    pub(super) fn block_of(&self, value: Simple) -> Option<(Tag, Mutability, &[Simple])> {
        match (self.data(value), self.definition(value)) {
            (Some(Static::Block(tag, fields)), _) => Some((*tag, Mutability::Immutable, fields)),
            (_, Some(Binding { op: Op::Prim(Prim::MakeBlock(tag, how)), args, .. })) => {
                Some((*tag, *how, args))
            }
            (_, Some(Binding { op: Op::Load(cell), .. })) => match self.world.cells.get(cell)? {
                Contents::Block(tag, fields) => Some((*tag, Mutability::Immutable, fields)),
                Contents::Constant(_) | Contents::Unknown => None,
            },
            _ => None,
        }
    }

    pub(super) fn unboxed(&self, value: Simple, boxed: Boxed) -> Option<Simple> {
        match (self.data(value), self.defining_prim(value)) {
            (Some(&Static::Boxed(made, bits)), _) if made == boxed => {
                Some(Simple::Literal(boxed_literal(boxed, bits)))
            }
            (_, Some((Prim::Box(made), &[number]))) if made == boxed => Some(number),
            _ => None,
        }
    }

    pub(super) fn closure_code(&self, value: Simple) -> Option<Code> {
        match (value, self.data(value)) {
            _ if let Some(Shown::Code(code)) = self.shown(value) => Some(code),
            (Simple::Var(var), _) => self.facts[var].code,
            (_, Some(Static::Closure(code))) => Some(*code),
            _ => None,
        }
    }

    /// What another function can be told of `value`.
    pub(super) fn known(&self, value: Simple) -> Known {
        let Simple::Var(var) = value else { return Known::Global(value) };
        match (self.closure_code(value), self.holds_here(self.facts[var].cell)) {
            (Some(code), _) => Known::Closure(code),
            (_, Some(cell)) => Known::Global(Simple::Symbol(cell)),
            _ => Known::Nothing,
        }
    }
}
