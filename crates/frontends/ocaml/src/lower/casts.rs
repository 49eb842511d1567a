//! Adjusts the translation for a program that may cast its way around [OCaml's types](Typing).
//!
//! If such a program stores into blocks, every block is allocated as mutable, and every constant
//! block is hidden from the optimiser. The optimiser then neither shares a block nor assumes its
//! fields. Modules stay immutable, because knowing their fields is what makes calls direct.

use midspan::lambda::{Builder, Expr, Kind, Layout, Mutability, Prim, Shape};

use super::Lowering;
use super::operands::Atom;
use crate::dump::{Action, Binder, Form, TermId};
use crate::externals::OBJ_SIZE;
use crate::toolchain::version::{MODULE_TEMPORARIES, PROBING_UNITS};
use crate::typing::Typing;

impl Lowering<'_, '_> {
    /// Notes the terms that make `value`, if `binder` names a module.
    pub(super) fn note_binding(&mut self, binder: &Binder, value: TermId) {
        let name = self.dump.name(binder.ident);
        if name.starts_with(char::is_uppercase) || MODULE_TEMPORARIES.contains(&name) {
            self.note_module(value);
        }
    }

    /// Notes the terms that make the module or functor `term`, and the modules written inside it.
    pub(super) fn note_module(&mut self, term: TermId) {
        if self.typing < Typing::Overwrites {
            return;
        }
        let mut pending = vec![term];
        while let Some(term) = pending.pop() {
            self.modules.insert(term);
            match &self.dump[term].form {
                Form::Let(_, last) | Form::LetRec(_, last) | Form::Seq(_, last) => {
                    pending.push(*last)
                }
                Form::Function(functor) => pending.push(functor.body),
                Form::Apply(operands, _) => pending.extend(operands),
                // A value of a module is bound by a `let`, so a block among its fields is a module.
                Form::Primitive(_, fields) => pending.extend(
                    fields.iter().filter(|&&it| !matches!(self.dump[it].form, Form::Function(_))),
                ),
                _ => {}
            }
        }
    }

    /// Whether the object that `term` makes can change, though its type says otherwise.
    fn is_overwritten(&self, term: TermId) -> bool {
        self.typing == Typing::Overwrites && !self.modules.contains(&term)
    }

    /// `action`, which is that of `term`, with any object that can change made as mutable.
    pub(super) fn allowing_changes<'a>(&self, term: TermId, action: Action<'a>) -> Action<'a> {
        match action {
            _ if !self.blocks_are_overwritten && !self.is_overwritten(term) => action,
            Action::Prim(Prim::MakeBlock(tag, _)) => {
                Action::Prim(Prim::MakeBlock(tag, Mutability::Mutable))
            }
            Action::Prim(Prim::MakeFloats(_)) => {
                Action::Prim(Prim::MakeFloats(Mutability::Mutable))
            }
            _ => action,
        }
    }

    /// The `constant` block of `term`. As in OCaml, every evaluation gives the same object.
    pub(super) fn changeable(&self, b: &Builder, term: TermId, constant: Expr) -> Expr {
        if self.is_overwritten(term) { hidden(b, constant) } else { constant }
    }

    /// How the fields of a tuple are loaded.
    pub(super) fn tuple_fields(&self) -> Mutability {
        if self.typing == Typing::Overwrites { Mutability::Mutable } else { Mutability::Immutable }
    }

    /// `value`, which a switch is about to test. The optimiser takes tags to be fixed.
    pub(super) fn scrutinee(&self, b: &Builder, value: Expr) -> Expr {
        if self.dump.sets_tags { hidden(b, value) } else { value }
    }

    /// Whether the access `prim` to a generic array may be given something else.
    pub(super) fn may_probe(&self, prim: Prim) -> bool {
        PROBING_UNITS.contains(&self.dump.unit)
            || (self.typing > Typing::Sound && prim == Prim::Length)
    }
}

pub(super) fn hidden(b: &Builder, value: Expr) -> Expr {
    b.prim(Prim::Opaque(Kind::Value), [value])
}

/// `Obj.size` or `Obj.field`, of any value. A word that is no value reads as 0.
pub(super) fn probe(b: &Builder, access: Prim, atoms: &[Atom]) -> Expr {
    let is = |shape| b.prim(Prim::Is(shape), [atoms[0].get(b)]);
    let other = match access {
        Prim::Length => b.host(OBJ_SIZE, [atoms[0].get(b)], Layout::INT),
        _ => b.int(0),
    };
    let is_array = b.if_else(is(Shape::Block), b.int(1), is(Shape::Floats));
    b.if_else(is_array, b.prim(access, atoms.iter().map(|atom| atom.get(b))), other)
}
