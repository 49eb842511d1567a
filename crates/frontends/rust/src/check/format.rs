//! Format strings. One that shows only scalars and strings, as they are, is printed directly. Any
//! other drives the library's `Formatter`.

use midspan::Span;
use midspan::borrows::{Borrow, Integer};
use midspan::lambda::Mutability;

use super::Checker;
use crate::ids::VarId;
use crate::items::KnownFn;
use crate::parse::name;
use crate::tree::{Expr, Kind, Part, Stmt};
use crate::types::{Head, Ty};
use crate::{Result, error, unsupported};

/// Where formatted text goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sink {
    Print,
    Panic,
    String,
}

enum Piece {
    Text(String),
    /// An argument by its index, the function that shows it, and how.
    Hole(usize, KnownFn, Options),
}

/// In the order of the library's codes.
#[derive(Clone, Copy, Default, PartialEq)]
enum Align {
    #[default]
    Usual,
    Left,
    Centre,
    Right,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Options {
    fill: Option<char>,
    align: Align,
    plus: bool,
    alternate: bool,
    zero: bool,
    width: Option<Count>,
    precision: Option<Count>,
}

#[derive(Clone, Copy, PartialEq)]
enum Count {
    Fixed(u16),
    Argument(usize),
}

/// Reads a format string.
struct Reader<'t> {
    rest: &'t str,
    /// Each argument's name, if it has one, and whether it is used. Captured variables are added.
    arguments: Vec<(Option<String>, bool)>,
    /// The argument that `{}` means.
    next: usize,
    span: Span,
}

impl<'t> Reader<'t> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// The number or the name that comes next, which may be empty.
    fn word(&self) -> &'t str {
        let is_number = self.rest.starts_with(|c: char| c.is_ascii_digit());
        let ends = |c: char| {
            if is_number { !c.is_ascii_digit() } else { !c.is_alphanumeric() && c != '_' }
        };
        &self.rest[..self.rest.find(ends).unwrap_or(self.rest.len())]
    }

    fn pieces(&mut self) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        loop {
            let (text, rest) =
                self.rest.split_at(self.rest.find(['{', '}']).unwrap_or(self.rest.len()));
            pieces.push(Piece::Text(text.into()));
            self.rest = rest;
            if self.eat("{{") || self.eat("}}") {
                pieces.push(Piece::Text(rest[..1].into()));
            } else if self.eat("{") {
                pieces.push(self.hole()?);
            } else if rest.is_empty() {
                return Ok(pieces);
            } else {
                return error("a brace of this format is unmatched", self.span);
            }
        }
    }

    fn argument(&mut self, key: &str) -> Result<usize> {
        let index = if key.is_empty() {
            self.next += 1;
            self.next - 1
        } else if key.starts_with(|c: char| c.is_ascii_digit()) {
            key.parse().unwrap_or(usize::MAX)
        } else {
            let named = self.arguments.iter().position(|(name, _)| name.as_deref() == Some(key));
            named.unwrap_or_else(|| {
                self.arguments.push((Some(key.into()), true));
                self.arguments.len() - 1
            })
        };
        match self.arguments.get_mut(index) {
            Some((_, is_used)) => *is_used = true,
            None => return error("this format has too few arguments", self.span),
        }
        Ok(index)
    }

    fn hole(&mut self) -> Result<Piece> {
        let key = self.word();
        self.rest = self.rest[key.len()..].trim_start();
        let options = if self.eat(":") { self.options()? } else { Options::default() };
        let Some((style, rest)) = self.rest.split_once('}') else {
            return error("a brace of this format is unmatched", self.span);
        };
        self.rest = rest;
        let function = match style.trim_end() {
            "" => KnownFn::FormatDisplay,
            "?" => KnownFn::FormatDebug,
            "x?" => KnownFn::FormatDebugLowerHex,
            "X?" => KnownFn::FormatDebugUpperHex,
            "x" => KnownFn::FormatLowerHex,
            "X" => KnownFn::FormatUpperHex,
            "b" => KnownFn::FormatBinary,
            "o" => KnownFn::FormatOctal,
            style => return unsupported(format!("the format `{{:{style}}}`"), self.span),
        };
        Ok(Piece::Hole(self.argument(key)?, function, options))
    }

    fn options(&mut self) -> Result<Options> {
        let align = |c| match c {
            Some('<') => Some(Align::Left),
            Some('^') => Some(Align::Centre),
            Some('>') => Some(Align::Right),
            _ => None,
        };
        let (mut options, mut chars) = (Options::default(), self.rest.chars());
        let (first, after_first) = (chars.next(), chars.as_str());
        if let Some(align) = align(chars.next()) {
            (options.fill, options.align, self.rest) = (first, align, chars.as_str());
        } else if let Some(align) = align(first) {
            (options.align, self.rest) = (align, after_first);
        }
        options.plus = !self.eat("-") && self.eat("+");
        options.alternate = self.eat("#");
        options.zero = !self.rest.starts_with("0$") && self.eat("0");
        options.width = self.count()?;
        if self.eat(".*") {
            options.precision = Some(Count::Argument(self.argument("")?));
        } else if self.eat(".") {
            options.precision = self.count()?;
        }
        Ok(options)
    }

    fn count(&mut self) -> Result<Option<Count>> {
        let word = self.word();
        let after = &self.rest[word.len()..];
        if let Some(rest) = after.strip_prefix('$').filter(|_| !word.is_empty()) {
            self.rest = rest;
            return self.argument(word).map(|index| Some(Count::Argument(index)));
        }
        if !word.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(None);
        }
        self.rest = after;
        word.parse().map_or_else(
            |_| error("this width is too large", self.span),
            |it| Ok(Some(Count::Fixed(it))),
        )
    }
}

