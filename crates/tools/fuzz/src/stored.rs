//! Stored units and programs, whole and damaged.
//!
//! A program whose units are compiled apart, stored and read back does what the Lambda evaluator says. A file
//! that is damaged is refused, or runs on the checked engines without harm. Most damaged files get a right
//! checksum again, so that they reach the validator.

use fastrand::Rng;
use midspan::lambda::Unit;
use midspan::storage::{Cache, Stored};
use midspan::{
    Compiler, Diagnostic, Level, Limits, Options, Program, Runtime, RuntimeOptions, Sources, Target,
};

use crate::behaviour::{Engine, HAS_NATIVE, Outcome, evaluate};
use crate::generator::{self, Choices};
use crate::source::{guarded, link};
use crate::trace::Trace;

/// Where the checksum of a file is. It covers all that follows.
const CHECKSUM: std::ops::Range<usize> = 12..44;

/// What became of a damaged file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Reading or linking it gave an error.
    Refused,
    /// It ran, to any end.
    Ran,
}

/// Checks the program of `seed`, and gives the fates of one damaged copy of a stored unit and of a stored program.
///
/// ```
/// assert!(midspan_fuzz::stored::check(1).is_ok());
/// ```
pub fn check(seed: u64) -> Result<[Fate; 2], String> {
    let rng = &mut Rng::with_seed(seed);
    let programs =
        std::iter::repeat_with(|| generator::units(Choices::new(rng.u64(..), &[true]), true));
    let texts = programs.into_iter().find(|it| it.len() == 2).expect("it never ends");
    guarded(|| try_out(&texts, rng).map_err(|it| it.to_string()))
        .map_err(|problem| format!("{problem}\n{}", texts.join("\n")))
}

fn try_out(texts: &[String], rng: &mut Rng) -> Result<[Fate; 2], Box<dyn std::error::Error>> {
    let (mut sources, hosts) = (Sources::new(), Trace::default().hosts());
    let files: Vec<_> = texts.iter().map(|text| sources.add("input", text)).collect();
    let units = files
        .into_iter()
        .map(|it| midspan::lambda::parse(&sources, it))
        .collect::<Result<Vec<_>, _>>()?;
    let expected = evaluate(|evaluator| evaluator.run_lambda(&units));
    let agrees = |what: &str, engine: Engine, program: &Program| {
        engine
            .run(program, true)
            .difference(&expected)
            .map_or(Ok(()), |it| Err(format!("{what}: {it}")))
    };

    let options = Options::new().level(if rng.u8(..4) == 0 { Level::O0 } else { Level::O2 });
    let library = link(&units[..1], options.verify(true), &hosts)?.store_units(&sources, b"")?;
    let mut compiler = link(&[], options.verify(true), &hosts)?;
    compiler.declare_stored(&Stored::read("library", &library, &mut sources)?)?;
    compiler.add(&units[1])?;
    let main = compiler.store_units(&sources, b"")?;
    let whole = link(&units, options, &hosts)?.store_program(&sources, b"")?;
    agrees(
        "stored units",
        Engine::UncheckedVm,
        &load(&[&library, &main], None, Target::Bytecode)?,
    )?;
    agrees("a stored program", Engine::CheckedVm, &load(&[&whole], None, Target::Bytecode)?)?;
    if HAS_NATIVE && rng.u8(..8) == 0 {
        let folder = tempfile::tempdir()?;
        for what in ["an empty cache", "a full cache"] {
            let mut compiler = link(&[], options.separate(true).target(Target::Native), &hosts)?;
            compiler.cache(Cache::open(folder.path())?);
            units.iter().try_for_each(|unit| compiler.add(unit))?;
            agrees(what, Engine::Native, &compiler.compile()?)?;
        }
    }

    let unit = match rng.bool() {
        // The optimiser then gets the damaged summary.
        true => harmless(&[&damage(&library, rng)], Some(&units[1])),
        false => harmless(&[&library, &damage(&main, rng)], None),
    };
    Ok([unit, harmless(&[&damage(&whole, rng)], None)])
}

fn load(files: &[&[u8]], then: Option<&Unit>, target: Target) -> Result<Program, Diagnostic> {
    let (mut sources, mut compiler) =
        (Sources::new(), Compiler::new(Options::new().target(target)));
    files
        .iter()
        .try_for_each(|bytes| compiler.add_stored(Stored::read("stored", bytes, &mut sources)?))?;
    then.into_iter().try_for_each(|unit| compiler.add(unit))?;
    compiler.compile()
}

/// Anything but a crash will do.
fn harmless(files: &[&[u8]], then: Option<&Unit>) -> Fate {
    let Ok(program) = load(files, then, Target::Bytecode) else { return Fate::Refused };
    let mut limits = Limits::default();
    (limits.heap, limits.stack) = (32 << 20, 1 << 20);
    let options = RuntimeOptions::new().limits(limits);
    limits.fuel = Some(100_000);
    let mut runtime = Runtime::checked(Trace::default().hosts(), options.limits(limits));
    let outcome = Outcome::of_run(&mut runtime, &program, "main");
    // Native code counts no fuel here, so it gets only what has ended by itself.
    if HAS_NATIVE
        && matches!(outcome, Outcome::Export(_) | Outcome::Raise(_))
        && let Ok(program) = load(files, then, Target::CheckedNative)
    {
        Outcome::of_run(
            &mut Runtime::checked_native(Trace::default().hosts(), options),
            &program,
            "main",
        );
    }
    if outcome == Outcome::Unlinked { Fate::Refused } else { Fate::Ran }
}

fn damage(file: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = file.to_vec();
    for _ in 0..=rng.u8(..5).saturating_sub(2) {
        let Some(at) = (!bytes.is_empty()).then(|| rng.usize(..bytes.len())) else { break };
        match rng.u8(..12) {
            0 => bytes.truncate(at),
            1 => _ = bytes.remove(at),
            2 => bytes.insert(at, rng.u8(..)),
            3 => bytes[at] = rng.u8(..),
            4 => _ = bytes.splice(at..=at, [0xff, 0xff, 0xff, 0xff, 0x0f]),
            5 | 6 => bytes[at] ^= 1 << rng.u8(..8),
            7 | 8 => bytes[at] = rng.u8(..4),
            _ => bytes[at] = bytes[at].wrapping_add(if rng.bool() { 1 } else { u8::MAX }),
        }
    }
    if rng.u8(..16) > 0 && bytes.len() >= CHECKSUM.end {
        let checksum = blake3::hash(&bytes[CHECKSUM.end..]);
        bytes[CHECKSUM].copy_from_slice(checksum.as_bytes());
    }
    bytes
}
