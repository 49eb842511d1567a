//! Translates terms to Lambda.
//!
//! A term is wanted in one of three ways: as a *value*, which is never a thunk; *delayed*, with no
//! work done that could fail; or as a *condition*, which is the int 1 or 0.

mod calls;
mod groups;

use std::rc::Rc;

use midspan::descend;
use midspan::lambda::{
    Builder, Case, Elements, Expr, FunctionOptions, Layout, Mutability, Pattern, Prim, Tag, Var,
};
use rustc_hash::FxHashMap;

pub(crate) use calls::as_function;
pub(crate) use groups::{Chunk, Slots};

use crate::builtins::{Gives, MEMBER, operators};
use crate::syntax::{Binder, Form, Function, Term, Tree};
use crate::value::{FALSE, LIST, PATH, SET, TRUE, fits_an_int};
use crate::{State, print};

/// The most terms in a list or a set that is built at once, where a thunk would do.
const MAX_EAGER: usize = 16;

/// Where a variable's value is.
#[derive(Clone, Copy)]
enum Place {
    /// In a variable that may hold a thunk.
    Delayed(Var),
    Forced(Var),
    /// In a slot of a [frame](groups).
    Slot(Var, usize),
}

pub(crate) struct Lowering<'a> {
    builder: Builder,
    state: &'a State,
    tree: &'a Rc<Tree>,
    places: FxHashMap<Binder, Place>,
    /// In a chunk, the frame that holds all the outer variables.
    frame: Option<(Var, &'a Slots)>,
}

fn constant(b: &Builder, tag: Tag) -> Expr {
    b.constant_block(tag, [])
}

fn boolean(b: &Builder, condition: Expr) -> Expr {
    b.if_else(condition, constant(b, TRUE), constant(b, FALSE))
}

fn element(b: &Builder, block: Expr, index: Expr) -> Expr {
    b.prim(Prim::Get(Elements::Values, Mutability::Mutable), [block, index])
}

/// A block that is never shared with an equal one, since printing shows that.
fn unique(b: &Builder, tag: Tag, fields: impl IntoIterator<Item = Expr>) -> Expr {
    b.prim(Prim::MakeBlock(tag, Mutability::Mutable), fields)
}

/// Evaluates `value` once, for `body` to use as often as it likes.
fn hold(b: &Builder, value: Expr, body: impl FnOnce(Var) -> Expr) -> Expr {
    b.sharing([value], |[var]| body(var))
}

/// `found` of an attribute, which may be a thunk. If there is no such attribute or no set, `missing`.
fn attribute(
    b: &Builder,
    set: Var,
    symbol: Expr,
    found: impl FnOnce(Expr) -> Expr,
    missing: Expr,
) -> Expr {
    hold(b, b.find_field(SET, set, symbol), |index| {
        b.if_else(b.get(index), found(element(b, b.get(set), b.get(index))), missing)
    })
}

impl<'a> Lowering<'a> {
    pub(crate) fn new(builder: &Builder, state: &'a State, tree: &'a Rc<Tree>) -> Self {
        Self { builder: builder.clone(), state, tree, places: FxHashMap::default(), frame: None }
    }

    fn at(&self, term: Term) -> Builder {
        self.builder.at(self.tree.span(term))
    }

    fn place(&self, binder: Binder) -> Option<Place> {
        let in_frame =
            || self.frame.and_then(|(frame, slots)| Some(Place::Slot(frame, *slots.get(&binder)?)));
        self.places.get(&binder).copied().or_else(in_frame)
    }

    /// What a variable holds, which may be a thunk.
    fn read(&self, b: &Builder, binder: Binder) -> Expr {
        match self.place(binder).expect("a variable is bound before it is used") {
            Place::Delayed(var) | Place::Forced(var) => b.get(var),
            Place::Slot(frame, slot) => element(b, b.get(frame), b.int(slot as i64)),
        }
    }

    fn is_forced(&self, binder: Binder) -> bool {
        matches!(self.place(binder), Some(Place::Forced(_)))
    }

    fn force(&self, b: &Builder, binder: Binder) -> Expr {
        let contents = self.read(b, binder);
        if self.is_forced(binder) { contents } else { b.force(contents) }
    }

    /// Whether to evaluate `term` costs little, and cannot fail.
    fn is_cheap(&self, term: Term) -> bool {
        match &self.tree[term] {
            Form::List(items) if print::is_copied(items.terms.len()) => false,
            Form::List(items) | Form::Set(_, items) => items.extent.len() <= MAX_EAGER,
            Form::Var(binder) => self.is_forced(*binder),
            Form::Function(_) => true,
            _ => self.is_constant(term),
        }
    }

