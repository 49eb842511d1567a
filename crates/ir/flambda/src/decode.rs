//! Makes a program that has been deserialised safe to use.
//!
//! Stored files hold the types of this crate as `serde` writes them, with each variant known by its place.
//! So a new variant goes at the end of its enum, and any other change needs a new version of that format.

use midspan_base::{Diagnostic, IdMap, Span};

use crate::{Cfg, Continuation, Origin, Program, Static, validate};

impl Program {
    /// Checks all that the rest of Midspan takes for granted. Nothing else may look at the program first.
    pub fn admit(&mut self) -> Result<(), Diagnostic> {
        let has_nowhere = self.origins.get(Origin::NONE).is_some_and(|it| it.inlined.is_none());
        let has_entries = self.functions.iter().all(|(_, it)| it.conts.len() > 0);
        if !has_nowhere || !has_entries || !self.signatures().all(|it| it.is_well_formed()) {
            return Err(Diagnostic::new("its tables are not well formed", Span::NONE));
        }
        validate(self)?;
        // The validator skips what cannot be reached, but not every pass does.
        for (_, function) in self.functions.iter_mut() {
            let mut is_reached = IdMap::filled(function.conts.len(), false);
            Cfg::new(function).order().iter().for_each(|&cont| is_reached[cont] = true);
            let dead = function.conts.iter_mut().filter(|(cont, _)| !is_reached[*cont]);
            dead.for_each(|(_, body)| *body = Continuation::new([]));
        }
        self.reindex_exports();
        Ok(())
    }

    /// The units whose exports it may load.
    pub fn imports(&self) -> impl Iterator<Item = &midspan_base::Name> {
        self.statics.iter().filter_map(|(_, data)| match *data {
            Static::Export(unit) => Some(&self[unit]),
            _ => None,
        })
    }
}

/// An arena is written as a list.
pub(crate) mod arena {
    use midspan_base::{Arena, Id};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<I: Id, T: Serialize, S: Serializer>(
        arena: &Arena<I, T>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_seq((0..arena.len()).map(|index| &arena[I::new(index)]))
    }

    pub(crate) fn deserialize<'d, I: Id, T: Deserialize<'d>, D: Deserializer<'d>>(
        from: D,
    ) -> Result<Arena<I, T>, D::Error> {
        let entries = Vec::deserialize(from)?;
        let mut arena = Arena::with_capacity(entries.len());
        entries.into_iter().for_each(|entry| _ = arena.alloc(entry));
        Ok(arena)
    }
}
