fn sift_down(heap: &mut Vec<i64>, mut root: usize, end: usize) {
    while 2 * root + 1 < end {
        let mut child = 2 * root + 1;
        if child + 1 < end && heap[child] < heap[child + 1] {
            child += 1;
        }
        if heap[root] >= heap[child] {
            return;
        }
        heap.swap(root, child);
        root = child;
    }
}

fn sort(items: &mut Vec<i64>) {
    let count = items.len();
    for root in (0..count / 2).rev() {
        sift_down(items, root, count);
    }
    for end in (1..count).rev() {
        items.swap(0, end);
        sift_down(items, 0, end);
    }
}

fn main() {
    let mut state: u64 = 1;
    let mut numbers: Vec<i64> = Vec::new();
    for _ in 0..1_000_000 {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        numbers.push((state >> 1) as i64);
    }
    sort(&mut numbers);
    let mut sum: u64 = 0;
    for (index, number) in numbers.iter().enumerate() {
        sum = sum.wrapping_add((*number as u64).wrapping_mul(index as u64));
    }
    println!("{sum}");
}
