fn main() {
    let mut x = 1;
    let held = (Some(&mut x), 2);
    x += 1;
    if let Some(r) = held.0 {
        *r += held.1;
    }
}
