//! Checks branches, static handlers, `try`, loops and regions.

use midspan_base::Layout;

use super::operations::check_int;
use super::{Checked, Checker, Inferred, Position, Refusal, Role, Scope, Subject};
use crate::{Expr, Handler, Label, LabelInfo, Pattern, Switch, Var};

/// A label in scope, with the state of the walk at its `catch`.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    params: &'a [Var],
    nesting: u32,
    region: Option<usize>,
}

/// The state of the walk just outside a region, to which an `exclave` returns.
#[derive(Clone, Copy)]
pub(super) struct OpenRegion {
    outer: Option<usize>,
    position: Position,
}

/// The first branch of a form that returns, and its layout.
type Joined = Option<(Expr, Layout)>;

fn subject(info: &LabelInfo) -> Subject {
    Subject::label(info.name.as_deref())
}

pub(crate) fn check_pattern(pattern: &Pattern) -> Result<(), Refusal> {
    let (low, high) = match pattern {
        Pattern::Ints(ints) => (*ints.start(), *ints.end()),
        Pattern::Tags(tags) => (tags.start().0.into(), tags.end().0.into()),
        Pattern::Bytes(_) => return Ok(()),
    };
    if low > high {
        return Err(Refusal::EmptyRange(low, high));
    }
    check_int(low).and(check_int(high))
}

/// Branches and loops.
impl Checker<'_> {
    /// Checks one more branch of a form against those before it.
    fn join(&mut self, joined: &mut Joined, branch: Expr, position: Position) -> Checked {
        let Some(found) = self.infer(branch, position)? else { return Ok(()) };
        match joined {
            None => *joined = Some((branch, found)),
            Some((_, expected)) if expected.agrees_with(&found) => {}
            Some((first, expected)) => {
                let (role, expected) = (Role::Part("this branch"), expected.clone());
                self.span = self.result_span(branch).or(self.span);
                let mismatch = Refusal::Mismatch { role, expected, found };
                return Err(self.refuse_with(
                    mismatch,
                    self.result_span(*first),
                    "to match this one",
                ));
            }
        }
        Ok(())
    }

    pub(super) fn branches(
        &mut self,
        branches: impl IntoIterator<Item = Expr>,
        position: Position,
    ) -> Checked<Inferred> {
        let mut joined = None;
        branches.into_iter().try_for_each(|branch| self.join(&mut joined, branch, position))?;
        Ok(joined.map(|(_, layout)| layout))
    }

    pub(super) fn switch(&mut self, switch: &Switch, position: Position) -> Checked<Inferred> {
        self.value(switch.scrutinee, "what `switch` tests")?;
        for case in &switch.cases {
            // Patterns have no spans; the body of their case is the nearest thing that does.
            let span = self.node(case.body)?.span;
            let checked = match &*case.patterns {
                [] => Err(Refusal::NoPattern),
                patterns => patterns.iter().try_for_each(check_pattern),
            };
            checked.map_err(|refusal| self.refuse_at(refusal, span))?;
        }
        self.branches(switch.cases.iter().map(|case| case.body).chain(switch.default), position)
    }

    pub(super) fn try_with(
        &mut self,
        body: Expr,
        exception: Var,
        handler: Expr,
        position: Position,
    ) -> Checked<Inferred> {
        let mut joined = None;
        self.join(&mut joined, body, Position::Inner)?;
        self.bind_value(exception, "an exception")?;
        self.join(&mut joined, handler, position)?;
        Ok(joined.map(|(_, layout)| layout))
    }

    pub(super) fn while_loop(&mut self, condition: Expr, body: Expr) -> Checked {
        self.value(condition, "a condition")?;
        self.infer(body, Position::Inner).map(drop)
    }

    pub(super) fn for_loop(&mut self, counter: Var, bounds: [Expr; 2], body: Expr) -> Checked {
        bounds.into_iter().try_for_each(|bound| self.value(bound, "a bound of `for`"))?;
        self.bind_value(counter, "the counter of `for`")?;
        self.infer(body, Position::Inner).map(drop)
    }
}

