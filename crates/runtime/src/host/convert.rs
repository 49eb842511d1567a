//! Between values and Rust's own types, so that a host function can be an ordinary typed closure.

use std::any::type_name;

use midspan_base::{Effects, IntType, Name, Tag};

use super::{Context, Handle, Hosts};
use crate::{Fault, Root, Unwind};

/// A Rust type that a value can be read as.
///
/// | Rust | Value |
/// |---|---|
/// | `i64`, `i32`, `u32`, `usize`, `char` | An int. One that does not fit is a fault |
/// | `bool` | The int 0, or any other (made as 1) |
/// | `()` | Any value (made as 0) |
/// | `f64` | A boxed float |
/// | `String`, `Vec<u8>` | A byte string |
/// | `Option<T>` | The int 0, or a block of one field with tag 1 |
/// | Tuples, `Vec<T>` | A block with tag 0 |
/// | [`Root`] | Any value, such as a function or a Rust object |
pub trait FromValue: Sized {
    /// Reads `value`. One of the wrong sort is a fault.
    fn from_value(cx: &Context<'_>, value: Handle<'_>) -> Result<Self, Unwind>;
}

/// A Rust type that can be made into a value: those of [`FromValue`], `&str` and `&Root`.
pub trait IntoValue {
    /// Makes the value.
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind>;
}

/// A tuple of up to six arguments, for [`Context::call`].
pub trait Arguments {
    #[doc(hidden)]
    fn into_values<'c>(self, cx: &mut Context<'c>) -> Result<Vec<Handle<'c>>, Unwind>;
}

/// A closure from a context and up to six [`FromValue`]s to a `Result` of an [`IntoValue`].
pub trait TypedFunction<Params>: 'static {
    #[doc(hidden)]
    fn register(self, hosts: &mut Hosts, name: Name, effects: Effects);
}

impl Hosts {
    /// Registers a function of Rust types, which may allocate, raise and call back. It replaces
    /// any other of that name. One that may raise or call back is [`Effects::Writes`].
    ///
    /// ```
    /// use midspan_base::Effects;
    /// use midspan_runtime::{Context, Hosts, Root};
    ///
    /// let mut hosts = Hosts::new();
    /// hosts.function("parse", Effects::Writes, |cx: &mut Context, text: String| {
    ///     text.parse::<i64>().map_err(|error| cx.throw(error.to_string()))
    /// });
    /// hosts.function("map", Effects::Writes, |cx: &mut Context, f: Root, all: Vec<i64>| {
    ///     all.into_iter().map(|one| cx.call(&f, (one,))).collect::<Result<Vec<i64>, _>>()
    /// });
    /// assert_eq!(hosts.effects("map"), Some(Effects::Writes));
    /// ```
    pub fn function<Params>(
        &mut self,
        name: impl Into<Name>,
        effects: Effects,
        function: impl TypedFunction<Params>,
    ) -> &mut Self {
        function.register(self, name.into(), effects);
        self
    }
}

/// Values as Rust types.
impl<'c> Context<'c> {
    /// Reads a value.
    pub fn read<T: FromValue>(&self, value: Handle<'_>) -> Result<T, Unwind> {
        T::from_value(self, value)
    }

    /// Makes a value.
    pub fn make(&mut self, value: impl IntoValue) -> Result<Handle<'c>, Unwind> {
        value.into_value(self)
    }

    /// Like [`Context::call_with`]. It leaves no handle behind, so it suits a loop.
    pub fn call<R: FromValue>(&mut self, callee: &Root, args: impl Arguments) -> Result<R, Unwind> {
        self.scope(|cx| {
            let (callee, args) = (cx.load(callee)?, args.into_values(cx)?);
            let result = cx.call_with(callee, &args)?;
            cx.read(result)
        })
    }

    /// The error that raises `exception` when a host function returns it.
    pub fn throw(&mut self, exception: impl IntoValue) -> Unwind {
        self.make(exception).map_or_else(|unwind| unwind, |exception| self.raise(exception))
    }
}

fn misfit<T>(what: impl std::fmt::Display) -> Unwind {
    Fault::new(format_args!("{what} is no `{}`", type_name::<T>())).into()
}

