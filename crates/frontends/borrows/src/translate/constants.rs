//! The functions that give [constants](crate::Builder::constant), each computed when first asked for.

use midspan_base::{Layout, Mutability, Prim, Tag};
use midspan_lambda::{Expr, FunctionOptions};

use super::code::{Atom, result_layout};
use super::memory::Address;
use super::shapes::Word;
use super::{Item, Outcome, Translator};
use crate::FunctionId;

impl Translator<'_> {
    /// A function that calls `id` the first time, and keeps the reference that it returns in a cell.
    /// The first slot of the cell says whether the others have been set.
    pub(super) fn define_constant(&mut self, id: FunctionId) -> Outcome<Expr> {
        let function = &self.program.functions[id];
        let shape = self.shapes.of(&function.signature.result)?;
        let (words, compute) = (shape.passed(), self.require(Item::Instance(id, Vec::new())));
        let code = &mut self.code;
        let cell = code.b.var(function.name.clone(), Layout::VALUE);
        let zeros: Vec<_> = (0..=words.len()).map(|_| code.b.int(0)).collect();
        self.cells.push((cell, code.b.prim(Prim::MakeBlock(Tag(0), Mutability::Mutable), zeros)));
        let (cell, whole) = (Address::start(Atom::Var(cell)), code.mark());

        let (is_set, first_time) = (code.load_slot(cell, Word::Int), code.mark());
        let value = code.call(Atom::Var(compute), &[], words);
        for (atom, slot) in [Atom::Int(1)].into_iter().chain(value).zip(0..) {
            code.store_slot(cell.plus(slot), code.get(atom));
        }
        let fill = code.close_unit(first_time);
        code.run(code.b.if_else(code.get(is_set), code.b.int(0), fill));

        let value = code.load_words(cell.plus(1), words);
        let body = code.close(whole, code.result(&value));
        let options = FunctionOptions::new().name(&function.name).returns(result_layout(words));
        Ok(code.b.function_with(options, Vec::new(), body))
    }
}
