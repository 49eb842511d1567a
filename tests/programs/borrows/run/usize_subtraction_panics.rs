fn main() {
    let mut left: usize = 7;
    loop {
        left -= 3;
        println!("{}", left);
    }
}
