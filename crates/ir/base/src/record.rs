//! The key lists of records, as programs, the optimiser and host functions all read them.

/// The name of a record's field. A front-end numbers its names, for example by interning them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u32);

/// What a key list says of one field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The field's name.
    pub key: Key,
    /// Whatever the front-end likes, such as where the field was defined. A search ignores it.
    pub note: u32,
}

/// The shape of a record: a byte string of entries, in ascending order of their keys.
///
/// A record is a block of its key list, and then a field for each entry. So the field of entry
/// number `i` has the index `i + 1`.
///
/// ```
/// # use midspan_base::{Key, Keys};
/// let bytes = Keys::encode([Key(3).into(), Key(8).into()]);
/// let keys = Keys::new(&bytes);
/// assert_eq!((keys.field(Key(8)), keys.field(Key(5))), (Some(2), None));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Keys<'a>(&'a [[u8; Entry::BYTES]]);

impl Entry {
    /// The size of an entry: the note and then the key, both little-endian.
    pub const BYTES: usize = 8;
    /// Where the key is in an entry.
    #[doc(hidden)]
    pub const KEY_OFFSET: usize = 4;

    #[inline(always)]
    fn decode(bytes: [u8; Self::BYTES]) -> Self {
        let word = u64::from_le_bytes(bytes);
        Self { key: Key((word >> u32::BITS) as u32), note: word as u32 }
    }
}

impl From<Key> for Entry {
    /// An entry whose note is 0.
    fn from(key: Key) -> Self {
        Self { key, note: 0 }
    }
}

impl<'a> Keys<'a> {
    /// The key list in a byte string.
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0)
    }

    /// The byte string of `entries`, whose keys must ascend.
    pub fn encode(entries: impl IntoIterator<Item = Entry>) -> Vec<u8> {
        let word =
            |it: Entry| (u64::from(it.key.0) << u32::BITS | u64::from(it.note)).to_le_bytes();
        entries.into_iter().map(word).collect::<Vec<_>>().into_flattened()
    }

    /// Its byte string. Those of two lists can be joined, if the keys then ascend.
    pub fn as_bytes(self) -> &'a [u8] {
        self.0.as_flattened()
    }

    /// The number of entries.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether there is no entry.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Entry number `index`, counted from 0.
    #[inline(always)]
    pub fn get(self, index: usize) -> Option<Entry> {
        self.0.get(index).copied().map(Entry::decode)
    }

    /// The entries in order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Entry> + 'a {
        self.0.iter().copied().map(Entry::decode)
    }

    /// The first `count` entries, and the others.
    ///
    /// # Panics
    /// If there are fewer.
    pub fn split_at(self, count: usize) -> (Self, Self) {
        let (first, rest) = self.0.split_at(count);
        (Self(first), Self(rest))
    }

    /// The number of the entry for `key`, or else the number that such an entry would get.
    #[inline]
    pub fn search(self, key: Key) -> Result<usize, usize> {
        self.0.binary_search_by_key(&key, |&entry| Entry::decode(entry).key)
    }

    /// The index in the record of the field called `key`.
    #[inline]
    pub fn field(self, key: Key) -> Option<usize> {
        self.search(key).ok().map(|index| index + 1)
    }

    /// What `keys.find` gives for the int `key`.
    #[doc(hidden)]
    #[inline]
    pub fn find(self, key: i64) -> usize {
        u32::try_from(key).ok().and_then(|key| self.field(Key(key))).unwrap_or(0)
    }

    /// Whether `bytes` are whole entries, whose keys ascend.
    #[doc(hidden)]
    pub fn are_valid(bytes: &[u8]) -> bool {
        bytes.len().is_multiple_of(Entry::BYTES)
            && Keys::new(bytes).iter().is_sorted_by(|a, b| a.key < b.key)
    }
}
