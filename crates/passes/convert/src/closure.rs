//! Functions, lazies and `let rec`.
//!
//! When a function first uses a word of an outer function, its closure gets a slot for that word.
//! Once a group has been converted, the enclosing function reads the captured words to fill the
//! slots, which may add slots to its own closure. In a deep nest of large closures, the words are
//! passed in a shared environment instead: see `environment`.

use midspan_base::{Arity, Id, Layout, Mutability, Prim, Signature, Timing};
use midspan_env::{Meaning, Value};
use midspan_flambda::{
    Binding, Code, Cont, Function, Group, GroupInfo, Op, Origin, Sig, Simple, Simples, Static, Var,
    VarInfo,
};
use midspan_lambda::{self as lambda, Expr, Form, Place};
use smallvec::SmallVec;

use crate::Converter;
use crate::call::kinds;
use crate::captures::{Captures, Slot, Source};
use crate::emit::{Frame, VALUE};

/// A `Function` or `Lazy` form, and the variable by which its own group knows it.
type Member = (Option<lambda::Var>, Expr);

/// Making closures.
impl Converter<'_> {
    /// The closure of a lone function, or of the code of a lazy.
    pub(crate) fn closure(&mut self, expr: Expr) -> Simple {
        self.group(&[(None, expr)])[0]
    }

    pub(crate) fn thunk(&mut self, closure: Simple, timing: Timing, expr: Expr) -> Simple {
        let timing = if self.frame.is_filling { Timing::OnDemand } else { timing };
        let origin = self.origin(expr);
        self.emit(Op::MakeThunk(timing), &[closure], VALUE, origin).into()
    }

    pub(crate) fn let_rec(&mut self, bindings: &[(lambda::Var, Expr)]) -> Option<()> {
        let (mut functions, mut thunks, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
        for &(var, expr) in bindings {
            let empty = match self.unit[expr].form {
                Form::Lazy(..) => {
                    let thunk = self.thunk(Simple::UNIT, Timing::OnDemand, expr);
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
                let was_filling = std::mem::replace(&mut self.frame.is_filling, true);
                let field = self.word(field);
                self.frame.is_filling = was_filling;
                self.emit_prim(Prim::SetField(index), &[block, field?], origin);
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
        if captures.slots.is_empty() {
            let symbol = |&code| Simple::Symbol(self.program.statics.alloc(Static::Closure(code)));
            return codes.iter().map(symbol).collect();
        }

        let origin = self.program[codes[0]].origin;
        let kind = |slot: &Slot| match *slot {
            Slot::Word(source) => self.describe(source).0.kind,
            Slot::Environment(_) => VALUE.kind,
        };
        self.program[group].slots = captures.slots.iter().map(kind).collect();
        let is_local = |&(_, expr): &Member| match &self.unit[expr].form {
            Form::Function(function) => function.place == Place::Local,
            _ => false,
        };
        let place = if members.iter().all(is_local) { Place::Local } else { Place::Heap };
        let region = self.region_for(place);
        let cont = self.open();
        let (first, op) = (self.declare(cont, VALUE), Op::Closures(group));
        self.capture(&captures, Binding { var: first, op, args: Simples::new(), region, origin });
        self.frame.facts[first].code = Some(codes[0]);
        codes.iter().map(|&code| self.sibling(codes[0], first, code, origin)).collect()
    }

    /// Adds a function without its body, so that the whole group can call it directly.
    fn declare_member(&mut self, group: Group, (var, expr): Member) -> Code {
        let mut function = match &self.unit[expr].form {
            Form::Function(source) => {
                let name = source.name.as_ref().map(|name| self.program.name(name));
                let signature = self.function_signature(source);
                let is_exact = source.arity == Arity::Exact;
                Function { name, is_exact, inline: source.inline, ..Function::new(signature) }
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
            Form::Lazy(body, _) => {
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
        if function.arity == Arity::Rest {
            return self.program.signature(Signature::with_list(function.params.len() - 1));
        }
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

    pub(crate) fn read(&mut self, source: Source, origin: Origin) -> Simple {
        match source {
            _ if source.depth() < self.env.depth() => {
                let (info, code) = self.describe(source);
                let word = self.slot(Slot::Word(source), info, origin);
                self.frame.facts[word].code = code;
                word.into()
            }
            Source::Var(_, var) => var.into(),
            Source::Member(_, code) => {
                let closure = self.own_closure();
                self.sibling(self.frame.code, closure, code, origin)
            }
        }
    }

    /// The declaration of a word, and its code if it is a known closure.
    pub(crate) fn describe(&self, source: Source) -> (VarInfo, Option<Code>) {
        match source {
            Source::Var(depth, var) => {
                let owner = self.enclosing.get(depth.index()).unwrap_or(&self.frame);
                (self.program[owner.code][var], owner.facts[var].code)
            }
            Source::Member(_, code) => (VALUE, Some(code)),
        }
    }

    /// Loads a slot of the current function's closure, which gets that slot if it lacks it.
    pub(crate) fn slot(&mut self, slot: Slot, info: VarInfo, origin: Origin) -> Var {
        let index = self.frame.captures.slots.insert_full(slot).0;
        let index = u32::try_from(index).expect("each slot stands for a variable");
        let closure = self.own_closure();
        self.emit(Op::Slot(self.frame.code, index), &[closure.into()], info, origin)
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
