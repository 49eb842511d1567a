//! `switch`: a test of the value's shape where one is needed, and then a choice within the shape.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use midspan_base::{Hint, Literal, Prim, Shape};
use midspan_flambda::{Arm, Cont, Origin, Simple, Simples, Static, Switch, Terminator};
use midspan_lambda::{self as lambda, Expr, Pattern};

use crate::Converter;
use crate::emit::Port;
use crate::expr::Dest;

/// Ints or tags that lead to one case. Cases are numbered from 0, and the default comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Range {
    low: i64,
    high: i64,
    case: usize,
}

/// The patterns of a switch, grouped by shape and sorted. Whatever an earlier case already matches
/// is removed from later cases.
#[derive(Default)]
struct Patterns<'a> {
    ints: Vec<Range>,
    tags: Vec<Range>,
    strings: Vec<(&'a [u8], usize)>,
}

impl<'a> Patterns<'a> {
    fn new(cases: impl Iterator<Item = &'a [Pattern]>) -> Self {
        let mut all = Self::default();
        for (case, patterns) in cases.enumerate() {
            for pattern in patterns {
                match pattern {
                    Pattern::Ints(ints) => {
                        all.ints.push(Range { low: *ints.start(), high: *ints.end(), case });
                    }
                    Pattern::Tags(tags) => {
                        let (low, high) = (tags.start().0.into(), tags.end().0.into());
                        all.tags.push(Range { low, high, case });
                    }
                    Pattern::Bytes(bytes) => all.strings.push((bytes, case)),
                }
            }
        }
        all.strings.sort_unstable();
        all.strings.dedup_by_key(|(bytes, _)| *bytes);
        Self { ints: disjoint(all.ints), tags: disjoint(all.tags), ..all }
    }
}

/// Sweeps the ranges from left to right, and gives each number to the first case that has it.
fn disjoint(mut ranges: Vec<Range>) -> Vec<Range> {
    ranges.sort_unstable_by_key(|range| Reverse(range.low));
    let mut result: Vec<Range> = Vec::with_capacity(ranges.len());
    let mut open = BinaryHeap::new();
    let mut low = i64::MIN;
    loop {
        while let Some(range) = ranges.pop_if(|range| range.low <= low) {
            open.push((Reverse(range.case), range.high));
        }
        while open.peek().is_some_and(|&(_, high)| high < low) {
            open.pop();
        }
        let next = ranges.last().map(|range| range.low);
        let Some(&(Reverse(case), high)) = open.peek() else {
            let Some(next) = next else { return result };
            low = next;
            continue;
        };
        let high = next.map_or(high, |next| high.min(next - 1));
        match result.last_mut() {
            Some(last) if last.case == case && last.high + 1 == low => last.high = high,
            _ => result.push(Range { low, high, case }),
        }
        low = high + 1;
    }
}

/// Whether disjoint ranges leave out no int, or no tag.
fn is_total(ranges: &[Range], shape: Shape) -> bool {
    let all = if shape == Shape::Int { 1 << 63 } else { 1 << u16::BITS };
    ranges.iter().map(|range| range.high.abs_diff(range.low) + 1).sum::<u64>() == all
}

/// A switch whose tests are being written.
struct Choice {
    scrutinee: Simple,
    origin: Origin,
    default: Option<usize>,
    /// The continuation of each case that some test leads to.
    conts: Vec<Option<Cont>>,
}

