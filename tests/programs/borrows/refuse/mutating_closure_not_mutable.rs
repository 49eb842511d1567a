fn main() {
    let mut seen = Vec::new();
    let note = |x: u8| seen.push(x);
    note(1);
    println!("{:?}", seen);
}
