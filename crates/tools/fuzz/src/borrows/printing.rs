//! Statements that print variables. They show a wrong translation, and keep borrows alive.

use super::program::Generator;
use super::scope::{Access, Place};
use super::types::Type;

/// Prints `place`, unless it is made of places that can be printed in its stead.
fn print(place: &Place) -> Option<String> {
    let (text, receiver) = (&place.text, place.receiver());
    let each = |ty: &Type| {
        let parts = Place::named("*n", *ty, 0, false).parts();
        parts.iter().filter_map(print).collect::<Vec<_>>().join(" ")
    };
    Some(match place.ty {
        _ if place.is_element() => return None,
        Type::Int => format!("show({text});"),
        Type::List => format!("show(sum(&{text}));"),
        Type::Either => format!("show(*{receiver}.read());"),
        Type::Steps => format!("show(*{receiver}.total);"),
        Type::Walk => format!("if let Some(n) = &{receiver}.at {{ show(n.value); }}"),
        Type::Option(it) => format!("if let Some(n) = &{text} {{ {} }}", each(it)),
        other => format!("for n in {receiver}.iter() {{ {} }}", each(other.element()?)),
    })
}

impl Generator {
    /// Prints all that is left of a variable, on one line. A closure is called.
    pub(super) fn observe(&mut self, root: usize) -> Option<String> {
        let whole = self.scope.whole(root);
        if let Type::Closure { result, .. } = whole.ty {
            let call = self.scope.is_usable(&whole).then(|| self.invoke(whole))??.0.text;
            return Some(match result {
                Type::Unit => format!("{call};"),
                Type::Int => format!("show({call});"),
                _ => format!("show(*{call});"),
            });
        }
        let mut calls = Vec::new();
        for place in whole.parts() {
            if self.scope.is_usable(&place)
                && let Some(call) = print(&place)
            {
                calls.push(call);
                self.scope.access(&place, Access::Read);
            }
        }
        (!calls.is_empty()).then(|| calls.join(" "))
    }
}
