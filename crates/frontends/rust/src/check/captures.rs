//! What a closure captures, and how it can be called. The rules are those of edition 2021: a closure
//! captures the places that it uses, and not their whole variables.

use std::collections::BTreeMap;
use std::rc::Rc;

use midspan::borrows::Borrow;
use midspan::lambda::Mutability;
use midspan::{Span, descend};

use super::Checker;
use super::closures::Unfinished;
use crate::ids::{ClosureId, Table, VarId};
use crate::items::{Items, Origin, Owner};
use crate::solve::Solver;
use crate::tree::{Arm, Capture, Closure, Expr, Kind, Pattern, Shape, Step, Stmt, Var};
use crate::types::{Calling, Head, Ty};
use crate::{Result, error};

/// What is done with a place. Later ones need more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Read,
    Change,
    Move,
}

/// A variable from outside the closure, or a part of it.
#[derive(Clone)]
struct Path {
    var: VarId,
    steps: Vec<Step>,
    /// The type before each step, and after the last.
    types: Vec<Ty>,
    /// Whether the place lies further in, where a capture cannot reach.
    is_cut: bool,
    /// Whether there is a reference on the way to the place.
    is_indirect: bool,
}

impl Path {
    fn whole(var: VarId, ty: Ty) -> Self {
        Self { var, steps: Vec::new(), types: vec![ty], is_cut: false, is_indirect: false }
    }

    fn field(mut self, index: u32, ty: &Ty) -> Self {
        self.push(Step::Field(index), ty);
        self
    }

    /// What a value of type `pointer` at this path points to.
    fn deref(mut self, pointer: &Ty) -> Self {
        self.is_indirect |= pointer.head != Head::Box;
        self.push(Step::Deref, &pointer.args[pointer.args.len() - 1]);
        self
    }

    fn push(&mut self, step: Step, ty: &Ty) {
        if !self.is_cut {
            self.steps.push(step);
            self.types.push(ty.clone());
        }
    }

    fn cut(self) -> Self {
        Self { is_cut: true, ..self }
    }
}

struct Use {
    path: Path,
    need: Need,
    span: Span,
}

/// Collects the uses of outer variables in a closure's code.
struct Survey<'c, 'a, 's> {
    items: &'a Items<'s>,
    solver: &'c mut Solver<'a, 's>,
    vars: &'c Table<VarId, Var>,
    first: VarId,
    uses: Vec<Use>,
}

impl Checker<'_, '_> {
    /// Works out the captures of a closure whose code has all its types.
    pub(super) fn capture(&mut self, id: ClosureId, mut closure: Unfinished) -> Result<()> {
        let Unfinished { first, is_move, wanted, span, .. } = closure;
        let (items, solver, vars) = (self.items, &mut self.solver, &self.vars);
        let mut survey = Survey { items, solver, vars, first, uses: Vec::new() };
        survey.consume(&mut closure.code.expr)?;
        let uses = survey.uses;

        let most = uses.iter().rev().max_by_key(|it| it.need);
        let calling = match most.map(|it| it.need) {
            Some(Need::Move) => Calling::FnOnce,
            Some(Need::Change) => Calling::FnMut,
            _ => Calling::Fn,
        };
        if let Some((most, wanted)) = most.zip(wanted).filter(|(_, wanted)| *wanted < calling) {
            let (name, does) = (
                self.name_of(most.path.var),
                if most.need == Need::Move { "move" } else { "change" },
            );
            return error(
                format!("cannot {does} `{name}` in a closure that must be `{wanted:?}`"),
                most.span,
            );
        }
        for it in uses.iter().filter(|it| it.need == Need::Change) {
            self.allow_change(it)?;
        }
        let captures = merged(uses, is_move);
        for capture in &captures {
            // To change what `r` points to while holding all of `r`, the closure borrows `r` uniquely.
            if capture.by == Some(Mutability::Mutable) && !capture.path.contains(&Step::Deref) {
                self.vars[capture.var].mutability = Mutability::Mutable;
            }
        }
        let Some(Owner::Function(owner)) = self.inside.owner else {
            unreachable!("closures are in functions")
        };
        let facts = Closure { owner, calling: wanted.unwrap_or(calling), captures, span };
        items.bodies.closures.borrow_mut()[id] = Some(Rc::new(facts));
        self.closures.insert(id, closure.code);
        Ok(())
    }

    fn name_of(&self, var: VarId) -> &str {
        self.vars[var].name.as_deref().unwrap_or("_")
    }

