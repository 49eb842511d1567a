//! The forms of Lambda.
//!
//! In a [`Unit`], each expression has one parent, and each variable and label is bound once.

use std::ops::{Index, RangeInclusive};

use midspan_base::{
    Arena, Arity, Boxed, EffectOp, External, Inline, Key, Layout, Literal, Mutability, Name, Prim,
    Span, Tag, Timing, define_id,
};

define_id! {
    /// An expression of a unit. Use it once.
    pub struct Expr;
    /// A variable of a unit. Bind it once.
    pub struct Var;
    /// The name of a handler of a `catch`. A label must be bound only once.
    pub struct Label;
}

/// A compilation unit: it imports other units by name, and exports the value of its body.
#[derive(Clone, Debug)]
pub struct Unit {
    pub(crate) name: Name,
    pub(crate) tables: Tables,
    pub(crate) body: Expr,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tables {
    pub(crate) nodes: Arena<Expr, Node>,
    pub(crate) vars: Arena<Var, VarInfo>,
    pub(crate) labels: Arena<Label, LabelInfo>,
}

impl Unit {
    /// The name by which other units import this one.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// The expression whose value is exported.
    #[doc(hidden)]
    pub fn body(&self) -> Expr {
        self.body
    }

    /// The number of expressions, for side tables.
    #[doc(hidden)]
    pub fn expr_count(&self) -> usize {
        self.tables.nodes.len()
    }

    /// The number of variables, for side tables.
    #[doc(hidden)]
    pub fn var_count(&self) -> usize {
        self.tables.vars.len()
    }

    /// The number of labels, for side tables.
    #[doc(hidden)]
    pub fn label_count(&self) -> usize {
        self.tables.labels.len()
    }
}

#[doc(hidden)]
impl Index<Expr> for Unit {
    type Output = Node;

    #[inline]
    fn index(&self, expr: Expr) -> &Node {
        &self.tables.nodes[expr]
    }
}

#[doc(hidden)]
impl Index<Var> for Unit {
    type Output = VarInfo;

    #[inline]
    fn index(&self, var: Var) -> &VarInfo {
        &self.tables.vars[var]
    }
}

#[doc(hidden)]
impl Index<Label> for Unit {
    type Output = LabelInfo;

