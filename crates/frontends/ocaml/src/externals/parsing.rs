//! The engine of `Parsing`, which runs the LALR automaton that `ocamlyacc` has made.
//!
//! The library drives it. The engine works until it needs something that only the program can do,
//! and gives a [`Request`]. The library does that, and calls it again with a [`Reply`].

use std::fmt;
use std::io::{self, Write};

use midspan::host::{Context, Fault, Handle, View};

use super::State;
use super::generated::{Shorts, at, int, string};
use super::table::{Result, Table};

/// The number of the token `error`.
const ERROR: i64 = 256;
/// The number of the token that ends the input.
const END: i64 = 0;
/// In place of a token's number, when none has been read.
const NO_TOKEN: i64 = -1;
/// After an error, this many tokens must be shifted before another is reported.
const QUIET_TOKENS: i64 = 3;

/// The fields of `Parsing.parse_tables`.
#[derive(Clone, Copy)]
enum Grammar {
    ConstantTokens = 1,
    BlockTokens,
    RuleSymbols,
    RuleLengths,
    DefaultRules,
    DefaultGotos,
    ShiftRows,
    ReduceRows,
    GotoRows,
    LastEntry,
    Entries,
    Columns,
    ConstantNames = 14,
    BlockNames,
}

/// The fields of `Parsing.parser_env`.
#[derive(Clone, Copy)]
enum Env {
    States,
    Values,
    Starts,
    Ends,
    Capacity,
    Bottom,
    Token,
    TokenValue,
    TokenStart,
    TokenEnd,
    /// The top of the stack before the reduction that is in progress.
    RuleTop,
    RuleLength,
    Rule,
    Top,
    State,
    /// How many of the [`QUIET_TOKENS`] are still to come.
    Quiet,
}

/// `Parsing.parser_output`.
enum Request {
    Token,
    Fail,
    RoomToShift,
    RoomToReduce,
    Action,
    Report,
}

/// `Parsing.parser_input`.
#[derive(Clone, Copy)]
enum Reply {
    Start,
    Token,
    RoomToShift,
    RoomToReduce,
    Action,
    Reported,
}

pub(super) fn define(table: &mut Table) {
    table.stateful("caml_parse_engine", engine);
    table.stateful("caml_set_parser_trace", |state, cx, [traces]| {
        Ok(Handle::bool(std::mem::replace(&mut state.traces_parsers, cx.int(traces)? != 0)))
    });
}

fn engine<'c>(
    state: &mut State,
    cx: &mut Context<'c>,
    [grammar, env, reply, argument]: [Handle<'c>; 4],
) -> Result<Handle<'c>> {
    use Reply::*;
    let reply = at(&[Start, Token, RoomToShift, RoomToReduce, Action, Reported], cx.int(reply)?)?;
    let mut parser = Parser { cx, grammar, env, traces: state.traces_parsers };
    let mut request = parser.resume(reply, argument)?;
    loop {
        match request {
            Some(request) => return Ok(Handle::int(request as i64)),
            None => request = parser.step()?,
        }
    }
}

/// Each method that gives an optional [`Request`] gives none if the next step can follow at once.
struct Parser<'a, 'c> {
    cx: &'a mut Context<'c>,
    grammar: Handle<'c>,
    env: Handle<'c>,
    traces: bool,
}

