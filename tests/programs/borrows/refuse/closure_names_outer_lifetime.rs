fn keep<'a>(_: &'a i32) {
    let local = 1;
    let run = || {
        let _kept: &'a i32 = &local;
    };
    run();
}

fn main() {
    keep(&1);
}
