//! What follows from the fields of each data type: how it varies with its arguments, and which of
//! its arguments must outlive which.

use std::collections::BTreeSet;

use midspan_base::{IdMap, Mutability, descend};
use rustc_hash::FxHashMap;

use crate::{DataId, Lifetime, Program, Type};

/// Which ways a subtype's part must relate to the same part of its supertype.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Variance {
    pub(super) along: bool,
    pub(super) against: bool,
}

impl Variance {
    pub(super) const COVARIANT: Self = Self { along: true, against: false };
    pub(super) const CONTRAVARIANT: Self = Self { along: false, against: true };
    pub(super) const INVARIANT: Self = Self { along: true, against: true };

    /// The variance of a position that has `inner` within one that has `self`.
    pub(super) fn then(self, inner: Self) -> Self {
        Self {
            along: self.along && inner.along || self.against && inner.against,
            against: self.along && inner.against || self.against && inner.along,
        }
    }

    fn join(self, other: Self) -> Self {
        Self { along: self.along || other.along, against: self.against || other.against }
    }
}

/// A lifetime or a type parameter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Generic {
    Lifetime(Lifetime),
    Type(u32),
}

impl Generic {
    /// The one at the head of `ty`.
    fn of(ty: &Type) -> Option<Self> {
        match ty {
            Type::Ref(lifetime, ..) | Type::Lifetime(lifetime) => Some(Self::Lifetime(*lifetime)),
            Type::Param(index) => Some(Self::Type(*index)),
            _ => None,
        }
    }

    /// The arguments of a data type, each with the parameter that it is for.
    fn label(args: &[Type]) -> impl Iterator<Item = (Self, &Type)> {
        args.iter().scan((0, 0), |(lifetimes, types), arg| {
            let (count, generic) = match arg {
                Type::Lifetime(_) => {
                    let generic = Self::Lifetime(Lifetime::Param(*lifetimes));
                    (lifetimes, generic)
                }
                _ => {
                    let generic = Self::Type(*types);
                    (types, generic)
                }
            };
            *count += 1;
            Some((generic, arg))
        })
    }
}

pub(super) struct DataFacts<'p> {
    pub(super) program: &'p Program,
    /// Only the parameters that occur in a field have an entry.
    variances: IdMap<DataId, FxHashMap<Generic, Variance>>,
    /// Parameters, each with a lifetime parameter that it outlives.
    bounds: IdMap<DataId, BTreeSet<(Generic, Lifetime)>>,
}

impl<'p> DataFacts<'p> {
    pub(super) fn new(program: &'p Program) -> Self {
        let variances = program.data.iter().map(|(_, data)| {
            let generics = data.fields().flat_map(Type::walk).filter_map(Generic::of);
            generics.map(|generic| (generic, Variance::default())).collect()
        });
        let bounds = IdMap::filled(program.data.len(), BTreeSet::new());
        let mut facts = Self { program, variances: variances.collect(), bounds };
        program.settle_data(|id, data| {
            let (mut variances, mut bounds) = (facts.variances[id].clone(), BTreeSet::new());
            for ty in data.fields() {
                facts.note_variances(ty, Variance::COVARIANT, &mut variances);
                facts.implied_bounds(ty, &mut |longer, shorter| {
                    if let Lifetime::Param(_) = shorter {
                        bounds.insert((longer, shorter));
                    }
                });
            }
            let has_changed = variances != facts.variances[id] || bounds != facts.bounds[id];
            (facts.variances[id], facts.bounds[id]) = (variances, bounds);
            has_changed
        });
        facts
    }

    fn note_variances(&self, ty: &Type, at: Variance, found: &mut FxHashMap<Generic, Variance>) {
        if let Some(variance) = Generic::of(ty).and_then(|generic| found.get_mut(&generic)) {
            *variance = variance.join(at);
        }
        for (part, inner) in ty.parts().iter().zip(self.variances(ty)) {
            descend(|| self.note_variances(part, at.then(inner), found));
        }
    }

    /// The variance of each of the [parts](Type::parts) of `ty`.
    pub(super) fn variances(&self, ty: &Type) -> impl Iterator<Item = Variance> {
        Generic::label(ty.parts()).enumerate().map(move |(position, (generic, part))| match ty {
            Type::Ref(_, Mutability::Mutable, _) => Variance::INVARIANT,
            Type::Function(parts) if position + 1 < parts.len() => Variance::CONTRAVARIANT,
            Type::Data(id, _) => {
                let data = &self.program.data[*id];
                if data.variants.is_empty() || data.code.is_some() && part.is_lifetime() {
                    return Variance::INVARIANT;
                }
                self.variances[*id].get(&generic).copied().unwrap_or(Variance::COVARIANT)
            }
            _ => Variance::COVARIANT,
        })
    }

    /// Visits the bounds without which there could be no value of type `ty`, as `'b: 'a` for
    /// `&'a &'b u8`. A pointer to a function implies none.
    pub(super) fn implied_bounds(&self, ty: &Type, visit: &mut impl FnMut(Generic, Lifetime)) {
        let mut outlives = |longer: &Type, shorter| {
            let generics = longer.walk().filter_map(Generic::of);
            let free = generics.filter(|it| !matches!(it, Generic::Lifetime(Lifetime::Bound(_))));
            free.for_each(|generic| visit(generic, shorter));
        };
        match ty {
            Type::Function(_) => return,
            Type::Ref(lifetime, _, target) => outlives(target, *lifetime),
            Type::Data(id, args) if !self.bounds[*id].is_empty() => {
                let args: FxHashMap<_, _> = Generic::label(args).collect();
                for &(longer, shorter) in &self.bounds[*id] {
                    if let (Some(longer), Some(Type::Lifetime(shorter))) =
                        (args.get(&longer), args.get(&Generic::Lifetime(shorter)))
                    {
                        outlives(longer, *shorter);
                    }
                }
            }
            _ => {}
        }
        ty.parts().iter().for_each(|part| descend(|| self.implied_bounds(part, visit)));
    }
}
