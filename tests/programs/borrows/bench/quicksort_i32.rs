fn partition(items: &mut [i32]) -> usize {
    let last = items.len() - 1;
    items.swap(last / 2, last);
    let mut smaller = 0;
    for i in 0..last {
        if items[i] < items[last] {
            items.swap(i, smaller);
            smaller += 1;
        }
    }
    items.swap(smaller, last);
    smaller
}

fn sort(items: &mut [i32]) {
    if items.len() > 1 {
        let pivot = partition(items);
        sort(&mut items[..pivot]);
        sort(&mut items[pivot + 1..]);
    }
}

fn main() {
    let mut state: u64 = 1;
    let mut numbers: Vec<i32> = Vec::new();
    for _ in 0..1_000_000 {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        numbers.push((state >> 33) as i32);
    }
    sort(&mut numbers);
    let mut sum: u64 = 0;
    for (index, number) in numbers.iter().enumerate() {
        sum = sum.wrapping_add((*number as u64).wrapping_mul(index as u64));
    }
    println!("{sum}");
}
