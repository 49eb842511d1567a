fn main() {
    let (ready, n);
    ready = true;
    if ready || {
        n = 1;
        true
    } {
        println!("{}", n);
    }
}
