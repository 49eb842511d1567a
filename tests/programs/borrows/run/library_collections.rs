// Maps, sets, queues and lists. Nothing is printed in the order of a hash table.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ops::Bound::{Excluded, Included};

fn ordered() {
    let mut map: BTreeMap<u32, u32> = (0..9).map(|n| (n * 5 % 9, n)).collect();
    for (key, value) in map.range_mut(3..6) {
        *value += key * 100;
    }
    println!("{:?}", map.range((Excluded(&2), Included(&4))).rev().collect::<Vec<_>>());
    let mut high = map.split_off(&5);
    println!("{:?} {:?}", high.first_entry().map(|entry| entry.remove()), map < high);
    if let Some(mut entry) = map.last_entry() {
        *entry.get_mut() = 0;
    }
    map.append(&mut high);
    println!("{map:?} {high:?}");
    let (a, b) = (BTreeSet::from([1, 2, 3]), BTreeSet::from([3, 4]));
    println!("{:?} {:?} {:?} {:?}", &a | &b, &a & &b, &a ^ &b, &a - &b);
}

fn hashed() {
    let mut lengths = HashMap::new();
    for word in ["one", "three", "one"] {
        *lengths.entry(word).or_insert_with_key(|word| word.len()) += 10;
    }
    let drained: BTreeMap<_, _> = lengths.drain().collect();
    println!("{drained:?} {}", lengths.len());
    let (mut a, b): (HashSet<_>, HashSet<_>) = ((0..20).collect(), (15..30).collect());
    a.retain(|n| n % 2 == 1);
    println!("{:?} {:?}", BTreeSet::from_iter(&a & &b), a.replace(3));
}

fn queues() {
    let mut queue = VecDeque::from([4, 6]);
    queue.push_front(2);
    queue.extend(&[8, 10]);
    queue.push_front(0);
    println!(
        "{:?} {:?} {:?}",
        queue.binary_search(&6),
        queue.binary_search(&1),
        queue.range(1..3).collect::<Vec<_>>()
    );
    queue.retain_mut(|n| {
        *n += 1;
        *n != 5
    });
    println!("{:?} {queue:?}", queue.clone().split_off(3));
    let mut heap: BinaryHeap<_> = queue.drain(1..).map(Reverse).collect();
    heap.append(&mut BinaryHeap::from([Reverse(8)]));
    heap.retain(|n| n.0 != 3);
    println!("{:?} {:?}", heap.pop(), heap.into_sorted_vec());
    let mut list = LinkedList::from([1, 2]);
    list.push_front(0);
    list.iter_mut().for_each(|n| *n *= 2);
    println!("{:?} {:?} {list:?}", list.clone().split_off(1), list.back());
}

fn main() {
    ordered();
    hashed();
    queues();
}
