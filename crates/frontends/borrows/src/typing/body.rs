//! Checks the statements of one function.

use midspan_base::{Diagnostic, IdMap, Mutability, Span, descend};

use super::{Declarations, FOREIGN_BLOCK, FOREIGN_FUNCTION, Outcome, is_mutable, require};
use crate::ir::Function;
use crate::{
    Binary, Borrow, FunctionId, Integer, Label, Lifetime, Local, Operand, Place, Program, Rvalue,
    Statement, Test, Type, Unary,
};

pub(super) fn check(declarations: &Declarations<'_>, function: &Function) -> Outcome {
    require(function.blocks.len() > 0, "this function has no body", function.span)?;
    function.locals.iter().try_for_each(|(_, it)| declarations.well_formed(&it.ty, it.span))?;
    let [mut in_scope, mut is_reserved] =
        [(); 2].map(|()| IdMap::filled(function.locals.len(), false));
    in_scope[Local::RESULT] = true;
    let last_param = function.params().last().unwrap_or(Local::RESULT);
    for (local, borrowed) in function.reservations() {
        let is_free = local > last_param && is_reserved.get(local) == Some(&false);
        require(is_free, TWO_PHASE, borrowed.span)?;
        is_reserved[local] = true;
    }
    let blocks = IdMap::filled(function.blocks.len(), Progress::Unseen);
    let program = declarations.program;
    let mut checker = Checker { declarations, program, function, in_scope, is_reserved, blocks };
    checker.block(Function::body(), Progress::InBlock, function.span)?;
    let stray = checker.blocks.iter().find(|(_, progress)| **progress == Progress::Unseen);
    require(stray.is_none(), "this function has a block that no statement runs", function.span)
}

const TWO_PHASE: &str = "a two-phase borrow needs a local of its own, which is only moved";

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unseen,
    InBlock,
    InLoop,
    Done,
}

struct Checker<'a> {
    declarations: &'a Declarations<'a>,
    program: &'a Program,
    function: &'a Function,
    in_scope: IdMap<Local, bool>,
    /// Whether a local is for a two-phase borrow.
    is_reserved: IdMap<Local, bool>,
    blocks: IdMap<Label, Progress>,
}

