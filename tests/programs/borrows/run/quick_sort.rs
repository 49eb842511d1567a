fn partition<T: PartialOrd>(items: &mut [T]) -> usize {
    let last = items.len() - 1;
    items.swap(last / 2, last);
    let mut store = 0;
    for i in 0..last {
        if items[i] < items[last] {
            items.swap(i, store);
            store += 1;
        }
    }
    items.swap(store, last);
    store
}

fn sort<T: PartialOrd>(items: &mut [T]) {
    if items.len() > 1 {
        let pivot = partition(items);
        let (low, high) = items.split_at_mut(pivot);
        sort(low);
        sort(&mut high[1..]);
    }
}

fn main() {
    let mut numbers: Vec<i32> = (0..18).map(|i| i * 37 % 23 - 9).collect();
    sort(&mut numbers);
    println!("{:?}", numbers);
    let mut words = ["pear", "fig", "apple", "plum", "date"];
    sort(&mut words[1..]);
    println!("{:?}", words);
    let mut pairs = [(2, 'b'), (1, 'z'), (2, 'a')];
    sort(&mut pairs);
    println!("{:?}", pairs);
}
