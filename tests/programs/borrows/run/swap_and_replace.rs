use std::mem::{replace, swap};

#[derive(Clone, Copy)]
struct Triple(i8, i8, i8);

fn order(a: &mut i8, b: &mut i8) {
    if *a > *b {
        swap(a, b);
    }
}

fn main() {
    let mut t = Triple(9, -4, 2);
    let before = t;
    order(&mut t.0, &mut t.1);
    order(&mut t.1, &mut t.2);
    order(&mut t.0, &mut t.1);
    println!("{} {} {} {}", t.0, t.1, t.2, before.0);
    let mut a = Box::new(t);
    let mut b = Box::new(before);
    std::mem::swap(&mut a, &mut b);
    let old = replace(&mut a.0, b.0);
    println!("{} {}", old, a.0);
}
