struct Pair {
    left: Box<i32>,
    right: Box<i32>,
    tag: u8,
}

fn eat(b: Box<i32>) -> i32 {
    *b
}

fn total(p: Pair) -> i32 {
    *p.left + *p.right + p.tag as i32
}

fn main() {
    for round in 0..3 {
        let mut p = Pair { left: Box::new(1), right: Box::new(20), tag: round };
        let mut n = eat(p.left);
        *p.right += n;
        if round == 1 {
            n += eat(p.right);
            p.right = Box::new(300);
        }
        p.left = Box::new(n);
        println!("{}", total(p));
    }
    let nested = Box::new((Box::new(4), Box::new(5)));
    let first = nested.0;
    println!("{} {}", first, nested.1);
}
