fn main() {
    let mut x: i16 = -32765;
    let r = &mut x;
    loop {
        *r -= 1;
        println!("{}", r);
    }
}
