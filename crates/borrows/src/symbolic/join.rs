//! Joining paths, first half: finding the references that are good on all of them.
//!
//! Such a reference **survives**. If its loans differ between the paths, it gets a new one. What is
//! older than the fork keeps its name, and all that is new is numbered in the order of the locals,
//! so a loop has settled when joining gives the same state again.

use std::collections::{BTreeMap, BTreeSet};

use midspan_base::{Span, descend};
use rustc_hash::{FxHashMap, FxHashSet};

use super::liveness::{Change, Changes, Locals};
use super::{Explorer, Path};
use crate::ir::Form;
use crate::machine::State;
use crate::machine::loans::{Loan, Table};
use crate::machine::value::{
    Head, Holds, LoanId, Loans, Note, Remark, Right, Serial, Symbol, Term, Vacancy, Value,
};
use crate::{Local, Refusal, Type};

/// Where paths meet.
#[derive(Clone, Copy)]
pub(super) struct Meeting<'a> {
    /// It was made at the fork, and is the origin of all that the join makes.
    pub(super) id: Serial,
    pub(super) live: &'a Locals,
    /// What is to be unknown even if the paths agree on it.
    pub(super) changed: Option<&'a Changes>,
    pub(super) span: Span,
}

/// A state that stands for several, with what each of them passes for its unknowns.
pub(super) struct Joined {
    pub(super) state: State,
    pub(super) params: Vec<Symbol>,
    pub(super) args: Vec<Vec<Term>>,
}

/// One value for each path.
pub(super) type Column = Vec<Value>;

pub(super) struct Join<'a, 'p> {
    pub(super) explorer: &'a mut Explorer<'p>,
    pub(super) meeting: Meeting<'a>,
    pub(super) paths: &'a mut [Path],
    pub(super) survey: Survey,
    pub(super) joined: Joined,
    /// The old loans that the joined state names, and has yet to be given.
    pub(super) pending: Vec<(LoanId, Type)>,
    /// The local that is being joined.
    pub(super) local: Option<Local>,
}

/// The references that survive.
#[derive(Default)]
pub(super) struct Survey {
    /// How many things the join has made.
    made: u32,
    /// For each mutable loan after the join, its type and what it is on each path.
    pub(super) survivors: BTreeMap<LoanId, (Type, Vec<LoanId>)>,
    /// For a mutable loan of a path, what it becomes.
    pub(super) becomes: FxHashMap<(usize, LoanId), LoanId>,
    /// For a shared loan of a path, the loans after the join that must end when it would.
    pub(super) shared: FxHashMap<(usize, LoanId), Loans>,
    /// For what a reference needs on each path, what it needs after the join.
    pub(super) needs: FxHashMap<Vec<Loans>, Loans>,
    /// The places with references in them that some path has lent.
    hidden: Vec<(Type, Column)>,
    /// The loans among those that survive without a reference, for the sake of what is in them.
    pub(super) adopted: FxHashSet<LoanId>,
}

/// The loans after the join that some values have made, directly or not.
#[derive(Default)]
pub(super) struct Reached {
    pub(super) mutable: BTreeSet<LoanId>,
    pub(super) shared: Loans,
}

impl Reached {
    pub(super) fn is_empty(&self) -> bool {
        self.mutable.is_empty() && self.shared.is_empty()
    }
}

impl Explorer<'_> {
    pub(super) fn join(
        &mut self,
        meeting: &Meeting<'_>,
        paths: &mut [Path],
    ) -> Result<Joined, Refusal> {
        let joined = Joined {
            state: State::default(),
            params: Vec::new(),
            args: vec![Vec::new(); paths.len()],
        };
        let (survey, pending) = Default::default();
        let mut join =
            Join { explorer: self, meeting: *meeting, paths, survey, joined, pending, local: None };
        while !join.survey_all()? {
            join.survey = Survey::default();
        }
        join.merge_all()?;
        if join.joined.state.loans.is_circular(join.survey.survivors.keys().copied()) {
            let what = "a join of paths on which two references are reborrowed from each other";
            return Err(Refusal::unsupported(what, meeting.span));
        }
        Ok(join.joined)
    }
}

impl Join<'_, '_> {
    pub(super) fn serial(&mut self) -> Serial {
        self.survey.made += 1;
        Serial { index: self.survey.made, ..self.meeting.id }
    }

    pub(super) fn is_old(&self, serial: Serial) -> bool {
        serial.origin < self.meeting.id.origin
    }

    /// How the local that is being joined is taken to change.
    pub(super) fn change(&self) -> Option<Change> {
        self.meeting.changed?.get(&self.local?).copied()
    }

    pub(super) fn table(&self, path: usize) -> &Table {
        &self.paths[path].state.loans
    }

