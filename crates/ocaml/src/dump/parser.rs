//! Parses the forms of a dump, by recursive descent.

use midspan::host::Effects;
use midspan::lambda::{Boxed, Direction, Hint, Inline, Pattern, Tag};
use midspan::{FileId, InputLimits, Span, descend};
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::{
    Binder, Catch, Constant, Dump, ExitNumber, For, Form, Function, Ident, IdentInfo, Lookup,
    Problem, ReadError, Switch, Term, TermId, spelling,
};
use crate::predef::Predefined;

type Result<T> = std::result::Result<T, ReadError>;

const OPENING: &str = "(setglobal";

/// Parses the one unit in `text`. Warnings may stand before and after it.
pub(crate) fn parse(file: FileId, text: &str, limits: InputLimits) -> Result<Dump<'_>> {
    let whole = Span::new(file, 0..0);
    let start = find_unit(text).ok_or_else(|| Problem::NoUnit.at(whole))?;
    let mut parser = Parser {
        cursor: Cursor::new(file, text, start),
        terms: Vec::new(),
        idents: Vec::new(),
        spellings: FxHashMap::default(),
        limits,
        depth: 1,
    };
    parser.cursor.take(OPENING.len());
    let unit = parser.unit_name()?;
    let body = parser.term()?;
    parser.cursor.close()?;
    if let Some(second) = find_unit(parser.cursor.rest()) {
        return Err(Problem::SecondUnit.at(parser.cursor.span_ahead(second, OPENING.len())));
    }
    Ok(Dump { unit, body, terms: parser.terms, idents: parser.idents })
}

fn find_unit(text: &str) -> Option<usize> {
    let mut openings = text.match_indices(OPENING).map(|(at, _)| at);
    let before = |at: usize| text[..at].trim_end_matches([' ', '\t']).bytes().last();
    openings.find(|&at| matches!(before(at), None | Some(b'\n')))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    terms: Vec<Term<'a>>,
    idents: Vec<IdentInfo<'a>>,
    spellings: FxHashMap<&'a str, Ident>,
    limits: InputLimits,
    /// The brackets that are open.
    depth: usize,
}

