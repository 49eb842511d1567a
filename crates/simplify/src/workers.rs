//! Workers: copies of a static function that take and give small objects as their parts.
//!
//! A worker's source makes the objects again, calls the function and takes its result apart. The
//! function is inlined there, so the usual folding removes the objects. A result is unboxed only if
//! the function makes no tail call, so that none is lost.

use midspan_base::{Boxed, Elements, Hint, Inline, Kind, Mutability, Prim, Signature, Tag};
use midspan_flambda::{
    Apply, Binding, Callee, Code, Cont, Continuation, Function, Op, Origin, Simple, Simples,
    Static, Terminator,
};

use crate::body::Body;
use crate::world::{CodeInfo, World, heading};

/// An immutable object that can travel as its parts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Parts {
    Boxed(Boxed),
    Floats(usize),
    Block(Tag, usize),
}

/// Which of a function's argument words and result a worker has as parts.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Plan {
    pub(crate) args: Box<[Option<Parts>]>,
    pub(crate) result: Option<Parts>,
}

impl Parts {
    /// The most words that an object travels as.
    pub(crate) const MAX: usize = 4;

    /// The object that `binding` makes on the heap, if it is such a one.
    pub(crate) fn made_by(binding: &Binding) -> Option<Self> {
        let count = Some(binding.args.len())
            .filter(|&count| count <= Self::MAX && binding.region.is_none())?;
        match binding.op {
            Op::Prim(Prim::Box(boxed)) => Some(Self::Boxed(boxed)),
            Op::Prim(Prim::MakeFloats(Mutability::Immutable)) => Some(Self::Floats(count)),
            Op::Prim(Prim::MakeBlock(tag, Mutability::Immutable)) => Some(Self::Block(tag, count)),
            _ => None,
        }
    }

    pub(crate) fn make(self) -> Prim {
        match self {
            Self::Boxed(boxed) => Prim::Box(boxed),
            Self::Floats(_) => Prim::MakeFloats(Mutability::Immutable),
            Self::Block(tag, _) => Prim::MakeBlock(tag, Mutability::Immutable),
        }
    }

    fn kinds(self) -> impl Iterator<Item = Kind> {
        match self {
            Self::Boxed(boxed) => std::iter::repeat_n(boxed.kind(), 1),
            Self::Floats(count) => std::iter::repeat_n(Kind::F64, count),
            Self::Block(_, count) => std::iter::repeat_n(Kind::Value, count),
        }
    }

    fn load(self, whole: Simple, index: u32) -> (Prim, Simples) {
        let only = Simples::from_slice(&[whole]);
        match self {
            Self::Boxed(boxed) => (Prim::Unbox(boxed), only),
            Self::Floats(_) => (
                Prim::Get(Elements::Floats, Mutability::Immutable),
                [whole, Simple::int(index.into())].into(),
            ),
            Self::Block(..) => (Prim::Field(index, Mutability::Immutable), only),
        }
    }
}

fn bind(function: &mut Function, cont: Cont, prim: Prim, args: Simples) -> Simple {
    let var = function.temporary(prim.result().0);
    function[cont].bindings.push(Binding {
        var,
        op: Op::Prim(prim),
        args,
        region: None,
        origin: Origin::NONE,
    });
    var.into()
}

impl World<'_> {
    /// The object that `code` makes for its result, if every way out of `body` gives such a one.
    pub(crate) fn fresh_result(&self, code: Code, body: &Body) -> Option<Parts> {
        let function = &body.function;
        let (mut found, mut is_made) = (None, false);
        for &id in body.cfg.order() {
            let result = match &function[id].terminator {
                Terminator::Return(results) if results.len() == 1 => results[0],
                Terminator::Return(_) => return None,
                Terminator::Apply(apply) if apply.returns.is_none() => return None,
                _ => continue,
            };
            let parts = match result {
                Simple::Var(var) => {
                    let is_alone = body.uses[var].count == 1;
                    let made = function[id]
                        .bindings
                        .last()
                        .filter(|it| it.var == var && is_alone)
                        .and_then(Parts::made_by);
                    let before = body.cfg.idom(id).map(|above| &function[above].terminator);
                    let recurs = matches!(before, Some(Terminator::Apply(apply)) if matches!(apply.callee, Callee::Direct(callee, _) if callee == code));
                    is_made |= made.is_some();
                    match (made, function[var].hint) {
                        (Some(parts), _) => parts,
                        (_, Hint::Boxed(boxed)) => Parts::Boxed(boxed),
                        _ if recurs && is_alone && function[id].params[..] == [var] => continue,
                        _ => return None,
                    }
                }
                Simple::Symbol(symbol) => match self.program[symbol] {
                    Static::Boxed(boxed, _) => Parts::Boxed(boxed),
                    _ => return None,
                },
                Simple::Literal(_) => return None,
            };
            if *found.get_or_insert(parts) != parts {
                return None;
            }
        }
        found.filter(|_| is_made)
    }

    /// The worker of the static function `code` for `plan`, if the budget has room for its `size`.
    pub(crate) fn worker(&mut self, code: Code, plan: Plan, size: usize) -> Option<Code> {
        let key = (code, plan);
        if let Some(&worker) = self.instances.workers.get(&key) {
            return Some(worker);
        }
        self.instances.spend(size)?;
        let (plan, closure) = (&key.1, self.static_closure(code).map(Simple::Symbol));
        let mut function =
            Function { group: None, inline: Inline::Auto, ..heading(&self.program[code]) };
        let whole = self.program[function.signature].clone();
        let mut args = Simples::new();
        for (&kind, &parts) in whole.words().iter().zip(&plan.args) {
            let kinds: Vec<_> = parts.map_or_else(|| vec![kind], |parts| parts.kinds().collect());
            let words: Simples =
                kinds.into_iter().map(|kind| function.temporary(kind).into()).collect();
            function[Cont::ENTRY].params.extend(words.iter().filter_map(|word| word.as_var()));
            args.push(match parts {
                Some(parts) => bind(&mut function, Cont::ENTRY, parts.make(), words),
                None => words[0],
            });
        }
        let returns = plan.result.map(|parts| {
            let result = function.temporary(Kind::Value);
            let cont = function.conts.alloc(Continuation::new([result]));
            let loads = (0..).zip(parts.kinds()).map(|(index, _)| parts.load(result.into(), index));
            let results = loads.map(|(prim, args)| bind(&mut function, cont, prim, args)).collect();
            function[cont].terminator = Terminator::Return(results);
            cont
        });
        let (callee, signature, origin) =
            (Callee::Direct(code, closure), function.signature, function.origin);
        let call = Apply {
            callee,
            signature,
            args,
            returns,
            unwind: None,
            region: None,
            inline: Inline::Auto,
            origin,
        };
        function[Cont::ENTRY].terminator = Terminator::Apply(Box::new(call));
        let params = function[Cont::ENTRY].params.iter().map(|&param| [function[param].kind]);
        let results =
            plan.result.map_or_else(|| whole.results().to_vec(), |parts| parts.kinds().collect());
        function.signature = self.program.signature(Signature::new(params, results));
        let worker = self.add_code(function, CodeInfo::new);
        self.codes[worker].works_for = Some(code);
        self.instances.workers.insert(key, worker);
        Some(worker)
    }
}
