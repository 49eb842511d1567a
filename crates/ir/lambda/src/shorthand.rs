//! Shorthands for what most front-ends need, written with the builder's basic methods.

use midspan_base::{
    Comparison, Elements, IntOp, IntType, Key, Layout, Mutability, Name, NumType, OverflowOp, Prim,
    Shape, Tag,
};

use crate::{Builder, Case, Expr, FunctionOptions, Pattern, Var};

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
    pub fn sharing<const N: usize>(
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

/// Operations on values of unknown type. Each evaluates `otherwise` if it does not apply, which may
/// raise the front-end's exception, or work out the result in a slower way.
impl Builder {
    /// Whether `value` is of this `shape`.
    pub fn is(&self, shape: Shape, value: Expr) -> Expr {
        self.prim(Prim::Is(shape), [value])
    }

    /// Whether `value` is a block with this `tag`.
    pub fn has_tag(&self, tag: Tag, value: Expr) -> Expr {
        self.switch(value, [Case::new([Pattern::tag(tag)], self.int(1))], Some(self.int(0)))
    }

    /// An operation on two values, if both are ints and the exact result is an int too. A division or
    /// a remainder also needs a positive divisor, and a shift a count from 0 to 62.
    ///
    /// ```
    /// use midspan::lambda::{Builder, IntOp, Layout};
    ///
    /// let b = Builder::new();
    /// let add = b.lambda("add", ["x", "y"], |[x, y]| {
    ///     let slowly = b.host("add_anything", [b.get(x), b.get(y)], Layout::VALUE);
    ///     b.arithmetic_or(IntOp::Add, [x, y], slowly)
    /// });
    /// b.finish("example", add)?;
    /// # Ok::<(), midspan::Diagnostic>(())
    /// ```
    pub fn arithmetic_or(&self, op: IntOp, operands: [Var; 2], otherwise: Expr) -> Expr {
        let both = || operands.map(|operand| self.get(operand));
        let second = |test, bound| self.compare(test, self.get(operands[1]), self.int(bound));
        let fits = |test| {
            let overflows = self.prim(Prim::Overflows(IntType::Int, test), both());
            self.if_else(overflows, self.int(0), self.int(1))
        };
        let result = || self.prim(Prim::Int(IntType::Int, op), both());
        let is_count = || second(Comparison::ULt, IntType::Int.bits().into());
        let is_safe = match op {
            IntOp::Add => fits(OverflowOp::Add),
            IntOp::Sub => fits(OverflowOp::Sub),
            IntOp::Mul => fits(OverflowOp::Mul),
            IntOp::Div | IntOp::Rem | IntOp::UDiv | IntOp::URem => second(Comparison::Gt, 0),
            IntOp::And | IntOp::Or | IntOp::Xor => self.int(1),
            IntOp::Shr | IntOp::UShr => is_count(),
            IntOp::Shl => {
                let back = self.arithmetic(IntOp::Shr, result(), self.get(operands[1]));
                let loses_nothing = self.compare(Comparison::Eq, back, self.get(operands[0]));
                self.if_else(is_count(), loses_nothing, self.int(0))
            }
        };
        self.if_else(self.ints_and(operands, is_safe), result(), otherwise)
    }

    /// A comparison of two values, if both are ints.
    pub fn compare_or(&self, comparison: Comparison, operands: [Var; 2], otherwise: Expr) -> Expr {
        let result = self.compare(comparison, self.get(operands[0]), self.get(operands[1]));
        self.if_else(self.ints_and(operands, self.int(1)), result, otherwise)
    }

    fn ints_and(&self, operands: [Var; 2], more: Expr) -> Expr {
        operands.into_iter().rfold(more, |rest, operand| {
            self.if_else(self.is(Shape::Int, self.get(operand)), rest, self.int(0))
        })
    }
}

/// Records: blocks whose fields have names.
impl Builder {
    /// A record. The fields are evaluated in the order given, and their keys must differ.
    ///
    /// ```
    /// use midspan::lambda::{Builder, Mutability, Tag};
    /// use midspan::record::Key;
    ///
    /// let (b, x, y) = (Builder::new(), Key(0), Key(1));
    /// let point = b.record(Tag(7), Mutability::Mutable, [(y, b.int(4)), (x, b.int(3))]);
    /// let read = b.named_field(Tag(7), point, b.key(y), b.raise(b.bytes("no field y")));
    /// b.finish("example", read)?;
    /// # Ok::<(), midspan::Diagnostic>(())
    /// ```
    pub fn record(
        &self,
        tag: Tag,
        mutability: Mutability,
        fields: impl IntoIterator<Item = (Key, Expr)>,
    ) -> Expr {
        let held = |(key, value)| (key, self.temporary(Layout::VALUE), value);
        let fields: Vec<_> = fields.into_iter().map(held).collect();
        let mut sorted = fields.clone();
        sorted.sort_by_key(|&(key, ..)| key);
        let keys = self.keys(sorted.iter().map(|&(key, ..)| key));
        let values = sorted.iter().map(|&(_, var, _)| self.get(var));
        let record = self.prim(Prim::MakeBlock(tag, mutability), [keys].into_iter().chain(values));
        fields.into_iter().rfold(record, |rest, (_, var, value)| self.let_in(var, value, rest))
    }

    /// A key, as the int that an access takes.
    pub fn key(&self, key: Key) -> Expr {
        self.int(key.0.into())
    }

    /// The index of the field of `record` whose key is the int `key`. It is 0 if there is no such
    /// field, or if the value is no block with this `tag`. Every block with that tag must be a record.
    pub fn find_field(&self, tag: Tag, record: Var, key: Expr) -> Expr {
        self.sharing([key], |[key]| {
            let index = self.prim(Prim::FindKey, [self.field(self.get(record), 0), self.get(key)]);
            self.if_else(self.has_tag(tag, self.get(record)), index, self.int(0))
        })
    }

    /// The field that [`Builder::find_field`] finds, or else `otherwise`.
    pub fn named_field(&self, tag: Tag, record: Expr, key: Expr, otherwise: Expr) -> Expr {
        self.by_name(
            tag,
            Prim::Get(Elements::Values, Mutability::Mutable),
            [record, key],
            otherwise,
        )
    }

    /// Changes such a field of a mutable record, or else evaluates `otherwise`.
    pub fn set_named_field(
        &self,
        tag: Tag,
        record: Expr,
        key: Expr,
        value: Expr,
        otherwise: Expr,
    ) -> Expr {
        self.by_name(tag, Prim::Set(Elements::Values), [record, key, value], otherwise)
    }

    fn by_name<const N: usize>(
        &self,
        tag: Tag,
        access: Prim,
        operands: [Expr; N],
        otherwise: Expr,
    ) -> Expr {
        self.sharing(operands, |mut vars| {
            self.sharing([self.find_field(tag, vars[0], self.get(vars[1]))], |[index]| {
                vars[1] = index;
                self.if_else(
                    self.get(index),
                    self.prim(access, vars.map(|var| self.get(var))),
                    otherwise,
                )
            })
        })
    }
}
