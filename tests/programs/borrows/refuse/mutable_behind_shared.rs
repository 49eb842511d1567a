fn main() {
    let mut x = 1;
    let r = &mut x;
    let view = &r;
    **view = 2;
}
