//! Compiles a program in **parts**, each of which is optimised alone and can come from the cache.
//!
//! A part is one unit, or one file of Flambda, or else the whole program. Its key in the cache is a digest of its
//! unoptimised Flambda, of the summaries of its imports, and of the options.

use std::collections::BTreeMap;

use midspan_base::{Diagnostic, Name, Span};
use midspan_flambda::{Phase, Program};
use midspan_simplify::Summary;
use serde::{Deserialize, Serialize};

use super::files::Files;
use super::{Cache, Digest, encode};
use crate::{Compiler, Level, Stage};

/// A summary, which is decoded only when an importer has to be compiled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Sealed(pub(super) Vec<u8>);

impl Sealed {
    pub(super) fn open(&self) -> Result<Summary, Diagnostic> {
        let mut summary: Summary =
            postcard::from_bytes(&self.0).map_err(|error| Diagnostic::new(error, Span::NONE))?;
        summary.admit().map(|()| summary)
    }
}

/// Units that have been optimised, with their closures lowered.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Part {
    pub(super) program: Program,
    /// Those of its own units.
    pub(super) summaries: Vec<(Name, Sealed)>,
    /// The summaries of other units that its code relies on.
    pub(super) relies_on: Vec<(Name, Digest)>,
}

/// What a compiler knows of the parts that it holds.
#[derive(Debug, Default)]
pub(crate) struct Parts {
    cache: Option<Cache>,
    /// Whether it has a part, or has been told of one.
    pub(crate) has_any: bool,
    /// Whether it has a stored program, whose exports the optimiser may have dropped.
    pub(crate) is_whole: bool,
    pub(super) summaries: BTreeMap<Name, (Digest, Sealed)>,
    pub(super) relies_on: BTreeMap<Name, Digest>,
}

impl Parts {
    pub(crate) fn reset(&mut self) {
        *self = Self { cache: self.cache.take(), ..Self::default() };
    }

    pub(super) fn learn(&mut self, summaries: Vec<(Name, Sealed)>) {
        self.has_any = true;
        self.summaries
            .extend(summaries.into_iter().map(|(unit, it)| (unit, (Digest::of_bytes(&it.0), it))));
    }
}

impl Compiler {
    /// Has `cache` keep the optimised code, so that the same input is not optimised twice. If the compilation is
    /// [separate](crate::Options::separate), that holds for each unit, and otherwise for the whole program.
    ///
    /// The cache is not used with [`Options::report`](crate::Options::report) or [`Options::verify`](crate::Options::verify).
    pub fn cache(&mut self, cache: Cache) {
        self.parts.cache = Some(cache).filter(|_| !self.options.report && !self.options.verify);
    }

    pub(crate) fn is_separate(&self) -> bool {
        self.options.separate || self.parts.has_any
    }

    /// Makes one part of the units that were added before the compilation became separate.
    pub(super) fn become_separate(&mut self) -> Result<(), Diagnostic> {
        if self.parts.has_any || self.program.units.is_empty() {
            return Ok(());
        }
        let earlier = self.reset();
        self.add_part(earlier)
    }

    /// Compiles `program` alone, and links it.
    pub(crate) fn add_part(&mut self, mut program: Program) -> Result<(), Diagnostic> {
        // Later parts load its exports, whether or not Rust may.
        let were_exported: Vec<_> = program
            .units
            .iter_mut()
            .map(|it| std::mem::replace(&mut it.is_exported, true))
            .collect();
        // The optimiser may drop an import, but it must be there all the same.
        let mut imports = crate::imports::Imports::default();
        imports.update(&program)?;
        self.imports.require(&mut self.program, imports.missing());
        let (mut part, key) = self.optimised(program, true)?;
        part.program
            .units
            .iter_mut()
            .zip(were_exported)
            .for_each(|(unit, was)| unit.is_exported = was);
        self.link(part, key)
    }

    /// If there is a cache, takes a whole program through it.
    pub(crate) fn finish_through_cache(&mut self) -> Result<(), Diagnostic> {
        if self.parts.cache.is_none() || self.is_separate() || self.reached > Stage::Flambda {
            return Ok(());
        }
        self.check_imports()?;
        let (imports, whole) = (std::mem::take(&mut self.imports), self.reset());
        let (part, key) = self.optimised(whole, false)?;
        self.link(part, key)?;
        (self.imports, self.reached) = (imports, Stage::Closures);
        Ok(())
    }

