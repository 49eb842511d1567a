fn main() {
    let first = unsafe { *[1, 2].get_unchecked(0) };
    println!("{first}");
}
