//! The syntax of what `ocamlc -dlambda` prints, and its parser.
//!
//! A [`Dump`] is a flat table of terms, so dropping a deep one does not recurse. Identifiers are
//! interned but not resolved: OCaml may bind the same one in several places.

mod bigarray;
mod constant;
mod cursor;
mod error;
mod parser;
mod primitive;
mod spelling;
mod tidy;
mod walk;

use std::ops::Index;

use midspan::Span;
use midspan::host::Effects;
use midspan::lambda::{Boxed, Direction, Hint, Inline, Pattern, Tag};

pub(crate) use bigarray::{Access, Element, Indexing};
pub(crate) use error::{Problem, ReadError};
pub(crate) use parser::parse;
pub(crate) use primitive::{Action, Atomic, Effect, Primitive, Record, Repr};

use crate::predef::Predefined;
use crate::toolchain::version::Series;

/// A term of a [`Dump`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TermId(u32);

/// A name with its stamp, such as `x/12`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ident(u32);

impl Ident {
    /// Its place in tables as long as [`Dump::ident_count`].
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The number of a static handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ExitNumber(pub(crate) i64);

/// One compilation unit.
pub(crate) struct Dump<'a> {
    pub(crate) unit: &'a str,
    pub(crate) body: TermId,
    /// Whether it calls `Obj.set_tag`.
    pub(crate) sets_tags: bool,
    /// Whether it asks for the backtrace of an exception.
    pub(crate) reads_backtraces: bool,
    /// Whether it sets a finaliser or a signal's handler, which a loop may then wait for.
    pub(crate) sets_callbacks: bool,
    /// Whether it can tell when an object dies, and so may use `ignore` to keep one alive.
    pub(crate) watches_objects: bool,
    /// The series that its spellings belong to, and the first place that shows it.
    pub(crate) series: Option<(Series, Span)>,
    terms: Vec<Term<'a>>,
    idents: Vec<IdentInfo<'a>>,
}

struct IdentInfo<'a> {
    name: &'a str,
    binding: Binding,
}

/// How an identifier is bound.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    /// With `=a`, to a part of a pattern, which may be loaded later instead.
    Alias,
    Plain,
    /// With `=o`, to a value that `ocamlc` may drop but not move, such as a mutable field.
    Unmoved,
    Mutable,
}

impl<'a> Dump<'a> {
    pub(crate) fn ident_count(&self) -> usize {
        self.idents.len()
    }

    /// The name of `ident`, without its stamp.
    pub(crate) fn name(&self, ident: Ident) -> &'a str {
        self.idents[ident.index()].name
    }

    pub(crate) fn is_mutable(&self, ident: Ident) -> bool {
        self.idents[ident.index()].binding == Binding::Mutable
    }
}

impl<'a> Index<TermId> for Dump<'a> {
    type Output = Term<'a>;

    fn index(&self, term: TermId) -> &Term<'a> {
        &self.terms[term.0 as usize]
    }
}

pub(crate) struct Term<'a> {
    pub(crate) form: Form<'a>,
    pub(crate) span: Span,
    /// The most that evaluating it does. Raising, jumping and looping count as writes.
    pub(crate) effects: Effects,
}

/// A place where an identifier is bound.
#[derive(Clone, Copy)]
pub(crate) struct Binder {
    pub(crate) ident: Ident,
    pub(crate) hint: Hint,
    pub(crate) span: Span,
    /// Where it stands in the dump, which tells it from all others.
    pub(crate) offset: usize,
}

/// The binders of a `let` or a `letrec`, each with its value.
pub(crate) type Bindings = [(Binder, TermId)];

pub(crate) enum Form<'a> {
    Var(Ident),
    Constant(Constant),
    Global(&'a str),
    Exception(Predefined),
    /// The callee, and then the arguments.
    Apply(Box<[TermId]>, Inline),
    /// The method, the object, and then the arguments.
    Send(Lookup, Box<[TermId]>),
    Primitive(Primitive<'a>, Box<[TermId]>),
    Function(Box<Function<'a>>),
    /// Each binding is in scope in those after it.
    Let(Box<Bindings>, TermId),
    LetRec(Box<Bindings>, TermId),
    Assign(Ident, TermId),
    /// Terms evaluated for their effects, and then the result.
    Seq(Box<[TermId]>, TermId),
    If(TermId, TermId, TermId),
    Switch(Box<Switch>),
    Catch(Box<Catch>),
    Exit(ExitNumber, Box<[TermId]>),
    Try(TermId, Binder, TermId),
    While(TermId, TermId),
    For(Box<For>),
}

pub(crate) enum Constant {
    Int(i64),
    /// A float as its bits, or a boxed integer.
    Number(Boxed, i64),
    String(Box<[u8]>),
    Floats(Box<[f64]>),
    /// Its fields are constants.
    Block(Tag, Box<[TermId]>),
}

/// How a method is found in its object's table.
#[derive(Clone, Copy)]
pub(crate) enum Lookup {
    /// By the hash of its name.
    Public,
    /// By its position.
    Own,
}

pub(crate) struct Function<'a> {
    /// OCaml's name for it in backtraces, if the dump has locations.
    pub(crate) name: Option<&'a str>,
    pub(crate) params: Box<[Binder]>,
    /// Whether the parameters are the fields of a single argument.
    pub(crate) tupled: bool,
    pub(crate) inline: Inline,
    pub(crate) result: Hint,
    pub(crate) body: TermId,
}

pub(crate) struct Switch {
    pub(crate) scrutinee: TermId,
    pub(crate) cases: Box<[(Pattern, TermId)]>,
    pub(crate) default: Option<TermId>,
}

impl Switch {
    /// The terms of which one gives the result.
    pub(crate) fn arms(&self) -> impl Iterator<Item = TermId> {
        self.cases.iter().map(|&(_, arm)| arm).chain(self.default)
    }
}

pub(crate) struct Catch {
    pub(crate) body: TermId,
    pub(crate) number: ExitNumber,
    pub(crate) params: Box<[Binder]>,
    pub(crate) handler: TermId,
}

pub(crate) struct For {
    pub(crate) counter: Binder,
    pub(crate) from: TermId,
    pub(crate) direction: Direction,
    pub(crate) to: TermId,
    pub(crate) body: TermId,
}
