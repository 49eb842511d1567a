//! The 32-bit MurmurHash3, fed as OCaml feeds it, so that hash tables have the same order.

/// A hash in progress.
#[derive(Clone, Copy)]
pub(super) struct Murmur(pub(super) u32);

impl Murmur {
    pub(super) fn word(&mut self, word: u32) {
        let scrambled = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        self.0 = (self.0 ^ scrambled).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64);
    }

    /// A machine integer, folded so that one which fits 32 bits is its own word.
    pub(super) fn native(&mut self, number: i64) {
        self.word((number ^ (number >> 32) ^ (number >> 63)) as u32);
    }

    /// Floats that `compare` finds equal hash alike: both zeros, and all NaNs.
    pub(super) fn float(&mut self, number: f64) {
        let bits = if number.is_nan() { 0x7ff0_0000_0000_0001 } else { (number + 0.0).to_bits() };
        self.word(bits as u32);
        self.word((bits >> 32) as u32);
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.words(bytes);
        self.0 ^= bytes.len() as u32;
    }

    /// Four bytes at a time, with zeros after the last.
    pub(super) fn words(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.word(u32::from_le_bytes(word)));
        if !rest.is_empty() {
            self.word(rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
        }
    }

    /// The hash, cut to the 30 bits that are a positive int on every OCaml.
    pub(super) fn finish(self) -> u32 {
        let fold = |hash: u32, bits: u32| hash ^ (hash >> bits);
        let hash = fold(self.0, 16).wrapping_mul(0x85eb_ca6b);
        let hash = fold(hash, 13).wrapping_mul(0xc2b2_ae35);
        fold(hash, 16) % (1 << 30)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hash(feed: impl FnOnce(&mut Murmur)) -> u32 {
        let mut murmur = Murmur(0);
        feed(&mut murmur);
        murmur.finish()
    }

    #[test]
    fn hashes_are_those_of_ocaml() {
        assert_eq!(hash(|murmur| murmur.bytes(b"")), 0);
        assert_eq!(hash(|murmur| murmur.bytes(b"four")), 234534333);
        assert_eq!(hash(|murmur| murmur.bytes(b"midspan")), 959094750);
        assert_eq!(hash(|murmur| murmur.float(1.5)), 819188451);
        assert_eq!(hash(|murmur| murmur.float(-0.0)), 256347020);
        assert_eq!(hash(|murmur| murmur.float(f64::NAN)), 841516429);
        assert_eq!(hash(|murmur| murmur.native(-3 << 40)), 433105968);
    }
}
