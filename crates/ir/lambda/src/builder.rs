//! Builds a unit from the leaves up.

use std::cell::RefCell;
use std::rc::Rc;

use midspan_base::{
    Boxed, Diagnostic, EffectOp, Key, Layout, Literal, Mutability, Name, Prim, Span, Tag, Timing,
};

use crate::check::check;
use crate::ir::Tables;
use crate::{
    Apply, CallOptions, Case, Data, Direction, Expr, Form, Function, FunctionOptions, Handler,
    Label, LabelInfo, Node, Place, Switch, Unit, Var, VarInfo,
};

/// Makes the expressions of one unit. Methods take `&self`, so calls nest as the program does.
/// Nothing is checked until [`Builder::finish`].
///
/// ```
/// use midspan::lambda::{Builder, IntOp, IntType, Layout, Prim};
///
/// let b = Builder::new();
/// let x = b.var("x", Layout::INT);
/// let double = b.function([x], b.prim(Prim::Int(IntType::Int, IntOp::Add), [b.get(x), b.get(x)]));
/// let unit = b.finish("main", b.apply(double, [b.int(21)]))?;
/// assert_eq!(&**unit.name(), "main");
/// # Ok::<(), midspan::Diagnostic>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Builder {
    tables: Rc<RefCell<Tables>>,
    /// The first misuse of the builder that the checker would not be able to detect.
    mistake: Rc<RefCell<Option<Diagnostic>>>,
    span: Span,
}

/// Starting and finishing.
impl Builder {
    /// A builder of an empty unit.
    pub fn new() -> Self {
        Self::default()
    }

    /// A builder for the same unit, which attaches `span` to everything that it makes. Errors and
    /// backtraces then point to that span.
    #[must_use]
    pub fn at(&self, span: Span) -> Self {
        Self { span, ..self.clone() }
    }

    /// The span that this builder gives to what it makes.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Checks the expressions and returns them as a unit, whose export is the value of `body`. The
    /// builder is left empty.
    pub fn finish(&self, name: impl Into<Name>, body: Expr) -> Result<Unit, Diagnostic> {
        let unit = Unit { name: name.into(), tables: self.tables.take(), body };
        self.mistake.take().map_or_else(|| check(&unit), Err).map(|()| unit)
    }

    /// Makes [`Builder::finish`] fail with `message`, at this builder's span.
    #[doc(hidden)]
    pub fn refuse(&self, message: &str) {
        self.mistake.borrow_mut().get_or_insert_with(|| Diagnostic::new(message, self.span));
    }

    pub(crate) fn add(&self, form: Form) -> Expr {
        self.tables.borrow_mut().nodes.alloc(Node { form, span: self.span })
    }

    pub(crate) fn declare(
        &self,
        name: Option<Name>,
        layout: Layout,
        mutability: Mutability,
    ) -> Var {
        self.tables.borrow_mut().vars.alloc(VarInfo { name, layout, mutability, span: self.span })
    }
}

/// Variables.
impl Builder {
    /// Declares a variable that has a name in the source. Names need not be distinct.
    pub fn var(&self, name: impl Into<Name>, layout: Layout) -> Var {
        self.declare(Some(name.into()), layout, Mutability::Immutable)
    }

    /// Declares a variable with no name, for a value that the front-end introduces.
    pub fn temporary(&self, layout: Layout) -> Var {
        self.declare(None, layout, Mutability::Immutable)
    }

    /// Declares a variable that can be assigned. It must be bound by a `let`, and no function or
    /// lazy value may capture it.
    pub fn mutable(&self, name: impl Into<Name>, layout: Layout) -> Var {
        self.declare(Some(name.into()), layout, Mutability::Mutable)
    }

    /// The current value of `var`.
    pub fn get(&self, var: Var) -> Expr {
        self.add(Form::Var(var))
    }

    /// Changes a mutable variable.
    pub fn assign(&self, var: Var, value: Expr) -> Expr {
        self.add(Form::Assign(var, value))
    }

    /// Binds `var` to `value` within `body`.
    pub fn let_in(&self, var: Var, value: Expr, body: Expr) -> Expr {
        self.add(Form::Let(var, value, body))
    }

    /// Binds functions, lazies and heap blocks that may mention each other.
    pub fn let_rec(&self, bindings: impl IntoIterator<Item = (Var, Expr)>, body: Expr) -> Expr {
        self.add(Form::LetRec(bindings.into_iter().collect(), body))
    }

    /// The value that the unit called `unit` exports.
    pub fn import(&self, unit: impl Into<Name>) -> Expr {
        self.add(Form::Import(unit.into()))
    }
}

