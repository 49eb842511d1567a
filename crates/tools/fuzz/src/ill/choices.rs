//! Wrong replacements that the mutators of both IRs share. Each has the same kinds as what it
//! replaces, so the mutant is likely to stay valid.

use fastrand::Rng;
use midspan_base::{Boxed, Hint, Kind, Literal, Prim, Tag};

/// Small indices, and both sides of each width that an encoding might assume.
pub(super) fn index(rng: &mut Rng) -> u32 {
    const EDGES: [u32; 9] =
        [255, 256, 32_767, 32_768, 65_535, 65_536, (1 << 31) - 1, 1 << 31, u32::MAX];
    if rng.u8(..4) == 0 { EDGES[rng.usize(..EDGES.len())] } else { rng.u32(..4) }
}

/// A number of the same kind as `like`, often at the edge of some range.
pub(super) fn number(rng: &mut Rng, like: Literal) -> Literal {
    const FLOATS: [f64; 6] = [0.0, -0.0, f64::NAN, f64::NEG_INFINITY, 5e-324, 1e300];
    let magnitude = (1_i64 << rng.u32(..63)) - rng.i64(0..2);
    let number = match rng.u8(..4) {
        0 => magnitude,
        1 => !magnitude,
        _ => rng.i64(-1..9),
    };
    match like {
        Literal::Int(_) => Literal::Int(number << 1 >> 1),
        Literal::I32(_) => Literal::I32(number as i32),
        Literal::I64(_) => Literal::I64(number.wrapping_mul(2)),
        Literal::F64(_) => Literal::F64(FLOATS[rng.usize(..FLOATS.len())].to_bits()),
    }
}

/// Any hint.
pub(super) fn hint(rng: &mut Rng) -> Hint {
    let boxes = Boxed::ALL.iter().map(|&boxed| Hint::Boxed(boxed));
    let hints: Vec<_> = [Hint::Any, Hint::Int].into_iter().chain(boxes).collect();
    hints[rng.usize(..hints.len())]
}

/// Any primitive that `fits`, with any tag or index.
pub(super) fn primitive(rng: &mut Rng, fits: impl Fn(Prim) -> bool) -> Option<Prim> {
    // Arithmetic is most of the table, but the primitives that touch memory matter more.
    let memory_only = rng.bool();
    let mut all = Prim::all();
    // Raw memory does not link on the checked engines.
    all.retain(|&prim| fits(prim) && !matches!(prim, Prim::MemoryGet(_) | Prim::MemorySet(_)));
    let touches_memory = |prim: &Prim| {
        !matches!(prim, Prim::Int(..) | Prim::Overflows(..) | Prim::Compare(..) | Prim::Is(_))
    };
    if memory_only && all.iter().any(touches_memory) {
        all.retain(touches_memory);
    }
    rng.choice(all).map(|prim| reindexed(rng, prim).unwrap_or(prim))
}

/// `prim` with another tag or index, or another primitive of the same kinds.
pub(super) fn neighbour(rng: &mut Rng, prim: Prim) -> Option<Prim> {
    reindexed(rng, prim).filter(|_| rng.bool()).or_else(|| {
        primitive(rng, |it| it.operands() == prim.operands() && it.result().0 == prim.result().0)
    })
}

fn reindexed(rng: &mut Rng, prim: Prim) -> Option<Prim> {
    match prim {
        Prim::MakeBlock(_, how) => Some(Prim::MakeBlock(Tag(index(rng) as u16), how)),
        Prim::Field(_, how) => Some(Prim::Field(index(rng), how)),
        Prim::SetField(_) => Some(Prim::SetField(index(rng))),
        _ => None,
    }
}

/// Some number of `kind`, if it has any.
pub(super) fn zero(kind: Kind) -> Option<Literal> {
    let zeros = [Literal::Int(0), Literal::I32(0), Literal::I64(0), Literal::F64(0)];
    zeros.into_iter().find(|zero| zero.kind() == kind)
}
