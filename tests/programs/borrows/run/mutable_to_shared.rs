enum List {
    Nil,
    Cons(u32, Box<List>),
}

fn next<'a>(cursor: &mut &'a List) -> Option<&'a u32> {
    match *cursor {
        List::Nil => None,
        List::Cons(head, tail) => {
            *cursor = tail;
            Some(head)
        }
    }
}

fn keep_larger<'a>(best: &mut &'a u32, other: &'a u32) {
    if *other > **best {
        *best = other;
    }
}

fn main() {
    let mut list = List::Nil;
    for i in 1..6 {
        list = List::Cons(i * 3 % 7, Box::new(list));
    }
    let floor = 0;
    let mut best = &floor;
    let mut cursor = &list;
    while let Some(item) = next(&mut cursor) {
        keep_larger(&mut best, item);
        println!("{} {}", item, best);
    }
}
