use std::collections::{BinaryHeap, HashMap};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Urgency {
    Low,
    Normal,
    Within(u8),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Task<'a, T> {
    urgency: Urgency,
    title: &'a str,
    notes: Vec<T>,
}

#[derive(Debug, Default, Clone, PartialEq)]
struct Tally(u32, Option<char>, String);

fn main() {
    let sweep = Task { urgency: Urgency::Low, title: "sweep", notes: vec![1u8] };
    let mut longer = sweep.clone();
    longer.notes.push(0);
    println!("{} {:?}", sweep == longer, sweep.cmp(&longer));
    let mut heap = BinaryHeap::new();
    heap.push(Task { urgency: Urgency::Within(2), ..sweep.clone() });
    heap.push(Task { urgency: Urgency::Normal, title: "cook", notes: vec![] });
    heap.push(sweep);
    heap.push(longer);
    let mut tallies: HashMap<Urgency, Tally> = HashMap::new();
    while let Some(task) = heap.pop() {
        let Tally(count, initial, titles) = tallies.entry(task.urgency).or_default();
        *count += 1;
        *initial = task.title.chars().next();
        titles.push_str(task.title);
        println!("{task:?}");
    }
    println!("{:?} {:?}", tallies[&Urgency::Low], tallies.get(&Urgency::Within(3)));
}
