//! The children and the effects of each form.

use midspan::host::Effects;

use super::{Dump, Form, TermId};

impl Form<'_> {
    /// Visits the terms directly inside, with any that give the form's own result last.
    pub(super) fn for_each_child(&self, mut visit: impl FnMut(TermId)) {
        let mut all = |terms: &[TermId]| terms.iter().copied().for_each(&mut visit);
        match self {
            Self::Var(_) | Self::Constant(_) | Self::Global(_) | Self::Exception(_) => {}
            Self::Apply(terms, _) | Self::Send(_, terms) => all(terms),
            Self::Primitive(_, terms) | Self::Exit(_, terms) => all(terms),
            Self::Function(function) => all(&[function.body]),
            Self::Let(bindings, body) | Self::LetRec(bindings, body) => {
                bindings.iter().map(|&(_, value)| value).chain([*body]).for_each(visit);
            }
            Self::Assign(_, value) => all(&[*value]),
            Self::Seq(effects, last) => effects.iter().copied().chain([*last]).for_each(visit),
            &Self::If(condition, then, otherwise) => all(&[condition, then, otherwise]),
            Self::Switch(switch) => {
                [switch.scrutinee].into_iter().chain(switch.arms()).for_each(visit)
            }
            Self::Catch(catch) => all(&[catch.body, catch.handler]),
            &Self::Try(first, _, second) | &Self::While(first, second) => all(&[first, second]),
            Self::For(it) => all(&[it.from, it.to, it.body]),
        }
    }

    /// How many children come before those that give the form's own result.
    pub(super) fn operand_count(&self) -> usize {
        match self {
            Self::Catch(_) => 0,
            Self::If(..) | Self::Switch(_) | Self::Try(..) => 1,
            Self::Let(bindings, _) | Self::LetRec(bindings, _) => bindings.len(),
            Self::Seq(effects, _) => effects.len(),
            _ => usize::MAX,
        }
    }
}

impl Dump<'_> {
    /// The effects of a term of `form`, given those of its children.
    pub(super) fn effects(&self, form: &Form<'_>) -> Effects {
        let mut effects = match form {
            Form::Var(ident) if self.is_mutable(*ident) => return Effects::Reads,
            Form::Function(_) => return Effects::Allocates,
            Form::Var(_) | Form::Constant(_) | Form::Global(_) | Form::Exception(_) => {
                Effects::Pure
            }
            Form::Let(..) | Form::If(..) => Effects::Pure,
            Form::Primitive(primitive, _) => primitive.effects(),
            _ => return Effects::Writes,
        };
        form.for_each_child(|child| effects = effects.max(self[child].effects));
        effects
    }
}
