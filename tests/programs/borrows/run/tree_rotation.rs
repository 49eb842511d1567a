use std::mem;

struct Node {
    key: i32,
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
}

fn insert(mut tree: &mut Option<Box<Node>>, key: i32) {
    while let Some(node) = tree {
        tree = if key < node.key { &mut node.left } else { &mut node.right };
    }
    *tree = Some(Box::new(Node { key, left: None, right: None }));
}

fn rotate_left(root: &mut Box<Node>) {
    if let Some(mut pivot) = mem::replace(&mut root.right, None) {
        root.right = mem::replace(&mut pivot.left, None);
        mem::swap(root, &mut pivot);
        root.left = Some(pivot);
    }
}

fn height(tree: &Option<Box<Node>>) -> u32 {
    match tree {
        None => 0,
        Some(node) => {
            let (l, r) = (height(&node.left), height(&node.right));
            1 + if l > r { l } else { r }
        }
    }
}

fn main() {
    let mut tree = None;
    for key in 0..7 {
        insert(&mut tree, key);
    }
    for _ in 0..4 {
        if let Some(root) = &mut tree {
            rotate_left(root);
            println!("root {}", root.key);
        }
        println!("height {}", height(&tree));
    }
}
