struct Tally {
    even: u32,
    odd: u32,
}

fn even(n: u32, tally: &mut Tally) -> &mut u32 {
    if n == 0 {
        return &mut tally.even;
    }
    tally.even += 1;
    odd(n - 1, tally)
}

fn odd(n: u32, tally: &mut Tally) -> &mut u32 {
    if n == 0 {
        return &mut tally.odd;
    }
    let slot = even(n - 1, tally);
    *slot += 10;
    slot
}

fn main() {
    let mut tally = Tally { even: 0, odd: 0 };
    for n in 3..7 {
        *even(n, &mut tally) *= 2;
        println!("{} {}", tally.even, tally.odd);
    }
}
