fn first_or_new(items: &mut Vec<u32>) -> &u32 {
    // The returned borrow lasts on the other path too.
    if let Some(first) = items.first() {
        return first;
    }
    items.push(0);
    &items[0]
}

fn main() {
    println!("{}", first_or_new(&mut Vec::new()));
}
