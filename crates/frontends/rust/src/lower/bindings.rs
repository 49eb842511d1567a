//! Binds the variables of a pattern that has matched, after its guard if it has one.

use midspan::borrows::{Borrow, Operand, Place, Rvalue};
use midspan::lambda::Mutability;
use midspan::{Span, descend};

use super::control::Exit;
use super::places::{Spot, USIZE};
use super::rows::{Binding, Row};
use super::scopes::borrow_of;
use super::{Call, Lowering, Purpose};
use crate::ids::VarId;
use crate::tree::Expr;
use crate::{Result, unsupported};

/// The most times that a guard is written out.
const MAX_REPEATS: usize = 1024;

/// Each way to choose among the alternatives in `bindings`, in order, as a row that asks for the
/// alternatives and binds only variables. There are none if there would be more than `most`.
fn ways(bindings: &[Binding], most: usize) -> Option<Vec<Row>> {
    let mut all = vec![Row::default()];
    for binding in bindings {
        let Binding::Either(rows) = binding else {
            all.iter_mut().for_each(|way| way.bindings.push(binding.clone()));
            continue;
        };
        let mut longer = Vec::new();
        for way in &all {
            for row in rows.iter() {
                for inner in descend(|| ways(&row.bindings, most))? {
                    let mut way = way.clone();
                    way.questions.extend(row.questions.iter().cloned().chain(inner.questions));
                    way.bindings.extend(inner.bindings);
                    longer.push(way);
                }
                if longer.len() > most {
                    return None;
                }
            }
        }
        all = longer;
    }
    Some(all)
}

impl Lowering<'_, '_, '_> {
    pub(super) fn bind(&mut self, bindings: &[Binding], span: Span) -> Result<()> {
        bindings.iter().try_for_each(|binding| match binding {
            Binding::Var(var, by, place) => {
                let (own, place) = (&self.tree.vars[*var], place.clone());
                let value = match by {
                    Some(by) => Rvalue::Borrow(borrow_of(*by), place),
                    None => Rvalue::Use(self.read(place, &own.ty, own.span)?),
                };
                self.assign(self.vars[var].clone(), value, own.span);
                Ok(())
            }
            Binding::Either(rows) => self.first_of(rows, None, span, |this, row, exit| {
                this.require(row, exit, span)?;
                this.bind(&row.bindings, span)
            }),
        })
    }

    /// Makes `bindings` if `guard` holds, or else takes `exit`. The guard is tried for each
    /// alternative that matches, since each may bind other places. It may not change `pinned`.
    pub(super) fn guard(
        &mut self,
        guard: &Expr,
        bindings: &[Binding],
        pinned: &[Place],
        exit: Exit,
    ) -> Result<()> {
        let (span, outer) = (guard.span, self.repeats);
        let Some(ways) = ways(bindings, MAX_REPEATS / outer) else {
            return unsupported("a guard of over 1,024 alternatives that bind variables", span);
        };
        self.repeats *= ways.len();
        self.first_of(&ways, exit, span, |this, way, exit| {
            this.require(way, exit, span)?;
            this.statement(span, |this| this.try_guard(guard, &way.bindings, pinned, exit))?;
            this.bind(&way.bindings, span)
        })?;
        self.repeats = outer;
        Ok(())
    }

    fn try_guard(
        &mut self,
        guard: &Expr,
        bindings: &[Binding],
        pinned: &[Place],
        exit: Exit,
    ) -> Result<()> {
        let (span, mut declared, mut views) = (guard.span, Vec::new(), Vec::new());
        for binding in bindings {
            let Binding::Var(var, by, place) = binding else { continue };
            let view = self.view(*var, *by, place.clone())?;
            views.extend(by.is_none().then(|| Spot::of(view.clone())));
            declared.extend(self.vars.insert(*var, view).map(|local| (*var, local)));
        }
        let pins = self.pin(pinned.iter().cloned(), span);
        self.expect(guard, true, exit)?;
        self.unpin(pins, span);
        views.iter().for_each(|view| self.mention(view, span));
        self.vars.extend(declared);
        Ok(())
    }

    /// What the variable `var`, which will be bound to `place`, stands for in a guard. The checker
    /// sees it behind a shared reference, so that the guard can neither change it nor move it.
    fn view(&mut self, var: VarId, by: Option<Mutability>, place: Place) -> Result<Place> {
        let (own, span) = (&self.tree.vars[var], self.tree.vars[var].span);
        if !self.is_checked() {
            return Ok(match by {
                Some(by) => self.borrow(borrow_of(by), place, span),
                // It may serve as an index, which must be a local.
                None if *place.ty() == USIZE => {
                    self.hold(USIZE, Rvalue::Use(Operand::Copy(place)), span)
                }
                None => place,
            });
        }
        let mut shared = self.borrow(Borrow::Shared, place, span);
        if by.is_some() {
            let ty = self.ty(&own.ty.clone().reference(Mutability::Immutable), span)?;
            let to = self.temporary(ty, span);
            let call = Call { to: to.clone(), operands: vec![Operand::Move(shared)], span };
            if let Purpose::Check(template) = &mut self.purpose {
                template.view(&mut self.out, &own.ty, call)?;
            }
            shared = to;
        }
        if let Some(name) = &own.name {
            self.out.name(&shared, &**name, Mutability::Immutable);
        }
        Ok(self.out.deref(shared))
    }
}
