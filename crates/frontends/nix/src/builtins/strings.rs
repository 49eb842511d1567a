//! The builtins on strings, their contexts, and version numbers.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use midspan::host::Handle;

use super::{Builtin, Gives, one, three, two};
use crate::Result;
use crate::text::{Coercion, Dependencies, Text};
use crate::value::{Eval, Type};

pub(super) const ALL: &[Builtin] = &[
    one("toString", |eval, [it]| eval.coerce(it, Coercion::ToString)).global(),
    one("stringLength", |eval, [it]| {
        Ok(Handle::int(eval.text(it, Coercion::Interpolation)?.bytes.len() as i64))
    }),
    three("substring", substring),
    two("concatStringsSep", join),
    three("replaceStrings", replace),
    one("baseNameOf", |eval, [path]| {
        let Text { bytes, context } = eval.text(path, Coercion::Path)?;
        let path = bytes.strip_suffix(b"/").filter(|rest| !rest.is_empty()).unwrap_or(&bytes);
        eval.new_string(path.rsplit(|&byte| byte == b'/').next().unwrap_or_default(), &context)
    })
    .global(),
    one("dirOf", |eval, [path]| {
        let Text { bytes, context } = eval.text(path, Coercion::Path)?;
        let folder = bytes
            .iter()
            .rposition(|&byte| byte == b'/')
            .map_or(&b"."[..], |at| &bytes[..at.max(1)]);
        if eval.type_of(path) == Type::Path {
            eval.new_path(folder)
        } else {
            eval.new_string(folder, &context)
        }
    })
    .global(),
    one("hasContext", |eval, [it]| Ok(Handle::bool(!context_of(eval, it)?.is_empty())))
        .giving(Gives::Truth),
    one("getContext", describe_context),
    two("appendContext", append_context),
    one("unsafeDiscardStringContext", |eval, [it]| {
        let text = eval.text(it, Coercion::Interpolation)?;
        eval.new_bytes(text.bytes)
    }),
    one("unsafeDiscardOutputDependency", |eval, [it]| {
        let Text { bytes, context } = eval.text(it, Coercion::Interpolation)?;
        let context = context.iter().map(|it| it.strip_prefix(b"=").unwrap_or(it).into()).collect();
        eval.new_string(&bytes, &context)
    }),
    one("splitVersion", |eval, [version]| {
        let version = eval.plain(version)?.to_vec();
        let parts =
            components(&version).map(|part| eval.new_bytes(part)).collect::<Result<Vec<_>>>()?;
        eval.new_list(&parts)
    }),
    two("compareVersions", |eval, [a, b]| {
        let a = eval.plain(a)?.to_vec();
        Ok(Handle::int(compare_versions(&a, eval.plain(b)?) as i64))
    }),
    one("parseDrvName", |eval, [text]| {
        let text = eval.plain(text)?.to_vec();
        let dash =
            text.windows(2).position(|pair| pair[0] == b'-' && !pair[1].is_ascii_alphabetic());
        let (name, version) =
            dash.map_or((&text[..], &[][..]), |at| (&text[..at], &text[at + 1..]));
        let (name, version) = (eval.new_bytes(name)?, eval.new_bytes(version)?);
        eval.new_record([("name", name), ("version", version)])
    }),
];

fn context_of(eval: &mut Eval<'_, '_>, string: Handle<'_>) -> Result<Dependencies> {
    let mut context = Dependencies::new();
    eval.expect(string, Type::String)?;
    eval.add_context(string, &mut context);
    Ok(context)
}

fn substring<'c>(
    eval: &mut Eval<'_, 'c>,
    [start, length, string]: [Handle<'c>; 3],
) -> Result<Handle<'c>> {
    let (start, length) = (eval.integer(start)?, eval.integer(length)?);
    let string = eval.coerce(string, Coercion::Interpolation)?;
    let Ok(start) = usize::try_from(start) else {
        return eval.fail("negative start position in 'substring'");
    };
    let rest = eval.string(string)?.get(start..).unwrap_or_default();
    let bytes =
        rest[..usize::try_from(length).map_or(rest.len(), |length| length.min(rest.len()))].into();
    let context = context_of(eval, string)?;
    eval.finish(Text { bytes, context })
}

fn join<'c>(eval: &mut Eval<'_, 'c>, [separator, list]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    let mut text = Text { bytes: Vec::new(), context: context_of(eval, separator)? };
    for index in 0..eval.length(list)? {
        if index > 0 {
            text.bytes.extend_from_slice(eval.string(separator)?);
        }
        let element = eval.forced(list, index)?;
        eval.append(element, Coercion::Interpolation, &mut text)?;
    }
    eval.finish(text)
}

