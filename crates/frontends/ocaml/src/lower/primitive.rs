//! Translates OCaml's primitives. Some of them check their operands and raise. Midspan's primitives
//! never do, so those checks are written out here.

use midspan::lambda::{
    Boxed, Builder, Comparison, Expr, Hint, IntOp, IntType, Literal, Mutability, NumType, Prim,
    Shape, Tag,
};

use super::hot::Hot;
use super::operands::Atom;
use super::{Lowering, Result, atomics, bigarray, casts, coerce, effects, layout};
use crate::dump::{Action, Primitive, Repr, TermId};
use crate::predef::{Helper, Predefined, compare_ints, on_ints};

impl Lowering<'_, '_> {
    /// The parser has checked the number of `operands`.
    pub(super) fn primitive(
        &mut self,
        b: &Builder,
        primitive: &Primitive<'_>,
        operands: &[TermId],
        want: Repr,
    ) -> Result<Expr> {
        let takes = |index| primitive.takes(index);
        let (prelude, result) = match primitive.action {
            Action::Raise => {
                let exception = self.value(operands[0])?;
                return Ok(self.raise(b, exception));
            }
            Action::External(name) if let Some(hot) = Hot::of(name, operands.len()) => {
                let (prelude, atoms) = self.atoms(b, operands, takes)?;
                (prelude, hot.call(b, name, &atoms))
            }
            Action::Unsupported(name)
                if let Some(Ok(stub)) = self.stubs.get(name)
                    && stub.params.len() == operands.len() =>
            {
                return self.call_stub(b, stub, operands, want);
            }
            Action::And | Action::Or => {
                let (left, right) = (self.value(operands[0])?, self.value(operands[1])?);
                let result = match primitive.action {
                    Action::And => b.if_else(left, right, b.int(0)),
                    _ => b.if_else(left, b.int(1), right),
                };
                return Ok(coerce(b, result, Repr::Value, want));
            }
            Action::Prim(Prim::MakeBlock(Tag(0), Mutability::Mutable) | Prim::MakeFloats(_))
            | Action::MakeGenericArray
                if operands.is_empty() =>
            {
                (Default::default(), self.predefined(b, Helper::EmptyArray.index()))
            }
            Action::Divide(ty, op) if self.is_nonzero(operands[1], takes(1)) => {
                let (prelude, operands) = self.operands(b, operands, takes)?;
                (prelude, b.prim(Prim::Int(ty, op), operands))
            }
            Action::Generic(access) if self.may_probe(access) => {
                let (prelude, atoms) = self.atoms(b, operands, takes)?;
                (prelude, casts::probe(b, access, &atoms))
            }
            Action::Effect(effect) => {
                let (prelude, atoms) = self.atoms(b, operands, takes)?;
                (prelude, effects::operate(b, effect, &atoms))
            }
            Action::Atomic(operation) => {
                let (prelude, atoms) = self.atoms(b, operands, takes)?;
                (prelude, atomics::operate(b, operation, atoms[0], &atoms[1..]))
            }
            Action::DomainState(operation) => {
                let (mut prelude, atoms) = self.atoms(b, operands, takes)?;
                let state = self.predefined(b, Helper::DomainState.index());
                let state = Atom::Var(prelude.hold(b, state, Repr::Value));
                (prelude, atomics::operate(b, operation, state, &atoms))
            }
            Action::Checked(_)
            | Action::Divide(..)
            | Action::OffsetRef(_)
            | Action::OrderFloats
            | Action::Bigarray(_)
            | Action::MakeGenericArray => {
                let (prelude, atoms) = self.atoms(b, operands, takes)?;
                (prelude, self.reusing_operands(b, primitive.action, &atoms))
            }
            action => {
                let (prelude, operands) = self.operands(b, operands, takes)?;
                (prelude, self.using_operands_once(b, action, operands, primitive.gives))
            }
        };
        Ok(prelude.before(b, coerce(b, result, primitive.gives, want)))
    }

    fn is_nonzero(&mut self, term: TermId, repr: Repr) -> bool {
        matches!(self.as_atom(term, repr), Some(Atom::Literal(literal)) if literal.bits() != 0)
    }

