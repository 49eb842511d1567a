//! Matches, as a backtracking automaton: no arm's body is written twice.
//!
//! Arms are tried in order, and one that fails breaks out of its block to the next. Code that is
//! checked does just that, which gives the checker the edges that rustc adds between arms. In code
//! that is run, consecutive arms that test the same place share a switch.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use midspan::borrows::{Borrow, Operand, Place, Rvalue, Statement, Test, Type};
use midspan::lambda::Mutability;
use midspan::{Span, descend};
use rustc_hash::FxHashSet;

use super::Lowering;
use super::control::{Exit, leave};
use super::places::{Spot, USIZE};
use super::rows::{Case, Measure, Parts, Question, Row};
use crate::Result;
use crate::tree::{Arm, Expr, Pattern, Shape};

/// An arm, with the questions that are still open.
struct Choice<'e> {
    row: Row,
    pattern: Option<&'e Pattern>,
    guard: Option<&'e Expr>,
    body: &'e Expr,
}

type Choices<'e> = VecDeque<Choice<'e>>;

/// Arms that ask about one place, sorted by the answer that they want.
type Cases<'e> = Vec<(Rc<Case>, Choices<'e>)>;

/// What the arms of a match have in common.
struct Match<'m> {
    to: Option<&'m Place>,
    pinned: Vec<Place>,
    span: Span,
}

impl Choice<'_> {
    fn is_sure(&self) -> bool {
        self.row.questions.is_empty() && self.guard.is_none()
    }
}

/// Whether `arm` borrows mutably before its guard runs.
fn lends_to_guard(arm: &Arm) -> bool {
    let lends = |it: &Pattern| matches!(it.shape, Shape::Bind(_, Some(Mutability::Mutable), _));
    arm.guard.is_some() && arm.pattern.walk().any(lends)
}

/// Takes the arms at the front that can share a switch.
fn take_cases<'e>(choices: &mut Choices<'e>) -> Cases<'e> {
    let (mut cases, mut taken) = (Cases::new(), BTreeMap::new());
    while let Some(Question::Case(case)) = choices.front().and_then(|it| it.row.questions.front()) {
        let overlapped = case.accepted.iter().find_map(|&(low, high)| {
            let (_, &(end, index)) = taken.range(..=high).next_back()?;
            (end >= low).then_some(index)
        });
        let index = overlapped.unwrap_or(cases.len());
        if cases.first().is_some_and(|(first, _)| first.path != case.path)
            || cases.get(index).is_some_and(|(other, _)| other.accepted != case.accepted)
        {
            break;
        }
        if index == cases.len() {
            taken.extend(case.accepted.iter().map(|&(low, high)| (low, (high, index))));
            cases.push((case.clone(), Choices::new()));
        }
        cases[index].1.extend(choices.pop_front().map(|mut choice| {
            choice.row.questions.pop_front();
            choice
        }));
    }
    cases
}

