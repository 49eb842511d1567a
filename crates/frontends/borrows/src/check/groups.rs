//! Many short lists, stored end to end.

/// A list for each key from 0 up to a bound.
pub(super) struct Groups<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T> Groups<T> {
    /// Groups `pairs` by their keys, which are less than `keys`. Each list keeps its order.
    pub(super) fn new(keys: usize, mut pairs: Vec<(usize, T)>) -> Self {
        let mut starts = vec![0; keys + 1];
        pairs.iter().for_each(|(key, _)| starts[key + 1] += 1);
        (0..keys).for_each(|key| starts[key + 1] += starts[key]);
        pairs.sort_by_key(|(key, _)| *key);
        Self { starts, items: pairs.into_iter().map(|(_, item)| item).collect() }
    }

    pub(super) fn get(&self, key: usize) -> &[T] {
        &self.items[self.starts[key]..self.starts[key + 1]]
    }
}
