//! Adapters that make one iterator out of several.

use crate::iter::selecting::Fuse;

#[derive(Clone)]
pub struct Zip<A, B> {
    a: A,
    b: B,
}

pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
    Zip { a: a.into_iter(), b: b.into_iter() }
}

impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);

    fn next(&mut self) -> Option<(A::Item, B::Item)> {
        Some((self.a.next()?, self.b.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (a, b) = (self.a.size_hint(), self.b.size_hint());
        let high = match (a.1, b.1) {
            (Some(x), Some(y)) => Some(x.min(y)),
            (x, y) => x.or(y),
        };
        (a.0.min(b.0), high)
    }
}

impl<A: DoubleEndedIterator + ExactSizeIterator, B: DoubleEndedIterator + ExactSizeIterator>
    DoubleEndedIterator for Zip<A, B>
{
    fn next_back(&mut self) -> Option<(A::Item, B::Item)> {
        let (a, b) = (self.a.len(), self.b.len());
        Some((self.a.nth_back(a.saturating_sub(b))?, self.b.nth_back(b.saturating_sub(a))?))
    }
}

impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {}

#[derive(Clone)]
pub struct Chain<A, B> {
    a: Fuse<A>,
    b: B,
}

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;

    fn next(&mut self) -> Option<A::Item> {
        match self.a.next() {
            None => self.b.next(),
            item => item,
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (a, b) = (self.a.size_hint(), self.b.size_hint());
        (a.0.saturating_add(b.0), a.1.zip(b.1).and_then(|(x, y)| x.checked_add(y)))
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator
    for Chain<A, B>
{
    fn next_back(&mut self) -> Option<A::Item> {
        match self.b.next_back() {
            None => self.a.next_back(),
            item => item,
        }
    }
}

#[derive(Clone)]
pub struct Cycle<I> {
    original: I,
    iter: I,
}

impl<I: Iterator + Clone> Iterator for Cycle<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if let Some(item) = self.iter.next() {
            return Some(item);
        }
        self.iter = self.original.clone();
        self.iter.next()
    }
}

/// The result of both `flatten` and `flat_map`. `U` is the inner iterator.
#[derive(Clone)]
pub struct Flat<I, U> {
    iter: I,
    front: Option<U>,
    back: Option<U>,
}

pub type FlatMap<I, U, F> = Flat<crate::iter::Map<I, F>, <U as IntoIterator>::IntoIter>;
pub type Flatten<I> = Flat<I, <<I as Iterator>::Item as IntoIterator>::IntoIter>;

impl<I: Iterator, U: Iterator> Iterator for Flat<I, U>
where
    I::Item: IntoIterator<IntoIter = U>,
{
    type Item = U::Item;

    fn next(&mut self) -> Option<U::Item> {
        loop {
            if let Some(inner) = &mut self.front {
                if let Some(item) = inner.next() {
                    return Some(item);
                }
            }
            match self.iter.next() {
                Some(inner) => self.front = Some(inner.into_iter()),
                None => return self.back.as_mut()?.next(),
            }
        }
    }
}

impl<I: DoubleEndedIterator, U: DoubleEndedIterator> DoubleEndedIterator for Flat<I, U>
where
    I::Item: IntoIterator<IntoIter = U>,
{
    fn next_back(&mut self) -> Option<U::Item> {
        loop {
            if let Some(inner) = &mut self.back {
                if let Some(item) = inner.next_back() {
                    return Some(item);
                }
            }
            match self.iter.next_back() {
                Some(inner) => self.back = Some(inner.into_iter()),
                None => return self.front.as_mut()?.next_back(),
            }
        }
    }
}
