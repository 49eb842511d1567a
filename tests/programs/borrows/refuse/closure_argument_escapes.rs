fn with_number(mut f: impl FnMut(&i32)) {
    let number = 7;
    f(&number);
}

fn main() {
    let mut kept = None;
    with_number(|r| kept = Some(r));
    println!("{:?}", kept);
}
