fn pick(c: bool) -> i32 {
    let x;
    if c {
        x = 1;
    }
    x
}

fn main() {
    pick(true);
}
