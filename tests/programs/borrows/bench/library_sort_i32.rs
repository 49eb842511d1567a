fn main() {
    let mut state: u64 = 1;
    let mut numbers: Vec<i32> = Vec::new();
    for _ in 0..1_000_000 {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        numbers.push((state >> 33) as i32);
    }
    numbers.sort_unstable();
    let mut sum: u64 = 0;
    for (index, number) in numbers.iter().enumerate() {
        sum = sum.wrapping_add((*number as u64).wrapping_mul(index as u64));
    }
    println!("{sum}");
}
