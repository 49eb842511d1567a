//! Translates the primitives of OCaml 5's effect handlers.
//!
//! OCaml makes a stack, and then runs a function on it. Here a stack that has not started is only a
//! block of its handler's three functions, and one that is suspended is its continuation. OCaml also
//! passes around the last fiber of a continuation, which Midspan does not need.

use midspan::lambda::{
    Builder, CallOptions, EffectOp, Expr, Handler, Inline, Layout, Literal, Mutability, Prim,
};

use super::operands::Atom;
use crate::dump::Effect;
use crate::externals::{RAISE_RESUMED, RAISE_UNHANDLED};

/// The `operands` have been evaluated, and are in the dump's order.
pub(super) fn operate(b: &Builder, effect: Effect, operands: &[Atom]) -> Expr {
    let get = |index: usize| operands[index].get(b);
    match effect {
        Effect::Perform => b.effect(EffectOp::Perform, [get(0), calling(b, RAISE_UNHANDLED)]),
        Effect::Reperform => {
            b.effect(EffectOp::Forward, [get(0), get(1), calling(b, RAISE_UNHANDLED)])
        }
        Effect::Rehandle => {
            let performed = without_last_fiber(b, get(3));
            b.effect(EffectOp::Rehandle, [get(0), get(1), get(2), performed])
        }
        Effect::RunStack => {
            let part = |index| b.prim(Prim::Field(index, Mutability::Immutable), [get(0)]);
            let body = match operands[2] {
                Atom::Literal(Literal::Int(0)) => get(1),
                _ => b.function([b.temporary(Layout::VALUE)], b.apply(get(1), [get(2)])),
            };
            b.effect(EffectOp::Handle, [body, part(0), part(1), without_last_fiber(b, part(2))])
        }
        // OCaml calls the function on the stack that it resumes. The library's functions only
        // return or raise their argument, so they may as well run here.
        Effect::Resume => {
            let [value, raised, passed] = [(); 3].map(|()| b.temporary(Layout::VALUE));
            let resume = |op, with| b.effect(op, [get(0), b.get(with), calling(b, RAISE_RESUMED)]);
            let label = b.label();
            let call =
                b.try_with(b.apply(get(1), [get(2)]), raised, b.exit(label, [b.get(raised)]));
            b.catch(
                b.let_in(value, call, resume(EffectOp::Resume, value)),
                [Handler::new(label, [passed], resume(EffectOp::ResumeRaise, passed))],
            )
        }
    }
}

/// A function that passes its argument to `external`.
fn calling(b: &Builder, external: &str) -> Expr {
    let argument = b.temporary(Layout::VALUE);
    b.function([argument], b.host(external, [b.get(argument)], Layout::VALUE))
}

/// A handler's `performed`, from OCaml's function of an effect, a continuation and its last fiber.
fn without_last_fiber(b: &Builder, function: Expr) -> Expr {
    let [original, effect, continuation] = [(); 3].map(|()| b.temporary(Layout::VALUE));
    let inlined = CallOptions::new().inline(Inline::Always);
    let call =
        b.apply_with(inlined, b.get(original), [b.get(effect), b.get(continuation), b.int(0)]);
    b.let_in(original, function, b.function([effect, continuation], call))
}
