#[derive(Debug)]
struct Runner {
    name: &'static str,
    seconds: u32,
}

fn sort_by_key<T, K, F>(items: &mut [T], mut key: F)
where
    K: Ord,
    F: FnMut(&T) -> K,
{
    for i in 1..items.len() {
        let mut j = i;
        while j > 0 && key(&items[j - 1]) > key(&items[j]) {
            items.swap(j - 1, j);
            j -= 1;
        }
    }
}

fn main() {
    let results = [("Ines", 71), ("Bo", 64), ("Kai", 71), ("Uma", 59), ("Al", 80)];
    let mut runners: Vec<_> = results.iter().map(|&(name, seconds)| Runner { name, seconds }).collect();
    let mut calls = 0;
    sort_by_key(&mut runners, |runner| {
        calls += 1;
        runner.seconds
    });
    for Runner { name, seconds } in &runners {
        println!("{:<6}{}:{:02}", name, seconds / 60, seconds % 60);
    }
    sort_by_key(&mut runners, |runner| runner.name);
    println!("{} {:?}", calls, runners[0]);
}
