fn spread(mut r: &mut i64, other: &mut i64, n: u8) {
    let mut spare = 0;
    for i in 0..n {
        *r += i as i64;
        r = &mut *r;
    }
    let mut s = &mut spare;
    let mut i = 0;
    while i < n {
        *s += 1;
        if i == 2 {
            s = &mut *other;
        }
        i += 1;
    }
    *s += *r;
    println!("{}", spare);
}

fn main() {
    let (mut x, mut y) = (5, 7);
    spread(&mut x, &mut y, 2);
    spread(&mut x, &mut y, 6);
    println!("{} {}", x, y);
}
