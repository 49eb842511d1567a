// The borrow of `r` ends with the function, and that of its target does not.
fn target(r: &mut i32) -> &i32 {
    let view = &r;
    println!("{}", **view);
    &*r
}

fn main() {
    println!("{}", *target(&mut 4));
}
