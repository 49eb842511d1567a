struct Node {
    value: i32,
    next: Option<Box<Node>>,
}

fn largest(mut cursor: &mut Option<Box<Node>>) -> Option<&mut i32> {
    let mut best: Option<&mut i32> = None;
    while let Some(node) = cursor {
        let better = match &best {
            Some(value) => node.value > **value,
            None => true,
        };
        if better {
            best = Some(&mut node.value);
        }
        cursor = &mut node.next;
    }
    best
}

fn main() {
    let mut list = None;
    for i in 0..7 {
        list = Some(Box::new(Node { value: i * 5 % 7, next: list }));
    }
    for _ in 0..4 {
        if let Some(value) = largest(&mut list) {
            println!("{}", value);
            *value = -1;
        }
    }
}