impl Checker<'_> {
    fn block(&mut self, label: Label, progress: Progress, span: Span) -> Outcome {
        require(self.blocks.get(label).is_some(), FOREIGN_BLOCK, span)?;
        require(self.blocks[label] == Progress::Unseen, "a block is run from two places", span)?;
        let block = &self.function.blocks[label];
        self.blocks[label] = progress;
        block.locals.iter().for_each(|&local| self.in_scope[local] = true);
        for (statement, span) in &block.statements {
            statement
                .operands()
                .into_iter()
                .try_for_each(|operand| self.operand(operand, *span))?;
            self.statement(statement, *span)?;
            let progress = if matches!(statement, Statement::Loop(_)) {
                Progress::InLoop
            } else {
                Progress::InBlock
            };
            descend(|| {
                statement
                    .blocks()
                    .into_iter()
                    .try_for_each(|inner| self.block(inner, progress, *span))
            })?;
        }
        block.locals.iter().for_each(|&local| self.in_scope[local] = false);
        self.blocks[label] = Progress::Done;
        Ok(())
    }

    /// Checks that `place` is in scope, and is what it was in the body that made it.
    fn own_place(&self, place: &Place) -> Outcome {
        let in_scope = self.in_scope.get(place.local) == Some(&true);
        require(in_scope, "this local is not in scope", place.span)?;
        let whole = self.function.locals[place.local].ty.clone();
        let ty = place.path.iter().try_fold(whole, |ty, &it| self.program.project(&ty, it));
        require(ty.as_ref() == Some(&place.ty), "this place is of another body", place.span)
    }

    /// Checks a place that is used in a way that a two-phase borrow may not be.
    fn place(&self, place: &Place) -> Outcome {
        self.own_place(place)?;
        require(!self.is_reserved[place.local], TWO_PHASE, place.span)
    }

    fn operand(&self, operand: &Operand, span: Span) -> Outcome {
        match operand {
            Operand::Move(place) if place.path.is_empty() => self.own_place(place),
            Operand::Move(place) => self.place(place),
            Operand::Copy(place) => {
                self.place(place)?;
                require(is_copy(&place.ty), "a mutable reference cannot be copied", place.span)
            }
            Operand::Constant(number, ty) => {
                require(is_value_of(*number, ty), "no such constant", span)
            }
        }
    }

    fn agree(&self, expected: &Type, found: &Type, span: Span) -> Outcome {
        if expected.agrees_with(found) {
            return Ok(());
        }
        let [expected, found] = [expected, found].map(|ty| self.program.show_type(ty));
        Err(Diagnostic::new(format!("expected `{expected}`, found `{found}`"), span))
    }

    fn all_agree(
        &self,
        expected: impl Iterator<Item = Type>,
        found: &[Operand],
        span: Span,
    ) -> Outcome {
        let expected: Vec<_> = expected.collect();
        require(expected.len() == found.len(), "wrong number of operands", span)?;
        expected.iter().zip(found).try_for_each(|(ty, operand)| self.agree(ty, operand.ty(), span))
    }

    fn statement(&self, statement: &Statement, span: Span) -> Outcome {
        match statement {
            Statement::Assign(place, rvalue @ Rvalue::Borrow(Borrow::TwoPhase, _)) => {
                require(place.path.is_empty(), TWO_PHASE, span)?;
                self.own_place(place)?;
                self.rvalue(place, rvalue, span)
            }
            Statement::Assign(place, rvalue) => {
                self.place(place)?;
                self.rvalue(place, rvalue, span)
            }
            Statement::Call(place, callee, types, args) => {
                self.place(place)?;
                self.agree(&place.ty, &self.call(*callee, types, args, span)?, span)
            }
            Statement::Swap(left, right) => {
                [left, right].into_iter().try_for_each(|place| self.place(place))?;
                self.agree(&left.ty, &right.ty, span)
            }
            Statement::Switch(place, arms, _) => {
                self.place(place)?;
                let has_cases = !matches!(place.ty, Type::Ref(..) | Type::Param(_));
                require(has_cases, "a switch needs a scalar, or a type with variants", span)?;
                let fits = arms.iter().flat_map(|arm| &arm.0).all(|it| self.is_case(it, &place.ty));
                require(fits, "the place has no such case", span)
            }
            Statement::Break(label) => {
                let is_open =
                    matches!(self.blocks.get(*label), Some(Progress::InBlock | Progress::InLoop));
                require(is_open, "the block does not enclose this", span)
            }
            Statement::Continue(label) => require(
                self.blocks.get(*label) == Some(&Progress::InLoop),
                "no such loop encloses this",
                span,
            ),
            Statement::Print(_) | Statement::Panic(_) => {
                let are_scalars =
                    statement.operands().iter().all(|operand| operand.ty().scalar().is_some());
                require(are_scalars, "only a scalar can be shown", span)
            }
            Statement::Block(_)
            | Statement::Loop(_)
            | Statement::Return
            | Statement::Unreachable => Ok(()),
            _ => todo!(),
        }
    }

    /// The type of a call's result.
    fn call(
        &self,
        callee: FunctionId,
        types: &[Type],
        args: &[Operand],
        span: Span,
    ) -> Result<Type, Diagnostic> {
        require(self.program.functions.get(callee).is_some(), FOREIGN_FUNCTION, span)?;
        let signature = &self.program.functions[callee].signature;
        types.iter().try_for_each(|ty| self.declarations.well_formed(ty, span))?;
        super::arguments(types, super::arity(signature.types()), span)?;
        self.all_agree(signature.params.iter().map(|ty| ty.substitute(types)), args, span)?;
        Ok(signature.result.substitute(types))
    }

    fn is_case(&self, test: &Test, ty: &Type) -> bool {
        match test {
            Test::Variant(variant) => *variant < self.program.variants(ty),
            Test::Range(range) => ty.scalar().is_some_and(|integer| {
                [*range.start(), *range.end()].iter().all(|&end| integer.wrap(end) == end)
            }),
        }
    }

    fn rvalue(&self, to: &Place, rvalue: &Rvalue, span: Span) -> Outcome {
        let reference =
            |mutability, ty: &Type| Type::Ref(Lifetime::Erased, mutability, ty.clone().into());
        let found = match rvalue {
            Rvalue::Use(operand) => operand.ty().clone(),
            Rvalue::Borrow(borrow, place) => {
                self.place(place)?;
                let is_shared = *borrow == Borrow::Shared;
                reference(
                    if is_shared { Mutability::Immutable } else { Mutability::Mutable },
                    &place.ty,
                )
            }
            Rvalue::Promote(operand) => {
                require(is_copy(operand.ty()), "a mutable reference cannot be promoted", span)?;
                reference(Mutability::Immutable, operand.ty())
            }
            Rvalue::Aggregate(variant, operands) => {
                let form = self.program.form(&to.ty, *variant);
                let form =
                    form.ok_or_else(|| Diagnostic::new("the type has no such variant", span))?;
                return self.all_agree(
                    form.steps().map(|step| self.program.field_type(&to.ty, step)),
                    operands,
                    span,
                );
            }
            Rvalue::Discriminant(place) => {
                self.place(place)?;
                require(self.program.variants(&place.ty) > 0, "the place has no variants", span)?;
                Type::Int(Integer::Isize)
            }
            Rvalue::Cast(operand) => {
                return require(can_cast(operand.ty(), &to.ty), "no such cast", span);
            }
            Rvalue::Unary(op, operand) => {
                let fits =
                    matches!((op, operand.ty()), (_, Type::Int(_)) | (Unary::Not, Type::Bool));
                require(fits, "the operation does not take this type", span)?;
                operand.ty().clone()
            }
            Rvalue::Binary(op, left, right) => self.binary(*op, left.ty(), right.ty(), span)?,
            _ => todo!(),
        };
        self.agree(&to.ty, &found, span)
    }

    fn binary(
        &self,
        op: Binary,
        left: &Type,
        right: &Type,
        span: Span,
    ) -> Result<Type, Diagnostic> {
        let fits = match (op, left, right) {
            (Binary::Shl | Binary::Shr, ..) => {
                matches!((left, right), (Type::Int(_), Type::Int(_)))
            }
            (Binary::And | Binary::Or | Binary::Xor, Type::Bool, _) | (_, Type::Int(_), _) => {
                left == right
            }
            _ => op.compares() && left.scalar().is_some() && left == right,
        };
        require(fits, "the operation does not take these types", span)?;
        Ok(if op.compares() { Type::Bool } else { left.clone() })
    }
}

fn can_cast(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Int(Integer::U8), Type::Char) => true,
        _ => from.scalar().is_some() && (matches!(to, Type::Int(_)) || from == to),
    }
}

fn is_copy(ty: &Type) -> bool {
    match ty {
        Type::Ref(..) => !is_mutable(ty),
        _ => ty.parts().iter().all(is_copy),
    }
}

fn is_value_of(number: i128, ty: &Type) -> bool {
    match ty {
        Type::Int(integer) => integer.wrap(number) == number,
        Type::Bool => matches!(number, 0 | 1),
        Type::Char => u32::try_from(number).ok().and_then(char::from_u32).is_some(),
        _ => false,
    }
}
