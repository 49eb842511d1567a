//! Hashing, with a hasher that is quick and the same on every run.

use crate::intrinsics;

pub trait Hash {
    fn hash<H: Hasher>(&self, state: &mut H);
}

pub trait Hasher {
    fn finish(&self) -> u64;
    fn write(&mut self, bytes: &[u8]);

    fn write_u8(&mut self, value: u8) {
        self.write(&value.to_le_bytes())
    }

    fn write_u16(&mut self, value: u16) {
        self.write(&value.to_le_bytes())
    }

    fn write_u32(&mut self, value: u32) {
        self.write(&value.to_le_bytes())
    }

    fn write_u64(&mut self, value: u64) {
        self.write(&value.to_le_bytes())
    }

    fn write_usize(&mut self, value: usize) {
        self.write(&value.to_le_bytes())
    }

    fn write_i8(&mut self, value: i8) {
        self.write_u8(value as u8)
    }

    fn write_i16(&mut self, value: i16) {
        self.write_u16(value as u16)
    }

    fn write_i32(&mut self, value: i32) {
        self.write_u32(value as u32)
    }

    fn write_i64(&mut self, value: i64) {
        self.write_u64(value as u64)
    }

    fn write_isize(&mut self, value: isize) {
        self.write_usize(value as usize)
    }

    /// Writes an integer of `size` bytes. The default hasher takes all sizes alike, which is quicker.
    fn write_integer(&mut self, value: u64, size: usize) {
        match size {
            1 => self.write_u8(value as u8),
            2 => self.write_u16(value as u16),
            4 => self.write_u32(value as u32),
            _ => self.write_u64(value),
        }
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
            self.write_integer(*byte as u64, 1);
        }
    }

    fn write_u8(&mut self, value: u8) {
        self.write_integer(value as u64, 1)
    }

    fn write_usize(&mut self, value: usize) {
        self.write_integer(value as u64, 8)
    }

    fn write_integer(&mut self, value: u64, _size: usize) {
        let mixed =
            intrinsics::wrapping_mul(intrinsics::wrapping_add(self.state ^ value, 1), SPREAD);
        self.state = mixed ^ (mixed >> 32);
    }
}
