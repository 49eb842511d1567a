struct Counter {
    count: u32,
}

impl Counter {
    fn bump(&self) {
        self.count += 1;
    }
}

fn main() {
    Counter { count: 0 }.bump();
}
