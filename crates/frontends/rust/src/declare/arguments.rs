//! Matches written generic arguments with parameters, and fills in those that are left out.

use midspan::Span;
use syn::visit::{self, Visit};
use syn::{GenericArgument, GenericParam, PathArguments};

use super::reader::{Elided, Reader, ident_of, limited};
use super::{Inside, Named, ParamKind};
use crate::constant::{self, Value};
use crate::ids::FnId;
use crate::items::{Def, Owner};
use crate::parse::name;
use crate::types::{Head, Holds, Region, Ty};
use crate::{Result, error, unsupported};

pub(super) type Written<'w> = Option<&'w syn::AngleBracketedGenericArguments>;

/// What stands for the types and constants of a segment that has none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Omitted {
    Defaults,
    /// As in an expression.
    Holes,
}

fn is_binding(argument: &GenericArgument) -> bool {
    use GenericArgument::{AssocConst, AssocType, Constraint};
    matches!(argument, AssocType(_) | AssocConst(_) | Constraint(_))
}

impl Reader<'_, '_> {
    /// The arguments of a segment that does not name a trait in a bound.
    pub(super) fn angled<'w>(&self, segment: &'w syn::PathSegment) -> Result<Written<'w>> {
        match &segment.arguments {
            PathArguments::None => Ok(None),
            PathArguments::AngleBracketed(it) if !it.args.iter().any(is_binding) => Ok(Some(it)),
            other => error("only a bound can have these arguments", self.site.spans.of(other)),
        }
    }

    pub(super) fn no_arguments(&self, segment: &syn::PathSegment) -> Result<()> {
        match self.angled(segment)?.is_none_or(|it| it.args.is_empty()) {
            true => Ok(()),
            false => {
                let message = format!("`{}` takes no generic arguments", segment.ident);
                error(message, self.span(&segment.ident))
            }
        }
    }

    /// The type `def`, with the arguments of `segment`.
    pub(super) fn instance(
        &mut self,
        def: Def,
        segment: &syn::PathSegment,
        omitted: Omitted,
    ) -> Result<Ty> {
        let (written, span) = (self.angled(segment)?, self.span(&segment.ident));
        let mut arguments = |owner| self.arguments(owner, Vec::new(), written, omitted, span);
        match def {
            Def::Adt(id) => Ok(Head::Adt(id).of(arguments(Owner::Adt(id))?)),
            Def::Alias(id) => {
                let args = arguments(Owner::Alias(id))?;
                limited(self.items.alias(id)?.substitute(&args), || span)
            }
            Def::BuiltIn(Head::Box) => {
                let args: Vec<_> = written.iter().flat_map(|it| &it.args).collect();
                Ok(Head::Box.of([match args[..] {
                    [] if omitted == Omitted::Holes => Head::Hole.into(),
                    [GenericArgument::Type(ty)] => self.ty(ty)?,
                    _ => return miscounted("type", 1, args.len(), span),
                }]))
            }
            Def::BuiltIn(head) => self.no_arguments(segment).map(|()| head.into()),
            _ => error(format!("`{}` is not a type", segment.ident), span),
        }
    }

    /// Extends `args` with one for each written parameter of `owner`. Bindings are skipped.
    pub(super) fn arguments(
        &mut self,
        owner: Owner,
        mut args: Vec<Ty>,
        written: Written,
        omitted: Omitted,
        span: Span,
    ) -> Result<Vec<Ty>> {
        let params = || self.items.written_generics(owner).into_iter().flat_map(|it| &it.params);
        let (mut lifetimes, mut others) = (Vec::new(), Vec::new());
        for argument in written.iter().flat_map(|it| &it.args).filter(|it| !is_binding(it)) {
            match argument {
                GenericArgument::Lifetime(it) => lifetimes.push(it),
                other => others.push(other),
            }
        }
        let params: Vec<_> = params().collect();
        let regions = params.iter().filter(|it| matches!(it, GenericParam::Lifetime(_))).count();
        if !lifetimes.is_empty() && lifetimes.len() != regions {
            return miscounted("lifetime", regions, lifetimes.len(), span);
        }
        let (expected, found) = (params.len() - regions, others.len());
        if found > expected {
            return miscounted("type", expected, found, span);
        }
        let (mut lifetimes, mut others) = (lifetimes.into_iter(), others.into_iter());
        for param in params {
            let arg = if let GenericParam::Lifetime(_) = param {
                if lifetimes.len() == 0 && matches!(self.elided, Elided::Refused) {
                    return error("this needs a lifetime argument", span);
                }
                self.lifetime(lifetimes.next(), span)?
            } else if let Some(argument) = others.next() {
                self.argument(owner, param, argument)?
            } else if found == 0 && omitted == Omitted::Holes {
                Head::Hole.into()
            } else if let Some(default) = self.default(owner, param, args.len())? {
                limited(default.substitute(&args), || span)?
            } else {
                return miscounted("type", expected, found, span);
            };
            args.push(arg);
        }
        Ok(args)
    }

    fn argument(
        &mut self,
        owner: Owner,
        param: &GenericParam,
        written: &GenericArgument,
    ) -> Result<Ty> {
        let spans = self.site.spans;
        let GenericParam::Const(param) = param else {
            let GenericArgument::Type(ty) = written else {
                return error("expected a type", spans.of(written));
            };
            return self.ty(ty);
        };
        let head = self.items.constant_type(param, self.items.place_of(owner).0)?;
        let constant = match written {
            GenericArgument::Const(expr) => Some(self.constant(expr, head)?),
            GenericArgument::Type(syn::Type::Infer(_)) => Some(self.hole(spans.of(written))?),
            GenericArgument::Type(syn::Type::Path(it)) if it.qself.is_none() => {
                self.named_constant(&it.path, head)?
            }
            _ => None,
        };
        constant.map_or_else(|| error("expected a constant", spans.of(written)), Ok)
    }

    /// The default of the parameter of `owner` at `index`, in terms of the earlier ones.
    fn default(&self, owner: Owner, param: &GenericParam, index: usize) -> Result<Option<Ty>> {
        let mut reader = Reader::of(self.items, owner);
        let span = reader.span(ident_of(param));
        self.items.declarations.defaults.get((owner, index), ("default", span), || {
            let ty = match param {
                GenericParam::Type(syn::TypeParam { default: Some((_, ty)), .. }) => {
                    reader.ty(ty)?
                }
                GenericParam::Const(it @ syn::ConstParam { default: Some((_, expr)), .. }) => {
                    reader.constant(expr, self.items.constant_type(it, reader.site)?)?
                }
                _ => return Ok(None),
            };
            let is_later = |part: &Ty| {
                matches!(part.head, Head::Param(it) | Head::Region(Region::Param(it))
                    if it as usize >= index)
            };
            if matches!(owner, Owner::Function(_)) || ty.walk().any(is_later) {
                return error("this parameter cannot have this default", span);
            }
            Ok(Some(ty))
        })
    }

    /// The arguments for the generics that a function does not inherit.
    pub(super) fn own_arguments(&mut self, id: FnId, written: Written) -> Result<Vec<Ty>> {
        let owner = Owner::Function(id);
        let generics = self.items.generics(owner)?;
        let mut args = match written {
            Some(it) => {
                let span = self.site.spans.at(it.lt_token.span);
                self.arguments(owner, Vec::new(), written, Omitted::Holes, span)?
            }
            None => Vec::new(),
        };
        let unwritten = &generics.params[generics.inherited + args.len()..];
        args.extend(unwritten.iter().map(|param| match param.kind {
            ParamKind::Lifetime => Ty::from(Region::Erased),
            _ => Head::Hole.into(),
        }));
        Ok(args)
    }

    /// A constant of the scalar type `head`, as a type.
    pub(super) fn constant(&mut self, expr: &syn::Expr, head: Head) -> Result<Ty> {
        match expr {
            syn::Expr::Infer(_) => return self.hole(self.site.spans.of(expr)),
            syn::Expr::Block(it) => {
                if let [syn::Stmt::Expr(inner @ syn::Expr::Path(_), None)] = &it.block.stmts[..] {
                    return self.constant(inner, head);
                }
            }
            syn::Expr::Path(it) if it.qself.is_none() => {
                if let Some(constant) = self.named_constant(&it.path, head)? {
                    return Ok(constant);
                }
            }
            _ => {}
        }
        let mut starts = PathStarts(Vec::new());
        starts.visit_expr(expr);
        for ident in starts.0 {
            if self.param(&name(ident), false)?.is_some() {
                let message = format!("a constant in a type cannot be computed from `{ident}`");
                return error(message, self.span(ident));
            }
        }
        // It may use `Self`, but what is being declared cannot be assumed yet.
        let owner = match (self.owner, self.owners().last()) {
            (owner, _) if self.is_in_body => owner,
            (Some(own), Some(outer)) if own != outer || matches!(own, Owner::Adt(_)) => Some(outer),
            _ => None,
        };
        let inside = Inside { items: self.items, site: self.site, owner };
        Ok(Head::Const(constant::scalar(inside, expr, head)?).into())
    }

    /// The constant parameter or the free constant that a path names, if it names one.
    fn named_constant(&mut self, path: &syn::Path, head: Head) -> Result<Option<Ty>> {
        let span = self.site.spans.of(path);
        let (constant, ty) = match self.value(None, path)? {
            Named::Generic(param, ty) => (param, ty.into()),
            Named::Function(id, args)
                if args.is_empty() && self.items.functions[id].is_constant() =>
            {
                let Value::Scalar(value) = constant::value(self.items, id, &[], span)? else {
                    return Ok(None);
                };
                (Head::Const(value).into(), self.items.signature(id)?.result.clone())
            }
            Named::Member(ty, _) if ty.holds(Holds::Param) => {
                return unsupported("a constant in a type that depends on a parameter", span);
            }
            _ => return Ok(None),
        };
        if ty.head != head {
            let [expected, found] = [head.into(), ty].map(|ty| self.items.show(&ty, None));
            return error(format!("expected `{expected}`, found `{found}`"), span);
        }
        Ok(Some(constant))
    }
}

/// Gathers the first name of every path.
struct PathStarts<'w>(Vec<&'w syn::Ident>);

impl<'w> Visit<'w> for PathStarts<'w> {
    fn visit_path(&mut self, path: &'w syn::Path) {
        self.0.extend(path.segments.first().map(|it| &it.ident));
        midspan::descend(|| visit::visit_path(self, path));
    }

    // An item inside the expression has generics of its own.
    fn visit_item(&mut self, _: &'w syn::Item) {}
}

fn miscounted<T>(kind: &str, expected: usize, found: usize, span: Span) -> Result<T> {
    error(format!("expected {expected} {kind} arguments, found {found}"), span)
}
