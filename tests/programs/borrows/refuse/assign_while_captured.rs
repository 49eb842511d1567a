fn main() {
    let mut limit = 3;
    let below = |x: i32| x < limit;
    limit = 5;
    println!("{} {}", below(4), limit);
}
