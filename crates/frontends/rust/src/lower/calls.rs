//! Calls, and the values that can be called. What a call refers to depends on the purpose.

use midspan::borrows::{Borrow, Operand, Place, Rvalue, Statement};

use super::{Call, Lowering, Purpose};
use crate::Result;
use crate::ids::{ClosureId, FnId};
use crate::tree::Expr;
use crate::types::{Calling, Head, Ty};

impl Lowering<'_, '_, '_> {
    /// Computes `whole`, which calls the function `id`.
    pub(super) fn call(
        &mut self,
        id: FnId,
        args: &[Ty],
        operands: &[Expr],
        whole: &Expr,
        to: Place,
    ) -> Result<()> {
        let span = whole.span;
        let call = Call { to, operands: self.operands(operands, None)?, span };
        match &mut self.purpose {
            Purpose::Run(instances) => {
                let args = args.iter().map(|arg| instances.resolve(arg, span));
                let args = args.collect::<Result<_>>()?;
                instances.call(&mut self.out, id, args, call)?;
            }
            Purpose::Check(template) => template.call(&mut self.out, id, args.to_vec(), call)?,
        }
        self.after_call(whole);
        Ok(())
    }

    /// Computes `whole`, which calls a value.
    pub(super) fn apply(
        &mut self,
        calling: Calling,
        callee: &Expr,
        args: &[Expr],
        whole: &Expr,
        to: Place,
    ) -> Result<()> {
        let (ty, span) = (self.resolve(&callee.ty, callee.span)?, whole.span);
        let is_pointer = ty.head == Head::Pointer;
        let receiver = match calling {
            _ if is_pointer => self.settled_place(callee)?,
            Calling::FnOnce => self.settled_place(callee)?,
            // The callee is borrowed while the arguments are evaluated, so they cannot change it.
            _ if !self.is_checked() => self.place(callee)?,
            Calling::Fn => self.place(callee).map(|it| self.borrow(Borrow::Shared, it, span))?,
            Calling::FnMut => {
                self.place(callee).map(|it| self.borrow(Borrow::Mutable, it, span))?
            }
        };
        let mut call = Call { to, operands: self.operands(args, None)?, span };
        match &mut self.purpose {
            Purpose::Run(instances) => instances.apply(&mut self.out, receiver, &ty, call)?,
            Purpose::Check(_) if is_pointer => {
                let pointer = Operand::Move(receiver);
                self.out.push(Statement::CallPointer(call.to, pointer, call.operands), span);
            }
            Purpose::Check(template) => {
                call.operands.insert(0, Operand::Move(receiver));
                let params = Head::Tuple.of(args.iter().map(|arg| arg.ty.erased()));
                template.apply(&mut self.out, calling, ty, params, call)?;
            }
        }
        self.after_call(whole);
        Ok(())
    }

    fn after_call(&mut self, call: &Expr) {
        let is_void = |id| self.items.adts[id].variants.is_empty();
        if call.ty.head == Head::Never || matches!(call.ty.head, Head::Adt(id) if is_void(id)) {
            self.out.push(Statement::Unreachable, call.span);
        }
    }

    /// Computes `whole`, which is the closure `id`.
    pub(super) fn make_closure(&mut self, id: ClosureId, whole: &Expr, to: Place) -> Result<()> {
        let span = whole.span;
        let Purpose::Check(template) = &mut self.purpose else {
            let captures = self.captures(id)?;
            self.assign(to, Rvalue::Aggregate(0, captures), span);
            return Ok(());
        };
        let (pinned, matched) = template.closure(self.out.builder(), self.tree, id, &whole.ty)?;
        self.require_matched(&matched);
        let captures = self.captures(id)?;
        let closure = self.hold(to.ty().clone(), Rvalue::Aggregate(0, captures), span);
        self.out.push(Statement::Ascribe(closure.clone(), pinned), span);
        self.assign(to, Rvalue::Use(Operand::Move(closure)), span);
        Ok(())
    }

    /// Computes `whole`, which is a pointer to `callee`.
    pub(super) fn reify(&mut self, callee: &Expr, whole: &Expr, to: Place) -> Result<()> {
        let span = whole.span;
        let call = Call { to, operands: vec![self.operand(callee)?], span };
        let (callee, pointer) = (self.resolve(&callee.ty, span)?, self.resolve(&whole.ty, span)?);
        match &mut self.purpose {
            Purpose::Run(instances) => {
                let function = instances.pointee(self.out.builder(), callee, pointer, span)?;
                self.assign(call.to, Rvalue::Function(function, Vec::new()), span);
                Ok(())
            }
            Purpose::Check(template) => template.reify(&mut self.out, callee, pointer, call),
        }
    }
}
