//! The functions that are run: one trusted instance for each function that can be reached and each
//! list of its generic arguments. Every type here is normal, and has all its lifetimes erased.

mod calls;
mod constants;
mod intrinsics;
mod types;

use std::iter::successors;
use std::rc::Rc;

use midspan::Span;
use midspan::borrows::{
    self as ir, Builder, FunctionId, Lifetime, Operand, Role, Rvalue, Statement, Type,
};
use midspan::lambda::Mutability;
use rustc_hash::FxHashMap;

use super::{Call, Lowering, Purpose, data, unit};
use crate::declare::ParamKind;
use crate::ids::{ClosureId, FnId};
use crate::items::{Items, KnownFn, Origin, Owner, Parent};
use crate::solve::{Callee, Mode, Solver};
use crate::types::{Calling, Head, MAX_SIZE, Region, Ty};
use crate::{Result, error, unsupported};

/// How often a function may lead to a new instance of itself, as with rustc's `recursion_limit`.
const MAX_RECURSION: usize = 128;
const MAX_INSTANCES: usize = 200_000;

/// What a function of the IR does.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Work {
    Function(FnId, Rc<[Ty]>),
    /// Gives a reference to the value of this constant of this type, which is computed once.
    Stored(FnId, Rc<[Ty]>, Ty),
    /// The code of the closure of this type.
    Closure(ClosureId, Ty),
    /// Calls the only value of the first type, as a pointer of the second type does.
    Wrapper(Ty, Ty),
}

struct Instance {
    work: Work,
    function: FunctionId,
    /// The instance that first needed it.
    user: Option<Rc<Instance>>,
    /// The nearest use in the user's file, where errors in the library's code are reported.
    blame: Span,
}

pub(super) struct Instances<'a, 's> {
    items: &'a Items<'s>,
    pub(super) solver: Solver<'a, 's>,
    functions: FxHashMap<Work, FunctionId>,
    /// The last is lowered first, so that endless recursion soon reaches its limit.
    pending: Vec<Rc<Instance>>,
    current: Option<Rc<Instance>>,
    /// The generic arguments of the current instance, and what its types are with them.
    args: Rc<[Ty]>,
    resolved: FxHashMap<Ty, Ty>,
    normal: FxHashMap<Ty, Ty>,
    types: FxHashMap<Ty, Type>,
    callees: FxHashMap<(FnId, Vec<Ty>), Option<FunctionId>>,
    scalars: FxHashMap<(FnId, Vec<Ty>), Option<i128>>,
}

/// Lowers all that `main` can reach, and returns `main`. Without one, it starts from each function
/// of the user that is not generic.
pub(super) fn all(items: &Items, builder: &mut Builder) -> Result<Option<FunctionId>> {
    let mut instances = Instances::new(items)?;
    let main = items.main().map(|main| instances.entry(builder, main)).transpose()?;
    for (id, function) in items.functions.iter().filter(|_| main.is_none()) {
        if function.site.origin == Origin::User && function.has_body() && !function.is_constant() {
            instances.root(builder, id)?;
        }
    }
    instances.pending.reverse();
    while let Some(instance) = instances.pending.pop() {
        instances.lower(builder, instance)?;
    }
    Ok(main)
}

impl<'a, 's> Instances<'a, 's> {
    fn new(items: &'a Items<'s>) -> Result<Self> {
        let solver = Solver::new(items, None, Mode::Revealing)?;
        let (functions, pending, current, args, resolved) = Default::default();
        let (normal, types, callees, scalars) = Default::default();
        Ok(Self {
            items,
            solver,
            functions,
            pending,
            current,
            args,
            resolved,
            normal,
            types,

            callees,
            scalars,
        })
    }

    /// The only instance of `id`, unless it is generic over more than lifetimes.
    fn root(&mut self, builder: &mut Builder, id: FnId) -> Result<Option<FunctionId>> {
        let params = &self.items.generics(Owner::Function(id))?.params;
        if params.iter().any(|param| param.kind != ParamKind::Lifetime) {
            return Ok(None);
        }
        let args = params.iter().map(|_| Region::Erased.into()).collect();
        self.function(builder, Work::Function(id, args), self.items.functions[id].span).map(Some)
    }

