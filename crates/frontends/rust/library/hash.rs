//! Hashing, with a hasher that is quick and the same on every run.

use crate::intrinsics;

pub trait Hash {
    fn hash<H: Hasher>(&self, state: &mut H);
}

pub trait Hasher {
    fn finish(&self) -> u64;
    fn write(&mut self, bytes: &[u8]);
    fn write_u8(&mut self, value: u8) {
        self.write(&[value])
    }

    fn write_u32(&mut self, value: u32) {
        for i in 0..4u32 {
            self.write_u8((value >> (8 * i)) as u8);
        }
    }

    fn write_u64(&mut self, value: u64) {
        self.write_u32(value as u32);
        self.write_u32((value >> 32) as u32);
    }

    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64)
    }

    fn write_isize(&mut self, value: isize) {
        self.write_u64(value as u64)
    }
}

/// 2^64 over the golden ratio, which spreads neighbouring keys far apart.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Clone, Debug, Default)]
pub struct DefaultHasher {
    state: u64,
}

impl DefaultHasher {
    pub fn new() -> DefaultHasher {
        DefaultHasher { state: 0 }
    }
}

impl Hasher for DefaultHasher {
    fn finish(&self) -> u64 {
        let mixed = intrinsics::wrapping_mul(self.state, SPREAD);
        mixed ^ (mixed >> 32)
    }

    fn write(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.write_u64(*byte as u64);
        }
    }

    fn write_u64(&mut self, value: u64) {
        let mixed =
            intrinsics::wrapping_mul(intrinsics::wrapping_add(self.state ^ value, 1), SPREAD);
        self.state = mixed ^ (mixed >> 32);
    }
}
