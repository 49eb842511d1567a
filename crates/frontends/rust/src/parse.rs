//! Parses text with `syn`. Text that could nest deeply enough to overflow the stack is refused
//! before parsing.

use midspan::lambda::Mutability;
use midspan::{Diagnostic, FileId, InputLimits, Span, descend};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use crate::{Result, unsupported};

/// The most tokens on the way from an item to a leaf, a chain counting as its length.
pub(crate) const MAX_DEPTH: usize = 20_000;

/// Turns `syn`'s spans into ours.
#[derive(Clone, Copy)]
pub(crate) enum Spans {
    File(FileId),
    /// For text that the user did not write, all of which stands at one place or at none.
    Fixed(Span),
}

impl Spans {
    pub(crate) fn at(self, span: proc_macro2::Span) -> Span {
        match self {
            Self::File(file) => Span::new(file, span.byte_range()),
            Self::Fixed(span) => span,
        }
    }

    /// This walks the whole node, so it is for small nodes and for errors.
    pub(crate) fn of(self, node: &impl Spanned) -> Span {
        if let Self::Fixed(span) = self { span } else { self.at(node.span()) }
    }

    pub(crate) fn error(self, error: &syn::Error) -> Diagnostic {
        Diagnostic::new(error, self.at(error.span()))
    }
}

/// An identifier without its `r#`.
pub(crate) fn name(ident: &syn::Ident) -> String {
    ident.unraw().to_string()
}

pub(crate) fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(ident) => name(ident),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

pub(crate) fn mutability(keyword: &Option<syn::Token![mut]>) -> Mutability {
    if keyword.is_some() { Mutability::Mutable } else { Mutability::Immutable }
}

pub(crate) fn file(text: &str, file: FileId, limits: InputLimits) -> Result<syn::File> {
    let spans = Spans::File(file);
    let mut text = text.to_owned();
    if text.strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('[')) {
        let line = text.find('\n').unwrap_or(text.len());
        text.replace_range(..line, &" ".repeat(line));
    }
    let tokens: TokenStream = text.parse().map_err(|why: proc_macro2::LexError| {
        let is_stray = |&(at, c): &(usize, char)| {
            c.is_control() && !matches!(c, '\n' | '\t') && !text[at..].starts_with("\r\n")
        };
        let mut why = Diagnostic::new(
            "a bracket is unmatched, or a token is malformed",
            spans.at(why.span()),
        );
        if let Some((at, c)) = text.char_indices().find(is_stray) {
            let what = if c == '\r' {
                "a carriage return alone does not end a line"
            } else {
                "this is a control character"
            };
            why = why.with_label(Span::new(file, at..at + c.len_utf8()), what);
        }
        why
    })?;
    depth(tokens.clone(), 0, spans, limits)?;
    syn::parse2(tokens).map_err(|why| match why.span().byte_range().is_empty() {
        true => Diagnostic::new(why, Span::new(file, text.trim_end().len()..text.len())),
        false => spans.error(&why),
    })
}

/// A bound on the depth of the tree of `tokens`, which are inside `nesting` brackets.
fn depth(tokens: TokenStream, nesting: usize, spans: Spans, limits: InputLimits) -> Result<usize> {
    let (mut deepest, mut chain, mut previous) = (0, Chain::default(), None);
    for token in tokens {
        if chain.ends_before(&token, previous.as_ref()) {
            chain = Chain::default();
        }
        chain.length += 1;
        if nesting + chain.length + chain.inner > MAX_DEPTH {
            let what = format!("nesting or a chain of more than {MAX_DEPTH} tokens");
            return unsupported(what, spans.at(token.span()));
        }
        if let TokenTree::Group(group) = &token {
            if nesting >= limits.nesting {
                limits.check_nesting(nesting + 1, spans.at(group.span_open()))?;
            }
            let inner = descend(|| depth(group.stream(), nesting + 1, spans, limits))?;
            chain.inner = chain.inner.max(inner);
        }
        deepest = deepest.max(chain.length + chain.inner);
        previous = Some(token);
    }
    Ok(deepest)
}

/// Tokens side by side that may be nested in the tree.
#[derive(Default)]
struct Chain {
    length: usize,
    /// The depth of its deepest group.
    inner: usize,
    /// A comma ends nothing between `<` and `>`, or after what may start a closure.
    angles: usize,
    has_bar: bool,
}

impl Chain {
    fn ends_before(&mut self, token: &TokenTree, previous: Option<&TokenTree>) -> bool {
        let follows = |c| matches!(previous, Some(TokenTree::Punct(p)) if p.as_char() == c);
        let follows_block =
            matches!(previous, Some(TokenTree::Group(g)) if g.delimiter() == Delimiter::Brace);
        let punct = match token {
            TokenTree::Punct(punct) => punct.as_char(),
            TokenTree::Ident(word) => {
                return follows_block && !["else", "as", "in"].iter().any(|next| word == next);
            }
            _ => return false,
        };
        match punct {
            ';' => return true,
            '#' | '\'' => return follows_block,
            ',' => return self.angles == 0 && !self.has_bar,
            '>' if follows('=') => return true,
            '>' if !follows('-') => self.angles = self.angles.saturating_sub(1),
            '<' => self.angles += 1,
            '|' => self.has_bar = true,
            _ => {}
        }
        false
    }
}
