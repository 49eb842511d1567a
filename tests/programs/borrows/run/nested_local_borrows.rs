fn main() {
    let mut x = 1;
    let mut y = 2;
    let mut r = &mut x;
    let rr = &mut r;
    **rr += 10;
    *rr = &mut y;
    **rr += 20;
    *r += 300;
    let view = &r;
    let copy = **view;
    *r += copy;
    println!("{} {}", x, y);
}
