//! Checks the right-hand sides of assignments.

use midspan_base::{Diagnostic, Mutability, Span};

use super::body::Checker;
use super::{Outcome, require};
use crate::{Binary, Borrow, Integer, Lifetime, Operand, Place, Role, Rvalue, Type, Unary};

impl Checker<'_> {
    pub(super) fn rvalue(&self, to: &Place, rvalue: &Rvalue, span: Span) -> Outcome {
        let reference =
            |mutability, ty: &Type| Type::Ref(Lifetime::Erased, mutability, ty.clone().into());
        let found = match rvalue {
            Rvalue::Use(operand) => operand.ty().clone(),
            Rvalue::Borrow(borrow, place) => {
                self.place(place)?;
                let is_shared = matches!(borrow, Borrow::Shared | Borrow::Shallow);
                reference(
                    if is_shared { Mutability::Immutable } else { Mutability::Mutable },
                    &place.ty,
                )
            }
            Rvalue::Promote(operand) => {
                require(
                    self.can_copy(operand.ty()),
                    "a mutable reference cannot be promoted",
                    span,
                )?;
                reference(Mutability::Immutable, operand.ty())
            }
            Rvalue::Aggregate(variant, fields) => {
                return self.aggregate(&to.ty, *variant, fields, span);
            }
            Rvalue::Discriminant(place) => {
                self.place(place)?;
                require(self.program.variants(&place.ty) > 0, "the place has no variants", span)?;
                Type::Int(Integer::Isize)
            }
            Rvalue::Cast(operand) => {
                let is_code = (operand.ty(), &to.ty) == (&Type::Int(Integer::U32), &Type::Char);
                let is_trusted = is_code && self.function.role == Role::Trusted;
                return require(is_trusted || can_cast(operand.ty(), &to.ty), "no such cast", span);
            }
            Rvalue::Unary(op, operand) => {
                let fits =
                    matches!((op, operand.ty()), (_, Type::Int(_)) | (Unary::Not, Type::Bool));
                require(fits, "the operation does not take this type", span)?;
                operand.ty().clone()
            }
            Rvalue::Binary(op, left, right) => self.binary(*op, left.ty(), right.ty(), span)?,
            Rvalue::Length(place) => {
                self.place(place)?;
                let has_one = matches!(place.ty, Type::Array(..) | Type::Slice(_));
                require(has_one, "only an array or a slice has a length", span)?;
                Type::Int(Integer::Usize)
            }
            Rvalue::Repeat(operand) => return self.repeat(&to.ty, operand, span),
            Rvalue::Unsize(operand) => unsize(operand.ty(), span)?,
            Rvalue::Allocate(length) => return self.allocate(&to.ty, length, span),
            Rvalue::Bytes(_) => {
                reference(Mutability::Immutable, &Type::Slice(Type::Int(Integer::U8).into()))
            }
            Rvalue::Function(callee, types) => self.pointer_to(*callee, types, span)?,
        };
        self.agree(&to.ty, &found, span)
    }

    fn aggregate(&self, ty: &Type, variant: u32, fields: &[Operand], span: Span) -> Outcome {
        if let (Type::Array(element, length), 0) = (ty, variant) {
            require(fields.len() as u64 == *length, "wrong number of operands", span)?;
            return fields.iter().try_for_each(|field| self.agree(element, field.ty(), span));
        }
        let form = self.program.form(ty, variant);
        let form = form.ok_or_else(|| Diagnostic::new("the type has no such variant", span))?;
        self.all_agree(form.steps().map(|step| self.program.field_type(ty, step)), fields, span)
    }

    fn repeat(&self, ty: &Type, operand: &Operand, span: Span) -> Outcome {
        let Type::Array(element, length) = ty else {
            return Err(Diagnostic::new("only an array is made by repeating a value", span));
        };
        require(
            *length <= 1 || self.can_copy(element),
            "a mutable reference cannot be copied",
            span,
        )?;
        self.agree(element, operand.ty(), span)
    }

    fn allocate(&self, ty: &Type, length: &Operand, span: Span) -> Outcome {
        require(self.function.role == Role::Trusted, "only a trusted function may allocate", span)?;
        let fits = matches!(ty, Type::Box(target) if matches!(**target, Type::Slice(_)));
        require(fits, "only a box of a slice can be allocated", span)?;
        self.agree(&Type::Int(Integer::Usize), length.ty(), span)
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

/// The pointer to a slice that a pointer to an array becomes.
fn unsize(pointer: &Type, span: Span) -> Result<Type, Diagnostic> {
    match (pointer, pointer.parts()) {
        (Type::Ref(..) | Type::Box(_), [Type::Array(element, _)]) => {
            Ok(pointer.map(|_| Type::Slice(element.clone())))
        }
        _ => Err(Diagnostic::new("only a pointer to an array becomes one to a slice", span)),
    }
}
