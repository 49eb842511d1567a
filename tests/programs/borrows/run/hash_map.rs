use std::mem;

enum Bucket<V> {
    Entry(u32, V, Box<Bucket<V>>),
    End,
}

struct Map<V> {
    even: Bucket<V>,
    odd: Bucket<V>,
    len: usize,
}

impl<V> Map<V> {
    fn bucket(&mut self, key: u32) -> &mut Bucket<V> {
        if key % 2 == 0 {
            &mut self.even
        } else {
            &mut self.odd
        }
    }

    fn get_mut(&mut self, key: u32) -> Option<&mut V> {
        let mut cursor = self.bucket(key);
        while let Bucket::Entry(found, value, rest) = cursor {
            if *found == key {
                return Some(value);
            }
            cursor = rest;
        }
        None
    }

    fn insert(&mut self, key: u32, value: V) {
        if let Some(old) = self.get_mut(key) {
            *old = value;
            return;
        }
        let bucket = self.bucket(key);
        let rest = mem::replace(bucket, Bucket::End);
        *bucket = Bucket::Entry(key, value, Box::new(rest));
        self.len += 1;
    }
}

fn main() {
    let mut map = Map { even: Bucket::End, odd: Bucket::End, len: 0 };
    for i in 0..9 {
        map.insert(i % 6, i);
    }
    if let Some(value) = map.get_mut(2) {
        *value += 100;
        println!("{}", *value);
    }
    println!("{}", map.len);
}
