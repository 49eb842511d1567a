//! Strings with their contexts, paths, and the coercion of other values to strings.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use midspan::descend;
use midspan::host::{Handle, Value};

use crate::Result;
use crate::symbols::Symbol;
use crate::value::{Eval, PATH, STRING, Type, fields_of};

/// How far a builtin goes into a value.
const MAX_DEPTH: usize = 100_000;

/// The store paths that a string depends on. An element is `PATH`, `=DERIVATION` for a derivation
/// with all its outputs, or `!OUTPUT!DERIVATION`.
pub(crate) type Dependencies = BTreeSet<Vec<u8>>;

/// A string that is being built.
#[derive(Default)]
pub(crate) struct Text {
    pub(crate) bytes: Vec<u8>,
    pub(crate) context: Dependencies,
}

/// Which values may stand for a string, besides strings and sets with `__toString` or `outPath`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coercion {
    /// No others. A path would be copied to the store.
    Interpolation,
    /// Paths.
    Path,
    /// All but functions and other sets.
    ToString,
}

/// The text of a string or a path.
#[inline]
pub(crate) fn bytes_of(value: Value<'_>) -> Option<&[u8]> {
    let inner = || fields_of(value, STRING).or(fields_of(value, PATH))?.first()?.as_bytes();
    value.as_bytes().or_else(inner)
}

