//! Matches, as a backtracking automaton: no arm's body is written twice.
//!
//! Consecutive rows that test the same place share a switch. If a row can fail inside that switch,
//! a `break` continues with the rows that follow. No variable is bound until the tests and the
//! guard have passed.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::rc::Rc;

use midspan::Span;
use midspan::borrows::{Label, Operand, Place, Rvalue, Statement, Test, Type};

use super::control::branch;
use super::rows::{Question, Row, are_exhaustive};
use super::values::is_scalar;
use super::{Dest, Lowering, end_of};
use crate::tree::{Arm, Binder, Expr, Guard, Pattern, VarId};
use crate::ty::Head;
use crate::{Result, error};

/// An arm of a `match`, or one of the two ways through a `let`.
struct Choice<'a> {
    guard: Option<&'a Guard>,
    /// What is left to do once its variables are bound.
    then: Then<'a>,
    span: Span,
}

enum Then<'a> {
    /// Its variables are declared here.
    Run(Range<VarId>, &'a Expr),
    /// Several rows share the body, which follows this block.
    Leave(Label),
    GoOn,
}

struct Automaton<'a> {
    choices: Vec<Choice<'a>>,
    dest: &'a Dest,
    /// The questions about the subject itself, whose answers no guard may change.
    subject: Option<Rc<Question>>,
    span: Span,
}

/// Rows that ask about one place, sorted by the answer that they want.
type Cases = Vec<(Rc<Question>, VecDeque<Row>)>;

fn borrows(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Bind(_, borrow, inner) => borrow.is_some() || borrows(inner),
        Pattern::Variant { fields, .. } => fields.iter().any(|(_, field)| borrows(field)),
        Pattern::Or(cases) => cases.iter().any(borrows),
        Pattern::Any | Pattern::Range(_) | Pattern::Deref(_) => false,
    }
}

/// Takes the rows at the front that can share a switch.
fn take_run(rows: &mut VecDeque<Row>) -> Cases {
    let (mut cases, mut taken) = (Cases::new(), BTreeMap::new());
    while let Some(question) = rows.front().and_then(|row| row.questions.front()).cloned() {
        let overlapped = question.accepted.iter().find_map(|&(low, high)| {
            let (_, &(end, case)) = taken.range(..=high).next_back()?;
            (end >= low).then_some(case)
        });
        let case = overlapped.unwrap_or(cases.len());
        if cases.first().is_some_and(|(first, _)| first.path != question.path)
            || cases.get(case).is_some_and(|(other, _)| other.accepted != question.accepted)
        {
            break;
        }
        if case == cases.len() {
            taken.extend(question.accepted.iter().map(|&(low, high)| (low, (high, case))));
            cases.push((question, VecDeque::new()));
        }
        cases[case].1.extend(rows.pop_front().map(|mut row| {
            row.answered.extend(row.questions.pop_front());
            row
        }));
    }
    cases
}

impl Automaton<'_> {
    /// Whether one of `rows` is sure to be taken.
    fn is_total(&self, rows: &VecDeque<Row>) -> bool {
        rows.iter().any(|row| row.questions.is_empty() && self.choices[row.arm].guard.is_none())
    }

    /// Where the block of `rows` ends.
    fn end(&self, rows: &VecDeque<Row>) -> Span {
        rows.back().map_or(self.span, |row| self.choices[row.arm].span)
    }
}

