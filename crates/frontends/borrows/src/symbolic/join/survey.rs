//! Joining paths, first half: finding the references that are valid on all the paths.
//!
//! Such a reference **survives** the join. If its loans differ between the paths, it gets a new
//! loan.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Column, Join};
use crate::machine::loans::Made;
use crate::machine::value::{LoanId, Loans, Reference, Value};
use crate::symbolic::Explorer;
use crate::symbolic::liveness::Change;
use crate::{Refusal, Type};

/// The references that survive.
#[derive(Default)]
pub(super) struct Survey {
    /// How many things the join has made.
    pub(super) made: u32,
    /// For each mutable loan after the join, its type and what it is on each path.
    pub(super) survivors: BTreeMap<LoanId, (Type, Vec<LoanId>)>,
    /// For a mutable loan of a path, what it becomes.
    pub(super) becomes: FxHashMap<(usize, LoanId), LoanId>,
    /// See [`Survey::heirs`].
    shared: FxHashMap<(usize, LoanId), Loans>,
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

impl Survey {
    /// The loans after the join that must end when the shared loan `id` of `path` would.
    pub(super) fn heirs(&self, path: usize, id: LoanId) -> impl Iterator<Item = LoanId> {
        self.shared.get(&(path, id)).into_iter().flat_map(Loans::iter)
    }
}

impl Join<'_, '_> {
    /// Finds the surviving references. Returns `false` if that uncovered more references, in which
    /// case it must be called again.
    pub(super) fn survey_all(&mut self) -> Result<bool, Refusal> {
        for &local in self.locals {
            let ty = &self.explorer.function.locals[local].ty;
            self.local = Some(local);
            if ty.holds_references() && self.meeting.live.contains(local) {
                self.visit(ty, self.column(local))?;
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
        if let Some(ids) = references().map(Reference::loan).collect() {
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

    /// Works out the loans that a reference depends on after the join, from the loans that it
    /// depends on along each path. Loans from before the fork are kept, and one new loan stands for
    /// all the rest.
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
        let mut pending: Vec<_> =
            values.into_iter().map(|(path, it)| (path, Made::by(it))).collect();
        while let Some((path, Made { mutable, shared })) = pending.pop() {
            reached.shared.extend(shared.into_iter().flat_map(|id| self.survey.heirs(path, id)));
            for id in mutable {
                if let Some(&new) = self.survey.becomes.get(&(path, id)) {
                    reached.mutable.insert(new);
                } else if seen.insert((path, id)) {
                    pending.push((path, self.table(path).made_from(id)));
                }
            }
        }
        reached
    }
}
