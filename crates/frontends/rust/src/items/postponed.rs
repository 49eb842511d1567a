//! Puts off parsing the bodies of the library's functions, of which a program needs few.
//!
//! Before a file is parsed, each body is replaced with a numbered stand-in such as `{ 7postponed }`.
//! Bodies are found by their indentation, as rustfmt lays them out, which is far cheaper than to
//! cut them into tokens. A body that is laid out in another way, or may have items, stays in place.

use std::cell::OnceCell;

use midspan::Span;

use super::collect::Collector;
use super::{FunctionSyntax, Items, Origin};
use crate::ids::FnId;
use crate::{Result, error};

const SUFFIX: &str = "postponed";

pub(super) struct Postponed {
    text: &'static str,
    block: OnceCell<syn::Result<syn::Block>>,
}

impl Collector<'_, '_> {
    /// `text`, with stand-ins for its bodies.
    pub(super) fn postpone_bodies(&mut self, text: &'static str) -> String {
        let (mut kept, mut rest) = (String::new(), text);
        while let Some((before, body, after)) = next_body(rest) {
            kept += before;
            if may_have_items(body) {
                kept += body;
            } else {
                kept += &format!("{{ {}{SUFFIX} }}", self.items.postponed.len());
                let body = Postponed { text: body, block: OnceCell::new() };
                self.items.postponed.push(self.syntax.bodies.alloc(body));
            }
            rest = after;
        }
        kept + rest
    }
}

/// Splits text around the first body that spans several lines.
fn next_body(text: &str) -> Option<(&str, &str, &str)> {
    let (mut end, mut margin, mut opening) = (0, None, None);
    for line in text.split_inclusive('\n') {
        let code = line.trim_ascii();
        let indent = line.len() - line.trim_ascii_start().len();
        let last = end + line.trim_ascii_end().len();
        end += line.len();
        if opening.is_none() && (code.starts_with("fn ") || code.starts_with("pub fn ")) {
            margin = Some(indent);
        }
        match opening {
            Some(first) if margin == Some(indent) && code == "}" => {
                return Some((&text[..first], &text[first..last], &text[last..]));
            }
            None if margin == Some(indent)
                && code.find('{').is_some_and(|it| it + 1 == code.len()) =>
            {
                opening = Some(last - 1);
            }
            None if code.contains('{') || code.ends_with(';') => margin = None,
            _ => {}
        }
    }
    None
}

fn may_have_items(body: &str) -> bool {
    const WORDS: [&str; 8] = ["const", "enum", "fn", "impl", "static", "struct", "type", "use"];
    let mut first_words = body.lines().filter_map(|line| line.split_ascii_whitespace().next());
    first_words.any(|word| WORDS.contains(&word))
}

/// The number in a stand-in.
fn number(block: &syn::Block) -> Option<usize> {
    match &block.stmts[..] {
        [syn::Stmt::Expr(syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(it), .. }), None)] => {
            it.base10_parse().ok().filter(|_| it.suffix() == SUFFIX)
        }
        _ => None,
    }
}

impl<'s> Items<'s> {
    /// The body of a function, if it has one. A constant has none.
    pub(crate) fn block(&self, id: FnId) -> Result<Option<&'s syn::Block>> {
        let function = &self.functions[id];
        let FunctionSyntax::Function(_, Some(block)) = function.syntax else { return Ok(None) };
        let Some(number) = number(block).filter(|_| function.site.origin == Origin::Library) else {
            return Ok(Some(block));
        };
        let body = self.postponed[number];
        match body.block.get_or_init(|| syn::parse_str(body.text)) {
            Ok(block) => Ok(Some(block)),
            Err(why) => error(format!("in the library's `{}`: {why}", function.name), Span::NONE),
        }
    }
}
