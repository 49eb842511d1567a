struct Node {
    value: i32,
    next: Option<Box<Node>>,
}

fn append(list: &mut Option<Box<Node>>, value: i32) {
    let mut cursor = list;
    while let Some(node) = cursor {
        cursor = &mut node.next;
    }
    *cursor = Some(Box::new(Node { value, next: None }));
}

fn scale(mut cursor: &mut Option<Box<Node>>, by: i32) {
    while let Some(node) = cursor {
        node.value *= by;
        cursor = &mut node.next;
    }
}

fn show(mut cursor: &Option<Box<Node>>) {
    while let Some(node) = cursor {
        println!("{}", node.value);
        cursor = &node.next;
    }
}

fn main() {
    let mut list = None;
    for i in 1..5 {
        append(&mut list, i);
    }
    scale(&mut list, -3);
    append(&mut list, 7);
    show(&list);
}
