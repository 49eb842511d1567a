//! Translates the calls of builtins. Arithmetic on ints is written out in front of the call.

use midspan::lambda::{
    Builder, Comparison, Expr, FunctionOptions, IntOp, IntType, Layout, OverflowOp, Prim, Shape,
    Var,
};

use super::{Lowering, boolean, element, hold};
use crate::builtins::{Body, Builtin, Gives, Prelude, operators};
use crate::load::PRELUDE;
use crate::syntax::{Form, Term};

/// The most arguments that one call passes.
pub(super) const MAX_ARGUMENTS: usize = 6;

/// The bare call of a builtin that is a host function.
pub(super) fn host(b: &Builder, builtin: &Builtin, args: impl IntoIterator<Item = Expr>) -> Expr {
    let is_int = matches!(builtin.gives, Gives::Truth | Gives::Index);
    b.host(builtin.host_name(), args, if is_int { Layout::INT } else { Layout::VALUE })
}

pub(super) fn prelude(b: &Builder, function: Prelude) -> Expr {
    b.field(b.import(PRELUDE), function as u32)
}

/// A call that gives a value, or a condition if the builtin gives a truth.
fn invoke(b: &Builder, builtin: &Builtin, mut args: Vec<Expr>) -> Expr {
    match (&builtin.body, builtin.gives) {
        (&Body::Prelude(function, _), _) => b.apply(prelude(b, function), args),
        (_, Gives::Value | Gives::Truth) => host(b, builtin, args),
        (_, Gives::Delayed) => b.force(host(b, builtin, args)),
        (_, Gives::Index) => hold(b, args[0], |block| {
            args[0] = b.get(block);
            b.force(element(b, b.get(block), host(b, builtin, args)))
        }),
    }
}

pub(crate) fn as_function(b: &Builder, builtin: &Builtin) -> Expr {
    let params: Vec<_> = (0..builtin.arity()).map(|_| b.temporary(Layout::VALUE)).collect();
    let args = params.iter().enumerate().map(|(index, &param)| match builtin.is_strict(index) {
        true => b.force(b.get(param)),
        false => b.get(param),
    });
    let call = invoke(b, builtin, args.collect());
    let body = if builtin.gives == Gives::Truth { boolean(b, call) } else { call };
    b.function_with(FunctionOptions::new().name(builtin.name), params, body)
}

/// What a builtin does with two ints.
#[derive(Clone, Copy)]
enum OnInts {
    Arithmetic(IntOp, OverflowOp),
    Divide,
    Compare(Comparison),
}

impl OnInts {
    fn of(builtin: &Builtin) -> Option<Self> {
        let table = [
            (&operators::PLUS, Self::Arithmetic(IntOp::Add, OverflowOp::Add)),
            (&operators::ADD, Self::Arithmetic(IntOp::Add, OverflowOp::Add)),
            (&operators::SUB, Self::Arithmetic(IntOp::Sub, OverflowOp::Sub)),
            (&operators::MUL, Self::Arithmetic(IntOp::Mul, OverflowOp::Mul)),
            (&operators::DIV, Self::Divide),
            (&operators::LESS, Self::Compare(Comparison::Lt)),
            (&operators::EQUAL, Self::Compare(Comparison::Eq)),
        ];
        table.into_iter().find(|(it, _)| builtin.is(it)).map(|(_, operation)| operation)
    }

    /// The result if both `operands` are ints and it is one too, and otherwise `slow`.
    fn or_else(self, b: &Builder, operands: [Var; 2], slow: Expr) -> Expr {
        let [is_int, other_is_int] = operands.map(|it| b.prim(Prim::Is(Shape::Int), [b.get(it)]));
        let both = || operands.map(|it| b.get(it));
        let (is_safe, prim) = match self {
            Self::Arithmetic(op, test) => {
                let overflows = b.prim(Prim::Overflows(IntType::Int, test), both());
                (b.if_else(overflows, b.int(0), b.int(1)), Prim::Int(IntType::Int, op))
            }
            Self::Divide => (
                b.compare(Comparison::Gt, b.get(operands[1]), b.int(0)),
                Prim::Int(IntType::Int, IntOp::Div),
            ),
            Self::Compare(test) => (b.int(1), Prim::Compare(IntType::Int.as_num(), test)),
        };
        let applies = b.if_else(is_int, b.if_else(other_is_int, is_safe, b.int(0)), b.int(0));
        b.if_else(applies, b.prim(prim, both()), slow)
    }
}

impl Lowering<'_> {
    /// Like [`invoke`], for terms.
    pub(super) fn call(&mut self, b: &Builder, builtin: &Builtin, args: &[Term]) -> Expr {
        let lowered = args.iter().enumerate().map(|(index, &arg)| match builtin.is_strict(index) {
            true => self.value(arg),
            false if builtin.is(&operators::SEQ) => self.value(arg),
            false => self.delay(arg),
        });
        let lowered: Vec<_> = lowered.collect();
        match OnInts::of(builtin).filter(|_| args.iter().all(|&arg| self.may_be_int(arg))) {
            // The second operand stays in tail position.
            _ if builtin.is(&operators::SEQ) => b.seq(lowered[0], lowered[1]),
            Some(operation) => hold(b, lowered[0], |left| {
                hold(b, lowered[1], |right| {
                    operation.or_else(
                        b,
                        [left, right],
                        host(b, builtin, [b.get(left), b.get(right)]),
                    )
                })
            }),
            None => invoke(b, builtin, lowered),
        }
    }

    fn may_be_int(&self, term: Term) -> bool {
        match self.tree[term] {
            Form::Int(_) => true,
            Form::List(_) | Form::Set(..) => false,
            Form::Call(builtin, _) => !builtin.is(&operators::INTERPOLATE),
            _ => !self.is_constant(term),
        }
    }

    /// Does the arithmetic of `term` at once if its operands are already ints, and otherwise gives `thunk`.
    pub(super) fn speculate(&mut self, b: &Builder, term: Term, thunk: Expr) -> Expr {
        let Form::Call(builtin, args) = &self.tree[term] else { return thunk };
        let is_at_hand = |&arg: &Term| matches!(self.tree[arg], Form::Var(_) | Form::Int(_));
        match OnInts::of(builtin) {
            Some(operation) if builtin.gives == Gives::Value && args.iter().all(is_at_hand) => {
                let [left, right] = [args[0], args[1]].map(|arg| self.delay(arg));
                hold(b, left, |left| {
                    hold(b, right, |right| operation.or_else(b, [left, right], thunk))
                })
            }
            _ => thunk,
        }
    }
}
