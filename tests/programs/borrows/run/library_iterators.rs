// Iterators from both ends and with early exits, and the methods of `Option` and `Result`.

use std::iter;
use std::ops::ControlFlow;

fn comparing() {
    for (a, b) in [("", ""), ("a", "ab"), ("b", "ab")] {
        println!(
            "{:?} {} {}",
            a.chars().cmp(b.chars()),
            a.bytes().le(b.bytes()),
            a.chars().ne(b.chars())
        );
    }
    println!("{} {}", (0..0).is_sorted(), [1, 3, 2].iter().is_sorted());
    let pairs = [(1, 'a'), (2, 'b'), (1, 'c'), (2, 'd')];
    println!("{:?} {:?}", pairs.iter().min_by_key(|p| p.0), pairs.iter().max_by_key(|p| p.0));
    println!("{}", std::cmp::max_by_key(-2, 2, |x: &i32| x.abs()));
}

fn stopping() {
    let mut numbers = 1..10;
    let found = numbers.try_for_each(|n| {
        if n % 4 == 0 {
            ControlFlow::Break(n)
        } else {
            ControlFlow::Continue(())
        }
    });
    println!("{found:?} {numbers:?}");
    println!("{:?}", ["1", "2"].iter().map(|s| s.parse::<u8>()).sum::<Result<u8, _>>());
    println!("{:?}", [Some(2), None].into_iter().product::<Option<i32>>());
    println!("{:?}", (1..8u8).try_fold(1u8, u8::checked_mul));
}

fn reversing() {
    println!("{:?}", (0..11).step_by(4).rev().collect::<Vec<_>>());
    println!("{:?}", (0..9).skip(2).take(4).zip(iter::repeat_n('x', 3)).enumerate().next_back());
    let mut ahead = (0..2).peekable();
    println!("{:?}", (ahead.peek().copied(), ahead.next_back(), ahead.next_back(), ahead.next()));
    println!("{:?}", "aé".chars().filter(char::is_ascii).size_hint());
    let mut flat = (1..4).flat_map(|n| 0..n);
    println!("{:?} {:?} {}", flat.next_back(), flat.next(), flat.count());
    let (digits, (low, high)): (String, (Vec<u8>, Vec<u8>)) =
        (1..3u8).map(|n| ((b'0' + n) as char, (n, n * 16))).collect();
    println!("{digits} {low:?} {high:?}");
}

fn main() {
    comparing();
    stopping();
    reversing();
    let mut slot = Some(3);
    println!("{:?} {:?}", slot.take_if(|n| *n > 3), slot.as_mut().copied());
    println!("{:?} {:?}", slot.take_if(|n| *n == 3).zip(Some('a')).unzip(), slot);
    *slot.get_or_insert_default() += 1;
    let nested: Result<Option<i32>, ()> = Ok(slot);
    println!("{:?}", nested.inspect(|n| println!("{n:?}")).transpose());
}
