//! What OCaml's runtime defines before any unit runs: a few exceptions, and method lookup.

use midspan::lambda::{
    Builder, Comparison, Elements, Expr, FunctionOptions, Inline, IntOp, IntType, Layout,
    Mutability, NumType, Prim, Tag, Unit,
};

use crate::tags::OBJECT;
use crate::toolchain::version::Series;

/// The name of the unit that [`predefined`] gives.
///
/// The host functions look up its export, so add it with [`midspan::Compiler::add`], and not as an
/// internal unit.
pub const PREDEFINED: &str = "caml_predef";

/// A predefined exception. Its constructor is a block of tag 248 with its name and its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Predefined {
    OutOfMemory,
    SysError,
    Failure,
    InvalidArgument,
    EndOfFile,
    DivisionByZero,
    NotFound,
    MatchFailure,
    StackOverflow,
    SysBlockedIo,
    AssertFailure,
    UndefinedRecursiveModule,
}

impl Predefined {
    /// All of them, in the order of the unit's fields.
    pub(crate) const ALL: [Self; 12] = [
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

    /// Its field in the block that [`PREDEFINED`] exports.
    pub(crate) const fn index(self) -> usize {
        self as usize
    }

    /// Its name in OCaml.
    pub(crate) const fn name(self) -> &'static str {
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
    /// A function that raises its argument, and is never inlined.
    Raise,
    /// A reference to the array of `Domain.DLS`.
    DomainState,
    /// The number of the [`Series`] whose runtime the host functions stand for.
    Series,
}

impl Helper {
    pub(crate) const fn index(self) -> usize {
        Predefined::ALL.len() + self as usize
    }
}

/// The unit that stands for OCaml's runtime system, and is linked before any other. A
/// [`Loader`](crate::Loader) of whole programs includes it. What it exports is not specified.
///
/// With this one, the host functions behave as in OCaml 4 where the releases differ. A loader
/// chooses by the release of its library.
pub fn predefined() -> Unit {
    of_series(Series::default())
}

pub(crate) fn of_series(series: Series) -> Unit {
    let b = &Builder::new();
    let constructors = Predefined::ALL.map(|exception| b.var(exception.name(), Layout::VALUE));
    let invalid_argument = b.get(constructors[Predefined::InvalidArgument.index()]);
    let tuple = Prim::MakeBlock(Tag(0), Mutability::Immutable);
    let raised = b.var("exception", Layout::VALUE);
    let helpers = [
        b.prim(tuple, [invalid_argument, b.bytes("index out of bounds")]),
        b.constant_block(Tag(0), []),
        find_method(b),
        b.function_with(
            FunctionOptions::new().inline(Inline::Never),
            [raised],
            b.raise(b.get(raised)),
        ),
        b.prim(Prim::MakeBlock(Tag(0), Mutability::Mutable), [b.int(0)]),
        b.int(series as i64),
    ];
    let mut body = b.prim(tuple, constructors.map(|var| b.get(var)).into_iter().chain(helpers));
    for (exception, var) in Predefined::ALL.into_iter().zip(constructors).rev() {
        let fields = [b.bytes(exception.name()), b.int(-1 - exception.index() as i64)];
        let constructor = b.prim(Prim::MakeBlock(OBJECT, Mutability::Mutable), fields);
        body = b.let_in(var, constructor, body);
    }
    b.finish(PREDEFINED, body).expect("the predefined unit is well formed")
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
