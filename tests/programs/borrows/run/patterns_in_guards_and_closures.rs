enum Only {
    Pair(String, String),
}

fn main() {
    // A guard runs again for each alternative that matches.
    let mut tries = 0;
    for n in [1, 5, 9] {
        match n {
            1 | 0..=5 | _ if { tries += 1; false } => {}
            _ => println!("{n}: {tries}"),
        }
    }

    // A guard may keep a shared reborrow of what the arm binds.
    let (mut held, mut kept) = (Some(4), &0);
    match &mut held {
        Some(n) if { kept = &*n; *n > 3 } => println!("{kept} {n}"),
        _ => {}
    }

    // The variant is tested once, so a failed guard's borrow is not in the way of a later arm.
    let mut other = 0;
    let mut chosen = &mut other;
    match &mut held {
        Some(n) if *n > 9 => chosen = n,
        Some(_) => *chosen += 1,
        _ => {}
    }
    println!("{chosen}");

    // A pattern that tests nothing captures nothing.
    let mut array = [String::new(), String::new()];
    let ignores = || {
        let [_, _] = array;
    };
    array[0].push('a');
    ignores();
    let slice = &mut array[..];
    let any_length = || match *slice {
        [..] => 1,
    };
    slice[1].push('b');
    println!("{} {array:?}", any_length());

    // An enum of one variant is captured by parts, as a struct is.
    let only = Only::Pair("left".into(), "right".into());
    let takes_left = || {
        let Only::Pair(left, _) = only;
        left
    };
    let Only::Pair(_, right) = only;
    println!("{} {right}", takes_left());

    // Captures are made in the order of their uses, so `pair` is done with before `a` is borrowed.
    let (mut a, mut b) = (1, 2);
    let pair = (&a, &mut b);
    let mut both = || {
        *pair.1 += 10;
        a += 20;
    };
    both();
    println!("{a} {b}");

    // One pattern has shown that the ends are apart, which holds for the other too.
    let ends = &mut [1, 2, 3][..];
    if let [ref mut first, _, ..] = *ends {
        if let [.., ref mut last] = *ends {
            std::mem::swap(first, last);
        }
    }
    println!("{ends:?}");
}
