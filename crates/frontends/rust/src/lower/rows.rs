//! Flattens a pattern into a row: the tests to make, and then the places to bind.
//!
//! Alternatives are not multiplied out. They stay nested, both among the tests and among the
//! bindings, so a row is as large as its pattern.

use std::collections::VecDeque;
use std::rc::Rc;

use midspan::borrows::{Place, Position, Test};
use midspan::lambda::Mutability;
use midspan::{Span, descend};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;
use super::places::Spot;
use crate::Result;
use crate::ids::VarId;
use crate::tree::{Pattern, Shape, Step};
use crate::types::Head;

/// The least and the greatest of some scalars, variants or lengths.
pub(super) type Interval = (i128, i128);

#[derive(Clone, Default)]
pub(super) struct Row {
    /// One about an enum comes before those about its fields.
    pub(super) questions: VecDeque<Question>,
    pub(super) bindings: Vec<Binding>,
    pub(super) has_alternatives: bool,
}

#[derive(Clone)]
pub(super) enum Question {
    Case(Rc<Case>),
    /// Whether all the questions of one of these rows are answered.
    Either(Rc<[Row]>),
}

#[derive(Clone)]
pub(super) enum Binding {
    /// By value, or else by reference.
    Var(VarId, Option<Mutability>, Place),
    /// Those of the first of these rows that matches.
    Either(Rc<[Row]>),
}

/// Whether the scalar, the variant or the length at a place is one of `accepted`.
pub(super) struct Case {
    pub(super) place: Place,
    pub(super) path: PathId,
    pub(super) measure: Measure,
    /// In order, and disjoint.
    pub(super) accepted: Vec<Interval>,
    pub(super) domain: Interval,
    pub(super) span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Measure {
    Scalar,
    Variant,
    Length,
}

impl Case {
    pub(super) fn tests(&self) -> Vec<Test> {
        let accepted = self.accepted.iter();
        match self.measure {
            Measure::Variant => {
                accepted.flat_map(|it| it.0..=it.1).map(|it| Test::Variant(it as u32)).collect()
            }
            _ => accepted.map(|&(low, high)| Test::Range(low..=high)).collect(),
        }
    }
}

/// A part of the subject of a match. The default is the whole.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct PathId(usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Turn {
    Deref,
    Field(u32, u32),
    Element(Position, u32),
    Rest(u32, u32),
}

/// The parts of one subject that its patterns look at.
#[derive(Default)]
pub(super) struct Parts {
    paths: FxHashMap<(PathId, Turn), PathId>,
    /// What no guard may change: each place that is tested, and the pointers that lead to a place
    /// that is tested or bound.
    pub(super) pinned: Vec<Place>,
    is_pinned: FxHashSet<PathId>,
    has_pinned_subject: bool,
    /// Whether the arm at hand has a guard, which runs once for each alternative that matches.
    pub(super) is_guarded: bool,
}

impl Parts {
    fn turn(&mut self, from: PathId, turn: Turn) -> PathId {
        let next = PathId(self.paths.len() + 1);
        *self.paths.entry((from, turn)).or_insert(next)
    }

    fn pin(&mut self, path: PathId, place: Place) {
        if self.is_pinned.insert(path) {
            self.pinned.push(place);
        }
    }
}

/// One case for `rows`, if each only asks one question of the same place.
fn merge(rows: &[Row]) -> Option<Case> {
    let cases = rows.iter().map(|row| match (row.questions.front(), row.questions.len()) {
        (Some(Question::Case(case)), 1) => Some(&**case),
        _ => None,
    });
    let cases = cases.collect::<Option<Vec<_>>>()?;
    let first = *cases.first().filter(|first| cases.iter().all(|it| it.path == first.path))?;
    let mut accepted: Vec<_> = cases.iter().flat_map(|it| &it.accepted).copied().collect();
    accepted.sort_unstable();
    accepted.dedup_by(|next, before| {
        let overlaps = next.0 <= before.1;
        before.1 = if overlaps { before.1.max(next.1) } else { before.1 };
        overlaps
    });
    Some(Case { place: first.place.clone(), accepted, ..*first })
}

/// Builds the rows of one subject.
struct Flattening<'f, 'l, 'a, 's> {
    lowering: &'f mut Lowering<'l, 'a, 's>,
    parts: &'f mut Parts,
    /// How many places have been tested or bound.
    uses: usize,
}

impl Lowering<'_, '_, '_> {
    pub(super) fn row(&mut self, pattern: &Pattern, at: &Spot, parts: &mut Parts) -> Result<Row> {
        let (mut row, mut flattening) =
            (Row::default(), Flattening { lowering: self, parts, uses: 0 });
        flattening.add(pattern, at.clone(), PathId::default(), &mut row)?;
        if flattening.uses > 0 && !std::mem::replace(&mut parts.has_pinned_subject, true) {
            parts.pinned.extend(at.pointers().map(|pointer| pointer.place.clone()));
        }
        Ok(row)
    }
}

