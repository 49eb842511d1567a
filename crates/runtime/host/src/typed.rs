//! Host functions and calls back into the program, as ordinary typed Rust.

use midspan_base::{Effects, Name};
use midspan_heap::Root;

use crate::{Context, FromValue, Handle, Hosts, IntoValue, Unwind};

/// A tuple of up to six arguments, for [`Context::call`]. Only Midspan implements this.
pub trait Arguments {
    #[doc(hidden)]
    fn into_values<'c>(self, cx: &mut Context<'c>) -> Result<Vec<Handle<'c>>, Unwind>;
}

/// A closure from a context and up to six [`FromValue`]s to a `Result` of an [`IntoValue`]. Only
/// Midspan implements this.
pub trait TypedFunction<Params>: 'static {
    #[doc(hidden)]
    fn register(self, hosts: &mut Hosts, name: Name, effects: Effects);
}

impl Hosts {
    /// Registers a function of Rust types, which may allocate, raise and call back. It replaces
    /// any other of that name. One that may raise or call back is [`Effects::Writes`].
    ///
    /// ```
    /// use midspan::host::{Context, Effects, Hosts, Root};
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

    /// Like [`Context::call_with`]. It leaves no handle behind, so it suits a loop. Every
    /// function takes an argument, so one of no interest is written `((),)`; `()` calls nothing.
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

macro_rules! typed_function {
    ($arity:literal: $($param:ident $at:tt)*) => {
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
    };
}

for_each_arity!(typed_function);
