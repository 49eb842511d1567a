//! Functions, lazies and `let rec`.
//!
//! A word of an outer function gets a slot when it is first used. Once a group is done, the
//! function around it reads the captured words, which may give that function slots in its turn.

use indexmap::IndexSet;
use midspan_base::{Id, Layout, Mutability, Prim, Signature};
use midspan_env::{Depth, Meaning, Value};
use midspan_flambda::{
    Code, Cont, Function, Group, GroupInfo, Op, Origin, Sig, Simple, Simples, Static, Var,
};
use midspan_lambda::{self as lambda, Expr, Form, Place};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::Converter;
use crate::call::kinds;
use crate::emit::{Frame, VALUE};

/// A word that is not a constant, in the terms of the function that has it at hand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Var(Depth, Var),
    Member(Depth, Code),
}

/// What each slot of a group holds.
pub(crate) type Captures = IndexSet<Source, FxBuildHasher>;

/// A `Function` or `Lazy` form, and the variable by which its own group knows it.
type Member = (Option<lambda::Var>, Expr);

/// Making closures.
impl Converter<'_> {
    /// The closure of a lone function, or of the code of a lazy.
    pub(crate) fn closure(&mut self, expr: Expr) -> Simple {
        self.group(&[(None, expr)])[0]
    }

    pub(crate) fn thunk(&mut self, closure: Simple, expr: Expr) -> Simple {
        let origin = self.origin(expr);
        self.emit(Op::MakeThunk, &[closure], VALUE, origin).into()
    }

    pub(crate) fn let_rec(&mut self, bindings: &[(lambda::Var, Expr)]) -> Option<()> {
        let (mut functions, mut thunks, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
        for &(var, expr) in bindings {
            let empty = match self.unit[expr].form {
                Form::Lazy(_) => {
                    let thunk = self.thunk(Simple::UNIT, expr);
                    thunks.push((thunk, expr));
                    thunk
                }
                Form::Prim(Prim::MakeBlock(tag, _), ref fields, _) => {
                    let (zeros, origin) = (vec![Simple::UNIT; fields.len()], self.origin(expr));
                    let make = Prim::MakeBlock(tag, Mutability::Mutable);
                    let block = self.emit_prim(make, &zeros, origin);
                    blocks.push((block, fields, origin));
                    block
                }
                _ => {
                    functions.push((Some(var), expr));
                    continue;
                }
            };
            self.bind(var, Value::Word(empty))?;
        }
        if !functions.is_empty() {
            for (closure, (var, _)) in self.group(&functions).into_iter().zip(functions) {
                self.bind(var?, Value::Word(closure))?;
            }
        }
        for (thunk, expr) in thunks {
            let (closure, origin) = (self.closure(expr), self.origin(expr));
            self.emit(Op::InitThunk, &[thunk, closure], VALUE, origin);
        }
        for (block, fields, origin) in blocks {
            for (index, &field) in (0..).zip(fields) {
                let field = self.word(field)?;
                self.emit_prim(Prim::SetField(index), &[block, field], origin);
            }
        }
        Some(())
    }

    /// Converts one or more functions as a group, and gives their closures.
    fn group(&mut self, members: &[Member]) -> Simples {
        let group = self.program.groups.alloc(GroupInfo::default());
        let codes: SmallVec<[Code; 2]> =
            members.iter().map(|&member| self.declare_member(group, member)).collect();
        self.program[group].members = codes.to_vec();
        let mut captures = Captures::default();
        for (&code, &(_, expr)) in codes.iter().zip(members) {
            captures = self.define_member(code, expr, captures);
        }
        if captures.is_empty() {
            let symbol = |&code| Simple::Symbol(self.program.statics.alloc(Static::Closure(code)));
            return codes.iter().map(symbol).collect();
        }

        let origin = self.program[codes[0]].origin;
        let words: Simples = captures.iter().map(|&source| self.read(source, origin)).collect();
        self.program[group].slots = words.iter().map(|&word| self.kind(word)).collect();
        let is_local = |&(_, expr): &Member| match &self.unit[expr].form {
            Form::Function(function) => function.place == Place::Local,
            _ => false,
        };
        let place = if members.iter().all(is_local) { Place::Local } else { Place::Heap };
        let region = self.region_for(place);
        let first = self.emit_in(region, Op::Closures(group), words, VALUE, origin);
        self.frame.facts[first].code = Some(codes[0]);
        codes.iter().map(|&code| self.sibling(codes[0], first, code, origin)).collect()
    }

    /// Adds a function without its body, so that the whole group can call it directly.
    fn declare_member(&mut self, group: Group, (var, expr): Member) -> Code {
        let mut function = match &self.unit[expr].form {
            Form::Function(source) => {
                let name = source.name.as_ref().map(|name| self.program.name(name));
                let signature = self.function_signature(source);
                Function { name, inline: source.inline, ..Function::new(signature) }
            }
            _ => Function::new(self.uniform_signature(1)),
        };
        (function.group, function.origin) = (Some(group), self.origin(expr));
        let code = self.program.functions.alloc(function);
        if let Some(var) = var {
            let bound = self.env.bind_member(var, code);
            self.checked(bound);
        }
        code
    }

    /// Converts the body of a function, and adds to its group's captures.
    fn define_member(&mut self, code: Code, expr: Expr, captures: Captures) -> Captures {
        self.env.enter_function();
        let mut frame = Frame::new(code, self.env.target());
        frame.captures = captures;
        self.enclosing.push(std::mem::replace(&mut self.frame, frame));

        let closure = self.declare(Cont::ENTRY, VALUE);
        self.frame.facts[closure].code = Some(code);
        self.function().closure = Some(closure);
        match self.unit[expr].form {
            Form::Function(ref function) => {
                for &param in &function.params {
                    let words = self.params(Cont::ENTRY, &self.unit[param].layout);
                    self.bind(param, words);
                }
                self.body(function.body);
            }
            Form::Lazy(body) => {
                self.param(Cont::ENTRY, VALUE);
                self.body(body);
            }
            _ => unreachable!("the checker lets `let rec` bind only functions, lazies and blocks"),
        }

        self.env.leave_function();
        let outer = self.enclosing.pop().expect("the frame was pushed above");
        std::mem::replace(&mut self.frame, outer).captures
    }

    fn function_signature(&mut self, function: &lambda::Function) -> Sig {
        let params = function.params.iter().map(|&param| &self.unit[param].layout);
        if params.clone().chain([&function.result]).all(|l| matches!(l, Layout::Value(_))) {
            return self.uniform_signature(function.params.len());
        }
        self.program.signature(Signature::new(params.map(kinds), kinds(&function.result)))
    }
}

