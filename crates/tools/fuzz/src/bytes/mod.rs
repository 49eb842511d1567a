//! Damaged input for every parser.
//!
//! A parser never panics, and says where it refuses a text. What it accepts prints as text that
//! parses back, and passes through the whole compiler.

mod damage;

use fastrand::Rng;
use midspan::{Diagnostic, Level, Options, Stage};
use midspan_malfunction::Globals;

use crate::source::{Ir, Source, guarded};

const DUMPS: [&str; 2] =
    [include_str!("../../samples/data.dlambda"), include_str!("../../samples/control.dlambda")];
const MALFUNCTION: [&str; 2] =
    [include_str!("../../samples/module.mlf"), include_str!("../../samples/numbers.mlf")];

/// A kind of file that Midspan reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `.lam`
    Lambda,
    /// `.fl`
    Flambda,
    /// `.dlambda`
    Dump,
    /// `.mlf`
    Malfunction,
}

/// What a parser made of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// A program.
    Accepted,
    /// An error with its place.
    Refused,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 4] = [Self::Lambda, Self::Flambda, Self::Dump, Self::Malfunction];

    /// Tests the damaged text that `seed` stands for.
    pub fn check(self, seed: u64) -> Result<Verdict, String> {
        let rng = &mut Rng::with_seed(seed);
        let mut text = self.sample(rng)?;
        for _ in 0..=rng.u8(..5).saturating_sub(2) {
            text = damage::damage(rng, &text);
        }
        guarded(|| self.read(&text)).map_err(|problem| format!("{self:?}: {problem}\n{text}"))
    }

    fn sample(self, rng: &mut Rng) -> Result<String, String> {
        Ok(match self {
            Self::Lambda | Self::Flambda => Source::good(rng, self.ir())?.text().into(),
            Self::Dump => DUMPS[rng.usize(..DUMPS.len())].into(),
            Self::Malfunction => MALFUNCTION[rng.usize(..MALFUNCTION.len())].into(),
        })
    }

    fn ir(self) -> Ir {
        if self == Self::Flambda { Ir::Flambda } else { Ir::Lambda }
    }

    fn read(self, text: &str) -> Result<Verdict, String> {
        let source = Source::new(self.ir(), text);
        let Source { sources, file, .. } = &source;
        let printed = match self {
            Self::Lambda | Self::Flambda => source.printed(),
            Self::Dump => midspan_ocaml::read_dump(sources, *file).map(|unit| unit.to_string()),
            Self::Malfunction => midspan_malfunction::read(sources, *file, "main", &Globals::new())
                .map(|unit| unit.to_string()),
        };
        match printed {
            Ok(printed) => compile(&Source::new(self.ir(), printed)).map(|()| Verdict::Accepted),
            Err(error) => located(&source, &error).map(|()| Verdict::Refused),
        }
    }
}

/// Tests one damaged text of each format. An error says what went wrong, and shows the text.
///
/// ```
/// assert_eq!(midspan_fuzz::bytes::check(1), Ok(()));
/// ```
pub fn check(seed: u64) -> Result<(), String> {
    Format::ALL.into_iter().try_for_each(|format| format.check(seed).map(drop))
}

fn located(source: &Source, error: &Diagnostic) -> Result<(), String> {
    let message = source.render(error);
    match source.sources.locate(error.span()) {
        Some(_) if !message.contains(|c: char| c.is_control() && c != '\n') => Ok(()),
        _ => Err(format!("a refusal with no place, or with control characters: {message}")),
    }
}

/// Takes what a printer wrote back through its parser, and down to bytecode.
fn compile(source: &Source) -> Result<(), String> {
    let failed = |error| source.render(&error);
    let again = source.printed().map_err(failed)?;
    if again != source.text() {
        return Err(format!("it prints as\n{}\nand then as\n{again}", source.text()));
    }
    for level in [Level::O0, Level::O2] {
        match source.compiler(Options::new().level(level).open(true)) {
            Ok(mut compiler) => drop(compiler.emit(Stage::Bytecode).map_err(failed)?),
            // A unit that imports itself is well formed, and is refused as it is linked.
            Err(error) if error.message().ends_with("before it is linked") => {}
            // So is Flambda that has no unit.
            Err(error) if source.program().is_ok_and(|program| program.units.is_empty()) => {
                located(source, &error)?;
            }
            Err(error) => return Err(failed(error)),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_samples_are_accepted_before_they_are_damaged() {
        for (format, samples) in [(Format::Dump, DUMPS), (Format::Malfunction, MALFUNCTION)] {
            for sample in samples {
                assert_eq!(format.read(sample), Ok(Verdict::Accepted), "{sample}");
            }
        }
    }

    #[test]
    fn flambda_that_is_cut_after_its_header_parses_though_it_does_not_link() {
        assert_eq!(Format::Flambda.read("flambda 1 lowered\n"), Ok(Verdict::Accepted));
    }
}