    fn using_operands_once(
        &self,
        b: &Builder,
        action: Action<'_>,
        mut operands: Vec<Expr>,
        gives: Repr,
    ) -> Expr {
        let not = |truth| b.prim(Prim::Same, [truth, b.int(0)]);
        match action {
            Action::Prim(prim) | Action::Generic(prim) => b.prim(prim, operands),
            Action::Truncate(to) => midspan_numerics::truncate(b, operands[0], to),
            Action::FloatField(access, index) => {
                operands.insert(1, b.int(index.into()));
                b.prim(access, operands)
            }
            Action::Identity => operands[0],
            Action::Dimension(index) => bigarray::dimension(b, operands[0], index.into()),
            Action::Constant(int) if self.dump.watches_objects => {
                b.seq(casts::hidden(b, operands[0]), b.int(int))
            }
            Action::Constant(int) => b.seq(operands[0], b.int(int)),
            Action::Not => not(operands[0]),
            Action::NotSame => not(b.prim(Prim::Same, operands)),
            Action::Negate(ty) => b.prim(Prim::Int(ty, IntOp::Sub), [zero(b, ty), operands[0]]),
            Action::Offset(offset) => on_ints(b, IntOp::Add, operands[0], b.int(offset)),
            Action::CompareBytes(test) => {
                compare_ints(b, test, b.prim(Prim::BytesOrder, operands), b.int(0))
            }
            Action::CopyRecord(_) => self.using_operands_once(b, Action::COPY, operands, gives),
            Action::External(name) => b.host(name, operands, layout(gives, Hint::Any)),
            Action::Unsupported(name) => {
                let why = self
                    .stubs
                    .get(name)
                    .and_then(|it| it.as_ref().err())
                    .map(|it| format!(": {it}"));
                let fault = b.invalid(format!(
                    "the OCaml primitive {name} is not supported{}",
                    why.unwrap_or_default()
                ));
                operands.into_iter().rfold(fault, |rest, operand| b.seq(operand, rest))
            }
            _ => unreachable!("`primitive` sends this action elsewhere"),
        }
    }

    fn reusing_operands(&mut self, b: &Builder, action: Action<'_>, atoms: &[Atom]) -> Expr {
        let all = || atoms.iter().map(|atom| atom.get(b));
        match action {
            Action::Checked(access) => {
                let error = self.predefined(b, Helper::IndexError.index());
                let refuse = self.raise(b, error);
                b.if_else(in_bounds(b, access, atoms[0], atoms[1]), b.prim(access, all()), refuse)
            }
            Action::Divide(ty, op) => {
                let test = Prim::Compare(ty.as_num(), Comparison::Ne);
                let nonzero = b.prim(test, [atoms[1].get(b), zero(b, ty)]);
                let error = self.predefined(b, Predefined::DivisionByZero.index());
                let refuse = self.raise(b, error);
                b.if_else(nonzero, b.prim(Prim::Int(ty, op), all()), refuse)
            }
            Action::OffsetRef(offset) => {
                let old = b.prim(Prim::Field(0, Mutability::Mutable), all());
                let new = on_ints(b, IntOp::Add, old, b.int(offset));
                b.prim(Prim::SetField(0), [atoms[0].get(b), new])
            }
            Action::Bigarray(access) => self.bigarray(b, access, atoms),
            Action::OrderFloats => order_floats(b, atoms[0], atoms[1]),
            Action::MakeGenericArray => {
                let floats = all().map(|element| b.prim(Prim::Unbox(Boxed::F64), [element]));
                b.if_else(
                    b.prim(Prim::Is(Shape::BoxedF64), [atoms[0].get(b)]),
                    b.prim(Prim::MakeFloats(Mutability::Mutable), floats),
                    b.prim(Prim::MakeBlock(Tag(0), Mutability::Mutable), all()),
                )
            }
            _ => unreachable!("`primitive` sends this action elsewhere"),
        }
    }
}

fn zero(b: &Builder, ty: IntType) -> Expr {
    b.literal(Literal::integer(ty, 0))
}

/// Whether all that `access` touches at `index` is inside `container`.
fn in_bounds(b: &Builder, access: Prim, container: Atom, index: Atom) -> Expr {
    let (length, width) = match access {
        Prim::BytesGet(width) | Prim::BytesSet(width) => (Prim::BytesLength, width.bytes()),
        _ => (Prim::Length, 1),
    };
    let inside = |at| compare_ints(b, Comparison::ULt, at, b.prim(length, [container.get(b)]));
    let first = inside(index.get(b));
    if width == 1 {
        return first;
    }
    let last = on_ints(b, IntOp::Add, index.get(b), b.int(width as i64 - 1));
    b.if_else(first, inside(last), b.int(0))
}

fn order_floats(b: &Builder, x: Atom, y: Atom) -> Expr {
    let test = |comparison, left: Atom, right: Atom| {
        b.prim(Prim::Compare(NumType::F64, comparison), [left.get(b), right.get(b)])
    };
    // What is left is equal or has a NaN, the one float that differs from itself.
    let rest = on_ints(b, IntOp::Sub, test(Comparison::Eq, x, x), test(Comparison::Eq, y, y));
    let not_less = b.if_else(test(Comparison::Gt, x, y), b.int(1), rest);
    b.if_else(test(Comparison::Lt, x, y), b.int(-1), not_less)
}
