fn main() {
    let (mut x, y) = (1, 2);
    let mut shared = &y;
    if *shared > 1 {
        let r = &mut x;
        *r += 10;
        shared = &*r;
    }
    println!("{}", *shared);
    println!("{}", x);
}
