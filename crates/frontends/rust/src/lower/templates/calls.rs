//! Calls in templates. Each is a call of a function that is only declared.
//!
//! The declaration is for one list of erased generic arguments. Each lifetime in them becomes a
//! parameter, and proving the callee's predicates gives the bounds between those parameters. So
//! `Iterator::next` for `Iter<'_, T>` is declared as `fn<'a, 'b>(&'a mut Iter<'b, T>) -> Option<&'b T>`.

use std::rc::Rc;

use midspan::Span;
use midspan::borrows::{Body, Builder, FunctionId, Operand, Place, Role, Signature, Statement};
use midspan::lambda::Mutability;
use rustc_hash::FxHashMap;

use super::regions::{Numbering, Solution};
use super::{Template, bounded};
use crate::Result;
use crate::ids::FnId;
use crate::items::Owner;
use crate::lower::Call;
use crate::types::{Calling, Head, Holds, Predicate, Region, Ty};

/// What is called, and the types that it is called for. They have only the lifetimes that the user
/// wrote.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Callee(Form, Vec<Ty>);

/// Each variant's comment lists its types.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    /// The generic arguments.
    Function(FnId),
    /// A value with one of the `Fn` traits, and a tuple of its arguments.
    Apply(Calling),
    /// A name or a closure, and the pointer that it becomes.
    Reify,
    /// A type whose value borrows nothing.
    Conjure,
}

pub(super) struct Declared {
    function: FunctionId,
    /// The type of an extra, last argument. It ties the declaration to those lifetime parameters of
    /// the caller that its assumptions have brought in.
    witness: Option<Ty>,
}

/// A type that is invariant in `regions`.
fn witness(regions: impl Iterator<Item = Region>) -> Ty {
    let reference =
        |region: Region| Head::Ref(Mutability::Immutable).of([region.into(), Ty::unit()]);
    let all = Head::Tuple.of(regions.map(reference));
    Head::Pointer.of([all.clone(), all])
}

impl Template<'_, '_> {
    pub(in crate::lower) fn call(
        &mut self,
        out: &mut Body,
        id: FnId,
        args: Vec<Ty>,
        call: Call,
    ) -> Result<()> {
        self.emit(out, Callee(Form::Function(id), args), call)
    }

    /// Calls a value, which is the first operand or is borrowed by it.
    pub(in crate::lower) fn apply(
        &mut self,
        out: &mut Body,
        calling: Calling,
        callee: Ty,
        params: Ty,
        call: Call,
    ) -> Result<()> {
        self.emit(out, Callee(Form::Apply(calling), vec![callee, params]), call)
    }

    pub(in crate::lower) fn reify(
        &mut self,
        out: &mut Body,
        callee: Ty,
        pointer: Ty,
        call: Call,
    ) -> Result<()> {
        self.emit(out, Callee(Form::Reify, vec![callee, pointer]), call)
    }

    /// Stores a value of type `ty` that may have any lifetimes.
    pub(in crate::lower) fn conjure(
        &mut self,
        out: &mut Body,
        ty: &Ty,
        to: Place,
        span: Span,
    ) -> Result<()> {
        let call = Call { to, operands: Vec::new(), span };
        self.emit(out, Callee(Form::Conjure, vec![ty.erased()]), call)
    }

    fn emit(&mut self, out: &mut Body, callee: Callee, mut call: Call) -> Result<()> {
        let (has_params, span) = (callee.1.iter().any(|ty| ty.holds(Holds::Param)), call.span);
        let known = self.shared.functions.get(&callee).or(self.own.functions.get(&callee));
        let declared = match known {
            Some(declared) => declared.clone(),
            None => {
                let declared = Rc::new(self.declare(out.builder(), &callee, span)?);
                let is_own = has_params || declared.witness.is_some();
                self.declarations(is_own).functions.insert(callee, declared.clone());
                declared
            }
        };
        if let Some(witness) = &declared.witness {
            let ty = self.local_type(out.builder(), &witness.erased(), span)?;
            let local = out.local(out.current(), ty, span);
            self.conjure(out, witness, local.clone(), span)?;
            let pinned = self.annotation(out.builder(), witness, span)?;
            out.push(Statement::Ascribe(local.clone(), pinned), span);
            call.operands.push(Operand::Move(local));
        }
        out.push(Statement::Call(call.to, declared.function, Vec::new(), call.operands), span);
        Ok(())
    }

