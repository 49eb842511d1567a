//! From lowered Flambda to machine code. Each function becomes CLIF and then code on its own, in
//! parallel, and the pieces are put together in order.
//!
//! Cranelift's own optimiser is off: Flambda has been optimised already, and the translation
//! relies on no value being carried across a call behind its back.

mod allocate;
mod assemble;
mod body;
mod bytes;
mod c;
mod calls;
mod checks;
mod emitter;
mod joins;
mod numbers;
mod objects;
mod select;
mod slots;
mod stubs;
mod switch;
mod values;

use std::fmt::Write;
use std::sync::LazyLock;

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, ir};
use midspan_base::{Diagnostic, External, Hint, Id, IdMap, Span};
use midspan_flambda::{Cfg, Code, NameId, Origin, Phase, Program, Renaming, Sig, Symbol, Var};
use midspan_regions::Escapes;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::convention::Service;
use crate::{Module, target};
use assemble::Piece;
use stubs::Stub;

/// What code can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
enum Target {
    Routine(Routine),
    Service(Service),
    /// The code that raises an exception, `again` if a handler has caught it.
    Raise {
        again: bool,
    },
    /// A static object, or the word of the link table for an export.
    Static(Symbol),
    /// The word of the link table for a host function, and a call of it.
    Host((External<NameId, Sig>, Hint), Sig, Origin),
    /// The index of a message among the module's texts.
    Message(NameId),
    /// The inline cache of the binding of this variable.
    Cache(Var),
}

/// Something that is compiled on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
enum Routine {
    Function(Code),
    Stub(Stub),
}

/// The stubs are the same in every module, so a process compiles them once.
static STUBS: LazyLock<Vec<Piece>> = LazyLock::new(|| {
    let (isa, mut context) =
        (isa(Settings { verify: cfg!(debug_assertions), ..Settings::default() }), Context::new());
    let compile =
        |stub: Stub| Piece::new(Routine::Stub(stub), stub.translate(), &*isa, &mut context);
    Stub::all().map(compile).collect::<Result<_, _>>().expect("the stubs are valid")
});

/// How to compile.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Whether Cranelift checks its input.
    pub verify: bool,
    /// Whether to allocate registers in a single pass, for worse code.
    pub quick: bool,
    /// Whether to use every instruction that this machine's processor has. Other code may become
    /// an executable, so it notes the source of each instruction.
    pub this_processor: bool,
    /// Whether the code tests each value before it relies on it, as the checked VM does.
    pub checked: bool,
}

/// A function of more blocks is compiled quickly in any case, since the better register allocator
/// can take quadratic time.
const MAX_BLOCKS: usize = 10_000;

/// Compiles a program whose closures have been lowered, once it is validated.
///
/// ```
/// use midspan_base::Sources;
/// use midspan_flambda::{Phase, Program};
///
/// let mut program = Program::new();
/// program.phase = Phase::Lowered;
/// let module = midspan_native::compile(&program, Default::default())?;
/// assert!(module.image(&Sources::new()).is_some());
/// # Ok::<(), midspan_base::Diagnostic>(())
/// ```
pub fn compile(program: &Program, settings: Settings) -> Result<Module, Diagnostic> {
    Pieces::default().link(program, settings)
}

/// Machine code for some of the functions of a program, not yet put together.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Pieces(Vec<Option<Piece>>);

impl std::fmt::Debug for Pieces {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pieces").finish_non_exhaustive()
    }
}

impl Settings {
    /// All that the code for a program depends on, besides the program and this build.
    pub fn fingerprint(self) -> String {
        let extensions = self
            .this_processor
            .then(|| isa(self).isa_flags().iter().map(|it| it.to_string()).collect::<String>());
        format!("{self:?} {extensions:?}")
    }
}

impl Pieces {
    /// Adds the pieces of another program, whose functions have moved as `new` says.
    pub fn append(&mut self, other: Self, new: &mut impl Renaming) {
        for mut piece in other.0.into_iter().flatten() {
            let index = piece.rename(new).expect("it is the code of a function").index();
            self.0.resize_with(self.0.len().max(index + 1), || None);
            self.0[index] = Some(piece);
        }
    }

    /// Compiles the functions of `program` that have no code yet, and puts all the code together.
    pub fn link(mut self, program: &Program, settings: Settings) -> Result<Module, Diagnostic> {
        self.complete(program, settings)?;
        let pieces: Vec<_> = self.0.iter().flatten().chain(&*STUBS).collect();
        let too_large = || {
            Diagnostic::new(
                "this program's machine code is too large for the processor's calls",
                Span::NONE,
            )
        };
        assemble::module(program, &pieces, settings).ok_or_else(too_large)
    }

