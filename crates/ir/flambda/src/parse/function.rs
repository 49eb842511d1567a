//! Parses one function: its header, its continuations and their bindings.

use midspan_base::{Arena, Hint, Id, Inline, Kind, Prim, Timing};

use super::Parser;
use super::lexer::{Cursor, Parsed, Reader, Sort, SyntaxError, Token};
use super::scope::Locals;
use crate::validate::Place;
use crate::{
    Binding, Callee, Code, Cont, Continuation, Function, Op, Origin, Simple, Simples, Terminator,
    Var, VarInfo,
};

pub(super) struct FunctionParser<'p, 'a> {
    pub(super) file: &'p mut Parser<'a>,
    code: Code,
    function: Function,
    locals: Locals<'a>,
}

impl<'a> Reader<'a> for FunctionParser<'_, 'a> {
    fn cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.file.cursor
    }
}

/// The kind and the hint of a variable.
type Type = (Kind, Hint);

impl<'a> FunctionParser<'_, 'a> {
    /// Reads from after the word `function` to the closing brace.
    pub(super) fn parse(file: &mut Parser<'a>) -> Parsed {
        let (label, code) = (file.cursor.peek(), file.code()?);
        file.labels.functions.define(label)?;
        // The first label, which is also the first to be mentioned, allocates the entry.
        let function = Function { conts: Arena::new(), ..Function::new(file.signature()?) };
        let mut this = FunctionParser { file, code, function, locals: Locals::default() };
        this.header(label)?;
        this.next_line()?;
        this.continuation()?;
        while !this.cursor().eat("}") {
            this.continuation()?;
        }
        this.locals.conts.check_all_defined()?;
        this.locals.vars.check_all_defined()?;
        this.hint_host_calls();
        this.file.labels.locals.insert(code, this.locals);
        this.file.program[code] = this.function;
        Ok(())
    }

    /// Gives each host call that has no hint of its own that of the variable which takes its result.
    fn hint_host_calls(&mut self) {
        for cont in (0..self.function.conts.len()).map(Cont::new) {
            let Terminator::Apply(apply) = &self.function[cont].terminator else { continue };
            let implied = self.function.result_hint(apply);
            if let Terminator::Apply(apply) = &mut self.function[cont].terminator
                && let Callee::Host(_, hint @ Hint::Any) = &mut apply.callee
            {
                *hint = implied;
            }
        }
    }

    fn header(&mut self, label: Token<'a>) -> Parsed {
        self.function.name = label.label_name()?.map(|name| self.file.program.name(&name));
        self.function.origin = self.origin();
        self.function.is_exact = self.cursor().eat("exact");
        self.function.closure = self.clause("closure", |this| this.parameter(Kind::Value))?;
        self.function.region = self.clause("region", |this| this.parameter(Kind::Region))?;
        self.function.inline = self.inline()?;
        self.cursor().expect("{")
    }

    fn next_line(&mut self) -> Parsed {
        if self.cursor().next_line()? {
            return Ok(());
        }
        Err(SyntaxError::Unclosed.at(self.file.program[self.function.origin].span))
    }

    fn continuation(&mut self) -> Parsed {
        let label = self.cursor().peek();
        if !self.cursor().line_ends_with(":") {
            return Err(label.expected("the label of a continuation, such as `k0:`"));
        }
        let cont = self.cont()?;
        self.locals.conts.define(label)?;
        self.file.locate(Place::Parameters(self.code, cont));
        self.function[cont].params = self.optional_list(|this| this.parameter(Kind::Value))?;
        self.cursor().expect(":")?;
        loop {
            self.next_line()?;
            if self.cursor().line_ends_with(":") || self.cursor().peek().text == "}" {
                return Err(self.cursor().peek().expected("a terminator, such as `jump`"));
            }
            let has_variable = matches!(self.cursor().peek_at(1).text, "=" | ":");
            if !has_variable && let Some(terminator) = self.terminator()? {
                self.file.locate(Place::Terminator(self.code, cont));
                self.function[cont].terminator = terminator;
                return self.next_line();
            }
            let binding = self.binding(has_variable)?;
            self.function[cont].bindings.push(binding);
        }
    }

    fn binding(&mut self, has_variable: bool) -> Parsed<Binding> {
        let (var, written) = if has_variable {
            let definition = self.definition()?;
            self.cursor().expect("=")?;
            definition
        } else {
            (self.function.temporary(Kind::Value), None)
        };
        let op = self.op()?;
        self.declare(var, written.unwrap_or(op.result()));
        let args = self.optional_arguments()?;
        Ok(Binding { var, op, args, region: self.clause("in", Self::var)?, origin: self.origin() })
    }

    fn op(&mut self) -> Parsed<Op> {
        let token = self.cursor().advance();
        let unknown = || token.expected("an operation");
        let index = |digits: &str| digits.parse::<u32>().map_err(|_| unknown());
        let file = &mut *self.file;
        Ok(match token.text.split_once('.').unwrap_or((token.text, "")) {
            ("begin_region", "") => Op::BeginRegion,
            ("handler", "") => Op::Handler,
            ("end_region", "") => Op::EndRegion,
            ("thunk", "") => Op::MakeThunk(Timing::OnDemand),
            ("thunk", "speculative") => Op::MakeThunk(Timing::Speculative),
            ("peek", "") => Op::Peek,
            ("init_thunk", "") => Op::InitThunk,
            ("load", "") => Op::Load(file.symbol()?),
            ("store", "") => Op::Store(file.symbol()?),
            ("variable", kind) => Op::Variable(Kind::from_name(kind).ok_or_else(unknown)?),
            ("read", kind) => Op::Read(Kind::from_name(kind).ok_or_else(unknown)?),
            ("write", "") => Op::Write,
            ("environment", "") => Op::Environment,
            ("closures", "") => Op::Closures(file.group()?),
            ("sibling", "") => {
                let to = file.code()?;
                Op::Sibling(file.after("of", Parser::code)?, to)
            }
            ("slot", slot) => Op::Slot(file.after("of", Parser::code)?, index(slot)?),
            ("has_code", "") => Op::HasCode(file.code()?),
            ("record", "") => Op::Record(file.code()?),
            ("word", rest) => {
                let (kind, word) = rest.split_once('.').ok_or_else(unknown)?;
                Op::Word(index(word)?, Kind::from_name(kind).ok_or_else(unknown)?)
            }
            ("init_word", word) => Op::InitWord(index(word)?),
            _ => Op::Prim(Prim::from_name(token.text).ok_or_else(unknown)?),
        })
    }

    fn parameter(&mut self, implied: Kind) -> Parsed<Var> {
        let (var, written) = self.definition()?;
        self.declare(var, written.unwrap_or((implied, Hint::Any)));
        Ok(var)
    }

    /// A variable where it is defined, and its type if that is written.
    fn definition(&mut self) -> Parsed<(Var, Option<Type>)> {
        let (label, var) = (self.cursor().peek(), self.var()?);
        self.locals.vars.define(label)?;
        self.function.vars[var].name =
            label.label_name()?.map(|name| self.file.program.name(&name));
        let meaning = |token: Token<'_>| match Hint::from_name(token.text) {
            Some(hint) => Some((Kind::Value, hint)),
            None => Some((Kind::from_name(token.text)?, Hint::Any)),
        };
        Ok((var, self.clause(":", |this| this.cursor().choose("a kind or a hint", meaning))?))
    }

    fn declare(&mut self, var: Var, (kind, hint): Type) {
        self.function.vars[var] = VarInfo { kind, hint, ..self.function[var] };
    }

    pub(super) fn var(&mut self) -> Parsed<Var> {
        let token = self.cursor().choose("a variable", |token| Some(token).filter(is_variable))?;
        Ok(self.locals.vars.mention(token, || self.function.temporary(Kind::Value)))
    }

    pub(super) fn cont(&mut self) -> Parsed<Cont> {
        let token = self.cursor().take(Sort::Word, "a continuation")?;
        Ok(self.locals.conts.mention(token, || self.function.conts.alloc(Continuation::new([]))))
    }

    pub(super) fn operand(&mut self) -> Parsed<Simple> {
        if is_variable(&self.cursor().peek()) {
            self.var().map(Simple::Var)
        } else {
            self.file.constant("an operand")
        }
    }

    pub(super) fn optional_arguments(&mut self) -> Parsed<Simples> {
        self.optional_list(Self::operand)
    }

    pub(super) fn inline(&mut self) -> Parsed<Inline> {
        let wish = |this: &mut Self| {
            this.cursor().choose("`always` or `never`", |token| Inline::from_name(token.text))
        };
        Ok(self.clause("inline", wish)?.unwrap_or_default())
    }

    /// An origin for the current line.
    pub(super) fn origin(&mut self) -> Origin {
        self.file.program.origin(self.file.cursor.line_span())
    }
}

fn is_variable(token: &Token<'_>) -> bool {
    matches!(token.sort, Sort::Word | Sort::String | Sort::Temporary)
}
