//! Regions, and the constraints between them that make one type a subtype of another.
//!
//! A region is the checker's variable for a lifetime. A type with regions is a [`Type`] in which each
//! lifetime is a `Param` with a region's number, or is bound by a function type.

use midspan_base::{Id, Span, define_id, descend};
use rustc_hash::{FxHashMap, FxHashSet};

use super::data::{DataFacts, Generic, Variance};
use crate::{Lifetime, Type};

define_id! {
    /// A lifetime in the function that is being checked.
    pub(super) struct Region;
}

impl Region {
    pub(super) const STATIC: Self = Self(0);

    /// The region that a lifetime in a type with regions stands for.
    pub(super) fn of(lifetime: Lifetime) -> Self {
        if let Lifetime::Param(index) = lifetime { Self(index) } else { Self::STATIC }
    }

    pub(super) fn lifetime(self) -> Lifetime {
        Lifetime::Param(self.0)
    }

    /// The regions of a type with regions.
    pub(super) fn all_in(ty: &Type) -> impl Iterator<Item = Self> {
        let lifetimes = (!ty.parts().is_empty()).then(|| ty.lifetimes());
        lifetimes.into_iter().flatten().filter(|it| matches!(it, Lifetime::Param(_))).map(Self::of)
    }
}

/// `ty`, with `args` for its type parameters and a region for each lifetime that it does not bind.
pub(super) fn instantiate(
    ty: &Type,
    args: &[Type],
    region: &mut impl FnMut(Lifetime) -> Region,
) -> Type {
    fn go(
        ty: &Type,
        args: &[Type],
        binds: bool,
        region: &mut impl FnMut(Lifetime) -> Region,
    ) -> Type {
        let mut replace = |lifetime| match lifetime {
            Lifetime::Bound(_) if binds => lifetime,
            _ => region(lifetime).lifetime(),
        };
        match ty {
            Type::Param(index) => args.get(*index as usize).unwrap_or(ty).clone(),
            Type::Lifetime(lifetime) => Type::Lifetime(replace(*lifetime)),
            Type::Ref(lifetime, mutability, target) => {
                let lifetime = replace(*lifetime);
                Type::Ref(lifetime, *mutability, descend(|| go(target, args, binds, region)).into())
            }
            _ if ty.parts().is_empty() => ty.clone(),
            _ => {
                let binds = binds || matches!(ty, Type::Function(_));
                descend(|| ty.map(|part| go(part, args, binds, region)))
            }
        }
    }
    go(ty, args, false, region)
}

/// The constraint that `longer` lasts at least as long as `shorter`.
#[derive(Clone, Copy)]
pub(super) struct Outlives {
    pub(super) longer: Region,
    pub(super) shorter: Region,
    /// The statement that needs it.
    pub(super) span: Span,
}

pub(super) struct Constraints<'p> {
    pub(super) facts: &'p DataFacts<'p>,
    /// How many regions there are.
    pub(super) regions: usize,
    pub(super) outlives: Vec<Outlives>,
    /// Where a function is used as one that takes more lifetimes than it does.
    pub(super) too_specific: Vec<Span>,
    /// The statement that new constraints are for.
    pub(super) span: Span,
}

/// How many regions and constraints there were at some time.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    regions: usize,
    outlives: usize,
}

impl<'p> Constraints<'p> {
    pub(super) fn new(facts: &'p DataFacts<'p>, span: Span) -> Self {
        Self { facts, regions: 1, outlives: Vec::new(), too_specific: Vec::new(), span }
    }

    pub(super) fn fresh(&mut self) -> Region {
        self.regions += 1;
        Region::new(self.regions - 1)
    }

    /// `ty`, with a fresh region for each lifetime.
    pub(super) fn renew(&mut self, ty: &Type) -> Type {
        instantiate(ty, &[], &mut |_| self.fresh())
    }

    pub(super) fn require(&mut self, longer: Region, shorter: Region) {
        if longer != shorter && longer != Region::STATIC {
            self.outlives.push(Outlives { longer, shorter, span: self.span });
        }
    }

    /// Requires the bounds that `ty` implies.
    pub(super) fn require_implied(&mut self, ty: &Type) {
        self.facts.implied_bounds(ty, &mut |longer, shorter| {
            if let Generic::Lifetime(longer) = longer {
                self.require(Region::of(longer), Region::of(shorter));
            }
        });
    }

