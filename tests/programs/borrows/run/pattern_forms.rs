#[derive(Clone, Copy)]
enum Token { Number(i32), Pair(i32, i32), Letter(char), End }
const LIMIT: i32 = 10 * 10;

fn class(token: &Token) -> i32 {
    use Token::*;
    match token {
        Number(0) => 0,
        Number(n @ (1..=9 | LIMIT)) => *n,
        Pair(a, b) if a == b => -1,
        Number(n) | Pair(n, 0) | Pair(0, n) if *n % 2 == 0 => n * 2,
        Number(..=-1) => -2,
        Letter('a'..='z' | '_') => 26,
        &Pair(.., last) => last,
        Letter(_) | End => 99,
        _ => 7,
    }
}

fn larger<'a>(pair: &'a mut (Option<i32>, Option<i32>), spare: &'a mut i32) -> &'a mut i32 {
    match pair {
        (Some(a), Some(b)) => if *a < *b { b } else { a },
        (Some(only), _) | (_, Some(only)) => only,
        (None, None) => spare,
    }
}

fn bits(a: bool, b: bool, byte: u8) -> u8 {
    match (a, b, byte) {
        (true, true, _) => 3,
        (_, false, 0..128) => 2,
        (false, _, b'\x80'..) => 1,
        (true, false, 128..=255) | (false, true, 0..=127) => 0,
    }
}

fn count(calls: &mut u32) -> bool { *calls += 1; *calls > 1 }

fn half(n: Option<u32>) -> u32 {
    let Some(n @ 2..) = n else { return 0 };
    n / 2
}

fn main() {
    use Token::{End, Letter, Number, Pair};
    for n in -2..3 { print!("{} {} ", class(&Number(n * 50 + n % 2)), class(&Pair(0, n))); }
    println!("{} {} {}", class(&Letter('_')), class(&Letter('É')), class(&End));

    let (mut pair, mut spare) = ((Some(1), Some(2)), 0);
    *larger(&mut pair, &mut spare) += 10;
    pair.0 = None;
    *larger(&mut pair, &mut spare) += 10;
    println!("{} {} {}", pair.1.unwrap_or(0), pair.0.is_none(), matches!(pair, (None, Some(n)) if n > 20));
    println!("{}{}{}{}", bits(true, true, 0), bits(true, false, 5), bits(false, true, 200), bits(false, true, 0));

    let mut calls = 0;
    match (1, 1) {
        (1, n) | (n, 1) if count(&mut calls) => println!("{n} after {calls}"),
        _ => unreachable!("the second alternative is tried"),
    }

    let mut triple = (1, Box::new(2), 3);
    let (ref mut first, ref second, _) = triple;
    *first += **second;
    let (ref kept, ..) = (half(Some(9)), half(None));
    let late;
    let found = 'search: {
        'rows: for i in 1..10 {
            for j in (0..i).rev() {
                if j == 3 { continue 'rows; }
                if i * j > 40 { break 'search (i, j); }
            }
        }
        (0, 0)
    };
    let mut x = 1;
    late = x + { x = 5; 1 } + loop { x += 1; if x > 7 && x % 2 == 0 || x > 99 { break x; } };
    let mixed = if late > 0 { &mut x } else { &triple.2 };
    println!("{} {kept} {} {} {late} {}", triple.0, found.0, found.1, mixed + &1);
}
