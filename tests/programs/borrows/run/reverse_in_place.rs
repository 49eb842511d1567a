use std::mem;

struct Node<T> {
    item: T,
    next: Option<Box<Node<T>>>,
}

fn reverse<T>(list: &mut Option<Box<Node<T>>>) {
    let mut rest = mem::replace(list, None);
    while let Some(mut node) = rest {
        rest = mem::replace(&mut node.next, mem::replace(list, None));
        *list = Some(node);
    }
}

fn main() {
    let mut list = None;
    for code in 97u8..101 {
        list = Some(Box::new(Node { item: code as char, next: list }));
    }
    reverse(&mut list);
    let mut cursor = &list;
    while let Some(node) = cursor {
        println!("{}", node.item);
        cursor = &node.next;
    }
}
