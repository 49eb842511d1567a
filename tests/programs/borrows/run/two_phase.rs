struct Counter {
    count: u32,
    inner: Inner,
}

struct Inner {
    total: u32,
}

impl Inner {
    fn add(&mut self, n: u32) {
        self.total += n;
    }
}

impl Counter {
    fn get(&self) -> u32 {
        self.count
    }

    fn bump(&mut self, by: u32) -> &mut Self {
        self.count += by;
        self
    }

    fn double(&mut self) {
        self.bump(self.get());
        self.inner.add(self.inner.total + self.count);
    }
}

fn main() {
    let mut c = Counter { count: 1, inner: Inner { total: 0 } };
    c.bump(c.get() + c.count);
    c.bump(if c.get() > 2 { c.count } else { 0 }).bump(1).double();
    let seen = &c;
    c.bump(seen.count);
    let r = &mut c;
    r.bump(r.get());
    println!("{} {}", c.count, c.inner.total);
}
