//! Turns a function's statements into a [`Flow`], and into constraints between its regions.
//!
//! A statement becomes a point for each operand, one for each two-phase borrow that it activates,
//! and one for the store. Between those points its values are in flight, as if in temporaries.

use std::mem::{swap, take};

use midspan_base::{IdMap, Mutability, Span, descend};
use rustc_hash::FxHashMap;

use super::fault::{Fault, Faults};
use super::flow::{Access, Action, Flow, Loan, Scope};
use super::graph::Point;
use super::path::{Overlap, Part, Path, overlap};
use super::relate::Region;
use super::typed::{Typed, TypedPlace};
use crate::ir::{Function, Projection};
use crate::{Borrow, Label, Local, Operand, Place, Rvalue, Statement, Type};

pub(super) fn function<'p>(
    function: &'p Function,
    typed: &mut Typed<'_>,
    faults: &mut Faults,
) -> Flow<'p> {
    let flow = Flow {
        points: Vec::new(),
        edges: Vec::new(),
        blocks: IdMap::filled(function.blocks.len(), 0..0),
        scopes: IdMap::filled(function.locals.len(), Scope { block: Function::body(), loops: 0 }),
        loans: Vec::new(),
        in_flight: Vec::new(),
    };
    let mut lowering = Lowering {
        function,
        typed,
        faults,
        flow,
        frontier: Vec::new(),
        breaks: IdMap::filled(function.blocks.len(), Vec::new()),
        loops: Vec::new(),
        reservations: FxHashMap::default(),
    };
    lowering.point(None);
    lowering.block(Function::body());
    lowering.frontier.append(&mut lowering.breaks[Function::body()]);
    if !lowering.frontier.is_empty() {
        lowering.leave(function.blocks[Function::body()].end);
    }
    let mut flow = lowering.flow;
    flow.blocks[Function::body()] = 0..flow.points.len();
    flow
}

struct Lowering<'a, 'p, 't> {
    function: &'p Function,
    typed: &'a mut Typed<'t>,
    faults: &'a mut Faults,
    flow: Flow<'p>,
    /// The points that lead to the next one. There are none where code cannot be reached.
    frontier: Vec<Point>,
    /// The points that leave each open block.
    breaks: IdMap<Label, Vec<Point>>,
    /// The open loops, outermost first.
    loops: Vec<Label>,
    /// Which of the loans is the two-phase borrow that a local holds.
    reservations: FxHashMap<Local, usize>,
}

/// Moves the shorter list, so that a point that leaves many blocks at once is seldom moved.
fn merge(into: &mut Vec<Point>, mut from: Vec<Point>) {
    if into.len() < from.len() {
        swap(into, &mut from);
    }
    into.append(&mut from);
}

impl<'p> Lowering<'_, 'p, '_> {
    fn next_point(&self) -> Point {
        self.flow.points.len()
    }

    fn jump(&mut self, to: Point) {
        self.flow.edges.extend(self.frontier.drain(..).map(|from| (from, to)));
    }

    fn point(&mut self, access: Option<Access<'p>>) -> Point {
        let point = self.next_point();
        self.jump(point);
        self.flow.points.push(access);
        self.frontier.push(point);
        point
    }

    fn access(
        &mut self,
        action: Action,
        local: Local,
        path: Path,
        written: &'p [Projection],
        span: Span,
    ) -> Point {
        let repeated_by = self.loops.get(self.flow.scopes[local].loops).copied();
        let span = span.or(self.typed.constraints.span);
        self.point(Some(Access { action, local, path, written, span, repeated_by }))
    }

    /// Reads the indices in `place`.
    fn locate(&mut self, place: &Place) -> TypedPlace {
        for index in place.indices() {
            self.access(Action::Copy, index, Path::new(), &[], place.span);
        }
        self.typed.place(place)
    }

    /// Accesses `place`, and returns its type.
    fn touch(&mut self, action: Action, place: &'p Place) -> Type {
        let TypedPlace { ty, path, .. } = self.locate(place);
        self.access(action, place.local, path, &place.path, place.span);
        ty
    }

