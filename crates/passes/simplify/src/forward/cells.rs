//! Stores top-level values in cells, so that the functions that use them need not capture them, and
//! can be static.
//!
//! To avoid leaks, a value goes in a cell only if it [lasts](crate::lasting) or is not a pointer.

use midspan_base::{Hint, Kind, Mutability, Prim, descend};
use midspan_flambda::{Op, Origin, Simple, Simples, Static, Symbol, Terminator, Unit, Var};

use super::{Edge, Forward, Wanted};
use crate::known::Known;
use crate::memory::Memory;
use crate::world::Contents;

/// How many loads in a row are followed back to the export that they start from.
const MAX_PATH: usize = 8;

impl Forward<'_, '_> {
    /// `value` as an operand: if it is the symbol of a cell, the cell's contents.
    pub(super) fn fetch(&mut self, value: Simple) -> Simple {
        match value {
            Simple::Symbol(cell) if self.world.program[cell].is_cell() => {
                self.load(cell, Wanted::plain(Kind::Value, Origin::NONE))
            }
            _ => value,
        }
    }

    pub(super) fn load(&mut self, cell: Symbol, wanted: Wanted) -> Simple {
        let contents = self.world.cells.get(&cell);
        if let Some(&Contents::Constant(constant)) = contents {
            return constant;
        }
        let is_own = contents.is_some();
        let mut memory = if is_own { Memory::default() } else { self.at.memory };
        if let Static::Export(unit) = self.world.program[cell] {
            if let Some(&export) = self.world.exports.get(&unit) {
                return self.fetch(export);
            }
            self.world.loaded_early.insert(unit);
            memory = Memory::default();
        }
        let value = self.share(Op::Load(cell), Simples::new(), memory, wanted);
        if let Some(var) = value.as_var().filter(|_| is_own) {
            self.facts[var].cell.get_or_insert((self.at.block, cell));
        }
        value
    }

    /// Puts `capture` in a cell if that leaks nothing, given that this point runs at most once.
    pub(super) fn offer_cell(&mut self, capture: Simple, lasts: bool) {
        let Simple::Var(var) = capture else { return };
        if self.can_publish()
            && self.out[var].kind == Kind::Value
            && self.known(capture) == Known::Nothing
            && (lasts || self.out[var].hint != Hint::Any || self.is_held_by_export(var))
        {
            self.publish(capture);
        }
    }

    /// Whether `var` is an export or a cell's contents, or an immutable part of one.
    fn is_held_by_export(&self, var: Var) -> bool {
        let whole = |&part: &Simple| match self.defining_prim(part)? {
            (Prim::Field(_, Mutability::Immutable), &[whole]) => Some(whole),
            _ => None,
        };
        let start = std::iter::successors(Some(var.into()), whole).take(MAX_PATH).last();
        let load = start.and_then(|start| self.definition(start)).map(|binding| binding.op);
        matches!(load, Some(Op::Load(cell)) if self.world.cells.contains_key(&cell)
            || matches!(self.world.program[cell], Static::Export(_)))
    }

    /// Whether no value here can be local. Cells are made only in the first simplification.
    fn can_publish(&self) -> bool {
        self.world.revisit.is_none() && self.at.region.is_none() && self.out.region.is_none()
    }

    /// `value` as a constant or a cell.
    fn publish(&mut self, value: Simple) -> Simple {
        let Simple::Var(var) = value else { return value };
        let cell = self.holds_here(self.facts[var].cell).unwrap_or_else(|| {
            let cell = self.world.program.statics.alloc(Static::Cell);
            self.fill(cell, value);
            cell
        });
        Simple::Symbol(cell)
    }

    /// Stores `value` in one of the optimiser's cells, and publishes its fields if it is a known
    /// block. A later round fills the cell again, and may know more.
    pub(super) fn fill(&mut self, cell: Symbol, value: Simple) {
        let block = self
            .block_of(value)
            .filter(|&(_, how, _)| how == Mutability::Immutable && self.world.revisit.is_none());
        let contents = match (value, block.map(|(tag, _, fields)| (tag, fields.to_vec()))) {
            (Simple::Var(_), Some((tag, fields))) => {
                let publish = || fields.into_iter().map(|field| self.publish(field)).collect();
                Contents::Block(tag, descend(publish))
            }
            (Simple::Var(_), None) => Contents::Unknown,
            (constant, _) => Contents::Constant(constant),
        };
        self.world.cells.insert(cell, contents);
        let (memory, wanted) = (self.at.memory, Wanted::plain(Kind::Value, Origin::NONE));
        self.emit(Op::Store(cell), Simples::from_slice(&[value]), wanted);
        self.at.memory = memory;
        if let Simple::Var(var) = value {
            self.facts[var].cell = Some((self.at.block, cell));
        }
        let load = (Op::Load(cell), Simple::UNIT, Simple::UNIT, Memory::default());
        self.computed.insert(load, (self.at.block, value));
    }

    /// Ends the initialiser of `unit`. Unless another round is wanted, tells later units what it exports.
    pub(super) fn export(&mut self, unit: Unit, returns: Vec<Edge>) {
        let Some(mut results) =
            self.merge(returns, &[Wanted::plain(Kind::Value, Origin::NONE).info])
        else {
            return;
        };
        let is_news = !self.world.exports.contains_key(&unit.name);
        if is_news && self.can_publish() && !self.wants_another_round() {
            let export = self.publish(results[0]);
            self.world.exports.insert(unit.name, export);
            if !unit.is_exported && !self.world.loaded_early.contains(&unit.name) {
                results[0] = Simple::UNIT;
            }
        }
        self.end(Terminator::Return(results));
    }

    /// Whether another round may make a top-level closure static. The values that last were found
    /// before inlining, and more may be found after it.
    pub(super) fn wants_another_round(&self) -> bool {
        self.has_inlined && self.has_top_level_closure && !self.round.is_last()
    }
}
