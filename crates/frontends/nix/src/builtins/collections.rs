//! The builtins on lists and sets.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use midspan::host::{Handle, Hosts};
use rustc_hash::FxHashSet;

use super::{Body, Builtin, Gives, Prelude, new, one, shortcut, two};
use crate::symbols::{Keys, Symbol};
use crate::text::bytes_of;
use crate::value::{Eval, LIST, Type, fields_of, keys_of};
use crate::{Result, State};

const fn written(name: &'static str, function: Prelude) -> Builtin {
    new(name, Body::Prelude(function, 2))
}

pub(super) const ALL: &[Builtin] = &[
    written("map", Prelude::Map).delaying(0).global(),
    written("genList", Prelude::GenList).delaying(0),
    new("foldl'", Body::Prelude(Prelude::Foldl, 3)).delaying(1),
    written("filter", Prelude::Filter),
    written("any", Prelude::Any),
    written("all", Prelude::All),
    written("concatMap", Prelude::ConcatMap),
    written("partition", Prelude::Partition),
    written("groupBy", Prelude::GroupBy),
    written("sort", Prelude::Sort),
    written("mapAttrs", Prelude::MapAttrs).delaying(0),
    written("zipAttrsWith", Prelude::ZipAttrsWith),
    one("length", |eval, [list]| Ok(Handle::int(eval.length(list)? as i64))),
    one("head", |eval, [list]| element_at(eval, [list, Handle::int(0)])).giving(Gives::Index),
    two("elemAt", element_at).giving(Gives::Index),
    one("tail", |eval, [list]| {
        let Some(length) = eval.length(list)?.checked_sub(1) else {
            return eval.fail("'tail' called on an empty list");
        };
        let tail = eval.new_filled_block(LIST, length, Handle::UNIT)?;
        eval.copy(list, 1..length + 1, tail, 0).map(|()| tail)
    }),
    two("elem", contains).delaying(0).giving(Gives::Truth),
    one("concatLists", |eval, [lists]| {
        let lists = eval.elements(lists)?;
        eval.concatenate(&lists)
    }),
    one("genericClosure", closure),
    one("attrNames", |eval, [set]| in_order(eval, set, |eval, _, symbol| eval.name_of(symbol))),
    one("attrValues", |eval, [set]| {
        in_order(eval, set, |eval, index, _| eval.field(set, index + 1))
    }),
    two("hasAttr", |eval, [name, set]| {
        let symbol = eval.symbol(name)?;
        Ok(Handle::bool(eval.lookup(set, symbol)?.is_some()))
    })
    .giving(Gives::Truth),
    two("getAttr", |eval, [name, set]| {
        let symbol = eval.symbol(name)?;
        eval.required(set, symbol)
    })
    .giving(Gives::Delayed),
    two("removeAttrs", |eval, [set, names]| {
        let mut attributes = eval.attributes(set)?;
        let names = eval
            .elements(names)?
            .into_iter()
            .map(|name| eval.symbol(name))
            .collect::<Result<FxHashSet<_>>>()?;
        attributes.retain(|(entry, _)| !names.contains(&entry.key));
        eval.new_set(attributes)
    })
    .global(),
    two("intersectAttrs", intersect),
    one("listToAttrs", list_to_set),
    two("catAttrs", |eval, [name, sets]| {
        let (symbol, sets) = (eval.symbol(name)?, eval.elements(sets)?);
        let values = sets
            .into_iter()
            .filter_map(|set| eval.lookup(set, symbol).transpose())
            .collect::<Result<Vec<_>>>()?;
        eval.new_list(&values)
    }),
    one("functionArgs", formals),
    // The prelude calls the rest.
    one("size", |eval, [count]| match eval.integer(count)? {
        0..0xffff_ffff => Ok(count),
        size => eval.fail(format_args!("cannot create list of size {size}")),
    })
    .hidden(),
    two("keep", |eval, [list, tests]| {
        let kept = keep(eval, list, tests, true)?;
        Ok(if eval.length(kept)? == eval.length(list)? { list } else { kept })
    })
    .hidden(),
    two("divide", |eval, [list, tests]| {
        let (right, wrong) = (keep(eval, list, tests, true)?, keep(eval, list, tests, false)?);
        eval.new_record([("right", right), ("wrong", wrong)])
    })
    .hidden(),
    two("group", |eval, [list, names]| {
        let names = eval.elements(names)?.into_iter().enumerate();
        let pairs = names
            .map(|(index, name)| Ok((eval.symbol(name)?, eval.field(list, index)?)))
            .collect::<Result<_>>()?;
        gather(eval, pairs)
    })
    .hidden(),
    one("join", |eval, [lists]| eval.elements(lists).and_then(|lists| eval.join(&lists))).hidden(),
    one("zip", |eval, [sets]| {
        let mut pairs = Vec::new();
        for set in eval.elements(sets)? {
            pairs
                .extend(eval.attributes(set)?.into_iter().map(|(entry, value)| (entry.key, value)));
        }
        gather(eval, pairs)
    })
    .hidden(),
    one("copy_set", |eval, [set]| eval.expect(set, Type::Set).and_then(|()| eval.duplicate(set)))
        .hidden(),
    two("name_at", |eval, [shape, index]| {
        let entry = Keys::new(eval.bytes(shape)?).get(eval.int(index)? as usize - 1);
        eval.name_of(entry.expect("the prelude counts the fields").key)
    })
    .hidden(),
];

