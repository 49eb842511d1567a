fn main() {
    let mut x = 1;
    let mut y = 2;
    for i in 0..3 {
        let mut p = &mut x;
        let mut q = &mut y;
        let which = if i == 1 { &mut p } else { &mut q };
        **which += 1;
        *p *= 2;
        *q -= 1;
    }
    println!("{} {}", x, y);
}
