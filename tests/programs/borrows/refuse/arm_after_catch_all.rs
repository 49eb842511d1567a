fn main() {
    let n;
    match 1 {
        _ => n = 1,
        2 => {}
    }
    println!("{}", n);
}
