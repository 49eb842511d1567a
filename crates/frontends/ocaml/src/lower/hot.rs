//! The common cases of the most used externals, written out in front of the call.

use midspan::lambda::{Builder, Comparison, Elements, Expr, IntOp, IntType, Layout, Prim, Shape};

use super::operands::Atom;
use crate::externals::SET_TAG;
use crate::predef::{compare_ints, on_ints};
use crate::tags::FORWARD;

/// The longest string or array that is made without the external, which can raise `Out_of_memory`.
const MAX_SHORT: i64 = 1 << 10;

/// An external that has such a case.
#[derive(Clone, Copy)]
pub(super) enum Hot {
    /// `compare`, on two ints.
    Order,
    /// Another comparison, on two ints.
    Test(Comparison),
    NewBytes,
    NewArray,
    /// Storing the result of a lazy value, which then needs only a shortcut.
    Forward,
}

impl Hot {
    pub(super) fn of(external: &str, operands: usize) -> Option<Self> {
        Some(match (external, operands) {
            ("caml_compare", 2) => Self::Order,
            ("caml_equal", 2) => Self::Test(Comparison::Eq),
            ("caml_notequal", 2) => Self::Test(Comparison::Ne),
            ("caml_lessthan", 2) => Self::Test(Comparison::Lt),
            ("caml_lessequal", 2) => Self::Test(Comparison::Le),
            ("caml_greaterthan", 2) => Self::Test(Comparison::Gt),
            ("caml_greaterequal", 2) => Self::Test(Comparison::Ge),
            ("caml_create_bytes", 1) => Self::NewBytes,
            ("caml_make_vect" | "caml_array_make", 2) => Self::NewArray,
            ("caml_obj_make_forward", 2) => Self::Forward,
            _ => return None,
        })
    }

    pub(super) fn call(self, b: &Builder, external: &str, atoms: &[Atom]) -> Expr {
        let all = || atoms.iter().map(|atom| atom.get(b));
        let is_int = |at: usize| b.prim(Prim::Is(Shape::Int), [atoms[at].get(b)]);
        let are_ints = || b.if_else(is_int(0), is_int(1), b.int(0));
        let is_short = || {
            let less_one = on_ints(b, IntOp::Sub, atoms[0].get(b), b.int(1));
            compare_ints(b, Comparison::ULt, less_one, b.int(MAX_SHORT))
        };
        let (applies, prim, result) = match self {
            Self::Order => (are_ints(), Prim::Order(IntType::Int), Layout::INT),
            Self::Test(test) => {
                (are_ints(), Prim::Compare(IntType::Int.as_num(), test), Layout::INT)
            }
            Self::NewBytes => (is_short(), Prim::NewBytes, Layout::VALUE),
            Self::NewArray => (is_short(), Prim::NewArray(Elements::Either), Layout::VALUE),
            Self::Forward => {
                let retag =
                    b.host(SET_TAG, [atoms[0].get(b), b.int(FORWARD.0.into())], Layout::INT);
                return b.seq(b.prim(Prim::SetField(0), all()), retag);
            }
        };
        let made = b.if_else(applies, b.prim(prim, all()), b.host(external, all(), result));
        let length = match self {
            Self::NewBytes => Prim::BytesLength,
            Self::NewArray => Prim::Length,
            _ => return made,
        };
        // This test tells the optimiser the length, which lets it remove bounds checks.
        let array = b.temporary(Layout::VALUE);
        let length = b.prim(length, [b.get(array)]);
        let is_right = compare_ints(b, Comparison::Eq, length, atoms[0].get(b));
        b.let_in(array, made, b.if_else(is_right, b.get(array), b.invalid("a wrong length")))
    }
}