    /// The function that a run starts with. It reports the error if `main` returns one.
    fn entry(&mut self, builder: &mut Builder, main: FnId) -> Result<FunctionId> {
        let (span, signature) = (self.items.functions[main].span, self.items.signature(main)?);
        let Some(function) = self.root(builder, main)?.filter(|_| signature.params.is_empty())
        else {
            return error("`main` takes no arguments and no generic parameters", span);
        };
        let result = self.normalise(&signature.result.erased(), span)?;
        if result == Ty::unit() || result.head == Head::Never {
            return Ok(function);
        }
        let report = self.items.known_function(KnownFn::Report);
        if self.items.signature(report)?.params[0].head != result.head {
            return error("`main` must return `()` or a `Result`", span);
        }
        let entry = builder.function("start", ir::Signature::new([], Type::unit()), span);
        builder.role(entry, Role::Trusted);
        let (ty, mut out) = (self.ty(builder, &result, span)?, builder.body(entry, span));
        let outcome = out.local(out.current(), ty, span);
        out.push(Statement::Call(outcome.clone(), function, Vec::new(), Vec::new()), span);
        let call = Call { to: out.result(), operands: vec![Operand::Move(outcome)], span };
        self.call(&mut out, report, result.args.to_vec(), call)?;
        Ok(entry)
    }

    /// `span`, or else the nearest position in the user's file.
    fn blame(&self, span: Span) -> Span {
        span.or(self.current.as_ref().map_or(Span::NONE, |instance| instance.blame))
    }

    /// The function that does `work`, which is lowered later if it is new.
    fn function(&mut self, builder: &mut Builder, work: Work, span: Span) -> Result<FunctionId> {
        if let Some(&function) = self.functions.get(&work) {
            return Ok(function);
        }
        let blame = self.blame(span);
        self.check_growth(&work, blame)?;
        let (name, at, mut types) = self.describe(&work, blame)?;
        let result = types.pop().unwrap_or_else(Ty::unit);
        let params = types.iter().map(|ty| self.ty(builder, ty, blame));
        let params = params.collect::<Result<Vec<_>>>()?;
        let mut result = self.ty(builder, &result, blame)?;
        if let (Work::Stored(..), Type::Ref(lifetime, ..)) = (&work, &mut result) {
            *lifetime = Lifetime::Static;
        }
        let function = builder.function(&*name, ir::Signature::new(params, result), at);
        builder.role(function, Role::Trusted);
        self.functions.insert(work.clone(), function);
        self.pending.push(Instance { work, function, user: self.current.clone(), blame }.into());
        Ok(function)
    }

    fn check_growth(&self, work: &Work, span: Span) -> Result<()> {
        if self.functions.len() >= MAX_INSTANCES {
            return unsupported("more than 200,000 instances of functions", span);
        }
        let Work::Function(id, args) = work else { return Ok(()) };
        // There are few small types, so only large arguments can be part of an endless series.
        if args.iter().all(|arg| (arg.size as usize) < MAX_RECURSION / 2) {
            return Ok(());
        }
        let users = successors(self.current.as_deref(), |instance| instance.user.as_deref());
        let depth = users.filter(|it| matches!(it.work, Work::Function(own, _) if own == *id));
        if depth.count() >= MAX_RECURSION || args.iter().any(|arg| arg.size > MAX_SIZE) {
            let name = &self.items.functions[*id].name;
            return error(format!("`{name}` is instantiated with ever larger types"), span);
        }
        Ok(())
    }

