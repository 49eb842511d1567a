//! From s-expressions to Lambda, in one pass that also checks the syntax.
//!
//! Malfunction is untyped, but each operator names its type, which is enough to keep most numbers
//! unboxed. The type that a context expects is passed down into `let`, `if` and `switch`, and the
//! type that an operator produces is passed back up. A number is boxed only where a value is
//! needed.

mod arithmetic;
mod binding;
mod branch;
mod data;
mod library;
mod operand;

use midspan::lambda::{Builder, Expr, Layout, Prim, Shape, Tag, Unit, Var};
use midspan::{Name, descend};
use rustc_hash::FxHashMap;

use self::binding::{Binding, Scope};
use self::operand::{Operand, Rep};
use crate::error::{Problem, Result};
use crate::sexp::{Kind, Sexp};
use crate::{Globals, numeral};

pub(crate) fn unit(document: &Sexp, name: Name, globals: &Globals) -> Result<Unit> {
    let mut translator = Translator::new(globals, document.mentions("store.byte"));
    let body = match document.form() {
        Some(("module", items)) => translator.module(document, items)?,
        _ => translator.printed(document)?,
    };
    translator.finish(name, body)
}

struct Translator<'a> {
    builder: Builder,
    globals: &'a Globals,
    source: Source<'a>,
    /// The globals that are in use, each after those that it needs.
    definitions: Vec<Binding>,
    from_user: FxHashMap<String, Var>,
    from_library: FxHashMap<&'static str, Var>,
}

/// The text being translated: the user's file, or one definition of the library.
#[derive(Default)]
struct Source<'a> {
    scope: Scope<'a>,
    is_library: bool,
    /// Whether each evaluation of a string literal makes a new byte vector. Only a program that
    /// stores into byte vectors can tell the difference.
    copies_strings: bool,
}

/// A list that starts with an atom.
struct Form<'a> {
    sexp: &'a Sexp<'a>,
    head: &'a str,
    rest: &'a [Sexp<'a>],
    /// Gives the form's span to what it builds.
    b: Builder,
}

impl<'a> Form<'a> {
    fn operands<const N: usize>(&self) -> Result<&'a [Sexp<'a>; N]> {
        self.rest.try_into().map_err(|_| {
            let (name, given) = (self.head.into(), self.rest.len());
            Problem::Operands { name, takes: N, given }.at(self.sexp.span)
        })
    }

    fn unknown<T>(&self) -> Result<T> {
        Err(Problem::Operation(self.head.into()).at(self.sexp.span))
    }
}

impl<'a> Translator<'a> {
    fn new(globals: &'a Globals, copies_strings: bool) -> Self {
        Self {
            builder: Builder::new(),
            globals,
            source: Source { copies_strings, ..Source::default() },
            definitions: Vec::new(),
            from_user: FxHashMap::default(),
            from_library: FxHashMap::default(),
        }
    }

    fn finish(self, name: Name, body: Expr) -> Result<Unit> {
        self.builder.finish(name, binding::wrap(&self.builder, self.definitions, body))
    }

    fn module(&mut self, module: &Sexp, items: &'a [Sexp<'a>]) -> Result<Expr> {
        let last = items.last().unwrap_or(module);
        let Some(("export", exports)) = items.last().and_then(Sexp::form) else {
            return Err(last.expected("`(export ...)` at the end of the module"));
        };
        let bindings = self.bindings(&items[..items.len() - 1])?;
        let b = self.builder.at(last.span);
        let exports = self.block(&b, Tag(0), exports)?;
        Ok(binding::wrap(&b, bindings, exports.coerce(&b, Rep::Value)))
    }

    fn printed(&mut self, sexp: &'a Sexp<'a>) -> Result<Expr> {
        let (b, value) = (self.builder.at(sexp.span), self.value(sexp)?);
        let (print, result) = (self.helper("#print_result"), b.temporary(Layout::VALUE));
        Ok(b.let_in(result, value, b.seq(b.apply(b.get(print), [b.get(result)]), b.get(result))))
    }

    fn value(&mut self, sexp: &'a Sexp<'a>) -> Result<Expr> {
        self.expr(sexp, Rep::Value)
    }

    fn values(&mut self, sexps: &'a [Sexp<'a>]) -> Result<Vec<Expr>> {
        sexps.iter().map(|sexp| self.value(sexp)).collect()
    }

    fn expr(&mut self, sexp: &'a Sexp<'a>, rep: impl Into<Rep>) -> Result<Expr> {
        let rep = rep.into();
        Ok(self.operand(sexp, Some(rep))?.coerce(&self.builder.at(sexp.span), rep))
    }

    /// Translates `sexp`, which the caller is going to coerce to `wanted`, if that is known.
    fn operand(&mut self, sexp: &'a Sexp<'a>, wanted: Option<Rep>) -> Result<Operand> {
        let b = self.builder.at(sexp.span);
        match &sexp.kind {
            Kind::Atom(atom) => numeral::literal(atom)
                .map(Operand::Number)
                .map_err(|error| Problem::from(error).at(sexp.span)),
            Kind::Var(name) => (self.source.scope.get(&b, name))
                .or_else(|| self.sibling(name))
                .ok_or_else(|| Problem::Unbound((*name).into()).at(sexp.span)),
            Kind::String(bytes) => Ok(self.string(&b, bytes)),
            Kind::List(_) => match sexp.form() {
                Some((head, rest)) => descend(|| self.form(&Form { sexp, head, rest, b }, wanted)),
                None => Err(sexp.expected("an operation, such as `apply`, after the `(`")),
            },
        }
    }

    fn form(&mut self, form: &Form<'a>, wanted: Option<Rep>) -> Result<Operand> {
        match form.head {
            "let" => self.let_in(form, wanted),
            "seq" => self.seq(form, wanted),
            "if" => self.if_else(form, wanted),
            "switch" => self.switch(form, wanted),
            "lambda" => self.lambda(form).map(Operand::value),
            "apply" => self.apply(form).map(Operand::value),
            "lazy" => Ok(Operand::value(form.b.lazy(self.value(&form.operands::<1>()?[0])?))),
            "force" => self.force(form).map(Operand::value),
            "block" => self.tagged_block(form),
            "field" => self.field(form).map(Operand::value),
            "makevec" | "load" | "store" | "length" => self.vector(form),
            "makevec.byte" | "load.byte" | "store.byte" | "length.byte" => self.byte_vector(form),
            "global" => self.global(form).map(Operand::value),
            "prim" | "host" | "raise" | "is.ibig" | "truncate" if self.source.is_library => {
                self.intrinsic(form)
            }
            _ => self.arithmetic(form),
        }
    }

    fn apply(&mut self, form: &Form<'a>) -> Result<Expr> {
        match form.rest {
            [callee, args @ ..] if !args.is_empty() => {
                Ok(form.b.apply(self.value(callee)?, self.values(args)?))
            }
            _ => Err(form.sexp.expected("a function and at least one argument")),
        }
    }

    fn force(&mut self, form: &Form<'a>) -> Result<Expr> {
        let (b, [lazy]) = (&form.b, form.operands()?);
        // Lambda's `force` would let any other value through.
        let thunk = b.temporary(Layout::VALUE);
        let is_thunk = b.prim(Prim::Is(Shape::Thunk), [b.get(thunk)]);
        let forced = b.if_else(is_thunk, b.force(b.get(thunk)), b.invalid("expected a lazy value"));
        Ok(b.let_in(thunk, self.value(lazy)?, forced))
    }
}
