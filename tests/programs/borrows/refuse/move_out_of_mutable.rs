struct Node {
    next: Option<Box<Node>>,
}

fn detach(node: &mut Node) -> Option<Box<Node>> {
    let rest = node.next;
    node.next = None;
    rest
}

fn main() {
    detach(&mut Node { next: None });
}
