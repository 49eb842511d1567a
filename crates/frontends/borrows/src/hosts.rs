//! How a scalar is shown, and the host functions that translations call.

use midspan_base::Effects;
use midspan_host::{Hosts, Output};

use crate::Type;

pub(crate) const PRINT: &str = "borrows.print";
pub(crate) const CONCAT: &str = "borrows.concat";

/// How the number of a scalar becomes text.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Notation {
    Signed,
    Unsigned,
    Bool,
    Char,
}

impl Notation {
    pub(crate) fn of(ty: &Type) -> Self {
        match ty {
            Type::Bool => Self::Bool,
            Type::Char => Self::Char,
            Type::Int(integer) if integer.is_signed() => Self::Signed,
            _ => Self::Unsigned,
        }
    }

    pub(crate) fn host(self) -> &'static str {
        match self {
            Self::Signed => "borrows.show_signed",
            Self::Unsigned => "borrows.show_unsigned",
            Self::Bool => "borrows.show_bool",
            Self::Char => "borrows.show_char",
        }
    }

    /// The text of the scalar whose low bits are `bits`.
    pub(crate) fn show(self, bits: i64) -> String {
        match self {
            Self::Signed => bits.to_string(),
            Self::Unsigned => (bits as u64).to_string(),
            Self::Bool => (bits != 0).to_string(),
            Self::Char => char::from_u32(bits as u32).unwrap_or(char::REPLACEMENT_CHARACTER).into(),
        }
    }
}

/// Adds the host functions that translated programs call. They print to `output`, and work on every
/// engine.
pub fn register(hosts: &mut Hosts, output: &Output) {
    let output = output.clone();
    hosts.leaf(PRINT, Effects::Writes, move |text: &[u8]| output.write(text));
    hosts.leaf(CONCAT, Effects::Allocates, |left: &[u8], right: &[u8]| [left, right].concat());
    for notation in [Notation::Signed, Notation::Unsigned, Notation::Bool, Notation::Char] {
        hosts.leaf(notation.host(), Effects::Allocates, move |bits: i64| notation.show(bits));
    }
}