impl Checker<'_, '_> {
    /// A format string and its arguments, between the two texts of `around`.
    pub(super) fn format(
        &mut self,
        inputs: &[syn::Expr],
        around: [&str; 2],
        sink: Sink,
        span: Span,
    ) -> Result<Expr> {
        let (text, at) = match inputs.first() {
            Some(written) => self.format_string(written)?,
            None => (String::new(), span),
        };
        let (mut values, mut reader) =
            (Vec::new(), Reader { rest: &text, arguments: Vec::new(), next: 0, span: at });
        for input in inputs.iter().skip(1) {
            let (key, value) = match input {
                syn::Expr::Assign(it) if let syn::Expr::Path(key) = &*it.left => {
                    (key.path.get_ident().map(name), &*it.right)
                }
                value => (None, value),
            };
            reader.arguments.push((key, false));
            values.push(self.expr(value, None)?);
        }
        let [before, after] = around.map(|text| Piece::Text(text.into()));
        let mut pieces: Vec<_> =
            [before].into_iter().chain(reader.pieces()?).chain([after]).collect();
        pieces.dedup_by(|next, last| match (last, next) {
            (Piece::Text(last), Piece::Text(next)) => {
                last.push_str(next);
                true
            }
            _ => false,
        });
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        if reader.arguments.iter().any(|(_, is_used)| !is_used) {
            return error("this format has too many arguments", span);
        }
        for key in reader.arguments[values.len()..].iter().flat_map(|(key, _)| key) {
            values.push(self.captured(key, at)?);
        }
        self.solver.solve()?;
        self.borrowing(values, span, |this, vars| this.formatted(pieces, vars, sink, span))
    }

    /// What `{key}` shows, in the format at `span`.
    fn captured(&mut self, key: &str, span: Span) -> Result<Expr> {
        if let Some(var) = self.lookup(key) {
            return Ok(self.var(var, span));
        }
        match self.inside.lookup(key, span)? {
            Some(named) => self.named(named, span),
            None => error(format!("cannot find `{key}`"), span),
        }
    }

