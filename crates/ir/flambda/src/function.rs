//! A function: a flat list of continuations, each a sequence of bindings and a terminator.

use std::ops::{Index, IndexMut};

use midspan_base::{
    Arena, EffectOp, Effects, External, Hint, Inline, Kind, Literal, Prim, Timing, define_id,
};
use smallvec::SmallVec;

use crate::{Code, Group, NameId, Origin, Sig, Symbol};

define_id! {
    /// A variable of a function. It is defined once.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Var;
    /// A continuation of a function.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Cont;
}

impl Cont {
    /// Where a function starts. Its parameters are the function's, and nothing jumps to it.
    pub const ENTRY: Self = Self(0);
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Simple {
    /// A variable.
    Var(Var),
    /// A number.
    Literal(Literal),
    /// Static data that is a value.
    Symbol(Symbol),
}

/// A list of operands, which is usually short.
pub type Simples = SmallVec<[Simple; 2]>;

impl Simple {
    /// The int 0.
    pub const UNIT: Self = Self::int(0);

    /// A tagged int.
    pub const fn int(number: i64) -> Self {
        Self::Literal(Literal::Int(number))
    }

    /// The variable, if it is one.
    pub const fn as_var(self) -> Option<Var> {
        if let Self::Var(var) = self { Some(var) } else { None }
    }
}

impl From<Var> for Simple {
    fn from(var: Var) -> Self {
        Self::Var(var)
    }
}

/// A function. It cannot refer to the variables of any other function.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Function {
    /// Its name in backtraces.
    pub name: Option<NameId>,
    /// Where it is written.
    pub origin: Origin,
    /// What it takes, besides its closure, and what it gives.
    pub signature: Sig,
    /// Whether its closures refuse a call with another number of arguments. See [`Program::is_exact`](crate::Program::is_exact).
    pub is_exact: bool,
    /// Whether to inline it.
    pub inline: Inline,
    /// In the typed phase, the group that it is a member of, if it has a closure.
    pub group: Option<Group>,
    /// The variable that holds the function's own closure. A direct call passes a closure only if
    /// this is present.
    pub closure: Option<Var>,
    /// The caller's region, if the function names it.
    pub region: Option<Var>,
    /// Its variables.
    #[cfg_attr(feature = "serde", serde(with = "crate::decode::arena"))]
    pub vars: Arena<Var, VarInfo>,
    /// Its continuations. Those that cannot be reached from [`Cont::ENTRY`] mean nothing.
    #[cfg_attr(feature = "serde", serde(with = "crate::decode::arena"))]
    pub conts: Arena<Cont, Continuation>,
}

/// The declaration of a variable.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct VarInfo {
    /// What its word holds.
    pub kind: Kind,
    /// What the front-end promised of a value.
    pub hint: Hint,
    /// The user's own name for it.
    pub name: Option<NameId>,
}

/// A second-class continuation.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Continuation {
    /// What it receives. An exception handler receives the exception and then the extra arguments.
    pub params: SmallVec<[Var; 4]>,
    /// What it computes, in order.
    pub bindings: Vec<Binding>,
    /// Where it goes.
    pub terminator: Terminator,
}

/// One operation and the variable for its result. Bindings never raise.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Binding {
    /// The result.
    pub var: Var,
    /// The operation.
    pub op: Op,
    /// Its operands.
    pub args: Simples,
    /// For a local allocation, the innermost open region (or the caller's, if none is open).
    pub region: Option<Var>,
    /// Where it is written.
    pub origin: Origin,
}

