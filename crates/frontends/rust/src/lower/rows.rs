//! Flattens a pattern into rows, and checks that the rows of a match are exhaustive. A row is a
//! list of tests to make and of places to bind.

use std::collections::VecDeque;
use std::rc::Rc;

use midspan::borrows::{Borrow, Place, Type};
use midspan::{Span, descend};

use super::Lowering;
use crate::tree::{Pattern, VarId};
use crate::{Result, error, unsupported};

/// The most rows that the alternatives of one pattern may multiply to.
const MAX_ROWS: usize = 4096;
/// The most rows that are looked at to see whether a match is exhaustive, which is NP-hard.
const MAX_STEPS: usize = 2_000_000;

/// The least and the greatest of some scalars, or of some variants.
pub(super) type Interval = (i128, i128);

/// Whether the scalar or the variant at a place is one of `accepted`.
pub(super) struct Question {
    pub(super) place: Place,
    /// The variants and fields on the way from the subject, which tell places apart.
    pub(super) path: Vec<(u32, u32)>,
    /// In order, and disjoint.
    pub(super) accepted: Vec<Interval>,
    pub(super) domain: Interval,
}

#[derive(Clone, Default)]
pub(super) struct Row {
    /// One about an enum comes before those about its fields.
    pub(super) questions: VecDeque<Rc<Question>>,
    pub(super) answered: Vec<Rc<Question>>,
    pub(super) bindings: Vec<(VarId, Option<Borrow>, Place)>,
    pub(super) arm: usize,
}

impl Row {
    fn asking(place: &Place, path: &[(u32, u32)], accepted: Interval, domain: Interval) -> Self {
        let accepted = (accepted.0.max(domain.0), accepted.1.min(domain.1));
        let question = || Question {
            place: place.clone(),
            path: path.into(),
            accepted: vec![accepted],
            domain,
        };
        Self {
            questions: (accepted != domain).then(question).map(Rc::new).into_iter().collect(),
            ..Self::default()
        }
    }

    fn append(&mut self, other: &Self) {
        self.questions.extend(other.questions.iter().cloned());
        self.bindings.extend(other.bindings.iter().cloned());
    }
}

/// One row for `rows`, if they only ask one question of one place.
fn merge(rows: &[Row]) -> Option<Row> {
    let first = rows.first()?.questions.front()?;
    let is_alike = |row: &Row| {
        row.bindings.is_empty() && row.questions.len() == 1 && row.questions[0].path == first.path
    };
    if !rows.iter().all(is_alike) {
        return None;
    }
    let mut accepted: Vec<_> =
        rows.iter().flat_map(|row| row.questions[0].accepted.clone()).collect();
    accepted.sort_unstable();
    accepted.dedup_by(|next, before| {
        let overlaps = next.0 <= before.1;
        before.1 = if overlaps { before.1.max(next.1) } else { before.1 };
        overlaps
    });
    let question =
        Question { place: first.place.clone(), path: first.path.clone(), accepted, ..**first };
    Some(Row { questions: [question.into()].into(), ..Row::default() })
}

impl Lowering<'_> {
    /// The ways in which `place`, which is at `path`, can match `pattern`, in order.
    pub(super) fn rows(
        &mut self,
        pattern: &Pattern,
        place: &Place,
        path: &[(u32, u32)],
        span: Span,
    ) -> Result<Vec<Row>> {
        descend(|| match pattern {
            Pattern::Any => Ok(vec![Row::default()]),
            Pattern::Bind(var, borrow, inner) => {
                let mut rows = self.rows(inner, place, path, span)?;
                rows.iter_mut().for_each(|row| row.bindings.push((*var, *borrow, place.clone())));
                Ok(rows)
            }
            Pattern::Deref(inner) => {
                let target = self.out.deref(place.clone());
                self.rows(inner, &target, path, span)
            }
            Pattern::Range(range) => {
                let domain = match place.ty() {
                    Type::Int(integer) => (integer.least(), integer.greatest()),
                    Type::Char => (0, u32::from(char::MAX).into()),
                    _ => (0, 1),
                };
                if *range.end() < domain.0 {
                    return error("this range is empty", span);
                }
                Ok(vec![Row::asking(place, path, (*range.start(), *range.end()), domain)])
            }
            Pattern::Or(cases) => {
                let mut rows = Vec::new();
                for case in cases {
                    rows.extend(self.rows(case, place, path, span)?);
                }
                Ok(merge(&rows).map_or(rows, |row| vec![row]))
            }
            Pattern::Variant { index, of, fields } => {
                let (own, last) = (i128::from(*index), i128::from(of - 1));
                let mut rows = vec![Row::asking(place, path, (own, own), (0, last))];
                for (field, pattern) in fields {
                    let part = self.out.field(place.clone(), *index, *field);
                    let ways =
                        self.rows(pattern, &part, &[path, &[(*index, *field)]].concat(), span)?;
                    if rows.len() * ways.len() > MAX_ROWS {
                        return unsupported(format!("a pattern of over {MAX_ROWS} cases"), span);
                    }
                    rows = rows
                        .into_iter()
                        .flat_map(|row| std::iter::repeat_n(row, ways.len()))
                        .collect();
                    rows.iter_mut().zip(ways.iter().cycle()).for_each(|(row, way)| row.append(way));
                }
                Ok(rows)
            }
        })
    }
}

/// Whether every value is taken by one of `rows`, which are for what is at `span`.
pub(super) fn are_exhaustive<'a>(rows: impl Iterator<Item = &'a Row>, span: Span) -> Result<bool> {
    let rows = rows.map(|row| row.questions.iter().map(|it| &**it).collect());
    let mut pending: Vec<Vec<Vec<&Question>>> = vec![rows.collect()];
    let mut steps = 0;
    while let Some(rows) = pending.pop() {
        if rows.iter().any(Vec::is_empty) {
            continue;
        }
        let Some(&Question { place, path, domain, .. }) = rows.first().map(|row| &row[0]).as_ref()
        else {
            return Ok(false);
        };
        // Cut the place's values where any row's answer changes, and try each piece.
        let asked = rows.iter().flatten().filter(|it| it.path == *path).flat_map(|it| &it.accepted);
        let mut starts: Vec<_> = asked.flat_map(|it| [it.0, it.1 + 1]).chain([domain.0]).collect();
        starts.retain(|&start| start <= domain.1);
        if *place.ty() == Type::Char {
            // No `char` is a surrogate.
            starts.iter_mut().filter(|start| **start == 0xD800).for_each(|start| *start = 0xE000);
        }
        starts.sort_unstable();
        starts.dedup();
        let mut pieces = vec![Vec::new(); starts.len()];
        for row in &rows {
            let (here, others): (Vec<&Question>, _) = row.iter().partition(|it| it.path == *path);
            for (low, high) in here.first().map_or(std::slice::from_ref(domain), |it| &it.accepted)
            {
                let taken =
                    starts.partition_point(|it| it < low)..starts.partition_point(|it| it <= high);
                steps += taken.len();
                if steps > MAX_STEPS {
                    return unsupported("a match that is too hard to show exhaustive", span);
                }
                pieces[taken].iter_mut().for_each(|piece| piece.push(others.clone()));
            }
        }
        pending.extend(pieces);
    }
    Ok(true)
}
