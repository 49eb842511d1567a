// The methods of slices, arrays and vectors, on empty and uneven inputs.

fn all<T>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect()
}

fn pieces(items: &[i32]) {
    println!("{:?} {:?}", all(items.rchunks(2)), all(items.rchunks(2).rev()));
    println!("{:?} {:?}", all(items.split(|x| *x == 0).rev()), all(items.splitn(2, |x| *x == 0)));
    println!(
        "{:?} {:?}",
        all(items.split_inclusive(|x| *x == 0)),
        all(items.chunk_by(|a, b| a <= b))
    );
    println!(
        "{:?} {:?} {}",
        items.strip_prefix(&[1]),
        items.split_at_checked(1),
        items.is_sorted_by_key(|x| -x)
    );
}

fn editing() {
    let mut items = vec![1, 2, 3, 4, 5];
    let removed = all(items.splice(1..3, [7, 8, 9]));
    items.extend_from_within(..2);
    println!("{removed:?} {:?} {:?}", items.pop_if(|x| *x > 6), items.pop_if(|x| *x > 6));
    println!("{:?} {items:?}", all(items.clone().drain(4..).rev()));
    for (index, chunk) in items.chunks_mut(4).rev().enumerate() {
        chunk[0] = index as i32;
    }
    let (left, right) = items.split_at_mut(3);
    left.swap_with_slice(&mut right[1..]);
    println!("{items:?}");
    println!("{}", items.select_nth_unstable(3).1);
    let mut next = 0;
    items.fill_with(|| {
        next += 2;
        next
    });
    println!("{:?} {:?}", <[i32; 2]>::try_from(items[..2].to_vec()), <[i32; 2]>::try_from(items));
}

fn main() {
    for items in [&[][..], &[0], &[1, 0, 2, 2, 0]] {
        pieces(items);
    }
    editing();
    let mut words = ["pear", "Fig", "apple", "fig"].map(String::from);
    words.sort_by_cached_key(|word| word.to_ascii_lowercase());
    println!("{}", all(words.iter()).len());
    println!("{} {:?}", words.join("+"), b"aZ".to_ascii_uppercase());
}
