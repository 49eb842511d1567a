fn main() {
    for step in [0, 1, 7, 199] {
        let mut numbers: Vec<_> = (0..200).map(|n| n * step % 200 / 9).collect();
        let mut stable = numbers.clone();
        numbers.sort_unstable();
        stable.sort();
        println!("{} {:?}", numbers == stable, &numbers[95..105]);
    }
}
