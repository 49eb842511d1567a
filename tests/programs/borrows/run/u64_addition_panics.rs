fn main() {
    let mut x: u64 = 9223372036854775806;
    loop {
        x += 4611686018427387904;
        println!("{}", x);
    }
}
