//! Unboxes continuation parameters: passes the parts of a box, a small block or a variant, instead
//! of the whole object.
//!
//! Parameters that are passed to one another form a *web*, which is unboxed as a whole or not at
//! all. A web is unboxed if every value that enters it has a known form, and its values are only
//! ever taken apart. There is one exception. A web of numbers that goes round a loop may also be
//! used whole outside the loop, where it is boxed again.

use midspan_base::{Elements, Hint, IdMap, Kind, Literal, Prim, Shape};
use midspan_flambda::{
    Binding, Cfg, Cont, Function, Op, Program, Simple, Simples, Static, Terminator, Var,
};
use rustc_hash::FxHashMap;

use super::Substitution;
use crate::parts::Parts;

const MAX_FIELDS: usize = 6;
/// A variant's parts: what `If` tests, whether it is an int, and its tag. The fields follow.
const AS_INT: usize = 0;
const IS_INT: usize = 1;
const TAG: usize = 2;
const FIELDS: usize = 3;

/// What all the values of a web are.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// One sort of box or float record, which can be made again from its parts.
    Numbers(Parts),
    /// Ints, and blocks of any tag and up to this many fields.
    Variant(usize),
}

impl From<Parts> for Form {
    fn from(parts: Parts) -> Self {
        match parts {
            Parts::Block(_, fields) => Self::Variant(fields),
            Parts::Boxed(_) | Parts::Floats(_) => Self::Numbers(parts),
        }
    }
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
            Self::Numbers(parts) => parts.kinds(),
            Self::Variant(fields) => std::iter::repeat_n(Kind::Value, FIELDS + fields),
        }
    }

    /// The part that `binding` reads from its first operand.
    fn part(self, binding: &Binding) -> Option<usize> {
        match (self, binding.op, binding.args.get(1)) {
            (Self::Numbers(Parts::Boxed(ours)), Op::Prim(Prim::Unbox(theirs)), _)
                if ours == theirs =>
            {
                Some(0)
            }
            (
                Self::Numbers(Parts::Floats(length)),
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

/// What is known of all that enters a web, and of its uses.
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

impl Web {
    fn pays(&self) -> bool {
        let can_rebox = !self.has_local && !matches!(self.form, Some(Form::Variant(_)));
        self.allocates
            && !self.is_mixed
            && self.escape_depth.is_none_or(|depth| can_rebox && depth < self.loop_depth)
    }
}

struct Webs<'a> {
    program: &'a Program,
    /// The parameters whose form is known, as disjoint sets.
    parents: IdMap<Var, Option<Var>>,
    webs: FxHashMap<Var, Web>,
    allocations: FxHashMap<Var, Binding>,
}

/// An argument of a jump, the value parameter that receives it, and that parameter's continuation.
type Flow = (Simple, Var, Cont);

/// The form of each parameter that is unboxed, and the parameters that replace it.
type Replaced = FxHashMap<Var, (Form, Simples)>;

/// True if any web was unboxed.
pub(super) fn unbox(program: &Program, function: &mut Function, cfg: &Cfg) -> bool {
    let flows = flows(function, cfg);
    if flows.is_empty() {
        return false;
    }
    let bindings = cfg.order().iter().flat_map(|&cont| &function[cont].bindings);
    let allocations: FxHashMap<_, _> = bindings
        .filter(|binding| Parts::made_by(binding).is_some_and(is_small))
        .map(|binding| (binding.var, binding.clone()))
        .collect();
    if !flows.iter().filter_map(|(arg, ..)| arg.as_var()).any(|var| allocations.contains_key(&var))
    {
        return false;
    }
    let parents = IdMap::filled(function.vars.len(), None);
    let mut webs = Webs { program, parents, webs: FxHashMap::default(), allocations };
    webs.gather(function, cfg, &flows);
    webs.find_escapes(function, cfg);
    webs.webs.retain(|_, web| web.pays());
    let any = !webs.webs.is_empty();
    if any {
        webs.rewrite(function, cfg);
    }
    any
}

fn is_small(parts: Parts) -> bool {
    parts.kinds().len() <= MAX_FIELDS
}

fn flows(function: &Function, cfg: &Cfg) -> Vec<Flow> {
    let jumps = cfg.order().iter().filter_map(|&cont| match &function[cont].terminator {
        Terminator::Jump(jump) => Some(jump),
        _ => None,
    });
    let flows = jumps.flat_map(|jump| {
        jump.args.iter().zip(&function[jump.to].params).map(|(&arg, &param)| (arg, param, jump.to))
    });
    flows.filter(|&(_, param, _)| function[param].kind == Kind::Value).collect()
}

impl Webs<'_> {
    /// The form of a value that is not one of the parameters.
    fn form(&self, function: &Function, value: Simple) -> Option<Form> {
        let parts = match value {
            Simple::Literal(_) => return Some(Form::Variant(0)),
            Simple::Symbol(symbol) => Parts::of_static(&self.program[symbol]),
            Simple::Var(var) => match (self.allocations.get(&var), function[var].hint) {
                (Some(binding), _) => Parts::made_by(binding),
                (None, Hint::Boxed(boxed)) => Some(Parts::Boxed(boxed)),
                (None, _) => None,
            },
        };
        parts.filter(|&parts| is_small(parts)).map(Form::from)
    }

    /// The parameter that stands for the web of `value`, if it is in one.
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

    fn gather(&mut self, function: &Function, cfg: &Cfg, flows: &[Flow]) {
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

    /// Replaces each parameter of `cont` that is in a web by its parts.
    fn split_params(&mut self, function: &mut Function, cont: Cont, replaced: &mut Replaced) {
        let mut reboxed = Vec::new();
        for param in std::mem::take(&mut function[cont].params) {
            let Some(&mut Web { form: Some(form), escape_depth, .. }) = self.web(param.into())
            else {
                function[cont].params.push(param);
                continue;
            };
            let args: Simples = form.kinds().map(|kind| function.temporary(kind).into()).collect();
            function[cont].params.extend(args.iter().filter_map(|part| part.as_var()));
            if let (Form::Numbers(parts), Some(_)) = (form, escape_depth) {
                reboxed.push(Binding::plain(param, Op::Prim(parts.make()), args.clone()));
            }
            replaced.insert(param, (form, args));
        }
        function[cont].bindings.splice(..0, reboxed);
    }

    fn rewrite(&mut self, function: &mut Function, cfg: &Cfg) {
        let mut parts = Replaced::default();
        let originals: IdMap<Cont, _> =
            function.conts.iter().map(|(_, cont)| cont.params.clone()).collect();
        cfg.order().iter().for_each(|&cont| self.split_params(function, cont, &mut parts));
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
            (.., Form::Numbers(parts)) => parts.take_apart(function, cont, value),
            _ => Simples::from_slice(&[value, Simple::int(1)]),
        };
        parts.resize(form.kinds().count(), Simple::UNIT);
        parts
    }
}
