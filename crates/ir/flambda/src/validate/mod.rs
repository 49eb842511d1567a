//! The validator, on which the memory safety of the checked VM rests.
//!
//! It takes linear time, except for a logarithmic factor in [`Cfg`], and never panics. It checks:
//!
//! - **Ids and numbers** (everywhere): every id is in range, ints fit in 63 bits, and chains of
//!   inlined origins end.
//! - **Data** (here): static blocks hold ints and value symbols; the code of a closure has a
//!   parameter; a static closure has no slots; groups and their members agree, and exist only in
//!   the typed phase; units have distinct names and a fitting `init`.
//! - **Scope** (`body`): each variable is defined once, and its definition dominates its uses; the
//!   entry's parameters match the signature; the graph is reducible.
//! - **Operations** (`operation`): the number and kinds of operands, the kind of the result, the
//!   phase; cells are only loaded and stored, and exports only loaded; a record's unboxed words
//!   come first. Region tokens are never passed, returned or stored.
//! - **Edges** (`control`): arguments match parameters; nothing goes to the entry; a return
//!   continuation has one edge; a handler has one push and is reached only by unwinding; the arms
//!   of a switch ascend; each sort of callee has a signature that fits it.
//! - **Stacks** (`control`): all paths into a continuation agree on traps and regions; pops, ends,
//!   unwinds and local allocations name the innermost; an unwind has the regions of its push;
//!   nothing is open when control leaves the function.
//!
//! Unreachable continuations are skipped. The validator checks kinds and not shapes: whether a
//! value really is a block, or a closure of some function, is for the VM to check at run time.

mod arrival;
mod body;
mod control;
mod operation;
mod problem;

use midspan_base::{Arena, Diagnostic, Id, IntType, Kind, Literal, Signature, Span};
use rustc_hash::FxHashSet;

use self::body::Body;
use self::problem::{Describer, Problem};
pub(crate) use self::problem::{Entity, Legend, Place};
use crate::program::boxed_literal;
use crate::{
    Cfg, Code, Function, Group, GroupInfo, NameId, Origin, Phase, Program, Sig, Simple, Static,
    Symbol, Terminator, Unit,
};

/// Checks every rule of `docs/flambda.md`, and reports the first that is broken.
///
/// ```
/// use midspan_base::Signature;
/// use midspan_flambda::{Function, Program, validate};
///
/// let mut program = Program::new();
/// let signature = program.signature(Signature::uniform(1));
/// program.functions.alloc(Function::new(signature));
/// assert_eq!(
///     validate(&program).unwrap_err().message(),
///     "in function 0, at continuation 0: wrong number of parameters: expected 1, found 0",
/// );
/// ```
pub fn validate(program: &Program) -> Result<(), Diagnostic> {
    validate_since(program, Extent::default(), None)
}

/// Like [`validate`], and checks what an engine needs besides: lowered closures, and no function
/// or call of more than [`Signature::MAX_WORDS`].
pub fn validate_for_engine(program: &Program) -> Result<(), Diagnostic> {
    validate(program)?;
    if program.phase != Phase::Lowered {
        let message = "closures must be lowered before code is generated";
        return Err(Diagnostic::new(message, Span::NONE));
    }
    let check = |signature: &Signature, origin: Origin| {
        let limit = Signature::MAX_WORDS;
        let counts =
            [(signature.words().len(), "arguments"), (signature.results().len(), "results")];
        counts.into_iter().find(|&(words, _)| words > limit).map_or(Ok(()), |(words, what)| {
            let message = format!("{words} words of {what} are past the limit of {limit}");
            Err(Diagnostic::new(message, program[origin].span))
        })
    };
    if program.signatures().all(|signature| check(signature, Origin::NONE).is_ok()) {
        return Ok(());
    }
    for (_, function) in program.functions.iter() {
        check(&program[function.signature], function.origin)?;
        for &cont in Cfg::new(function).order() {
            if let Terminator::Apply(apply) = &function[cont].terminator {
                check(&program[apply.signature], apply.origin)?;
            }
        }
    }
    Ok(())
}

/// How far the tables of a program reached at some time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    functions: usize,
    groups: usize,
    statics: usize,
    origins: usize,
    signatures: usize,
}

impl Extent {
    pub(crate) fn of(program: &Program) -> Self {
        Self {
            functions: program.functions.len(),
            groups: program.groups.len(),
            statics: program.statics.len(),
            origins: program.origins.len(),
            signatures: program.signatures.len(),
        }
    }
}

/// Validates the units, and whatever was added after `start`.
pub(crate) fn validate_since(
    program: &Program,
    start: Extent,
    legend: Option<&dyn Legend>,
) -> Result<(), Diagnostic> {
    let describer = Describer { program, legend };
    let checker = Checker { program, describer };
    let at = |place, outcome: Outcome| outcome.map_err(|why| describer.diagnostic(place, &why));

    let mut members = FxHashSet::default();
    for group in (start.groups..program.groups.len()).map(Group::new) {
        at(Place::Group(group), checker.group(group, &mut members))?;
    }
    for symbol in (start.statics..program.statics.len()).map(Symbol::new) {
        at(Place::Static(symbol), checker.data(&program[symbol]))?;
    }
    for code in (start.functions..program.functions.len()).map(Code::new) {
        at(Place::Function(code), checker.header(code, members.contains(&code)))?;
        Body::check(checker, code)?;
    }
    let mut names = FxHashSet::default();
    for (index, &unit) in program.units.iter().enumerate() {
        at(Place::Unit(index), checker.unit(unit, names.insert(unit.name)))?;
    }
    at(Place::Tables, checker.tables(start))
}

/// The problem is boxed so that success, the common case, is returned in a register.
type Outcome<T = ()> = Result<T, Box<Problem>>;

