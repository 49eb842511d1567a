fn main() {
    let mut items = vec![1, 2, 3, 4];
    let (front, _) = items.split_at_mut(2);
    items.reverse();
    front[0] = 9;
}