/// An operation. Those that exist for their effect give the int 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Op {
    /// A primitive.
    Prim(Prim),
    /// Opens a region, and gives its token.
    BeginRegion,
    /// `(region)`: closes the innermost region.
    EndRegion,
    /// `(i64)`: the `performed` function of the effect handler that has so many others inside it. It
    /// is 0 if there is none, or if Rust is the handler.
    Handler,
    /// `(closure)`: a thunk that calls the closure with the int 0.
    MakeThunk(Timing),
    /// `(value)`: the result of a thunk that has one already, and any other value as it is.
    Peek,
    /// `(thunk, closure)`: replaces the closure of a thunk that was never forced, so that a
    /// recursive definition can refer to the thunk.
    InitThunk,
    /// The contents of a cell.
    Load(Symbol),
    /// `(value)`: fills a [`Static::Cell`](crate::Static::Cell).
    Store(Symbol),
    /// `(word)`: a frame variable that starts as the word. It can only be read and written.
    Variable(Kind),
    /// `(variable)`: what a frame variable holds.
    Read(Kind),
    /// `(variable, word)`: changes a frame variable.
    Write,
    /// `(value, value)`: an immutable block on the heap, which nested closures share. Like a
    /// closure, it may hold a local value that it outlives.
    Environment,
    /// Typed phase. `(captures...)`: makes a closure for each member of a group, and gives the
    /// first member's closure.
    Closures(Group),
    /// Typed phase. `(closure)`: given a closure of the first function, gives the closure of the
    /// second function, which is in the same group.
    Sibling(Code, Code),
    /// Typed phase. `(closure)`: a slot of the function's group, from a closure of the function.
    Slot(Code, u32),
    /// `(closure)`: whether it is a closure of the function. A partial application is not.
    HasCode(Code),
    /// Lowered phase. `(words...)`: a record of a code pointer and words, the unboxed ones first.
    Record(Code),
    /// Lowered phase. `(record)`: one of its words, counted from 0 after the code pointer.
    Word(u32, Kind),
    /// Lowered phase. `(record, value)`: sets a value word of a record, so that recursive closures
    /// can point to each other.
    InitWord(u32),
}

impl Op {
    /// How many unboxed words an [`Op::Record`] may hold.
    pub const MAX_UNBOXED_WORDS: usize = 65_000;

    /// The kind and the hint of the result. For [`Op::Slot`] this always says a value, and the real
    /// kind is in the group.
    pub const fn result(self) -> (Kind, Hint) {
        match self {
            Self::Prim(prim) => prim.result(),
            Self::HasCode(_) => (Kind::Value, Hint::Int),
            Self::BeginRegion => (Kind::Region, Hint::Any),
            Self::Word(_, kind) | Self::Variable(kind) | Self::Read(kind) => (kind, Hint::Any),
            Self::MakeThunk(_)
            | Self::Peek
            | Self::Closures(_)
            | Self::Record(_)
            | Self::Environment
            | Self::Sibling(..)
            | Self::Slot(..)
            | Self::Load(_)
            | Self::Handler
            | Self::EndRegion
            | Self::InitThunk
            | Self::Store(_)
            | Self::InitWord(_)
            | Self::Write => (Kind::Value, Hint::Any),
        }
    }

    /// What it does besides giving its result.
    pub const fn effects(self) -> Effects {
        match self {
            Self::Prim(prim) => prim.effects(),
            Self::Sibling(..) | Self::Slot(..) | Self::HasCode(_) => Effects::Pure,
            Self::MakeThunk(_) | Self::Closures(_) | Self::Record(_) => Effects::Allocates,
            Self::Variable(_) | Self::Environment => Effects::Allocates,
            Self::Load(_) | Self::Word(..) | Self::Read(_) => Effects::Reads,
            Self::BeginRegion | Self::Handler | Self::Peek => Effects::Reads,
            Self::EndRegion
            | Self::InitThunk
            | Self::Store(_)
            | Self::InitWord(_)
            | Self::Write => Effects::Writes,
        }
    }

    /// Whether its result may be allocated in a region.
    pub const fn can_be_local(self) -> bool {
        match self {
            Self::Prim(prim) => prim.can_be_local(),
            Self::Closures(_) | Self::Record(_) => true,
            Self::MakeThunk(_) | Self::InitThunk | Self::BeginRegion | Self::EndRegion => false,
            Self::Sibling(..) | Self::Slot(..) | Self::Word(..) | Self::InitWord(_) => false,
            Self::Variable(_) | Self::Read(_) | Self::Write | Self::Environment => false,
            Self::Load(_) | Self::Store(_) | Self::HasCode(_) | Self::Handler | Self::Peek => false,
        }
    }
}