    fn is_constant(&self, term: Term) -> bool {
        use Form::*;
        matches!(self.tree[term], Int(_) | Float(_) | String(_) | Path(_) | Constant(_))
    }

    pub(crate) fn delay(&mut self, term: Term) -> Expr {
        let b = &self.at(term);
        match self.tree[term] {
            _ if self.is_cheap(term) => self.value(term),
            Form::Var(binder) => self.read(b, binder),
            Form::Formal(set, symbol, default) => {
                let default = default.map(|default| self.delay(default));
                self.formal(b, set, b.key(symbol), default, |found| found)
            }
            _ => b.speculative(self.value(term)),
        }
    }

    fn value(&mut self, term: Term) -> Expr {
        descend(|| self.compound(&self.at(term), term))
    }

    fn compound(&mut self, b: &Builder, term: Term) -> Expr {
        let tree = self.tree;
        match &tree[term] {
            &Form::Int(number) if fits_an_int(number) => b.int(number),
            &Form::Int(number) => b.boxed_i64(number),
            &Form::Float(number) => b.boxed_f64(number),
            Form::String(text) => b.bytes(text),
            Form::Path(text) => b.constant_block(PATH, [b.bytes(text)]),
            &Form::Constant(tag) => constant(b, tag),
            &Form::Var(binder) => self.force(b, binder),
            Form::With(symbol, sets) => {
                let undefined = calls::host(b, &operators::UNDEFINED, [b.key(*symbol)]);
                sets.iter().rfold(undefined, |outer, &set| {
                    hold(b, self.force(b, set), |set| {
                        let refusal = calls::host(b, &operators::EXPECT_SET, [b.get(set)]);
                        let outer = b.if_else(b.has_tag(SET, b.get(set)), outer, refusal);
                        attribute(b, set, b.key(*symbol), |found| b.force(found), outer)
                    })
                })
            }
            Form::Builtin(builtin) => calls::host(b, &MEMBER, [b.bytes(builtin.name)]),
            Form::Call(builtin, args) if builtin.gives == Gives::Truth => {
                boolean(b, self.call(b, builtin, args))
            }
            Form::Call(builtin, args) => self.call(b, builtin, args),
            Form::Apply(callee, args) => {
                let callee = self.value(*callee);
                args.chunks(calls::MAX_ARGUMENTS).fold(callee, |callee, args| {
                    b.apply(callee, args.iter().map(|&arg| self.delay(arg)).collect::<Vec<_>>())
                })
            }
            Form::Function(function) => self.function(b, function),
            &Form::Formal(set, symbol, default) => {
                let default = default.map(|default| self.value(default));
                self.formal(b, set, b.key(symbol), default, |found| b.force(found))
            }
            Form::Let(group, body) => self.let_in(b, group, |this| this.value(*body)),
            &Form::If(condition, then, otherwise) => {
                self.branch(b, condition, [then, otherwise], Self::value)
            }
            Form::List(items) => self.list(b, items),
            Form::Parts(parts) => {
                b.block(LIST, parts.iter().map(|&it| self.value(it)).collect::<Vec<_>>())
            }
            Form::Set(shape, values) => self.set(b, shape, values),
            Form::Lookup(set, path, default) => {
                let (found, default) =
                    (|set, index| b.force(element(b, set, index)), self.value(*default));
                self.walk(b, *set, path, found, default)
            }
            Form::Has(..) => boolean(b, self.condition(term)),
        }
    }

    fn condition(&mut self, term: Term) -> Expr {
        let (b, tree) = (&self.at(term), self.tree);
        descend(|| match &tree[term] {
            &Form::Constant(tag @ (TRUE | FALSE)) => b.int((tag == TRUE).into()),
            &Form::If(condition, then, otherwise) => {
                self.branch(b, condition, [then, otherwise], Self::condition)
            }
            Form::Call(builtin, args) if builtin.gives == Gives::Truth => {
                self.call(b, builtin, args)
            }
            Form::Has(set, path) => self.walk(b, *set, path, |_, _| b.int(1), b.int(0)),
            _ => hold(b, self.value(term), |value| {
                let cases = [(FALSE, 0), (TRUE, 1)]
                    .map(|(tag, int)| Case::new([Pattern::tag(tag)], b.int(int)));
                b.switch(
                    b.get(value),
                    cases,
                    Some(calls::host(b, &operators::TRUTH, [b.get(value)])),
                )
            }),
        })
    }

