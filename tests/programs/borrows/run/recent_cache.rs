use std::collections::VecDeque;

struct Cache<K, V> {
    entries: VecDeque<(K, V)>,
    room: usize,
}

impl<K: PartialEq, V: Default> Cache<K, V> {
    // The entry in use moves to the front.
    fn touch(&mut self, key: K, mut evicted: impl FnMut(K, V)) -> &mut V {
        let entry = match self.entries.iter().position(|(k, _)| *k == key) {
            Some(at) => self.entries.remove(at).unwrap(),
            None => (key, V::default()),
        };
        self.entries.push_front(entry);
        while self.entries.len() > self.room {
            let (key, value) = self.entries.pop_back().unwrap();
            evicted(key, value);
        }
        &mut self.entries[0].1
    }
}

fn main() {
    let mut cache: Cache<char, Vec<usize>> = Cache { entries: VecDeque::new(), room: 3 };
    let mut gone = Vec::new();
    for (time, key) in "abacdbeab".chars().enumerate() {
        let times = cache.touch(key, |key, times| gone.push((key, times)));
        times.push(time * 10 + gone.len());
    }
    println!("{:?}", cache.entries);
    println!("{:?}", gone);
}
