//! Chooses the variables that hold their number unboxed.
//!
//! A mutable variable is always unboxed, as under `ocamlopt`. An immutable variable is unboxed if
//! nothing needs its box, or if the box would be newly allocated anyway and is needed at most once.
//! Unboxing an immutable variable then never adds an allocation, and physical equality cannot
//! detect it.

use midspan::descend;
use midspan::lambda::{Boxed, Hint};
use rustc_hash::FxHashMap;

use crate::dump::{Action, Binder, Bindings, Dump, ExitNumber, Form, Ident, Repr, TermId};

/// How each binder holds its value.
pub(super) struct Unboxing {
    /// The unboxed ones, by where they stand in the dump.
    binders: FxHashMap<usize, Boxed>,
}

impl Unboxing {
    pub(super) fn of(dump: &Dump<'_>) -> Self {
        let mut survey = Survey {
            dump,
            uses: vec![Uses::default(); dump.ident_count()],
            handlers: FxHashMap::default(),
            depth: 0,
            chosen: Self { binders: FxHashMap::default() },
        };
        survey.visit(dump.body, Repr::Value);
        survey.chosen
    }

    pub(super) fn repr(&self, binder: &Binder) -> Repr {
        self.binders.get(&binder.offset).map_or(Repr::Value, |&b| Repr::Unboxed(b))
    }
}

#[derive(Clone, Copy, Default)]
struct Uses {
    /// The [`Survey::depth`] of the binder.
    depth: u32,
    /// The number that the binder says it holds.
    number: Option<Boxed>,
    unboxed: bool,
    /// How often the box may be needed, up to 2.
    boxed: u8,
}

struct Survey<'d, 'a> {
    dump: &'d Dump<'a>,
    uses: Vec<Uses>,
    handlers: FxHashMap<ExitNumber, &'d [Binder]>,
    /// How many functions and loops enclose the term at hand.
    depth: u32,
    chosen: Unboxing,
}

impl<'d> Survey<'d, '_> {
    /// Notes the uses in `term`, whose result is wanted as `want`.
    fn visit(&mut self, term: TermId, want: Repr) {
        match &self.dump[term].form {
            Form::Var(ident) => self.note_use(*ident, want),
            Form::Constant(_) | Form::Global(_) | Form::Exception(_) => {}
            form => descend(|| self.visit_compound(form, want)),
        }
    }

    fn visit_compound(&mut self, form: &'d Form<'_>, want: Repr) {
        match form {
            Form::Var(_) | Form::Constant(_) | Form::Global(_) | Form::Exception(_) => {}
            Form::Apply(operands, _) | Form::Send(_, operands) => self.values(operands),
            Form::Primitive(primitive, operands) => {
                (0..).zip(operands).for_each(|(at, &term)| self.visit(term, primitive.takes(at)));
            }
            Form::Function(function) => self.repeated(&[function.body]),
            Form::Let(bindings, body) => self.bindings(bindings, *body, want),
            Form::LetRec(bindings, body) => {
                bindings.iter().for_each(|&(_, value)| self.visit(value, Repr::Value));
                self.visit(*body, want);
            }
            Form::Assign(ident, value) => {
                let number = self.uses[ident.index()].number;
                self.visit(*value, number.map_or(Repr::Value, Repr::Unboxed));
            }
            Form::Seq(effects, last) => {
                self.values(effects);
                self.visit(*last, want);
            }
            Form::If(condition, then, otherwise) => {
                self.visit(*condition, Repr::Value);
                self.visit(*then, want);
                self.visit(*otherwise, want);
            }
            Form::Switch(switch) => {
                self.visit(switch.scrutinee, Repr::Value);
                switch.arms().for_each(|arm| self.visit(arm, want));
            }
            Form::Catch(catch) => {
                catch.params.iter().for_each(|param| self.declare(param, None));
                self.visit(catch.handler, want);
                catch.params.iter().for_each(|param| self.choose(param, None));
                self.handlers.insert(catch.number, &catch.params);
                self.visit(catch.body, want);
            }
            Form::Exit(number, operands) => {
                let params = self.handlers.get(number).copied().unwrap_or_default();
                for (param, &operand) in params.iter().zip(operands) {
                    self.visit(operand, self.chosen.repr(param));
                }
            }
            Form::Try(body, _, handler) => {
                self.visit(*body, want);
                self.visit(*handler, want);
            }
            Form::While(condition, body) => self.repeated(&[*condition, *body]),
            Form::For(for_loop) => {
                self.values(&[for_loop.from, for_loop.to]);
                self.repeated(&[for_loop.body]);
            }
        }
    }

    /// Goes backwards, because how a value is wanted depends on how its variable is used.
    fn bindings(&mut self, bindings: &Bindings, body: TermId, want: Repr) {
        bindings.iter().for_each(|(binder, value)| self.declare(binder, Some(*value)));
        self.visit(body, want);
        for (binder, value) in bindings.iter().rev() {
            self.choose(binder, Some(*value));
            self.visit(*value, self.chosen.repr(binder));
        }
    }

    fn values(&mut self, terms: &[TermId]) {
        terms.iter().for_each(|&term| self.visit(term, Repr::Value));
    }

    fn repeated(&mut self, terms: &[TermId]) {
        self.depth += 1;
        self.values(terms);
        self.depth -= 1;
    }

    fn declare(&mut self, binder: &Binder, value: Option<TermId>) {
        let number = match (binder.hint, value.map(|value| &self.dump[value].form)) {
            (Hint::Boxed(boxed), _) => Some(boxed),
            _ if self.dump.is_mutable(binder.ident) => None,
            (_, Some(Form::Primitive(primitive, _))) => match primitive.gives {
                Repr::Unboxed(boxed) => Some(boxed),
                Repr::Value => None,
            },
            _ => None,
        };
        self.uses[binder.ident.index()] = Uses { depth: self.depth, number, ..Uses::default() };
    }

    fn note_use(&mut self, ident: Ident, want: Repr) {
        let uses = &mut self.uses[ident.index()];
        match want {
            Repr::Unboxed(_) => uses.unboxed = true,
            Repr::Value if uses.depth == self.depth && uses.boxed == 0 => uses.boxed = 1,
            Repr::Value => uses.boxed = 2,
        }
    }

    fn choose(&mut self, binder: &Binder, value: Option<TermId>) {
        let uses = self.uses[binder.ident.index()];
        let Some(number) = uses.number else { return };
        if self.dump.is_mutable(binder.ident)
            || (uses.boxed == 0 && uses.unboxed)
            || (uses.boxed <= 1 && value.is_some_and(|value| self.makes_a_box(value)))
        {
            self.chosen.binders.insert(binder.offset, number);
        }
    }

    /// Whether every result of `term` is a number that it has just computed.
    fn makes_a_box(&self, term: TermId) -> bool {
        descend(|| match &self.dump[term].form {
            Form::Primitive(primitive, _) => {
                primitive.gives != Repr::Value || matches!(primitive.action, Action::Raise)
            }
            Form::Var(ident) => {
                self.dump.is_mutable(*ident) && self.uses[ident.index()].number.is_some()
            }
            Form::Let(_, last) | Form::Seq(_, last) => self.makes_a_box(*last),
            Form::If(_, then, otherwise) => self.makes_a_box(*then) && self.makes_a_box(*otherwise),
            Form::Switch(switch) => switch.arms().all(|arm| self.makes_a_box(arm)),
            Form::Catch(catch) => self.makes_a_box(catch.body) && self.makes_a_box(catch.handler),
            Form::Exit(..) => true,
            _ => false,
        })
    }
}
