fn small(a: i8, b: u8, n: u32) {
    println!("{} {} {} {} {} {}", a << n, a >> n, b << n, b >> n, !a, !b);
}

fn middle(a: i32, b: u32, n: u8) {
    println!("{} {} {} {} {} {}", a << n, a >> n, b << n, b >> n, !a ^ 5, !b | 1);
}

fn wide(a: i64, b: u64, n: i16) {
    println!("{} {} {} {} {} {}", a << n, a >> n, b << n, b >> n, a & 255, !b);
}

fn main() {
    small(-77, 201, 0);
    small(-77, 201, 7);
    small(65, 3, 1);
    middle(-123456, 4000000000, 31);
    middle(1 << 30, 7, 1);
    wide(-3, 18446744073709551615, 63);
    wide(1, 1 << 62, 62);
    let mut state: u64 = 88172645463325252;
    for _ in 0..3 {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        println!("{}", state);
    }
}
