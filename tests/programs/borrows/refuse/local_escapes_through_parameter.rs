fn point<'a>(target: &mut &'a i32) {
    let local = 3;
    *target = &local;
}

fn main() {
    let x = 1;
    let mut r = &x;
    point(&mut r);
}
