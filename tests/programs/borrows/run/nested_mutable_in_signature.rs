fn bump(r: &mut &mut i32) {
    **r += 1;
}

fn main() {
    let mut x = 1;
    bump(&mut &mut x);
    println!("{x}");
}
