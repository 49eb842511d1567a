//! Paths as values, and calls.

use midspan::Span;
use midspan::borrows::Borrow;

use super::{Checker, Hint, without_parens};
use crate::declare::Named;
use crate::ids::FnId;
use crate::items::{Field, Form, KnownFn, Owner};
use crate::parse::name;
use crate::solve::Class;
use crate::tree::{Expr, Kind};
use crate::types::{Calling, Head, Predicate, Ty};
use crate::{Result, error};

pub(super) enum Argument<'e> {
    Written(&'e syn::Expr),
    /// One that is still to be coerced.
    Checked(Expr),
    /// One that has the type of its parameter.
    Ready(Expr),
}

impl Checker<'_, '_> {
    pub(super) fn path(&mut self, it: &syn::ExprPath) -> Result<Expr> {
        let span = self.of(it);
        let lone = it.path.get_ident().filter(|_| it.qself.is_none());
        if let Some(var) = lone.and_then(|lone| self.lookup(&name(lone))) {
            return Ok(self.var(var, span));
        }
        let named = self.inside.value(it.qself.as_ref(), &it.path)?;
        self.named(named, span)
    }

    /// The value of something that is not a variable.
    pub(super) fn named(&mut self, named: Named, span: Span) -> Result<Expr> {
        let (id, args) = match named {
            Named::Generic(value, ty) => return Ok(Expr::new(Kind::Generic(value), ty, span)),
            Named::Variant(ty, variant) => return self.variant_value(&ty, variant, span),
            Named::Function(id, args) => {
                (id, args.iter().map(|it| self.filled(it, span)).collect())
            }
            Named::Member(ty, segment) => {
                let ty = self.filled(&ty, span);
                self.member(&ty, segment, span)?
            }
        };
        self.require_all(Owner::Function(id), &args, span)?;
        if !self.items.functions[id].is_constant() {
            return Ok(Expr::new(Kind::Name, Head::Function(id).of(args), span));
        }
        let ty = self.solver.normalise(&self.items.signature(id)?.result.substitute(&args), span);
        Ok(Expr::new(Kind::Constant(id, args), ty, span))
    }

    fn variant_value(&mut self, ty: &Ty, variant: u32, span: Span) -> Result<Expr> {
        let ty = self.instance(ty, span)?;
        let Head::Adt(id) = ty.head else { return error("expected a value", span) };
        let declared = &self.items.adts[id].variants[variant as usize];
        let is_visible = |field: &Field| self.items.is_visible(field.visibility, self.inside.site);
        match declared.form {
            Form::Unit => Ok(Expr::new(Kind::Aggregate(variant, Vec::new(), None), ty, span)),
            Form::Tuple if declared.fields.iter().all(is_visible) => {
                Ok(Expr::new(Kind::Name, Head::Constructor(variant).of([ty]), span))
            }
            Form::Tuple => error(format!("`{}` has private fields", declared.name), span),
            Form::Braced => error(format!("`{}` needs its fields, in braces", declared.name), span),
        }
    }

    /// A struct or an enum that is being made or matched. Its bounds are required.
    pub(super) fn instance(&mut self, written: &Ty, span: Span) -> Result<Ty> {
        let ty = self.filled(written, span);
        let ty = self.known(&ty)?;
        if let Head::Adt(id) = ty.head {
            self.require_all(Owner::Adt(id), &ty.args, span)?;
        }
        Ok(ty)
    }

    fn require_all(&mut self, owner: Owner, args: &[Ty], span: Span) -> Result<()> {
        for predicate in self.items.predicates(owner)?.iter() {
            self.solver.require(&predicate.substitute(args), span);
        }
        Ok(())
    }

    /// The arguments that `id` inherits, followed by an unknown for each of its own generics.
    pub(super) fn with_own_arguments(&mut self, id: FnId, mut args: Vec<Ty>) -> Result<Vec<Ty>> {
        args.extend(self.solver.fresh_arguments(Owner::Function(id))?.drain(args.len()..));
        Ok(args)
    }

    pub(super) fn call(&mut self, it: &syn::ExprCall, hint: Hint) -> Result<Expr> {
        let mut callee = self.expr(&it.func, None)?;
        let span = callee.span.to(self.at(it.paren_token.span.close()));
        let args: Vec<_> = it.args.iter().map(Argument::Written).collect();
        if let Kind::Name = *callee.kind {
            return self.call_name(&callee.ty, args, hint, span);
        }
        let first = callee.ty.clone();
        for steps in 0.. {
            let ty = self.settled(&callee.ty, callee.span)?;
            if let Some((calling, params, result)) = self.callable(&ty, args.len(), span)? {
                let args = self.arguments(&params, &result, args, hint, span)?;
                if calling == Calling::FnMut {
                    self.make_mutable(&mut callee);
                }
                return Ok(Expr::new(Kind::Apply(calling, callee, args), result, span));
            }
            if self.target_of(&ty, steps, span)?.is_none() {
                break;
            }
            callee = self.deref(callee)?;
        }
        error(format!("`{}` cannot be called", self.solver.show(&first)), callee.span)
    }

