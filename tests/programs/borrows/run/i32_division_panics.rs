fn divide(a: i32, b: i32) -> i32 {
    a / b
}

fn main() {
    for b in -3..0 {
        println!("{}", divide(-2147483648, b));
    }
}
