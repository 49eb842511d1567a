trait Key: PartialEq {
    fn code(&self) -> usize;
}

impl Key for &str {
    fn code(&self) -> usize {
        self.bytes().fold(7, |h, b| (h * 31 + b as usize) % 1009)
    }
}

struct Map<K, V> {
    buckets: Vec<Vec<(K, V)>>,
    len: usize,
}

impl<K: Key, V> Map<K, V> {
    fn with_buckets(count: usize) -> Self {
        Map { buckets: (0..count).map(|_| Vec::new()).collect(), len: 0 }
    }

    fn slot(&self, key: &K) -> usize {
        key.code() % self.buckets.len()
    }

    fn grow(&mut self) {
        let bigger = Self::with_buckets(self.buckets.len() * 2);
        for bucket in std::mem::replace(&mut self.buckets, bigger.buckets) {
            for (key, value) in bucket {
                let slot = self.slot(&key);
                self.buckets[slot].push((key, value));
            }
        }
    }

    fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let slot = self.slot(key);
        self.buckets[slot].iter_mut().find(|pair| pair.0 == *key).map(|pair| &mut pair.1)
    }

    fn get_or_insert_with(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        if self.len > self.buckets.len() {
            self.grow();
        }
        let slot = self.slot(&key);
        let bucket = &mut self.buckets[slot];
        let at = match bucket.iter().position(|(k, _)| *k == key) {
            Some(at) => at,
            None => {
                bucket.push((key, make()));
                self.len += 1;
                bucket.len() - 1
            }
        };
        &mut bucket[at].1
    }
}

fn main() {
    let mut map: Map<&str, Vec<usize>> = Map::with_buckets(2);
    for (i, word) in ["oak", "elm", "oak", "fir", "ash", "elm", "yew", "oak"].into_iter().enumerate() {
        map.get_or_insert_with(word, Vec::new).push(i);
    }
    if let Some(places) = map.get_mut(&"oak") {
        places.reverse();
    }
    println!("{:?} {}", map.get_mut(&"box").is_some(), map.len);
    for bucket in &map.buckets {
        println!("{:?}", bucket);
    }
}
