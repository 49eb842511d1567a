fn main() {
    let mut x: i64 = -2097152;
    loop {
        x *= 2097152;
        println!("{}", x);
    }
}