/// Constants.
impl Builder {
    /// A tagged int, which must fit in 63 bits.
    pub fn int(&self, number: i64) -> Expr {
        self.literal(Literal::Int(number))
    }

    /// A number of any type.
    pub fn literal(&self, literal: Literal) -> Expr {
        self.add(Form::Literal(literal))
    }

    /// A constant byte string.
    pub fn bytes(&self, bytes: impl AsRef<[u8]>) -> Expr {
        self.add(Form::Data(Data::Bytes(bytes.as_ref().into())))
    }

    /// The constant key list of a record. The keys must ascend.
    pub fn keys(&self, keys: impl IntoIterator<Item = Key>) -> Expr {
        self.add(Form::Data(Data::Keys(keys.into_iter().collect())))
    }

    /// A constant boxed float.
    pub fn boxed_f64(&self, number: f64) -> Expr {
        self.add(Form::Data(Data::Boxed(Boxed::F64, Literal::float(number).bits())))
    }

    /// A constant boxed `i32`.
    pub fn boxed_i32(&self, number: i32) -> Expr {
        self.add(Form::Data(Data::Boxed(Boxed::I32, number.into())))
    }

    /// A constant boxed `i64`.
    pub fn boxed_i64(&self, number: i64) -> Expr {
        self.add(Form::Data(Data::Boxed(Boxed::I64, number)))
    }

    /// A constant boxed pointer-sized integer.
    pub fn boxed_size(&self, number: i64) -> Expr {
        self.add(Form::Data(Data::Boxed(Boxed::Size, number)))
    }

    /// A constant float array.
    pub fn constant_floats(&self, elements: impl IntoIterator<Item = f64>) -> Expr {
        self.add(Form::Data(Data::Floats(elements.into_iter().collect())))
    }

    /// A constant block, whose fields are ints and other constants that are values.
    pub fn constant_block(&self, tag: Tag, fields: impl IntoIterator<Item = Expr>) -> Expr {
        self.add(Form::Data(Data::Block(tag, fields.into_iter().collect())))
    }
}

/// Functions, calls and data.
impl Builder {
    /// A curried function that returns a value.
    pub fn function(&self, params: impl IntoIterator<Item = Var>, body: Expr) -> Expr {
        self.function_with(FunctionOptions::new(), params, body)
    }

    /// A function.
    pub fn function_with(
        &self,
        options: FunctionOptions,
        params: impl IntoIterator<Item = Var>,
        body: Expr,
    ) -> Expr {
        let FunctionOptions { name, arity, result, inline, place } = options;
        let params = params.into_iter().collect();
        let function = Function { name, params, arity, result, body, inline, place };
        self.add(Form::Function(Box::new(function)))
    }

    /// A call that returns a value. It may pass fewer or more arguments than a curried callee takes.
    pub fn apply(&self, callee: Expr, args: impl IntoIterator<Item = Expr>) -> Expr {
        self.apply_with(CallOptions::new(), callee, args)
    }

    /// A call.
    pub fn apply_with(
        &self,
        options: CallOptions,
        callee: Expr,
        args: impl IntoIterator<Item = Expr>,
    ) -> Expr {
        let CallOptions { result, inline, place, closes_region, spreads } = options;
        let args = args.into_iter().collect();
        self.add(Form::Apply(Box::new(Apply {
            callee,
            args,
            spreads,
            result,
            inline,
            place,
            closes_region,
        })))
    }

    /// A primitive.
    pub fn prim(&self, prim: Prim, args: impl IntoIterator<Item = Expr>) -> Expr {
        self.add(Form::Prim(prim, args.into_iter().collect(), Place::Heap))
    }

    /// A primitive that allocates its result in the current region.
    pub fn local(&self, prim: Prim, args: impl IntoIterator<Item = Expr>) -> Expr {
        self.add(Form::Prim(prim, args.into_iter().collect(), Place::Local))
    }

    /// A call of the host function `name`, whose result has the layout `result`.
    pub fn host(
        &self,
        name: impl Into<Name>,
        args: impl IntoIterator<Item = Expr>,
        result: Layout,
    ) -> Expr {
        self.external(midspan_base::External::Host(name.into()), args, result)
    }

    /// A thunk that evaluates `body` when it is first forced.
    pub fn lazy(&self, body: Expr) -> Expr {
        self.add(Form::Lazy(body, Timing::OnDemand))
    }

    /// Like [`Builder::lazy`], but the optimiser may give the value of `body` in place of a thunk. It
    /// does so where that takes only a few tests and loads, or where the thunk is certain to be forced.
    ///
    /// So `body` must be well defined even if it is never needed, must not give a thunk, and must not
    /// depend on when its loads are done.
    pub fn speculative(&self, body: Expr) -> Expr {
        self.add(Form::Lazy(body, Timing::Speculative))
    }

