fn point<'a>(target: &mut &'a i32, to: &'a i32) {
    *target = to;
}

fn main() {
    let x = 1;
    let mut y = 2;
    let mut r = &x;
    point(&mut r, &y);
    y += 1;
    println!("{} {}", r, y);
}
