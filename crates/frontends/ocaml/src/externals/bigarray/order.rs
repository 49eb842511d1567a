//! How polymorphic comparison and hashing treat a big array.

use std::cmp::Ordering::{self, Equal};
use std::cmp::Reverse;

use half::f16;

use super::{Kind, Shape};
use crate::externals::murmur::Murmur;

/// The hash reads this many bytes of the elements, or twice as many if they are OCaml's or the
/// machine's ints.
const HASHED_BYTES: usize = 256;

/// Compares the shapes, and then the elements. `floats` compares two floats.
pub(crate) fn compare(
    (left, lefts): (Shape, &[u8]),
    (right, rights): (Shape, &[u8]),
    floats: fn(f64, f64) -> Option<Ordering>,
) -> Option<Ordering> {
    let kind = left.kind;
    let key = |it: Shape| (Reverse((it.layout, it.kind, it.dimensions.len())), it.dimensions);
    match key(left).cmp(&key(right)) {
        Equal if kind.has_floats() => {
            let mut orders = kind.floats(lefts).zip(kind.floats(rights)).map(|(a, b)| floats(a, b));
            orders.find(|&order| order != Some(Equal)).unwrap_or(Some(Equal))
        }
        Equal => Some(kind.integers(lefts).cmp(kind.integers(rights))),
        order => Some(order),
    }
}

pub(crate) fn hash((Shape { kind, .. }, bytes): (Shape, &[u8])) -> u32 {
    let is_native = matches!(kind, Kind::Int | Kind::Nativeint);
    let bytes = &bytes[..bytes.len().min(HASHED_BYTES << u8::from(is_native))];
    let mut murmur = Murmur(0);
    match (kind.has_floats(), kind.width()) {
        (true, 2) => kind.floats(bytes).for_each(|float| {
            let bits = if float.is_nan() { 0x7c01 } else { f16::from_f64(float + 0.0).to_bits() };
            murmur.word(bits.into());
        }),
        (true, 4) => kind.floats(bytes).for_each(|float| {
            murmur.word(if float.is_nan() { 0x7f80_0001 } else { (float as f32 + 0.0).to_bits() });
        }),
        (true, _) => kind.floats(bytes).for_each(|float| murmur.float(float)),
        _ if is_native => kind.integers(bytes).for_each(|number| murmur.native(number)),
        _ => murmur.words(bytes),
    }
    murmur.0
}
