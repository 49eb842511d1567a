//! What OCaml's runtime defines before any unit runs: a few exceptions, and method lookup.

use midspan::lambda::{
    Builder, Comparison, Elements, Expr, FunctionOptions, IntOp, IntType, Layout, Mutability,
    NumType, Prim, Tag, Unit,
};

/// The tag of a lazy value that has not been forced.
pub(crate) const LAZY_TAG: Tag = Tag(246);
/// The tag of objects and of the constructors of exceptions.
pub(crate) const OBJECT_TAG: Tag = Tag(248);
/// The tag of a lazy value that has been forced.
pub(crate) const FORWARD_TAG: Tag = Tag(250);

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
    /// The unit that exports a block of them. It is linked first.
    pub const UNIT: &str = "caml_predef";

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

    /// Its field in the block that [`Self::UNIT`] exports.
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

/// What translated code needs besides the exceptions, in the fields after them.
#[derive(Clone, Copy)]
pub(crate) enum Helper {
    /// `Invalid_argument "index out of bounds"`.
    IndexError,
    /// `[||]`.
    EmptyArray,
    /// The function from a method table and the hash of a name to the method.
    FindMethod,
}

impl Helper {
    pub(crate) const fn index(self) -> usize {
        Predefined::ALL.len() + self as usize
    }
}

/// The unit called [`Predefined::UNIT`].
pub fn unit() -> Unit {
    let b = &Builder::new();
    let constructors = Predefined::ALL.map(|exception| b.var(exception.name(), Layout::VALUE));
    let invalid_argument = b.get(constructors[Predefined::InvalidArgument.index()]);
    let tuple = Prim::MakeBlock(Tag(0), Mutability::Immutable);
    let helpers = [
        b.prim(tuple, [invalid_argument, b.bytes("index out of bounds")]),
        b.constant_block(Tag(0), []),
        find_method(b),
    ];
    let mut body = b.prim(tuple, constructors.map(|var| b.get(var)).into_iter().chain(helpers));
    for (exception, var) in Predefined::ALL.into_iter().zip(constructors).rev() {
        let fields = [b.bytes(exception.name()), b.int(-1 - exception.index() as i64)];
        let constructor = b.prim(Prim::MakeBlock(OBJECT_TAG, Mutability::Mutable), fields);
        body = b.let_in(var, constructor, body);
    }
    b.finish(Predefined::UNIT, body).expect("the predefined unit is well formed")
}

/// A table starts with its number of public methods. Method `n`, counted from 1 in the order of
/// their hashes, is at `2n`, and its hash follows it.
fn find_method(b: &Builder) -> Expr {
    let (table, hash) = (b.var("table", Layout::VALUE), b.var("hash", Layout::INT));
    let (low, high) = (b.mutable("low", Layout::INT), b.mutable("high", Layout::INT));
    let middle = b.var("middle", Layout::INT);
    let entry = |at| b.prim(Prim::Get(Elements::Values, Mutability::Mutable), [b.get(table), at]);
    let twice = |var| on_ints(b, IntOp::Add, b.get(var), b.get(var));
    let next = |expr| on_ints(b, IntOp::Add, expr, b.int(1));

    let halfway = on_ints(b, IntOp::Shr, on_ints(b, IntOp::Add, b.get(low), b.get(high)), b.int(1));
    let narrow = b.if_else(
        compare_ints(b, Comparison::Lt, entry(next(twice(middle))), b.get(hash)),
        b.assign(low, next(b.get(middle))),
        b.assign(high, b.get(middle)),
    );
    let undecided = compare_ints(b, Comparison::Lt, b.get(low), b.get(high));
    let search =
        b.seq(b.while_loop(undecided, b.let_in(middle, halfway, narrow)), entry(twice(low)));
    let body = b.let_in(low, b.int(1), b.let_in(high, entry(b.int(0)), search));
    b.function_with(FunctionOptions::new().name("find_method"), [table, hash], body)
}

pub(crate) fn on_ints(b: &Builder, op: IntOp, left: Expr, right: Expr) -> Expr {
    b.prim(Prim::Int(IntType::Int, op), [left, right])
}

pub(crate) fn compare_ints(b: &Builder, test: Comparison, left: Expr, right: Expr) -> Expr {
    b.prim(Prim::Compare(NumType::Int, test), [left, right])
}
