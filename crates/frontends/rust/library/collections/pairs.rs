//! Adapters over the pairs of a map.

/// Turns each reference to a pair into a pair of references.
#[derive(Clone)]
pub struct Halves<I> {
    iter: I,
}

impl<'a, K, V> Iterator for Halves<crate::slice::Iter<'a, (K, V)>> {
    type Item = (&'a K, &'a V);

    fn next(&mut self) -> Option<(&'a K, &'a V)> {
        let pair = self.iter.next()?;
        Some((&pair.0, &pair.1))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
}

impl<'a, K, V> DoubleEndedIterator for Halves<crate::slice::Iter<'a, (K, V)>> {
    fn next_back(&mut self) -> Option<(&'a K, &'a V)> {
        let pair = self.iter.next_back()?;
        Some((&pair.0, &pair.1))
    }
}

impl<'a, K, V> ExactSizeIterator for Halves<crate::slice::Iter<'a, (K, V)>> {}

impl<'a, K, V> Iterator for Halves<crate::slice::IterMut<'a, (K, V)>> {
    type Item = (&'a K, &'a mut V);

    fn next(&mut self) -> Option<(&'a K, &'a mut V)> {
        let pair = self.iter.next()?;
        Some((&pair.0, &mut pair.1))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
}

impl<'a, K, V> DoubleEndedIterator for Halves<crate::slice::IterMut<'a, (K, V)>> {
    fn next_back(&mut self) -> Option<(&'a K, &'a mut V)> {
        let pair = self.iter.next_back()?;
        Some((&pair.0, &mut pair.1))
    }
}

impl<'a, K, V> ExactSizeIterator for Halves<crate::slice::IterMut<'a, (K, V)>> {}

#[derive(Clone)]
pub struct Firsts<I> {
    iter: I,
}

impl<K, V, I: Iterator<Item = (K, V)>> Iterator for Firsts<I> {
    type Item = K;

    fn next(&mut self) -> Option<K> {
        Some(self.iter.next()?.0)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
}

impl<K, V, I: DoubleEndedIterator<Item = (K, V)>> DoubleEndedIterator for Firsts<I> {
    fn next_back(&mut self) -> Option<K> {
        Some(self.iter.next_back()?.0)
    }
}

impl<K, V, I: ExactSizeIterator<Item = (K, V)>> ExactSizeIterator for Firsts<I> {}

#[derive(Clone)]
pub struct Seconds<I> {
    iter: I,
}

impl<K, V, I: Iterator<Item = (K, V)>> Iterator for Seconds<I> {
    type Item = V;

    fn next(&mut self) -> Option<V> {
        Some(self.iter.next()?.1)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
}

impl<K, V, I: DoubleEndedIterator<Item = (K, V)>> DoubleEndedIterator for Seconds<I> {
    fn next_back(&mut self) -> Option<V> {
        Some(self.iter.next_back()?.1)
    }
}

impl<K, V, I: ExactSizeIterator<Item = (K, V)>> ExactSizeIterator for Seconds<I> {}
