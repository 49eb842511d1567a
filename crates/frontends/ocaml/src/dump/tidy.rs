//! Simplifies a dump that has source locations.
//!
//! `ocamlc` prints locations only under `-g`, and then keeps every variable for its debugger. This pass
//! does the three rewrites that it has left out, and that Midspan's optimiser cannot make up for:
//!
//! - A local function whose calls all return to one place becomes a handler.
//! - A `ref` that is only read and written, and that no function captures, becomes a mutable variable.
//! - A pattern's variable that is used once is loaded where it is used.
//!
//! A `let` is visited from its body backwards, so all the uses of a variable are known at its binding.

use midspan::descend;
use midspan::host::Effects;
use midspan::lambda::{Inline, Mutability, Prim, Tag};

use super::{
    Action, Binder, Binding, Catch, Dump, ExitNumber, Form, Ident, IdentInfo, Primitive, Term,
    TermId,
};

/// Where a term is.
#[derive(Clone, Copy)]
struct Place {
    /// The outermost term whose result is this term's.
    tail_of: TermId,
    /// How many functions enclose it.
    functions: u32,
    /// How many functions and loops do.
    repeats: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// The operand of a load of this field.
    Loaded(u32),
    /// The block of a store into its first field.
    Stored,
    /// The callee of a call with this many arguments.
    Called(usize),
    Other,
}

#[derive(Clone, Copy)]
struct Use {
    /// The term that the variable is an operand of, and the variable's own.
    parent: TermId,
    variable: TermId,
    role: Role,
    /// That of the parent.
    place: Place,
}

struct Tidy<'d, 'a> {
    dump: &'d mut Dump<'a>,
    uses: Vec<Vec<Use>>,
    is_parameter: Vec<bool>,
    /// `ocamlc` numbers its handlers from 0 up, so ours go down.
    last_exit: ExitNumber,
}

impl<'a> Dump<'a> {
    pub(super) fn tidy(&mut self) {
        let (count, body) = (self.idents.len(), self.body);
        let (uses, is_parameter) = (vec![Vec::new(); count], vec![false; count]);
        let mut tidy = Tidy { dump: self, uses, is_parameter, last_exit: ExitNumber(0) };
        tidy.visit(body, Place { tail_of: body, functions: 0, repeats: 0 });
        self.settle(body);
    }

    fn form(&mut self, term: TermId) -> &mut Form<'a> {
        &mut self.terms[term.0 as usize].form
    }

    /// Takes the form out of `term`.
    fn take(&mut self, term: TermId) -> Form<'a> {
        std::mem::replace(self.form(term), Form::Constant(super::Constant::Int(0)))
    }

    /// A new term at the place of `like`. Its effects are yet to be settled.
    fn push(&mut self, form: Form<'a>, like: TermId) -> TermId {
        self.terms.push(Term { form, span: self[like].span, effects: Effects::Writes });
        TermId(self.terms.len() as u32 - 1)
    }

    /// Drops each `let` that binds nothing, joins a function to the one that it returns at once, and
    /// works out the effects again.
    fn settle(&mut self, term: TermId) {
        let mut form = self.take(term);
        descend(|| form.for_each_child(|child| self.settle(child)));
        match &mut form {
            Form::Let(bindings, body) if bindings.is_empty() => {
                return self.terms.swap(term.0 as usize, body.0 as usize);
            }
            Form::Function(outer) if !outer.tupled => {
                if let Form::Function(inner) = &self[outer.body].form
                    && !inner.tupled
                {
                    outer.params = [&outer.params[..], &inner.params].concat().into();
                    (outer.result, outer.body) = (inner.result, inner.body);
                }
            }
            _ => {}
        }
        let effects = self.effects(&form);
        self.terms[term.0 as usize] = Term { form, effects, span: self[term].span };
    }
}

impl Tidy<'_, '_> {
    fn operand(&mut self, term: TermId, place: Place) {
        self.visit(term, Place { tail_of: term, ..place });
    }

    fn visit(&mut self, term: TermId, place: Place) {
        if let Form::Var(ident) = self.dump[term].form {
            let it = Use { parent: term, variable: term, role: Role::Other, place };
            return self.uses[ident.index()].push(it);
        }
        let mut form = self.dump.take(term);
        descend(|| self.visit_form(term, &mut form, place));
        *self.dump.form(term) = form;
    }

    fn visit_form(&mut self, term: TermId, form: &mut Form<'_>, place: Place) {
        let repeated = Place { repeats: place.repeats + 1, ..place };
        match form {
            Form::Let(bindings, body) => {
                self.visit(*body, place);
                let mut kept = std::mem::take(bindings).into_vec();
                kept.reverse();
                kept.retain_mut(|(binder, value)| self.binding(binder, value, *body, place));
                kept.reverse();
                *bindings = kept.into();
            }
            Form::Function(function) => {
                function.params.iter().for_each(|it| self.is_parameter[it.ident.index()] = true);
                self.operand(function.body, Place { functions: place.functions + 1, ..repeated });
                function.params.iter().for_each(|it| self.uses[it.ident.index()].clear());
            }
            Form::Apply(operands, _) => {
                self.operands(term, operands, Role::Called(operands.len() - 1), place);
            }
            Form::Primitive(primitive, operands) => {
                let role = match primitive.action {
                    Action::Prim(Prim::Field(index, _)) => Role::Loaded(index),
                    Action::Prim(Prim::SetField(0)) | Action::OffsetRef(_) => Role::Stored,
                    _ => Role::Other,
                };
                self.operands(term, operands, role, place);
            }
            Form::While(condition, body) => {
                [*condition, *body].into_iter().for_each(|it| self.operand(it, repeated));
            }
            Form::For(it) => {
                [it.from, it.to].into_iter().for_each(|bound| self.operand(bound, place));
                self.operand(it.body, repeated);
            }
            _ => {
                let operands = form.operand_count();
                let mut seen = 0..;
                form.for_each_child(|child| match seen.next() < Some(operands) {
                    true => self.operand(child, place),
                    false => self.visit(child, place),
                });
            }
        }
    }

