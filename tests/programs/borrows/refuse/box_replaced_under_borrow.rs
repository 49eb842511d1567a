fn main() {
    let mut b = Box::new(1);
    let r = &mut *b;
    b = Box::new(2);
    *r += *b;
}