    #[inline]
    fn index(&self, label: Label) -> &LabelInfo {
        &self.tables.labels[label]
    }
}

/// The declaration of a variable.
#[derive(Clone, Debug)]
pub struct VarInfo {
    /// Its name in the source. A temporary has none.
    pub name: Option<Name>,
    /// What it holds.
    pub layout: Layout,
    /// Whether it can be assigned. Only `let` binds a mutable, and no closure captures one.
    pub mutability: Mutability,
    /// Where it is declared.
    pub span: Span,
}

/// The declaration of a label.
#[derive(Clone, Debug)]
pub struct LabelInfo {
    /// The user's own name for it, if any.
    pub name: Option<Name>,
    /// Where it is declared.
    pub span: Span,
}

/// An expression with its place in the source.
#[derive(Clone, Debug)]
pub struct Node {
    /// What it is.
    pub form: Form,
    /// Where it is.
    pub span: Span,
}

/// The forms of expression. Those that exist for their effect give the int 0.
#[derive(Clone, Debug)]
pub enum Form {
    /// The current value of a variable.
    Var(Var),
    /// A number.
    Literal(Literal),
    /// An immutable constant that is allocated once.
    Data(Data),
    /// The value that another unit exports.
    Import(Name),
    /// Binds a variable, mutable or not, to the first expression within the second.
    Let(Var, Expr, Expr),
    /// Binds variables to functions, lazies and heap blocks that may mention each other.
    ///
    /// All are allocated first, the blocks with 0 in every field. Then the blocks' fields are
    /// evaluated and filled in order. Until its block is full, only a mutable load may read one.
    LetRec(Box<[(Var, Expr)]>, Expr),
    /// Changes a mutable variable.
    Assign(Var, Expr),
    /// Evaluates the first, drops its result of any layout, and evaluates the second.
    Seq(Expr, Expr),
    /// A closure.
    Function(Box<Function>),
    /// A call, with any number of arguments.
    Apply(Box<Apply>),
    /// A primitive.
    Prim(Prim, Box<[Expr]>, Place),
    /// A call of a host function or of C, with the layout of its result. Neither side takes products.
    Host(Box<External>, Box<[Expr]>, Box<Layout>),
    /// Takes the third expression if the first is the int 0, and the second for any other value.
    If(Expr, Expr, Expr),
    /// A choice by int, tag or string.
    Switch(Box<Switch>),
    /// A body, and handlers that it may `Exit` to.
    Catch {
        /// What runs first.
        body: Expr,
        /// The handlers, each of which gives the value of the whole.
        handlers: Box<[Handler]>,
        /// Whether the handlers may exit to each other and themselves.
        recursive: bool,
    },
    /// Jumps to a handler of an enclosing `Catch` in the same function.
    Exit(Label, Box<[Expr]>),
    /// Evaluates the first expression; if that raises, binds the exception within the second.
    Try(Expr, Var, Expr),
    /// Raises any value.
    Raise(Expr),
    /// Repeats the second expression while the first is not 0.
    While(Expr, Expr),
    /// Counts from one int to another, both included and both evaluated once.
    For {
        /// The counter.
        var: Var,
        /// Its first value.
        from: Expr,
        /// Its last value.
        to: Expr,
        /// Which way it goes.
        direction: Direction,
        /// What is repeated.
        body: Expr,
    },
    /// A thunk of a value. Like a function, it captures no mutable and exits to no outer label.
    Lazy(Expr, Timing),
    /// The value of a thunk, computed at most once. Any other value is its own result.
    Force(Expr),
    /// An operation of effect handlers.
    Effect(EffectOp, Box<[Expr]>),
    /// An unboxed product.
    Product(Box<[Expr]>),
    /// One component of an unboxed product.
    Project(Expr, u32),
    /// Opens a region around an expression. What was allocated there dies on any way out.
    Region(Expr),
    /// Closes the innermost region, in whose tail position it stands, and then evaluates.
    Exclave(Expr),
    /// Never reached in a well-behaved program; if it is, a fault with this message.
    Invalid(Name),
}

/// A structured constant.
#[derive(Clone, Debug)]
pub enum Data {
    /// A byte string.
    Bytes(Box<[u8]>),
    /// The key list of a record, whose keys ascend. It is a byte string.
    Keys(Box<[Key]>),
    /// A boxed number, as [`Literal::bits`] gives it.
    Boxed(Boxed, i64),
    /// A float array.
    Floats(Box<[f64]>),
    /// A block whose fields are each an int or a structured constant.
    Block(Tag, Box<[Expr]>),
}

/// Where an object is allocated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Place {
    /// On the collected heap.
    #[default]
    Heap,
    /// In the function's innermost open region, or in its caller's if it has none.
    Local,
}

/// Which way a `for` loop counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// By +1.
    Up,
    /// By -1.
    Down,
}

/// A function.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name in backtraces. The default is the name of the variable that the function is bound
    /// to.
    pub name: Option<Name>,
    /// Its parameters. With none it is exact, whatever `arity` says.
    pub params: Box<[Var]>,
    /// How it takes its arguments.
    pub arity: Arity,
    /// The layout of the body.
    pub result: Layout,
    /// What it computes.
    pub body: Expr,
    /// Whether to inline it.
    pub inline: Inline,
    /// Where its closure goes.
    pub place: Place,
}

/// A call. The callee is evaluated first, then all arguments, and only then is anything called.
#[derive(Clone, Debug)]
pub struct Apply {
    /// What is called.
    pub callee: Expr,
    /// The arguments.
    pub args: Box<[Expr]>,
    /// Whether the last argument is a block of further arguments.
    pub spreads: bool,
    /// The layout of the result.
    pub result: Layout,
    /// Whether to inline it.
    pub inline: Inline,
    /// [`Place::Local`] if the callee may allocate its result in the caller's region.
    pub place: Place,
    /// Whether to close the innermost region after evaluating the arguments and before calling. The
    /// call must then be in that region's tail position.
    pub closes_region: bool,
}

