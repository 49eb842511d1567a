//! Turns typed trees into statements over places.
//!
//! A function is lowered in two ways, into one program. `templates` lowers each function of the
//! user once, with its generics left abstract, for the borrow checker. `run` lowers each function
//! that can be reached once for each list of generic arguments, without lifetimes, to be run. The
//! other modules lower expressions for both, in the order of rustc's MIR.

mod bindings;
mod calls;
mod control;
mod data;
mod matching;
mod places;
mod promote;
mod rows;
mod run;
mod scopes;
mod templates;
mod values;

use midspan::borrows::{self as ir, Builder, Label, Operand, Place, Program, Rvalue, Type};
use midspan::{Span, descend};
use rustc_hash::FxHashMap;

use self::places::{Captured, Matched};
use self::run::Instances;
use self::templates::Template;
use crate::Result;
use crate::ids::{ClosureId, FnId, Target, VarId};
use crate::items::Items;
use crate::solve::Solver;
use crate::tree::{Body, Code};
use crate::types::Ty;

pub(crate) fn program(items: &Items) -> Result<Program> {
    let mut builder = Builder::new();
    templates::all(items, &mut builder)?;
    let main = run::all(items, &mut builder)?;
    builder.finish(main)
}

/// What the code is lowered for.
enum Purpose<'l, 'a, 's> {
    Run(&'l mut Instances<'a, 's>),
    Check(&'l mut Template<'a, 's>),
}

/// A call whose operands have been evaluated.
struct Call {
    to: Place,
    operands: Vec<Operand>,
    span: Span,
}

/// Lowers the code of one function or closure.
struct Lowering<'l, 'a, 's> {
    items: &'a Items<'s>,
    purpose: Purpose<'l, 'a, 's>,
    tree: &'l Body,
    out: ir::Body<'l>,
    vars: FxHashMap<VarId, Place>,
    captured: FxHashMap<VarId, Vec<Captured>>,
    matched: Vec<Matched>,
    /// The block of each loop or label, and where its value goes.
    targets: FxHashMap<Target, (Label, Option<Place>)>,
    /// The block that temporaries live in.
    home: Label,
    /// The block of the innermost `let`, which extended temporaries live in.
    keeper: Label,
    /// Whether the code is a constant's, whose borrowed temporaries live for ever.
    is_constant: bool,
    /// How many times the guards around the current expression are written out.
    repeats: usize,
}

impl<'l, 'a, 's> Lowering<'l, 'a, 's> {
    fn new(
        items: &'a Items<'s>,
        purpose: Purpose<'l, 'a, 's>,
        tree: &'l Body,
        out: ir::Body<'l>,
    ) -> Self {
        let (vars, captured, matched, targets) = Default::default();
        let (home, keeper, is_constant, repeats) = (out.current(), out.current(), false, 1);
        Self {
            items,
            purpose,
            tree,
            out,
            vars,
            captured,
            matched,
            targets,
            home,
            keeper,
            is_constant,
            repeats,
        }
    }

    fn function(mut self, id: FnId) -> Result<()> {
        self.is_constant = self.items.functions[id].is_constant();
        self.code(&self.tree.code, &self.out.params())
    }

    /// Lowers the code of a closure, whose first parameter is the closure.
    fn closure(mut self, id: ClosureId) -> Result<Vec<Matched>> {
        let params = self.out.params();
        self.find_captures(id, params[0].clone());
        descend(|| self.code(&self.tree.closures[&id], &params[1..]))?;
        Ok(self.matched)
    }

    fn code(&mut self, code: &Code, params: &[Place]) -> Result<()> {
        for (pattern, param) in code.params.iter().zip(params) {
            self.parameter(pattern, param.clone())?;
        }
        self.lower(&code.expr, self.result(code.expr.span).as_ref())
    }

    /// Where the result goes, unless it is `()`.
    fn result(&self, span: Span) -> Option<Place> {
        Some(self.out.result().at(span)).filter(|place| !is_unit(place.ty()))
    }

    fn is_checked(&self) -> bool {
        matches!(self.purpose, Purpose::Check(_))
    }

    /// A type of the tree, with the generic arguments that are known.
    fn resolve(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        match &mut self.purpose {
            Purpose::Run(instances) => instances.resolve(ty, span),
            Purpose::Check(_) => Ok(ty.erased()),
        }
    }

    /// A type of the tree, as the IR has it.
    fn ty(&mut self, ty: &Ty, span: Span) -> Result<Type> {
        let ty = self.resolve(ty, span)?;
        match &mut self.purpose {
            Purpose::Run(instances) => instances.ty(self.out.builder(), &ty, span),
            Purpose::Check(template) => template.local_type(self.out.builder(), &ty, span),
        }
    }

    /// The solver for types that have been [resolved](Self::resolve).
    fn solver(&mut self) -> &mut Solver<'a, 's> {
        match &mut self.purpose {
            Purpose::Run(instances) => &mut instances.solver,
            Purpose::Check(template) => &mut template.erased,
        }
    }

    /// Copies or moves out of `place`, whose type is `ty`.
    fn read(&mut self, place: Place, ty: &Ty, span: Span) -> Result<Operand> {
        let ty = self.resolve(ty, span)?;
        Ok(if self.solver().is_copy(&ty)? { Operand::Copy(place) } else { Operand::Move(place) })
    }
}

fn is_unit(ty: &Type) -> bool {
    matches!(ty, Type::Tuple(fields) if fields.is_empty())
}

fn unit() -> Rvalue {
    Rvalue::Aggregate(0, Vec::new())
}
