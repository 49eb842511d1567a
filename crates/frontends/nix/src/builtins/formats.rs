//! The builtins for JSON, TOML, XML and hashes.

use std::fmt::Display;

use md5::{Digest, Md5};
use midspan::host::Handle;
use sha1::Sha1;
use sha2::{Sha256, Sha512};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Builtin, one, two};
use crate::Result;
use crate::text::{Coercion, Text, bytes_of};
use crate::value::{Eval, Type};

pub(super) const ALL: &[Builtin] = &[
    one("fromJSON", |eval, [text]| match serde_json::from_slice(eval.plain(text)?) {
        Ok(json) => from_json(eval, json),
        Err(error) => eval.fail(format_args!("while parsing a JSON string: {error}")),
    }),
    one("fromTOML", |eval, [text]| {
        let text = String::from_utf8(eval.plain(text)?.to_vec());
        let text = text.or_else(|error| bad_toml(eval, error))?;
        let table = DeTable::parse(&text).or_else(|error| bad_toml(eval, error.message()))?;
        from_toml(eval, DeValue::Table(table.into_inner()))
    })
    .global(),
    one("toJSON", |eval, [value]| {
        let mut text = Text::default();
        write_json(eval, value, &mut text).and_then(|()| eval.finish(text))
    }),
    one("toXML", |eval, [value]| {
        let mut xml = Xml { text: Text::default(), depth: 0 };
        xml.text.bytes.extend(b"<?xml version='1.0' encoding='utf-8'?>\n");
        xml.element("expr", &[], |xml| xml.value(eval, value))?;
        eval.finish(xml.text)
    }),
    two("hashString", |eval, [algorithm, text]| {
        let text = eval.string(text)?.to_vec();
        hash(eval, algorithm, &text)
    }),
    two("hashFile", |eval, [algorithm, path]| {
        eval.read(path, std::fs::read).and_then(|it| hash(eval, algorithm, &it))
    }),
];

fn hash<'c>(eval: &mut Eval<'_, 'c>, algorithm: Handle<'c>, bytes: &[u8]) -> Result<Handle<'c>> {
    let digits = match &*String::from_utf8_lossy(eval.plain(algorithm)?).into_owned() {
        "md5" => format!("{:x}", Md5::digest(bytes)),
        "sha1" => format!("{:x}", Sha1::digest(bytes)),
        "sha256" => format!("{:x}", Sha256::digest(bytes)),
        "sha512" => format!("{:x}", Sha512::digest(bytes)),
        other => return eval.fail(format_args!("unknown hash algorithm '{other}'")),
    };
    eval.new_bytes(digits)
}

type Convert<T> = for<'c> fn(&mut Eval<'_, 'c>, T) -> Result<Handle<'c>>;

fn list_of<'c, T>(
    eval: &mut Eval<'_, 'c>,
    items: impl IntoIterator<Item = T>,
    convert: Convert<T>,
) -> Result<Handle<'c>> {
    let elements = items.into_iter().map(|item| convert(eval, item)).collect::<Result<Vec<_>>>()?;
    eval.new_list(&elements)
}

fn set_of<'c, T>(
    eval: &mut Eval<'_, 'c>,
    items: impl IntoIterator<Item = (String, T)>,
    convert: Convert<T>,
) -> Result<Handle<'c>> {
    let attributes = items
        .into_iter()
        .map(|(name, item)| Ok((name, convert(eval, item)?)))
        .collect::<Result<Vec<_>>>()?;
    eval.new_record(attributes)
}

fn from_json<'c>(eval: &mut Eval<'_, 'c>, json: serde_json::Value) -> Result<Handle<'c>> {
    use serde_json::Value::*;
    match json {
        Null => eval.null(),
        Bool(truth) => eval.new_bool(truth),
        Number(number) => match number.as_i64().or(number.as_u64().map(u64::cast_signed)) {
            Some(integer) => eval.new_integer(integer),
            None => match number.as_f64() {
                Some(float) => eval.new_f64(float),
                None => {
                    eval.fail(format_args!("while parsing a JSON string: {number} is too large"))
                }
            },
        },
        String(text) => eval.new_bytes(text),
        Array(items) => list_of(eval, items, from_json),
        Object(items) => set_of(eval, items, from_json),
    }
}

