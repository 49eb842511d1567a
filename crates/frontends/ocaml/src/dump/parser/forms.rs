//! Parses the forms in parentheses, each by the word at its head.

use midspan::Span;
use midspan::lambda::{Direction, Hint, Inline, Mutability, Pattern, Prim, Tag};

use super::{Parser, Result};
use crate::dump::{
    Action, Binder, Catch, ExitNumber, For, Form, Function, Lookup, Primitive, Problem, Switch,
    TermId, bigarray, spelling,
};
use crate::externals::RERAISE;
use crate::toolchain::version::{BACKTRACE_READERS, CALLBACK_SETTERS, Series, WATCHING_UNITS};

impl<'a> Parser<'a> {
    pub(super) fn compound(&mut self) -> Result<Form<'a>> {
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
            head => self.primitive(head, self.cursor.span_from(start))?,
        };
        self.cursor.close()?;
        Ok(form)
    }

    fn primitive(&mut self, head: &'a str, span: Span) -> Result<Form<'a>> {
        let unknown = || Problem::UnknownHead(head.into()).at(span);
        let (mut primitive, mut operands) =
            if head.starts_with("Bigarray.") || head.starts_with("bigarray.") {
                let operands = self.terms()?;
                (bigarray::primitive(head, operands.len()).ok_or_else(unknown)?, operands)
            } else {
                (spelling::primitive(head, &mut self.cursor)?.ok_or_else(unknown)?, self.terms()?)
            };
        if let Some(expected) = primitive.arity().filter(|&arity| arity != operands.len()) {
            return Err(
                Problem::Arity { head: head.into(), expected, found: operands.len() }.at(span)
            );
        }
        if let Some(rest) = self.fill_early(head, &operands) {
            return Ok(rest);
        }
        if self.dump.series.is_none() {
            let place = if self.source.is_some() { self.place } else { span };
            self.dump.series = Series::of_load(head).map(|series| (series, place));
        }
        // Only an effect handler re-raises its parameter. Midspan would take that for a new raise.
        if head == "reraise"
            && matches!(self.dump[operands[0]].form, Form::Var(it) if Some(it) == self.parameter)
        {
            let call = Primitive::on_values(Action::External(RERAISE), 1);
            operands[0] = self.add(Form::Primitive(call, [operands[0]].into()), span.range().start);
        }
        if head == "field_imm" {
            primitive = primitive.loading(self.immutable_loads);
        }
        if let [only] = operands[..]
            && let Form::Global(unit) = self.dump[only].form
        {
            primitive = primitive.loading(Mutability::Immutable);
            self.dump.watches_objects |= WATCHING_UNITS.contains(&unit);
            if let Action::Prim(Prim::Field(index, _)) = primitive.action {
                self.dump.reads_backtraces |= BACKTRACE_READERS.contains(&(unit, index));
                self.dump.sets_callbacks |= CALLBACK_SETTERS.contains(&(unit, index));
            }
        }
        self.dump.sets_callbacks |= head == "caml_install_signal_handler";
        self.dump.sets_tags |= head == "caml_obj_set_tag";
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
        let outer = self.parameter.replace(params[0].ident);
        let body = self.term()?;
        self.parameter = outer;
        Ok(Form::Function(Box::new(Function {
            name: self.function.map(|(name, _)| name),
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
            "tail_mod_cons" | "error_poll" => {}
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
}
