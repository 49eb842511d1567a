fn main() {
    let mut x = 1;
    let mut borrows = Vec::new();
    for _ in 0..2 {
        borrows.push(&mut x);
    }
    *borrows[0] += 1;
}
