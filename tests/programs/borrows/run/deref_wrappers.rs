use std::ops::{Deref, DerefMut};

struct Counted<T> {
    value: T,
    writes: u32,
}

impl<T> Deref for Counted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Counted<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.writes += 1;
        &mut self.value
    }
}

fn double(items: &mut [i32]) {
    for x in items {
        *x *= 2;
    }
}

fn initial(text: &str) -> Option<char> {
    text.chars().next()
}

fn main() {
    let mut list = Counted { value: vec![3, 1], writes: 0 };
    list.push(2);
    list[0] += list.len() as i32;
    double(&mut list);
    println!("{:?} {} {}", *list, list[1], list.writes);
    let inner = Counted { value: String::from("nest"), writes: 0 };
    let mut outer = Counted { value: Box::new(inner), writes: 10 };
    outer.push_str("ed");
    println!("{:?} {} {} {}", initial(&outer), outer.len(), outer.writes, outer.value.writes);
}
