//! Checks that patterns cover every value.
//!
//! This is the usefulness of a wildcard, from Maranget's "Warnings for pattern matching", on sparse
//! rows: a row lists only the places that it still has to test. The values of one place are cut
//! into cases, and each case must be covered by the rows that take it. If some case is named by no
//! row, it alone needs checking, which keeps a wide match with a last `_` linear.

use std::collections::BTreeMap;

use midspan::{Span, descend};
use rustc_hash::FxHashMap;

use crate::items::{Form, Items};
use crate::tree::{Pattern, Shape};
use crate::types::{Head, MAX_SIZE, Ty};
use crate::{Result, error, unsupported};

/// The most rows that are looked at, since the problem is NP-hard.
const MAX_STEPS: usize = 2_000_000;
/// The most fields or elements that a message shows of one value.
const MAX_SHOWN: usize = 12;

/// Refuses unless every value of `ty` matches one of `patterns`.
pub(crate) fn check(items: &Items, ty: &Ty, patterns: &[&Pattern], span: Span) -> Result<()> {
    let mut search = Search { items, span, steps: 0, places: 1, empty: FxHashMap::default() };
    let subject = Place { number: 0, is_borrowed: false };
    let rows = patterns.iter().map(|pattern| Test::new(subject, pattern).into_iter().collect());
    let Some(missing) = search.missing(rows.collect())? else { return Ok(()) };
    if search.is_empty(ty)? {
        return Ok(());
    }
    let value = show(items, &missing, 0);
    match patterns {
        [only] if only.span == span => error(format!("this pattern does not take `{value}`"), span),
        _ => error(format!("the arms of this match do not take `{value}`"), span),
    }
}

/// A part of the subject. References on the way to it have no number of their own.
#[derive(Clone, Copy)]
struct Place {
    number: usize,
    /// Behind a reference, even a variant that has no values needs an arm.
    is_borrowed: bool,
}

/// A pattern that is no wildcard, binding or reference, and the place that must match it.
#[derive(Clone, Copy)]
struct Test<'p> {
    place: Place,
    pattern: &'p Pattern,
}

impl<'p> Test<'p> {
    fn new(mut place: Place, mut pattern: &'p Pattern) -> Option<Self> {
        loop {
            match &pattern.shape {
                Shape::Any | Shape::Bind(.., None) => return None,
                Shape::Bind(.., Some(inner)) => pattern = inner,
                Shape::Deref(inner) => (pattern, place.is_borrowed) = (inner, true),
                _ => return Some(Self { place, pattern }),
            }
        }
    }
}

/// The tests that an arm has left, with the next one last.
type Row<'p> = Vec<Test<'p>>;

/// Values of a place that no pattern tells apart, other than by their parts.
#[derive(Clone, Copy)]
enum Case {
    Variant(u32),
    /// The least of a run of scalars.
    Scalar(i128),
    /// A number of elements. The greatest stands for all greater ones too.
    Length(usize),
    /// A string that no pattern names.
    Other,
}

/// A value that no row takes: for some places, their type, their case and the number of their first
/// part. The others may hold anything.
type Missing = FxHashMap<usize, (Ty, Case, usize)>;

/// Cases, each with the indices of the patterns that take it.
type Cases = Vec<(Case, Vec<usize>)>;

struct Search<'a, 's> {
    items: &'a Items<'s>,
    span: Span,
    steps: usize,
    /// How many places have numbers.
    places: usize,
    empty: FxHashMap<Ty, bool>,
}

