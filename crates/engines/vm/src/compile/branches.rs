//! Conditional jumps and switches, fused with the bindings that only feed them.

use midspan_base::{Comparison, IntType, Literal, NumType, OverflowOp, Prim, Shape, Tag};
use midspan_flambda::{Arm, Binding, Code, Cont, Op, Origin, Simple, Switch, Terminator};
use midspan_heap::Header;

use super::bindings::small_int;
use super::emitter::{Emitter, small_word};
use crate::assembler::Label;
use crate::assembler::Operand::{self, Imm, Small, Target};
use crate::bytecode::{Opcode, Outcomes};

/// What a terminator branches on.
#[derive(Clone, Copy)]
pub(super) struct Test {
    subject: Subject,
    /// How many of the continuation's last bindings it stands for.
    pub(super) bindings: usize,
    origin: Origin,
}

#[derive(Clone, Copy)]
enum Subject {
    Compare(NumType, Comparison, Simple, Simple),
    Is(Shape, Simple),
    /// A signed operation on ints.
    Overflows(OverflowOp, Simple, Simple),
    HasTag(Simple, Tag),
    HasCode(Simple, Code),
    /// An array and an index.
    Inside(Simple, Simple),
    /// For a switch: the int itself.
    Int(Simple),
    /// For a switch: the tag of this block.
    Tag(Simple),
}

/// A run of ints with one target.
#[derive(Clone, Copy)]
struct Run {
    low: i64,
    high: i64,
    to: Label,
}

fn tag(number: i64) -> Option<Tag> {
    u16::try_from(number).ok().map(Tag)
}

