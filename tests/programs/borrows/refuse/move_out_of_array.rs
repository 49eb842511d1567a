fn main() {
    let names = [String::new(), String::new()];
    let first = names[0];
    println!("{}", first);
}
