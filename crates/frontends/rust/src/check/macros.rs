//! The standard macros.

use midspan::Span;
use midspan::borrows::{Binary, Borrow, Integer};
use proc_macro2::TokenTree;
use syn::Token;
use syn::parse::ParseStream;

use super::aggregates::Exprs;
use super::calls::Argument;
use super::format::Sink;
use super::{Checker, Hint};
use crate::ids::VarId;
use crate::items::{KnownAdt, KnownFn, Owner, attributes};
use crate::parse::name;
use crate::solve::Class;
use crate::tree::{Expr, Kind, Part, Pattern, Shape, Stmt};
use crate::types::{Head, Ty};
use crate::{Result, error, unsupported};

/// Each macro parses its inside again, so nesting them costs the square of the depth.
const MAX_NESTED: usize = 128;

fn panic(message: impl Into<String>, span: Span) -> Expr {
    Expr::new(Kind::Panic(vec![Part::Text(message.into())]), Head::Never, span)
}

/// Runs `failure`, which diverges, unless `test` holds.
fn unless(test: Expr, failure: Expr, span: Span) -> Expr {
    let failure = Expr::new(Kind::Absurd(failure), Ty::unit(), span);
    Expr::new(Kind::If(test, Expr::unit(span), failure), Ty::unit(), span)
}

impl Checker<'_, '_> {
    pub(super) fn invocation(&mut self, mac: &syn::Macro, hint: Hint) -> Result<Expr> {
        let span = self.of(&mac.path).to(self.at(mac.delimiter.span().close()));
        if self.macros == MAX_NESTED {
            return unsupported(format!("macros nested more than {MAX_NESTED} deep"), span);
        }
        self.macros += 1;
        let expr = self.expansion(mac, hint, span);
        self.macros -= 1;
        expr
    }

    fn expansion(&mut self, mac: &syn::Macro, hint: Hint, span: Span) -> Result<Expr> {
        let name = mac.path.segments.last().map(|last| name(&last.ident)).unwrap_or_default();
        let end = if name.ends_with("ln") { "\n" } else { "" };
        let (alone, is_prefix) = match &*name {
            "print" | "println" => {
                return self.format(&self.inputs(mac)?, ["", end], Sink::Print, span);
            }
            "format" => return self.format(&self.inputs(mac)?, ["", ""], Sink::String, span),
            "format_args" => return self.format_arguments(&self.inputs(mac)?, "", span),
            "write" | "writeln" => return self.write(mac, end, span),
            "assert" | "debug_assert" => return self.assertion(mac, span),
            "assert_eq" | "debug_assert_eq" => return self.compared(Binary::Eq, mac, span),
            "assert_ne" | "debug_assert_ne" => return self.compared(Binary::Ne, mac, span),
            "cfg" => return self.configured(mac, span),
            "concat" => return Ok(Expr::text(&self.concatenated(mac)?, span)),
            "matches" => return self.matches(mac, span),
            "vec" => return self.vector(mac, hint, span),
            "panic" => ("explicit panic", false),
            "unreachable" => ("internal error: entered unreachable code", true),
            "unimplemented" => ("not implemented", true),
            "todo" => ("not yet implemented", true),
            _ => return unsupported(format!("the macro `{name}!`"), span),
        };
        let (inputs, prefix) = (self.inputs(mac)?, format!("{alone}: "));
        if inputs.is_empty() {
            return Ok(panic(alone, span));
        }
        self.format(&inputs, [if is_prefix { &prefix } else { "" }, ""], Sink::Panic, span)
    }

    fn parsed<T>(&self, mac: &syn::Macro, parse: fn(ParseStream) -> syn::Result<T>) -> Result<T> {
        mac.parse_body_with(parse).map_err(|why| self.inside.site.spans.error(&why))
    }

    fn inputs(&self, mac: &syn::Macro) -> Result<Vec<syn::Expr>> {
        Ok(self.parsed(mac, Exprs::parse_terminated)?.into_iter().collect())
    }

    fn configured(&self, mac: &syn::Macro, span: Span) -> Result<Expr> {
        let condition = self.parsed(mac, |input| {
            let condition = input.parse()?;
            input.parse::<Option<Token![,]>>().map(|_| condition)
        })?;
        Ok(Expr::bool(attributes::holds(&condition), span))
    }