    pub(super) fn subtype(&mut self, sub: &Type, sup: &Type) {
        self.relate(sub, sup, Variance::COVARIANT);
    }

    pub(super) fn equate(&mut self, left: &Type, right: &Type) {
        self.relate(left, right, Variance::INVARIANT);
    }

    fn relate(&mut self, sub: &Type, sup: &Type, variance: Variance) {
        match (sub, sup) {
            (Type::Function(_), _) => return self.relate_functions(sub, sup, variance),
            (Type::Ref(ours, ..), Type::Ref(theirs, ..))
            | (Type::Lifetime(ours), Type::Lifetime(theirs)) => {
                let (ours, theirs) = (Region::of(*ours), Region::of(*theirs));
                if variance.along {
                    self.require(ours, theirs);
                }
                if variance.against {
                    self.require(theirs, ours);
                }
            }
            _ => {}
        }
        self.relate_parts(sub, sup, variance);
    }

    fn relate_parts(&mut self, sub: &Type, sup: &Type, variance: Variance) {
        let facts = self.facts;
        for ((ours, theirs), inner) in sub.parts().iter().zip(sup.parts()).zip(facts.variances(sub))
        {
            // A parameter that a type only passes on to itself is as good as unused.
            let inner = if inner == Variance::default() { Variance::COVARIANT } else { inner };
            descend(|| self.relate(ours, theirs, variance.then(inner)));
        }
    }

    fn relate_functions(&mut self, sub: &Type, sup: &Type, variance: Variance) {
        let mark = self.mark();
        if variance == Variance::INVARIANT {
            let mut arbitrary = Vec::new();
            let [sub, sup] = [sub, sup].map(|ty| self.open(ty, &mut arbitrary));
            self.relate_parts(&sub, &sup, variance);
            return self.discharge(mark, &arbitrary);
        }
        let (sub, sup) = if variance.along { (sub, sup) } else { (sup, sub) };
        let sub = self.open(sub, &mut Vec::new());
        self.coerce_function(mark, &sub, sup);
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { regions: self.regions, outlives: self.outlives.len() }
    }

    /// Makes the function type `sub` a subtype of `sup`, whatever lifetimes a caller picks for those
    /// that `sup` binds. The regions made since `mark` may depend on the caller's choice.
    pub(super) fn coerce_function(&mut self, mark: Mark, sub: &Type, sup: &Type) {
        let mut arbitrary = Vec::new();
        let sup = self.open(sup, &mut arbitrary);
        self.relate_parts(sub, &sup, Variance::COVARIANT);
        self.discharge(mark, &arbitrary);
    }

    /// A function type with `regions` for the lifetimes that it binds, in the order in which they
    /// first occur. Fresh regions are added if there are too few.
    pub(super) fn open(&mut self, function: &Type, regions: &mut Vec<Region>) -> Type {
        let mut order = FxHashMap::default();
        let mut region = |lifetime| {
            let Lifetime::Bound(index) = lifetime else { return Region::of(lifetime) };
            let next = order.len();
            let position = *order.entry(index).or_insert(next);
            if position == regions.len() {
                regions.push(self.fresh());
            }
            regions[position]
        };
        function.map(|part| instantiate(part, &[], &mut region))
    }

    /// Removes the `arbitrary` regions from the constraints made since `mark`. Such a region cannot
    /// be known to outlive another, and only a static region is sure to outlive it.
    fn discharge(&mut self, mark: Mark, arbitrary: &[Region]) {
        let recent = self.outlives.split_off(mark.outlives);
        for &start in arbitrary {
            let (mut pending, mut seen) = (vec![start], FxHashSet::from_iter([start]));
            while let Some(region) = pending.pop() {
                for &Outlives { shorter, .. } in recent.iter().filter(|it| it.longer == region) {
                    if !seen.insert(shorter) {
                        continue;
                    }
                    if shorter.index() < mark.regions || arbitrary.contains(&shorter) {
                        self.too_specific.push(self.span);
                    }
                    pending.push(shorter);
                }
            }
        }
        for Outlives { longer, shorter, .. } in recent {
            if !arbitrary.contains(&longer) {
                self.require(
                    longer,
                    if arbitrary.contains(&shorter) { Region::STATIC } else { shorter },
                );
            }
        }
    }
}
