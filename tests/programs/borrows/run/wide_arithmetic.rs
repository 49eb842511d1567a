fn unsigned(a: u64, b: u64) {
    println!("{} {} {} {} {}", a / b, a % b, a - b, a > b, a <= b);
}

fn signed(a: i64, b: i64) {
    println!("{} {} {} {}", a / b, a % b, a + b, a < b);
}

fn product(a: u32, b: u32) -> u32 {
    a * b
}

fn main() {
    unsigned(18446744073709551615, 10);
    unsigned(9223372036854775808, 9223372036854775807);
    signed(-7, 2);
    signed(7, -2);
    signed(-9223372036854775808, 4611686018427387904);
    println!("{}", product(65535, 65537));
    let mut n: usize = 1;
    for i in 1..21 {
        n *= i;
    }
    println!("{}", n * 7);
    for i in 253u8..=255 {
        println!("{}", i);
    }
}
