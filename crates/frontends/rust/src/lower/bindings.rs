//! Binds the variables of a pattern that has matched, after its guard if it has one.

use midspan::borrows::{Borrow, Operand, Place, Rvalue};
use midspan::lambda::Mutability;
use midspan::{Span, descend};

use super::Lowering;
use super::control::Exit;
use super::places::{Spot, USIZE};
use super::rows::{Binding, Row};
use super::scopes::borrow_of;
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
        })?;
        // The references of one pattern must be valid together, even those that are never used.
        for binding in bindings {
            if let Binding::Var(var, Some(_), _) = binding {
                self.mention(&Spot::of(self.vars[var].clone()), span);
            }
        }
        Ok(())
    }

    /// Makes the bindings of `row` if `guard` holds, or else takes `exit`. The guard is tried for
    /// each alternative that matches, since each may bind other places. It may not change `pinned`.
    pub(super) fn guard(
        &mut self,
        guard: &Expr,
        row: &Row,
        pinned: &[Place],
        exit: Exit,
    ) -> Result<()> {
        let (span, outer) = (guard.span, self.repeats);
        let Some(mut ways) = ways(&row.bindings, MAX_REPEATS / outer) else {
            return unsupported("a guard of over 1,024 alternatives", span);
        };
        // Two tries show the checker all that any number of them would.
        if self.is_checked() && row.has_alternatives && ways.len() == 1 && outer < MAX_REPEATS / 2 {
            ways.extend_from_within(..);
        }
        self.repeats *= ways.len();
        self.first_of(&ways, exit, span, |this, way, exit| {
            this.require(way, exit, span)?;
            this.statement(span, |this| {
                this.try_guard(guard, &way.bindings, pinned, ways.len() == 1, exit)
            })
        })?;
        self.repeats = outer;
        Ok(())
    }

    /// References are made before the guard, and values are moved after it.
    fn try_guard(
        &mut self,
        guard: &Expr,
        bindings: &[Binding],
        pinned: &[Place],
        is_only_try: bool,
        exit: Exit,
    ) -> Result<()> {
        let (span, mut declared, mut views, mut later) =
            (guard.span, Vec::new(), Vec::new(), Vec::new());
        for binding in bindings {
            let Binding::Var(var, by, place) = binding else { continue };
            let value = match by {
                Some(by) if is_only_try => {
                    let (own, at) = (self.vars[var].clone(), self.tree.vars[*var].span);
                    self.assign(own.clone(), Rvalue::Borrow(borrow_of(*by), place.clone()), at);
                    own
                }
                // The variable may be assigned only once, by the try that succeeds.
                Some(by) => {
                    let held =
                        self.borrow(borrow_of(*by), place.clone(), self.tree.vars[*var].span);
                    later.push(Binding::Var(*var, None, held.clone()));
                    held
                }
                None => {
                    later.push(binding.clone());
                    place.clone()
                }
            };
            let view = self.view(*var, value);
            views.push(Spot::of(view.clone()));
            declared.extend(self.vars.insert(*var, view).map(|local| (*var, local)));
        }
        let pins = self.pin(pinned.iter().cloned(), span);
        self.expect(guard, true, exit)?;
        self.unpin(pins, span);
        views.iter().for_each(|view| self.mention(view, span));
        self.vars.extend(declared);
        self.bind(&later, span)
    }

    /// What the variable `var`, whose value is in `place`, stands for in a guard. The checker sees
    /// it behind a shared reference, so that the guard can neither change it nor move it.
    fn view(&mut self, var: VarId, place: Place) -> Place {
        let own = &self.tree.vars[var];
        if self.is_checked() {
            let shared = self.borrow(Borrow::Shared, place, own.span);
            if let Some(name) = &own.name {
                self.out.name(&shared, &**name, Mutability::Immutable);
            }
            return self.out.deref(shared);
        }
        // It may serve as an index, which must be a local.
        match *place.ty() == USIZE {
            true => self.hold(USIZE, Rvalue::Use(Operand::Copy(place)), own.span),
            false => place,
        }
    }
}
