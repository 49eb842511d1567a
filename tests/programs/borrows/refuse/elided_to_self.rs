struct Holder {
    value: i32,
}

impl Holder {
    fn or(&self, other: &i32) -> &i32 {
        if self.value > 0 {
            &self.value
        } else {
            other
        }
    }
}

fn main() {
    Holder { value: 1 }.or(&2);
}
