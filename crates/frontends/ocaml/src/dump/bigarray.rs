//! How a dump spells the accesses to a `Bigarray`.

use midspan::lambda::{Boxed, Width};

use super::{Action, Primitive, Repr};

/// The elements that translated code reads and writes by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    Float32,
    Float64,
    Narrow(Width),
    /// An OCaml int, in 64 bits.
    Int,
    Boxed(Boxed),
}

impl Element {
    pub(crate) fn width(self) -> Width {
        match self {
            Self::Narrow(width) => width,
            Self::Float32 | Self::Boxed(Boxed::I32) => Width::I32,
            Self::Float64 | Self::Int | Self::Boxed(_) => Width::I64,
        }
    }

    fn repr(self) -> Repr {
        match self {
            Self::Float32 | Self::Float64 => Repr::FLOAT,
            Self::Boxed(boxed) => Repr::Unboxed(boxed),
            Self::Narrow(_) | Self::Int => Repr::Value,
        }
    }
}

/// What the indices of an access count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Indexing {
    /// Elements from 0, with the last index the fastest to change.
    C,
    /// Elements from 1, with the first index the fastest.
    Fortran,
    /// The bytes of an array of one dimension.
    Bytes,
}

/// An access whose operands are the array, its indices, and the new element if it `stores`.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) element: Element,
    pub(crate) indexing: Indexing,
    pub(crate) stores: bool,
    pub(crate) is_checked: bool,
}

/// The primitive `head`, if it is one on big arrays and can have so many `operands`.
pub(super) fn primitive(head: &str, operands: usize) -> Option<Primitive<'static>> {
    if let Some(number) = head.strip_prefix("Bigarray.dim_") {
        let dimension = number.parse::<u8>().ok()?.checked_sub(1)?;
        return Some(Primitive::on_values(Action::Dimension(dimension), 1));
    }
    let operation = head.strip_prefix("Bigarray.").or(head.strip_prefix("bigarray.array1."))?;
    let (verb, detail) = operation.trim_start_matches("unsafe_").split_at_checked(3)?;
    let stores = ["get", "set"].iter().position(|&it| it == verb)? == 1;
    let indices =
        operands.checked_sub(1 + usize::from(stores)).filter(|it| (1..=3).contains(it))?;
    let known = match detail {
        "16" => Some((Element::Narrow(Width::U16), Indexing::Bytes)),
        "32" => Some((Element::Boxed(Boxed::I32), Indexing::Bytes)),
        "64" => Some((Element::Boxed(Boxed::I64), Indexing::Bytes)),
        _ => {
            let (kind, layout) = detail.strip_prefix('[')?.strip_suffix(']')?.split_once(',')?;
            element(kind).zip(indexing(layout))
        }
    };
    let Some((element, indexing)) = known else {
        const GENERIC: [[&str; 3]; 2] = [
            ["caml_ba_get_1", "caml_ba_get_2", "caml_ba_get_3"],
            ["caml_ba_set_1", "caml_ba_set_2", "caml_ba_set_3"],
        ];
        return Some(Primitive::variadic(Action::External(
            GENERIC[usize::from(stores)][indices - 1],
        )));
    };
    let is_checked = !operation.starts_with("unsafe_");
    let action = Action::Bigarray(Access { element, indexing, stores, is_checked });
    let mut takes = vec![Repr::Value; 1 + indices];
    takes.extend(stores.then_some(element.repr()));
    Some(Primitive::new(action, &takes, if stores { Repr::Value } else { element.repr() }))
}

fn element(kind: &str) -> Option<Element> {
    Some(match kind {
        "float32" => Element::Float32,
        "float64" => Element::Float64,
        "sint8" => Element::Narrow(Width::I8),
        "uint8" => Element::Narrow(Width::U8),
        "sint16" => Element::Narrow(Width::I16),
        "uint16" => Element::Narrow(Width::U16),
        "int32" => Element::Boxed(Boxed::I32),
        "int64" => Element::Boxed(Boxed::I64),
        "nativeint" => Element::Boxed(Boxed::Size),
        "camlint" => Element::Int,
        _ => return None,
    })
}

fn indexing(layout: &str) -> Option<Indexing> {
    match layout {
        "C" => Some(Indexing::C),
        "Fortran" => Some(Indexing::Fortran),
        _ => None,
    }
}
