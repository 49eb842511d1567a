struct P { a: i32, b: i32 }

// A dead borrow of the whole on one path must not tie the fields together.
fn fields(c: bool) -> i32 {
    let mut x = P { a: 1, b: 2 };
    let mut z = 3;
    let s;
    if c {
        let r = &mut x;
        r.a += 10;
        s = &mut z;
    } else {
        s = &mut x.a;
    }
    x.b = 20;
    *s += 100;
    x.a + x.b + z
}

// Each variable is tied only to the references that may point at it.
fn overlapping(c: bool) -> i32 {
    let (mut x, mut y, mut z) = (1, 2, 3);
    let (a, b) = if c { (&mut x, &mut y) } else { (&mut y, &mut z) };
    *a += 10;
    x *= 2;
    *b += 100;
    x * 10000 + y * 100 + z
}

// A reference that is dead at the join does not link what it pointed at on either path.
fn dead_link(c: bool) -> i32 {
    let (mut x, mut y, mut z) = (1, 2, 3);
    let (r, s);
    if c { r = &mut x; *r = 5; s = &mut z; } else { r = &mut y; s = &mut *r; }
    x += 1;
    *s += 1;
    x * 100 + y * 10 + z
}

fn shared_or_mutable(c: bool) -> i32 {
    let (mut x, y) = (1, 2);
    let s;
    if c { let r = &mut x; *r += 1; s = &y; } else { s = &x; }
    let seen = x;
    seen + *s
}

fn main() {
    let mut i = 0;
    while i < 2 {
        let c = i == 0;
        println!("{} {} {} {}", fields(c), overlapping(c), dead_link(c), shared_or_mutable(c));
        i += 1;
    }
}