    /// Keeps the regions of `ty` live from `start` up to the next point.
    fn hold(&mut self, ty: &Type, start: Point) {
        let points = start..self.next_point();
        if !points.is_empty() {
            self.flow.in_flight.extend(Region::all_in(ty).map(|region| (region, points.clone())));
        }
    }

    fn block(&mut self, label: Label) {
        let (block, start) = (&self.function.blocks[label], self.next_point());
        for &local in &block.locals {
            self.flow.scopes[local] = Scope { block: label, loops: self.loops.len() };
        }
        self.flow.blocks[label] = start..start;
        for (statement, span) in &block.statements {
            if self.frontier.is_empty() {
                break;
            }
            self.typed.constraints.span = *span;
            descend(|| self.statement(statement, *span));
        }
        self.flow.blocks[label].end = self.next_point();
    }

    /// Runs a block that is not a loop.
    fn once(&mut self, label: Label) {
        self.block(label);
        merge(&mut self.frontier, take(&mut self.breaks[label]));
    }

    fn repeat(&mut self, label: Label) {
        let head = self.point(None);
        self.loops.push(label);
        self.block(label);
        self.loops.pop();
        self.jump(head);
        self.frontier = take(&mut self.breaks[label]);
    }

    /// Chooses among `arms` two ways at a time, so that no point has many successors.
    fn branch(&mut self, arms: &[Label]) {
        let mut ends = Vec::new();
        for (position, &arm) in arms.iter().enumerate() {
            let test = (position + 1 < arms.len()).then(|| self.point(None));
            self.once(arm);
            merge(&mut ends, take(&mut self.frontier));
            self.frontier.extend(test);
        }
        self.frontier = ends;
    }

    fn leave(&mut self, span: Span) {
        if self.function.signature.result != Type::unit() {
            self.access(Action::Return, Local::RESULT, Path::new(), &[], span);
        }
        self.frontier.clear();
    }

    fn statement(&mut self, statement: &'p Statement, span: Span) {
        match statement {
            Statement::Assign(to, _) | Statement::Call(to, ..) | Statement::CallPointer(to, ..) => {
                let (start, target) = (self.next_point(), self.locate(to));
                let operands = self.operands(statement);
                let value = self.value(statement, &target.ty, operands);
                // The loans of the old value end at a point where the new one does not exist yet.
                if self.next_point() == start {
                    self.point(None);
                }
                let point = self.access(Action::Assign, to.local, target.path, &to.path, to.span);
                self.hold(&value, point);
                self.typed.constraints.subtype(&value, &target.ty);
            }
            Statement::Ascribe(place, written) => {
                let found = self.typed.place(place).ty;
                self.typed.ascribe(&found, written);
            }
            Statement::Mention(place) => drop(self.touch(Action::Mention, place)),
            Statement::Swap(left, right) => self.exchange(left, right),
            Statement::Switch(place, ..) => {
                self.touch(Action::Test, place);
                self.branch(&statement.blocks());
            }
            Statement::Block(label) => self.once(*label),
            Statement::Loop(label) => self.repeat(*label),
            Statement::Break(label) => merge(&mut self.breaks[*label], take(&mut self.frontier)),
            Statement::Continue(label) => self.jump(self.flow.blocks[*label].start - 1),
            Statement::Return => self.leave(span),
            Statement::Print(_) => drop(self.operands(statement)),
            Statement::Panic(_) | Statement::Unreachable => {
                self.operands(statement);
                self.frontier.clear();
            }
        }
    }

    /// Evaluates the operands of `statement`, and returns their types.
    fn operands(&mut self, statement: &'p Statement) -> Vec<Type> {
        let (operands, mut values) = (statement.operands(), Vec::new());
        for operand in &operands {
            let ty = match operand {
                Operand::Copy(place) => self.touch(Action::Copy, place),
                Operand::Move(place) => self.touch(Action::Move, place),
                Operand::Constant(_, ty) => ty.clone(),
            };
            values.push((ty, self.next_point()));
        }
        for operand in operands {
            if let Operand::Move(place) = operand {
                self.activate(place.local);
            }
        }
        values.iter().for_each(|(ty, start)| self.hold(ty, *start));
        values.into_iter().map(|(ty, _)| ty).collect()
    }

