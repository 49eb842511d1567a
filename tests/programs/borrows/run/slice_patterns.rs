fn mirrored<T: PartialEq>(items: &[T]) -> bool {
    match items {
        [] | [_] => true,
        [first, middle @ .., last] => first == last && mirrored(middle),
    }
}

fn running_total(items: &mut [u32]) {
    if let [first, rest @ ..] = items {
        if let [second, ..] = rest {
            *second += *first;
        }
        running_total(rest);
    }
}

fn command(words: &[&str]) -> String {
    match words {
        ["go", place] => format!("going {place}"),
        ["take", things @ ..] if !things.is_empty() => format!("taking {things:?}"),
        [.., "please"] => "polite".to_string(),
        _ => String::from("unknown"),
    }
}

fn main() {
    println!("{} {}", mirrored("level".as_bytes()), mirrored(&[1, 2, 3, 1]));
    let mut numbers = [5, 1, 4, 2];
    running_total(&mut numbers);
    let [a, .., b] = &mut numbers;
    std::mem::swap(a, b);
    println!("{:?}", numbers);
    for line in ["go north", "take key lamp", "take", "sit down please"] {
        println!("{}", command(&line.split(' ').collect::<Vec<_>>()));
    }
}