    /// Shows `pieces`. Each of `vars` is a reference to an argument.
    fn formatted(
        &mut self,
        pieces: Vec<Piece>,
        vars: &[VarId],
        sink: Sink,
        span: Span,
    ) -> Result<Expr> {
        let finish = |parts| match sink {
            Sink::Panic => Expr::new(Kind::Panic(parts), Head::Never, span),
            _ => Expr::new(Kind::Print(parts), Ty::unit(), span),
        };
        let plain = pieces.iter().map(|piece| match piece {
            Piece::Text(text) => Some(Part::Text(text.clone())),
            Piece::Hole(index, KnownFn::FormatDisplay, options)
                if *options == Options::default() =>
            {
                self.printable(self.var(vars[*index], self.vars[vars[*index]].span))
                    .map(Part::Value)
            }
            Piece::Hole(..) => None,
        });
        if let Some(parts) = plain.collect::<Option<Vec<_>>>().filter(|_| sink != Sink::String) {
            return Ok(finish(parts));
        }
        let string = self.built(pieces, vars, span)?;
        if sink == Sink::String {
            return Ok(string);
        }
        let string = self.borrow(Borrow::Shared, string)?;
        Ok(finish(vec![Part::Value(self.call_known(KnownFn::StringAsStr, [string], span)?)]))
    }

    /// The scalar or the `&str` that `value` leads to, if there is one.
    fn printable(&self, mut value: Expr) -> Option<Expr> {
        while !self.is_scalar(&value.ty) {
            let (pointer, span) = (self.solver.shallow(&value.ty), value.span);
            let target = self.solver.shallow(pointer.target()?);
            if target.head == Head::Str {
                return (pointer.head == Head::Ref(Mutability::Immutable)).then_some(value);
            }
            value = Expr::new(Kind::Deref(value), target, span);
        }
        Some(value)
    }

    /// A `String` of `pieces`.
    fn built(&mut self, pieces: Vec<Piece>, vars: &[VarId], span: Span) -> Result<Expr> {
        let new = self.call_known(KnownFn::FormatterNew, [], span)?;
        let (formatter, binder) = self.bound(new.ty.clone(), span);
        let mut stmts = vec![binder.is(new)];
        let mut call = |this: &mut Self, function, args: Vec<Expr>, span| {
            let formatter = this.borrow(Borrow::Mutable, this.var(formatter, span))?;
            stmts.push(Stmt::Expr(this.call_known(
                function,
                [formatter].into_iter().chain(args),
                span,
            )?));
            Result::Ok(())
        };
        for piece in pieces {
            match piece {
                Piece::Text(text) => {
                    call(self, KnownFn::FormatText, vec![Expr::text(&text, span)], span)?
                }
                Piece::Hole(index, function, options) => {
                    let at = self.vars[vars[index]].span;
                    if options != Options::default() {
                        let settings = self.settings(options, vars, at)?;
                        call(self, KnownFn::FormatWith, settings, at)?;
                    }
                    call(self, function, vec![self.var(vars[index], at)], at)?;
                }
            }
        }
        let string = self.call_known(KnownFn::FormatFinish, [self.var(formatter, span)], span)?;
        Ok(Expr::block(stmts, Some(string), span))
    }

    /// The arguments of `Formatter::with`.
    fn settings(&mut self, options: Options, vars: &[VarId], span: Span) -> Result<Vec<Expr>> {
        let mut count = |count| match count {
            Count::Fixed(count) => Ok(Expr::new(Kind::Scalar(count.into()), Integer::Usize, span)),
            Count::Argument(index) => {
                let wanted = Ty::from(Integer::Usize).reference(Mutability::Immutable);
                let reference = self.coerce(self.var(vars[index], span), &wanted)?;
                self.deref(reference)
            }
        };
        let width = count(options.width.unwrap_or(Count::Fixed(0)))?;
        let precision = options.precision.map(count).transpose()?;
        let fill = Expr::new(
            Kind::Scalar(u32::from(options.fill.unwrap_or(' ')).into()),
            Head::Char,
            span,
        );
        let align = Expr::new(Kind::Scalar(options.align as i128), Integer::U8, span);
        let [plus, alternate, zero] =
            [options.plus, options.alternate, options.zero].map(|it| Expr::bool(it, span));
        Ok(vec![fill, align, plus, alternate, zero, width, self.optional(precision, span)?])
    }
}
