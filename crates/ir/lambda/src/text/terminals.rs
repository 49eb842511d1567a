//! The parts of the grammar that hold no expression: names, numbers, layouts, patterns, options.

use std::ops::RangeInclusive;

use midspan_base::{
    Arity, Diagnostic, Hint, Inline, Kind, Layout, Literal, Name, Tag, Timing, text,
};

use super::error::SyntaxError;
use super::reader::{Item, List};
use crate::check::{Refusal, check_pattern};
use crate::{Excerpt, Pattern, Place};

/// The name of a unit, a host function or a function, or the message of `invalid`.
pub(super) fn name(list: &mut List<'_>) -> Result<Name, Diagnostic> {
    let item = list.read("a name", |item| (!item.text.starts_with(['(', ':'])).then_some(item))?;
    text::parse_name(item.text).map_err(|error| error.at(item.span))
}

pub(super) fn literal(item: Item<'_>) -> Result<Literal, Diagnostic> {
    text::parse_literal(item.text).map_err(|error| error.at(item.span))
}

/// A literal that must be of the unboxed `kind`.
pub(super) fn unboxed(list: &mut List<'_>, kind: Kind) -> Result<Literal, Diagnostic> {
    let what = match kind {
        Kind::I32 => "a number such as `1i32`",
        Kind::I64 => "a number such as `1i64`",
        _ => "a number such as `1.0`",
    };
    let item = list.read(what, |item| text::looks_like_literal(item.text).then_some(item))?;
    Some(literal(item)?).filter(|number| number.kind() == kind).ok_or_else(|| item.expected(what))
}

pub(super) fn bytes(item: Item<'_>) -> Result<Vec<u8>, Diagnostic> {
    text::parse_string(item.text).map_err(|error| error.at(item.span))
}

pub(super) fn layout(item: Item<'_>) -> Result<Layout, Diagnostic> {
    fn nested(item: Item<'_>, depth: usize) -> Result<Layout, Diagnostic> {
        match item.as_form("product") {
            Some(_) if depth == Layout::MAX_DEPTH => Err(Refusal::LayoutTooLarge.at(item.span)),
            Some(components) => {
                let components = components.map(|component| nested(component, depth + 1));
                components.collect::<Result<_, _>>().map(Layout::Product)
            }
            None => (Hint::from_name(item.text).map(Layout::Value))
                .or_else(|| Kind::from_name(item.text).and_then(Layout::of_kind))
                .ok_or_else(|| item.expected("a layout")),
        }
    }
    nested(item, 0)
}

/// The layouts of the parameters of a function that C calls, and that of its result.
pub(super) fn signature(list: &mut List<'_>) -> Result<(Vec<Layout>, Layout), Diagnostic> {
    let params = list.read("a list of layouts", Item::as_list)?;
    Ok((params.map(layout).collect::<Result<_, _>>()?, layout(list.item("a layout")?)?))
}

/// One pattern, or a list of them.
pub(super) fn patterns(item: Item<'_>) -> Result<Vec<Pattern>, Diagnostic> {
    match item.as_list() {
        Some(list) if list.peek().is_none() => Err(Refusal::NoPattern.at(item.span)),
        Some(list) => list.map(pattern).collect(),
        None => Ok(vec![pattern(item)?]),
    }
}

fn pattern(item: Item<'_>) -> Result<Pattern, Diagnostic> {
    fn range<T>(text: &str, bound: impl Fn(&str) -> Option<T>) -> Option<RangeInclusive<T>> {
        let (low, high) = text.split_once("..").unwrap_or((text, text));
        Some(bound(low)?..=bound(high)?)
    }
    let pattern = match (item.text, item.text.strip_prefix("tag.")) {
        ("int", _) => Ok(Pattern::ANY_INT),
        ("block", _) => Ok(Pattern::ANY_TAG),
        (quoted, _) if quoted.starts_with('"') => Ok(Pattern::Bytes(bytes(item)?.into())),
        (_, Some(tags)) => (range(tags, |tag| tag.parse().ok().map(Tag)).map(Pattern::Tags))
            .ok_or_else(|| item.expected("tags from 0 to 65535")),
        (ints, None) => (range(ints, |int| int.parse().ok()).map(Pattern::Ints))
            .ok_or_else(|| item.expected("a pattern")),
    }?;
    // The checker would refuse it too, but cannot say where a pattern is.
    check_pattern(&pattern).map(|()| pattern).map_err(|refusal| refusal.at(item.span))
}

/// The `:option`s that follow the head of a form.
#[derive(Default)]
pub(super) struct Options {
    pub(super) name: Option<Name>,
    pub(super) result: Layout,
    pub(super) inline: Inline,
    pub(super) place: Place,
    pub(super) closes_region: bool,
    pub(super) recursive: bool,
    pub(super) arity: Arity,
    pub(super) spreads: bool,
    pub(super) timing: Timing,
}

impl Options {
    /// Reads any of the `allowed` options, in any order.
    pub(super) fn read(list: &mut List<'_>, allowed: &[&str]) -> Result<Self, Diagnostic> {
        let mut options = Self::default();
        let mut seen = Vec::new();
        while let Some(Item { text, span, .. }) = list.peek().filter(|o| o.text.starts_with(':')) {
            list.next();
            if seen.contains(&text) {
                return Err(SyntaxError::RepeatedOption(Excerpt::new(text)).at(span));
            }
            seen.push(text);
            match allowed.contains(&text).then_some(text) {
                Some(":name") => options.name = Some(name(list)?),
                Some(":returns") => options.result = layout(list.item("a layout")?)?,
                Some(":inline") => {
                    let what = "`auto`, `always` or `never`";
                    options.inline = list.read(what, |item| Inline::from_name(item.text))?;
                }
                Some(":local") => options.place = Place::Local,
                Some(":close-region") => options.closes_region = true,
                // A function with a rest parameter is not curried either, so both may be written.
                Some(":exact") if options.arity == Arity::Rest => {}
                Some(":exact") => options.arity = Arity::Exact,
                Some(":rest") => options.arity = Arity::Rest,
                Some(":spread") => options.spreads = true,
                Some(":speculative") => options.timing = Timing::Speculative,
                Some(":rec") => options.recursive = true,
                _ => {
                    let error = SyntaxError::UnknownOption(Excerpt::new(text)).at(span);
                    return Err(error.with_note(format!("it takes {}", allowed.join(", "))));
                }
            }
        }
        Ok(options)
    }
}
