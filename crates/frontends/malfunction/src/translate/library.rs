//! Globals. Each one that a file needs is bound once, at the top of its unit.

use midspan::lambda::{Case, Expr, IntType, Layout, Pattern, Prim, Var};

use super::binding::Binding;
use super::operand::{BIGINT_TAG, Operand};
use super::{Form, Source, Translator};
use crate::error::{Problem, Result};
use crate::numeral::Type;
use crate::{globals, hosts};

/// Starts the names that the library keeps to itself.
const PRIVATE: char = '#';

impl<'a> Translator<'a> {
    pub(super) fn global(&mut self, form: &Form<'a>) -> Result<Expr> {
        let path = form.rest.iter().map(|part| part.var()).collect::<Option<Vec<_>>>();
        let Some(path) = path.filter(|path| !path.is_empty()).map(|path| path.join(".")) else {
            return Err(form.sexp.expected("a path, as in `(global $Stdlib $print_string)`"));
        };
        let name = globals::canonical(&path);
        let var = match self.registered(form, name) {
            None if !name.starts_with(PRIVATE) => self.built_in(name),
            registered => registered,
        };
        var.map(|var| form.b.get(var)).ok_or_else(|| Problem::Global(path).at(form.sexp.span))
    }

    fn registered(&mut self, form: &Form<'a>, name: &str) -> Option<Var> {
        if let Some(&var) = self.from_user.get(name) {
            return Some(var);
        }
        let value = self.globals.get(name)?(&form.b);
        let var = self.define(name, value);
        self.from_user.insert(name.into(), var);
        Some(var)
    }

    fn built_in(&mut self, name: &str) -> Option<Var> {
        if let Some(&var) = self.from_library.get(name) {
            return Some(var);
        }
        let (name, sexp) = globals::library().find(|&(defined, _)| defined == name)?;
        let library = Source { is_library: true, ..Source::default() };
        let user = std::mem::replace(&mut self.source, library);
        let value = self.value(sexp).expect("the library is well formed");
        self.source = user;
        let var = self.define(name, value);
        self.from_library.insert(name, var);
        Some(var)
    }

    fn define(&mut self, name: &str, value: Expr) -> Var {
        let var = self.builder.var(name, Layout::VALUE);
        self.definitions.push(Binding::Named(var, value));
        var
    }

    /// A definition of the library that the translation itself needs.
    pub(super) fn helper(&mut self, name: &str) -> Var {
        self.built_in(name).expect("the library has it")
    }

    /// What a free variable means in the library: another of its definitions.
    pub(super) fn sibling(&mut self, name: &str) -> Option<Operand> {
        let var = self.source.is_library.then(|| self.built_in(name))??;
        Some(Operand::value(self.builder.get(var)))
    }

    /// The forms that only the library may use.
    pub(super) fn intrinsic(&mut self, form: &Form<'a>) -> Result<Operand> {
        let (b, name) = (&form.b, form.rest.first().and_then(|first| first.atom()));
        Ok(Operand::value(match (form.head, name, name.and_then(Prim::from_name)) {
            ("prim", _, Some(prim)) => b.prim(prim, self.values(&form.rest[1..])?),
            ("host", Some(name), _) => {
                b.host(hosts::name(name), self.values(&form.rest[1..])?, Layout::VALUE)
            }
            ("raise", ..) => b.raise(self.value(&form.operands::<1>()?[0])?),
            ("truncate", ..) => {
                let float = self.expr(&form.operands::<1>()?[0], Type::F64)?;
                midspan_numerics::truncate(b, float, IntType::Int)
            }
            ("is.ibig", ..) => {
                let cases = [Case::new([Pattern::tag(BIGINT_TAG)], b.int(1))];
                b.switch(self.value(&form.operands::<1>()?[0])?, cases, Some(b.int(0)))
            }
            _ => return form.unknown(),
        }))
    }
}

#[cfg(test)]
mod tests {
    use midspan::host::Hosts;
    use midspan::{Compiler, Options, Runtime};

    use super::*;
    use crate::{Console, Globals};

    #[test]
    fn every_definition_is_unique_and_links() {
        let globals = Globals::new();
        let mut translator = Translator::new(&globals, false);
        let vars: Vec<_> = globals::library().map(|(name, _)| translator.helper(name)).collect();
        assert_eq!(translator.from_library.len(), vars.len());

        let b = translator.builder.clone();
        let all = b.prim(Prim::from_name("block.0").unwrap(), vars.iter().map(|&var| b.get(var)));
        let mut compiler = Compiler::new(Options::new().verify(true));
        compiler.add(&translator.finish("library".into(), all).unwrap()).unwrap();
        let mut hosts = Hosts::new();
        crate::register(&mut hosts, &Console::new());
        Runtime::new(hosts).run(&compiler.compile().unwrap()).unwrap();
    }
}
