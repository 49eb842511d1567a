enum List<T> {
    Cons(T, Box<List<T>>),
    Nil,
}
use List::{Cons, Nil};

fn nth<T>(list: &mut List<T>, n: u32) -> &mut T {
    match list {
        Nil => panic!("too short"),
        Cons(head, tail) => {
            if n == 0 {
                head
            } else {
                nth(tail, n - 1)
            }
        }
    }
}

fn nth_by_loop<T>(mut list: &mut List<T>, mut n: u32) -> &mut T {
    while let Cons(head, tail) = list {
        if n == 0 {
            return head;
        }
        list = tail;
        n -= 1;
    }
    panic!("too short")
}

fn main() {
    let mut list = Cons(1, Box::new(Cons(2, Box::new(Nil))));
    *nth(&mut list, 1) += 10;
    *nth_by_loop(&mut list, 1) *= 2;
    println!("{}", *nth(&mut list, 1));
}
