//! The standard macros that print, panic and assert, and their format strings.

use std::collections::VecDeque;

use midspan::Span;
use midspan::borrows::{Binary, Borrow};
use midspan::lambda::Mutability;
use proc_macro2::TokenTree;
use syn::Token;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;

use super::Checker;
use super::calls::Named;
use crate::parse::name;
use crate::scope::{Def, Space};
use crate::tree::{Expr, Kind, Message, Part, Pattern};
use crate::ty::{Head, Ty};
use crate::{Result, error, unsupported};

/// Each macro parses its inside again, so nesting them costs the square of the depth.
const MAX_NESTED: usize = 128;

type Arguments = VecDeque<syn::Expr>;

/// An argument of a format.
struct Slot {
    name: Option<String>,
    part: Part,
    is_used: bool,
}

fn string(expr: &syn::Expr) -> Option<String> {
    let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) = expr else { return None };
    Some(text.value())
}

impl Message {
    fn after(mut self, text: impl Into<String>) -> Self {
        self.parts.insert(0, Part::Text(text.into()));
        self
    }
}

impl Checker<'_> {
    pub(super) fn invocation(&mut self, mac: &syn::Macro) -> Result<Expr> {
        let span = self.spans.of(&mac.path).to(self.spans.at(mac.delimiter.span().close()));
        if self.macros == MAX_NESTED {
            return unsupported(format!("macros nested more than {MAX_NESTED} deep"), span);
        }
        self.macros += 1;
        let expr = self.expansion(mac, span);
        self.macros -= 1;
        expr
    }

    fn expansion(&mut self, mac: &syn::Macro, span: Span) -> Result<Expr> {
        let name = mac.path.segments.last().map(|last| name(&last.ident)).unwrap_or_default();
        let (alone, prefix) = match &*name {
            "print" | "println" => {
                let mut message =
                    self.format(self.macro_arguments(mac)?, span)?.unwrap_or_default();
                message.parts.extend((name == "println").then(|| Part::Text("\n".into())));
                return Ok(Expr::new(Kind::Print(message), Ty::unit(), span));
            }
            "assert" | "debug_assert" => return self.assertion(mac, span),
            "assert_eq" | "debug_assert_eq" => return self.compared(Binary::Eq, mac, span),
            "assert_ne" | "debug_assert_ne" => return self.compared(Binary::Ne, mac, span),
            "matches" => return self.matches(mac, span),
            "panic" => ("explicit panic", false),
            "unreachable" => ("internal error: entered unreachable code", true),
            "unimplemented" => ("not implemented", true),
            "todo" => ("not yet implemented", true),
            _ => return unsupported(format!("the macro `{name}!`"), span),
        };
        let message = match self.format(self.macro_arguments(mac)?, span)? {
            Some(message) if prefix => message.after(format!("{alone}: ")),
            Some(message) => message,
            None => Message::default().after(alone),
        };
        Ok(Expr::new(Kind::Panic(message), Head::Never, span))
    }

    fn macro_arguments(&self, mac: &syn::Macro) -> Result<Arguments> {
        let args = mac.parse_body_with(Punctuated::<_, Token![,]>::parse_terminated);
        Ok(args.map_err(|why| self.spans.error(&why))?.into_iter().collect())
    }

    fn assertion(&mut self, mac: &syn::Macro, span: Span) -> Result<Expr> {
        let mut args = self.macro_arguments(mac)?;
        let Some(test) = args.pop_front() else { return error("expected a condition", span) };
        let test = self.coerced(test, &Head::Bool.into())?;
        let message = self.branch(|this| this.format(args, span))?.0.unwrap_or_else(|| {
            let mut tokens: Vec<_> = mac.tokens.clone().into_iter().collect();
            tokens.pop_if(|last| matches!(last, TokenTree::Punct(it) if it.as_char() == ','));
            let whole =
                tokens.first().zip(tokens.last()).and_then(|(a, b)| a.span().join(b.span()));
            let text = whole.and_then(|whole| whole.source_text()).unwrap_or_default();
            let words: Vec<_> = text.split_whitespace().collect();
            Message::default().after(format!("assertion failed: {}", words.join(" ")))
        });
        Ok(test.choose(Expr::unit(span), Expr::new(Kind::Panic(message), Head::Never, span), span))
    }

    fn compared(&mut self, op: Binary, mac: &syn::Macro, span: Span) -> Result<Expr> {
        let mut args = self.macro_arguments(mac)?;
        let (Some(left), Some(right)) = (args.pop_front(), args.pop_front()) else {
            return error("expected two values to compare", span);
        };
        let sides = [self.value(left)?, self.value(right)?];
        let vars = sides.each_ref().map(|side| {
            (self.temporary(side.ty.clone().reference(Mutability::Immutable), side.span), side.span)
        });
        let both = |this: &Self| vars.map(|(var, span)| this.deref(this.var(var, span)));
        let [left, right] = both(self);
        let test = self.comparison(op, left, right)?;
        let own = self.branch(|this| this.format(args, span))?.0;
        let message = own.map(|own| own.after(": ")).unwrap_or_default();
        let mut message = message.after(format!("assertion `left {op} right` failed"));
        for (label, side) in ["\n  left: ", "\n right: "].into_iter().zip(both(self)) {
            message.parts.push(Part::Compared(label, message.args.len()));
            message.args.push(side);
        }
        let failure = Expr::new(Kind::Panic(message), Head::Never, span);
        let check = test.choose(Expr::unit(span), failure, span);
        Ok(sides.into_iter().zip(vars).rfold(check, |body, (side, (var, _))| {
            let mut arm = Pattern::bind(var, Some(Borrow::Shared)).arm(var..var + 1, body);
            arm.binder.span = side.span;
            Expr::new(Kind::Match(side, vec![arm]), Ty::unit(), span)
        }))
    }

    fn matches(&mut self, mac: &syn::Macro, span: Span) -> Result<Expr> {
        let parse = |input: ParseStream| {
            let (subject, _): (syn::Expr, Token![,]) = (input.parse()?, input.parse()?);
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
            input.parse::<Option<Token![,]>>().map(|_| (subject, pattern, guard))
        };
        let (subject, pattern, guard) =
            mac.parse_body_with(parse).map_err(|why| self.spans.error(&why))?;
        let subject = self.value(subject)?;
        let yes = |_: &mut Self| Ok(Expr::bool(true, span));
        let (arm, _) = self.branch(|this| this.arm(pattern, guard, &subject.ty, yes))?;
        let arms = vec![arm, Pattern::Any.arm(0..0, Expr::bool(false, span))];
        Ok(Expr::new(Kind::Match(subject, arms), Head::Bool, span))
    }

    /// A format string and its arguments, if there is one.
    fn format(&mut self, mut args: Arguments, span: Span) -> Result<Option<Message>> {
        let Some(format) = args.pop_front() else { return Ok(None) };
        let at = self.spans.of(&format);
        let Some(format) = string(&format) else {
            return unsupported("a format that is not a string literal", at);
        };
        let mut message = Message::default();
        let slots = args.into_iter().map(|arg| self.slot(arg, &mut message));
        let mut slots = slots.collect::<Result<Vec<_>>>()?;
        let (mut rest, mut positions) = (&*format, 0..);
        while let Some(brace) = rest.find(['{', '}']) {
            let (text, from_brace) = rest.split_at(brace);
            message.parts.push(Part::Text(text.into()));
            if from_brace.starts_with("{{") || from_brace.starts_with("}}") {
                message.parts.push(Part::Text(from_brace[..1].into()));
                rest = &from_brace[2..];
                continue;
            }
            let Some((hole, after)) =
                from_brace.strip_prefix('{').and_then(|it| it.split_once('}'))
            else {
                return error("a brace of this format is unmatched", at);
            };
            let key = hole.trim_end().trim_end_matches(':');
            if key.contains(':') {
                return unsupported(format!("the format `{{{hole}}}`"), at);
            }
            let position = if key.is_empty() { positions.next() } else { key.parse().ok() };
            let index =
                position.or_else(|| slots.iter().position(|it| it.name.as_deref() == Some(key)));
            let part = match index.map(|index| slots.get_mut(index)) {
                Some(None) => return error("this format has too few arguments", span),
                Some(Some(slot)) => {
                    slot.is_used = true;
                    slot.part.clone()
                }
                None => {
                    message.args.push(self.captured(key, at)?);
                    Part::Show(message.args.len() - 1)
                }
            };
            message.parts.push(part);
            rest = after;
        }
        message.parts.push(Part::Text(rest.into()));
        if slots.iter().any(|slot| !slot.is_used) {
            return error("this format has too many arguments", span);
        }
        Ok(Some(message))
    }

    fn slot(&mut self, arg: syn::Expr, message: &mut Message) -> Result<Slot> {
        let (name, arg) = match arg {
            syn::Expr::Assign(it) => {
                let syn::Expr::Path(syn::ExprPath { path, .. }) = &*it.left else {
                    return error("expected the name of an argument", self.spans.of(&it.left));
                };
                (path.get_ident().map(name), *it.right)
            }
            arg => (None, arg),
        };
        let part = string(&arg).map_or(Part::Show(message.args.len()), Part::Text);
        if let Part::Show(_) = part {
            message.args.push(self.value(arg)?);
        }
        Ok(Slot { name, part, is_used: false })
    }

    /// What `{key}` shows, in the format at `span`.
    fn captured(&mut self, key: &str, span: Span) -> Result<Expr> {
        if let Some(&var) = self.visible.get(key).and_then(|vars| vars.last()) {
            return Ok(self.var(var, span));
        }
        match self.items.lookup(self.env.scope, Space::Value, key) {
            Some(Def::Function(id)) if self.items.functions[id.0].env.types.is_empty() => {
                self.named_value(Named::Function(id, Vec::new()), span)
            }
            _ => error(format!("cannot find `{key}`"), span),
        }
    }
}
