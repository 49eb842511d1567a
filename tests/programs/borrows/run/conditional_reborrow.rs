fn main() {
    let mut a = 1;
    let mut b = 2;
    let mut c = 3;
    for i in 0..6 {
        let mut r = &mut a;
        *r += 1;
        if i % 2 == 0 {
            r = &mut b;
        }
        *r += 10;
        if i % 3 == 0 {
            r = &mut c;
        } else {
            r = &mut *r;
        }
        *r *= 2;
        println!("{} {} {}", a, b, c);
    }
}
