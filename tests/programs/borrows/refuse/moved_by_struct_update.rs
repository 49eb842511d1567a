struct Pair {
    left: String,
    right: String,
}

fn main() {
    let old = Pair { left: String::new(), right: String::new() };
    let new = Pair { left: String::new(), ..old };
    println!("{} {} {}", new.right, old.left, old.right);
}
