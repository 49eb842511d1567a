use std::collections::HashMap;

fn routes(right: u32, down: u32, memo: &mut HashMap<(u32, u32), u64>) -> u64 {
    if right == 0 || down == 0 {
        return 1;
    }
    if let Some(&known) = memo.get(&(right, down)) {
        return known;
    }
    let count = routes(right - 1, down, memo) + routes(right, down - 1, memo);
    memo.insert((right, down), count);
    count
}

struct Cached<F> {
    work: F,
    known: HashMap<u32, String>,
}

impl<F: FnMut(u32) -> String> Cached<F> {
    fn get(&mut self, n: u32) -> &str {
        self.known.entry(n).or_insert_with(|| (self.work)(n))
    }
}

fn main() {
    let mut memo = HashMap::new();
    println!("{} from {}", routes(4, 4, &mut memo), memo.len());
    let mut misses = 0;
    let work = |n| {
        misses += 1;
        format!("[{n:^5}]")
    };
    let mut cached = Cached { work, known: HashMap::new() };
    for n in [3, 12, 3, 3, 12, 700] {
        print!("{}", cached.get(n));
    }
    println!(" {misses}");
}
