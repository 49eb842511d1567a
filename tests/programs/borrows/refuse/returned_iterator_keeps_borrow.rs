fn evens(items: &[u32]) -> impl Iterator<Item = u32> + '_ {
    items.iter().copied().filter(|x| x % 2 == 0)
}

fn main() {
    let mut items = vec![1, 2, 4];
    let found = evens(&items);
    items.clear();
    println!("{}", found.count());
}
