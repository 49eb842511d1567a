#![allow(dead_code)]

#[cfg_attr(not(test), derive(Debug))]
struct Point {
    x: i32,
    y: i32,
}

struct Triple(i32, String, i32);

fn main() {
    let (mut a, mut b, name);
    Point { y: a, x: b } = Point { x: 1, y: 2 };
    (a, .., b) = (a + b, 'x', a - b);
    println!("{a} {b}");
    Triple(_, name, ..) = Triple(a, "middle".to_string(), b);
    let mut point = Point { x: 0, y: 0 };
    [point.x, .., (point.y)] = [a, 7, 8, b];
    Point { x: a, .. } = point;
    println!("{a} {name} {point:?}");
}
