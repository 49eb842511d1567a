//! The methods of slices.

mod index;
mod iter;
mod sort;
mod split;
mod traits;

pub use self::index::SliceIndex;
pub use self::iter::{
    Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, RChunks, Windows,
};
pub use self::split::{ChunkBy, Split, SplitInclusive, SplitN};
pub use self::traits::{Join, Piece};
use crate::cmp::Ordering;
use crate::intrinsics;

impl<T> [T] {
    pub fn len(&self) -> usize {
        intrinsics::length(self)
    }

    pub fn is_empty(&self) -> bool {
        intrinsics::length(self) == 0
    }

    pub fn get<I: SliceIndex<[T]>>(&self, index: I) -> Option<&I::Output> {
        I::look_up(index, self)
    }

    pub fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output> {
        I::look_up_mut(index, self)
    }

    pub fn first(&self) -> Option<&T> {
        match self {
            [first, ..] => Some(first),
            [] => None,
        }
    }

    pub fn last(&self) -> Option<&T> {
        match self {
            [.., last] => Some(last),
            [] => None,
        }
    }

    pub fn split_first(&self) -> Option<(&T, &[T])> {
        match self {
            [first, rest @ ..] => Some((first, rest)),
            [] => None,
        }
    }

    pub fn split_last(&self) -> Option<(&T, &[T])> {
        match self {
            [rest @ .., last] => Some((last, rest)),
            [] => None,
        }
    }

    pub fn first_mut(&mut self) -> Option<&mut T> {
        match self {
            [first, ..] => Some(first),
            [] => None,
        }
    }

    pub fn last_mut(&mut self) -> Option<&mut T> {
        match self {
            [.., last] => Some(last),
            [] => None,
        }
    }

