//! The places of some functions, and what is passed to each.

use midspan_base::{Id, IdMap, define_id};
use midspan_flambda::{Binding, Cont, Program, Simple, Terminator, Var};

use super::Member;
use crate::whole::conventions::{Convention, Conventions};

define_id! {
    pub(crate) struct Place;
}

impl Place {
    pub(super) fn and_next(self, count: usize) -> impl Iterator<Item = Self> + Clone {
        (self.index()..self.index() + count).map(Self::new)
    }
}

/// The places of a convention.
#[derive(Clone, Copy)]
pub(super) struct Ports {
    params: (Place, usize),
    /// The closure counts as a last parameter if nothing but direct calls need it.
    pub(super) closure: Option<Place>,
    results: (Place, usize),
}

impl Ports {
    pub(super) fn params(self) -> impl Iterator<Item = Place> + Clone {
        self.params.0.and_next(self.params.1)
    }

    pub(super) fn results(self) -> impl Iterator<Item = Place> + Clone {
        self.results.0.and_next(self.results.1)
    }

    pub(super) fn all(self) -> impl Iterator<Item = Place> {
        self.params().chain(self.closure).chain(self.results())
    }
}

/// An operand that is passed to a place.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    /// The index of its function, and the continuation that it ends.
    pub(super) member: u32,
    pub(super) cont: Cont,
    pub(super) value: Simple,
    pub(super) to: Place,
}

/// A use of a variable other than a transfer.
#[derive(Clone, Copy)]
pub(super) enum Use<'a> {
    /// It is the first operand of a binding.
    Subject(&'a Binding),
    /// A branch tests it.
    Tested,
    Other,
}

/// Where the operands of a terminator go.
#[derive(Clone, Copy, Default)]
pub(super) struct Receivers {
    /// The place of the first argument or result. The others follow it.
    pub(super) list: Option<Place>,
    pub(super) closure: Option<Place>,
    pub(super) convention: Option<Convention>,
}

#[derive(Default)]
pub(crate) struct Network {
    pub(super) places: usize,
    /// For each function, the place that gives each variable its value.
    vars: Vec<IdMap<Var, Option<Place>>>,
    pub(super) receivers: Vec<IdMap<Cont, Receivers>>,
    ports: IdMap<Convention, Option<Ports>>,
    pub(super) transfers: Vec<Transfer>,
    /// Results that a tail call ties together.
    pub(super) ties: Vec<(Place, Place)>,
    /// Results that a tail call ties to a signature which cannot change.
    pub(super) fixed: Vec<Place>,
}

impl Network {
    /// A convention gets places only if all its functions and calls are in `scope`.
    pub(crate) fn new(program: &Program, scope: &[Member], conventions: &Conventions) -> Self {
        let mut this = Self::default();
        if conventions.all.len() > 0 {
            this.add_ports(program, scope, conventions);
        }
        scope.iter().for_each(|member| this.add_member(member, conventions));
        this
    }

    fn take(&mut self, count: usize) -> (Place, usize) {
        self.places += count;
        (Place::new(self.places - count), count)
    }

    fn add_ports(&mut self, program: &Program, scope: &[Member], conventions: &Conventions) {
        self.ports = IdMap::filled(conventions.all.len(), None);
        let mut is_inside = IdMap::filled(program.functions.len(), false);
        scope.iter().for_each(|&(code, _)| is_inside[code] = true);
        for (code, function) in scope {
            let Some(convention) = conventions.of_function(*code) else { continue };
            let info = &conventions.all[convention];
            if info.members[0] == *code
                && info.members.iter().chain(&info.callers).all(|&party| is_inside[party])
            {
                let signature = &program[info.signature];
                let group =
                    function.group.filter(|_| !info.has_unknown_calls).map(|it| &program[it]);
                let is_lone = group.is_some_and(|it| it.members.len() == 1 && !it.slots.is_empty());
                let ports = Ports {
                    params: self.take(signature.words().len()),
                    closure: is_lone.then(|| self.take(1).0),
                    results: self.take(signature.results().len()),
                };
                self.ports[convention] = Some(ports);
            }
        }
    }

    pub(super) fn ports_of(&self, convention: Option<Convention>) -> Option<Ports> {
        *self.ports.get(convention?)?
    }

    /// The conventions that have places.
    pub(super) fn all_ports(&self) -> impl Iterator<Item = (Convention, Ports)> {
        self.ports.iter().filter_map(|(convention, &ports)| Some((convention, ports?)))
    }

