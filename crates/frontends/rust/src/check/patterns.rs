//! Patterns, with the dereferences and borrows of default binding modes made explicit.

use midspan::borrows::Integer;
use midspan::lambda::Mutability;
use midspan::{Span, descend};
use rustc_hash::FxHashMap;
use syn::punctuated::Punctuated;

use super::{Checker, mutability};
use crate::constant::{self, Value};
use crate::declare::Named;
use crate::ids::VarId;
use crate::items::attributes::is_enabled;
use crate::parse::name;
use crate::solve::Class;
use crate::tree::{Expr, Kind, Pattern, Shape, Var};
use crate::types::{Head, Ty};
use crate::{Result, error, unsupported};

/// How a name binds unless it says otherwise: by value, or by such a reference.
type Mode = Option<Mutability>;

type Patterns = Punctuated<syn::Pat, syn::Token![,]>;

/// The variables of one whole pattern.
#[derive(Default)]
struct Bindings {
    named: FxHashMap<String, VarId>,
    /// Those that are bound on the way to here, by the alternatives taken.
    bound: Vec<VarId>,
}

/// Whether a pattern is `..` or `name @ ..`.
fn is_rest(pattern: &syn::Pat) -> bool {
    match pattern {
        syn::Pat::Ident(it) => it.subpat.as_ref().is_some_and(|(_, inner)| is_rest(inner)),
        other => matches!(other, syn::Pat::Rest(_)),
    }
}

impl Checker<'_, '_> {
    /// Checks a pattern for values of `ty`. Its variables are not in scope yet.
    pub(super) fn pattern(&mut self, pattern: &syn::Pat, ty: &Ty) -> Result<Pattern> {
        let mut all = Bindings::default();
        let pattern = self.part(pattern, ty, None, &mut all)?;
        self.distinct(all.bound)?;
        Ok(pattern)
    }

