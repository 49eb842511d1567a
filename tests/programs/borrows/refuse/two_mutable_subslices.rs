fn main() {
    let mut items = [1, 2, 3, 4];
    let front = &mut items[..2];
    let back = &mut items[2..];
    front[0] = back[0];
}
