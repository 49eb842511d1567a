fn main() {
    println!("{}", 1.5);
}
