//! Calls in instances, where the code behind every callee but a pointer is known.

use midspan::Span;
use midspan::borrows::{
    Body, Borrow, Builder, FunctionId, Operand, Place, Rvalue, Statement, Type,
};

use super::{Instances, Work};
use crate::ids::FnId;
use crate::lower::scopes::reference_to;
use crate::lower::{Call, data};
use crate::types::{Calling, Head, Ty};
use crate::{Result, error};

/// A new local of the current block, which holds `value`.
pub(super) fn hold(out: &mut Body, ty: Type, value: Rvalue, span: Span) -> Place {
    let place = out.local(out.current(), ty, span);
    out.push(Statement::Assign(place.clone(), value), span);
    place
}

/// What the reference or the box in `pointer` points to.
pub(super) fn target(out: &mut Body, pointer: Operand, span: Span) -> Place {
    let pointer = match pointer {
        Operand::Copy(place) | Operand::Move(place) => place,
        other => hold(out, other.ty().clone(), Rvalue::Use(other), span),
    };
    out.deref(pointer)
}

impl Instances<'_, '_> {
    /// Calls the function `id`, which may be a trait's or an intrinsic.
    pub(in crate::lower) fn call(
        &mut self,
        out: &mut Body,
        id: FnId,
        args: Vec<Ty>,
        mut call: Call,
    ) -> Result<()> {
        if let Some(intrinsic) = self.items.functions[id].intrinsic {
            return self.intrinsic(out, intrinsic, &args, call);
        }
        let statement = match self.callee(out.builder(), id, args, call.span)? {
            Some(function) => Statement::Call(call.to, function, Vec::new(), call.operands),
            None => {
                let original = target(out, call.operands.remove(0), call.span);
                Statement::Assign(call.to, Rvalue::Use(Operand::Copy(original)))
            }
        };
        out.push(statement, call.span);
        Ok(())
    }

    /// Calls the value in `callee`, whose type is `ty`.
    pub(in crate::lower) fn apply(
        &mut self,
        out: &mut Body,
        mut callee: Place,
        mut ty: &Ty,
        mut call: Call,
    ) -> Result<()> {
        while let Some(target) = ty.target() {
            (callee, ty) = (out.deref(callee), target);
        }
        let span = call.span;
        let statement = match ty.head {
            Head::Function(id) => return self.call(out, id, ty.args.to_vec(), call),
            Head::Constructor(variant) => {
                Statement::Assign(call.to, Rvalue::Aggregate(variant, call.operands))
            }
            Head::Pointer => Statement::CallPointer(call.to, Operand::Copy(callee), call.operands),
            Head::Closure(id) => {
                let code = self.function(out.builder(), Work::Closure(id, ty.clone()), span)?;
                let mut lend = |borrow, place: Place| {
                    hold(out, reference_to(&place, borrow), Rvalue::Borrow(borrow, place), span)
                };
                let receiver = match data::closure(self.items, id).calling {
                    Calling::Fn => lend(Borrow::Shared, callee),
                    Calling::FnMut => lend(Borrow::Mutable, callee),
                    Calling::FnOnce => callee,
                };
                call.operands.insert(0, Operand::Move(receiver));
                Statement::Call(call.to, code, Vec::new(), call.operands)
            }
            _ => return error(format!("`{}` cannot be called", self.show(ty)), self.blame(span)),
        };
        out.push(statement, span);
        Ok(())
    }

    /// The function that a `pointer` to a name, or to a closure that captures nothing, points to.
    pub(in crate::lower) fn pointee(
        &mut self,
        builder: &mut Builder,
        callee: Ty,
        pointer: Ty,
        span: Span,
    ) -> Result<FunctionId> {
        if let Head::Function(id) = callee.head
            && self.items.functions[id].intrinsic.is_none()
            && let Some(function) = self.callee(builder, id, callee.args.to_vec(), span)?
        {
            return Ok(function);
        }
        self.function(builder, Work::Wrapper(callee, pointer), span)
    }
}
