fn main() {
    let mut items = [1, 2, 3];
    let [_, ref mut tail @ ..] = items;
    let [.., ref mut last] = items;
    tail[0] = *last;
}
