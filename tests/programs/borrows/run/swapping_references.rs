fn main() {
    let mut a = 1u32;
    let mut b = 1u32;
    let mut p = &mut a;
    let mut q = &mut b;
    for _ in 0..11 {
        *p += *q;
        let t = p;
        p = q;
        q = t;
    }
    *p = 0;
    println!("{} {}", a, b);
}