    /// Compiles the functions of `program` that have no code yet.
    pub fn complete(&mut self, program: &Program, settings: Settings) -> Result<(), Diagnostic> {
        crate::supported()?;
        self.0.resize_with(program.functions.len(), || None);
        if program.phase == Phase::Lowered && self.0.iter().all(Option::is_some) {
            return Ok(());
        }
        midspan_flambda::validate_for_engine(program)?;
        let (usual, quick) = (isa(settings), isa(Settings { quick: true, ..settings }));
        let confined = confined(program, settings);
        let compile = |context: &mut Context, code: Code| {
            let clif = body::translate(program, code, confined.get(code), !settings.this_processor);
            let isa = if clif.function.dfg.num_blocks() > MAX_BLOCKS { &quick } else { &usual };
            Piece::new(Routine::Function(code), clif, &**isa, context).map_err(|error| {
                let span = program[program[code].origin].span;
                Diagnostic::new("Cranelift cannot compile this function", span)
                    .with_note(format!("{error:?}"))
            })
        };
        let missing = self.0.par_iter_mut().enumerate().filter(|(_, piece)| piece.is_none());
        let fill = |context: &mut Context, (index, piece): (usize, &mut Option<Piece>)| {
            compile(context, Code::new(index)).map(|it| *piece = Some(it)).err()
        };
        // The first error is the one that is reported, whichever thread finds it.
        missing.map_init(Context::new, fill).find_map_first(|error| error).map_or(Ok(()), Err)
    }
}

/// For checked code, the local objects of each function that are proved to die with their regions.
/// Otherwise it is empty.
fn confined(program: &Program, settings: Settings) -> IdMap<Code, FxHashSet<Var>> {
    let (functions, mut escapes) = (program.functions.iter(), Escapes::default());
    let functions = functions.take_while(|_| settings.checked);
    functions.map(|(code, function)| escapes.confined(program, code, &Cfg::new(function))).collect()
}

/// The CLIF of each function of such a program, after a list of what it names.
pub fn clif(program: &Program, settings: Settings) -> Result<String, Diagnostic> {
    crate::supported()?;
    midspan_flambda::validate_for_engine(program)?;
    let (mut text, confined) = (String::new(), confined(program, settings));
    for (code, function) in program.functions.iter() {
        let mut clif = body::translate(program, code, confined.get(code), false);
        clif.function.name = ir::UserFuncName::user(1, code.index() as u32);
        // Source locations are only marks for the assembler.
        clif.function.stencil.srclocs.clear();
        let name = function.name.map_or("", |name| &program[name]);
        let _ = writeln!(text, "; function {} {name:?}", code.index());
        for (index, &target) in clif.targets.iter().enumerate() {
            let _ = writeln!(text, ";   u0:{index} = {}", describe(target, program));
        }
        let _ = writeln!(text, "{}", clif.function.display());
    }
    Ok(text)
}

fn describe(target: Target, program: &Program) -> String {
    match target {
        Target::Routine(Routine::Function(code)) => format!("function {}", code.index()),
        Target::Routine(Routine::Stub(stub)) => format!("stub {stub:?}"),
        Target::Service(service) => format!("service {service:?}"),
        Target::Raise { again } => if again { "reraise" } else { "raise" }.into(),
        Target::Static(symbol) => format!("static {}", symbol.index()),
        Target::Host((callee, _), ..) => {
            let name = callee.name().map(|&name| format!(" {:?}", program[name]));
            format!("{}{}", callee.keyword(), name.unwrap_or_default())
        }
        Target::Cache(_) => "inline cache".into(),
        Target::Message(name) => format!("message {:?}", program[name]),
    }
}

/// This processor, or else the plainest of its kind, so that an executable runs on any.
fn isa(Settings { verify, quick, this_processor, .. }: Settings) -> OwnedTargetIsa {
    let mut flags = settings::builder();
    let choices = [
        ("opt_level", "none"),
        ("regalloc_algorithm", if quick { "single_pass" } else { "backtracking" }),
        ("enable_verifier", if verify { "true" } else { "false" }),
        ("enable_pinned_reg", "true"),
        ("preserve_frame_pointers", "true"),
        ("unwind_info", "false"),
    ];
    for (name, value) in choices {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let mut builder =
        isa::lookup_by_name(target::TRIPLE).expect("Cranelift is built for the target");
    if this_processor {
        cranelift_native::infer_native_flags(&mut builder).expect("this is such a processor");
    }
    builder.finish(settings::Flags::new(flags)).expect("the settings agree")
}