    fn concatenated(&self, mac: &syn::Macro) -> Result<String> {
        let text = |input: &syn::Expr| match input {
            syn::Expr::Lit(it) if let syn::Lit::Str(it) = &it.lit => Ok(it.value()),
            syn::Expr::Lit(it) if let syn::Lit::Char(it) = &it.lit => Ok(it.value().into()),
            syn::Expr::Lit(it) if let syn::Lit::Bool(it) = &it.lit => Ok(it.value.to_string()),
            syn::Expr::Lit(it) if let syn::Lit::Int(it) = &it.lit => Ok(it.base10_digits().into()),
            _ => unsupported("this argument of `concat!`", self.of(input)),
        };
        self.inputs(mac)?.iter().map(text).collect()
    }

    /// The text of a format string, and where it is.
    pub(super) fn format_string(&self, written: &syn::Expr) -> Result<(String, Span)> {
        let text = match written {
            syn::Expr::Lit(it) if let syn::Lit::Str(it) = &it.lit => it.value(),
            syn::Expr::Macro(it) if it.mac.path.is_ident("concat") => self.concatenated(&it.mac)?,
            _ => return unsupported("a format that is not a string literal", self.of(written)),
        };
        Ok((text, self.of(written)))
    }

    fn format_arguments(&mut self, inputs: &[syn::Expr], end: &str, span: Span) -> Result<Expr> {
        let text = self.format(inputs, ["", end], Sink::String, span)?;
        self.call_known(KnownFn::ArgumentsNew, [text], span)
    }

    /// `target.write_fmt(format_args!(..))`
    fn write(&mut self, mac: &syn::Macro, end: &str, span: Span) -> Result<Expr> {
        let inputs = self.inputs(mac)?;
        let Some((target, rest)) = inputs.split_first() else {
            return error("expected a writer", span);
        };
        let target = self.expr(target, None)?;
        let (id, target) = self.method(target, "write_fmt", span)?;
        let text = self.format_arguments(rest, end, span)?;
        let generics = self.solver.fresh_arguments(Owner::Function(id))?;
        self.call_function(
            id,
            generics,
            vec![Argument::Ready(target), Argument::Checked(text)],
            None,
            span,
        )
    }

    fn assertion(&mut self, mac: &syn::Macro, span: Span) -> Result<Expr> {
        let inputs = self.inputs(mac)?;
        let Some((test, message)) = inputs.split_first() else {
            return error("expected a condition", span);
        };
        let test = self.coerced(test, &Head::Bool.into())?;
        if !message.is_empty() {
            let (failure, _) =
                self.branch(|this| this.format(message, ["", ""], Sink::Panic, span))?;
            return Ok(unless(test, failure, span));
        }
        let mut tokens: Vec<_> = mac.tokens.clone().into_iter().collect();
        tokens.pop_if(|last| matches!(last, TokenTree::Punct(it) if it.as_char() == ','));
        let whole = tokens.first().zip(tokens.last()).and_then(|(a, b)| a.span().join(b.span()));
        let text = whole.and_then(|whole| whole.source_text()).unwrap_or_default();
        let words: Vec<_> = text.split_whitespace().collect();
        Ok(unless(test, panic(format!("assertion failed: {}", words.join(" ")), span), span))
    }

    fn compared(&mut self, op: Binary, mac: &syn::Macro, span: Span) -> Result<Expr> {
        let inputs = self.inputs(mac)?;
        let [left, right, message @ ..] = &inputs[..] else {
            return error("expected two values to compare", span);
        };
        let sides = vec![self.expr(left, None)?, self.expr(right, None)?];
        self.borrowing(sides, span, |this, sides| {
            let [left, right] = [0, 1].map(|side| this.deref(this.var(sides[side], span)));
            let test = this.equality(op, left?, right?)?;
            let text =
                (!message.is_empty()).then(|| this.format(message, ["", ""], Sink::String, span));
            let message = this.optional(text.transpose()?, span)?;
            let [left, right] = [0, 1].map(|side| this.var(sides[side], span));
            let args = [Expr::text(&op.to_string(), span), left, right, message];
            Ok(unless(test, this.call_known(KnownFn::AssertFailed, args, span)?, span))
        })
    }

