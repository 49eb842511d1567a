struct Node {
    value: i32,
    next: Option<Box<Node>>,
}

fn cut(mut list: Option<Box<Node>>) {
    let mut cursor = &mut list;
    while let Some(node) = cursor {
        node.value += 1;
        cursor = &mut node.next;
    }
    list = None;
    *cursor = None;
}

fn main() {
    cut(None);
}