    /// How a value of type `ty` is called, its parameters and its result. For a closure, `finish`
    /// corrects the first.
    fn callable(
        &mut self,
        ty: &Ty,
        count: usize,
        span: Span,
    ) -> Result<Option<(Calling, Vec<Ty>, Ty)>> {
        if let Some((params, result)) = self.solver.signature_of(ty, span)? {
            return Ok(Some((Calling::Fn, params, result)));
        }
        for calling in Calling::ALL {
            if self.solver.is_assumed(ty, self.items.known_trait(calling.known()))? {
                let params: Vec<_> = (0..count).map(|_| self.solver.fresh(Class::Any)).collect();
                let tuple = Head::Tuple.of(params.clone());
                let bound = self.solver.bound(calling.known(), [ty.clone(), tuple.clone()]);
                self.solver.require(&Predicate::Implements(bound), span);
                let result = self.solver.result_of(ty.clone(), tuple);
                return Ok(Some((calling, params, self.solver.normalise(&result, span))));
            }
        }
        Ok(None)
    }

    fn call_name(
        &mut self,
        name: &Ty,
        args: Vec<Argument>,
        hint: Hint,
        span: Span,
    ) -> Result<Expr> {
        if let Head::Function(id) = name.head {
            return self.call_instance(id, name.args.to_vec(), args, hint, span);
        }
        let signature = self.solver.signature_of(name, span)?;
        let (Head::Constructor(variant), Some((params, result))) = (name.head, signature) else {
            unreachable!("a name is a function's or a constructor's")
        };
        let fields = (0..).zip(self.arguments(&params, &result, args, hint, span)?).collect();
        Ok(Expr::new(Kind::Aggregate(variant, fields, None), result.clone(), span)
            .annotated(result))
    }

    /// Calls a function of the library. Its generic arguments are inferred.
    pub(super) fn call_known(
        &mut self,
        known: KnownFn,
        args: impl IntoIterator<Item = Expr>,
        span: Span,
    ) -> Result<Expr> {
        let id = self.items.known_function(known);
        let generics = self.solver.fresh_arguments(Owner::Function(id))?;
        self.call_function(
            id,
            generics,
            args.into_iter().map(Argument::Ready).collect(),
            None,
            span,
        )
    }

    pub(super) fn call_function(
        &mut self,
        id: FnId,
        generics: Vec<Ty>,
        args: Vec<Argument>,
        hint: Hint,
        span: Span,
    ) -> Result<Expr> {
        self.require_all(Owner::Function(id), &generics, span)?;
        self.call_instance(id, generics, args, hint, span)
    }

    /// Calls a function whose predicates have been required.
    fn call_instance(
        &mut self,
        id: FnId,
        generics: Vec<Ty>,
        args: Vec<Argument>,
        hint: Hint,
        span: Span,
    ) -> Result<Expr> {
        let signature = self.items.signature(id)?;
        let mut instance = |ty: &Ty| self.solver.normalise(&ty.substitute(&generics), span);
        let params: Vec<_> = signature.params.iter().map(&mut instance).collect();
        let result = instance(&signature.result);
        let args = self.arguments(&params, &result, args, hint, span)?;
        Ok(Expr::new(Kind::Call(id, generics, args), self.known(&result)?, span))
    }

    /// Checks the arguments of a call. Closures come last, when most is known of their types.
    fn arguments(
        &mut self,
        params: &[Ty],
        result: &Ty,
        args: Vec<Argument>,
        hint: Hint,
        span: Span,
    ) -> Result<Vec<Expr>> {
        if params.len() != args.len() {
            return error(
                format!("expected {} arguments, found {}", params.len(), args.len()),
                span,
            );
        }
        for (param, arg) in params.iter().zip(&args) {
            if let Argument::Ready(arg) = arg {
                self.solver.unify(param, &arg.ty, arg.span)?;
            }
        }
        self.solver.solve()?;
        let wanted = self.solver.probe(|solver| match hint {
            Some(hint) if !solver.is_unbound(hint) && solver.try_unify(result, hint) => {
                params.iter().map(|param| solver.resolve(param)).collect()
            }
            _ => params.to_vec(),
        });
        let mut args: Vec<_> = args.into_iter().enumerate().collect();
        args.sort_by_key(|(_, arg)| {
            matches!(arg, Argument::Written(arg) if matches!(without_parens(arg), syn::Expr::Closure(_)))
        });
        let mut checked = Vec::with_capacity(args.len());
        for (index, arg) in args {
            checked.push((index, self.argument(arg, &params[index], &wanted[index])?));
        }
        checked.sort_by_key(|(index, _)| *index);
        Ok(checked.into_iter().map(|(_, arg)| arg).collect())
    }

    /// `wanted` is what `param` would be if the call had the type of its hint.
    fn argument(&mut self, arg: Argument, param: &Ty, wanted: &Ty) -> Result<Expr> {
        let expr = match arg {
            Argument::Ready(expr) => return Ok(expr),
            Argument::Checked(expr) => expr,
            Argument::Written(expr) => self.expr(expr, Some(wanted))?,
        };
        // A hint of any other type may be met by a coercion of the call's result instead.
        let coerces = matches!(self.known(wanted)?.head, Head::Ref(_) | Head::Pointer | Head::Box);
        let target = if coerces { wanted } else { param };
        let expr = self.coerce_with(expr, target, Borrow::TwoPhase)?;
        self.solver.unify(param, &expr.ty, expr.span)?;
        Ok(expr)
    }
}
