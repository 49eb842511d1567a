fn search(limit: u32, tried: &mut u32, found: &mut (u32, u32)) -> bool {
    'outer: for a in 1..limit {
        let mut b = 0;
        loop {
            b += 1;
            if b > a {
                continue 'outer;
            }
            if (a + b) % 2 == 0 {
                continue;
            }
            *tried += 1;
            if *tried > 40 {
                return false;
            }
            if a * b == 30 {
                *found = (a, b);
                break 'outer;
            }
        }
    }
    found.0 != 0
}

fn main() {
    let mut tried = 0;
    let mut found = (0, 0);
    println!("{}", search(4, &mut tried, &mut found));
    println!("{}", search(20, &mut tried, &mut found));
    println!("{} {} {}", tried, found.0, found.1);
    tried = 39;
    println!("{}", search(20, &mut tried, &mut found));
}