/// A choice on a value. The first case that matches is taken.
#[derive(Clone, Debug)]
pub struct Switch {
    /// The value.
    pub scrutinee: Expr,
    /// The cases.
    pub cases: Box<[Case]>,
    /// What any other value gives. Without it, any other value is undefined behaviour.
    pub default: Option<Expr>,
}

/// One arm of a switch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// It is taken if any of these matches.
    #[doc(hidden)]
    pub patterns: Box<[Pattern]>,
    /// What it gives.
    #[doc(hidden)]
    pub body: Expr,
}

impl Case {
    /// An arm for any of `patterns`.
    pub fn new(patterns: impl IntoIterator<Item = Pattern>, body: Expr) -> Self {
        Self { patterns: patterns.into_iter().collect(), body }
    }
}

/// What a switch can test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// An int in this range, which is not empty and lies within 63 bits.
    Ints(RangeInclusive<i64>),
    /// A block with a tag in this range, which is not empty.
    Tags(RangeInclusive<Tag>),
    /// A byte string with these contents.
    Bytes(Box<[u8]>),
}

impl Pattern {
    /// Every int.
    pub const ANY_INT: Self = Self::Ints(i64::MIN >> 1..=i64::MAX >> 1);
    /// Every block.
    pub const ANY_TAG: Self = Self::Tags(Tag(0)..=Tag(u16::MAX));

    /// One int.
    pub fn int(number: i64) -> Self {
        Self::Ints(number..=number)
    }

    /// One tag.
    pub fn tag(tag: Tag) -> Self {
        Self::Tags(tag..=tag)
    }
}

/// A static handler of a `Catch`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Handler {
    /// What an `Exit` calls it.
    #[doc(hidden)]
    pub label: Label,
    /// What an `Exit` passes.
    #[doc(hidden)]
    pub params: Box<[Var]>,
    /// What it gives.
    #[doc(hidden)]
    pub body: Expr,
}

impl Handler {
    /// The handler of `label`.
    pub fn new(label: Label, params: impl IntoIterator<Item = Var>, body: Expr) -> Self {
        Self { label, params: params.into_iter().collect(), body }
    }
}

impl Form {
    /// Calls `visit` on each direct subexpression, in the order in which they are written.
    pub fn for_each_child(&self, mut visit: impl FnMut(Expr)) {
        match self {
            Self::Var(_) | Self::Literal(_) | Self::Import(_) | Self::Invalid(_) => {}
            Self::Data(Data::Bytes(_) | Data::Keys(_) | Data::Boxed(..) | Data::Floats(_)) => {}
            Self::Data(Data::Block(_, all))
            | Self::Prim(_, all, _)
            | Self::Host(_, all, _)
            | Self::Effect(_, all)
            | Self::Exit(_, all)
            | Self::Product(all) => all.iter().copied().for_each(visit),
            Self::Assign(_, only)
            | Self::Raise(only)
            | Self::Lazy(only, _)
            | Self::Force(only)
            | Self::Project(only, _)
            | Self::Region(only)
            | Self::Exclave(only) => visit(*only),
            Self::Let(_, a, b) | Self::Seq(a, b) | Self::Try(a, _, b) | Self::While(a, b) => {
                [*a, *b].into_iter().for_each(visit);
            }
            Self::If(a, b, c) | Self::For { from: a, to: b, body: c, .. } => {
                [*a, *b, *c].into_iter().for_each(visit);
            }
            Self::LetRec(bindings, body) => {
                bindings.iter().for_each(|&(_, value)| visit(value));
                visit(*body);
            }
            Self::Function(function) => visit(function.body),
            Self::Apply(apply) => {
                visit(apply.callee);
                apply.args.iter().copied().for_each(visit);
            }
            Self::Switch(switch) => {
                visit(switch.scrutinee);
                switch.cases.iter().map(|case| case.body).chain(switch.default).for_each(visit);
            }
            Self::Catch { body, handlers, .. } => {
                visit(*body);
                handlers.iter().for_each(|handler| visit(handler.body));
            }
        }
    }
}
