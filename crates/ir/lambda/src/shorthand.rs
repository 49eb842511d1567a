//! Shorthands for what most front-ends need, written with the builder's basic methods.

use midspan_base::{
    Comparison, Elements, IntOp, IntType, Layout, Mutability, Name, NumType, Prim, Tag,
};

use crate::{Builder, Expr, FunctionOptions, Var};

/// Methods that declare and bind variables in one step, and pass them to a Rust closure.
impl Builder {
    /// Binds a new variable to `value`, within what `body` builds.
    ///
    /// ```
    /// use midspan::lambda::{Builder, IntOp};
    ///
    /// let b = Builder::new();
    /// let half = b.lambda("half", ["n"], |[n]| b.divide(b.get(n), b.int(2), b.bytes("no half")));
    /// let program = b.bind("half", half, |half| {
    ///     b.arithmetic(IntOp::Add, b.apply(b.get(half), [b.int(8)]), b.int(1))
    /// });
    /// b.finish("example", program)?;
    /// # Ok::<(), midspan::Diagnostic>(())
    /// ```
    pub fn bind(&self, name: impl Into<Name>, value: Expr, body: impl FnOnce(Var) -> Expr) -> Expr {
        let var = self.var(name, Layout::VALUE);
        self.let_in(var, value, body(var))
    }

    /// Like [`Builder::bind`], but the variable can be assigned.
    pub fn bind_mutable(
        &self,
        name: impl Into<Name>,
        value: Expr,
        body: impl FnOnce(Var) -> Expr,
    ) -> Expr {
        let var = self.mutable(name, Layout::VALUE);
        self.let_in(var, value, body(var))
    }

    /// A function from values to a value, called `name` in backtraces.
    pub fn lambda<const N: usize>(
        &self,
        name: impl Into<Name>,
        params: [&str; N],
        body: impl FnOnce([Var; N]) -> Expr,
    ) -> Expr {
        let params = params.map(|name| self.var(name, Layout::VALUE));
        self.function_with(FunctionOptions::new().name(name), params, body(params))
    }

    /// Evaluates `values` once each, in order, for `body` to use as often as it likes.
    fn sharing<const N: usize>(
        &self,
        values: [Expr; N],
        body: impl FnOnce([Var; N]) -> Expr,
    ) -> Expr {
        let vars = values.map(|_| self.temporary(Layout::VALUE));
        vars.into_iter()
            .zip(values)
            .rfold(body(vars), |rest, (var, value)| self.let_in(var, value, rest))
    }
}

/// Ints and blocks.
impl Builder {
    /// An operation on two ints. A division by zero is undefined: see [`Builder::divide`].
    pub fn arithmetic(&self, op: IntOp, left: Expr, right: Expr) -> Expr {
        self.prim(Prim::Int(IntType::Int, op), [left, right])
    }

    /// A comparison of two ints, which gives 1 or 0.
    pub fn compare(&self, comparison: Comparison, left: Expr, right: Expr) -> Expr {
        self.prim(Prim::Compare(NumType::Int, comparison), [left, right])
    }

    /// An immutable block.
    pub fn block(&self, tag: Tag, fields: impl IntoIterator<Item = Expr>) -> Expr {
        self.prim(Prim::MakeBlock(tag, Mutability::Immutable), fields)
    }

    /// A field that never changes.
    pub fn field(&self, block: Expr, index: u32) -> Expr {
        self.prim(Prim::Field(index, Mutability::Immutable), [block])
    }
}

/// Checked operations. On failure, each evaluates the front-end's `exception` and raises it.
impl Builder {
    /// The quotient of two ints. Raises `exception` if the divisor is 0.
    pub fn divide(&self, dividend: Expr, divisor: Expr, exception: Expr) -> Expr {
        self.division(IntOp::Div, [dividend, divisor], exception)
    }

    /// The remainder of two ints, with the sign of the dividend. Raises `exception` if the divisor
    /// is 0.
    pub fn remainder(&self, dividend: Expr, divisor: Expr, exception: Expr) -> Expr {
        self.division(IntOp::Rem, [dividend, divisor], exception)
    }

    fn division(&self, op: IntOp, operands: [Expr; 2], exception: Expr) -> Expr {
        self.sharing(operands, |[dividend, divisor]| {
            let result = self.arithmetic(op, self.get(dividend), self.get(divisor));
            self.if_else(self.get(divisor), result, self.raise(exception))
        })
    }

    /// An element of an array of values. Raises `exception` if the index is out of bounds.
    pub fn element(&self, array: Expr, index: Expr, exception: Expr) -> Expr {
        self.indexing(Prim::Get(Elements::Values, Mutability::Mutable), [array, index], exception)
    }

    /// Changes such an element.
    pub fn set_element(&self, array: Expr, index: Expr, value: Expr, exception: Expr) -> Expr {
        self.indexing(Prim::Set(Elements::Values), [array, index, value], exception)
    }

    fn indexing<const N: usize>(&self, access: Prim, operands: [Expr; N], exception: Expr) -> Expr {
        self.sharing(operands, |vars| {
            let length = self.prim(Prim::Length, [self.get(vars[0])]);
            let is_inside = self.compare(Comparison::ULt, self.get(vars[1]), length);
            self.if_else(
                is_inside,
                self.prim(access, vars.map(|var| self.get(var))),
                self.raise(exception),
            )
        })
    }
}
