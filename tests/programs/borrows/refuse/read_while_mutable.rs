fn main() {
    let mut x = 1;
    let r = &mut x;
    let y = x;
    *r += y;
}
