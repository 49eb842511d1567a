struct Node {
    value: u64,
    next: Option<Box<Node>>,
}

fn main() {
    let mut head: Option<Box<Node>> = None;
    let mut tail = &mut head;
    for value in 1..6 {
        *tail = Some(Box::new(Node { value, next: None }));
        match tail {
            Some(node) => tail = &mut node.next,
            None => panic!("just filled"),
        }
    }
    let mut sum = 0;
    let mut cursor = &mut head;
    while let Some(node) = cursor {
        sum += node.value;
        node.value = sum;
        cursor = &mut node.next;
    }
    while let Some(node) = head {
        println!("{}", node.value);
        head = node.next;
    }
}
