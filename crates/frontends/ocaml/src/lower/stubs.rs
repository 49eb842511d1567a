//! Calls the C function behind an external, with its arguments as `ocamlopt` would pass them.

use midspan::lambda::{Builder, Expr, Hint, IntOp, IntType, Layout, Literal, NumType, Prim};

use super::operands::Atom;
use super::{Lowering, Result, coerce, layout};
use crate::dump::{Repr, TermId};
use crate::predef::on_ints;
use crate::stubs::{Passing, Stub};

impl Passing {
    fn repr(self) -> Repr {
        if let Self::Unboxed(boxed) = self { Repr::Unboxed(boxed) } else { Repr::Value }
    }
}

impl Lowering<'_, '_> {
    /// There is an operand for each of the stub's parameters.
    pub(super) fn call_stub(
        &mut self,
        b: &Builder,
        stub: &Stub,
        operands: &[TermId],
        want: Repr,
    ) -> Result<Expr> {
        let (prelude, atoms) = self.atoms(b, operands, |index| stub.params[index].repr())?;
        let args: Vec<_> =
            stub.params.iter().zip(atoms).map(|(&how, atom)| argument(b, how, atom)).collect();
        let gives = match stub.result {
            Passing::Untagged | Passing::Tagged => Layout::I64,
            other => layout(other.repr(), Hint::Int),
        };
        let word = match stub.is_noalloc {
            true => b.c_leaf_call(&stub.symbol, args, gives),
            false => b.c_call(&stub.symbol, args, gives),
        };
        let narrow = |word| b.prim(Prim::Convert(NumType::I64, NumType::Int), [word]);
        let result = match stub.result {
            Passing::Untagged => narrow(word),
            Passing::Tagged => {
                narrow(b.prim(Prim::Int(IntType::I64, IntOp::Shr), [word, b.int(1)]))
            }
            _ => word,
        };
        Ok(prelude.before(b, coerce(b, result, stub.result.repr(), want)))
    }
}

fn argument(b: &Builder, how: Passing, atom: Atom) -> Expr {
    let wide = || b.prim(Prim::Convert(NumType::Int, NumType::I64), [atom.get(b)]);
    match how {
        Passing::Unboxed(_) | Passing::Bytes => atom.get(b),
        Passing::Untagged => wide(),
        Passing::Tagged | Passing::Unit => {
            let doubled = b.prim(Prim::Int(IntType::I64, IntOp::Shl), [wide(), b.int(1)]);
            b.prim(Prim::Int(IntType::I64, IntOp::Or), [doubled, b.literal(Literal::I64(1))])
        }
        Passing::String => {
            let (length, copy) =
                (|| b.prim(Prim::BytesLength, [atom.get(b)]), b.temporary(Layout::VALUE));
            let room = b.prim(Prim::NewBytes, [on_ints(b, IntOp::Add, length(), b.int(1))]);
            let fill = b.host(
                "caml_blit_string",
                [atom.get(b), b.int(0), b.get(copy), b.int(0), length()],
                Layout::VALUE,
            );
            b.let_in(copy, room, b.seq(fill, b.get(copy)))
        }
    }
}