    /// Visits the operands of `parent`, of which the first has `role`.
    fn operands(&mut self, parent: TermId, operands: &[TermId], role: Role, place: Place) {
        for (index, &variable) in operands.iter().enumerate() {
            match self.dump[variable].form {
                Form::Var(ident) if index == 0 => {
                    self.uses[ident.index()].push(Use { parent, variable, role, place });
                }
                _ => self.operand(variable, place),
            }
        }
    }

    /// Rewrites a binding if it can, and visits its value. False if the binding has gone.
    fn binding(
        &mut self,
        binder: &mut Binder,
        value: &mut TermId,
        body: TermId,
        place: Place,
    ) -> bool {
        let uses = std::mem::take(&mut self.uses[binder.ident.index()]);
        let is_local = uses.iter().all(|it| it.place.functions == place.functions);
        match (self.dump.idents[binder.ident.index()].binding, &uses[..]) {
            (Binding::Alias, [only])
                if only.place.repeats == place.repeats && !self.unpacks(*value) =>
            {
                *self.dump.form(only.variable) = self.dump.take(*value);
                self.operand(only.variable, place);
                return false;
            }
            (Binding::Plain, _) if is_local => {
                if self.make_handler(*value, &uses, body, place) {
                    return false;
                }
                self.make_variable(binder, value, &uses);
            }
            _ => {}
        }
        self.operand(*value, place);
        true
    }

    /// Whether `value` loads a part of a parameter that is only taken apart. Such loads stay at the
    /// start of the function, so that the tuple can be freed as early as under `ocamlopt`.
    fn unpacks(&self, value: TermId) -> bool {
        let Form::Primitive(primitive, operands) = &self.dump[value].form else { return false };
        let (Action::Prim(Prim::Field(..)), [block]) = (primitive.action, &operands[..]) else {
            return false;
        };
        let Form::Var(block) = self.dump[*block].form else { return false };
        // A test of the parameter would be its first use, and a use of it whole one of its last.
        let uses = &self.uses[block.index()];
        let mut seen = uses.first().into_iter().chain(uses.iter().rev().take(32));
        self.is_parameter[block.index()] && seen.all(|it| matches!(it.role, Role::Loaded(_)))
    }

    /// Turns the function `value` into a handler, if `uses` are calls that all return to one place.
    fn make_handler(&mut self, value: TermId, uses: &[Use], body: TermId, place: Place) -> bool {
        let (Form::Function(function), Some(first)) = (&self.dump[value].form, uses.first()) else {
            return false;
        };
        let call = (Role::Called(function.params.len()), first.place.tail_of);
        if function.tupled
            || function.inline != Inline::Auto
            || uses.iter().any(|it| (it.role, it.place.tail_of) != call)
        {
            return false;
        }
        let (params, handler) = (function.params.clone(), function.body);
        self.last_exit.0 -= 1;
        let number = self.last_exit;
        for call in uses {
            let Form::Apply(operands, _) = self.dump.take(call.parent) else {
                unreachable!("it is a call")
            };
            *self.dump.form(call.parent) = Form::Exit(number, operands[1..].into());
        }
        // The function is in scope only from the body of its `let` on.
        let around = if call.1 == place.tail_of { body } else { call.1 };
        let inside = self.dump.take(around);
        let body = self.dump.push(inside, around);
        *self.dump.form(around) = Form::Catch(Box::new(Catch { body, number, params, handler }));
        self.visit(handler, first.place);
        true
    }

    /// Turns a binding of a new `ref` into a mutable variable, if `uses` only read and write it.
    fn make_variable(&mut self, binder: &mut Binder, value: &mut TermId, uses: &[Use]) {
        const REF: Prim = Prim::MakeBlock(Tag(0), Mutability::Mutable);
        let Form::Primitive(primitive, operands) = &self.dump[*value].form else { return };
        let (Action::Prim(REF), Some(hint), &[first]) =
            (primitive.action, primitive.contents, &operands[..])
        else {
            return;
        };
        if !uses.iter().all(|it| matches!(it.role, Role::Loaded(0) | Role::Stored)) {
            return;
        }
        // Another copy of this binding may stay a `ref`, so the variable gets a name of its own.
        let (name, ident) = (self.dump.name(binder.ident), Ident(self.dump.idents.len() as u32));
        self.dump.idents.push(IdentInfo { name, binding: Binding::Mutable });
        (*binder, *value) = (Binder { ident, hint, ..*binder }, first);
        for it in uses {
            let Form::Primitive(primitive, operands) = self.dump.take(it.parent) else {
                unreachable!("it is a load or a store")
            };
            *self.dump.form(it.variable) = Form::Var(ident);
            *self.dump.form(it.parent) = match (primitive.action, &operands[..]) {
                (Action::OffsetRef(step), _) => {
                    let sum =
                        Form::Primitive(Primitive::on_values(Action::Offset(step), 1), operands);
                    Form::Assign(ident, self.dump.push(sum, it.parent))
                }
                (_, &[_, stored]) => Form::Assign(ident, stored),
                _ => Form::Var(ident),
            };
        }
    }
}
