//! Joins paths, in two halves. `survey` finds the references that are valid on all the paths, and
//! `merge` builds one state that stands for all of them. This file has what both halves use.
//!
//! Anything that existed before the fork keeps its name, and everything new is numbered in the
//! order of the locals. So equivalent states are equal, and a loop has reached its fixed point when
//! a join gives the same state again. A local that has been resting since the fork is skipped.

mod merge;
mod survey;

use std::collections::BTreeSet;

use midspan_base::Span;
use rustc_hash::FxHashMap;

use self::survey::Survey;
use super::journal::Moment;
use super::liveness::{Change, Changes};
use super::local_set::LocalSet;
use super::{Explorer, Path};
use crate::ir::Form;
use crate::machine::State;
use crate::machine::event::Vacancy;
use crate::machine::loans::{Loan, Made, Table};
use crate::machine::term::{Serial, Symbol, Term};
use crate::machine::value::{Head, Holds, LoanId, Note, Value};
use crate::{Local, Refusal, Type};

/// Where paths meet.
#[derive(Clone, Copy)]
pub(super) struct Meeting<'a> {
    /// It was made at the fork, and is the origin of all that the join makes.
    pub(super) id: Serial,
    pub(super) forked: Moment,
    pub(super) live: &'a LocalSet,
    /// What is to be unknown even if the paths agree on it.
    pub(super) changed: Option<&'a Changes>,
    pub(super) span: Span,
}

/// One state that stands for several paths, with the arguments that each path passes for the
/// state's unknowns.
pub(super) struct Joined {
    pub(super) state: State,
    pub(super) params: Vec<Symbol>,
    pub(super) args: Vec<Vec<Term>>,
    /// The locals whose mutable loans can all be ended without harm to any reference.
    pub(super) idle: Vec<Local>,
}

/// One value for each path.
type Column = Vec<Value>;

struct Join<'a, 'p> {
    explorer: &'a mut Explorer<'p>,
    meeting: Meeting<'a>,
    paths: &'a mut [Path],
    /// The locals that may differ between the paths, or that are involved in loans.
    locals: &'a BTreeSet<Local>,
    survey: Survey,
    joined: Joined,
    /// The old loans that the joined state names, and has yet to be given.
    pending: Vec<(LoanId, Type)>,
    /// The local that is being joined.
    local: Option<Local>,
}

impl Explorer<'_> {
    pub(super) fn join(
        &mut self,
        meeting: &Meeting<'_>,
        paths: &mut [Path],
    ) -> Result<Joined, Refusal> {
        let active = paths.iter().flat_map(|path| path.state.locals.active()).map(|it| it.0);
        let changed = meeting.changed.into_iter().flat_map(Changes::keys).copied();
        let is_assigned =
            |&it: &Local| paths.iter().any(|path| path.state.locals.get(it).is_some());
        let resting = self.mode.journal.since(meeting.forked).chain(changed).filter(is_assigned);
        let locals = &active.chain(resting).collect();
        let joined = Joined {
            state: State { locals: paths[0].state.locals.clone(), loans: Table::default() },
            params: Vec::new(),
            args: vec![Vec::new(); paths.len()],
            idle: Vec::new(),
        };
        let (survey, pending) = Default::default();
        let mut join = Join {
            explorer: self,
            meeting: *meeting,
            paths,
            locals,
            survey,
            joined,
            pending,
            local: None,
        };
        while !join.survey_all()? {
            join.survey = Survey::default();
        }
        join.merge_all()?;
        if join.joined.state.loans.is_circular(join.survey.survivors.keys().copied()) {
            let what = "a join of paths on which two references are reborrowed from each other";
            return Err(Refusal::unsupported(what, meeting.span));
        }
        Ok(Joined { idle: join.idle_lenders(), ..join.joined })
    }
}

impl Join<'_, '_> {
    fn serial(&mut self) -> Serial {
        self.survey.made += 1;
        Serial { index: self.survey.made, ..self.meeting.id }
    }

    fn is_old(&self, serial: Serial) -> bool {
        serial.origin < self.meeting.id.origin
    }

    /// How the local that is being joined is taken to change.
    fn change(&self) -> Option<Change> {
        self.meeting.changed?.get(&self.local?).copied()
    }

    fn table(&self, path: usize) -> &Table {
        &self.paths[path].state.loans
    }

