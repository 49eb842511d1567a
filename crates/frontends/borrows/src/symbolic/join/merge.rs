//! Joining paths, second half: building the state that stands for them all.
//!
//! Where the paths have different values, the joined state has a parameter. Where the paths have
//! lent a place in different ways, the place gets an abstraction of its own, which will give the
//! value back. Each path then passes a backward function, which computes the place's value from the
//! surviving references that may point into the place.

use std::rc::Rc;

use midspan_base::{Name, descend};

use super::survey::Reached;
use super::{Column, Join};
use crate::ir::{Form, Step};
use crate::machine::event::{Aside, Vacancy};
use crate::machine::loans::{Abstraction, Loan, Source};
use crate::machine::term::{Symbol, Term};
use crate::machine::value::{Head, Holds, LoanId, Loans, Note, Reference, Remark, Right, Value};
use crate::{Refusal, Type};

/// Whether a value may be only placeholders, as the field of a symbolic option may be. Such a value
/// must not be expanded.
#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Certain,
    Doubtful,
}

impl Join<'_, '_> {
    pub(super) fn merge_all(&mut self) -> Result<(), Refusal> {
        for &local in self.locals {
            self.local = Some(local);
            let (ty, column) = (&self.explorer.function.locals[local].ty, self.column(local));
            let value = match self.meeting.live.contains(local) {
                true => self.merge(ty, column, Presence::Certain)?,
                false => self.vacate(&column, Vacancy::Unset),
            };
            self.joined.state.locals.set(local, value);
        }
        self.local = None;
        for (id, ty) in self.explorer.mode.inputs.clone() {
            if self.survey.adopted.contains(&id) {
                self.merge(&ty, vec![Value::Lent(id); self.paths.len()], Presence::Certain)?;
            }
            self.pending.push((id, ty));
        }
        while let Some((id, ty)) = self.pending.pop() {
            if self.joined.state.loans.get(id).is_none() {
                let loan = self.old_loan(id, &ty)?;
                self.joined.state.loans.set(id, loan);
            }
        }
        let needed = self
            .survey
            .needs
            .values()
            .flat_map(Loans::iter)
            .filter(|id| id.as_lifetime().is_none());
        needed.for_each(|id| self.joined.state.loans.set(id, Loan::Shared(None)));
        Ok(())
    }

    /// Whether all the variables of a plain value are in scope after the join.
    fn is_in_scope(&self, value: &Value) -> bool {
        match value {
            Value::Term(term) => term.symbol().is_none_or(|symbol| self.is_old(symbol.0)),
            _ => {
                value.is_plain()
                    && descend(|| value.parts().iter().all(|part| self.is_in_scope(part)))
            }
        }
    }

    fn is_common(&self, column: &[Value]) -> bool {
        self.change().is_none()
            && column.iter().all(|value| *value == column[0])
            && self.is_in_scope(&column[0])
    }

    fn merge(
        &mut self,
        ty: &Type,
        mut column: Column,
        presence: Presence,
    ) -> Result<Value, Refusal> {
        if self.is_common(&column) {
            return Ok(column.swap_remove(0));
        }
        let (notes, bases) = self.unwrap(column.clone());
        if let Some(vacancy) = self.vacancy(&notes, &bases) {
            return Ok(self.vacate(&column, vacancy));
        }
        let mut kept: Vec<_> =
            notes.iter().enumerate().flat_map(|(path, notes)| self.renote(path, notes)).collect();
        let merged = if let Some(hole) = self.hole(ty, &bases)? {
            hole
        } else if let Type::Ref(.., target) = ty {
            self.reference(target, &bases, presence)?
        } else if let Some((form, types)) = self.common_form(ty, &bases, presence) {
            kept.retain(|note| note.path.is_empty());
            let (head, columns) = self.open(form, &notes, bases);
            let presence = if head == Head::Maybe { Presence::Doubtful } else { presence };
            let parts = types
                .iter()
                .zip(columns)
                .map(|(ty, column)| descend(|| self.merge(ty, column, presence)));
            Value::new(head, parts.collect::<Result<_, _>>()?)
        } else {
            let strip =
                |(path, base): (usize, &Value)| self.strip(path, base, &mut Vec::new(), &mut kept);
            let bare: Column = bases.iter().enumerate().map(strip).collect();
            self.whole(ty, bare)
        };
        Ok(merged.noted(kept))
    }

    /// The notes of one path, as they are after the join.
    fn renote(&self, path: usize, notes: &[Note]) -> Vec<Note> {
        let renote = |note: &Note| match note.remark {
            Remark::Vacant(_) => vec![note.clone()],
            Remark::Shared(id) => self
                .survey
                .heirs(path, id)
                .map(|id| Note { path: note.path.clone(), remark: Remark::Shared(id) })
                .collect(),
        };
        notes.iter().flat_map(renote).collect()
    }