    pub fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        match self {
            [first, rest @ ..] => Some((first, rest)),
            [] => None,
        }
    }

    pub fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        match self {
            [rest @ .., last] => Some((last, rest)),
            [] => None,
        }
    }

    pub fn split_at(&self, mid: usize) -> (&[T], &[T]) {
        assert!(mid <= self.len(), "mid > len");
        (&self[..mid], &self[mid..])
    }

    pub fn split_at_checked(&self, mid: usize) -> Option<(&[T], &[T])> {
        if mid <= self.len() {
            Some(self.split_at(mid))
        } else {
            None
        }
    }

    pub fn split_at_mut(&mut self, mid: usize) -> (&mut [T], &mut [T]) {
        let len = intrinsics::length(self);
        assert!(mid <= len, "mid > len");
        (&mut self[..mid], &mut self[mid..len])
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        let held = self[a];
        if a != b {
            self[a] = self[b];
        }
        self[b] = held;
    }

    pub fn reverse(&mut self) {
        let len = self.len();
        for i in 0..len / 2 {
            self.swap(i, len - 1 - i);
        }
    }

    pub fn rotate_left(&mut self, mid: usize) {
        assert!(mid <= self.len());
        self[..mid].reverse();
        self[mid..].reverse();
        self.reverse();
    }

    pub fn rotate_right(&mut self, k: usize) {
        assert!(k <= self.len());
        let mid = self.len() - k;
        self.rotate_left(mid);
    }

    pub fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        for i in 0..self.len() {
            self[i] = value.clone();
        }
    }

    pub fn fill_with<F: FnMut() -> T>(&mut self, mut f: F) {
        for i in 0..self.len() {
            self[i] = f();
        }
    }

    pub fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "destination and source slices have different lengths");
        for i in 0..self.len() {
            intrinsics::swap(&mut self[i], &mut other[i]);
        }
    }

    pub fn copy_from_slice(&mut self, src: &[T])
    where
        T: Copy,
    {
        if self.len() != src.len() {
            panic!("copy_from_slice: source slice length ({}) does not match destination slice length ({})", src.len(), self.len());
        }
        for i in 0..src.len() {
            self[i] = src[i];
        }
    }

    pub fn clone_from_slice(&mut self, src: &[T])
    where
        T: Clone,
    {
        assert!(self.len() == src.len(), "destination and source slices have different lengths");
        for i in 0..src.len() {
            self[i] = T::clone(&src[i]);
        }
    }

    pub fn copy_within<R: crate::ops::RangeBounds<usize>>(&mut self, src: R, dest: usize)
    where
        T: Copy,
    {
        let (start, end) = index::checked_span(&src, self.len());
        assert!(dest <= self.len() - (end - start), "dest is out of bounds");
        let copy = self[start..end].to_vec();
        self[dest..dest + copy.len()].copy_from_slice(copy.as_slice());
    }

    pub fn iter(&self) -> Iter<'_, T> {
        Iter { items: self, front: 0, back: intrinsics::length(self) }
    }

    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        let back = intrinsics::length(self);
        IterMut { items: self, front: 0, back }
    }

    pub fn windows(&self, size: usize) -> Windows<'_, T> {
        assert!(size != 0, "window size must be non-zero");
        Windows { rest: self, size }
    }

    pub fn chunks(&self, size: usize) -> Chunks<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        Chunks { rest: self, size, remainder: &self[..0] }
    }

    pub fn chunks_exact(&self, size: usize) -> Chunks<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        let (rest, remainder) = self.split_at(self.len() - self.len() % size);
        Chunks { rest, size, remainder }
    }

    pub fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        ChunksMut { rest: Some(self), size }
    }

    pub fn chunks_exact_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        let end = self.len() - self.len() % size;
        self[..end].chunks_mut(size)
    }

    pub fn rchunks(&self, size: usize) -> RChunks<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        RChunks { rest: self, size }
    }

    pub fn contains(&self, value: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|item| *item == *value)
    }

    pub fn starts_with(&self, prefix: &[T]) -> bool
    where
        T: PartialEq,
    {
        prefix.len() <= self.len() && equal(&self[..prefix.len()], prefix)
    }

    pub fn ends_with(&self, suffix: &[T]) -> bool
    where
        T: PartialEq,
    {
        suffix.len() <= self.len() && equal(&self[self.len() - suffix.len()..], suffix)
    }

    pub fn strip_prefix<P: AsRef<[T]> + ?Sized>(&self, prefix: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let prefix = P::as_ref(prefix);
        if self.starts_with(prefix) {
            Some(&self[prefix.len()..])
        } else {
            None
        }
    }

    pub fn strip_suffix<P: AsRef<[T]> + ?Sized>(&self, suffix: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let suffix = P::as_ref(suffix);
        if self.ends_with(suffix) {
            Some(&self[..self.len() - suffix.len()])
        } else {
            None
        }
    }

    pub fn partition_point<P: FnMut(&T) -> bool>(&self, mut predicate: P) -> usize {
        let mut low: usize = 0;
        let mut high = self.len();
        while low < high {
            let mid = low + (high - low) / 2;
            if predicate(&self[mid]) {
                low = mid + 1;
            } else {
                high = mid;
            }
        }
        low
    }

    pub fn binary_search(&self, value: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|item| T::cmp(item, value))
    }

    // Of several equal elements this finds the last, which is the one std finds today.
    pub fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(
        &'a self,
        mut f: F,
    ) -> Result<usize, usize> {
        let mut low: usize = 0;
        let mut high = self.len();
        let mut found = false;
        while low < high {
            let mid = low + (high - low) / 2;
            let order = f(&self[mid]);
            if order.is_gt() {
                high = mid;
            } else {
                low = mid + 1;
                found = order.is_eq();
            }
        }
        if found {
            Ok(low - 1)
        } else {
            Err(low)
        }
    }

    pub fn binary_search_by_key<'a, B: Ord, F: FnMut(&'a T) -> B>(
        &'a self,
        key: &B,
        mut f: F,
    ) -> Result<usize, usize> {
        self.binary_search_by(|item| B::cmp(&f(item), key))
    }

    pub fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        (1..self.len()).all(|i| self[i - 1] <= self[i])
    }

    pub fn is_sorted_by<'a, F: FnMut(&'a T, &'a T) -> bool>(&'a self, mut in_order: F) -> bool {
        (1..self.len()).all(|i| in_order(&self[i - 1], &self[i]))
    }

    pub fn is_sorted_by_key<'a, F: FnMut(&'a T) -> K, K: PartialOrd>(&'a self, key: F) -> bool {
        self.iter().is_sorted_by_key(key)
    }

    pub fn sort_by_cached_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        let mut keyed: Vec<(K, T)> = Vec::with_capacity(self.len());
        for i in 0..self.len() {
            keyed.push((key(&self[i]), crate::vec::take_at(self, i)));
        }
        keyed.sort_by(|a, b| K::cmp(&a.0, &b.0));
        for (i, pair) in keyed.into_iter().enumerate() {
            self[i] = pair.1;
        }
    }

    // Any order that has the element in its place is allowed, so sorting will do.
    pub fn select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord,
    {
        self.sort_unstable();
        let (before, rest) = self.split_at_mut(index);
        let (nth, after) = rest.split_first_mut().expect("the index is out of bounds");
        (before, nth, after)
    }

    pub fn sort(&mut self)
    where
        T: Ord,
    {
        sort::stable(self, &mut |a: &T, b: &T| *a < *b)
    }

    pub fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        sort::stable(self, &mut |a: &T, b: &T| compare(a, b).is_lt())
    }

    pub fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        sort::stable(self, &mut |a: &T, b: &T| key(a) < key(b))
    }

    pub fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        sort::unstable(self, &mut |a: &T, b: &T| *a < *b)
    }

    pub fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        sort::unstable(self, &mut |a: &T, b: &T| compare(a, b).is_lt())
    }

    pub fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        sort::unstable(self, &mut |a: &T, b: &T| key(a) < key(b))
    }

    pub fn to_vec(&self) -> Vec<T>
    where
        T: Clone,
    {
        let mut copy: Vec<T> = Vec::with_capacity(self.len());
        copy.extend_from_slice(self);
        copy
    }

    pub fn repeat(&self, n: usize) -> Vec<T>
    where
        T: Copy,
    {
        let mut all: Vec<T> = Vec::with_capacity(self.len() * n);
        for _ in 0..n {
            all.extend_from_slice(self);
        }
        all
    }

    pub fn concat(&self) -> T::Whole
    where
        T: Piece,
    {
        let mut whole: T::Whole = Default::default();
        for piece in self {
            T::add_to(piece, &mut whole);
        }
        whole
    }

    pub fn join<S: Join<T::Whole>>(&self, separator: S) -> T::Whole
    where
        T: Piece,
    {
        let mut whole: T::Whole = Default::default();
        for i in 0..self.len() {
            if i > 0 {
                S::separate(&separator, &mut whole);
            }
            T::add_to(&self[i], &mut whole);
        }
        whole
    }
}

fn equal<T: PartialEq<U>, U>(a: &[T], b: &[U]) -> bool {
    let len = intrinsics::length(a);
    if len != intrinsics::length(b) {
        return false;
    }
    let mut i: usize = 0;
    while i < len && a[i] == b[i] {
        i += 1;
    }
    i == len
}

fn out_of_bounds(index: usize, len: usize) -> ! {
    panic!("index out of bounds: the len is {} but the index is {}", len, index)
}
