struct Counter<'a> {
    total: &'a mut u32,
}

fn main() {
    let mut total = 0;
    let counter = Counter { total: &mut total };
    println!("{}", total);
    *counter.total += 1;
}
