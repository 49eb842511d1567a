fn reset(count: &mut i32) {
    let mut clear = || *count = 0;
    let mut bump = || *count += 1;
    clear();
    bump();
}

fn main() {
    reset(&mut 5);
}
