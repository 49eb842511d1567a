//! Variables, and the forms that bind them.

use midspan::lambda::{Builder, Expr, Literal, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::operand::{Operand, Rep};
use super::{Form, Translator};
use crate::error::{Problem, Result};
use crate::numeral::Number;
use crate::sexp::Sexp;

#[derive(Clone, Copy)]
enum Meaning {
    Var(Var, Rep),
    /// Stands in for the variable, so that no use has to box or unbox it.
    Literal(Literal),
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    visible: FxHashMap<&'a str, Meaning>,
    /// Each name that is bound, outermost first, with what it hides.
    trail: Vec<(&'a str, Option<Meaning>)>,
}

impl<'a> Scope<'a> {
    pub(super) fn get(&self, b: &Builder, name: &str) -> Option<Operand> {
        Some(match *self.visible.get(name)? {
            Meaning::Var(var, rep) => Operand::Computed(b.get(var), rep),
            Meaning::Literal(literal) => Operand::Number(Number::Fixed(literal)),
        })
    }

    fn bind(&mut self, name: &'a str, meaning: Meaning) {
        self.trail.push((name, self.visible.insert(name, meaning)));
    }

    fn declare(&mut self, b: &Builder, name: &'a str, rep: Rep) -> Var {
        let var = b.var(name, rep.layout());
        self.bind(name, Meaning::Var(var, rep));
        var
    }

    fn truncate(&mut self, depth: usize) {
        for (name, hidden) in self.trail.drain(depth..).rev() {
            match hidden {
                Some(meaning) => self.visible.insert(name, meaning),
                None => self.visible.remove(name),
            };
        }
    }
}

pub(super) enum Binding {
    Effect(Expr),
    Named(Var, Expr),
    Recursive(Vec<(Var, Expr)>),
}

/// `body` within `bindings`.
pub(super) fn wrap(b: &Builder, bindings: Vec<Binding>, body: Expr) -> Expr {
    bindings.into_iter().rfold(body, |body, binding| match binding {
        Binding::Effect(effect) => b.seq(effect, body),
        Binding::Named(var, value) => b.let_in(var, value, body),
        Binding::Recursive(group) => b.let_rec(group, body),
    })
}

impl<'a> Translator<'a> {
    fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.source.scope.trail.len();
        let result = translate(self);
        self.source.scope.truncate(depth);
        result
    }

    pub(super) fn lambda(&mut self, form: &Form<'a>) -> Result<Expr> {
        let [list, body] = form.operands()?;
        let params = list.list().filter(|params| !params.is_empty());
        let params = params.ok_or_else(|| list.expected("a list of one or more parameters"))?;
        self.scoped(|this| {
            let (mut vars, mut names) = (Vec::new(), FxHashSet::default());
            for param in params {
                let name = param.var().ok_or_else(|| param.expected("a `$variable`"))?;
                if !names.insert(name) {
                    return Err(Problem::RepeatedParameter(name.into()).at(param.span));
                }
                vars.push(this.source.scope.declare(&form.b.at(param.span), name, Rep::Value));
            }
            Ok(form.b.function(vars, this.value(body)?))
        })
    }

    pub(super) fn let_in(&mut self, form: &Form<'a>, wanted: Option<Rep>) -> Result<Operand> {
        let (body, bindings) =
            form.rest.split_last().ok_or_else(|| form.sexp.expected("bindings and a body"))?;
        self.scoped(|this| {
            let bindings = this.bindings(bindings)?;
            this.within(bindings, body, wanted)
        })
    }

    pub(super) fn seq(&mut self, form: &Form<'a>, wanted: Option<Rep>) -> Result<Operand> {
        let (last, effects) =
            form.rest.split_last().ok_or_else(|| form.sexp.expected("at least one expression"))?;
        let effects = effects.iter().map(|effect| self.effect(effect)).collect::<Result<_>>()?;
        self.within(effects, last, wanted)
    }

    fn within(
        &mut self,
        bindings: Vec<Binding>,
        body: &'a Sexp<'a>,
        wanted: Option<Rep>,
    ) -> Result<Operand> {
        let (b, body) = (self.builder.at(body.span), self.operand(body, wanted)?);
        let rep = wanted.unwrap_or(body.rep());
        Ok(Operand::Computed(wrap(&b, bindings, body.coerce(&b, rep)), rep))
    }

    /// Translates the bindings in order, and leaves their variables in scope.
    pub(super) fn bindings(&mut self, sexps: &'a [Sexp<'a>]) -> Result<Vec<Binding>> {
        let mut bindings = Vec::new();
        for sexp in sexps {
            bindings.extend(match (sexp.form(), named(sexp)) {
                (Some(("_", [effect])), _) => Some(self.effect(effect)?),
                (Some(("rec", [])), _) => None,
                (Some(("rec", group)), _) => Some(self.recursive(group)?),
                (_, Some((name, value))) => self.named(&self.builder.at(sexp.span), name, value)?,
                _ => return Err(sexp.expected("a binding: `($x EXP)`, `(_ EXP)` or `(rec ...)`")),
            });
        }
        Ok(bindings)
    }

    fn effect(&mut self, sexp: &'a Sexp<'a>) -> Result<Binding> {
        let operand = self.operand(sexp, None)?;
        let rep = operand.rep();
        Ok(Binding::Effect(operand.coerce(&self.builder.at(sexp.span), rep)))
    }

    fn named(&mut self, b: &Builder, name: &'a str, sexp: &'a Sexp<'a>) -> Result<Option<Binding>> {
        let value = self.operand(sexp, None)?;
        if let Operand::Number(Number::Fixed(literal)) = value {
            self.source.scope.bind(name, Meaning::Literal(literal));
            return Ok(None);
        }
        let rep = value.rep();
        Ok(Some(Binding::Named(self.source.scope.declare(b, name, rep), value.coerce(b, rep))))
    }

    fn recursive(&mut self, group: &'a [Sexp<'a>]) -> Result<Binding> {
        let mut members = Vec::new();
        for member in group {
            let (name, value) = named(member).ok_or_else(|| member.expected("`($x EXP)`"))?;
            if !matches!(value.form(), Some(("lambda" | "lazy", _))) {
                return Err(value.expected("a `lambda` or a `lazy` in a `rec`"));
            }
            let b = self.builder.at(member.span);
            members.push((self.source.scope.declare(&b, name, Rep::Value), value));
        }
        let members = members.into_iter().map(|(var, value)| Ok((var, self.value(value)?)));
        members.collect::<Result<_>>().map(Binding::Recursive)
    }
}

/// The parts of `($name value)`.
fn named<'a>(sexp: &'a Sexp<'a>) -> Option<(&'a str, &'a Sexp<'a>)> {
    let [name, value] = sexp.list()? else { return None };
    Some((name.var()?, value))
}
