fn merge<T: Ord + Clone>(items: &mut [T], middle: usize, scratch: &mut Vec<T>) {
    scratch.clear();
    scratch.extend_from_slice(&items[..middle]);
    let (mut left, mut right) = (0, middle);
    while left < middle {
        let out = left + right - middle;
        if right < items.len() && items[right] < scratch[left] {
            items.swap(out, right);
            right += 1;
        } else {
            items[out] = scratch[left].clone();
            left += 1;
        }
    }
}

fn sort<T: Ord + Clone>(items: &mut [T], scratch: &mut Vec<T>) {
    if items.len() < 2 {
        return;
    }
    let middle = items.len() / 2;
    let (left, right) = items.split_at_mut(middle);
    sort(left, scratch);
    sort(right, scratch);
    merge(items, middle, scratch);
}

fn main() {
    let mut numbers = [9u8, 200, 3, 3, 77, 0, 41, 18, 255, 6, 12];
    sort(&mut numbers, &mut Vec::new());
    println!("{:?}", numbers);
    let mut names: Vec<String> = ["Tove", "Ada", "Mo", "Adam"].iter().map(|s| s.to_string()).collect();
    sort(&mut names, &mut vec![]);
    println!("{}", names.join(" < "));
}
