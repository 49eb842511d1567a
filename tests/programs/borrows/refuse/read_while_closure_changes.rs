fn reset(count: &mut i32) {
    let mut clear = || *count = 0;
    println!("{}", count);
    clear();
}

fn main() {
    reset(&mut 5);
}
