fn first<'a, 'b, I: Iterator<Item = &'a i32>>(mut items: I) -> Option<&'b i32> {
    items.next()
}

fn main() {
    first([1].iter());
}
