fn sort<T: Ord + Copy>(items: &mut [T]) {
    if items.len() < 2 {
        return;
    }
    let pivot = items[(items.len() - 1) / 2];
    let (mut low, mut high) = (0, items.len() - 1);
    loop {
        while items[low] < pivot {
            low += 1;
        }
        while items[high] > pivot {
            high -= 1;
        }
        if low >= high {
            break;
        }
        items.swap(low, high);
        low += 1;
        high -= 1;
    }
    let (left, right) = items.split_at_mut(high + 1);
    sort(left);
    sort(right);
}

fn main() {
    let mut state: u64 = 1;
    let mut numbers: Vec<u64> = Vec::new();
    for _ in 0..1_000_000 {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        numbers.push((state >> 1) as u64);
    }
    sort(&mut numbers);
    let mut sum: u64 = 0;
    for (index, number) in numbers.iter().enumerate() {
        sum = sum.wrapping_add((*number as u64).wrapping_mul(index as u64));
    }
    println!("{sum}");
}