    /// The name of the function for `work`, its position, and the types of its parameters and result.
    fn describe(&mut self, work: &Work, span: Span) -> Result<(String, Span, Vec<Ty>)> {
        Ok(match work {
            Work::Function(id, args) => {
                let signature = self.items.signature(*id)?;
                let types = signature.params.iter().chain([&signature.result]);
                let types = types.map(|ty| self.normalise(&ty.substitute(args), span));
                let types = types.collect::<Result<_>>()?;
                (self.name(*id, args)?, self.items.functions[*id].span, types)
            }
            Work::Closure(id, ty) => {
                let closure = data::closure(self.items, *id);
                let receiver = match closure.calling {
                    Calling::Fn => ty.clone().reference(Mutability::Immutable),
                    Calling::FnMut => ty.clone().reference(Mutability::Mutable),
                    Calling::FnOnce => ty.clone(),
                };
                let types = [&receiver].into_iter().chain(&ty.args[0].args).chain([&ty.args[1]]);
                let name = format!("{}::closure", self.items.functions[closure.owner].name);
                (name, closure.span, types.cloned().collect())
            }
            Work::Stored(id, _, ty) => {
                let name = format!("&{}", self.items.functions[*id].name);
                (name, span, vec![ty.clone().reference(Mutability::Immutable)])
            }
            Work::Wrapper(_, pointer) => ("pointer".into(), span, pointer.args.to_vec()),
        })
    }

    /// The name in the source, after the type of its `impl`, and before its own generic arguments.
    fn name(&self, id: FnId, args: &[Ty]) -> Result<String> {
        let (function, generics) =
            (&self.items.functions[id], self.items.generics(Owner::Function(id))?);
        let mut name = match function.parent {
            Parent::Free => String::new(),
            Parent::Impl(of) => self.show(&self.items.header(of)?.ty.substitute(args)) + "::",
            Parent::Trait(_) => self.show(&args[0]) + "::",
        };
        name += &function.name;
        let own =
            args[generics.inherited..].iter().filter(|it| !matches!(it.head, Head::Region(_)));
        let own: Vec<_> = own.map(|arg| self.show(arg)).collect();
        Ok(if own.is_empty() { name } else { format!("{name}<{}>", own.join(", ")) })
    }

    fn lower(&mut self, builder: &mut Builder, instance: Rc<Instance>) -> Result<()> {
        let (items, function, span) = (self.items, instance.function, instance.blame);
        self.current = Some(instance.clone());
        self.resolved = FxHashMap::default();
        match &instance.work {
            Work::Function(id, args) => {
                self.args = args.clone();
                let tree = items.body(*id)?;
                let out = builder.body(function, tree.code.end);
                Lowering::new(items, Purpose::Run(self), &tree, out).function(*id)
            }
            Work::Closure(id, ty) => {
                self.args = ty.args[2].args.iter().cloned().collect();
                let tree = items.body(data::closure(self.items, *id).owner)?;
                let out = builder.body(function, tree.closures[id].end);
                Lowering::new(items, Purpose::Run(self), &tree, out).closure(*id).map(drop)
            }
            Work::Stored(id, args, ty) => {
                builder.constant(function);
                let (ty, mut out) = (self.ty(builder, ty, span)?, builder.body(function, span));
                let to = out.local(out.current(), ty, span);
                let promoted = Rvalue::Promote(Operand::Move(to.clone()));
                self.call(&mut out, *id, args.to_vec(), Call { to, operands: Vec::new(), span })?;
                out.push(Statement::Assign(out.result(), promoted), span);
                Ok(())
            }
            Work::Wrapper(callee, _) => {
                let (ty, mut out) = (self.ty(builder, callee, span)?, builder.body(function, span));
                let receiver = out.local(out.current(), ty, span);
                out.push(Statement::Assign(receiver.clone(), unit()), span);
                let operands = out.params().into_iter().map(Operand::Move).collect();
                let call = Call { to: out.result(), operands, span };
                self.apply(&mut out, receiver, callee, call)
            }
        }
    }

    /// The function that a call of `id` runs, unless it is the `clone` that no `impl` gives.
    fn callee(
        &mut self,
        builder: &mut Builder,
        id: FnId,
        args: Vec<Ty>,
        span: Span,
    ) -> Result<Option<FunctionId>> {
        let key = (id, args);
        if let Some(&known) = self.callees.get(&key) {
            return Ok(known);
        }
        let function = match self.solver.callee(id, &key.1, self.blame(span))? {
            Callee::Function(id, args) => {
                let args =
                    args.iter().map(|arg| self.normalise(arg, span)).collect::<Result<_>>()?;
                Some(self.function(builder, Work::Function(id, args), span)?)
            }
            Callee::Clone => None,
        };
        self.callees.insert(key, function);
        Ok(function)
    }
}
