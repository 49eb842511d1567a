//! Nix's operators, the tests of types, and the builtins that control evaluation.

use std::cmp::Ordering;
use std::io::Write;
use std::rc::Rc;

use midspan::host::{Handle, Hosts, Unwind, Value, View};

use super::compare::shallow_equal;
use super::{Builtin, Gives, one, shortcut, three, two, zero};
use crate::symbols::{Entry, Formals, Keys, Symbol};
use crate::text::{Coercion, Text, bytes_of};
use crate::value::{ERROR, Eval, LIST, SET, THROWN, Type, keys_of};
use crate::{Result, State};

pub(crate) const PLUS: Builtin = two("+", plus).hidden();
pub(crate) const ADD: Builtin =
    two("add", |eval, operands| arithmetic(eval, operands, i64::wrapping_add, |a, b| a + b));
pub(crate) const SUB: Builtin =
    two("sub", |eval, operands| arithmetic(eval, operands, i64::wrapping_sub, |a, b| a - b));
pub(crate) const MUL: Builtin =
    two("mul", |eval, operands| arithmetic(eval, operands, i64::wrapping_mul, |a, b| a * b));
pub(crate) const DIV: Builtin = two("div", divide);
pub(crate) const LESS: Builtin =
    two("lessThan", |eval, [a, b]| Ok(Handle::bool(eval.order(a, b)? == Some(Ordering::Less))))
        .giving(Gives::Truth);
pub(crate) const EQUAL: Builtin =
    two("==", |eval, [a, b]| eval.equal(a, b).map(Handle::bool)).giving(Gives::Truth).hidden();
pub(crate) const CONCAT: Builtin = two("++", |eval, lists| eval.concatenate(&lists)).hidden();
pub(crate) const UPDATE: Builtin = two("//", update).hidden();
pub(crate) const TRUTH: Builtin =
    one("truth", |eval, [it]| eval.truth(it).map(Handle::bool)).giving(Gives::Truth).hidden();
pub(crate) const SEQ: Builtin = two("seq", |_, [_, it]| Ok(it)).delaying(1).giving(Gives::Delayed);
pub(crate) const THROW: Builtin = one("throw", |eval, [message]| {
    let message = eval.text(message, Coercion::Interpolation)?.bytes;
    Err(eval.exception(THROWN, message))
})
.global();

/// The symbol of a string.
pub(crate) const SYMBOL: Builtin =
    one("symbol", |eval, [name]| Ok(Handle::int(eval.symbol(name)?.0.into()))).hidden();
/// The selection of an attribute. Compiled code calls it only to fail.
pub(crate) const SELECT: Builtin =
    two("select", |eval, [set, symbol]| eval.required(set, symbol_in(eval.get(symbol)))).hidden();
/// Fails unless there is a set.
pub(crate) const EXPECT_SET: Builtin =
    one("expect_set", |eval, [set]| eval.expect(set, Type::Set).map(|()| set)).hidden();
