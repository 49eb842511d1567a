use std::mem::swap;

// Two rows take turns as the current one.
fn distance<T: PartialEq>(a: &[T], b: &[T]) -> usize {
    let mut first: Vec<usize> = (0..=b.len()).collect();
    let mut second = vec![0; b.len() + 1];
    let (mut above, mut row) = (&mut first, &mut second);
    for (i, x) in a.iter().enumerate() {
        row[0] = i + 1;
        for (j, y) in b.iter().enumerate() {
            let change = above[j] + if x == y { 0 } else { 1 };
            row[j + 1] = change.min(row[j] + 1).min(above[j + 1] + 1);
        }
        swap(&mut above, &mut row);
    }
    above[b.len()]
}

fn nearest<'w>(word: &str, known: &[&'w str]) -> Option<&'w str> {
    known.iter().copied().min_by_key(|other| distance(word.as_bytes(), other.as_bytes()))
}

fn main() {
    println!("{}", distance(&[1, 2, 3, 4], &[2, 3, 5, 4, 4]));
    let guess;
    {
        let typed = String::from("borow");
        guess = nearest(&typed, &["arrow", "borrow", "bow"]);
    }
    println!("{:?} {:?}", guess, nearest("x", &[]));
}
