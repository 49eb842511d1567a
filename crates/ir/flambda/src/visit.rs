//! The operands, successors and origins of terminators.

use crate::{Apply, Callee, Cont, Jump, Origin, Simple, Simples, Terminator, Trap, Unwind};

/// Writes the walk over operands once, for shared and for mutable references.
macro_rules! walk_operands {
    ($terminator:expr, $visit:ident, $iter:ident, $($borrow:tt)+) => {
        match $terminator {
            Terminator::Jump(jump) => jump.args.$iter().for_each($visit),
            Terminator::If(condition, ..) => $visit(condition),
            Terminator::Switch(switch) => $visit($($borrow)+ switch.scrutinee),
            Terminator::Apply(apply) => {
                if let Callee::Unknown(closure)
                | Callee::Indirect(closure)
                | Callee::Direct(_, Some(closure)) = $($borrow)+ apply.callee
                {
                    $visit(closure);
                }
                apply.args.$iter().for_each(&mut $visit);
                apply.unwind.$iter().flat_map(|unwind| unwind.extra.$iter()).for_each($visit);
            }
            Terminator::Return(results) => results.$iter().for_each($visit),
            Terminator::Raise(exception, unwind, _) => {
                $visit(exception);
                unwind.$iter().flat_map(|unwind| unwind.extra.$iter()).for_each($visit);
            }
            Terminator::Invalid(..) => {}
        }
    };
}

impl Terminator {
    /// Calls `visit` on each operand. The region that a call names is not one.
    pub fn for_each_operand(&self, mut visit: impl FnMut(&Simple)) {
        walk_operands!(self, visit, iter, &);
    }

    /// Lets `visit` change each operand.
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Simple)) {
        walk_operands!(self, visit, iter_mut, &mut);
    }

    /// Calls `visit` on each continuation that this goes to without an exception, once for each
    /// time that it is named.
    pub fn for_each_target(&self, mut visit: impl FnMut(Cont)) {
        match self {
            Self::Jump(jump) => visit(jump.to),
            Self::If(_, then, otherwise) => [*then, *otherwise].into_iter().for_each(visit),
            Self::Switch(switch) => {
                switch.arms.iter().map(|arm| arm.to).chain(switch.default).for_each(visit);
            }
            Self::Apply(apply) => apply.returns.into_iter().for_each(visit),
            Self::Return(_) | Self::Raise(..) | Self::Invalid(..) => {}
        }
    }

    /// Lets `visit` change each continuation that [`Terminator::for_each_target`] shows.
    pub fn for_each_target_mut(&mut self, mut visit: impl FnMut(&mut Cont)) {
        match self {
            Self::Jump(jump) => visit(&mut jump.to),
            Self::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(visit),
            Self::Switch(switch) => {
                switch.arms.iter_mut().for_each(|arm| visit(&mut arm.to));
                switch.default.iter_mut().for_each(visit);
            }
            Self::Apply(apply) => apply.returns.iter_mut().for_each(visit),
            Self::Return(_) | Self::Raise(..) | Self::Invalid(..) => {}
        }
    }

    /// The call, if this is one.
    pub fn as_apply(&self) -> Option<&Apply> {
        if let Self::Apply(apply) = self { Some(apply) } else { None }
    }

    /// A jump that leaves the traps as they are.
    pub fn jump(to: Cont, args: Simples) -> Self {
        Self::Jump(Jump { to, args, trap: None })
    }

    /// The handler that this may raise to.
    pub fn unwind(&self) -> Option<&Unwind> {
        match self {
            Self::Apply(apply) => apply.unwind.as_ref(),
            Self::Raise(_, unwind, _) => unwind.as_deref(),
            _ => None,
        }
    }

    /// Where it is written. A jump, an `If` and a return have no origin.
    pub fn origin(&self) -> Origin {
        match self {
            Self::Switch(switch) => switch.origin,
            Self::Apply(apply) => apply.origin,
            Self::Raise(.., origin) | Self::Invalid(_, origin) => *origin,
            Self::Jump(_) | Self::If(..) | Self::Return(_) => Origin::NONE,
        }
    }

    /// The handler that this installs.
    pub fn pushed(&self) -> Option<Cont> {
        match self {
            Self::Jump(Jump { trap: Some(Trap::Push(handler)), .. }) => Some(*handler),
            _ => None,
        }
    }
}