fn bad_toml<T>(eval: &mut Eval<'_, '_>, why: impl Display) -> Result<T> {
    eval.fail(format_args!("while parsing a TOML string: {why}"))
}

fn from_toml<'c>(eval: &mut Eval<'_, 'c>, toml: DeValue<'_>) -> Result<Handle<'c>> {
    use DeValue::*;
    match toml {
        Boolean(truth) => eval.new_bool(truth),
        // Nix gives the nearest integer for one that is too large.
        Integer(number) => {
            let nearest = if number.as_str().starts_with('-') { i64::MIN } else { i64::MAX };
            eval.new_integer(
                i64::from_str_radix(number.as_str(), number.radix()).unwrap_or(nearest),
            )
        }
        Float(number) => {
            let number = number.as_str().parse().or_else(|error| bad_toml(eval, error))?;
            eval.new_f64(number)
        }
        String(text) => eval.new_bytes(text.as_bytes()),
        Datetime(_) => bad_toml(eval, "dates and times are not supported"),
        Array(items) => list_of(eval, items.into_iter().map(Spanned::into_inner), from_toml),
        Table(items) => {
            let items =
                items.into_iter().map(|(name, it)| (name.into_inner().into(), it.into_inner()));
            set_of(eval, items, from_toml)
        }
    }
}

/// Nix's strings need not be UTF-8, and it spells fewer escapes than `serde_json` does.
fn write_json_string(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' => out.extend(byte.escape_ascii()),
            ..b' ' => out.extend(format!("\\u{byte:04x}").bytes()),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}

fn write_json<'c>(eval: &mut Eval<'_, 'c>, value: Handle<'c>, text: &mut Text) -> Result<()> {
    match eval.type_of(value) {
        Type::Null | Type::Bool | Type::Int | Type::Float => text.bytes.extend(eval.show(value)),
        Type::Set if eval.optional(value, "__toString")?.is_none() => {
            if let Some(path) = eval.optional(value, "outPath")? {
                return eval.nested(|eval| write_json(eval, path, text));
            }
            text.bytes.push(b'{');
            let order = eval.state.symbols.borrow().alphabetical(eval.keys(value));
            for (count, (index, symbol)) in order.into_iter().enumerate() {
                text.bytes.extend((count > 0).then_some(b','));
                write_json_string(eval.state.symbols.borrow().name(symbol), &mut text.bytes);
                text.bytes.push(b':');
                eval.forced(value, index + 1)
                    .and_then(|it| eval.nested(|eval| write_json(eval, it, text)))?;
            }
            text.bytes.push(b'}');
        }
        Type::String | Type::Path | Type::Set => {
            let coercion = if eval.type_of(value) == Type::Set {
                Coercion::Path
            } else {
                Coercion::Interpolation
            };
            let Text { bytes, mut context } = eval.text(value, coercion)?;
            write_json_string(&bytes, &mut text.bytes);
            text.context.append(&mut context);
        }
        Type::List => {
            text.bytes.push(b'[');
            for index in 0..eval.length(value)? {
                text.bytes.extend((index > 0).then_some(b','));
                eval.forced(value, index)
                    .and_then(|it| eval.nested(|eval| write_json(eval, it, text)))?;
            }
            text.bytes.push(b']');
        }
        Type::Function => return eval.fail("cannot convert a function to JSON"),
    }
    Ok(())
}

struct Xml {
    text: Text,
    depth: usize,
}

type Attributes<'a> = [(&'a str, &'a [u8])];

