//! Passes the parts of a box, a small block or a variant to a continuation, in place of the whole.
//!
//! Parameters that are passed to one another form a web. A web is unboxed if all that enters it is
//! of a known form, and it is only taken apart. One of numbers that goes round a loop may also be
//! used whole outside the loop, where it is boxed again.

use midspan_base::{Boxed, Elements, Hint, IdMap, Kind, Literal, Mutability, Prim, Shape};
use midspan_flambda::{
    Binding, Cfg, Cont, Function, Op, Origin, Program, Simple, Simples, Static, Terminator, Var,
};
use rustc_hash::FxHashMap;

use super::Substitution;

const MAX_FIELDS: usize = 6;
/// A variant's parts: what `If` tests, whether it is an int, and its tag. The fields follow.
const AS_INT: usize = 0;
const IS_INT: usize = 1;
const TAG: usize = 2;
const FIELDS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Boxed(Boxed),
    Floats(usize),
    /// Ints, and blocks of up to this many fields.
    Variant(usize),
}

impl Form {
    fn join(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Variant(a), Self::Variant(b)) => Some(Self::Variant(a.max(b))),
            _ => (self == other).then_some(self),
        }
    }

    fn kinds(self) -> impl Iterator<Item = Kind> {
        match self {
            Self::Boxed(boxed) => std::iter::repeat_n(boxed.kind(), 1),
            Self::Floats(length) => std::iter::repeat_n(Kind::F64, length),
            Self::Variant(fields) => std::iter::repeat_n(Kind::Value, FIELDS + fields),
        }
    }

    /// The part that `binding` reads from its first operand.
    fn part(self, binding: &Binding) -> Option<usize> {
        match (self, binding.op, binding.args.get(1)) {
            (Self::Boxed(ours), Op::Prim(Prim::Unbox(theirs)), _) if ours == theirs => Some(0),
            (
                Self::Floats(length),
                Op::Prim(Prim::Get(Elements::Floats, _)),
                Some(&Simple::Literal(Literal::Int(at))),
            ) => usize::try_from(at).ok().filter(|&at| at < length),
            (Self::Variant(_), Op::Prim(Prim::Is(Shape::Int)), _) => Some(IS_INT),
            (Self::Variant(_), Op::Prim(Prim::Tag), _) => Some(TAG),
            (Self::Variant(fields), Op::Prim(Prim::Field(at, _)), _) if (at as usize) < fields => {
                Some(FIELDS + at as usize)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Web {
    form: Option<Form>,
    is_mixed: bool,
    allocates: bool,
    has_local: bool,
    /// The depth of its deepest loop header, and of the deepest place that uses it whole.
    loop_depth: u32,
    escape_depth: Option<u32>,
}

struct Webs<'a> {
    program: &'a Program,
    /// The parameters whose form is known, as disjoint sets.
    parents: IdMap<Var, Option<Var>>,
    webs: FxHashMap<Var, Web>,
    allocations: FxHashMap<Var, Binding>,
}

pub(super) fn unbox(program: &Program, function: &mut Function, cfg: &Cfg) -> bool {
    let conts = || cfg.order().iter().map(|&cont| &function[cont]);
    let jumps = conts().filter_map(|cont| {
        if let Terminator::Jump(jump) = &cont.terminator { Some(jump) } else { None }
    });
    let flows = jumps.flat_map(|jump| {
        jump.args.iter().zip(&function[jump.to].params).map(|(&arg, &param)| (arg, param, jump.to))
    });
    let flows: Vec<_> =
        flows.filter(|&(_, param, _)| function[param].kind == Kind::Value).collect();
    if flows.is_empty() {
        return false;
    }
    let is_small = |binding: &&Binding| {
        binding.args.len() <= MAX_FIELDS
            && matches!(
                binding.op,
                Op::Prim(
                    Prim::Box(_)
                        | Prim::MakeBlock(_, Mutability::Immutable)
                        | Prim::MakeFloats(Mutability::Immutable)
                )
            )
    };
    let allocations = conts()
        .flat_map(|cont| &cont.bindings)
        .filter(is_small)
        .map(|it| (it.var, it.clone()))
        .collect();
    let mut webs = Webs {
        program,
        parents: IdMap::filled(function.vars.len(), None),
        webs: FxHashMap::default(),
        allocations,
    };
    if !flows
        .iter()
        .any(|(arg, ..)| arg.as_var().is_some_and(|var| webs.allocations.contains_key(&var)))
    {
        return false;
    }
    webs.gather(function, cfg, &flows);
    webs.find_escapes(function, cfg);
    webs.webs.retain(|_, web| {
        let can_rebox = !web.has_local && !matches!(web.form, Some(Form::Variant(_)));
        web.allocates
            && !web.is_mixed
            && web.escape_depth.is_none_or(|depth| can_rebox && depth < web.loop_depth)
    });
    let any = !webs.webs.is_empty();
    if any {
        webs.rewrite(function, cfg);
    }
    any
}

impl Webs<'_> {
    /// The form of a value that is not one of the parameters.
    fn form(&self, function: &Function, value: Simple) -> Option<Form> {
        match value {
            Simple::Literal(_) => Some(Form::Variant(0)),
            Simple::Symbol(symbol) => match &self.program[symbol] {
                Static::Block(_, fields) if fields.len() <= MAX_FIELDS => {
                    Some(Form::Variant(fields.len()))
                }
                Static::Floats(all) if all.len() <= MAX_FIELDS => Some(Form::Floats(all.len())),
                Static::Boxed(boxed, _) => Some(Form::Boxed(*boxed)),
                _ => None,
            },
            Simple::Var(var) => match (
                self.allocations.get(&var).map(|it| (it.op, it.args.len())),
                function[var].hint,
            ) {
                (Some((Op::Prim(Prim::Box(boxed)), _)), _) | (None, Hint::Boxed(boxed)) => {
                    Some(Form::Boxed(boxed))
                }
                (Some((Op::Prim(Prim::MakeFloats(_)), length)), _) => Some(Form::Floats(length)),
                (Some((_, fields)), _) => Some(Form::Variant(fields)),
                _ => None,
            },
        }
    }

    fn find(&mut self, value: Simple) -> Option<Var> {
        let mut var = value.as_var()?;
        loop {
            let parent = (*self.parents.get(var)?)?;
            if parent == var {
                return Some(var);
            }
            (self.parents[var], var) = (self.parents[parent], parent);
        }
    }

    fn web(&mut self, value: Simple) -> Option<&mut Web> {
        let root = self.find(value)?;
        self.webs.get_mut(&root)
    }

    fn gather(&mut self, function: &Function, cfg: &Cfg, flows: &[(Simple, Var, Cont)]) {
        flows.iter().for_each(|&(_, param, _)| self.parents[param] = Some(param));
        let mut onward: FxHashMap<Var, Vec<Var>> = FxHashMap::default();
        let mut unknown = Vec::new();
        for &(arg, param, _) in flows {
            match self.find(arg) {
                Some(from) => onward.entry(from).or_default().push(param),
                None => unknown.extend(self.form(function, arg).is_none().then_some(param)),
            }
        }
        while let Some(param) = unknown.pop() {
            // Its hint may still tell its form to the parameters after it.
            if self.parents[param].take().is_some() && self.form(function, param.into()).is_none() {
                unknown.extend(onward.remove(&param).into_iter().flatten());
            }
        }
        for &(arg, param, _) in flows {
            if let Some((from, to)) = self.find(arg).zip(self.find(param.into())) {
                self.parents[from.max(to)] = Some(from.min(to));
            }
        }
        for &(arg, param, to) in flows {
            let Some(root) = self.find(param.into()) else { continue };
            let entering = if self.find(arg).is_some() { None } else { self.form(function, arg) };
            let made = arg.as_var().and_then(|var| self.allocations.get(&var));
            let web = self.webs.entry(root).or_default();
            web.loop_depth =
                web.loop_depth.max(if cfg.is_loop_header(to) { cfg.loop_depth(to) } else { 0 });
            web.allocates |= made.is_some();
            web.has_local |= made.is_some_and(|binding| binding.region.is_some());
            if let Some(form) = entering {
                let joined = web.form.unwrap_or(form).join(form);
                (web.form, web.is_mixed) = (joined.or(web.form), web.is_mixed || joined.is_none());
            }
        }
    }

    fn find_escapes(&mut self, function: &Function, cfg: &Cfg) {
        for &id in cfg.order() {
            let escape = |this: &mut Self, value: Simple, is_read: &dyn Fn(Form) -> bool| {
                if let Some(web) = this.web(value).filter(|web| !web.form.is_some_and(is_read)) {
                    web.escape_depth = web.escape_depth.max(Some(cfg.loop_depth(id)));
                }
            };
            for binding in &function[id].bindings {
                for (at, &arg) in binding.args.iter().enumerate() {
                    escape(self, arg, &|form| at == 0 && form.part(binding).is_some());
                }
            }
            match &function[id].terminator {
                Terminator::Jump(jump) => {
                    for (&arg, &param) in jump.args.iter().zip(&function[jump.to].params) {
                        let stays = self.parents[param].is_some();
                        escape(self, arg, &|_| stays);
                    }
                }
                other => {
                    let tests = matches!(other, Terminator::If(..) | Terminator::Switch(_));
                    other.for_each_operand(|&it| {
                        escape(self, it, &|form| tests && matches!(form, Form::Variant(_)))
                    });
                }
            }
        }
    }

    fn rewrite(&mut self, function: &mut Function, cfg: &Cfg) {
        let mut parts: FxHashMap<Var, (Form, Simples)> = FxHashMap::default();
        let originals: IdMap<Cont, _> =
            function.conts.iter().map(|(_, cont)| cont.params.clone()).collect();
        for &id in cfg.order() {
            function[id].params.clear();
            let mut reboxed = Vec::new();
            for &param in &originals[id] {
                let Some(&mut Web { form: Some(form), escape_depth, .. }) = self.web(param.into())
                else {
                    function[id].params.push(param);
                    continue;
                };
                let args: Simples =
                    form.kinds().map(|kind| function.temporary(kind).into()).collect();
                function[id].params.extend(args.iter().filter_map(|part| part.as_var()));
                if escape_depth.is_some() {
                    let prim = if let Form::Boxed(boxed) = form {
                        Prim::Box(boxed)
                    } else {
                        Prim::MakeFloats(Mutability::Immutable)
                    };
                    reboxed.push(Binding {
                        var: param,
                        op: Op::Prim(prim),
                        args: args.clone(),
                        region: None,
                        origin: Origin::NONE,
                    });
                }
                parts.insert(param, (form, args));
            }
            function[id].bindings.splice(..0, reboxed);
        }
        let mut substitution = Substitution::new(function);
        for &id in cfg.order() {
            let parts_of = |value: &Simple| parts.get(&value.as_var()?);
            function[id].bindings.retain(|binding| {
                let read = binding
                    .args
                    .first()
                    .and_then(parts_of)
                    .and_then(|(form, parts)| Some(parts[form.part(binding)?]));
                substitution.0[binding.var] = read;
                read.is_none()
            });
            let mut terminator =
                std::mem::replace(&mut function[id].terminator, Terminator::Return(Simples::new()));
            if let Terminator::Jump(jump) = &mut terminator {
                for (arg, param) in
                    std::mem::take(&mut jump.args).into_iter().zip(&originals[jump.to])
                {
                    match (parts.get(param), parts_of(&arg)) {
                        (None, _) => jump.args.push(arg),
                        (Some(_), Some((_, parts))) => jump.args.extend_from_slice(parts),
                        (Some(&(form, _)), None) => {
                            jump.args.extend(self.take_apart(function, id, arg, form))
                        }
                    }
                }
            } else if matches!(terminator, Terminator::If(..) | Terminator::Switch(_)) {
                terminator.for_each_operand_mut(|tested| {
                    if let Some((Form::Variant(_), parts)) = parts_of(tested) {
                        *tested = parts[AS_INT];
                    }
                });
            }
            function[id].terminator = terminator;
        }
        substitution.apply(function, cfg);
    }

    /// The parts of `value`, which enters a web of `form` at the end of `cont`.
    fn take_apart(
        &self,
        function: &mut Function,
        cont: Cont,
        value: Simple,
        form: Form,
    ) -> Simples {
        let made = value.as_var().and_then(|var| self.allocations.get(&var));
        let data =
            if let Simple::Symbol(symbol) = value { Some(&self.program[symbol]) } else { None };
        let block = |tag: u16, fields: &[Simple]| {
            [&[Simple::int(1), Simple::UNIT, Simple::int(tag.into())], fields].concat().into()
        };
        let mut parts: Simples = match (made, data, form) {
            (Some(Binding { op: Op::Prim(Prim::MakeBlock(tag, _)), args, .. }), ..) => {
                block(tag.0, args)
            }
            (Some(binding), ..) => binding.args.clone(),
            (_, Some(Static::Block(tag, fields)), _) => block(tag.0, fields),
            (_, Some(Static::Floats(all)), _) => {
                all.iter().map(|&bits| Simple::Literal(Literal::F64(bits))).collect()
            }
            (.., Form::Boxed(boxed)) => {
                let (var, args) = (function.temporary(boxed.kind()), Simples::from_slice(&[value]));
                function[cont].bindings.push(Binding {
                    var,
                    op: Op::Prim(Prim::Unbox(boxed)),
                    args,
                    region: None,
                    origin: Origin::NONE,
                });
                Simples::from_slice(&[var.into()])
            }
            _ => Simples::from_slice(&[value, Simple::int(1)]),
        };
        parts.resize(form.kinds().count(), Simple::UNIT);
        parts
    }
}
