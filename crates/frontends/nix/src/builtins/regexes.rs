//! `match` and `split`, whose patterns are POSIX's extended regular expressions over bytes.

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;

use midspan::host::Handle;
use regex_automata::meta::Regex;
use regex_automata::util::captures::Captures;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};
use rustc_hash::FxHashMap;

use super::{Builtin, two};
use crate::Result;
use crate::value::Eval;

pub(super) const ALL: &[Builtin] = &[two("match", whole_match), two("split", split)];

/// The patterns that have been compiled.
#[derive(Default)]
pub(crate) struct Regexes(RefCell<FxHashMap<Request, Rc<Regex>>>);

type Request = (Vec<u8>, Purpose);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    /// To match all of a string.
    Whole,
    /// To find the leftmost match.
    First,
    /// To find the longest match at one place, as POSIX asks.
    Longest,
}

/// `pattern` in the syntax of the `regex` crates. In brackets a backslash is itself. `None` is for
/// a mistake that those crates would let pass.
fn translate(pattern: &[u8]) -> Option<String> {
    let (mut out, mut rest) = (String::new(), pattern);
    let literal = |out: &mut String, byte: u8| _ = write!(out, "\\x{byte:02x}");
    // Inside brackets, how many members there have been.
    let mut members = None;
    let mut groups = 0_usize;
    while let [byte, after @ ..] = rest {
        rest = after;
        match (*byte, members) {
            (b'\\', None) if rest.first().is_some_and(u8::is_ascii_alphanumeric) => return None,
            // After `*` or `(`, a question mark would mean something else.
            (b'?', None) => out.push_str("{0,1}"),
            (b'(' | b')', None) => {
                groups = if *byte == b'(' { groups + 1 } else { groups.checked_sub(1)? };
                out.push((*byte).into());
            }
            (b'\\', None) if let [escaped, after @ ..] = rest => {
                literal(&mut out, *escaped);
                rest = after;
            }
            (b'[', None) => {
                out.push_str(if rest.starts_with(b"^") { "[^" } else { "[" });
                (rest, members) = (rest.strip_prefix(b"^").unwrap_or(rest), Some(0));
                continue;
            }
            (b'[', Some(_))
                if rest.starts_with(b":")
                    && let Some(end) = rest.iter().position(|&it| it == b']') =>
            {
                out.push('[');
                out.extend(rest[..=end].iter().map(|&it| char::from(it)));
                rest = &rest[end + 1..];
            }
            (b']', Some(1..)) => {
                out.push(']');
                members = None;
            }
            (b'-', Some(1..)) if !rest.starts_with(b"]") => out.push('-'),
            (byte, None) if byte.is_ascii_graphic() => out.push(byte.into()),
            (byte, _) => literal(&mut out, byte),
        }
        members = members.map(|count| count + 1);
    }
    Some(out)
}

fn compile(eval: &mut Eval<'_, '_>, pattern: Handle<'_>, purpose: Purpose) -> Result<Rc<Regex>> {
    let (key, cache) = ((eval.plain(pattern)?.to_vec(), purpose), &eval.state.regexes.0);
    if let Some(regex) = cache.borrow().get(&key) {
        return Ok(Rc::clone(regex));
    }
    let kind = if purpose == Purpose::Longest { MatchKind::All } else { MatchKind::LeftmostFirst };
    let built = translate(&key.0).and_then(|text| {
        Regex::builder()
            .syntax(syntax::Config::new().unicode(false).utf8(false).dot_matches_new_line(true))
            .configure(Regex::config().utf8_empty(false).match_kind(kind))
            .build(&if purpose == Purpose::Whole { format!(r"\A(?:{text})\z") } else { text })
            .ok()
    });
    match built {
        Some(regex) => Ok(Rc::clone(cache.borrow_mut().entry(key).or_insert(regex.into()))),
        None => eval
            .fail(format_args!("invalid regular expression '{}'", String::from_utf8_lossy(&key.0))),
    }
}

fn groups<'c>(eval: &mut Eval<'_, 'c>, text: &[u8], captures: &Captures) -> Result<Handle<'c>> {
    let groups = captures.iter().skip(1).map(|group| match group {
        Some(span) => eval.new_bytes(&text[span]),
        None => eval.null(),
    });
    let groups = groups.collect::<Result<Vec<_>>>()?;
    eval.new_list(&groups)
}

fn whole_match<'c>(
    eval: &mut Eval<'_, 'c>,
    [pattern, text]: [Handle<'c>; 2],
) -> Result<Handle<'c>> {
    let (regex, text) = (compile(eval, pattern, Purpose::Whole)?, eval.string(text)?.to_vec());
    let mut captures = regex.create_captures();
    regex.captures(&text, &mut captures);
    if captures.is_match() { groups(eval, &text, &captures) } else { eval.null() }
}

fn split<'c>(eval: &mut Eval<'_, 'c>, [pattern, string]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    let (first, text) = (compile(eval, pattern, Purpose::First)?, eval.string(string)?.to_vec());
    let has_choice = eval.bytes(pattern)?.contains(&b'|');
    let longest = has_choice.then(|| compile(eval, pattern, Purpose::Longest)).transpose()?;
    let (mut captures, mut parts) =
        (longest.as_ref().unwrap_or(&first).create_captures(), Vec::new());
    let (mut start, mut from) = (0, 0);
    while from <= text.len() {
        let input = Input::new(&text).range(from..);
        match &longest {
            None => first.search_captures(&input, &mut captures),
            Some(longest) => {
                let Some(found) = first.search(&input) else { break };
                longest.search_captures(
                    &input.range(found.start()..).anchored(Anchored::Yes),
                    &mut captures,
                );
            }
        }
        let Some(found) = captures.get_match() else { break };
        parts.extend([
            eval.new_bytes(&text[start..found.start()])?,
            groups(eval, &text, &captures)?,
        ]);
        (start, from) = (found.end(), found.end() + usize::from(found.is_empty()));
    }
    parts.push(if parts.is_empty() { string } else { eval.new_bytes(&text[start..])? });
    eval.new_list(&parts)
}
