fn main() {
    let start = 0;
    let mut previous = &start;
    for i in 0..3 {
        let current = i + *previous;
        previous = &current;
    }
}
