//! Moves the loads from a tuple or record pattern parameter to the start of its function.
//!
//! `ocamlc` turns `fun (a, b) -> f a + b` into `fun param -> f (field 0 param) + (field 1 param)`.
//! That keeps the pair alive during the call of `f`, and `a` with it. `ocamlopt` passes the parts
//! instead. Loading both fields first lets the pair be freed just as early.
//!
//! Moving a load is correct only if it comes from a pattern. The dump of
//! `fun param -> f (); param.count` looks the same, but there `f` may change the field. So this
//! pass runs only if the source has no variable of its own called `param`.

use std::collections::BTreeMap;

use midspan::host::Effects;
use midspan::lambda::{Hint, Prim};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Action, Binder, Binding, Dump, Form, Ident, IdentInfo, Term, TermId};

/// What `ocamlc` calls a parameter that is a pattern.
pub(super) const PARAMETER: &str = "param";
/// What it calls an exception's constructor, while it tests that against several cases.
const CONSTRUCTOR: &str = "tag";

/// The loads of each field of one parameter.
type Loads = BTreeMap<u32, Vec<TermId>>;

impl<'a> Dump<'a> {
    /// Loads at a function's start the fields of each pattern that is only ever taken apart.
    pub(crate) fn unpack_patterns(&mut self) {
        let mut patterns = self.patterns();
        for function in (0..self.terms.len() as u32).map(TermId) {
            let Form::Function(source) = &self[function].form else { continue };
            let (params, body) = (source.params.iter(), source.body);
            let fields: Vec<_> =
                params.filter_map(|it| patterns.remove(&it.ident)).flatten().collect();
            if fields.is_empty() {
                continue;
            }
            let bindings = fields.into_iter().map(|(_, loads)| self.name_field(&loads)).collect();
            let (span, effects) = (self[body].span, self[body].effects.max(Effects::Reads));
            let unpacked = self.push(Term { form: Form::Let(bindings, body), span, effects });
            if let Form::Function(source) = &mut self.terms[function.0 as usize].form {
                source.body = unpacked;
            }
        }
    }

    /// Replaces `loads` by a new variable, and gives its binding.
    fn name_field(&mut self, loads: &[TermId]) -> (Binder, TermId) {
        self.idents.push(IdentInfo { name: "*field*", binding: Binding::Plain });
        let (ident, span) = (Ident(self.idents.len() as u32 - 1), self[loads[0]].span);
        let replace = |load: &TermId| {
            let variable = Term { form: Form::Var(ident), span, effects: Effects::Pure };
            std::mem::replace(&mut self.terms[load.0 as usize], variable)
        };
        let load = loads.iter().map(replace).reduce(|first, _| first).expect("there is a load");
        (Binder { ident, hint: Hint::Any, span }, self.push(load))
    }

    fn push(&mut self, term: Term<'a>) -> TermId {
        self.terms.push(term);
        TermId(self.terms.len() as u32 - 1)
    }

    /// The parameters of one function each, whose every use loads a field that is sure to be there
    /// and does not change.
    fn patterns(&self) -> FxHashMap<Ident, Loads> {
        let mut patterns: FxHashMap<Ident, Loads> = FxHashMap::default();
        let mut other_uses = vec![0usize; self.idents.len()];
        let (mut bound, mut refused) = (FxHashSet::default(), Vec::new());
        let constructor_of = |term| self.load(term).filter(|&(_, index)| index == 0);
        for id in (0..self.terms.len() as u32).map(TermId) {
            // A term comes after its operands.
            if let Some((param, index)) = self.load(id) {
                other_uses[param.index()] -= 1;
                patterns.entry(param).or_default().entry(index).or_default().push(id);
            }
            match &self[id].form {
                Form::Var(ident) => other_uses[ident.index()] += 1,
                // An exception has the fields of a case only once its constructor has been compared.
                Form::Primitive(test, operands)
                    if matches!(test.action, Action::Prim(Prim::Same)) =>
                {
                    refused.extend(constructor_of(operands[0]).map(|(param, _)| param));
                }
                Form::Let(bindings, _) => {
                    for &(Binder { ident, .. }, value) in bindings {
                        let is_mutable = self.idents[ident.index()].binding == Binding::Unmoved;
                        let load = self.load(value).filter(|_| is_mutable);
                        let test =
                            constructor_of(value).filter(|_| self.name(ident) == CONSTRUCTOR);
                        refused.extend(load.or(test).map(|(param, _)| param));
                    }
                }
                Form::Function(function) => {
                    let params = function.params.iter().map(|param| param.ident);
                    refused.extend(params.filter(|&param| !bound.insert(param)));
                }
                _ => {}
            }
        }
        refused.iter().for_each(|param| drop(patterns.remove(param)));
        patterns.retain(|param, _| other_uses[param.index()] == 0);
        patterns
    }

    /// The parameter and the index, if `term` loads a field of a pattern.
    fn load(&self, term: TermId) -> Option<(Ident, u32)> {
        let Form::Primitive(primitive, operands) = &self[term].form else { return None };
        let Action::Prim(Prim::Field(index, _)) = primitive.action else { return None };
        let Form::Var(param) = self[operands[0]].form else { return None };
        (self.name(param) == PARAMETER).then_some((param, index))
    }
}
