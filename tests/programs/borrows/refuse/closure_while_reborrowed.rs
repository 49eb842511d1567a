fn reset(count: &mut i32) {
    let held = &mut *count;
    let mut clear = || *count = 0;
    clear();
    *held = 1;
}

fn main() {
    reset(&mut 5);
}
