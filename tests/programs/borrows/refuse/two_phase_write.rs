struct Counter {
    count: u32,
}

impl Counter {
    fn add(&mut self, n: u32) -> u32 {
        self.count += n;
        self.count
    }
}

fn main() {
    let mut c = Counter { count: 0 };
    c.add(c.add(1));
}
