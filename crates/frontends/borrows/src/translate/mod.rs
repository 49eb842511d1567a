//! Translates a checked program to Lambda that updates in place.
//!
//! Each function is translated once for each list of types that it is used with. A local is a few
//! Lambda variables, or a block if it is borrowed, and a reference is a block and an index into it.
//! [`shapes`] has the representations, and `docs/borrows.md` an example.

mod body;
mod code;
mod constants;
mod helpers;
mod memory;
mod packed;
mod places;
mod prepare;
mod rvalues;
mod scalars;
mod shapes;
mod usage;

use std::collections::VecDeque;

use midspan_base::{Boxed, Layout, Mutability, Name, Prim, Tag};
use midspan_lambda::{Builder, Expr, Unit, Var};
use rustc_hash::FxHashMap;

use self::code::{Atom, Code};
use self::helpers::Helper;
use self::packed::Sliced;
use self::prepare::Weights;
use self::shapes::{Shapes, Word};
use crate::{FunctionId, Lifetime, Program, Refusal, Role, Type};

/// Limits that stop a generic function which calls itself with ever larger types.
const MAX_INSTANCES: usize = 50_000;
const MAX_ARGUMENT_PARTS: usize = 512;
const ENDLESS: Unsupported = Unsupported("generic code that is used with ever more types");

/// What cannot be translated. It is reported at the statement that was being translated.
struct Unsupported(&'static str);

type Outcome<T> = Result<T, Unsupported>;

/// A function of the unit.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Item {
    Instance(FunctionId, Vec<Type>),
    /// What calls the instance of a constant at most once.
    Constant(FunctionId),
    Helper(Helper),
}

struct Translator<'p> {
    program: &'p Program,
    shapes: Shapes<'p>,
    weights: Weights,
    sliced: Sliced,
    code: Code,
    items: FxHashMap<Item, Var>,
    /// The items that are used, but not yet written.
    pending: VecDeque<(Item, Var)>,
    /// The blocks that keep the values of constants.
    cells: Vec<(Var, Expr)>,
}

pub(crate) fn unit(program: &Program, name: Name) -> Result<Unit, Refusal> {
    let (shapes, weights, sliced) =
        (Shapes::new(program), Weights::new(program), Sliced::new(program));
    let (code, items, pending) = (Code::new(Builder::new()), FxHashMap::default(), VecDeque::new());
    let mut translator =
        Translator { program, shapes, weights, sliced, code, items, pending, cells: Vec::new() };
    let body = translator.all();
    let b = translator.code.b;
    let body = body.map_err(|Unsupported(what)| Refusal::unsupported(what, b.span()))?;
    b.finish(name, body).map_err(Refusal::of_translation)
}

impl Translator<'_> {
    fn all(&mut self) -> Outcome<Expr> {
        let export = match self.program.main {
            Some(main) => self.call_main(main)?,
            None => self.library()?,
        };
        let mut bindings = Vec::new();
        while let Some((item, var)) = self.pending.pop_front() {
            let function = match &item {
                Item::Instance(id, types) => body::function(self, *id, types)?,
                Item::Constant(id) => self.define_constant(*id)?,
                Item::Helper(helper) => self.define_helper(helper)?,
            };
            bindings.push((var, function));
        }
        let b = &self.code.b;
        let unit = if bindings.is_empty() { export } else { b.let_rec(bindings, export) };
        Ok(self.cells.drain(..).fold(unit, |rest, (cell, block)| b.let_in(cell, block, rest)))
    }

    /// Calls `main`, and gives its result as one value.
    fn call_main(&mut self, main: FunctionId) -> Outcome<Expr> {
        let shape = self.shapes.of(&self.program.functions[main].signature.result)?;
        let (main, mark) = (self.instance(main, &[])?, self.code.mark());
        let code = &mut self.code;
        let value = code.call(main, &[], shape.passed());
        let export = match shape.passed() {
            [Word::Wide] => code.b.prim(Prim::Box(Boxed::I64), [code.get(value[0])]),
            [_] => code.get(value[0]),
            _ => {
                let block = code.spill(&shape, &value, Mutability::Immutable);
                code.get(block)
            }
        };
        Ok(code.close(mark, export))
    }

    /// A block of the ordinary functions, with the unit type for each type parameter.
    fn library(&mut self) -> Outcome<Expr> {
        let mut functions = Vec::new();
        for (id, function) in self.program.functions.iter() {
            if matches!(function.role, Role::Ordinary | Role::Trusted) {
                let parts = function.signature.types().flat_map(Type::walk);
                let params = parts.filter_map(|ty| match ty {
                    Type::Param(index) => Some(*index as usize + 1),
                    _ => None,
                });
                let instance = self.instance(id, &vec![Type::unit(); params.max().unwrap_or(0)])?;
                functions.push(self.code.get(instance));
            }
        }
        Ok(self.code.b.block(Tag(0), functions))
    }

    /// The function for `id`, with `types` for its type parameters.
    fn instance(&mut self, id: FunctionId, types: &[Type]) -> Outcome<Atom> {
        if types.iter().flat_map(Type::walk).nth(MAX_ARGUMENT_PARTS).is_some() {
            return Err(ENDLESS);
        }
        self.count_instance()?;
        if self.program.functions[id].is_constant {
            return Ok(Atom::Var(self.require(Item::Constant(id))));
        }
        Ok(Atom::Var(self.require(Item::Instance(id, types.iter().map(erased).collect()))))
    }

    fn count_instance(&self) -> Outcome<()> {
        if self.items.len() > self.program.functions.len() + MAX_INSTANCES {
            return Err(ENDLESS);
        }
        Ok(())
    }

    fn require(&mut self, item: Item) -> Var {
        *self.items.entry(item).or_insert_with_key(|item| {
            let name = match item {
                Item::Instance(id, _) | Item::Constant(id) => {
                    self.program.functions[*id].name.clone()
                }
                Item::Helper(helper) => helper.name().into(),
            };
            let var = self.code.b.var(name, Layout::VALUE);
            self.pending.push_back((item.clone(), var));
            var
        })
    }
}

/// `ty` without its lifetimes, which make no difference to the code.
fn erased(ty: &Type) -> Type {
    match ty.map(erased) {
        Type::Ref(_, mutability, target) => Type::Ref(Lifetime::Erased, mutability, target),
        Type::Lifetime(_) => Type::Lifetime(Lifetime::Erased),
        other => other,
    }
}
