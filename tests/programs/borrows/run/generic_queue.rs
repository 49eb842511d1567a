use std::mem;

enum Stack<T> {
    Empty,
    Top(T, Box<Stack<T>>),
}

impl<T> Stack<T> {
    fn push(&mut self, item: T) {
        let rest = mem::replace(self, Stack::Empty);
        *self = Stack::Top(item, Box::new(rest));
    }

    fn pop(&mut self) -> Option<T> {
        match mem::replace(self, Stack::Empty) {
            Stack::Empty => None,
            Stack::Top(item, rest) => {
                *self = *rest;
                Some(item)
            }
        }
    }
}

struct Queue<T> {
    front: Stack<T>,
    back: Stack<T>,
}

impl<T> Queue<T> {
    fn new() -> Self {
        Queue { front: Stack::Empty, back: Stack::Empty }
    }

    fn pop(&mut self) -> Option<T> {
        if let Stack::Empty = self.front {
            while let Some(item) = self.back.pop() {
                self.front.push(item);
            }
        }
        self.front.pop()
    }
}

fn main() {
    let mut queue = Queue::new();
    queue.back.push((1u64, true));
    while let Some((n, odd)) = queue.pop() {
        println!("{} {}", n, odd);
        if n < 4 {
            queue.back.push((2 * n, false));
            queue.back.push((2 * n + 1, true));
        }
    }
}
