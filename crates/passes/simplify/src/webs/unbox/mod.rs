//! Unboxing: passes the parts of a box, a block, a variant or a closure instead of the object.
//!
//! Places that are passed to one another form a *web*, which is unboxed as a whole or not at all.
//! A web is unboxed if the parts of every value that enters it are known, and its values are only
//! ever taken apart. It then carries just the parts that something reads. There is one exception.
//! A web of numbers that goes round a loop may also be used whole outside the loop, where it is
//! boxed again.

mod survey;
mod words;

use std::rc::Rc;

use midspan_base::{Id, IdMap, Prim};
use midspan_flambda::{
    Binding, Cfg, Code, Cont, Function, Op, Program, Simple, Simples, Terminator, Var,
};
use rustc_hash::FxHashMap;

use super::network::{Network, Place};
use super::rewrite::Replaced;
use super::shapes::{Part, Shown, Source, padding, selector};
use super::{Layouts, Member};
use crate::backward::Substitution;
use crate::log::{Log, Transformation};
use crate::whole::conventions::Conventions;
use words::Words;

/// The webs that are to be unboxed.
pub(crate) struct Unboxing {
    pub(crate) layouts: Layouts,
    webs: IdMap<Place, Option<Rc<Words>>>,
}

/// Unboxes the parameters of the continuations of one function. True if there were any.
pub(crate) fn within(
    program: &Program,
    (code, function): (Code, &mut Function),
    cfg: &Cfg,
    log: &mut Log,
) -> bool {
    if !passes_an_allocation(function) {
        return false;
    }
    let hole = Function::new(function.signature);
    let (mut scope, conventions) =
        ([(code, std::mem::replace(function, hole))], Conventions::default());
    let network = Network::new(program, &scope, &conventions);
    let plan = Unboxing::plan(program, &network, (&scope, &conventions), Some(cfg), log);
    let any =
        plan.is_some_and(|plan| plan.rewrite(program, &network, (&mut scope, 0), &conventions));
    [(_, *function)] = scope;
    any
}

fn passes_an_allocation(function: &Function) -> bool {
    let conts = || function.conts.iter().map(|(_, cont)| cont);
    let jumps = conts().filter_map(|cont| match &cont.terminator {
        Terminator::Jump(jump) => Some(&jump.args),
        _ => None,
    });
    let mut is_passed = IdMap::default();
    for var in jumps.flatten().filter_map(|arg| arg.as_var()) {
        is_passed.grow(function.vars.len(), false);
        is_passed[var] = true;
    }
    let is_passed = |binding: &Binding| is_passed.get(binding.var) == Some(&true);
    conts().flat_map(|cont| &cont.bindings).any(|it| it.op.can_be_local() && is_passed(it))
}

/// The immutable objects that `function` makes.
fn allocations<'f>(program: &Program, function: &'f Function) -> FxHashMap<Var, &'f Binding> {
    let bindings = function.conts.iter().flat_map(|(_, cont)| &cont.bindings);
    bindings.filter(|it| Shown::made_by(program, it).is_some()).map(|it| (it.var, it)).collect()
}

impl Unboxing {
    /// Chooses the webs, if any pays. With the `cfg` of a lone function, numbers may be boxed again.
    pub(crate) fn plan(
        program: &Program,
        network: &Network,
        functions: (&[Member], &Conventions),
        cfg: Option<&Cfg>,
        log: &mut Log,
    ) -> Option<Self> {
        let (roots, webs) = survey::webs(program, network, functions, cfg);
        for words in webs.values() {
            log.add(Transformation::UnboxedAcrossCalls, words.crosses_calls.into());
            log.add(Transformation::UnboxedClosure, (!words.codes.is_empty()).into());
            for function in words.codes.iter().map(|&code| &program[code]) {
                if function.group.is_some_and(|group| !program[group].slots.is_empty()) {
                    let name = function.name.map(|name| program[name].clone());
                    log.unboxed.push((name, program[function.origin].span));
                }
            }
        }
        let places = (0..network.places).map(Place::new);
        (!webs.is_empty()).then(|| {
            let webs: IdMap<_, _> = places.map(|it| webs.get(&roots[it]?).cloned()).collect();
            let layouts =
                webs.iter().map(|(_, web)| Some(Rc::clone(&web.as_ref()?.kinds))).collect();
            Self { layouts, webs }
        })
    }

