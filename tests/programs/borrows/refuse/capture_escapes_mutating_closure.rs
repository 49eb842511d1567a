fn main() {
    let mut count = 0;
    let mut lend = || &mut count;
    *lend() += 1;
}
