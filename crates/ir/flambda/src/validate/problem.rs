//! What the validator can find wrong, and how it says where.

use midspan_base::{Diagnostic, Id, Kind, Span};

use crate::{Code, Cont, Group, Op, Origin, Program, Symbol, Var};

/// A broken rule. Entities are held as [`Describer`] spells them.
#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("there is no {0} number {1}")]
    OutOfRange(&'static str, usize),
    #[error("origin {0} is inlined at an origin that is not older")]
    OriginCycle(usize),
    #[error("{0} does not fit in {1} bits")]
    TooWide(i64, u32),
    #[error("{0} is defined twice")]
    Redefined(String),
    #[error("{0} is used where its definition does not dominate")]
    OutOfScope(String),
    #[error("{what} has kind {found}, where {expected} is needed")]
    WrongKind { what: String, expected: Kind, found: Kind },
    #[error("wrong number of {what}: expected {expected}, found {found}")]
    WrongCount { what: &'static str, expected: usize, found: usize },
    #[error("a region token cannot be passed, returned or stored")]
    EscapingToken,
    #[error("{0} is a frame variable, and can only be read or written")]
    VariableAsValue(String),
    #[error("the first operand must be a frame variable")]
    NotAVariable,
    #[error("{0} is a cell, and can only be loaded or stored")]
    CellAsValue(String),
    #[error("{0} is not a cell")]
    NotACell(String),
    #[error("{0} is an export, which only the engine stores")]
    StoreToExport(String),
    #[error("a field of a static block must be an int or a symbol")]
    BadField,

    #[error("nothing may go to the entry")]
    EdgeToEntry,
    #[error("{0} receives the results of a call, so nothing else may go to it")]
    SharedReturn(String),
    #[error("{0} is a handler, so it has one push and is reached only by unwinding")]
    SharedHandler(String),
    #[error("the first parameter of the handler {0} must be a value, for the exception")]
    NoExceptionParameter(String),
    #[error("the loop through {0} has more than one entry")]
    Irreducible(String),
    #[error("the arm from {0} to {1} is empty")]
    EmptyArm(i64, i64),
    #[error("the arm from {0} does not come after the one before it")]
    UnsortedArm(i64),

    #[error("the innermost {stack} at {cont} is {here} on this path, and {there} on another")]
    StacksDisagree { stack: &'static str, cont: String, here: String, there: String },
    #[error("this names {named}, but the innermost {stack} is {innermost}")]
    NotInnermost { stack: &'static str, named: String, innermost: String },
    #[error("this leaves the function while the {0} {1} is open")]
    LeftOpen(&'static str, String),
    #[error("this may raise, so it must unwind to {0}")]
    MissingUnwind(String),
    #[error("this may raise out of the function while the region {0} is open")]
    RaiseLeavesRegion(String),
    #[error("the innermost region is {here}, but was {there} where {handler} was pushed")]
    UnwindAcrossRegion { handler: String, here: String, there: String },
    #[error("this operation cannot allocate in a region")]
    CannotBeLocal,

    #[error("the results of a tail call must be those of the function")]
    TailResults,
    #[error("the call has the signature {call}, but {callee} has {actual}")]
    WrongSignature { call: String, callee: String, actual: String },
    #[error("{0} has a closure, which the call must pass")]
    MissingClosure(String),
    #[error("{0} has no closure, but the call passes one")]
    NeedlessClosure(String),
    #[error("each parameter of a host function is one word, and so is its result")]
    HostSignature,
    #[error("a host call has a hint, but its result is not a value")]
    HostHint,
    #[error(transparent)]
    External(midspan_base::Misfit),
    #[error("`force` takes one value and gives one value")]
    ForceSignature,
    #[error("`{0}` takes {count} values and gives one value", count = .0.arity())]
    EffectSignature(midspan_base::EffectOp),

    #[error("groups and their operations do not exist in the lowered phase")]
    TypedOnly,
    #[error("records and their operations do not exist in the typed phase")]
    LoweredOnly,
    #[error("{0} has slots, so its closure cannot be static")]
    StaticWithSlots(String),
    #[error("a group needs at least one member")]
    EmptyGroup,
    #[error("{0} must be listed once, by its own group alone")]
    Membership(String),
    #[error("in the typed phase, a function has a closure exactly when it is in a group")]
    ClosureWithoutGroup,
    #[error("{0} is in no group")]
    NoGroup(String),
    #[error("{0} and {1} are not in the same group")]
    NotSiblings(String, String),
    #[error("{0} has no slot {1}")]
    NoSlot(String, u32),
    #[error("the unboxed words of a record must come before its values")]
    UnboxedAfterValue,
    #[error("a record holds at most {} unboxed words", Op::MAX_UNBOXED_WORDS)]
    TooManyUnboxed,

    #[error("another unit has the same name")]
    DuplicateUnit,
    #[error("{0} must take no parameters and no closure, and return one value")]
    BadInit(String),
}

/// The part of a program that breaks a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// The tables of signatures and origins.
    Tables,
    /// The unit at this index.
    Unit(usize),
    Static(Symbol),
    Group(Group),
    Function(Code),
    Parameters(Code, Cont),
    Binding(Code, Cont, usize),
    Terminator(Code, Cont),
}

/// Something that an error names.
#[derive(Clone, Copy)]
pub(crate) enum Entity {
    Code(Code),
    Group(Group),
    Symbol(Symbol),
    Cont(Code, Cont),
    Var(Code, Var),
}

/// What the text of a program knows and the IR does not.
pub(crate) trait Legend {
    fn spelling(&self, entity: Entity) -> Option<&str>;
    fn span(&self, place: Place) -> Option<Span>;
}

/// Words errors. It takes no id on trust.
#[derive(Clone, Copy)]
pub(super) struct Describer<'a> {
    pub(super) program: &'a Program,
    pub(super) legend: Option<&'a dyn Legend>,
}

impl Describer<'_> {
    /// As the text spells it, or else by its id and the user's name.
    #[cold]
    pub(super) fn name(self, entity: Entity) -> String {
        if let Some(spelling) = self.legend.and_then(|legend| legend.spelling(entity)) {
            return format!("`{spelling}`");
        }
        let function = |code| self.program.functions.get(code);
        let (sort, index, name) = match entity {
            Entity::Code(code) => ("function", code.index(), function(code).and_then(|f| f.name)),
            Entity::Group(group) => ("group", group.index(), None),
            Entity::Symbol(symbol) => ("symbol", symbol.index(), None),
            Entity::Cont(_, cont) => ("continuation", cont.index(), None),
            Entity::Var(code, var) => {
                ("variable", var.index(), function(code).and_then(|f| f.vars.get(var)?.name))
            }
        };
        match name.and_then(|name| self.program.names.get_index(name.index())) {
            Some(name) => format!("{sort} {index} ({name:?})"),
            None => format!("{sort} {index}"),
        }
    }

    #[cold]
    pub(super) fn diagnostic(self, place: Place, problem: &Problem) -> Diagnostic {
        let context = match place {
            Place::Tables => "the program".to_owned(),
            Place::Unit(index) => {
                match self.program.names.get_index(self.program.units[index].name.index()) {
                    Some(name) => format!("unit {name:?}"),
                    None => format!("unit {index}"),
                }
            }
            Place::Static(symbol) => self.name(Entity::Symbol(symbol)),
            Place::Group(group) => self.name(Entity::Group(group)),
            Place::Function(code) => self.name(Entity::Code(code)),
            Place::Parameters(code, cont)
            | Place::Binding(code, cont, _)
            | Place::Terminator(code, cont) => {
                let cont = self.name(Entity::Cont(code, cont));
                format!("{}, at {cont}", self.name(Entity::Code(code)))
            }
        };
        let span = self.legend.and_then(|legend| legend.span(place));
        Diagnostic::new(format!("in {context}: {problem}"), span.unwrap_or(self.span(place)))
    }

    /// The span of the origin of `place`, or else that of its function.
    fn span(self, place: Place) -> Span {
        let program = self.program;
        let (code, origin) = match place {
            Place::Tables | Place::Static(_) | Place::Group(_) => return Span::NONE,
            Place::Unit(index) => (program.units[index].init, Origin::NONE),
            Place::Function(code) | Place::Parameters(code, _) => (code, Origin::NONE),
            Place::Binding(code, cont, index) => (code, program[code][cont].bindings[index].origin),
            Place::Terminator(code, cont) => (code, program[code][cont].terminator.origin()),
        };
        let span = |origin| program.origins.get(origin).map_or(Span::NONE, |info| info.span);
        span(origin).or(program.functions.get(code).map_or(Span::NONE, |f| span(f.origin)))
    }
}
