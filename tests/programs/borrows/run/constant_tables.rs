#[derive(Debug, Clone, Copy)]
struct Rule {
    name: &'static str,
    weights: [u64; 2],
}

const fn squares() -> [u32; 64] {
    let mut table = [0; 64];
    let mut i = 0;
    while i < table.len() {
        table[i] = (i * i) as u32;
        i += 1;
    }
    table
}

const SQUARES: [u32; 64] = squares();
const NAMES: &[&str] = &["none", "one", "two"];
static RULES: [Rule; 2] =
    [Rule { name: "small", weights: [1, 2] }, Rule { name: "large", weights: [u64::MAX, 4] }];

fn rule(index: usize) -> &'static Rule {
    &RULES[index]
}

fn main() {
    let total: u32 = (0..200).map(|i| SQUARES[i % 64]).sum();
    println!("{} {}", total, NAMES[total as usize % NAMES.len()]);

    // Each use of a constant is a value of its own.
    let mut copy = SQUARES;
    copy[3] = 0;
    let mut first = RULES[0];
    first.weights[1] += 5;
    println!("{} {} {:?} {:?}", copy[3], SQUARES[3], first, RULES[0]);
    println!("{} {}", rule(1).name, rule(1).weights[0]);
}