    fn distinct(&self, mut vars: Vec<VarId>) -> Result<Vec<VarId>> {
        vars.sort_unstable();
        match vars.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => error("this name is bound twice in a pattern", self.vars[pair[0]].span),
            None => Ok(vars),
        }
    }

    /// Where a pattern is, without a walk over its parts.
    fn extent(&self, pattern: &syn::Pat) -> Span {
        let to = |path, close| self.of(path).to(self.at(close));
        match pattern {
            syn::Pat::Tuple(it) => self.at(it.paren_token.span.join()),
            syn::Pat::Paren(it) => self.at(it.paren_token.span.join()),
            syn::Pat::Slice(it) => self.at(it.bracket_token.span.join()),
            syn::Pat::TupleStruct(it) => to(&it.path, it.paren_token.span.close()),
            syn::Pat::Struct(it) => to(&it.path, it.brace_token.span.close()),
            syn::Pat::Ident(it) => self.at(it.ident.span()),
            syn::Pat::Reference(it) => self.at(it.and_token.span),
            syn::Pat::Or(it) => {
                it.cases.iter().map(|case| self.extent(case)).reduce(Span::to).unwrap_or_default()
            }
            other => self.of(other),
        }
    }

    fn part(&mut self, it: &syn::Pat, ty: &Ty, mode: Mode, all: &mut Bindings) -> Result<Pattern> {
        let (ty, span) = (self.known(ty)?, self.extent(it));
        let shape = descend(|| match it {
            syn::Pat::Wild(_) | syn::Pat::Rest(_) => Ok(Shape::Any),
            syn::Pat::Paren(it) => Ok(self.part(&it.pat, &ty, mode, all)?.shape),
            syn::Pat::Or(it) => self.alternatives(it, &ty, mode, all),
            syn::Pat::Ident(it) if !self.is_constant(it)? => self.binding(it, &ty, mode, all),
            syn::Pat::Reference(it) => {
                let target = self.solver.fresh(Class::Any);
                self.solver.unify(
                    &ty,
                    &target.clone().reference(mutability(&it.mutability)),
                    span,
                )?;
                Ok(Shape::Deref(self.part(&it.pat, &target, None, all)?.into()))
            }
            syn::Pat::Lit(_) | syn::Pat::Path(_) | syn::Pat::Ident(_) => {
                let constant = self.pattern_constant(it, span)?;
                self.constant_shape(&constant, &ty)
            }
            it if let Head::Ref(mutability) = ty.head => {
                let mode = mode.filter(|&mode| mode == Mutability::Immutable).unwrap_or(mutability);
                Ok(Shape::Deref(self.part(it, &ty.args[1], Some(mode), all)?.into()))
            }
            it => self.shape(it, &ty, mode, all, span),
        })?;
        Ok(Pattern { shape, ty, span })
    }

    fn is_constant(&self, it: &syn::PatIdent) -> Result<bool> {
        Ok(match self.inside.lookup(&name(&it.ident), self.at(it.ident.span()))? {
            Some(Named::Function(id, _)) => self.items.functions[id].is_constant(),
            named => named.is_some(),
        })
    }

    fn binding(
        &mut self,
        it: &syn::PatIdent,
        ty: &Ty,
        mode: Mode,
        all: &mut Bindings,
    ) -> Result<Shape> {
        let written = mutability(&it.mutability);
        let (by, mutability) = match (&it.by_ref, written) {
            (Some(_), _) => (Some(written), Mutability::Immutable),
            (None, Mutability::Mutable) => (None, written),
            (None, Mutability::Immutable) => (mode, written),
        };
        let (name, span) = (name(&it.ident), self.at(it.ident.span()));
        let own = by.into_iter().fold(ty.clone(), Ty::reference);
        let declare =
            || self.vars.push(Var { name: Some(name.clone()), mutability, ty: own.clone(), span });
        let var = *all.named.entry(name.clone()).or_insert_with(declare);
        self.solver.unify(&self.vars[var].ty, &own, span)?;
        all.bound.push(var);
        let inner = it.subpat.as_ref().filter(|(_, inner)| !is_rest(inner));
        let inner = inner.map(|(_, inner)| self.part(inner, ty, mode, all)).transpose()?;
        Ok(Shape::Bind(var, by, inner.map(Box::new)))
    }

    fn alternatives(
        &mut self,
        it: &syn::PatOr,
        ty: &Ty,
        mode: Mode,
        all: &mut Bindings,
    ) -> Result<Shape> {
        let (before, mut common, mut cases) = (all.bound.len(), None, Vec::new());
        for case in &it.cases {
            cases.push(self.part(case, ty, mode, all)?);
            let ours = self.distinct(all.bound.split_off(before))?;
            let first: &Vec<_> = common.get_or_insert_with(|| ours.clone());
            if *first != ours {
                let odd = |var: &&VarId| !(first.contains(var) && ours.contains(var));
                let span = first.iter().chain(&ours).find(odd).map(|&var| self.vars[var].span);
                return error("this is not bound in every alternative", span.unwrap_or_default());
            }
        }
        all.bound.extend(common.into_iter().flatten());
        Ok(Shape::Or(cases))
    }

    /// A pattern that looks into a value which is not a reference.
    fn shape(
        &mut self,
        it: &syn::Pat,
        ty: &Ty,
        mode: Mode,
        all: &mut Bindings,
        span: Span,
    ) -> Result<Shape> {
        match it {
            syn::Pat::Tuple(it) => {
                if ty.head != Head::Tuple {
                    let tuple =
                        Head::Tuple.of(it.elems.iter().map(|_| self.solver.fresh(Class::Any)));
                    self.solver.unify(ty, &tuple, span)?;
                }
                self.positional(&it.elems, (&self.solver.shallow(ty), 0), mode, all, span)
            }
            syn::Pat::TupleStruct(it) => {
                let named = self.inside.value(it.qself.as_ref(), &it.path)?;
                let name = self.named(named, span)?.ty;
                let Head::Constructor(variant) = name.head else {
                    return error("expected a struct or a variant with unnamed fields", span);
                };
                self.solver.unify(ty, &name.args[0], span)?;
                self.positional(&it.elems, (&name.args[0], variant), mode, all, span)
            }
            syn::Pat::Struct(it) => self.braced(it, ty, mode, all, span),
            syn::Pat::Slice(it) => self.elements(&it.elems, ty, mode, all, span),
            syn::Pat::Range(it) => self.interval(it, ty),
            _ => unsupported("this kind of pattern", span),
        }
    }

    fn positional(
        &mut self,
        written: &Patterns,
        (ty, variant): (&Ty, u32),
        mode: Mode,
        all: &mut Bindings,
        span: Span,
    ) -> Result<Shape> {
        let count = self.field_count(ty, variant);
        let rests = written.iter().filter(|it| matches!(it, syn::Pat::Rest(_))).count();
        let given = written.len() - rests;
        if rests > 1 || given > count || rests == 0 && given < count {
            return error(format!("expected {count} fields, found {given}"), span);
        }
        let (mut fields, mut index) = (Vec::new(), 0);
        for field in written {
            if let syn::Pat::Rest(_) = field {
                index += (count - given) as u32;
            } else {
                let ty = self.field_type(ty, variant, index, span)?;
                fields.push((index, self.part(field, &ty, mode, all)?));
                index += 1;
            }
        }
        Ok(Shape::Variant(variant, fields))
    }

    fn braced(
        &mut self,
        it: &syn::PatStruct,
        ty: &Ty,
        mode: Mode,
        all: &mut Bindings,
        span: Span,
    ) -> Result<Shape> {
        let (own, variant) = self.inside.braced(it.qself.as_ref(), &it.path)?;
        let own = self.instance(&own, span)?;
        self.solver.unify(ty, &own, span)?;
        let (mut fields, mut given) = (Vec::new(), vec![false; self.field_count(&own, variant)]);
        for field in it.fields.iter().filter(|field| is_enabled(&field.attrs)) {
            let (index, ty) = self.given_field(&own, variant, &field.member, &mut given)?;
            fields.push((index, self.part(&field.pat, &ty, mode, all)?));
        }
        if it.rest.is_none() {
            self.require_all_fields(&own, variant, &given, span)?;
        }
        Ok(Shape::Variant(variant, fields))
    }

    fn elements(
        &mut self,
        written: &Patterns,
        ty: &Ty,
        mode: Mode,
        all: &mut Bindings,
        span: Span,
    ) -> Result<Shape> {
        let rests = written.iter().filter(|it| is_rest(it)).count();
        let given = (written.len() - rests) as i128;
        if rests > 1 {
            return error("a pattern can have only one `..`", span);
        }
        if ty.head != Head::Slice && rests == 0 {
            let array = Head::Array.of([self.solver.fresh(Class::Any), Head::Const(given).into()]);
            self.solver.unify(ty, &array, span)?;
        }
        let ty = self.settled(ty, span)?;
        let rest_ty = match (ty.head, ty.args.last().map(|it| self.solver.shallow(it).head)) {
            (Head::Slice, _) => ty.clone(),
            (Head::Array, Some(Head::Const(length))) if length >= given => {
                Head::Array.of([ty.args[0].clone(), Head::Const(length - given).into()])
            }
            _ => {
                return error(
                    format!("this pattern cannot match `{}`", self.solver.show(&ty)),
                    span,
                );
            }
        };
        let (mut first, mut rest, mut last) = (Vec::new(), None, Vec::new());
        for element in written {
            if is_rest(element) {
                rest = Some(self.part(element, &rest_ty, mode, all)?.into());
            } else {
                let side = if rest.is_none() { &mut first } else { &mut last };
                side.push(self.part(element, &ty.args[0], mode, all)?);
            }
        }
        Ok(Shape::Elements(first, rest, last))
    }

    /// A range. One that is open reaches past its type, until `finish` knows that type.
    fn interval(&mut self, it: &syn::PatRange, ty: &Ty) -> Result<Shape> {
        let mut value = |end: &Option<Box<syn::Expr>>, open| {
            let Some(end) = end else { return Ok(open) };
            let end = self.expr(end, None)?;
            self.solver.unify(ty, &end.ty, end.span)?;
            match self.value_of(&end)? {
                Value::Scalar(value) => Ok(value),
                _ => error("only numbers and characters have ranges", end.span),
            }
        };
        let (start, end) = (value(&it.start, i128::MIN)?, value(&it.end, i128::MAX)?);
        let is_open = it.end.is_some() && matches!(it.limits, syn::RangeLimits::HalfOpen(_));
        Ok(Shape::Range(start..=end - i128::from(is_open)))
    }

    /// A literal, a constant or a variant without fields, as an expression.
    fn pattern_constant(&mut self, it: &syn::Pat, span: Span) -> Result<Expr> {
        let named = match it {
            syn::Pat::Lit(it) => return self.literal(&it.lit, None),
            syn::Pat::Path(it) => Some(self.inside.value(it.qself.as_ref(), &it.path)?),
            syn::Pat::Ident(it) => self.inside.lookup(&name(&it.ident), span)?,
            _ => None,
        };
        named.map_or_else(|| error("expected a constant", span), |named| self.named(named, span))
    }

    fn value_of(&mut self, constant: &Expr) -> Result<Value> {
        match &*constant.kind {
            Kind::Scalar(value) => Ok(Value::Scalar(*value)),
            Kind::Bytes(bytes) => Ok(Value::Bytes(bytes.clone())),
            Kind::Aggregate(variant, ..) => Ok(Value::Aggregate(*variant, Vec::new())),
            Kind::Constant(id, args) => {
                self.solver.solve()?;
                let args: Vec<_> = args.iter().map(|arg| self.solver.resolve(arg)).collect();
                constant::value(self.items, *id, &args, constant.span)
            }
            _ => error("this cannot be a pattern", constant.span),
        }
    }

    /// Matches `constant` against a value of type `ty`, which may be behind more references.
    fn constant_shape(&mut self, constant: &Expr, ty: &Ty) -> Result<Shape> {
        let (own, ty, span) = (self.known(&constant.ty)?, self.solver.shallow(ty), constant.span);
        let is_reference = |ty: &Ty| matches!(ty.head, Head::Ref(_));
        let target = ty.args.get(1).filter(|_| is_reference(&ty)).map(|it| self.solver.shallow(it));
        match target {
            Some(target) if is_reference(&target) || !is_reference(&own) => {
                let shape = descend(|| self.constant_shape(constant, &target))?;
                return Ok(Shape::Deref(Pattern { shape, ty: target, span }.into()));
            }
            // A byte string matches a slice too.
            Some(target) if target.head == Head::Slice && own.args[1].head == Head::Array => {
                self.solver.unify(&target.args[0], &own.args[1].args[0], span)?;
            }
            _ => self.solver.unify(&ty, &own, span)?,
        }
        let value = self.value_of(constant)?;
        Ok(self.value_pattern(&value, &ty, span)?.shape)
    }

    fn value_pattern(&mut self, value: &Value, ty: &Ty, span: Span) -> Result<Pattern> {
        let ty = self.known(ty)?;
        let shape = match (value, ty.head) {
            (_, Head::Ref(_)) => Shape::Deref(self.value_pattern(value, &ty.args[1], span)?.into()),
            (Value::Scalar(value), _) => Shape::Range(*value..=*value),
            (Value::Bytes(bytes), _) => {
                let byte = |&byte: &u8| {
                    let shape = Shape::Range(byte.into()..=byte.into());
                    Pattern { shape, ty: Integer::U8.into(), span }
                };
                Shape::Elements(bytes.iter().map(byte).collect(), None, Vec::new())
            }
            (Value::Aggregate(_, elements), Head::Array | Head::Slice) => {
                let elements = elements.iter().map(|it| self.value_pattern(it, &ty.args[0], span));
                Shape::Elements(elements.collect::<Result<_>>()?, None, Vec::new())
            }
            (Value::Aggregate(variant, values), _) => {
                let mut fields = Vec::new();
                for (index, value) in (0..).zip(values) {
                    let field = self.field_type(&ty, *variant, index, span)?;
                    fields.push((index, descend(|| self.value_pattern(value, &field, span))?));
                }
                Shape::Variant(*variant, fields)
            }
        };
        Ok(Pattern { shape, ty, span })
    }
}
