//! Prints values as `nix-instantiate` does.

use midspan::descend;
use midspan::host::{Handle, Value, View};
use rustc_hash::FxHashSet;

use crate::symbols::Symbols;
use crate::text::bytes_of;
use crate::value::{Eval, LIST, SET, TRUE, Type, fields_of, keys_of};

impl Eval<'_, '_> {
    /// It forces nothing. A thunk that has not run is shown as `<CODE>`.
    pub(crate) fn show(&self, value: Handle<'_>) -> Vec<u8> {
        let symbols = &self.state.symbols.borrow();
        let mut printer = Printer {
            symbols,
            is_builtin: &|value| self.is_builtin(value),
            out: Vec::new(),
            seen: FxHashSet::default(),
        };
        printer.value(self.get(value));
        printer.out
    }
}

/// Whether Nix copies a list of this length into each thunk that gives it. Such a list appears
/// again only if its thunk does.
pub(crate) fn is_copied(length: usize) -> bool {
    matches!(length, 1 | 2)
}

struct Printer<'a> {
    symbols: &'a Symbols,
    is_builtin: &'a dyn Fn(Value<'_>) -> bool,
    out: Vec<u8>,
    /// The lists and sets that have been printed.
    seen: FxHashSet<u64>,
}

impl Printer<'_> {
    fn put(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    fn value(&mut self, held: Value<'_>) {
        let value = if let View::Thunk(Some(result)) = held.view() { result } else { held };
        let (elements, keys) =
            (fields_of(value, LIST).unwrap_or_default(), keys_of(value).unwrap_or_default());
        let owner = match elements.len() + keys.len() {
            0 => None,
            _ if is_copied(elements.len()) => Some(held).filter(|held| !held.same(value)),
            _ => Some(value),
        };
        if owner.is_some_and(|owner| !self.seen.insert(owner.identity())) {
            return self.put("«repeated»");
        }
        match (value.view(), Type::of(value)) {
            (View::Thunk(_), _) => self.put("<CODE>"),
            (View::Int(number) | View::I64(number), _) => self.put(number.to_string()),
            (View::F64(number), _) => self.put(float(number)),
            (_, Type::Bool) => self.put(fields_of(value, TRUE).is_some().to_string()),
            (_, Type::Null) => self.put("null"),
            (_, Type::String) => self.string(bytes_of(value).unwrap_or_default()),
            (_, Type::Path) => self.put(bytes_of(value).unwrap_or_default()),
            (_, Type::List) => {
                self.put("[ ");
                for &element in elements {
                    descend(|| self.value(element));
                    self.put(" ");
                }
                self.put("]");
            }
            (_, Type::Set) => {
                self.put("{ ");
                let (symbols, fields) = (self.symbols, fields_of(value, SET).unwrap_or_default());
                for (index, symbol) in symbols.alphabetical(keys) {
                    self.name(symbols.name(symbol));
                    self.put(" = ");
                    descend(|| self.value(fields[index + 1]));
                    self.put("; ");
                }
                self.put("}");
            }
            _ if (self.is_builtin)(value) => self.put("<PRIMOP>"),
            _ => self.put("<LAMBDA>"),
        }
    }

    fn name(&mut self, name: &[u8]) {
        let starts = name.first().is_some_and(|&byte| byte.is_ascii_alphabetic() || byte == b'_');
        let goes_on = name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_'-".contains(byte));
        // Nix 2.8 quotes no other keyword.
        if starts && goes_on && name != b"if" { self.put(name) } else { self.string(name) }
    }

    fn string(&mut self, text: &[u8]) {
        self.put("\"");
        for (at, &byte) in text.iter().enumerate() {
            match byte {
                b'"' | b'\\' => self.put([b'\\', byte]),
                b'$' if text.get(at + 1) == Some(&b'{') => self.put("\\$"),
                b'\n' => self.put("\\n"),
                b'\r' => self.put("\\r"),
                b'\t' => self.put("\\t"),
                _ => self.out.push(byte),
            }
        }
        self.put("\"");
    }
}

/// As C's `%g` writes it.
fn float(number: f64) -> String {
    const DIGITS: i32 = 6;
    let scientific = format!("{number:.*e}", DIGITS as usize - 1);
    let Some((digits, Ok(exponent))) =
        scientific.split_once('e').map(|(a, b)| (a, b.parse::<i32>()))
    else {
        let sign = if number.is_nan() && number.is_sign_negative() { "-" } else { "" };
        return format!("{sign}{}", scientific.to_lowercase());
    };
    let trim = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    match (-4..DIGITS).contains(&exponent) {
        true => trim(&format!("{number:.*}", (DIGITS - 1 - exponent) as usize)),
        false => format!("{}e{exponent:+03}", trim(digits)),
    }
}
