//! Parses names and what binds them, with the kinds that they are annotated with.

use midspan::lambda::Hint;

use super::{Parser, Result};
use crate::dump::spelling::kind;
use crate::dump::{Binder, Binding, Bindings, Form, Ident, IdentInfo, Problem};
use crate::predef::Predefined;

impl<'a> Parser<'a> {
    /// A unit is named after its file, so its name may hold anything.
    pub(super) fn unit_name(&mut self) -> Result<&'a str> {
        let rest = self.cursor.rest();
        let mut marks = rest.match_indices('!').map(|(at, _)| at);
        let length = marks.find(|&at| rest[at + 1..].starts_with([' ', '\n', '\r', '\t', ')']));
        let length =
            length.ok_or_else(|| self.cursor.expected("a unit's name, such as `List!`"))?;
        Ok(&self.cursor.take(length + 1)[..length])
    }

    pub(super) fn global(&mut self) -> Result<Form<'a>> {
        let start = self.cursor.offset();
        let name = self.unit_name()?;
        let Some((name, _stamp)) = name.split_once('/') else { return Ok(Form::Global(name)) };
        let exception = Predefined::ALL.into_iter().find(|exception| exception.name() == name);
        let unknown = || Problem::UnknownException(name.into()).at(self.cursor.span_from(start));
        exception.map(Form::Exception).ok_or_else(unknown)
    }

    pub(super) fn at_name(&self) -> bool {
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
            self.dump.idents.push(IdentInfo { name, binding: Binding::Alias });
            Ident(self.dump.idents.len() as u32 - 1)
        })
    }

    pub(super) fn variable(&mut self) -> Result<Form<'a>> {
        let spelling = self.spelling("an expression")?;
        // A star marks the read of a mutable, but may also be the start of a name.
        let starred = spelling.strip_prefix('*').and_then(|rest| self.spellings.get(rest));
        let mutable = starred
            .copied()
            .filter(|ident| self.dump.idents[ident.index()].binding == Binding::Mutable);
        Ok(Form::Var(mutable.unwrap_or_else(|| self.intern(spelling))))
    }

    pub(super) fn binder(&mut self) -> Result<Binder> {
        let start = self.cursor.offset();
        let spelling = self.spelling("a name with its stamp, such as `x/12`")?;
        let span = self.span_from(start);
        Ok(Binder { ident: self.intern(spelling), hint: self.annotation(), span, offset: start })
    }

    pub(super) fn let_binder(&mut self) -> Result<Binder> {
        let binder = self.binder()?;
        let (operator, binding) = match self.cursor.bytes() {
            [b'=', b'm', b'u', b't', ..] => ("=mut", Binding::Mutable),
            [b'=', b'a', ..] => ("=a", Binding::Alias),
            [b'=', b'o', ..] => ("=o", Binding::Unmoved),
            [b'=', ..] => ("=", Binding::Plain),
            _ => return Err(self.cursor.expected("`=`")),
        };
        self.cursor.take(operator.len());
        let known = &mut self.dump.idents[binder.ident.index()].binding;
        *known = binding.max(*known);
        Ok(Binder { hint: self.annotation(), ..binder })
    }

    pub(super) fn bindings(
        &mut self,
        binder: fn(&mut Self) -> Result<Binder>,
    ) -> Result<Box<Bindings>> {
        self.cursor.open()?;
        let mut bindings = Vec::new();
        while !self.cursor.eat(")") {
            let (binder, value) = (binder(self)?, self.term()?);
            self.note_placeholder(binder.ident, value);
            bindings.push((binder, value));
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

    pub(super) fn kind(&mut self) -> Result<Hint> {
        let hint = kind(self.cursor.peek_word()).ok_or_else(|| self.cursor.expected("a kind"))?;
        self.cursor.word();
        Ok(hint)
    }
}