impl Converter<'_> {
    pub(crate) fn switch(&mut self, expr: Expr, switch: &lambda::Switch, dest: Dest) -> Option<()> {
        let (scrutinee, origin) = (self.word(switch.scrutinee)?, self.origin(expr));
        let patterns = Patterns::new(switch.cases.iter().map(|case| &*case.patterns));
        let default = switch.default.map(|_| switch.cases.len());
        let mut bodies = switch.cases.iter().map(|case| case.body).chain(switch.default);

        if let Simple::Literal(Literal::Int(number)) = scrutinee {
            let range = patterns.ints.iter().find(|it| (it.low..=it.high).contains(&number));
            if let Some(case) = range.map(|range| range.case).or(default) {
                return self.expr(bodies.nth(case)?, dest).map(drop);
            }
        }
        let conts = vec![None; switch.cases.len() + 1];
        let mut choice = Choice { scrutinee, origin, default, conts };
        self.choose_shape(&mut choice, &patterns);
        let point = self.env.point();
        for (cont, body) in choice.conts.into_iter().zip(bodies) {
            let Some(cont) = cont else { continue };
            self.frame.cursor = Port::End(cont);
            self.env.resume(point);
            self.expr(body, dest);
        }
        Some(())
    }

    fn choose_shape(&mut self, choice: &mut Choice, patterns: &Patterns<'_>) {
        let Choice { scrutinee, origin, default, .. } = *choice;
        let is_int = self.hint(scrutinee) == Hint::Int;
        let shapes = [
            (!patterns.ints.is_empty()).then_some(Shape::Int),
            (!patterns.tags.is_empty() && !is_int).then_some(Shape::Block),
            (!patterns.strings.is_empty() && !is_int).then_some(Shape::Bytes),
        ];
        let mut shapes = shapes.into_iter().flatten().peekable();
        while let Some(shape) = shapes.next() {
            let is_certain = is_int || (shapes.peek().is_none() && default.is_none());
            let otherwise = (!is_certain).then(|| {
                let has_shape = self.emit_prim(Prim::Is(shape), &[scrutinee], origin);
                let [yes, no] = self.fork(has_shape);
                self.frame.cursor = yes;
                no
            });
            match shape {
                Shape::Int => self.choose_range(choice, &patterns.ints, shape),
                Shape::Block => self.choose_range(choice, &patterns.tags, shape),
                _ => self.choose_string(choice, &patterns.strings),
            }
            let Some(otherwise) = otherwise else { return };
            self.frame.cursor = otherwise;
        }
        match default {
            Some(default) => self.take_case(choice, default),
            None => {
                let message = self.program.name(&"no case of the switch matches".into());
                self.terminate(Terminator::Invalid(Some(message), origin));
            }
        }
    }

    fn choose_range(&mut self, choice: &mut Choice, ranges: &[Range], shape: Shape) {
        let Choice { mut scrutinee, origin, default, .. } = *choice;
        let is_total = is_total(ranges, shape);
        if let ([only], true) = (ranges, is_total) {
            return self.take_case(choice, only.case);
        }
        if shape == Shape::Block {
            scrutinee = self.emit_prim(Prim::Tag, &[scrutinee], origin);
        }
        self.open();
        let arm = |&Range { low, high, case }| Arm { low, high, to: self.case(choice, case) };
        let arms = ranges.iter().map(arm).collect();
        let default = default.filter(|_| !is_total).map(|default| self.case(choice, default));
        self.terminate(Terminator::Switch(Box::new(Switch { scrutinee, arms, default, origin })));
    }

    /// A binary search of one or more sorted strings.
    fn choose_string(&mut self, choice: &mut Choice, strings: &[(&[u8], usize)]) {
        let Choice { scrutinee, origin, default, .. } = *choice;
        let middle = strings.len() / 2;
        let (bytes, case) = strings[middle];
        let bytes = Simple::Symbol(self.program.statics.alloc(Static::Bytes(bytes.into())));
        let order = self.emit_prim(Prim::BytesOrder, &[scrutinee, bytes], origin);
        let from = self.open();
        let mut arms = vec![Arm { low: 0, high: 0, to: self.case(choice, case) }];
        for (order, half) in [(-1, &strings[..middle]), (1, &strings[middle + 1..])] {
            if !half.is_empty() {
                let to = self.new_cont();
                arms.push(Arm { low: order, high: order, to });
                self.frame.cursor = Port::End(to);
                self.choose_string(choice, half);
            }
        }
        arms.sort_unstable_by_key(|arm| arm.low);
        let default = default.filter(|_| arms.len() < 3).map(|default| self.case(choice, default));
        let switch = Switch { scrutinee: order, arms, default, origin };
        self.function()[from].terminator = Terminator::Switch(Box::new(switch));
    }

    fn case(&mut self, choice: &mut Choice, case: usize) -> Cont {
        *choice.conts[case].get_or_insert_with(|| self.new_cont())
    }

    fn take_case(&mut self, choice: &mut Choice, case: usize) {
        let cont = self.case(choice, case);
        self.jump(cont, Simples::new());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_overlap_of_three_ranges_goes_to_the_first_case() {
        let spans: Vec<_> = (0..5).flat_map(|low| (low..5).map(move |high| (low, high))).collect();
        for pick in 0..spans.len().pow(3) {
            let range = |case: usize| {
                let (low, high) = spans[pick / spans.len().pow(case as u32) % spans.len()];
                Range { low, high, case }
            };
            let written = [0, 1, 2].map(range);
            let resolved = disjoint(written.to_vec());
            assert!(resolved.windows(2).all(|pair| pair[0].high < pair[1].low), "{resolved:?}");
            for number in -1..6 {
                let case = |ranges: &[Range]| {
                    ranges.iter().find(|it| (it.low..=it.high).contains(&number)).map(|it| it.case)
                };
                assert_eq!(case(&resolved), case(&written), "{number} in {written:?}");
            }
        }
    }

    #[test]
    fn the_widest_patterns_are_total() {
        let cases = [vec![Pattern::int(7)], vec![Pattern::ANY_INT, Pattern::ANY_TAG]];
        let all = Patterns::new(cases.iter().map(Vec::as_slice));
        assert!(is_total(&all.ints, Shape::Int) && is_total(&all.tags, Shape::Block));
        assert!(!is_total(&all.ints[1..], Shape::Int));
    }
}
