//! Translates the calls of builtins. Arithmetic on ints and the selection of an attribute are written
//! out in front of the call.

use midspan::lambda::{Builder, Comparison, Expr, FunctionOptions, IntOp, Layout};

use super::{Lowering, attribute, boolean, element, hold};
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
    Arithmetic(IntOp),
    Compare(Comparison),
}

impl OnInts {
    fn of(builtin: &Builtin) -> Option<Self> {
        let table = [
            (&operators::PLUS, Self::Arithmetic(IntOp::Add)),
            (&operators::ADD, Self::Arithmetic(IntOp::Add)),
            (&operators::SUB, Self::Arithmetic(IntOp::Sub)),
            (&operators::MUL, Self::Arithmetic(IntOp::Mul)),
            (&operators::DIV, Self::Arithmetic(IntOp::Div)),
            (&operators::LESS, Self::Compare(Comparison::Lt)),
            (&operators::EQUAL, Self::Compare(Comparison::Eq)),
        ];
        table.into_iter().find(|(it, _)| builtin.is(it)).map(|(_, operation)| operation)
    }
}

impl Lowering<'_> {
    /// Like [`invoke`], for terms.
    pub(super) fn call(&mut self, b: &Builder, builtin: &Builtin, args: &[Term]) -> Expr {
        // The second operand of `seq` stays in tail position.
        if builtin.is(&operators::SEQ) {
            return b.seq(self.value(args[0]), self.value(args[1]));
        }
        let lowered = args.iter().enumerate().map(|(index, &arg)| match builtin.is_strict(index) {
            true => self.value(arg),
            false => self.delay(arg),
        });
        let lowered: Vec<_> = lowered.collect();
        let on_ints = OnInts::of(builtin).filter(|_| args.iter().all(|&arg| self.may_be_int(arg)));
        if on_ints.is_none() && !builtin.is(&operators::SELECT) {
            return invoke(b, builtin, lowered);
        }
        b.sharing([lowered[0], lowered[1]], |operands @ [left, right]| {
            let slow = host(b, builtin, [b.get(left), b.get(right)]);
            match on_ints {
                Some(OnInts::Arithmetic(op)) => b.arithmetic_or(op, operands, slow),
                Some(OnInts::Compare(test)) => b.compare_or(test, operands, slow),
                None => attribute(b, left, b.get(right), |found| b.force(found), slow),
            }
        })
    }

    fn may_be_int(&self, term: Term) -> bool {
        match self.tree[term] {
            Form::Int(_) => true,
            Form::List(_) | Form::Set(..) => false,
            Form::Call(builtin, _) => !builtin.is(&operators::INTERPOLATE),
            _ => !self.is_constant(term),
        }
    }
}
