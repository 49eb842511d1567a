struct Node<T> {
    item: T,
    next: Option<Box<Node<T>>>,
}

struct Cursor<'a, T> {
    link: &'a mut Option<Box<Node<T>>>,
}

impl<'a, T> Cursor<'a, T> {
    fn current(&mut self) -> Option<&mut T> {
        self.link.as_mut().map(|node| &mut node.item)
    }

    fn advance(self) -> Cursor<'a, T> {
        match self.link {
            Some(node) => Cursor { link: &mut node.next },
            end => Cursor { link: end },
        }
    }

    fn insert(&mut self, item: T) {
        let next = self.link.take();
        *self.link = Some(Box::new(Node { item, next }));
    }

    fn remove(&mut self) -> Option<T> {
        let node = self.link.take()?;
        *self.link = node.next;
        Some(node.item)
    }
}

fn items<T>(mut link: &Option<Box<Node<T>>>) -> Vec<&T> {
    let mut out = Vec::new();
    while let Some(node) = link {
        out.push(&node.item);
        link = &node.next;
    }
    out
}

fn main() {
    let mut head = None;
    let mut cursor = Cursor { link: &mut head };
    for n in 1..=8 {
        cursor.insert(n);
        cursor = cursor.advance();
    }
    println!("{:?}", items(&head));
    cursor = Cursor { link: &mut head };
    while let Some(item) = cursor.current() {
        if *item % 3 == 0 {
            println!("removed {:?}", cursor.remove());
        } else {
            *item *= 10;
            cursor = cursor.advance();
        }
    }
    cursor.advance().insert(99);
    println!("{:?}", items(&head));
}