/// Terms.
impl<'a> Parser<'a> {
    /// Reads what the bracket at the cursor opens.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let bracket = self.cursor.span_ahead(0, 1);
        self.limits
            .check_nesting(self.depth, bracket)
            .map_err(|past| Problem::Limit(past).at(bracket))?;
        let inside = descend(|| read(self));
        self.depth -= 1;
        inside
    }

    fn term(&mut self) -> Result<TermId> {
        let start = self.cursor.offset();
        let form = match self.cursor.bytes() {
            // An exception may be called `()` or `[]`.
            [b'(', b')', ..] | [b'[', b']', ..] => self.variable()?,
            [b'(', ..] => self.nested(Self::compound)?,
            _ => match self.constant()? {
                Some(constant) => Form::Constant(constant),
                None => self.variable()?,
            },
        };
        Ok(self.add(form, start))
    }

    fn add(&mut self, form: Form<'a>, start: usize) -> TermId {
        let effects = self.effects(&form);
        self.terms.push(Term { form, span: self.cursor.span_from(start), effects });
        TermId(self.terms.len() as u32 - 1)
    }

    fn effects(&self, form: &Form<'a>) -> Effects {
        let of = |term: &TermId| self.terms[term.0 as usize].effects;
        match form {
            Form::Var(ident) if self.idents[ident.index()].mutable => Effects::Reads,
            Form::Var(_) | Form::Constant(_) | Form::Global(_) | Form::Exception(_) => {
                Effects::Pure
            }
            Form::Function(_) => Effects::Allocates,
            Form::Primitive(primitive, operands) => {
                operands.iter().map(of).fold(primitive.effects(), Effects::max)
            }
            Form::Let(bindings, body) => {
                bindings.iter().map(|(_, value)| of(value)).fold(of(body), Effects::max)
            }
            Form::If(condition, then, otherwise) => of(condition).max(of(then)).max(of(otherwise)),
            _ => Effects::Writes,
        }
    }

    /// Terms up to a closing parenthesis.
    fn terms(&mut self) -> Result<Vec<TermId>> {
        let mut terms = Vec::new();
        while !self.cursor.at_close() {
            terms.push(self.term()?);
        }
        Ok(terms)
    }

    fn constant(&mut self) -> Result<Option<Constant>> {
        let cursor = &mut self.cursor;
        Ok(Some(match cursor.bytes() {
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => cursor.number()?,
            [b'\'', ..] => cursor.character()?,
            [b'"', ..] | [b'#', b'"', ..] => {
                cursor.eat("#");
                Constant::String(cursor.quoted(b'"')?)
            }
            [b'[', b'|', ..] => {
                cursor.take(2);
                cursor.floats()?
            }
            [b'[', ..] => self.nested(Self::constant_block)?,
            _ => return Ok(None),
        }))
    }

    fn constant_block(&mut self) -> Result<Constant> {
        self.cursor.take(1);
        let tag = Tag(self.cursor.integer()?);
        self.cursor.eat(":");
        let mut fields = Vec::new();
        while !self.cursor.eat("]") {
            let start = self.cursor.offset();
            let field =
                self.constant()?.ok_or_else(|| self.cursor.expected("a constant or `]`"))?;
            fields.push(self.add(Form::Constant(field), start));
        }
        Ok(Constant::Block(tag, fields.into()))
    }

    /// A form in parentheses.
    fn compound(&mut self) -> Result<Form<'a>> {
        self.cursor.take(1);
        let start = self.cursor.offset();
        let form = match self.cursor.word() {
            "" => return Err(self.cursor.expected("a form or a primitive")),
            "apply" => self.apply()?,
            "global" => self.global()?,
            "function" => self.function()?,
            "let" => Form::Let(self.bindings(Self::let_binder)?, self.term()?),
            "letrec" => Form::LetRec(self.bindings(Self::binder)?, self.term()?),
            "assign" => Form::Assign(self.binder()?.ident, self.term()?),
            "if" => Form::If(self.term()?, self.term()?, self.term()?),
            "switch" | "switch*" | "stringswitch" => self.switch()?,
            "catch" => self.catch()?,
            "exit" => Form::Exit(ExitNumber(self.cursor.integer()?), self.terms()?.into()),
            "try" => Form::Try(self.guarded()?, self.binder()?, self.term()?),
            "while" => Form::While(self.term()?, self.term()?),
            "for" => self.for_loop()?,
            "send" => self.send(Lookup::Public)?,
            "sendself" => self.send(Lookup::Own)?,
            "seq" => {
                let mut terms = self.terms()?;
                let last = terms.pop().ok_or_else(|| self.cursor.expected("an expression"))?;
                Form::Seq(terms.into(), last)
            }
            "ifused" => {
                self.binder()?;
                Form::Seq(Box::default(), self.term()?)
            }
            "before" | "after" | "funct-body" | "pseudo" => self.event()?,
            head if head.starts_with("module-defn(") => self.event()?,
            head => self.primitive(head, self.cursor.span_from(start))?,
        };
        self.cursor.close()?;
        Ok(form)
    }

    fn primitive(&mut self, head: &'a str, span: Span) -> Result<Form<'a>> {
        let primitive = spelling::primitive(head, &mut self.cursor)?;
        let mut primitive = primitive.ok_or_else(|| Problem::UnknownHead(head.into()).at(span))?;
        let operands = self.terms()?;
        if let Some(expected) = primitive.arity().filter(|&arity| arity != operands.len()) {
            return Err(
                Problem::Arity { head: head.into(), expected, found: operands.len() }.at(span)
            );
        }
        if let [only] = operands[..]
            && matches!(self.terms[only.0 as usize].form, Form::Global(_))
        {
            primitive = primitive.on_immutable_block();
        }
        Ok(Form::Primitive(primitive, operands.into()))
    }

    fn apply(&mut self) -> Result<Form<'a>> {
        let mut terms = vec![self.term()?, self.term()?];
        let mut inline = Inline::Auto;
        while !self.cursor.at_close() {
            if !self.attribute(&mut inline) {
                terms.push(self.term()?);
            }
        }
        Ok(Form::Apply(terms.into(), inline))
    }

    fn send(&mut self, lookup: Lookup) -> Result<Form<'a>> {
        let (object, method) = (self.term()?, self.term()?);
        Ok(Form::Send(lookup, [method, object].into_iter().chain(self.terms()?).collect()))
    }

    fn function(&mut self) -> Result<Form<'a>> {
        let tupled = self.cursor.eat("(");
        let mut params = vec![self.binder()?];
        if tupled {
            while self.cursor.eat(",") {
                params.push(self.binder()?);
            }
            self.cursor.close()?;
        }
        while !tupled && self.at_name() {
            let before = self.cursor.clone();
            let param = self.binder()?;
            // A body that is just a variable looks like one more parameter.
            if self.cursor.at_close() {
                self.cursor = before;
                break;
            }
            params.push(param);
        }
        let mut inline = Inline::Auto;
        while self.attribute(&mut inline) {}
        let result = if self.cursor.eat_keyword(":") { self.kind()? } else { Hint::Any };
        let body = self.term()?;
        Ok(Form::Function(Box::new(Function {
            params: params.into(),
            tupled,
            inline,
            result,
            body,
        })))
    }

    /// Takes an attribute of a function or a call, if one comes next.
    fn attribute(&mut self, inline: &mut Inline) -> bool {
        if !self.cursor.bytes().first().is_some_and(u8::is_ascii_lowercase) {
            return false;
        }
        match self.cursor.peek_word() {
            "always_inline" => *inline = Inline::Always,
            "never_inline" => *inline = Inline::Never,
            "hint_inline" | "is_a_functor" | "stub" | "tailcall" | "tailcall(false)" => {}
            "always_specialise" | "never_specialise" | "always_local" | "never_local" => {}
            // Both are how a request to unroll is printed.
            word if word.starts_with("unroll(") || word.starts_with("never_inline(") => {}
            _ => return false,
        }
        self.cursor.word();
        true
    }

    fn switch(&mut self) -> Result<Form<'a>> {
        let scrutinee = self.term()?;
        let mut cases = Vec::new();
        while self.cursor.eat_keyword("case") {
            let pattern = if self.cursor.eat_keyword("int") {
                Pattern::int(self.cursor.integer::<i32>()?.into())
            } else if self.cursor.eat_keyword("tag") {
                Pattern::tag(Tag(self.cursor.integer()?))
            } else if self.cursor.bytes().starts_with(b"\"") {
                Pattern::Bytes(self.cursor.quoted(b'"')?)
            } else {
                return Err(self.cursor.expected("`int`, `tag` or a string"));
            };
            self.cursor.keyword(":", "`:`")?;
            cases.push((pattern, self.term()?));
        }
        let default = self.cursor.eat_keyword("default:").then(|| self.term()).transpose()?;
        Ok(Form::Switch(Box::new(Switch { scrutinee, cases: cases.into(), default })))
    }

    /// The body of a `try` or a `catch`, and the `with` after it.
    fn guarded(&mut self) -> Result<TermId> {
        let body = self.term()?;
        self.cursor.keyword("with", "`with`")?;
        Ok(body)
    }

    fn catch(&mut self) -> Result<Form<'a>> {
        let body = self.guarded()?;
        self.cursor.open()?;
        let number = ExitNumber(self.cursor.integer()?);
        let mut params = Vec::new();
        while !self.cursor.eat(")") {
            params.push(self.binder()?);
        }
        let handler = self.term()?;
        Ok(Form::Catch(Box::new(Catch { body, number, params: params.into(), handler })))
    }

    fn for_loop(&mut self) -> Result<Form<'a>> {
        let counter = Binder { hint: Hint::Int, ..self.binder()? };
        let from = self.term()?;
        let direction = if self.cursor.eat_keyword("downto") {
            Direction::Down
        } else {
            self.cursor.keyword("to", "`to` or `downto`")?;
            Direction::Up
        };
        let (to, body) = (self.term()?, self.term()?);
        Ok(Form::For(Box::new(For { counter, from, direction, to, body })))
    }

    /// A debugger's event, which means what the term inside it does. Its location holds a file
    /// name, so only the way it ends is certain.
    fn event(&mut self) -> Result<Form<'a>> {
        let is_number = |text: &str| text.parse::<i64>().is_ok();
        let is_range = |text: &str| {
            text.match_indices('-')
                .any(|(at, _)| is_number(&text[..at]) && is_number(&text[at + 1..]))
        };
        loop {
            let blank = self.cursor.bytes().iter().position(u8::is_ascii_whitespace);
            let word = self.cursor.take(blank.ok_or_else(|| self.cursor.expected("a location"))?);
            if word == "location>" || word.rsplit_once(':').is_some_and(|(_, end)| is_range(end)) {
                return Ok(Form::Seq(Box::default(), self.term()?));
            }
        }
    }
}

