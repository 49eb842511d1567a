//! Translates `letrec`, which in OCaml can bind any expression whose result has a statically known
//! size.
//!
//! Bindings that are syntactically functions become a Midspan `let_rec`. Any other block or closure
//! gets a placeholder, which is allocated first and filled in once the real value exists. A binding
//! of unknown size cannot depend on itself, so it is evaluated before the rest, as in `ocamlc`.

use midspan::lambda::{Builder, Elements, Expr, Layout, Literal, Mutability, Prim, Tag, Var};
use rustc_hash::FxHashMap;

use super::operands::Prelude;
use super::{Lowering, Result};
use crate::dump::{Action, Binder, Bindings, Dump, Form, Record, Repr, TermId};

/// What a right-hand side gives.
#[derive(Clone, Copy)]
enum Outline {
    /// It is a function of this arity.
    Function(usize),
    /// It computes a function of this arity.
    Closure(usize),
    Record(Record),
    Unknown,
}

/// What stands for a value until it exists.
#[derive(Clone, Copy)]
enum StandIn {
    /// A record in this variable, into which the fields are copied.
    Record(Var, Record),
    /// A function that calls the one that is put in this cell.
    Relay(Var),
}

/// The bindings of a `letrec`, by how each gets its value.
#[derive(Default)]
struct Group<'d> {
    /// The functions that are written as such, with their arities.
    functions: Vec<(&'d Binder, TermId, usize)>,
    unknown: Vec<(&'d Binder, TermId)>,
    /// The values that have a stand-in.
    pending: Vec<(StandIn, TermId)>,
}

impl Lowering<'_, '_> {
    pub(super) fn let_rec(
        &mut self,
        b: &Builder,
        bindings: &Bindings,
        body: TermId,
        want: Repr,
    ) -> Result<Expr> {
        let mut stand_ins = Prelude::default();
        let Group { functions, unknown, pending } = self.classify(b, bindings, &mut stand_ins);
        let mut early = Prelude::default();
        let mut relays = Vec::new();
        if !unknown.is_empty() {
            // These come before the functions exist, and may still mention them under a `fun`.
            let names: Vec<_> = functions.iter().map(|(binder, ..)| self.bind(binder)).collect();
            self.evaluate_early(b, &mut stand_ins, &mut early, &unknown)?;
            for (index, (&(binder, _, arity), name)) in functions.iter().zip(names).enumerate() {
                if self.is_used(binder) {
                    relays.push((relay(b, &mut stand_ins, name, arity), index));
                }
            }
        }

        let vars: Vec<_> = functions.iter().map(|(binder, ..)| self.bind(binder)).collect();
        let closures = functions.iter().map(|&(_, function, _)| self.value(function));
        let closures = closures.collect::<Result<Vec<_>>>()?;
        let mut late = Prelude::default();
        for (stand_in, index) in relays {
            stand_in.complete(b, &mut late, b.get(vars[index]));
        }
        for (stand_in, value) in pending {
            stand_in.complete(b, &mut late, self.value(value)?);
        }
        let mut rest = late.before(b, self.term(body, want)?);
        if !vars.is_empty() {
            rest = b.let_rec(vars.into_iter().zip(closures), rest);
        }
        Ok(stand_ins.before(b, early.before(b, rest)))
    }

    /// Sorts `bindings`, and binds those that need one to a stand-in.
    fn classify<'d>(
        &mut self,
        b: &Builder,
        bindings: &'d Bindings,
        stand_ins: &mut Prelude,
    ) -> Group<'d> {
        let mut group = Group::default();
        for (binder, value) in bindings {
            match outline(self.dump, *value) {
                Outline::Function(arity) => group.functions.push((binder, *value, arity)),
                Outline::Unknown => group.unknown.push((binder, *value)),
                Outline::Closure(arity) => {
                    group.pending.push((relay(b, stand_ins, self.bind(binder), arity), *value));
                }
                Outline::Record(record) => {
                    let var = self.bind(binder);
                    stand_ins.bind(var, blank(b, record));
                    group.pending.push((StandIn::Record(var, record), *value));
                }
            }
        }
        group
    }

    /// Binds the values of unknown size. Until its turn, each is 0, which only dead code can see.
    fn evaluate_early(
        &mut self,
        b: &Builder,
        stand_ins: &mut Prelude,
        early: &mut Prelude,
        bindings: &[(&Binder, TermId)],
    ) -> Result<()> {
        let zero = b.temporary(Layout::VALUE);
        bindings.iter().for_each(|(binder, _)| self.rebind(binder.ident, zero, Repr::Value));
        let mut seen = false;
        for &(binder, value) in bindings {
            let value = self.value(value)?;
            seen |= self.is_used(binder);
            early.bind(self.bind(binder), value);
        }
        if seen {
            stand_ins.bind(zero, b.int(0));
        }
        Ok(())
    }

    fn is_used(&self, binder: &Binder) -> bool {
        self.scope[binder.ident.index()].is_some_and(|binding| binding.used)
    }
}

