//! Finds the functions whose signature can change, because all their calls are known.
//!
//! A *convention* is a set of functions and calls that must agree on one signature. A function that
//! is only called directly has one of its own. Functions that reach the same unknown calls share one.

use midspan_base::{Arena, IdMap, define_id};
use midspan_flambda::{Apply, Callee, Code, Cont, Program, Sig};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::flow::{Flow, Node, Traits};

define_id! {
    pub(crate) struct Convention;
}

pub(crate) struct ConventionInfo {
    pub(crate) signature: Sig,
    pub(crate) members: SmallVec<[Code; 1]>,
    /// The function of each call.
    pub(crate) callers: SmallVec<[Code; 2]>,
    /// Whether any of the calls is not direct.
    pub(crate) has_unknown_calls: bool,
}

/// The default has none, so that no signature changes.
#[derive(Default)]
pub(crate) struct Conventions {
    pub(crate) all: Arena<Convention, ConventionInfo>,
    pub(crate) of_code: IdMap<Code, Option<Convention>>,
    of_unknown_call: FxHashMap<(Code, Cont), Convention>,
}

/// The unknown calls of one class.
struct Called {
    calls: Vec<(Code, Cont)>,
    /// Their signature, if they agree.
    signature: Option<Sig>,
}

/// Whether something other than the calls that are written in the program may call a closure.
fn is_exposed(flow: &Flow, class: Node) -> bool {
    flow.traits(class).intersects(Traits::OPEN | Traits::OVER_APPLIED)
}

impl Conventions {
    pub(super) fn new(program: &Program, flow: &Flow) -> Self {
        let (mut called, mut direct) = (FxHashMap::<Node, Called>::default(), Vec::new());
        for (code, function) in program.functions.iter() {
            for (id, cont) in function.conts.iter() {
                let Some(&Apply { callee, signature, .. }) = cont.terminator.as_apply() else {
                    continue;
                };
                if let Callee::Direct(callee, _) = callee {
                    direct.push((code, callee));
                } else if let Some(node) =
                    callee.closure().and_then(|it| flow.node(program, code, it))
                    && !is_exposed(flow, node)
                {
                    let new = Called { calls: Vec::new(), signature: Some(signature) };
                    let class = called.entry(flow.class(node)).or_insert(new);
                    class.calls.push((code, id));
                    class.signature = class.signature.filter(|&it| it == signature);
                }
            }
        }
        let of_code = IdMap::filled(program.functions.len(), None);
        let mut this = Self { of_code, ..Self::default() };
        for (code, function) in program.functions.iter() {
            let class = flow.closure(code).map(|node| flow.class(node));
            match class.and_then(|class| Some((class, called.get_mut(&class)?))) {
                Some((class, called)) => this.share(program, flow, class, called),
                None if class.is_some_and(|class| is_exposed(flow, class)) => {}
                None => _ = this.add(function.signature, &[code], &[]),
            }
        }
        program.units.iter().for_each(|unit| this.of_code[unit.init] = None);
        for (caller, callee) in direct {
            this.of_code[callee].into_iter().for_each(|it| this.all[it].callers.push(caller));
        }
        this
    }

    /// Gives the functions of `class` a convention if they and their calls agree, and have none yet.
    fn share(&mut self, program: &Program, flow: &Flow, class: Node, called: &mut Called) {
        let members = flow.members(class);
        if let Some(signature) = called.signature.take()
            && !flow.traits(class).contains(Traits::PARTIAL)
            && members.iter().all(|&member| program[member].signature == signature)
        {
            let convention = self.add(signature, members, &called.calls);
            self.of_unknown_call.extend(called.calls.iter().map(|&call| (call, convention)));
        }
    }

    fn add(&mut self, signature: Sig, members: &[Code], unknown: &[(Code, Cont)]) -> Convention {
        let callers = unknown.iter().map(|&(caller, _)| caller).collect();
        let has_unknown_calls = !unknown.is_empty();
        let info =
            ConventionInfo { signature, members: members.into(), callers, has_unknown_calls };
        let convention = self.all.alloc(info);
        members.iter().for_each(|&member| self.of_code[member] = Some(convention));
        convention
    }

    pub(crate) fn of_function(&self, code: Code) -> Option<Convention> {
        *self.of_code.get(code)?
    }

    /// The convention of the call that ends `cont` in `caller`.
    pub(crate) fn of_call(&self, caller: Code, cont: Cont, callee: Callee) -> Option<Convention> {
        match callee {
            Callee::Direct(code, _) => self.of_function(code),
            Callee::Unknown(_) | Callee::Indirect(_) => {
                self.of_unknown_call.get(&(caller, cont)).copied()
            }
            Callee::Host(..) | Callee::Force | Callee::Effect(_) => None,
        }
    }

    /// How many calls can reach `code`, if that is known.
    pub(crate) fn calls_of(&self, code: Code) -> Option<usize> {
        Some(self.all[self.of_function(code)?].callers.len())
    }
}
