//! Builds a program: declarations first, and then each body from the top down.

use midspan_base::{Arena, Diagnostic, Mutability, Name, Span};

use crate::ir::{Block, Function, Position, Projection, Role, Step, Variable};
use crate::types::Data;
use crate::{
    DataId, FunctionId, Integer, Label, Local, Place, Program, Signature, Statement, Type, Variant,
    typing,
};

/// Builds a [`Program`]. Misusing the builder never panics: [`Builder::finish`] reports the first
/// mistake.
///
/// Ids are plain indices. An id from another builder, or a label or a place from another body, is
/// taken to mean whatever has the same index here. That is an error only if nothing has the index,
/// or if the thing that has it does not fit.
#[derive(Debug)]
pub struct Builder {
    program: Program,
    error: Option<Diagnostic>,
}

/// Makes the body of one function. Statements go to the innermost open block.
#[derive(Debug)]
pub struct Body<'a> {
    builder: &'a mut Builder,
    function: FunctionId,
    /// The blocks that are open inside the function's own.
    open: Vec<Label>,
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

impl Builder {
    /// A builder of an empty program.
    pub fn new() -> Self {
        let program = Program { data: Arena::new(), functions: Arena::new(), main: None };
        Self { program, error: None }
    }

    fn refuse(&mut self, message: &str, span: Span) {
        self.error.get_or_insert_with(|| Diagnostic::new(message, span));
    }

    /// Declares a struct or an enum, which has no variants until it is [defined](Self::define).
    pub fn data(&mut self, name: impl Into<Name>, span: Span) -> DataId {
        self.program.data.alloc(Data { name: name.into(), span, variants: Vec::new(), code: None })
    }

    /// Gives a data type its variants, before any body uses them. A struct has one.
    pub fn define(&mut self, data: DataId, variants: impl IntoIterator<Item = Variant>) {
        match self.program.data.get_mut(data) {
            Some(data) if data.variants.is_empty() => data.variants.extend(variants),
            Some(&mut Data { span, .. }) => self.refuse("this data type is defined twice", span),
            None => self.refuse(typing::FOREIGN_DATA, Span::NONE),
        }
    }

    /// Declares a function, which is to be given a [body](Self::body).
    pub fn function(
        &mut self,
        name: impl Into<Name>,
        signature: Signature,
        span: Span,
    ) -> FunctionId {
        let (name, locals, blocks) = (name.into(), Arena::new(), Arena::new());
        let (role, is_constant) = (Role::Ordinary, false);
        self.program.functions.alloc(Function {
            name,
            span,
            signature,
            role,
            is_constant,
            locals,
            blocks,
        })
    }

    /// Sets whether `function` is checked, and whether it can be run.
    pub fn role(&mut self, function: FunctionId, role: Role) {
        match self.program.functions.get_mut(function) {
            Some(function) => function.role = role,
            None => self.refuse(typing::FOREIGN_FUNCTION, Span::NONE),
        }
    }

    /// Makes `function` a constant: its first call runs it, and every later call gives the same
    /// result at once. It must have no parameters, and return a shared reference that lives for ever.
    pub fn constant(&mut self, function: FunctionId) {
        match self.program.functions.get_mut(function) {
            Some(function) => function.is_constant = true,
            None => self.refuse(typing::FOREIGN_FUNCTION, Span::NONE),
        }
    }

    /// Makes the struct `data` a closure. Its fields are what it captures, and `code` is what it does.
    ///
    /// The first parameter of `code` is the closure: a shared reference to it for Rust's `Fn`, a
    /// mutable one for `FnMut`, and the closure itself for `FnOnce`. The bounds that `code` needs
    /// between the closure's lifetime arguments are inferred, and are required wherever the closure
    /// is made or `code` is called.
    pub fn closure(&mut self, data: DataId, code: FunctionId) {
        match self.program.data.get_mut(data) {
            Some(data) => data.code = Some(code),
            None => self.refuse(typing::FOREIGN_DATA, Span::NONE),
        }
    }

    /// Starts the body of `function`, which ends at `end`.
    pub fn body(&mut self, mut function: FunctionId, end: Span) -> Body<'_> {
        if self.program.functions.get(function).is_none() {
            self.refuse(typing::FOREIGN_FUNCTION, end);
            function = self.function("", Signature::new([], Type::unit()), end);
        }
        let declared = &self.program.functions[function];
        let (signature, span) = (declared.signature.clone(), declared.span);
        if declared.blocks.len() > 0 {
            self.refuse("this function has two bodies", span);
        }
        let mut body = Body { builder: self, function, open: Vec::new() };
        let block = body.function_mut().blocks.alloc(Block { end, ..Block::default() });
        // The result belongs to no block, since it outlives them all.
        body.declare(signature.result, span);
        signature.params.into_iter().for_each(|ty| drop(body.local(block, ty, span)));
        body
    }

    /// Checks the program's types, and returns the program. It can be run only if it has a `main`.
    pub fn finish(mut self, main: Option<FunctionId>) -> Result<Program, Diagnostic> {
        self.program.main = main;
        self.error.map_or_else(|| typing::check(&self.program), Err).map(|()| self.program)
    }
}

