fn pick(c: bool) -> i32 {
    let mut a = 1;
    let mut b = 2;
    let r = if c { &mut a } else { &mut b };
    b += 1;
    *r
}

fn main() {
    pick(true);
}