impl<'a> Emitter<'a, '_> {
    /// How `cont` branches, if it does.
    pub(super) fn test(&self, cont: Cont) -> Option<Test> {
        let cont = &self.function[cont];
        let bindings = &cont.bindings[..];
        match &cont.terminator {
            Terminator::If(condition, ..) => {
                Some(self.fuse(bindings, *condition).unwrap_or(Test {
                    subject: Subject::Compare(
                        NumType::Int,
                        Comparison::Ne,
                        *condition,
                        Simple::UNIT,
                    ),
                    bindings: 0,
                    origin: Origin::NONE,
                }))
            }
            Terminator::Switch(switch) => {
                let tags = switch.arms.iter().all(|arm| arm.low >= 0 && arm.high < 256);
                Some(match self.feeding(bindings, switch.scrutinee) {
                    Some(Binding { op: Op::Prim(Prim::Tag), args, origin, .. }) if tags => {
                        Test { subject: Subject::Tag(args[0]), bindings: 1, origin: *origin }
                    }
                    _ => Test {
                        subject: Subject::Int(switch.scrutinee),
                        bindings: 0,
                        origin: switch.origin,
                    },
                })
            }
            _ => None,
        }
    }

    fn fuse(&self, bindings: &'a [Binding], condition: Simple) -> Option<Test> {
        let last = self.feeding(bindings, condition)?;
        let one = |subject| Some(Test { subject, bindings: 1, origin: last.origin });
        let (ty, comparison, a, b) = match (last.op, &last.args[..]) {
            (Op::Prim(Prim::Is(shape)), &[value]) => return one(Subject::Is(shape, value)),
            (
                Op::Prim(Prim::Overflows(
                    IntType::Int,
                    op @ (OverflowOp::Add | OverflowOp::Sub | OverflowOp::Mul),
                )),
                &[a, b],
            ) => {
                return one(Subject::Overflows(op, a, b));
            }
            (Op::HasCode(code), &[closure]) => return one(Subject::HasCode(closure, code)),
            (Op::Prim(Prim::Compare(ty, comparison)), &[a, b]) => (ty, comparison, a, b),
            (Op::Prim(Prim::Same), &[a, b]) => (NumType::Int, Comparison::Eq, a, b),
            _ => return None,
        };
        let earlier = &bindings[..bindings.len() - 1];
        let fed =
            |operand, prim| self.feeding(earlier, operand).filter(|by| by.op == Op::Prim(prim));
        let two =
            |subject, first: &Binding| Some(Test { subject, bindings: 2, origin: first.origin });
        if let (Comparison::ULt, Some(length)) = (comparison, fed(b, Prim::Length)) {
            return two(Subject::Inside(length.args[0], a), length);
        }
        if let (Comparison::Eq, Some(load), Simple::Literal(Literal::Int(number))) =
            (comparison, fed(a, Prim::Tag), b)
            && let Some(tag) = tag(number)
        {
            return two(Subject::HasTag(load.args[0], tag), load);
        }
        one(Subject::Compare(ty, comparison, a, b))
    }

    /// Goes to `label`, unless it comes next.
    pub(super) fn jump(&mut self, label: Label) {
        if self.next != Some(label) {
            self.emit(Opcode::Jump, &[Target(label)]);
        }
    }

    /// Goes to `cont`. If that only tests, the test is repeated here, which rotates a loop.
    pub(super) fn jump_or_test(&mut self, cont: Cont) {
        let target = &self.function[cont];
        let only_tests = matches!(target.terminator, Terminator::If(..))
            && self.test(cont).is_some_and(|test| test.bindings == target.bindings.len());
        if only_tests && self.next != Some(self.labels[cont]) {
            self.branch(cont);
        } else {
            self.jump(self.labels[cont]);
        }
    }

    /// The `If` or `Switch` that ends `cont`.
    pub(super) fn branch(&mut self, cont: Cont) {
        let test = self.test(cont).expect("the continuation branches");
        self.site(self.live.starts[cont], test.origin);
        match self.function[cont].terminator {
            Terminator::If(_, then, otherwise) => {
                self.choose(test.subject, self.labels[then], self.labels[otherwise])
            }
            Terminator::Switch(ref switch) => self.switch(test.subject, switch),
            _ => unreachable!("the continuation branches"),
        }
    }

    fn choose(&mut self, subject: Subject, then: Label, otherwise: Label) {
        // These tests have an instruction for one outcome only.
        let jumps_if = match subject {
            Subject::Inside(..) | Subject::HasCode(..) => false,
            Subject::Overflows(..) => true,
            _ => self.next != Some(then),
        };
        if !jumps_if {
            self.jump_if(subject, false, otherwise);
            self.jump(then);
        } else {
            self.jump_if(subject, true, then);
            self.jump(otherwise);
        }
    }

    fn jump_if(&mut self, subject: Subject, truth: bool, to: Label) {
        let either = |yes, no| if truth { yes } else { no };
        match subject {
            Subject::Compare(ty, comparison, a, b) => {
                let comparison = if truth { comparison } else { comparison.negated(ty) };
                if ty == NumType::F64 {
                    let outcomes = Small(Outcomes::of(comparison, ty).0);
                    let operands = [self.source(a), self.source(b), outcomes, Target(to)];
                    self.emit(Opcode::IfFloats, &operands);
                } else {
                    self.jump_if_words(comparison, a, b, to);
                }
            }
            Subject::Is(Shape::Int, value) => {
                let operands = [self.source(value), Target(to)];
                self.emit(either(Opcode::IfInt, Opcode::IfNotInt), &operands);
            }
            Subject::Is(shape, value) => {
                let operands =
                    [self.source(value), Small(Header::shape_code(shape) as u16), Target(to)];
                self.emit(either(Opcode::IfIs, Opcode::IfIsNot), &operands);
            }
            Subject::Overflows(op, a, b) => {
                let (opcode, b) = match (op, small_int(b)) {
                    (OverflowOp::Add, Some(step)) => (Opcode::IfAddImmOverflows, Imm(step)),
                    (OverflowOp::Sub, Some(step)) => (Opcode::IfAddImmOverflows, Imm(-step)),
                    (OverflowOp::Add, None) => (Opcode::IfAddOverflows, self.source(b)),
                    (OverflowOp::Sub, None) => (Opcode::IfSubOverflows, self.source(b)),
                    _ => (Opcode::IfMulOverflows, self.source(b)),
                };
                let operands = [self.source(a), b, Target(to)];
                self.emit(opcode, &operands);
            }
            Subject::HasTag(block, tag) => {
                let operands = [self.source(block), Small(tag.0), Target(to)];
                self.emit(either(Opcode::IfTag, Opcode::IfNotTag), &operands);
            }
            Subject::HasCode(closure, code) => {
                let operands = [self.source(closure), Target(self.out.entries[code]), Target(to)];
                self.emit(Opcode::IfNotCode, &operands);
            }
            Subject::Inside(array, index) => {
                let operands = [self.source(array), self.source(index), Target(to)];
                self.emit(Opcode::IfOutside, &operands);
            }
            Subject::Int(_) | Subject::Tag(_) => unreachable!("only a switch has these subjects"),
        }
    }

    /// Tagging keeps both orders, so ints of every type compare as whole words.
    fn jump_if_words(&mut self, comparison: Comparison, a: Simple, b: Simple, to: Label) {
        use Comparison::{Eq, Ge, Gt, Le, Lt, Ne, UGe, UGt, ULe, ULt};
        if a.as_var().is_none() && b.as_var().is_some() {
            return self.jump_if_words(comparison.swapped(), b, a, to);
        }
        let immediate = small_word(b).and_then(|word| match comparison {
            Eq => Some((Opcode::IfEqImm, word)),
            Ne => Some((Opcode::IfNeImm, word)),
            Lt => Some((Opcode::IfLtImm, word)),
            Gt => Some((Opcode::IfGtImm, word)),
            ULt => Some((Opcode::IfULtImm, word)),
            UGt => Some((Opcode::IfUGtImm, word)),
            Le => Some((Opcode::IfLtImm, word.checked_add(1)?)),
            Ge => Some((Opcode::IfGtImm, word.checked_sub(1)?)),
            ULe if word >= 0 => Some((Opcode::IfULtImm, word.checked_add(1)?)),
            UGe if word > 0 => Some((Opcode::IfUGtImm, word - 1)),
            ULe | UGe => None,
        });
        let a = self.source(a);
        if let Some((opcode, word)) = immediate {
            return self.emit(opcode, &[a, Imm(word), Target(to)]);
        }
        let b = self.source(b);
        let (opcode, a, b) = match comparison {
            Eq => (Opcode::IfEq, a, b),
            Ne => (Opcode::IfNe, a, b),
            Lt => (Opcode::IfLt, a, b),
            Le => (Opcode::IfLe, a, b),
            Gt => (Opcode::IfLt, b, a),
            Ge => (Opcode::IfLe, b, a),
            ULt => (Opcode::IfULt, a, b),
            ULe => (Opcode::IfULe, a, b),
            UGt => (Opcode::IfULt, b, a),
            UGe => (Opcode::IfULe, b, a),
        };
        self.emit(opcode, &[a, b, Target(to)]);
    }

    fn switch(&mut self, subject: Subject, switch: &Switch) {
        let run = |&Arm { low, high, to }| Run { low, high, to: self.labels[to] };
        let runs: Vec<Run> = switch.arms.iter().map(run).collect();
        let default = switch.default.map_or_else(|| self.out.asm.label(), |cont| self.labels[cont]);
        let next = self.next;
        if switch.default.is_none() {
            self.next = Some(default);
        }
        match (subject, &runs[..]) {
            (Subject::Tag(block), &[Run { low, high, to }]) if low == high => {
                self.choose(Subject::HasTag(block, Tag(low as u16)), to, default);
            }
            (Subject::Tag(block), _) => self.table(Opcode::SwitchTag, block, &runs, default),
            (Subject::Int(int), _) => self.search(int, &runs, default),
            _ => unreachable!("a switch is on an int or a tag"),
        }
        if switch.default.is_none() {
            self.out.asm.place(default);
            self.site(0, switch.origin);
            self.emit(Opcode::NoCase, &[]);
        }
        self.next = next;
    }

    fn table(&mut self, opcode: Opcode, subject: Simple, runs: &[Run], default: Label) {
        let low = runs.first().map_or(0, |run| run.low);
        let mut targets = Vec::new();
        for run in runs {
            targets.resize((run.low - low) as usize, default);
            targets.resize((run.high - low) as usize + 1, run.to);
        }
        let operands = [self.source(subject), Imm(low as i32), Operand::Table(default, &targets)];
        self.emit(opcode, &operands);
    }

    /// A table where the runs are dense, and a binary search down to where they are.
    fn search(&mut self, int: Simple, runs: &[Run], default: Label) {
        let compare =
            |comparison, bound| Subject::Compare(NumType::Int, comparison, int, Simple::int(bound));
        let (Some(first), Some(last)) = (runs.first(), runs.last()) else {
            return self.jump(default);
        };
        let dense = last.high.abs_diff(first.low) < 8 * runs.len() as u64;
        if runs.len() > 1 && dense && i32::try_from(first.low).is_ok() {
            self.table(Opcode::Switch, int, runs, default);
        } else if runs.len() > 1 {
            let (below, above) = runs.split_at(runs.len() / 2);
            let (upper, next) = (self.out.asm.label(), self.next.take());
            self.jump_if(compare(Comparison::Ge, above[0].low), true, upper);
            self.search(int, below, default);
            self.out.asm.place(upper);
            self.next = next;
            self.search(int, above, default);
        } else if first.low == first.high {
            self.choose(compare(Comparison::Eq, first.low), first.to, default);
        } else {
            self.jump_if(compare(Comparison::Lt, first.low), true, default);
            self.choose(compare(Comparison::Le, first.high), first.to, default);
        }
    }
}