impl Search<'_, '_> {
    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        match self.steps > MAX_STEPS {
            true => unsupported("a match that is too hard to show exhaustive", self.span),
            false => Ok(()),
        }
    }

    fn copy<'p>(&mut self, row: &Row<'p>) -> Result<Row<'p>> {
        self.spend(1 + row.len() / 8).map(|()| row.clone())
    }

    fn missing(&mut self, rows: Vec<Row>) -> Result<Option<Missing>> {
        if rows.iter().any(Vec::is_empty) {
            return Ok(None);
        }
        let Some(&Test { place, .. }) = rows.first().and_then(|row| row.last()) else {
            return Ok(Some(Missing::default()));
        };
        let (mut testing, mut others) = (Vec::new(), Vec::new());
        for mut row in rows {
            match row.iter().rposition(|test| test.place.number == place.number) {
                Some(index) => {
                    self.alternatives(row.remove(index), row, &mut testing, &mut others)?
                }
                None => others.push(row),
            }
        }
        let Some(&(Test { place, pattern }, _)) = testing.first() else {
            return descend(|| self.missing(others));
        };
        let patterns: Vec<_> = testing.iter().map(|(test, _)| test.pattern).collect();
        let mut cases = self.cases(place, &pattern.ty, &patterns)?;
        if let Some(unnamed) = cases.iter().position(|(_, takers)| takers.is_empty()) {
            cases = vec![cases.swap_remove(unnamed)];
        }
        for (case, takers) in cases {
            let (first, mut rows) = (self.places, Vec::new());
            self.places += match (case, pattern.ty.head) {
                (Case::Variant(index), Head::Adt(id)) => {
                    self.items.adts[id].variants[index as usize].fields.len()
                }
                (Case::Length(length), _) => length,
                _ => pattern.ty.args.len(),
            };
            for index in takers {
                let (test, rest) = &testing[index];
                let mut row = self.copy(rest)?;
                self.add_parts(*test, case, first, &mut row)?;
                rows.push(row);
            }
            for row in &others {
                rows.push(self.copy(row)?);
            }
            if let Some(mut missing) = descend(|| self.missing(rows))? {
                missing.insert(place.number, (pattern.ty.clone(), case, first));
                return Ok(Some(missing));
            }
        }
        Ok(None)
    }

    /// Adds a row for each alternative of `test`: to `others` if it takes anything.
    fn alternatives<'p>(
        &mut self,
        test: Test<'p>,
        rest: Row<'p>,
        testing: &mut Vec<(Test<'p>, Row<'p>)>,
        others: &mut Vec<Row<'p>>,
    ) -> Result<()> {
        let (before, mut pending) = (testing.len(), vec![Some(test)]);
        while let Some(next) = pending.pop() {
            let Some(test) = next else {
                testing.truncate(before);
                others.push(rest);
                break;
            };
            match &test.pattern.shape {
                Shape::Or(cases) => {
                    pending.extend(cases.iter().rev().map(|case| Test::new(test.place, case)));
                }
                _ => testing.push((test, self.copy(&rest)?)),
            }
        }
        Ok(())
    }

    /// Adds the tests of the fields or elements of `test`, whose places are numbered from `first`.
    fn add_parts<'p>(
        &mut self,
        test: Test<'p>,
        case: Case,
        first: usize,
        row: &mut Row<'p>,
    ) -> Result<()> {
        let parts: Vec<_> = match (&test.pattern.shape, case) {
            (Shape::Variant(_, fields), _) => {
                fields.iter().map(|(index, field)| (*index as usize, field)).collect()
            }
            (Shape::Elements(front, _, back), Case::Length(length)) => {
                front.iter().enumerate().chain((length - back.len()..).zip(back)).collect()
            }
            _ => Vec::new(),
        };
        self.spend(parts.len() / 8)?;
        for (index, part) in parts.into_iter().rev() {
            row.extend(Test::new(Place { number: first + index, ..test.place }, part));
        }
        Ok(())
    }

    fn cases(&mut self, place: Place, ty: &Ty, patterns: &[&Pattern]) -> Result<Cases> {
        match ty.head {
            Head::Int(integer) => self.runs(&[(integer.least(), integer.greatest())], patterns),
            Head::Bool => self.runs(&[(0, 1)], patterns),
            Head::Char => self.runs(&[(0, 0xD7FF), (0xE000, 0x10_FFFF)], patterns),
            Head::Array | Head::Slice => self.lengths(ty, patterns),
            Head::Adt(id) if self.items.adts[id].is_enum => {
                let (mut takers, mut cases) = (FxHashMap::<u32, Vec<_>>::default(), Vec::new());
                for (index, pattern) in patterns.iter().enumerate() {
                    if let Shape::Variant(variant, _) = pattern.shape {
                        takers.entry(variant).or_default().push(index);
                    }
                }
                for variant in 0..self.items.adts[id].variants.len() as u32 {
                    if !place.is_borrowed && self.is_empty_variant(ty, variant)? {
                        continue;
                    }
                    let Some(takers) = takers.remove(&variant) else {
                        return Ok(vec![(Case::Variant(variant), Vec::new())]);
                    };
                    cases.push((Case::Variant(variant), takers));
                }
                Ok(cases)
            }
            Head::Adt(_) | Head::Tuple => {
                Ok(vec![(Case::Variant(0), (0..patterns.len()).collect())])
            }
            _ => Ok(vec![(Case::Other, Vec::new())]),
        }
    }

    /// Cuts the intervals of `domain` wherever a range starts or ends.
    fn runs(&mut self, domain: &[(i128, i128)], patterns: &[&Pattern]) -> Result<Cases> {
        let ranges = patterns.iter().enumerate().filter_map(|(index, it)| match &it.shape {
            Shape::Range(range) if !range.is_empty() => Some((index, range)),
            _ => None,
        });
        let cuts = ranges.clone().flat_map(|(_, range)| [*range.start(), range.end() + 1]);
        let starts = cuts.chain(domain.iter().map(|&(least, _)| least));
        let valid = starts.filter(|start| domain.iter().any(|it| (it.0..=it.1).contains(start)));
        let mut runs: BTreeMap<_, _> = valid.map(|start| (start, Vec::new())).collect();
        for (index, range) in ranges {
            for (_, takers) in runs.range_mut(range.clone()) {
                self.spend(1)?;
                takers.push(index);
            }
        }
        Ok(runs.into_iter().map(|(start, takers)| (Case::Scalar(start), takers)).collect())
    }

    fn lengths(&mut self, ty: &Ty, patterns: &[&Pattern]) -> Result<Cases> {
        let (mut fixed, mut front, mut back, mut spans) = (None, 0, 0, Vec::new());
        for (index, pattern) in patterns.iter().enumerate() {
            let Shape::Elements(first, rest, last) = &pattern.shape else { continue };
            let least = first.len() + last.len();
            match rest {
                Some(_) => (front, back) = (front.max(first.len()), back.max(last.len())),
                None => fixed = fixed.max(Some(least)),
            }
            spans.push((index, least, rest.is_some()));
        }
        // From this length on, no pattern can tell one length from another.
        let long = (front + back).max(fixed.map_or(0, |longest| longest + 1));
        if ty.head == Head::Array {
            let length = match ty.args[1].head {
                // Any length from `long` on will do, but a message should show the true one.
                Head::Const(length) => length.min(long.max(MAX_SHOWN + 1) as i128) as usize,
                _ => fixed.unwrap_or(long),
            };
            let takers = spans.iter().filter(|it| it.1 <= length).map(|it| it.0);
            return Ok(vec![(Case::Length(length), takers.collect())]);
        }
        let mut cases: Cases =
            (0..=long).map(|length| (Case::Length(length), Vec::new())).collect();
        for (index, least, is_open) in spans {
            let taken = &mut cases[least..=if is_open { long } else { least }];
            self.spend(taken.len())?;
            taken.iter_mut().for_each(|(_, takers)| takers.push(index));
        }
        Ok(cases)
    }

    /// Whether a type is known to have no values.
    fn is_empty(&mut self, ty: &Ty) -> Result<bool> {
        if let Some(&known) = self.empty.get(ty) {
            return Ok(known);
        }
        self.spend(1)?;
        self.empty.insert(ty.clone(), false);
        let mut is_empty = true;
        match ty.head {
            _ if ty.size > MAX_SIZE => is_empty = false,
            Head::Never => {}
            Head::Tuple => is_empty = self.any_is_empty(ty.args.iter().cloned())?,
            Head::Array if matches!(ty.args[1].head, Head::Const(1..)) => {
                is_empty = self.any_is_empty([ty.args[0].clone()])?;
            }
            Head::Adt(id) => {
                for variant in 0..self.items.adts[id].variants.len() as u32 {
                    is_empty = is_empty && self.is_empty_variant(ty, variant)?;
                }
            }
            _ => is_empty = false,
        }
        self.empty.insert(ty.clone(), is_empty);
        Ok(is_empty)
    }

    fn is_empty_variant(&mut self, ty: &Ty, variant: u32) -> Result<bool> {
        let Head::Adt(id) = ty.head else { return Ok(false) };
        let fields = self.items.field_types(id, variant)?;
        self.any_is_empty(fields.iter().map(|field| field.substitute(&ty.args)))
    }

    fn any_is_empty(&mut self, types: impl IntoIterator<Item = Ty>) -> Result<bool> {
        for ty in types {
            if descend(|| self.is_empty(&ty))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// What is missing at a place, as a pattern without its `&`s.
fn show(items: &Items, missing: &Missing, place: usize) -> String {
    let Some((ty, case, first)) = missing.get(&place) else { return "_".into() };
    let part = |index: usize| descend(|| show(items, missing, first + index));
    let list = |count: usize, show: &dyn Fn(usize) -> String| {
        let shown = (0..count.min(MAX_SHOWN)).map(show);
        shown.chain((count > MAX_SHOWN).then(|| "..".into())).collect::<Vec<_>>().join(", ")
    };
    match (*case, ty.head) {
        (Case::Scalar(value), Head::Bool) => (value == 1).to_string(),
        (Case::Scalar(value), Head::Char) => {
            format!("{:?}", char::from_u32(value as u32).unwrap_or_default())
        }
        (Case::Scalar(value), _) => value.to_string(),
        (Case::Length(length), _) => format!("[{}]", list(length, &part)),
        (Case::Variant(index), Head::Adt(id)) => {
            let variant = &items.adts[id].variants[index as usize];
            let (name, count) = (&variant.name, variant.fields.len());
            let field = |index: usize| format!("{}: {}", variant.fields[index].name, part(index));
            match variant.form {
                Form::Unit => name.clone(),
                Form::Tuple => format!("{name}({})", list(count, &part)),
                Form::Braced => format!("{name} {{ {} }}", list(count, &field)),
            }
        }
        (Case::Variant(_), _) if ty.args.len() == 1 => format!("({},)", part(0)),
        (Case::Variant(_), _) => format!("({})", list(ty.args.len(), &part)),
        (Case::Other, _) => "_".into(),
    }
}