/// How a continuation ends.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Terminator {
    /// Goes to a continuation.
    Jump(Jump),
    /// Goes to the second continuation if the value is the int 0, and otherwise to the first.
    /// Neither has parameters.
    If(Simple, Cont, Cont),
    /// A choice on an int.
    Switch(Box<Switch>),
    /// A call.
    Apply(Box<Apply>),
    /// Leaves the function, which has no trap and no region open.
    Return(Simples),
    /// Raises an exception: to the innermost trap, or out of the function if there is none.
    Raise(Simple, Option<Box<Unwind>>, Origin),
    /// Cannot be reached in a well-behaved program; if it is, a fault with this message.
    Invalid(Option<NameId>, Origin),
}

/// A jump.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Jump {
    /// The target.
    pub to: Cont,
    /// One operand for each of its parameters.
    pub args: Simples,
    /// What happens to the trap stack on the way.
    pub trap: Option<Trap>,
}

/// A change to the trap stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Trap {
    /// Installs an exception handler. A handler is pushed in only one place, and can use the
    /// variables that are in scope there.
    Push(Cont),
    /// Removes the innermost handler.
    Pop(Cont),
}

/// Where an exception goes. Unwinding pops the trap. The same regions must be open here as at the
/// handler's push.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Unwind {
    /// The innermost handler.
    pub handler: Cont,
    /// What it receives after the exception.
    pub extra: Simples,
}

/// A choice on a tagged int. Its targets have no parameters.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Switch {
    /// The int.
    pub scrutinee: Simple,
    /// Ranges in ascending order, which do not overlap.
    pub arms: Vec<Arm>,
    /// Where any other int goes. Without it, any other int is undefined behaviour.
    pub default: Option<Cont>,
    /// Where it is written.
    pub origin: Origin,
}

/// One range of a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Arm {
    /// The least int.
    pub low: i64,
    /// The greatest int.
    pub high: i64,
    /// The target.
    pub to: Cont,
}

/// A call. Any call may raise.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Apply {
    /// What is called.
    pub callee: Callee,
    /// The grouping and kinds of the arguments, and the kinds of the results.
    pub signature: Sig,
    /// The argument words.
    pub args: Simples,
    /// Receives the results, and is reached from nowhere else. `None` makes this a tail call.
    pub returns: Option<Cont>,
    /// The innermost trap. `None` if there is none, and then no region may be open.
    pub unwind: Option<Unwind>,
    /// If the result may be local, the innermost open region (or the caller's, if none is open).
    pub region: Option<Var>,
    /// Whether to inline it.
    pub inline: Inline,
    /// Where it is written.
    pub origin: Origin,
}

/// What a call calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Callee {
    /// Any callable value.
    Unknown(Simple),
    /// A closure of unknown code, which has exactly the call's signature.
    Indirect(Simple),
    /// Known code of exactly the call's signature, with its closure if it has one.
    Direct(Code, Option<Simple>),
    /// A host function, or C. Each parameter is one word, and so is the result. The engines check the
    /// result against the hint, because safe Rust could otherwise break it.
    Host(External<NameId, Sig>, Hint),
    /// Forces the one argument. The signature is from a value to a value.
    Force,
    /// An operation of effect handlers. The signature is from its operands to a value.
    Effect(EffectOp),
}

impl Callee {
    /// The value that is called, unless the call names none.
    pub const fn closure(self) -> Option<Simple> {
        match self {
            Self::Unknown(closure) | Self::Indirect(closure) => Some(closure),
            Self::Direct(_, closure) => closure,
            Self::Host(..) | Self::Force | Self::Effect(_) => None,
        }
    }
}

impl Binding {
    /// A binding that allocates in no region, and has no source position.
    pub fn plain(var: Var, op: Op, args: Simples) -> Self {
        Self { var, op, args, region: None, origin: Origin::NONE }
    }
}

impl Apply {
    /// A tail call with no local result, no hint and no source position.
    pub fn tail(callee: Callee, signature: Sig, args: Simples) -> Self {
        let (inline, origin) = (Inline::Auto, Origin::NONE);
        Self { callee, signature, args, returns: None, unwind: None, region: None, inline, origin }
    }
}

