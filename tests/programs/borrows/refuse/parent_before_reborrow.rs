fn bump(r: &mut i32) {
    let child = &mut *r;
    *r += 1;
    *child += 1;
}

fn main() {
    bump(&mut 1);
}
