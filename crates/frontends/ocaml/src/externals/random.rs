//! The generator of OCaml 5's `Random`.
//!
//! It is L64X128 from Steele and Vigna's "LXM: better splittable pseudorandom number generators
//! (and almost as fast)": the sum of a linear congruential generator and a xoroshiro128, mixed.

use midspan::host::{Effects, Fault};

use super::bigarray;
use super::table::Table;

pub(super) fn define(table: &mut Table) {
    table.heap("caml_lxm_next", Effects::Writes, |cx, [state]| {
        let (data, places) = bigarray::storage(cx, state)?;
        let words = <&mut [_; 4]>::try_from(cx.bytes_mut(data)?[places].as_chunks_mut().0);
        let words = words.map_err(|_| Fault::new("expected the state of a generator"))?;
        let (number, state) = step(words.map(u64::from_le_bytes));
        *words = state.map(u64::to_le_bytes);
        Ok(cx.new_i64(number.cast_signed())?)
    });
}

/// The next number, and the state after it.
fn step([increment, linear, low, high]: [u64; 4]) -> (u64, [u64; 4]) {
    const MULTIPLIER: u64 = 0xd134_2543_de82_ef95;
    const MIXER: u64 = 0xdaba_0b6e_b093_22e3;
    let fold = |word: u64| word ^ (word >> 32);
    let mix = |word| fold(word).wrapping_mul(MIXER);
    let both = low ^ high;
    let state = [
        increment,
        linear.wrapping_mul(MULTIPLIER).wrapping_add(increment),
        low.rotate_left(24) ^ both ^ (both << 16),
        both.rotate_left(37),
    ];
    (fold(mix(mix(linear.wrapping_add(low)))), state)
}