/// Follows `term` through its local bindings to what makes its result.
fn outline(dump: &Dump<'_>, mut term: TermId) -> Outline {
    let whole = term;
    let mut locals = FxHashMap::default();
    loop {
        term = match &dump[term].form {
            Form::Let(bindings, body) | Form::LetRec(bindings, body) => {
                let constant = bindings.iter().filter(|(bound, _)| !dump.is_mutable(bound.ident));
                locals.extend(constant.map(|(binder, value)| (binder.ident, *value)));
                *body
            }
            Form::Seq(_, last) => *last,
            // Taking it out ends a cycle of aliases.
            Form::Var(ident) => match locals.remove(ident) {
                Some(value) => value,
                None => return Outline::Unknown,
            },
            Form::Function(function) => {
                let arity = if function.tupled { 1 } else { function.params.len() };
                return if term == whole {
                    Outline::Function(arity)
                } else {
                    Outline::Closure(arity)
                };
            }
            Form::Primitive(primitive, operands) if !operands.is_empty() => {
                let size = operands.len() as u32;
                return Outline::Record(match primitive.action {
                    Action::Prim(Prim::MakeBlock(tag, _)) => Record::Block(tag, size),
                    Action::Prim(Prim::MakeFloats(_)) => Record::Floats(size),
                    Action::CopyRecord(record) => record,
                    _ => return Outline::Unknown,
                });
            }
            _ => return Outline::Unknown,
        };
    }
}

fn blank(b: &Builder, record: Record) -> Expr {
    let (make, zero, size) = match record {
        Record::Block(tag, size) => {
            (Prim::MakeBlock(tag, Mutability::Mutable), Literal::UNIT, size)
        }
        Record::Floats(size) => (Prim::MakeFloats(Mutability::Mutable), Literal::float(0.0), size),
    };
    b.prim(make, (0..size).map(|_| b.literal(zero)))
}

/// Binds `var` to a function that passes its arguments on to one that comes later.
fn relay(b: &Builder, prelude: &mut Prelude, var: Var, arity: usize) -> StandIn {
    let cell = prelude.hold(b, blank(b, Record::Block(Tag(0), 1)), Repr::Value);
    let params: Vec<_> = (0..arity).map(|_| b.temporary(Layout::VALUE)).collect();
    let callee = b.prim(Prim::Field(0, Mutability::Mutable), [b.get(cell)]);
    let call = b.apply(callee, params.iter().map(|&param| b.get(param)));
    prelude.bind(var, b.function(params, call));
    StandIn::Relay(cell)
}

impl StandIn {
    fn complete(self, b: &Builder, prelude: &mut Prelude, value: Expr) {
        let (var, record) = match self {
            Self::Relay(cell) => {
                return prelude.run(b.prim(Prim::SetField(0), [b.get(cell), value]));
            }
            Self::Record(var, record) => (var, record),
        };
        let real = prelude.hold(b, value, Repr::Value);
        let (Record::Block(_, size) | Record::Floats(size)) = record;
        for index in 0..size {
            let (from, to) = (b.get(real), b.get(var));
            prelude.run(if let Record::Block(..) = record {
                let field = b.prim(Prim::Field(index, Mutability::Mutable), [from]);
                b.prim(Prim::SetField(index), [to, field])
            } else {
                let at = || b.int(index.into());
                let field = b.prim(Prim::Get(Elements::Floats, Mutability::Mutable), [from, at()]);
                b.prim(Prim::Set(Elements::Floats), [to, at(), field])
            });
        }
    }
}
