struct Counter {
    count: u32,
}

impl Counter {
    fn add(&mut self, n: &u32) {
        self.count += *n;
    }
}

fn main() {
    let mut c = Counter { count: 1 };
    c.add(&c.count);
}
