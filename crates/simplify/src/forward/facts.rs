//! What is known of a value. Most of it is read off the binding that defines it.

use midspan_base::{Boxed, Elements, Hint, Kind, Literal, Mutability, Prim, Shape, Tag};
use midspan_flambda::{
    Binding, Code, Cont, Op, Origin, Simple, Simples, Static, Symbol, Terminator, Unit, Var,
    boxed_literal,
};

use super::{Edge, Forward, Memory, Wanted};
use crate::instances::Known;
use crate::parts::Parts;
use crate::workers::{MAX_PARTS, passable};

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
    cell: Option<(Cont, Symbol)>,
    /// What the last branch on it showed, wherever the continuation dominates.
    pub(super) learnt: Option<(Cont, Learnt)>,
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

    fn holds_here<T>(&self, fact: Option<(Cont, T)>) -> Option<T> {
        fact.filter(|&(block, _)| self.tree.dominates(block, self.at.block)).map(|(_, fact)| fact)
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
        self.shape(value).is_some_and(|shape| shape != Shape::Int)
    }

    /// Whether `value` is the result of a test, and so 0 or 1.
    pub(super) fn is_test(&self, value: Simple) -> bool {
        let prim = self.defining_prim(value).map(|(prim, _)| prim);
        matches!(prim, Some(Prim::Compare(..) | Prim::Same | Prim::Is(_) | Prim::Overflows(..)))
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
            (Some(Op::MakeThunk), _) => Shape::Thunk,
            (_, Hint::Int) => Shape::Int,
            (_, Hint::Boxed(boxed)) => boxed.shape(),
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
            (_, Some(Binding { op: Op::Load(cell), .. })) => {
                let (tag, fields) = self.world.cells.get(cell)?.as_ref()?;
                Some((*tag, Mutability::Immutable, fields))
            }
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
            (Simple::Var(var), _) => self.facts[var].code,
            (_, Some(Static::Closure(code))) => Some(*code),
            _ => None,
        }
    }

    /// What another function can be told of `value`.
    pub(super) fn known(&self, value: Simple) -> Known {
        let Simple::Var(var) = value else { return Known::Global(value) };
        match (self.facts[var].code, self.holds_here(self.facts[var].cell)) {
            (Some(code), _) => Known::Closure(code),
            (_, Some(cell)) => Known::Global(Simple::Symbol(cell)),
            _ => Known::Nothing,
        }
    }
}

/// Values of the top level, which go in cells so that the functions that use them can be static.
impl Forward<'_, '_> {
    /// `value` as an operand: if it is the symbol of a cell, the cell's contents.
    pub(super) fn fetch(&mut self, value: Simple) -> Simple {
        match value {
            Simple::Symbol(cell) if self.world.program[cell].is_cell() => {
                self.load(cell, Wanted::plain(Kind::Value, Origin::NONE))
            }
            _ => value,
        }
    }

    pub(super) fn load(&mut self, cell: Symbol, wanted: Wanted) -> Simple {
        let is_own = self.world.cells.contains_key(&cell);
        let mut memory = if is_own { Memory::default() } else { self.at.memory };
        if let Static::Export(unit) = self.world.program[cell] {
            if let Some(&export) = self.world.exports.get(&unit) {
                return self.fetch(export);
            }
            self.world.loaded_early.insert(unit);
            memory = Memory::default();
        }
        let value = self.share(Op::Load(cell), Simples::new(), memory, wanted);
        if let Some(var) = value.as_var().filter(|_| is_own) {
            self.facts[var].cell.get_or_insert((self.at.block, cell));
        }
        value
    }

    /// Whether a value here may go in a cell, given that this point runs at most once.
    pub(super) fn can_publish(&self) -> bool {
        self.at.region.is_none() && self.out.region.is_none()
    }

    /// `value` as a constant or a cell, and likewise its fields if it is a known block.
    pub(super) fn publish(&mut self, value: Simple) -> Simple {
        let Simple::Var(var) = value else { return value };
        if let Some(cell) = self.holds_here(self.facts[var].cell) {
            return Simple::Symbol(cell);
        }
        let block = self.block_of(value).filter(|&(_, how, _)| how == Mutability::Immutable);
        let contents = block.map(|(tag, _, fields)| (tag, fields.to_vec())).map(|(tag, fields)| {
            (
                tag,
                midspan_base::descend(|| {
                    fields.into_iter().map(|field| self.publish(field)).collect()
                }),
            )
        });
        let (cell, memory) = (self.world.program.statics.alloc(Static::Cell), self.at.memory);
        self.world.cells.insert(cell, contents);
        self.emit(
            Op::Store(cell),
            Simples::from_slice(&[value]),
            Wanted::plain(Kind::Value, Origin::NONE),
        );
        self.at.memory = memory;
        self.facts[var].cell = Some((self.at.block, cell));
        self.computed.insert(
            (Op::Load(cell), Simple::UNIT, Simple::UNIT, Memory::default()),
            (self.at.block, value),
        );
        Simple::Symbol(cell)
    }

    /// Ends the initialiser of `unit`, and tells later units what it exports.
    pub(super) fn export(&mut self, unit: Unit, returns: Vec<Edge>) {
        let Some(mut results) =
            self.merge(returns, &[Wanted::plain(Kind::Value, Origin::NONE).info])
        else {
            return;
        };
        if !self.world.exports.contains_key(&unit.name) && self.can_publish() {
            let export = self.publish(results[0]);
            self.world.exports.insert(unit.name, export);
            if !unit.is_exported && !self.world.loaded_early.contains(&unit.name) {
                results[0] = Simple::UNIT;
            }
        }
        self.end(Terminator::Return(results));
    }
}
