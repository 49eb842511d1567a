//! The exceptions that OCaml's runtime defines before any unit runs.

/// The unit that exports a block of the [`Predefined`] exceptions. It is linked first.
pub const UNIT: &str = "caml_predef";

/// A predefined exception. Its constructor is a block of tag 248 with its name and its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predefined {
    /// `Out_of_memory`.
    OutOfMemory,
    /// `Sys_error of string`.
    SysError,
    /// `Failure of string`.
    Failure,
    /// `Invalid_argument of string`.
    InvalidArgument,
    /// `End_of_file`.
    EndOfFile,
    /// `Division_by_zero`.
    DivisionByZero,
    /// `Not_found`.
    NotFound,
    /// `Match_failure of (string * int * int)`.
    MatchFailure,
    /// `Stack_overflow`.
    StackOverflow,
    /// `Sys_blocked_io`.
    SysBlockedIo,
    /// `Assert_failure of (string * int * int)`.
    AssertFailure,
    /// `Undefined_recursive_module of (string * int * int)`.
    UndefinedRecursiveModule,
}

impl Predefined {
    /// The unit that exports them.
    pub const UNIT: &str = UNIT;

    /// All of them, in the order of the unit's fields.
    pub const ALL: [Self; 12] = [
        Self::OutOfMemory,
        Self::SysError,
        Self::Failure,
        Self::InvalidArgument,
        Self::EndOfFile,
        Self::DivisionByZero,
        Self::NotFound,
        Self::MatchFailure,
        Self::StackOverflow,
        Self::SysBlockedIo,
        Self::AssertFailure,
        Self::UndefinedRecursiveModule,
    ];

    /// Its field in the block that [`UNIT`] exports.
    pub const fn index(self) -> usize {
        self as usize
    }

    /// Its name in OCaml.
    pub const fn name(self) -> &'static str {
        match self {
            Self::OutOfMemory => "Out_of_memory",
            Self::SysError => "Sys_error",
            Self::Failure => "Failure",
            Self::InvalidArgument => "Invalid_argument",
            Self::EndOfFile => "End_of_file",
            Self::DivisionByZero => "Division_by_zero",
            Self::NotFound => "Not_found",
            Self::MatchFailure => "Match_failure",
            Self::StackOverflow => "Stack_overflow",
            Self::SysBlockedIo => "Sys_blocked_io",
            Self::AssertFailure => "Assert_failure",
            Self::UndefinedRecursiveModule => "Undefined_recursive_module",
        }
    }
}