/// Static handlers.
impl<'a> Checker<'a> {
    fn label(&self, label: Label) -> Checked<&'a LabelInfo> {
        self.unit.tables.labels.get(label).ok_or_else(|| self.refuse(Refusal::Foreign("a label")))
    }

    pub(super) fn catch(
        &mut self,
        body: Expr,
        handlers: &'a [Handler],
        recursive: bool,
        position: Position,
    ) -> Checked<Inferred> {
        handlers.iter().try_for_each(|handler| self.bind_label(handler))?;
        let mut joined = None;
        self.join(&mut joined, body, position)?;
        if !recursive {
            self.unbind_labels(handlers);
        }
        for handler in handlers {
            let bound = self.bound.len();
            for &param in &handler.params {
                self.bind_immutable(param)?;
            }
            self.join(&mut joined, handler.body, position)?;
            self.unbind(bound);
        }
        self.unbind_labels(handlers);
        Ok(joined.map(|(_, layout)| layout))
    }

    fn bind_label(&mut self, Handler { label, params, .. }: &'a Handler) -> Checked {
        let info = self.label(*label)?;
        if !matches!(self.labels[*label], Scope::NotYet) {
            return Err(self.refuse_at(Refusal::BoundTwice(subject(info)), info.span));
        }
        // An `exit` reads these layouts before the handler binds its parameters.
        params.iter().try_for_each(|&param| self.declaration(param).map(drop))?;
        let target = Target { params, nesting: self.nesting, region: self.region };
        self.labels[*label] = Scope::Inside(target);
        Ok(())
    }

    fn unbind_labels(&mut self, handlers: &[Handler]) {
        handlers.iter().for_each(|handler| self.labels[handler.label] = Scope::Past);
    }

    pub(super) fn exit(&mut self, label: Label, args: &[Expr]) -> Checked {
        let info = self.label(label)?;
        let refusal = match self.labels[label] {
            Scope::NotYet | Scope::Past => Refusal::Unbound(subject(info)),
            Scope::Inside(Target { nesting, .. }) if nesting != self.nesting => {
                Refusal::ExitOutOfFunction(subject(info))
            }
            Scope::Inside(Target { region: Some(at), .. }) if self.regions[at].is_none() => {
                Refusal::ExitIntoClosedRegion(subject(info))
            }
            Scope::Inside(Target { params, .. }) if params.len() != args.len() => {
                Refusal::Count { callee: subject(info), expected: params.len(), found: args.len() }
            }
            Scope::Inside(Target { params, .. }) => {
                let unit = self.unit;
                return args.iter().zip(params).enumerate().try_for_each(
                    |(index, (&arg, &param))| {
                        self.expect(arg, &unit[param].layout, || {
                            Role::Argument(subject(info), index)
                        })
                    },
                );
            }
        };
        Err(self.refuse_with(refusal, info.span, "declared here"))
    }
}

/// Regions.
impl Checker<'_> {
    pub(super) fn region(&mut self, body: Expr, position: Position) -> Checked<Inferred> {
        let outer = self.region.replace(self.regions.len());
        self.regions.push(Some(OpenRegion { outer, position }));
        let inferred = self.infer(body, Position::Tail)?;
        self.regions.pop();
        self.region = outer;
        Ok(inferred)
    }

    pub(super) fn exclave(&mut self, body: Expr, position: Position) -> Checked<Inferred> {
        let (at, region) = self.region_to_close("`exclave`", position)?;
        (self.region, self.regions[at]) = (region.outer, None);
        let inferred = self.infer(body, region.position)?;
        (self.region, self.regions[at]) = (Some(at), Some(region));
        Ok(inferred)
    }

    /// The innermost open region and its index, if `closer` may close it from `position`.
    pub(super) fn region_to_close(
        &self,
        closer: &'static str,
        position: Position,
    ) -> Checked<(usize, OpenRegion)> {
        match self.region.and_then(|at| Some((at, self.regions[at]?))) {
            None => Err(self.refuse(Refusal::NoRegion(closer))),
            Some(_) if position == Position::Inner => Err(self.refuse(Refusal::NotInTail(closer))),
            Some(region) => Ok(region),
        }
    }
}
