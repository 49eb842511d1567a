fn add(x: &mut i32, n: i32) {
    *x += n;
}

fn main() {
    let mut x = 1;
    add(&mut x, x);
}
