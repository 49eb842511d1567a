//! The small part of the standard library that is supported. Each function is expanded inline where
//! it is called, so that it also works on references, which cannot be type arguments.

use midspan::Span;
use midspan::borrows::{Binary, Integer, Unary};
use midspan::lambda::Mutability::{self, Immutable, Mutable};

use super::Checker;
use super::calls::check_count;
use crate::ids::OPTION;
use crate::items::Trait;
use crate::tree::{self, Expr, Kind, Pattern};
use crate::ty::{Class, Head, Ty};
use crate::{Result, error, unsupported};

/// What a type of the user's may have through `derive`, or a blanket implementation.
const DERIVED: [&str; 12] = [
    "clone",
    "default",
    "eq",
    "ne",
    "cmp",
    "partial_cmp",
    "min",
    "max",
    "into",
    "from",
    "to_owned",
    "as_ref",
];

fn some(inner: Pattern) -> Pattern {
    Pattern::Variant { index: 1, of: 2, fields: vec![(0, inner)] }
}

fn pair(first: Pattern, second: Pattern) -> Pattern {
    Pattern::Variant { index: 0, of: 1, fields: vec![(0, first), (1, second)] }
}

impl Checker<'_> {
    fn no_member<T>(&self, ty: &Ty, name: &str, span: Span) -> Result<T> {
        let is_users = matches!(ty.head, Head::Data(id) if id != OPTION);
        if is_users && !DERIVED.contains(&name) && !name.starts_with("as_") {
            return error(format!("`{}` has no `{name}`", self.show(ty)), span);
        }
        unsupported(format!("`{name}` of `{}`", self.show(ty)), span)
    }

    pub(super) fn library_constant(&self, ty: &Ty, name: &str, span: Span) -> Result<Expr> {
        let (value, head) = match (ty.head, name) {
            (Head::Int(integer), "MIN") => (integer.least(), ty.head),
            (Head::Int(integer), "MAX") => (integer.greatest(), ty.head),
            (Head::Int(integer), "BITS") => (integer.bits().into(), Head::Int(Integer::U32)),
            (Head::Char, "MAX") => (u32::from(char::MAX).into(), ty.head),
            _ => return self.no_member(ty, name, span),
        };
        Ok(Expr::new(Kind::Scalar(value), head, span))
    }

    fn exactly<const N: usize>(
        &mut self,
        args: Vec<syn::Expr>,
        params: [Ty; N],
        span: Span,
    ) -> Result<[Expr; N]> {
        let args = self.arguments(args, &params, span)?;
        Ok(args.try_into().ok().expect("there is an argument for each parameter"))
    }

    pub(super) fn library_function(
        &mut self,
        path: &str,
        args: Vec<syn::Expr>,
        span: Span,
    ) -> Result<Expr> {
        let ty = self.types.fresh(Class::Any, span);
        let target = ty.clone().reference(Mutable);
        match path {
            "std::mem::swap" => {
                let [left, right] = self.exactly(args, [target.clone(), target], span)?;
                Ok(Expr::new(Kind::Swap(left, right), Ty::unit(), span))
            }
            "std::mem::replace" => {
                let [target, value] = self.exactly(args, [target, ty.clone()], span)?;
                Ok(Expr::new(Kind::Replace(target, value), ty, span))
            }
            "std::mem::take" => {
                let [target] = self.exactly(args, [target], span)?;
                Ok(Expr::new(Kind::Replace(target, self.default_of(&ty, span)?), ty, span))
            }
            "std::mem::drop" | "std::mem::forget" => {
                let [value] = self.exactly(args, [ty], span)?;
                let arm = Pattern::Any.arm(0..0, Expr::unit(span));
                Ok(Expr::new(Kind::Match(value.moved(), vec![arm]), Ty::unit(), span))
            }
            "std::cmp::min" | "std::cmp::max" => {
                let [left, right] = self.exactly(args, [ty.clone(), ty], span)?;
                Ok(self.extreme(path.ends_with("min"), left, right, span))
            }
            _ => unsupported(format!("`{path}`"), span),
        }
    }

    fn default_of(&self, ty: &Ty, span: Span) -> Result<Expr> {
        let ty = self.types.known(ty);
        match ty.head {
            Head::Data(OPTION) => Ok(Expr::variant(0, [], ty, span)),
            Head::Tuple | Head::Box => {
                let fields = ty.args.iter().map(|field| self.default_of(field, span));
                Ok(Expr::variant(0, fields.collect::<Result<Vec<_>>>()?, ty, span))
            }
            head if matches!(head, Head::Bool | Head::Char) || self.types.is_integer(&ty) => {
                Ok(Expr::new(Kind::Scalar(0), ty, span))
            }
            _ => self.no_member(&ty, "default", span),
        }
    }

    /// A call like `Box::new(x)`.
    pub(super) fn library_member(
        &mut self,
        ty: Ty,
        name: &str,
        mut args: Vec<syn::Expr>,
        expected: Option<&Ty>,
        span: Span,
    ) -> Result<Expr> {
        match (ty.head, name) {
            (Head::Box, "new") => self.construct(ty, 0, args, expected, span),
            (Head::Int(_), _) if !args.is_empty() && name != "from" => {
                let receiver = self.coerced(args.remove(0), &ty)?;
                self.integer_method(receiver, name, args, span)
            }
            _ => self.no_member(&ty, name, span),
        }
    }

    pub(super) fn library_method(
        &mut self,
        mut receiver: Expr,
        name: &str,
        args: Vec<syn::Expr>,
        span: Span,
    ) -> Result<Expr> {
        if name == "clone" {
            check_count(0, args.len(), span)?;
            return self.cloned(receiver, span);
        }
        while self.types.known(&receiver.ty).mutability().is_some() {
            receiver = self.deref(receiver);
        }
        if self.types.known(&receiver.ty).head == Head::Box && matches!(name, "as_ref" | "as_mut") {
            check_count(0, args.len(), span)?;
            let mutability = if name == "as_mut" { Mutable } else { Immutable };
            return Ok(self.borrow(self.deref(receiver), mutability).at(span));
        }
        let receiver = self.deref_fully(receiver);
        let ty = self.settled(&receiver)?;
        match ty.head {
            Head::Data(OPTION) => self.option_method(receiver, name, args, span),
            _ if self.types.is_integer(&ty) => self.integer_method(receiver, name, args, span),
            _ => self.no_member(&ty, name, span),
        }
    }

    fn cloned(&mut self, mut place: Expr, span: Span) -> Result<Expr> {
        let is_clone =
            |ty: &Ty| self.items.implements(ty, Trait::Clone, &|ty| self.types.known(ty));
        let mut ty = self.settled(&place)?;
        while ty.mutability().is_some() && is_clone(&ty.args[0])
            || ty.is_pointer() && !is_clone(&ty)
        {
            place = self.deref(place);
            ty = self.types.known(&place.ty);
            if is_clone(&ty) {
                break;
            }
        }
        if !is_clone(&ty) {
            return error(format!("`{}` is not `Clone`", self.show(&ty)), span);
        }
        Ok(Expr::new(Kind::Clone(place), ty, span))
    }

    fn integer_method(
        &mut self,
        receiver: Expr,
        name: &str,
        args: Vec<syn::Expr>,
        span: Span,
    ) -> Result<Expr> {
        let ty = receiver.ty.clone();
        let op = match name {
            "wrapping_add" => Some(Binary::WrappingAdd),
            "wrapping_sub" => Some(Binary::WrappingSub),
            "wrapping_mul" => Some(Binary::WrappingMul),
            "min" | "max" => None,
            "abs" => {
                check_count(0, args.len(), span)?;
                let var = self.temporary(ty.clone(), span);
                let get = || self.var(var, span);
                let zero = Expr::new(Kind::Scalar(0), ty.clone(), span);
                let negated = Expr::new(Kind::Unary(Unary::Neg, get()), ty.clone(), span);
                let body = get().binary(Binary::Lt, zero).choose(negated, get(), span);
                let arm = Pattern::bind(var, None).arm(var..var + 1, body);
                return Ok(Expr::new(Kind::Match(receiver, vec![arm]), ty, span));
            }
            _ => return self.no_member(&ty, name, span),
        };
        let [other] = self.exactly(args, [ty], span)?;
        Ok(match op {
            Some(op) => receiver.binary(op, other).at(span),
            None => self.extreme(name == "min", receiver, other, span),
        })
    }

    fn extreme(&mut self, is_least: bool, left: Expr, right: Expr, span: Span) -> Expr {
        let ty = left.ty.clone();
        let [a, b] = [(); 2].map(|()| self.temporary(ty.clone(), span));
        let op = if is_least { Binary::Le } else { Binary::Gt };
        let test = self.var(a, span).binary(op, self.var(b, span));
        let body = test.choose(self.var(a, span), self.var(b, span), span);
        let arm = pair(Pattern::bind(a, None), Pattern::bind(b, None)).arm(a..b + 1, body);
        Expr::new(Kind::Match(Expr::tuple([left, right], span), vec![arm]), ty, span)
    }

    fn option_method(
        &mut self,
        option: Expr,
        name: &str,
        args: Vec<syn::Expr>,
        span: Span,
    ) -> Result<Expr> {
        let ty = self.types.known(&option.ty);
        let inner = ty.args[0].clone();
        let count = args.len();
        let expr = match name {
            "unwrap_or" => {
                let [default] = self.exactly(args, [inner], span)?;
                return Ok(self.unwrap_or(option, default, span));
            }
            "replace" => {
                let [value] = self.exactly(args, [inner], span)?;
                let value = Expr::variant(1, [value], ty.clone(), span);
                return Ok(Expr::new(Kind::Replace(self.borrow(option, Mutable), value), ty, span));
            }
            "expect" => {
                let [syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. })] = &args[..]
                else {
                    return unsupported("`expect` without a string literal", span);
                };
                return Ok(self.unwrap(option, Expr::panic(&text.value(), span), span));
            }
            "unwrap" => {
                let failure = Expr::panic("called `Option::unwrap()` on a `None` value", span);
                self.unwrap(option, failure, span)
            }
            "is_some" | "is_none" => {
                let [yes, no] = ["is_some", "is_none"].map(|it| Expr::bool(name == it, span));
                let arms = vec![some(Pattern::Any).arm(0..0, yes), Pattern::Any.arm(0..0, no)];
                Expr::new(Kind::Match(option, arms), Head::Bool, span)
            }
            "take" => {
                let none = Expr::variant(0, [], ty.clone(), span);
                Expr::new(Kind::Replace(self.borrow(option, Mutable), none), ty, span)
            }
            "as_ref" | "as_deref" => self.view(option, Immutable, name == "as_deref", span)?,
            "as_mut" | "as_deref_mut" => self.view(option, Mutable, name != "as_mut", span)?,
            _ => return self.no_member(&ty, name, span),
        };
        check_count(0, count, span).map(|()| expr)
    }

    /// `match option { Some(x) => x, _ => failure }`.
    pub(super) fn unwrap(&mut self, option: Expr, failure: Expr, span: Span) -> Expr {
        let ty = self.types.known(&option.ty).args[0].clone();
        let var = self.temporary(ty.clone(), span);
        let success = some(Pattern::bind(var, None)).arm(var..var + 1, self.var(var, span));
        let arms = vec![success, Pattern::Any.arm(0..0, failure)];
        Expr::new(Kind::Match(option.moved(), arms), ty, span)
    }

    fn unwrap_or(&mut self, option: Expr, default: Expr, span: Span) -> Expr {
        let ty = default.ty.clone();
        let [a, b] = [(); 2].map(|()| self.temporary(ty.clone(), span));
        let arms = vec![
            pair(some(Pattern::bind(a, None)), Pattern::Any).arm(a..a + 1, self.var(a, span)),
            pair(Pattern::Any, Pattern::bind(b, None)).arm(b..b + 1, self.var(b, span)),
        ];
        Expr::new(Kind::Match(Expr::tuple([option, default], span), arms), ty, span)
    }

    /// An option of a reference to what is in `option`, or to what that points to.
    fn view(
        &mut self,
        option: Expr,
        mutability: Mutability,
        derefs: bool,
        span: Span,
    ) -> Result<Expr> {
        let mut target = self.types.known(&self.types.known(&option.ty).args[0]);
        let var = self.vars.len();
        let mut pattern = Pattern::bind(var, Some(tree::borrow(mutability)));
        if derefs {
            if !target.is_pointer() {
                return error(format!("`{}` cannot be dereferenced", self.show(&target)), span);
            }
            (target, pattern) = (target.args[0].clone(), Pattern::Deref(pattern.into()));
        }
        self.temporary(target.reference(mutability), span);
        let ty = self.vars[var].ty.clone().option();
        let arms = vec![
            some(pattern)
                .arm(var..var + 1, Expr::variant(1, [self.var(var, span)], ty.clone(), span)),
            Pattern::Any.arm(0..0, Expr::variant(0, [], ty.clone(), span)),
        ];
        // The whole option is borrowed, whichever variant it is.
        let whole = self.borrow(option, mutability);
        Ok(Expr::new(Kind::Match(self.deref(whole), arms), ty, span))
    }
}
