//! A file as a small tree: what `rnix` has parsed, with each variable resolved and the sugar gone.

mod bindings;
mod parse;
mod resolve;
mod strings;

use std::ops::{Index, Range};

use midspan::Span;
use midspan::lambda::Tag;

pub(crate) use parse::parse;

use crate::builtins::Builtin;
use crate::symbols::{FormalsId, Symbol};

/// A term of a [`Tree`]. It comes after the terms inside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Term(pub(crate) u32);

/// One definition of a variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Binder(u32);

pub(crate) enum Form {
    Int(i64),
    Float(f64),
    String(Box<[u8]>),
    Path(Box<[u8]>),
    /// `null`, `false` or `true`.
    Constant(Tag),
    Var(Binder),
    /// A variable that must come from one of these `with`s, the innermost first.
    With(Symbol, Box<[Binder]>),
    /// A builtin function, as a value.
    Builtin(&'static Builtin),
    /// A call of a builtin with all its arguments.
    Call(&'static Builtin, Box<[Term]>),
    Apply(Term, Box<[Term]>),
    Function(Box<Function>),
    /// The attribute of a function's argument that a formal names, or else its default.
    Formal(Binder, Symbol, Option<Term>),
    Let(Box<Group>, Term),
    If(Term, Term, Term),
    List(Items),
    /// A list whose elements are evaluated at once.
    Parts(Box<[Term]>),
    /// A key list, and a value for each of its keys.
    Set(Box<[u8]>, Items),
    /// `set.path or default`. Each step of the path gives a symbol.
    Lookup(Term, Box<[Term]>, Term),
    /// `set ? path`.
    Has(Term, Box<[Term]>),
}

pub(crate) struct Function {
    pub(crate) name: Option<Symbol>,
    pub(crate) params: Vec<Binder>,
    /// If the one parameter is a set with a pattern.
    pub(crate) formals: Option<FormalsId>,
    pub(crate) body: Term,
}

/// Terms that are each evaluated when they are needed.
pub(crate) struct Items {
    pub(crate) terms: Box<[Term]>,
    /// All the terms inside them.
    pub(crate) extent: Range<u32>,
}

/// Variables, and their values.
pub(crate) struct Group {
    pub(crate) binders: Box<[Binder]>,
    pub(crate) values: Items,
    /// Outside this range, a value mentions only the variables before its own.
    pub(crate) knot: Range<usize>,
}

/// The last term is the whole.
#[derive(Default)]
pub(crate) struct Tree {
    terms: Vec<(Form, Span)>,
}

impl Tree {
    pub(crate) fn add(&mut self, form: Form, span: Span) -> Term {
        self.terms.push((form, span));
        Term(self.terms.len() as u32 - 1)
    }

    pub(crate) fn len(&self) -> u32 {
        self.terms.len() as u32
    }

    pub(crate) fn span(&self, term: Term) -> Span {
        self.terms[term.0 as usize].1
    }

    /// The variables that `items` mention, with repeats.
    pub(crate) fn mentions(&self, items: &Items) -> impl Iterator<Item = Binder> {
        items
            .extent
            .clone()
            .flat_map(|term| match &self[Term(term)] {
                Form::Var(binder) | Form::Formal(binder, ..) => std::slice::from_ref(binder),
                Form::With(_, binders) => binders,
                _ => &[],
            })
            .copied()
    }
}

impl Index<Term> for Tree {
    type Output = Form;

    fn index(&self, term: Term) -> &Form {
        &self.terms[term.0 as usize].0
    }
}
