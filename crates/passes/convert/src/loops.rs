//! `while`, `for` and static handlers.
//!
//! A loop has one header, whose parameters are the mutables that an iteration may assign.
//!
//! Recursive handlers are sorted into strongly connected components, and each cycle becomes a loop.
//! If the cycle can be entered at several handlers, its header takes an extra parameter that
//! selects the handler. Every loop then has one entry, so the graph is always reducible.

use midspan_base::{Comparison, Hint, IntOp, IntType, Kind, Literal, NumType, Prim};
use midspan_env::{Cell, Target, Value};
use midspan_flambda::{Arm, Cont, Origin, Simple, Simples, Switch, Terminator, VarInfo};
use midspan_lambda::{Direction, Expr, Handler, Label, Var};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::Converter;
use crate::call::kinds;
use crate::components::components;
use crate::emit::{INT, Port, unnamed};
use crate::expr::Dest;

/// How deeply the cycles among one `catch`'s handlers may nest. Past this depth, the remaining
/// handlers share one header. The limit exists because each level searches its handlers again.
const MAX_NESTING: usize = 8;

/// The header of a loop. It receives the loop's own arguments, and then `cells`.
struct Header {
    cont: Cont,
    cells: Vec<Cell>,
}

/// A handler, and the target of the exits to it.
type Case<'a> = (&'a Handler, Target);

impl Converter<'_> {
    pub(crate) fn while_loop(&mut self, condition: Expr, body: Expr) -> Option<Value> {
        let again = self.env.target();
        let (header, _) = self.open_loop(Simples::new(), &[], self.survey.assigned(body))?;
        self.step(body)?;
        let [round, done] = self.test(condition);
        self.arrive(round).and_then(|_| self.expr(body, Dest::Goto(again)));
        self.close_loop(&header, again, |_| Simples::new());
        self.arrive(done)
    }

    /// The counter is tested before it is stepped, so it never passes the end of the int range.
    pub(crate) fn for_loop(
        &mut self,
        expr: Expr,
        var: Var,
        [from, to]: [Expr; 2],
        direction: Direction,
        body: Expr,
    ) -> Option<Value> {
        let (first, last, origin) = (self.word(from)?, self.word(to)?, self.origin(expr));
        let (beyond, step) = match direction {
            Direction::Up => (Comparison::Gt, IntOp::Add),
            Direction::Down => (Comparison::Lt, IntOp::Sub),
        };
        let done = self.env.target();
        let mut rounds = || {
            self.leave_if(beyond, [first, last], done, origin)?;
            let assigned = self.survey.assigned(body);
            let (header, counter) = self.open_loop(smallvec![first], &[INT], assigned)?;
            self.bind(var, Value::Word(counter[0]))?;
            self.step(body)?;
            self.expr(body, Dest::Effect)?;
            self.leave_if(Comparison::Eq, [counter[0], last], done, origin)?;
            let step = Prim::Int(IntType::Int, step);
            let next = self.emit_prim(step, &[counter[0], Simple::int(1)], origin);
            self.jump_with(header.cont, smallvec![next], &header.cells);
            Some(())
        };
        rounds();
        self.arrive(done)
    }

    /// Goes to `exit` if a comparison of ints holds, and otherwise carries on.
    fn leave_if(
        &mut self,
        comparison: Comparison,
        operands: [Simple; 2],
        exit: Target,
        origin: Origin,
    ) -> Option<Value> {
        let condition = match operands {
            [Simple::Literal(Literal::Int(a)), Simple::Literal(Literal::Int(b))] => {
                Simple::int(comparison.apply(NumType::Int, a, b).into())
            }
            _ => self.emit_prim(Prim::Compare(NumType::Int, comparison), &operands, origin),
        };
        let stay = self.env.target();
        self.deliver(Value::Word(condition), Dest::Test(exit, stay));
        self.arrive(stay)
    }

    /// Enters a new header with `args`, and gives the parameters that receive them.
    fn open_loop(
        &mut self,
        args: Simples,
        params: &[VarInfo],
        assigned: &[Var],
    ) -> Option<(Header, Simples)> {
        let cells = self.checked(self.env.cells(assigned))?;
        let cont = self.new_cont();
        self.jump_with(cont, args, &cells);
        let params = params.iter().map(|&info| self.param(cont, info)).collect();
        self.enter(cont, &cells);
        Some((Header { cont, cells }, params))
    }

    /// Takes the paths that wait for `target` back to `header`.
    fn close_loop(&mut self, header: &Header, target: Target, args: impl Fn(&Value) -> Simples) {
        for edge in self.gather(target).unwrap_or_default() {
            let value = self.resume(edge);
            self.jump_with(header.cont, args(&value), &header.cells);
        }
    }
}

