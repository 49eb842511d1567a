//! The ids of a file's declarations.

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct DataId(pub(crate) usize);

/// A function or a constant, which is a function of no arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FunctionId(pub(crate) usize);

#[derive(Clone, Copy)]
pub(crate) struct AliasId(pub(crate) usize);

pub(crate) const OPTION: DataId = DataId(0);
