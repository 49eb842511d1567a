//! Patterns, with the dereferences and borrows of default binding modes made explicit.

use midspan::lambda::Mutability;
use midspan::{Span, descend};
use rustc_hash::FxHashMap;
use syn::punctuated::Punctuated;

use super::Checker;
use super::calls::Named;
use crate::items::Role;
use crate::parse::name;
use crate::scope::{Def, Space};
use crate::tree::{self, Binder, Expr, Kind, Pattern, Var, VarId};
use crate::ty::{Class, Head, Ty};
use crate::{Result, error, unsupported};

/// How a name binds unless it says otherwise: by value, or by such a reference.
type Mode = Option<Mutability>;

/// The variables of one whole pattern.
#[derive(Default)]
struct Bindings {
    named: FxHashMap<String, VarId>,
    /// Those that are bound on the way to here, by the alternatives taken.
    bound: Vec<VarId>,
}

impl Checker<'_> {
    /// Checks a pattern for values of `ty`. Its variables are not in scope yet.
    pub(super) fn binder(&mut self, pattern: syn::Pat, ty: &Ty) -> Result<Binder> {
        let (first, span) = (self.vars.len(), self.spans.of(&pattern));
        let mut bindings = Bindings::default();
        let pattern = self.pattern(pattern, ty, None, &mut bindings)?;
        self.distinct(bindings.bound)?;
        Ok(Binder { pattern, vars: first..self.vars.len(), span })
    }

    fn distinct(&self, mut vars: Vec<VarId>) -> Result<Vec<VarId>> {
        vars.sort_unstable();
        match vars.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => error("this name is bound twice in a pattern", self.vars[pair[0]].span),
            None => Ok(vars),
        }
    }

    fn pattern(
        &mut self,
        it: syn::Pat,
        ty: &Ty,
        mode: Mode,
        all: &mut Bindings,
    ) -> Result<Pattern> {
        let ty = &self.types.known(ty);
        descend(|| match it {
            syn::Pat::Wild(_) => Ok(Pattern::Any),
            syn::Pat::Paren(it) => self.pattern(*it.pat, ty, mode, all),
            syn::Pat::Or(it) => self.alternatives(it, ty, mode, all),
            syn::Pat::Ident(it) if !self.is_constant(&it) => self.binding(it, ty, mode, all),
            syn::Pat::Reference(it) => {
                let span = self.spans.of(&it.and_token);
                let target = self.types.fresh(Class::Any, span);
                self.unify(ty, &target.clone().reference(tree::mutability(it.mutability)), span)?;
                Ok(Pattern::Deref(self.pattern(*it.pat, &target, None, all)?.into()))
            }
            it if let Some(mutability) = ty.mutability() => {
                let mode = mode.filter(|&mode| mode == Mutability::Immutable).unwrap_or(mutability);
                Ok(Pattern::Deref(self.pattern(it, &ty.args[0], Some(mode), all)?.into()))
            }
            it => self.shape(it, ty, mode, all),
        })
    }

    fn is_constant(&self, it: &syn::PatIdent) -> bool {
        match self.items.lookup(self.env.scope, Space::Value, &name(&it.ident)) {
            Some(Def::Variant(..)) => true,
            Some(Def::Function(id)) => self.items.functions[id.0].role == Role::Constant,
            _ => false,
        }
    }

    fn binding(
        &mut self,
        it: syn::PatIdent,
        ty: &Ty,
        mode: Mode,
        all: &mut Bindings,
    ) -> Result<Pattern> {
        let written = tree::mutability(it.mutability);
        let (by, mutability) = match (it.by_ref, written) {
            (Some(_), _) => (Some(written), Mutability::Immutable),
            (None, Mutability::Mutable) => (None, written),
            (None, Mutability::Immutable) => (mode, written),
        };
        let (name, span) = (name(&it.ident), self.spans.of(&it.ident));
        let own = by.map_or_else(|| ty.clone(), |by| ty.clone().reference(by));
        let var = *all.named.entry(name.clone()).or_insert_with(|| {
            self.vars.push(Var { name: Some(name), mutability, ty: own.clone(), span });
            self.vars.len() - 1
        });
        self.unify(&self.vars[var].ty.clone(), &own, span)?;
        all.bound.push(var);
        let inner = it.subpat.map(|(_, inner)| self.pattern(*inner, ty, mode, all)).transpose()?;
        Ok(Pattern::Bind(var, by.map(tree::borrow), inner.unwrap_or(Pattern::Any).into()))
    }

    fn alternatives(
        &mut self,
        it: syn::PatOr,
        ty: &Ty,
        mode: Mode,
        all: &mut Bindings,
    ) -> Result<Pattern> {
        let (before, mut common, mut cases) = (all.bound.len(), None, Vec::new());
        for case in it.cases {
            cases.push(self.pattern(case, ty, mode, all)?);
            let ours = self.distinct(all.bound.split_off(before))?;
            let first: &Vec<_> = common.get_or_insert_with(|| ours.clone());
            if *first != ours {
                let odd = |var: &&VarId| !(first.contains(var) && ours.contains(var));
                let span = first.iter().chain(&ours).find(odd).map(|&var| self.vars[var].span);
                return error("this is not bound in every alternative", span.unwrap_or_default());
            }
        }
        all.bound.extend(common.into_iter().flatten());
        Ok(Pattern::Or(cases))
    }

    /// A pattern that looks into a value which is not a reference.
    fn shape(&mut self, it: syn::Pat, ty: &Ty, mode: Mode, all: &mut Bindings) -> Result<Pattern> {
        let constant = match it {
            syn::Pat::Tuple(it) => {
                let span = self.spans.at(it.paren_token.span.join());
                if ty.head != Head::Tuple {
                    let tuple = self.unknown_tuple(it.elems.len(), span);
                    self.unify(ty, &tuple, span)?;
                }
                return self.positional(it.elems, (self.types.known(ty), 0), mode, all, span);
            }
            syn::Pat::TupleStruct(it) => {
                let named = self.named(it.qself.as_ref(), &it.path)?;
                let span = self.spans.of(&it.path).to(self.spans.at(it.paren_token.span.close()));
                let variant = self.variant_of(named, ty, span)?;
                return self.positional(it.elems, variant, mode, all, span);
            }
            syn::Pat::Struct(it) => return self.braced(it, ty, mode, all),
            syn::Pat::Range(it) => return self.interval(it, ty),
            syn::Pat::Lit(it) => self.literal(&it.lit)?,
            syn::Pat::Path(syn::ExprPath { qself, path, .. }) => {
                let named = self.named(qself.as_ref(), &path)?;
                self.named_value(named, self.spans.of(&path))?
            }
            syn::Pat::Ident(it) => {
                let span = self.spans.of(&it);
                let named = self.named(None, &it.ident.into())?;
                self.named_value(named, span)?
            }
            other => return unsupported("this kind of pattern", self.spans.of(&other)),
        };
        if let Kind::Aggregate(index, ..) = *constant.kind {
            self.unify(ty, &constant.ty, constant.span)?;
            return Ok(self.variant_pattern(&constant.ty, index, Vec::new()));
        }
        self.scalar(&constant, ty).map(|value| Pattern::Range(value..=value))
    }

    fn scalar(&mut self, constant: &Expr, ty: &Ty) -> Result<i128> {
        self.unify(ty, &constant.ty, constant.span)?;
        match *constant.kind {
            Kind::Scalar(value) => Ok(value),
            _ => unsupported("a constant pattern that is not a plain scalar", constant.span),
        }
    }

    /// A range. One that is open reaches past its type, which may not be known yet.
    fn interval(&mut self, it: syn::PatRange, ty: &Ty) -> Result<Pattern> {
        let span = self.spans.of(&it);
        let mut value = |end: Option<Box<syn::Expr>>, open| match end {
            Some(end) => self.value(*end).and_then(|end| self.scalar(&end, ty)),
            None => Ok(open),
        };
        let (start, end) = (value(it.start, i128::MIN)?, value(it.end, i128::MAX)?);
        let end = end - i128::from(matches!(it.limits, syn::RangeLimits::HalfOpen(_)));
        if start > end {
            error("this range is empty", span)
        } else {
            Ok(Pattern::Range(start..=end))
        }
    }

    fn variant_of(&mut self, named: Named, ty: &Ty, span: Span) -> Result<(Ty, u32)> {
        match named {
            Named::Variant(own, index) => self.unify(ty, &own, span).map(|()| (own, index)),
            Named::Library(path) => unsupported(format!("`{path}`"), span),
            _ => error("expected a struct or a variant", span),
        }
    }

    fn variant_pattern(&self, ty: &Ty, index: u32, fields: Vec<(u32, Pattern)>) -> Pattern {
        let of =
            if let Head::Data(id) = ty.head { self.items.data[id.0].variants.len() } else { 1 };
        Pattern::Variant { index, of: of as u32, fields }
    }

    fn positional(
        &mut self,
        written: Punctuated<syn::Pat, syn::Token![,]>,
        (ty, variant): (Ty, u32),
        mode: Mode,
        all: &mut Bindings,
        span: Span,
    ) -> Result<Pattern> {
        let types = self.field_types(&ty, variant);
        let rests = written.iter().filter(|it| matches!(it, syn::Pat::Rest(_))).count();
        let given = written.len() - rests;
        if rests > 1 || given > types.len() || rests == 0 && given < types.len() {
            return error(format!("expected {} fields, found {given}", types.len()), span);
        }
        let (mut fields, mut index) = (Vec::new(), 0);
        for field in written {
            if let syn::Pat::Rest(_) = field {
                index += types.len() - given;
            } else {
                fields.push((index as u32, self.pattern(field, &types[index], mode, all)?));
                index += 1;
            }
        }
        Ok(self.variant_pattern(&ty, variant, fields))
    }

    fn braced(
        &mut self,
        it: syn::PatStruct,
        ty: &Ty,
        mode: Mode,
        all: &mut Bindings,
    ) -> Result<Pattern> {
        let span = self.spans.of(&it.path).to(self.spans.at(it.brace_token.span.close()));
        let named = self.struct_named(it.qself.as_ref(), &it.path)?;
        let (ty, variant) = self.variant_of(named, ty, span)?;
        let (mut fields, mut given) =
            (Vec::new(), vec![false; self.field_types(&ty, variant).len()]);
        for field in it.fields {
            let (index, ty) = self.given_field(&ty, variant, &field.member, &mut given)?;
            fields.push((index, self.pattern(*field.pat, &ty, mode, all)?));
        }
        if it.rest.is_none() {
            self.check_complete(&ty, variant, &given, span)?;
        }
        Ok(self.variant_pattern(&ty, variant, fields))
    }
}
