//! Checks the binding and use of variables.

use midspan_base::{Layout, Mutability, Prim};

use super::{Checked, Checker, Position, Refusal, Role, Scope, Subject};
use crate::{Expr, Form, Place, Var, VarInfo};

fn subject(info: &VarInfo) -> Subject {
    Subject::variable(info.name.as_deref())
}

impl<'a> Checker<'a> {
    fn info(&self, var: Var) -> Checked<&'a VarInfo> {
        self.unit.tables.vars.get(var).ok_or_else(|| self.refuse(Refusal::Foreign("a variable")))
    }

    /// The declaration of `var`, whose layout is then safe to walk.
    pub(super) fn declaration(&self, var: Var) -> Checked<&'a VarInfo> {
        let info = self.info(var)?;
        self.within_limits(&info.layout, info.span).map(|()| info)
    }

    /// Brings `var` into scope until the current expression ends.
    fn bind(&mut self, var: Var, info: &VarInfo) -> Checked {
        if !matches!(self.vars[var], Scope::NotYet) {
            return Err(self.refuse_at(Refusal::BoundTwice(subject(info)), info.span));
        }
        self.vars[var] = Scope::Inside(self.nesting);
        self.bound.push(var);
        Ok(())
    }

    pub(super) fn bind_immutable(&mut self, var: Var) -> Checked<&'a VarInfo> {
        let info = self.declaration(var)?;
        if info.mutability == Mutability::Mutable {
            return Err(self.refuse_at(Refusal::MutableOutsideLet(subject(info)), info.span));
        }
        self.bind(var, info).map(|()| info)
    }

    /// Binds an immutable that must be a value, being `part` of the current expression.
    pub(super) fn bind_value(&mut self, var: Var, part: &'static str) -> Checked {
        let info = self.bind_immutable(var)?;
        if info.layout.agrees_with(&Layout::VALUE) {
            return Ok(());
        }
        let (role, found) = (Role::Part(part), info.layout.clone());
        Err(self.refuse_at(Refusal::Mismatch { role, expected: Layout::VALUE, found }, info.span))
    }

    /// Ends the scope of all but the `keep` outermost variables.
    pub(super) fn unbind(&mut self, keep: usize) {
        for &var in &self.bound[keep..] {
            self.vars[var] = Scope::Past;
        }
        self.bound.truncate(keep);
    }

    /// Checks that `var` may be read or assigned here.
    pub(super) fn mention(&self, var: Var) -> Checked<&'a VarInfo> {
        let info = self.info(var)?;
        let refusal = match self.vars[var] {
            Scope::Inside(_) if info.mutability == Mutability::Immutable => return Ok(info),
            Scope::Inside(nesting) if nesting == self.nesting => return Ok(info),
            Scope::Inside(_) => Refusal::CapturedMutable(subject(info)),
            Scope::NotYet | Scope::Past => Refusal::Unbound(subject(info)),
        };
        Err(self.refuse_with(refusal, info.span, "declared here"))
    }

    pub(super) fn let_in(&mut self, var: Var, value: Expr) -> Checked {
        let info = self.declaration(var)?;
        self.expect(value, &info.layout, || Role::Contents(subject(info)))?;
        self.bind(var, info)
    }

    pub(super) fn assign(&mut self, var: Var, value: Expr) -> Checked {
        let info = self.mention(var)?;
        if info.mutability == Mutability::Immutable {
            return Err(self.refuse_with(
                Refusal::Immutable(subject(info)),
                info.span,
                "declared here",
            ));
        }
        self.expect(value, &info.layout, || Role::Contents(subject(info)))
    }

    pub(super) fn let_rec(&mut self, bindings: &[(Var, Expr)]) -> Checked {
        for &(var, _) in bindings {
            self.bind_value(var, "a variable of `letrec`")?;
        }
        let mut place = None;
        for &(_, value) in bindings {
            let node = self.node(value)?;
            match &node.form {
                Form::Function(function) => {
                    if *place.get_or_insert(function.place) != function.place {
                        return Err(self.refuse_at(Refusal::MixedPlaces, node.span));
                    }
                }
                Form::Lazy(..) | Form::Prim(Prim::MakeBlock(..), _, Place::Heap) => {}
                _ => return Err(self.refuse_at(Refusal::RecursiveValue, node.span)),
            }
            self.infer(value, Position::Inner)?;
        }
        Ok(())
    }
}