impl Body<'_> {
    fn function(&self) -> &Function {
        &self.builder.program.functions[self.function]
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.builder.program.functions[self.function]
    }

    fn declare(&mut self, ty: Type, span: Span) -> Local {
        let variable = Variable { name: None, ty, mutability: Mutability::Mutable, span };
        self.function_mut().locals.alloc(variable)
    }

    fn whole(&self, local: Local) -> Place {
        let Variable { ty, span, .. } = &self.function().locals[local];
        Place { local, path: Default::default(), ty: ty.clone(), span: *span }
    }

    /// The local that holds the function's result. A result of the unit type need not be assigned.
    pub fn result(&self) -> Place {
        self.whole(Local::RESULT)
    }

    /// The locals that hold the arguments. They are mutable until they are [named](Self::name).
    pub fn params(&self) -> Vec<Place> {
        self.function().params().map(|local| self.whole(local)).collect()
    }

    /// Declares a mutable local with no name, which lives as long as `block`.
    pub fn local(&mut self, block: Label, ty: Type, span: Span) -> Place {
        let local = self.declare(ty, span);
        match self.function_mut().blocks.get_mut(block) {
            Some(block) => block.locals.push(local),
            None => self.builder.refuse(typing::FOREIGN_BLOCK, span),
        }
        self.whole(local)
    }

    /// Makes `local` a named variable of the source, whose declaration is at the place's
    /// [span](Place::at). An immutable variable may be assigned at most once, and may not be
    /// borrowed mutably.
    pub fn name(&mut self, local: &Place, name: impl Into<Name>, mutability: Mutability) {
        match self.function_mut().locals.get_mut(local.local) {
            Some(it) if local.path.is_empty() => {
                (it.name, it.mutability, it.span) = (Some(name.into()), mutability, local.span);
            }
            _ => self.builder.refuse("only a local of this body can be named", local.span),
        }
    }

    /// A field of a variant of `place`.
    pub fn field(&mut self, place: Place, variant: u32, index: u32) -> Place {
        let form = self.builder.program.form(&place.ty, variant).filter(|it| index < it.fields());
        let projection = form.map(|form| Projection::Field(Step { form, index }));
        self.project(place, projection, "the place has no such field")
    }

    /// What `place`, which is a reference or a box, points to.
    pub fn deref(&mut self, place: Place) -> Place {
        if let Type::Box(_) = place.ty {
            return self.field(place, 0, 0);
        }
        self.project(place, Some(Projection::Deref), "only a reference or a box points to a place")
    }

    /// The element of an array or a slice whose index is in `index`, a `usize` local. A use of the
    /// place panics if there is no such element. For the checker, all indices may be equal.
    pub fn index(&mut self, place: Place, index: &Place) -> Place {
        let projection = Self::subscript(index).map(Projection::Index);
        self.project(place, projection, "only an array or a slice has elements, at a `usize` local")
    }

    /// The slice of the elements from `start` up to `end`, which are `usize` locals. A use of the
    /// place panics unless `start <= end <= length`.
    pub fn range(&mut self, place: Place, start: &Place, end: &Place) -> Place {
        let ends = Self::subscript(start).zip(Self::subscript(end));
        let projection = ends.map(|(start, end)| Projection::Range(start, end));
        self.project(place, projection, "only an array or a slice has a range, of `usize` locals")
    }

    fn subscript(index: &Place) -> Option<Local> {
        (index.path.is_empty() && index.ty == Type::Int(Integer::Usize)).then_some(index.local)
    }

    /// An element of an array or a slice, as in a pattern. An array's element may be moved out.
    ///
    /// The front-end must have tested that a slice has at least `least` elements. From that, the
    /// checker knows which positions from opposite ends are apart.
    pub fn element(&mut self, place: Place, position: Position, least: u32) -> Place {
        let projection = Some(Projection::Element(position, least));
        self.project(place, projection, "only an array or a slice has elements")
    }

    /// All but the first `before` and the last `after` elements, as in a pattern. The rest of an
    /// array is an array, and the rest of a slice is a slice.
    pub fn rest(&mut self, place: Place, before: u32, after: u32) -> Place {
        self.project(place, Some(Projection::Rest(before, after)), "the place has too few elements")
    }

    /// The builder, to declare what the body turns out to need.
    pub fn builder(&mut self) -> &mut Builder {
        self.builder
    }

    fn project(&mut self, mut place: Place, projection: Option<Projection>, wrong: &str) -> Place {
        match projection.and_then(|it| self.builder.program.project(&place.ty, it)) {
            Some(ty) => {
                place.ty = ty;
                place.path.extend(projection);
            }
            None => self.builder.refuse(wrong, place.span),
        }
        place
    }

    /// The innermost open block. At first that is the function's outermost block.
    pub fn current(&self) -> Label {
        self.open.last().copied().unwrap_or(Function::body())
    }

    /// Opens a block inside the current one.
    pub fn open(&mut self) -> Label {
        let label = self.function_mut().blocks.alloc(Block::default());
        self.open.push(label);
        label
    }

    /// Closes the innermost open block, whose locals go out of scope at `end`. Use the returned
    /// label in exactly one statement, which runs the block.
    pub fn close(&mut self, end: Span) -> Label {
        let label = self.current();
        if self.open.pop().is_none() {
            self.builder.refuse("no block is open", end);
        }
        self.function_mut().blocks[label].end = end;
        label
    }

    /// Adds a statement, which is written at `span`.
    pub fn push(&mut self, statement: Statement, span: Span) {
        let label = self.current();
        self.function_mut().blocks[label].statements.push((statement, span));
    }
}
