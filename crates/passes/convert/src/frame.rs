//! Mutables that live in the frame, because passing them from join to join would cost too much.
//!
//! The survey chooses these mutables. Each of their words is a frame variable, which is read and
//! written in place.

use midspan_env::Value;
use midspan_flambda::{Op, Origin, Simple, VarInfo};
use midspan_lambda::Var;

use crate::Converter;
use crate::emit::VALUE;

impl Converter<'_> {
    /// Gives `var` its place in the frame, with `value` in it.
    pub(crate) fn declare_in_frame(&mut self, var: Var, value: &Value) {
        let (name, mut words) = (self.env.user_name(var, self.program), value.words().into_iter());
        let variables = Value::of_layout(&self.unit[var].layout, &mut |kind, hint| {
            let word = words.next().expect("a value has the layout of its variable");
            self.emit(Op::Variable(kind), &[word], VarInfo { kind, hint, name }, Origin::NONE)
        });
        self.frame.variables.insert(var, variables);
    }

    /// The component of `var` at `path`, as it is now.
    pub(crate) fn read_frame(&mut self, var: Var, path: &[u32]) -> Option<Value> {
        let variables = self.frame.variables[&var].project(path).cloned();
        Some(self.checked(variables)?.map(&mut |variable| {
            let info = self.function()[variable];
            Simple::Var(self.emit(Op::Read(info.kind), &[variable.into()], info, Origin::NONE))
        }))
    }

    pub(crate) fn write_frame(&mut self, var: Var, value: &Value) {
        let mut words = value.words().into_iter();
        self.frame.variables[&var].clone().for_each(&mut |variable| {
            let word = words.next().expect("a value has the layout of its variable");
            self.emit(Op::Write, &[variable.into(), word], VALUE, Origin::NONE);
        });
    }
}
