//! Lambda lifting: passes the captures of a group as extra arguments, so that no closure is
//! allocated.
//!
//! A variable is a *holder* of a group if it can only be a closure of that group. That is true of a
//! member's own closure, of the result of `Closures` or `Sibling`, and of a parameter that a
//! function without a closure uses as such a closure. In the last case the callee already knows the
//! code, so only the captures need to be passed.
//!
//! A group is unboxed if its holders are only read from, called, or passed to other holders. Each
//! holder is then replaced by the captured words.

use midspan_base::{Effects, IdMap, Kind, Signature};
use midspan_flambda::{
    Callee, Cfg, Code, Cont, Function, Group, Op, Program, Simple, Simples, Static, Terminator, Var,
};
use rustc_hash::FxHashMap;

use crate::choice::Escape;
use crate::{Choice, Representation};

/// More captures than this cost more to pass at each call than to load from a record.
const MAX_WORDS: usize = 4;
/// How many of a function's first parameters may be holders.
const MAX_PARAMS: usize = 16;

struct Analysis {
    /// For a variable of a function, the code that it is a closure of.
    holders: FxHashMap<(Code, Var), Code>,
    representations: IdMap<Group, Representation>,
    /// For each group that escapes, a use that needs it whole, and its function.
    escapes: IdMap<Group, Option<(Escape, Code)>>,
}

/// Unboxes the groups that can be, and gives the choice for each and the graph of each function.
pub(crate) fn unbox(program: &mut Program) -> (Vec<Choice>, IdMap<Code, Cfg>) {
    let (analysis, graphs) = Analysis::new(program);
    let choice = |(group, &representation): (Group, &Representation)| {
        let name = |code: Code| program[code].name.map(|name| program[name].clone());
        let first = program[group].members[0];
        Choice {
            name: name(first),
            span: program[program[first].origin].span,
            representation,
            escape: analysis.escapes[group].map(|(escape, code)| (escape, name(code))),
        }
    };
    let choices = analysis.representations.iter().map(choice).collect();
    let mut words = FxHashMap::default();
    for (&holder, &code) in &analysis.holders {
        let group = program[code]
            .group
            .filter(|&group| analysis.representations[group] == Representation::Unboxed);
        words.extend(group.map(|group| (holder, program[group].slots.clone())));
    }
    let mut codes: Vec<Code> = words.keys().map(|&(code, _)| code).collect();
    codes.sort_unstable();
    codes.dedup();
    codes.iter().for_each(|&code| rewrite(program, code, &graphs[code], &words));
    // The calls that pass words are all in functions with holders, whose signatures are now final.
    for code in codes {
        let mut conts = std::mem::take(&mut program[code].conts);
        for (_, cont) in conts.iter_mut() {
            if let Terminator::Apply(apply) = &mut cont.terminator
                && let Callee::Direct(callee, _) = apply.callee
                && let Some(callee) = program.functions.get(callee)
            {
                apply.signature = callee.signature;
            }
        }
        program[code].conts = conts;
    }
    (choices, graphs)
}

impl Analysis {
    fn new(program: &Program) -> (Self, IdMap<Code, Cfg>) {
        let first_guess = |slots: usize| match slots {
            0 => Representation::Static,
            1..=MAX_WORDS => Representation::Unboxed,
            _ => Representation::TooWide,
        };
        let representations =
            program.groups.iter().map(|(_, group)| first_guess(group.slots.len())).collect();
        let escapes = IdMap::filled(program.groups.len(), None);
        let mut this = Self { holders: FxHashMap::default(), representations, escapes };
        let mut is_value = IdMap::filled(program.functions.len(), false);
        for (_, data) in program.statics.iter() {
            if let Static::Closure(code) = *data {
                is_value[code] = true;
            }
        }
        let graphs = program.functions.iter().map(|(code, function)| {
            let cfg = Cfg::new(function);
            this.find_holders(program, code, &cfg, function.group.is_none() && !is_value[code]);
            cfg
        });
        let graphs: IdMap<Code, Cfg> = graphs.collect();
        graphs.iter().for_each(|(code, cfg)| this.find_escapes(program, code, cfg));
        (this, graphs)
    }

    fn find_holders(&mut self, program: &Program, own: Code, cfg: &Cfg, is_only_called: bool) {
        let function = &program[own];
        let mut hold = |var: Option<Var>, code: Code| {
            let is_candidate = program[code]
                .group
                .is_some_and(|group| self.representations[group] == Representation::Unboxed);
            if let Some(var) = var.filter(|_| is_candidate) {
                self.holders.entry((own, var)).or_insert(code);
            }
        };
        let params = &function[Cont::ENTRY].params;
        let param = |value: Simple| {
            value
                .as_var()
                .filter(|var| is_only_called && params.iter().take(MAX_PARAMS).any(|it| it == var))
        };
        hold(function.closure, own);
        for cont in cfg.order().iter().map(|&cont| &function[cont]) {
            for binding in &cont.bindings {
                match binding.op {
                    Op::Closures(group) => hold(Some(binding.var), program[group].members[0]),
                    Op::Sibling(_, to) => hold(Some(binding.var), to),
                    Op::Slot(code, _) => hold(param(binding.args[0]), code),
                    _ => {}
                }
            }
            if let Terminator::Apply(apply) = &cont.terminator
                && let Callee::Direct(code, Some(closure)) = apply.callee
            {
                hold(param(closure), code);
            }
        }
    }

