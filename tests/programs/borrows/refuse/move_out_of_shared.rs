fn steal(r: &Box<i32>) -> Box<i32> {
    *r
}

fn main() {
    steal(&Box::new(1));
}
