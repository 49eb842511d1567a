//! Checks that a program is well typed and well nested, which the interpreter relies on.

use midspan_base::{Diagnostic, IdMap, Mutability, Span, descend};

use crate::ir::Function;
use crate::{
    Binary, Borrow, Integer, Label, Lifetime, Local, Operand, Place, Program, Rvalue, Statement,
    Test, Type, Unary,
};

type Outcome = Result<(), Diagnostic>;

fn require(holds: bool, message: &str, span: Span) -> Outcome {
    if holds { Ok(()) } else { Err(Diagnostic::new(message, span)) }
}

fn any_part(ty: &Type, test: &impl Fn(&Type) -> bool) -> bool {
    test(ty) || ty.parts().iter().any(|part| any_part(part, test))
}

fn is_mutable(ty: &Type) -> bool {
    matches!(ty, Type::Ref(_, Mutability::Mutable, _))
}

fn well_formed(ty: &Type, span: Span) -> Outcome {
    let hides = |ty: &Type| matches!(ty, Type::Data(..) | Type::Box(_)) && ty.holds_references();
    require(!any_part(ty, &hides), "unsupported: a reference as a type argument", span)
}

pub(crate) fn check(program: &Program) -> Outcome {
    for (_, data) in program.data.iter() {
        let message = format!("unsupported: `{}` has more than 65,536 variants", data.name);
        require(data.variants.len() <= 1 << u16::BITS, &message, Span::NONE)?;
        let mut fields = data.variants.iter().flat_map(|variant| &variant.fields);
        let message = format!("unsupported: a reference in a field of `{}`", data.name);
        require(!fields.any(|(_, ty)| ty.holds_references()), &message, Span::NONE)?;
    }
    for (_, function) in program.functions.iter() {
        signature(function)?;
        require(function.blocks.len() > 0, "this function has no body", function.span)?;
        function.locals.iter().try_for_each(|(_, local)| well_formed(&local.ty, local.span))?;
        let mut in_scope = IdMap::filled(function.locals.len(), false);
        in_scope[Local::RESULT] = true;
        let blocks = IdMap::filled(function.blocks.len(), Progress::Unseen);
        Checker { program, function, in_scope, blocks }.block(
            Function::body(),
            Progress::InBlock,
            function.span,
        )?;
    }
    let main = program.main.map(|main| &program.functions[main]);
    main.map_or(Ok(()), |main| {
        require(main.signature.params.is_empty(), "`main` takes no arguments", main.span)
    })
}

fn signature(function: &Function) -> Outcome {
    let nests = |ty: &Type| matches!(ty, Type::Ref(.., target) if any_part(target, &is_mutable));
    let is_erased = |ty: &Type| matches!(ty, Type::Ref(Lifetime::Erased, ..));
    for ty in function.signature.params.iter().chain([&function.signature.result]) {
        let message = "unsupported: a `&mut` under another reference in a signature";
        require(!any_part(ty, &nests), message, function.span)?;
        let is_for_ever =
            |ty: &Type| matches!(ty, Type::Ref(Lifetime::Static, Mutability::Mutable, _));
        require(!any_part(ty, &is_for_ever), "unsupported: a `&'static mut`", function.span)?;
        require(!any_part(ty, &is_erased), "a signature must say its lifetimes", function.span)?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unseen,
    InBlock,
    InLoop,
    Done,
}

struct Checker<'a> {
    program: &'a Program,
    function: &'a Function,
    in_scope: IdMap<Local, bool>,
    blocks: IdMap<Label, Progress>,
}

impl Checker<'_> {
    fn block(&mut self, label: Label, progress: Progress, span: Span) -> Outcome {
        require(
            self.blocks.get(label) == Some(&Progress::Unseen),
            "a block is run from two places",
            span,
        )?;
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

    fn place(&self, place: &Place) -> Outcome {
        require(
            self.in_scope.get(place.local) == Some(&true),
            "this local is not in scope",
            place.span,
        )
    }

    fn operand(&self, operand: &Operand, span: Span) -> Outcome {
        match operand {
            Operand::Move(place) => self.place(place),
            Operand::Copy(place) => {
                require(is_copy(&place.ty), "a mutable reference cannot be copied", place.span)?;
                self.place(place)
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
            Statement::Assign(place, rvalue) => {
                self.place(place)?;
                self.rvalue(place, rvalue, span)
            }
            Statement::Call(place, callee, types, args) => {
                self.place(place)?;
                let signature = &self.program.functions[*callee].signature;
                let is_plain = !types.iter().any(Type::holds_references);
                require(is_plain, "unsupported: a reference as a type argument", span)?;
                self.all_agree(signature.params.iter().map(|ty| ty.substitute(types)), args, span)?;
                self.agree(&place.ty, &signature.result.substitute(types), span)
            }
            Statement::Swap(left, right) => {
                [left, right].into_iter().try_for_each(|place| self.place(place))?;
                self.agree(&left.ty, &right.ty, span)
            }
            Statement::Switch(place, arms, _) => {
                let fits = |test: &Test| match (test, place.ty.scalar()) {
                    (Test::Variant(variant), _) => *variant < self.program.variants(&place.ty),
                    (Test::Range(range), Some(integer)) => {
                        [*range.start(), *range.end()].iter().all(|&end| integer.wrap(end) == end)
                    }
                    (Test::Range(_), None) => false,
                };
                require(
                    arms.iter().flat_map(|arm| &arm.0).all(fits),
                    "the place has no such case",
                    span,
                )?;
                self.place(place)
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
        }
    }

    fn rvalue(&self, to: &Place, rvalue: &Rvalue, span: Span) -> Outcome {
        let reference =
            |mutability, ty: &Type| Type::Ref(Lifetime::Erased, mutability, ty.clone().into());
        let found = match rvalue {
            Rvalue::Use(operand) => operand.ty().clone(),
            Rvalue::Borrow(borrow, place) => {
                self.place(place)?;
                let fits =
                    *borrow != Borrow::TwoPhase || to.path.is_empty() && to.local != Local::RESULT;
                require(fits, "a two-phase borrow is assigned to a local", span)?;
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
                let fits = match (operand.ty(), &to.ty) {
                    (from, Type::Int(_)) => from.scalar().is_some(),
                    (from, into) => {
                        from == into && from.scalar().is_some()
                            || (from, into) == (&Type::Int(Integer::U8), &Type::Char)
                    }
                };
                return require(fits, "no such cast", span);
            }
            Rvalue::Unary(op, operand) => {
                let fits =
                    matches!((op, operand.ty()), (_, Type::Int(_)) | (Unary::Not, Type::Bool));
                require(fits, "the operation does not take this type", span)?;
                operand.ty().clone()
            }
            Rvalue::Binary(op, left, right) => self.binary(*op, left.ty(), right.ty(), span)?,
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