impl Lowering<'_> {
    fn arm_rows(&mut self, binder: &Binder, place: &Place, arm: usize) -> Result<Vec<Row>> {
        let rows = self.rows(&binder.pattern, place, &[], binder.span)?;
        Ok(rows.into_iter().map(|row| Row { arm, ..row }).collect())
    }

    /// A `let` of `block` with more than a name. Its variables have been declared.
    pub(super) fn destructure(
        &mut self,
        binder: &Binder,
        value: &Expr,
        otherwise: Option<&Expr>,
        block: Label,
    ) -> Result<()> {
        let (keeper, span) = (borrows(&binder.pattern).then_some(block), binder.span);
        let place = self.place_in(value, keeper, Some(block))?;
        let mut rows = VecDeque::from(self.arm_rows(binder, &place, 0)?);
        let mut choices = vec![Choice { guard: None, then: Then::GoOn, span }];
        if let Some(otherwise) = otherwise {
            rows.push_back(Row { arm: 1, ..Row::default() });
            choices.push(Choice {
                guard: None,
                then: Then::Run(0..0, otherwise),
                span: otherwise.span,
            });
        } else if !are_exhaustive(rows.iter(), span)? {
            return error("this pattern does not take every value", span);
        }
        self.decide(rows, None, &Automaton { choices, dest: &Dest::default(), subject: None, span })
    }

    pub(super) fn matching(
        &mut self,
        subject: &Expr,
        arms: &[Arm],
        dest: &Dest,
        span: Span,
    ) -> Result<()> {
        let place = self.place(subject, None)?;
        let (mut rows, mut choices, mut shared) = (VecDeque::new(), Vec::new(), Vec::new());
        for (index, Arm { binder, guard, body }) in arms.iter().enumerate() {
            let own = self.arm_rows(binder, &place, index)?;
            shared.extend((own.len() > 1).then_some(index));
            rows.extend(own);
            let then = Then::Run(binder.vars.clone(), body);
            choices.push(Choice { guard: guard.as_ref(), then, span: body.span });
        }
        let ty = self.tree.types.known(&subject.ty);
        let is_void =
            matches!(ty.head, Head::Data(id) if self.items.data[id.0].variants.is_empty());
        let unguarded = rows.iter().filter(|row| arms[row.arm].guard.is_none());
        if !is_void && !are_exhaustive(unguarded, subject.span)? {
            return error("the arms of this match do not take every value", subject.span);
        }
        let subject =
            rows.iter().flat_map(|row| &row.questions).find(|it| it.path.is_empty()).cloned();
        let mut automaton = Automaton { choices, dest, subject, span };
        if shared.is_empty() && rows.front().is_some_and(|row| !row.questions.is_empty()) {
            return self.decide(rows, None, &automaton);
        }
        self.escapable(span, |this, done| {
            shared.iter().for_each(|&index| this.declare(arms[index].binder.vars.clone()));
            for &index in shared.iter().rev() {
                automaton.choices[index].then = Then::Leave(this.out.open());
            }
            this.decide(rows, None, &automaton)?;
            for Arm { body, .. } in shared.iter().map(|&index| &arms[index]) {
                this.out.push(Statement::Break(done), span);
                let tests = this.out.close(end_of(span));
                this.out.push(Statement::Block(tests), span);
                this.escapable(body.span, |this, _| this.tail(body, dest))?;
            }
            Ok(())
        })
    }

    /// Runs the first of `rows` that matches. If none does, it leaves `failure`, or cannot be.
    fn decide(
        &mut self,
        mut rows: VecDeque<Row>,
        failure: Option<Label>,
        all: &Automaton,
    ) -> Result<()> {
        let mut done = None;
        loop {
            let cases = take_run(&mut rows);
            if cases.is_empty() {
                match rows.pop_front() {
                    Some(row) => self.take(row, rows, failure, all)?,
                    None => self
                        .out
                        .push(failure.map_or(Statement::Unreachable, Statement::Break), all.span),
                }
                break;
            }
            if rows.is_empty() || cases.iter().all(|(_, rows)| all.is_total(rows)) {
                self.switch(cases, rows, failure, all)?;
                break;
            }
            let (done, _) = *done.get_or_insert_with(|| {
                let label = self.out.open();
                (label, self.home.replace(label))
            });
            self.escapable(all.span, |this, next| {
                this.switch(cases, VecDeque::new(), Some(next), all)?;
                this.out.push(Statement::Break(done), all.span);
                Ok(())
            })?;
        }
        if let Some((done, home)) = done {
            self.home = home;
            self.out.close(end_of(all.span));
            self.out.push(Statement::Block(done), all.span);
        }
        Ok(())
    }

    fn switch(
        &mut self,
        cases: Cases,
        others: VecDeque<Row>,
        failure: Option<Label>,
        all: &Automaton,
    ) -> Result<()> {
        let first = cases[0].0.clone();
        let (mut arms, mut left) = (Vec::new(), first.domain.1 - first.domain.0 + 1);
        for (question, rows) in cases {
            let mut tests = Vec::new();
            for &(low, high) in &question.accepted {
                left -= high - low + 1;
                let is_range = is_scalar(first.place.ty());
                tests.push(if is_range {
                    Test::Range(low..=high)
                } else {
                    Test::Variant(low as u32)
                });
            }
            arms.push((
                tests,
                self.nested(all.end(&rows), |this| this.decide(rows, failure, all))?,
            ));
        }
        let otherwise = (left > 0)
            .then(|| self.nested(all.end(&others), |this| this.decide(others, failure, all)));
        self.out
            .push(Statement::Switch(first.place.clone(), arms, otherwise.transpose()?), all.span);
        Ok(())
    }

    /// Goes on with a row that has no question left, or with `others` if its guard fails.
    fn take(
        &mut self,
        row: Row,
        others: VecDeque<Row>,
        failure: Option<Label>,
        all: &Automaton,
    ) -> Result<()> {
        let choice = &all.choices[row.arm];
        let Some(guard) = choice.guard else { return self.enter(row, all) };
        let test = self.guard(guard, &row, all)?;
        let then = self.nested(choice.span, |this| this.enter(row, all))?;
        let otherwise = self.nested(all.end(&others), |this| this.decide(others, failure, all))?;
        self.out.push(branch(test, then, otherwise), guard.condition.span);
        Ok(())
    }

    /// In a guard, a variable is the place that it will be taken from, or a shared borrow of that.
    fn guard(&mut self, guard: &Guard, row: &Row, all: &Automaton) -> Result<Place> {
        let span = guard.condition.span;
        let test = self.temporary(Type::Bool, None, span);
        self.statement(span, |this| {
            let mut hidden = Vec::new();
            for (var, borrow, place) in &row.bindings {
                let at = this.tree.vars[*var].span;
                let alias =
                    if borrow.is_some() { this.share(place.clone(), at) } else { place.clone() };
                hidden.extend(this.vars.insert(*var, alias).map(|declared| (*var, declared)));
            }
            // Borrows that are used after the guard keep it from changing what has been matched.
            let tested = row.answered.iter().chain(&all.subject).map(|question| &question.place);
            let matched = tested.chain(row.bindings.iter().map(|(.., place)| place));
            let pins: Vec<_> = matched
                .filter(|_| guard.writes)
                .map(|it| this.share(it.clone(), all.span))
                .collect();
            this.store(&guard.condition, test.clone(), None)?;
            for pin in pins {
                this.hold(pin.ty().clone(), Rvalue::Use(Operand::Copy(pin)), span);
            }
            this.vars.extend(hidden);
            Ok(())
        })?;
        Ok(test)
    }

    fn enter(&mut self, row: Row, all: &Automaton) -> Result<()> {
        let choice = &all.choices[row.arm];
        if let Then::Run(vars, _) = &choice.then {
            self.declare(vars.clone());
        }
        for (var, borrow, place) in row.bindings {
            let own = &self.tree.vars[var];
            let place = place.at(own.span);
            let value = match borrow {
                Some(borrow) => Rvalue::Borrow(borrow, place),
                None => Rvalue::Use(self.read(place, &own.ty)),
            };
            self.assign(self.vars[&var].clone(), value, own.span);
        }
        match choice.then {
            Then::Run(_, body) => self.tail(body, all.dest)?,
            Then::Leave(label) => self.out.push(Statement::Break(label), choice.span),
            Then::GoOn => {}
        }
        Ok(())
    }
}
