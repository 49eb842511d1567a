//! Prepares a unit to run: allocates its constants, gives each variable a place, finds what each
//! function captures, and resolves its names.

use indexmap::IndexSet;
use midspan_base::{Arity, Diagnostic, IdMap, Keys, Layout, Name, descend};
use midspan_lambda::{Data, Expr, Form, Label, Unit, Var};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::link::{Initialiser, Linker, Outside};
use crate::machine::Layouts;
use crate::value::{CodeRef, Ref, Sort, Value};

/// A unit that is ready to run.
pub(crate) struct Linked {
    pub(super) unit: Unit,
    /// The unit's body first, then each `fn` and `lazy`.
    pub(super) functions: Vec<Function>,
    pub(super) codes: FxHashMap<Expr, CodeRef>,
    /// The function that binds each variable, and its place among that function's.
    pub(super) homes: IdMap<Var, (u32, usize)>,
    /// The `catch` of each label, and its place among the handlers.
    pub(super) handlers: FxHashMap<Label, (Expr, usize)>,
    /// The variables that `try` binds.
    pub(super) caught: FxHashSet<Var>,
    /// The object of each structured constant, and the cell of each import.
    pub(super) statics: FxHashMap<Expr, Ref>,
    pub(super) hosts: FxHashMap<Expr, Outside>,
}

pub(super) struct Function {
    pub(super) name: Option<Name>,
    /// The form that it is written as.
    pub(super) expr: Expr,
    pub(super) params: Box<[Var]>,
    pub(super) body: Expr,
    pub(super) layouts: Layouts,
    pub(super) variables: usize,
    pub(super) captures: IndexSet<Var, FxBuildHasher>,
}

/// Adds `units` to `all`.
pub(crate) fn link(
    units: &[&Unit],
    mut linker: Linker<'_>,
    all: &mut Vec<Linked>,
) -> Result<Vec<Initialiser>, Diagnostic> {
    for &unit in units {
        let linked = Linked {
            unit: unit.clone(),
            functions: Vec::new(),
            codes: FxHashMap::default(),
            homes: IdMap::filled(unit.var_count(), (0, 0)),
            handlers: FxHashMap::default(),
            caught: FxHashSet::default(),
            statics: FxHashMap::default(),
            hosts: FxHashMap::default(),
        };
        let number = all.len() as u32;
        let mut walk = Walk {
            unit,
            number,
            linker: &mut linker,
            linked,
            open: Vec::new(),
            bindings: Vec::new(),
        };
        let (name, body) = (unit.name(), unit.body());
        let layouts =
            Layouts { params: Box::default(), result: Layout::VALUE, arity: Arity::Exact };
        let code = walk.function(body, Some(name), &[], body, layouts)?;
        walk.name_functions();
        all.push(walk.linked);
        linker.unit(name, code, unit[body].span)?;
    }
    Ok(linker.finish())
}

struct Walk<'a, 's> {
    unit: &'a Unit,
    number: u32,
    linker: &'a mut Linker<'s>,
    linked: Linked,
    /// The functions that the walk is inside, the innermost last.
    open: Vec<u32>,
    /// Those of `let` and `letrec`.
    bindings: Vec<(Var, Expr)>,
}

impl Walk<'_, '_> {
    fn function(
        &mut self,
        expr: Expr,
        name: Option<&Name>,
        params: &[Var],
        body: Expr,
        layouts: Layouts,
    ) -> Result<CodeRef, Diagnostic> {
        let index = self.linked.functions.len() as u32;
        self.linked.functions.push(Function {
            name: name.cloned(),
            expr,
            params: params.into(),
            body,
            layouts,
            variables: 0,
            captures: IndexSet::default(),
        });
        self.open.push(index);
        params.iter().for_each(|&param| self.bind(param));
        let mut pending = vec![body];
        while let Some(expr) = pending.pop() {
            let children = pending.len();
            self.visit(expr, &mut pending)?;
            pending[children..].reverse();
        }
        self.open.pop();
        Ok(CodeRef { linked: self.number, index })
    }

