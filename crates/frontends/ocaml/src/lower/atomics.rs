//! Translates the operations of `Atomic`. A program has one domain, and finalisers and signal
//! handlers run only inside externals, so plain loads and stores are atomic.

use midspan::lambda::{Builder, Expr, IntOp, Layout, Mutability, Prim};

use super::operands::Atom;
use crate::dump::Atomic;
use crate::predef::on_ints;

/// `operation` on `reference`, with the other `operands`.
pub(super) fn operate(b: &Builder, operation: Atomic, reference: Atom, operands: &[Atom]) -> Expr {
    let load = || b.prim(Prim::Field(0, Mutability::Mutable), [reference.get(b)]);
    let store = |new| b.prim(Prim::SetField(0), [reference.get(b), new]);
    let first = || operands[0].get(b);
    match operation {
        Atomic::Get => load(),
        Atomic::Set => store(first()),
        Atomic::Exchange => {
            let old = b.temporary(Layout::VALUE);
            b.let_in(old, load(), b.seq(store(first()), b.get(old)))
        }
        Atomic::FetchAndAdd => {
            let old = b.temporary(Layout::INT);
            let sum = on_ints(b, IntOp::Add, b.get(old), first());
            b.let_in(old, load(), b.seq(store(sum), b.get(old)))
        }
        Atomic::CompareAndSet => {
            let is_expected = b.prim(Prim::Same, [load(), first()]);
            b.if_else(is_expected, b.seq(store(operands[1].get(b)), b.int(1)), b.int(0))
        }
    }
}