    fn activate(&mut self, holder: Local) {
        let Some(&loan) = self.reservations.get(&holder) else { return };
        let reserved = self.flow.loans[loan].point;
        let Access { local, path, written, span, .. } = self.flow.access(reserved).clone();
        let point = self.access(Action::Activate(reserved), local, path, written, span);
        self.flow.loans[loan].activation.get_or_insert(point);
    }

    /// The type of what `statement` stores in a place of type `target`.
    fn value(&mut self, statement: &'p Statement, target: &Type, operands: Vec<Type>) -> Type {
        match statement {
            Statement::Assign(to, rvalue) => self.rvalue(to.local, rvalue, target, operands),
            Statement::Call(_, callee, types, _) => {
                let types = self.typed.type_args(types);
                let callee = self.typed.callee(*callee, &types);
                self.typed.call(&callee, &operands)
            }
            _ => {
                let callee = self.typed.constraints.open(&operands[0], &mut Vec::new());
                self.typed.call(&callee, &operands[1..])
            }
        }
    }

    fn rvalue(
        &mut self,
        to: Local,
        rvalue: &'p Rvalue,
        target: &Type,
        mut operands: Vec<Type>,
    ) -> Type {
        let forever =
            |ty: Type| Type::Ref(Region::STATIC.lifetime(), Mutability::Immutable, ty.into());
        match rvalue {
            Rvalue::Use(_) => operands.remove(0),
            Rvalue::Borrow(borrow, place) => self.borrow(to, *borrow, place),
            Rvalue::Promote(_) => forever(operands.remove(0)),
            Rvalue::Bytes(_) => forever(target.parts()[0].clone()),
            Rvalue::Aggregate(variant, _) => self.typed.aggregate(target, *variant, &operands),
            Rvalue::Repeat(_) => target.map(|_| operands[0].clone()),
            Rvalue::Unsize(_) => {
                operands[0].map(|array| Type::Slice(array.parts()[0].clone().into()))
            }
            Rvalue::Function(callee, types) => self.typed.pointer(target, *callee, types),
            Rvalue::Discriminant(place) => {
                self.touch(Action::Test, place);
                target.clone()
            }
            Rvalue::Length(place) => {
                self.touch(Action::Measure, place);
                target.clone()
            }
            Rvalue::Unary(..) | Rvalue::Binary(..) | Rvalue::Cast(_) | Rvalue::Allocate(_) => {
                target.clone()
            }
        }
    }

    fn borrow(&mut self, holder: Local, borrow: Borrow, place: &'p Place) -> Type {
        let TypedPlace { ty, path, supports } = self.locate(place);
        let region = self.typed.constraints.fresh();
        supports.into_iter().for_each(|support| self.typed.constraints.require(support, region));
        let restricts = !path.contains(&Part::SharedTarget);
        let point = self.access(Action::Borrow(borrow), place.local, path, &place.path, place.span);
        if restricts {
            if borrow == Borrow::TwoPhase {
                self.reservations.insert(holder, self.flow.loans.len());
            }
            self.flow.loans.push(Loan { point, borrow, region, activation: None });
        }
        let mutability = match borrow {
            Borrow::Shared | Borrow::Shallow => Mutability::Immutable,
            Borrow::Mutable | Borrow::TwoPhase => Mutability::Mutable,
        };
        Type::Ref(region.lifetime(), mutability, ty.into())
    }

    fn exchange(&mut self, left: &'p Place, right: &'p Place) {
        let [(ours, first), (theirs, second)] = [left, right].map(|place| {
            (self.touch(Action::Borrow(Borrow::Mutable), place), self.next_point() - 1)
        });
        self.typed.constraints.equate(&ours, &theirs);
        // The first place stays borrowed, and so do the references that lead to it.
        let holder = self.typed.locals[left.local].clone();
        self.hold(&holder, first + 1);
        let [earlier, later] = [first, second].map(|point| self.flow.access(point));
        if left.local == right.local && overlap(&earlier.path, &later.path) != Overlap::Apart {
            self.faults
                .add(later.span, Fault::Conflict { at: second, borrowed: first, region: None });
        }
    }
}
