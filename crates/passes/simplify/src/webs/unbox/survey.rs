//! Finds the webs, and decides which of them to unbox.

use std::rc::Rc;

use midspan_base::{Id, IdMap, Kind};
use midspan_flambda::{Binding, Cfg, Cont, Program, Simple, Terminator, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::allocations;
use super::words::Words;
use crate::parts::Parts;
use crate::webs::Member;
use crate::webs::network::{Neighbours, Network, Place, Transfer, Use};
use crate::webs::shapes::{Part, Shown};
use crate::whole::conventions::Conventions;

/// The most words that replace one place, and the most parts that may be read from it.
const MAX_WORDS: usize = 9;
const MAX_PARTS: usize = 24;
/// The most functions whose closures a web may hold.
const MAX_CODES: usize = 16;
/// A call can pass this many words in registers.
const CHEAP_WORDS: usize = 6;
/// The most words that a call may pass or return, if that saves an allocation at each call.
const MAX_CALL_WORDS: usize = 14;

/// What is known of all that enters a web, and of its uses.
#[derive(Default)]
struct Web<'a> {
    entering: Vec<Shown<'a>>,
    /// The allocations among them, each with the index of its function.
    made: Vec<(usize, &'a Binding)>,
    read: Vec<(Part, Kind)>,
    /// The depth of its deepest loop header, and of the deepest place that uses it whole.
    loop_depth: u32,
    escape_depth: Option<u32>,
    crosses_calls: bool,
}

struct Survey<'a> {
    program: &'a Program,
    network: &'a Network,
    scope: &'a [Member],
    cfg: Option<&'a Cfg>,
    allocations: Vec<FxHashMap<Var, &'a Binding>>,
    /// The places whose values are all known, as disjoint sets.
    parents: IdMap<Place, Option<Place>>,
    webs: FxHashMap<Place, Web<'a>>,
    /// The allocations that are needed whole, whatever is unboxed.
    kept: FxHashSet<(usize, Var)>,
}

type Chosen = FxHashMap<Place, Rc<Words>>;

/// The place that stands for the web of each place, and the words of the webs that pay.
pub(super) fn webs(
    program: &Program,
    network: &Network,
    (scope, conventions): (&[Member], &Conventions),
    cfg: Option<&Cfg>,
) -> (IdMap<Place, Option<Place>>, Chosen) {
    let allocations = scope.iter().map(|(_, function)| allocations(program, function)).collect();
    let (parents, webs, kept) = Default::default();
    let mut survey = Survey { program, network, scope, cfg, allocations, parents, webs, kept };
    survey.connect();
    survey.gather();
    if !survey.webs.is_empty() {
        survey.find_uses();
    }
    let chosen = survey.choose(conventions);
    (survey.parents, chosen)
}

