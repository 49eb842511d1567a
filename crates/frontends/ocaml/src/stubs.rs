//! Finds the `external`s of a program that can be called as plain C functions.
//!
//! A dump shows only an external's name for bytecode. Its name for native code, its type and its attributes
//! are read from the source, which `ocamlc` has already accepted.

use midspan::lambda::Boxed;
use rustc_hash::FxHashMap;

/// How a C function takes an argument, or gives its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passing {
    /// `[@unboxed]`.
    Unboxed(Boxed),
    /// `[@untagged]`.
    Untagged,
    /// An `int`, a `bool` or a `char`, as OCaml's `Val_int` makes it.
    Tagged,
    Unit,
    /// The address of a copy, with a zero after it.
    String,
    /// The address of the bytes themselves.
    Bytes,
}

/// The C function behind an external.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stub {
    pub(crate) symbol: String,
    pub(crate) params: Vec<Passing>,
    pub(crate) result: Passing,
    pub(crate) is_noalloc: bool,
}

/// Each such external by its name for bytecode, or why it cannot be called.
pub(crate) type Stubs = FxHashMap<String, Result<Stub, String>>;

/// The stubs that `sources` declare. `is_there` says whether a C function can be linked.
pub(crate) fn declared_in<'a>(
    sources: impl Iterator<Item = &'a str>,
    is_there: &dyn Fn(&str) -> bool,
) -> Stubs {
    let mut stubs = Stubs::default();
    let sources: Vec<_> = sources.collect();
    let has_any =
        |it: &&str| ["noalloc", "unboxed", "untagged"].iter().any(|word| it.contains(word));
    if !sources.iter().any(has_any) {
        return stubs;
    }
    let clash = || Err("two externals have this name for bytecode; give each its own".into());
    let mut others = Vec::new();
    for source in sources.into_iter().filter(|it| it.contains("external")) {
        let tokens: Vec<_> = Tokens(source).collect();
        for (name, stub) in tokens.split(|&it| it == "external").skip(1).filter_map(declaration) {
            let Some(stub) = stub else {
                others.push(name);
                continue;
            };
            let stub = stub.and_then(|it| match is_there(&it.symbol) {
                true => Ok(it),
                false => Err(format!(
                    "C is not allowed on this engine, or has no function `{}`",
                    it.symbol
                )),
            });
            let known = stubs.entry(name.into()).or_insert_with(|| stub.clone());
            if *known != stub {
                *known = clash();
            }
        }
    }
    for name in others {
        if let Some(stub) = stubs.get_mut(name) {
            *stub = clash();
        }
    }
    stubs
}

/// The words, strings and symbols of a source, without its comments.
struct Tokens<'a>(&'a str);

/// The length of the token that `text` starts with. The brackets of a comment are tokens too.
fn token_length(text: &str) -> usize {
    let through = |start: usize, end: &str| {
        text[start..].find(end).map_or(text.len(), |at| start + at + end.len())
    };
    let is_word = |it: char| it.is_alphanumeric() || it == '_' || it == '\'';
    let tag = text
        .strip_prefix('{')
        .map(|it| it.trim_start_matches(|it: char| it.is_ascii_lowercase() || it == '_'));
    match text.as_bytes() {
        [b'"', rest @ ..] => {
            let mut is_escaped = false;
            let ends = |&byte: &u8| {
                let ends = byte == b'"' && !is_escaped;
                is_escaped = byte == b'\\' && !is_escaped;
                ends
            };
            rest.iter().position(ends).map_or(text.len(), |at| at + 2)
        }
        [b'\'', b'\\', escaped, ..] if escaped.is_ascii() => through(3, "'"),
        [b'\'', _, b'\'', ..] | [b'[', b'@', b'@', ..] => 3,
        [b'(', b'*', ..] | [b'*', b')', ..] | [b'-', b'>', ..] | [b'[', b'@', ..] => 2,
        _ if let Some(rest) = tag.filter(|it| it.starts_with('|')) => {
            let start = text.len() - rest.len();
            through(start + 1, &format!("|{}}}", &text[1..start]))
        }
        _ if text.starts_with(is_word) => text.find(|it| !is_word(it)).unwrap_or(text.len()),
        _ => text.ceil_char_boundary(1),
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let mut comments = 0usize;
        loop {
            let text = Some(self.0.trim_start()).filter(|it| !it.is_empty())?;
            let token;
            (token, self.0) = text.split_at(token_length(text));
            match token {
                "(*" => comments += 1,
                "*)" if comments > 0 => comments -= 1,
                _ if comments > 0 => {}
                _ => return Some(token),
            }
        }
    }
}

/// The name of the attribute whose tokens, after its bracket, start `tokens`.
fn attribute<'a>(tokens: &[&'a str]) -> Option<&'a str> {
    tokens.strip_prefix(&["ocaml", "."]).unwrap_or(tokens).first().copied()
}

/// Splits at each `separator` that is inside no brackets.
fn split<'t, 'a>(tokens: &'t [&'a str], separator: &'t str) -> impl Iterator<Item = &'t [&'a str]> {
    let mut depth = 0;
    tokens.split(move |&token| {
        depth += i32::from(matches!(token, "(" | "[" | "[@" | "[@@"))
            - i32::from(matches!(token, ")" | "]" | "*)"));
        depth == 0 && token == separator
    })
}

