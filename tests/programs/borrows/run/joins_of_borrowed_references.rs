fn bump(o: Option<&mut i32>, c: bool) -> i32 {
    let mut o = o;
    let mut n = 0;
    if let Some(r) = &mut o {
        if c { **r += 1; } else { n = **r; }
        for _ in 0..3 { **r += 10; }
    }
    match o { Some(r) => *r + n, None => -1 }
}

fn keep_larger<'a>(best: &mut Option<&'a i32>, next: &'a i32) {
    match best {
        Some(old) if **old >= *next => {}
        _ => *best = Some(next),
    }
}

fn advance<'a>(cursor: &mut &'a List) -> Option<&'a i32> {
    match *cursor {
        List::Nil => None,
        List::Cons(head, tail) => { *cursor = tail; Some(head) }
    }
}

enum List { Nil, Cons(i32, Box<List>) }

fn swap_round(n: u32) -> (i32, i32) {
    let (mut x, mut y) = (0, 0);
    let (mut a, mut b) = (&mut x, &mut y);
    for i in 0..n {
        *a += i as i32;
        let t = a;
        a = b;
        b = t;
    }
    *b += 1000;
    (x, y)
}

fn main() {
    let mut x = 1;
    println!("{} {} {}", bump(Some(&mut x), true), bump(Some(&mut x), false), bump(None, true));
    let list = List::Cons(3, Box::new(List::Cons(9, Box::new(List::Cons(4, Box::new(List::Nil))))));
    let (mut cursor, mut best) = (&list, None);
    while let Some(next) = advance(&mut cursor) {
        keep_larger(&mut best, next);
    }
    if let Some(best) = best { println!("{}", best); }
    let (p, q) = swap_round(5);
    println!("{} {}", p, q);
}