impl<'a> Survey<'a> {
    fn made(&self, transfer: &Transfer) -> Option<&'a Binding> {
        self.allocations[transfer.member as usize].get(&transfer.value.as_var()?).copied()
    }

    fn shown(&self, transfer: &Transfer) -> Option<Shown<'a>> {
        let made = self.made(transfer).and_then(|binding| Shown::made_by(self.program, binding));
        made.or_else(|| {
            Shown::evident(self.program, &self.scope[transfer.member as usize].1, transfer.value)
        })
    }

    /// The place that stands for the web of `value`, if it is in one.
    fn root(&self, member: usize, value: Simple) -> Option<Place> {
        self.parents[self.network.place(member, value)?]
    }

    /// Leaves out the places that unknown values reach, and joins the others into webs.
    fn connect(&mut self) {
        let network = self.network;
        let source = |it: &Transfer| network.place(it.member as usize, it.value);
        let (mut is_unknown, mut onward) = (IdMap::filled(network.places, false), Vec::new());
        network.fixed.iter().for_each(|&place| is_unknown[place] = true);
        for (member, (_, function)) in self.scope.iter().enumerate() {
            for (var, place) in network.receiving(member) {
                is_unknown[place] |=
                    function[var].kind != Kind::Value || function.is_int(var.into());
            }
        }
        // A hint tells the form of a value even if its own place is left out.
        for transfer in network.transfers.iter().filter(|it| self.shown(it).is_none()) {
            match source(transfer) {
                Some(from) => onward.push((from, transfer.to)),
                None => is_unknown[transfer.to] = true,
            }
        }
        Neighbours::new(network, onward.into_iter()).spread(&mut is_unknown);
        let mut parents: IdMap<Place, Place> = (0..network.places).map(Place::new).collect();
        let passed = network.transfers.iter().filter_map(|it| Some((source(it)?, it.to)));
        for (a, b) in passed.chain(network.ties.iter().copied()) {
            if !is_unknown[a] && !is_unknown[b] {
                let (a, b) = (find(&mut parents, a), find(&mut parents, b));
                parents[a.max(b)] = a.min(b);
            }
        }
        let roots = is_unknown.iter().map(|(it, &out)| (!out).then(|| find(&mut parents, it)));
        self.parents = roots.collect();
    }

    /// Makes a web for each set that an allocation enters.
    fn gather(&mut self) {
        for transfer in &self.network.transfers {
            if let Some((root, made)) = self.parents[transfer.to].zip(self.made(transfer)) {
                self.webs.entry(root).or_default().made.push((transfer.member as usize, made));
            }
        }
        if self.webs.is_empty() {
            return;
        }
        for transfer in &self.network.transfers {
            let (member, root) = (transfer.member as usize, self.parents[transfer.to]);
            if root.is_none() {
                self.escape(member, transfer.value, transfer.cont);
            }
            let enters = self.root(member, transfer.value).is_none();
            let shown = enters.then(|| self.shown(transfer)).flatten();
            let Some(web) = root.and_then(|root| self.webs.get_mut(&root)) else { continue };
            web.entering.extend(shown);
            if let (Some(cfg), Terminator::Jump(jump)) =
                (self.cfg, &self.scope[member].1[transfer.cont].terminator)
                && cfg.is_loop_header(jump.to)
            {
                web.loop_depth = web.loop_depth.max(cfg.loop_depth(jump.to));
            }
        }
        for root in
            self.network.all_ports().flat_map(|(_, it)| it.all()).filter_map(|it| self.parents[it])
        {
            self.webs.entry(root).and_modify(|web| web.crosses_calls = true);
        }
    }

    /// Notes that `value` is needed whole in `cont`.
    fn escape(&mut self, member: usize, value: Simple, cont: Cont) {
        let Simple::Var(var) = value else { return };
        if let Some(web) = self.root(member, value).and_then(|root| self.webs.get_mut(&root)) {
            let depth = self.cfg.map_or(u32::MAX, |cfg| cfg.loop_depth(cont));
            web.escape_depth = web.escape_depth.max(Some(depth));
        } else if self.allocations[member].contains_key(&var) {
            self.kept.insert((member, var));
        }
    }

    fn find_uses(&mut self) {
        let (network, scope) = (self.network, self.scope);
        for (member, (_, function)) in scope.iter().enumerate() {
            network.for_each_use(scope, member, |var, how, cont| {
                let part = match how {
                    Use::Subject(it) => Part::read_by(it).map(|part| (part, function[it.var].kind)),
                    Use::Tested => Some((Part::AsInt, Kind::Value)),
                    Use::Other => None,
                };
                let Some(part) = part else { return self.escape(member, var.into(), cont) };
                if let Some(web) =
                    self.root(member, var.into()).and_then(|it| self.webs.get_mut(&it))
                    && web.read.len() <= MAX_PARTS
                    && !web.read.contains(&part)
                {
                    web.read.push(part);
                }
            });
        }
    }

    /// The words for `web`, if it can be unboxed and that saves an allocation.
    fn words(&self, web: &Web<'_>) -> Option<Words> {
        let rebox = match web.escape_depth {
            None => None,
            Some(depth) => {
                let parts = web.entering[0].parts().filter(|it| !matches!(it, Parts::Block(..)))?;
                let can_rebox = web.entering.iter().all(|shown| shown.parts() == Some(parts))
                    && web.made.iter().all(|(_, made)| made.region.is_none())
                    && parts.kinds().len() <= MAX_WORDS;
                Some((can_rebox && depth < web.loop_depth).then_some(parts)?)
            }
        };
        let codes = web.entering.iter().filter_map(|shown| match shown {
            Shown::Closure(code, _) => Some(code),
            _ => None,
        });
        let is_saved =
            |&(member, made): &(usize, &Binding)| !self.kept.contains(&(member, made.var));
        let pays = (!web.crosses_calls || web.made.iter().any(is_saved))
            && web.read.len() <= MAX_PARTS
            && codes.collect::<FxHashSet<_>>().len() <= MAX_CODES;
        let words = pays.then(|| Words::new(&web.entering, &web.read, rebox, web.crosses_calls))?;
        (words.kinds.len() <= MAX_WORDS).then_some(words)
    }

    /// Whether an allocation that enters the web of `root` is made by a function that takes or
    /// returns that web. One is then saved at about every call.
    fn recurs(&self, root: Place, conventions: &Conventions) -> bool {
        self.webs[&root].made.iter().any(|&(member, _)| {
            let own = self.network.ports_of(conventions.of_function(self.scope[member].0));
            own.is_some_and(|own| own.all().any(|place| self.parents[place] == Some(root)))
        })
    }

    fn choose(&self, conventions: &Conventions) -> Chosen {
        let each =
            self.webs.iter().filter_map(|(&root, web)| Some((root, Rc::new(self.words(web)?))));
        let mut chosen: Chosen = each.collect();
        let recurring: FxHashSet<Place> =
            chosen.keys().copied().filter(|&root| self.recurs(root, conventions)).collect();
        for (_, ports) in self.network.all_ports().filter(|_| !self.webs.is_empty()) {
            self.fit(&mut chosen, &recurring, ports.params().chain(ports.closure));
            self.fit(&mut chosen, &recurring, ports.results());
        }
        chosen
    }

    /// Gives up the webs that would make the list of `places` too long.
    fn fit(
        &self,
        chosen: &mut Chosen,
        recurring: &FxHashSet<Place>,
        places: impl Iterator<Item = Place> + Clone,
    ) {
        let mut length = places.clone().count();
        for root in places.filter_map(|place| self.parents[place]) {
            let Some(words) = chosen.get(&root) else { continue };
            let longer = length + words.kinds.len() - 1;
            let limit = if recurring.contains(&root) { MAX_CALL_WORDS } else { CHEAP_WORDS };
            if longer <= limit.max(length) {
                length = longer;
            } else {
                chosen.remove(&root);
            }
        }
    }
}

fn find(parents: &mut IdMap<Place, Place>, mut place: Place) -> Place {
    while parents[place] != place {
        (parents[place], place) = (parents[parents[place]], parents[place]);
    }
    place
}
