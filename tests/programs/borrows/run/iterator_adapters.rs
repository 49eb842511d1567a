fn multiples<'a>(items: &'a [u32], of: u32) -> impl Iterator<Item = u32> + 'a {
    items.iter().copied().filter(move |x| x % of == 0)
}

fn main() {
    let data = vec![12, 7, 30, 5, 18, 21, 4];
    println!("{:?}", multiples(&data, 3).chain(multiples(&data, 5)).collect::<Vec<_>>());
    let rises: Vec<bool> = data.windows(2).map(|pair| pair[0] < pair[1]).collect();
    println!("{:?}", rises);
    let sums: Vec<u32> = data.chunks(3).map(|chunk| chunk.iter().sum()).collect();
    println!("{:?}", sums);
    let steps: Vec<u32> = (1..4).flat_map(|n| (0..n).map(move |k| n * 10 + k)).collect();
    println!("{:?}", steps);
    println!("{:?}", data.iter().rev().skip(1).step_by(2).collect::<Vec<_>>());
    println!("{} {}", data.iter().any(|&x| x > 29), data.iter().all(|x| x % 2 == 0));
    let lowered: Vec<u32> = data.iter().filter_map(|x| x.checked_sub(15)).collect();
    println!("{:?} {:?}", lowered, lowered.iter().max());

    // Adapters do no work until an item is wanted.
    let mut pulled = 0;
    let squares = (1..).map(|n: u32| {
        pulled += 1;
        n * n
    });
    let product: u32 = squares.skip_while(|n| *n < 5).take(2).product();
    println!("{product} after {pulled}");

    let mut letters = "aaabccdd".chars().peekable();
    while let Some(c) = letters.next() {
        let mut run = 1;
        while letters.peek() == Some(&c) {
            letters.next();
            run += 1;
        }
        print!("{run}{c}");
    }
    println!();
}
