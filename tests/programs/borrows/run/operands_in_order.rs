// An operand is read before the next one ends the borrow that it goes through.
fn main() {
    let mut x = 1;
    let r = &mut x;
    *r += 1;
    let sum = *r + x * 10;
    let r = &mut x;
    let same = *r == x;
    let r = &mut x;
    x += *r;
    println!("{} {} {}", sum, same, x);
}