    /// `Some(value)` or `None`.
    pub(super) fn optional(&mut self, value: Option<Expr>, span: Span) -> Result<Expr> {
        let ty = self.known_type(KnownAdt::Option)?;
        let variant = self.variant_named(&ty, if value.is_some() { "Some" } else { "None" });
        value.iter().try_for_each(|value| self.solver.unify(&ty.args[0], &value.ty, value.span))?;
        Ok(Expr::new(Kind::Aggregate(variant, (0..).zip(value).collect(), None), ty, span))
    }

    /// Borrows each of `values` into a variable, for `body`. Their temporaries end when it does.
    pub(super) fn borrowing(
        &mut self,
        values: Vec<Expr>,
        span: Span,
        body: impl FnOnce(&mut Self, &[VarId]) -> Result<Expr>,
    ) -> Result<Expr> {
        let borrows = values.into_iter().map(|value| self.borrow(Borrow::Shared, value));
        let borrows = borrows.collect::<Result<Vec<_>>>()?;
        let (vars, binders): (Vec<_>, Vec<_>) =
            borrows.iter().map(|it| self.bound(it.ty.clone(), it.span)).unzip();
        let body = self.branch(|this| body(this, &vars))?.0;
        if vars.is_empty() {
            return Ok(body);
        }
        let (subject, ty) = (Expr::tuple(borrows, span), body.ty.clone());
        let shape = Shape::Variant(0, (0..).zip(binders).collect());
        let arm = Pattern { shape, ty: subject.ty.clone(), span }.then(body);
        let whole = Expr::new(Kind::Match(subject, vec![arm]), ty.clone(), span);
        Ok(match ty.head {
            Head::Never => whole,
            Head::Tuple => Expr::block(vec![Stmt::Expr(whole)], None, span),
            _ => {
                let (result, binder) = self.bound(ty, span);
                Expr::block(vec![binder.is(whole)], Some(self.var(result, span)), span)
            }
        })
    }

    fn matches(&mut self, mac: &syn::Macro, span: Span) -> Result<Expr> {
        let (subject, pattern, guard) = self.parsed(mac, |input| {
            let (subject, _): (syn::Expr, Token![,]) = (input.parse()?, input.parse()?);
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
            input.parse::<Option<Token![,]>>().map(|_| (subject, pattern, guard))
        })?;
        let mut subject = self.expr(&subject, None)?;
        let pattern = self.pattern(&pattern, &subject.ty)?;
        self.prepare(&mut subject, &pattern);
        let (yes, _) = self.arm(pattern, guard.as_ref(), |_| Ok(Expr::bool(true, span)))?;
        let no = Pattern { shape: Shape::Any, ty: subject.ty.clone(), span }
            .then(Expr::bool(false, span));
        Ok(Expr::new(Kind::Match(subject, vec![yes, no]), Head::Bool, span))
    }

    fn vector(&mut self, mac: &syn::Macro, hint: Hint, span: Span) -> Result<Expr> {
        let (elements, count): (Exprs, Option<syn::Expr>) = self.parsed(mac, |input| {
            let mut elements = Exprs::new();
            while !input.is_empty() {
                elements.push(input.parse()?);
                if elements.len() == 1 && input.parse::<Option<Token![;]>>()?.is_some() {
                    return Ok((elements, Some(input.parse()?)));
                }
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok((elements, None))
        })?;
        let from_box = self.items.known_function(KnownFn::VecFromBox);
        let vector = self.items.signature(from_box)?.result.head;
        let hint = hint.map(|hint| self.solver.shallow(hint)).filter(|hint| hint.head == vector);
        let element =
            hint.map_or_else(|| self.solver.fresh(Class::Any), |hint| hint.args[0].clone());
        if let Some(count) = &count {
            let args = [
                self.coerced(&elements[0], &element)?,
                self.coerced(count, &Integer::Usize.into())?,
            ];
            return self.call_known(KnownFn::VecFromElem, args, span);
        }
        let slice = Head::Slice.of([element]);
        let array = self.array(&elements, Some(&slice), span)?;
        let boxed = self.call_known(KnownFn::Boxed, [array], span)?;
        let boxed = self.coerce(boxed, &Head::Box.of([slice]))?;
        self.call_known(KnownFn::VecFromBox, [boxed], span)
    }
}
