//! The words that an unboxed web carries.

use std::rc::Rc;

use midspan_base::Kind;
use midspan_flambda::{Code, Simple};

use crate::parts::Parts;
use crate::webs::shapes::{Part, Shown, Source, padding};

/// Where a part is.
#[derive(Clone, Copy)]
enum Home {
    Word(usize),
    /// It is the same in every value of the web.
    Constant(Simple),
}

pub(super) struct Words {
    pub(super) kinds: Rc<[Kind]>,
    homes: Vec<(Part, Home)>,
    /// The functions whose closures enter the web.
    pub(super) codes: Vec<Code>,
    /// If its values are also needed whole, what they are. The words are then just their parts.
    pub(super) rebox: Option<Parts>,
    pub(super) crosses_calls: bool,
}

impl Words {
    /// For a web that `entering` enter, and of which these parts are `read`.
    pub(super) fn new(
        entering: &[Shown<'_>],
        read: &[(Part, Kind)],
        rebox: Option<Parts>,
        crosses_calls: bool,
    ) -> Self {
        let mut codes = Vec::new();
        for shown in entering {
            if let Shown::Closure(code, _) = *shown
                && !codes.contains(&code)
            {
                codes.push(code);
            }
        }
        let needed = rebox.and_then(Part::all_of).unwrap_or_default();
        let mut kinds: Vec<_> = needed.iter().map(|&(_, kind)| kind).collect();
        let mut homes: Vec<_> =
            needed.iter().enumerate().map(|(at, &(part, _))| (part, Home::Word(at))).collect();
        // Closures of one word each share it, and travel as a pair. Otherwise each capture has a
        // word of its own, which can be unboxed in turn.
        let is_pair = codes.len() > 2 && !read.iter().any(|it| matches!(it.0, Part::Slot(_, 1..)));
        for &(part, kind) in read.iter().filter(|it| !needed.contains(it)) {
            let mut sources = entering.iter().filter_map(|shown| shown.part(part, &codes));
            let first = sources.next().unwrap_or(Source::Operand(padding(kind)));
            let shared = homes.iter().find_map(|&home| match (part, home) {
                (Part::Slot(..), (Part::Slot(..), Home::Word(at))) if kinds[at] == kind => Some(at),
                _ => None,
            });
            let home = match first {
                Source::Operand(it) if it.as_var().is_none() && sources.all(|it| it == first) => {
                    Home::Constant(it)
                }
                _ => Home::Word(shared.filter(|_| is_pair).unwrap_or_else(|| {
                    kinds.push(kind);
                    kinds.len() - 1
                })),
            };
            homes.push((part, home));
        }
        Self { kinds: kinds.into(), homes, codes, rebox, crosses_calls }
    }

    /// What `shown` puts in word `index`.
    pub(super) fn source(&self, shown: Shown<'_>, index: usize) -> Option<Source> {
        let mut parts =
            self.homes.iter().filter(|it| matches!(it.1, Home::Word(at) if at == index));
        parts.find_map(|&(part, _)| shown.part(part, &self.codes))
    }

    /// The `part` of the value that `words` stand for.
    pub(super) fn operand(&self, part: Part, words: &[Simple]) -> Option<Simple> {
        Some(match self.homes.iter().find(|&&(it, _)| it == part)?.1 {
            Home::Word(at) => words[at],
            Home::Constant(constant) => constant,
        })
    }
}
