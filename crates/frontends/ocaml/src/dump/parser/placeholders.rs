//! Takes generic arrays out of the `let rec`s of OCaml 5.
//!
//! OCaml 5 binds each block of a `let rec` to a placeholder, and later copies the real block over
//! it. A generic array may turn out to be a float array, which a placeholder cannot become. But the
//! elements of such an array may not mention the `let rec`'s variables, so the array can be made
//! where the placeholder would be.

use super::Parser;
use crate::dump::{Action, Constant, Form, Ident, TermId};
use crate::externals::{FILL_PLACEHOLDER, NEW_PLACEHOLDER};

impl<'a> Parser<'a> {
    fn action(&self, term: TermId) -> Option<Action<'a>> {
        match self.dump[term].form {
            Form::Primitive(primitive, _) => Some(primitive.action),
            _ => None,
        }
    }

    /// Notes `value`, which `ident` is bound to, if it makes a placeholder.
    pub(super) fn note_placeholder(&mut self, ident: Ident, value: TermId) {
        if let Some(Action::External(NEW_PLACEHOLDER)) = self.action(value) {
            self.placeholders.insert(ident, value);
        }
    }

    /// If `head` fills a placeholder with a generic array, puts the array in the placeholder's
    /// stead, and gives what is left to do here.
    pub(super) fn fill_early(&mut self, head: &str, operands: &[TermId]) -> Option<Form<'a>> {
        let (&[block, array], FILL_PLACEHOLDER) = (operands, head) else { return None };
        let Form::Var(block) = self.dump[block].form else { return None };
        let placeholder = self.placeholders.remove(&block)?;
        let Action::MakeGenericArray = self.action(array)? else { return None };
        self.dump.terms.swap(placeholder.0 as usize, array.0 as usize);
        Some(Form::Constant(Constant::Int(0)))
    }
}