/// Names.
impl<'a> Parser<'a> {
    /// A unit is named after its file, so its name may hold anything.
    fn unit_name(&mut self) -> Result<&'a str> {
        let rest = self.cursor.rest();
        let mut marks = rest.match_indices('!').map(|(at, _)| at);
        let length = marks.find(|&at| rest[at + 1..].starts_with([' ', '\n', '\r', '\t', ')']));
        let length =
            length.ok_or_else(|| self.cursor.expected("a unit's name, such as `List!`"))?;
        Ok(&self.cursor.take(length + 1)[..length])
    }

    fn global(&mut self) -> Result<Form<'a>> {
        let start = self.cursor.offset();
        let name = self.unit_name()?;
        let Some((name, _stamp)) = name.split_once('/') else { return Ok(Form::Global(name)) };
        let exception = Predefined::ALL.into_iter().find(|exception| exception.name() == name);
        let unknown = || Problem::UnknownException(name.into()).at(self.cursor.span_from(start));
        exception.map(Form::Exception).ok_or_else(unknown)
    }

    fn at_name(&self) -> bool {
        match self.cursor.bytes() {
            [b'(', b')', ..] | [b'[', b']', ..] => true,
            [b'(' | b'[' | b'"' | b'\'', ..] | [b'#', b'"', ..] => false,
            _ => self.cursor.peek_ident().is_some(),
        }
    }

    fn spelling(&mut self, what: &'static str) -> Result<&'a str> {
        let length = self.cursor.peek_ident().ok_or_else(|| self.cursor.expected(what))?;
        Ok(self.cursor.take(length))
    }

    fn intern(&mut self, spelling: &'a str) -> Ident {
        *self.spellings.entry(spelling).or_insert_with(|| {
            let name = spelling.rsplit_once('/').map_or(spelling, |(name, _)| name);
            self.idents.push(IdentInfo { name, mutable: false });
            Ident(self.idents.len() as u32 - 1)
        })
    }

    fn variable(&mut self) -> Result<Form<'a>> {
        let spelling = self.spelling("an expression")?;
        // A star marks the read of a mutable, but may also be the start of a name.
        let starred = spelling.strip_prefix('*').and_then(|rest| self.spellings.get(rest));
        let mutable = starred.copied().filter(|ident| self.idents[ident.index()].mutable);
        Ok(Form::Var(mutable.unwrap_or_else(|| self.intern(spelling))))
    }

    fn binder(&mut self) -> Result<Binder> {
        let start = self.cursor.offset();
        let spelling = self.spelling("a name with its stamp, such as `x/12`")?;
        let span = self.cursor.span_from(start);
        Ok(Binder { ident: self.intern(spelling), hint: self.annotation(), span })
    }

    fn let_binder(&mut self) -> Result<Binder> {
        let binder = self.binder()?;
        let operator = match self.cursor.bytes() {
            [b'=', b'm', b'u', b't', ..] => "=mut",
            [b'=', b'a', ..] => "=a",
            [b'=', b'o', ..] => "=o",
            [b'=', ..] => "=",
            _ => return Err(self.cursor.expected("`=`")),
        };
        self.cursor.take(operator.len());
        self.idents[binder.ident.index()].mutable |= operator == "=mut";
        Ok(Binder { hint: self.annotation(), ..binder })
    }

    fn bindings(
        &mut self,
        binder: fn(&mut Self) -> Result<Binder>,
    ) -> Result<Box<[(Binder, TermId)]>> {
        self.cursor.open()?;
        let mut bindings = Vec::new();
        while !self.cursor.eat(")") {
            bindings.push((binder(self)?, self.term()?));
        }
        Ok(bindings.into())
    }

    /// A kind in brackets, if one comes next.
    fn annotation(&mut self) -> Hint {
        let [b'[', b'a'..=b'z', ..] = self.cursor.bytes() else { return Hint::Any };
        let Some((name, _)) = self.cursor.rest()[1..].split_once(']') else { return Hint::Any };
        let Some(hint) = kind(name) else { return Hint::Any };
        self.cursor.take(name.len() + 2);
        hint
    }

    fn kind(&mut self) -> Result<Hint> {
        let hint = kind(self.cursor.peek_word()).ok_or_else(|| self.cursor.expected("a kind"))?;
        self.cursor.word();
        Ok(hint)
    }
}

/// What a value of the kind `name` is.
pub(super) fn kind(name: &str) -> Option<Hint> {
    Some(match name {
        "int" => Hint::Int,
        "float" => Hint::Boxed(Boxed::F64),
        "int32" => Hint::Boxed(Boxed::I32),
        "int64" => Hint::Boxed(Boxed::I64),
        "nativeint" => Hint::Boxed(Boxed::Size),
        _ => return None,
    })
}