    /// Records that `value` is used where a holder of `expected` is required. With no `expected`,
    /// it is used as an ordinary value, in the way that `how` says.
    fn meet(
        &mut self,
        (program, own): (&Program, Code),
        value: Simple,
        expected: Option<Code>,
        how: Escape,
    ) {
        let found = value.as_var().and_then(|var| self.holders.get(&(own, var)).copied());
        if found == expected {
            return;
        }
        let how = if expected.is_some() { Escape::Mixed } else { how };
        for group in [found, expected].into_iter().filter_map(|code| program[code?].group) {
            // Any other use tells the user more than a shared variable does.
            let is_vague = matches!(self.escapes[group], Some((Escape::Mixed, _)));
            if self.representations[group] == Representation::Unboxed || is_vague {
                self.representations[group] = Representation::Escapes;
                self.escapes[group] = Some((how, own));
            }
        }
    }

    fn find_escapes(&mut self, program: &Program, own: Code, cfg: &Cfg) {
        let at = (program, own);
        for cont in cfg.order().iter().map(|&cont| &program[own][cont]) {
            for binding in &cont.bindings {
                let (expected, how) = match binding.op {
                    Op::Slot(code, _) | Op::Sibling(code, _) => (Some(code), Escape::Mixed),
                    Op::Closures(_) | Op::Environment | Op::MakeThunk(_) | Op::InitThunk => {
                        (None, Escape::Captured)
                    }
                    op if matches!(op.effects(), Effects::Pure | Effects::Reads) => {
                        (None, Escape::Inspected)
                    }
                    _ => (None, Escape::Stored),
                };
                binding.args.iter().for_each(|&arg| self.meet(at, arg, expected, how));
            }
            let how = match &cont.terminator {
                Terminator::Apply(apply) if let Callee::Direct(callee, closure) = apply.callee => {
                    closure.iter().for_each(|&it| self.meet(at, it, Some(callee), Escape::Mixed));
                    let params = &program[callee][Cont::ENTRY].params;
                    for (&arg, &param) in apply.args.iter().zip(params) {
                        let expected = self.holders.get(&(callee, param)).copied();
                        self.meet(at, arg, expected, Escape::PassedToKnown);
                    }
                    let extra = apply.unwind.iter().flat_map(|unwind| &unwind.extra);
                    extra.for_each(|&it| self.meet(at, it, None, Escape::Mixed));
                    continue;
                }
                Terminator::Apply(_) => Escape::PassedToUnknown,
                Terminator::Return(_) => Escape::Returned,
                Terminator::Raise(..) => Escape::Raised,
                Terminator::Jump(_) => Escape::Mixed,
                _ => Escape::Inspected,
            };
            cont.terminator.for_each_operand(|&operand| self.meet(at, operand, None, how));
        }
    }
}

/// Replaces each holder of `code` that has `kinds` by that many words.
fn rewrite(
    program: &mut Program,
    code: Code,
    cfg: &Cfg,
    kinds: &FxHashMap<(Code, Var), Vec<Kind>>,
) {
    let function = &mut program[code];
    let mut words: FxHashMap<Var, Simples> = FxHashMap::default();
    let closure = function.closure.take_if(|&mut closure| kinds.contains_key(&(code, closure)));
    for param in std::mem::take(&mut function[Cont::ENTRY].params).into_iter().chain(closure) {
        let params: Vec<Var> = match kinds.get(&(code, param)) {
            Some(kinds) => kinds.iter().map(|&kind| function.temporary(kind)).collect(),
            None => vec![param],
        };
        words.extend(
            (params != [param]).then(|| (param, params.iter().map(|&var| var.into()).collect())),
        );
        function[Cont::ENTRY].params.extend(params);
    }
    if !words.is_empty() {
        function.group = None;
        let groups: Vec<_> =
            function[Cont::ENTRY].params.iter().map(|&param| [function[param].kind]).collect();
        let results = program[program[code].signature].results().to_vec();
        program[code].signature = program.signature(Signature::new(groups, results));
    }
    rewrite_body(&mut program[code], cfg, words, |var| kinds.contains_key(&(code, var)));
}

/// `words` stand for each holder, and one word for each slot that is read from a holder.
fn rewrite_body(
    function: &mut Function,
    cfg: &Cfg,
    mut words: FxHashMap<Var, Simples>,
    is_holder: impl Fn(Var) -> bool,
) {
    let expand = |words: &FxHashMap<Var, Simples>, operands: &[Simple]| -> Simples {
        let each = |&operand: &Simple| {
            operand
                .as_var()
                .and_then(|var| words.get(&var).cloned())
                .unwrap_or(Simples::from_slice(&[operand]))
        };
        operands.iter().flat_map(each).collect()
    };
    for &cont in cfg.order() {
        function[cont].bindings.retain_mut(|binding| {
            let reads_holder =
                binding.args.first().and_then(|arg| arg.as_var()).is_some_and(&is_holder);
            binding.args = expand(&words, &binding.args);
            let stand_ins = match binding.op {
                Op::Slot(_, slot) if reads_holder => {
                    Simples::from_slice(&[binding.args[slot as usize]])
                }
                _ if is_holder(binding.var) => std::mem::take(&mut binding.args),
                _ => return true,
            };
            words.insert(binding.var, stand_ins);
            false
        });
        let terminator = &mut function[cont].terminator;
        if let Terminator::Apply(apply) = terminator
            && let Callee::Direct(_, closure) = &mut apply.callee
        {
            apply.args.extend(closure.take_if(|closure| closure.as_var().is_some_and(&is_holder)));
            apply.args = expand(&words, &apply.args);
        }
        terminator.for_each_operand_mut(|operand| *operand = expand(&words, &[*operand])[0]);
    }
}
