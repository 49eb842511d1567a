//! Makes the body that is translated for one instance of a function: a function of the same IR, with
//! no type parameters, with small callees inlined, and with needless borrows removed.
//!
//! Code like Rust's is made of many tiny functions that take references, such as the `next` of a
//! range. What they borrow would have to be in a block, where a 64-bit number is two halves, and
//! Lambda's optimiser cannot put the halves together again. So this is done before translation.

mod expand;
mod forward;
mod weights;

use smallvec::{SmallVec, smallvec};

pub(super) use self::weights::Weights;
use crate::ir::Function;
use crate::{FunctionId, Operand, Piece, Place, Program, Rvalue, Statement, Type};

/// The function `id`, with `types` for its type parameters. It has no statement that is only for the
/// checker, and no `Return`: it breaks out of its body instead.
pub(super) fn instance(
    program: &Program,
    weights: &Weights,
    id: FunctionId,
    types: &[Type],
) -> Function {
    let mut function = expand::instance(program, weights, id, types);
    forward::borrows(&mut function);
    function
}

/// Every place that `statement` names, in no particular order.
pub(super) fn places(statement: &mut Statement) -> SmallVec<[&mut Place; 4]> {
    use Rvalue::{Allocate, Cast, Promote, Repeat, Unary, Unsize, Use};
    let mut operands: SmallVec<[&mut Operand; 4]> = SmallVec::new();
    let mut places: SmallVec<[&mut Place; 4]> = SmallVec::new();
    match statement {
        Statement::Assign(to, rvalue) => {
            places.push(to);
            match rvalue {
                Use(it) | Promote(it) | Unary(_, it) | Cast(it) => operands.push(it),
                Repeat(it) | Unsize(it) | Allocate(it) => operands.push(it),
                Rvalue::Binary(_, left, right) => operands.extend([left, right]),
                Rvalue::Aggregate(_, parts) => operands.extend(parts),
                Rvalue::Borrow(_, it) | Rvalue::Discriminant(it) | Rvalue::Length(it) => {
                    places.push(it);
                }
                Rvalue::Bytes(_) | Rvalue::Function(..) => {}
            }
        }
        Statement::Call(to, _, _, args) => {
            places.push(to);
            operands.extend(args);
        }
        Statement::CallPointer(to, callee, args) => {
            places.push(to);
            operands.extend([callee].into_iter().chain(args));
        }
        Statement::Ascribe(it, _) | Statement::Mention(it) | Statement::Switch(it, ..) => {
            places.push(it);
        }
        Statement::Swap(left, right) => places = smallvec![left, right],
        Statement::Print(pieces) | Statement::Panic(pieces) => {
            operands.extend(pieces.iter_mut().filter_map(|piece| match piece {
                Piece::Value(operand) => Some(operand),
                Piece::Text(_) => None,
            }));
        }
        Statement::Block(_) | Statement::Loop(_) | Statement::Break(_) => {}
        Statement::Continue(_) | Statement::Return | Statement::Unreachable => {}
    }
    places.extend(operands.into_iter().filter_map(|operand| match operand {
        Operand::Copy(place) | Operand::Move(place) => Some(place),
        Operand::Constant(..) => None,
    }));
    places
}
