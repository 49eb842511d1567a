fn peek(o: Option<Box<i32>>) -> Option<Box<i32>> {
    if let Some(b) = o {
        println!("{}", b);
    }
    o
}

fn main() {
    peek(None);
}
