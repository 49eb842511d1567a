use std::mem;

struct WalkMut<'a, T> {
    rest: &'a mut [T],
}

impl<'a, T> Iterator for WalkMut<'a, T> {
    type Item = &'a mut T;

    fn next(&mut self) -> Option<&'a mut T> {
        match mem::take(&mut self.rest) {
            [] => None,
            [first, rest @ ..] => {
                self.rest = rest;
                Some(first)
            }
        }
    }
}

fn main() {
    let mut data = [1, 2, 3, 4, 5, 6];
    let mut walk = WalkMut { rest: &mut data };
    let first = walk.next().unwrap();
    let second = walk.next().unwrap();
    for x in walk {
        *first += *x;
        *x *= *second;
    }
    mem::swap(first, second);
    println!("{:?}", data);
    let (front, back) = data.split_at_mut(3);
    for (a, b) in (WalkMut { rest: front }).zip(WalkMut { rest: back }) {
        mem::swap(a, b);
    }
    println!("{:?}", data);
}