    fn add_member(&mut self, (code, function): &Member, conventions: &Conventions) {
        let mut vars = IdMap::filled(function.vars.len(), None);
        let mut receive = |params: &[Var], first: Place| {
            params
                .iter()
                .zip(first.and_next(params.len()))
                .for_each(|(&var, it)| vars[var] = Some(it));
        };
        let own = self.ports_of(conventions.of_function(*code));
        if let Some(own) = own {
            receive(&function[Cont::ENTRY].params, own.params.0);
            own.closure.into_iter().for_each(|place| receive(function.closure.as_slice(), place));
        }
        let mut joins = IdMap::filled(function.conts.len(), None);
        let mut all = IdMap::filled(function.conts.len(), Receivers::default());
        for (id, cont) in function.conts.iter() {
            let (receivers, mut closure) = (&mut all[id], None);
            let list = match &cont.terminator {
                Terminator::Jump(jump) => {
                    receivers.list = Some(*joins[jump.to].get_or_insert_with(|| {
                        let (first, _) = self.take(jump.args.len());
                        receive(&function[jump.to].params, first);
                        first
                    }));
                    &jump.args
                }
                Terminator::Return(results) => {
                    receivers.list = own.map(|own| own.results.0);
                    results
                }
                Terminator::Apply(apply) => {
                    let convention = conventions.of_call(*code, id, apply.callee);
                    let theirs = self.ports_of(convention);
                    if let Some(Ports { params, closure, .. }) = theirs {
                        *receivers = Receivers { list: Some(params.0), closure, convention };
                    }
                    match (apply.returns, own, theirs) {
                        (Some(to), _, Some(theirs)) => {
                            receive(&function[to].params, theirs.results.0)
                        }
                        (Some(_), ..) => {}
                        (None, Some(a), Some(b)) => self.ties.extend(a.results().zip(b.results())),
                        (None, a, b) => {
                            self.fixed.extend(a.or(b).into_iter().flat_map(Ports::results))
                        }
                    }
                    closure = apply.callee.closure();
                    &apply.args
                }
                _ => continue,
            };
            let places = receivers.list.into_iter().flat_map(|first| first.and_next(list.len()));
            let passed = list.iter().copied().zip(places).chain(closure.zip(receivers.closure));
            let member = self.vars.len() as u32;
            self.transfers.extend(passed.map(|(value, to)| Transfer {
                member,
                cont: id,
                value,
                to,
            }));
        }
        self.vars.push(vars);
        self.receivers.push(all);
    }

    /// The place that gives `value` to function number `member`.
    pub(super) fn place(&self, member: usize, value: Simple) -> Option<Place> {
        *self.vars[member].get(value.as_var()?)?
    }

    /// Each variable of function number `member` that has a place.
    pub(super) fn receiving(&self, member: usize) -> impl Iterator<Item = (Var, Place)> {
        self.vars[member].iter().filter_map(|(var, &place)| Some((var, place?)))
    }

    /// Shows `visit` each use of a variable in function number `member`, apart from the transfers.
    pub(super) fn for_each_use<'a>(
        &self,
        scope: &'a [Member],
        member: usize,
        mut visit: impl FnMut(Var, Use<'a>, Cont),
    ) {
        for (id, cont) in scope[member].1.conts.iter() {
            let mut note =
                |operand: &Simple, how| _ = operand.as_var().map(|var| visit(var, how, id));
            for binding in &cont.bindings {
                let mut args = binding.args.iter();
                args.next().into_iter().for_each(|first| note(first, Use::Subject(binding)));
                args.for_each(|arg| note(arg, Use::Other));
            }
            let Receivers { list, closure, .. } = self.receivers[member][id];
            match &cont.terminator {
                Terminator::Apply(apply) if list.is_some() => {
                    let callee = apply.callee.closure().filter(|_| closure.is_none());
                    let extra = apply.unwind.iter().flat_map(|unwind| &unwind.extra);
                    callee.iter().chain(extra).for_each(|operand| note(operand, Use::Other));
                }
                _ if list.is_some() => {}
                test @ (Terminator::If(..) | Terminator::Switch(_)) => {
                    test.for_each_operand(|operand| note(operand, Use::Tested))
                }
                other => other.for_each_operand(|operand| note(operand, Use::Other)),
            }
        }
    }
}

/// A list of places for each place.
pub(super) struct Neighbours(Vec<(Place, Place)>);

impl Neighbours {
    /// From each first place to its second, and both ways across the ties.
    pub(super) fn new(network: &Network, edges: impl Iterator<Item = (Place, Place)>) -> Self {
        let ties = network.ties.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        let mut edges: Vec<_> = edges.chain(ties).collect();
        edges.sort_unstable();
        Self(edges)
    }

    /// Marks every place that a marked place leads to.
    pub(super) fn spread(&self, marks: &mut IdMap<Place, bool>) {
        let mut pending: Vec<_> = self.0.iter().filter(|it| marks[it.0]).map(|it| it.1).collect();
        while let Some(place) = pending.pop() {
            if !std::mem::replace(&mut marks[place], true) {
                let onward = &self.0[self.0.partition_point(|&(from, _)| from < place)..];
                pending.extend(onward.iter().take_while(|it| it.0 == place).map(|it| it.1));
            }
        }
    }
}
