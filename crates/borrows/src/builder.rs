//! Builds a program: declarations first, and then each body from the top down.

use midspan_base::{Arena, Diagnostic, Mutability, Name, Span};

use crate::ir::{Block, Function, Projection, Variable};
use crate::types::Data;
use crate::{
    DataId, FunctionId, Label, Local, Place, Program, Signature, Statement, Type, Variant, typing,
};

/// Makes a [`Program`]. Mistakes are reported by [`Builder::finish`].
#[derive(Debug, Default)]
pub struct Builder {
    program: Program,
    error: Option<Diagnostic>,
}

/// Makes the body of one function. Statements and locals go to the innermost open block.
#[derive(Debug)]
pub struct Body<'a> {
    builder: &'a mut Builder,
    function: FunctionId,
    open: Vec<Label>,
}

impl Builder {
    /// A builder of an empty program.
    pub fn new() -> Self {
        Self::default()
    }

    /// Declares a struct or an enum, which has no variants until it is [defined](Self::define).
    pub fn data(&mut self, name: impl Into<Name>) -> DataId {
        self.program.data.alloc(Data { name: name.into(), variants: Vec::new() })
    }

    /// Gives a data type its variants, before any body is made. A struct has one.
    pub fn define(&mut self, data: DataId, variants: impl IntoIterator<Item = Variant>) {
        self.program.data[data].variants = variants.into_iter().collect();
    }

    /// Declares a function.
    pub fn function(
        &mut self,
        name: impl Into<Name>,
        signature: Signature,
        span: Span,
    ) -> FunctionId {
        let (name, locals, blocks) = (name.into(), Arena::new(), Arena::new());
        self.program.functions.alloc(Function { name, span, signature, locals, blocks })
    }

    /// Starts the body of `function`, which ends at `end`. Its parameters have no names, and are
    /// mutable: a front-end moves each into a local of its own, or calls [`Body::name`].
    pub fn body(&mut self, function: FunctionId, end: Span) -> Body<'_> {
        let Function { signature, locals, blocks, span, .. } =
            &mut self.program.functions[function];
        (*locals, *blocks) = (Arena::new(), Arena::new());
        let declare = |ty: &Type| {
            locals.alloc(Variable {
                name: None,
                ty: ty.clone(),
                mutability: Mutability::Mutable,
                span: *span,
            })
        };
        let params =
            [&signature.result].into_iter().chain(&signature.params).map(declare).skip(1).collect();
        let body = blocks.alloc(Block { locals: params, statements: Vec::new(), end });
        Body { builder: self, function, open: vec![body] }
    }

    /// Checks the types of the program, which starts at `main` if it is to run.
    pub fn finish(mut self, main: Option<FunctionId>) -> Result<Program, Diagnostic> {
        self.program.main = main;
        self.error.map_or_else(|| typing::check(&self.program), Err).map(|()| self.program)
    }
}

impl Body<'_> {
    fn function(&mut self) -> &mut Function {
        &mut self.builder.program.functions[self.function]
    }

    fn refuse(&mut self, message: &str, span: Span) {
        self.builder.error.get_or_insert_with(|| Diagnostic::new(message, span));
    }

    /// The local that holds the result.
    pub fn result(&self) -> Local {
        Local::RESULT
    }

    /// The locals that hold the arguments.
    pub fn params(&self) -> Vec<Local> {
        self.builder.program.functions[self.function].params().collect()
    }

    /// Declares a mutable local with no name, which dies with `block`. That is open.
    pub fn local(&mut self, block: Label, ty: Type, span: Span) -> Local {
        let function = self.function();
        let local = function.locals.alloc(Variable {
            name: None,
            ty,
            mutability: Mutability::Mutable,
            span,
        });
        function.blocks[block].locals.push(local);
        local
    }

    /// Makes `local` the user's own. If it is immutable, it is assigned at most once and is not
    /// borrowed mutably.
    pub fn name(
        &mut self,
        local: Local,
        name: impl Into<Name>,
        mutability: Mutability,
        span: Span,
    ) {
        let variable = &mut self.function().locals[local];
        (variable.name, variable.mutability, variable.span) = (Some(name.into()), mutability, span);
    }

    /// The whole of `local`, as it is written at `span`.
    pub fn place(&self, local: Local, span: Span) -> Place {
        let ty = self.builder.program.functions[self.function].locals[local].ty.clone();
        Place { local, path: Default::default(), ty, span }
    }

    /// A field of a variant of `place`.
    pub fn field(&mut self, mut place: Place, variant: u32, index: u32) -> Place {
        let program = &self.builder.program;
        match program.form(&place.ty, variant).and_then(|form| form.steps().nth(index as usize)) {
            Some(step) => {
                place.ty = program.field_type(&place.ty, step);
                place.path.push(Projection::Field(step));
            }
            None => self.refuse("the place has no such field", place.span),
        }
        place
    }

    /// What `place`, which is a reference or a box, points to.
    pub fn deref(&mut self, mut place: Place) -> Place {
        match &place.ty {
            Type::Box(_) => return self.field(place, 0, 0),
            Type::Ref(.., target) => {
                place.ty = Type::clone(target);
                place.path.push(Projection::Deref);
            }
            _ => self.refuse("only a reference or a box points to a place", place.span),
        }
        place
    }

    /// The innermost open block.
    pub fn current(&self) -> Label {
        self.open.last().copied().unwrap_or(Function::body())
    }

    /// Opens a block inside the current one.
    pub fn open(&mut self) -> Label {
        let label = self.function().blocks.alloc(Block::default());
        self.open.push(label);
        label
    }

    /// Closes the current block, whose locals die at `end`. A statement is still to name it.
    pub fn close(&mut self, end: Span) -> Label {
        let label = self.current();
        self.open.pop();
        self.function().blocks[label].end = end;
        label
    }

    /// Adds a statement, which is written at `span`.
    pub fn push(&mut self, statement: Statement, span: Span) {
        let label = self.current();
        self.function().blocks[label].statements.push((statement, span));
    }
}
