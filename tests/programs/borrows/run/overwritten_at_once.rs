fn main() {
    let mut x = 1;
    let mut r = Some(&mut x);
    r = None;
    x += 1;
    println!("{x} {r:?}");
}