/// Static handlers.
impl Converter<'_> {
    pub(crate) fn catch(
        &mut self,
        body: Expr,
        handlers: &[Handler],
        recursive: bool,
        dest: Dest,
    ) -> Option<()> {
        let targets = self.env.enter_catch(handlers, recursive);
        let cases = handlers.iter().zip(self.checked(targets)?);
        self.expr(body, dest);
        self.env.enter_handlers(handlers);
        if recursive {
            self.recursive_handlers(&cases.collect::<Vec<_>>(), 0, dest);
        } else {
            cases.for_each(|case| _ = self.plain_handler(case, dest));
        }
        self.env.leave_catch(handlers);
        Some(())
    }

    /// Converts a handler whose exits have all been seen.
    fn plain_handler(&mut self, (handler, target): Case<'_>, dest: Dest) -> Option<Value> {
        let args = self.arrive(target)?;
        self.run_handler(handler, args.words(), dest)
    }

    fn run_handler(&mut self, handler: &Handler, words: Simples, dest: Dest) -> Option<Value> {
        let mut words = words.into_iter();
        for &param in &handler.params {
            let mut next = |_, _| words.next().expect("an exit passes what its handler takes");
            self.bind(param, Value::of_layout(&self.unit[param].layout, &mut next))?;
        }
        self.expr(handler.body, dest)
    }

    /// Converts recursive handlers in topological order: each comes after the handlers that exit to
    /// it, except along back edges.
    fn recursive_handlers(&mut self, cases: &[Case<'_>], nesting: usize, dest: Dest) {
        let nodes: FxHashMap<Label, usize> =
            cases.iter().enumerate().map(|(node, case)| (case.0.label, node)).collect();
        let exits = |(handler, _): &Case<'_>| {
            self.survey
                .exits(handler.label)
                .iter()
                .filter_map(|to| nodes.get(to).copied())
                .collect()
        };
        let graph: Vec<Vec<usize>> = cases.iter().map(exits).collect();
        for component in components(&graph) {
            let members: Vec<_> = component.iter().map(|&node| cases[node]).collect();
            match component[..] {
                [only] if !graph[only].contains(&only) => {
                    self.plain_handler(members[0], dest);
                }
                _ => _ = self.cycle(&members, nesting, dest),
            }
        }
    }

    /// Converts handlers that can all reach each other.
    fn cycle(&mut self, members: &[Case<'_>], nesting: usize, dest: Dest) -> Option<()> {
        let (entries, inner): (Vec<Case<'_>>, Vec<_>) =
            members.iter().partition(|case| nesting == MAX_NESTING || self.is_reached(case.1));
        let assigned = members.iter().flat_map(|(handler, _)| self.survey.assigned(handler.body));
        let mut assigned: Vec<Var> = assigned.copied().collect();
        assigned.sort_unstable();
        assigned.dedup();

        let convention = Convention::new(entries.iter().map(|(handler, _)| {
            handler.params.iter().flat_map(|&param| kinds(&self.unit[param].layout))
        }));
        let mut edges = Vec::new();
        for (index, &(_, target)) in entries.iter().enumerate() {
            for mut edge in self.gather(target)? {
                let args = convention.pack(index, &edge.value);
                edge.value = Value::Product(args.into_iter().map(Value::Word).collect());
                edges.push(edge);
            }
        }
        let args = self.merge(entries.first()?.1, edges)?.words();
        let (header, params) = self.open_loop(args, &convention.params, &assigned)?;
        self.step(entries[0].0.body)?;

        let (ports, point) = (self.dispatch(&params, entries.len()), self.env.point());
        for (index, (&(handler, _), port)) in entries.iter().zip(ports).enumerate() {
            self.frame.cursor = port;
            self.env.resume(point);
            self.run_handler(handler, convention.unpack(index, &params), dest);
        }
        self.recursive_handlers(&inner, nesting + 1, dest);
        for (index, &(_, target)) in entries.iter().enumerate() {
            self.close_loop(&header, target, |args| convention.pack(index, args));
        }
        Some(())
    }

    /// Gives a path for each of `count` entries, chosen by the first of the header's parameters.
    fn dispatch(&mut self, params: &[Simple], count: usize) -> Vec<Port> {
        if count == 1 {
            return vec![self.frame.cursor];
        }
        let arm = |index| Arm { low: index, high: index, to: self.new_cont() };
        let arms: Vec<_> = (0..).take(count).map(arm).collect();
        let ports = arms.iter().map(|arm| Port::End(arm.to)).collect();
        let switch = Switch { scrutinee: params[0], arms, default: None, origin: Origin::NONE };
        self.terminate(Terminator::Switch(Box::new(switch)));
        ports
    }
}

/// How the entries of a cycle share the parameters of its header. If there are several entries, the
/// first parameter selects one. Then, for each kind, there are as many parameters as the entry with
/// the most words of that kind needs.
struct Convention {
    params: Vec<VarInfo>,
    /// For each entry, the parameter that carries each of its words.
    positions: Vec<Vec<usize>>,
}

impl Convention {
    fn new(entries: impl ExactSizeIterator<Item = impl Iterator<Item = Kind>>) -> Self {
        let mut params = if entries.len() > 1 { vec![INT] } else { Vec::new() };
        let mut by_kind = [const { Vec::new() }; Kind::ALL.len()];
        let mut positions = Vec::new();
        for entry in entries {
            let mut used = [0; Kind::ALL.len()];
            let place = |kind: Kind| {
                let (shared, used) = (&mut by_kind[kind as usize], &mut used[kind as usize]);
                if *used == shared.len() {
                    shared.push(params.len());
                    params.push(unnamed(kind, Hint::Any));
                }
                *used += 1;
                shared[*used - 1]
            };
            positions.push(entry.map(place).collect());
        }
        Self { params, positions }
    }

    /// The arguments that take `value` to an entry. The words that it does not use are zero.
    fn pack(&self, entry: usize, value: &Value) -> Simples {
        let zero = |param: &VarInfo| match param.kind {
            Kind::I32 => Literal::I32(0),
            Kind::I64 => Literal::I64(0),
            Kind::F64 => Literal::F64(0),
            Kind::Value | Kind::Region => Literal::UNIT,
        };
        let mut args: Simples = self.params.iter().map(zero).map(Simple::Literal).collect();
        if self.positions.len() > 1 {
            args[0] = Simple::int(entry as i64);
        }
        self.positions[entry].iter().zip(value.words()).for_each(|(&at, word)| args[at] = word);
        args
    }

    fn unpack(&self, entry: usize, params: &[Simple]) -> Simples {
        self.positions[entry].iter().map(|&at| params[at]).collect()
    }
}
