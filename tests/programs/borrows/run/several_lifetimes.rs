fn cross<'a, 'b>(a: &'a mut i32, b: &'b mut i32) -> (&'b mut i32, &'a mut i32) {
    *a += 1;
    (b, a)
}

fn first<'a, 'b>(a: &'a mut i32, b: &'b mut i32, by: &i32) -> &'a mut i32 {
    *b += *by;
    a
}

fn main() {
    let (mut x, mut y, mut z) = (1, 2, 3);
    let (p, q) = cross(&mut x, &mut y);
    *p += 10;
    y *= 2;
    *q += y;
    let r = first(&mut x, &mut y, &z);
    z += y;
    y = 0;
    *r += z;
    println!("{} {} {}", x, y, z);
}