/// Reads what follows the word `external`. It has a stub if any attribute makes it a plain C function.
fn declaration<'a>(tokens: &[&'a str]) -> Option<(&'a str, Option<Result<Stub, String>>)> {
    let tokens = tokens.get(split(tokens, ":").next()?.len() + 1..)?;
    let (ty, rest) = tokens.split_at(split(tokens, "=").next()?.len());
    let names: Vec<_> =
        rest.get(1..)?.iter().map_while(|it| it.strip_prefix('"')?.strip_suffix('"')).collect();
    let (mut rest, mut attributes) = (&rest[1 + names.len()..], Vec::new());
    while rest.first() == Some(&"[@@") {
        attributes.extend(attribute(&rest[1..]));
        rest = rest.get(split(rest, "]").next()?.len() + 1..)?;
    }
    let is_noalloc = attributes.contains(&"noalloc");
    let passings: Vec<_> = split(ty, "->").map(|it| passing(it, &attributes)).collect();
    let is_raw = |it: &Option<Passing>| matches!(it, Some(Passing::Unboxed(_) | Passing::Untagged));
    if !is_noalloc && !passings.iter().any(is_raw) {
        return Some((names.first()?, None));
    }
    let stub = || {
        let mut params = passings.into_iter().collect::<Option<Vec<_>>>()?;
        let result = params.pop().filter(|it| !matches!(it, Passing::String | Passing::Bytes))?;
        Some(Stub {
            symbol: names.get(1).or(names.first())?.to_string(),
            params,
            result,
            is_noalloc,
        })
    };
    Some((
        names.first()?,
        Some(
            stub().ok_or_else(|| {
                "its C function would have to know how OCaml lays out values".into()
            }),
        ),
    ))
}

/// How a value of the type `tokens` is passed, given the `attributes` of the whole external.
fn passing(tokens: &[&str], attributes: &[&str]) -> Option<Passing> {
    let tokens = if let [_label, ":", rest @ ..] = tokens { rest } else { tokens };
    let (ty, own) =
        tokens.split_at(tokens.iter().position(|&it| it == "[@").unwrap_or(tokens.len()));
    let has = |wanted| {
        attributes.contains(&wanted)
            || own.split(|&it| it == "[@").any(|it| attribute(it) == Some(wanted))
    };
    let name: String = ty.iter().copied().filter(|&it| it != "(" && it != ")").collect();
    let name = name.strip_prefix("Stdlib.").unwrap_or(&name);
    Some(match (name, has("unboxed")) {
        _ if has("untagged") => Passing::Untagged,
        ("float" | "Float.t", true) => Passing::Unboxed(Boxed::F64),
        ("int32" | "Int32.t", true) => Passing::Unboxed(Boxed::I32),
        ("int64" | "Int64.t", true) => Passing::Unboxed(Boxed::I64),
        ("nativeint" | "Nativeint.t", true) => Passing::Unboxed(Boxed::Size),
        ("int" | "bool" | "char", _) => Passing::Tagged,
        ("unit", _) => Passing::Unit,
        ("string" | "String.t", _) => Passing::String,
        ("bytes" | "Bytes.t", _) => Passing::Bytes,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::Passing::*;
    use super::*;

    fn stubs(source: &str) -> Stubs {
        declared_in([source].into_iter(), &|symbol| symbol != "absent")
    }

    #[test]
    fn attributes_count_on_each_type_and_on_the_whole() {
        let found = stubs(
            r#"let quote = '"' and text = {x|external a : int -> int = "a" [@@noalloc]|x}
               (* "*)" (* *) external b : int -> int = "b" [@@noalloc] *)
               external ( *** ) : float -> Int32.t -> float = "c" "native_c" [@@ocaml.unboxed] [@@noalloc]
               external d : at:(int [@untagged]) -> bytes -> unit = "d" "native_d"
               external e : int -> int = "e""#,
        );
        let (float, int32) = (Unboxed(Boxed::F64), Unboxed(Boxed::I32));
        let stub = |symbol: &str, params, result, is_noalloc| {
            Ok(Stub { symbol: symbol.into(), params, result, is_noalloc })
        };
        assert_eq!(found["c"], stub("native_c", vec![float, int32], float, true));
        assert_eq!(found["d"], stub("native_d", vec![Untagged, Bytes], Unit, false));
        assert_eq!(found.len(), 2);
    }

    #[test]
    fn one_that_cannot_be_called_says_why() {
        let found = stubs(
            r#"external a : int list -> int = "a" [@@noalloc]
               external b : int -> int = "b" "absent" [@@untagged]
               external c : int -> int = "same" "abs" [@@untagged]
               external d : int -> int = "same" "labs" [@@untagged]
               external e : int -> int = "shared" "other"
               external f : int -> int = "shared" "labs" [@@untagged]"#,
        );
        for (name, why) in [
            ("a", "lays out values"),
            ("b", "`absent`"),
            ("same", "two externals"),
            ("shared", "two externals"),
        ] {
            assert!(found[name].as_ref().unwrap_err().contains(why), "{name}");
        }
    }
}
