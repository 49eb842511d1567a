//! Finds the local objects that no pointer outlives.

use midspan_base::IdMap;
use midspan_flambda::{Cfg, Code, Cont, Function, Op, Program, Terminator, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::escapes::{Escapes, Use, for_each_use};

/// How many regions may lie between an object's region and a use of the object.
const MAX_NESTING: usize = 16;

/// The regions that are open at each point of a function.
struct Open {
    /// The innermost region before each binding, and before the terminator.
    innermost: IdMap<Cont, Vec<Option<Var>>>,
    outer: FxHashMap<Var, Option<Var>>,
}

impl Open {
    fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut at_start = IdMap::filled(function.conts.len(), None);
        let innermost = IdMap::filled(function.conts.len(), Vec::new());
        let mut this = Self { innermost, outer: FxHashMap::default() };
        for &id in cfg.order() {
            let (cont, mut region) = (&function[id], at_start[id]);
            for binding in &cont.bindings {
                this.innermost[id].push(region);
                match binding.op {
                    Op::BeginRegion => {
                        _ = this.outer.insert(binding.var, region.replace(binding.var))
                    }
                    Op::EndRegion => region = region.and_then(|region| this.outer[&region]),
                    _ => {}
                }
            }
            this.innermost[id].push(region);
            cont.terminator.for_each_target(|to| at_start[to] = region);
            cont.terminator.pushed().into_iter().for_each(|handler| at_start[handler] = region);
        }
        this
    }

    fn contains(&self, (cont, at): (Cont, usize), region: Var) -> bool {
        let open = std::iter::successors(self.innermost[cont][at], |inner| self.outer[inner]);
        open.take(MAX_NESTING).any(|open| open == region)
    }
}

impl Escapes {
    /// The objects that `code` allocates in regions of its own, once for each, and that are proved never to be
    /// used once their region has closed. The program must be valid.
    pub fn confined(&mut self, program: &Program, code: Code, cfg: &Cfg) -> FxHashSet<Var> {
        let function = &program[code];
        let (mut locals, mut loops) = (FxHashMap::default(), FxHashMap::default());
        for &id in cfg.order() {
            for binding in &function[id].bindings {
                if binding.op == Op::BeginRegion {
                    loops.insert(binding.var, cfg.innermost_loop(id));
                }
                // A loop inside the region would pile up objects that the heap can free.
                let is_bounded = |region: &Var| loops.get(region) == Some(&cfg.innermost_loop(id));
                if let Some(region) = binding.region.filter(is_bounded) {
                    locals.insert(binding.var, (binding.op, region));
                }
            }
        }
        if locals.is_empty() {
            return FxHashSet::default();
        }
        let open = Open::new(function, cfg);
        for &id in cfg.order() {
            let jumps = matches!(function[id].terminator, Terminator::Jump(_));
            for_each_use(program, code, &function[id], |var, how, at| {
                let Some(&(made, region)) = locals.get(&var) else { return };
                // The parameter of a continuation might be used after the region has closed.
                let is_confined = (how == Use::Access || !jumps)
                    && open.contains((id, at), region)
                    && self.is_borrowed(program, made, how);
                if !is_confined {
                    locals.remove(&var);
                }
            });
        }
        locals.into_keys().collect()
    }
}
