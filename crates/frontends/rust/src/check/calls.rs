//! Paths, constructors, calls and methods.

use midspan::Span;
use midspan::borrows::{Borrow, Integer};

use super::Checker;
use crate::ids::FunctionId;
use crate::items::{Code, Role};
use crate::parse::name;
use crate::scope::{Def, Space};
use crate::tree::{Expr, Kind, Stmt};
use crate::ty::{Class, Head, Ty};
use crate::written::Holes;
use crate::{Result, error, unsupported};

/// What a path in an expression or a pattern stands for, if not a variable.
pub(super) enum Named {
    Variant(Ty, u32),
    Function(FunctionId, Vec<Ty>),
    /// Something of the standard library, by its path.
    Library(String),
    /// A member of one of the standard library's types.
    Member(Ty, String),
}

/// Makes an implicit mutable borrow two-phase, for the sake of the arguments after it.
fn defer(argument: &mut Expr) {
    if let Kind::Borrow(borrow @ Borrow::Mutable, _) = &mut *argument.kind {
        *borrow = Borrow::TwoPhase;
    }
}

impl Checker<'_> {
    pub(super) fn named(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path) -> Result<Named> {
        let segments: Vec<_> = path.segments.iter().collect();
        let (last, before) = segments.split_last().expect("a path has a segment");
        match qself {
            Some(qself) if before.is_empty() => {
                let ty = self.written_type(&qself.ty)?;
                return self.associated(ty, last);
            }
            Some(_) => return unsupported("a path through a trait", self.spans.of(path)),
            None if last.ident == "Self" => return self.struct_named(None, path),
            None if before.is_empty() => {}
            None => {
                if let (def @ (Def::Type(_) | Def::Alias(_)), segment) =
                    self.items.path(before, Space::Type, &self.env)?
                {
                    let ty = self.instance(def, segment)?;
                    return self.associated(ty, last);
                }
            }
        }
        match self.items.path(&segments, Space::Value, &self.env)?.0 {
            Def::Variant(id, index) => {
                Ok(Named::Variant(self.instance(Def::Type(Head::Data(id)), last)?, index))
            }
            Def::Function(id) => {
                let written = self.items.written_arguments(&last.arguments)?;
                let types = self.instantiate(id, None, written, self.spans.of(&last.ident))?;
                Ok(Named::Function(id, types))
            }
            Def::Library(path) => Ok(match path.split("::").collect::<Vec<_>>()[..] {
                ["std", module, member] if let Some(integer) = Integer::from_name(module) => {
                    Named::Member(Head::Int(integer).into(), member.into())
                }
                _ => Named::Library(path),
            }),
            _ => error("expected a value", self.spans.of(path)),
        }
    }

    /// What the path before the braces of a struct stands for.
    pub(super) fn struct_named(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
    ) -> Result<Named> {
        let segments: Vec<_> = path.segments.iter().collect();
        match self.items.path(&segments, Space::Type, &self.env) {
            Ok((def @ (Def::Type(_) | Def::Alias(_)), last)) if qself.is_none() => {
                let ty = self.instance(def, last)?;
                match ty.head {
                    Head::Data(id) if !self.items.data[id.0].is_enum => Ok(Named::Variant(ty, 0)),
                    _ => {
                        error(format!("`{}` is not a struct", self.show(&ty)), self.spans.of(path))
                    }
                }
            }
            _ if segments.iter().rev().take(1).any(|last| last.ident == "Self") => {
                error("`Self` is outside an `impl`", self.spans.of(path))
            }
            _ => self.named(qself, path),
        }
    }

    fn instance(&mut self, def: Def, segment: &syn::PathSegment) -> Result<Ty> {
        self.items.instance(def, segment, &self.env, &mut Holes::Inferred(&mut self.types))
    }

    fn associated(&mut self, ty: Ty, segment: &syn::PathSegment) -> Result<Named> {
        let (name, span) = (name(&segment.ident), self.spans.of(&segment.ident));
        let written = self.items.written_arguments(&segment.arguments)?;
        if let Head::Data(id) = ty.head
            && let Some(&index) = self.items.data[id.0].variant_named.get(&name)
        {
            if written.is_some() {
                let said = self.instance(Def::Type(ty.head), segment)?;
                self.unify(&ty, &said, span)?;
            }
            return Ok(Named::Variant(ty, index));
        }
        Ok(match self.items.find_associated(&ty, &name, &self.types) {
            Some(id) => Named::Function(id, self.instantiate(id, Some(&ty), written, span)?),
            None => Named::Member(ty, name),
        })
    }

    /// The type arguments of a function: those that make its `impl` one for `this`, then its own.
    fn instantiate(
        &mut self,
        id: FunctionId,
        this: Option<&Ty>,
        written: Option<&syn::AngleBracketedGenericArguments>,
        span: Span,
    ) -> Result<Vec<Ty>> {
        let env = self.items.functions[id.0].env.clone();
        let mut types: Vec<_> =
            (0..env.inherited).map(|_| self.types.fresh(Class::Any, span)).collect();
        if let (Some(general), Some(this)) = (&env.this, this) {
            self.unify(&general.substitute(&types), this, span)?;
        }
        let (own, holes) = (env.types.len() - types.len(), &mut Holes::Inferred(&mut self.types));
        types.extend(self.items.arguments(written, own, &self.env, holes, span)?);
        Ok(types)
    }

    /// The value of a constant that is used at `span`, if it is a scalar that can be computed.
    pub(super) fn constant_value(&mut self, id: FunctionId, span: Span) -> Result<Option<i128>> {
        super::function(self.items, id)?;
        match self.items.functions[id.0].code {
            Code::Evaluated(value) => Ok(Some(value)),
            Code::Checking => error("this constant is defined by itself", span),
            _ => Ok(None),
        }
    }

    pub(super) fn variable_named(&self, ident: &syn::Ident, span: Span) -> Option<Expr> {
        Some(self.var(*self.visible.get(&name(ident))?.last()?, span))
    }

    pub(super) fn path(&mut self, it: &syn::ExprPath) -> Result<Expr> {
        let span = self.spans.of(it);
        let ident = it.path.get_ident().filter(|_| it.qself.is_none());
        if let Some(var) = ident.and_then(|ident| self.variable_named(ident, span)) {
            return Ok(var);
        }
        let named = self.named(it.qself.as_ref(), &it.path)?;
        self.named_value(named, span)
    }

    pub(super) fn named_value(&mut self, named: Named, span: Span) -> Result<Expr> {
        match named {
            Named::Variant(ty, index) if self.field_types(&ty, index).is_empty() => {
                Ok(Expr::variant(index, [], ty, span))
            }
            Named::Function(id, types) if self.items.functions[id.0].role == Role::Constant => {
                let ty = self.items.functions[id.0].result.substitute(&types);
                let value = self.constant_value(id, span)?;
                Ok(Expr::new(
                    value.map_or(Kind::Call(id, types, Vec::new()), Kind::Scalar),
                    ty,
                    span,
                ))
            }
            Named::Member(ty, name) => self.library_constant(&ty, &name, span),
            Named::Library(path) => unsupported(format!("`{path}`"), span),
            _ => unsupported("a function as a value", span),
        }
    }

    pub(super) fn field_types(&self, ty: &Ty, variant: u32) -> Vec<Ty> {
        let Head::Data(id) = ty.head else { return ty.args.to_vec() };
        let fields = &self.items.data[id.0].variants[variant as usize].fields;
        fields.iter().map(|(_, field)| field.substitute(&ty.args)).collect()
    }

    pub(super) fn tuple(&mut self, it: syn::ExprTuple, expected: Option<&Ty>) -> Result<Expr> {
        let span = self.spans.at(it.paren_token.span.join());
        let ty = self.unknown_tuple(it.elems.len(), span);
        self.construct(ty, 0, it.elems.into_iter().collect(), expected, span)
    }

    pub(super) fn construct(
        &mut self,
        ty: Ty,
        variant: u32,
        args: Vec<syn::Expr>,
        expected: Option<&Ty>,
        span: Span,
    ) -> Result<Expr> {
        self.anticipate(&ty, expected);
        let types = self.field_types(&ty, variant);
        check_count(types.len(), args.len(), span)?;
        let fields = args.into_iter().zip(&types).map(|(arg, ty)| self.coerced(arg, ty));
        Ok(Expr::variant(variant, fields.collect::<Result<Vec<_>>>()?, ty, span))
    }

    pub(super) fn structure(&mut self, it: syn::ExprStruct, expected: Option<&Ty>) -> Result<Expr> {
        let span = self.spans.of(&it.path).to(self.spans.at(it.brace_token.span.close()));
        let Named::Variant(ty, variant) = self.struct_named(it.qself.as_ref(), &it.path)? else {
            return error("expected a struct or a variant", self.spans.of(&it.path));
        };
        self.anticipate(&ty, expected);
        let (mut fields, mut given) =
            (Vec::new(), vec![false; self.field_types(&ty, variant).len()]);
        for field in it.fields {
            let (index, ty) = self.given_field(&ty, variant, &field.member, &mut given)?;
            fields.push((index, self.coerced(field.expr, &ty)?));
        }
        let base = it.rest.map(|base| self.coerced(*base, &ty)).transpose()?;
        match (&base, ty.head) {
            (None, _) => self.check_complete(&ty, variant, &given, span)?,
            (Some(_), Head::Data(id)) if !self.items.data[id.0].is_enum => {}
            (Some(base), _) => return error("only a struct has a base", base.span),
        }
        Ok(Expr::new(Kind::Aggregate(variant, fields, base), ty, span))
    }

    /// The index and the type of a field in braces, which is marked in `given`.
    pub(super) fn given_field(
        &self,
        ty: &Ty,
        variant: u32,
        member: &syn::Member,
        given: &mut [bool],
    ) -> Result<(u32, Ty)> {
        let (index, ty) = self.field_named(ty, variant, member)?;
        if std::mem::replace(&mut given[index as usize], true) {
            return self.items.defined_twice(member);
        }
        Ok((index, ty))
    }

    pub(super) fn check_complete(
        &self,
        ty: &Ty,
        variant: u32,
        given: &[bool],
        span: Span,
    ) -> Result<()> {
        if let (Head::Data(id), Some(index)) = (ty.head, given.iter().position(|given| !given)) {
            let (name, _) = &self.items.data[id.0].variants[variant as usize].fields[index];
            return error(format!("the field `{name}` is missing"), span);
        }
        Ok(())
    }

    pub(super) fn call(&mut self, it: syn::ExprCall, expected: Option<&Ty>) -> Result<Expr> {
        let callee = match *it.func {
            syn::Expr::Path(callee) => callee,
            other => return unsupported("a call of a computed function", self.value(other)?.span),
        };
        let span = self.spans.of(&callee).to(self.spans.at(it.paren_token.span.close()));
        if callee.path.get_ident().is_some_and(|it| self.variable_named(it, span).is_some()) {
            return error("a variable cannot be called", span);
        }
        let args = it.args.into_iter().collect();
        match self.named(callee.qself.as_ref(), &callee.path)? {
            Named::Variant(ty, index) => self.construct(ty, index, args, expected, span),
            Named::Function(id, _) if self.items.functions[id.0].role == Role::Constant => {
                error("a constant cannot be called", span)
            }
            Named::Function(id, types) => self.apply(id, types, None, args, expected, span),
            Named::Library(path) => self.library_function(&path, args, span),
            Named::Member(ty, name) => self.library_member(ty, &name, args, expected, span),
        }
    }

    fn apply(
        &mut self,
        id: FunctionId,
        types: Vec<Ty>,
        mut receiver: Option<Expr>,
        args: Vec<syn::Expr>,
        expected: Option<&Ty>,
        span: Span,
    ) -> Result<Expr> {
        let function = &self.items.functions[id.0];
        let params: Vec<_> = function.params.iter().map(|ty| ty.substitute(&types)).collect();
        let result = function.result.substitute(&types);
        if let Some(receiver) = &mut receiver {
            self.unify(&params[0], &receiver.ty, receiver.span)?;
            if !args.is_empty() {
                defer(receiver);
            }
        }
        self.anticipate(&result, expected);
        let args = self.arguments(args, &params[usize::from(receiver.is_some())..], span)?;
        let call = Kind::Call(id, types, receiver.into_iter().chain(args).collect());
        if result.head != Head::Never {
            return Ok(Expr::new(call, result, span));
        }
        let call = Stmt::Expr(Expr::new(call, Ty::unit(), span));
        Ok(Expr::block(vec![call], Expr::new(Kind::Unreachable, result, span), span))
    }

    pub(super) fn arguments(
        &mut self,
        args: Vec<syn::Expr>,
        params: &[Ty],
        span: Span,
    ) -> Result<Vec<Expr>> {
        check_count(params.len(), args.len(), span)?;
        let mut checked = Vec::new();
        for (arg, ty) in args.into_iter().zip(params) {
            let arg = self.expr(arg, Some(ty))?;
            let is_implicit = arg.is_place();
            let mut arg = self.coerce(arg, ty)?;
            if is_implicit && checked.len() + 1 < params.len() {
                defer(&mut arg);
            }
            checked.push(arg);
        }
        Ok(checked)
    }

    pub(super) fn method_call(
        &mut self,
        it: syn::ExprMethodCall,
        expected: Option<&Ty>,
    ) -> Result<Expr> {
        let mut receiver = self.value(*it.receiver)?;
        let span = receiver.span.to(self.spans.at(it.paren_token.span.close()));
        let (name, args) = (name(&it.method), it.args.into_iter().collect());
        let steps: Vec<_> = self.pointees(&receiver.ty).collect();
        let this = &steps[steps.len() - 1];
        let found = self.items.find_associated(this, &name, &self.types);
        let Some(id) = found.filter(|id| self.items.functions[id.0].role == Role::Method) else {
            return self.library_method(receiver, &name, args, span);
        };
        let types = self.instantiate(id, Some(this), it.turbofish.as_ref(), span)?;
        let param = self.items.functions[id.0].params[0].clone();
        let boxes = self.pointees(&param).filter(|ty| ty.head == Head::Box).count();
        for _ in boxes + 1..steps.len() {
            receiver = self.deref(receiver);
        }
        if let Some(mutability) = param.mutability() {
            receiver = self.borrow(receiver, mutability);
        }
        self.apply(id, types, Some(receiver), args, expected, span)
    }
}

pub(super) fn check_count(expected: usize, found: usize, span: Span) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    let plural = if expected == 1 { "" } else { "s" };
    error(format!("expected {expected} argument{plural}, found {found}"), span)
}