pub(super) fn add_shortcuts(hosts: &mut Hosts, state: &Rc<State>) {
    shortcut(hosts, "length", |[list]| Some(fields_of(list, LIST)?.len() as i64));
    shortcut(hosts, "head", |[list]| fields_of(list, LIST)?.first().map(|_| 0));
    shortcut(hosts, "elemAt", |[list, index]| {
        index
            .as_int()
            .filter(|&index| fields_of(list, LIST).is_some_and(|all| (index as usize) < all.len()))
    });
    shortcut(hosts, "stringLength", |[text]| Some(text.as_bytes()?.len() as i64));
    let state = Rc::clone(state);
    shortcut(hosts, "hasAttr", move |[name, set]| {
        Some(
            keys_of(set)?
                .field(state.symbols.borrow_mut().intern(name.as_bytes()?))
                .is_some()
                .into(),
        )
    });
}

impl<'c> Eval<'_, 'c> {
    /// Like [`Eval::join`], but if only one of `lists` has elements, that is the result.
    pub(super) fn concatenate(&mut self, lists: &[Handle<'c>]) -> Result<Handle<'c>> {
        let mut filled = lists
            .iter()
            .filter(|&&it| fields_of(self.get(it), LIST).is_none_or(|it| !it.is_empty()));
        match (filled.next(), filled.next()) {
            (Some(&only), None) => self.expect(only, Type::List).map(|()| only),
            _ => self.join(lists),
        }
    }

    fn join(&mut self, lists: &[Handle<'c>]) -> Result<Handle<'c>> {
        let total = lists.iter().map(|&list| self.length(list)).sum::<Result<_>>()?;
        let (result, mut next) = (self.new_filled_block(LIST, total, Handle::UNIT)?, 0);
        for &list in lists {
            let length = self.length(list)?;
            self.copy(list, 0..length, result, next)?;
            next += length;
        }
        Ok(result)
    }
}

fn element_at<'c>(eval: &mut Eval<'_, 'c>, [list, index]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    match eval.integer(index)? {
        at if (0..eval.length(list)? as i64).contains(&at) => Ok(index),
        at => eval.fail(format_args!("list index {at} is out of bounds")),
    }
}

fn contains<'c>(
    eval: &mut Eval<'_, 'c>,
    [mut wanted, list]: [Handle<'c>; 2],
) -> Result<Handle<'c>> {
    for index in 0..eval.length(list)? {
        if index == 0 {
            wanted = eval.force(wanted)?;
        }
        let element = eval.forced(list, index)?;
        if eval.equal_parts(wanted, element)? {
            return Ok(Handle::bool(true));
        }
    }
    Ok(Handle::bool(false))
}

/// The elements of `list` whose `tests` came out as `wanted`.
fn keep<'c>(
    eval: &mut Eval<'_, 'c>,
    list: Handle<'c>,
    tests: Handle<'c>,
    wanted: bool,
) -> Result<Handle<'c>> {
    let tests = eval.block(tests)?.fields;
    let kept = tests.iter().enumerate().filter(|(_, test)| test.as_int() == Some(wanted.into()));
    let kept = kept.map(|(index, _)| eval.field(list, index)).collect::<Result<Vec<_>>>()?;
    eval.new_list(&kept)
}

/// A set of lists, with the values of each name in their order.
fn gather<'c>(eval: &mut Eval<'_, 'c>, pairs: Vec<(Symbol, Handle<'c>)>) -> Result<Handle<'c>> {
    let mut lists = BTreeMap::<_, Vec<_>>::new();
    pairs.into_iter().for_each(|(symbol, value)| lists.entry(symbol).or_default().push(value));
    let lists = lists
        .into_iter()
        .map(|(symbol, values)| Ok((symbol.into(), eval.new_list(&values)?)))
        .collect::<Result<_>>()?;
    eval.new_set(lists)
}