/// Implements both conversions, each from an expression in `cx` and `value`.
macro_rules! convert {
    ($cx:ident, $value:ident; $($(<$($param:ident),*> for)? ($ty:ty): $from:expr, $into:expr;)+) => {$(
        impl<$($($param: FromValue),*)?> FromValue for $ty {
            fn from_value($cx: &Context<'_>, $value: Handle<'_>) -> Result<Self, Unwind> {
                $from
            }
        }

        impl<$($($param: IntoValue),*)?> IntoValue for $ty {
            fn into_value<'c>(self, $cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
                let $value = self;
                $into
            }
        }
    )+};
}

fn from_int<T: TryFrom<i64>>(cx: &Context<'_>, value: Handle<'_>) -> Result<T, Unwind> {
    let number = cx.int(value)?;
    T::try_from(number).map_err(|_| misfit::<T>(number))
}

fn into_int<'c>(
    number: impl TryInto<i64> + std::fmt::Display + Copy,
) -> Result<Handle<'c>, Unwind> {
    let fitting = number.try_into().ok().filter(|&number| IntType::Int.wrap(number) == number);
    fitting
        .map(Handle::int)
        .ok_or_else(|| Fault::new(format_args!("{number} does not fit in an int")).into())
}

convert! { _cx, value;
    (i64): _cx.int(value), into_int(value);
    (i32): from_int(_cx, value), into_int(value);
    (u32): from_int(_cx, value), into_int(value);
    (usize): from_int(_cx, value), into_int(value);
    (char): from_int(_cx, value).and_then(|code| char::from_u32(code).ok_or_else(|| misfit::<Self>(code))), into_int(u32::from(value));
    (bool): _cx.int(value).map(|number| number != 0), Ok(Handle::bool(value));
    (()): Ok(_ = value), { let () = value; Ok(Handle::UNIT) };
    (f64): _cx.f64(value), _cx.new_f64(value);
    (Vec<u8>): _cx.bytes(value).map(<[u8]>::to_vec), _cx.new_bytes(value);
    (String): Self::from_utf8(_cx.read(value)?).map_err(|_| misfit::<Self>("a string that is not UTF-8")), _cx.new_bytes(value);
    (Root): Ok(_cx.root(value)), _cx.load(&value);
    <T> for (Option<T>):
        (_cx.get(value).as_int() != Some(0)).then(|| _cx.read(_cx.field(value, 0)?)).transpose(),
        value.map_or(Ok(Handle::UNIT), |some| _cx.make(some).and_then(|some| _cx.new_block(Tag(1), &[some])));
    <T> for (Vec<T>):
        (0.._cx.block(value)?.fields.len()).map(|index| _cx.read(_cx.field(value, index)?)).collect(),
        {
            let elements = value.into_iter().map(|element| _cx.make(element)).collect::<Result<Vec<_>, _>>()?;
            _cx.new_block(Tag(0), &elements)
        };
}

impl IntoValue for &str {
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        cx.new_bytes(self)
    }
}

impl IntoValue for &Root {
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        cx.load(self)
    }
}

macro_rules! functions {
    ($($arity:literal: $($param:ident $at:tt)*;)+) => {$(
        impl<$($param: IntoValue),*> Arguments for ($($param,)*) {
            fn into_values<'c>(self, _cx: &mut Context<'c>) -> Result<Vec<Handle<'c>>, Unwind> {
                Ok(vec![$(_cx.make(self.$at)?),*])
            }
        }

        impl<F, R: IntoValue, $($param: FromValue),*> TypedFunction<($($param,)*)> for F
        where
            F: Fn(&mut Context<'_>, $($param),*) -> Result<R, Unwind> + 'static,
        {
            fn register(self, hosts: &mut Hosts, name: Name, effects: Effects) {
                hosts.heap::<$arity>(name, effects, move |cx, _args| {
                    let _typed = ($(cx.read::<$param>(_args[$at])?,)*);
                    let result = self(cx, $(_typed.$at),*)?;
                    cx.make(result)
                });
            }
        }
    )+};
}

functions! {
    0: ;
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 G 5;
}

macro_rules! tuples {
    ($($($param:ident $at:tt)+;)+) => {$(
        convert! { cx, value;
            <$($param),+> for (($($param,)+)):
                Ok(($(cx.read(cx.field(value, $at)?)?,)+)),
                value.into_values(cx).and_then(|fields| cx.new_block(Tag(0), &fields));
        }
    )+};
}

tuples! {
    A 0 B 1;
    A 0 B 1 C 2;
    A 0 B 1 C 2 D 3;
}