    fn impossible(&self) -> Refusal {
        Refusal::unsupported(
            "a join of paths that borrow a reference in different ways",
            self.meeting.span,
        )
    }

    fn column(&self, local: Local) -> Column {
        let value = |path: &Path| {
            path.state.locals.get(local).cloned().unwrap_or_else(|| Value::vacant(Vacancy::Unset))
        };
        self.paths.iter().map(value).collect()
    }

    /// Splits each value into its notes and the value under them. A hole whose loan has given its
    /// value back is filled first.
    fn unwrap(&self, column: Column) -> (Vec<Vec<Note>>, Column) {
        let unwrap = |(path, value): (usize, Value)| match value.into_notes() {
            (notes, Value::Lent(id))
                if let Some(Loan::Ended(value, _)) = self.table(path).get(id) =>
            {
                value.clone().noted(notes).into_notes()
            }
            other => other,
        };
        column.into_iter().enumerate().map(unwrap).unzip()
    }

    /// The old loan that all of `bases` are the hole of.
    fn common_hole(&self, bases: &[Value]) -> Option<LoanId> {
        let Value::Lent(id) = bases[0] else { return None };
        (self.is_old(id.0) && bases.iter().all(|base| *base == bases[0])).then_some(id)
    }

    /// Why some path has no value for a place, if that is so.
    fn vacancy(&self, notes: &[Vec<Note>], bases: &[Value]) -> Option<Vacancy> {
        notes.iter().zip(bases).enumerate().find_map(|(path, (notes, base))| {
            Note::whole_vacancy(notes).or_else(|| {
                let reference = base.as_reference()?;
                let cause = self.table(path).vouch(reference).err()?;
                Some(Vacancy::Expired(reference.borrowed_at.0, cause))
            })
        })
    }

    /// What each of some good references refers to. Reserved ones have nothing yet.
    fn targets(&self, references: &[Value]) -> Option<Column> {
        references
            .iter()
            .enumerate()
            .map(|(path, value)| self.table(path).target(value).cloned())
            .collect()
    }

    /// What is in the loan `id` on each path, if it is mutable on all and survives on none.
    fn contents(&self, id: LoanId) -> Option<Column> {
        let content = |path| {
            self.table(path)
                .content(id)
                .filter(|_| self.survey.becomes.get(&(path, id)).is_none_or(|&new| new == id))
        };
        (0..self.paths.len()).map(|path| content(path).cloned()).collect()
    }

    /// The columns of the parts of `bases`, which are of `form` or holes for such a value.
    fn open(&mut self, form: Form, notes: &[Vec<Note>], bases: Column) -> (Head, Vec<Column>) {
        let (mut head, mut columns) = (Head::Fields(form), Vec::new());
        for (path, mut base) in bases.into_iter().enumerate() {
            if let Value::Lent(whole) = base {
                let holes = self.explorer.along(&mut self.paths[path], |it| {
                    form.steps()
                        .map(|step| Value::Lent(it.new_loan(Loan::Part(whole, step))))
                        .collect()
                });
                base = Value::new(Head::Fields(form), holes);
            }
            let parts;
            (head, parts) = base.open(form, &notes[path]).expect("the values are of one form");
            columns.resize(parts.len(), Vec::new());
            columns.iter_mut().zip(parts).for_each(|(column, part)| column.push(part));
        }
        (head, columns)
    }

    /// The form of the values of `ty`, a tuple or an option with references, and the types of their parts.
    fn skeleton(ty: &Type) -> (Form, Vec<Type>) {
        match ty {
            Type::Option(field) => (Form::SOME, vec![Type::Bool, Type::clone(field)]),
            _ => (Form::tuple(ty.parts()), ty.parts().to_vec()),
        }
    }

    /// The locals that are mutably borrowed, but not by any reference that is still in use after
    /// the join.
    fn idle_lenders(&self) -> Vec<Local> {
        let State { locals, loans } = &self.joined.state;
        let is_used = |id| {
            self.survey.survivors.contains_key(&id)
                || matches!(loans.get(id), Some(Loan::Shared(_)))
        };
        let mut known = FxHashMap::default();
        let idle = locals.active().filter(|&(local, value)| {
            value.holds(Holds::LENT)
                && !self.explorer.function.locals[local].ty.holds_references()
                && !Made::by(value)
                    .mutable
                    .iter()
                    .any(|&id| loans.leads_to(id, &is_used, &mut known))
        });
        idle.map(|(local, _)| local).collect()
    }
}
