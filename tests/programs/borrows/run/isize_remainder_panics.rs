fn rest(a: isize, b: isize) -> isize {
    a % b
}

fn main() {
    for b in -3..3 {
        println!("{}", rest(-17, b));
    }
}
