//! Builds the forms that call C, and that let C call the program.

use std::sync::Arc;

use midspan_base::{External, Kind, Layout, Name, Signature};

use crate::{Builder, Expr, Form};

fn signature(params: impl IntoIterator<Item = Layout>, result: &Layout) -> Arc<Signature> {
    let kinds = |layout: &Layout| {
        let mut kinds = Vec::new();
        match layout {
            // No product suits C, and the checker refuses a parameter of no words.
            Layout::Product(_) => {}
            word => word.for_each_word(&mut |kind: Kind, _| kinds.push(kind)),
        }
        kinds
    };
    Signature::new(params.into_iter().map(|it| kinds(&it)), kinds(result)).into()
}

/// Calls between the program and C. Only a runtime that allows C links them.
impl Builder {
    /// A call of the C function `symbol`. The layouts of the arguments and `result` are its signature.
    ///
    /// A pointer is an `i64`. An argument that is a value must be a byte string, and C gets the address
    /// of its first byte. A result that is a value stands for `void`, and is 0.
    ///
    /// ```
    /// use midspan::lambda::{Builder, Layout};
    ///
    /// let b = Builder::new();
    /// let unit = b.finish("main", b.c_call("puts", [b.bytes("hello\0")], Layout::INT))?;
    /// assert!(unit.to_string().contains("(c.call :returns int puts "));
    /// # Ok::<(), midspan::Diagnostic>(())
    /// ```
    pub fn c_call(
        &self,
        symbol: impl Into<Name>,
        args: impl IntoIterator<Item = Expr>,
        result: Layout,
    ) -> Expr {
        self.external(External::C(symbol.into()), args, result)
    }

    /// Like [`Builder::c_call`] and faster, for a function that never calls back and is not variadic.
    pub fn c_leaf_call(
        &self,
        symbol: impl Into<Name>,
        args: impl IntoIterator<Item = Expr>,
        result: Layout,
    ) -> Expr {
        self.external(External::CLeaf(symbol.into()), args, result)
    }

    /// A C function pointer, as an `i64`, that calls `function` with arguments of the layouts `params`.
    /// It keeps the function alive until it is given to [`Builder::c_release`].
    pub fn c_callback(
        &self,
        params: impl IntoIterator<Item = Layout>,
        result: Layout,
        function: Expr,
    ) -> Expr {
        self.external(External::Callback(signature(params, &result)), [function], Layout::I64)
    }

    /// Ends the callback at `address`.
    pub fn c_release(&self, address: Expr) -> Expr {
        self.external(External::Release, [address], Layout::INT)
    }

    /// Makes `function` the body of the C function `symbol`, which an object file of the program defines.
    pub fn c_export(
        &self,
        symbol: impl Into<Name>,
        params: impl IntoIterator<Item = Layout>,
        result: Layout,
        function: Expr,
    ) -> Expr {
        self.external(
            External::Export(symbol.into(), signature(params, &result)),
            [function],
            Layout::INT,
        )
    }

    pub(crate) fn external(
        &self,
        callee: External,
        args: impl IntoIterator<Item = Expr>,
        result: Layout,
    ) -> Expr {
        self.add(Form::Host(Box::new(callee), args.into_iter().collect(), Box::new(result)))
    }
}
