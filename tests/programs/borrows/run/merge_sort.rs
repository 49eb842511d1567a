enum List {
    Nil,
    Cons(i32, Box<List>),
}
use List::*;

fn split(mut list: List) -> (List, List) {
    let mut halves = (Nil, Nil);
    while let Cons(head, tail) = list {
        halves = (Cons(head, Box::new(halves.1)), halves.0);
        list = *tail;
    }
    halves
}

fn merge(a: List, b: List) -> List {
    match (a, b) {
        (Nil, rest) => rest,
        (rest, Nil) => rest,
        (Cons(x, xs), Cons(y, ys)) => {
            if x <= y {
                Cons(x, Box::new(merge(*xs, Cons(y, ys))))
            } else {
                Cons(y, Box::new(merge(Cons(x, xs), *ys)))
            }
        }
    }
}

fn sort(list: List) -> List {
    match split(list) {
        (one, Nil) => one,
        (a, b) => merge(sort(a), sort(b)),
    }
}

fn main() {
    let mut list = Nil;
    for i in 0..9 {
        list = Cons(i * 37 % 11 - 5, Box::new(list));
    }
    let sorted = sort(list);
    let mut cursor = &sorted;
    while let Cons(head, tail) = cursor {
        println!("{}", head);
        cursor = tail;
    }
}
