//! The builtins, and the operations that compiled code needs besides.
//!
//! Most are host functions. Those that call a function for each element, or make thunks, are written in
//! Lambda, in `prelude.lam`.

mod collections;
mod compare;
mod files;
mod formats;
pub(crate) mod operators;
mod regexes;
mod strings;

use std::rc::Rc;
use std::sync::LazyLock;

use midspan::host::{Effects, Handle, Hosts, Operands, Redirect, Value};
use rustc_hash::FxHashMap;

pub(crate) use files::own_file;
pub(crate) use regexes::Regexes;

use crate::load::PRELUDE;
use crate::value::{Eval, FALSE, TRUE, Type};
use crate::{Result, State};

type Host<const N: usize> = for<'c> fn(&mut Eval<'_, 'c>, [Handle<'c>; N]) -> Result<Handle<'c>>;

pub(crate) struct Builtin {
    pub(crate) name: &'static str,
    pub(crate) body: Body,
    pub(crate) gives: Gives,
    /// The parameter that is passed without being forced. The others are forced in order.
    delayed: Option<usize>,
    visibility: Visibility,
}

pub(crate) enum Body {
    Zero(Host<0>),
    One(Host<1>),
    Two(Host<2>),
    Three(Host<3>),
    /// With its arity.
    Prelude(Prelude, usize),
}

/// What a host function's result is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Gives {
    Value,
    /// A value, or a thunk.
    Delayed,
    /// The int 1 or 0.
    Truth,
    /// The index of the result in the first argument.
    Index,
}

#[derive(Clone, Copy, PartialEq)]
enum Visibility {
    /// Only compiled code can call it.
    Hidden,
    /// It is `builtins.NAME` and `__NAME`.
    Member,
    /// It is `builtins.NAME` and `NAME`.
    Global,
}

/// The fields of the prelude's export.
#[derive(Clone, Copy)]
pub(crate) enum Prelude {
    Frame,
    Builtins,
    Map,
    GenList,
    Foldl,
    Filter,
    Any,
    All,
    ConcatMap,
    Partition,
    GroupBy,
    Sort,
    MapAttrs,
    ZipAttrsWith,
}

pub(crate) fn prelude_text() -> String {
    let text = include_str!("prelude.lam");
    text.replace("FALSE", &FALSE.to_string()).replace("TRUE", &TRUE.to_string())
}

const fn new(name: &'static str, body: Body) -> Builtin {
    Builtin { name, body, gives: Gives::Value, delayed: None, visibility: Visibility::Member }
}

const fn zero(name: &'static str, host: Host<0>) -> Builtin {
    new(name, Body::Zero(host))
}

const fn one(name: &'static str, host: Host<1>) -> Builtin {
    new(name, Body::One(host))
}

const fn two(name: &'static str, host: Host<2>) -> Builtin {
    new(name, Body::Two(host))
}

const fn three(name: &'static str, host: Host<3>) -> Builtin {
    new(name, Body::Three(host))
}

impl Builtin {
    const fn giving(self, gives: Gives) -> Self {
        Self { gives, ..self }
    }

    const fn delaying(self, parameter: usize) -> Self {
        Self { delayed: Some(parameter), ..self }
    }

    const fn global(self) -> Self {
        Self { visibility: Visibility::Global, ..self }
    }

    const fn hidden(self) -> Self {
        Self { visibility: Visibility::Hidden, ..self }
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.name == other.name
    }

    pub(crate) fn is_strict(&self, parameter: usize) -> bool {
        self.delayed != Some(parameter)
    }

    pub(crate) fn arity(&self) -> usize {
        match self.body {
            Body::Zero(_) => 0,
            Body::One(_) => 1,
            Body::Two(_) => 2,
            Body::Three(_) => 3,
            Body::Prelude(_, arity) => arity,
        }
    }

    pub(crate) fn host_name(&self) -> String {
        format!("nix.{}", self.name)
    }
}

/// The set `builtins`. Each of its values is compiled when it is needed.
pub(crate) const ALL: Builtin = zero("builtins", |eval, []| {
    eval.builtin("builtins", |eval| {
        let names = eval.new_record(MEMBERS.keys().map(|&name| (name, Handle::UNIT)))?;
        let fill = eval.field(eval.export(PRELUDE)?, Prelude::Builtins as usize)?;
        eval.call_with(fill, &[names])
    })
})
.global();

/// The value of the builtin with this name.
pub(crate) const MEMBER: Builtin = one("member", |eval, [name]| match member(eval.bytes(name)?) {
    Some(builtin) => eval.run_builtin(builtin),
    None => eval.fail("there is no such builtin"),
})
.hidden();

const OWN: &[Builtin] = &[
    ALL,
    MEMBER,
    one("deferred", |eval, [number]| eval.deferred(eval.int(number)? as usize)).hidden(),
];

fn all() -> impl Iterator<Item = &'static Builtin> {
    let subjects =
        [collections::ALL, files::ALL, formats::ALL, operators::ALL, regexes::ALL, strings::ALL];
    subjects.into_iter().chain([OWN]).flatten()
}

static MEMBERS: LazyLock<FxHashMap<&[u8], &Builtin>> = LazyLock::new(|| {
    let members = all().filter(|builtin| builtin.visibility != Visibility::Hidden);
    members.map(|builtin| (builtin.name.as_bytes(), builtin)).collect()
});

/// What `builtins.NAME` is.
pub(crate) fn member(name: &[u8]) -> Option<&'static Builtin> {
    MEMBERS.get(name).copied()
}

/// What the variable `name` is, unless the program defines it.
pub(crate) fn global(name: &[u8]) -> Option<&'static Builtin> {
    let (name, visibility) = match name.strip_prefix(b"__") {
        Some(name) => (name, Visibility::Member),
        None => (name, Visibility::Global),
    };
    member(name).filter(|builtin| builtin.visibility == visibility)
}

/// Gives the builtin `name` a fast path.
fn shortcut<const N: usize>(
    hosts: &mut Hosts,
    name: &str,
    quick: impl Fn([Value<'_>; N]) -> Option<i64> + 'static,
) {
    hosts.shortcut(&format!("nix.{name}"), move |operands: &mut Operands<'_, N>| {
        quick(operands.values())
    });
}

pub(crate) fn register(hosts: &mut Hosts, state: &Rc<State>) {
    fn add<const N: usize>(hosts: &mut Hosts, state: &Rc<State>, builtin: &Builtin, host: Host<N>) {
        let state = Rc::clone(state);
        hosts.heap(builtin.host_name(), Effects::Writes, move |cx, args| {
            host(&mut Eval { cx, state: &state }, args)
        });
    }
    for builtin in all() {
        match builtin.body {
            Body::Zero(host) => add(hosts, state, builtin, host),
            Body::One(host) => add(hosts, state, builtin, host),
            Body::Two(host) => add(hosts, state, builtin, host),
            Body::Three(host) => add(hosts, state, builtin, host),
            Body::Prelude(..) => {}
        }
    }
    operators::add_shortcuts(hosts, state);
    collections::add_shortcuts(hosts, state);
    let state = Rc::clone(state);
    hosts.on_apply(move |cx, callee| {
        let eval = &mut Eval { cx, state: &state };
        match eval.type_of(callee) {
            Type::Set if let Some(functor) = eval.optional(callee, "__functor")? => {
                Ok(Some(Redirect::new(functor, [callee])))
            }
            other => eval.fail(format_args!(
                "attempt to call something which is not a function but {other}"
            )),
        }
    });
}