/// Reading through closures.
impl Converter<'_> {
    /// Brings what a variable stands for into the current function, for its use at `expr`.
    pub(crate) fn fetch(&mut self, meaning: Meaning, expr: Expr) -> Value {
        match meaning {
            Meaning::Member(depth, code) => {
                let origin = self.origin(expr);
                Value::Word(self.read(Source::Member(depth, code), origin))
            }
            Meaning::Value(depth, value) => value.map(&mut |word| {
                let Simple::Var(var) = word else { return word };
                let origin = self.origin(expr);
                self.read(Source::Var(depth, var), origin)
            }),
        }
    }

    fn read(&mut self, source: Source, origin: Origin) -> Simple {
        let (own, here) = (self.frame.code, self.env.depth());
        let (info, code) = match source {
            Source::Var(depth, var) if depth == here => return var.into(),
            Source::Member(depth, code) if depth == here => {
                let closure = self.own_closure();
                return self.sibling(own, closure, code, origin);
            }
            Source::Var(depth, var) => {
                let owner = &self.enclosing[depth.index()];
                (self.program[owner.code][var], owner.facts[var].code)
            }
            Source::Member(_, code) => (VALUE, Some(code)),
        };
        let slot = self.frame.captures.insert_full(source).0;
        let slot = u32::try_from(slot).expect("each slot stands for a variable");
        let closure = self.own_closure();
        let word = self.emit(Op::Slot(own, slot), &[closure.into()], info, origin);
        self.frame.facts[word].code = code;
        word.into()
    }

    /// The closure of `to`, from the closure of `from` in the same group.
    fn sibling(&mut self, from: Code, closure: Var, to: Code, origin: Origin) -> Simple {
        if from == to {
            return closure.into();
        }
        let sibling = self.emit(Op::Sibling(from, to), &[closure.into()], VALUE, origin);
        self.frame.facts[sibling].code = Some(to);
        sibling.into()
    }

    fn own_closure(&mut self) -> Var {
        self.function().closure.expect("only a function with a closure lies within another")
    }
}