    /// Once a variable is captured, the borrow checker cannot see that it is immutable.
    fn allow_change(&self, it: &Use) -> Result<()> {
        let is_fixed = self.vars[it.path.var].mutability == Mutability::Immutable;
        if is_fixed && !it.path.is_indirect && self.inside.site.origin == Origin::User {
            let name = self.name_of(it.path.var);
            return error(format!("cannot change `{name}`, which is not declared `mut`"), it.span);
        }
        Ok(())
    }
}

/// The fewest captures that serve `uses`. Variables come in the order of their first uses, which
/// decides whether one capture conflicts with a borrow that a later one keeps alive.
fn merged(uses: Vec<Use>, is_move: bool) -> Vec<Capture> {
    let (mut sorted, mut ranks) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    for (index, mut it) in uses.into_iter().enumerate() {
        let rank = *ranks.entry(it.path.var).or_insert(index);
        let is_shared =
            |&index: &usize| it.path.types[index].head == Head::Ref(Mutability::Immutable);
        let mut derefs =
            (0..it.path.steps.len()).filter(|&index| it.path.steps[index] == Step::Deref);
        let length = match is_move || it.need == Need::Move {
            true => derefs.next(),
            // Nothing is gained by holding only a part of what a shared reference points to.
            false => derefs.next_back().filter(is_shared).map(|index| index + 1),
        };
        it.path.steps.truncate(length.unwrap_or(it.path.steps.len()));
        sorted.entry((rank, it.path.steps.clone())).or_default().push(it);
    }
    let mut captures: Vec<(Capture, Need)> = Vec::new();
    for Use { path: Path { var, steps, mut types, .. }, need, span } in
        sorted.into_values().flatten()
    {
        match captures.last_mut() {
            Some((outer, most)) if outer.var == var && steps.starts_with(&outer.path) => {
                if need > *most {
                    (*most, outer.span) = (need, span);
                }
            }
            _ => {
                let ty = types.swap_remove(steps.len());
                captures.push((Capture { var, path: steps, ty, by: None, span }, need));
            }
        }
    }
    let by = |need| match need {
        Need::Read if !is_move => Some(Mutability::Immutable),
        Need::Change if !is_move => Some(Mutability::Mutable),
        _ => None,
    };
    captures.into_iter().map(|(capture, need)| Capture { by: by(need), ..capture }).collect()
}