impl<'c> Parser<'_, 'c> {
    fn get(&self, field: Env) -> Result<i64> {
        int(at(self.cx.block(self.env)?.fields, field as i64)?)
    }

    fn set(&mut self, field: Env, number: i64) -> Result<()> {
        Ok(self.cx.set_field(self.env, field as usize, Handle::int(number))?)
    }

    fn value(&self, field: Env) -> Result<Handle<'c>> {
        Ok(self.cx.field(self.env, field as usize)?)
    }

    fn stacked(&self, stack: Env, place: i64) -> Result<Handle<'c>> {
        Ok(self.cx.field(self.value(stack)?, place as usize)?)
    }

    fn put_on_top(&mut self, stack: Env, value: Handle<'_>) -> Result<()> {
        Ok(self.cx.set_field(self.value(stack)?, self.get(Env::Top)? as usize, value)?)
    }

    fn short(&self, table: Grammar, index: i64) -> Result<i64> {
        Shorts::of(self.cx.block(self.grammar)?, table as usize)?.get(index)
    }

    /// The entry of a sparse table, whose rows lie over each other and start where `rows` says.
    fn entry(&self, rows: Grammar, row: i64, column: i64) -> Result<Option<i64>> {
        let start = self.short(rows, row)?;
        let last = int(at(self.cx.block(self.grammar)?.fields, Grammar::LastEntry as i64)?)?;
        let place = start + column;
        let is_there = start != 0
            && (0..=last).contains(&place)
            && self.short(Grammar::Columns, place)? == column;
        is_there.then(|| self.short(Grammar::Entries, place)).transpose()
    }

    fn trace(&self, line: fmt::Arguments<'_>) {
        if self.traces {
            let _ = writeln!(io::stderr(), "{line}");
        }
    }

    fn resume(&mut self, reply: Reply, argument: Handle<'_>) -> Result<Option<Request>> {
        match reply {
            Reply::Start => {
                [Env::State, Env::Quiet].into_iter().try_for_each(|it| self.set(it, 0))?
            }
            Reply::Token => self.take_token(argument)?,
            Reply::RoomToShift => self.push_token()?,
            Reply::RoomToReduce => return Ok(Some(Request::Action)),
            Reply::Action => self.push_result(argument)?,
            Reply::Reported => return self.recover(),
        }
        Ok(None)
    }

    fn step(&mut self) -> Result<Option<Request>> {
        let (state, token, quiet) =
            (self.get(Env::State)?, self.get(Env::Token)?, self.get(Env::Quiet)?);
        if let rule @ 1.. = self.short(Grammar::DefaultRules, state)? {
            return self.reduce(rule).map(Some);
        }
        if token < 0 {
            return Ok(Some(Request::Token));
        }
        if let Some(next) = self.entry(Grammar::ShiftRows, state, token)? {
            self.set(Env::Token, NO_TOKEN)?;
            self.set(Env::Quiet, (quiet - 1).max(0))?;
            return self.shift(next, self.get(Env::Top)?);
        }
        match self.entry(Grammar::ReduceRows, state, token)? {
            Some(rule) => self.reduce(rule).map(Some),
            None if quiet > 0 => self.recover(),
            None => Ok(Some(Request::Report)),
        }
    }

    fn take_token(&mut self, token: Handle<'_>) -> Result<()> {
        let (numbers, names, index, value) = match self.cx.get(token).view() {
            View::Int(index) => {
                (Grammar::ConstantTokens, Grammar::ConstantNames, index as usize, None)
            }
            View::Block(block) => (
                Grammar::BlockTokens,
                Grammar::BlockNames,
                block.tag.0.into(),
                Some(self.cx.field(token, 0)?),
            ),
            _ => return Err(Fault::new("expected a token").into()),
        };
        let number = self.cx.field(self.cx.field(self.grammar, numbers as usize)?, index)?;
        self.set(Env::Token, self.cx.int(number)?)?;
        self.cx.set_field(self.env, Env::TokenValue as usize, value.unwrap_or(Handle::UNIT))?;
        if self.traces {
            let mut names =
                string(self.cx.block(self.grammar)?, names as usize)?.split(|&it| it == 0);
            let name = String::from_utf8_lossy(names.nth(index).unwrap_or(b"<unknown token>"));
            let value = value.map_or(String::new(), |value| match self.cx.get(value).view() {
                View::Int(number) => format!("({number})"),
                View::F64(number) => format!("({number})"),
                View::Bytes(text) => format!("({})", String::from_utf8_lossy(text)),
                _ => "(_)".into(),
            });
            self.trace(format_args!("State {}: read token {name}{value}", self.get(Env::State)?));
        }
        Ok(())
    }

    /// Enters `state` with the stack's top at `top`. False if the stacks have no such place yet.
    fn enter(&mut self, state: i64, top: i64) -> Result<bool> {
        self.set(Env::State, state)?;
        self.set(Env::Top, top)?;
        Ok(top < self.get(Env::Capacity)?)
    }

    fn shift(&mut self, next: i64, below: i64) -> Result<Option<Request>> {
        self.trace(format_args!("State {}: shift to state {next}", self.get(Env::State)?));
        if self.enter(next, below + 1)? {
            self.push_token().map(|()| None)
        } else {
            Ok(Some(Request::RoomToShift))
        }
    }

    fn push_token(&mut self) -> Result<()> {
        use Env::*;
        let columns =
            [(States, State), (Values, TokenValue), (Starts, TokenStart), (Ends, TokenEnd)];
        columns
            .into_iter()
            .try_for_each(|(stack, field)| self.put_on_top(stack, self.value(field)?))
    }

    fn reduce(&mut self, rule: i64) -> Result<Request> {
        self.trace(format_args!("State {}: reduce by rule {rule}", self.get(Env::State)?));
        let (top, length) = (self.get(Env::Top)?, self.short(Grammar::RuleLengths, rule)?);
        for (field, number) in [(Env::RuleTop, top), (Env::RuleLength, length), (Env::Rule, rule)] {
            self.set(field, number)?;
        }
        let uncovered = self.cx.int(self.stacked(Env::States, top - length)?)?;
        let symbol = self.short(Grammar::RuleSymbols, rule)?;
        let next = match self.entry(Grammar::GotoRows, symbol, uncovered)? {
            Some(next) => next,
            None => self.short(Grammar::DefaultGotos, symbol)?,
        };
        Ok(if self.enter(next, top - length + 1)? {
            Request::Action
        } else {
            Request::RoomToReduce
        })
    }

    /// The result starts where the rule's first symbol did. An empty rule starts where it ends.
    fn push_result(&mut self, result: Handle<'_>) -> Result<()> {
        let rule_top = self.get(Env::RuleTop)?;
        let end = self.stacked(Env::Ends, rule_top)?;
        if self.get(Env::Top)? > rule_top {
            self.put_on_top(Env::Starts, end)?;
        }
        self.put_on_top(Env::Ends, end)?;
        self.put_on_top(Env::States, self.value(Env::State)?)?;
        self.put_on_top(Env::Values, result)
    }

    /// Goes back to a state that can shift `error`. If that has just been done, it drops a token.
    fn recover(&mut self) -> Result<Option<Request>> {
        if self.get(Env::Quiet)? == QUIET_TOKENS {
            if self.get(Env::Token)? == END {
                return Ok(Some(Request::Fail));
            }
            self.trace(format_args!("Discarding last token read"));
            return self.set(Env::Token, NO_TOKEN).map(|()| None);
        }
        self.set(Env::Quiet, QUIET_TOKENS)?;
        let top = self.get(Env::Top)?;
        for place in (self.get(Env::Bottom)?.min(top)..=top).rev() {
            let state = self.cx.int(self.stacked(Env::States, place)?)?;
            if let Some(next) = self.entry(Grammar::ShiftRows, state, ERROR)? {
                self.trace(format_args!("Recovering in state {state}"));
                return self.shift(next, place);
            }
            self.trace(format_args!("Discarding state {state}"));
        }
        self.trace(format_args!("No more states to discard"));
        Ok(Some(Request::Fail))
    }
}
