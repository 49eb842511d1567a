struct Pair {
    left: Box<i32>,
    right: Box<i32>,
}

fn main() {
    let p = Pair { left: Box::new(1), right: Box::new(2) };
    let left = p.left;
    let q = p;
    println!("{} {}", left, q.right);
}