    /// Notes what `expr` itself needs, and adds its children in the same function to `pending`.
    fn visit(&mut self, expr: Expr, pending: &mut Vec<Expr>) -> Result<(), Diagnostic> {
        let (unit, span) = (self.unit, self.unit[expr].span);
        match &unit[expr].form {
            Form::Function(function) => {
                let params = function.params.iter().map(|&it| unit[it].layout.clone()).collect();
                let layouts =
                    Layouts { params, result: function.result.clone(), arity: function.arity };
                let (name, params) = (function.name.as_ref(), &function.params);
                let code = descend(|| self.function(expr, name, params, function.body, layouts))?;
                self.linked.codes.insert(expr, code);
                return Ok(());
            }
            &Form::Lazy(body, _) => {
                let layouts = Layouts {
                    params: [Layout::VALUE].into(),
                    result: Layout::VALUE,
                    arity: Arity::Curried,
                };
                let code = descend(|| self.function(expr, None, &[], body, layouts))?;
                self.linked.codes.insert(expr, code);
                return Ok(());
            }
            Form::Data(data) => {
                let object = self.constant(data);
                self.linked.statics.insert(expr, object);
                return Ok(());
            }
            Form::Import(name) => {
                self.linked.statics.insert(expr, self.linker.import(name, span)?);
            }
            Form::Host(callee, args, _) => {
                self.linked.hosts.insert(expr, self.linker.host(callee, span, args.len())?);
            }
            &Form::Prim(prim, ..) => self.linker.prim(prim, span)?,
            &Form::Var(var) => self.capture(var),
            &Form::Let(var, value, _) => self.define(var, value),
            &Form::For { var, .. } => self.bind(var),
            &Form::Try(_, var, _) => {
                self.linked.caught.insert(var);
                self.bind(var);
            }
            Form::LetRec(bindings, _) => {
                bindings.iter().for_each(|&(var, value)| self.define(var, value))
            }
            Form::Catch { handlers, .. } => {
                for (index, handler) in handlers.iter().enumerate() {
                    self.linked.handlers.insert(handler.label, (expr, index));
                    handler.params.iter().for_each(|&param| self.bind(param));
                }
            }
            _ => {}
        }
        unit[expr].form.for_each_child(|child| pending.push(child));
        Ok(())
    }

    fn define(&mut self, var: Var, value: Expr) {
        self.bindings.push((var, value));
        self.bind(var);
    }

    /// Gives each `fn` without a name that of the variable that it is bound to.
    fn name_functions(&mut self) {
        for &(var, value) in &self.bindings {
            if let Form::Function(_) = self.unit[value].form {
                let function = &mut self.linked.functions[self.linked.codes[&value].index as usize];
                function.name = function.name.take().or_else(|| self.unit[var].name.clone());
            }
        }
    }

    fn bind(&mut self, var: Var) {
        let owner = *self.open.last().expect("the unit's body is a function");
        let variables = &mut self.linked.functions[owner as usize].variables;
        self.linked.homes[var] = (owner, *variables);
        *variables += 1;
    }

    /// Makes each function between the binding of `var` and this use capture it.
    fn capture(&mut self, var: Var) {
        let (owner, _) = self.linked.homes[var];
        for &function in self.open.iter().rev().take_while(|&&function| function != owner) {
            if !self.linked.functions[function as usize].captures.insert(var) {
                break;
            }
        }
    }

    fn constant(&mut self, data: &Data) -> Ref {
        match data {
            Data::Bytes(bytes) => self.linker.constant(Sort::Bytes(bytes.clone()), []),
            Data::Keys(keys) => {
                let bytes = Keys::encode(keys.iter().map(|&key| key.into()));
                self.linker.constant(Sort::Bytes(bytes.into()), [])
            }
            Data::Floats(floats) => self.linker.constant(Sort::Floats(floats.clone()), []),
            &Data::Boxed(boxed, bits) => self.linker.constant(Sort::Boxed(boxed, bits), []),
            Data::Block(tag, fields) => {
                let field = |&field: &Expr| match &self.unit[field].form {
                    &Form::Literal(number) => Value::Number(number),
                    Form::Data(data) => Value::Object(descend(|| self.constant(data))),
                    _ => unreachable!("the checker lets a constant hold only constants"),
                };
                let fields: Vec<_> = fields.iter().map(field).collect();
                self.linker.constant(Sort::Block(*tag), fields)
            }
        }
    }
}
