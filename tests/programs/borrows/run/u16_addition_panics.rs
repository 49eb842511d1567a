fn main() {
    let mut pair: (u16, u16) = (10946, 17711);
    loop {
        pair = (pair.1, pair.0 + pair.1);
        println!("{}", pair.1);
    }
}