#[inline]
fn require(holds: bool, problem: impl FnOnce() -> Problem) -> Outcome {
    if holds { Ok(()) } else { Err(problem().into()) }
}

#[inline]
fn lookup<'a, I: Id, T>(arena: &'a Arena<I, T>, id: I, sort: &'static str) -> Outcome<&'a T> {
    arena.get(id).ok_or_else(|| Problem::OutOfRange(sort, id.index()).into())
}

fn check_int(number: i64) -> Outcome {
    require(IntType::Int.wrap(number) == number, || Problem::TooWide(number, IntType::Int.bits()))
}

fn check_no_token(kinds: &[Kind]) -> Outcome {
    require(!kinds.contains(&Kind::Region), || Problem::EscapingToken)
}

fn check_signature(signature: &Signature) -> Outcome {
    check_no_token(signature.words())?;
    check_no_token(signature.results())
}

/// The checks that need no function body, and lookups that fail instead of panicking.
#[derive(Clone, Copy)]
struct Checker<'a> {
    program: &'a Program,
    describer: Describer<'a>,
}

impl<'a> Checker<'a> {
    fn group(self, group: Group, members: &mut FxHashSet<Code>) -> Outcome {
        let info = &self.program[group];
        require(self.program.phase == Phase::Typed, || Problem::TypedOnly)?;
        require(!info.members.is_empty(), || Problem::EmptyGroup)?;
        check_no_token(&info.slots)?;
        info.members.iter().try_for_each(|&code| {
            let agrees = self.function(code)?.group == Some(group) && members.insert(code);
            require(agrees, || Problem::Membership(self.code_name(code)))
        })
    }

    fn data(self, data: &Static) -> Outcome {
        match *data {
            Static::Block(_, ref fields) => fields.iter().try_for_each(|field| match *field {
                Simple::Literal(Literal::Int(number)) => check_int(number),
                Simple::Symbol(symbol) => self.value_symbol(symbol),
                _ => Err(Problem::BadField.into()),
            }),
            Static::Boxed(boxed, bits) => {
                require(boxed_literal(boxed, bits).bits() == bits, || Problem::TooWide(bits, 32))
            }
            Static::Closure(code) if self.function(code)?.group.is_some() => {
                let captures_nothing = self.group_of(code)?.slots.is_empty();
                require(captures_nothing, || Problem::StaticWithSlots(self.code_name(code)))
            }
            Static::Export(unit) => self.name(Some(unit)),
            Static::Closure(_) | Static::Bytes(_) | Static::Floats(_) | Static::Cell => Ok(()),
        }
    }

    fn header(self, code: Code, is_listed: bool) -> Outcome {
        let function = &self.program[code];
        self.name(function.name)?;
        self.origin(function.origin)?;
        check_signature(self.signature(function.signature)?)?;
        function.vars.iter().try_for_each(|(_, var)| self.name(var.name))?;
        let in_group = function.group.is_some();
        if self.program.phase == Phase::Lowered {
            return require(!in_group, || Problem::TypedOnly);
        }
        require(in_group == is_listed, || Problem::Membership(self.code_name(code)))?;
        require(in_group == function.closure.is_some(), || Problem::ClosureWithoutGroup)
    }

    fn unit(self, unit: Unit, is_first_of_its_name: bool) -> Outcome {
        self.name(Some(unit.name))?;
        require(is_first_of_its_name, || Problem::DuplicateUnit)?;
        let init = self.function(unit.init)?;
        let signature = self.signature(init.signature)?;
        let fits = init.closure.is_none() && signature.arity() == 0 && signature.is_uniform();
        require(fits, || Problem::BadInit(self.code_name(unit.init)))
    }

    /// An engine may read these tables whole, so even their unused entries must be sound.
    fn tables(self, start: Extent) -> Outcome {
        self.program.signatures[start.signatures..].iter().try_for_each(check_signature)?;
        (start.origins..self.program.origins.len()).try_for_each(|index| {
            let Some(inlined) = self.program[Origin::new(index)].inlined else { return Ok(()) };
            self.name(inlined.callee)?;
            require(inlined.call.index() < index, || Problem::OriginCycle(index))
        })
    }

    fn function(self, code: Code) -> Outcome<&'a Function> {
        lookup(&self.program.functions, code, "function")
    }

    fn group_of(self, code: Code) -> Outcome<&'a GroupInfo> {
        let group = self.function(code)?.group;
        let group = group.ok_or_else(|| Problem::NoGroup(self.code_name(code)))?;
        lookup(&self.program.groups, group, "group")
    }

    fn symbol(self, symbol: Symbol) -> Outcome<&'a Static> {
        lookup(&self.program.statics, symbol, "symbol")
    }

    fn value_symbol(self, symbol: Symbol) -> Outcome {
        require(!self.symbol(symbol)?.is_cell(), || Problem::CellAsValue(self.symbol_name(symbol)))
    }

    fn signature(self, id: Sig) -> Outcome<&'a Signature> {
        let signature = self.program.signatures.get_index(id.index());
        signature.ok_or_else(|| Problem::OutOfRange("signature", id.index()).into())
    }

    fn name(self, name: Option<NameId>) -> Outcome {
        let Some(index) = name.map(NameId::index) else { return Ok(()) };
        require(index < self.program.names.len(), || Problem::OutOfRange("name", index))
    }

    fn origin(self, origin: Origin) -> Outcome {
        lookup(&self.program.origins, origin, "origin").map(drop)
    }

    fn code_name(self, code: Code) -> String {
        self.describer.name(Entity::Code(code))
    }

    fn symbol_name(self, symbol: Symbol) -> String {
        self.describer.name(Entity::Symbol(symbol))
    }
}
