//! Which types may be copied: those that own no mutable reference.

use midspan_base::{IdMap, Mutability};
use rustc_hash::FxHashSet;

use crate::{DataId, Program, Type};

/// Something that a value owns, and that may forbid copying it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owned {
    MutableReference,
    Param(u32),
}

/// What each data type owns.
pub(super) struct Copies(IdMap<DataId, FxHashSet<Owned>>);

impl Copies {
    pub(super) fn new(program: &Program) -> Self {
        let mut copies = Self(IdMap::filled(program.data.len(), FxHashSet::default()));
        program.settle_data(|id, data| {
            let mut owned = FxHashSet::default();
            data.fields().for_each(|ty| copies.collect(ty, &mut owned));
            let has_grown = owned.len() > copies.0[id].len();
            copies.0[id] = owned;
            has_grown
        });
        copies
    }

    pub(super) fn allows(&self, ty: &Type) -> bool {
        let mut owned = FxHashSet::default();
        self.collect(ty, &mut owned);
        !owned.contains(&Owned::MutableReference)
    }

    fn collect(&self, ty: &Type, owned: &mut FxHashSet<Owned>) {
        match ty {
            Type::Ref(_, Mutability::Mutable, _) => owned.extend([Owned::MutableReference]),
            Type::Param(index) => owned.extend([Owned::Param(*index)]),
            Type::Ref(..) | Type::Function(_) => {}
            Type::Data(id, args) => {
                owned.extend(self.0[*id].get(&Owned::MutableReference));
                for (index, arg) in (0..).zip(args.iter().filter(|arg| !arg.is_lifetime())) {
                    if self.0[*id].contains(&Owned::Param(index)) {
                        self.collect(arg, owned);
                    }
                }
            }
            _ => ty.parts().iter().for_each(|part| self.collect(part, owned)),
        }
    }
}