pub(crate) const UNDEFINED: Builtin = one("undefined", |eval, [symbol]| {
    let name = eval.state.symbols.borrow().show(symbol_in(eval.get(symbol)));
    eval.fail(format_args!("undefined variable '{name}'"))
})
.hidden();
pub(crate) const CHECK_FORMALS: Builtin = two("check_formals", |eval, [set, formals]| {
    eval.expect(set, Type::Set)?;
    let symbols = eval.state.symbols.borrow();
    match misfit(&symbols.formals[eval.int(formals)? as usize], eval.keys(set)) {
        Some((how, name)) => {
            eval.fail(format_args!("function called {how} argument '{}'", symbols.show(name)))
        }
        None => Ok(Handle::UNIT),
    }
})
.hidden();
/// Adds an attribute with a computed name to a set.
pub(crate) const EXTEND: Builtin = three("extend", |eval, [set, name, value]| {
    if eval.type_of(name) == Type::Null {
        return Ok(set);
    }
    let (symbol, mut attributes) = (eval.symbol(name)?, eval.attributes(set)?);
    if eval.keys(set).field(symbol).is_some() {
        let name = eval.state.symbols.borrow().show(symbol);
        return eval.fail(format_args!("dynamic attribute '{name}' already defined"));
    }
    attributes.push((symbol.into(), value));
    eval.new_set(attributes)
})
.delaying(2)
.hidden();
pub(crate) const POSITION: Builtin = two("unsafeGetAttrPos", position);
pub(crate) const INTERPOLATE: Builtin = one("interpolate", |eval, [parts]| {
    let mut text = Text::default();
    append_all(eval, parts, Coercion::Interpolation, &mut text)?;
    eval.finish(text)
})
.hidden();
pub(crate) const EXTEND_PATH: Builtin = two("extend_path", |eval, [start, parts]| {
    let mut text = eval.text(start, Coercion::Path)?;
    append_all(eval, parts, Coercion::Path, &mut text)?;
    path_of(eval, text)
})
.hidden();
pub(crate) const LIST_OF_SLOTS: Builtin = three("list_of_slots", |eval, [frame, first, count]| {
    let (first, count) = (eval.int(first)? as usize, eval.int(count)? as usize);
    let list = eval.new_filled_block(LIST, count, Handle::UNIT)?;
    eval.copy(frame, first..first + count, list, 0).map(|()| list)
})
.hidden();
pub(crate) const SET_OF_SLOTS: Builtin = three("set_of_slots", |eval, [frame, first, shape]| {
    let (first, count) = (eval.int(first)? as usize, eval.bytes(shape)?.len() / Entry::BYTES);
    let set = eval.new_filled_block(SET, 1 + count, shape)?;
    eval.copy(frame, first..first + count, set, 1).map(|()| set)
})
.hidden();

/// Declares the tests of types, and a table of them for their shortcuts.
macro_rules! type_tests {
    ($($name:literal $ty:ident $(.$more:ident())?),+; $($rest:expr),+ $(,)?) => {
        const TESTS: &[(&str, Type)] = &[$(($name, Type::$ty)),+];
        pub(super) const ALL: &[Builtin] = &[
            $(one($name, |eval, [it]| Ok(Handle::bool(eval.type_of(it) == Type::$ty))).giving(Gives::Truth)$(.$more())?,)+
            $($rest),+
        ];
    };
}

type_tests! {
    "isAttrs" Set, "isBool" Bool, "isFloat" Float, "isFunction" Function, "isInt" Int, "isList" List,
    "isNull" Null.global(), "isPath" Path, "isString" String;
    PLUS, ADD, SUB, MUL, DIV, LESS, EQUAL, CONCAT, UPDATE, TRUTH, SEQ, THROW, SYMBOL, SELECT, EXPECT_SET,
    UNDEFINED, CHECK_FORMALS, EXTEND, POSITION, INTERPOLATE, EXTEND_PATH, LIST_OF_SLOTS, SET_OF_SLOTS,
    zero("null", |eval, []| eval.null()).global(),
    zero("false", |eval, []| eval.new_bool(false)).global(),
    zero("true", |eval, []| eval.new_bool(true)).global(),
    one("typeOf", |eval, [it]| {
        let name = eval.type_of(it).names().0;
        eval.new_bytes(name)
    }),
    two("bitAnd", |eval, operands| bitwise(eval, operands, |a, b| a & b)),
    two("bitOr", |eval, operands| bitwise(eval, operands, |a, b| a | b)),
    two("bitXor", |eval, operands| bitwise(eval, operands, |a, b| a ^ b)),
    one("floor", |eval, [it]| round(eval, it, f64::floor)),
    one("ceil", |eval, [it]| round(eval, it, f64::ceil)),
    one("abort", |eval, [message]| {
        let message = eval.text(message, Coercion::Interpolation)?.bytes;
        let opening = b"evaluation aborted with the following error message: '";
        Err(eval.exception(ERROR, [opening, &message[..], b"'"].concat()))
    })
    .global(),
    one("tryEval", try_eval).delaying(0),
    two("addErrorContext", |_, [_, it]| Ok(it)).delaying(0),
    two("deepSeq", |eval, [first, it]| eval.force_all(first).map(|()| it)).delaying(1).giving(Gives::Delayed),
    two("trace", trace).delaying(1).giving(Gives::Delayed),
}

fn symbol_in(symbol: Value<'_>) -> Symbol {
    Symbol(symbol.as_int().unwrap_or_default() as u32)
}