impl Xml {
    fn tag(&mut self, name: &str, attributes: &Attributes<'_>, ending: &str) {
        let out = &mut self.text.bytes;
        out.extend(format!("{:1$}<{name}", "", 2 * self.depth).bytes());
        for (name, value) in attributes {
            out.extend(format!(" {name}=\"").bytes());
            for byte in *value {
                out.extend(match byte {
                    b'"' => b"&quot;",
                    b'<' => &b"&lt;"[..],
                    b'>' => b"&gt;",
                    b'&' => b"&amp;",
                    b'\n' => b"&#xA;",
                    _ => std::slice::from_ref(byte),
                });
            }
            out.push(b'"');
        }
        out.extend(format!("{ending}>\n").bytes());
    }

    fn element(
        &mut self,
        name: &str,
        attributes: &Attributes<'_>,
        inside: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.tag(name, attributes, "");
        self.depth += 1;
        inside(self)?;
        self.depth -= 1;
        self.tag(&format!("/{name}"), &[], "");
        Ok(())
    }

    fn value<'c>(&mut self, eval: &mut Eval<'_, 'c>, value: Handle<'c>) -> Result<()> {
        match eval.type_of(value) {
            Type::Null => self.tag("null", &[], " /"),
            ty @ (Type::Bool | Type::Int | Type::Float) => {
                self.tag(ty.names().0, &[("value", &eval.show(value))], " /")
            }
            ty @ (Type::String | Type::Path) => {
                eval.add_context(value, &mut self.text.context);
                self.tag(
                    ty.names().0,
                    &[("value", bytes_of(eval.get(value)).unwrap_or_default())],
                    " /",
                );
            }
            Type::List => {
                let elements = eval.elements(value)?;
                self.element("list", &[], |xml| {
                    elements.into_iter().try_for_each(|it| eval.nested(|eval| xml.value(eval, it)))
                })?;
            }
            Type::Set => {
                let order = eval.state.symbols.borrow().alphabetical(eval.keys(value));
                self.element("attrs", &[], |xml| {
                    order.into_iter().try_for_each(|(index, symbol)| {
                        let (name, inner) = (
                            eval.state.symbols.borrow().name(symbol).to_vec(),
                            eval.forced(value, index + 1)?,
                        );
                        xml.element("attr", &[("name", &name)], |xml| {
                            eval.nested(|eval| xml.value(eval, inner))
                        })
                    })
                })?;
            }
            Type::Function => self.element("function", &[], |xml| xml.parameters(eval, value))?,
        }
        Ok(())
    }

    fn parameters(&mut self, eval: &Eval<'_, '_>, function: Handle<'_>) -> Result<()> {
        let Some(id) = eval.formals(function) else {
            // A plain function starts with its parameter.
            let (sources, start) = (eval.state.sources.borrow(), eval.definition(function));
            let text = start.and_then(|it| Some(&sources.text(it.span.file()?)[it.span.range()]));
            let is_end = |it: char| !it.is_ascii_alphanumeric() && !"_'-".contains(it);
            if let Some(name) =
                text.and_then(|text| text.split(is_end).next()).filter(|it| !it.is_empty())
            {
                self.tag("varpat", &[("name", name.as_bytes())], " /");
            }
            return Ok(());
        };
        let symbols = eval.state.symbols.borrow();
        let formals = &symbols.formals[id.0];
        let ellipsis = formals.has_ellipsis.then_some(("ellipsis", &b"1"[..]));
        let attributes: Vec<_> = ellipsis
            .into_iter()
            .chain(formals.whole.map(|it| ("name", symbols.name(it))))
            .collect();
        let mut names: Vec<_> =
            formals.keys.iter().map(|(entry, _)| symbols.name(entry.key)).collect();
        names.sort_unstable();
        self.element("attrspat", &attributes, |xml| {
            names.into_iter().for_each(|name| xml.tag("attr", &[("name", name)], " /"));
            Ok(())
        })
    }
}