/// A list with an `element` for each attribute of `set`, in the order of their names.
fn in_order<'c>(
    eval: &mut Eval<'_, 'c>,
    set: Handle<'c>,
    element: impl Fn(&mut Eval<'_, 'c>, usize, Symbol) -> Result<Handle<'c>>,
) -> Result<Handle<'c>> {
    eval.expect(set, Type::Set)?;
    let order = eval.state.symbols.borrow().alphabetical(eval.keys(set));
    let elements = order
        .into_iter()
        .map(|(index, symbol)| element(eval, index, symbol))
        .collect::<Result<Vec<_>>>()?;
    eval.new_list(&elements)
}

/// It goes through the smaller set, since the other is often all of Nixpkgs.
fn intersect<'c>(eval: &mut Eval<'_, 'c>, [names, values]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    eval.expect(names, Type::Set)?;
    eval.expect(values, Type::Set)?;
    let (wanted, keys) = (eval.keys(names), eval.keys(values));
    let symbols =
        if wanted.len() < keys.len() { wanted } else { keys }.iter().map(|entry| entry.key);
    let found = symbols.filter_map(|symbol| wanted.field(symbol).and(keys.search(symbol).ok()));
    let attributes = found
        .filter_map(|index| {
            keys.get(index).map(|entry| Ok((entry, eval.field(values, index + 1)?)))
        })
        .collect::<Result<_>>()?;
    eval.new_set(attributes)
}

fn list_to_set<'c>(eval: &mut Eval<'_, 'c>, [list]: [Handle<'c>; 1]) -> Result<Handle<'c>> {
    let ([name, value], mut seen) =
        (["name", "value"].map(|it| eval.intern(it)), FxHashSet::default());
    let mut attributes = Vec::new();
    for index in 0..eval.length(list)? {
        let pair = eval.forced(list, index)?;
        let symbol = eval
            .required(pair, name)
            .and_then(|it| eval.force(it))
            .and_then(|it| eval.symbol(it))?;
        if seen.insert(symbol) {
            attributes.push((symbol.into(), eval.required(pair, value)?));
        }
    }
    eval.new_set(attributes)
}

fn formals<'c>(eval: &mut Eval<'_, 'c>, [function]: [Handle<'c>; 1]) -> Result<Handle<'c>> {
    eval.expect(function, Type::Function)?;
    let keys = eval
        .formals(function)
        .map(|id| eval.state.symbols.borrow().formals[id.0].keys.clone())
        .unwrap_or_default();
    let attributes = keys
        .into_iter()
        .map(|(key, has_default)| Ok((key, eval.new_bool(has_default)?)))
        .collect::<Result<_>>()?;
    eval.new_set(attributes)
}

/// What `genericClosure` tells its keys apart by. Equal keys have equal identities.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Integer(i64),
    Float(u64),
    Text(Vec<u8>),
    List(Vec<Identity>),
}

fn identity<'c>(eval: &mut Eval<'_, 'c>, key: Handle<'c>) -> Result<Identity> {
    Ok(match eval.type_of(key) {
        Type::Int => Identity::Integer(eval.integer(key)?),
        Type::Float => match eval.float(key)? {
            whole if whole as i64 as f64 == whole => Identity::Integer(whole as i64),
            other => Identity::Float(other.to_bits()),
        },
        Type::String | Type::Path => {
            Identity::Text(bytes_of(eval.get(key)).unwrap_or_default().into())
        }
        Type::List => {
            let elements = eval.elements(key)?.into_iter();
            Identity::List(
                elements.map(|it| eval.nested(|eval| identity(eval, it))).collect::<Result<_>>()?,
            )
        }
        other => return eval.fail(format_args!("cannot compare {other} with {other}")),
    })
}

fn closure<'c>(eval: &mut Eval<'_, 'c>, [args]: [Handle<'c>; 1]) -> Result<Handle<'c>> {
    let [start, operator, key] = ["startSet", "operator", "key"].map(|name| eval.intern(name));
    let (start, operator) = (eval.required(args, start)?, eval.required(args, operator)?);
    let mut pending = VecDeque::from(eval.force(start).and_then(|start| eval.elements(start))?);
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(item) = pending.pop_front() {
        let key = eval.required(item, key).and_then(|key| eval.force(key))?;
        if seen.insert(identity(eval, key)?) {
            found.push(item);
            let next = eval.call_with(operator, &[item])?;
            pending.extend(eval.elements(next)?);
        }
    }
    eval.new_list(&found)
}