    /// Evaluates a thunk if it has not run yet, and gives its value. A value that is not a thunk is
    /// given unchanged.
    pub fn force(&self, thunk: Expr) -> Expr {
        self.add(Form::Force(thunk))
    }

    /// An operation of effect handlers. If the operand `otherwise` is left out, it is a function that
    /// raises the string `unhandled effect` or `continuation already resumed`.
    pub fn effect(&self, op: EffectOp, operands: impl IntoIterator<Item = Expr>) -> Expr {
        let mut operands = Vec::from_iter(operands);
        if let Some(complaint) = op.complaint().filter(|_| operands.len() + 1 == op.arity()) {
            let raise = self.raise(self.bytes(complaint));
            operands.push(self.function([self.temporary(Layout::VALUE)], raise));
        }
        self.add(Form::Effect(op, operands.into()))
    }

    /// An unboxed product.
    pub fn product(&self, components: impl IntoIterator<Item = Expr>) -> Expr {
        self.add(Form::Product(components.into_iter().collect()))
    }

    /// Component `index` of an unboxed product.
    pub fn project(&self, product: Expr, index: u32) -> Expr {
        self.add(Form::Project(product, index))
    }
}

/// Control.
impl Builder {
    /// Evaluates `first` for its effects, and then gives `second`.
    pub fn seq(&self, first: Expr, second: Expr) -> Expr {
        self.add(Form::Seq(first, second))
    }

    /// Gives `otherwise` if `condition` is the int 0, and `then` for any other value.
    pub fn if_else(&self, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        self.add(Form::If(condition, then, otherwise))
    }

    /// Takes the first case that matches. If there is no `default`, it is undefined behaviour for
    /// no case to match.
    pub fn switch(
        &self,
        scrutinee: Expr,
        cases: impl IntoIterator<Item = Case>,
        default: Option<Expr>,
    ) -> Expr {
        let cases = cases.into_iter().collect();
        self.add(Form::Switch(Box::new(Switch { scrutinee, cases, default })))
    }

    /// Declares a label with no name, for a handler of a `catch`.
    pub fn label(&self) -> Label {
        self.tables.borrow_mut().labels.alloc(LabelInfo { name: None, span: self.span })
    }

    /// Declares a label that the user named.
    pub fn named_label(&self, name: impl Into<Name>) -> Label {
        let name = Some(name.into());
        self.tables.borrow_mut().labels.alloc(LabelInfo { name, span: self.span })
    }

    /// Evaluates `body`, which may exit to `handlers`.
    pub fn catch(&self, body: Expr, handlers: impl IntoIterator<Item = Handler>) -> Expr {
        self.add(Form::Catch { body, handlers: handlers.into_iter().collect(), recursive: false })
    }

    /// Like [`Builder::catch`], but the handlers may also exit to each other and themselves.
    pub fn catch_rec(&self, body: Expr, handlers: impl IntoIterator<Item = Handler>) -> Expr {
        self.add(Form::Catch { body, handlers: handlers.into_iter().collect(), recursive: true })
    }

    /// Jumps to the handler of `label`.
    pub fn exit(&self, label: Label, args: impl IntoIterator<Item = Expr>) -> Expr {
        self.add(Form::Exit(label, args.into_iter().collect()))
    }

    /// Evaluates `body`; if it raises, gives `handler` with the exception bound to `exception`.
    pub fn try_with(&self, body: Expr, exception: Var, handler: Expr) -> Expr {
        self.add(Form::Try(body, exception, handler))
    }

    /// Raises any value.
    pub fn raise(&self, exception: Expr) -> Expr {
        self.add(Form::Raise(exception))
    }

    /// Repeats `body` while `condition` is not 0.
    pub fn while_loop(&self, condition: Expr, body: Expr) -> Expr {
        self.add(Form::While(condition, body))
    }

    /// Repeats `body` with `var` at each int from `from` to `to`, both included.
    pub fn for_loop(
        &self,
        var: Var,
        from: Expr,
        direction: Direction,
        to: Expr,
        body: Expr,
    ) -> Expr {
        self.add(Form::For { var, from, to, direction, body })
    }

    /// Evaluates `body` in a new region, which is closed on every way out.
    pub fn region(&self, body: Expr) -> Expr {
        self.add(Form::Region(body))
    }

    /// In the tail position of a region, closes the region and then evaluates `body`.
    pub fn exclave(&self, body: Expr) -> Expr {
        self.add(Form::Exclave(body))
    }

    /// Marks code that cannot be reached. If it is reached anyway, the fault shows `message`.
    pub fn invalid(&self, message: impl Into<Name>) -> Expr {
        self.add(Form::Invalid(message.into()))
    }
}