    fn declare(&mut self, out: &mut Builder, callee: &Callee, span: Span) -> Result<Declared> {
        let args: Vec<_> = callee.1.iter().map(|ty| self.fresh(ty)).collect();
        let (mut params, result) = self.elaborate(callee.0, &args, span)?;
        let (solution, mut numbering) =
            (Solution::new(self.regions.take_outlives()), Numbering::default());
        let mut rename = |ty: &Ty| {
            self.complete(ty).map_regions(&mut |region| numbering.slot(solution.find(region)))
        };
        params.iter_mut().for_each(|param| *param = rename(param));
        let result = rename(&result);
        let bounds = solution.bounds().into_iter();
        let bounds: Vec<_> = bounds.map(|(a, b)| (numbering.slot(a), numbering.slot(b))).collect();
        let mut callers = numbering.met.clone();
        callers.retain(|region| matches!(region, Region::Param(_)));
        let is_tied = !callers.is_empty();
        params.extend(is_tied.then(|| witness(callers.iter().map(|&it| numbering.slot(it)))));

        let params =
            params.iter().map(|ty| self.convert(out, ty, span)).collect::<Result<Vec<_>>>()?;
        let signature = Signature::new(params, self.convert(out, &result, span)?);
        let name = match callee.0 {
            Form::Function(id) => &self.items.functions[id].name,
            Form::Apply(_) => "call",
            Form::Reify => "pointer",
            Form::Conjure => "constant",
        };
        let function = out.function(name, bounds.into_iter().fold(signature, bounded), span);
        out.role(function, Role::Declared);
        Ok(Declared { function, witness: is_tied.then(|| witness(callers.into_iter())) })
    }

    /// The parameters and the result of a callee. The solver records what their lifetimes need.
    fn elaborate(&mut self, form: Form, args: &[Ty], span: Span) -> Result<(Vec<Ty>, Ty)> {
        Ok(match form {
            Form::Function(id) => {
                for predicate in self.items.predicates(Owner::Function(id))?.iter() {
                    self.regions.prove(&predicate.substitute(args), span)?;
                }
                let signature = self.items.signature(id)?;
                let mut normal = |ty: &Ty| self.regions.normal(&ty.substitute(args), span);
                let params = signature.params.iter().map(&mut normal).collect::<Result<_>>()?;
                (params, normal(&signature.result)?)
            }
            Form::Apply(calling) => {
                let (result, region) =
                    (self.output(calling, args, span)?, self.regions.slot().into());
                let receiver = match calling {
                    Calling::Fn => Head::Ref(Mutability::Immutable).of([region, args[0].clone()]),
                    Calling::FnMut => Head::Ref(Mutability::Mutable).of([region, args[0].clone()]),
                    Calling::FnOnce => args[0].clone(),
                };
                ([receiver].into_iter().chain(args[1].args.iter().cloned()).collect(), result)
            }
            Form::Reify => {
                self.tie_pointer(&args[0], &args[1], span)?;
                (vec![args[0].clone()], args[1].clone())
            }
            Form::Conjure => (Vec::new(), args[0].clone()),
        })
    }

    /// Proves that `args[0]` can be called with the tuple `args[1]`, and returns the result's type.
    fn output(&mut self, calling: Calling, args: &[Ty], span: Span) -> Result<Ty> {
        let bound = self.regions.bound(calling.known(), args);
        self.regions.prove(&Predicate::Implements(bound), span)?;
        self.regions.normal(&self.regions.result_of(args[0].clone(), args[1].clone()), span)
    }

    /// Relates the lifetimes of `pointer` to those of the `callee` that it is made from.
    fn tie_pointer(&mut self, callee: &Ty, pointer: &Ty, span: Span) -> Result<()> {
        let mut slots = FxHashMap::default();
        let mut open = |region| match region {
            Region::Bound(index) => *slots.entry(index).or_insert_with(|| self.regions.slot()),
            _ => region,
        };
        let mut parts: Vec<_> = pointer.args.iter().map(|ty| ty.map_regions(&mut open)).collect();
        let result = parts.pop().unwrap_or_else(Ty::unit);
        let found = self.output(Calling::FnOnce, &[callee.clone(), Head::Tuple.of(parts)], span)?;
        self.regions.unify(&result, &found, span)
    }
}
