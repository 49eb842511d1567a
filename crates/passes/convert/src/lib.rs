//! Converts Lambda to Flambda, in one pass after a short survey of the unit.
//!
//! Conversion is written in direct style. Each expression is converted with a *destination*, which
//! says what to do with its result, and code is appended at a *cursor*.
//!
//! A forward jump is left unfinished until all the jumps to its target are known. Only then does
//! conversion decide whether the target needs a continuation, and which values to pass. Code that
//! nothing jumps to is never visited.

#![forbid(unsafe_code)]

mod call;
mod captures;
mod closure;
mod components;
mod emit;
mod environment;
mod expr;
mod frame;
mod join;
mod loops;
mod survey;
mod switch;
mod thresholds;
mod unwind;

use midspan_base::{Diagnostic, IdMap};
use midspan_env::{Env, Target};
use midspan_flambda::{self as flambda, Program, Sig};
use midspan_lambda::Unit;

use crate::emit::Frame;
use crate::environment::Keys;
use crate::join::Edge;
use crate::survey::Survey;
use crate::thresholds::Thresholds;

/// How to convert.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Whether regions exist. If not, everything is allocated on the heap. On by default.
    pub stack_allocation: bool,
    /// Whether each function and each round of a loop starts with a `step`. Off by default.
    pub metered: bool,
    thresholds: Thresholds,
}

impl Default for Options {
    fn default() -> Self {
        Self { stack_allocation: true, metered: false, thresholds: Thresholds::USUAL }
    }
}

impl Options {
    /// Turns stack allocation on or off.
    #[must_use]
    pub fn with_stack_allocation(self, stack_allocation: bool) -> Self {
        Self { stack_allocation, ..self }
    }

    /// Turns metering on or off.
    #[must_use]
    pub fn with_metering(self, metered: bool) -> Self {
        Self { metered, ..self }
    }

    /// For tests: gives small programs the frame variables and shared environments of large ones.
    #[doc(hidden)]
    #[must_use]
    pub fn with_low_thresholds(self, low: bool) -> Self {
        Self { thresholds: if low { Thresholds::LOW } else { Thresholds::USUAL }, ..self }
    }
}

/// Why a unit cannot join a program.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("there is already a unit called {0:?}")]
    DuplicateUnit(midspan_base::Name),
    #[error("a unit cannot be added to a program whose closures have been lowered")]
    Lowered,
}

/// Appends `unit` to `program`, which must be in the typed phase and have no unit of that name.
///
/// ```
/// use midspan_convert::{Options, convert};
/// use midspan_flambda::{Cont, Program, Simple, Terminator};
/// use midspan_lambda::Builder;
///
/// let b = Builder::new();
/// let unit = b.finish("main", b.if_else(b.int(1), b.int(42), b.int(0)))?;
/// let mut program = Program::new();
/// convert(&unit, &mut program, Options::default())?;
///
/// let entry = &program[program.units[0].init][Cont::ENTRY];
/// assert!(matches!(&entry.terminator, Terminator::Return(words) if words[0] == Simple::int(42)));
/// assert!(convert(&unit, &mut program, Options::default()).is_err());
/// # Ok::<(), midspan_base::Diagnostic>(())
/// ```
pub fn convert(unit: &Unit, program: &mut Program, options: Options) -> Result<(), Diagnostic> {
    let refuse = |error| Err(Diagnostic::new(error, unit[unit.body()].span));
    let name = program.name(unit.name());
    if program.phase != flambda::Phase::Typed {
        return refuse(Error::Lowered);
    }
    if program.units.iter().any(|earlier| earlier.name == name) {
        return refuse(Error::DuplicateUnit(unit.name().clone()));
    }
    let signature = program.signature(midspan_base::Signature::uniform(0));
    let origin = program.origin(unit[unit.body()].span);
    let init = flambda::Function { name: Some(name), origin, ..flambda::Function::new(signature) };
    let init = program.functions.alloc(init);

    let mut env = Env::new(unit, options.stack_allocation);
    let mut converter = Converter {
        unit,
        survey: &Survey::of(unit, options),
        is_metered: options.metered,
        thresholds: options.thresholds,
        keys: Keys::default(),
        program,
        frame: Frame::new(init, env.target()),
        enclosing: Vec::new(),
        env,
        edges: IdMap::default(),
        spare_lists: Vec::new(),
        uniform_signatures: Vec::new(),
        error: None,
    };
    converter.body(unit.body());
    if let Some(error) = converter.error {
        return Err(error.into());
    }
    program.units.push(flambda::Unit { name, init, is_exported: true });
    Ok(())
}

/// The state of a conversion. A method returns `None` when the code that it converted never falls
/// through, as after a `raise`.
struct Converter<'a> {
    unit: &'a Unit,
    survey: &'a Survey,
    thresholds: Thresholds,
    is_metered: bool,
    keys: Keys,
    program: &'a mut Program,
    env: Env<'a>,
    /// The function being written.
    frame: Frame,
    /// The functions around it, outermost first.
    enclosing: Vec<Frame>,
    /// The jumps and raises that wait for each target.
    edges: IdMap<Target, Vec<Edge>>,
    /// Lists of edges that have been drained, kept for their memory.
    spare_lists: Vec<Vec<Edge>>,
    /// By arity.
    uniform_signatures: Vec<Option<Sig>>,
    error: Option<midspan_env::Error>,
}

impl Converter<'_> {
    /// Unwraps a result from the environment, which never fails on a checked unit. If it does fail,
    /// the current path is abandoned and the conversion returns the error.
    fn checked<T>(&mut self, result: Result<T, midspan_env::Error>) -> Option<T> {
        result.map_err(|error| self.error.get_or_insert(error)).ok()
    }
}