    /// The part that `program` compiles to, and its key if there is a cache.
    fn optimised(
        &mut self,
        mut program: Program,
        is_alone: bool,
    ) -> Result<(Part, Option<Digest>), Diagnostic> {
        let Some(cache) = self.parts.cache.clone() else {
            return Ok((self.optimise(program, is_alone)?, None));
        };
        let mut files = Files::default();
        files.number(&mut program);
        let summaries: Vec<_> =
            program.imports().map(|unit| self.parts.summaries.get(unit).map(|it| it.0)).collect();
        let mut effects: Vec<_> = self.effects.iter().collect();
        effects.sort_unstable();
        let options = (self.options.level == Level::O2, self.options.stack_allocation, is_alone);
        let key = Digest::of((encode(&program), summaries, effects, options));
        // Safe Rust can put anything in a cache. So an entry is validated, as a stored file is.
        let cached = cache.get(key).and_then(|bytes| postcard::from_bytes::<Part>(&bytes).ok());
        let admitted = cached.and_then(|mut it| it.program.admit().is_ok().then_some(it));
        let mut part = match admitted.filter(|it| it.program.phase == Phase::Lowered) {
            Some(part) => part,
            None => {
                files.restore(&mut program);
                let mut part = self.optimise(program, is_alone)?;
                files.number(&mut part.program);
                cache.put(key, &encode(&part));
                part
            }
        };
        files.restore(&mut part.program);
        Ok((part, Some(key)))
    }

    fn optimise(&mut self, mut program: Program, is_alone: bool) -> Result<Part, Diagnostic> {
        let has_summaries = is_alone && self.options.level == Level::O2;
        let known = &self.parts.summaries;
        let imported = program
            .imports()
            .filter(|_| has_summaries)
            .filter_map(|unit| known.get_key_value(unit));
        let imported = imported
            .map(|(unit, (_, it))| Ok((unit.clone(), it.open()?)))
            .collect::<Result<_, Diagnostic>>()?;
        let relies_on = Summary::apply(imported, &mut program)
            .into_iter()
            .map(|unit| (unit.clone(), known[&unit].0))
            .collect();
        self.transform(&mut program, Stage::Flambda, Stage::Simplified)?;
        let units = program.units.clone().into_iter().filter(|_| has_summaries);
        let summaries = units
            .map(|it| (program[it.name].clone(), Sealed(encode(&Summary::of(&mut program, it)))))
            .collect();
        self.transform(&mut program, Stage::Simplified, Stage::Closures)?;
        Ok(Part { program: program.tidied(), summaries, relies_on })
    }

    /// Adds `part` to the program. With a `key`, its machine code goes through the cache too.
    #[cfg_attr(not(feature = "native"), allow(unused_variables, unused_mut))]
    pub(super) fn link(&mut self, part: Part, key: Option<Digest>) -> Result<(), Diagnostic> {
        let Part { program, summaries, relies_on } = part;
        for unit in &program.units {
            let name = self.program.name(&program[unit.name]);
            if self.program.units.iter().any(|earlier| earlier.name == name) {
                let message = format!("there is already a unit called {:?}", program[unit.name]);
                return Err(Diagnostic::new(message, program[program[unit.init].origin].span));
            }
        }
        #[cfg(feature = "native")]
        let pieces = self.pieces(&program, key)?;
        self.program.phase = Phase::Lowered;
        let mut moved = self.program.append(program);
        #[cfg(feature = "native")]
        self.ready.append(pieces, &mut moved);
        self.parts.learn(summaries);
        self.parts.relies_on.extend(relies_on);
        self.imports.update(&self.program)
    }

    /// Machine code cannot be validated, so checked code never comes from the cache.
    #[cfg(feature = "native")]
    fn pieces(
        &mut self,
        program: &Program,
        key: Option<Digest>,
    ) -> Result<crate::program::Ready, Diagnostic> {
        let (settings, mut pieces) = (self.options.native(), crate::program::Ready::default());
        let (Some(cache), Some(key), crate::Target::Native) =
            (&self.parts.cache, key, self.options.target)
        else {
            return Ok(pieces);
        };
        let key = Digest::of((key, settings.fingerprint()));
        if let Some(known) = cache.get(key).and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
            return Ok(known);
        }
        crate::compiler::timed(&mut self.metrics.codegen, || pieces.complete(program, settings))?;
        cache.put(key, &encode(&pieces));
        Ok(pieces)
    }
}
