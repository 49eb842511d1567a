//! What a program can call outside itself: Rust's host functions, and C.

use std::sync::Arc;

use crate::{Kind, Name, Signature};

/// The callee of a call that leaves the program. `N` is how an IR holds a name, and `S` a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum External<N = Name, S = Arc<Signature>> {
    /// A host function.
    Host(N),
    /// A C function, which may call back.
    C(N),
    /// A C function that does not call back, and takes a fixed number of arguments.
    CLeaf(N),
    /// `(function)`: the address at which C can call the function with this signature.
    Callback(S),
    /// `(address)`: ends a callback.
    Release,
    /// `(function)`: makes the function the body of the C function of this name and signature.
    Export(N, S),
}

/// Why a call does not suit its [`External`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    /// See the message.
    #[error(
        "a C function takes at most {MAX_C_INTEGERS} integers and byte strings, and {MAX_C_FLOATS} floats"
    )]
    TooMany,
    /// See the message.
    #[error(
        "each parameter of a function that C calls is an `i32`, an `i64` or an `f64`, and its result is one word"
    )]
    Parameters,
    /// See the message.
    #[error("this takes one `{0}` and gives one `{1}`")]
    Operands(Kind, Kind),
    /// See the message.
    #[error(
        "the name of an export is made of ASCII letters, digits and `_`, and starts with no digit"
    )]
    Name,
}

/// The most arguments of a C function that are not floats.
pub const MAX_C_INTEGERS: usize = 16;
/// The most floats that a C function takes, which is as many as go in registers.
pub const MAX_C_FLOATS: usize = 8;

impl<N, S> External<N, S> {
    /// How the text formats spell it.
    pub const fn keyword(&self) -> &'static str {
        match self {
            Self::Host(_) => "host",
            Self::C(_) => "c.call",
            Self::CLeaf(_) => "c.leaf_call",
            Self::Callback(_) => "c.callback",
            Self::Release => "c.release",
            Self::Export(..) => "c.export",
        }
    }

    /// Its name, if it has one.
    pub const fn name(&self) -> Option<&N> {
        match self {
            Self::Host(name) | Self::C(name) | Self::CLeaf(name) | Self::Export(name, _) => {
                Some(name)
            }
            Self::Callback(_) | Self::Release => None,
        }
    }

    /// The signature with which C calls the operand, if it does.
    pub const fn signature(&self) -> Option<&S> {
        match self {
            Self::Callback(signature) | Self::Export(_, signature) => Some(signature),
            Self::Host(_) | Self::C(_) | Self::CLeaf(_) | Self::Release => None,
        }
    }

    /// The same callee, with its parts held in another way. `state` is lent to both conversions.
    pub fn map<T, M, R>(
        &self,
        mut state: T,
        name: impl FnOnce(&mut T, &N) -> M,
        signature: impl FnOnce(&mut T, &S) -> R,
    ) -> External<M, R> {
        let state = &mut state;
        match self {
            Self::Host(it) => External::Host(name(state, it)),
            Self::C(it) => External::C(name(state, it)),
            Self::CLeaf(it) => External::CLeaf(name(state, it)),
            Self::Callback(it) => External::Callback(signature(state, it)),
            Self::Release => External::Release,
            Self::Export(it, with) => External::Export(name(state, it), signature(state, with)),
        }
    }
}

impl External {
    /// Checks a call that passes words of the kinds `args`, for a word of the kind `result`.
    pub fn check(&self, args: &[Kind], result: Kind) -> Result<(), Misfit> {
        let count = |kinds: &[Kind]| {
            let floats = kinds.iter().filter(|kind| kind.is_float()).count();
            let fits = floats <= MAX_C_FLOATS && kinds.len() - floats <= MAX_C_INTEGERS;
            fits.then_some(()).ok_or(Misfit::TooMany)
        };
        if let Some(signature) = self.signature() {
            let is_number = |group: &[Kind]| matches!(group, [Kind::I32 | Kind::I64 | Kind::F64]);
            if !signature.groups().all(is_number) || signature.results().len() != 1 {
                return Err(Misfit::Parameters);
            }
            count(signature.words())?;
        }
        let (takes, gives) = match self {
            Self::Host(_) => return Ok(()),
            Self::C(_) | Self::CLeaf(_) => return count(args),
            Self::Callback(_) => (Kind::Value, Kind::I64),
            Self::Release => (Kind::I64, Kind::Value),
            Self::Export(name, _) if is_identifier(name) => (Kind::Value, Kind::Value),
            Self::Export(..) => return Err(Misfit::Name),
        };
        (args == [takes] && result == gives).then_some(()).ok_or(Misfit::Operands(takes, gives))
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}
