fn count<'a, 'b>(first: &'a str, second: &'b str) -> usize {
    let both: Vec<&'a str> = vec![first, second];
    both.len()
}

fn main() {
    println!("{}", count("a", "b"));
}