impl Continuation {
    /// A continuation that is yet to be filled in.
    pub fn new(params: impl IntoIterator<Item = Var>) -> Self {
        let terminator = Terminator::Invalid(None, Origin::NONE);
        Self { params: params.into_iter().collect(), bindings: Vec::new(), terminator }
    }

    /// Its parameters, as operands.
    pub fn received(&self) -> Simples {
        self.params.iter().map(|&param| param.into()).collect()
    }

    /// Calls `visit` on each operand of its bindings and of its terminator.
    pub fn for_each_operand(&self, mut visit: impl FnMut(&Simple)) {
        self.bindings.iter().flat_map(|binding| &binding.args).for_each(&mut visit);
        self.terminator.for_each_operand(visit);
    }

    /// Lets `visit` change each of those operands.
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Simple)) {
        self.bindings.iter_mut().flat_map(|binding| &mut binding.args).for_each(&mut visit);
        self.terminator.for_each_operand_mut(visit);
    }
}

impl Function {
    /// A function with no variables, and an entry that is yet to be filled in.
    pub fn new(signature: Sig) -> Self {
        let mut conts = Arena::new();
        conts.alloc(Continuation::new([]));
        Self {
            name: None,
            origin: Origin::NONE,
            signature,
            is_exact: false,
            inline: Inline::Auto,
            group: None,
            closure: None,
            region: None,
            vars: Arena::new(),
            conts,
        }
    }

    /// Declares a variable with no name and no hint.
    pub fn temporary(&mut self, kind: Kind) -> Var {
        self.vars.alloc(VarInfo { kind, hint: Hint::Any, name: None })
    }

    /// Adds an operation to the end of `cont`, and gives its result. It must not be [`Op::Slot`].
    pub fn append(&mut self, cont: Cont, op: Op, args: Simples) -> Var {
        let (kind, hint) = op.result();
        let var = self.vars.alloc(VarInfo { kind, hint, name: None });
        self[cont].bindings.push(Binding::plain(var, op, args));
        var
    }

    /// Ends `cont` with a branch on what `op` says of `operand`.
    pub fn branch_on(&mut self, cont: Cont, op: Op, operand: Simple, [then, otherwise]: [Cont; 2]) {
        let holds = self.append(cont, op, Simples::from_elem(operand, 1));
        self[cont].terminator = Terminator::If(holds.into(), then, otherwise);
    }

    /// Adds a continuation whose parameters are new variables, declared as `vars` are.
    pub fn continuation_like(&mut self, vars: &[Var]) -> Cont {
        let params: Vec<_> = vars.iter().map(|&var| self.vars.alloc(self.vars[var])).collect();
        self.conts.alloc(Continuation::new(params))
    }

    /// Whether an operand is certain to be a tagged int.
    pub fn is_int(&self, simple: Simple) -> bool {
        match simple {
            Simple::Var(var) => self[var].hint == Hint::Int,
            other => matches!(other, Simple::Literal(Literal::Int(_))),
        }
    }

    /// The hint of the variable that takes the one result of `apply`, if there is such a variable.
    pub(crate) fn result_hint(&self, apply: &Apply) -> Hint {
        let params = apply.returns.and_then(|returns| self.conts.get(returns)).map(|it| &it.params);
        let result = params.and_then(|params| self.vars.get(*params.first()?));
        result.map_or(Hint::Any, |result| result.hint)
    }

    /// The kind of an operand.
    pub fn kind(&self, simple: Simple) -> Kind {
        match simple {
            Simple::Var(var) => self[var].kind,
            Simple::Literal(literal) => literal.kind(),
            Simple::Symbol(_) => Kind::Value,
        }
    }
}

impl Index<Var> for Function {
    type Output = VarInfo;

    #[inline]
    fn index(&self, var: Var) -> &VarInfo {
        &self.vars[var]
    }
}

impl Index<Cont> for Function {
    type Output = Continuation;

    #[inline]
    fn index(&self, cont: Cont) -> &Continuation {
        &self.conts[cont]
    }
}

impl IndexMut<Cont> for Function {
    #[inline]
    fn index_mut(&mut self, cont: Cont) -> &mut Continuation {
        &mut self.conts[cont]
    }
}