impl Flattening<'_, '_, '_, '_> {
    /// Adds to `row` what it takes for `spot`, which is at `path`, to match `pattern`.
    fn add(&mut self, pattern: &Pattern, spot: Spot, path: PathId, row: &mut Row) -> Result<()> {
        let span = pattern.span;
        descend(|| {
            match &pattern.shape {
                Shape::Any => {}
                Shape::Bind(var, by, inner) => {
                    inner.iter().try_for_each(|inner| self.add(inner, spot.clone(), path, row))?;
                    row.bindings.push(Binding::Var(*var, *by, spot.place(span)?));
                    self.uses += 1;
                }
                Shape::Deref(inner) => {
                    let (before, pointer) = (self.uses, spot.place(span).ok());
                    self.descend(inner, &spot, path, Turn::Deref, row)?;
                    if let Some(pointer) = pointer.filter(|_| self.uses > before) {
                        self.parts.pin(path, pointer);
                    }
                }
                Shape::Range(range) => {
                    let domain = match pattern.ty.head {
                        Head::Int(integer) => (integer.least(), integer.greatest()),
                        Head::Char => (0, u32::from(char::MAX).into()),
                        _ => (0, 1),
                    };
                    let ends = [(*range.start(), *range.end()), domain];
                    row.questions.extend(self.ask(&spot, path, Measure::Scalar, ends, span)?);
                }
                Shape::Variant(variant, fields) => {
                    if let Head::Adt(id) = pattern.ty.head {
                        let last = self.lowering.items.adts[id].variants.len() as i128 - 1;
                        let ends = [(i128::from(*variant), i128::from(*variant)), (0, last)];
                        row.questions.extend(self.ask(
                            &spot,
                            path,
                            Measure::Variant,
                            ends,
                            span,
                        )?);
                    }
                    for (index, field) in fields {
                        self.descend(field, &spot, path, Turn::Field(*variant, *index), row)?;
                    }
                }
                Shape::Elements(..) => self.elements(pattern, &spot, path, row)?,
                Shape::Or(cases) => self.alternatives(cases, &spot, path, row)?,
            }
            Ok(())
        })
    }

    /// Adds `pattern` for the part of `spot` that `turn` leads to.
    fn descend(
        &mut self,
        pattern: &Pattern,
        spot: &Spot,
        path: PathId,
        turn: Turn,
        row: &mut Row,
    ) -> Result<()> {
        if let Shape::Any = pattern.shape {
            return Ok(());
        }
        let (spot, lowering) = (spot.clone(), &mut *self.lowering);
        let part = match turn {
            Turn::Deref => lowering.step(spot, 0, Step::Deref),
            Turn::Field(variant, index) => lowering.step(spot, variant, Step::Field(index)),
            Turn::Element(at, least) => spot.part(|it| lowering.out.element(it, at, least)),
            Turn::Rest(before, after) => spot.part(|it| lowering.out.rest(it, before, after)),
        };
        let path = self.parts.turn(path, turn);
        self.add(pattern, part, path, row)
    }

    /// The question whether `spot` is within `accepted`, unless all of `domain` is.
    fn ask(
        &mut self,
        spot: &Spot,
        path: PathId,
        measure: Measure,
        [accepted, domain]: [Interval; 2],
        span: Span,
    ) -> Result<Option<Question>> {
        if accepted == domain {
            return Ok(None);
        }
        let (place, accepted) = (spot.place(span)?, vec![accepted]);
        self.parts.pin(path, place.clone());
        self.uses += 1;
        Ok(Some(Question::Case(Case { place, path, measure, accepted, domain, span }.into())))
    }

    fn elements(
        &mut self,
        whole: &Pattern,
        spot: &Spot,
        path: PathId,
        row: &mut Row,
    ) -> Result<()> {
        let Shape::Elements(first, rest, last) = &whole.shape else { return Ok(()) };
        let (before, after) = (first.len() as u32, last.len() as u32);
        if whole.ty.head != Head::Array {
            let (least, most) = (i128::from(before + after), u64::MAX.into());
            let ends = [(least, if rest.is_some() { most } else { least }), (0, most)];
            row.questions.extend(self.ask(spot, path, Measure::Length, ends, whole.span)?);
        }
        for (element, index) in first.iter().zip(0..) {
            self.descend(
                element,
                spot,
                path,
                Turn::Element(Position::FromStart(index), before + after),
                row,
            )?;
        }
        if let Some(rest) = rest {
            self.descend(rest, spot, path, Turn::Rest(before, after), row)?;
        }
        for (element, index) in last.iter().zip((0..after).rev()) {
            self.descend(
                element,
                spot,
                path,
                Turn::Element(Position::FromEnd(index), before + after),
                row,
            )?;
        }
        Ok(())
    }

    fn alternatives(
        &mut self,
        cases: &[Pattern],
        spot: &Spot,
        path: PathId,
        row: &mut Row,
    ) -> Result<()> {
        let mut rows = vec![Row::default(); cases.len()];
        for (case, own) in cases.iter().zip(&mut rows) {
            self.add(case, spot.clone(), path, own)?;
        }
        let rows: Rc<[Row]> = rows.into();
        row.has_alternatives = true;
        let merged = merge(&rows);
        let are_apart = merged.as_ref().is_some_and(|all| {
            let cases = rows.iter().flat_map(|it| &it.questions).map(|question| match question {
                Question::Case(case) => case.accepted.len(),
                Question::Either(_) => 0,
            });
            cases.sum::<usize>() == all.accepted.len()
        });
        if self.parts.is_guarded && !are_apart || rows.iter().any(|it| !it.bindings.is_empty()) {
            row.bindings.push(Binding::Either(rows.clone()));
        }
        row.questions.push_back(match merged {
            Some(case) => Question::Case(case.into()),
            None => Question::Either(rows),
        });
        Ok(())
    }
}