    pub(super) fn impossible(&self) -> Refusal {
        Refusal::unsupported(
            "a join of paths that borrow a reference in different ways",
            self.meeting.span,
        )
    }

    /// The locals that any path has assigned.
    pub(super) fn locals(&self) -> BTreeSet<Local> {
        self.paths.iter().flat_map(|path| path.state.locals.keys().copied()).collect()
    }

    pub(super) fn column(&self, local: Local) -> Column {
        let value = |path: &Path| {
            path.state.locals.get(&local).cloned().unwrap_or_else(|| Value::vacant(Vacancy::Unset))
        };
        self.paths.iter().map(value).collect()
    }

    /// The notes of each value and what they are on. What has come back from a loan is put in its hole.
    pub(super) fn unwrap(&self, column: Column) -> (Vec<Vec<Note>>, Column) {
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
    pub(super) fn common_hole(&self, bases: &[Value]) -> Option<LoanId> {
        let Value::Lent(id) = bases[0] else { return None };
        (self.is_old(id.0) && bases.iter().all(|base| *base == bases[0])).then_some(id)
    }

    /// Why some path has no value for a place, if that is so.
    pub(super) fn vacancy(&self, notes: &[Vec<Note>], bases: &[Value]) -> Option<Vacancy> {
        notes.iter().zip(bases).enumerate().find_map(|(path, (notes, base))| match notes.first() {
            Some(Note { path, remark: Remark::Vacant(vacancy) }) if path.is_empty() => {
                Some(vacancy.0)
            }
            _ => {
                let reference = base.as_reference()?;
                Some(Vacancy::Expired(
                    reference.borrowed_at.0,
                    self.table(path).vouch(reference).err()?,
                ))
            }
        })
    }

    /// What each of some good references refers to. Reserved ones have nothing yet.
    pub(super) fn targets(&self, references: &[Value]) -> Option<Column> {
        references
            .iter()
            .enumerate()
            .map(|(path, value)| self.table(path).target(value).cloned())
            .collect()
    }

    /// What is in the loan `id` on each path, if it is mutable on all and survives on none.
    pub(super) fn contents(&self, id: LoanId) -> Option<Column> {
        let content = |path| {
            self.table(path)
                .content(id)
                .filter(|_| self.survey.becomes.get(&(path, id)).is_none_or(|&new| new == id))
        };
        (0..self.paths.len()).map(|path| content(path).cloned()).collect()
    }

    /// The columns of the parts of `bases`, which are of `form` or holes for such a value.
    pub(super) fn open(
        &mut self,
        form: Form,
        notes: &[Vec<Note>],
        bases: Column,
    ) -> (Head, Vec<Column>) {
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
    pub(super) fn skeleton(ty: &Type) -> (Form, Vec<Type>) {
        match ty {
            Type::Option(field) => (Form::SOME, vec![Type::Bool, Type::clone(field)]),
            _ => (Form::tuple(ty.parts()), ty.parts().to_vec()),
        }
    }

    /// Finds the survivors. It is `false` if that has uncovered more references, and must be done again.
    fn survey_all(&mut self) -> Result<bool, Refusal> {
        for local in self.locals().intersection(self.meeting.live) {
            let ty = &self.explorer.function.locals[*local].ty;
            self.local = Some(*local);
            if ty.holds_references() {
                self.visit(ty, self.column(*local))?;
            }
        }
        self.local = None;
        for (id, ty) in self.explorer.mode.inputs.clone() {
            self.visit(&ty, vec![Value::Lent(id); self.paths.len()])?;
        }
        let mut stuck = Vec::new();
        while let Some((ty, bases)) = self.survey.hidden.pop() {
            let hole =
                self.common_hole(&bases).filter(|id| !self.survey.survivors.contains_key(id));
            let Some((id, contents)) = hole.and_then(|id| Some((id, self.contents(id)?))) else {
                stuck.push(bases);
                continue;
            };
            self.survey.adopted.insert(id);
            self.survive(&ty, vec![id; self.paths.len()])?;
            self.visit(&ty, contents)?;
        }
        let mut is_done = true;
        for (path, base) in stuck.iter().flat_map(|bases| bases.iter().enumerate()) {
            if let Value::Lent(id) = *base
                && self.reach([(path, base)]).is_empty()
            {
                let event = Explorer::giving_back(self.meeting.span);
                self.explorer.along(&mut self.paths[path], |it| it.recover(id, event));
                is_done = false;
            }
        }
        Ok(is_done)
    }

    fn visit(&mut self, ty: &Type, column: Column) -> Result<(), Refusal> {
        if !ty.holds_references() {
            return Ok(());
        }
        let (notes, bases) = self.unwrap(column);
        if self.vacancy(&notes, &bases).is_some() {
            return Ok(());
        }
        if bases.iter().any(|base| matches!(base, Value::Lent(_))) {
            self.survey.hidden.push((ty.clone(), bases));
            return Ok(());
        }
        let Type::Ref(.., target) = ty else {
            let (form, types) = Self::skeleton(ty);
            let (_, columns) = self.open(form, &notes, bases);
            return types.iter().zip(columns).try_for_each(|(ty, column)| self.visit(ty, column));
        };
        let references = || bases.iter().filter_map(Value::as_reference);
        self.depend(references().map(|reference| reference.needs.clone()).collect());
        let own = |right: &Right| if let Right::Mutable(id) = *right { Some(id) } else { None };
        if let Some(ids) = references().map(|reference| own(&reference.right)).collect() {
            self.survive(target, ids)?;
        }
        self.targets(&bases).map_or(Ok(()), |targets| self.visit(target, targets))
    }

    /// Makes one loan of the mutable loans `ids`, of which each path has one.
    fn survive(&mut self, ty: &Type, ids: Vec<LoanId>) -> Result<(), Refusal> {
        let stays = self.change() < Some(Change::References)
            && self.is_old(ids[0].0)
            && ids.iter().all(|&id| id == ids[0]);
        let new = if stays { ids[0] } else { LoanId(self.serial()) };
        for (path, &id) in ids.iter().enumerate() {
            if self.survey.becomes.insert((path, id), new).is_some() {
                return Err(self.impossible());
            }
        }
        self.survey.survivors.insert(new, (ty.clone(), ids));
        Ok(())
    }

    /// Works out what a reference needs, from what it does on each path: the old loans among those,
    /// and one new one for all the rest.
    fn depend(&mut self, needs: Vec<Loans>) {
        if self.survey.needs.contains_key(&needs) {
            return;
        }
        let (mut all, mut new) = (Loans::default(), None);
        for (path, id) in needs
            .iter()
            .enumerate()
            .flat_map(|(path, needs)| needs.iter().map(move |id| (path, id)))
        {
            let is_old = self.is_old(id.0);
            let moves = id.as_lifetime().is_none() && self.change() == Some(Change::References);
            let new = (moves || !is_old).then(|| *new.get_or_insert_with(|| LoanId(self.serial())));
            let after = is_old.then_some(id).into_iter().chain(new);
            self.survey.shared.entry((path, id)).or_default().extend(after.clone());
            all.extend(after);
        }
        self.survey.needs.insert(needs, all);
    }

    /// What these values, each on its path, have lent to the survivors.
    pub(super) fn reach<'v>(
        &self,
        values: impl IntoIterator<Item = (usize, &'v Value)>,
    ) -> Reached {
        let (mut reached, mut seen) = (Reached::default(), FxHashSet::default());
        values
            .into_iter()
            .for_each(|(path, value)| self.reach_from(path, value, &mut seen, &mut reached));
        reached
    }

    fn reach_from(
        &self,
        path: usize,
        value: &Value,
        seen: &mut FxHashSet<(usize, LoanId)>,
        reached: &mut Reached,
    ) {
        let mut next = |value: &Value, reached: &mut Reached| {
            descend(|| self.reach_from(path, value, seen, reached))
        };
        let after = |id| self.survey.shared.get(&(path, id)).into_iter().flat_map(Loans::iter);
        let Value::Lent(id) = *value else {
            if let Some(Head::Noted(notes)) = value.head() {
                let shared = |note: &Note| {
                    if let Remark::Shared(id) = note.remark { Some(id) } else { None }
                };
                reached.shared.extend(notes.iter().filter_map(shared).flat_map(after));
            }
            let lenders =
                value.parts().iter().filter(|part| part.holds(Holds::LENT | Holds::SHARED));
            return lenders.for_each(|part| next(part, reached));
        };
        if let Some(&new) = self.survey.becomes.get(&(path, id)) {
            reached.mutable.insert(new);
            return;
        }
        if !seen.insert((path, id)) {
            return;
        }
        let mut next = |value: &Value, reached: &mut Reached| {
            descend(|| self.reach_from(path, value, seen, reached))
        };
        match self.table(path).get(id) {
            Some(Loan::Mutable(content)) => next(content, reached),
            Some(&Loan::Part(whole, _)) => next(&Value::Lent(whole), reached),
            Some(Loan::Owed(abstraction)) => {
                reached.shared.extend(abstraction.shared.iter().flat_map(after));
                abstraction.lent.iter().for_each(|&(id, _)| next(&Value::Lent(id), reached));
            }
            _ => {}
        }
    }
}
