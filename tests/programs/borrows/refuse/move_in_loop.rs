fn eat(_b: Box<i32>) {}

fn main() {
    let b = Box::new(1);
    for _ in 0..2 {
        eat(b);
    }
}
