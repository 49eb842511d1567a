//! Cutting a slice where its elements say.

impl<T> [T] {
    pub fn split<F: FnMut(&T) -> bool>(&self, is_separator: F) -> Split<'_, T, F> {
        Split { rest: Some(self), is_separator }
    }

pub fn rsplit<F: FnMut(&T) -> bool>(&self, is_separator: F) -> crate::iter::Rev<Split<'_, T, F>> { self.split(is_separator).rev() }

    pub fn splitn<F: FnMut(&T) -> bool>(&self, n: usize, is_separator: F) -> SplitN<'_, T, F> {
        SplitN { split: self.split(is_separator), left: n }
    }

    pub fn split_inclusive<F: FnMut(&T) -> bool>(&self, is_last: F) -> SplitInclusive<'_, T, F> {
        SplitInclusive { rest: self, is_last }
    }

    pub fn chunk_by<F: FnMut(&T, &T) -> bool>(&self, belong: F) -> ChunkBy<'_, T, F> {
        ChunkBy { rest: self, belong }
    }
}

pub struct Split<'a, T, F> {
    rest: Option<&'a [T]>,
    is_separator: F,
}

impl<'a, T, F: FnMut(&T) -> bool> Iterator for Split<'a, T, F> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        let rest = self.rest.take()?;
        for i in 0..rest.len() {
            if (self.is_separator)(&rest[i]) {
                self.rest = Some(&rest[i + 1..]);
                return Some(&rest[..i]);
            }
        }
        Some(rest)
    }
}

impl<'a, T, F: FnMut(&T) -> bool> DoubleEndedIterator for Split<'a, T, F> {
    fn next_back(&mut self) -> Option<&'a [T]> {
        let rest = self.rest.take()?;
        for i in (0..rest.len()).rev() {
            if (self.is_separator)(&rest[i]) {
                self.rest = Some(&rest[..i]);
                return Some(&rest[i + 1..]);
            }
        }
        Some(rest)
    }
}

pub struct SplitN<'a, T, F> {
    split: Split<'a, T, F>,
    left: usize,
}

impl<'a, T, F: FnMut(&T) -> bool> Iterator for SplitN<'a, T, F> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        self.left = self.left.checked_sub(1)?;
        if self.left == 0 {
            self.split.rest.take()
        } else {
            self.split.next()
        }
    }
}

/// Takes the first `count` elements off `rest`.
fn cut<'a, T>(rest: &mut &'a [T], count: usize) -> &'a [T] {
    let (piece, after) = rest.split_at(count);
    *rest = after;
    piece
}

pub struct SplitInclusive<'a, T, F> {
    rest: &'a [T],
    is_last: F,
}

impl<'a, T, F: FnMut(&T) -> bool> Iterator for SplitInclusive<'a, T, F> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        let last = self.rest.len().checked_sub(1)?;
        let end = self.rest.iter().position(|item| (self.is_last)(item)).unwrap_or(last);
        Some(cut(&mut self.rest, end + 1))
    }
}

pub struct ChunkBy<'a, T, F> {
    rest: &'a [T],
    belong: F,
}

impl<'a, T, F: FnMut(&T, &T) -> bool> Iterator for ChunkBy<'a, T, F> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        let last = self.rest.len().checked_sub(1)?;
        let end = self.rest.windows(2).position(|pair| !(self.belong)(&pair[0], &pair[1]));
        Some(cut(&mut self.rest, end.unwrap_or(last) + 1))
    }
}
