fn main() {
    let items = vec![1, 2];
    let give = || items;
    let first = give();
    let second = give();
    println!("{:?} {:?}", first, second);
}
