//! Leaf functions: ordinary Rust closures over numbers and bytes, which know nothing of the heap.

use midspan_base::{IntType, Kind, Literal};
use midspan_heap::FaultKind;

use crate::{Fault, Unwind};

/// An argument of a leaf function, whether the program held it tagged, boxed or unboxed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scalar<'a> {
    /// Any integer.
    Int(i64),
    /// A float.
    Float(f64),
    /// A byte string.
    Bytes(&'a [u8]),
    /// A lazy value that has its result.
    Forced,
    /// Any other value.
    Other,
}

/// A parameter of a leaf function that takes any value, and tells whether it is a lazy value that
/// has its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IsForced(pub bool);

/// The result of a leaf function, before it is given the layout that the call asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Returned {
    /// Becomes a tagged int, an `i32` or an `i64`, if it fits.
    Int(i64),
    /// Becomes an `f64` or a boxed float.
    Float(f64),
    /// Becomes a new byte string.
    Bytes(Vec<u8>),
}

/// `number`, if it is one of `ty`.
#[inline(always)]
pub(crate) fn fit(number: i128, ty: IntType) -> Result<i64, Fault> {
    #[cold]
    fn misfit(number: i128, ty: IntType) -> Fault {
        FaultKind::DoesNotFit { number, ty }.into()
    }
    let wrapped = ty.wrap(number as i64);
    if i128::from(wrapped) == number { Ok(wrapped) } else { Err(misfit(number, ty)) }
}

impl Returned {
    /// What [`Returned::Int`] of `number` becomes in a call that wants a result of `kind`.
    #[inline(always)]
    pub fn integer(number: i64, kind: Kind) -> Result<Literal, Fault> {
        match kind {
            Kind::Value => fit(number.into(), IntType::Int).map(Literal::Int),
            // An `i32` has no sign of its own, so an unsigned number loses nothing in it.
            Kind::I32 if u32::try_from(number).is_ok() => Ok(Literal::I32(number as i32)),
            Kind::I32 => fit(number.into(), IntType::I32).map(|it| Literal::I32(it as i32)),
            Kind::I64 => Ok(Literal::I64(number)),
            _ => Err(Self::Int(number).mismatch(kind)),
        }
    }

    /// The fault of a call that wants a result of `kind`, which this cannot be.
    #[cold]
    pub fn mismatch(&self, kind: Kind) -> Fault {
        let given = match self {
            Self::Int(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Bytes(_) => "a byte string",
        };
        Fault::new(format_args!("the host function gives {given}, but the call expects {kind}"))
    }
}

/// What a leaf function can take: `i64` and `i32` (any integer), `bool`, `f64`, `&[u8]`, `&str`
/// (a fault if it is not UTF-8), [`IsForced`], and `()` (any value, ignored). Only Midspan implements this.
pub trait LeafParam {
    /// This type, borrowing from the heap for `'a`.
    #[doc(hidden)]
    type Borrowed<'a>;

    #[doc(hidden)]
    const DESCRIPTION: &'static str;

    #[doc(hidden)]
    fn from_scalar(scalar: Scalar<'_>) -> Option<Self::Borrowed<'_>>;
}

macro_rules! params {
    ($($ty:ty as $borrowed:ty, $description:literal, $pattern:pat => $value:expr;)+) => {$(
        impl LeafParam for $ty {
            type Borrowed<'a> = $borrowed;
            const DESCRIPTION: &'static str = $description;

            #[inline]
            #[allow(irrefutable_let_patterns)]
            fn from_scalar(scalar: Scalar<'_>) -> Option<Self::Borrowed<'_>> {
                if let $pattern = scalar { $value } else { None }
            }
        }
    )+};
}

params! {
    i64 as i64, "an integer", Scalar::Int(number) => Some(number);
    i32 as i32, "a 32-bit integer", Scalar::Int(number) => i32::try_from(number).ok();
    bool as bool, "an integer", Scalar::Int(number) => Some(number != 0);
    f64 as f64, "a float", Scalar::Float(number) => Some(number);
    &[u8] as &'a [u8], "a byte string", Scalar::Bytes(bytes) => Some(bytes);
    &str as &'a str, "UTF-8 text", Scalar::Bytes(bytes) => str::from_utf8(bytes).ok();
    IsForced as IsForced, "a value", scalar => Some(IsForced(scalar == Scalar::Forced));
    () as (), "a value", _ => Some(());
}

/// What a leaf function can give: `()`, `bool`, `i32`, `i64`, `usize`, `f64`, `Vec<u8>`, `String`,
/// or a `Result` of one whose error is a [`Fault`] or an [`Unwind::Exit`]. A result that does not fit
/// the layout that the call asks for is a fault. Only Midspan implements this.
pub trait LeafResult {
    #[doc(hidden)]
    fn into_output(self) -> Result<Returned, Unwind>;
}

macro_rules! results {
    ($($ty:ty, $result:pat => $output:expr;)+) => {$(
        impl LeafResult for $ty {
            #[inline]
            fn into_output(self) -> Result<Returned, Unwind> {
                let $result = self;
                Ok($output)
            }
        }
    )+};
}

results! {
    (), () => Returned::Int(0);
    bool, truth => Returned::Int(truth.into());
    i32, number => Returned::Int(number.into());
    i64, number => Returned::Int(number);
    usize, number => Returned::Int(fit(number as i128, IntType::I64)?);
    f64, number => Returned::Float(number);
    Vec<u8>, bytes => Returned::Bytes(bytes);
    String, text => Returned::Bytes(text.into_bytes());
}

impl<T: LeafResult, E: Into<Unwind>> LeafResult for Result<T, E> {
    #[inline]
    fn into_output(self) -> Result<Returned, Unwind> {
        self.map_err(Into::into)?.into_output()
    }
}

/// A function or closure of up to six [`LeafParam`]s that gives a [`LeafResult`]. Only Midspan
/// implements this.
pub trait LeafFunction<Params>: 'static {
    #[doc(hidden)]
    const ARITY: usize;

    #[doc(hidden)]
    fn call(&self, args: &[Scalar<'_>]) -> Result<Returned, Unwind>;
}

#[inline]
fn argument<'a, P: LeafParam>(args: &[Scalar<'a>], at: usize) -> Result<P::Borrowed<'a>, Fault> {
    #[cold]
    fn mismatch(at: usize, expected: &str) -> Fault {
        Fault::new(format_args!("argument {} of the host function must be {expected}", at + 1))
    }
    P::from_scalar(args[at]).ok_or_else(|| mismatch(at, P::DESCRIPTION))
}

macro_rules! leaf_function {
    ($arity:literal: $($param:ident $at:literal)*) => {
        // The first bound lets the compiler infer the parameter types; the second is called.
        impl<F, R: LeafResult, $($param: LeafParam),*> LeafFunction<($($param,)*)> for F
        where
            F: Fn($($param),*) -> R + for<'a> Fn($($param::Borrowed<'a>),*) -> R + 'static,
        {
            const ARITY: usize = $arity;

            #[inline]
            fn call(&self, _args: &[Scalar<'_>]) -> Result<Returned, Unwind> {
                fn as_borrowing<R, $($param),*>(
                    function: &impl Fn($($param),*) -> R,
                ) -> &impl Fn($($param),*) -> R {
                    function
                }
                let function = as_borrowing::<R, $($param::Borrowed<'_>),*>(self);
                function($(argument::<$param>(_args, $at)?),*).into_output()
            }
        }
    };
}

for_each_arity!(leaf_function);
