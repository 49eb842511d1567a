use std::cmp::Ordering;

type Link<K, V> = Option<Box<Node<K, V>>>;

struct Node<K, V> {
    key: K,
    value: V,
    height: i32,
    left: Link<K, V>,
    right: Link<K, V>,
}

fn height<K, V>(link: &Link<K, V>) -> i32 {
    link.as_ref().map_or(0, |node| node.height)
}

impl<K, V> Node<K, V> {
    fn measure(&mut self) {
        self.height = 1 + height(&self.left).max(height(&self.right));
    }

    fn lean(&self) -> i32 {
        height(&self.left) - height(&self.right)
    }
}

fn rotate_right<K, V>(top: &mut Box<Node<K, V>>) {
    let mut other = top.left.take().unwrap();
    top.left = other.right.take();
    top.measure();
    std::mem::swap(top, &mut other);
    top.right = Some(other);
    top.measure();
}

fn rotate_left<K, V>(top: &mut Box<Node<K, V>>) {
    let mut other = top.right.take().unwrap();
    top.right = other.left.take();
    top.measure();
    std::mem::swap(top, &mut other);
    top.left = Some(other);
    top.measure();
}

fn balance<K, V>(node: &mut Box<Node<K, V>>) {
    node.measure();
    if node.lean() > 1 {
        let left = node.left.as_mut().unwrap();
        if left.lean() < 0 {
            rotate_left(left);
        }
        rotate_right(node);
    } else if node.lean() < -1 {
        let right = node.right.as_mut().unwrap();
        if right.lean() > 0 {
            rotate_right(right);
        }
        rotate_left(node);
    }
}

fn insert<K: Ord, V>(link: &mut Link<K, V>, key: K, value: V) -> Option<V> {
    let Some(node) = link else {
        *link = Some(Box::new(Node { key, value, height: 1, left: None, right: None }));
        return None;
    };
    let old = match key.cmp(&node.key) {
        Ordering::Less => insert(&mut node.left, key, value),
        Ordering::Greater => insert(&mut node.right, key, value),
        Ordering::Equal => Some(std::mem::replace(&mut node.value, value)),
    };
    balance(node);
    old
}

fn get_mut<'a, K: Ord, V>(mut link: &'a mut Link<K, V>, key: &K) -> Option<&'a mut V> {
    while let Some(node) = link {
        match key.cmp(&node.key) {
            Ordering::Less => link = &mut node.left,
            Ordering::Greater => link = &mut node.right,
            Ordering::Equal => return Some(&mut node.value),
        }
    }
    None
}

fn entries<'a, K, V>(link: &'a mut Link<K, V>, out: &mut Vec<(&'a K, &'a mut V)>) {
    if let Some(node) = link {
        entries(&mut node.left, out);
        out.push((&node.key, &mut node.value));
        entries(&mut node.right, out);
    }
}

fn main() {
    let mut root = None;
    for key in [10, 20, 30, 5, 3, 25, 27, 7, 6, 40, 35] {
        insert(&mut root, key, key * 2);
    }
    println!("{:?}", insert(&mut root, 25, 0));
    for key in [3, 4, 27] {
        match get_mut(&mut root, &key) {
            Some(value) => *value += 1000,
            None => println!("no {key}"),
        }
    }
    let mut all = Vec::new();
    entries(&mut root, &mut all);
    for (key, value) in all {
        *value += *key;
        println!("{key:>3} {value}");
    }
    println!("height {} lean {}", height(&root), root.as_ref().unwrap().lean());
}