fn replace<'c>(eval: &mut Eval<'_, 'c>, [from, to, string]: [Handle<'c>; 3]) -> Result<Handle<'c>> {
    if eval.length(from)? != eval.length(to)? {
        return eval.fail("'from' and 'to' arguments to 'replaceStrings' have different lengths");
    }
    let (from, to) = (eval.elements(from)?, eval.elements(to)?);
    from.iter().chain(&to).try_for_each(|&it| eval.expect(it, Type::String))?;
    let mut text = Text { bytes: Vec::new(), context: context_of(eval, string)? };
    let read = |string| crate::text::bytes_of(eval.get(string)).unwrap_or_default();
    let (patterns, mut rest): (Vec<_>, _) = (from.into_iter().map(read).collect(), read(string));
    loop {
        let found = patterns.iter().position(|pattern| {
            pattern
                .first()
                .is_none_or(|first| rest.first() == Some(first) && rest.starts_with(pattern))
        });
        if let Some(index) = found {
            text.bytes.extend_from_slice(read(to[index]));
            eval.add_context(to[index], &mut text.context);
        }
        match (found.map_or(0, |index| patterns[index].len()), rest) {
            (0, []) => return eval.finish(text),
            (0, [first, others @ ..]) => {
                text.bytes.push(*first);
                rest = others;
            }
            (length, _) => rest = &rest[length..],
        }
    }
}

fn describe_context<'c>(eval: &mut Eval<'_, 'c>, [string]: [Handle<'c>; 1]) -> Result<Handle<'c>> {
    let (context, yes) = (context_of(eval, string)?, eval.new_bool(true)?);
    let mut paths = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    for element in &context {
        match element.splitn(3, |&byte| byte == b'!').collect::<Vec<_>>()[..] {
            [b"", output, path] => paths.entry(path).or_default().1.push(eval.new_bytes(output)?),
            _ if let Some(path) = element.strip_prefix(b"=") => {
                paths.entry(path).or_default().0.push(("allOutputs", yes))
            }
            _ => paths.entry(element).or_default().0.push(("path", yes)),
        }
    }
    let described = paths.into_iter().map(|(path, (mut facts, outputs))| {
        if !outputs.is_empty() {
            facts.push(("outputs", eval.new_list(&outputs)?));
        }
        Ok((path, eval.new_record(facts)?))
    });
    let described = described.collect::<Result<Vec<_>>>()?;
    eval.new_record(described)
}

fn append_context<'c>(
    eval: &mut Eval<'_, 'c>,
    [string, added]: [Handle<'c>; 2],
) -> Result<Handle<'c>> {
    eval.expect(string, Type::String)?;
    let mut text = eval.text(string, Coercion::Interpolation)?;
    for (key, facts) in eval.attributes(added)? {
        let (path, facts) = (eval.state.symbols.borrow().show(key.key), eval.force(facts)?);
        if !path.starts_with("/nix/store/") {
            return eval.fail(format_args!("context key '{path}' is not a store path"));
        }
        for (fact, prefix) in [("path", ""), ("allOutputs", "=")] {
            if eval.optional(facts, fact)?.map_or(Ok(false), |it| eval.truth(it))? {
                text.context.insert(format!("{prefix}{path}").into());
            }
        }
        for output in
            eval.optional(facts, "outputs")?.map_or(Ok(Vec::new()), |it| eval.elements(it))?
        {
            text.context.insert([b"!", eval.plain(output)?, b"!", path.as_bytes()].concat());
        }
    }
    eval.finish(text)
}

/// The runs of digits and of other characters, without `.` and `-`.
fn components(version: &[u8]) -> impl Iterator<Item = &[u8]> {
    let parts = version.split(|byte| b".-".contains(byte));
    parts.flat_map(|part| part.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()))
}

fn compare_versions(a: &[u8], b: &[u8]) -> Ordering {
    /// `pre` comes first, then words with the empty one first, and then numbers.
    fn rank(component: Option<&[u8]>) -> (bool, Option<i32>, &[u8]) {
        let word = component.unwrap_or_default();
        let number = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
        (word != b"pre", number, if number.is_some() { &[] } else { word })
    }
    let (mut a, mut b) = (components(a), components(b));
    let pairs =
        std::iter::from_fn(|| Some((a.next(), b.next())).filter(|&pair| pair != (None, None)));
    pairs.map(|(a, b)| rank(a).cmp(&rank(b))).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}