    /// An `if`. The variables that its condition forces first stay forced in its branches.
    fn branch(
        &mut self,
        b: &Builder,
        condition: Term,
        arms: [Term; 2],
        lower: fn(&mut Self, Term) -> Expr,
    ) -> Expr {
        let mut hoisted = Vec::new();
        for (binder, term) in self.forced_first(condition) {
            if !self.is_forced(binder) {
                let (var, value) = (b.temporary(Layout::VALUE), self.value(term));
                hoisted.push((binder, self.places.insert(binder, Place::Forced(var)), var, value));
            }
        }
        let whole =
            b.if_else(self.condition(condition), lower(self, arms[0]), lower(self, arms[1]));
        hoisted.into_iter().rfold(whole, |body, (binder, outer, var, value)| {
            match outer {
                Some(outer) => self.places.insert(binder, outer),
                None => self.places.remove(&binder),
            };
            b.let_in(var, value, body)
        })
    }

    /// The variables that `term` forces before it does anything else, each with its use.
    fn forced_first(&self, mut term: Term) -> Vec<(Binder, Term)> {
        const MAX_DEPTH: usize = 8;
        let variable = |term| {
            if let Form::Var(binder) = self.tree[term] { Some((binder, term)) } else { None }
        };
        for _ in 0..MAX_DEPTH {
            term = match &self.tree[term] {
                Form::If(first, ..) | Form::Has(first, _) | Form::Lookup(first, ..) => *first,
                Form::Call(builtin, args)
                    if let [first, rest @ ..] = &args[..]
                        && builtin.is_strict(0) =>
                {
                    if variable(*first).is_some() || self.is_constant(*first) {
                        let second = rest.first().filter(|_| builtin.is_strict(1));
                        return [first]
                            .into_iter()
                            .chain(second)
                            .filter_map(|&it| variable(it))
                            .collect();
                    }
                    *first
                }
                _ => break,
            };
        }
        variable(term).into_iter().collect()
    }

    fn function(&mut self, b: &Builder, function: &Function) -> Expr {
        let name = function.name.map(|name| self.state.symbols.borrow().show(name));
        let options = name.into_iter().fold(FunctionOptions::new(), FunctionOptions::name);
        let params: Vec<_> = function.params.iter().map(|_| b.temporary(Layout::VALUE)).collect();
        let Some(formals) = function.formals else {
            self.places.extend(
                function.params.iter().copied().zip(params.iter().copied().map(Place::Delayed)),
            );
            return b.function_with(options, params, self.value(function.body));
        };
        let body = hold(b, b.force(b.get(params[0])), |set| {
            self.places.insert(function.params[0], Place::Forced(set));
            let check =
                calls::host(b, &operators::CHECK_FORMALS, [b.get(set), b.int(formals.0 as i64)]);
            b.seq(check, self.value(function.body))
        });
        b.function_with(options, params, body)
    }

    /// `found` of an attribute of a function's argument, or else `default`.
    fn formal(
        &self,
        b: &Builder,
        set: Binder,
        symbol: Expr,
        default: Option<Expr>,
        found: impl FnOnce(Expr) -> Expr,
    ) -> Expr {
        hold(b, self.read(b, set), |set| match default {
            Some(default) => attribute(b, set, symbol, found, default),
            None => found(element(
                b,
                b.get(set),
                b.prim(Prim::FindKey, [b.field(b.get(set), 0), symbol]),
            )),
        })
    }

    /// Follows `path` from `set`, and gives `found` of the last set and the index in it, or else `missing`.
    fn walk(
        &mut self,
        b: &Builder,
        set: Term,
        path: &[Term],
        found: impl FnOnce(Expr, Expr) -> Expr,
        missing: Expr,
    ) -> Expr {
        let (label, mut next, mut steps) = (b.label(), self.value(set), Vec::new());
        let mut last = None;
        for &step in path {
            let [set, index] = [(); 2].map(|()| b.temporary(Layout::VALUE));
            let search = b.find_field(SET, set, self.value(step));
            steps.push((
                set,
                std::mem::replace(&mut next, b.force(element(b, b.get(set), b.get(index)))),
                index,
                search,
            ));
            last = Some((set, index));
        }
        let (set, index) = last.expect("a path has a step");
        let body = steps.into_iter().rfold(
            found(b.get(set), b.get(index)),
            |rest, (set, value, index, search)| {
                b.let_in(
                    set,
                    value,
                    b.let_in(index, search, b.if_else(b.get(index), rest, b.exit(label, []))),
                )
            },
        );
        b.catch(body, [midspan::lambda::Handler::new(label, [], missing)])
    }
}