pub(crate) fn of_path(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub(crate) fn to_path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// An absolute `path` without `.`, `..` and needless slashes. Links are not followed.
pub(crate) fn normalise(path: &[u8]) -> Vec<u8> {
    let mut parts = Vec::new();
    for part in path.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    [b"/", &parts.join(&b'/')[..]].concat()
}

/// [`normalise`], for a path of the file system.
pub(crate) fn normal_path(path: &Path) -> PathBuf {
    to_path(&normalise(of_path(path)))
}

impl<'c> Eval<'_, 'c> {
    /// The text of a string.
    pub(crate) fn string(&mut self, value: Handle<'_>) -> Result<&[u8]> {
        self.expect(value, Type::String)?;
        Ok(bytes_of(self.get(value)).unwrap_or_default())
    }

    /// The text of a string that must have no context.
    pub(crate) fn plain(&mut self, value: Handle<'_>) -> Result<&[u8]> {
        if self.get(value).as_bytes().is_none() {
            let text = String::from_utf8_lossy(self.string(value)?).into_owned();
            return self
                .fail(format_args!("the string '{text}' is not allowed to refer to a store path"));
        }
        self.bytes(value)
    }

    /// The symbol of a string that names an attribute.
    pub(crate) fn symbol(&mut self, name: Handle<'_>) -> Result<Symbol> {
        let symbols = &self.state.symbols;
        self.plain(name).map(|name| symbols.borrow_mut().intern(name))
    }

    /// Adds the context of a string to `context`.
    pub(crate) fn add_context(&self, string: Handle<'_>, context: &mut Dependencies) {
        let elements = fields_of(self.get(string), STRING).and_then(|fields| fields[1].as_block());
        let elements = elements.into_iter().flat_map(|list| list.fields);
        context.extend(elements.filter_map(|element| element.as_bytes()).map(Vec::from));
    }

    pub(crate) fn new_string(
        &mut self,
        bytes: &[u8],
        context: &Dependencies,
    ) -> Result<Handle<'c>> {
        let text = self.new_bytes(bytes)?;
        if context.is_empty() {
            return Ok(text);
        }
        let elements = context.iter().map(|it| self.new_bytes(it)).collect::<Result<Vec<_>>>()?;
        let elements = self.new_list(&elements)?;
        self.new_block(STRING, &[text, elements])
    }

    pub(crate) fn finish(&mut self, text: Text) -> Result<Handle<'c>> {
        self.new_string(&text.bytes, &text.context)
    }

    pub(crate) fn new_path(&mut self, path: &[u8]) -> Result<Handle<'c>> {
        let text = self.new_bytes(normalise(path))?;
        self.new_block(PATH, &[text])
    }

    /// The string that `value` stands for.
    pub(crate) fn coerce(&mut self, value: Handle<'c>, coercion: Coercion) -> Result<Handle<'c>> {
        if self.type_of(value) == Type::String {
            return Ok(value);
        }
        let text = self.text(value, coercion)?;
        self.finish(text)
    }

    pub(crate) fn text(&mut self, value: Handle<'c>, coercion: Coercion) -> Result<Text> {
        let mut text = Text::default();
        self.append(value, coercion, &mut text).map(|()| text)
    }

    /// The absolute path that `value` stands for.
    pub(crate) fn path(&mut self, value: Handle<'c>) -> Result<PathBuf> {
        let Text { bytes, .. } = self.text(value, Coercion::Path)?;
        if !bytes.starts_with(b"/") {
            let text = String::from_utf8_lossy(&bytes);
            return self.fail(format_args!("string '{text}' doesn't represent an absolute path"));
        }
        Ok(to_path(&bytes))
    }

    /// What a set stands for in a string: the result of its `__toString`, or its `outPath`.
    pub(crate) fn stand_in(&mut self, set: Handle<'c>) -> Result<Option<Handle<'c>>> {
        match self.optional(set, "__toString")? {
            Some(function) => self.call_with(function, &[set]).map(Some),
            None => self.optional(set, "outPath"),
        }
    }

    /// Adds the string that `value` stands for to `text`.
    pub(crate) fn append(
        &mut self,
        value: Handle<'c>,
        coercion: Coercion,
        text: &mut Text,
    ) -> Result<()> {
        match (self.type_of(value), coercion) {
            (Type::Path, Coercion::Interpolation) => {
                let path = self.path(value)?;
                let path = path.display();
                return self.fail(format_args!("putting the path '{path}' in a string needs a Nix store, which Midspan does not have"));
            }
            (Type::String | Type::Path, _) => {
                text.bytes.extend_from_slice(bytes_of(self.get(value)).unwrap_or_default());
                self.add_context(value, &mut text.context);
            }
            (Type::Set, _) if let Some(inner) = self.stand_in(value)? => {
                self.nested(|eval| eval.append(inner, coercion, text))?;
            }
            (Type::Null, Coercion::ToString) => {}
            (Type::Bool, Coercion::ToString) => {
                text.bytes.extend(self.truth(value)?.then_some(b'1'))
            }
            (Type::Int, Coercion::ToString) => {
                text.bytes.extend(self.integer(value)?.to_string().bytes())
            }
            (Type::Float, Coercion::ToString) => {
                text.bytes.extend(format!("{:.6}", self.float(value)?).to_lowercase().bytes())
            }
            (Type::List, Coercion::ToString) => {
                let length = self.length(value)?;
                for index in 0..length {
                    let element = self.forced(value, index)?;
                    self.nested(|eval| eval.append(element, coercion, text))?;
                    let is_empty =
                        self.type_of(element) == Type::List && self.length(element)? == 0;
                    text.bytes.extend((index + 1 < length && !is_empty).then_some(b' '));
                }
            }
            (other, _) => return self.fail(format_args!("cannot coerce {other} to a string")),
        }
        Ok(())
    }

    /// Does `work` on a part of a value. A value may be cyclic, so the depth is limited.
    pub(crate) fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.state.depth.get();
        if depth == MAX_DEPTH {
            return self.too_deep();
        }
        self.state.depth.set(depth + 1);
        let result = descend(|| work(self));
        self.state.depth.set(depth);
        result
    }

    /// Forces all that is inside `value`.
    pub(crate) fn force_all(&mut self, value: Handle<'c>) -> Result<()> {
        if self.force_to_depth(value, MAX_DEPTH)? { Ok(()) } else { self.too_deep() }
    }

    fn too_deep<T>(&mut self) -> Result<T> {
        self.fail(format_args!("a value has no end, or is nested more than {MAX_DEPTH} deep"))
    }
}