    /// `value` without its notes, which are added to `kept`. `way` leads to it.
    fn strip(
        &self,
        path: usize,
        value: &Value,
        way: &mut Vec<Step>,
        kept: &mut Vec<Note>,
    ) -> Value {
        match value.head() {
            Some(Head::Noted(notes)) => {
                let moved = |note: Note| Note {
                    path: way.iter().copied().chain(note.path).collect(),
                    ..note
                };
                kept.extend(self.renote(path, notes).into_iter().map(moved));
                self.strip(path, &value.parts()[0], way, kept)
            }
            Some(Head::Fields(form)) if value.holds(Holds::SHARED | Holds::VACANT) => {
                let mut steps = form.steps();
                value.map(|field| {
                    way.extend(steps.next());
                    let bare = self.strip(path, &field, way, kept);
                    way.pop();
                    bare
                })
            }
            _ => value.clone(),
        }
    }

    /// The hole that all of `bases` are, if they are one.
    fn hole(&mut self, ty: &Type, bases: &[Value]) -> Result<Option<Value>, Refusal> {
        let mut lent = bases.iter().enumerate().map(|(path, base)| self.lent_whole(path, base));
        let first = lent.next().flatten();
        if let Some(id) = first.filter(|_| lent.all(|other| other == first)) {
            if self.survey.adopted.contains(&id) {
                let contents = self.contents(id).expect("it was adopted for them");
                let content = self.merge(ty, contents, Presence::Certain)?;
                self.joined.state.loans.set(id, Loan::Mutable(content));
            }
            return Ok(Some(Value::Lent(id)));
        }
        if ty.holds_references() && bases.iter().any(|base| matches!(base, Value::Lent(_))) {
            return Err(self.impossible());
        }
        let old = self.common_hole(bases).filter(|_| self.change().is_none());
        self.pending.extend(old.map(|id| (id, ty.clone())));
        Ok(old.map(Value::Lent))
    }

