//! Locals, and the blocks that they live in.
//!
//! Code that is checked has a block for each statement and for each pair of braces, since the
//! checker must know where a local dies. Code that is run has only the blocks that control needs.

use std::mem::replace;

use midspan::borrows::{Borrow, Label, Lifetime, Place, Rvalue, Statement, Type};
use midspan::lambda::Mutability;
use midspan::{Span, descend};

use super::Lowering;
use crate::Result;
use crate::ids::VarId;
use crate::tree::{Pattern, Shape};

/// The last byte of `span`, which for a block is its brace.
fn end_of(span: Span) -> Span {
    let end = span.range().end;
    span.file().map_or(span, |file| Span::new(file, end.saturating_sub(1)..end))
}

/// The type of a borrow of `place`.
pub(super) fn reference_to(place: &Place, borrow: Borrow) -> Type {
    let is_shared = matches!(borrow, Borrow::Shared | Borrow::Shallow);
    let mutability = if is_shared { Mutability::Immutable } else { Mutability::Mutable };
    Type::Ref(Lifetime::Erased, mutability, place.ty().clone().into())
}

pub(super) fn borrow_of(mutability: Mutability) -> Borrow {
    if mutability == Mutability::Mutable { Borrow::Mutable } else { Borrow::Shared }
}

impl Lowering<'_, '_, '_> {
    /// Makes `local` the variable `var`.
    pub(super) fn adopt(&mut self, var: VarId, local: Place) {
        let own = &self.tree.vars[var];
        let local = local.at(own.span);
        if let Some(name) = &own.name {
            self.out.name(&local, &**name, own.mutability);
        }
        self.vars.insert(var, local);
    }

    /// Declares the variables of `pattern` in the current block.
    pub(super) fn declare(&mut self, pattern: &Pattern) -> Result<()> {
        let mut parts = pattern.parts();
        match pattern.shape {
            Shape::Bind(var, ..) => {
                let own = &self.tree.vars[var];
                let ty = self.ty(&own.ty, own.span)?;
                let local = self.out.local(self.out.current(), ty, own.span);
                self.adopt(var, local);
            }
            // Every alternative binds the same variables.
            Shape::Or(_) => parts.truncate(1),
            _ => {}
        }
        parts.into_iter().try_for_each(|part| descend(|| self.declare(part)))
    }

    pub(super) fn temporary(&mut self, ty: Type, span: Span) -> Place {
        self.out.local(self.home, ty, span)
    }

    pub(super) fn assign(&mut self, place: Place, value: Rvalue, span: Span) {
        self.out.push(Statement::Assign(place, value), span);
    }

    /// A new temporary that holds `value`.
    pub(super) fn hold(&mut self, ty: Type, value: Rvalue, span: Span) -> Place {
        let place = self.temporary(ty, span);
        self.assign(place.clone(), value, span);
        place
    }

    /// A new temporary that holds a borrow of `place`.
    pub(super) fn borrow(&mut self, borrow: Borrow, place: Place, span: Span) -> Place {
        self.hold(reference_to(&place, borrow), Rvalue::Borrow(borrow, place), span)
    }

    /// Runs `code`, whose temporaries die at the end of `span`.
    pub(super) fn statement(
        &mut self,
        span: Span,
        code: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.is_checked() {
            return self.escapable(span, |this, _| code(this));
        }
        let outer = replace(&mut self.home, self.out.current());
        code(self)?;
        self.home = outer;
        Ok(())
    }

    /// A block of `code`, which holds its own temporaries. No statement runs it yet.
    pub(super) fn nested(
        &mut self,
        span: Span,
        code: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Label> {
        let outer = replace(&mut self.home, self.out.open());
        descend(|| code(self))?;
        self.home = outer;
        Ok(self.out.close(end_of(span)))
    }

    /// Runs `code` in a block that holds its temporaries, and that it may break out of.
    pub(super) fn escapable(
        &mut self,
        span: Span,
        code: impl FnOnce(&mut Self, Label) -> Result<()>,
    ) -> Result<()> {
        let block = self.nested(span, |this| code(this, this.out.current()))?;
        self.out.push(Statement::Block(block), span);
        Ok(())
    }
}
