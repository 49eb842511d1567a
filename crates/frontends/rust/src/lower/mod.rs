//! Lowers the typed tree to statements over places, in the same order as rustc's MIR.
//!
//! A temporary lives until the end of a block that wraps its statement. That block is opened
//! lazily, when the first temporary is needed. So code that opens another block inside a statement
//! must either open the statement's block first, or make the new block the one that holds
//! temporaries.

mod control;
mod matching;
mod rows;
mod values;
mod views;

use std::mem;
use std::ops::Range;

use midspan::borrows::{self as ir, Builder, Label, Place, Program, Rvalue, Statement, Type};
use midspan::{Name, Span};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::ids::{FunctionId, OPTION};
use crate::items::{Code, Items};
use crate::scope::Env;
use crate::tree::{Body, Expr, Target, VarId};
use crate::ty::{Head, Inference, Ty};

/// What the IR calls our items.
struct Ids {
    /// `Option` has none.
    data: Vec<Option<ir::DataId>>,
    /// A constant that was evaluated has none.
    functions: Vec<Option<ir::FunctionId>>,
}

impl Ids {
    /// `ty` in the IR. It keeps its lifetimes only outside a body, where there is no inference.
    fn ty(&self, ty: &Ty, types: Option<&Inference>) -> Type {
        let ty = types.map_or_else(|| ty.clone(), |types| types.known(ty));
        let all = || ty.args.iter().map(|arg| self.ty(arg, types)).collect();
        let only = || self.ty(&ty.args[0], types).into();
        match ty.head {
            Head::Int(integer) => Type::Int(integer),
            Head::Bool => Type::Bool,
            Head::Char => Type::Char,
            Head::Tuple | Head::Never | Head::Unknown(_) => Type::Tuple(all()),
            Head::Box => Type::Box(only()),
            Head::Data(id) => {
                self.data[id.0].map_or_else(|| Type::Option(only()), |id| Type::Data(id, all()))
            }
            Head::Ref(_, mutability) if types.is_some() => {
                Type::Ref(ir::Lifetime::Erased, mutability, only())
            }
            Head::Ref(lifetime, mutability) => Type::Ref(lifetime, mutability, only()),
            Head::Param(index) => Type::Param(index),
        }
    }
}

pub(crate) fn program(items: &Items, main: Option<FunctionId>) -> Result<Program> {
    let mut builder = Builder::new();
    let data = items.data.iter().enumerate();
    let data =
        data.map(|(index, data)| (index != OPTION.0).then(|| builder.data(&*data.name, data.span)));
    let mut ids = Ids { data: data.collect(), functions: Vec::new() };
    for (data, id) in items.data.iter().zip(&ids.data) {
        let field = |(name, ty): &(String, Ty)| (Name::from(&**name), ids.ty(ty, None));
        let variants = data.variants.iter();
        let variants = variants.map(|it| ir::Variant::new(&*it.name, it.fields.iter().map(field)));
        if let Some(id) = id {
            builder.define(*id, variants);
        }
    }
    for function in &items.functions {
        let params = function.params.iter().map(|ty| ids.ty(ty, None));
        let signature = ir::Signature::new(params, ids.ty(&function.result, None));
        let signature = function.env.bounds.iter().fold(signature, |it, &(a, b)| it.outlives(a, b));
        let has_body = matches!(function.code, Code::Checked(_));
        ids.functions
            .push(has_body.then(|| builder.function(&*function.name, signature, function.span)));
    }
    for (function, id) in items.functions.iter().zip(&ids.functions) {
        if let (Code::Checked(tree), Some(id)) = (&function.code, id) {
            let out = builder.body(*id, end_of(tree.expr.span));
            let (vars, targets) = Default::default();
            let (home, env) = (Some(out.current()), &*function.env);
            Lowering { items, ids: &ids, env, tree, out, vars, targets, home }.body()?;
        }
    }
    builder.finish(main.and_then(|main| ids.functions[main.0]))
}

/// The last byte of `span`, which for a block is its brace.
fn end_of(span: Span) -> Span {
    let end = span.range().end;
    span.file().map_or(span, |file| Span::new(file, end.saturating_sub(1)..end))
}