impl Survey<'_, '_, '_> {
    /// Evaluates what `expr` needs to become a place. If that is an outer one, it is returned.
    fn place(&mut self, expr: &mut Expr) -> Result<Option<Path>> {
        if !expr.is_place() {
            return self.consume(expr).map(|()| None);
        }
        let ty = &expr.ty;
        descend(|| match &mut *expr.kind {
            Kind::Var(var) => Ok((*var < self.first).then(|| Path::whole(*var, ty.clone()))),
            Kind::Field(base, index) => Ok(self.place(base)?.map(|it| it.field(*index, ty))),
            Kind::Deref(base) => Ok(self.place(base)?.map(|it| it.deref(&base.ty))),
            other => {
                let mut parts = other.children().into_iter();
                let path = parts.next().map(|base| self.place(base)).transpose()?.flatten();
                parts.try_for_each(|index| self.consume(index))?;
                Ok(path.map(Path::cut))
            }
        })
    }

    fn note(&mut self, path: Option<Path>, need: Need, span: Span) {
        self.uses.extend(path.map(|path| Use { path, need, span }));
    }

    fn access(&mut self, place: &mut Expr, need: Need) -> Result<()> {
        let path = self.place(place)?;
        self.note(path, need, place.span);
        Ok(())
    }

    /// Notes that a value of type `ty` is taken from `path`.
    fn take(&mut self, path: Option<Path>, ty: &Ty, span: Span) -> Result<()> {
        if let Some(path) = path {
            // A move from behind a reference is an error, which the borrow checker reports.
            let is_copy = path.is_indirect || self.solver.is_copy(ty)?;
            self.note(Some(path), if is_copy { Need::Read } else { Need::Move }, span);
        }
        Ok(())
    }

    fn consume(&mut self, expr: &mut Expr) -> Result<()> {
        if expr.is_place() {
            let path = self.place(expr)?;
            return self.take(path, &expr.ty, expr.span);
        }
        descend(|| match &mut *expr.kind {
            Kind::Borrow(Borrow::Shared, place) => self.access(place, Need::Read),
            Kind::Borrow(_, place) => self.access(place, Need::Change),
            Kind::Assign(place, value) | Kind::Update(_, place, value) => {
                self.access(place, Need::Change)?;
                self.consume(value)
            }
            Kind::Apply(calling @ (Calling::Fn | Calling::FnMut), callee, args) => {
                self.access(
                    callee,
                    if *calling == Calling::Fn { Need::Read } else { Need::Change },
                )?;
                args.iter_mut().try_for_each(|arg| self.consume(arg))
            }
            Kind::Aggregate(_, fields, Some(rest)) => {
                fields.iter_mut().try_for_each(|(_, field)| self.consume(field))?;
                let path = self.place(rest)?;
                for (index, ty) in (0..).zip(self.solver.fields(&rest.ty, 0, rest.span)?) {
                    if fields.iter().all(|(given, _)| *given != index) {
                        self.take(path.clone().map(|it| it.field(index, &ty)), &ty, rest.span)?;
                    }
                }
                Ok(())
            }
            Kind::Closure(id) => self.inner_closure(*id),
            Kind::Match(subject, arms) => self.matching(subject, arms),
            Kind::IfLet(subject, arm, otherwise) => {
                self.matching(subject, std::slice::from_mut(arm))?;
                self.consume(otherwise)
            }
            Kind::Block(_, stmts, value, _) => {
                stmts.iter_mut().try_for_each(|stmt| self.statement(stmt))?;
                value.iter_mut().try_for_each(|value| self.consume(value))
            }
            other => other.children().into_iter().try_for_each(|child| self.consume(child)),
        })
    }

    fn statement(&mut self, stmt: &mut Stmt) -> Result<()> {
        match stmt {
            Stmt::Expr(expr) => self.consume(expr),
            Stmt::Let(it) => {
                if let Some(path) =
                    it.value.as_mut().map(|it| self.place(it)).transpose()?.flatten()
                {
                    self.pattern(&it.pattern, path)?;
                }
                it.otherwise.iter_mut().try_for_each(|otherwise| self.consume(otherwise))
            }
        }
    }

    fn matching(&mut self, subject: &mut Expr, arms: &mut [Arm]) -> Result<()> {
        let path = self.place(subject)?;
        for arm in arms {
            path.iter().try_for_each(|path| self.pattern(&arm.pattern, path.clone()))?;
            arm.guard.iter_mut().chain([&mut arm.body]).try_for_each(|it| self.consume(it))?;
        }
        Ok(())
    }

    fn pattern(&mut self, pattern: &Pattern, path: Path) -> Result<()> {
        let is_tested =
            matches!(pattern.ty.head, Head::Adt(id) if self.items.adts[id].variants.len() > 1);
        let mut rest = path.clone();
        match &pattern.shape {
            Shape::Any | Shape::Or(_) => {}
            Shape::Bind(_, None, _) => self.take(Some(path), &pattern.ty, pattern.span)?,
            Shape::Bind(_, Some(Mutability::Mutable), _) => {
                self.note(Some(path), Need::Change, pattern.span)
            }
            Shape::Deref(_) => rest = path.deref(&pattern.ty),
            Shape::Variant(_, fields) if !is_tested => {
                return fields.iter().try_for_each(|(index, field)| {
                    descend(|| self.pattern(field, path.clone().field(*index, &field.ty)))
                });
            }
            Shape::Bind(..) => self.note(Some(path), Need::Read, pattern.span),
            // No length is read if every length matches.
            Shape::Elements(first, any, last)
                if pattern.ty.head == Head::Array
                    || any.is_some() && first.len() + last.len() == 0 =>
            {
                rest = rest.cut();
            }
            Shape::Variant(..) | Shape::Range(_) | Shape::Elements(..) => {
                rest = rest.cut();
                self.note(Some(path), Need::Read, pattern.span);
            }
        }
        pattern
            .parts()
            .into_iter()
            .try_for_each(|part| descend(|| self.pattern(part, rest.clone())))
    }

    /// What a closure inside this one captures from further out, this one uses.
    fn inner_closure(&mut self, id: ClosureId) -> Result<()> {
        let inner = self.items.closure(id).expect("inner closures are finished first");
        let first = self.first;
        for capture in inner.captures.iter().filter(|capture| capture.var < first) {
            let mut path = Path::whole(capture.var, self.vars[capture.var].ty.clone());
            for &step in &capture.path {
                let ty = path.types[path.steps.len()].clone();
                path = match step {
                    Step::Field(index) => path
                        .field(index, &self.solver.fields(&ty, 0, capture.span)?[index as usize]),
                    Step::Deref => path.deref(&ty),
                };
            }
            match capture.by {
                None => self.take(Some(path), &capture.ty, capture.span)?,
                Some(Mutability::Mutable) => self.note(Some(path), Need::Change, capture.span),
                Some(_) => self.note(Some(path), Need::Read, capture.span),
            }
        }
        Ok(())
    }
}
