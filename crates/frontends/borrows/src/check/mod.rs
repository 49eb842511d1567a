//! The borrow checker. Its rule is rustc's: non-lexical lifetimes (RFC 2094) with two-phase borrows.
//!
//! Each function is checked alone, against the signatures of those that it calls:
//!
//! 1. `lower` makes a graph of its accesses to places, and constraints between its regions.
//! 2. `moves` finds uses of places that hold no value, and changes to immutable places.
//! 3. `liveness` solves the constraints, and `loans` finds accesses that a live borrow forbids.
//! 4. `universal` compares what the body needs of its lifetime parameters with its signature.
//!
//! No step keeps a set for each point. Each follows one hole, local or loan at a time, with the walk
//! of `graph`, which skips the code in between. `docs/borrows.md` states the rule and the cost.

mod data;
mod fault;
mod flow;
mod graph;
mod groups;
mod index;
mod liveness;
mod loans;
mod lower;
mod moves;
mod path;
mod points;
mod relate;
mod typed;
mod universal;

use std::collections::{BTreeSet, VecDeque};
use std::mem::replace;

use midspan_base::{Diagnostic, IdMap};

use self::data::DataFacts;
use self::fault::{Fault, Faults, Report, source_order};
use self::flow::Flow;
use self::graph::Graph;
use self::groups::Groups;
use self::index::Index;
use self::liveness::Liveness;
use self::relate::Outlives;
use self::typed::Typed;
use self::universal::Granted;
use crate::ir::Function;
use crate::{FunctionId, Lifetime, Program, Refusal, Role, Rvalue, Statement, Type};

/// Pairs of lifetimes of a function, the first of which must outlive the second.
type Bounds = BTreeSet<(Lifetime, Lifetime)>;

/// The bounds that have been inferred for the code of each closure.
type Needs = IdMap<FunctionId, Bounds>;

/// What the checks of one function share.
struct Analysis<'a> {
    function: &'a Function,
    typed: Typed<'a>,
    /// The constraints, by their longer regions.
    outlived: Groups<Outlives>,
    flow: Flow<'a>,
    graph: Graph,
    index: Index,
}

/// Checks the ordinary functions and the templates, and reports the first error in the source.
pub(crate) fn program(program: &Program) -> Result<(), Refusal> {
    let (facts, count) = (DataFacts::new(program), program.functions.len());
    let mut is_code = IdMap::filled(count, false);
    program.data.iter().filter_map(|(_, data)| data.code).for_each(|code| is_code[code] = true);
    let checked = program
        .functions
        .iter()
        .filter(|(_, it)| matches!(it.role, Role::Ordinary | Role::Template));
    let (codes, others): (Vec<_>, Vec<_>) = checked.map(|(id, _)| id).partition(|&id| is_code[id]);
    let mut users = IdMap::filled(count, Vec::new());
    for &code in &codes {
        used_by(program, &program.functions[code]).for_each(|used| users[used].push(code));
    }

    // A closure is usually declared after the one that it is in, so the last goes first. Any order
    // gives the same result, since a closure is checked again when one that it uses needs more.
    let (mut needs, mut errors) = (Needs::filled(count, Bounds::new()), IdMap::filled(count, None));
    let (mut pending, mut is_pending) = (codes.into_iter().rev().collect::<VecDeque<_>>(), is_code);
    while let Some(code) = pending.pop_front() {
        is_pending[code] = false;
        let (found, error) = function(&facts, &needs, &program.functions[code], true);
        errors[code] = error;
        if !found.is_subset(&needs[code]) {
            needs[code].extend(found);
            pending.extend(users[code].iter().filter(|&&it| !replace(&mut is_pending[it], true)));
        }
    }
    for id in others {
        errors[id] = function(&facts, &needs, &program.functions[id], false).1;
    }
    let first =
        errors.iter().filter_map(|(_, it)| it.as_ref()).min_by_key(|it| source_order(it.span()));
    first.map_or(Ok(()), |error| Err(Refusal::ill_borrowed(error.clone())))
}

/// The functions that `function` calls or points to, and the code of the closures that it makes.
fn used_by(program: &Program, function: &Function) -> impl Iterator<Item = FunctionId> {
    function.statements().filter_map(|(statement, _)| match statement {
        Statement::Call(_, callee, ..) | Statement::Assign(_, Rvalue::Function(callee, _)) => {
            Some(*callee)
        }
        Statement::Assign(place, Rvalue::Aggregate(..)) => match place.ty {
            Type::Data(id, _) => program.data[id].code,
            _ => None,
        },
        _ => None,
    })
}

/// Returns the bounds that `function` needs if it `is_code` of a closure, and its first error.
fn function(
    facts: &DataFacts<'_>,
    needs: &Needs,
    function: &Function,
    is_code: bool,
) -> (Bounds, Option<Diagnostic>) {
    let (mut typed, mut faults) = (Typed::new(facts, needs, function), Faults::default());
    let flow = lower::function(function, &mut typed, &mut faults);
    typed.constraints.too_specific.iter().for_each(|&span| faults.add(span, Fault::TooSpecific));
    let granted = Granted::new(function, &typed);
    universal::choose_hidden(function, &mut typed, &granted, &mut faults);

    let outlived = universal::by_longer(&typed);
    let graph = Graph::new(flow.points.len(), flow.edges.iter().copied());
    let index = Index::new(&flow, function.locals.len());
    let analysis = &Analysis { function, typed, outlived, flow, graph, index };
    let liveness = &mut Liveness::new(analysis);
    moves::check(analysis, &mut faults);
    loans::check(analysis, liveness, &mut faults);
    let bounds = universal::check(analysis, &granted, is_code, &mut faults);
    (bounds, faults.0.map(|(span, fault)| Report { analysis, liveness, span }.of(fault)))
}