/// Where the value of an expression goes.
#[derive(Clone, Default)]
struct Dest {
    /// `None` if it is dropped, or is `()`.
    place: Option<Place>,
    /// The block of the `let` that keeps alive the temporaries which the value borrows.
    extends: Option<Label>,
}

struct Lowering<'a> {
    items: &'a Items,
    ids: &'a Ids,
    env: &'a Env,
    tree: &'a Body,
    out: ir::Body<'a>,
    vars: FxHashMap<VarId, Place>,
    targets: FxHashMap<Target, (Label, Dest)>,
    /// The block of temporaries, once it is open.
    home: Option<Label>,
}

impl Lowering<'_> {
    fn body(mut self) -> Result<()> {
        for (var, local) in self.out.params().into_iter().enumerate() {
            self.adopt(var, local);
        }
        self.tail(&self.tree.expr, &self.result())
    }

    fn result(&self) -> Dest {
        let place = self.out.result().at(self.tree.expr.span);
        Dest { place: (*place.ty() != Type::unit()).then_some(place), extends: None }
    }

    fn ty(&self, ty: &Ty) -> Type {
        self.ids.ty(ty, Some(&self.tree.types))
    }

    fn adopt(&mut self, var: VarId, local: Place) {
        let own = &self.tree.vars[var];
        let local = local.at(own.span);
        if let Some(name) = &own.name {
            self.out.name(&local, &**name, own.mutability);
        }
        self.vars.insert(var, local);
    }

    /// Declares `vars` in the current block.
    fn declare(&mut self, vars: Range<VarId>) {
        for var in vars {
            let own = &self.tree.vars[var];
            let local = self.out.local(self.out.current(), self.ty(&own.ty), own.span);
            self.adopt(var, local);
        }
    }

    fn force_home(&mut self) -> Label {
        *self.home.get_or_insert_with(|| self.out.open())
    }

    /// A new local of `block`, or else of the statement.
    fn temporary(&mut self, ty: Type, block: Option<Label>, span: Span) -> Place {
        let block = block.unwrap_or_else(|| self.force_home());
        self.out.local(block, ty, span)
    }

    fn assign(&mut self, place: Place, value: Rvalue, span: Span) {
        self.out.push(Statement::Assign(place, value), span);
    }

    /// A new temporary that holds `value`.
    fn hold(&mut self, ty: Type, value: Rvalue, span: Span) -> Place {
        let place = self.temporary(ty, None, span);
        self.assign(place.clone(), value, span);
        place
    }

    /// Runs `code`, whose temporaries die at the end of `span`.
    fn statement(&mut self, span: Span, code: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.home.take();
        code(self)?;
        if mem::replace(&mut self.home, outer).is_some() {
            let block = self.out.close(end_of(span));
            self.out.push(Statement::Block(block), span);
        }
        Ok(())
    }

    /// A block of `code`, which holds its own temporaries. No statement runs it yet.
    fn nested(&mut self, span: Span, code: impl FnOnce(&mut Self) -> Result<()>) -> Result<Label> {
        let outer = self.home.replace(self.out.open());
        midspan::descend(|| code(self))?;
        self.home = outer;
        Ok(self.out.close(end_of(span)))
    }

    /// Runs `code` in a block that it may break out of.
    fn escapable(
        &mut self,
        span: Span,
        code: impl FnOnce(&mut Self, Label) -> Result<()>,
    ) -> Result<()> {
        let block = self.nested(span, |this| code(this, this.out.current()))?;
        self.out.push(Statement::Block(block), span);
        Ok(())
    }

    /// Computes `expr` into `place`, which nothing else uses meanwhile.
    fn store(&mut self, expr: &Expr, place: Place, extends: Option<Label>) -> Result<()> {
        if *place.ty() != Type::unit() {
            return self.lower(expr, &Dest { place: Some(place), extends });
        }
        self.lower(expr, &Dest::default())?;
        self.assign(place, Rvalue::Aggregate(0, Vec::new()), expr.span);
        Ok(())
    }
}
