struct Ring<T, const N: usize> {
    slots: [T; N],
    start: usize,
    len: usize,
}

impl<T: Copy + Default, const N: usize> Ring<T, N> {
    fn new() -> Self {
        Ring { slots: [T::default(); N], start: 0, len: 0 }
    }

    fn push(&mut self, item: T) -> Option<T> {
        let old = std::mem::replace(&mut self.slots[(self.start + self.len) % N], item);
        if self.len < N {
            self.len += 1;
            return None;
        }
        self.start = (self.start + 1) % N;
        Some(old)
    }
}

struct Oldest<'a, T, const N: usize> {
    ring: &'a Ring<T, N>,
    seen: usize,
}

impl<'a, T, const N: usize> Iterator for Oldest<'a, T, N> {
    type Item = &'a T;

    fn next(&mut self) -> Option<&'a T> {
        if self.seen == self.ring.len {
            return None;
        }
        let at = (self.ring.start + self.seen) % N;
        self.seen += 1;
        Some(&self.ring.slots[at])
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a Ring<T, N> {
    type Item = &'a T;
    type IntoIter = Oldest<'a, T, N>;

    fn into_iter(self) -> Self::IntoIter {
        Oldest { ring: self, seen: 0 }
    }
}

fn show<I: IntoIterator>(items: I)
where
    I::Item: std::fmt::Debug,
{
    for item in items {
        print!("{item:?};");
    }
    println!();
}

fn main() {
    let mut ring: Ring<char, 3> = Ring::new();
    for c in "wheel".chars() {
        print!("{:?} ", ring.push(c));
        show(&ring);
    }
    show(Some(ring.start));
    show(vec![(1, true), (2, false)]);
}
