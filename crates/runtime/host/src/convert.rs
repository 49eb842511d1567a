//! Between values and Rust's own types.

use std::any::type_name;
use std::fmt::Display;

use midspan_base::{IntType, Tag};
use midspan_heap::Root;

use crate::leaf::fit;
use crate::{Arguments, Context, Fault, Handle, Unwind};

/// A Rust type that a value can be read as.
///
/// | Rust | Value |
/// |---|---|
/// | `i32`, `i64`, `isize`, `u32`, `u64`, `usize`, `char` | An int. One that does not fit is a fault |
/// | `bool` | The int 0, or any other (made as 1) |
/// | `()` | Any value (made as 0) |
/// | `f64` | A boxed float |
/// | `String`, `Vec<u8>` | A byte string |
/// | `Option<T>` | The int 0, or a block of one field with tag 1 |
/// | Tuples of up to six, `Vec<T>` | A block with tag 0 |
/// | [`Root`] | Any value, such as a function or a Rust object |
pub trait FromValue: Sized {
    /// Reads `value`. One of the wrong sort is a fault.
    fn from_value(cx: &Context<'_>, value: Handle<'_>) -> Result<Self, Unwind>;
}

/// A Rust type that can be made into a value: those of [`FromValue`], `&str`, `&[u8]` and `&Root`.
pub trait IntoValue {
    /// Makes the value.
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind>;
}

fn misfit<T>(what: impl Display) -> Unwind {
    Fault::new(format_args!("{what} is no `{}`", type_name::<T>())).into()
}

/// The number of fields of `value`, which must be a block with `tag`, and of `length` if that is fixed.
fn fields<T>(
    cx: &Context<'_>,
    value: Handle<'_>,
    tag: Tag,
    length: Option<usize>,
) -> Result<usize, Unwind> {
    let block = cx.block(value)?;
    let found = block.fields.len();
    if block.tag != tag || length.is_some_and(|length| length != found) {
        return Err(misfit::<T>(format_args!("a block of tag {} and length {found}", block.tag.0)));
    }
    Ok(found)
}

fn int<'c>(number: i128) -> Result<Handle<'c>, Unwind> {
    Ok(Handle::int(fit(number, IntType::Int)?))
}

macro_rules! integers {
    ($($ty:ty),+) => {$(
        impl FromValue for $ty {
            fn from_value(cx: &Context<'_>, value: Handle<'_>) -> Result<Self, Unwind> {
                let number = cx.int(value)?;
                Self::try_from(number).map_err(|_| misfit::<Self>(number))
            }
        }

        impl IntoValue for $ty {
            fn into_value<'c>(self, _: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
                int(self as i128)
            }
        }
    )+};
}

integers!(i32, i64, isize, u32, u64, usize);

impl FromValue for char {
    fn from_value(cx: &Context<'_>, value: Handle<'_>) -> Result<Self, Unwind> {
        let code = cx.read(value)?;
        Self::from_u32(code).ok_or_else(|| misfit::<Self>(code))
    }
}

impl IntoValue for char {
    fn into_value<'c>(self, _: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        int(u32::from(self).into())
    }
}

impl FromValue for bool {
    fn from_value(cx: &Context<'_>, value: Handle<'_>) -> Result<Self, Unwind> {
        Ok(cx.int(value)? != 0)
    }
}

impl IntoValue for bool {
    fn into_value<'c>(self, _: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        Ok(Handle::bool(self))
    }
}

impl FromValue for () {
    fn from_value(_: &Context<'_>, _: Handle<'_>) -> Result<Self, Unwind> {
        Ok(())
    }
}

impl IntoValue for () {
    fn into_value<'c>(self, _: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        Ok(Handle::UNIT)
    }
}

impl FromValue for f64 {
    fn from_value(cx: &Context<'_>, value: Handle<'_>) -> Result<Self, Unwind> {
        cx.f64(value)
    }
}

impl IntoValue for f64 {
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        cx.new_f64(self)
    }
}

impl FromValue for Vec<u8> {
    fn from_value(cx: &Context<'_>, value: Handle<'_>) -> Result<Self, Unwind> {
        Ok(cx.bytes(value)?.to_vec())
    }
}

impl IntoValue for Vec<u8> {
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        cx.new_bytes(self)
    }
}

impl IntoValue for &[u8] {
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        cx.new_bytes(self)
    }
}

impl FromValue for String {
    fn from_value(cx: &Context<'_>, value: Handle<'_>) -> Result<Self, Unwind> {
        Self::from_utf8(cx.read(value)?).map_err(|_| misfit::<Self>("a string that is not UTF-8"))
    }
}

impl IntoValue for String {
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        cx.new_bytes(self)
    }
}

impl IntoValue for &str {
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        cx.new_bytes(self)
    }
}

impl FromValue for Root {
    fn from_value(cx: &Context<'_>, value: Handle<'_>) -> Result<Self, Unwind> {
        cx.root(value)
    }
}

impl IntoValue for Root {
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        cx.load(&self)
    }
}

impl IntoValue for &Root {
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        cx.load(self)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(cx: &Context<'_>, value: Handle<'_>) -> Result<Self, Unwind> {
        if cx.try_get(value)?.as_int() == Some(0) {
            return Ok(None);
        }
        fields::<Self>(cx, value, Tag(1), Some(1))?;
        cx.read(cx.field(value, 0)?).map(Some)
    }
}

impl<T: IntoValue> IntoValue for Option<T> {
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        let Some(contents) = self else { return Ok(Handle::UNIT) };
        let contents = cx.make(contents)?;
        cx.new_block(Tag(1), &[contents])
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(cx: &Context<'_>, value: Handle<'_>) -> Result<Self, Unwind> {
        let length = fields::<Self>(cx, value, Tag(0), None)?;
        (0..length).map(|index| cx.read(cx.field(value, index)?)).collect()
    }
}

impl<T: IntoValue> IntoValue for Vec<T> {
    fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
        let elements = self.into_iter().map(|element| cx.make(element));
        let elements = elements.collect::<Result<Vec<_>, _>>()?;
        cx.new_block(Tag(0), &elements)
    }
}

macro_rules! tuple {
    ($arity:literal:) => {};
    ($arity:literal: $($param:ident $at:tt)+) => {
        impl<$($param: FromValue),+> FromValue for ($($param,)+) {
            fn from_value(cx: &Context<'_>, value: Handle<'_>) -> Result<Self, Unwind> {
                fields::<Self>(cx, value, Tag(0), Some($arity))?;
                Ok(($(cx.read(cx.field(value, $at)?)?,)+))
            }
        }

        impl<$($param: IntoValue),+> IntoValue for ($($param,)+) {
            fn into_value<'c>(self, cx: &mut Context<'c>) -> Result<Handle<'c>, Unwind> {
                let fields = self.into_values(cx)?;
                cx.new_block(Tag(0), &fields)
            }
        }
    };
}

for_each_arity!(tuple);
