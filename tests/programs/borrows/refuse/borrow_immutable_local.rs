fn bump(x: &mut i32) {
    *x += 1;
}

fn main() {
    let x = 1;
    bump(&mut x);
}
