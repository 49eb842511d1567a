//! The files that hold compiled units and programs.
//!
//! | Bytes | Hold |
//! |---|---|
//! | 8 | [`UNITS`] or [`PROGRAM`] |
//! | 4 | [`VERSION`], little-endian |
//! | 32 | The BLAKE3 hash of the rest |
//! | The rest | A [`Body`], as `postcard` writes it |

use midspan_base::{Diagnostic, Outline, Sources, Span};
use midspan_flambda::Phase;
use serde::{Deserialize, Serialize};

use super::files::Files;
use super::parts::Part;
use super::{Digest, encode};
use crate::{Compiler, Stage};

const UNITS: [u8; 8] = *b"\0msunit\n";
const PROGRAM: [u8; 8] = *b"\0msprog\n";
const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
struct Body {
    note: Vec<u8>,
    files: Vec<Outline>,
    part: Part,
}

/// Compiled units, or a whole program, that have been read and validated.
#[derive(Debug)]
pub struct Stored {
    name: String,
    is_program: bool,
    note: Vec<u8>,
    part: Part,
}

fn refusal(message: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(message, Span::NONE)
}

impl Stored {
    /// Reads what [`Compiler::store_units`] or [`Compiler::store_program`] wrote. Errors call it `name`.
    ///
    /// It holds no source text. But `sources` gets the names and the lines of its files, so that errors and
    /// backtraces can say where they are.
    pub fn read(name: &str, bytes: &[u8], sources: &mut Sources) -> Result<Self, Diagnostic> {
        sources.limits().check_size(name, bytes.len())?;
        let damaged = |why: &dyn std::fmt::Display| refusal(format!("{name} is damaged: {why}"));
        let Some((&magic @ (UNITS | PROGRAM), rest)) = bytes.split_first_chunk() else {
            return Err(refusal(format!(
                "{name} is not a unit or a program that Midspan has stored"
            )));
        };
        let cut_short = || damaged(&"it is cut short");
        let (&version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let version = u32::from_le_bytes(version);
        if version != VERSION {
            return Err(refusal(format!(
                "{name} has format version {version}, but the newest known is {VERSION}"
            )));
        }
        let (&checksum, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        if Digest(checksum) != Digest::of_bytes(rest) {
            return Err(damaged(&"its checksum is wrong"));
        }
        let Body { note, files, mut part } =
            postcard::from_bytes(rest).map_err(|why| damaged(&why))?;
        let summaries = || part.summaries.iter().try_for_each(|(_, it)| it.open().map(drop));
        summaries().and_then(|()| part.program.admit()).map_err(|why| damaged(&why.message()))?;
        if part.program.phase != Phase::Lowered {
            return Err(damaged(&"its closures are not lowered"));
        }
        Files(files.into_iter().map(|it| sources.add_outline(it)).collect())
            .restore(&mut part.program);
        Ok(Self { name: name.into(), is_program: magic == PROGRAM, note, part })
    }

    /// Whether it is a whole program, which cannot be linked with anything else.
    pub fn is_program(&self) -> bool {
        self.is_program
    }

    /// The names of its units, in link order.
    pub fn units(&self) -> impl Iterator<Item = &midspan_base::Name> {
        self.part.program.units.iter().map(|unit| &self.part.program[unit.name])
    }

    /// The bytes that the front-end stored with it.
    pub fn note(&self) -> &[u8] {
        &self.note
    }
}

impl Compiler {
    /// Finishes the compilation, and gives the bytes of a file that other compilations can
    /// [link](Compiler::add_stored). Imports may be left open. `note` is any bytes that the front-end wants back.
    pub fn store_units(&mut self, sources: &Sources, note: &[u8]) -> Result<Vec<u8>, Diagnostic> {
        self.attempt(|this| this.check_can_add().and_then(|()| this.become_separate()))?;
        self.store(UNITS, sources, note)
    }

    /// Like [`Compiler::store_units`], for a program that is optimised as a whole, and so can only be run.
    pub fn store_program(&mut self, sources: &Sources, note: &[u8]) -> Result<Vec<u8>, Diagnostic> {
        self.flambda(Stage::Closures)?;
        self.store(PROGRAM, sources, note)
    }

    fn store(
        &mut self,
        magic: [u8; 8],
        sources: &Sources,
        note: &[u8],
    ) -> Result<Vec<u8>, Diagnostic> {
        let (mut summaries, mut relies_on) =
            (std::mem::take(&mut self.parts.summaries), std::mem::take(&mut self.parts.relies_on));
        let mut program = self.reset().tidied();
        program.phase = Phase::Lowered;
        self.check_unmetered()?;
        midspan_flambda::validate_for_engine(&program)?;
        let own =
            program.units.iter().filter_map(|unit| summaries.remove_entry(&program[unit.name]));
        let mut summaries: Vec<_> = own.map(|(unit, (_, summary))| (unit, summary)).collect();
        summaries.iter().for_each(|(unit, _)| _ = relies_on.remove(unit));
        summaries.retain(|_| magic == UNITS);
        let mut files = Files::default();
        program.map_spans(|span| sources.in_outline(span));
        files.number(&mut program);
        let files = files.0.into_iter().filter_map(|file| sources.outline(file)).collect();
        let part = Part { program, summaries, relies_on: relies_on.into_iter().collect() };
        let body = encode(&Body { note: note.into(), files, part });
        Ok([&magic[..], &VERSION.to_le_bytes(), &Digest::of_bytes(&body).0, &body].concat())
    }

    /// Nothing shows that the code in a file really takes its steps.
    fn check_unmetered(&self) -> Result<(), Diagnostic> {
        let error = || {
            refusal("stored code cannot be metered")
                .with_note("the VM counts fuel without metering")
        };
        (!self.options.metered).then_some(()).ok_or_else(error)
    }

    /// Lets the units that are added from now on inline from those of `stored`, without linking them.
    /// The compilation is then [separate](crate::Options::separate).
    pub fn declare_stored(&mut self, stored: &Stored) -> Result<(), Diagnostic> {
        self.attempt(|this| {
            this.check_can_add().and_then(|()| this.become_separate())?;
            let mut units = stored.part.summaries.iter().map(|(unit, _)| unit);
            if let Some(unit) = units.find(|&it| this.parts.summaries.contains_key(it)) {
                return Err(refusal(format!(
                    "{} holds the unit `{unit}`, which is there already",
                    stored.name
                )));
            }
            this.program.phase = Phase::Lowered;
            this.parts.learn(stored.part.summaries.clone());
            Ok(())
        })
    }

    /// Links stored units after those added so far, and makes the compilation [separate](crate::Options::separate).
    /// A stored program must be all that the compilation has.
    pub fn add_stored(&mut self, stored: Stored) -> Result<(), Diagnostic> {
        let Stored { name, is_program, part, .. } = stored;
        self.attempt(|this| {
            this.check_unmetered().and_then(|()| this.check_can_add())?;
            if is_program && !this.program.units.is_empty() {
                return Err(refusal(format!("{name} is a whole program, and cannot be linked with other units")));
            }
            this.become_separate()?;
            for (unit, digest) in &part.relies_on {
                let why = match this.parts.summaries.get(unit) {
                    Some((known, _)) if known == digest => continue,
                    None if !this.program.units.iter().any(|it| this.program[it.name] == *unit) => {
                        format!("{name} needs the unit `{unit}`, which must come before it")
                    }
                    _ => format!("{name} was compiled with another version of the unit `{unit}`; compile it again"),
                };
                return Err(refusal(why));
            }
            this.link(part, None)?;
            this.parts.is_whole = is_program;
            Ok(())
        })
    }
}