impl Lowering<'_, '_, '_> {
    /// Lowers a match, whose last arm is `_ => otherwise` if that is given.
    pub(super) fn matching(
        &mut self,
        subject: &Expr,
        arms: &[Arm],
        otherwise: Option<&Expr>,
        to: Option<&Place>,
        span: Span,
    ) -> Result<()> {
        let spot = self.subject(subject, arms.iter().map(|arm| &arm.pattern))?;
        let (mut parts, mut choices) = (Parts::default(), Choices::new());
        for Arm { pattern, guard, body } in arms {
            parts.is_guarded = guard.is_some();
            let row = self.row(pattern, &spot, &mut parts)?;
            choices.push_back(Choice { row, pattern: Some(pattern), guard: guard.as_ref(), body });
        }
        let last = |body| Choice { row: Row::default(), pattern: None, guard: None, body };
        choices.extend(otherwise.map(last));
        if let (true, Ok(place)) = (choices.is_empty() && self.is_checked(), spot.place(span)) {
            // Only a subject that holds a value shows that the match cannot be reached.
            self.borrow(Borrow::Shallow, place, span);
        }
        if self.is_checked() && arms.iter().any(lends_to_guard) {
            // Such a borrow may outlast a guard that fails. Rustc tests each place only once, so the
            // borrow is not in the way of a test that an earlier arm has made.
            let mut tested = FxHashSet::default();
            for choice in &mut choices {
                choice.row.questions.retain(|question| match question {
                    Question::Case(case) => tested.insert(case.path),
                    Question::Either(_) => true,
                });
            }
        }
        let pinned = if self.is_checked() { parts.pinned } else { Vec::new() };
        self.decide(choices, None, &Match { to, pinned, span })
    }

    /// Binds the variables of a `let` or a parameter, which have been declared.
    pub(super) fn destructure(
        &mut self,
        pattern: &Pattern,
        subject: &Spot,
        otherwise: Option<&Expr>,
    ) -> Result<()> {
        let (row, span) = (self.row(pattern, subject, &mut Parts::default())?, pattern.span);
        match otherwise {
            None => self.require(&row, None, span)?,
            Some(otherwise) => self.escapable(otherwise.span, |this, matched| {
                this.escapable(span, |this, failed| {
                    this.may_fail(&row, Some(failed), span)?;
                    this.out.push(Statement::Break(matched), span);
                    Ok(())
                })?;
                this.lower(otherwise, None)?;
                this.out.push(Statement::Unreachable, otherwise.span);
                Ok(())
            })?,
        }
        self.bind(&row.bindings, span)
    }

    /// Runs the first of `choices` that matches, or else takes `exit`.
    fn decide(&mut self, mut choices: Choices, exit: Exit, all: &Match) -> Result<()> {
        let mut done = None;
        loop {
            let cases = if self.is_checked() { Cases::new() } else { take_cases(&mut choices) };
            let lone = if cases.is_empty() { choices.pop_front() } else { None };
            let is_final = match &lone {
                _ if choices.is_empty() => true,
                Some(choice) => choice.is_sure() && !self.is_checked(),
                None => cases.iter().all(|(_, choices)| choices.iter().any(Choice::is_sure)),
            };
            let attempt = |this: &mut Self, others, exit| match lone {
                Some(choice) => this.attempt(&choice, exit, all),
                None => this.switch(cases, others, exit, all),
            };
            if is_final {
                attempt(self, choices, exit)?;
                break;
            }
            let done = *done.get_or_insert_with(|| self.out.open());
            self.escapable(all.span, |this, next| {
                attempt(this, Choices::new(), Some(next))?;
                this.out.push(Statement::Break(done), all.span);
                Ok(())
            })?;
        }
        if let Some(done) = done {
            self.out.close(all.span);
            self.out.push(Statement::Block(done), all.span);
        }
        Ok(())
    }

    /// Tests one place for all of `cases`. The arms in `others` get the values that none takes.
    fn switch(&mut self, cases: Cases, others: Choices, exit: Exit, all: &Match) -> Result<()> {
        let Some((first, _)) = cases.first() else {
            self.out.push(leave(exit), all.span);
            return Ok(());
        };
        let (place, mut arms) = (self.measure(first), Vec::new());
        let mut left = first.domain.1 - first.domain.0 + 1;
        for (case, choices) in cases {
            left -= case.accepted.iter().map(|(low, high)| high - low + 1).sum::<i128>();
            arms.push((case.tests(), self.nested(all.span, |it| it.decide(choices, exit, all))?));
        }
        let otherwise =
            (left > 0).then(|| self.nested(all.span, |it| it.decide(others, exit, all)));
        self.out.push(Statement::Switch(place, arms, otherwise.transpose()?), all.span);
        Ok(())
    }

    /// Runs one arm if it matches, or else takes `exit`.
    fn attempt(&mut self, choice: &Choice, exit: Exit, all: &Match) -> Result<()> {
        let (row, span) = (&choice.row, choice.body.span);
        self.statement(span, |this| {
            this.may_fail(row, exit, span)?;
            choice.pattern.into_iter().try_for_each(|pattern| this.declare(pattern))?;
            match choice.guard {
                Some(guard) => this.guard(guard, row, &all.pinned, exit)?,
                None => this.bind(&row.bindings, span)?,
            }
            this.lower(choice.body, all.to)
        })
    }

    /// Like [`require`](Self::require), but the checker sees a way to `exit` even if there is
    /// nothing to ask, because rustc checks the code after a pattern that cannot fail.
    fn may_fail(&mut self, row: &Row, exit: Exit, span: Span) -> Result<()> {
        if row.questions.is_empty() && exit.is_some() && self.is_checked() {
            let always = self.hold(Type::Bool, Rvalue::Use(Operand::Constant(1, Type::Bool)), span);
            return self.pass_if(always, vec![Test::Range(1..=1)], exit, span);
        }
        self.require(row, exit, span)
    }

    /// Takes `exit` unless the answer to every question of `row` is yes.
    pub(super) fn require(&mut self, row: &Row, exit: Exit, span: Span) -> Result<()> {
        if exit.is_none() && !self.is_checked() {
            return Ok(());
        }
        row.questions.iter().try_for_each(|question| match question {
            Question::Case(case) => {
                let place = self.measure(case);
                self.pass_if(place, case.tests(), exit, case.span)
            }
            Question::Either(rows) => {
                self.first_of(rows, exit, span, |this, row, exit| this.require(row, exit, span))
            }
        })
    }

    /// Tries each of `ways` until one does not take the exit that it is given. The last gets `exit`.
    pub(super) fn first_of<T>(
        &mut self,
        ways: &[T],
        exit: Exit,
        span: Span,
        mut attempt: impl FnMut(&mut Self, &T, Exit) -> Result<()>,
    ) -> Result<()> {
        match ways {
            [] => {
                self.out.push(leave(exit), span);
                Ok(())
            }
            [only] => descend(|| attempt(self, only, exit)),
            [earlier @ .., last] => self.escapable(span, |this, found| {
                for way in earlier {
                    this.escapable(span, |this, next| {
                        attempt(this, way, Some(next))?;
                        this.out.push(Statement::Break(found), span);
                        Ok(())
                    })?;
                }
                attempt(this, last, exit)
            }),
        }
    }

    /// The place that a switch for `case` is on.
    fn measure(&mut self, case: &Case) -> Place {
        match case.measure {
            Measure::Length => self.hold(USIZE, Rvalue::Length(case.place.clone()), case.span),
            Measure::Scalar | Measure::Variant => case.place.clone(),
        }
    }
}
