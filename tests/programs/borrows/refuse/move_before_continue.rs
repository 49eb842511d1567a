fn drain(mut b: Box<u32>, mut n: u32) {
    while n > 0 {
        n -= 1;
        let old = b;
        if n % 2 == 0 {
            continue;
        }
        b = Box::new(*old + 1);
    }
}

fn main() {
    drain(Box::new(0), 3);
}