pub(super) fn add_shortcuts(hosts: &mut Hosts, state: &Rc<State>) {
    shortcut(hosts, EQUAL.name, |[a, b]| shallow_equal(a, b).map(i64::from));
    shortcut(hosts, LESS.name, |[a, b]| Some((a.as_bytes()? < b.as_bytes()?).into()));
    for &(name, ty) in TESTS {
        shortcut(hosts, name, move |[it]| Some((Type::of(it) == ty).into()));
    }
    let [names, formals] = [state; 2].map(Rc::clone);
    shortcut(hosts, SYMBOL.name, move |[name]| {
        Some(names.symbols.borrow_mut().intern(name.as_bytes()?).0.into())
    });
    shortcut(hosts, CHECK_FORMALS.name, move |[set, id]| {
        misfit(&formals.symbols.borrow().formals[id.as_int()? as usize], keys_of(set)?)
            .is_none()
            .then_some(0)
    });
}

/// How a function cannot be called with a set of these `keys`, and the argument that is the reason.
fn misfit(formals: &Formals, keys: Keys<'_>) -> Option<(&'static str, Symbol)> {
    let mut used = 0;
    for &(Entry { key, .. }, has_default) in
        formals.keys.iter().filter(|(_, has_default)| !(*has_default && formals.has_ellipsis))
    {
        match keys.field(key) {
            Some(_) => used += 1,
            None if has_default => {}
            None => return Some(("without required", key)),
        }
    }
    if formals.has_ellipsis || used == keys.len() {
        return None;
    }
    let is_extra = |symbol: &Symbol| {
        formals.keys.binary_search_by_key(symbol, |(entry, _)| entry.key).is_err()
    };
    keys.iter().map(|entry| entry.key).find(is_extra).map(|symbol| ("with unexpected", symbol))
}

fn arithmetic<'c>(
    eval: &mut Eval<'_, 'c>,
    [a, b]: [Handle<'c>; 2],
    on_integers: fn(i64, i64) -> i64,
    on_floats: fn(f64, f64) -> f64,
) -> Result<Handle<'c>> {
    if eval.type_of(a) == Type::Float || eval.type_of(b) == Type::Float {
        let result = on_floats(eval.float(a)?, eval.float(b)?);
        return eval.new_f64(result);
    }
    bitwise(eval, [a, b], on_integers)
}

fn bitwise<'c>(
    eval: &mut Eval<'_, 'c>,
    [a, b]: [Handle<'c>; 2],
    operation: fn(i64, i64) -> i64,
) -> Result<Handle<'c>> {
    let result = operation(eval.integer(a)?, eval.integer(b)?);
    eval.new_integer(result)
}

fn round<'c>(
    eval: &mut Eval<'_, 'c>,
    number: Handle<'c>,
    direction: fn(f64) -> f64,
) -> Result<Handle<'c>> {
    let result = direction(eval.float(number)?);
    eval.new_integer(result as i64)
}

fn divide<'c>(eval: &mut Eval<'_, 'c>, [a, b]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    if eval.float(b)? == 0.0 {
        return eval.fail("division by zero");
    }
    if let (View::I64(i64::MIN), View::Int(-1)) = (eval.get(a).view(), eval.get(b).view()) {
        return eval.fail("overflow in integer division");
    }
    arithmetic(eval, [a, b], i64::wrapping_div, |a, b| a / b)
}

fn plus<'c>(eval: &mut Eval<'_, 'c>, [a, b]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    if let (Some(left), Some(right)) = (eval.get(a).as_bytes(), eval.get(b).as_bytes()) {
        let (left, right) = (left.len(), right.len());
        let sum = eval.new_zeroed_bytes(left + right)?;
        eval.copy(a, 0..left, sum, 0)?;
        return eval.copy(b, 0..right, sum, left).map(|()| sum);
    }
    match (eval.type_of(a), eval.type_of(b)) {
        (Type::Int | Type::Float, Type::Int | Type::Float) => {
            arithmetic(eval, [a, b], i64::wrapping_add, |a, b| a + b)
        }
        (left @ (Type::Int | Type::Float), right) => {
            eval.fail(format_args!("cannot add {right} to {left}"))
        }
        (left, _) => {
            let coercion =
                if left == Type::String { Coercion::Interpolation } else { Coercion::Path };
            let mut text = eval.text(a, coercion)?;
            eval.append(b, coercion, &mut text)?;
            if left == Type::Path { path_of(eval, text) } else { eval.finish(text) }
        }
    }
}

