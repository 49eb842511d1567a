fn main() {
    let double: &dyn Fn(u8) -> u8 = &|n| 2 * n;
    println!("{}", double(4));
}