    fn words(&self, network: &Network, member: usize, value: Simple) -> Option<&Words> {
        self.webs[network.place(member, value)?].as_deref()
    }

    /// Rewrites function number `member`. True if it has changed.
    pub(crate) fn rewrite(
        &self,
        program: &Program,
        network: &Network,
        (scope, member): (&mut [Member], usize),
        conventions: &Conventions,
    ) -> bool {
        if !network.touches(scope, member, &self.layouts, conventions) {
            return false;
        }
        let function = &mut scope[member].1;
        let made = allocations(program, function).into_iter().map(|(var, it)| (var, it.clone()));
        let made: FxHashMap<Var, Binding> = made.collect();
        let homes: FxHashMap<Var, Cont> = (function.conts.iter())
            .flat_map(|(id, cont)| cont.params.iter().map(move |&param| (param, id)))
            .filter(|&(it, _)| {
                self.words(network, member, it.into()).is_some_and(|it| it.rebox.is_some())
            })
            .collect();
        let replaced = network.replace_params(member, function, &self.layouts);
        let split = |function: &mut Function, cont, value: Simple, place| {
            if let Some(words) = value.as_var().and_then(|var| replaced.get(&var)) {
                return words.clone();
            }
            let made = value.as_var().and_then(|var| Shown::made_by(program, made.get(&var)?));
            let shown = made.or(Shown::evident(program, function, value)).expect("it enters a web");
            take_apart(function, cont, shown, self.webs[place].as_ref().expect("it is in a web"))
        };
        network.replace_operands((member, &mut scope[member]), (&self.layouts, conventions), split);

        let function = &mut scope[member].1;
        replace_reads(function, &replaced, |value| self.words(network, member, value));
        for (param, words) in
            network.receiving(member).filter_map(|(it, _)| replaced.get_key_value(&it))
        {
            if let Some(parts) =
                self.words(network, member, (*param).into()).and_then(|it| it.rebox)
            {
                let whole = Binding::plain(*param, Op::Prim(parts.make()), words.clone());
                function[homes[param]].bindings.insert(0, whole);
            }
        }
        true
    }
}

/// The words for `shown`, which enters a web at the end of `cont`.
fn take_apart(function: &mut Function, cont: Cont, shown: Shown<'_>, words: &Words) -> Simples {
    let word = |(index, &kind)| match words.source(shown, index) {
        Some(Source::Operand(operand)) => operand,
        Some(Source::Unboxing(boxed, var)) => {
            let unbox = Op::Prim(Prim::Unbox(boxed));
            function.append(cont, unbox, Simples::from_slice(&[var.into()])).into()
        }
        None => padding(kind),
    };
    words.kinds.iter().enumerate().map(word).collect()
}

/// Replaces each read of a parameter that is gone by the word for that part.
fn replace_reads<'a>(
    function: &mut Function,
    replaced: &Replaced,
    web: impl Fn(Simple) -> Option<&'a Words>,
) {
    let mut substitution = Substitution::new(function);
    let read = |value: Simple, part| web(value)?.operand(part, replaced.get(&value.as_var()?)?);
    for (_, cont) in function.conts.iter_mut() {
        cont.bindings.retain_mut(|binding| {
            let subject = binding.args.first().copied();
            let word = subject.and_then(|subject| read(subject, Part::read_by(binding)?));
            match (word, binding.op, subject.and_then(&web)) {
                (None, ..) => return true,
                (Some(word), Op::HasCode(code), Some(words)) => {
                    binding.op = Op::Prim(Prim::Same);
                    binding.args = Simples::from_slice(&[word, selector(&words.codes, code)]);
                    return true;
                }
                (Some(word), ..) => substitution.set(binding.var, word),
            }
            false
        });
        if let test @ (Terminator::If(..) | Terminator::Switch(_)) = &mut cont.terminator {
            test.for_each_operand_mut(|it| *it = read(*it, Part::AsInt).unwrap_or(*it));
        }
    }
    substitution.apply(function);
}