fn append_all<'c>(
    eval: &mut Eval<'_, 'c>,
    parts: Handle<'c>,
    coercion: Coercion,
    text: &mut Text,
) -> Result<()> {
    let count = eval.length(parts)?;
    text.bytes.reserve(
        eval.block(parts)?.fields.iter().flat_map(|&it| bytes_of(it)).map(<[u8]>::len).sum(),
    );
    (0..count).try_for_each(|index| eval.append(eval.field(parts, index)?, coercion, text))
}

fn path_of<'c>(eval: &mut Eval<'_, 'c>, text: Text) -> Result<Handle<'c>> {
    if !text.context.is_empty() {
        return eval.fail("a string that refers to a store path cannot be appended to a path");
    }
    eval.new_path(&text.bytes)
}

/// Copies the larger set in runs, between the places where the attributes of the smaller one go.
fn update<'c>(eval: &mut Eval<'_, 'c>, [left, right]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    eval.expect(left, Type::Set)?;
    eval.expect(right, Type::Set)?;
    let (old, new) = (eval.keys(left), eval.keys(right));
    if old.is_empty() || new.is_empty() {
        return Ok(if old.is_empty() { right } else { left });
    }
    let (mut shape, mut runs) =
        (Vec::with_capacity((old.len() + new.len()) * Entry::BYTES), Vec::new());
    let (mut old_left, mut new_left) = (old, new);
    // How many of `keys` come before the first of `others`.
    let before = |keys: Keys<'_>, others: Keys<'_>| {
        others.get(0).map_or(Err(keys.len()), |limit| keys.search(limit.key))
    };
    while !old_left.is_empty() || !new_left.is_empty() {
        let found = before(old_left, new_left);
        let (Ok(kept) | Err(kept)) = found;
        runs.push((left, old.len() - old_left.len(), kept));
        shape.extend_from_slice(old_left.split_at(kept).0.as_bytes());
        old_left = old_left.split_at(kept + usize::from(found.is_ok())).1;
        let (Ok(added) | Err(added)) = before(new_left, old_left);
        runs.push((right, new.len() - new_left.len(), added));
        shape.extend_from_slice(new_left.split_at(added).0.as_bytes());
        new_left = new_left.split_at(added).1;
    }
    let (set, mut next) = (eval.blank_set(&shape)?, 1);
    for (source, start, count) in runs.into_iter().filter(|&(.., count)| count > 0) {
        eval.copy(source, 1 + start..1 + start + count, set, next)?;
        next += count;
    }
    Ok(set)
}

fn position<'c>(eval: &mut Eval<'_, 'c>, [name, set]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    let symbol = eval.symbol(name)?;
    eval.expect(set, Type::Set)?;
    let (keys, sources) = (eval.keys(set), eval.state.sources.borrow());
    let key = keys.search(symbol).ok().and_then(|index| keys.get(index));
    let Some(place) = key.and_then(|key| sources.locate(eval.state.symbols.borrow().place(key)?))
    else {
        return eval.null();
    };
    let (file, [line, column]) =
        (eval.new_bytes(place.file)?, [place.line, place.column].map(|it| Handle::int(it as i64)));
    eval.new_record([("file", file), ("line", line), ("column", column)])
}

fn try_eval<'c>(eval: &mut Eval<'_, 'c>, [value]: [Handle<'c>; 1]) -> Result<Handle<'c>> {
    let (success, value) = match eval.force(value) {
        Ok(value) => (eval.new_bool(true)?, value),
        Err(Unwind::Raise(it)) if eval.block(eval.load(it.value())?)?.tag == THROWN => {
            (eval.new_bool(false)?, eval.new_bool(false)?)
        }
        Err(unwind) => return Err(unwind),
    };
    eval.new_record([("success", success), ("value", value)])
}

fn trace<'c>(eval: &mut Eval<'_, 'c>, [message, value]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    let text = if eval.type_of(message) == Type::String {
        eval.string(message)?.into()
    } else {
        eval.show(message)
    };
    // With standard error gone there is nobody left to tell.
    let _ = std::io::stderr().write_all(&[b"trace: ", &text[..], b"\n"].concat());
    Ok(value)
}