    /// The surviving reference that has borrowed all of `value`, directly or through references
    /// that no longer exist.
    fn lent_whole<'v>(&'v self, path: usize, mut value: &'v Value) -> Option<LoanId> {
        loop {
            let Value::Lent(id) = *value else { return None };
            if let Some(&new) = self.survey.becomes.get(&(path, id)) {
                return Some(new);
            }
            value = self.table(path).content(id)?;
        }
    }

    fn reference(
        &mut self,
        target: &Type,
        bases: &[Value],
        presence: Presence,
    ) -> Result<Value, Refusal> {
        let references: Vec<_> = bases.iter().filter_map(Value::as_reference).collect();
        let Reference { right, mut borrowed_at, .. } = references[0].clone();
        if references.iter().any(|other| other.borrowed_at.0 != borrowed_at.0) {
            borrowed_at = Aside(self.meeting.span);
        }
        if references
            .iter()
            .any(|other| std::mem::discriminant(&other.right) != std::mem::discriminant(&right))
        {
            return Err(self.impossible());
        }
        let needs = self.survey.needs
            [&references.iter().map(|it| it.needs.clone()).collect::<Vec<_>>()]
            .clone();
        let target =
            self.targets(bases).map(|targets| self.merge(target, targets, presence)).transpose()?;
        Ok(match (right, target) {
            (Right::Mutable(first), Some(target)) => {
                let id = self.survey.becomes[&(0, first)];
                self.joined.state.loans.set(id, Loan::Mutable(target));
                Value::reference(Right::Mutable(id), needs, borrowed_at.0, None)
            }
            (right, target) => Value::reference(right, needs, borrowed_at.0, target),
        })
    }

    /// The form and the parts' types of values that are to be joined part by part: those with
    /// references, and those from which fields may have been lent apart.
    fn common_form(
        &self,
        ty: &Type,
        bases: &[Value],
        presence: Presence,
    ) -> Option<(Form, Vec<Type>)> {
        if ty.holds_references() {
            return Some(Self::skeleton(ty));
        }
        let program = self.explorer.settings.program;
        let head = bases.iter().filter(|base| base.holds(Holds::LENT)).find_map(Value::head)?;
        let &Head::Fields(form) = head else { return None };
        let can_open = program.variants(ty) == 1 && presence == Presence::Certain;
        let types = || form.steps().map(|step| program.field_type(ty, step)).collect();
        (can_open || bases.iter().all(|base| base.head() == Some(head))).then(|| (form, types()))
    }

    /// Joins values that have no notes or references, without looking into them.
    fn whole(&mut self, ty: &Type, mut column: Column) -> Value {
        if self.is_common(&column) {
            return column.swap_remove(0);
        }
        let reached = self.reach(column.iter().enumerate());
        let source = self.source(&column, &reached);
        match source {
            Source::Known(mut terms) if reached.is_empty() => Value::Term(terms.swap_remove(0)),
            _ => self.owed(ty, reached, source),
        }
    }

    /// A place that has no value. It still ends the loans that it has made when it is assigned or dies.
    fn vacate(&mut self, column: &[Value], vacancy: Vacancy) -> Value {
        let reached = self.reach(column.iter().enumerate());
        if reached.is_empty() {
            return Value::vacant(vacancy);
        }
        let hole = self.owed(&Type::unit(), reached, Source::Known(vec![Term::FILLER]));
        hole.noted(vec![Note::here(Remark::Vacant(Aside(vacancy)))])
    }

    fn owed(&mut self, ty: &Type, reached: Reached, source: Source) -> Value {
        let id = LoanId(self.serial());
        let loan = self.abstraction((id, ty), reached, source);
        self.joined.state.loans.set(id, loan);
        Value::Lent(id)
    }

    fn abstraction(&self, (id, ty): (LoanId, &Type), reached: Reached, source: Source) -> Loan {
        let lent =
            reached.mutable.iter().map(|id| (*id, self.survey.survivors[id].0.clone())).collect();
        let (owes, span) = (vec![(id, ty.clone())], Aside(self.meeting.span));
        Loan::Owed(Rc::new(Abstraction {
            owes,
            lent,
            shared: reached.shared,
            source,
            needs: Rc::default(),
            span,
        }))
    }

    /// A new parameter, for which each path passes its value, or a backward function that gives it.
    fn source(&mut self, column: &[Value], reached: &Reached) -> Source {
        let (param, span) = (Symbol(self.serial()), self.meeting.span);
        self.joined.params.push(param);
        for (path, value) in column.iter().enumerate() {
            let survivors = reached.mutable.iter().map(|id| &self.survey.survivors[id]);
            let loans: Vec<_> = survivors.map(|(ty, ids)| (ids[path], ty)).collect();
            let wanted = std::slice::from_ref(value);
            let arg = self.explorer.along(&mut self.paths[path], |it| {
                if !loans.is_empty() {
                    return it.backward(&loans, wanted, span);
                }
                // To work out the value must not end the shared loans that survive.
                let before = (!reached.shared.is_empty()).then(|| it.state.loans.clone());
                let value = it.final_leaves(wanted, span).swap_remove(0);
                before.into_iter().for_each(|before| it.state.loans = before);
                value
            });
            self.joined.args[path].push(arg);
        }
        let owner = self.local.and_then(|local| self.explorer.function.locals[local].name.clone());
        if reached.mutable.is_empty() {
            self.explorer.mode.code.rename(param, owner);
            return Source::Known(vec![Term::Symbol(param)]);
        }
        let name = owner.map_or_else(|| "back".into(), |owner| Name::from(format!("{owner}_back")));
        self.explorer.mode.code.rename(param, Some(name));
        Source::Function(Term::Symbol(param))
    }

    /// What becomes of a loan from before the fork, whose reference does not survive under that name.
    fn old_loan(&mut self, id: LoanId, ty: &Type) -> Result<Loan, Refusal> {
        let column = vec![Value::Lent(id); self.paths.len()];
        if ty.holds_references() {
            // Only the caller's loan can have been surveyed, and only if it has come back.
            let is_input = self.explorer.mode.inputs.iter().any(|input| input.0 == id);
            let has_ended = |path| matches!(self.table(path).get(id), Some(Loan::Ended(..)));
            if !is_input || !(0..column.len()).all(has_ended) {
                return Err(self.impossible());
            }
            return self.merge(ty, column, Presence::Certain).map(Loan::Mutable);
        }
        if let Some(contents) = self.contents(id) {
            return self.merge(ty, contents, Presence::Doubtful).map(Loan::Mutable);
        }
        let first = self.table(0).get(id).expect("a hole has its loan").clone();
        if (1..self.paths.len()).all(|path| self.table(path).get(id) == Some(&first)) {
            match &first {
                Loan::Ended(value, _) if self.is_in_scope(value) => return Ok(first),
                Loan::Owed(abstraction) if self.is_older(abstraction) => {
                    self.pending.extend(abstraction.lent.iter().cloned());
                    return Ok(first);
                }
                _ => {}
            }
        }
        let reached = self.reach(column.iter().enumerate());
        let source = self.source(&column, &reached);
        Ok(self.abstraction((id, ty), reached, source))
    }

    /// Whether `abstraction` is from before the fork.
    fn is_older(&self, abstraction: &Abstraction) -> bool {
        let terms = match &abstraction.source {
            Source::Function(function) => std::slice::from_ref(function),
            Source::Known(terms) => terms,
        };
        let loans = abstraction.lent.iter().map(|(id, _)| *id).chain(abstraction.shared.iter());
        let symbols = terms.iter().filter_map(Term::symbol);
        loans.map(|id| id.0).chain(symbols.map(|symbol| symbol.0)).all(|serial| self.is_old(serial))
    }
}
